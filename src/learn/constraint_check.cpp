#include "learn/constraint_check.hpp"

#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "learn/constraint_options.hpp"
#include "learn/monotonic_pairs.hpp"
#include "learn/registry.hpp"
#include "learn/value_bounds.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// Returns the range of the leaves' values in each node's subtree.
std::vector<ValueBounds> compute_leaf_value_ranges(const Tree& tree, std::size_t event_class) {
    std::vector<ValueBounds> ranges(tree.nodes.size(), {infinity, -infinity});
    for (std::size_t index = ranges.size(); index-- > 0;) {
        const Node& node = tree.nodes[index];
        if (node.is_leaf()) {
            ranges[index].low = ranges[index].high = get_constrained_value(node.output, event_class);
            continue;
        }
        for (const ValueBounds& child : std::span(ranges).subspan(node.first_child, tree.split_of(node).arity)) {
            ranges[index] = {std::min(ranges[index].low, child.low), std::max(ranges[index].high, child.high)};
        }
    }
    return ranges;
}

struct ConstraintChecker {
    const Tree& tree;
    const Schema& schema;
    const Options& options;
    std::span<const std::int32_t> node_numbers;
    std::size_t event_class = get_event_class(schema, options);

    [[nodiscard]] std::int32_t get_node_number(std::int32_t index) const {
        return node_numbers.empty() ? index : node_numbers[index];
    }

    /// Checks the minimum sizes of the children of `parent`.
    [[nodiscard]] std::optional<std::string> find_undersized_child(const Node& parent) const {
        const std::int32_t arity = tree.split_of(parent).arity;
        // C4.5 and C5.0 require `min_samples_leaf` of only two branches.
        const bool needs_two_branches = options.learner == Learner::c45 || options.learner == Learner::c50;
        std::int32_t allowed_count = needs_two_branches ? arity - 2 : 0;
        for (const std::int32_t index : std::views::iota(parent.first_child, parent.first_child + arity)) {
            const Output& output = tree.nodes[index].output;
            if (output.weight < options.min_samples_leaf.value_or(0) - weight_tolerance && allowed_count-- <= 0) {
                return format_text("node {} has {}, but {} is {}", get_node_number(index),
                                   format_count_noun(output.weight, "row", "rows"), format_option("min_samples_leaf"),
                                   format_count(*options.min_samples_leaf));
            }
            if (options.min_events_leaf && output.counts[event_class] < *options.min_events_leaf - weight_tolerance) {
                return format_text("node {} has {} of class {}, but {} is {}", get_node_number(index),
                                   format_count_noun(output.counts[event_class], "row", "rows"),
                                   quote_string(schema.target.levels[event_class]), format_option("min_events_leaf"),
                                   format_count(*options.min_events_leaf));
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<std::string> find_size_violation() const {
        std::vector<int> depths(tree.nodes.size(), -1);
        depths[0] = 0;
        int leaf_count = 0;  // Of positive weight.
        for (std::int32_t index = 0; index < std::ssize(tree.nodes); ++index) {
            const Node& node = tree.nodes[index];
            if (depths[index] < 0 || node.is_leaf()) {
                leaf_count += depths[index] >= 0 && node.output.weight > 0 ? 1 : 0;
                continue;
            }
            if (options.max_depth && depths[index] >= *options.max_depth) {
                return format_text("the children of node {} have depth {}, but {} is {}", get_node_number(index),
                                   depths[index] + 1, format_option("max_depth"), *options.max_depth);
            }
            if (auto violation = find_undersized_child(node)) {
                return violation;
            }
            std::fill_n(&depths[node.first_child], tree.split_of(node).arity, depths[index] + 1);
        }
        const bool is_search_budget = get_learner_definition(options.learner).default_leaf_budget.has_value();
        if (options.max_leaf_nodes && !is_search_budget && leaf_count > *options.max_leaf_nodes) {
            return format_text("the tree has {} leaves, but {} is {}", leaf_count, format_option("max_leaf_nodes"),
                               *options.max_leaf_nodes);
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<std::string> find_monotonic_violation() const {
        const std::vector<int> directions = get_monotonic_directions(schema, options);
        if (directions.empty()) {
            return std::nullopt;
        }
        // In a grown tree the ranges of two siblings never overlap, so no pair is expanded.
        const std::vector<ValueBounds> ranges = compute_leaf_value_ranges(tree, event_class);
        std::optional<MonotonicPair> violation;
        visit_monotonic_pairs(
            tree, schema, directions,
            [&](const MonotonicPair& pair) { return !violation && ranges[pair.lower].high > ranges[pair.upper].low; },
            [&](const MonotonicPair& pair) { violation = pair; });
        if (!violation) {
            return std::nullopt;
        }
        const bool is_increasing = directions[violation->column] > 0;
        const std::int32_t source = is_increasing ? violation->lower : violation->upper;
        const std::int32_t destination = is_increasing ? violation->upper : violation->lower;
        return format_text(
            "{} {} from {} in node {} to {} in node {} as {} rises, which violates {}",
            schema.classifies() ? "the probability of class " + quote_string(schema.target.levels[event_class])
                                : "the prediction",
            is_increasing ? "falls" : "rises", format_significant(ranges[source].low), get_node_number(source),
            format_significant(ranges[destination].low), get_node_number(destination),
            quote_string(schema.inputs[violation->column].name), format_option("monotonic_cst"));
    }
};

}  // namespace

std::optional<std::string> find_constraint_violation(const Tree& tree, const Schema& schema, const Options& options,
                                                     std::span<const std::int32_t> node_numbers) {
    const ConstraintChecker checker{tree, schema, options, node_numbers};
    return checker.find_size_violation().or_else([&] { return checker.find_monotonic_violation(); });
}

}  // namespace clearwood

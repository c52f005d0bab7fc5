#include "edit/edit_operations.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "edit/manual_split.hpp"
#include "edit/node_search.hpp"
#include "learn/constraint_check.hpp"
#include "model/conditions.hpp"
#include "model/row_filter.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// Applies one edit to a copy of the plain tree. Until the statistics are updated, the weight of a node is positive if
/// and only if the edit must leave it with rows.
class EditApplier {
public:
    EditApplier(const EditState& state, Edit edit, EditContext& context)
        : state_(state), edit_(std::move(edit)), context_(context), plain_(state.plain) {}

    EditState apply() && {
        switch (edit_.kind) {
            case EditKind::split:
                split_node();
                break;
            case EditKind::threshold:
                set_threshold();
                break;
            case EditKind::merge:
                merge_nodes();
                break;
            case EditKind::prune:
                prune_node();
                break;
            case EditKind::grow:
                grow_node();
                break;
        }
        const std::int32_t number = get_number();
        plain_.compact();
        const auto must_have_rows = std::ranges::to<std::vector>(
            std::views::transform(plain_.tree.nodes, [](const Node& node) { return node.output.weight > 0; }));
        update_subtree(plain_.tree, plain_.find_index(number), context_,
                       edit_.kind == EditKind::grow ? RoutingMode::keep : RoutingMode::update);
        for (std::size_t index = 0; index < must_have_rows.size(); ++index) {
            if (must_have_rows[index] && plain_.tree.nodes[index].output.weight == 0) {
                throw_usage_error("the edit would leave a branch empty: no row would match {}",
                                  format_node_conditions(plain_.tree, static_cast<std::int32_t>(index), schema_));
            }
        }
        Model model = finish_model(plain_.tree, context_);
        validate_constraints(model);
        model.edits = state_.model.edits;
        model.edits.push_back(format_edit_line(edit_, state_.plain.tree, schema_));
        return {std::move(plain_), std::move(model)};
    }

private:
    [[nodiscard]] std::int32_t get_number() const { return plain_.numbers[index_]; }

    void require_rows() const {
        if (plain_.tree.nodes[index_].output.weight == 0) {
            throw_usage_error("node {} has no rows, so it cannot be split", get_number());
        }
    }

    void require_split(std::string_view consequence) const {
        if (plain_.tree.nodes[index_].is_leaf()) {
            throw_usage_error("node {} is a leaf, so {}", get_number(), consequence);
        }
    }

    Split find_column_split(std::int32_t column) {
        require_column_values(column, context_);
        edit_.argument = schema_.inputs[column].name;
        std::vector<ScoredSplit> splits = search_node_splits(state_, index_, context_, column);
        if (splits.empty()) {
            throw_usage_error(
                "column {} has no valid split at node {}: the column or the target is constant there, or every split "
                "would violate {}",
                quote_string(edit_.argument), get_number(), format_split_constraints());
        }
        return std::move(splits.front().split);
    }

    [[nodiscard]] std::string format_split_constraints() const {
        const GrowthParams& params = context_.get_growth_params();
        return format_option("min_samples_leaf") +
               (params.min_leaf_events > 0 ? " or " + format_option("min_events_leaf") : "") +
               (params.monotonic_directions.empty() ? "" : " or " + format_option("monotonic_cst"));
    }

    void split_node() {
        require_rows();
        const Table inputs = make_input_table(context_);
        const std::string& text = edit_.argument;
        std::vector<Split> splits;
        if (inputs.find(text) || find_filter_operator(text) == std::string::npos) {
            splits = {find_column_split(static_cast<std::int32_t>(&inputs.column(text) - inputs.columns().data()))};
        } else {
            splits = make_condition_splits(text, plain_.tree, index_, context_);
        }
        for (std::int32_t index = index_; Split& split : splits) {
            attach_split(index, std::move(split));
            index = static_cast<std::int32_t>(plain_.tree.nodes.size()) - 1;
        }
    }

    /// Replaces the subtree of node `index` with `split`. The new leaves are the last nodes of the tree.
    void attach_split(std::int32_t index, Split split) {
        Tree subtree{.nodes = std::vector<Node>(1 + split.arity, Node{.output = Output{.weight = 1}})};
        subtree.nodes.front().split = 0;
        subtree.nodes.front().first_child = 1;
        // A split with very many branches may have an empty one for missing values.
        if (split.test.missing != undecided && split.fallback == split.test.missing && split.arity > 2 &&
            context_.get_growth_params().missing_policy == Missing::fractional) {
            subtree.nodes[1 + split.fallback].output.weight = 0;
        }
        subtree.splits.push_back(std::move(split));
        plain_.replace_subtree(index, std::move(subtree));
    }

    void set_threshold() {
        require_split("it has no threshold; address its parent");
        Test& test = plain_.tree.splits[plain_.tree.nodes[index_].split].test;
        const Field& field = schema_.inputs[test.column];
        if (test.cuts.empty()) {
            throw_usage_error("the split of node {} on column {} has no threshold", get_number(),
                              quote_string(field.name));
        }
        const double threshold = parse_filter_value(edit_.argument, field);
        move_nearest_cut(test, threshold, context_.get_routing_backend().dataset().inputs[test.column]);
        edit_.argument =
            field.kind == Kind::numeric ? format_shortest(threshold) : std::string(trim_whitespace(edit_.argument));
    }

    void merge_nodes() {
        std::vector<std::int32_t>& nodes = edit_.nodes;
        std::ranges::sort(nodes);
        if (nodes.size() < 2 || std::ranges::adjacent_find(nodes) != nodes.end()) {
            throw_usage_error("merging requires at least 2 nodes, each listed once");
        }
        const std::vector<std::int32_t> parents = compute_parent_indices(plain_.tree);
        index_ = parents[nodes.front()];
        std::int32_t number = plain_.numbers[nodes.front()];
        double weight = 0;
        for (const std::int32_t node : nodes) {
            if (parents[node] != index_) {
                throw_usage_error("nodes {} and {} are not siblings, so they cannot be merged",
                                  plain_.numbers[nodes.front()], plain_.numbers[node]);
            }
            number = std::min(number, plain_.numbers[node]);
            weight += plain_.tree.nodes[node].output.weight;
        }
        plain_.tree.nodes[nodes.front()] = {.output = Output{.weight = weight}};
        plain_.numbers[nodes.front()] = number;
        const Node parent = plain_.tree.nodes[index_];
        for (const std::int32_t node : std::views::reverse(std::span(nodes).subspan(1))) {
            plain_.merge_branch(index_, node - parent.first_child, nodes.front() - parent.first_child);
        }
        const Test& test = plain_.tree.split_of(parent).test;
        if (!test.cuts.empty() && std::ranges::count(test.branches, nodes.front() - parent.first_child) > 1) {
            throw_usage_error("the nodes are not adjacent intervals of column {}, so they cannot be merged",
                              quote_string(schema_.inputs[test.column].name));
        }
    }

    void prune_node() {
        require_split("there is nothing to prune");
        plain_.tree.nodes[index_].split = -1;
    }

    void grow_node() {
        require_rows();
        const auto first_new_index = static_cast<std::int32_t>(plain_.tree.nodes.size());
        plain_.replace_subtree(index_, grow_node_subtree(state_, index_, context_));
        remove_unreachable_branches(first_new_index);
    }

    /// The learner adds an empty branch for the levels that a node lacks, even those that an ancestor excludes.
    void remove_unreachable_branches(std::int32_t first_new_index) {
        std::vector<std::pair<std::int32_t, std::int32_t>> unreachable_branches;
        const auto visit_node = [&](std::int32_t index, std::span<const Condition> path) {
            const Node& node = plain_.tree.nodes[index];
            if (node.is_leaf() || node.first_child < first_new_index) {
                return true;
            }
            const Split& split = plain_.tree.split_of(node);
            for (std::int32_t branch = 0; branch < split.arity; ++branch) {
                if (plain_.tree.nodes[node.first_child + branch].output.weight == 0 &&
                    !is_branch_reachable(split, branch, path)) {
                    unreachable_branches.emplace_back(index, branch);
                }
            }
            return true;
        };
        traverse_paths(plain_.tree, schema_, ConditionMode::reachable, visit_node);
        // Merging moves a node's children, so descendants come first.
        for (const auto& [index, branch] : std::views::reverse(unreachable_branches)) {
            plain_.merge_branch(index, branch, branch == 0 ? 1 : 0);
        }
    }

    [[nodiscard]] bool is_branch_reachable(const Split& split, std::int32_t branch,
                                           std::span<const Condition> path) const {
        const auto ancestor = std::ranges::find(path, split.test.column, &Condition::column);
        if (ancestor == path.end() || branch == split.fallback) {
            return true;
        }
        const Condition condition =
            intersect_conditions(*ancestor, make_branch_conditions(split, schema_, ConditionMode::test_only)[branch]);
        return condition.known || condition.missing;
    }

    void validate_constraints(const Model& model) const {
        std::optional<std::string> violation = find_model_violation(model, plain_.numbers, context_);
        // On a table other than that of training, the leaves may already be smaller than `min_samples_leaf`.
        const Options size_limit{
            .learner = context_.get_options().learner,
            .min_samples_leaf = context_.get_options().min_samples_leaf.value_or(context_.get_min_mean_weight())};
        if (!violation && !find_constraint_violation(state_.plain.tree, schema_, size_limit)) {
            violation = find_constraint_violation(plain_.tree, schema_, size_limit, plain_.numbers);
        }
        if (violation) {
            throw_usage_error("the edit would violate a constraint: {}", *violation);
        }
    }

    const EditState& state_;
    Edit edit_;
    EditContext& context_;
    const Schema& schema_ = context_.get_schema();
    NumberedTree plain_;
    std::int32_t index_ = edit_.nodes.empty() ? 0 : edit_.nodes.front();  ///< The root of the subtree that changes.
};

}  // namespace

EditState apply_edit(const EditState& state, Edit edit, EditContext& context) {
    try {
        return EditApplier(state, std::move(edit), context).apply();
    } catch (const Error& error) {
        // An unknown column or level is an invalid argument here.
        throw Error(error.cause() == Error::Cause::data ? Error::Cause::usage : error.cause(), error.what());
    }
}

}  // namespace clearwood

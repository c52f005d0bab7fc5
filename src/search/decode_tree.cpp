#include "search/decode_tree.hpp"

#include "grow/refresh_statistics.hpp"
#include "prune/loss.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// Removes the subtrees that only sharpen the probabilities.
void remove_splits_without_fewer_errors(std::span<SearchTreeNode> nodes, const SearchObjective& objective) {
    std::vector<double> errors(nodes.size());
    for (std::size_t index = nodes.size(); index-- > 0;) {
        SearchTreeNode& node = nodes[index];
        errors[index] = objective.compute_error_cost(node.state->sums, node.state->bounds);
        if (node.split == nullptr) {
            continue;
        }
        if (const double subtree_errors = errors[node.first_child] + errors[node.first_child + 1];
            subtree_errors < (1 - 1e-9) * errors[index]) {
            errors[index] = subtree_errors;
        } else {
            node.split = nullptr;
        }
    }
}

/// `tree` must have the statistics of its training rows.
void set_gains_and_default_branches(Tree& tree, const Dataset& dataset) {
    const PruningLoss loss(dataset, PruneLoss::brier);
    for (const Node& node : tree.nodes) {
        if (!node.is_leaf()) {
            Split& split = tree.splits[node.split];
            const Output& left = tree.nodes[node.first_child].output;
            const Output& right = tree.nodes[node.first_child + 1].output;
            split.gain =
                std::max(loss.compute_risk(node.output) - loss.compute_risk(left) - loss.compute_risk(right), 0.0);
            const bool separates_missing_values = split.test.cuts.empty() && split.test.levels.empty();
            split.fallback = right.weight > left.weight && !separates_missing_values ? 1 : 0;
        }
    }
}

}  // namespace

Tree decode_best_tree(const SearchTable& table, const TreeSearch& search, std::size_t budget) {
    const SearchObjective& objective = search.get_objective();
    std::vector<SearchTreeNode> nodes = extract_best_tree(search.get_graph().get_root(), budget);
    if (objective.minimizes_errors) {
        remove_splits_without_fewer_errors(nodes, objective);
    }
    std::vector<std::uint32_t> all_rows = objective.rows;
    UninitializedVector<std::uint32_t> scratch;
    std::vector<std::pair<const SearchTreeNode*, std::span<std::uint32_t>>> sources{{nodes.data(), all_rows}};
    Tree tree;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const auto [source, rows] = sources[index];
        Node& node = tree.nodes.emplace_back();
        if (source->split == nullptr) {
            continue;
        }
        auto [test, swaps_branches] = table.decode_split(*source->split, rows);
        node.split = static_cast<std::int32_t>(tree.splits.size());
        node.first_child = static_cast<std::int32_t>(sources.size());
        tree.splits.push_back({.test = std::move(test), .fallback = 0});
        const std::size_t left_count = table.partition_rows(*source->split, rows, scratch);
        sources.emplace_back(&nodes[source->first_child], rows.first(left_count));
        sources.emplace_back(&nodes[source->first_child + 1], rows.subspan(left_count));
        if (swaps_branches) {
            std::swap(sources[sources.size() - 2], sources.back());
        }
    }

    refresh_statistics(tree, objective.input.backend, objective.input.root.row_set);
    set_gains_and_default_branches(tree, objective.input.get_dataset());
    return tree;
}

}  // namespace clearwood

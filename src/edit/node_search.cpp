#include "edit/node_search.hpp"

#include "learn/cart.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/small_child_test.hpp"
#include "learn/value_bounds.hpp"
#include "prune/loss.hpp"
#include "prune/snap_cuts.hpp"

#include <utility>

namespace clearwood {
namespace {

SubtreeTask make_node_task(const EditState& state, std::int32_t index, const EditContext& context) {
    SubtreeTask task = make_root_task(context.get_routing_backend(), context.route_to_node(state.plain.tree, index));
    const auto make_context = [&](const Tree& tree) {
        return make_resume_context(tree, index, context.get_schema(), context.get_options());
    };
    // Growth bounds the probabilities before priors adjust them.
    task.context = context.get_options().priors.empty() ? make_context(std::get<Tree>(state.model.members.front()))
                                                        : make_context(derive_predictions(state.plain.tree, context));
    return task;
}

/// Returns the splits of `report` by descending score, after the one that the learner selects.
std::vector<NodeSplitReport::ColumnSplit> rank_column_splits(NodeSplitReport report) {
    auto first_unselected = report.column_splits.begin();
    if (report.best_index) {
        const auto selected = first_unselected + static_cast<std::ptrdiff_t>(*report.best_index);
        std::rotate(first_unselected++, selected, selected + 1);
    }
    std::ranges::stable_sort(first_unselected, report.column_splits.end(), std::greater(),
                             &NodeSplitReport::ColumnSplit::score);
    return std::move(report.column_splits);
}

/// Expresses the limits of the whole tree relative to node `index`, so that the learner can treat it as a root.
Options make_subtree_options(const Tree& tree, std::int32_t index, int depth, const EditContext& context) {
    Options options = context.get_options();
    options.trials = 1;
    options.rules = false;
    if (const int max_depth = context.get_growth_params().max_depth; max_depth != GrowthParams{}.max_depth) {
        options.max_depth = std::max(max_depth - depth, 0);
    }
    if (options.max_leaf_nodes) {
        const std::vector<bool> is_in_subtree = mark_subtree(tree, index);
        for (std::size_t other = 0; other < tree.nodes.size(); ++other) {
            const Node& node = tree.nodes[other];
            *options.max_leaf_nodes -= !is_in_subtree[other] && node.is_leaf() && node.output.weight > 0 ? 1 : 0;
        }
    }
    // Both of these are per unit of the root's weight.
    const auto compute_weight_ratio = [&](PruneLoss kind) {
        const PruningLoss loss(context.get_routing_backend().dataset(), kind);
        const double node_weight = loss.compute_adjusted_weight(tree.nodes[index].output);
        return node_weight > 0 ? loss.compute_adjusted_weight(tree.nodes.front().output) / node_weight : 1;
    };
    options.min_impurity_decrease *= compute_weight_ratio(PruneLoss::brier);
    if (options.ccp_alpha) {
        *options.ccp_alpha *= compute_weight_ratio(options.prune_loss);
    }
    return options;
}

}  // namespace

std::vector<ScoredSplit> search_node_splits(const EditState& state, std::int32_t index, EditContext& context,
                                            std::optional<std::int32_t> column) {
    if (state.plain.tree.nodes[index].output.weight == 0) {
        return {};
    }
    const SubtreeTask task = make_node_task(state, index, context);
    const QuantileDiscretizer* discretizer = context.get_discretizer();
    const Backend& backend = discretizer != nullptr ? discretizer->get_backend() : context.get_search_backend();
    GrowthParams params = context.get_probed_params();
    std::ignore = relax_small_child_test(state.plain.tree, context.make_training_context(backend), params);
    params.max_depth = GrowthParams{}.max_depth;
    params.min_split_weight = params.min_split_gain = 0;
    params.needs_all_candidates = true;

    std::vector<ScoredSplit> scored_splits;
    std::vector<bool> is_pending(backend.schema().inputs.size(), !column);
    if (column) {
        is_pending[*column] = true;
    }
    const auto add_splits = [&](const Splitter& splitter, bool is_own_splitter) {
        for (auto& [split, score] :
             rank_column_splits(evaluate_node_splits(backend, task.row_set, task.context, splitter))) {
            if (!is_pending[split.test.column]) {
                continue;
            }
            is_pending[split.test.column] = false;
            std::string score_text = splitter.format_score(split, score, task.statistics.get_weight());
            if (discretizer != nullptr) {
                discretizer->restore_cuts(split.test);
            }
            if (!is_own_splitter) {
                update_split(split, task, context, RoutingMode::keep);
            } else if (params.snaps_cuts) {
                Tree stump{.splits = {std::move(split)}};
                snap_cuts_to_values({&stump}, backend, context.get_root().row_set);
                split = std::move(stump.splits.front());
            }
            floor_integer_cuts(split, context.get_search_backend().schema());
            scored_splits.push_back({std::move(split), std::move(score_text)});
        }
    };
    add_splits(*context.get_learner().make_splitter(params, backend.schema(), context.get_options()),
               /*is_own_splitter=*/true);
    if (std::ranges::contains(is_pending, true)) {
        params.small_child_weight = 0;
        add_splits(CartSplitter(params, backend.schema(), {.prune = Prune::none}), /*is_own_splitter=*/false);
    }
    return scored_splits;
}

Tree grow_node_subtree(const EditState& state, std::int32_t index, EditContext& context) {
    SubtreeTask task = make_node_task(state, index, context);
    const Options options =
        make_subtree_options(state.plain.tree, index, std::exchange(task.context.depth, 0), context);
    std::vector<Member> members = context.get_learner().fit({.backend = context.get_growth_backend(),
                                                             .root = task,
                                                             .validation_backend = nullptr,
                                                             .options = options,
                                                             .monitor = context.get_monitor(),
                                                             .diagnostics = nullptr,
                                                             .tree_root = index > 0 ? &context.get_root() : nullptr});
    Tree subtree = remove_derived_predictions(std::get<Tree>(std::move(members.front())));
    floor_integer_cuts(subtree, context.get_search_backend().schema());
    return subtree;
}

}  // namespace clearwood

#include "prune/bounded_growth.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace clearwood {
namespace {

/// Returns a lower bound on the alpha at which the tree of `root` reaches `max_leaf_nodes`, from its top; 0 if that is
/// too small.
double probe_limit_alpha(const Options& options, const SubtreeTask& root, const PruningLoss& loss,
                         GrowUnpruned grow_unpruned) {
    const Output output = make_node_output(root.statistics);
    const double leaf_risk =
        loss.compute_risk(output) / loss.compute_adjusted_weight(output) / options.max_leaf_nodes.value_or(1);
    for (const double divisor : {2, 16, 128}) {
        const BoundedTree top(root, loss, leaf_risk / divisor, /*is_final=*/false, grow_unpruned);
        if (const double alpha = top.find_limit_alpha(options); alpha > 0) {
            return alpha;
        }
    }
    return 0;
}

/// Grows as much of the tree of `root` as `max_leaf_nodes` can retain. `probe_root` is `root`, or a sample of its rows.
BoundedTree grow_to_leaf_limit(const Options& options, const SubtreeTask& root, const SubtreeTask& probe_root,
                               const PruningLoss& loss, GrowUnpruned grow_unpruned) {
    // A sample gives an estimate rather than a bound. If it proves too high, the tree is grown again.
    const double margin = probe_root.row_set == root.row_set ? 1 : 0.8;
    const double min_alpha =
        std::max(margin * probe_limit_alpha(options, probe_root, loss, grow_unpruned), options.ccp_alpha.value_or(0));
    BoundedTree bounded(root, loss, min_alpha, /*is_final=*/true, grow_unpruned);
    if (const double alpha = bounded.find_limit_alpha(options); margin < 1 && alpha < min_alpha) {
        return {root, loss, alpha, /*is_final=*/true, grow_unpruned};
    }
    return bounded;
}

/// Returns half the least risk, per unit of weight, of a node that `max_leaf_nodes` lets `bounded` split. A tree on
/// most of the same rows hardly ever retains the split of a node below that.
double estimate_min_split_risk(const BoundedTree& bounded, const PruningLoss& loss, const Options& options) {
    const double limit_alpha = bounded.find_limit_alpha(options);
    const Output& root = bounded.tree.nodes[0].output;
    double min_risk = loss.compute_risk(root);
    for (const auto [node, alpha] : std::views::zip(bounded.tree.nodes, bounded.path.alphas)) {
        min_risk = alpha >= limit_alpha ? std::min(min_risk, loss.compute_risk(node.output)) : min_risk;
    }
    return min_risk / loss.compute_adjusted_weight(root) / 2;
}

}  // namespace

std::size_t count_allowed_steps(std::span<const PruningStep> steps, const Options& options) {
    std::size_t count = 1;
    while (count < steps.size() && steps[count - 1].alpha > options.ccp_alpha.value_or(0) &&
           std::cmp_less_equal(steps[count].leaves, options.max_leaf_nodes.value_or(std::numeric_limits<int>::max()))) {
        ++count;
    }
    return count;
}

Tree grow_within_bound(const SubtreeTask& root, const PruningLoss& loss, GrowthBound bound, bool is_final,
                       GrowUnpruned grow_unpruned) {
    constexpr double rounding_margin = 1 - 1e-6;
    const double scale = rounding_margin * loss.compute_adjusted_weight(make_node_output(root.statistics));
    return grow_unpruned(root, {scale * bound.min_split_risk, scale * bound.alpha}, is_final);
}

BoundedTree::BoundedTree(const SubtreeTask& root, const PruningLoss& loss, double alpha, bool is_final,
                         GrowUnpruned grow_unpruned)
    : min_alpha(alpha),
      tree(grow_within_bound(root, loss, {alpha, is_final ? alpha : 0}, is_final, grow_unpruned)),
      path(compute_pruning_path(tree, loss)) {}

double BoundedTree::find_limit_alpha(const Options& options) const {
    const std::size_t count = count_allowed_steps(path.steps, options);
    return count < path.steps.size() ? path.steps[count - 1].alpha : 0;
}

GrowthPlan plan_bounded_growth(const Options& options, const Backend& backend, const SubtreeTask& root,
                               const FoldRowSets& folds, const PruningLoss& loss, GrowUnpruned grow_unpruned) {
    // `GrowthBound` limits the Brier risk, which bounds the error count, but not an arbitrary cost.
    const std::size_t row_count = root.statistics.row_count;
    if (row_count < min_rows_for_limited_growth ||
        (options.prune_loss == PruneLoss::error && !backend.dataset().costs.empty())) {
        return {};
    }
    if (!options.max_leaf_nodes || std::cmp_less(row_count / 200, *options.max_leaf_nodes)) {
        return {{options.ccp_alpha.value_or(0), options.ccp_alpha.value_or(0)}};
    }
    const bool is_large = folds.skipped_fold_count > 0;
    BoundedTree tree = grow_to_leaf_limit(
        options, root, is_large ? make_root_task(backend, folds.get_fold(0).test) : root, loss, grow_unpruned);
    return {{std::max(tree.min_alpha, is_large ? estimate_min_split_risk(tree, loss, options) : 0), tree.min_alpha},
            std::move(tree)};
}

}  // namespace clearwood

#pragma once

// Growth that omits the nodes which `ccp_alpha` or `max_leaf_nodes` would prune. The pruned tree is the one that full
// growth gives.

#include "core/function_ref.hpp"
#include "grow/backend.hpp"
#include "prune/weakest_link.hpp"

namespace clearwood {

/// From this many rows, growth omits nodes that pruning would remove. A smaller table gets its whole pruning path.
inline constexpr std::size_t min_rows_for_limited_growth = 5'000;

/// Grows the unpruned tree of a task. `is_final` marks the tree that is returned.
using GrowUnpruned = FunctionRef<Tree(const SubtreeTask&, GrowthBound, bool is_final)>;

/// Returns the number of steps within `ccp_alpha` and `max_leaf_nodes`. They are a prefix, as the sizes increase.
[[nodiscard]] std::size_t count_allowed_steps(std::span<const PruningStep> steps, const Options& options);

/// Grows a tree whose pruning path is exact from `bound.min_split_risk` up. `bound` is per unit of weight.
[[nodiscard]] Tree grow_within_bound(const SubtreeTask& root, const PruningLoss& loss, GrowthBound bound, bool is_final,
                                     GrowUnpruned grow_unpruned);

/// A result of `grow_within_bound`, with its pruning path. One that is not final is a probe, which `alpha` only
/// truncates.
struct BoundedTree {
    BoundedTree(const SubtreeTask& root, const PruningLoss& loss, double alpha, bool is_final,
                GrowUnpruned grow_unpruned);

    /// Returns the alpha below which the pruned tree exceeds `max_leaf_nodes`, or 0 if it never does. Growing a tree
    /// further can only enlarge its optimal subtree at any alpha, so the result is a lower bound for the whole tree.
    [[nodiscard]] double find_limit_alpha(const Options& options) const;

    double min_alpha;
    Tree tree;
    PruningPath path;
};

struct GrowthPlan {
    GrowthBound bound;                        ///< For each tree that is not yet grown.
    std::optional<BoundedTree> final_tree{};  ///< Set if `bound` was derived from it.
};

/// Finds how much growth `options` lets the trees of `root` and of its `folds` omit.
[[nodiscard]] GrowthPlan plan_bounded_growth(const Options& options, const Backend& backend, const SubtreeTask& root,
                                             const FoldRowSets& folds, const PruningLoss& loss,
                                             GrowUnpruned grow_unpruned);

}  // namespace clearwood

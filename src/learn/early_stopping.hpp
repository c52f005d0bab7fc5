#pragma once

// Early stopping ends a branch after a run of splits whose gains are no larger than noise would give. Pruning would
// almost always remove such a run, and on a noisy table it is most of the tree. Unlike `GrowthBound`, this is not
// exact: a weak split may expose an interaction below it (see `learn/interaction_probe.hpp`).

#include "grow/splitter.hpp"

#include <clearwood/options.hpp>

namespace clearwood {

/// Returns true if the table is large, and `options` leaves the size of the tree to pruning.
[[nodiscard]] bool allows_early_stopping(const Options& options, const NodeStatistics& root);

/// Returns the `gain` of a split relative to noise: 0 is what a fixed split gains by chance, and 1 is about the most
/// that the best split does. For `short_runs`, noise rarely reaches 1 even among the thresholds of a large node.
[[nodiscard]] double compute_split_strength(EarlyStopping early_stopping, const Schema& schema,
                                            const NodeCriterion& criterion, double gain);

/// Returns the factor by which rare events, heavy tails or class weights inflate the chance gain of the split into
/// `child` and its sibling.
[[nodiscard]] double compute_gain_inflation(const NodeCriterion& criterion, const NodeStatistics& child);

/// Returns `NodeContext::weak_split_count` below a split of `strength`. A split with no gain adds 1, one at the upper
/// end of the noise adds 0, and a stronger one cancels earlier weak splits.
[[nodiscard]] float update_weak_split_count(float weak_split_count, double strength);

/// Returns `NodeContext::weak_split_count` for `child`, below a split that has `gain`.
[[nodiscard]] float count_weak_splits(const GrowthParams& params, const SearchContext& context, double gain,
                                      const NodeStatistics& child);

/// Returns the count at which `node` is a leaf.
[[nodiscard]] double get_max_weak_split_count(const GrowthParams& params, const NodeStatistics& node);

}  // namespace clearwood

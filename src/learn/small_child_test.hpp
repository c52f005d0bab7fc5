#pragma once

// Decides which of CART's children are so small that they must be significant (`split/small_child.hpp`). The limit
// falls as the signal grows: with a strong one, most small children are real, even those that no test can distinguish
// from chance.

#include "learn/training_context.hpp"

namespace clearwood {

/// Returns the number of rows whose total variance equals the squared residual of the most extreme row. In regression
/// that is its squared z-score. `root` must not be pure.
[[nodiscard]] double count_rows_per_outlier(const NodeStatistics& root);

/// Returns true if the target has a rare event or heavy tails, and the options leave the leaf sizes to CART's pruning.
[[nodiscard]] bool allows_small_child_test(const TrainingContext& context);

/// Sets the test in `params`. `explained_fraction` is the expected gain of the tree, over its root's impurity.
void configure_small_child_test(GrowthParams& params, const TrainingContext& context, double explained_fraction);

/// If the pruned `tree` shows a much stronger signal than expected, lowers the limit in `params` and returns true: the
/// caller must grow the tree again.
[[nodiscard]] bool relax_small_child_test(const Tree& tree, const TrainingContext& context, GrowthParams& params);

}  // namespace clearwood

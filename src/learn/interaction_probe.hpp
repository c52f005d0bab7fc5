#pragma once

// An interaction without main effects, like XOR, is found only below splits that gain nothing themselves. These
// functions decide how far early stopping must therefore grow.

#include "learn/training_context.hpp"

namespace clearwood {

/// Grows a *probe*, a tree of balanced splits on a sample of the rows, and adapts the early stopping and the test of
/// small children (`learn/small_child_test.hpp`) in `params` to its gains. Does nothing if neither applies.
void adapt_to_signal(GrowthParams& params, const TrainingContext& context);

/// If the pruned `tree` owes a noticeable part of its gain to splits below a run of weak splits, early stopping has
/// probably missed others. Then disables it in `params` and returns true: the caller must grow the tree again.
[[nodiscard]] bool revoke_early_stopping(const Tree& tree, const TrainingContext& context, GrowthParams& params);

}  // namespace clearwood

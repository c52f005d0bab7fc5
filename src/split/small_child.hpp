#pragma once

// With a rare event or heavy tails, the cut of maximum gain often isolates one or two extreme rows. Such a gain is due
// to chance, but it exceeds that of a real split, both in the search and in the order of pruning. A test therefore
// decides whether a small child differs from its parent. It needs a probability of at most 2^−`min_bits` under chance.

#include "split/candidate.hpp"

namespace clearwood {

/// Returns the gain below which no small child passes the test.
[[nodiscard]] double compute_min_significant_gain(const NodeCriterion& criterion, double min_bits);

/// Returns true if a child of the binary `candidate` weighs less than `small_child_weight`, and fails the test.
[[nodiscard]] bool has_insignificant_child(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                                           const SplitCandidate& candidate, double small_child_weight, double min_bits);

}  // namespace clearwood

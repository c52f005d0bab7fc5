#pragma once

#include "split/candidate.hpp"

namespace clearwood {

/// Makes a split with one branch per value present at the node, scored by information gain. If `assign_missing` is
/// true, missing values get an additional last branch; otherwise they are excluded.
[[nodiscard]] SplitCandidate make_multiway_split(const NodeCriterion& criterion,
                                                 const ColumnStatistics& column_statistics, bool assign_missing);

/// Renumbers `branches`, each of which is less than their count, from 0 in order of first occurrence.
void renumber_by_first_occurrence(std::span<std::int32_t> branches);

/// Counts the distinct values whose rows have a total weight of at least `min_weight`.
[[nodiscard]] std::size_t count_values_with_min_weight(const NodeCriterion& criterion,
                                                       const ColumnStatistics& column_statistics, double min_weight);

}  // namespace clearwood

#pragma once

// Converts the conditions and thresholds that a user writes to tests.

#include "edit/edit_context.hpp"

#include <string_view>

namespace clearwood {

/// Returns a table without rows that has the inputs of `context`, in order.
[[nodiscard]] Table make_input_table(const EditContext& context);

/// Throws if the table has no values of input `column`.
void require_column_values(std::int32_t column, const EditContext& context);

/// Returns the binary split of `condition` at node `index` of `tree`. Intervals are in ascending order; of two sets of
/// levels, the matching one is first. The default branch and the statistics are not set. A range gives two splits: the
/// second, at its upper bound, divides the last branch of the first.
[[nodiscard]] std::vector<Split> make_condition_splits(std::string_view condition, const Tree& tree, std::int32_t index,
                                                       const EditContext& context);

/// Replaces the cut of `test` that is nearest to `threshold`, and keeps its operator. `test` must have a cut on
/// `column`.
void move_nearest_cut(Test& test, double threshold, const Column& column);

}  // namespace clearwood

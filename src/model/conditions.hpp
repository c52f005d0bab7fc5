#pragma once

// Converts splits and tree paths to conditions.

#include "core/function_ref.hpp"

#include <clearwood/model.hpp>

#include <span>
#include <vector>

namespace clearwood {

/// Selects the values that a branch's condition includes. The modes differ only for values that the split's test
/// leaves undecided, which surrogates, the fallback branch or fractional weights then route.
enum class ConditionMode : std::uint8_t {
    test_only,      ///< The values that the test routes to the branch.
    with_fallback,  ///< Also the values that always fall back to the branch, regardless of other columns.
    reachable       ///< Every value that can reach the branch.
};

/// Returns one condition on the split's column per branch. A range of ordinal levels uses `low` and `high`.
[[nodiscard]] std::vector<Condition> make_branch_conditions(const Split& split, const Schema& schema,
                                                            ConditionMode mode);

/// Returns the values that `test` routes to each of `arity` branches.
[[nodiscard]] std::vector<Condition> make_branch_conditions(const Test& test, std::int32_t arity, const Field& field);

/// Returns the conjunction of `first` and `second`, which must be on the same column.
[[nodiscard]] Condition intersect_conditions(const Condition& first, const Condition& second);

/// Adds `condition` to a conjunction, intersecting it with the existing condition on its column if there is one.
void merge_condition(std::vector<Condition>& conditions, const Condition& condition);

/// Returns the first and last level index in (`condition.low`, `condition.high`]; first > last if there is none.
[[nodiscard]] std::pair<std::int32_t, std::int32_t> get_level_range(const Condition& condition, const Field& field);

/// Returns the indices of the levels of `field` that satisfy `condition`, in ascending order.
[[nodiscard]] std::vector<std::int32_t> get_matching_levels(const Condition& condition, const Field& field);

/// Returns the level indices of `field` that are not in `levels`, which must be sorted.
[[nodiscard]] std::vector<std::int32_t> get_complement_levels(const std::vector<std::int32_t>& levels,
                                                              const Field& field);

/// Returns the threshold that replaces `cut` on a column of integers, which routes each of them as `cut` does.
[[nodiscard]] double floor_integer_cut(double cut);

/// Returns the parent index of each node; -1 for the root.
[[nodiscard]] std::vector<std::int32_t> compute_parent_indices(const Tree& tree);

/// Calls `visit(node_index, path)` in depth-first preorder. `path` has one condition per column, in order of first
/// use. If `visit` returns false, the node's descendants are skipped.
void traverse_paths(const Tree& tree, const Schema& schema, ConditionMode mode,
                    FunctionRef<bool(std::int32_t, std::span<const Condition>)> visit);

}  // namespace clearwood

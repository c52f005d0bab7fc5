#pragma once

#include <clearwood/model.hpp>

#include <span>

namespace clearwood {

/// Replaces each branch of `split` by its entry in `new_branches`, and removes the cuts or levels that are then
/// redundant.
void remap_branches(Split& split, std::span<const std::int32_t> new_branches);

/// Adds the rows of `other`, whose weight must be positive, to the statistics of `total`.
void add_output(Output& total, const Output& other);

/// Merges sibling leaves of the internal node `parent`. `target_branches` has, by branch, the lowest branch of its
/// group. The intervals of a group must be adjacent. The remaining children move to the front of the parent's range.
///
/// If the split has a significance test, it is repeated on the merged branches. With `is_bonferroni_adjusted`, its
/// multiplier grows by the number of ways to merge them. `Split::gain` is left to the caller.
void merge_sibling_leaves(Tree& tree, const Node& parent, std::span<const std::int32_t> target_branches,
                          bool is_bonferroni_adjusted);

/// Returns true if `test` is on an ordered column, and its missing values have a branch of their own.
[[nodiscard]] inline bool has_floating_branch(const Test& test) {
    return test.levels.empty() && test.missing > test.branch_at(test.cuts.size());
}

}  // namespace clearwood

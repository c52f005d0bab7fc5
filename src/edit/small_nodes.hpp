#pragma once

// Keeps a refitted regression tree from disclosing the targets of a node that few rows reach.

#include "edit/edit_context.hpp"

namespace clearwood {

/// Gives each node of less than `min_weight` the mean and the variance of its parent, as if it had no rows.
void hide_small_means(Tree& tree, double min_weight, bool has_smoothed_equations);

/// A parent's mean or gain can determine the targets in a child of less than the minimum weight. Returns the target
/// column with such rows set to the mean of all the small children or, if that too is of few rows, of the others.
/// Returns nullopt if there are no such rows.
[[nodiscard]] std::optional<Column> mask_small_node_targets(const Tree& tree, const EditContext& context);

}  // namespace clearwood

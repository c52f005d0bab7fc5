#pragma once

// An unpruned tree has about as many nodes as rows, so a count of every class in every node would take
// O(rows × classes) memory. Until it is pruned, its `Output::counts` may therefore be *packed*: the label and the count
// of each class that has rows, in turn. Packed counts are recognized by having fewer elements than there are classes.

#include "split/sparse_sums.hpp"

#include <clearwood/model.hpp>

namespace clearwood {

/// Packs `counts` if most of them are 0.
void pack_counts(std::vector<double>& counts);

/// Stores `counts`, which may be packed, in `sums`.
void read_counts(std::span<const double> counts, std::size_t class_count, SparseSums& sums);

/// Gives every node of `tree` a count for each class.
void unpack_counts(Tree& tree, std::size_t class_count);

}  // namespace clearwood

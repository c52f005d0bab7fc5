#pragma once

#include "edit/tree_statistics.hpp"

namespace clearwood {

/// A model, and the plain tree from which it is derived. Their nodes have the same indices.
struct EditState {
    NumberedTree plain;
    Model model;
};

/// Recomputes every statistic of `model` from the rows of `context`. The nodes are numbered by their indices in
/// `model`.
[[nodiscard]] EditState refit_state(const Model& model, EditContext& context);

/// Throws a data error if the refitted `state` violates a constraint, and warns of leaves too small for a mean.
void validate_refitted_state(const EditState& state, const EditContext& context, NoteSink notes);

}  // namespace clearwood

#pragma once

// A threshold on an integer column is an integer: `tenure ≤ 1` rather than `tenure ≤ 1.5`. No training row changes
// branch.

#include "data/communicator.hpp"
#include "data/dataset.hpp"

#include <clearwood/model.hpp>

namespace clearwood {

/// Sets `Field::is_integer` for each input that is numeric, and in which no sample of any shard has a fractional value.
void mark_integer_columns(Dataset& dataset, const Communicator& communicator = {});

/// Rounds down the thresholds on the integer columns of `schema`, including those of surrogates.
void floor_integer_cuts(Test& test, const Schema& schema);
void floor_integer_cuts(Split& split, const Schema& schema);
void floor_integer_cuts(Tree& tree, const Schema& schema);
void floor_integer_cuts(RuleSet& rule_set, const Schema& schema);

}  // namespace clearwood

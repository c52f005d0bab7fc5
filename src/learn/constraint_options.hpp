#pragma once

// Resolves `monotonic_cst`, `pos_label` and `min_events_leaf` against a schema.

#include "data/communicator.hpp"
#include "data/dataset.hpp"
#include "model/event_statistics.hpp"

#include <clearwood/options.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace clearwood {

/// Returns the direction of each of `schema.inputs`: 1 if the prediction, or the probability of `get_event_class`, must
/// never fall as the input rises, -1 if it must never rise, and otherwise 0. Empty if no input is constrained.
[[nodiscard]] std::vector<int> get_monotonic_directions(const Schema& schema, const Options& options);

/// Returns the index in `schema.target.levels` of the one class that both `monotonic_cst` and `min_events_leaf` refer
/// to, or 0 in regression. `options` comes from `resolve_constraint_options`, as those of a `TrainingInput`, a
/// `TrainingContext` and a `Splitter` do.
[[nodiscard]] std::size_t get_event_class(const Schema& schema, const Options& options);

/// Returns `options` with an explicit `pos_label` if it has a constraint, so that every fold and shard has the same
/// event class. `class_totals` is the training weight of each class of `schema`, without class weights. The default is
/// the rarest class if `min_events_leaf` is set, and otherwise the second in sorted order. `monotonic_cst` defaults to
/// the latter in both cases, so its directions are reversed if the two differ. A model saves the unresolved options.
[[nodiscard]] Options resolve_constraint_options(Options options, const Schema& schema,
                                                 std::span<const double> class_totals);

/// As above, with the totals of `dataset.samples` over all shards. Throws if `dataset` cannot satisfy a constraint.
[[nodiscard]] Options resolve_constraint_options(Options options, const Dataset& dataset,
                                                 const Communicator& communicator = {});

}  // namespace clearwood

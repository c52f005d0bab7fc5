#pragma once

#include <clearwood/model.hpp>

#include <span>
#include <vector>

namespace clearwood {

/// Returns about `target_count` of `steps`, including the first, the last, and the chosen step with its neighbours.
[[nodiscard]] std::vector<PruningStep> sample_pruning_path(std::span<const PruningStep> steps,
                                                           std::size_t target_count);

/// Returns the steps to store in a model, or none if no rows were held out. Losses are rounded to six significant
/// digits, so that rounding errors do not make equal models differ. A standard error that was not computed becomes 0.
[[nodiscard]] std::vector<PruningStep> make_saved_pruning_path(std::span<const PruningStep> steps);

}  // namespace clearwood

#pragma once

#include "learn/training_input.hpp"

#include <clearwood/stability.hpp>

namespace clearwood {

/// Prepares `table` for training as `model` was trained: with its options, columns, column kinds and missing-value
/// codes. `stability_options` defines the pruning folds. An unused input that `table` lacks is left out, with a note.
[[nodiscard]] TrainingInput prepare_refit_input(const Model& model, const Table& table,
                                                const StabilityOptions& stability_options, Extras extras, Notes& notes);

}  // namespace clearwood

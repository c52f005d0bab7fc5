#pragma once

#include "grow/backend.hpp"
#include "learn/training_input.hpp"

namespace clearwood {

/// Implements `fit_model` for `input.options.min_sensitivity`: the model has the highest threshold that reaches it.
/// Only the rows of `root` are used, so the scores of an outer fold are independent of the choice.
[[nodiscard]] Model fit_to_min_sensitivity(const TrainingInput& input, const Backend& backend, const SubtreeTask& root,
                                           const Monitor& monitor, Findings* findings);

/// Returns the highest threshold, of four significant digits, that at least the fraction `min_sensitivity` of
/// `event_weights` reaches.
[[nodiscard]] double find_sensitivity_threshold(const EventWeights& event_weights, double min_sensitivity);

}  // namespace clearwood

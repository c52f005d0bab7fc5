#pragma once

#include "grow/backend.hpp"
#include "learn/training_input.hpp"

namespace clearwood {

/// Fits `input.options.learner` on the rows of `root`, with the caller's threads. `backend` holds `input.dataset`.
/// `findings` may be null.
[[nodiscard]] Model fit_model(const TrainingInput& input, const Backend& backend, const SubtreeTask& root,
                              const Monitor& monitor, Findings* findings);

/// Like `fit_model`, but selects no threshold for `min_sensitivity`.
[[nodiscard]] Model fit_learner(const TrainingInput& input, const Backend& backend, const SubtreeTask& root,
                                const Monitor& monitor, Findings* findings);

/// Fits on all of `input.dataset.samples`.
[[nodiscard]] Model fit_model(const TrainingInput& input, const Backend& backend, const Monitor& monitor,
                              Findings* findings);

}  // namespace clearwood

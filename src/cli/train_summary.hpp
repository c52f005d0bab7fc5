#pragma once

// The text sections that accompany a printed model.

#include <clearwood/score.hpp>

#include <span>
#include <string>

namespace clearwood::cli {

/// Returns one line with the learner, the task and the table size.
[[nodiscard]] std::string format_training_header(const TrainResult& result);

[[nodiscard]] std::string format_validation_scores(const Model& model, const Assessment& assessment);
/// Replaces `format_validation_scores` on a cluster, where only the total held-out loss is available.
[[nodiscard]] std::string format_holdout_loss(const Model& model, std::span<const PruningStep> steps);
[[nodiscard]] std::string format_importance(const Model& model);

/// Lists about `max_steps` of `steps` at most, including the chosen step and its neighbours.
[[nodiscard]] std::string format_pruning_path(const Model& model, std::span<const PruningStep> steps,
                                              std::size_t max_steps);

/// If CART's tree is too large to read, returns a line with the loss of 16 and 32 leaves on its pruning path `steps`.
/// Otherwise returns an empty string.
[[nodiscard]] std::string format_size_hint(const Model& model, std::span<const PruningStep> steps);

}  // namespace clearwood::cli

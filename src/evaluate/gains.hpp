#pragma once

#include "data/dataset.hpp"

#include <clearwood/evaluate.hpp>

namespace clearwood {

/// Returns the index of `class_name` or, if it is unset, of the model's `pos_label` or else its rarest class.
[[nodiscard]] std::size_t choose_positive_class(const Model& model, const std::optional<std::string>& class_name);

/// Sets `gains`, `overlap`, `psi` and `outputs` of `evaluation`, whose `positive` must be set. `leaves` is
/// `Predictions::leaves` for the rows of `dataset`. `GainsRow::conditions` is left empty.
void add_gains(Evaluation& evaluation, const Model& model, const Dataset& dataset,
               std::span<const std::int32_t> leaves);

/// Returns `GainsRow::conditions`, indexed by leaf or rule number.
[[nodiscard]] std::vector<std::string> format_gains_conditions(const Model& model);

/// Sets each mean of fewer than `min_rows_per_mean` rows to `blank`, with the statistics that determine it. Rows are
/// counted regardless of their weights. The arguments are those of an earlier call to `add_gains`.
void suppress_small_means(Evaluation& evaluation, const Model& model, Dataset dataset,
                          std::span<const std::int32_t> leaves);

/// Like `add_gains`, but from the training statistics stored in `model`. It does not set `psi`.
void add_training_gains(Evaluation& evaluation, const Model& model);

}  // namespace clearwood

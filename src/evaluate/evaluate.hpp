#pragma once

#include "data/dataset.hpp"

#include <clearwood/evaluate.hpp>
#include <clearwood/predict.hpp>

namespace clearwood {

/// Returns the labeled rows of `table`, aligned to `model`. Rows of unseen classes are retained as one additional
/// class, so that they count as misclassified. `weight_column` defaults as in `choose_weight_column`.
[[nodiscard]] Dataset prepare_evaluation_dataset(const Model& model, const Table& table,
                                                 const std::string& weight_column, Notes& notes);

/// Returns true if `evaluation` reproduces the weight and the event rate or mean of every leaf or rule of `model`.
[[nodiscard]] bool is_training_sample(const Evaluation& evaluation, const Model& model);

/// Like `evaluate`, but `GainsRow::conditions` is empty. Formatting them can take longer than all the rest.
[[nodiscard]] Evaluation evaluate_without_conditions(const Predictor& predictor, const Table& table,
                                                     const EvaluationOptions& options);

/// Like `evaluate_without_conditions`, but in regression every mean of fewer than `min_rows_per_mean` rows of `table`
/// is `blank`, and each step of the gain curve has at least that many rows.
[[nodiscard]] Evaluation evaluate_without_small_means(const Model& model, const Table& table,
                                                      const EvaluationOptions& options);

}  // namespace clearwood

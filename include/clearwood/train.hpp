#pragma once

#include <clearwood/model.hpp>
#include <clearwood/monitor.hpp>
#include <clearwood/note.hpp>
#include <clearwood/options.hpp>
#include <clearwood/table.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood {

/// Optional arguments of `train`. The model saves only the weight and group names, in its `Schema`.
struct Extras {
    std::string weight{};               ///< Name of the column of row weights; empty for none.
    const Table* validation = nullptr;  ///< Validation set for pruning, instead of `validation_fraction`.
    Monitor monitor{};                  ///< Progress, cancellation and trace callbacks.
    /// The column of group labels, if any. Rows of one group share a fold, and the column is not an input.
    std::string group{};
    /// Columns that are not inputs, but may reveal groups or time order, such as the index of a data frame.
    std::vector<std::string> ignored{};
};

/// Diagnostics of a training run.
struct Findings {
    Notes notes{};                       ///< Notes on data preparation and training.
    std::vector<PruningStep> pruning{};  ///< The pruning path, from the root alone to the full tree.
    /// Indices of the rows that pruning held out, in the validation table if there is one, or else in the training
    /// table.
    std::vector<std::uint32_t> held_out_rows{};
    /// Consecutive predictions at the selected tree size: class probabilities, or values. The rows of a leaf share one.
    std::vector<double> held_out_predictions{};
    /// For each of `held_out_rows`, the index of its prediction.
    std::vector<std::uint32_t> held_out_prediction_indices{};
};

/// Trains and returns a model that predicts one column of `table` from the others.
/// @param table The training data. Rows with a missing target or a zero weight are ignored.
/// @param target Name of the column to predict.
/// @param options The learner and its hyperparameters.
/// @param extras The weight column, the validation set and the callbacks.
/// @param findings If not null, receives the diagnostics.
/// @throws Error `usage` if `options` or `extras` is invalid; `data` if the target or the weight column is absent or
///     invalid; `cancelled` if `extras.monitor` cancels.
[[nodiscard]] Model train(const Table& table, std::string_view target, const Options& options = {},
                          const Extras& extras = {}, Findings* findings = nullptr);

}  // namespace clearwood

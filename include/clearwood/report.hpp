#pragma once

// The validation report: a model, and its performance on named samples. `docs/validation.md` defines its statistics.

#include <clearwood/model.hpp>
#include <clearwood/monitor.hpp>
#include <clearwood/table.hpp>

#include <optional>
#include <span>
#include <string>

namespace clearwood {

/// A table on which a report validates the model.
struct NamedSample {
    /// Distinct among the samples. If it is empty, the sample is called "Test" or, if it is the training data,
    /// "Training".
    std::string name{};
    /// Without a target value, it adds only its population stability index and its data summary.
    Table table{};
    std::string weight{};  ///< The column of row weights; by default that of training, if the table has it.
};

/// The parameters of `report` and `report_to_json`.
struct ReportOptions {
    std::string title{};                    ///< The heading; by default, a summary of the model.
    std::optional<std::string> positive{};  ///< As `EvaluationOptions::positive`.
    /// Number of bootstrap refits that measure stability; 0 for none. They resample the sample that is the training
    /// data, or else the first that has a target. If unset, only a small, named training sample is resampled.
    std::optional<int> n_resamples{};
    std::optional<int> n_jobs{};  ///< Maximum number of threads; all cores if unset or negative.
    Monitor monitor{};            ///< Progress and cancellation of the bootstrap.
};

/// Returns a self-contained HTML report on `model`, with `samples` side by side. It contains no individual rows.
/// @throws Error as `evaluate` does, naming the sample; also `usage` if two samples have the same name, or if
///     `options.n_resamples` cannot be honored; `data` if `model` has more leaves or rules than a report can hold.
[[nodiscard]] std::string report(const Model& model, std::span<const NamedSample> samples,
                                 const ReportOptions& options = {});

/// Returns the tables and charts of `report` as JSON, from which the Python package writes the workbook. The parameters
/// and errors are those of `report`.
[[nodiscard]] std::string report_to_json(const Model& model, std::span<const NamedSample> samples = {},
                                         const ReportOptions& options = {});

}  // namespace clearwood

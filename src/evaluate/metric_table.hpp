#pragma once

// The name, title and format of each metric, shared by all outputs.

#include "core/json_writer.hpp"

#include <clearwood/evaluate.hpp>

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace clearwood {

struct MetricInfo {
    std::string_view name;
    std::string_view title;
    double Scores::* value;
    std::string (*format_value)(double);
    bool is_lower_better = false;
    ConfidenceInterval Scores::* interval = nullptr;  ///< Null if the metric has none.
};

[[nodiscard]] std::span<const MetricInfo> get_metric_table();

/// The distribution of a metric over several `Scores`, without those in which it is undefined.
struct MetricMoments {
    double count = 0;
    double mean = 0;
    double variance = 0;  ///< With the divisor `count` − 1; 0 if `count` is below 2.
};

[[nodiscard]] MetricMoments compute_metric_moments(std::span<const Scores> all_scores, const MetricInfo& metric);

/// The numeric members of `GainsRow`, with their names in CSV, JSON and Python.
inline constexpr auto gains_row_fields = std::to_array<std::pair<std::string_view, double GainsRow::*>>({
    {"rows", &GainsRow::rows},
    {"share", &GainsRow::share},
    {"rate", &GainsRow::rate},
    {"low", &GainsRow::low},
    {"high", &GainsRow::high},
    {"lift", &GainsRow::lift},
    {"cumulative_share", &GainsRow::cumulative_share},
    {"cumulative_gain", &GainsRow::cumulative_gain},
    {"training_rows", &GainsRow::training_rows},
    {"training_share", &GainsRow::training_share},
    {"training_rate", &GainsRow::training_rate},
    {"psi", &GainsRow::psi},
});

/// Formats `fraction` with one decimal, as in `12.3%`.
[[nodiscard]] std::string format_fraction_as_percent(double fraction);

/// Writes the metrics of `scores` that apply as members of the current JSON object. The limits of a
/// metric's interval follow it, as in `auc_low` and `auc_high`.
void write_scores(JsonWriter& json, const Scores& scores);

/// Formats the metrics of `scores` that apply as a table, with columns for the intervals and the baseline.
/// `event_class` is shown if some metric refers to it.
[[nodiscard]] std::string format_scores(const Scores& scores, const Scores& baseline_scores,
                                        const std::string& baseline_prediction, std::string_view event_class);

}  // namespace clearwood

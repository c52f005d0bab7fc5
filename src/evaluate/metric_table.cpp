#include "evaluate/metric_table.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text_table.hpp"

#include <algorithm>
#include <array>

namespace clearwood {
namespace {

std::string format_metric_value(double value) {
    return format_significant(value);
}

/// Adding 0.0 converts a negative zero, so that `-0.000` is never printed.
std::string format_three_decimals(double value) {
    return format_text("{:.3f}", std::round(value * 1000) / 1000 + 0.0);
}

std::string format_four_decimals(double value) {
    return format_text("{:.4f}", std::abs(value) < 0.00005 ? 0.0 : value);
}

ConfidenceInterval get_interval(const Scores& scores, const MetricInfo& metric) {
    return metric.interval != nullptr ? scores.*metric.interval : ConfidenceInterval{};
}

bool has_event_rates(const Scores& scores) {
    return !std::isnan(scores.sensitivity) || !std::isnan(scores.specificity);
}

/// A predictive value is reported even if it is undefined, since that shows that a class is never predicted.
bool is_reported(const Scores& scores, const MetricInfo& metric) {
    const bool is_predictive_value = metric.value == &Scores::ppv || metric.value == &Scores::npv;
    return !std::isnan(scores.*metric.value) || (is_predictive_value && has_event_rates(scores));
}

constexpr auto metric_table = std::to_array<MetricInfo>({
    {"accuracy", "accuracy", &Scores::accuracy, format_fraction_as_percent},
    {"balanced_accuracy", "balanced accuracy", &Scores::balanced_accuracy, format_fraction_as_percent},
    {"brier", "Brier score (0 best, 2 worst)", &Scores::brier, format_four_decimals, true},
    {"cost", "cost per row", &Scores::cost, format_metric_value, true},
    {"log_loss", "log loss (0 is best)", &Scores::log_loss, format_four_decimals, true},
    {"auc", "AUC", &Scores::auc, format_four_decimals, false, &Scores::auc_interval},
    {"gini_coefficient", "Gini coefficient (2·AUC − 1)", &Scores::gini_coefficient, format_four_decimals, false,
     &Scores::gini_coefficient_interval},
    {"ks", "KS", &Scores::ks, format_four_decimals},
    {"sensitivity", "sensitivity (recall)", &Scores::sensitivity, format_fraction_as_percent, false,
     &Scores::sensitivity_interval},
    {"specificity", "specificity", &Scores::specificity, format_fraction_as_percent, false,
     &Scores::specificity_interval},
    {"ppv", "PPV (precision)", &Scores::ppv, format_fraction_as_percent, false, &Scores::ppv_interval},
    {"npv", "NPV", &Scores::npv, format_fraction_as_percent, false, &Scores::npv_interval},
    {"rmse", "RMSE", &Scores::rmse, format_metric_value, true},
    {"mae", "mean absolute error", &Scores::mae, format_metric_value, true},
    {"r2", "R²", &Scores::r2, format_three_decimals},
});

}  // namespace

std::span<const MetricInfo> get_metric_table() {
    return metric_table;
}

MetricMoments compute_metric_moments(std::span<const Scores> all_scores, const MetricInfo& metric) {
    std::vector<double> values;
    for (const Scores& scores : all_scores) {
        if (scores.weight > 0 && !std::isnan(scores.*metric.value)) {
            values.push_back(scores.*metric.value);
        }
    }
    const auto count = static_cast<double>(values.size());
    const double mean = std::ranges::fold_left(values, 0.0, std::plus{}) / count;
    double sum_of_squares = 0;
    for (const double value : values) {
        sum_of_squares += (value - mean) * (value - mean);
    }
    return {count, mean, count > 1 ? sum_of_squares / (count - 1) : 0};
}

std::string format_fraction_as_percent(double fraction) {
    return format_text("{:.1f}%", 100 * fraction);
}

void write_scores(JsonWriter& json, const Scores& scores) {
    for (const MetricInfo& metric : metric_table) {
        if (is_reported(scores, metric)) {
            json.write_key(metric.name).write_number(scores.*metric.value);
        }
        if (const ConfidenceInterval interval = get_interval(scores, metric); !std::isnan(interval.low)) {
            json.write_key(format_text("{}_low", metric.name)).write_number(interval.low);
            json.write_key(format_text("{}_high", metric.name)).write_number(interval.high);
        }
    }
}

std::string format_scores(const Scores& scores, const Scores& baseline_scores, const std::string& baseline_prediction,
                          std::string_view event_class) {
    const char* baseline_kind = std::isnan(baseline_scores.accuracy) ? "mean"
                                : std::isnan(baseline_scores.cost)   ? "majority class"
                                                                     : "minimum-cost class";
    const bool has_event = has_event_rates(scores);
    TextTable table{{has_event ? format_text("event class: {}", event_class) : "", "this model", "95% interval",
                     format_text("baseline ({}): {}", baseline_kind, baseline_prediction)}};
    for (const MetricInfo& metric : metric_table) {
        if (!is_reported(scores, metric)) {
            continue;
        }
        const bool is_mean_auc = metric.value == &Scores::auc && std::isnan(scores.gini_coefficient);
        const auto [low, high] = get_interval(scores, metric);
        table.push_back(
            {std::string(metric.title) + (is_mean_auc ? " (mean over classes)" : ""),
             std::isnan(scores.*metric.value) ? "undefined" : metric.format_value(scores.*metric.value),
             std::isnan(low) ? "" : metric.format_value(low) + " to " + metric.format_value(high),
             std::isnan(baseline_scores.*metric.value) ? "" : metric.format_value(baseline_scores.*metric.value)});
    }
    if (!has_event) {  // Only the metrics of an event class have intervals.
        std::ranges::for_each(table, [](std::vector<std::string>& row) { row.erase(row.begin() + 2); });
    }
    return format_text_table(std::move(table));
}

}  // namespace clearwood

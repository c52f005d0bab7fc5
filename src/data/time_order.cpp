#include "data/time_order.hpp"

#include "data/ranked_series.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t run_count = 16;
constexpr std::size_t run_length = 256;
constexpr std::size_t max_sample_size = run_count * run_length;
constexpr std::size_t min_date_count = 10;

std::ptrdiff_t count_steps(std::span<const double> values, const auto& compare) {
    return std::ranges::count(std::views::pairwise_transform(values, compare), true);
}

std::vector<double> drop_missing(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    return values;
}

/// A table whose `targets` change only as often as its `dates` restart is sorted by the target, so it is no panel.
bool are_dates_sorted(std::span<const double> dates, std::span<const double> targets, bool allows_panel) {
    const auto [restart_count, step_count] =
        std::minmax({count_steps(dates, std::less{}), count_steps(dates, std::greater{})});
    return restart_count == 0 || (allows_panel && 3 * restart_count <= step_count &&
                                  restart_count < count_steps(targets, std::not_equal_to{}));
}

std::size_t count_dates(std::span<const double> sorted_dates) {
    return count_steps(sorted_dates, std::less{}) + 1;
}

/// If each date has a row for each of several series, a series continues this many rows later.
std::size_t count_rows_per_date(std::span<const double> sorted_dates, std::size_t row_count) {
    return std::lround(static_cast<double>(row_count) / static_cast<double>(count_dates(sorted_dates)));
}

/// Returns true if two thirds of the steps between `sorted_times` are within 10% of their median, as in daily, weekday
/// and monthly data. A median below 1 suggests the grid of a sampled function instead.
bool are_evenly_spaced(std::span<const double> sorted_times) {
    std::vector<double> steps(std::from_range,
                              std::views::pairwise_transform(sorted_times, [](double first, double second) {
                                  return first == second ? 0 : second - first;  // Infinite times may be equal.
                              }));
    std::ranges::sort(steps);
    const double median = steps.empty() ? 0 : steps[steps.size() / 2];
    const auto even_count =
        std::ranges::count_if(steps, [&](double step) { return std::abs(step - median) <= median / 10; });
    return median >= 1 && 3 * even_count >= 2 * std::ssize(steps);
}

bool is_correlated(const RankedSeries& runs, std::size_t lag) {
    return is_significant_correlation(runs.compute_autocorrelation(lag), runs.size());
}

/// Returns true if the variogram of `series` rises from `lag` to `lag + offset` as that of a random process does:
/// clearly, and at most about linearly. For a trend, a season or any other smooth effect it is flat under noise, and
/// otherwise quadratic.
bool is_random_process(const RankedSeries& series, std::size_t lag, std::size_t offset) {
    const double min_decrease = std::max(0.25, 4 / std::sqrt(series.size()));  // About 3 standard errors.
    const double near = 1 - series.compute_autocorrelation(lag);
    const double far = 1 - series.compute_autocorrelation(lag + offset);
    return is_correlated(series, lag) && near < (1 - min_decrease) * far &&
           1 - series.compute_autocorrelation(lag + 2 * offset + 1) - far < 2 * (far - near);
}

/// The test of `detect_time_series` for one column.
bool is_time_series(const Column& times, const Dataset& dataset, const Column& target, const RowSampler& sampler) {
    constexpr std::size_t max_input_count = 16;
    constexpr std::size_t min_offset = 3;
    constexpr std::ptrdiff_t min_change_count = 10;  // Fewer changes of the target may be thresholds on an attribute.

    // Unsorted numbers with ties may be cyclic, as months are. This test also spares most tables the pass over all
    // rows.
    std::vector<double> run_times =
        drop_missing(sampler.gather_values({&times, 1}, sampler.select_runs(run_count, run_length))[0]);
    const bool is_linear = times.field().kind != Kind::numeric || are_dates_sorted(run_times, {}, false);
    std::ranges::sort(run_times);
    if (count_dates(run_times) < min_date_count ||
        (!is_linear && count_rows_per_date(run_times, run_times.size()) > 1)) {
        return false;
    }
    const Samples period = sampler.select_period(times, max_sample_size);
    const auto values = sort_by_first_column(sampler.gather_values({{times, target}}, period));
    const std::vector<double> known_times = drop_missing(values[0]);
    const RankedSeries targets(values[1], dataset.schema.classifies());
    const auto is_series = [&, lag = count_rows_per_date(known_times, known_times.size())](const RankedSeries& series) {
        return is_random_process(series, 1, min_offset) || is_random_process(series, lag, min_offset);
    };
    if (are_evenly_spaced(known_times)) {  // Noise can hide the rise over a short offset.
        return is_series(targets) ||
               is_random_process(targets, 1, static_cast<std::size_t>(std::sqrt(targets.size()) / 2));
    }
    if (!is_linear || !is_series(targets) || count_steps(values[1], std::not_equal_to{}) < min_change_count) {
        return false;
    }
    std::vector<Column> columns{times};
    std::ranges::copy_if(std::views::take(dataset.inputs, max_input_count), std::back_inserter(columns),
                         [&](const Column& input) { return input.field().name != times.field().name; });
    const auto input_values = sort_by_first_column(sampler.gather_values(columns, period));
    return std::ranges::any_of(std::views::iota(1UZ, columns.size()), [&](std::size_t index) {
        return is_series({input_values[index], columns[index].field().kind == Kind::categorical});
    });
}

}  // namespace

const Column* detect_sorted_dates(std::span<const Column* const> dates, bool allows_panel, const Column& target,
                                  bool is_classification, const RowSampler& sampler) {
    for (const Column* column : dates) {
        const auto values = sampler.gather_values({{*column, target}}, sampler.select_runs(run_count, run_length));
        std::vector<double> known_dates = drop_missing(values[0]);
        if (!are_dates_sorted(known_dates, values[1], allows_panel)) {
            continue;
        }
        std::ranges::sort(known_dates);
        const RankedSeries runs(values[1], is_classification);
        if (count_dates(known_dates) >= min_date_count &&
            (is_correlated(runs, 1) || is_correlated(runs, count_rows_per_date(known_dates, values[1].size())))) {
            return column;
        }
    }
    return nullptr;
}

bool are_adjacent_rows_similar(const Column& target, bool is_classification, const RowSampler& sampler) {
    const auto values = sampler.gather_values({&target, 1}, sampler.select_runs(run_count, run_length));
    return RankedSeries(values[0], is_classification).compute_autocorrelation(1) > strong_correlation;
}

const Column* detect_time_series(std::span<const Column* const> times, const Dataset& dataset, const Column& target,
                                 const RowSampler& sampler) {
    const auto match = std::ranges::find_if(
        times, [&](const Column* column) { return is_time_series(*column, dataset, target, sampler); });
    return match != times.end() ? *match : nullptr;
}

std::optional<double> estimate_correlation_length(const Column& times, const Column& target, bool is_classification,
                                                  const RowSampler& sampler) {
    constexpr double min_effective_count = 3;
    constexpr double max_squared_t = 16;

    const auto rank_targets = [&](const Samples& selected) {
        return RankedSeries(sort_by_first_column(sampler.gather_values({{times, target}}, selected))[1],
                            is_classification);
    };
    if (!is_correlated(rank_targets(sampler.select_period(times, max_sample_size)), 1)) {
        return {};
    }
    const RankedSeries series = rank_targets(sampler.select_random(max_sample_size));  // It covers every period.
    const double count = series.size();
    const double autocorrelation = series.compute_autocorrelation(1);
    const double shift_r2 = series.compute_level_shift_r2();
    if (shift_r2 >= 1 || count / compute_serial_design_effect(std::max(autocorrelation, 0.0)) < min_effective_count) {
        return {};
    }
    // Fitting a shift to a short series biases the residual correlation downward, so its upper bound is used.
    const double residual_correlation = std::max((autocorrelation - shift_r2) / (1 - shift_r2), 0.0);
    const double upper_bound =
        std::min(residual_correlation + 2 * std::sqrt((1 - residual_correlation * residual_correlation) / count), 1.0);
    if (count / compute_serial_design_effect(upper_bound) * shift_r2 / (1 - shift_r2) > max_squared_t) {
        return {};
    }
    std::size_t lag = 1;
    while (static_cast<double>(lag) < count / 4 && series.compute_autocorrelation(lag) > 0) {
        ++lag;
    }
    return static_cast<double>(lag) * sampler.get_total_count() / count;
}

}  // namespace clearwood

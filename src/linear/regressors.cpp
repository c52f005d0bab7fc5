#include "linear/regressors.hpp"

#include "linear/equation.hpp"

#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t max_regressors_per_column = 32;

std::vector<Regressor> make_numeric_regressors(const Column& column, std::int32_t column_index,
                                               std::span<const Sample> samples) {
    double min_value = infinity;
    double max_value = -infinity;
    const auto for_each_finite = [&](const auto& visit) {
        std::visit(
            [&](const auto values) {
                for (const Sample& sample : samples) {
                    if (const double value = values[sample.row]; std::isfinite(value)) {
                        visit(value, sample.weight);
                    }
                }
            },
            column.values());
    };
    for_each_finite([&](double value, double /*weight*/) {
        min_value = std::min(min_value, value);
        max_value = std::max(max_value, value);
    });
    const double max_magnitude = std::max(-min_value, max_value);
    if (min_value >= max_value || !std::isnormal(max_magnitude)) {
        return {};
    }
    const double scale = std::ldexp(1.0, std::ilogb(max_magnitude));
    double total_weight = 0;
    double weighted_sum = 0;
    for_each_finite([&, inverse_scale = 1 / scale](double value, double sample_weight) {
        total_weight += sample_weight;
        weighted_sum += sample_weight * (value * inverse_scale);
    });
    return {{.term = {.column = column_index,
                      .fill = round_to_tolerance(std::clamp(weighted_sum / total_weight * scale, min_value, max_value),
                                                 (max_value / 2 - min_value / 2) * 1e-6)},
             .scale = scale}};
}

std::vector<double> sum_weights_by_level(const Column& column, const Field& field, std::span<const Sample> samples) {
    const auto& codes = std::get<StridedView<std::int32_t>>(column.values());
    std::vector<double> weights(field.levels.size());
    for (const Sample& sample : samples) {
        if (const std::int32_t level = codes.stored(sample.row); level >= 0 && level < std::ssize(weights)) {
            weights[level] += sample.weight;
        }
    }
    return weights;
}

/// `weights` is by level. With many levels, only the thresholds at weighted quantiles are used.
std::vector<Regressor> make_ordinal_regressors(std::int32_t column_index, std::span<const double> weights) {
    const double total_weight = std::accumulate(weights.begin(), weights.end(), 0.0);
    const auto level_count = static_cast<std::int32_t>(weights.size());
    const bool uses_all_thresholds = weights.size() <= max_regressors_per_column + 1;
    const auto get_quantile_bin = [&](double weight) {
        return std::floor(weight / total_weight * max_regressors_per_column);
    };
    std::vector<Regressor> regressors;
    double cumulative_weight = 0;
    for (std::int32_t level = 0; level + 1 < level_count; ++level) {
        const double previous_weight = std::exchange(cumulative_weight, cumulative_weight + weights[level]);
        if (cumulative_weight > previous_weight && cumulative_weight < total_weight &&
            (uses_all_thresholds || get_quantile_bin(cumulative_weight) > get_quantile_bin(previous_weight))) {
            regressors.push_back({{.column = column_index,
                                   .fill = round_to_tolerance(1 - cumulative_weight / total_weight, 1e-6),
                                   .levels = {std::from_range, std::views::iota(level + 1, level_count)}}});
        }
    }
    return regressors;
}

/// `weights` is by level.
std::vector<Regressor> make_categorical_regressors(std::int32_t column_index, std::span<const double> weights) {
    const double total_weight = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector levels(std::from_range, std::views::iota(0, static_cast<std::int32_t>(weights.size())));
    std::ranges::stable_sort(levels, std::greater{}, [&](std::int32_t level) { return weights[level]; });
    // The indicator of a rare level would overfit its few rows.
    std::erase_if(levels, [&](std::int32_t level) { return weights[level] < std::max(2.0, total_weight / 1000); });
    const bool is_truncated = levels.size() > max_regressors_per_column + 1;
    levels.resize(std::min(levels.size(), max_regressors_per_column + 1));
    // The most frequent level is the reference level, unless the truncated levels serve as the reference.
    levels.erase(levels.begin(), levels.begin() + (is_truncated || levels.empty() ? 0 : 1));
    std::ranges::sort(levels);
    std::vector<Regressor> regressors;
    regressors.reserve(levels.size());
    for (const std::int32_t level : levels) {
        regressors.push_back({{.column = column_index,
                               .fill = round_to_tolerance(weights[level] / total_weight, 1e-6),
                               .levels = {level}}});
    }
    return regressors;
}

}  // namespace

std::vector<Regressor> make_regressors(const Dataset& dataset, std::span<const Sample> samples, std::int32_t column) {
    const Column& values = dataset.inputs[column];
    const Field& field = dataset.schema.inputs[column];
    if (!field.has_levels()) {
        return make_numeric_regressors(values, column, samples);
    }
    const std::vector<double> weights = sum_weights_by_level(values, field, samples);
    return field.kind == Kind::ordinal ? make_ordinal_regressors(column, weights)
                                       : make_categorical_regressors(column, weights);
}

}  // namespace clearwood

#include "data/key_design_effect.hpp"

#include "data/ranked_series.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {

double estimate_key_design_effect(const Dataset& dataset, const Column& target, const RowDependence& dependence,
                                  const RowSampler& sampler) {
    constexpr std::size_t max_input_count = 9;

    const bool has_groups = dependence.structure == RowDependence::Structure::groups;
    std::vector<Column> columns{*dependence.keys, target};
    for (const Column& input : std::views::stride(dataset.inputs, dataset.inputs.size() / (max_input_count + 1) + 1)) {
        if (input.field().name != dependence.keys->field().name) {
            columns.push_back(input);
        }
    }
    const double row_count = sampler.get_total_count();
    const auto values = sort_by_first_column(
        sampler.gather_values(columns, has_groups ? sampler.select_random(32 * std::sqrt(row_count))
                                                  : sampler.select_period(*dependence.keys, 1024)));
    const std::span<const double> keys = has_groups ? values[0] : std::span<const double>();
    const auto sample_size = static_cast<double>(values[0].size());
    double neighbour_count = has_groups ? 0 : sample_size;
    double ordered_pair_count = 0;  // Of sampled rows in one group.
    for (const auto& group : std::views::chunk_by(keys, std::equal_to{})) {
        neighbour_count += static_cast<double>(group.size() - 1);
        ordered_pair_count += static_cast<double>(group.size() * (group.size() - 1));
    }
    const auto compute_correlation = [&](std::size_t column, bool is_nominal) {
        const double correlation = RankedSeries(values[column], is_nominal).compute_autocorrelation(1, keys);
        return is_significant_correlation(correlation, neighbour_count) ? correlation : 0;
    };
    const double target_correlation = compute_correlation(1, dataset.schema.classifies());
    if (target_correlation == 0 || columns.size() == 2) {
        return 1;
    }
    std::vector<double> input_correlations;
    for (std::size_t column = 2; column < columns.size(); ++column) {
        input_correlations.push_back(compute_correlation(column, columns[column].field().kind == Kind::categorical));
    }
    std::ranges::sort(input_correlations);
    const double correlation = target_correlation * input_correlations[(input_correlations.size() - 1) / 2];
    const double group_mate_count = ordered_pair_count * row_count / (sample_size * sample_size);
    // The variation within large groups remains informative, so their design effect is limited to that of a series.
    return std::min(compute_serial_design_effect(correlation),
                    has_groups ? 1 + group_mate_count * correlation : row_count);
}

}  // namespace clearwood

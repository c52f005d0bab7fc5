#include "data/ranked_series.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// Each element is a value, or −∞ if it is missing, and its index.
std::vector<std::pair<double, std::uint32_t>> sort_with_indices(std::span<const double> values) {
    std::vector<std::pair<double, std::uint32_t>> entries;
    entries.reserve(values.size());
    for (const double value : values) {
        entries.emplace_back(std::isnan(value) ? -std::numeric_limits<double>::infinity() : value, entries.size());
    }
    std::ranges::sort(entries);
    return entries;
}

}  // namespace

RankedSeries::RankedSeries(std::span<const double> values, bool is_nominal)
    : is_nominal_(is_nominal), ranks_(values.size()), labels_(values.size()) {
    const auto entries = sort_with_indices(values);
    const auto is_tie = [](const auto& first, const auto& second) { return first.first == second.first; };
    for (const auto& ties : std::views::chunk_by(entries, is_tie)) {
        const auto smaller_count = static_cast<std::uint32_t>(ties.begin() - entries.begin());
        const double tied_fraction = static_cast<double>(ties.size()) / size();
        const double rank = smaller_count / size() + (tied_fraction - 1) / 2;
        mean_distance_ += tied_fraction * (is_nominal ? 1 - tied_fraction : 2 * rank * rank);
        for (const std::uint32_t index : std::views::values(ties)) {
            ranks_[index] = rank;
            labels_[index] = smaller_count;
        }
    }
}

double RankedSeries::compute_autocorrelation(std::size_t lag, std::span<const double> keys) const {
    double distance_sum = 0;
    double pair_count = 0;
    for (std::size_t index = lag; index < ranks_.size(); ++index) {
        if (keys.empty() || keys[index] == keys[index - lag]) {
            const double difference = ranks_[index] - ranks_[index - lag];
            distance_sum += is_nominal_ ? static_cast<double>(difference != 0) : difference * difference;
            ++pair_count;
        }
    }
    return mean_distance_ > 0 && pair_count > 0 ? 1 - distance_sum / pair_count / mean_distance_ : 0;
}

double RankedSeries::compute_level_shift_r2() const {
    // A nominal value is a one-hot vector, and any other value has one channel.
    const auto get_channel = [&](std::size_t index) { return is_nominal_ ? labels_[index] : 0; };
    const auto get_value = [&](std::size_t index) { return is_nominal_ ? 1 : ranks_[index]; };
    std::vector<double> earlier_sums(ranks_.size());
    std::vector<double> later_sums(ranks_.size());
    for (std::size_t index = 0; index < ranks_.size(); ++index) {
        later_sums[get_channel(index)] += get_value(index);
    }
    double earlier_squares = 0;
    double later_squares = std::inner_product(later_sums.begin(), later_sums.end(), later_sums.begin(), 0.0);
    const double baseline = later_squares / size();
    double max_explained = 0;
    for (std::size_t index = 0; index + 1 < ranks_.size(); ++index) {
        const double value = get_value(index);
        double& earlier_sum = earlier_sums[get_channel(index)];
        double& later_sum = later_sums[get_channel(index)];
        earlier_squares += value * (2 * earlier_sum + value);
        later_squares -= value * (2 * later_sum - value);
        earlier_sum += value;
        later_sum -= value;
        const auto earlier_count = static_cast<double>(index + 1);
        max_explained = std::max(max_explained,
                                 earlier_squares / earlier_count + later_squares / (size() - earlier_count) - baseline);
    }
    return mean_distance_ > 0 ? max_explained / (size() * mean_distance_ / (is_nominal_ ? 1 : 2)) : 0;
}

bool is_significant_correlation(double autocorrelation, double pair_count) {
    constexpr double min_correlation = 0.1;
    constexpr double min_z_score = 1.65;  // Under independence the standard deviation is about 1/√n or less.
    return autocorrelation > min_correlation && autocorrelation * std::sqrt(pair_count) > min_z_score;
}

std::vector<std::vector<double>> sort_by_first_column(std::vector<std::vector<double>> values_by_column) {
    const auto entries = sort_with_indices(values_by_column[0]);
    for (std::vector<double>& values : values_by_column) {
        values = std::ranges::to<std::vector>(
            std::views::transform(entries, [&](const auto& entry) { return values[entry.second]; }));
    }
    return values_by_column;
}

}  // namespace clearwood

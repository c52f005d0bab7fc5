#include "split/statistics.hpp"

#include "core/double_pair.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clearwood {
namespace {

double compute_deviance(const std::vector<double>& sums) {
    return std::max(sums[square_channel] - sums[sum_channel] / sums[weight_channel] * sums[sum_channel], 0.0);
}

double compute_mean(const NodeStatistics& node_statistics) {
    const double offset = node_statistics.sums[sum_channel] / node_statistics.sums[weight_channel];
    return std::clamp(node_statistics.encoding.center + offset, node_statistics.min_target, node_statistics.max_target);
}

/// Makes an encoding for rows of total `weight` whose sum of squares about `center` is at most `sum_of_squares`.
StatisticsEncoding make_centered_encoding(double center, double sum_of_squares, double weight) {
    // Rounding `center` to a multiple of a power of two keeps the residuals and sums of integer targets exact.
    if (const double standard_deviation = std::sqrt(sum_of_squares / weight); standard_deviation > 0) {
        const double unit = std::ldexp(1.0, std::ilogb(standard_deviation) - 2);
        center = std::round(center / unit) * unit;
    }
    const double max_sum_of_squares = 3 * sum_of_squares;
    return {.center = center,
            .max_sum_of_squares = max_sum_of_squares,
            .sum_quantizer = Quantizer(std::sqrt(weight * max_sum_of_squares)),
            .square_quantizer = Quantizer(max_sum_of_squares)};
}

}  // namespace

// The factor 1.3 keeps the step from depending on rounding error when `max_absolute_sum` is near a power of two.
Quantizer::Quantizer(double max_absolute_sum)
    : step_(std::ldexp(1.0, std::ilogb(std::max(1.3 * max_absolute_sum, 1e-280)) - 50)) {
    shift_ = 0x1.8p52 * step_;
}

void round_weights(std::span<Sample> samples, const Quantizer& quantizer) {
    for (Sample& sample : samples) {
        sample.weight = quantizer.round_weight(sample.weight);
    }
}

double NodeStatistics::get_weight() const {
    return encoding.class_count > 0 ? std::accumulate(sums.begin(), sums.end(), 0.0) : sums[weight_channel];
}

bool NodeStatistics::is_pure() const {
    if (encoding.class_count > 0) {
        return std::ranges::count_if(sums, [](double weight) { return weight > 0; }) < 2;
    }
    return min_target >= max_target || compute_deviance(sums) == 0;
}

void NodeStatistics::add(const NodeStatistics& other) {
    row_count += other.row_count;
    std::ranges::transform(sums, other.sums, sums.begin(), std::plus{});
    min_target = std::min(min_target, other.min_target);
    max_target = std::max(max_target, other.max_target);
}

std::optional<StatisticsEncoding> NodeStatistics::find_finer_encoding() const {
    if (min_target >= max_target) {
        return std::nullopt;
    }
    const double range_bound = get_weight() * (max_target - min_target) * (max_target - min_target);
    if (std::isinf(encoding.max_sum_of_squares)) {
        return make_centered_encoding(std::midpoint(min_target, max_target), range_bound / 4, get_weight());
    }
    // Ties between cuts are common in small nodes and need full precision to detect. Such nodes are cheap to recompute.
    const double max_ratio = row_count <= 1024 ? 0x1p5 : 0x1p14;
    if (compute_deviance(sums) * max_ratio >= encoding.max_sum_of_squares) {
        return std::nullopt;
    }
    const double offset = std::abs(sums[sum_channel] / get_weight());
    const double rounding_error = static_cast<double>(row_count + 8) *
                                  (encoding.square_quantizer.step() + 2 * offset * encoding.sum_quantizer.step());
    const StatisticsEncoding finer_encoding = make_centered_encoding(
        compute_mean(*this), std::min(compute_deviance(sums) + rounding_error, range_bound), get_weight());
    return finer_encoding.max_sum_of_squares < encoding.max_sum_of_squares / 2 ? std::optional(finer_encoding)
                                                                               : std::nullopt;
}

NodeStatistics compute_statistics(std::span<const Sample> samples, std::span<const double> targets,
                                  const StatisticsEncoding& encoding) {
    NodeStatistics node_statistics{
        .encoding = encoding, .row_count = samples.size(), .sums = std::vector<double>(encoding.channel_count())};
    // Accumulating in registers avoids a store-to-load dependency between consecutive samples.
    if (encoding.class_count == 2) {
        const DoublePair sums =
            std::transform_reduce(samples.begin(), samples.end(), DoublePair{}, std::plus{}, [](const Sample& sample) {
                static constexpr std::array<DoublePair, 2> indicators{DoublePair{1, 0}, DoublePair{0, 1}};
                return sample.weight * indicators[sample.label];
            });
        node_statistics.sums = {sums[0], sums[1]};
    } else if (encoding.class_count > 0) {
        for (const Sample& sample : samples) {
            node_statistics.sums[sample.label] += sample.weight;
        }
    } else {
        std::array<double, moment_channel_count> sums{};
        double min_target = infinity;
        double max_target = -infinity;
        for (const Sample& sample : samples) {
            const double target = targets[sample.row];
            const auto moments = encoding.compute_moments(sample.weight, target);
            sums = {sums[0] + moments[0], sums[1] + moments[1], sums[2] + moments[2]};
            min_target = std::min(min_target, target);
            max_target = std::max(max_target, target);
        }
        node_statistics.sums.assign(sums.begin(), sums.end());
        node_statistics.min_target = min_target;
        node_statistics.max_target = max_target;
    }
    return node_statistics;
}

Output make_node_output(const NodeStatistics& node_statistics) {
    if (node_statistics.encoding.class_count > 0) {
        return {.weight = node_statistics.get_weight(), .counts = node_statistics.sums};
    }
    if (node_statistics.row_count == 0) {
        return {};
    }
    return {.weight = node_statistics.get_weight(),
            .mean = compute_mean(node_statistics) + 0.0,
            .deviance = node_statistics.is_pure() ? 0 : compute_deviance(node_statistics.sums)};
}

}  // namespace clearwood

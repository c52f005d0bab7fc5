#include "evaluate/calibration.hpp"

#include "binning/argsort.hpp"
#include "evaluate/intervals.hpp"
#include "evaluate/scoring_params.hpp"
#include "model/disclosure.hpp"

namespace clearwood {
namespace {

constexpr std::size_t max_unmerged_predictions = 20;
constexpr double calibration_quantile_count = 10;

/// Returns the rank in `sorter` that follows the last sample of each bin.
std::vector<std::size_t> find_calibration_bin_ends(const ArgSorter& sorter, std::span<const Sample> samples,
                                                   std::size_t min_bin_size) {
    const auto ends_tie = [&](std::size_t end) {
        return end == samples.size() || sorter.get_value(end) != sorter.get_value(end - 1);
    };
    double total_weight = 0;
    std::size_t distinct_count = 0;
    for (std::size_t end = 1; end <= samples.size(); ++end) {
        total_weight += samples[end - 1].weight;
        distinct_count += ends_tie(end) ? 1 : 0;
    }
    std::vector<std::size_t> ends;
    std::size_t begin = 0;
    double cumulative_weight = 0;
    double previous_quantile = 0;
    for (std::size_t end = 1; end + min_bin_size <= samples.size(); ++end) {
        cumulative_weight += samples[sorter[end - 1]].weight;
        const double quantile = std::floor(calibration_quantile_count * cumulative_weight / total_weight + 1e-9);
        if ((distinct_count <= max_unmerged_predictions || quantile > previous_quantile) &&
            end - begin >= min_bin_size && ends_tie(end)) {
            ends.push_back(begin = end);
            previous_quantile = quantile;
        }
    }
    if (samples.size() >= min_bin_size) {
        ends.push_back(samples.size());
    }
    return ends;
}

}  // namespace

std::vector<CalibrationBin> compute_calibration_bins(const Dataset& dataset, StridedView<double> predictions,
                                                     std::size_t event_class) {
    const bool classifies = dataset.schema.classifies();
    const auto get_actual = [&](const Sample& sample) {
        return classifies ? static_cast<double>(sample.label == event_class) : dataset.targets[sample.row];
    };
    const ScoringParams params{.has_count_weights = dataset.weighting.are_counts};
    ArgSorter sorter;
    sorter.sort(Column({}, predictions, dataset.row_count), dataset.samples);
    std::vector<CalibrationBin> bins;
    std::size_t begin = 0;
    for (const std::size_t end :
         find_calibration_bin_ends(sorter, dataset.samples, classifies ? 1 : min_rows_per_mean)) {
        CalibrationBin& bin = bins.emplace_back();
        WeightSums weight_sums;
        for (std::size_t rank = begin; rank < end; ++rank) {
            const Sample& sample = dataset.samples[sorter[rank]];
            weight_sums = weight_sums + params.get_weight_sums(sample);
            bin.predicted += sample.weight * predictions[sample.row];
            bin.actual += sample.weight * get_actual(sample);
        }
        bin.weight = weight_sums.weight;
        bin.predicted /= bin.weight;
        bin.actual /= bin.weight;
        if (std::abs(bin.actual - bin.predicted) <= 1e-11 * std::abs(bin.actual)) {
            bin.predicted = bin.actual;  // The in-sample residual of a leaf is 0, apart from rounding errors.
        }
        double deviance = 0;
        double residual_deviance = 0;
        for (std::size_t rank = begin; !classifies && rank < end; ++rank) {
            const Sample& sample = dataset.samples[sorter[rank]];
            const double delta = get_actual(sample) - bin.actual;
            const double residual_delta = delta - (predictions[sample.row] - bin.predicted);
            deviance += sample.weight * delta * delta;
            residual_deviance += sample.weight * residual_delta * residual_delta;
        }
        bin.residual_deviation = std::sqrt(residual_deviance / bin.weight);
        const double size = weight_sums.compute_effective_count();
        bin.interval = classifies ? compute_wilson_interval({bin.actual, size})
                                  : compute_mean_interval(bin.actual, deviance * (size / bin.weight), size);
        begin = end;
    }
    return bins;
}

CalibrationSummary summarize_calibration(std::span<const CalibrationBin> bins) {
    double weight = 0;
    CalibrationSummary sums{.predicted = 0, .actual = 0, .error = 0};
    for (const CalibrationBin& bin : bins) {
        weight += bin.weight;
        sums.predicted += bin.weight * bin.predicted;
        sums.actual += bin.weight * bin.actual;
        sums.error += bin.weight * std::abs(bin.actual - bin.predicted);
    }
    return {.predicted = sums.predicted / weight, .actual = sums.actual / weight, .error = sums.error / weight};
}

double choose_residual_bin_width(double rmse) {
    const double min_width = rmse / 3;
    if (!std::isnormal(min_width)) {
        return 1;
    }
    const double power = std::pow(10.0, std::floor(std::log10(min_width)));
    const double mantissa = min_width / power;
    return power * (mantissa <= 1 ? 1 : mantissa <= 2 ? 2 : mantissa <= 5 ? 5 : 10);
}

ResidualHistogram compute_residual_histogram(const Dataset& dataset, std::span<const double> predictions,
                                             double bin_width) {
    ResidualHistogram histogram{};
    double total_weight = 0;
    for (const Sample& sample : dataset.samples) {
        const double bin = std::floor((dataset.targets[sample.row] - predictions[sample.row]) / bin_width + 0.5);
        // Unlike std::clamp, fmin and fmax map the NaN of an overflowed equation to a valid index.
        const double index = max_residual_bin + std::fmax(std::fmin(bin, max_residual_bin), -max_residual_bin);
        histogram[static_cast<std::size_t>(index)] += sample.weight;
        total_weight += sample.weight;
    }
    for (double& weight : histogram) {
        weight /= total_weight;
    }
    return histogram;
}

}  // namespace clearwood

#include "evaluate/metric_accumulator.hpp"

#include "evaluate/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace clearwood {
namespace {

/// The value is `blank` if both sums are empty.
Proportion compute_proportion(const WeightSums& successes, const WeightSums& failures) {
    const WeightSums total = successes + failures;
    return {successes.weight / total.weight, total.compute_effective_count()};
}

}  // namespace

MetricAccumulator::MetricAccumulator(const Dataset& dataset, const ScoringParams& params)
    : dataset_(&dataset),
      params_(&params),
      weight_by_class_(dataset.schema.classes()),
      correct_weight_by_class_(dataset.schema.classes()) {}

void MetricAccumulator::add(const Sample& sample, std::span<const double> prediction, std::int32_t label) {
    const WeightSums weight_sums = params_->get_weight_sums(sample);
    const double weight = weight_sums.weight;
    sample_weight_ += sample.weight;
    total_weight_ += weight;
    if (!dataset_->schema.classifies()) {
        const double error = prediction[0] - dataset_->targets[sample.row];
        const double shifted_target = dataset_->targets[sample.row] - dataset_->targets[dataset_->samples.front().row];
        squared_error_ += weight * error * error;
        absolute_error_ += weight * std::abs(error);
        target_sum_ += weight * shifted_target;
        target_sum_of_squares_ += weight * shifted_target * shifted_target;
        return;
    }
    for (std::size_t class_index = 0; class_index < prediction.size(); ++class_index) {
        const double error = prediction[class_index] - (class_index == sample.label ? 1 : 0);
        squared_error_ += weight * error * error;
    }
    constexpr double epsilon = std::numeric_limits<double>::epsilon();  // As in scikit-learn.
    log_loss_ -= weight * std::log(std::clamp(prediction[sample.label], epsilon, 1 - epsilon));
    weight_by_class_[sample.label] += weight;
    correct_weight_by_class_[sample.label] += std::cmp_equal(label, sample.label) ? weight : 0;
    cost_ += dataset_->costs.empty() ? 0 : weight * dataset_->costs[sample.label * prediction.size() + label];
    if (const std::optional<std::uint32_t> event_label = params_->event_label) {
        WeightSums& cell =
            event_confusion_[sample.label == *event_label ? 1 : 0][std::cmp_equal(label, *event_label) ? 1 : 0];
        cell = cell + weight_sums;
    }
}

void MetricAccumulator::add(const MetricAccumulator& other) {
    for (std::size_t class_index = 0; class_index < weight_by_class_.size(); ++class_index) {
        weight_by_class_[class_index] += other.weight_by_class_[class_index];
        correct_weight_by_class_[class_index] += other.correct_weight_by_class_[class_index];
    }
    for (std::size_t row = 0; row < 2; ++row) {
        std::ranges::transform(event_confusion_[row], other.event_confusion_[row], event_confusion_[row].begin(),
                               std::plus{});
    }
    sample_weight_ += other.sample_weight_;
    total_weight_ += other.total_weight_;
    squared_error_ += other.squared_error_;
    absolute_error_ += other.absolute_error_;
    cost_ += other.cost_;
    log_loss_ += other.log_loss_;
    target_sum_ += other.target_sum_;
    target_sum_of_squares_ += other.target_sum_of_squares_;
}

Scores MetricAccumulator::compute_scores() const {
    if (!dataset_->schema.classifies()) {
        const double deviance = target_sum_of_squares_ - target_sum_ * (target_sum_ / total_weight_);
        return {.weight = total_weight_,
                .rmse = std::sqrt(squared_error_ / total_weight_),
                .mae = absolute_error_ / total_weight_,
                .r2 = deviance > 0 ? 1 - squared_error_ / deviance : blank};
    }
    double correct_weight = 0;
    double recall_sum = 0;
    double present_class_count = 0;
    for (std::size_t class_index = 0; class_index < weight_by_class_.size(); ++class_index) {
        if (weight_by_class_[class_index] > 0) {
            correct_weight += correct_weight_by_class_[class_index];
            recall_sum += correct_weight_by_class_[class_index] / weight_by_class_[class_index];
            ++present_class_count;
        }
    }
    const auto& [true_negatives, false_positives] = event_confusion_[0];
    const auto& [false_negatives, true_positives] = event_confusion_[1];
    return {.weight = sample_weight_,
            .accuracy = correct_weight / total_weight_,
            .balanced_accuracy = recall_sum / present_class_count,
            .brier = squared_error_ / total_weight_,
            .cost = dataset_->costs.empty() ? blank : cost_ / total_weight_,
            .log_loss = log_loss_ / total_weight_,
            .sensitivity = compute_proportion(true_positives, false_negatives).value,
            .specificity = compute_proportion(true_negatives, false_positives).value,
            .ppv = compute_proportion(true_positives, false_positives).value,
            .npv = compute_proportion(true_negatives, false_negatives).value};
}

void MetricAccumulator::add_intervals(Scores& scores, double design_effect) const {
    const auto estimate_rate = [&](const WeightSums& successes, const WeightSums& failures) {
        const auto [value, sample_size] = compute_proportion(successes, failures);
        return Proportion{value, sample_size / design_effect};
    };
    const auto& [true_negatives, false_positives] = event_confusion_[0];
    const auto& [false_negatives, true_positives] = event_confusion_[1];
    const Proportion sensitivity = estimate_rate(true_positives, false_negatives);
    const Proportion specificity = estimate_rate(true_negatives, false_positives);
    scores.sensitivity_interval = compute_wilson_interval(sensitivity);
    scores.specificity_interval = compute_wilson_interval(specificity);
    if (params_->class_scales.empty()) {
        scores.ppv_interval = compute_wilson_interval(estimate_rate(true_positives, false_positives));
        scores.npv_interval = compute_wilson_interval(estimate_rate(true_negatives, false_negatives));
        return;
    }
    // The priors fix the class frequencies, so only the sensitivity and the specificity are uncertain.
    const double event_odds = (true_positives + false_negatives).weight / (true_negatives + false_positives).weight;
    scores.ppv_interval =
        compute_posterior_interval(event_odds, sensitivity, estimate_rate(false_positives, true_negatives));
    scores.npv_interval =
        compute_posterior_interval(1 / event_odds, specificity, estimate_rate(false_negatives, true_positives));
}

}  // namespace clearwood

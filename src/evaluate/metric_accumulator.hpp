#pragma once

#include "evaluate/scoring_params.hpp"

#include <clearwood/score.hpp>

#include <array>
#include <span>
#include <vector>

namespace clearwood {

/// Accumulates the sums that determine `Scores`, over a subset of a dataset's samples.
class MetricAccumulator {
public:
    /// `dataset` and `params` must outlive the accumulator.
    MetricAccumulator(const Dataset& dataset, const ScoringParams& params);

    /// `prediction` has the class probabilities, or one value for regression. `label` is the predicted class, and is
    /// ignored for regression.
    void add(const Sample& sample, std::span<const double> prediction, std::int32_t label);
    void add(const MetricAccumulator& other);

    /// Returns the metrics that do not depend on ranks, without intervals.
    [[nodiscard]] Scores compute_scores() const;
    /// Adds the intervals to `scores`, the result of `compute_scores`. `design_effect` multiplies their variances.
    void add_intervals(Scores& scores, double design_effect) const;

private:
    const Dataset* dataset_;
    const ScoringParams* params_;
    /// The confusion matrix of the event class against the others: `[is event][is predicted as the event]`.
    std::array<std::array<WeightSums, 2>, 2> event_confusion_{};
    std::vector<double> weight_by_class_;
    std::vector<double> correct_weight_by_class_;
    double sample_weight_ = 0;  // Without `class_scales`, unlike every other sum.
    double total_weight_ = 0;
    double squared_error_ = 0;
    double absolute_error_ = 0;
    double cost_ = 0;
    double log_loss_ = 0;
    // Targets are shifted by the first sample's target, to avoid catastrophic cancellation in their variance.
    double target_sum_ = 0;
    double target_sum_of_squares_ = 0;
};

}  // namespace clearwood

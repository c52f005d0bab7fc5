#pragma once

#include "evaluate/metric_accumulator.hpp"

#include <span>
#include <string>
#include <vector>

namespace clearwood {

/// Accumulates the metrics of a model and of the constant baseline on the same samples. The baseline predicts the
/// training mean, or the training class frequencies and the class that `choose_label` selects from them.
class BaselineComparison {
public:
    /// `training_output` and `training_costs` define the baseline. `dataset` holds the samples to score, and may have
    /// additional classes, to which the baseline assigns probability 0. It and `params` must outlive the comparison.
    BaselineComparison(const Output& training_output, std::span<const double> training_costs, const Dataset& dataset,
                       const ScoringParams& params);

    /// The number of values in one prediction: the class count, or 1 for regression.
    [[nodiscard]] std::size_t get_prediction_size() const { return baseline_prediction_.size(); }

    /// `prediction` and `label` are the model's, as for `MetricAccumulator::add`.
    void add(const Sample& sample, std::span<const double> prediction, std::int32_t label) {
        model_metrics_.add(sample, prediction, label);
        baseline_metrics_.add(sample, baseline_prediction_, baseline_label_);
    }
    void add(const BaselineComparison& other);

    /// `design_effect` multiplies the variances of the intervals.
    [[nodiscard]] Scores compute_model_scores(double design_effect = 1) const;
    [[nodiscard]] Scores compute_baseline_scores() const { return baseline_metrics_.compute_scores(); }
    [[nodiscard]] std::string format_baseline_prediction() const;

private:
    const Schema* schema_;
    std::vector<double> baseline_prediction_;
    std::int32_t baseline_label_ = 0;
    MetricAccumulator model_metrics_;
    MetricAccumulator baseline_metrics_;
};

/// Returns `training_output` with class frequencies equal to `options.priors`, if there are any.
[[nodiscard]] Output reweight_to_priors(Output training_output, const Schema& schema, const Options& options);

}  // namespace clearwood

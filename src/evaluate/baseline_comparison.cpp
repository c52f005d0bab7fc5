#include "evaluate/baseline_comparison.hpp"

#include "core/number_format.hpp"
#include "learn/priors.hpp"
#include "model/leaf_prediction.hpp"

namespace clearwood {

BaselineComparison::BaselineComparison(const Output& training_output, std::span<const double> training_costs,
                                       const Dataset& dataset, const ScoringParams& params)
    : schema_(&dataset.schema), model_metrics_(dataset, params), baseline_metrics_(dataset, params) {
    if (!schema_->classifies()) {
        baseline_prediction_.push_back(training_output.mean);
        return;
    }
    for (const double count : training_output.counts) {
        baseline_prediction_.push_back(count / training_output.weight);
    }
    baseline_label_ = choose_label(baseline_prediction_, training_costs);
    baseline_prediction_.resize(schema_->classes());
}

void BaselineComparison::add(const BaselineComparison& other) {
    model_metrics_.add(other.model_metrics_);
    baseline_metrics_.add(other.baseline_metrics_);
}

Scores BaselineComparison::compute_model_scores(double design_effect) const {
    Scores scores = model_metrics_.compute_scores();
    model_metrics_.add_intervals(scores, design_effect);
    return scores;
}

std::string BaselineComparison::format_baseline_prediction() const {
    return schema_->classifies() ? schema_->target.levels[baseline_label_]
                                 : format_significant(baseline_prediction_[0]);
}

Output reweight_to_priors(Output training_output, const Schema& schema, const Options& options) {
    std::vector<double>& counts = training_output.counts;
    std::ranges::transform(compute_prior_weights(schema, options, counts), counts, counts.begin(), std::multiplies{});
    return training_output;
}

}  // namespace clearwood

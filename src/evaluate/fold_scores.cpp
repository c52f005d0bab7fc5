#include "evaluate/fold_scores.hpp"

#include "core/parallel.hpp"
#include "data/row_dependence.hpp"
#include "evaluate/intervals.hpp"
#include "evaluate/metric_table.hpp"
#include "learn/priors.hpp"
#include "model/event_statistics.hpp"

#include <ranges>

namespace clearwood {
namespace {

/// The mean AUC sorts the rows once per class, so it is computed only up to this product of rows and classes.
constexpr std::size_t max_ranked_probability_count = 10'000'000;

/// The mean is Σw·y / Σw, which rounds differently from the running mean of `compute_output`.
Output sum_dataset_targets(const Dataset& dataset) {
    Output output{.counts = std::vector<double>(dataset.schema.classes())};
    double target_sum = 0;
    for (const Sample& sample : dataset.samples) {
        output.weight += sample.weight;
        if (output.counts.empty()) {
            target_sum += sample.weight * dataset.targets[sample.row];
        } else {
            output.counts[sample.label] += sample.weight;
        }
    }
    output.mean = target_sum / output.weight;
    return output;
}

/// Returns the class that `find_event_class` gives for the trained model, unless it has no training rows.
std::optional<std::uint32_t> find_event_label(const TrainingInput& input, std::span<const double> class_totals) {
    const std::vector<std::string>& classes = input.dataset.schema.target.levels;
    if (input.declared_pos_label.empty()) {
        return classes.size() == 2 ? std::optional<std::uint32_t>(find_rarest_class(class_totals)) : std::nullopt;
    }
    const auto match = std::ranges::find(classes, input.declared_pos_label);
    return match != classes.end() ? std::optional<std::uint32_t>(match - classes.begin()) : std::nullopt;
}

void set_ranking_scores(Scores& scores, std::span<const ScoredFold> folds, double design_effect) {
    std::vector<const RankedPredictions*> event_rankings;
    std::vector<MeanAuc> auc_by_class;
    for (const ScoredFold& fold : folds) {
        if (fold.event_ranking) {
            event_rankings.push_back(&*fold.event_ranking);
        }
        auc_by_class.resize(std::max(auc_by_class.size(), fold.auc_by_class.size()));
        for (auto&& [total, fold_auc] : std::views::zip(auc_by_class, fold.auc_by_class)) {
            total.add(fold_auc);
        }
    }
    scores.auc =
        compute_mean_auc(std::ranges::to<std::vector>(std::views::transform(auc_by_class, &MeanAuc::compute_value)));
    set_event_ranking_scores(scores, event_rankings, design_effect);
}

}  // namespace

FoldScorer::FoldScorer(const TrainingInput& input, const Dataset& test_dataset)
    : test_dataset_(&test_dataset),
      baseline_output_(sum_dataset_targets(input.dataset)),
      params_{.event_label = find_event_label(input, baseline_output_.counts),
              .has_count_weights = test_dataset.weighting.are_counts} {
    if (has_intervals() && test_dataset.row_dependence && test_dataset.row_dependence->keys) {
        units_.emplace(test_dataset, 0);
    }
    if (!input.options.priors.empty()) {
        params_.class_scales =
            compute_prior_weights(input.dataset.schema, input.options, sum_dataset_targets(test_dataset).counts);
        baseline_output_ = reweight_to_priors(std::move(baseline_output_), input.dataset.schema, input.options);
    }
}

ScoredFold FoldScorer::score_fold(std::span<const Sample> test_samples, const Predictions& predictions) const {
    ScoredFold fold{make_empty_comparison()};
    const std::size_t class_count = test_dataset_->schema.classes();
    const std::span values(class_count == 0 ? predictions.numbers : predictions.probabilities);
    const std::size_t prediction_size = fold.comparison.get_prediction_size();
    for (std::size_t index = 0; index < test_samples.size(); ++index) {
        fold.comparison.add(test_samples[index], values.subspan(index * prediction_size, prediction_size),
                            class_count == 0 ? 0 : predictions.labels[index]);
    }
    if (class_count < 2 || test_samples.empty()) {
        return fold;
    }
    if (units_) {
        fold.design_effect.add(test_samples, predictions.labels, *test_dataset_, *units_, params_);
    }
    Samples samples(test_samples.begin(), test_samples.end());
    for (std::uint32_t index = 0; Sample& sample : samples) {
        sample.row = index++;
    }
    const auto rank_class = [&](std::size_t label) {
        return rank_by_probability(samples, predictions.probabilities, class_count, label, params_);
    };
    if (params_.event_label) {
        fold.event_ranking = rank_class(*params_.event_label);
    } else if (test_dataset_->samples.size() * class_count <= max_ranked_probability_count) {
        fold.auc_by_class.resize(class_count);
        parallel_for(class_count, [&](std::size_t label) { fold.auc_by_class[label].add(rank_class(label)); });
    }
    return fold;
}

Assessment FoldScorer::make_assessment(std::span<const ScoredFold> folds, std::size_t skipped_fold_count,
                                       Assessment::Method method) const {
    BaselineComparison pooled = make_empty_comparison();
    DesignEffectAccumulator pooled_design_effect;
    for (const ScoredFold& fold : folds) {
        pooled.add(fold.comparison);
        pooled_design_effect.add(fold.design_effect);
    }
    // Without errors the estimate is 1, even on copies.
    const RowDependence* dependence = test_dataset_->row_dependence.get();
    const double design_effect =
        std::max(pooled_design_effect.compute_value(), dependence != nullptr ? dependence->design_effect : 1);
    Assessment assessment{.method = method,
                          .folds = folds.size(),
                          .skipped_folds = skipped_fold_count,
                          .model = pooled.compute_model_scores(design_effect),
                          .guessing = pooled.compute_baseline_scores(),
                          .guess = pooled.format_baseline_prediction()};
    if (params_.event_label) {
        assessment.positive = test_dataset_->schema.target.levels[*params_.event_label];
    }
    set_ranking_scores(assessment.model, folds, design_effect);
    set_baseline_ranking_scores(assessment.guessing, assessment.model);
    if (method == Assessment::Method::cross_validation) {
        for (const ScoredFold& fold : folds) {
            set_ranking_scores(assessment.by_fold.emplace_back(fold.comparison.compute_model_scores(design_effect)),
                               {&fold, 1}, design_effect);
        }
    }
    return assessment;
}

void add_model_variance(Scores& scores, std::span<const Scores> scores_by_model) {
    for (const MetricInfo& metric : get_metric_table()) {
        const MetricMoments moments = compute_metric_moments(scores_by_model, metric);
        if (metric.interval == nullptr || moments.variance == 0) {
            continue;
        }
        const double estimate = scores.*metric.value;
        const double margin = normal_quantile_975 * std::sqrt(moments.variance);
        const double min_value = metric.value == &Scores::gini_coefficient ? -1 : 0;
        auto& [low, high] = scores.*metric.interval;
        // `std::hypot` would make the wheel require glibc 2.35.
        const auto widen = [&](double half_width) { return std::sqrt(half_width * half_width + margin * margin); };
        low = std::max(estimate - widen(estimate - low), min_value);
        high = std::min(estimate + widen(high - estimate), 1.0);
    }
}

}  // namespace clearwood

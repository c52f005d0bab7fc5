#include "evaluate/event_ranking.hpp"

#include "evaluate/intervals.hpp"

#include <algorithm>
#include <cmath>

namespace clearwood {
namespace {

/// Returns PN / (P + N) for class weights P and N, which is inversely proportional to the variance of the fold's AUC.
double compute_fold_weight(const RankedPredictions& fold) {
    const RankedPredictions::CumulativeSums& totals = fold.get_totals();
    return totals.weight > 0 ? totals.positive_weight * totals.negative_weight / totals.weight : 0;
}

/// One class's component of DeLong's variance: the variance of the mean of its observations' placement values. The
/// placement value of an observation is the fraction of its pairs with the other class that are ranked correctly.
class PlacementVariance {
public:
    /// `squared_weight` is for observation weights that sum to 1 over the class.
    void add(double deviation, double squared_weight) {
        sum_of_squares_ += squared_weight * deviation * deviation;
        squared_weight_ += squared_weight;
    }

    /// Returns `blank` for an effective sample size of at most 1.
    [[nodiscard]] double compute_value() const {
        return squared_weight_ < 1 - 1e-9 ? sum_of_squares_ / (1 - squared_weight_) : blank;
    }
    [[nodiscard]] double compute_effective_count() const { return 1 / squared_weight_; }

private:
    double sum_of_squares_ = 0;
    double squared_weight_ = 0;
};

ConfidenceInterval compute_delong_interval(std::span<const RankedPredictions* const> folds, const MeanAuc& mean_auc,
                                           double design_effect) {
    const double auc = mean_auc.compute_value();
    PlacementVariance positives;
    PlacementVariance negatives;
    for (const RankedPredictions* fold : folds) {
        const double fold_share = compute_fold_weight(*fold) / mean_auc.get_weight();
        if (fold_share == 0) {
            continue;
        }
        const RankedPredictions::CumulativeSums& totals = fold->get_totals();
        const double positive_scale = fold_share / totals.positive_weight;
        const double negative_scale = fold_share / totals.negative_weight;
        fold->for_each_group([&](const auto& before, const auto& after) {
            positives.add(
                1 - (before.negative_weight + after.negative_weight) / 2 / totals.negative_weight - auc,
                (after.positive_squared_weight - before.positive_squared_weight) * positive_scale * positive_scale);
            negatives.add(
                (before.positive_weight + after.positive_weight) / 2 / totals.positive_weight - auc,
                (after.negative_squared_weight - before.negative_squared_weight) * negative_scale * negative_scale);
        });
    }
    const double half_width =
        normal_quantile_975 * std::sqrt(design_effect * (positives.compute_value() + negatives.compute_value()));
    if (std::isnan(half_width)) {
        return {};
    }
    if (std::min(auc, 1 - auc) < 1e-12) {
        // With perfect separation the variance estimate is 0. The smaller class gives that many independent pairs.
        return compute_wilson_interval(
            {auc, std::min(positives.compute_effective_count(), negatives.compute_effective_count()) / design_effect});
    }
    return {std::max(auc - half_width, 0.0), std::min(auc + half_width, 1.0)};
}

/// KS is a maximum over thresholds, so it is biased upward on a small fold, and the folds are pooled instead of
/// averaged. Both classes get the same weight in each fold, so that a constant prediction has a KS of 0.
double compute_pooled_ks(std::span<const RankedPredictions* const> folds) {
    if (folds.size() == 1) {
        return folds.front()->compute_ks_statistic();
    }
    Samples samples;
    std::vector<double> scores;
    for (const RankedPredictions* fold : folds) {
        const double fold_weight = compute_fold_weight(*fold);
        if (fold_weight == 0) {
            continue;
        }
        const RankedPredictions::CumulativeSums& totals = fold->get_totals();
        fold->for_each_group([&](const auto& before, const auto& after) {
            const auto append_sample = [&](std::uint32_t label, double share) {
                if (share > 0) {
                    samples.push_back({static_cast<std::uint32_t>(samples.size()), label, share * fold_weight});
                    scores.push_back(after.score);
                }
            };
            append_sample(1, (after.positive_weight - before.positive_weight) / totals.positive_weight);
            append_sample(0, (after.negative_weight - before.negative_weight) / totals.negative_weight);
        });
    }
    return RankedPredictions(samples, {scores.data()}, [](const Sample& sample) -> double { return sample.label; })
        .compute_ks_statistic();
}

}  // namespace

void MeanAuc::add(const RankedPredictions& fold) {
    if (const double fold_weight = compute_fold_weight(fold); fold_weight > 0) {
        weighted_sum_ += fold_weight * fold.compute_auc();
        weight_ += fold_weight;
    }
}

void MeanAuc::add(const MeanAuc& other) {
    weighted_sum_ += other.weighted_sum_;
    weight_ += other.weight_;
}

void set_event_ranking_scores(Scores& scores, std::span<const RankedPredictions* const> folds, double design_effect) {
    MeanAuc mean_auc;
    std::ranges::for_each(folds, [&](const RankedPredictions* fold) { mean_auc.add(*fold); });
    if (mean_auc.get_weight() == 0) {
        return;
    }
    scores.auc = mean_auc.compute_value();
    scores.auc_interval = compute_delong_interval(folds, mean_auc, design_effect);
    scores.gini_coefficient = 2 * scores.auc - 1;
    scores.gini_coefficient_interval = {2 * scores.auc_interval.low - 1, 2 * scores.auc_interval.high - 1};
    scores.ks = compute_pooled_ks(folds);
}

void set_baseline_ranking_scores(Scores& baseline_scores, const Scores& model_scores) {
    baseline_scores.auc = std::isnan(model_scores.auc) ? blank : 0.5;
    baseline_scores.gini_coefficient = baseline_scores.ks = std::isnan(model_scores.ks) ? blank : 0;
}

}  // namespace clearwood

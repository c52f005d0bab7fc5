#pragma once

#include "core/function_ref.hpp"
#include "evaluate/scoring_params.hpp"

#include <clearwood/evaluate.hpp>

#include <span>

namespace clearwood {

/// Cumulative sums over samples in descending order of score, with tied scores as one group.
class RankedPredictions {
public:
    /// Sums over the samples whose score is at least `score`.
    struct CumulativeSums {
        double positive_weight = 0;  ///< Σ weight × outcome
        double negative_weight = 0;  ///< Σ weight × (1 − outcome)
        double weight = 0;
        double positive_squared_weight = 0;  ///< Σ `WeightSums::squared_weight` × outcome
        double negative_squared_weight = 0;  ///< Σ `WeightSums::squared_weight` × (1 − outcome)
        double score = infinity;
    };

    /// `samples` must not be empty, and `scores` is indexed by row. `get_outcome` returns 1 for the positive class and
    /// 0 for the others, or the regression target. Consecutive groups are merged until each has
    /// `min_group_size` samples.
    RankedPredictions(std::span<const Sample> samples, StridedView<double> scores,
                      FunctionRef<double(const Sample&)> get_outcome, std::size_t min_group_size = 1,
                      const ScoringParams& params = {});

    [[nodiscard]] const CumulativeSums& get_totals() const { return cumulative_sums_.back(); }
    /// Calls `visitor` with the sums before and after each group, in descending order of score.
    template <class Visitor>
    void for_each_group(const Visitor& visitor) const {
        for (std::size_t index = 1; index < cumulative_sums_.size(); ++index) {
            visitor(cumulative_sums_[index - 1], cumulative_sums_[index]);
        }
    }

    /// A tied pair counts as one half. The result is `blank` unless both classes are present.
    [[nodiscard]] double compute_auc() const;
    /// The one-sided Kolmogorov-Smirnov statistic, max(TPR − FPR); `blank` unless both classes are present.
    [[nodiscard]] double compute_ks_statistic() const;
    /// Empty unless both classes are present.
    [[nodiscard]] std::vector<Point> compute_roc_curve() const;
    /// Empty unless the total outcome is positive and its cumulative sum never decreases.
    [[nodiscard]] std::vector<Point> compute_gain_curve() const;

private:
    [[nodiscard]] bool has_both_classes() const {
        return cumulative_sums_.back().positive_weight > 0 && cumulative_sums_.back().negative_weight > 0;
    }
    [[nodiscard]] std::vector<Point> compute_curve(double CumulativeSums::* x_member) const;

    std::vector<CumulativeSums> cumulative_sums_;  ///< The first element is zero, and the last covers all samples.
};

/// Ranks `samples` by their probability of class `label`. `probabilities` is indexed by `row * class_count + class`.
[[nodiscard]] RankedPredictions rank_by_probability(std::span<const Sample> samples,
                                                    std::span<const double> probabilities, std::size_t class_count,
                                                    std::size_t label, const ScoringParams& params);

/// Returns the one-vs-rest macro average: the mean of the elements that are not `blank`, or `blank` if there are none.
[[nodiscard]] double compute_mean_auc(std::span<const double> auc_by_class);

}  // namespace clearwood

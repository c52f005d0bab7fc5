#pragma once

// The AUC, Gini coefficient and KS statistic of an event class, on one sample or on several folds.

#include "evaluate/curves.hpp"

namespace clearwood {

/// The weighted mean of the AUCs of several folds. Each fold has its own model, whose probabilities are shifted against
/// the outcomes that it did not see, so comparing rows of different folds would bias the AUC downward.
class MeanAuc {
public:
    /// A fold that lacks a class has no effect.
    void add(const RankedPredictions& fold);
    void add(const MeanAuc& other);

    /// Returns `blank` if no fold has both classes.
    [[nodiscard]] double compute_value() const { return weighted_sum_ / weight_; }
    [[nodiscard]] double get_weight() const { return weight_; }

private:
    double weighted_sum_ = 0;
    double weight_ = 0;
};

/// Sets the AUC, the Gini coefficient, their intervals, and KS. They are left unchanged if no fold has both classes.
/// `design_effect` multiplies the variance of the AUC.
void set_event_ranking_scores(Scores& scores, std::span<const RankedPredictions* const> folds,
                              double design_effect = 1);

/// Sets each ranking metric that `model_scores` has to its value for a constant prediction.
void set_baseline_ranking_scores(Scores& baseline_scores, const Scores& model_scores);

}  // namespace clearwood

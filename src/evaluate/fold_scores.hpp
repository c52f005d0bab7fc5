#pragma once

// Turns the held-out predictions of folds into an `Assessment`.

#include "evaluate/baseline_comparison.hpp"
#include "evaluate/design_effect.hpp"
#include "evaluate/event_ranking.hpp"
#include "learn/training_input.hpp"

#include <clearwood/predict.hpp>

namespace clearwood {

/// The result of one fold. It holds no rows.
struct ScoredFold {
    BaselineComparison comparison;
    std::optional<RankedPredictions> event_ranking{};  ///< Unset without an event class or without test rows.
    std::vector<MeanAuc> auc_by_class{};               ///< Only without an event class.
    DesignEffectAccumulator design_effect{};           ///< Empty if the rows are independent.
};

/// Scores the folds of one training run. It must outlive its `ScoredFold`s.
class FoldScorer {
public:
    /// The test samples belong to `test_dataset`. Both arguments must outlive the scorer.
    FoldScorer(const TrainingInput& input, const Dataset& test_dataset);

    /// Scores `predictions`, which are parallel to `test_samples`, and the baseline. It may be called concurrently.
    [[nodiscard]] ScoredFold score_fold(std::span<const Sample> test_samples, const Predictions& predictions) const;

    /// Pools the scores of `folds`.
    [[nodiscard]] Assessment make_assessment(std::span<const ScoredFold> folds, std::size_t skipped_fold_count,
                                             Assessment::Method method) const;

    /// Returns true if the scores have confidence intervals, which requires an event class.
    [[nodiscard]] bool has_intervals() const { return params_.event_label.has_value(); }

private:
    [[nodiscard]] BaselineComparison make_empty_comparison() const {
        return {baseline_output_, test_dataset_->costs, *test_dataset_, params_};
    }

    const Dataset* test_dataset_;
    Output baseline_output_;
    ScoringParams params_;
    std::optional<BootstrapSampler> units_;  ///< Set if there are intervals, and groups, copies or periods.
};

/// Adds the variance between models to the intervals of `scores`, which otherwise cover only the sampling of rows.
/// `scores_by_model` has the scores of several models on the same rows.
void add_model_variance(Scores& scores, std::span<const Scores> scores_by_model);

}  // namespace clearwood

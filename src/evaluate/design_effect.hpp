#pragma once

#include "evaluate/bootstrap.hpp"
#include "evaluate/scoring_params.hpp"

#include <array>
#include <span>

namespace clearwood {

/// Estimates how much the correlation of the rows of a group, or of nearby times, inflates the variance of a score.
class DesignEffectAccumulator {
public:
    /// Adds a fold. `labels` has the predicted class of each of `test_samples`, which belong to `dataset`. `units` must
    /// divide `dataset`, and `params` must have an event class.
    void add(std::span<const Sample> test_samples, std::span<const std::int32_t> labels, const Dataset& dataset,
             const BootstrapSampler& units, const ScoringParams& params);
    void add(const DesignEffectAccumulator& other);

    /// Returns the highest ratio of the cluster-robust variance to that of independent rows, among the sensitivity, the
    /// specificity and the predictive values. It is at least 1.
    [[nodiscard]] double compute_value() const;

private:
    /// The confusion matrix of the event class: `[2 * is event + is predicted as the event]`.
    using Confusion = std::array<WeightSums, 4>;

    std::vector<Confusion> confusion_by_unit_;
};

}  // namespace clearwood

#pragma once

#include "data/dataset.hpp"

#include <optional>
#include <vector>

namespace clearwood {

/// The sums over independent observations that determine the variance of their weighted mean.
struct WeightSums {
    double weight = 0;
    double squared_weight = 0;

    /// Kish's effective sample size.
    [[nodiscard]] double compute_effective_count() const { return weight * (weight / squared_weight); }

    WeightSums operator+(const WeightSums& other) const {
        return {weight + other.weight, squared_weight + other.squared_weight};
    }
};

/// Defines the event class of the metrics, and the contribution of a sample to them.
struct ScoringParams {
    std::optional<std::uint32_t> event_label{};
    /// By class: the factor that reweights it to its prior. Empty without priors.
    std::vector<double> class_scales{};
    bool has_count_weights = true;  ///< `Weighting::are_counts`.

    [[nodiscard]] WeightSums get_weight_sums(const Sample& sample) const {
        const double scale = class_scales.empty() ? 1 : class_scales[sample.label];
        const double weight = scale * sample.weight;
        return {weight, weight * (has_count_weights ? scale : weight)};
    }
};

}  // namespace clearwood

#pragma once

#include "data/dataset.hpp"
#include "rules/sparse_bitset.hpp"

#include <clearwood/model.hpp>

#include <cmath>

namespace clearwood {

/// Adjusted weight of the samples that a rule covers, and of those among them that have its class.
struct RuleCoverage {
    double correct_weight = 0;
    double covered_weight = 0;

    [[nodiscard]] double get_error_weight() const { return covered_weight - correct_weight; }
    /// Laplace estimate of the rule's accuracy.
    [[nodiscard]] double compute_confidence() const { return (correct_weight + 1) / (covered_weight + 2); }
    /// The confidence in thousandths, at least 1.
    [[nodiscard]] std::uint32_t compute_vote() const {
        return static_cast<std::uint32_t>(std::max(std::round(1000 * compute_confidence()), 1.0));
    }
    RuleCoverage operator+(const RuleCoverage& other) const {
        return {correct_weight + other.correct_weight, covered_weight + other.covered_weight};
    }
};

/// Formats correct and covered weight, as in `12/14`.
[[nodiscard]] std::string format_coverage(const RuleCoverage& coverage);

/// Samples whose weights are scaled by class weight and misclassification cost.
class CostWeightedSamples {
public:
    CostWeightedSamples(const Dataset& dataset, std::span<const Sample> input_samples);

    [[nodiscard]] RuleCoverage get_sample_coverage(std::size_t sample_index, std::uint32_t label) const {
        return {adjusted_weights[sample_index] * (samples[sample_index].label == label),
                adjusted_weights[sample_index]};
    }
    [[nodiscard]] RuleCoverage compute_coverage(std::span<const BitsetWord> cover, std::uint32_t label) const;

    const Dataset& dataset;
    std::span<const Sample> samples;
    /// By sample: weight × class weight × mean cost of the class, normalized to the total sample weight. The values
    /// are quantized, so their sums do not depend on the summation order.
    std::vector<double> adjusted_weights;
    std::vector<double> adjusted_class_totals;
    std::vector<double> class_scales;  ///< By class: adjusted weight per unit of sample weight.
    double total_adjusted_weight = 0;
    bool has_equal_weights = false;  ///< Whether all `adjusted_weights` are equal.

private:
    /// By class: the bitset of its samples. Empty unless `has_equal_weights`.
    std::vector<std::vector<std::uint64_t>> class_bitsets_;
};

/// A classification rule before subset selection.
struct CandidateRule {
    std::vector<Condition> conditions{};
    std::uint32_t label = 0;
    SparseBitset cover{};
    RuleCoverage coverage{};
    double description_bits = 0;
};

}  // namespace clearwood

#pragma once

#include "split/statistics.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace clearwood {

/// The impurity of a row set, multiplied by its weight n. The *gain* of a split is the decrease in this quantity.
enum class Impurity : std::uint8_t {
    gini,       ///< n·(1 − Σ p²)
    entropy,    ///< −n·Σ p·log₂ p
    variance,   ///< n·variance
    deviation,  ///< n·standard deviation
    /// For surrogate splits. Classes 0 and 1 are the branches of the primary split; class 2 holds the rows with
    /// neither. The gain is the weight that a cut routes like the primary split, in the better of its two orientations.
    agreement
};

/// Tolerance of the minimum-weight checks, so that fractional weights that sum to 1 count as one row despite rounding.
inline constexpr double weight_tolerance = 1e-6;

/// The split criterion and the totals of one node. Classes that are absent from the node have no channel.
struct NodeCriterion {
    Impurity kind = Impurity::gini;
    std::size_t row_count = 0;
    double weight = 0;  ///< Total sample weight, without class weights.
    double impurity = 0;
    double center = 0;      ///< Regression: the origin of the moments.
    double sum_error = 0;   ///< Regression: bounds the rounding error of `sum_channel` over any of the node's rows.
    double min_target = 0;  ///< Regression: as in `NodeStatistics`, like `max_target`.
    double max_target = 0;
    std::vector<std::uint32_t> source_channels;  ///< Per channel: the class index or `MomentChannel`.
    std::vector<double> totals;                  ///< Per channel: the sum over the node.
    std::vector<double> scales;                  ///< Per channel: the class weight, or 1.
    std::vector<double> zero_sums;               ///< Per channel: 0. Substitutes for a null `extra_left_sums`.

    /// Reinitializes the criterion for a node, reusing the allocated memory. `class_weights` may be empty.
    void assign(Impurity impurity_kind, const NodeStatistics& node_statistics, std::span<const double> class_weights);

    [[nodiscard]] std::size_t channel_count() const { return totals.size(); }
    [[nodiscard]] bool is_classification() const { return kind != Impurity::variance && kind != Impurity::deviation; }
    /// The number of leading channels whose sum is the weight that size limits apply to.
    [[nodiscard]] std::size_t weight_channel_count() const {
        return kind == Impurity::agreement ? 2 : is_classification() ? channel_count() : 1;
    }
    /// Two gains that differ by at most this tolerance are tied.
    [[nodiscard]] double get_tie_tolerance() const { return 1e-12 * impurity; }
};

}  // namespace clearwood

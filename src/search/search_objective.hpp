#pragma once

// The search sums fixed-point integers, four *channels* to a vector. Integer sums are exact, so a state has the same
// sums on every path to it, and histograms can be subtracted.

#include "search/search_table.hpp"

namespace clearwood {

using ChannelGroup [[gnu::vector_size(16)]] = std::int32_t;
/// The sums of a set of rows. Channel c is element c % 4 of group c / 4.
using ChannelSums = std::vector<ChannelGroup>;

enum SearchChannel : std::uint8_t {
    loss_weight_channel,  ///< The weight in the loss, with class weights and synthetic rows.
    size_channel,         ///< The weight of the training rows, which the size limits apply to.
    auxiliary_channel,    ///< Their weight in the event class, or in regression the sum of squares.
    /// The sum of the target, or the weight of the event class of two. More classes have a channel each, from here on.
    first_output_channel
};

/// Up to this noise fraction the noise ratio is at most 1, and the search is not regularized.
inline constexpr double max_unregularized_noise_fraction = 0.5;

/// The loss of a leaf or a subtree, in fixed-point units.
struct SearchLoss {
    double objective = 0;  ///< What the search minimizes.
    double squared = 0;    ///< The Brier score or the squared error, by which the size of the tree is selected.
};

/// Synthetic rows of equal weight, with a teacher's predictions as their targets.
struct SoftTargets {
    std::span<const std::uint32_t> indices{};  ///< Those of the synthetic rows to use.
    std::span<const float> predictions{};      ///< For every synthetic row: each class's probability, or the mean.
    double row_weight = 0;

    [[nodiscard]] std::span<const float> get_predictions(std::size_t index, std::size_t output_count) const {
        return predictions.subspan(index * output_count, output_count);
    }
};

/// The rows of one search with their channels, and the loss as a function of their sums.
class SearchObjective {
public:
    /// `noise_fraction` is a model's held-out loss, as a fraction of that of a constant. It sets the regularization.
    SearchObjective(const SearchInput& search_input, std::span<const Sample> samples, const SoftTargets& soft_targets,
                    double noise_fraction);

    /// A group of a row's channels, other than the first, that is not all zero.
    struct ExtraGroup {
        ChannelGroup values;
        std::size_t group;
    };

    /// Returns the mean of output 0, which `monotonic_cst` orders.
    [[nodiscard]] static double compute_value(ChannelGroup sums) {
        return static_cast<double>(sums[first_output_channel]) / std::max(sums[loss_weight_channel], 1);
    }
    /// Returns the loss of a leaf, whose value is clipped to `bounds`.
    [[nodiscard]] SearchLoss compute_leaf_loss(const ChannelSums& sums, const ValueBounds& bounds) const;
    /// Returns the weight of the errors of such a leaf, or their cost.
    [[nodiscard]] double compute_error_cost(const ChannelSums& sums, const ValueBounds& bounds) const;
    /// Returns the weighted Brier score or squared error of `sample` in such a leaf, in the units of `input`.
    [[nodiscard]] double compute_sample_loss(const ChannelSums& sums, const ValueBounds& bounds,
                                             const Sample& sample) const;
    /// Returns the effective number of classes minus 1, or 1 for regression.
    [[nodiscard]] double compute_degrees_of_freedom(const ChannelSums& sums) const;

    const SearchInput& input;
    std::size_t output_count;
    bool minimizes_errors;
    std::vector<std::uint32_t> rows;         ///< Indices in the `SearchTable`.
    std::vector<ChannelGroup> first_groups;  ///< By row of the table.
    /// Those of row r are from `extra_offsets[r]` to `extra_offsets[r + 1]`. Both are empty if there is one output.
    std::vector<ExtraGroup> extra_groups;
    std::vector<std::size_t> extra_offsets;
    ChannelSums total_sums;
    ValueBounds root_bounds;
    /// A split's gain is computed as if each child had this much more weight, at its parent's value.
    double shrinkage_weight;
    /// The penalty for each level beyond three, relative to the chance gain of a fixed split.
    double penalty_per_level;
    double size_scale;  ///< The value of `size_channel` for a weight of 1.
    std::int32_t min_leaf_size;
    std::int32_t min_split_size;
    std::int32_t min_leaf_events;

private:
    /// Fills `rows` and their channels. `scale` is the value of `loss_weight_channel` for a weight of 1.
    void encode_rows(std::span<const Sample> samples, const SoftTargets& soft_targets, double scale);
    [[nodiscard]] double compute_sum_of_squared_outputs(const ChannelSums& sums) const;

    double target_factor_ = 1;  ///< Regression: scales the targets of `input` to unit variance.
};

/// Returns the ratio of the unexplained loss to the explained loss, which is very large if nothing is explained.
[[nodiscard]] inline double compute_noise_ratio(double noise_fraction) {
    return noise_fraction / std::max(1 - noise_fraction, 1e-9);
}

[[nodiscard]] inline std::int32_t get_output_sum(const ChannelSums& sums, std::size_t output) {
    const std::size_t channel = first_output_channel + output;
    return sums[channel / 4][channel % 4];
}

[[nodiscard]] inline bool is_zero(ChannelGroup group) {
    return (group[0] | group[1] | group[2] | group[3]) == 0;
}

}  // namespace clearwood

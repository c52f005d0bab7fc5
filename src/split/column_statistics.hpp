#pragma once

#include "split/node_criterion.hpp"

#include <functional>
#include <vector>

namespace clearwood {

/// A matrix of sums with one row per channel, padded for SIMD loads: index −1 of each row is zero, and `padding`
/// elements past its end are readable.
class ChannelMatrix {
public:
    static constexpr std::size_t padding = 8;

    /// Allocates `capacity` elements per channel and leaves their values unspecified.
    void reset(std::size_t channel_count, std::size_t capacity) {
        stride_ = capacity + padding + 1;
        if (sums_.size() < channel_count * stride_) {
            sums_.resize(channel_count * stride_);
        }
        for (std::size_t channel = 0; channel < channel_count; ++channel) {
            sums_[channel * stride_] = 0;
        }
    }

    [[nodiscard]] std::size_t stride() const { return stride_; }
    [[nodiscard]] double* operator[](std::size_t channel) { return sums_.data() + channel * stride_ + 1; }
    [[nodiscard]] const double* operator[](std::size_t channel) const { return sums_.data() + channel * stride_ + 1; }

private:
    std::vector<double> sums_;
    std::size_t stride_ = 0;
};

/// The input of a split search: the statistics of one column at one node, by *group*, in ascending order of value.
/// A group is the set of rows with one distinct value. At a large node it may instead be a range of values, provided
/// that no cut inside the range or at its edges can be the best.
struct ColumnStatistics {
    std::int32_t column = 0;
    std::size_t group_count = 0;
    ChannelMatrix prefix_sums;             ///< `prefix_sums[channel][g]` is the sum over groups 0 to g.
    std::vector<double> non_missing_sums;  ///< Per channel: the sum over all groups.
    std::vector<double> missing_sums;      ///< Per channel: the sum over the rows with a missing value.
    double non_missing_weight = 0;
    double missing_weight = 0;
    /// Returns the value or level index of a group. A call may have to fetch the value, so avoid calls in loops.
    std::function<double(std::size_t)> get_group_value;
    /// The number of cuts inside groups, if the splitter needs distinct counts. All of them satisfy its size limit.
    std::size_t inner_cut_count = 0;
    /// In distributed training, `inner_cut_count` may be too high by up to this amount.
    std::size_t max_cut_count_error = 0;
    mutable ChannelMatrix scratch;

    [[nodiscard]] double get_group_sum(std::size_t channel, std::size_t group) const {
        const double* prefix_sum = prefix_sums[channel] + group;
        return prefix_sum[0] - prefix_sum[-1];
    }

    /// Returns the weight of groups `first` to `last`, inclusive.
    [[nodiscard]] double get_range_weight(const NodeCriterion& criterion, std::size_t first, std::size_t last) const {
        double total = 0;
        for (std::size_t channel = 0; channel < criterion.weight_channel_count(); ++channel) {
            total += prefix_sums[channel][last] - (prefix_sums[channel] - 1)[first];
        }
        return total;
    }

    /// Computes the missing and non-missing totals. The first `channel_count` rows of `prefix_sums` must already hold
    /// `new_group_count` groups.
    void compute_totals(const NodeCriterion& criterion, std::size_t channel_count, std::size_t new_group_count) {
        group_count = new_group_count;
        non_missing_sums.resize(channel_count);
        missing_sums.resize(channel_count);
        for (std::size_t channel = 0; channel < channel_count; ++channel) {
            non_missing_sums[channel] = (prefix_sums[channel] - 1)[new_group_count];
            missing_sums[channel] = criterion.totals[channel] - non_missing_sums[channel];
        }
        non_missing_weight = 0;
        for (std::size_t channel = 0; channel < criterion.weight_channel_count(); ++channel) {
            non_missing_weight += non_missing_sums[channel];
        }
        missing_weight = criterion.weight - non_missing_weight;
    }
};

}  // namespace clearwood

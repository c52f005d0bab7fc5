#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace clearwood {

/// The distinct values, with their sums, in the selected bins of one column at one node.
struct RefinedBins {
    std::vector<double> values;  ///< Ascending.
    std::vector<double> sums;    ///< Indexed by value, then by channel of the encoding.
    /// The node's number of distinct values in each bin of the column. Empty unless requested.
    std::vector<std::size_t> distinct_counts;
    /// The counts are upper bounds, which exceed the true counts by at most this factor.
    std::size_t distinct_count_factor = 1;

    /// Merges the result of another shard.
    void add(const RefinedBins& other);
};

/// Divides bins into *sub-bins*, each identified by its lower bound. In a very large node, gain bounds on the sub-bins
/// eliminate most values before they are fetched. With no `ranges`, values are left unchanged.
struct SubBinning {
    /// Covers the values from `min_value` up to that of the next range. Values share a sub-bin if their offsets from
    /// `min_value`, in sortable bits, differ only in the low `shift_bits` bits.
    struct SubBinRange {
        double min_value;
        int shift_bits;
    };
    static constexpr int single_sub_bin_shift = 64;

    std::vector<SubBinRange> ranges;  ///< Ascending.

    /// Returns a range that divides [`min_value`, `max_value`] into about 2^`resolution_bits` sub-bins.
    [[nodiscard]] static SubBinRange make_range(double min_value, double max_value, int resolution_bits);
    /// Merges the values of `refined_bins` that share a sub-bin.
    [[nodiscard]] RefinedBins aggregate_sub_bins(RefinedBins refined_bins) const;
};

}  // namespace clearwood

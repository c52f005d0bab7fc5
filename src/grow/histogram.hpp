#pragma once

#include "binning/binned_matrix.hpp"
#include "split/statistics.hpp"

#include <optional>
#include <span>
#include <vector>

namespace clearwood {

/// A range of consecutive columns, and the offset of each column's bins in a histogram of that range.
struct ColumnBlock {
    std::size_t first_column = 0;
    std::vector<std::uint32_t> bin_offsets{0};  ///< One per column, followed by the total bin count.

    [[nodiscard]] std::size_t size() const { return bin_offsets.size() - 1; }
    [[nodiscard]] std::size_t bin_count() const { return bin_offsets.back(); }
};

/// Divides the columns into blocks of about `max_bin_count` bins, counting each column's missing-value bin.
[[nodiscard]] std::vector<ColumnBlock> make_column_blocks(std::span<const BinRanges> bin_ranges,
                                                          std::size_t max_bin_count);

/// The channel sums of a node's rows in every bin of a `ColumnBlock`, which must outlive the histogram.
class Histogram {
public:
    Histogram() = default;
    Histogram(const ColumnBlock& block, const StatisticsEncoding& encoding);

    /// The three moments are padded to fill a SIMD vector.
    static constexpr std::size_t doubles_per_regression_bin = 4;

    [[nodiscard]] static std::size_t get_doubles_per_bin(const StatisticsEncoding& encoding) {
        return encoding.class_count > 0 ? encoding.class_count : doubles_per_regression_bin;
    }

    [[nodiscard]] bool empty() const { return sums_.empty(); }
    [[nodiscard]] UninitializedVector<double>& sums() { return sums_; }
    /// The sum of a channel in a bin is at index `channel * channel_stride() + bin * bin_stride()` of the result.
    [[nodiscard]] const double* get_column_sums(std::size_t column) const {
        return &sums_[block_->bin_offsets[column - block_->first_column] * bin_stride()];
    }
    [[nodiscard]] std::size_t channel_stride() const { return encoding_.class_count > 0 ? block_->bin_count() : 1; }
    [[nodiscard]] std::size_t bin_stride() const {
        return encoding_.class_count > 0 ? 1 : get_doubles_per_bin(encoding_);
    }

    /// Accumulates `samples`, in parallel if there are enough of them.
    void add_samples(const BinnedMatrix& binned_matrix, std::span<const Sample> samples,
                     std::span<const double> targets);
    /// Adds the sums of `other` if `sign` is 1, or subtracts them if it is −1.
    void add(const Histogram& other, double sign);

private:
    void accumulate_columns(const BinnedMatrix& binned_matrix, std::span<const Sample> samples,
                            std::span<const double> targets);
    [[nodiscard]] std::optional<Samples> count_unit_samples(const BinnedMatrix& binned_matrix,
                                                            std::span<const Sample> samples, std::size_t begin,
                                                            std::size_t end);

    const ColumnBlock* block_ = nullptr;
    StatisticsEncoding encoding_;
    UninitializedVector<double> sums_;
};

}  // namespace clearwood

#pragma once

#include "binning/rank_dictionary.hpp"
#include "binning/repeated_values.hpp"
#include "core/progress.hpp"
#include "core/uninitialized_vector.hpp"
#include "data/dataset.hpp"

#include <mutex>
#include <span>
#include <vector>

namespace clearwood {

/// The value range of each bin of one column, in ascending order. The binning affects only speed, never the tree:
/// bins of equal size are fastest.
struct BinRanges {
    static constexpr std::size_t max_bins = 255;

    std::vector<double> min_values;  ///< Indexed by bin, as is `max_values`.
    std::vector<double> max_values;
    std::vector<std::uint8_t> multi_value_bins{};  ///< The bins with more than one distinct value.
    bool has_dictionary = false;                   ///< If true, the values of a bin can be fetched without sorting.

    /// Returns the bin count, which is also the bin index of a missing value.
    [[nodiscard]] std::size_t size() const { return min_values.size(); }
    [[nodiscard]] bool has_multiple_values(std::size_t bin) const { return min_values[bin] < max_values[bin]; }
    /// Returns true if the column has at most two distinct values, besides missing ones.
    [[nodiscard]] bool is_binary() const;

    /// Merges the ranges of `other`, which has the same bins on another shard.
    void add(const BinRanges& other);
    void update_multi_value_bins();
};

class BinMapper;

/// The bin index of every cell of a dataset, in both column-major and row-major order. Folds and boosting rounds share
/// one matrix.
class BinnedMatrix {
public:
    /// The number of bytes that a vector load may read from any cell of `get_row_bins`.
    static constexpr std::size_t max_load_size = 16;

    /// `bin_mappers` has one mapper per column, or is empty to fit the bins to `dataset`. The matrix takes two bytes
    /// per cell, in `buffer` unless that is empty or tiny. `dataset` and `buffer` must outlive the matrix.
    BinnedMatrix(const Dataset& dataset, const ProgressTracker& progress, std::span<const BinMapper> bin_mappers = {},
                 std::span<std::uint8_t> buffer = {});

    [[nodiscard]] const std::vector<BinRanges>& get_bin_ranges() const { return bin_ranges_; }
    /// Returns the bin indices of `column`, in the layout that suits a pass over `sample_count` rows. Sparse rows share
    /// no cache lines within a column, but the columns of one row do.
    [[nodiscard]] StridedView<std::uint8_t> get_column_bins(std::size_t column, std::size_t sample_count) const {
        if (sample_count * 32 < row_count_) {
            return {&row_major_bins_[column], std::ssize(bin_ranges_)};
        }
        return {&column_major_bins_[column * row_count_], 1};
    }
    [[nodiscard]] const std::uint8_t* get_row_bins(std::size_t row) const {
        return &row_major_bins_[row * bin_ranges_.size()];
    }

    /// Returns a cell's value. It reads the dataset, nearly always a cache miss, only if the bin has several values.
    [[nodiscard]] double get_value(std::size_t column, std::size_t row) const {
        const BinRanges& bin_ranges = bin_ranges_[column];
        const std::size_t bin = get_row_bins(row)[column];
        return bin == bin_ranges.size()              ? blank
               : bin_ranges.has_multiple_values(bin) ? dataset_.inputs[column][row]
                                                     : bin_ranges.min_values[bin];
    }

    /// Returns null if `column` has too many distinct values, or if its bin indices are already ranks.
    [[nodiscard]] const RankDictionary* get_dictionary(std::size_t column) const {
        const std::optional<RankDictionary>& dictionary = dictionaries_[column];
        return dictionary ? &*dictionary : nullptr;
    }

    /// Returns the value of each rank if the bin indices or a dictionary rank the rows of `column`; otherwise empty.
    [[nodiscard]] std::span<const double> get_values_by_rank(std::size_t column) const {
        if (const RankDictionary* dictionary = get_dictionary(column)) {
            return dictionary->values;
        }
        return bin_ranges_[column].multi_value_bins.empty() ? bin_ranges_[column].min_values
                                                            : std::span<const double>();
    }
    /// Calls `visitor` with a view of those ranks, for a pass over `sample_count` rows. Missing values rank last.
    template <class Visitor>
    void visit_ranks(std::size_t column, std::size_t sample_count, const Visitor& visitor) const {
        const RankDictionary* dictionary = get_dictionary(column);
        dictionary != nullptr ? visitor(StridedView<std::uint16_t>{dictionary->rank_by_row.data()})
                              : visitor(get_column_bins(column, sample_count));
    }

    /// Finds the repeated values of `column` on first use. Thread-safe.
    [[nodiscard]] const RepeatedValues& get_repeated_values(std::size_t column) const;

private:
    void bin_columns(std::size_t first_column, std::size_t end_column, std::span<const BinMapper> bin_mappers,
                     const ProgressTracker& progress);

    const Dataset& dataset_;
    std::size_t row_count_;
    std::vector<BinRanges> bin_ranges_;
    UninitializedVector<std::uint8_t> owned_buffer_;
    std::uint8_t* row_major_bins_;
    std::uint8_t* column_major_bins_;
    std::vector<std::optional<RankDictionary>> dictionaries_;
    mutable std::vector<std::pair<std::once_flag, RepeatedValues>> repeated_values_;
};

}  // namespace clearwood

#include "binning/binned_matrix.hpp"

#include "binning/bin_mapper.hpp"
#include "binning/bin_table.hpp"
#include "core/parallel.hpp"

#include <clearwood/model.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace clearwood {
namespace {

// A tile fits in cache whether the input table is row-major or column-major.
constexpr std::size_t tile_columns = 32;
constexpr std::size_t tile_rows = 256;
constexpr std::size_t task_rows = 128 * tile_rows;

/// Computes the bin indices of one column: by rank lookup if it has a dictionary, otherwise with a `BinTable` or a
/// `BinMapper`.
class ColumnBinner {
public:
    ColumnBinner() = default;

    /// Sizes `bin_ranges`, and fills it if there is a `dictionary` or a `BinTable`; otherwise every range starts empty.
    /// If `shared_mapper` is null, the bins are fitted to `column`.
    ColumnBinner(const Column& column, const BinMapper* shared_mapper, std::optional<RankDictionary>& dictionary,
                 BinRanges& bin_ranges)
        : column_(&column),
          dictionary_(dictionary ? &*dictionary : nullptr),
          bin_table_(dictionary || shared_mapper != nullptr ? std::nullopt : BinTable::fit(column)) {
        if (bin_table_) {
            bin_ranges = bin_table_->compute_bin_ranges();
            return;
        }
        const bool has_bin_per_value =
            shared_mapper == nullptr && dictionary && dictionary->values.size() <= BinRanges::max_bins;
        if (!has_bin_per_value) {
            const std::size_t row_count = column.size();
            bin_mapper_ = shared_mapper != nullptr
                              ? *shared_mapper
                              : BinMapper(column, sample_rows_evenly(row_count, BinMapper::get_sample_size(row_count)));
        }
        const std::size_t bin_count = has_bin_per_value ? dictionary->values.size() : bin_mapper_.bin_count();
        bin_ranges = {.min_values = std::vector(bin_count, infinity), .max_values = std::vector(bin_count, -infinity)};
        if (!dictionary) {
            return;
        }
        const std::vector<double>& values = dictionary->values;
        bin_by_rank_.resize(values.size());
        if (has_bin_per_value) {
            std::iota(bin_by_rank_.begin(), bin_by_rank_.end(), 0);
        } else {
            BinMinMax discarded_min_max;
            bin_mapper_.compute_bin_indices(Column::numeric("", values), 0, bin_by_rank_, discarded_min_max);
        }
        for (std::size_t rank = 0; const std::uint8_t bin : bin_by_rank_) {
            bin_ranges.min_values[bin] = std::min(bin_ranges.min_values[bin], values[rank]);
            bin_ranges.max_values[bin] = values[rank++];
            ++dictionary->distinct_count_by_bin[bin];
        }
        bin_by_rank_.push_back(static_cast<std::uint8_t>(bin_count));
    }

    void compute_bin_indices(std::size_t first_row, std::span<std::uint8_t> bin_indices, BinMinMax& bin_min_max) const {
        if (dictionary_ == nullptr) {
            bin_table_ ? bin_table_->compute_bin_indices(*column_, first_row, bin_indices)
                       : bin_mapper_.compute_bin_indices(*column_, first_row, bin_indices, bin_min_max);
            return;
        }
        const std::uint16_t* ranks = &dictionary_->rank_by_row[first_row];
        const std::uint8_t* bin_by_rank = bin_by_rank_.data();
#pragma GCC unroll 4
        for (std::uint8_t& bin : bin_indices) {
            bin = bin_by_rank[*ranks++];
        }
    }

private:
    const Column* column_ = nullptr;
    const RankDictionary* dictionary_ = nullptr;
    std::optional<BinTable> bin_table_;
    BinMapper bin_mapper_;
    std::vector<std::uint8_t> bin_by_rank_;
};

void copy_strided(std::span<const std::uint8_t> source, std::uint8_t* destination, std::size_t stride) {
#pragma GCC unroll 8
    for (const std::uint8_t bin : source) {
        *destination = bin;
        destination += stride;
    }
}

}  // namespace

bool BinRanges::is_binary() const {
    const auto is_non_empty = [&](std::size_t bin) { return min_values[bin] <= max_values[bin]; };
    return multi_value_bins.empty() && std::ranges::count_if(std::views::iota(0UZ, size()), is_non_empty) <= 2;
}

void BinRanges::add(const BinRanges& other) {
    std::ranges::transform(min_values, other.min_values, min_values.begin(), std::ranges::min);
    std::ranges::transform(max_values, other.max_values, max_values.begin(), std::ranges::max);
    update_multi_value_bins();
}

void BinRanges::update_multi_value_bins() {
    multi_value_bins.clear();
    for (std::size_t bin = 0; bin < size(); ++bin) {
        if (has_multiple_values(bin)) {
            multi_value_bins.push_back(static_cast<std::uint8_t>(bin));
        }
    }
}

BinnedMatrix::BinnedMatrix(const Dataset& dataset, const ProgressTracker& progress,
                           std::span<const BinMapper> bin_mappers, std::span<std::uint8_t> buffer)
    : dataset_(dataset),
      row_count_(dataset.row_count),
      bin_ranges_(dataset.inputs.size()),
      // The column-major bins pad the row-major ones, unless they are smaller than one load.
      owned_buffer_(buffer.size() < 2 * max_load_size ? 2 * row_count_ * bin_ranges_.size() + max_load_size : 0),
      row_major_bins_(owned_buffer_.empty() ? buffer.data() : owned_buffer_.data()),
      column_major_bins_(row_major_bins_ + row_count_ * bin_ranges_.size()),
      dictionaries_(bin_ranges_.size()),
      repeated_values_(bin_ranges_.size()) {
    parallel_for_blocks(bin_ranges_.size(), tile_columns, [&](std::size_t first_column, std::size_t end_column) {
        bin_columns(first_column, end_column, bin_mappers, progress);
    });
}

void BinnedMatrix::bin_columns(std::size_t first_column, std::size_t end_column, std::span<const BinMapper> bin_mappers,
                               const ProgressTracker& progress) {
    const std::size_t column_count = bin_ranges_.size();
    std::vector<ColumnBinner> binners(end_column - first_column);
    const bool is_row_major =
        std::visit([](auto values) { return values.stride != 1; }, dataset_.inputs[first_column].values());
    const std::size_t columns_per_task = is_row_major ? ceil_div(binners.size(), 2 * get_thread_count()) : 1;
    parallel_for_blocks(binners.size(), columns_per_task, [&](std::size_t begin, std::size_t end) {
        progress.throw_if_cancelled();
        std::ranges::move(
            build_rank_dictionaries(std::span(dataset_.inputs).subspan(first_column + begin, end - begin)),
            &dictionaries_[first_column + begin]);
        for (std::size_t column = first_column + begin; column < first_column + end; ++column) {
            binners[column - first_column] =
                ColumnBinner(dataset_.inputs[column], bin_mappers.empty() ? nullptr : &bin_mappers[column],
                             dictionaries_[column], bin_ranges_[column]);
        }
    });
    std::mutex mutex;
    parallel_for_blocks(
        row_count_, std::min(task_rows, row_count_ / get_thread_count() + 1), [&](std::size_t begin, std::size_t end) {
            progress.throw_if_cancelled();
            std::vector<BinMinMax> bin_min_max(binners.size());
            for (std::size_t tile_begin = begin; tile_begin < end; tile_begin += tile_rows) {
                for (std::size_t column = first_column; column < end_column; ++column) {
                    const std::span column_bins(&column_major_bins_[column * row_count_ + tile_begin],
                                                std::min(tile_rows, end - tile_begin));
                    binners[column - first_column].compute_bin_indices(tile_begin, column_bins,
                                                                       bin_min_max[column - first_column]);
                    copy_strided(column_bins, &row_major_bins_[tile_begin * column_count + column], column_count);
                }
            }
            const std::scoped_lock lock(mutex);
            for (std::size_t column = first_column; column < end_column; ++column) {
                BinRanges& bin_ranges = bin_ranges_[column];
                for (std::size_t bin = 0; bin < bin_ranges.size(); ++bin) {
                    bin_ranges.min_values[bin] =
                        std::min(bin_ranges.min_values[bin], bin_min_max[column - first_column][bin].get_min_value());
                    bin_ranges.max_values[bin] =
                        std::max(bin_ranges.max_values[bin], bin_min_max[column - first_column][bin].get_max_value());
                }
            }
        });
    for (std::size_t column = first_column; column < end_column; ++column) {
        bin_ranges_[column].update_multi_value_bins();
        if (bin_ranges_[column].multi_value_bins.empty()) {
            dictionaries_[column].reset();  // The bin indices are already ranks.
        }
        bin_ranges_[column].has_dictionary = dictionaries_[column].has_value();
    }
}

const RepeatedValues& BinnedMatrix::get_repeated_values(std::size_t column) const {
    auto& [once_flag, repeated_values] = repeated_values_[column];
    std::call_once(once_flag, [&] { repeated_values = RepeatedValues(dataset_.inputs[column]); });
    return repeated_values;
}

}  // namespace clearwood

#include "local/bin_filter_kernel.hpp"

#include "core/simd.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "local/bin_filter_kernel.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t tile_size = BinnedMatrix::max_load_size;
using WordRows = std::array<std::uint32_t, samples_per_word>;
using WordBins = std::array<std::uint8_t, samples_per_word>;

/// Loads the rows of the samples of `word`. The last sample pads them.
HWY_INLINE void load_word_rows(std::span<const Sample> samples, std::size_t word, WordRows& rows) {
    if ((word + 1) * samples_per_word > samples.size()) {
        for (std::size_t index = word * samples_per_word; std::uint32_t& row : rows) {
            row = samples[std::min(index++, samples.size() - 1)].row;
        }
        return;
    }
    const Sample* word_samples = &samples[word * samples_per_word];
#pragma GCC unroll 16
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[index] = word_samples[index].row;
    }
}

/// Fills `bins` for the column of `first_bins`, which is row-major, and the columns after it.
HWY_INLINE void transpose_bins(StridedView<std::uint8_t> first_bins, const WordRows& rows,
                               std::array<WordBins, tile_size>& bins) {
    const hn::FixedTag<std::uint8_t, tile_size> tag;
    for (std::size_t begin = 0; begin < rows.size(); begin += tile_size) {
        std::array<hn::Vec<decltype(tag)>, tile_size> tile;
#pragma GCC unroll 16
        for (std::size_t index = 0; index < tile_size; ++index) {
            tile[index] = hn::LoadU(tag, &first_bins.stored(rows[begin + index]));
        }
#pragma GCC unroll 4
        for (int pass = 0; pass < 4; ++pass) {  // Each perfect shuffle rotates the bits of a cell's index by one.
            const auto source = tile;
#pragma GCC unroll 8
            for (std::size_t index = 0; index < tile_size / 2; ++index) {
                tile[2 * index] = hn::InterleaveLower(tag, source[index], source[index + tile_size / 2]);
                tile[2 * index + 1] = hn::InterleaveUpper(tag, source[index], source[index + tile_size / 2]);
            }
        }
#pragma GCC unroll 16
        for (std::size_t index = 0; index < tile_size; ++index) {
            hn::StoreU(tile[index], tag, &bins[index][begin]);
        }
    }
}

HWY_INLINE std::uint64_t test_bins(const ColumnFilter& filter, const WordBins& bins) {
    const hn::CappedTag<std::uint8_t, samples_per_word> tag;
    alignas(16) static constexpr std::array<std::uint8_t, 16> powers{1, 2, 4, 8, 16, 32, 64, 128,
                                                                     1, 2, 4, 8, 16, 32, 64, 128};
    std::uint64_t word = 0;
    for (std::size_t begin = 0; begin < bins.size(); begin += hn::Lanes(tag)) {
        const auto bin = hn::LoadU(tag, &bins[begin]);
        const auto look_up = [&](const auto& table, auto index)
                                 HWY_ATTR { return hn::TableLookupBytes(hn::LoadDup128(tag, table.data()), index); };
        const auto low_bits = bin & hn::Set(tag, 15);
        const auto bits = hn::IfThenElse(hn::TestBit(bin, hn::Set(tag, 128)), look_up(filter.bit_tables[1], low_bits),
                                         look_up(filter.bit_tables[0], low_bits));
        std::array<std::uint8_t, 8> mask{};
        hn::StoreMaskBits(tag, hn::TestBit(bits, look_up(powers, hn::ShiftRight<4>(bin))), mask.data());
        word |= std::bit_cast<std::uint64_t>(mask) << begin;
    }
    return word;
}

/// Filters whose bins are loaded together: a single one, or three or more within a tile, which is then transposed.
struct FilterGroup {
    std::span<const ColumnFilter> filters;
    StridedView<std::uint8_t> first_bins;  ///< Of the first filter's column.
};

std::vector<FilterGroup> group_filters(const BinnedMatrix& binned_matrix, std::span<const ColumnFilter> filters,
                                       std::size_t sample_count) {
    std::vector<FilterGroup> groups;
    for (auto first = filters.begin(); first != filters.end(); first += std::ssize(groups.back().filters)) {
        const auto last = std::ranges::find_if(first, filters.end(), [&](const ColumnFilter& filter) {
            return filter.column - first->column >= tile_size;
        });
        const bool is_tile = last - first >= 3;
        groups.push_back({{first, is_tile ? last : first + 1},
                          binned_matrix.get_column_bins(first->column, is_tile ? 0 : sample_count)});
    }
    return groups;
}

}  // namespace

void compute_filter_masks_kernel(const BinnedMatrix& binned_matrix, std::span<const ColumnFilter> filters,
                                 std::span<const Sample> samples, std::size_t begin, std::size_t end) {
    const std::vector<FilterGroup> groups = group_filters(binned_matrix, filters, samples.size());
    std::array<WordRows, 2> rows_by_parity;
    std::array<WordBins, tile_size> bins;
    load_word_rows(samples, begin, rows_by_parity[begin % 2]);
    for (std::size_t word = begin; word < end; ++word) {
        const WordRows& rows = rows_by_parity[word % 2];
        WordRows& next_rows = rows_by_parity[(word + 1) % 2];
        load_word_rows(samples, word + 1, next_rows);
        // The processor prefetches dense rows itself. Sparse rows are row-major, so one prefetch serves every column.
        if (const auto first_bins = groups[0].first_bins;
            (next_rows.back() - next_rows.front()) * first_bins.stride > 4096) {
#pragma GCC unroll 8
            for (const std::uint32_t row : next_rows) {
                __builtin_prefetch(&first_bins.stored(row));
            }
        }
        const std::size_t sample_count = std::min(samples.size() - word * samples_per_word, samples_per_word);
        for (const auto [group, first_bins] : groups) {
            if (group.size() > 1) {
                transpose_bins(first_bins, rows, bins);
            } else {
#pragma GCC unroll 16
                for (std::size_t index = 0; index < rows.size(); ++index) {
                    bins[0][index] = first_bins.stored(rows[index]);
                }
            }
            for (const ColumnFilter& filter : group) {
                filter.masks[word] = test_bins(filter, bins[filter.column - group[0].column]) &
                                     ~std::uint64_t{0} >> (samples_per_word - sample_count);
            }
        }
    }
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(compute_filter_masks_kernel);

ColumnFilter::ColumnFilter(std::size_t column_index, const std::bitset<BinRanges::max_bins>& selected_bins,
                           std::uint64_t* output_masks)
    : column(column_index), masks(output_masks) {
    for (std::size_t bin = 0; bin < selected_bins.size(); ++bin) {
        bit_tables[bin / 128][bin % 16] |= static_cast<unsigned>(selected_bins[bin]) << (bin / 16 % 8);
    }
}

void compute_filter_masks(const BinnedMatrix& binned_matrix, std::span<const ColumnFilter> filters,
                          std::span<const Sample> samples, std::size_t begin, std::size_t end) {
    HWY_DYNAMIC_DISPATCH(compute_filter_masks_kernel)(binned_matrix, filters, samples, begin, end);
}

}  // namespace clearwood
#endif

#include "binning/bin_table.hpp"

#include "binning/argsort.hpp"
#include "binning/bin_mapper.hpp"
#include "binning/sortable_bits.hpp"

#include <clearwood/model.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::uint32_t cell_count = 1U << 16U;
constexpr std::uint32_t sign_cell_bit = cell_count / 2;

constexpr std::uint32_t get_cell(double offset) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(offset)) >> 16U;
}

/// Returns the position of `cell` in the order of the values. The cells of negative offsets are in reverse order.
constexpr std::uint32_t get_cell_rank(std::uint32_t cell) {
    return cell ^ (cell < sign_cell_bit ? sign_cell_bit : cell_count - 1);
}

}  // namespace

std::optional<BinTable> BinTable::fit(const Column& column) {
    if (column.size() < cell_count || column.field().has_levels()) {
        return std::nullopt;
    }
    ArgSorter sorter;
    sorter.sort(column, sample_rows_evenly(column.size(), BinMapper::get_sample_size(column.size())));
    const std::size_t value_count = sorter.non_missing_count();
    if (value_count < 2 * BinRanges::max_bins || !std::isfinite(sorter.get_value(value_count / 2))) {
        return std::nullopt;
    }
    BinTable table;
    table.offset_ = 0 - sorter.get_value(value_count / 2);
    const auto get_sample_rank = [&](std::size_t index) {
        return get_cell_rank(get_cell(sorter.get_value(index) + table.offset_));
    };
    for (std::size_t index = value_count / 64; index < value_count; ++index) {
        if (get_sample_rank(index - value_count / 64) == get_sample_rank(index)) {
            return std::nullopt;
        }
    }
    // The table is filled by rank. Then its halves are rearranged into the order of the cells.
    std::vector<std::uint8_t>& bins = table.bin_by_cell_;
    bins.reserve(cell_count);
    bins.resize(get_cell_rank(get_cell(-infinity)), 0);
    const std::size_t missing_cell_count = bins.size();
    std::uint8_t bin_count = 0;
    for (std::size_t quantile = 1; quantile <= BinRanges::max_bins; ++quantile) {
        const std::size_t end = quantile < BinRanges::max_bins
                                    ? get_sample_rank(quantile * value_count / BinRanges::max_bins)
                                    : cell_count - missing_cell_count;
        if (end > bins.size()) {
            bins.resize(end, bin_count++);
        }
    }
    bins.resize(cell_count, bin_count);
    std::fill_n(bins.begin(), missing_cell_count, bin_count);
    std::ranges::reverse(bins | std::views::take(sign_cell_bit));
    std::ranges::rotate(bins, bins.begin() + sign_cell_bit);
    return table;
}

BinRanges BinTable::compute_bin_ranges() const {
    const auto get_bin = [&](std::uint64_t bits) { return bin_by_cell_[get_cell(from_sortable_bits(bits) + offset_)]; };
    BinRanges bin_ranges;
    const std::uint64_t end = to_sortable_bits(infinity) + 1;
    for (std::uint64_t begin = to_sortable_bits(-infinity); begin < end;) {
        const auto bin = static_cast<std::uint8_t>(bin_ranges.size());
        bin_ranges.min_values.push_back(from_sortable_bits(begin));
        begin = *std::ranges::upper_bound(std::views::iota(begin, end), bin, {}, get_bin);
        bin_ranges.max_values.push_back(from_sortable_bits(begin - 1));
    }
    return bin_ranges;
}

void BinTable::compute_bin_indices(const Column& column, std::size_t first_row,
                                   std::span<std::uint8_t> bin_indices) const {
    std::visit(
        [&, offset = offset_, bin_by_cell = bin_by_cell_.data()](const auto values) {
            std::size_t row = first_row;
#pragma GCC unroll 8
            for (std::uint8_t& bin : bin_indices) {
                bin = bin_by_cell[get_cell(values[row++] + offset)];
            }
        },
        column.values());
}

}  // namespace clearwood

#pragma once

#include "binning/binned_matrix.hpp"

#include <array>
#include <bitset>

namespace clearwood {

inline constexpr std::size_t samples_per_word = 64;

/// The test of one column in a `BinFilter`.
struct ColumnFilter {
    ColumnFilter(std::size_t column_index, const std::bitset<BinRanges::max_bins>& selected_bins,
                 std::uint64_t* output_masks);

    std::size_t column;
    std::uint64_t* masks;  ///< By word: which of its samples are in a selected bin.
    /// The selected bins, as two tables for a byte shuffle: bin b is bit b / 16 % 8 of element [b / 128][b % 16].
    alignas(16) std::array<std::array<std::uint8_t, 16>, 2> bit_tables{};
};

/// Fills the words [`begin`, `end`) of the masks of `filters`, of which there must be at least one.
void compute_filter_masks(const BinnedMatrix& binned_matrix, std::span<const ColumnFilter> filters,
                          std::span<const Sample> samples, std::size_t begin, std::size_t end);

}  // namespace clearwood

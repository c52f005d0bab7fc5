#pragma once

#include "binning/binned_matrix.hpp"

#include <optional>
#include <span>
#include <vector>

namespace clearwood {

/// Maps a continuous column's values to bins by one table lookup, several times as fast as the search of a `BinMapper`.
/// The table has an entry for each *cell*: the values whose offsets from the median have the same 16 high bits in
/// single precision. A bin is a run of cells, so its range is known without a pass over the values.
class BinTable {
public:
    /// Returns nothing if `column` has too few rows to amortize a table, or if one cell holds many of its values.
    [[nodiscard]] static std::optional<BinTable> fit(const Column& column);

    /// Returns adjacent ranges that cover all numbers.
    [[nodiscard]] BinRanges compute_bin_ranges() const;
    /// Fills `bin_indices` for the rows from `first_row` on. A missing value gets the index after the last bin.
    void compute_bin_indices(const Column& column, std::size_t first_row, std::span<std::uint8_t> bin_indices) const;

private:
    double offset_ = 0;  // The negated median. It is never −0, so that −0 and +0 share a cell.
    std::vector<std::uint8_t> bin_by_cell_;
};

}  // namespace clearwood

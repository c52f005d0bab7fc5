#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace clearwood {

/// A cache-sized block of rows. If the model uses input `i`, `columns[i]` points to its value in the first row.
struct RowBlock {
    static constexpr std::size_t max_rows = 256;

    const double* const* columns;
    std::size_t row_count;
    /// The distance between rows, in elements. Rule sets require 1.
    std::uint32_t row_stride = 1;
    /// If not null, replaces `columns`. Rule sets require null.
    const float* const* float_columns = nullptr;
    /// The memory of the next block, if it is contiguous. Prefetching it overlaps its transfer with work.
    std::span<const std::byte> next_input{};

    /// Returns a function that maps a column index to the value in row `index`.
    [[nodiscard]] auto get_row(std::size_t index) const {
        return [this, offset = index * row_stride](std::int32_t column) {
            return float_columns != nullptr ? float_columns[column][offset] : columns[column][offset];
        };
    }
};

}  // namespace clearwood

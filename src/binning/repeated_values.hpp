#pragma once

#include <clearwood/table.hpp>

#include <bit>
#include <cstdint>
#include <vector>

namespace clearwood {

/// The non-missing values that occur in more than one row of a column. Any other row takes two bits.
class RepeatedValues {
public:
    RepeatedValues() = default;
    explicit RepeatedValues(const Column& column);

    /// Returns the number of values, which exceeds every identifier.
    [[nodiscard]] std::size_t size() const { return value_count_; }
    [[nodiscard]] bool contains_row(std::uint32_t row) const { return (blocks_[row / 32].mask >> row % 32 & 1U) != 0; }
    /// Returns the identifier of the value of `row`, which must be repeated.
    [[nodiscard]] std::uint32_t get_id(std::uint32_t row) const {
        const auto [mask, first_index] = blocks_[row / 32];
        return ids_[first_index + std::popcount(mask & ((1U << row % 32) - 1))];
    }

private:
    struct RowBlockMask {
        std::uint32_t mask;         ///< Which of 32 rows have a repeated value.
        std::uint32_t first_index;  ///< The index in `ids_` of the first of them.
    };

    std::vector<RowBlockMask> blocks_;
    std::vector<std::uint32_t> ids_;
    std::uint32_t value_count_ = 0;
};

}  // namespace clearwood

#include "binning/repeated_values.hpp"

#include "core/uninitialized_vector.hpp"
#include "data/cell_hash.hpp"
#include "data/first_occurrences.hpp"

namespace clearwood {

RepeatedValues::RepeatedValues(const Column& column) : blocks_(column.size() / 32 + 1) {
    UninitializedVector<std::uint64_t> hashes(column.size());
    std::visit(
        [&](const auto values) {
            for (std::size_t row = 0; row < hashes.size(); ++row) {
                hashes[row] = combine_hash(0, values[row]);
            }
        },
        column.values());
    const std::uint64_t missing_hash = combine_hash(0, blank);
    const std::vector<std::uint32_t> first_rows = find_first_occurrences(hashes);
    for (std::uint32_t row = 0; row < hashes.size(); ++row) {
        if (first_rows[row] != row && hashes[row] != missing_hash) {
            for (const std::uint32_t equal_row : {row, first_rows[row]}) {
                blocks_[equal_row / 32].mask |= 1U << equal_row % 32;
            }
        }
    }
    for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
        blocks_[block].first_index = static_cast<std::uint32_t>(ids_.size());
        for (std::uint32_t mask = blocks_[block].mask; mask != 0; mask &= mask - 1) {
            const std::uint32_t row = 32 * block + std::countr_zero(mask);
            ids_.push_back(first_rows[row] == row ? value_count_++ : get_id(first_rows[row]));
        }
    }
}

}  // namespace clearwood

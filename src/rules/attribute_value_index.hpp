#pragma once

// PRISM's copy of the table. A *value* is a (column, level) pair; each column has one extra value for missing.

#include "data/dataset.hpp"
#include "rules/sparse_bitset.hpp"

#include <span>
#include <variant>

namespace clearwood {

/// Maps every cell of a categorical dataset to the index of its value. Values are ordered by column, then by level.
///
/// Rules cover scattered rows, so cache misses dominate the search. The cells are therefore stored twice, and
/// compactly: by row for counting, and by column or as one bitset per value for filtering.
class AttributeValueIndex {
public:
    AttributeValueIndex(const Dataset& dataset, std::span<const Sample> samples);

    [[nodiscard]] std::size_t size() const { return value_columns_.size(); }
    [[nodiscard]] std::size_t get_column_count() const { return column_offsets_.size() - 1; }
    [[nodiscard]] std::int32_t get_column_index(std::uint32_t value) const { return value_columns_[value]; }
    [[nodiscard]] bool has_bitset(std::uint32_t value) const { return !value_bitsets_[value].empty(); }
    [[nodiscard]] Condition make_condition(std::uint32_t value) const;

    /// Calls `visitor` with each of `sample_indices` and a span of that sample's values.
    template <class Visitor>
    void for_each_row(std::span<const std::uint32_t> sample_indices, const Visitor& visitor) const {
        const auto visit_rows = [&, column_count = get_column_count()](const auto& values) {
            constexpr std::size_t prefetch_distance = 12;
            const auto prefetch_row = [&](std::size_t index) {
                if (index < sample_indices.size() && column_count > 0) {
                    __builtin_prefetch(&values[sample_indices[index] * column_count]);
                    __builtin_prefetch(&values[sample_indices[index] * column_count + column_count - 1]);
                }
            };
            for (std::size_t index = 0; index < prefetch_distance; ++index) {
                prefetch_row(index);
            }
            for (std::size_t index = 0; index < sample_indices.size(); ++index) {
                prefetch_row(index + prefetch_distance);
                visitor(sample_indices[index],
                        std::span(values).subspan(sample_indices[index] * column_count, column_count));
            }
        };
        std::visit(visit_rows, row_major_values_);
    }

    /// Replaces `matches` by the samples of `cover` that have `value`, which must have a bitset.
    void filter_cover(const SparseBitset& cover, std::uint32_t value, SparseBitset& matches) const;

    // The following functions are for the columns without bitsets.

    /// Moves the `sample_indices` that have `value` to the front, and returns them.
    [[nodiscard]] std::span<std::uint32_t> filter_samples(std::span<std::uint32_t> sample_indices,
                                                          std::uint32_t value) const;
    /// Returns `sample_indices`, stably sorted by their value in `column`.
    [[nodiscard]] std::vector<std::uint32_t> sort_samples(std::span<const std::uint32_t> sample_indices,
                                                          std::int32_t column) const;
    /// Returns the part of a result of `sort_samples` that has `value`.
    [[nodiscard]] std::span<const std::uint32_t> find_samples(std::span<const std::uint32_t> sorted_indices,
                                                              std::uint32_t value) const;

private:
    std::vector<std::uint32_t> column_offsets_;
    std::vector<std::int32_t> value_columns_;
    std::variant<UninitializedVector<std::uint16_t>, UninitializedVector<std::uint32_t>> row_major_values_;
    std::vector<UninitializedVector<std::uint32_t>> column_major_values_;
    std::vector<std::vector<std::uint64_t>> value_bitsets_;  // Empty for a value in `column_major_values_`.
};

}  // namespace clearwood

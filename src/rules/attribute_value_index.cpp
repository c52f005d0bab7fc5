#include "rules/attribute_value_index.hpp"

#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"

#include <limits>
#include <numeric>

namespace clearwood {
namespace {

/// Up to this value count, the bitsets of a column are no larger than its array of values. A column may
/// exceed it by what the other columns leave unused.
constexpr std::size_t max_bitset_value_count = 32;

}  // namespace

AttributeValueIndex::AttributeValueIndex(const Dataset& dataset, std::span<const Sample> samples) : column_offsets_{0} {
    constexpr std::size_t bit_count = BitsetWord::bit_count;
    std::size_t spare_bitset_count = 0;
    for (const Field& field : dataset.schema.inputs) {
        spare_bitset_count += max_bitset_value_count - std::min(field.levels.size() + 1, max_bitset_value_count);
    }
    for (std::int32_t column = 0; column < std::ssize(dataset.inputs); ++column) {
        const std::size_t value_count = dataset.schema.inputs[column].levels.size() + 1;
        const std::size_t excess_count = value_count - std::min(value_count, max_bitset_value_count);
        const bool uses_bitsets = excess_count <= spare_bitset_count;
        spare_bitset_count -= uses_bitsets ? excess_count : 0;
        value_columns_.resize(size() + value_count, column);
        column_offsets_.push_back(size());
        column_major_values_.emplace_back(uses_bitsets ? 0 : samples.size());
        value_bitsets_.resize(size(), std::vector<std::uint64_t>(uses_bitsets ? samples.size() / bit_count + 1 : 0));
    }
    if (size() > std::numeric_limits<std::uint16_t>::max()) {
        row_major_values_.emplace<UninitializedVector<std::uint32_t>>();
    }
    const auto fill_rows = [&](auto& row_values, std::size_t begin, std::size_t end) {
        for (std::size_t column = 0; column < get_column_count(); ++column) {
            const auto& levels = std::get<StridedView<std::int32_t>>(dataset.inputs[column].values());
            for (std::size_t sample_index = begin; sample_index < end; ++sample_index) {
                const std::int32_t level = levels.stored(samples[sample_index].row);
                const std::uint32_t value =
                    level < 0 ? column_offsets_[column + 1] - 1 : column_offsets_[column] + level;
                row_values[sample_index * get_column_count() + column] = value;
                if (column_major_values_[column].empty()) {
                    value_bitsets_[value][sample_index / bit_count] |= std::uint64_t{1} << (sample_index % bit_count);
                } else {
                    column_major_values_[column][sample_index] = value;
                }
            }
        }
    };
    std::visit(
        [&](auto& row_values) {
            row_values.resize(samples.size() * get_column_count());
            // Blocks consist of whole words, so that no two threads write to the same one.
            parallel_for_blocks(samples.size() / bit_count + 1, 64, [&](std::size_t first_word, std::size_t end_word) {
                fill_rows(row_values, first_word * bit_count, std::min(end_word * bit_count, samples.size()));
            });
        },
        row_major_values_);
}

Condition AttributeValueIndex::make_condition(std::uint32_t value) const {
    const std::int32_t column = get_column_index(value);
    if (value + 1 == column_offsets_[column + 1]) {
        return {.column = column, .known = false, .missing = true};
    }
    return {.column = column, .levels = {static_cast<std::int32_t>(value - column_offsets_[column])}};
}

void AttributeValueIndex::filter_cover(const SparseBitset& cover, std::uint32_t value, SparseBitset& matches) const {
    const auto intersect = [bitset = value_bitsets_[value].data()](const BitsetWord& word) {
        return word.bits & bitset[word.index];
    };
    matches.clear();
    for (std::size_t begin = 0; begin < cover.size(); begin += 64) {
        const std::span block = std::span(cover).subspan(begin, std::min<std::size_t>(cover.size() - begin, 64));
        const std::uint64_t nonzero_mask =
            make_match_mask(block, [&](const BitsetWord& word) { return intersect(word) != 0; });
        for_each_set_bit(BitsetWord{0, nonzero_mask}, [&](std::size_t offset) {
            matches.emplace_back(block[offset].index, intersect(block[offset]));
        });
    }
}

std::span<std::uint32_t> AttributeValueIndex::filter_samples(std::span<std::uint32_t> sample_indices,
                                                             std::uint32_t value) const {
    const std::span column_values = column_major_values_[get_column_index(value)];
    return sample_indices.first(
        copy_matches<std::uint32_t>(sample_indices, sample_indices.data(),
                                    [&](std::uint32_t sample_index) { return column_values[sample_index] == value; }));
}

std::vector<std::uint32_t> AttributeValueIndex::sort_samples(std::span<const std::uint32_t> sample_indices,
                                                             std::int32_t column) const {
    const auto get_level = [&, values = column_major_values_[column].data(), first_value = column_offsets_[column]](
                               std::size_t index) { return values[sample_indices[index]] - first_value; };
    std::vector<std::uint32_t> offsets(column_offsets_[column + 1] - column_offsets_[column]);
    scatter_computed_keys(sample_indices.size(), get_level,
                          [&](std::size_t /*index*/, std::uint32_t level) { ++offsets[level]; });
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0U);
    std::vector<std::uint32_t> sorted_indices(sample_indices.size());
    scatter_computed_keys(sample_indices.size(), get_level, [&](std::size_t index, std::uint32_t level) {
        sorted_indices[offsets[level]++] = sample_indices[index];
    });
    return sorted_indices;
}

std::span<const std::uint32_t> AttributeValueIndex::find_samples(std::span<const std::uint32_t> sorted_indices,
                                                                 std::uint32_t value) const {
    const std::span column_values = column_major_values_[get_column_index(value)];
    return std::ranges::equal_range(sorted_indices, value, {},
                                    [&](std::uint32_t sample_index) { return column_values[sample_index]; });
}

}  // namespace clearwood

#pragma once

#include "model/row_block.hpp"

#include <clearwood/model.hpp>

#include <array>
#include <span>
#include <vector>

namespace clearwood {

/// A binary threshold test. Comparing a value with both `cuts` in one instruction gives two bits, which index
/// `entries`: 3 for `value <= cut`, 2 for `value > cut` and 0 for a missing value. The unused entry holds the column.
struct alignas(32) FlatNode {
    FlatNode(double cut, std::uint32_t column, std::array<std::uint32_t, 3> next_indices)
        : cuts{cut, infinity}, entries{next_indices[2], column, next_indices[1], next_indices[0]} {}

    [[nodiscard]] std::uint32_t get_column() const { return entries[1]; }
    /// For `value <= cut`, `value > cut` and a missing value.
    [[nodiscard]] std::array<std::uint32_t, 3> get_next_indices() const { return {entries[3], entries[2], entries[0]}; }
    [[nodiscard]] std::uint32_t get_next_index(double value) const {
        return entries[(value <= cuts[0] ? 1 : 0) + (value <= cuts[1] ? 2 : 0)];
    }

    std::array<double, 2> cuts;
    std::array<std::uint32_t, 4> entries;
};

/// Shortcuts for tests on many levels: a row goes by its level code to where several flat nodes would lead it.
struct JumpTables {
    struct Range {
        std::uint32_t offset = 0;  ///< In `targets`.
        std::uint32_t level_count = 0;
    };

    std::vector<Range> ranges;  ///< By flat node; empty if the tree has no shortcuts.
    /// Each range ends with an extra 0, for the values that have no shortcut.
    std::vector<std::uint32_t> targets{0};
};

/// Routes each row of `block` from node `root_index` to a *terminal* node, and writes the index of that node. The first
/// `terminal_count` of `nodes` are terminal, and point to themselves.
void traverse_flat_tree(std::span<const FlatNode> nodes, const JumpTables& jump_tables, std::uint32_t terminal_count,
                        std::uint32_t root_index, const RowBlock& block, std::uint32_t* terminal_indices);

}  // namespace clearwood

#include "model/flat_tree.hpp"

#include "core/scatter_loop.hpp"
#include "core/simd.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/flat_tree.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Moves each of `count` rows from its node in `node_indices` to the next. The rows' loads are independent, so their
/// cache misses overlap.
template <bool HasJumps, class Value>
HWY_INLINE void advance_rows(const FlatNode* nodes, const JumpTables& jump_tables, const Value* const* columns,
                             const std::uint32_t* row_offsets, std::size_t count, std::uint32_t* node_indices) {
    const hn::CappedTag<double, 2> tag;
    const JumpTables::Range* ranges = jump_tables.ranges.data();
    const std::uint32_t* targets = jump_tables.targets.data();
#pragma GCC unroll 8
    for (std::size_t index = 0; index < count; ++index) {
        const FlatNode& node = nodes[node_indices[index]];
        const double value = columns[node.get_column()][row_offsets[index]];
        std::uint32_t next_index = 0;
        if constexpr (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128) {
            next_index = node.get_next_index(value);
        } else {
            std::array<std::uint8_t, 8> mask{};
            hn::StoreMaskBits(tag, hn::Set(tag, value) <= hn::Load(tag, node.cuts.data()), mask.data());
            next_index = node.entries[mask[0]];
        }
        if constexpr (HasJumps) {
            // The addition leaves a level code in the low bits. A missing value gives a code beyond every range.
            const std::uint64_t code =
                std::bit_cast<std::uint64_t>(value + 0x1p52) - std::bit_cast<std::uint64_t>(0x1p52);
            const auto [offset, level_count] = ranges[node_indices[index]];
            const std::uint32_t target = targets[offset + std::min<std::uint64_t>(code, level_count)];
            next_index = target | (next_index & -static_cast<std::uint32_t>(target == 0));
        }
        node_indices[index] = next_index;
    }
}

HWY_INLINE std::size_t count_below(std::span<const std::uint32_t> values, std::uint32_t limit) {
    const hn::ScalableTag<std::uint32_t> tag;
    std::size_t below_count = 0;
    std::size_t index = 0;
    for (; index + hn::Lanes(tag) <= values.size(); index += hn::Lanes(tag)) {
        below_count += hn::CountTrue(tag, hn::LoadU(tag, &values[index]) < hn::Set(tag, limit));
    }
    for (; index < values.size(); ++index) {
        below_count += values[index] < limit ? 1 : 0;
    }
    return below_count;
}

}  // namespace

// A finished row loops on its terminal node and is removed only every few steps, because a store whose address depends
// on a pending load would stall the loads after it.
void traverse_flat_tree_kernel(std::span<const FlatNode> nodes, const JumpTables& jump_tables,
                               std::uint32_t terminal_count, std::uint32_t root_index, const RowBlock& block,
                               std::uint32_t* terminal_indices) {
    constexpr int steps_per_compaction = 4;
    constexpr std::size_t rows_per_prefetch = 32;
    std::array<std::uint32_t, RowBlock::max_rows> rows;
    std::array<std::uint32_t, RowBlock::max_rows> row_offsets;
    std::array<std::uint32_t, RowBlock::max_rows> node_indices;
    std::size_t active_count = block.row_count;
    for (std::uint32_t row = 0, row_stride = block.row_stride; row < active_count; ++row) {
        rows[row] = row;
        row_offsets[row] = row * row_stride;
        node_indices[row] = root_index;
    }
    std::size_t prefetch_offset = 0;
    while (true) {
        const std::size_t finished_count = count_below(std::span(node_indices).first(active_count), terminal_count);
        if (finished_count == active_count) {
            break;
        }
        if (finished_count > 0) {
            for (std::size_t index = 0, end = std::exchange(active_count, 0); index < end; ++index) {
                const std::uint32_t row = rows[index];
                const std::uint32_t node_index = terminal_indices[row] = node_indices[index];
                rows[active_count] = row;
                row_offsets[active_count] = row_offsets[index];
                node_indices[active_count] = node_index;
                active_count += node_index < terminal_count ? 0 : 1;
            }
        }
        for (int step = 0; step < steps_per_compaction; ++step) {
            for (std::size_t begin = 0; begin < active_count; begin += rows_per_prefetch) {
                for (int line = 0; line < 5 && prefetch_offset < block.next_input.size();
                     ++line, prefetch_offset += 64) {
                    __builtin_prefetch(&block.next_input[prefetch_offset]);
                }
                const std::size_t count = std::min(rows_per_prefetch, active_count - begin);
                const auto advance = [&](const auto* columns) HWY_ATTR {
                    jump_tables.ranges.empty() ? advance_rows<false>(nodes.data(), jump_tables, columns,
                                                                     &row_offsets[begin], count, &node_indices[begin])
                                               : advance_rows<true>(nodes.data(), jump_tables, columns,
                                                                    &row_offsets[begin], count, &node_indices[begin]);
                };
                block.float_columns != nullptr ? advance(block.float_columns) : advance(block.columns);
            }
        }
    }
    scatter_keys(rows.data(), active_count,
                 [&](std::size_t index, std::uint32_t row) { terminal_indices[row] = node_indices[index]; });
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(traverse_flat_tree_kernel);

void traverse_flat_tree(std::span<const FlatNode> nodes, const JumpTables& jump_tables, std::uint32_t terminal_count,
                        std::uint32_t root_index, const RowBlock& block, std::uint32_t* terminal_indices) {
    HWY_DYNAMIC_DISPATCH(traverse_flat_tree_kernel)(nodes, jump_tables, terminal_count, root_index, block,
                                                    terminal_indices);
}

}  // namespace clearwood
#endif

#include "local/sorted_kernels.hpp"

#include "core/simd.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "local/sorted_kernels.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little, "the kernels load pairs of integers as one lane");

/// For each mask of up to eight lanes, the indices of its true lanes. With GCC, Highway 1.0's `CompressStore` copies
/// its own table to the stack on every call.
constexpr auto true_lanes_by_mask = [] {
    std::array<std::array<std::int32_t, 8>, 256> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
        for (unsigned bits = mask, count = 0; bits != 0; bits &= bits - 1) {
            table[mask][count++] = std::countr_zero(bits);
        }
    }
    return table;
}();

/// Appends the entries whose `index` is present. It stores a whole vector.
template <class Tag>
HWY_INLINE void append_entries(Tag tag, hn::Vec<Tag> rank, hn::Vec<Tag> index, RankedIndex*& output) {
    std::array<std::uint8_t, 8> mask{};
    hn::StoreMaskBits(tag, index != hn::Set(tag, absent_sample_index), mask.data());
    hn::StoreU(hn::TableLookupLanes(rank | index, hn::SetTableIndices(tag, true_lanes_by_mask[mask[0]].data())), tag,
               output);
    output += hwy::PopCount(mask[0]);
}

/// Partitions `entries` from `index` on, while a batch of `VectorCount` vectors remains. A batch is loaded before its
/// first store (see core/scatter_loop.hpp), so in place it overwrites only entries that it has read.
template <std::size_t VectorCount, class Tag>
HWY_INLINE void partition_batches(Tag tag, std::span<const RankedIndex> entries, std::size_t& index,
                                  const ChildIndices* child_indices, std::array<RankedIndex*, 2>& outputs) {
    const auto index_mask = hn::Set(tag, 0xFFFF);
    while (index + VectorCount * hn::Lanes(tag) <= entries.size()) {
        std::array<hn::Vec<Tag>, VectorCount> ranks;
        std::array<hn::Vec<Tag>, VectorCount> indices;
#pragma GCC unroll 4
        for (std::size_t vector = 0; vector < VectorCount; ++vector, index += hn::Lanes(tag)) {
            const auto entry = hn::LoadU(tag, &entries[index]);
            ranks[vector] = hn::AndNot(index_mask, entry);
            indices[vector] = hn::GatherIndex(tag, reinterpret_cast<const std::uint32_t*>(child_indices),
                                              hn::BitCast(hn::RebindToSigned<Tag>(), entry & index_mask));
        }
#pragma GCC unroll 4
        for (std::size_t vector = 0; vector < VectorCount; ++vector) {
            append_entries(tag, ranks[vector], indices[vector] & index_mask, outputs[0]);
            if (outputs[1] != nullptr) {
                append_entries(tag, ranks[vector], hn::ShiftRight<16>(indices[vector]), outputs[1]);
            }
        }
    }
}

/// Scans the cuts of `entries`. The left child of each also has the last `left_tail_count` entries.
HWY_INLINE float scan_cut_scores(std::span<const RankedIndex> entries, std::span<const std::int64_t> prefix_sums,
                                 std::size_t left_tail_count, float min_child_weight) {
    const hn::ScalableTag<float> tag;
    const hn::RebindToSigned<decltype(tag)> int_tag;
    const auto* ranks = reinterpret_cast<const std::int32_t*>(entries.data());
    const std::size_t cut_count = entries.size() - left_tail_count - 1;
    // Each sample adds at most one step for rounding and one for a carry; single precision adds the constant.
    const auto max_error = hn::Set(tag, static_cast<float>(2 * entries.size() + 256));
    const auto square_excess = [&](auto excess)
                                   HWY_ATTR { return (hn::Abs(excess) + max_error) * (hn::Abs(excess) + max_error); };
    auto max_score = hn::Zero(tag);
    for (std::size_t index = 0; index < cut_count; index += hn::Lanes(tag)) {
        const auto load_sums = [&](const std::int64_t* sums) HWY_ATTR {
            auto first = hn::Zero(int_tag);
            auto second = hn::Zero(int_tag);
            hn::LoadInterleaved2(int_tag, reinterpret_cast<const std::int32_t*>(sums + index), first, second);
            if (left_tail_count > 0) {
                const auto tail = std::bit_cast<TermPair>(sums[entries.size() - 1] - sums[cut_count]);
                first = first + hn::Set(int_tag, tail.first);
                second = second + hn::Set(int_tag, tail.second);
            }
            return std::pair(hn::ConvertTo(tag, first), hn::ConvertTo(tag, second));
        };
        const auto [excess, left_weight] = load_sums(prefix_sums.data());
        auto sum_of_squares = square_excess(excess);
        for (std::size_t offset = entries.size(); offset < prefix_sums.size(); offset += entries.size()) {
            const auto [first, second] = load_sums(&prefix_sums[offset]);
            sum_of_squares = sum_of_squares + square_excess(first) + square_excess(second);
        }
        const auto score = sum_of_squares / (hn::Max(left_weight - max_error, hn::Set(tag, min_child_weight)) *
                                             hn::Max(hn::Set(tag, TermPair::total) - max_error - left_weight,
                                                     hn::Set(tag, min_child_weight)));
        const auto is_cut = hn::And(hn::ShiftRight<16>(hn::LoadU(int_tag, ranks + index) ^
                                                       hn::LoadU(int_tag, ranks + index + 1)) != hn::Zero(int_tag),
                                    hn::FirstN(int_tag, cut_count - index));
        max_score = hn::Max(max_score, hn::IfThenElseZero(hn::RebindMask(tag, is_cut), score));
    }
    return hn::GetLane(hn::MaxOfLanes(tag, max_score));
}

}  // namespace

void partition_ranked_indices_kernel(std::span<const std::span<const RankedIndex>> runs,
                                     const ChildIndices* child_indices, std::array<RankedIndex*, 2> outputs) {
    const hn::CappedTag<RankedIndex, 8> tag;
    for (const auto run : runs) {
        std::size_t index = 0;
        partition_batches<4>(tag, run, index, child_indices, outputs);
        partition_batches<1>(tag, run, index, child_indices, outputs);
        partition_batches<1>(hn::CappedTag<RankedIndex, 1>(), run, index, child_indices, outputs);
    }
}

float compute_max_cut_score_kernel(std::span<const RankedIndex> entries, std::span<const TermPair> terms,
                                   float min_child_weight, std::int64_t* HWY_RESTRICT prefix_sums) {
    std::int64_t* output = prefix_sums;
    for (std::size_t offset = 0; offset < terms.size(); offset += entries.size()) {
        // One 64-bit addition sums both terms. A negative first term carries one step into the second.
        std::int64_t sum = 0;
#pragma GCC unroll 4
        for (const RankedIndex entry : entries) {
            *output++ = sum += std::bit_cast<std::int64_t>(terms[offset + get_sample_index(entry)]);
        }
    }
    return bound_cut_scores(entries, [&](std::size_t left_tail_count) HWY_ATTR {
        return scan_cut_scores(entries, {prefix_sums, output}, left_tail_count, min_child_weight);
    });
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(partition_ranked_indices_kernel);
HWY_EXPORT(compute_max_cut_score_kernel);

void partition_ranked_indices(std::span<const std::span<const RankedIndex>> runs, const ChildIndices* child_indices,
                              std::array<RankedIndex*, 2> outputs) {
    HWY_DYNAMIC_DISPATCH(partition_ranked_indices_kernel)(runs, child_indices, outputs);
}

float compute_max_cut_score(std::span<const RankedIndex> entries, std::span<const TermPair> terms,
                            float min_child_weight, std::int64_t* scratch) {
    return HWY_DYNAMIC_DISPATCH(compute_max_cut_score_kernel)(entries, terms, min_child_weight, scratch);
}

}  // namespace clearwood
#endif

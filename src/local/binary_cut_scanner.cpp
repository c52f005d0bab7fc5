#include "local/binary_cut_scanner.hpp"

#include "core/simd.hpp"
#include "local/sorted_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "local/binary_cut_scanner.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// For each mask of up to eight lanes, the number of true lanes up to each one.
alignas(32) constexpr auto prefix_counts_by_mask = [] {
    std::array<std::array<float, 8>, 256> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
        for (unsigned lane = 0; lane < 8; ++lane) {
            table[mask][lane] = static_cast<float>(std::popcount(mask & ((2U << lane) - 1)));
        }
    }
    return table;
}();

}  // namespace

/// Scans the cuts of `entries`. The left child of each also has the last `left_tail_count` entries.
float scan_binary_cuts_kernel(const BinaryCutScanner::Tables& tables, std::span<const RankedIndex> entries,
                              std::size_t left_tail_count) {
    const hn::CappedTag<float, 8> tag;
    const hn::RebindToSigned<decltype(tag)> int_tag;
    const auto* entry_bits = reinterpret_cast<const std::int32_t*>(entries.data());
    const auto index_mask = hn::Set(int_tag, 0xFFFF);
    const auto first_class_end = hn::Set(int_tag, static_cast<std::int32_t>(tables.first_class_count));
    const auto max_error = hn::Set(tag, 0x1p-22F * static_cast<float>(entries.size()));  // Of an expected count.
    const float* expected_counts = &tables.expected_counts[left_tail_count];
    const float* inverse_products = &tables.inverse_products[left_tail_count];
    std::uint32_t tail_class_count = 0;
    for (const RankedIndex entry : entries.last(left_tail_count)) {
        tail_class_count += get_sample_index(entry) < tables.first_class_count ? 1 : 0;
    }
    auto preceding_count = hn::Set(tag, static_cast<float>(tail_class_count));
    auto max_score = hn::Zero(tag);
    for (std::size_t index = 0; index + left_tail_count + 1 < entries.size(); index += hn::Lanes(tag)) {
        const auto entry = hn::LoadU(int_tag, entry_bits + index);
        std::array<std::uint8_t, 8> mask{};
        hn::StoreMaskBits(int_tag, (entry & index_mask) < first_class_end, mask.data());
        const std::array<float, 8>& prefix_counts = prefix_counts_by_mask[mask[0]];
        const auto count = preceding_count + hn::Load(tag, prefix_counts.data());
        preceding_count = preceding_count + hn::Set(tag, prefix_counts.back());
        const auto excess = hn::Abs(count - hn::LoadU(tag, expected_counts + index)) + max_error;
        const auto is_tie = (entry | index_mask) == (hn::LoadU(int_tag, entry_bits + index + 1) | index_mask);
        max_score = hn::Max(max_score, hn::IfThenZeroElse(hn::RebindMask(tag, is_tie),
                                                          excess * excess * hn::LoadU(tag, inverse_products + index)));
    }
    return hn::GetLane(hn::MaxOfLanes(tag, max_score));
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(scan_binary_cuts_kernel);

void BinaryCutScanner::assign(std::size_t sample_count, std::size_t first_class_count, std::size_t min_child_count) {
    tables_.first_class_count = static_cast<std::uint32_t>(first_class_count);
    tables_.expected_counts.resize(sample_count + sorted_kernel_padding);
    tables_.inverse_products.assign(sample_count + sorted_kernel_padding, 0);
    const auto total_count = static_cast<float>(sample_count);
    const float proportion = static_cast<float>(first_class_count) / total_count;
    for (std::size_t left_count = min_child_count; left_count + min_child_count <= sample_count; ++left_count) {
        const auto count = static_cast<float>(static_cast<std::int32_t>(left_count));
        tables_.expected_counts[left_count - 1] = proportion * count;
        tables_.inverse_products[left_count - 1] = 1 / (count * (total_count - count));
    }
}

float BinaryCutScanner::compute_max_score(std::span<const RankedIndex> entries) const {
    return bound_cut_scores(entries, [&](std::size_t left_tail_count) {
        return HWY_DYNAMIC_DISPATCH(scan_binary_cuts_kernel)(tables_, entries, left_tail_count);
    });
}

}  // namespace clearwood
#endif

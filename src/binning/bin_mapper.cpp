#include "binning/bin_mapper.hpp"

#include "binning/argsort.hpp"
#include "binning/binned_matrix.hpp"
#include "core/scatter_loop.hpp"
#include "core/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "binning/bin_mapper.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ValueTile = BinMapper::ValueTile;

/// Counts the edges that are at most `key` among the 16 at `edge_block`.
HWY_INLINE std::size_t count_at_or_below(const float* edge_block, float key) {
    const hn::CappedTag<float, 16> tag;
    std::size_t count = 0;
    for (std::size_t offset = 0; offset < 16; offset += hn::Lanes(tag)) {
        count += hn::CountTrue(tag, hn::Load(tag, edge_block + offset) <= hn::Set(tag, key));
    }
    return count;
}

}  // namespace

void compute_bin_indices_kernel(const BinMapper::Edges& edges, std::size_t missing_bin, const ValueTile& values,
                                std::span<std::uint8_t> bin_indices) {
    alignas(64) std::array<float, std::tuple_size_v<ValueTile>> keys;
    for (std::size_t index = 0; index < keys.size(); ++index) {
        keys[index] = static_cast<float>(values[index] - edges.center);
    }
    // The coarse search compares a vector of keys with each edge. Comparisons with NaN are false, so a missing value
    // counts no edges at either level.
    const hn::ScalableTag<float> tag;
    const hn::RebindToSigned<decltype(tag)> int_tag;
    alignas(64) std::array<std::int32_t, keys.size()> block_starts;
    for (std::size_t index = 0; index < bin_indices.size(); index += hn::Lanes(tag)) {
        const auto key = hn::Load(tag, &keys[index]);
        auto block = hn::Zero(int_tag);
#pragma GCC unroll 16
        for (const float edge : edges.coarse) {
            block = block - hn::BitCast(int_tag, hn::VecFromMask(tag, hn::Set(tag, edge) <= key));
        }
        hn::Store(hn::IfThenElse(hn::RebindMask(int_tag, hn::IsNaN(key)),
                                 hn::Set(int_tag, static_cast<int>(missing_bin)), hn::ShiftLeft<4>(block)),
                  int_tag, &block_starts[index]);
    }
#pragma GCC unroll 4
    for (std::size_t index = 0; index < bin_indices.size(); ++index) {
        const auto block_start = static_cast<std::uint32_t>(block_starts[index]);
        bin_indices[index] =
            static_cast<std::uint8_t>(block_start + count_at_or_below(&edges.fine[block_start & ~15U], keys[index]));
    }
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(compute_bin_indices_kernel);

namespace {

struct KeyCount {
    float key;
    std::size_t count;
};

/// Starts a new bin once the current one has `min_bin_size` samples. A key that occurs at least `frequent_count` times
/// gets its own bin.
std::vector<float> compute_bin_edges(const std::vector<KeyCount>& key_counts, std::size_t min_bin_size,
                                     std::size_t frequent_count) {
    std::vector<float> edges;
    std::size_t bin_size = min_bin_size;
    for (const KeyCount& key_count : key_counts) {
        if (bin_size >= min_bin_size || key_count.count >= frequent_count) {
            edges.push_back(key_count.key);
            bin_size = 0;
        }
        bin_size += key_count.count;
        if (key_count.count >= frequent_count) {
            edges.push_back(std::nextafter(key_count.key, HUGE_VALF));
            bin_size = 0;
        }
    }
    return edges;
}

}  // namespace

Samples sample_rows_evenly(std::size_t row_count, std::size_t sample_count) {
    Samples samples(sample_count);
    std::uint32_t phase = 0;
    for (Sample& sample : samples) {
        phase += 0x9E3779B9U;
        sample = {
            .row = static_cast<std::uint32_t>((phase * std::uint64_t{row_count}) >> 32U), .label = 0, .weight = 1};
    }
    return samples;
}

BinMapper::BinMapper(const Column& column, std::span<const Sample> samples) {
    if (column.field().has_levels() && column.field().levels.size() <= BinRanges::max_bins) {
        bin_count_ = column.field().levels.size();
        has_bin_per_level_ = true;
        return;
    }
    thread_local ArgSorter sorter;
    sorter.sort(column, samples);
    const std::size_t non_missing_count = sorter.non_missing_count();
    edges_.center = non_missing_count > 0 && std::isfinite(sorter.get_value(non_missing_count / 2))
                        ? sorter.get_value(non_missing_count / 2)
                        : 0;
    std::vector<KeyCount> key_counts;
    for (std::size_t rank = 0; rank < non_missing_count; ++rank) {
        const auto key = static_cast<float>(sorter.get_value(rank) - edges_.center);
        if (key_counts.empty() || key_counts.back().key != key) {
            key_counts.push_back({key, 0});
        }
        ++key_counts.back().count;
    }
    std::vector<float> edges;
    for (std::size_t min_bin_size =
             key_counts.size() < 2 * BinRanges::max_bins ? 1 : key_counts.size() / BinRanges::max_bins;
         ; min_bin_size += min_bin_size / 16 + 1) {
        edges = compute_bin_edges(key_counts, min_bin_size, non_missing_count / 32 + 1);
        if (edges.size() < BinRanges::max_bins) {
            break;
        }
    }
    bin_count_ = edges.size() + 1;
    edges_.fine.fill(std::numeric_limits<float>::quiet_NaN());
    std::ranges::copy(edges, edges_.fine.begin());
    for (std::size_t block = 0; block < edges_.coarse.size(); ++block) {
        edges_.coarse[block] = edges_.fine[16 * block + 15];
    }
}

void BinMapper::compute_bin_indices(const Column& column, std::size_t first_row, std::span<std::uint8_t> bin_indices,
                                    BinMinMax& bin_min_max) const {
    if (!has_bin_per_level_) {
        ValueTile values{};
        for (std::size_t begin = 0; begin < bin_indices.size(); begin += values.size()) {
            const auto tile = std::span(values).first(std::min(values.size(), bin_indices.size() - begin));
            std::visit(
                [&](const auto source) {
                    std::size_t row = first_row + begin;
#pragma GCC unroll 4
                    for (double& value : tile) {
                        value = source[row++];
                    }
                },
                column.values());
            HWY_DYNAMIC_DISPATCH(compute_bin_indices_kernel)(edges_, bin_count_, values,
                                                             bin_indices.subspan(begin, tile.size()));
            scatter_keys(&bin_indices[begin], tile.size(),
                         [&](std::size_t index, std::size_t bin) { bin_min_max[bin].add(tile[index]); });
        }
        return;
    }
    const auto level_codes = std::get<StridedView<std::int32_t>>(column.values());
    const auto missing_bin = static_cast<std::uint32_t>(bin_count_);
    for (std::size_t row = 0; row < bin_indices.size(); ++row) {
        bin_indices[row] = static_cast<std::uint8_t>(
            std::min(static_cast<std::uint32_t>(level_codes.stored(first_row + row)), missing_bin));
    }
    for (std::size_t level = 0; level < bin_count_; ++level) {
        bin_min_max[level].add(static_cast<double>(level));
    }
}

}  // namespace clearwood
#endif

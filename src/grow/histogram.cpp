#include "grow/histogram.hpp"

#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"
#include "core/simd.hpp"

#include <mutex>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grow/histogram.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace clearwood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using PaddedMoments = std::array<double, Histogram::doubles_per_regression_bin>;

/// Prefetches the bins of `column_count` columns for the sample at `index`, or for the last one if that is past the
/// end. Returns the sample's row.
HWY_INLINE std::uint32_t prefetch_row_bins(const BinnedMatrix& binned_matrix, std::size_t first_column,
                                           std::size_t column_count, std::span<const Sample> samples,
                                           std::size_t index) {
    const std::uint32_t row = samples[std::min(index, samples.size() - 1)].row;
    __builtin_prefetch(binned_matrix.get_row_bins(row) + first_column);
    __builtin_prefetch(binned_matrix.get_row_bins(row) + first_column + column_count - 1);
    return row;
}

/// Adds each row's `moments` to its bins in `GroupSize` columns at a time, from `column` on, while so many remain.
/// `tile_bins` is row-major.
template <std::size_t GroupSize>
HWY_INLINE void accumulate_column_groups(std::span<const PaddedMoments> moments, const std::uint8_t* tile_bins,
                                         std::span<const std::uint32_t> bin_offsets, std::size_t& column,
                                         double* sums) {
    constexpr std::size_t bin_size = Histogram::doubles_per_regression_bin;
    const hn::CappedTag<double, bin_size> tag;
    for (; column + GroupSize <= bin_offsets.size(); column += GroupSize) {
        std::array<std::size_t, GroupSize> group_offsets;
        std::copy_n(&bin_offsets[column], GroupSize, group_offsets.begin());
        for (const std::uint8_t* row_bins = tile_bins + column; const PaddedMoments& row_moments : moments) {
            std::array<double*, GroupSize> bin_sums;  // Computed before the first store; see core/scatter_loop.hpp.
#pragma GCC unroll 4
            for (std::size_t index = 0; index < GroupSize; ++index) {
                bin_sums[index] = sums + bin_size * (group_offsets[index] + row_bins[index]);
            }
            for (std::size_t channel = 0; channel < moment_channel_count; channel += hn::Lanes(tag)) {
                const auto terms = hn::LoadU(tag, &row_moments[channel]);
#pragma GCC unroll 4
                for (double* sum : bin_sums) {
                    hn::StoreU(hn::LoadU(tag, sum + channel) + terms, tag, sum + channel);
                }
            }
            row_bins += bin_offsets.size();
        }
    }
}

}  // namespace

/// Adds the moments of `samples` to `sums`. `bin_offsets` has an element for each of the consecutive columns from
/// `first_column`. The rows are gathered by tiles, so that each pass updates only as many sums as fit in the L1 cache.
void accumulate_moments_kernel(const BinnedMatrix& binned_matrix, std::size_t first_column,
                               std::span<const std::uint32_t> bin_offsets, const StatisticsEncoding& encoding,
                               std::span<const Sample> samples, std::span<const double> targets, double* sums) {
    constexpr std::size_t tile_rows = 1024;
    const std::size_t column_count = bin_offsets.size();
    alignas(64) std::array<PaddedMoments, tile_rows> moments;
    UninitializedVector<std::uint8_t> tile_bins(std::min(tile_rows, samples.size()) * column_count);
    for (std::size_t begin = 0; begin < samples.size(); begin += tile_rows) {
        const std::span tile_moments = std::span(moments).first(std::min(tile_rows, samples.size() - begin));
        for (std::size_t index = 0; index < tile_moments.size(); ++index) {
            __builtin_prefetch(
                &targets[prefetch_row_bins(binned_matrix, first_column, column_count, samples, begin + index + 24)]);
            const Sample sample = samples[begin + index];
            const auto [weight, sum, square] = encoding.compute_moments(sample.weight, targets[sample.row]);
            tile_moments[index] = {weight, sum, square, 0};
            std::copy_n(binned_matrix.get_row_bins(sample.row) + first_column, column_count,
                        &tile_bins[index * column_count]);
        }
        std::size_t column = 0;
        accumulate_column_groups<4>(tile_moments, tile_bins.data(), bin_offsets, column, sums);
        accumulate_column_groups<1>(tile_moments, tile_bins.data(), bin_offsets, column, sums);
    }
}

/// Adds the weight of each of `samples` to the sums of its class, which are `class_stride` apart.
void accumulate_weights_kernel(const BinnedMatrix& binned_matrix, std::size_t first_column,
                               std::span<const std::uint32_t> bin_offsets, std::span<const Sample> samples,
                               std::size_t class_stride, double* HWY_RESTRICT sums) {
    for (std::size_t index = 0; index < samples.size(); ++index) {
        prefetch_row_bins(binned_matrix, first_column, bin_offsets.size(), samples, index + 12);
        const Sample sample = samples[index];
        const std::uint8_t* row_bins = binned_matrix.get_row_bins(sample.row) + first_column;
        double* class_sums = sums + sample.label * class_stride;
#pragma GCC unroll 4
        for (std::size_t column = 0; column < bin_offsets.size(); ++column) {
            class_sums[bin_offsets[column] + row_bins[column]] += sample.weight;
        }
    }
}

/// Adds the samples of weight 1 to `counts`, whose index is `label * bin_count + bin`, and appends the others to
/// `weighted_samples`. `bin_offsets` is padded to a whole vector. Integer increments take half the time of the
/// additions in `accumulate_weights_kernel`.
void count_kernel(const BinnedMatrix& binned_matrix, std::size_t first_column,
                  std::span<const std::uint32_t> bin_offsets, std::span<const Sample> samples, std::uint32_t bin_count,
                  std::uint32_t* counts, Samples& weighted_samples) {
    constexpr std::size_t tile_rows = 16;
    const hn::CappedTag<std::uint32_t, 8> tag;
    const hn::Rebind<std::uint8_t, decltype(tag)> byte_tag;
    const std::size_t column_count = bin_offsets.size();
    UninitializedVector<std::uint32_t> indices(tile_rows * column_count + hn::Lanes(tag));
    for (std::size_t begin = 0; begin < samples.size(); begin += tile_rows) {
        std::uint32_t* end = indices.data();
        for (const Sample& sample : samples.subspan(begin, std::min(tile_rows, samples.size() - begin))) {
            prefetch_row_bins(binned_matrix, first_column, column_count, samples,
                              &sample - samples.data() + 2 * tile_rows);
            if (sample.weight != 1) {
                weighted_samples.push_back(sample);
                continue;
            }
            const std::uint8_t* row_bins = binned_matrix.get_row_bins(sample.row) + first_column;
            const auto class_offset = hn::Set(tag, sample.label * bin_count);
            for (std::size_t column = 0; column < column_count; column += hn::Lanes(tag)) {
                hn::StoreU(hn::PromoteTo(tag, hn::LoadU(byte_tag, row_bins + column)) +
                               hn::LoadU(tag, bin_offsets.data() + column) + class_offset,
                           tag, end + column);
            }
            end += column_count;
        }
        scatter_keys(indices.data(), end - indices.data(),
                     [counts](std::size_t /*position*/, std::uint32_t index) { ++counts[index]; });
    }
}

void add_kernel(std::span<double> sums, const double* other, double sign) {
    const hn::ScalableTag<double> tag;
    std::size_t index = 0;
    for (; index + hn::Lanes(tag) <= sums.size(); index += hn::Lanes(tag)) {
        hn::StoreU(hn::LoadU(tag, &sums[index]) + hn::LoadU(tag, other + index) * hn::Set(tag, sign), tag,
                   &sums[index]);
    }
    for (; index < sums.size(); ++index) {
        sums[index] += other[index] * sign;
    }
}

}  // namespace clearwood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace clearwood {

HWY_EXPORT(accumulate_moments_kernel);
HWY_EXPORT(accumulate_weights_kernel);
HWY_EXPORT(count_kernel);
HWY_EXPORT(add_kernel);

std::vector<ColumnBlock> make_column_blocks(std::span<const BinRanges> bin_ranges, std::size_t max_bin_count) {
    std::vector<ColumnBlock> blocks(1);
    for (std::size_t column = 0; column < bin_ranges.size(); ++column) {
        if (blocks.back().bin_count() >= max_bin_count) {
            blocks.push_back({.first_column = column});
        }
        blocks.back().bin_offsets.push_back(
            static_cast<std::uint32_t>(blocks.back().bin_count() + bin_ranges[column].size() + 1));
    }
    return blocks;
}

Histogram::Histogram(const ColumnBlock& block, const StatisticsEncoding& encoding)
    : block_(&block), encoding_(encoding), sums_(block.bin_count() * get_doubles_per_bin(encoding)) {
    std::ranges::fill(sums_, 0.0);
}

void Histogram::add(const Histogram& other, double sign) {
    HWY_DYNAMIC_DISPATCH(add_kernel)(sums_, other.sums_.data(), sign);
}

void Histogram::add_samples(const BinnedMatrix& binned_matrix, std::span<const Sample> samples,
                            std::span<const double> targets) {
    // Parallelize over rows only if each thread gets enough of them to amortize a private histogram.
    const std::size_t task_count =
        std::min(get_thread_count(), samples.size() / (4096 * get_doubles_per_bin(encoding_)));
    if (task_count < 2 || sums_.size() > (std::size_t{1} << 18U)) {
        accumulate_columns(binned_matrix, samples, targets);
        return;
    }
    std::mutex mutex;
    parallel_for_blocks(samples.size(), ceil_div(samples.size(), task_count), [&](std::size_t begin, std::size_t end) {
        Histogram partial_histogram(*block_, encoding_);
        partial_histogram.accumulate_columns(binned_matrix, samples.subspan(begin, end - begin), targets);
        const std::scoped_lock lock(mutex);
        add(partial_histogram, 1);
    });
}

/// Each pass over `samples` covers as many columns as have sums that fit in cache.
void Histogram::accumulate_columns(const BinnedMatrix& binned_matrix, std::span<const Sample> samples,
                                   std::span<const double> targets) {
    const std::size_t pass_count = ceil_div(sums_.size(), 40960);
    const std::size_t columns_per_pass = std::max<std::size_t>(ceil_div(block_->size(), pass_count), 8);
    parallel_for_blocks(block_->size(), columns_per_pass, [&](std::size_t begin, std::size_t end) {
        const auto bin_offsets = std::span(block_->bin_offsets).subspan(begin, end - begin);
        const std::size_t first_column = block_->first_column + begin;
        if (encoding_.class_count == 0) {
            HWY_DYNAMIC_DISPATCH(accumulate_moments_kernel)
            (binned_matrix, first_column, bin_offsets, encoding_, samples, targets, sums_.data());
            return;
        }
        const std::optional<Samples> weighted_samples = count_unit_samples(binned_matrix, samples, begin, end);
        HWY_DYNAMIC_DISPATCH(accumulate_weights_kernel)
        (binned_matrix, first_column, bin_offsets, weighted_samples ? *weighted_samples : samples, channel_stride(),
         sums_.data());
    });
}

/// Adds the samples of weight 1 to the block's columns [`begin`, `end`), and returns the others. Does nothing unless
/// such samples are common, as the middle one indicates, and numerous enough to amortize a pass over the bins.
std::optional<Samples> Histogram::count_unit_samples(const BinnedMatrix& binned_matrix, std::span<const Sample> samples,
                                                     std::size_t begin, std::size_t end) {
    const std::uint32_t first_bin = block_->bin_offsets[begin];
    const std::uint32_t bin_count = block_->bin_offsets[end] - first_bin;
    const std::size_t class_count = encoding_.class_count;
    if (samples.size() < 64 || samples.size() * (end - begin) < 2 * class_count * bin_count ||
        samples[samples.size() / 2].weight != 1) {
        return std::nullopt;
    }
    std::vector<std::uint32_t> padded_offsets(end - begin + 8);
    std::transform(&block_->bin_offsets[begin], &block_->bin_offsets[end], padded_offsets.begin(),
                   [&](std::uint32_t offset) { return offset - first_bin; });
    std::vector<std::uint32_t> counts(class_count * bin_count);
    Samples weighted_samples;
    HWY_DYNAMIC_DISPATCH(count_kernel)
    (binned_matrix, block_->first_column + begin, std::span(padded_offsets).first(end - begin), samples, bin_count,
     counts.data(), weighted_samples);
    for (std::size_t label = 0; label < class_count; ++label) {
        double* class_sums = &sums_[label * channel_stride() + first_bin];
        std::transform(class_sums, class_sums + bin_count, &counts[label * bin_count], class_sums, std::plus{});
    }
    return weighted_samples;
}

}  // namespace clearwood
#endif

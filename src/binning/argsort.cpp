#include "binning/argsort.hpp"

#include "binning/position_keys.hpp"
#include "binning/radix_sort.hpp"
#include "binning/sortable_bits.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace clearwood {

void gather_values(const Column& column, std::span<const Sample> samples, double* values) {
    std::visit(
        [&](const auto source) {
            std::ranges::transform(samples, values, [&](const Sample& sample) { return source[sample.row]; });
        },
        column.values());
}

void ArgSorter::sort(const Column& column, std::span<const Sample> samples) {
    gathered_values_.resize(samples.size());
    gather_values(column, samples, gathered_values_.data());
    sort(gathered_values_);
}

void ArgSorter::sort(std::span<const double> values) {
    values_ = values;
    indices_.resize(values.size());
    const auto [min_value, max_value, non_missing_count] = summarize_values(values);
    non_missing_count_ = non_missing_count;
    if (non_missing_count == values.size() && std::ranges::is_sorted(values)) {
        std::iota(indices_.begin(), indices_.end(), 0);
    } else if (values.size() > 16384 || !sort_by_position(min_value, max_value)) {
        sort_by_bits();
    }
}

/// Radix sort by each value's quantized position in the range, finished by insertion sort: about three times as fast as
/// a comparison sort. Returns false if the range is not finite, or if the values are so clustered that insertion needs
/// too many moves.
bool ArgSorter::sort_by_position(double min_value, double max_value) {
    const std::size_t count = values_.size();
    const int index_bits = std::bit_width(count - 1);
    // With about 100 positions per value, few values collide.
    const std::uint32_t missing_position = (1U << std::min(index_bits + (count < 32 ? 3 : 6), 32 - index_bits)) - 1;
    const double scale = min_value < max_value ? (missing_position - 1) / (max_value - min_value) : 0;
    if (!std::isfinite(scale) || !std::isfinite(max_value - min_value)) {
        return false;
    }
    position_keys_.resize(count);
    compute_position_keys(values_, {min_value, scale, missing_position, index_bits}, position_keys_.data());
    const std::uint32_t* sorted_keys = radix_sort(position_keys_, indices_, index_bits, missing_position).data();
    const std::uint32_t index_mask = (1U << index_bits) - 1;
    const double* values = values_.data();
    std::uint32_t* indices = indices_.data();
    std::size_t move_count = 0;
    double running_max = min_value;
    for (std::size_t rank = 0; rank < count; ++rank) {
        const std::uint32_t index = indices[rank] = sorted_keys[rank] & index_mask;
        const double value = values[index];
        if (value < running_max) {
            std::size_t insert_position = rank;
            for (; insert_position > 0 && values[indices[insert_position - 1]] > value; --insert_position) {
                indices[insert_position] = indices[insert_position - 1];
            }
            indices[insert_position] = index;
            if (move_count += rank - insert_position; move_count > 4 * count) {
                return false;
            }
        }
        running_max = std::max(running_max, value);
    }
    return true;
}

/// Sorts 64-bit keys that pack the high bits of a value with the sample's index in the low bits.
void ArgSorter::sort_by_bits() {
    const std::size_t count = values_.size();
    const std::uint64_t index_mask = std::bit_ceil(count) - 1;
    bit_keys_.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
        bit_keys_[index] =
            ((std::isnan(values_[index]) ? ~std::uint64_t{0} : to_sortable_bits(values_[index])) & ~index_mask) | index;
    }
    if (count < 64) {  // Highway's sort has a startup cost of about a microsecond.
        std::ranges::sort(bit_keys_);
    } else {
        thread_local const hwy::Sorter sorter;
        sorter(bit_keys_.data(), count, hwy::SortAscending{});
    }

    // Values that differ only in the bits that the index replaced may be out of order. Such runs are rare.
    const auto get_key_value = [&](std::uint64_t key) { return values_[key & index_mask]; };
    const auto get_key_prefix = [&](std::uint64_t key) { return key | index_mask; };
    for (std::size_t rank = 1; rank < non_missing_count_; ++rank) {
        if (get_key_prefix(bit_keys_[rank]) == get_key_prefix(bit_keys_[rank - 1]) &&
            get_key_value(bit_keys_[rank]) < get_key_value(bit_keys_[rank - 1])) {
            std::ranges::sort(std::ranges::equal_range(bit_keys_, get_key_prefix(bit_keys_[rank]), {}, get_key_prefix),
                              {}, get_key_value);
        }
    }
    std::ranges::transform(bit_keys_, indices_.begin(), [&](std::uint64_t key) { return key & index_mask; });
}

}  // namespace clearwood

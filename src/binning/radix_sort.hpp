#pragma once

#include "core/scatter_loop.hpp"
#include "core/uninitialized_vector.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace clearwood {

/// Sorts `entries` stably by their *keys*, the bits from `key_shift` up, which are at most `max_key`. It takes the
/// least significant digit first. `scratch` is as large as `entries`. Returns whichever of the two holds the result.
inline std::span<std::uint32_t> radix_sort(std::span<std::uint32_t> entries, std::span<std::uint32_t> scratch,
                                           int key_shift, std::uint32_t max_key) {
    const int key_bits = std::max(static_cast<int>(std::bit_width(max_key)), 1);
    // A pass must amortize its buckets over the entries.
    constexpr int max_digit_bits = 11;
    const int digit_count = (key_bits - 1) / std::clamp<int>(std::bit_width(entries.size()) + 1, 7, max_digit_bits) + 1;
    const int digit_bits = (key_bits - 1) / digit_count + 1;
    const std::uint32_t mask = (1U << digit_bits) - 1;
    std::array<std::uint32_t, 1U << max_digit_bits> offsets;
    thread_local UninitializedVector<std::uint32_t> scratch_positions;
    scratch_positions.resize(entries.size());
    std::uint32_t* positions = scratch_positions.data();
    for (int shift = 0; shift < key_bits; shift += digit_bits, std::swap(entries, scratch)) {
        const auto used_offsets = std::span(offsets).first(std::min(max_key >> shift, mask) + 1);
        const auto get_offset = [&offsets, mask,
                                 digit_shift = key_shift + shift](std::uint32_t entry) -> std::uint32_t& {
            return offsets[entry >> digit_shift & mask];
        };
        std::ranges::fill(used_offsets, 0);
        scatter_keys(entries.data(), entries.size(),
                     [&](std::size_t index, std::uint32_t entry) { positions[index] = get_offset(entry)++; });
        std::exclusive_scan(used_offsets.begin(), used_offsets.end(), used_offsets.begin(), 0U);
        scatter_computed_keys(
            entries.size(), [&](std::size_t index) { return positions[index] + get_offset(entries[index]); },
            [&](std::size_t index, std::uint32_t position) { scratch[position] = entries[index]; });
    }
    return entries;
}

}  // namespace clearwood

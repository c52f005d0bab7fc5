#pragma once

// Loops whose stores have data-dependent addresses. Many virtual machines disable speculative store bypass, so that a
// load waits until the addresses of all earlier stores are known. A plain loop then runs at the latency of its address
// computation, three to five times slower than these, which load several keys before the first store.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace clearwood {

/// Calls `store(index, keys[index])` for each index below `count`, in order. `store` must not modify later keys.
template <class Key, class Store>
[[gnu::always_inline]] inline void scatter_keys(const Key* keys, std::size_t count, const Store& store) {
    std::size_t index = 0;
    for (; index + 8 <= count; index += 8) {
        const Key* batch = keys + index;
        const std::array<Key, 8> loaded_keys{batch[0], batch[1], batch[2], batch[3],
                                             batch[4], batch[5], batch[6], batch[7]};
#pragma GCC unroll 8
        for (std::size_t offset = 0; offset < 8; ++offset) {
            store(index + offset, loaded_keys[offset]);
        }
    }
    for (; index < count; ++index) {
        store(index, keys[index]);
    }
}

/// Appends each of `values` to `first_output` if its element of `sides` is 0, or to `second_output` if that is 1.
template <class Value, class Side>
void scatter_to_two(std::span<const Value> values, const Side* sides, Value* first_output, Value* second_output) {
    scatter_keys(sides, values.size(), [&](std::size_t index, Side side) {
        *(side == 0 ? first_output : second_output) = values[index];
        first_output += 1 - side;
        second_output += side;
    });
}

/// The number of keys that `scatter_computed_keys` computes before it stores the first.
inline constexpr std::size_t scatter_tile_size = 256;

/// Calls `store(index, compute_key(index))` for each index below `count`, in order. `store` must not affect later keys.
template <class ComputeKey, class Store>
[[gnu::always_inline]] inline void scatter_computed_keys(std::size_t count, const ComputeKey& compute_key,
                                                         const Store& store) {
    std::array<decltype(compute_key(count)), scatter_tile_size> keys;
    for (std::size_t begin = 0; begin < count; begin += keys.size()) {
        const std::size_t key_count = std::min(keys.size(), count - begin);
#pragma GCC unroll 4
        for (std::size_t offset = 0; offset < key_count; ++offset) {
            keys[offset] = compute_key(begin + offset);
        }
        scatter_keys(keys.data(), key_count, [&](std::size_t offset, auto key) { store(begin + offset, key); });
    }
}

/// Returns a word whose bit i is `predicate(values[i])`, for up to 64 `values`. It needs neither a branch nor a store
/// for each value.
template <class Value, class Predicate>
[[gnu::always_inline]] inline std::uint64_t make_match_mask(std::span<const Value> values, const Predicate& predicate) {
    std::uint64_t mask = 0;
#pragma GCC unroll 8
    for (const Value& value : values) {
        mask = std::rotr(mask | static_cast<std::uint64_t>(predicate(value)), 1);
    }
    return std::rotl(mask, static_cast<int>(values.size()));
}

/// Copies to `output` the `values` whose bits are set in `mask`, and returns the end of the output.
template <class Value>
[[gnu::always_inline]] inline Value* copy_masked(const Value* values, std::uint64_t mask, Value* output) {
    for (; mask != 0; mask &= mask - 1) {
        *output++ = values[std::countr_zero(mask)];
    }
    return output;
}

/// Copies the `values` that satisfy `predicate` to `output`, which may be the same memory, and returns their count.
template <class Value, class Predicate>
[[gnu::always_inline]] inline std::size_t copy_matches(std::span<const Value> values, Value* output,
                                                       const Predicate& predicate) {
    Value* output_end = output;
    for (std::size_t begin = 0; begin < values.size(); begin += 64) {
        const std::span<const Value> block = values.subspan(begin, std::min<std::size_t>(values.size() - begin, 64));
        output_end = copy_masked(block.data(), make_match_mask(block, predicate), output_end);
    }
    return output_end - output;
}

}  // namespace clearwood

#include "data/first_occurrences.hpp"

#include "core/uninitialized_vector.hpp"

#include <algorithm>
#include <bit>

namespace clearwood {

std::vector<std::uint32_t> find_first_occurrences(std::span<const std::uint64_t> hashes) {
    constexpr std::uint32_t empty_slot = -1;
    constexpr std::size_t prefetch_distance = 16;
    UninitializedVector<std::uint32_t> slots(std::bit_ceil(3 * hashes.size()), empty_slot);  // Open addressing.
    const std::size_t mask = slots.size() - 1;
    std::vector<std::uint32_t> first_indices(hashes.size());
    for (std::uint32_t index = 0; index < hashes.size(); ++index) {
        __builtin_prefetch(&slots[hashes[std::min(index + prefetch_distance, hashes.size() - 1)] & mask]);
        std::size_t slot = hashes[index] & mask;
        while (slots[slot] != empty_slot && hashes[slots[slot]] != hashes[index]) {
            slot = (slot + 1) & mask;
        }
        first_indices[index] = slots[slot] = std::min(slots[slot], index);
    }
    return first_indices;
}

}  // namespace clearwood

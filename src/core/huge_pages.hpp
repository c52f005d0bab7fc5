#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace clearwood {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;

/// Requests transparent huge pages, if supported, for the aligned pages inside the block at `memory`. They make the
/// page faults of the first access far cheaper.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t byte_count) {
#ifdef MADV_HUGEPAGE
    if (std::align(huge_page_bytes, huge_page_bytes, memory, byte_count) != nullptr) {
        madvise(memory, byte_count / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
    }
#endif
}

template <class Item>
void reserve_huge_pages(std::vector<Item>& items, std::size_t capacity) {
    items.reserve(capacity);
    advise_huge_pages(items.data(), items.capacity() * sizeof(Item));
}

}  // namespace clearwood

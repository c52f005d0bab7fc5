#include "core/uninitialized_vector.hpp"

#include "core/huge_pages.hpp"

#include <cstdlib>

namespace clearwood {
namespace {

/// A mapping has room to align its block to huge pages, and to store its own address before that block.
constexpr std::size_t get_mapping_size(std::size_t byte_count) {
    return byte_count + 2 * huge_page_bytes;
}

}  // namespace

void* allocate_uninitialized(std::size_t byte_count) {
    if (byte_count < huge_page_bytes) {
        // Vector stores to a histogram are a third slower if they straddle cache lines.
        void* memory = byte_count < 32768 ? std::malloc(byte_count) : std::aligned_alloc(64, (byte_count + 63) & ~63UZ);
        return memory != nullptr ? memory : throw std::bad_alloc();
    }
    // `malloc` would retain such blocks after they are freed, which adds a third to the peak memory of a fit.
    std::size_t space = get_mapping_size(byte_count);
    void* mapping = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        throw std::bad_alloc();
    }
    void* memory = static_cast<std::byte*>(mapping) + sizeof mapping;
    std::align(huge_page_bytes, byte_count, memory, space);
    static_cast<void**>(memory)[-1] = mapping;
    // If the last huge page would be less than half used, zeroing small pages is faster.
    advise_huge_pages(memory, byte_count + huge_page_bytes / 2);
    return memory;
}

void free_uninitialized(void* memory, std::size_t byte_count) noexcept {
    if (byte_count < huge_page_bytes) {
        std::free(memory);
    } else {
        munmap(static_cast<void**>(memory)[-1], get_mapping_size(byte_count));
    }
}

}  // namespace clearwood

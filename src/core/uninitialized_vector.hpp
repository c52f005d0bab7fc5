#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace clearwood {

/// Allocates `byte_count` bytes. A block of at least `huge_page_bytes` is its own mapping, aligned to huge pages.
[[nodiscard]] void* allocate_uninitialized(std::size_t byte_count);
void free_uninitialized(void* memory, std::size_t byte_count) noexcept;

/// Allocator that default-initializes elements instead of value-initializing them.
template <class T>
struct DefaultInitAllocator {
    using value_type = T;

    DefaultInitAllocator() = default;
    template <class U>
    DefaultInitAllocator(const DefaultInitAllocator<U>& /*other*/) {}

    [[nodiscard]] T* allocate(std::size_t count) { return static_cast<T*>(allocate_uninitialized(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) noexcept { free_uninitialized(memory, count * sizeof(T)); }

    void construct(T* address) { ::new (static_cast<void*>(address)) T; }
    template <class... Args>
    void construct(T* address, Args&&... args) {
        ::new (static_cast<void*>(address)) T(std::forward<Args>(args)...);
    }

    bool operator==(const DefaultInitAllocator&) const = default;
};

/// A vector that does not zero new elements, for arrays that are about to be overwritten.
template <class T>
using UninitializedVector = std::vector<T, DefaultInitAllocator<T>>;

}  // namespace clearwood

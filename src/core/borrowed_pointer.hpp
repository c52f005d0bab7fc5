#pragma once

#include <memory>

namespace clearwood {

/// Returns a pointer that does not own `object`, which must outlive it.
template <class T>
[[nodiscard]] std::shared_ptr<const T> make_borrowed_pointer(const T& object) {
    return {std::shared_ptr<void>(), &object};
}

}  // namespace clearwood

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace clearwood {

/// Returns for each of `hashes` the index of the first element that equals it.
[[nodiscard]] std::vector<std::uint32_t> find_first_occurrences(std::span<const std::uint64_t> hashes);

}  // namespace clearwood

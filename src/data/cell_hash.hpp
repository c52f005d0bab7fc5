#pragma once

#include "core/splitmix.hpp"

#include <clearwood/table.hpp>

#include <bit>
#include <cmath>

namespace clearwood {

/// Adds `value` to `hash`. All missing values are equal, and so are 0 and −0.
[[nodiscard]] inline std::uint64_t combine_hash(std::uint64_t hash, double value) {
    return mix_bits(hash + splitmix_increment + std::bit_cast<std::uint64_t>(std::isnan(value) ? blank : value + 0.0));
}

/// Returns the upper 53 bits of `hash`, which a double represents exactly.
[[nodiscard]] inline double truncate_hash(std::uint64_t hash) {
    return static_cast<double>(hash >> 11U);
}

}  // namespace clearwood

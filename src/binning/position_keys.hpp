#pragma once

// The SIMD loops of `ArgSorter`.

#include <cstdint>
#include <span>

namespace clearwood {

struct ValueSummary {
    double min_value;  ///< Infinity if every value is missing.
    double max_value;
    std::size_t non_missing_count;
};

[[nodiscard]] ValueSummary summarize_values(std::span<const double> values);

/// A 32-bit sort key has a value's index in its low `index_bits` bits, and above them the value's *position*:
/// ⌊(value − `min_value`)·`scale`⌋, or `missing_position`, which is higher.
struct PositionKeyFormat {
    double min_value;
    double scale;
    std::uint32_t missing_position;
    int index_bits;
};

void compute_position_keys(std::span<const double> values, const PositionKeyFormat& format, std::uint32_t* keys);

}  // namespace clearwood

#pragma once

// The SIMD loops over the entries of a `SortedNode`.

#include "local/ranked_index.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace clearwood {

/// The number of elements past the end of an array that these functions may read or write.
inline constexpr std::size_t sorted_kernel_padding = 16;

/// A sample's index in each of two children, or `absent_sample_index`.
using ChildIndices = std::array<std::uint16_t, 2>;
inline constexpr std::uint16_t absent_sample_index = 0xFFFF;

/// Copies each entry of `runs` to the `outputs` whose child has its sample, with the sample's index there. The first
/// output may overlap the runs, if it starts no later than they do. The second may be null.
void partition_ranked_indices(std::span<const std::span<const RankedIndex>> runs, const ChildIndices* child_indices,
                              std::array<RankedIndex*, 2> outputs);

/// Two fixed-point terms of a sample: its weight w, or an excess w·(y − mean) of the target or of a class's indicator.
/// Over a node, the absolute values of each term total at most `total`.
struct alignas(8) TermPair {
    static constexpr float total = 0x1p30F;

    std::int32_t first;
    std::int32_t second;
};

/// Returns an upper bound on the score of the cuts of `entries`, with the missing values on either side.
/// `scan_cuts(count)` returns the highest single-precision score if the last `count` entries join every left child.
[[gnu::always_inline]] inline float bound_cut_scores(std::span<const RankedIndex> entries, const auto& scan_cuts) {
    constexpr float rounding_margin = 1.00001F;
    const std::size_t missing_count = entries.size() - remove_missing_entries(entries).size();
    return std::max(scan_cuts(0), missing_count > 0 ? scan_cuts(missing_count) : 0) * rounding_margin;
}

/// Returns an upper bound on Σ d² / (n_left·n_right) over the cuts of one column, where each d is an excess of the left
/// child and a child's weight n is at least `min_child_weight`. Missing values may be on either side. `terms` has one
/// or more arrays by sample index; the weight is the second term of the first array. `scratch` is as large as `terms`.
[[nodiscard]] float compute_max_cut_score(std::span<const RankedIndex> entries, std::span<const TermPair> terms,
                                          float min_child_weight, std::int64_t* scratch);

}  // namespace clearwood

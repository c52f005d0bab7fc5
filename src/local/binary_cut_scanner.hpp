#pragma once

#include "local/ranked_index.hpp"

#include <span>
#include <vector>

namespace clearwood {

/// Bounds the Gini gain of a sorted column where the samples have equal weights and two classes, and all those of the
/// first class come first. An entry's sample index then gives its class, so the scan reads nothing but the entries.
class BinaryCutScanner {
public:
    /// A child needs at least `min_child_count` samples, which is at least 1.
    void assign(std::size_t sample_count, std::size_t first_class_count, std::size_t min_child_count);

    /// Returns an upper bound on d² / (n_left·n_right) over the cuts of `entries`, where d is the excess of the first
    /// class on the left, and n counts samples. Missing values may be on either side.
    [[nodiscard]] float compute_max_score(std::span<const RankedIndex> entries) const;

    /// Indexed by n_left − 1, and padded.
    struct Tables {
        std::vector<float> expected_counts;   ///< Of the first class on the left.
        std::vector<float> inverse_products;  ///< 1 / (n_left·n_right); 0 if a child is too small.
        std::uint32_t first_class_count = 0;
    };

private:
    Tables tables_;
};

}  // namespace clearwood

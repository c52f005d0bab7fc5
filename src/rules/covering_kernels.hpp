#pragma once

// The SIMD scan of PRISM's candidate conditions.

#include "rules/candidate_rule.hpp"

namespace clearwood {

/// A lower bound on the correct weight and the accuracy of a rule.
struct CoverageBound {
    double min_correct_weight = 0;    ///< Exclusive.
    RuleCoverage min_accuracy{0, 1};  ///< Inclusive, as a fraction.

    /// One branch on both tests is predictable, whereas a branch on each is not.
    [[nodiscard]] bool accepts(const RuleCoverage& coverage) const {
        return std::bit_and{}(coverage.correct_weight > min_correct_weight,
                              coverage.correct_weight * min_accuracy.covered_weight >=
                                  min_accuracy.correct_weight * coverage.covered_weight);
    }
};

/// Returns the first index from `begin` whose coverage `bound` accepts, or else the size of `coverages`.
[[nodiscard]] std::size_t find_next_accepted(std::span<const RuleCoverage> coverages, std::size_t begin,
                                             const CoverageBound& bound);

}  // namespace clearwood

#pragma once

#include "core/number_format.hpp"

#include <cmath>

namespace clearwood {

/// A model stores `x < 65` as `x ≤ cut`, where `cut` is the double that precedes 65. This is the form to print.
struct PrintedCut {
    double value;
    bool is_strict;  ///< Whether the branches are `<` and `≥`, instead of `≤` and `>`.
};

/// Both forms route every value alike, so the choice only affects legibility.
[[nodiscard]] inline PrintedCut to_printed_cut(double cut) {
    constexpr std::size_t min_saved_length = 4;
    const double next = std::nextafter(cut, HUGE_VAL) + 0.0;  // Adding 0 turns −0 into 0.
    const bool is_strict =
        std::isfinite(next) && format_shortest(next).size() + min_saved_length <= format_shortest(cut).size();
    return {is_strict ? next : cut, is_strict};
}

}  // namespace clearwood

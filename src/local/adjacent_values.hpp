#pragma once

#include "grow/backend.hpp"

#include <span>

namespace clearwood {

/// Implements `Backend::find_adjacent_values` on `samples`. `binned_matrix` may be null.
[[nodiscard]] CutsByColumn find_adjacent_values(CutsByColumn cuts, const Dataset& dataset,
                                                const BinnedMatrix* binned_matrix, std::span<const Sample> samples);

}  // namespace clearwood

#pragma once

#include "data/row_sampler.hpp"

namespace clearwood {

/// Returns the one of `inputs` whose values identify entities that have several rows and one target each, or null.
/// It prefers a categorical column, and then the one with the fewest values. It reads O(√n) of n rows.
/// If `has_copies`, equal rows count as one.
[[nodiscard]] const Column* detect_entity_key(std::span<const Column> inputs, const Column& target,
                                              bool is_classification, bool has_copies, const RowSampler& sampler);

}  // namespace clearwood

#pragma once

#include "grow/backend.hpp"

namespace clearwood {

/// Executes `requests`. Those of one node share a pass over its rows if they are adjacent.
[[nodiscard]] std::vector<RefinedBins> compute_refined_bins(const Dataset& dataset, const BinnedMatrix& binned_matrix,
                                                            std::span<const Backend::RefineRequest> requests,
                                                            const ProgressTracker& progress);

}  // namespace clearwood

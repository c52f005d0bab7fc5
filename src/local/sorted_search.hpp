#pragma once

#include "grow/histogram_split_finder.hpp"

namespace clearwood {

/// Finds the split candidates of one node of any size by sorting each column. With many classes, that is faster than
/// refining histograms, which costs O(classes) per value. `progress` only checks cancellation.
void search_sorted_columns(const Dataset& dataset, const Splitter& splitter, NodeSearchState& node,
                           const ProgressTracker& progress);

}  // namespace clearwood

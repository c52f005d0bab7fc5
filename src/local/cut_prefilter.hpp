#pragma once

// Scoring a cut exactly costs O(classes). Moving one row across a cut changes only one class, so a running estimate of
// every cut's gain costs O(1) per row. The estimate identifies the few cuts that need exact scoring.

#include "local/sorted_node.hpp"

namespace clearwood {

/// Copies a column's non-missing `entries` to `merged_entries`, with new ranks. Adjacent values are merged into one
/// group wherever no cut inside or next to the group can be the best, or lies at the boundary of a size limit. A group
/// takes the rank of its maximum value. `constraints` must not constrain values, which it does only for two classes.
/// `column_statistics` must hold `entries` as a single group; it receives the `inner_cut_count` of the new groups.
template <class Entry>
void prefilter_cuts(std::span<const Entry> entries, const SortedNode::SampleStatistics& sample_statistics,
                    const NodeCriterion& criterion, const SplitConstraints& constraints,
                    ColumnStatistics& column_statistics, Entry* merged_entries);

}  // namespace clearwood

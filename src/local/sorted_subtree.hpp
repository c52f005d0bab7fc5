#pragma once

// Growth of small nodes, which fit in cache: each column is sorted once, and children inherit the order.

#include "grow/backend.hpp"

namespace clearwood {

/// Grows the whole subtree of a small node for which `splitter.can_split` holds. `progress` only checks cancellation.
[[nodiscard]] PartialTree grow_subtree(const RowPartitioner& partitioner, const Splitter& splitter,
                                       const SubtreeTask& task, const ProgressTracker& progress);

}  // namespace clearwood

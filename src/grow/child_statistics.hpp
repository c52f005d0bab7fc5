#pragma once

#include "grow/backend.hpp"

namespace clearwood {

/// A node whose rows have been partitioned.
struct PartitionedNode {
    const NodeStatistics* statistics;
    const Split* split;
    std::span<const RowSetHandle> children;
};

/// Returns the precise statistics of the children of each of `nodes`, in order. Unless `needs_target_range`, the target
/// range of a child may be that of an ancestor.
[[nodiscard]] std::vector<NodeStatistics> compute_child_statistics(const Backend& backend,
                                                                   std::span<const PartitionedNode> nodes,
                                                                   bool needs_target_range);

}  // namespace clearwood

#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

namespace clearwood {

/// Thresholds that affect the speed and memory use of growth, but never the resulting tree.
struct PerformanceParams {
    /// A node of up to this many rows is *small*: its whole subtree is grown from sorted columns. Larger nodes use
    /// histograms.
    std::size_t max_small_node_rows = 1024;
    /// The limit for a splitter that needs distinct counts, which cost a pass over every column of a large node.
    std::size_t max_small_node_rows_with_distinct_counts = 0;
    /// The approximate memory budget for histograms.
    std::size_t max_histogram_bytes = std::size_t{32} << 20U;
    /// The small-node limit at two levels above `max_depth`. It quadruples with each further level, because sorting or
    /// transferring the rows is amortized only over several levels.
    std::size_t max_shallow_node_rows = max_small_node_rows / 4;
    /// In a node of at least this many rows, selected bins are pruned by sub-bins before their values are fetched.
    std::size_t min_sub_binning_rows = std::numeric_limits<std::size_t>::max();
    /// The subtree of a large node of up to this many rows is one thread's task, whose rows stay in its cache.
    std::size_t max_task_rows = 0;
    /// Whether a local backend searches each large node by sorting its columns, unless no bin would need refinement.
    bool sorts_large_nodes = false;

    [[nodiscard]] std::size_t get_small_node_row_limit(int remaining_depth) const {
        return std::min(max_small_node_rows, max_shallow_node_rows << 2 * std::clamp(remaining_depth - 2, 0, 12));
    }

    /// Disables automatic binning, for a backend that grows no tree or that is given its bin mappers.
    static PerformanceParams make_unbinned() {
        return {.max_small_node_rows = std::numeric_limits<std::size_t>::max()};
    }

    /// Limits the working memory to a fraction of the size of the table stored as doubles.
    static PerformanceParams make_for_table(std::size_t row_count, std::size_t column_count, std::size_t class_count) {
        const std::size_t budget_bytes = std::clamp<std::size_t>(row_count * column_count, 4U << 20U, 1U << 30U);
        const std::size_t max_sortable_rows = budget_bytes / (12 * column_count + 1);
        return {.max_small_node_rows = std::clamp<std::size_t>(max_sortable_rows, 256, 1024),
                .max_small_node_rows_with_distinct_counts =
                    std::min({max_sortable_rows, row_count / 8, std::size_t{16384}}),
                .max_histogram_bytes = budget_bytes,
                .max_task_rows = 65536,
                // Refinement costs O(classes × √rows), and sorting about O(rows).
                .sorts_large_nodes = row_count < 16 * class_count * class_count};
    }
};

}  // namespace clearwood

#pragma once

#include "grow/backend.hpp"
#include "grow/performance_params.hpp"

namespace clearwood {

/// The inputs and results of the split search at one node.
struct NodeSearchState {
    RowSetHandle row_set;
    NodeStatistics statistics;
    NodeContext context{};
    NodeLog* log = nullptr;
    /// Retained only if all columns fit in one block. The caller may supply it; otherwise the search builds it. A child
    /// can then derive its own by subtraction.
    Histogram histogram{};

    // Results of the search.
    NodeCriterion criterion{};
    double accepted_edge_gain = -infinity;  ///< The maximum `ColumnSearchState::accepted_edge_gain` so far.
    Backend::DistinctCountMode distinct_count_mode = Backend::DistinctCountMode::upper_bound;
    std::vector<SplitCandidate> candidates{};
    std::vector<Split> splits{};  ///< One for each candidate.

    [[nodiscard]] const Split& get_split(const SplitCandidate& candidate) const {
        return splits[&candidate - candidates.data()];
    }
};

/// How histograms fit into `PerformanceParams::max_histogram_bytes`.
struct HistogramPlan {
    std::vector<ColumnBlock> blocks;
    std::size_t max_histogram_count = 0;
};

[[nodiscard]] HistogramPlan plan_histograms(const Backend& backend, const PerformanceParams& params);

/// Finds the split candidates of `nodes`. The result equals that of sorting every column, at about the cost of a
/// histogram: the search scores the cuts between bins, bounds the gain inside each bin, and fetches the values of only
/// those bins whose bound reaches the best gain.
void find_split_candidates(const Backend& backend, const Splitter& splitter, const PerformanceParams& params,
                           std::span<const ColumnBlock> blocks, std::span<NodeSearchState> nodes);

}  // namespace clearwood

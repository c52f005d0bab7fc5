#pragma once

#include "grow/histogram_split_finder.hpp"

namespace clearwood {

/// The search state of one column at one large node, while its bins are eliminated or refined into distinct values.
struct ColumnSearchState {
    std::vector<std::uint8_t> non_empty_bins;
    std::vector<double> gain_bounds;  ///< One per group; empty if no bin has multiple values.
    double best_edge_gain = -infinity;
    double accepted_edge_gain = -infinity;  ///< The same among the cuts with no child below `small_child_weight`.
    std::size_t min_cut_count = 1;          ///< A lower bound on the number of valid cuts, if there is any.
    std::bitset<BinRanges::max_bins> selected_bins;
    bool can_be_best = true;
    SubBinning sub_binning;
    std::optional<RefinedBins> refined_bins;
    std::optional<SplitCandidate> candidate;
    Split split;
    NodeLog log;
};

/// Returns the statistics of `column` with one group per non-empty bin. Once `column_state.refined_bins` is set, each
/// selected bin is replaced by its values or sub-bins. The result is valid until the next call on this thread.
[[nodiscard]] const ColumnStatistics& build_column_statistics(const NodeSearchState& node, std::size_t column,
                                                              const BinRanges& bin_ranges,
                                                              ColumnSearchState& column_state);

/// Sets the edge gains of `column_state` from the cuts between groups, and `gain_bounds` for the cuts inside each
/// group.
void score_bin_edges(const Splitter& splitter, const SearchContext& context, const ColumnStatistics& column_statistics,
                     const BinRanges& bin_ranges, ColumnSearchState& column_state);

/// Selects the bins whose gain bound is at least `min_gain`. A bound also covers the bin's edges, so the values on both
/// sides of the best cut are always fetched.
void select_bins_to_refine(ColumnSearchState& column_state, const BinRanges& bin_ranges, double min_gain);

/// Divides each selected bin into about √n sub-bins, where n is the mean bin size in a node of `row_count` rows.
[[nodiscard]] SubBinning make_sub_binning(const ColumnSearchState& column_state, const BinRanges& bin_ranges,
                                          std::size_t row_count);

/// Updates `column_state.sub_binning` so that the next refinement returns the distinct values of the sub-bins whose
/// gain bound is at least `min_gain`, and merges each run of other sub-bins. Deselects the bins with no such sub-bin.
void select_sub_bins(ColumnSearchState& column_state, const BinRanges& bin_ranges,
                     const ColumnStatistics& sub_bin_statistics, double min_gain);

}  // namespace clearwood

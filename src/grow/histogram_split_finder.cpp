#include "grow/histogram_split_finder.hpp"

#include "core/parallel.hpp"
#include "grow/column_search.hpp"
#include "grow/surrogates.hpp"

#include <algorithm>

namespace clearwood {
namespace {

/// Searches one block of columns at a batch of nodes. Each step makes one backend call for the whole batch.
class HistogramSplitFinder {
public:
    HistogramSplitFinder(const Backend& backend, const Splitter& splitter, const PerformanceParams& params,
                         const ColumnBlock& block, std::span<NodeSearchState> nodes)
        : backend_(backend),
          splitter_(splitter),
          params_(params),
          block_(block),
          nodes_(nodes),
          column_states_(nodes.size() * block.size()) {}

    void run() {
        build_node_histograms();
        for_each_column([&](NodeSearchState& node, std::size_t column, ColumnSearchState& column_state) {
            if (is_ordered(column)) {
                score_bin_edges(splitter_, make_search_context(node, nullptr),
                                build_column_statistics(node, column, bin_ranges_[column], column_state),
                                bin_ranges_[column], column_state);
            }
        });
        select_bins();
        refine_selected_bins(RefinePass::initial);
        prune_sub_bins();
        refine_selected_bins(RefinePass::surviving_sub_bins);
        for_each_column([&](NodeSearchState& node, std::size_t column, ColumnSearchState& column_state) {
            if (!column_state.can_be_best) {
                return;
            }
            const ColumnStatistics& column_statistics =
                build_column_statistics(node, column, bin_ranges_[column], column_state);
            if (column_statistics.group_count > 1 ||
                (column_statistics.group_count == 1 && column_statistics.missing_weight > 0)) {
                column_state.candidate = splitter_.find_best_split(
                    make_search_context(node, node.log != nullptr ? &column_state.log : nullptr), column_statistics);
            }
            if (column_state.candidate) {
                column_state.split = splitter_.make_split(make_search_context(node, nullptr), column_statistics,
                                                          *column_state.candidate);
            }
        });
        for (std::size_t index = 0; index < column_states_.size(); ++index) {
            NodeSearchState& node = nodes_[index / block_.size()];
            ColumnSearchState& column_state = column_states_[index];
            if (node.log != nullptr) {
                node.log->lines.append_range(column_state.log.lines);
            }
            if (column_state.candidate) {
                node.candidates.push_back(std::move(*column_state.candidate));
                node.splits.push_back(std::move(column_state.split));
            }
        }
    }

private:
    [[nodiscard]] bool is_ordered(std::size_t column) const {
        return backend_.schema().inputs[column].kind != Kind::categorical;
    }
    [[nodiscard]] SearchContext make_search_context(const NodeSearchState& node, NodeLog* log) const {
        return {backend_.schema(), node.criterion, node.context, log};
    }

    template <class Body>
    void for_each_column(const Body& body) {
        parallel_for(column_states_.size(), [&](std::size_t index) {
            body(nodes_[index / block_.size()], block_.first_column + index % block_.size(), column_states_[index]);
        });
    }

    void build_node_histograms() {
        std::vector<Backend::SumRequest> requests;
        for (const NodeSearchState& node : nodes_) {
            if (node.histogram.empty()) {
                requests.push_back({node.row_set, node.statistics.encoding});
            }
        }
        std::vector<Histogram> histograms = backend_.build_histograms(requests, block_);
        auto next_histogram = histograms.begin();
        for (NodeSearchState& node : nodes_) {
            if (node.histogram.empty()) {
                node.histogram = std::move(*next_histogram++);
            }
        }
    }

    /// Returns the gain bound below which a bin cannot contain a cut that affects the result.
    [[nodiscard]] double compute_gain_threshold(const NodeSearchState& node,
                                                const ColumnSearchState& column_state) const {
        const double min_gain = splitter_.logging_enabled
                                    ? -infinity
                                    : splitter_.get_min_cut_gain(node.criterion, column_state.min_cut_count);
        const double best_gain =
            splitter_.needs_all_columns_searched() ? column_state.accepted_edge_gain : node.accepted_edge_gain;
        return std::max(best_gain, min_gain) - 2 * node.criterion.get_tie_tolerance();
    }

    void update_accepted_edge_gains() {
        for (std::size_t index = 0; index < column_states_.size(); ++index) {
            double& best_gain = nodes_[index / block_.size()].accepted_edge_gain;
            best_gain = std::max(best_gain, column_states_[index].accepted_edge_gain);
        }
    }

    void select_bins() {
        update_accepted_edge_gains();
        for_each_column([&](NodeSearchState& node, std::size_t column, ColumnSearchState& column_state) {
            const BinRanges& bin_ranges = bin_ranges_[column];
            // A categorical column needs a group per level, so refine every bin that holds several levels.
            if (!is_ordered(column)) {
                std::ranges::for_each(bin_ranges.multi_value_bins,
                                      [&](std::size_t bin) { column_state.selected_bins.set(bin); });
                return;
            }
            select_bins_to_refine(column_state, bin_ranges, compute_gain_threshold(node, column_state));
            // On a noisy column most bins survive. Sub-bins eliminate nearly all of their values at far less cost than
            // sorting.
            const bool has_weak_bounds = !bin_ranges.has_dictionary && column_state.selected_bins.count() >= 32 &&
                                         node.statistics.row_count >= 16384;
            if (has_weak_bounds || node.statistics.row_count >= params_.min_sub_binning_rows) {
                column_state.sub_binning = make_sub_binning(column_state, bin_ranges, node.statistics.row_count);
            }
        });
    }

    /// Repeats the scoring, bounding and selection on sub-bins.
    void prune_sub_bins() {
        if (std::ranges::all_of(column_states_, [](const ColumnSearchState& column_state) {
                return column_state.sub_binning.ranges.empty();
            })) {
            return;
        }
        const auto for_each_sub_binned_column = [&](const auto& body) {
            for_each_column([&](NodeSearchState& node, std::size_t column, ColumnSearchState& column_state) {
                if (!column_state.sub_binning.ranges.empty()) {
                    body(node, bin_ranges_[column],
                         build_column_statistics(node, column, bin_ranges_[column], column_state), column_state);
                }
            });
        };
        for_each_sub_binned_column([&](NodeSearchState& node, const BinRanges& bin_ranges,
                                       const ColumnStatistics& sub_bin_statistics, ColumnSearchState& column_state) {
            score_bin_edges(splitter_, make_search_context(node, nullptr), sub_bin_statistics, bin_ranges,
                            column_state);
        });
        update_accepted_edge_gains();
        for_each_sub_binned_column([&](NodeSearchState& node, const BinRanges& bin_ranges,
                                       const ColumnStatistics& sub_bin_statistics, ColumnSearchState& column_state) {
            select_sub_bins(column_state, bin_ranges, sub_bin_statistics, compute_gain_threshold(node, column_state));
        });
    }

    enum class RefinePass : std::uint8_t { initial, surviving_sub_bins };

    /// Fetches the distinct values or sub-bins of each column's selected bins into its `refined_bins`.
    void refine_selected_bins(RefinePass pass) {
        std::vector<Backend::RefineRequest> requests;
        std::vector<ColumnSearchState*> requesters;
        for (std::size_t index = 0; index < column_states_.size(); ++index) {
            const NodeSearchState& node = nodes_[index / block_.size()];
            ColumnSearchState& column_state = column_states_[index];
            const bool has_sub_bins = !column_state.sub_binning.ranges.empty();
            const bool is_last_pass = pass == RefinePass::surviving_sub_bins || !has_sub_bins;
            const bool needs_counts =
                splitter_.needs_distinct_counts && !column_state.gain_bounds.empty() && is_last_pass;
            if (pass == RefinePass::initial ? column_state.selected_bins.any() || needs_counts : has_sub_bins) {
                requests.push_back(
                    {.sum_request = {node.row_set, node.statistics.encoding},
                     .column = static_cast<std::int32_t>(block_.first_column + index % block_.size()),
                     .selected_bins = column_state.selected_bins,
                     .distinct_count_mode = needs_counts ? node.distinct_count_mode : Backend::DistinctCountMode::none,
                     .sub_binning = column_state.sub_binning});
                requesters.push_back(&column_state);
            }
        }
        for (std::size_t index = 0; RefinedBins& refined_bins : backend_.refine_bins(requests)) {
            requesters[index++]->refined_bins = std::move(refined_bins);
        }
    }

    const Backend& backend_;
    const std::vector<BinRanges>& bin_ranges_ = backend_.get_bin_ranges();
    const Splitter& splitter_;
    const PerformanceParams& params_;
    const ColumnBlock& block_;
    std::span<NodeSearchState> nodes_;
    std::vector<ColumnSearchState> column_states_;  // Indexed by node, then by column.
};

void search_column_blocks(const Backend& backend, const Splitter& splitter, const PerformanceParams& params,
                          std::span<const ColumnBlock> blocks, std::span<NodeSearchState> nodes) {
    for (const ColumnBlock& block : blocks) {
        HistogramSplitFinder(backend, splitter, params, block, nodes).run();
        if (blocks.size() > 1) {
            std::ranges::for_each(nodes, [](NodeSearchState& node) { node.histogram = {}; });
        }
    }
}

}  // namespace

HistogramPlan plan_histograms(const Backend& backend, const PerformanceParams& params) {
    const StatisticsEncoding encoding{.class_count = backend.schema().classes()};
    const std::size_t bin_bytes =
        std::max(Histogram::get_doubles_per_bin(encoding), branch_encoding.class_count) * sizeof(double);
    HistogramPlan plan{make_column_blocks(backend.get_bin_ranges(), params.max_histogram_bytes / bin_bytes / 2 + 1)};
    plan.max_histogram_count = params.max_histogram_bytes / (plan.blocks[0].bin_count() * bin_bytes);
    return plan;
}

void find_split_candidates(const Backend& backend, const Splitter& splitter, const PerformanceParams& params,
                           std::span<const ColumnBlock> blocks, std::span<NodeSearchState> nodes) {
    for (NodeSearchState& node : nodes) {
        node.criterion.assign(splitter.impurity, node.statistics, splitter.class_weights);
        node.distinct_count_mode = splitter.needs_distinct_counts && node.log != nullptr
                                       ? Backend::DistinctCountMode::exact
                                       : Backend::DistinctCountMode::upper_bound;
    }
    search_column_blocks(backend, splitter, params, blocks, nodes);

    // Search again with exact distinct counts wherever their upper bounds leave the best candidate uncertain.
    std::vector<NodeSearchState> retry_nodes;
    std::vector<NodeSearchState*> original_nodes;
    for (NodeSearchState& node : nodes) {
        if (!splitter.is_selection_certain({backend.schema(), node.criterion, node.context, nullptr},
                                           node.candidates)) {
            node.distinct_count_mode = Backend::DistinctCountMode::exact;
            node.candidates.clear();
            node.splits.clear();
            retry_nodes.push_back(std::move(node));
            original_nodes.push_back(&node);
        }
    }
    if (!retry_nodes.empty()) {
        search_column_blocks(backend, splitter, params, blocks, retry_nodes);
    }
    for (std::size_t index = 0; index < retry_nodes.size(); ++index) {
        *original_nodes[index] = std::move(retry_nodes[index]);
    }
}

}  // namespace clearwood

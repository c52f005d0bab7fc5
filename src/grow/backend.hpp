#pragma once

#include "binning/discretize.hpp"
#include "core/progress.hpp"
#include "data/folds.hpp"
#include "grow/histogram.hpp"
#include "grow/partial_tree.hpp"
#include "grow/performance_params.hpp"
#include "grow/refined_bins.hpp"
#include "grow/row_partitioner.hpp"
#include "grow/row_set.hpp"
#include "split/sparse_sums.hpp"

#include <bitset>
#include <functional>
#include <map>
#include <memory>

namespace clearwood {

struct NodeSearchState;
struct PessimisticPruneParams;
class TraceLogger;

/// Ascending thresholds for each column.
using CutsByColumn = std::vector<std::vector<double>>;

/// The weight of the rows of the event class, by their predicted probability of that class.
using EventWeights = std::map<double, double>;

/// The result of routing rows down a tree.
struct RoutingResult {
    struct SampleLeaf {
        Sample sample;
        std::int32_t leaf;
    };

    std::vector<SparseSums> sums;             ///< By node, in the encoding of the request.
    std::vector<SampleLeaf> sample_leaves{};  ///< Each row, or fraction of a row. Empty on a cluster.
};

/// The folds of a `FoldAssignment` as row sets, which are built on demand.
struct FoldRowSets {
    struct TrainTestRowSets {
        RowSetHandle train;
        RowSetHandle test;
    };

    std::size_t fold_count;
    std::size_t skipped_fold_count;  ///< See `FoldAssignment::get_skipped_count`.
    bool is_parallel;                ///< Whether the folds should be trained concurrently.
    std::function<TrainTestRowSets(std::size_t)> get_fold;
};

/// A leaf that is still to be grown into a subtree.
struct SubtreeTask {
    RowSetHandle row_set;
    NodeStatistics statistics;
    NodeContext context{};
    std::int32_t node_index = 0;  ///< In the `PartialTree` that is being grown.
};

/// The interface to one dataset, in this process (`LocalBackend`) or on a cluster (`DistributedBackend`). It owns the
/// binned matrix, which every learner, fold and boosting round shares. Nearly every result is a sum over rows, so it
/// can be merged across shards, and the per-node calls take a batch, so that a cluster needs few round trips.
class Backend {
public:
    struct SumRequest {
        RowSetHandle row_set;
        StatisticsEncoding encoding;
    };
    /// Distinct counts do not add up across shards, so an exact count costs a cluster an extra shuffle.
    enum class DistinctCountMode : std::uint8_t { none, upper_bound, exact };
    struct RefineRequest {
        SumRequest sum_request;
        std::int32_t column;
        std::bitset<BinRanges::max_bins> selected_bins;
        DistinctCountMode distinct_count_mode = DistinctCountMode::none;
        SubBinning sub_binning{};
    };
    struct PartitionRequest {
        RowSetHandle row_set;
        const Split* split;
    };

    virtual ~Backend() = default;

    /// On a cluster the dataset has the schema, the class weights and the costs, but no rows.
    [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
    [[nodiscard]] const Schema& schema() const { return dataset_->schema; }
    [[nodiscard]] virtual const std::vector<BinRanges>& get_bin_ranges() const = 0;
    [[nodiscard]] virtual PerformanceParams get_performance_params(const GrowthParams& growth_params) const = 0;

    /// A view in which each column that has `edges` is ordinal, with a level for each interval. Row sets are valid in
    /// both backends. On a cluster the shards switch to the view, so only `schema()` remains usable in this backend.
    [[nodiscard]] virtual std::unique_ptr<const Backend> discretize(const DiscretizationEdges& edges) const = 0;
    [[nodiscard]] virtual FoldRowSets assign_folds(const RowSetHandle& row_set, const Options& options,
                                                   HoldoutMode mode) const = 0;

    [[nodiscard]] virtual std::vector<NodeStatistics> compute_statistics(
        std::span<const SumRequest> requests) const = 0;
    [[nodiscard]] virtual std::vector<Histogram> build_histograms(std::span<const SumRequest> requests,
                                                                  const ColumnBlock& block) const = 0;
    [[nodiscard]] virtual std::vector<RefinedBins> refine_bins(std::span<const RefineRequest> requests) const = 0;
    /// The children of each request. `quantizer` rounds the fractional weights of a row that takes several branches.
    [[nodiscard]] virtual std::vector<std::vector<RowSetHandle>> partition(std::span<const PartitionRequest> requests,
                                                                           Quantizer quantizer) const = 0;
    /// The same rows with their branch as the label, for the surrogate search.
    [[nodiscard]] virtual std::vector<RowSetHandle> label_by_branch(
        std::span<const PartitionRequest> requests) const = 0;

    /// Finds the split candidates of one node, by default from histograms.
    virtual void search_node(NodeSearchState& node, const Splitter& splitter) const;
    /// Grows the whole subtree of each small node. Node 0 of a result is the task's node.
    [[nodiscard]] virtual std::vector<PartialTree> grow_subtrees(std::span<const SubtreeTask> tasks,
                                                                 const Splitter& splitter,
                                                                 Quantizer quantizer) const = 0;
    /// Prunes a tree that was grown from `root`. Subtree raising moves rows, so it runs where they are stored.
    [[nodiscard]] virtual Tree prune_pessimistically(Tree tree, const PessimisticPruneParams& params,
                                                     const SubtreeTask& root, const TraceLogger& trace) const = 0;

    /// Routes rows down `tree` as prediction does.
    [[nodiscard]] virtual RoutingResult route_rows(const Tree& tree, const SumRequest& request,
                                                   Quantizer quantizer) const = 0;
    /// Applies `model` to the rows of `row_set` that have the class `event_label`.
    [[nodiscard]] virtual EventWeights sum_event_weights(const Model& model, std::uint32_t event_label,
                                                         const RowSetHandle& row_set) const;
    /// Two numbers for each cut: the largest value in `row_set` at or below it, and the negated smallest value above
    /// it. Each is −∞ if there is none, so shards are merged by the maximum.
    [[nodiscard]] virtual CutsByColumn find_adjacent_values(const CutsByColumn& cuts,
                                                            const RowSetHandle& row_set) const = 0;

    // Access to individual rows, for the learners that do not support a cluster.

    [[nodiscard]] virtual RowPartitioner make_partitioner(Quantizer quantizer) const = 0;
    /// A view that shares the binned matrix. `other` must have the same input columns, and must outlive the view; its
    /// targets, class weights and costs may differ.
    [[nodiscard]] virtual std::unique_ptr<const Backend> make_view(const Dataset& other) const = 0;

protected:
    /// Only `monitor.cancelled` is used.
    Backend(std::shared_ptr<const Dataset> dataset, const Monitor& monitor)
        : dataset_(std::move(dataset)), monitor_{.cancelled = monitor.cancelled} {}

    std::shared_ptr<const Dataset> dataset_;
    Monitor monitor_;
    ProgressTracker cancellation_{monitor_, 1};
};

/// The statistics of each request, recomputed in a finer encoding until they are precise.
[[nodiscard]] std::vector<NodeStatistics> compute_precise_statistics(const Backend& backend,
                                                                     std::span<const Backend::SumRequest> requests);

/// The task of growing a whole tree from `row_set`.
[[nodiscard]] SubtreeTask make_root_task(const Backend& backend, RowSetHandle row_set);

}  // namespace clearwood

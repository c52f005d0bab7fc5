#pragma once

#include "cluster/session.hpp"
#include "grow/tree_grower.hpp"

namespace clearwood::cluster {

/// The `Backend` of a dataset that is sharded across a cluster. Not thread-safe.
class DistributedBackend final : public Backend {
public:
    /// `dataset` has no rows; `row_count` is the total over all shards.
    /// `session` and `options` must outlive the backend.
    DistributedBackend(ClusterSession& session, std::shared_ptr<const Dataset> dataset, std::size_t row_count,
                       const Options& options, const Monitor& monitor);
    DistributedBackend(const DistributedBackend&) = delete;
    DistributedBackend& operator=(const DistributedBackend&) = delete;
    /// Destroying a discretized view switches the shards back to the inputs of its parent.
    ~DistributedBackend() override;

    /// The maximum row count of a node that is shuffled to one worker.
    [[nodiscard]] std::size_t get_max_small_node_rows() const { return performance_params_.max_small_node_rows; }

    struct ShuffleItem {
        RowSetHandle row_set;
        std::size_t row_count;
    };
    /// Shuffles the row sets of `items` to the workers in batches of similar size, and runs one task per batch.
    /// `make_task` receives a batch's indices in `items`; `on_response` receives them with the task's result.
    void shuffle_row_sets(std::span<const ShuffleItem> items,
                          FunctionRef<WorkerTask(std::span<const std::size_t>)> make_task,
                          FunctionRef<void(std::span<const std::size_t>, Response)> on_response) const;

    /// The union of `row_sets`, in which the fractional samples of each row are merged.
    [[nodiscard]] RowSetHandle merge_row_sets(std::span<const RowSetHandle> row_sets) const;

    [[nodiscard]] const std::vector<BinRanges>& get_bin_ranges() const override;
    [[nodiscard]] PerformanceParams get_performance_params(const GrowthParams& growth_params) const override;
    [[nodiscard]] std::unique_ptr<const Backend> discretize(const DiscretizationEdges& edges) const override;
    [[nodiscard]] FoldRowSets assign_folds(const RowSetHandle& row_set, const Options& options,
                                           HoldoutMode mode) const override;
    [[nodiscard]] std::vector<NodeStatistics> compute_statistics(std::span<const SumRequest> requests) const override;
    [[nodiscard]] std::vector<Histogram> build_histograms(std::span<const SumRequest> requests,
                                                          const ColumnBlock& block) const override;
    [[nodiscard]] std::vector<RefinedBins> refine_bins(std::span<const RefineRequest> requests) const override;
    [[nodiscard]] std::vector<std::vector<RowSetHandle>> partition(std::span<const PartitionRequest> requests,
                                                                   Quantizer quantizer) const override;
    [[nodiscard]] std::vector<RowSetHandle> label_by_branch(std::span<const PartitionRequest> requests) const override;
    [[nodiscard]] std::vector<PartialTree> grow_subtrees(std::span<const SubtreeTask> tasks, const Splitter& splitter,
                                                         Quantizer quantizer) const override;
    [[nodiscard]] RoutingResult route_rows(const Tree& tree, const SumRequest& request,
                                           Quantizer quantizer) const override;
    [[nodiscard]] EventWeights sum_event_weights(const Model& model, std::uint32_t event_label,
                                                 const RowSetHandle& row_set) const override;
    [[nodiscard]] CutsByColumn find_adjacent_values(const CutsByColumn& cuts,
                                                    const RowSetHandle& row_set) const override;
    [[nodiscard]] Tree prune_pessimistically(Tree tree, const PessimisticPruneParams& params, const SubtreeTask& root,
                                             const TraceLogger& trace) const override;
    /// `make_partitioner` and `make_view` throw `std::logic_error`, since the client holds no rows.
    [[nodiscard]] RowPartitioner make_partitioner(Quantizer quantizer) const override;
    [[nodiscard]] std::unique_ptr<const Backend> make_view(const Dataset& other) const override;

private:
    [[nodiscard]] bool needs_fractional_weights(const Split& split) const;
    void compute_exact_distinct_counts(std::span<const RefineRequest> requests,
                                       std::span<RefinedBins> refined_bins) const;

    ClusterSession& session_;
    std::size_t row_count_;
    const Options& options_;
    PerformanceParams performance_params_;
    const DistributedBackend* parent_ = nullptr;  ///< Set in a discretized view.
    // Both are queried on first use.
    mutable std::vector<BinRanges> bin_ranges_;
    mutable std::vector<double> has_missing_;
};

}  // namespace clearwood::cluster

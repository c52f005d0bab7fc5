#pragma once

#include "grow/backend.hpp"

#include <memory>
#include <optional>

namespace clearwood {

/// Folds are trained concurrently up to this many rows. A larger tree saturates all threads by itself, and several at
/// once would multiply the peak memory.
inline constexpr std::size_t max_parallel_fold_rows = 500'000;

/// A dataset in this process's memory. The table is binned once, on first use, and any number of threads may then grow
/// trees from it concurrently.
class LocalBackend final : public Backend {
public:
    /// `dataset` must outlive the backend. By default `params` are chosen from the table's size.
    explicit LocalBackend(const Dataset& dataset, const Monitor& monitor = {},
                          std::optional<PerformanceParams> params = {});

    /// Bins the table with the given mapper for each column, as every shard of a larger table must.
    /// `buffer` is empty, or has two bytes per row and column.
    void build_binned_matrix(std::span<const BinMapper> bin_mappers, std::span<std::uint8_t> buffer);
    [[nodiscard]] const BinnedMatrix& get_binned_matrix() const;
    /// Null for a table so small that sorting it is faster than binning it.
    [[nodiscard]] const BinnedMatrix* find_binned_matrix() const { return is_binned_ ? &get_binned_matrix() : nullptr; }

    [[nodiscard]] const std::vector<BinRanges>& get_bin_ranges() const override {
        return get_binned_matrix().get_bin_ranges();
    }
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
    void search_node(NodeSearchState& node, const Splitter& splitter) const override;
    [[nodiscard]] std::vector<PartialTree> grow_subtrees(std::span<const SubtreeTask> tasks, const Splitter& splitter,
                                                         Quantizer quantizer) const override;
    [[nodiscard]] Tree prune_pessimistically(Tree tree, const PessimisticPruneParams& params, const SubtreeTask& root,
                                             const TraceLogger& trace) const override;
    [[nodiscard]] RoutingResult route_rows(const Tree& tree, const SumRequest& request,
                                           Quantizer quantizer) const override;
    [[nodiscard]] CutsByColumn find_adjacent_values(const CutsByColumn& cuts,
                                                    const RowSetHandle& row_set) const override;
    [[nodiscard]] RowPartitioner make_partitioner(Quantizer quantizer) const override {
        return {dataset(), quantizer, find_binned_matrix()};
    }
    [[nodiscard]] std::unique_ptr<const Backend> make_view(const Dataset& other) const override;

private:
    struct BinnedMatrixCache;

    PerformanceParams performance_params_;
    bool is_binned_;
    std::shared_ptr<BinnedMatrixCache> cache_;  // Shared with the views of `make_view`.
};

}  // namespace clearwood

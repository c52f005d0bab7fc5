#pragma once

#include "cluster/messages.hpp"
#include "local/local_backend.hpp"

#include <unordered_map>

namespace clearwood::cluster {

/// The state that the client's operations have built from a shard's rows. A `LocalBackend` executes the queries.
class ShardState {
public:
    /// The parameters are those of `Shard`. `table` must outlive the state.
    ShardState(const Table& table, std::size_t shard_index, std::span<std::uint8_t> bin_buffer)
        : table_(table), shard_index_(shard_index), bin_buffer_(bin_buffer) {}

    void apply_operation(const ShardOperation& operation);
    [[nodiscard]] Response execute_query(const Query& query);

private:
    using RowSets = std::vector<RowSetHandle>;

    RowSets apply(const ShardOperation::PrepareDataset& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::BuildBinnedMatrix& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::Discretize& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::RestoreInputs& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::AssignFolds& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::SelectFold& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::Partition& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::LabelByBranch& operation, const RowSets& inputs);
    RowSets apply(const ShardOperation::MergeRowSets& operation, const RowSets& inputs);

    Response execute(const query::GetSchema& query);
    Response execute(const query::GetReduceInput& query);
    Response execute(const query::FindMissingColumns& query);
    Response execute(const query::SampleRows& query);
    Response execute(const query::GetBinRanges& query);
    Response execute(const query::ComputeNodeStatistics& query);
    Response execute(const query::BuildHistograms& query);
    Response execute(const query::RefineBins& query);
    Response execute(const query::SumBranchWeights& query);
    Response execute(const query::RouteRows& query);
    Response execute(const query::SumEventWeights& query);
    Response execute(const query::FindAdjacentValues& query);
    Response execute(const query::ExportRows& query);

    /// Replaces `dataset_` and its backend, which has no binned matrix yet.
    void set_dataset(Dataset dataset);
    [[nodiscard]] RowSets get_row_sets(std::span<const RowSetId> row_set_ids) const;
    [[nodiscard]] std::vector<Backend::SumRequest> resolve_sum_requests(
        std::span<const query::SumRequest> requests) const;

    const Table& table_;
    std::size_t shard_index_;
    std::span<std::uint8_t> bin_buffer_;
    Options options_;
    Dataset dataset_;
    Dataset undiscretized_dataset_;
    std::unique_ptr<LocalBackend> backend_;
    std::unique_ptr<const FoldAssignment> folds_;
    std::unordered_map<RowSetId, RowSetHandle> row_sets_;
};

}  // namespace clearwood::cluster

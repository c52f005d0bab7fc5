#pragma once

// The messages between the client and the workers. A node's rows are a row set with the same `RowSetId` on every shard.

#include "binning/bin_mapper.hpp"
#include "data/communicator.hpp"
#include "grow/backend.hpp"
#include "prune/pessimistic_pruner.hpp"

#include <map>
#include <variant>

namespace clearwood::cluster {

using RowSetId = std::uint64_t;

/// The results of an operation's completed `all_reduce` calls, in call order. A result has one vector per shard for
/// `exclusive_scan`, and otherwise a single vector for all shards.
using ReduceResults = std::vector<std::vector<std::vector<double>>>;

/// A change to the state of every shard.
struct ShardOperation {
    /// Outputs the row set of all samples.
    struct PrepareDataset {
        std::vector<Field> fields;
        std::string target;
        std::string weight_column;
        std::string group_column;
        Options options;
        ReduceResults reduce_results;
    };
    struct BuildBinnedMatrix {
        std::vector<BinMapper> bin_mappers;
    };
    struct Discretize {
        DiscretizationEdges edges;
    };
    /// Undoes `Discretize`, and discards the binned matrix.
    struct RestoreInputs {};
    struct AssignFolds {
        HoldoutMode holdout_mode;
        ReduceResults reduce_results;
    };
    /// Outputs the train and test row sets of one fold of the most recent `AssignFolds`.
    struct SelectFold {
        std::size_t fold_index;
    };
    struct Partition {
        Split split;
        Quantizer quantizer;
        std::vector<double> branch_fractions;
    };
    struct LabelByBranch {
        Test test;
    };
    /// Outputs the union of the input row sets, in which the fractional samples of each row are merged.
    struct MergeRowSets {};
    struct ReleaseRowSet {};
    using Action = std::variant<PrepareDataset, BuildBinnedMatrix, Discretize, RestoreInputs, AssignFolds, SelectFold,
                                Partition, LabelByBranch, MergeRowSets, ReleaseRowSet>;

    Action action;
    std::vector<RowSetId> input_ids{};
    RowSetId first_output_id = 0;  ///< The output row sets have the ids [first_output_id, end_output_id).
    RowSetId end_output_id = 0;
};

namespace response {

/// The shard has not applied all operations, for example because it was recomputed after a worker failure.
struct StaleState {};

struct ShardSchema {
    struct ColumnInfo {
        Field field;
        bool is_single_precision;  ///< The values are `float`.
        bool is_all_missing;       ///< If true, `field.kind` could not be inferred.
        /// If the shards inferred different types or formats, one of their numeric or date fields.
        std::optional<Field> conflicting_field{};
    };

    std::size_t first_shard;
    std::size_t row_count;
    std::vector<ColumnInfo> columns;
};

/// The input of each shard to one `all_reduce` call.
struct ReduceInputs {
    std::map<std::size_t, std::vector<double>> by_shard;
};

struct Sums {
    std::vector<UninitializedVector<double>> arrays;
};

struct Maxima {
    std::vector<std::vector<double>> arrays;
};

/// Row sets with a copy of their values.
struct RowBatch {
    std::size_t row_count = 0;
    std::vector<UninitializedVector<double>> columns;
    std::vector<double> targets;
    std::vector<Samples> row_sets;  ///< `Sample::row` indexes the rows of this batch.
};

}  // namespace response

/// `std::monostate` is the response of a shard without rows, and the identity of the reduction.
using Response =
    std::variant<std::monostate, response::StaleState, response::ShardSchema, response::ReduceInputs, response::Sums,
                 response::Maxima, response::RowBatch, std::vector<BinRanges>, std::vector<NodeStatistics>,
                 std::vector<RefinedBins>, std::vector<SparseSums>, std::vector<Tree>, EventWeights>;

/// Requests for data from every shard. Each declares the type of its response.
namespace query {

struct SumRequest {
    RowSetId row_set_id;
    StatisticsEncoding encoding;
};

struct GetSchema {
    using Response = response::ShardSchema;
};
/// Runs `operation` up to the first `all_reduce` call that has no result yet, and returns that call's input.
struct GetReduceInput {
    using Response = response::ReduceInputs;
    ShardOperation operation;
};
/// Returns 1 for each column that has a missing value, and 0 for the others.
struct FindMissingColumns {
    using Response = response::Maxima;
};
struct SampleRows {
    using Response = response::RowBatch;
    double fraction;
};
struct GetBinRanges {
    using Response = std::vector<BinRanges>;
};
struct ComputeNodeStatistics {
    using Response = std::vector<NodeStatistics>;
    std::vector<SumRequest> requests;
};
struct BuildHistograms {
    using Response = response::Sums;
    std::vector<SumRequest> requests;
    ColumnBlock block;
};
struct RefineBins {
    using Response = std::vector<RefinedBins>;
    std::vector<RowSetId> row_set_ids;
    std::vector<Backend::RefineRequest> requests;  ///< Their row sets are null; `row_set_ids` identifies them.
};
/// Returns the weight in each branch of each split, excluding the rows whose branch is undecided.
struct SumBranchWeights {
    using Response = response::Sums;
    std::vector<RowSetId> row_set_ids;
    std::vector<Split> splits;
};
struct RouteRows {
    using Response = std::vector<SparseSums>;
    Tree tree;
    SumRequest request;
    Quantizer quantizer;
};
struct SumEventWeights {
    using Response = EventWeights;
    std::string model_json;
    std::uint32_t event_label;
    RowSetId row_set_id;
};
struct FindAdjacentValues {
    using Response = response::Maxima;
    CutsByColumn cuts;
    RowSetId row_set_id;
};
struct ExportRows {
    using Response = response::RowBatch;
    std::vector<RowSetId> row_set_ids;
};

}  // namespace query

using Query = std::variant<query::GetSchema, query::GetReduceInput, query::FindMissingColumns, query::SampleRows,
                           query::GetBinRanges, query::ComputeNodeStatistics, query::BuildHistograms, query::RefineBins,
                           query::SumBranchWeights, query::RouteRows, query::SumEventWeights, query::FindAdjacentValues,
                           query::ExportRows>;

struct Request {
    std::uint64_t state_version = 0;         ///< The version after `operations`. A new shard has version 0.
    std::vector<ShardOperation> operations;  ///< They advance a shard from `state_version - 1`.
    /// Set on the retry after a `StaleState` response: the operations that rebuild the state from version 0.
    std::optional<std::vector<ShardOperation>> replay_log;
    std::vector<Query> queries;
};

/// Tasks that one worker runs on the merged response of all shards to a query.
namespace task {

/// The parameters that every task on a row batch needs.
struct TaskParams {
    Dataset dataset;  ///< It has no rows.
    Quantizer quantizer;
};

/// Grows the subtree of each row set of the batch.
struct GrowSubtrees {
    TaskParams params;
    Options options;
    GrowthParams growth_params;  ///< The parameters of the client's splitter.
    std::vector<NodeStatistics> node_statistics{};
    std::vector<NodeContext> node_contexts{};
};
/// Prunes each tree with the corresponding row set of the batch.
struct PruneSubtrees {
    TaskParams params;
    PessimisticPruneParams prune_params;
    std::vector<Tree> trees;
};
/// Estimates the errors of each tree on the corresponding row set of the batch, without pruning.
struct EstimateErrors : PruneSubtrees {};
/// Counts the distinct values per bin in each `RefinedBins` of the response.
struct CountDistinctValues {
    std::vector<BinRanges> bin_ranges;
};

}  // namespace task

using WorkerTask =
    std::variant<task::GrowSubtrees, task::PruneSubtrees, task::EstimateErrors, task::CountDistinctValues>;

}  // namespace clearwood::cluster

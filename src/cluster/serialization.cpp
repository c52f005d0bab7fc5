#include "cluster/serialization.hpp"

#include <clearwood/option_table.hpp>

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <spanstream>
#include <sstream>

namespace cereal {

using namespace clearwood;
using namespace clearwood::cluster;

template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);

/// Types that contain no pointers, and are serialized as raw bytes.
template <class T>
concept BitwiseSerializable =
    OneOf<T, NodeContext, ErrorBoundEstimator, SoftThreshold, Significance, Quantizer, StatisticsEncoding, BinMapper,
          Sample, SubBinning::SubBinRange, std::bitset<BinRanges::max_bins>, ShardOperation::SelectFold,
          query::SumRequest, query::SampleRows>;

template <class Archive, BitwiseSerializable T>
void serialize(Archive& archive, T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    archive(binary_data(&value, sizeof value));
}

template <class Archive, class T>
    requires OneOf<T, ShardOperation::RestoreInputs, ShardOperation::MergeRowSets, ShardOperation::ReleaseRowSet,
                   response::StaleState, query::GetSchema, query::FindMissingColumns, query::GetBinRanges>
void serialize(Archive& /*archive*/, T& /*empty*/) {}

// The structured binding fails to compile if `Type` gains a member that is not listed.
#define CLEARWOOD_MEMBERS(Type, ...)                 \
    template <class Archive>                         \
    void serialize(Archive& archive, Type& object) { \
        auto& [__VA_ARGS__] = object;                \
        archive(__VA_ARGS__);                        \
    }

CLEARWOOD_MEMBERS(ValueFormat, decimal, date_format, unit)
CLEARWOOD_MEMBERS(MissingCodes, strings, numbers, ranges)
CLEARWOOD_MEMBERS(Field, name, kind, levels, notation, missing_codes, is_integer)
CLEARWOOD_MEMBERS(Schema, inputs, target, feature_names, has_feature_names, label_type, weight_column, group_column,
                  time_column)
CLEARWOOD_MEMBERS(Test, column, missing, cuts, levels, branches)
CLEARWOOD_MEMBERS(Surrogate, test, agreement, adjusted)
CLEARWOOD_MEMBERS(Split, test, surrogates, arity, fallback, gain, significance, band)
CLEARWOOD_MEMBERS(Output, weight, counts, probabilities, mean, deviance)
CLEARWOOD_MEMBERS(Node, output, split, first_child, equation)
CLEARWOOD_MEMBERS(NodeStatistics, encoding, row_count, sums, min_target, max_target)
CLEARWOOD_MEMBERS(GrowthParams, impurity, class_weights, missing_policy, max_surrogates, max_depth, min_split_weight,
                  min_leaf_weight, small_child_weight, small_child_bits, min_child_fractions, event_class,
                  min_leaf_events, monotonic_directions, probability_weights, min_split_gain, growth_bound,
                  early_stopping, packs_counts, needs_all_candidates, needs_distinct_counts, snaps_cuts, root_weight,
                  design_effect, logging_enabled)
CLEARWOOD_MEMBERS(GrowthBound, min_split_risk, alpha)
CLEARWOOD_MEMBERS(SparseSums, elements)
CLEARWOOD_MEMBERS(SparseSums::Element, channel, sum)
CLEARWOOD_MEMBERS(BinRanges, min_values, max_values, multi_value_bins, has_dictionary)
CLEARWOOD_MEMBERS(ColumnBlock, first_column, bin_offsets)
CLEARWOOD_MEMBERS(RefinedBins, values, sums, distinct_counts, distinct_count_factor)

CLEARWOOD_MEMBERS(ShardOperation, action, input_ids, first_output_id, end_output_id)
CLEARWOOD_MEMBERS(ShardOperation::PrepareDataset, fields, target, weight_column, group_column, options, reduce_results)
CLEARWOOD_MEMBERS(ShardOperation::BuildBinnedMatrix, bin_mappers)
CLEARWOOD_MEMBERS(ShardOperation::Discretize, edges)
CLEARWOOD_MEMBERS(ShardOperation::AssignFolds, holdout_mode, reduce_results)
CLEARWOOD_MEMBERS(ShardOperation::Partition, split, quantizer, branch_fractions)
CLEARWOOD_MEMBERS(ShardOperation::LabelByBranch, test)

CLEARWOOD_MEMBERS(response::ShardSchema, first_shard, row_count, columns)
CLEARWOOD_MEMBERS(response::ShardSchema::ColumnInfo, field, is_single_precision, is_all_missing, conflicting_field)
CLEARWOOD_MEMBERS(response::ReduceInputs, by_shard)
CLEARWOOD_MEMBERS(response::Sums, arrays)
CLEARWOOD_MEMBERS(response::Maxima, arrays)
CLEARWOOD_MEMBERS(response::RowBatch, row_count, columns, targets, row_sets)

CLEARWOOD_MEMBERS(query::GetReduceInput, operation)
CLEARWOOD_MEMBERS(query::ComputeNodeStatistics, requests)
CLEARWOOD_MEMBERS(query::BuildHistograms, requests, block)
CLEARWOOD_MEMBERS(query::RefineBins, row_set_ids, requests)
CLEARWOOD_MEMBERS(query::SumBranchWeights, row_set_ids, splits)
CLEARWOOD_MEMBERS(query::RouteRows, tree, request, quantizer)
CLEARWOOD_MEMBERS(query::SumEventWeights, model_json, event_label, row_set_id)
CLEARWOOD_MEMBERS(query::FindAdjacentValues, cuts, row_set_id)
CLEARWOOD_MEMBERS(query::ExportRows, row_set_ids)
CLEARWOOD_MEMBERS(Request, state_version, operations, replay_log, queries)

CLEARWOOD_MEMBERS(task::TaskParams, dataset, quantizer)
CLEARWOOD_MEMBERS(task::GrowSubtrees, params, options, growth_params, node_statistics, node_contexts)
CLEARWOOD_MEMBERS(task::PruneSubtrees, params, prune_params, trees)
CLEARWOOD_MEMBERS(task::CountDistinctValues, bin_ranges)

// These overloads omit the members that are not sent: equations, rows, row sets, callbacks and explicit folds.

template <class Archive>
void serialize(Archive& archive, Tree& tree) {
    archive(tree.nodes, tree.splits);
}

template <class Archive>
void serialize(Archive& archive, Dataset& dataset) {
    archive(dataset.schema, dataset.class_weights, dataset.costs);
}

template <class Archive>
void serialize(Archive& archive, Backend::RefineRequest& request) {
    archive(request.sum_request.encoding, request.column, request.selected_bins, request.distinct_count_mode,
            request.sub_binning.ranges);
}

template <class Archive>
void serialize(Archive& archive, PessimisticPruneParams& params) {
    archive(params.error_bound, params.error_tolerance, params.raising_policy, params.min_branch_weight,
            params.class_weights);
}

template <class Archive>
void serialize(Archive& archive, Options& options) {
    for (const OptionInfo& option : option_table()) {
        OptionValue value = option.load(options);
        archive(value);
        if constexpr (Archive::is_loading::value) {
            option.store(options, value);
        }
    }
}

}  // namespace cereal

namespace clearwood::cluster {

template <class Message>
std::string serialize_message(const Message& message) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive{stream}(message);
    return std::move(stream).str();
}

template <class Message>
Message deserialize_message(std::string_view bytes) {
    std::ispanstream stream(bytes);
    Message message;
    cereal::BinaryInputArchive{stream}(message);
    return message;
}

template std::string serialize_message(const Request&);
template std::string serialize_message(const Response&);
template std::string serialize_message(const WorkerTask&);
template Request deserialize_message(std::string_view);
template Response deserialize_message(std::string_view);
template WorkerTask deserialize_message(std::string_view);

}  // namespace clearwood::cluster

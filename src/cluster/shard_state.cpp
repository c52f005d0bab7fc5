#include "cluster/shard_state.hpp"

#include "cluster/row_batch.hpp"
#include "cluster/shard_schema.hpp"
#include "core/parallel.hpp"
#include "learn/training_input.hpp"
#include "model/align.hpp"
#include "prune/mutable_tree.hpp"

#include <clearwood/model_file.hpp>

#include <ranges>

namespace clearwood::cluster {
namespace {

/// Aborts an operation at an `all_reduce` call that has no result yet, and carries the call's input.
struct ReducePending : std::exception {
    std::vector<double> reduce_input;

    explicit ReducePending(std::vector<double> values) : reduce_input(std::move(values)) {}
};

/// A shard's communicator. It replays the results of the `all_reduce` calls that the client has completed.
class ReplayCommunicator final : public Communicator {
public:
    ReplayCommunicator(const ReduceResults& reduce_results, std::size_t shard_index)
        : reduce_results_(reduce_results), shard_index_(shard_index) {}

    [[nodiscard]] std::vector<double> all_reduce(ReduceOp reduce_op, std::vector<double> values) const override {
        if (call_count_ == reduce_results_.size()) {
            throw ReducePending(std::move(values));
        }
        return reduce_results_[call_count_++][reduce_op == ReduceOp::exclusive_scan ? shard_index_ : 0];
    }

private:
    const ReduceResults& reduce_results_;
    std::size_t shard_index_;
    mutable std::size_t call_count_ = 0;
};

}  // namespace

void ShardState::set_dataset(Dataset dataset) {
    dataset_ = std::move(dataset);
    backend_ = std::make_unique<LocalBackend>(dataset_, Monitor{}, PerformanceParams::make_unbinned());
}

ShardState::RowSets ShardState::get_row_sets(std::span<const RowSetId> row_set_ids) const {
    return {std::from_range, std::views::transform(row_set_ids, [&](RowSetId id) { return row_sets_.at(id); })};
}

void ShardState::apply_operation(const ShardOperation& operation) {
    std::visit(
        [&]<class Action>(const Action& action) {
            if constexpr (std::is_same_v<Action, ShardOperation::ReleaseRowSet>) {
                row_sets_.erase(operation.input_ids[0]);
            } else {
                const RowSets inputs = get_row_sets(operation.input_ids);
                for (RowSetId row_set_id = operation.first_output_id; RowSetHandle& row_set : apply(action, inputs)) {
                    row_sets_[row_set_id++] = std::move(row_set);
                }
            }
        },
        operation.action);
}

ShardState::RowSets ShardState::apply(const ShardOperation::PrepareDataset& operation, const RowSets& /*inputs*/) {
    std::vector<Column> columns;
    columns.reserve(operation.fields.size());
    for (const Field& field : operation.fields) {
        const auto aligned = std::make_shared<const Column>(align_to_schema(table_.column(field.name), field));
        columns.emplace_back(field, aligned->values(), aligned->size(), aligned);
    }
    Notes discarded_notes;  // The client generates the same notes.
    options_ = operation.options;
    set_dataset(prepare_training_input(Table(std::move(columns)), operation.target, options_,
                                       Extras{.weight = operation.weight_column, .group = operation.group_column},
                                       discarded_notes, ReplayCommunicator(operation.reduce_results, shard_index_))
                    .dataset);
    return {make_row_set(std::move(dataset_.samples))};
}

ShardState::RowSets ShardState::apply(const ShardOperation::BuildBinnedMatrix& operation, const RowSets& /*inputs*/) {
    backend_->build_binned_matrix(operation.bin_mappers, bin_buffer_);
    return {};
}

ShardState::RowSets ShardState::apply(const ShardOperation::Discretize& operation, const RowSets& /*inputs*/) {
    Dataset discretized = apply_discretization(dataset_, backend_->get_binned_matrix(), operation.edges);
    undiscretized_dataset_ = std::move(dataset_);
    set_dataset(std::move(discretized));
    return {};
}

ShardState::RowSets ShardState::apply(const ShardOperation::RestoreInputs& /*operation*/, const RowSets& /*inputs*/) {
    set_dataset(std::exchange(undiscretized_dataset_, {}));
    return {};
}

ShardState::RowSets ShardState::apply(const ShardOperation::AssignFolds& operation, const RowSets& inputs) {
    folds_ = std::make_unique<const FoldAssignment>(inputs[0]->samples, dataset_.row_dependence.get(), options_,
                                                    operation.holdout_mode,
                                                    ReplayCommunicator(operation.reduce_results, shard_index_));
    return {};
}

ShardState::RowSets ShardState::apply(const ShardOperation::SelectFold& operation, const RowSets& /*inputs*/) {
    TrainTestSamples fold = (*folds_)[operation.fold_index];
    return {make_row_set(std::move(fold.train)), make_row_set(std::move(fold.test))};
}

ShardState::RowSets ShardState::apply(const ShardOperation::Partition& operation, const RowSets& inputs) {
    std::vector<Samples> branches = backend_->make_partitioner(operation.quantizer)
                                        .partition(operation.split, inputs[0]->samples, operation.branch_fractions);
    return {std::from_range,
            std::views::transform(branches, [](Samples& samples) { return make_row_set(std::move(samples)); })};
}

ShardState::RowSets ShardState::apply(const ShardOperation::LabelByBranch& operation, const RowSets& inputs) {
    const Split split{.test = operation.test};
    const Backend::PartitionRequest request{inputs[0], &split};
    return backend_->label_by_branch({&request, 1});
}

ShardState::RowSets ShardState::apply(const ShardOperation::MergeRowSets& /*operation*/, const RowSets& inputs) {
    Samples samples;
    for (const RowSetHandle& row_set : inputs) {
        samples.insert(samples.end(), row_set->samples.begin(), row_set->samples.end());
    }
    samples = merge_fractional_samples(std::move(samples), dataset_.row_count);
    std::ranges::sort(samples, {}, &Sample::row);
    return {make_row_set(std::move(samples))};
}

Response ShardState::execute_query(const Query& query) {
    const bool needs_rows =
        !std::holds_alternative<query::GetSchema>(query) && !std::holds_alternative<query::GetReduceInput>(query);
    if (needs_rows && table_.rows() == 0) {
        return {};
    }
    return std::visit([&](const auto& typed_query) { return execute(typed_query); }, query);
}

Response ShardState::execute(const query::GetSchema& /*query*/) {
    return make_shard_schema(table_, shard_index_);
}

Response ShardState::execute(const query::GetReduceInput& query) {
    try {
        apply_operation(query.operation);
    } catch (ReducePending& pending) {
        return response::ReduceInputs{{{shard_index_, std::move(pending.reduce_input)}}};
    }
    throw std::logic_error("a shard made fewer all_reduce calls than the client");
}

Response ShardState::execute(const query::FindMissingColumns& /*query*/) {
    const std::vector<Column>& columns = backend_->dataset().inputs;
    return response::Maxima{{parallel_map(std::span(columns), [](const Column& column) {
        const auto is_missing = [&](std::size_t row) { return std::isnan(column[row]); };
        return std::ranges::any_of(std::views::iota(0UZ, column.size()), is_missing) ? 1.0 : 0.0;
    })}};
}

Response ShardState::execute(const query::SampleRows& query) {
    const auto sample_size =
        static_cast<std::size_t>(std::ceil(query.fraction * static_cast<double>(dataset_.row_count)));
    const RowSetHandle row_set = make_row_set(sample_rows_evenly(dataset_.row_count, sample_size));
    return pack_rows(backend_->dataset(), {&row_set, 1});
}

Response ShardState::execute(const query::GetBinRanges& /*query*/) {
    return backend_->get_bin_ranges();
}

std::vector<Backend::SumRequest> ShardState::resolve_sum_requests(std::span<const query::SumRequest> requests) const {
    std::vector<Backend::SumRequest> resolved_requests(requests.size());
    std::ranges::transform(requests, resolved_requests.begin(), [&](const query::SumRequest& request) {
        return Backend::SumRequest{row_sets_.at(request.row_set_id), request.encoding};
    });
    return resolved_requests;
}

Response ShardState::execute(const query::ComputeNodeStatistics& query) {
    return backend_->compute_statistics(resolve_sum_requests(query.requests));
}

Response ShardState::execute(const query::BuildHistograms& query) {
    response::Sums histogram_sums;
    for (Histogram& histogram : backend_->build_histograms(resolve_sum_requests(query.requests), query.block)) {
        histogram_sums.arrays.push_back(std::move(histogram.sums()));
    }
    return histogram_sums;
}

Response ShardState::execute(const query::RefineBins& query) {
    std::vector<Backend::RefineRequest> requests = query.requests;
    for (std::size_t index = 0; index < requests.size(); ++index) {
        requests[index].sum_request.row_set = row_sets_.at(query.row_set_ids[index]);
    }
    return backend_->refine_bins(requests);
}

Response ShardState::execute(const query::SumBranchWeights& query) {
    response::Sums weights{std::vector<UninitializedVector<double>>(query.row_set_ids.size())};
    parallel_for(query.row_set_ids.size(), [&](std::size_t index) {
        Split split = query.splits[index];
        split.fallback = split.arity++;  // An extra branch collects the rows whose branch is undecided.
        for (const Samples& branch : backend_->make_partitioner(Quantizer())
                                         .partition(split, row_sets_.at(query.row_set_ids[index])->samples)) {
            weights.arrays[index].push_back(compute_total_weight(branch));
        }
        weights.arrays[index].pop_back();
    });
    return weights;
}

Response ShardState::execute(const query::RouteRows& query) {
    return backend_->route_rows(query.tree, resolve_sum_requests({&query.request, 1})[0], query.quantizer).sums;
}

Response ShardState::execute(const query::SumEventWeights& query) {
    return backend_->sum_event_weights(from_json(query.model_json), query.event_label, row_sets_.at(query.row_set_id));
}

Response ShardState::execute(const query::FindAdjacentValues& query) {
    return response::Maxima{backend_->find_adjacent_values(query.cuts, row_sets_.at(query.row_set_id))};
}

Response ShardState::execute(const query::ExportRows& query) {
    return pack_rows(backend_->dataset(), get_row_sets(query.row_set_ids));
}

}  // namespace clearwood::cluster

#include "cluster/distributed_backend.hpp"

#include "binning/discretize.hpp"
#include "cluster/distributed_pruner.hpp"
#include "cluster/row_batch.hpp"
#include "core/parallel.hpp"

#include <clearwood/model_file.hpp>

#include <ranges>

namespace clearwood::cluster {
namespace {

std::vector<query::SumRequest> to_query_requests(std::span<const Backend::SumRequest> requests) {
    std::vector<query::SumRequest> query_requests(requests.size());
    std::ranges::transform(requests, query_requests.begin(), [](const Backend::SumRequest& request) {
        return query::SumRequest{ClusterSession::get_row_set_id(request.row_set), request.encoding};
    });
    return query_requests;
}

void append_refine_request(query::RefineBins& query, Backend::RefineRequest request) {
    query.row_set_ids.push_back(ClusterSession::get_row_set_id(std::exchange(request.sum_request.row_set, nullptr)));
    query.requests.push_back(std::move(request));
}

/// A small node must fit in one shuffle, and the limit gives about four small nodes per worker for load balancing.
/// Sub-binning is worth its extra round trip once each worker has about 32 of a node's rows per bin.
PerformanceParams make_cluster_performance_params(Transport::ClusterResources resources, const Schema& schema,
                                                  std::size_t row_count) {
    constexpr std::size_t min_row_limit = 256;
    const std::size_t max_shuffle_rows = resources.get_max_shuffle_bytes() / compute_row_bytes(schema);
    return {.max_small_node_rows =
                std::min(max_shuffle_rows, std::max(row_count / (4 * resources.worker_count), min_row_limit)),
            .max_histogram_bytes = resources.get_max_shuffle_bytes(),
            .max_shallow_node_rows = min_row_limit,
            .min_sub_binning_rows =
                std::min(32 * BinRanges::max_bins * resources.worker_count, resources.get_max_shuffle_bytes() / 128)};
}

/// Returns the indices of `items` in each batch. Each round has one batch per worker, and fits in one shuffle.
std::vector<std::vector<std::size_t>> assign_shuffle_batches(std::span<const DistributedBackend::ShuffleItem> items,
                                                             Transport::ClusterResources resources,
                                                             std::size_t row_bytes) {
    std::size_t total_bytes = 1;
    for (const DistributedBackend::ShuffleItem& item : items) {
        total_bytes += item.row_count * row_bytes;
    }
    const std::size_t round_count = ceil_div(total_bytes, resources.worker_count * resources.get_max_shuffle_bytes());

    // Longest-processing-time scheduling: the largest remaining row set is added to the smallest batch.
    std::vector order(std::from_range, std::views::iota(0UZ, items.size()));
    std::ranges::sort(order, std::greater{}, [&](std::size_t item_index) { return items[item_index].row_count; });
    std::vector<std::vector<std::size_t>> batches(std::min(round_count * resources.worker_count, items.size()));
    std::vector<std::size_t> batch_sizes(batches.size());
    for (const std::size_t item_index : order) {
        const auto smallest_size = std::ranges::min_element(batch_sizes);
        *smallest_size += items[item_index].row_count + 1;
        batches[smallest_size - batch_sizes.begin()].push_back(item_index);
    }
    return batches;
}

}  // namespace

DistributedBackend::DistributedBackend(ClusterSession& session, std::shared_ptr<const Dataset> dataset,
                                       std::size_t row_count, const Options& options, const Monitor& monitor)
    : Backend(std::move(dataset), monitor),
      session_(session),
      row_count_(row_count),
      options_(options),
      performance_params_(make_cluster_performance_params(session.get_resources(), schema(), row_count)) {}

DistributedBackend::~DistributedBackend() {
    if (parent_ != nullptr) {
        session_.append_operation(ShardOperation::RestoreInputs{});
        parent_->bin_ranges_.clear();
    }
}

PerformanceParams DistributedBackend::get_performance_params(const GrowthParams& growth_params) const {
    PerformanceParams params = performance_params_;
    if (growth_params.logging_enabled) {
        params.max_small_node_rows = 0;  // Workers do not return logs.
    }
    return params;
}

const std::vector<BinRanges>& DistributedBackend::get_bin_ranges() const {
    if (bin_ranges_.empty()) {
        const std::size_t max_shuffle_rows =
            session_.get_resources().get_max_shuffle_bytes() / compute_row_bytes(schema()) + 1;
        const auto sample_size =
            static_cast<double>(std::min(BinMapper::get_sample_size(row_count_), max_shuffle_rows));
        response::RowBatch batch =
            session_.send_query(query::SampleRows{sample_size / static_cast<double>(row_count_)});
        const Dataset sample = unpack_rows(batch, dataset());
        session_.append_operation(ShardOperation::BuildBinnedMatrix{parallel_map(
            std::span(sample.inputs), [&](const Column& column) { return BinMapper(column, batch.row_sets[0]); })});
        bin_ranges_ = session_.send_query(query::GetBinRanges{});
    }
    return bin_ranges_;
}

std::unique_ptr<const Backend> DistributedBackend::discretize(const DiscretizationEdges& edges) const {
    session_.append_operation(ShardOperation::Discretize{edges});
    auto discretized = std::make_shared<Dataset>(dataset());
    discretized->schema = apply_discretization(schema(), edges);
    auto view = std::make_unique<DistributedBackend>(session_, std::move(discretized), row_count_, options_, monitor_);
    view->parent_ = this;
    return view;
}

FoldRowSets DistributedBackend::assign_folds(const RowSetHandle& row_set, const Options& options,
                                             HoldoutMode mode) const {
    std::size_t fold_count = 0;
    std::size_t skipped_fold_count = 0;
    session_.append_collective_operation(
        ShardOperation::AssignFolds{mode, {}}, {ClusterSession::get_row_set_id(row_set)}, 0,
        [&](const Communicator& communicator) {
            const FoldAssignment folds({}, dataset().row_dependence.get(), options, mode, communicator);
            fold_count = folds.size();
            skipped_fold_count = folds.get_skipped_count();
        });
    return {fold_count, skipped_fold_count, false, [this, row_set](std::size_t fold_index) {
                const std::vector<RowSetHandle> train_test = session_.append_operation(
                    ShardOperation::SelectFold{fold_index}, {ClusterSession::get_row_set_id(row_set)}, 2);
                return FoldRowSets::TrainTestRowSets{train_test[0], train_test[1]};
            }};
}

std::vector<NodeStatistics> DistributedBackend::compute_statistics(std::span<const SumRequest> requests) const {
    return requests.empty() ? std::vector<NodeStatistics>()
                            : session_.send_query(query::ComputeNodeStatistics{to_query_requests(requests)});
}

std::vector<Histogram> DistributedBackend::build_histograms(std::span<const SumRequest> requests,
                                                            const ColumnBlock& block) const {
    std::vector<Histogram> histograms;
    if (!requests.empty()) {
        for (UninitializedVector<double>& sums :
             session_.send_query(query::BuildHistograms{to_query_requests(requests), block}).arrays) {
            histograms.emplace_back(block, requests[histograms.size()].encoding).sums() = std::move(sums);
        }
    }
    return histograms;
}

std::vector<RefinedBins> DistributedBackend::refine_bins(std::span<const RefineRequest> requests) const {
    if (requests.empty()) {
        return {};
    }
    std::ignore = get_bin_ranges();
    query::RefineBins query;
    std::ranges::for_each(requests, [&](const RefineRequest& request) { append_refine_request(query, request); });
    std::vector<RefinedBins> refined_bins = session_.send_query(std::move(query));
    compute_exact_distinct_counts(requests, refined_bins);
    return refined_bins;
}

/// Replaces the upper bounds in `refined_bins` with exact distinct counts, for the requests in `exact` mode. All values
/// of a bin are shuffled to one worker; the upper bounds determine the size of each batch.
void DistributedBackend::compute_exact_distinct_counts(std::span<const RefineRequest> requests,
                                                       std::span<RefinedBins> refined_bins) const {
    struct DistinctCountBatch {
        query::RefineBins query;
        task::CountDistinctValues task;
        std::vector<std::size_t> request_indices;
        std::size_t byte_count = 0;
    };
    std::vector<DistinctCountBatch> batches;
    for (std::size_t request_index = 0; request_index < requests.size(); ++request_index) {
        if (requests[request_index].distinct_count_mode != DistinctCountMode::exact) {
            continue;
        }
        const BinRanges& bin_ranges = bin_ranges_[requests[request_index].column];
        std::vector<std::size_t>& distinct_counts = refined_bins[request_index].distinct_counts;
        refined_bins[request_index].distinct_count_factor = 1;
        for (std::size_t bin = 0; bin < bin_ranges.size(); ++bin) {
            if (!bin_ranges.has_multiple_values(bin) || distinct_counts[bin] < 2) {
                distinct_counts[bin] = std::min<std::size_t>(distinct_counts[bin], 1);
                continue;
            }
            if (batches.empty() || batches.back().byte_count > session_.get_resources().get_max_shuffle_bytes() / 4) {
                batches.emplace_back();
            }
            DistinctCountBatch& batch = batches.back();
            if (batch.request_indices.empty() || batch.request_indices.back() != request_index) {
                batch.request_indices.push_back(request_index);
                append_refine_request(batch.query,
                                      {requests[request_index].sum_request, requests[request_index].column, {}});
                batch.task.bin_ranges.push_back(bin_ranges);
            }
            batch.query.requests.back().selected_bins.set(bin);
            batch.byte_count += std::exchange(distinct_counts[bin], 0) *
                                (1 + requests[request_index].sum_request.encoding.channel_count()) * sizeof(double);
        }
    }
    const auto responses = session_.shuffle_and_run(batches.size(), [&](std::size_t batch_index) {
        return std::pair<Query, WorkerTask>(std::move(batches[batch_index].query),
                                            std::move(batches[batch_index].task));
    });
    for (std::size_t batch_index = 0; batch_index < batches.size(); ++batch_index) {
        for (std::size_t index = 0;
             const UninitializedVector<double>& counts : std::get<response::Sums>(responses[batch_index]).arrays) {
            std::vector<std::size_t>& distinct_counts =
                refined_bins[batches[batch_index].request_indices[index++]].distinct_counts;
            std::ranges::transform(
                counts, distinct_counts, distinct_counts.begin(),
                [](double added_count, std::size_t count) { return count + static_cast<std::size_t>(added_count); });
        }
    }
}

/// `split` lists every level of the rows that it partitions, so only a missing value can take several branches.
bool DistributedBackend::needs_fractional_weights(const Split& split) const {
    if (split.fallback == undecided && has_missing_.empty()) {
        has_missing_ = session_.send_query(query::FindMissingColumns{}).arrays[0];
    }
    return split.fallback == undecided && has_missing_[split.test.column] > 0;
}

std::vector<std::vector<RowSetHandle>> DistributedBackend::partition(std::span<const PartitionRequest> requests,
                                                                     Quantizer quantizer) const {
    query::SumBranchWeights query;
    for (const PartitionRequest& request : requests) {
        if (needs_fractional_weights(*request.split)) {
            query.row_set_ids.push_back(ClusterSession::get_row_set_id(request.row_set));
            query.splits.push_back(*request.split);
        }
    }
    const response::Sums weights = query.row_set_ids.empty() ? response::Sums{} : session_.send_query(std::move(query));
    std::vector<std::vector<RowSetHandle>> children;
    for (auto next_weights = weights.arrays.begin(); const PartitionRequest& request : requests) {
        ShardOperation::Partition operation{*request.split, quantizer, {}};
        if (needs_fractional_weights(*request.split)) {
            operation.branch_fractions.assign(next_weights->begin(), next_weights->end());
            ++next_weights;
        }
        children.push_back(session_.append_operation(
            std::move(operation), {ClusterSession::get_row_set_id(request.row_set)}, request.split->arity));
    }
    return children;
}

std::vector<RowSetHandle> DistributedBackend::label_by_branch(std::span<const PartitionRequest> requests) const {
    std::vector<RowSetHandle> labeled_row_sets(requests.size());
    std::ranges::transform(requests, labeled_row_sets.begin(), [&](const PartitionRequest& request) {
        return session_.append_operation(ShardOperation::LabelByBranch{request.split->test},
                                         {ClusterSession::get_row_set_id(request.row_set)}, 1)[0];
    });
    return labeled_row_sets;
}

RowSetHandle DistributedBackend::merge_row_sets(std::span<const RowSetHandle> row_sets) const {
    return session_.append_operation(ShardOperation::MergeRowSets{},
                                     {std::from_range, std::views::transform(row_sets, ClusterSession::get_row_set_id)},
                                     1)[0];
}

void DistributedBackend::shuffle_row_sets(std::span<const ShuffleItem> items,
                                          FunctionRef<WorkerTask(std::span<const std::size_t>)> make_task,
                                          FunctionRef<void(std::span<const std::size_t>, Response)> on_response) const {
    const std::vector<std::vector<std::size_t>> batches =
        assign_shuffle_batches(items, session_.get_resources(), compute_row_bytes(schema()));
    std::vector<Response> responses = session_.shuffle_and_run(batches.size(), [&](std::size_t batch_index) {
        cancellation_.throw_if_cancelled();
        query::ExportRows query;
        std::ranges::for_each(batches[batch_index], [&](std::size_t item_index) {
            query.row_set_ids.push_back(ClusterSession::get_row_set_id(items[item_index].row_set));
        });
        return std::pair<Query, WorkerTask>(std::move(query), make_task(batches[batch_index]));
    });
    for (std::size_t batch_index = 0; batch_index < batches.size(); ++batch_index) {
        on_response(batches[batch_index], std::move(responses[batch_index]));
    }
}

std::vector<PartialTree> DistributedBackend::grow_subtrees(std::span<const SubtreeTask> tasks, const Splitter& splitter,
                                                           Quantizer quantizer) const {
    std::vector<ShuffleItem> items(tasks.size());
    std::ranges::transform(tasks, items.begin(), [](const SubtreeTask& task) {
        return ShuffleItem{task.row_set, task.statistics.row_count};
    });
    std::vector<PartialTree> subtrees(tasks.size(), PartialTree({}, quantizer, {}));
    shuffle_row_sets(
        items,
        [&](std::span<const std::size_t> task_indices) -> WorkerTask {
            task::GrowSubtrees worker_task{{dataset(), quantizer}, options_, splitter};
            for (const std::size_t task_index : task_indices) {
                worker_task.node_statistics.push_back(tasks[task_index].statistics);
                worker_task.node_contexts.push_back(tasks[task_index].context);
            }
            return worker_task;
        },
        [&](std::span<const std::size_t> task_indices, Response response) {
            for (std::size_t index = 0; Tree& tree : std::get<std::vector<Tree>>(response)) {
                subtrees[task_indices[index++]].tree = std::move(tree);
            }
        });
    return subtrees;
}

RoutingResult DistributedBackend::route_rows(const Tree& tree, const SumRequest& request, Quantizer quantizer) const {
    return {.sums = session_.send_query(query::RouteRows{tree, to_query_requests({&request, 1})[0], quantizer})};
}

EventWeights DistributedBackend::sum_event_weights(const Model& model, std::uint32_t event_label,
                                                   const RowSetHandle& row_set) const {
    return session_.send_query(
        query::SumEventWeights{to_json(model), event_label, ClusterSession::get_row_set_id(row_set)});
}

CutsByColumn DistributedBackend::find_adjacent_values(const CutsByColumn& cuts, const RowSetHandle& row_set) const {
    return session_.send_query(query::FindAdjacentValues{cuts, ClusterSession::get_row_set_id(row_set)}).arrays;
}

Tree DistributedBackend::prune_pessimistically(Tree tree, const PessimisticPruneParams& params, const SubtreeTask& root,
                                               const TraceLogger& /*trace*/) const {
    return prune_distributed(std::move(tree), params, *this, root);
}

RowPartitioner DistributedBackend::make_partitioner(Quantizer /*quantizer*/) const {
    throw std::logic_error("make_partitioner requires a local backend");
}

std::unique_ptr<const Backend> DistributedBackend::make_view(const Dataset& /*other*/) const {
    throw std::logic_error("make_view requires a local backend");
}

}  // namespace clearwood::cluster

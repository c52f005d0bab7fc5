#include "cluster/session.hpp"

#include "cluster/response_reducer.hpp"
#include "cluster/serialization.hpp"

#include <ranges>
#include <set>

namespace clearwood::cluster {
namespace {

/// Returns one element of `ReduceResults`.
std::vector<std::vector<double>> reduce_shard_inputs(Communicator::ReduceOp reduce_op,
                                                     const response::ReduceInputs& inputs) {
    using enum Communicator::ReduceOp;
    std::vector<std::vector<double>> prefix_sums;
    std::vector<double> total;
    for (const std::vector<double>& shard_input : std::views::values(inputs.by_shard)) {
        if (reduce_op == set_union || reduce_op == concatenate) {
            total.append_range(shard_input);
            continue;
        }
        total.resize(std::max(total.size(), shard_input.size()), reduce_op == max ? -infinity : 0);
        if (reduce_op == exclusive_scan) {
            prefix_sums.push_back(total);
        }
        for (auto&& [result, value] : std::views::zip(total, shard_input)) {
            result = reduce_op == max ? std::max(result, value) : result + value;
        }
    }
    if (reduce_op == set_union) {
        std::ranges::sort(total);
        total.erase(std::unique(total.begin(), total.end()), total.end());
    }
    return reduce_op == exclusive_scan ? prefix_sums : std::vector(1, total);
}

/// The client's communicator. Each `all_reduce` queries the shards for their inputs and records the result in the
/// operation. The client has no rows, so its own `values` are ignored.
class ClientCommunicator final : public Communicator {
public:
    ClientCommunicator(ClusterSession& session, ShardOperation& operation) : session_(session), operation_(operation) {}

    [[nodiscard]] std::vector<double> all_reduce(ReduceOp reduce_op, std::vector<double> /*values*/) const override {
        auto* assign_folds = std::get_if<ShardOperation::AssignFolds>(&operation_.action);
        ReduceResults& reduce_results =
            assign_folds != nullptr ? assign_folds->reduce_results
                                    : std::get<ShardOperation::PrepareDataset>(operation_.action).reduce_results;
        return reduce_results.emplace_back(
            reduce_shard_inputs(reduce_op, session_.send_query(query::GetReduceInput{operation_})))[0];
    }

private:
    ClusterSession& session_;
    ShardOperation& operation_;
};

}  // namespace

struct ClusterSession::RemoteRowSet final : RowSet {
    ClusterSession& session;
    RowSetId row_set_id;

    RemoteRowSet(ClusterSession& owning_session, RowSetId id) : session(owning_session), row_set_id(id) {}
    RemoteRowSet(const RemoteRowSet&) = delete;
    RemoteRowSet& operator=(const RemoteRowSet&) = delete;
    ~RemoteRowSet() override { session.pending_operations_.push_back({ShardOperation::ReleaseRowSet{}, {row_set_id}}); }
};

RowSetId ClusterSession::get_row_set_id(const RowSetHandle& row_set) {
    return static_cast<const RemoteRowSet&>(*row_set).row_set_id;
}

std::vector<RowSetHandle> ClusterSession::append_operation(ShardOperation::Action action,
                                                           std::vector<RowSetId> input_ids, std::size_t output_count) {
    pending_operations_.push_back(
        {std::move(action), std::move(input_ids), next_row_set_id_, next_row_set_id_ + output_count});
    std::vector<RowSetHandle> row_sets(output_count);
    std::ranges::generate(row_sets, [&] { return std::make_shared<RemoteRowSet>(*this, next_row_set_id_++); });
    return row_sets;
}

std::vector<RowSetHandle> ClusterSession::append_collective_operation(
    ShardOperation::Action action, std::vector<RowSetId> input_ids, std::size_t output_count,
    FunctionRef<void(const Communicator&)> run_on_client) {
    ShardOperation operation{std::move(action), std::move(input_ids)};
    run_on_client(ClientCommunicator(*this, operation));
    return append_operation(std::move(operation.action), std::move(operation.input_ids), output_count);
}

Response ClusterSession::send_query_variant(Query query) {
    std::vector<Query> queries;
    queries.push_back(std::move(query));
    return std::move(send_with_replay(std::move(queries), [&](std::string_view request) {
        const std::vector<std::string> serialized_responses = transport_.broadcast_request(request);
        std::vector<Response> responses;
        responses.push_back(
            reduce_responses(std::vector<std::string_view>(serialized_responses.begin(), serialized_responses.end())));
        return responses;
    })[0]);
}

std::vector<Response> ClusterSession::shuffle_and_run(
    std::size_t task_count, FunctionRef<std::pair<Query, WorkerTask>(std::size_t)> make_task) {
    std::vector<Response> results;
    while (results.size() < task_count) {
        std::vector<Query> queries;
        std::vector<std::string> serialized_tasks;
        for (std::size_t task_index = results.size();
             task_index < task_count && serialized_tasks.size() < get_resources().worker_count; ++task_index) {
            auto [query, task] = make_task(task_index);
            queries.push_back(std::move(query));
            serialized_tasks.push_back(serialize_message(task));
        }
        const auto send_request = [&](std::string_view request) {
            std::vector<Response> responses;
            std::ranges::transform(transport_.shuffle_and_run(request, serialized_tasks), std::back_inserter(responses),
                                   deserialize_message<Response>);
            return responses;
        };
        std::ranges::move(send_with_replay(std::move(queries), send_request), std::back_inserter(results));
    }
    return results;
}

std::vector<Response> ClusterSession::send_with_replay(
    std::vector<Query> queries, FunctionRef<std::vector<Response>(std::string_view)> send_request) {
    state_version_ += pending_operations_.empty() ? 0 : 1;
    Request request{.state_version = state_version_,
                    .operations = std::exchange(pending_operations_, {}),
                    .replay_log = {},
                    .queries = std::move(queries)};
    operation_log_.append_range(request.operations);
    if (operation_log_.size() > 2 * compacted_log_size_) {
        compact_log();
    }
    std::vector<Response> responses = send_request(serialize_message(request));
    if (std::ranges::none_of(responses, [](const Response& response) {
            return std::holds_alternative<response::StaleState>(response);
        })) {
        return responses;
    }
    compact_log();
    request.replay_log = operation_log_;
    return send_request(serialize_message(request));
}

/// Removes the dead operations: those whose outputs have all been released and are not inputs of a live operation.
void ClusterSession::compact_log() {
    std::set<RowSetId> released_ids;
    std::set<RowSetId> removed_ids;
    std::vector<ShardOperation> live_operations;
    for (ShardOperation& operation : std::views::reverse(operation_log_)) {
        const auto output_ids = std::views::iota(operation.first_output_id, operation.end_output_id);
        if (std::holds_alternative<ShardOperation::ReleaseRowSet>(operation.action)) {
            released_ids.insert(operation.input_ids[0]);
        } else if (!output_ids.empty() && std::ranges::all_of(output_ids, [&](RowSetId row_set_id) {
                       return released_ids.contains(row_set_id);
                   })) {
            removed_ids.insert_range(output_ids);
            continue;
        } else {
            std::ranges::for_each(operation.input_ids, [&](RowSetId row_set_id) { released_ids.erase(row_set_id); });
        }
        live_operations.push_back(std::move(operation));
    }
    std::erase_if(live_operations, [&](const ShardOperation& operation) {
        return !operation.input_ids.empty() && removed_ids.contains(operation.input_ids[0]);
    });
    std::ranges::reverse(live_operations);
    operation_log_ = std::move(live_operations);
    compacted_log_size_ = operation_log_.size();
}

}  // namespace clearwood::cluster

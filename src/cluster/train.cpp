#include "cluster/train.hpp"

#include "cluster/distributed_backend.hpp"
#include "cluster/shard_schema.hpp"
#include "core/borrowed_pointer.hpp"
#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "learn/absent_levels.hpp"
#include "learn/registry.hpp"
#include "learn/train.hpp"
#include "model/condition_format.hpp"

#include <clearwood/option_table.hpp>

namespace clearwood::cluster {
namespace {

/// Throws if the resident data would exceed half of the workers' memory: Dask starts to spill at 70% of the limit, and
/// the worker process has its own overhead. Values and the binned matrix can stay on disk, but row sets and each cell's
/// level, interval or rank cannot.
void check_worker_memory(Transport::ClusterResources resources, const response::ShardSchema& schema, Learner learner) {
    double bytes_per_row = 3 * sizeof(Sample);
    for (const auto& column : schema.columns) {
        bytes_per_row +=
            column.field.has_levels() || get_learner_definition(learner).stores_cell_codes ? sizeof(std::int32_t) : 0;
    }
    const double required_bytes =
        2 * bytes_per_row * static_cast<double>(schema.row_count) / static_cast<double>(resources.worker_count);
    if (resources.memory_limit_bytes > 0 && required_bytes > static_cast<double>(resources.memory_limit_bytes)) {
        throw Error(
            Error::Cause::system,
            format_text("the table requires {} MB of memory on each of {} workers, but the memory limit is {} MB; "
                        "add workers, or raise the limit",
                        format_count(std::ceil(required_bytes / 1e6)), resources.worker_count,
                        format_count(std::floor(static_cast<double>(resources.memory_limit_bytes) / 1e6))));
    }
}

}  // namespace

void check_options(const Options& options) {
    validate(options);
    const Learner learner = options.learner;
    if (!get_learner_definition(learner).supports_cluster) {
        std::string supported;
        for (const LearnerDefinition& definition : get_learner_definitions()) {
            if (definition.supports_cluster) {
                append_with_separator(supported, ", ", info_of(definition.learner).title);
            }
        }
        throw_usage_error("{} ({}) does not train on a cluster; expected one of {}", info_of(learner).title,
                          format_option("learner", info_of(learner).name), supported);
    }
    if (options.rules) {
        throw_usage_error("{} is not supported on a cluster; omit it, and print the tree's paths as rules",
                          format_option("rules"));
    }
}

DistributedTrainResult train(Transport& transport, std::string_view target, const Options& options,
                             const Extras& extras) {
    const ThreadLimit thread_limit(options.n_jobs);
    check_options(options);
    DistributedTrainResult result;
    Findings& findings = result.train_result.findings;
    const response::ShardSchema schema = load_shard_schema(transport, findings.notes);
    check_worker_memory(transport.get_resources(), schema, options.learner);
    result.row_count = schema.row_count;
    std::ranges::transform(schema.columns, std::back_inserter(result.fields),
                           &response::ShardSchema::ColumnInfo::field);

    ClusterSession session(transport);
    TrainingInput input;
    const ShardOperation::PrepareDataset operation{
        result.fields, std::string(target), extras.weight, extras.group, options, {}};
    const RowSetHandle all_rows =
        session.append_collective_operation(operation, {}, 1, [&](const Communicator& communicator) {
            input =
                prepare_training_input(make_empty_table(schema), target, options, extras, findings.notes, communicator);
        })[0];
    const DistributedBackend backend(session, make_borrowed_pointer(input.dataset), schema.row_count, input.options,
                                     extras.monitor);
    const SubtreeTask root = make_root_task(backend, all_rows);
    result.train_result.rows = root.statistics.row_count;
    result.train_result.model = fit_model(input, backend, root, extras.monitor, &findings);
    restore_absent_classes(input, result.train_result.model, findings);
    return result;
}

}  // namespace clearwood::cluster

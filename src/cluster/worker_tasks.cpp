#include "cluster/worker_tasks.hpp"

#include "cluster/row_batch.hpp"
#include "core/parallel.hpp"
#include "learn/registry.hpp"
#include "local/local_backend.hpp"
#include "model/compact_tree.hpp"
#include "prune/prune_action.hpp"

namespace clearwood::cluster {
namespace {

/// The dataset and the backend of a task's row batch.
struct TaskWorkspace {
    TaskWorkspace(task::TaskParams& params, Response& input, bool needs_binning)
        : batch(std::move(std::get<response::RowBatch>(input))),
          dataset(unpack_rows(batch, std::move(params.dataset))),
          backend(dataset, null_monitor,
                  needs_binning ? PerformanceParams::make_for_table(dataset.row_count, dataset.inputs.size(),
                                                                    dataset.schema.classes())
                                : PerformanceParams::make_unbinned()) {
        std::ignore = backend.find_binned_matrix();  // Bin on all threads, before the concurrent jobs start.
    }

    response::RowBatch batch;
    Dataset dataset;
    Monitor null_monitor{};
    ProgressTracker null_progress{null_monitor, 1};
    LocalBackend backend;
};

Response execute_task(task::GrowSubtrees& task, Response& input) {
    TaskWorkspace workspace(task.params, input, /*needs_binning=*/true);
    const auto splitter = get_learner_definition(task.options.learner)
                              .make_splitter(task.growth_params, workspace.dataset.schema, task.options);
    std::vector<Tree> trees(task.node_contexts.size());
    parallel_for(trees.size(), [&](std::size_t index) {
        const SubtreeTask root{make_row_set(std::move(workspace.batch.row_sets[index])), task.node_statistics[index],
                               task.node_contexts[index]};
        PartialTree subtree(make_leaf_tree(root.statistics), task.params.quantizer, *splitter);
        grow_tree(subtree, {&root, 1}, workspace.backend, *splitter, workspace.null_progress);
        trees[index] = std::move(subtree.tree);
    });
    return trees;
}

Response execute_task(task::PruneSubtrees& task, Response& input) {
    TaskWorkspace workspace(task.params, input, /*needs_binning=*/true);
    parallel_for(task.trees.size(), [&](std::size_t index) {
        task.trees[index] = prune_pessimistically(std::move(task.trees[index]), task.prune_params,
                                                  workspace.backend.make_partitioner(task.params.quantizer),
                                                  workspace.batch.row_sets[index], workspace.null_progress,
                                                  {workspace.null_monitor, workspace.dataset.schema});
    });
    return std::move(task.trees);
}

Response execute_task(task::EstimateErrors& task, Response& input) {
    TaskWorkspace workspace(task.params, input, /*needs_binning=*/false);
    response::Sums estimates{{UninitializedVector<double>(task.trees.size())}};
    parallel_for(task.trees.size(), [&](std::size_t index) {
        MutableTree mutable_tree(workspace.backend.make_partitioner(task.params.quantizer));
        MutableNode& root = *mutable_tree.from_tree(std::move(task.trees[index]));
        mutable_tree.assign_samples(root, std::move(workspace.batch.row_sets[index]), AssignMode::replace);
        compute_error_estimates(task.prune_params, root);
        estimates.arrays[0][index] = root.estimated_errors;
    });
    return estimates;
}

Response execute_task(task::CountDistinctValues& task, Response& input) {
    response::Sums counts;
    for (std::size_t index = 0; const RefinedBins& refined_bins : std::get<std::vector<RefinedBins>>(input)) {
        const BinRanges& bin_ranges = task.bin_ranges[index++];
        UninitializedVector<double>& bin_counts = counts.arrays.emplace_back(bin_ranges.size(), 0.0);
        for (std::size_t bin = 0; const double value : refined_bins.values) {
            while (value < bin_ranges.min_values[bin] || value > bin_ranges.max_values[bin]) {
                ++bin;
            }
            ++bin_counts[bin];
        }
    }
    return counts;
}

}  // namespace

Response run_task(WorkerTask task, Response input) {
    return std::visit([&](auto& typed_task) { return execute_task(typed_task, input); }, task);
}

}  // namespace clearwood::cluster

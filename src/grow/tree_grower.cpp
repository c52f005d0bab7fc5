#include "grow/tree_grower.hpp"

#include "core/huge_pages.hpp"
#include "core/parallel.hpp"
#include "grow/child_statistics.hpp"
#include "grow/histogram_split_finder.hpp"
#include "grow/surrogates.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <ranges>

namespace clearwood {
namespace {

/// The tree under construction, which all tasks extend.
struct SharedTree {
    PartialTree& partial_tree;
    double frontier_weight = 0;
    std::atomic<double> finished_weight = 0;  ///< Of the rows that have reached their final leaves.
    std::mutex mutex{};                       ///< Guards the nodes and the splits.

    /// Splits the leaf `node`, and returns the index of its first child.
    std::int32_t add_split(std::int32_t node, Split split, std::span<const NodeStatistics> children_statistics) {
        const std::scoped_lock lock(mutex);
        const std::int32_t first_child = partial_tree.add_split(node, std::move(split));
        for (std::int32_t child = first_child; const NodeStatistics& statistics : children_statistics) {
            partial_tree.set_node_output(child++, node, statistics);
        }
        return first_child;
    }

    void attach_subtrees(std::span<const SubtreeTask> tasks, std::span<PartialTree> subtrees) {
        const std::scoped_lock lock(mutex);
        Tree& tree = partial_tree.tree;
        std::size_t node_count = tree.nodes.size();
        std::size_t split_count = tree.splits.size();
        for (const PartialTree& subtree : subtrees) {
            node_count += subtree.tree.nodes.size();
            split_count += subtree.tree.splits.size();
        }
        // Reserve for the final size, extrapolated from the finished weight: geometric growth would hold two copies of
        // the tree. While the extrapolation is unreliable, the step is short enough that the next one is still early.
        if (node_count > tree.nodes.capacity() || split_count > tree.splits.capacity()) {
            const double estimate = finished_weight < frontier_weight ? 1.5 * frontier_weight / finished_weight : 1;
            const double factor = estimate <= 16 ? estimate : std::min(estimate / 8, 16.0);
            reserve_huge_pages(tree.nodes, static_cast<std::size_t>(factor * static_cast<double>(node_count)));
            reserve_huge_pages(tree.splits, static_cast<std::size_t>(factor * static_cast<double>(split_count)));
        }
        for (const auto [task, subtree] : std::views::zip(tasks, subtrees)) {
            partial_tree.attach_subtree(task.node_index, std::move(subtree));
        }
    }
};

/// Splits large nodes in batches, in parallel within each phase. Once there are enough subtrees, each becomes a task:
/// a serial grower of its own, which needs no barrier. The backend grows the whole subtrees of small nodes.
class TreeGrower {
public:
    TreeGrower(SharedTree& tree, const Backend& backend, const Splitter& splitter, ProgressTracker& progress,
               const PerformanceParams& params)
        : backend_(backend), splitter_(splitter), progress_(progress), params_(params), shared_tree_(tree) {}

    void run(std::span<const SubtreeTask> frontier) && {
        std::size_t row_count = 0;
        std::ranges::for_each(frontier, [&](const SubtreeTask& task) { row_count += task.statistics.row_count; });
        params_.max_task_rows = std::min(params_.max_task_rows, row_count / (tasks_per_thread * get_thread_count()));
        for (const SubtreeTask& task : frontier) {
            shared_tree_.frontier_weight += task.statistics.get_weight();
            enqueue_node({task.node_index, {task.row_set, task.statistics, task.context}});
        }
        if (!large_nodes_.empty()) {
            plan_ = plan_histograms(backend_, params_);
        }
        // Half of the histogram budget is for the queue, and half is shared among the running tasks. A node's log
        // is written without a lock, so logging excludes tasks.
        if (plan_.max_histogram_count < 2 * get_thread_count() || splitter_.logging_enabled) {
            params_.max_task_rows = 0;
        }
        max_batch_size_ = std::max<std::size_t>(plan_.max_histogram_count / 4, 1);
        grow_queued_nodes();
    }

private:
    static constexpr std::size_t tasks_per_thread = 8;

    struct ExpandEntry {
        std::int32_t node_index;
        NodeSearchState state;
        const SplitCandidate* selected_candidate = nullptr;  ///< One of `state.candidates`.
    };

    /// Grows one subtree depth first, starting from its root's histogram if it has one.
    void run_task(ExpandEntry root, const HistogramPlan& plan) && {
        plan_ = plan;
        params_.max_task_rows = 0;
        max_batch_size_ = min_small_batch_size_ = 1;
        large_nodes_.push_back(std::move(root));
        grow_queued_nodes();
    }

    void grow_queued_nodes() {
        while (!large_nodes_.empty() || !task_nodes_.empty() || !small_nodes_.empty()) {
            progress_.throw_if_cancelled();
            if (!task_nodes_.empty() &&
                (large_nodes_.empty() || task_nodes_.size() >= tasks_per_thread * get_thread_count())) {
                grow_task_nodes();
            } else if (large_nodes_.empty() || small_nodes_.size() >= min_small_batch_size_) {
                grow_small_nodes();
            } else {
                split_large_nodes();
            }
        }
    }

    /// Records that rows of total `weight` have reached their final leaves.
    void add_finished_weight(double weight) {
        shared_tree_.finished_weight += weight;
        progress_.advance(weight);
    }

    /// Queues a new node unless it is a leaf. Returns true if it was appended to `large_nodes_`.
    bool enqueue_node(ExpandEntry entry) {
        NodeSearchState& node = entry.state;
        if (backend_.schema().inputs.empty() ||
            !splitter_.can_split(node.statistics, node.context, partial_tree_.get_log(entry.node_index))) {
            add_finished_weight(node.statistics.get_weight());
            return false;
        }
        if (node.statistics.row_count <=
            params_.get_small_node_row_limit(splitter_.estimate_remaining_depth(node.statistics, node.context))) {
            small_nodes_.push_back(
                {std::move(node.row_set), std::move(node.statistics), node.context, entry.node_index});
            return false;
        }
        large_nodes_.push_back(std::move(entry));
        return true;
    }

    void grow_small_nodes() {
        std::vector<PartialTree> subtrees =
            backend_.grow_subtrees(small_nodes_, splitter_, partial_tree_.weight_quantizer);
        for (const SubtreeTask& task : small_nodes_) {
            add_finished_weight(task.statistics.get_weight());
        }
        shared_tree_.attach_subtrees(small_nodes_, subtrees);
        small_nodes_.clear();
    }

    void grow_task_nodes() {
        const auto batch =
            std::span(task_nodes_).last(std::min(task_nodes_.size(), 2 * tasks_per_thread * get_thread_count()));
        // Starting with the largest tasks balances the threads.
        std::ranges::sort(batch, std::greater{},
                          [](const ExpandEntry& entry) { return entry.state.statistics.row_count; });
        const HistogramPlan task_plan{plan_.blocks, plan_.max_histogram_count / (2 * get_thread_count())};
        std::atomic<std::size_t> next_index = 0;
        parallel_for(batch.size(), [&](std::size_t /*iteration*/) {
            const ThreadLimit thread_limit(1);
            TreeGrower(shared_tree_, backend_, splitter_, progress_, params_)
                .run_task(std::move(batch[next_index++]), task_plan);
        });
        task_nodes_.resize(task_nodes_.size() - batch.size());
    }

    void split_large_nodes() {
        const std::size_t batch_size = std::min(max_batch_size_, large_nodes_.size());
        std::vector<std::int32_t> node_indices;
        std::vector<NodeSearchState> batch;
        for (ExpandEntry& entry : std::span(large_nodes_).last(batch_size)) {
            entry.state.log = partial_tree_.get_log(entry.node_index);
            node_indices.push_back(entry.node_index);
            batch.push_back(std::move(entry.state));
        }
        large_nodes_.resize(large_nodes_.size() - batch_size);
        if (params_.sorts_large_nodes) {
            parallel_for(batch_size, [&](std::size_t index) { backend_.search_node(batch[index], splitter_); });
        } else {
            find_split_candidates(backend_, splitter_, params_, plan_.blocks, batch);
        }

        std::vector<ExpandEntry> parents;
        std::vector<Split> splits;
        for (std::size_t index = 0; index < batch_size; ++index) {
            NodeSearchState& node = batch[index];
            const SearchContext context{backend_.schema(), node.criterion, node.context, node.log};
            if (const SplitCandidate* best_candidate = select_best_candidate(splitter_, context, node.candidates)) {
                splits.push_back(node.get_split(*best_candidate));
                parents.push_back({node_indices[index], std::move(node), best_candidate});
            } else {
                add_finished_weight(node.statistics.get_weight());
            }
        }
        std::vector<Backend::PartitionRequest> requests;
        requests.reserve(parents.size());
        for (std::size_t index = 0; index < parents.size(); ++index) {
            requests.push_back({std::move(parents[index].state.row_set), &splits[index]});
        }
        if (splitter_.max_surrogates > 0) {
            find_surrogates(requests, splits);
        }
        std::vector<std::vector<RowSetHandle>> children = backend_.partition(requests, partial_tree_.weight_quantizer);
        requests.clear();
        enqueue_children(parents, splits, children);
        const auto tasks = std::ranges::partition(large_nodes_, [&](const ExpandEntry& entry) {
            return entry.state.statistics.row_count > params_.max_task_rows;
        });
        task_nodes_.append_range(std::views::as_rvalue(tasks));
        large_nodes_.erase(tasks.begin(), tasks.end());
    }

    void find_surrogates(std::span<const Backend::PartitionRequest> requests, std::span<Split> splits) {
        std::vector<Backend::SumRequest> sum_requests;
        for (RowSetHandle& row_set : backend_.label_by_branch(requests)) {
            sum_requests.push_back({std::move(row_set), branch_encoding});
        }
        std::vector<NodeSearchState> batch;
        for (NodeStatistics& statistics : backend_.compute_statistics(sum_requests)) {
            batch.push_back({.row_set = sum_requests[batch.size()].row_set, .statistics = std::move(statistics)});
        }
        find_split_candidates(backend_, get_surrogate_splitter(), params_, plan_.blocks, batch);
        for (std::size_t index = 0; index < batch.size(); ++index) {
            add_surrogates(splits[index], batch[index].criterion, batch[index].candidates, splitter_.max_surrogates,
                           [&](const SplitCandidate& candidate) { return batch[index].get_split(candidate); });
        }
    }

    /// Returns true if the histogram of `child` should be computed as its parent's minus its siblings'.
    [[nodiscard]] bool can_subtract(const NodeSearchState& parent, std::span<const NodeStatistics> children_statistics,
                                    const NodeStatistics& child) const {
        std::size_t total_row_count = 0;
        std::ranges::for_each(children_statistics,
                              [&](const NodeStatistics& sibling) { total_row_count += sibling.row_count; });
        // The quantized moments of a row's fractions need not sum to those of the whole row.
        const bool is_additive = child.encoding.class_count > 0 || (total_row_count == parent.statistics.row_count &&
                                                                    child.encoding == parent.statistics.encoding);
        return is_additive && !parent.histogram.empty() && children_statistics.size() <= 4 &&
               2 * child.row_count > total_row_count &&
               large_nodes_.size() + task_nodes_.size() < plan_.max_histogram_count / 2;
    }

    void enqueue_children(std::span<ExpandEntry> parents, std::span<Split> splits,
                          std::span<std::vector<RowSetHandle>> children) {
        std::vector<PartitionedNode> nodes;
        nodes.reserve(parents.size());
        for (const auto [parent, split, row_sets] : std::views::zip(parents, splits, children)) {
            nodes.push_back({&parent.state.statistics, &split, row_sets});
        }
        const std::vector<NodeStatistics> statistics = compute_child_statistics(
            backend_, nodes, splitter_.small_child_weight > 0 && !backend_.schema().classifies());

        // The *subtraction child* takes over its parent's histogram. Those of its siblings are built and subtracted
        // from it.
        constexpr std::size_t no_index = ~std::size_t{0};
        std::vector<Backend::SumRequest> sibling_requests;
        // For each sibling request: the indices in `large_nodes_` of the subtraction child and of the sibling.
        std::vector<std::pair<std::size_t, std::size_t>> subtractions;
        for (std::size_t parent_index = 0, offset = 0; parent_index < parents.size();
             offset += children[parent_index++].size()) {
            NodeSearchState& parent = parents[parent_index].state;
            const auto children_statistics = std::span(statistics).subspan(offset, children[parent_index].size());
            const std::int32_t first_child = shared_tree_.add_split(
                parents[parent_index].node_index, std::move(splits[parent_index]), children_statistics);
            std::vector<std::size_t> queue_indices;
            std::size_t subtraction_child = no_index;
            for (std::size_t branch = 0; branch < children_statistics.size(); ++branch) {
                const std::int32_t child_index = first_child + static_cast<std::int32_t>(branch);
                const NodeContext child_context =
                    splitter_.make_child_context({backend_.schema(), parent.criterion, parent.context, nullptr},
                                                 *parents[parent_index].selected_candidate,
                                                 static_cast<std::int32_t>(branch), children_statistics[branch]);
                const bool is_large = enqueue_node(
                    {child_index, {children[parent_index][branch], children_statistics[branch], child_context}});
                queue_indices.push_back(is_large && children_statistics[branch].encoding == parent.statistics.encoding
                                            ? large_nodes_.size() - 1
                                            : no_index);
                if (is_large && can_subtract(parent, children_statistics, children_statistics[branch])) {
                    subtraction_child = branch;
                    large_nodes_.back().state.histogram = std::move(parent.histogram);
                }
            }
            for (std::size_t branch = 0; subtraction_child != no_index && branch < children_statistics.size();
                 ++branch) {
                if (branch != subtraction_child) {
                    sibling_requests.push_back({children[parent_index][branch], parent.statistics.encoding});
                    subtractions.emplace_back(queue_indices[subtraction_child], queue_indices[branch]);
                }
            }
        }
        std::vector<Histogram> sibling_histograms = backend_.build_histograms(sibling_requests, plan_.blocks[0]);
        // The task of the first sibling subtracts all of them, so that only one thread writes to each histogram.
        parallel_for(sibling_histograms.size(), [&](std::size_t first) {
            const std::size_t target_index = subtractions[first].first;
            const bool is_first_sibling = first == 0 || subtractions[first - 1].first != target_index;
            for (std::size_t index = first;
                 is_first_sibling && index < sibling_histograms.size() && subtractions[index].first == target_index;
                 ++index) {
                large_nodes_[target_index].state.histogram.add(sibling_histograms[index], -1);
                if (subtractions[index].second != no_index) {
                    large_nodes_[subtractions[index].second].state.histogram = std::move(sibling_histograms[index]);
                }
            }
        });
    }

    const Backend& backend_;
    const Splitter& splitter_;
    ProgressTracker& progress_;
    PerformanceParams params_;
    SharedTree& shared_tree_;
    PartialTree& partial_tree_ = shared_tree_.partial_tree;
    HistogramPlan plan_;
    std::vector<ExpandEntry> large_nodes_;
    std::vector<ExpandEntry> task_nodes_;
    std::vector<SubtreeTask> small_nodes_;
    std::size_t max_batch_size_ = 1;  // Of large nodes.
    std::size_t min_small_batch_size_ = 64 * get_thread_count();
};

}  // namespace

void grow_tree(PartialTree& tree, std::span<const SubtreeTask> frontier, const Backend& backend,
               const Splitter& splitter, ProgressTracker& progress) {
    SharedTree shared_tree{tree};
    TreeGrower(shared_tree, backend, splitter, progress, backend.get_performance_params(splitter)).run(frontier);
}

PartialTree grow_tree(const SubtreeTask& root, const Backend& backend, const Splitter& splitter,
                      ProgressTracker& progress) {
    PartialTree tree(make_leaf_tree(root.statistics), Quantizer(root.statistics.get_weight()), splitter);
    grow_tree(tree, {&root, 1}, backend, splitter, progress);
    return tree;
}

}  // namespace clearwood

#include "local/sorted_subtree.hpp"

#include "core/parallel.hpp"
#include "core/scatter_loop.hpp"
#include "grow/surrogates.hpp"
#include "local/column_bounds.hpp"

#include <ranges>

namespace clearwood {
namespace {

ColumnStatistics& get_thread_local_statistics() {
    thread_local ColumnStatistics column_statistics;
    return column_statistics;
}

/// The split search on presorted rows. It reuses its buffers from one node to the next.
class SortedSplitFinder {
public:
    SortedSplitFinder(const Dataset& dataset, const Splitter& splitter) : dataset_(dataset), splitter_(splitter) {}

    /// `samples` are those of `node`, possibly relabeled. The result is valid until the next call.
    std::span<const SplitCandidate> find_candidates(const SortedNode& node, std::span<const Sample> samples,
                                                    const NodeStatistics& statistics, NodeContext context,
                                                    NodeLog* log) {
        node_ = &node;
        context_ = context;
        criterion_.assign(splitter_.impurity, statistics, splitter_.class_weights);
        sample_statistics_.assign(criterion_, statistics.encoding, samples, dataset_.targets);
        gain_bounds_.assign(splitter_, criterion_, sample_statistics_);
        max_score_ =
            splitter_.needs_all_columns_searched()
                ? infinity
                : compute_max_gain(splitter_, criterion_, sample_statistics_) - criterion_.get_tie_tolerance() / 2;
        candidates_.clear();
        const std::size_t slot_count = node.columns().size();
        if (!node.is_parallel() || log != nullptr) {
            search_slots(0, slot_count, log, candidates_);
            return candidates_;
        }
        const std::size_t block_size = ceil_div(slot_count, 4 * get_thread_count());
        std::vector<std::vector<SplitCandidate>> candidates_by_block(ceil_div(slot_count, block_size));
        parallel_for_blocks(slot_count, block_size, [&](std::size_t begin, std::size_t end) {
            search_slots(begin, end, nullptr, candidates_by_block[begin / block_size]);
        });
        for (auto& block_candidates : candidates_by_block) {
            std::ranges::move(block_candidates, std::back_inserter(candidates_));
        }
        return candidates_;
    }

    [[nodiscard]] SearchContext make_search_context(NodeLog* log) const {
        return {dataset_.schema, criterion_, context_, log};
    }

    [[nodiscard]] Split make_split(const SplitCandidate& candidate) const {
        ColumnStatistics& column_statistics = get_thread_local_statistics();
        // A serial search leaves the statistics of its last column, which is usually the best.
        if (node_->is_parallel() || column_statistics.column != candidate.column) {
            node_->build_column_statistics(node_->find_slot(candidate.column), splitter_, make_search_context(nullptr),
                                           sample_statistics_, column_statistics);
        }
        return splitter_.make_split(make_search_context(nullptr), column_statistics, candidate);
    }

private:
    void search_slots(std::size_t begin, std::size_t end, NodeLog* log, std::vector<SplitCandidate>& candidates) const {
        ColumnStatistics& column_statistics = get_thread_local_statistics();
        const auto search_slot = [&](std::size_t slot) {
            node_->build_column_statistics(slot, splitter_, make_search_context(nullptr), sample_statistics_,
                                           column_statistics);
            return splitter_.find_best_split(make_search_context(log), column_statistics);
        };
        // The first column whose bound is about the highest is searched first, so that its gain excludes the others.
        thread_local std::vector<double> scratch_bounds;
        std::vector<double>& bounds = scratch_bounds;
        bounds.assign(end - begin, infinity);
        std::size_t seed_slot = end;
        if (!gain_bounds_.empty()) {
            gain_bounds_.compute_bounds(*node_, dataset_.schema, begin, bounds);
            for (double seed_bound = 0; const auto [index, bound] : std::views::enumerate(bounds)) {
                if (bound > 1.001 * seed_bound && bound < infinity) {
                    seed_bound = bound;
                    seed_slot = begin + index;
                }
            }
        }
        const std::optional<SplitCandidate> seed = seed_slot < end ? search_slot(seed_slot) : std::nullopt;
        const double min_bound = seed ? seed->gain - 2 * criterion_.get_tie_tolerance() : -infinity;
        for (std::size_t slot = begin; slot < end; ++slot) {
            if (bounds[slot - begin] < min_bound || !node_->has_multiple_values(slot)) {
                continue;
            }
            if (auto candidate = slot == seed_slot ? seed : search_slot(slot)) {
                // No gain is higher than `max_score_`, and a later column would lose the tie.
                if (candidates.emplace_back(std::move(*candidate)).score >= max_score_) {
                    return;
                }
            }
        }
    }

    const Dataset& dataset_;
    const Splitter& splitter_;
    const SortedNode* node_ = nullptr;
    NodeContext context_;
    NodeCriterion criterion_;
    SortedNode::SampleStatistics sample_statistics_;
    ColumnGainBounds gain_bounds_;
    double max_score_ = infinity;
    std::vector<SplitCandidate> candidates_;
};

struct StackEntry {
    std::int32_t node_index;
    NodeContext context;
    NodeStatistics statistics;
};

/// Copies `samples` with those of class 0 first, as `BinaryCutScanner` needs. Children inherit that order.
Samples order_by_class(std::span<const Sample> samples) {
    Samples ordered_samples(samples.size());
    const std::size_t first_class_count =
        copy_matches(samples, ordered_samples.data(), [](const Sample& sample) { return sample.label == 0; });
    copy_matches(samples, ordered_samples.data() + first_class_count,
                 [](const Sample& sample) { return sample.label > 0; });
    return ordered_samples;
}

NodeStatistics compute_precise_sample_statistics(std::span<const Sample> samples, const Dataset& dataset,
                                                 const StatisticsEncoding& encoding) {
    NodeStatistics statistics = compute_statistics(samples, dataset.targets, encoding);
    while (const auto finer_encoding = statistics.find_finer_encoding()) {
        statistics = compute_statistics(samples, dataset.targets, *finer_encoding);
    }
    return statistics;
}

}  // namespace

PartialTree grow_subtree(const RowPartitioner& partitioner, const Splitter& splitter, const SubtreeTask& task,
                         const ProgressTracker& progress) {
    const Dataset& dataset = partitioner.dataset;
    PartialTree partial_tree(make_leaf_tree(task.statistics), partitioner.quantizer, splitter);
    SortedSplitFinder finder(dataset, splitter);
    SortedSplitFinder surrogate_finder(dataset, get_surrogate_splitter());
    std::vector<StackEntry> stack{{0, task.context, task.statistics}};
    std::vector<SortedNode> sorted_nodes;  // Parallel to `stack`.
    sorted_nodes.emplace_back(dataset, partitioner.binned_matrix,
                              dataset.schema.classes() == 2 ? order_by_class(task.row_set->samples)
                                                            : Samples(std::from_range, task.row_set->samples));
    SortedNode::Partition partition;

    while (!stack.empty()) {
        const StackEntry entry = std::move(stack.back());
        SortedNode node = std::move(sorted_nodes.back());
        stack.pop_back();
        sorted_nodes.pop_back();
        if (node.is_parallel()) {
            progress.throw_if_cancelled();
        }

        NodeLog* log = partial_tree.get_log(entry.node_index);
        const auto candidates = finder.find_candidates(node, node.samples(), entry.statistics, entry.context, log);
        const SplitCandidate* best_candidate =
            select_best_candidate(splitter, finder.make_search_context(log), candidates);
        if (best_candidate == nullptr) {
            continue;
        }
        Split split = finder.make_split(*best_candidate);
        if (splitter.max_surrogates > 0) {
            const Samples labeled = label_by_branch(split.test, dataset, node.samples());
            const auto surrogate_candidates = surrogate_finder.find_candidates(
                node, labeled, compute_statistics(labeled, {}, branch_encoding), {}, nullptr);
            add_surrogates(split, surrogate_finder.make_search_context(nullptr).criterion, surrogate_candidates,
                           splitter.max_surrogates,
                           [&](const SplitCandidate& candidate) { return surrogate_finder.make_split(candidate); });
        }

        node.partition_samples(partitioner, split, partition);
        const std::size_t stack_size = stack.size();
        std::int32_t child = partial_tree.add_split(entry.node_index, std::move(split));
        for (std::int32_t branch = 0; Samples& samples : partition.child_samples) {
            NodeStatistics child_statistics =
                compute_precise_sample_statistics(samples, dataset, entry.statistics.encoding);
            const NodeContext child_context = splitter.make_child_context(finder.make_search_context(log),
                                                                          *best_candidate, branch++, child_statistics);
            partial_tree.set_node_output(child, entry.node_index, child_statistics);
            if (splitter.can_split(child_statistics, child_context, partial_tree.get_log(child))) {
                stack.push_back({child, child_context, std::move(child_statistics)});
            } else {
                samples.clear();
            }
            ++child;
        }
        if (stack.size() > stack_size) {
            std::move(node).split_into_children(partition, sorted_nodes);
        }
    }
    return partial_tree;
}

}  // namespace clearwood

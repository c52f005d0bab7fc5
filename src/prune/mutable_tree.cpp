#include "prune/mutable_tree.hpp"

#include "core/parallel.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace clearwood {
namespace {

/// A subtree with at most this many samples is traversed by one thread.
constexpr std::size_t min_parallel_samples = 4096;

/// Returns `split` with a new branch for each level in `samples` that it does not list, or nullopt if there is none.
std::optional<Split> extend_split_to_new_levels(const Split& split, const Column& column,
                                                std::span<const Sample> samples) {
    const Test& test = split.test;
    if (test.levels.empty() || test.levels.size() == column.field().levels.size()) {
        return std::nullopt;
    }
    std::vector<bool> has_branch(column.field().levels.size());
    std::ranges::for_each(test.levels, [&](std::int32_t level) { has_branch[level] = true; });
    std::vector<std::int32_t> new_levels;
    const auto& level_codes = std::get<StridedView<std::int32_t>>(column.values());
    for (const Sample& sample : samples) {
        if (const std::int32_t level = level_codes.stored(sample.row); level >= 0 && !has_branch[level]) {
            has_branch[level] = true;
            new_levels.push_back(level);
        }
    }
    return new_levels.empty() ? std::nullopt : std::optional(add_level_branches(split, new_levels));
}

}  // namespace

Split add_level_branches(const Split& split, std::span<const std::int32_t> new_levels) {
    Split extended_split = split;
    extended_split.test.levels.append_range(new_levels);
    std::ranges::sort(extended_split.test.levels);
    extended_split.test.branches.clear();
    for (const std::int32_t level : extended_split.test.levels) {
        const std::int32_t branch = split.test.branch(level);
        extended_split.test.branches.push_back(branch == undecided ? extended_split.arity++ : branch);
    }
    return extended_split;
}

MutableNode* MutableTree::allocate_node() {
    const std::scoped_lock lock(allocation_mutex_);
    return &nodes_.emplace_back();
}

MutableNode* MutableTree::from_tree(Tree tree) {
    MutableNode* root = allocate_node();
    for (std::vector stack{std::pair(root, 0)}; !stack.empty();) {
        const auto [mutable_node, index] = stack.back();
        stack.pop_back();
        Node& node = tree.nodes[index];
        mutable_node->counts = std::move(node.output.counts);
        mutable_node->weight = node.output.weight;
        if (!node.is_leaf()) {
            mutable_node->split = std::move(tree.splits[node.split]);
            mutable_node->children.resize(mutable_node->split.arity);
            for (std::int32_t child_index = node.first_child; MutableNode*& child : mutable_node->children) {
                stack.emplace_back(child = allocate_node(), child_index++);
            }
        }
    }
    return root;
}

Tree MutableTree::to_tree(const MutableNode& root) {
    Tree tree;
    std::int32_t next_child = 1;
    for (const MutableNode* source : list_subtree_nodes(root)) {
        Node& node = tree.nodes.emplace_back(Node{.output = {.weight = source->weight, .counts = source->counts}});
        if (!source->is_leaf()) {
            node.split = static_cast<std::int32_t>(tree.splits.size());
            node.first_child = std::exchange(next_child, next_child + std::ssize(source->children));
            tree.splits.push_back(source->split);
        }
    }
    return tree;
}

void MutableTree::extend_split(MutableNode& node, Split extended_split) {
    node.split = std::move(extended_split);
    while (std::ssize(node.children) < node.split.arity) {
        node.children.push_back(allocate_node());
    }
}

std::vector<double> MutableTree::compute_class_counts(std::span<const Sample> samples,
                                                      std::span<const double> base_counts) const {
    std::vector<double> counts =
        compute_statistics(samples, {}, {.class_count = partitioner_.dataset.schema.classes()}).sums;
    std::ranges::transform(base_counts, counts, counts.begin(), std::plus{});
    return counts;
}

PartitionResult MutableTree::partition_samples(const MutableNode& node, std::span<const Sample> samples,
                                               AssignMode mode) const {
    PartitionResult partition{.extended_split = extend_split_to_new_levels(
                                  node.split, partitioner_.dataset.inputs[node.split.test.column], samples)};
    const Split& split = partition.extended_split ? *partition.extended_split : node.split;
    std::vector<double> branch_weights;
    if (mode == AssignMode::append) {
        branch_weights.resize(split.arity);
        std::ranges::transform(node.children, branch_weights.begin(), &MutableNode::weight);
    }
    partition.branch_samples = partitioner_.partition(split, samples, branch_weights);
    std::size_t output_sample_count = 0;
    std::ranges::for_each(partition.branch_samples,
                          [&](const Samples& child_samples) { output_sample_count += child_samples.size(); });
    partition.has_fractional_samples = output_sample_count > samples.size();
    return partition;
}

void MutableTree::assign_samples(MutableNode& root, Samples samples, AssignMode mode) {
    const bool is_append = mode == AssignMode::append;
    traverse_parallel(root, std::move(samples), [&](MutableNode& node, Samples node_samples, WorkList& work_list) {
        std::vector<double> counts = compute_class_counts(node_samples, is_append ? node.counts : std::span<double>());
        if (node.is_pruned && counts == node.counts) {  // A subtree only gains rows, so equal counts imply equal rows.
            return 0.0;
        }
        node.is_pruned = false;
        node.counts = std::move(counts);
        node.weight = std::accumulate(node.counts.begin(), node.counts.end(), 0.0);
        if (node.is_leaf()) {
            if (is_append) {
                node.samples.insert(node.samples.end(), node_samples.begin(), node_samples.end());
            } else {
                node.samples = std::move(node_samples);
            }
            return 0.0;
        }
        PartitionResult partition = partition_samples(node, node_samples, mode);
        node.has_fractional_samples = partition.has_fractional_samples || (is_append && node.has_fractional_samples);
        if (partition.extended_split) {
            extend_split(node, std::move(*partition.extended_split));
        }
        for (std::size_t branch = 0; branch < partition.branch_samples.size(); ++branch) {
            work_list.emplace_back(node.children[branch], std::move(partition.branch_samples[branch]));
        }
        return 0.0;
    });
}

double MutableTree::traverse_parallel(MutableNode& root, Samples samples,
                                      FunctionRef<double(MutableNode&, Samples, WorkList&)> visit) {
    // Nodes with large sample lists are visited in parallel, one level per batch. The others are deferred to the final
    // batch, in which each task traverses a whole subtree.
    const std::size_t max_serial_size = std::max(samples.size() / 8, min_parallel_samples);
    double total = 0;
    WorkList frontier;
    frontier.emplace_back(&root, std::move(samples));
    while (!frontier.empty()) {
        const auto large_items =
            std::ranges::partition(frontier, [&](const auto& item) { return item.second.size() <= max_serial_size; });
        const bool is_final_batch = large_items.empty();
        const auto batch = is_final_batch ? std::span(frontier) : std::span(large_items);
        std::vector<double> sums(batch.size());
        std::vector<WorkList> child_work_lists(batch.size());
        parallel_for(batch.size(), [&](std::size_t index) {
            WorkList& work_list = child_work_lists[index];
            double sum = visit(*batch[index].first, std::move(batch[index].second), work_list);
            while (is_final_batch && !work_list.empty()) {
                auto [node, node_samples] = std::move(work_list.back());
                work_list.pop_back();
                sum += visit(*node, std::move(node_samples), work_list);
            }
            sums[index] = sum;
        });
        total = std::accumulate(sums.begin(), sums.end(), total);
        frontier.resize(frontier.size() - batch.size());
        for (WorkList& work_list : child_work_lists) {
            std::ranges::move(work_list, std::back_inserter(frontier));
        }
    }
    return total;
}

Samples MutableTree::collect_samples(const MutableNode& root, const MutableNode* excluded) {
    const std::vector<const MutableNode*> nodes = list_subtree_nodes(root, excluded);
    std::size_t sample_count = 0;
    for (const MutableNode* node : nodes) {
        sample_count += node->samples.size();
    }
    Samples samples(sample_count);
    auto output = samples.begin();
    std::ranges::for_each(nodes,
                          [&](const MutableNode* node) { output = std::ranges::copy(node->samples, output).out; });
    return samples;
}

Samples merge_fractional_samples(Samples samples, std::size_t row_count) {
    // Open-addressing hash table from a row to its index in the merged prefix of `samples`, plus 1; 0 is an empty slot.
    // The hash maps consecutive rows to consecutive slots, for cache locality.
    const std::size_t mask = std::bit_ceil(std::min(4 * samples.size(), row_count)) - 1;
    const auto slot_bits = std::bit_width(mask);
    std::vector<std::uint32_t> slots(mask + 1);
    std::uint32_t merged_count = 0;
    for (const Sample sample : samples) {
        std::size_t slot = (sample.row + (std::uint64_t{sample.row} >> slot_bits) * 0x9E3779B9U) & mask;
        for (std::size_t step = 1; slots[slot] != 0 && samples[slots[slot] - 1].row != sample.row; ++step) {
            slot = (slot + step) & mask;
        }
        if (slots[slot] == 0) {
            samples[merged_count] = sample;
            slots[slot] = ++merged_count;
        } else {
            samples[slots[slot] - 1].weight += sample.weight;
        }
    }
    samples.resize(merged_count);
    return samples;
}

}  // namespace clearwood

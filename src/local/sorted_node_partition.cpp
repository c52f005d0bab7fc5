// The members of `SortedNode` that divide its samples and sort orders among its children.

#include "core/scatter_loop.hpp"
#include "local/sorted_node.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace clearwood {
namespace {

/// Returns `next_index` and increments it if `is_member`, and otherwise returns `absent_sample_index`, without a
/// branch.
std::uint16_t take_child_index(bool is_member, std::uint16_t& next_index) {
    return static_cast<std::uint16_t>(std::exchange(next_index, next_index + is_member) | (is_member - 1));
}

/// Numbers the samples of each of two branches. `first_branch` is that of the first index of a `ChildIndices`.
void enumerate_branch_samples(std::span<const std::uint8_t> branches, std::ptrdiff_t first_branch,
                              ChildIndices* child_indices) {
    std::uint16_t first_index = 0;
    std::uint16_t second_index = 0;
    std::ranges::transform(branches, child_indices, [&](std::uint8_t branch) {
        return ChildIndices{take_child_index(branch == first_branch, first_index),
                            take_child_index(branch != first_branch, second_index)};
    });
}

}  // namespace

SortedNode::SortedNode(const SortedNode& parent, Samples samples)
    : dataset_(parent.dataset_), binned_matrix_(parent.binned_matrix_), samples_(std::move(samples)) {}

// A threshold divides a column's sorted entries in two, so only a few values need to be read.
void SortedNode::partition_samples(const RowPartitioner& partitioner, const Split& split, Partition& partition) const {
    const Test& test = split.test;
    const std::span<const RankedIndex> entries = get_sorted_entries(find_slot(test.column));
    const std::span<const RankedIndex> value_entries = remove_missing_entries(entries);
    const bool has_missing_values = value_entries.size() < entries.size();
    if (split.arity != 2 || test.cuts.size() != 1 || !test.branches.empty() ||
        (has_missing_values && test.missing == undecided)) {
        partition.branches.clear();
        partition.child_samples = partitioner.partition(split, samples_);
        return;
    }
    const auto left_end = std::ranges::partition_point(
        value_entries, [&](RankedIndex entry) { return get_value(test.column, entry) <= test.cuts[0]; });
    partition.branches.resize(entries.size());
    std::ranges::fill(partition.branches, 1);
    std::uint8_t* branches = partition.branches.data();
    std::size_t left_count = 0;
    for (const auto left_entries : {std::span(value_entries.begin(), left_end),
                                    entries.subspan(test.missing == 0 ? value_entries.size() : entries.size())}) {
        scatter_keys(left_entries.data(), left_entries.size(),
                     [branches](std::size_t /*index*/, RankedIndex entry) { branches[get_sample_index(entry)] = 0; });
        left_count += left_entries.size();
    }
    partition.child_samples.resize(2);
    partition.child_samples[0].resize(left_count);
    partition.child_samples[1].resize(entries.size() - left_count);
    scatter_to_two(std::span(samples_), branches, partition.child_samples[0].data(), partition.child_samples[1].data());
}

/// Finds each sample in two `children`, whose samples are subsequences of this node's. The second may be null.
void SortedNode::find_child_indices(std::array<const SortedNode*, 2> children, ChildIndices* child_indices) const {
    const std::span<const Sample> first_samples = children[0]->samples_;
    const auto second_samples = children[1] != nullptr ? children[1]->samples_ : std::span<const Sample>();
    std::uint16_t first_index = 0;
    std::uint16_t second_index = 0;
    std::ranges::transform(samples_, child_indices, [&](const Sample& sample) {
        const auto take_index = [&](std::span<const Sample> child_samples, std::uint16_t& next_index) {
            return take_child_index(next_index < child_samples.size() && child_samples[next_index].row == sample.row,
                                    next_index);
        };
        return ChildIndices{take_index(first_samples, first_index), take_index(second_samples, second_index)};
    });
}

void SortedNode::split_into_children(Partition& partition, std::vector<SortedNode>& children) && {
    const std::size_t sample_count = samples_.size();
    thread_local std::vector<std::span<const RankedIndex>> runs;  // Runs of adjacent non-constant slots.
    runs.clear();
    std::size_t slot_count = 0;
    for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
        if (has_multiple_values(slot)) {
            const bool extends_run =
                !runs.empty() && runs.back().data() + runs.back().size() == get_sorted_entries(slot).data();
            const std::size_t run_length = extends_run ? runs.back().size() : 0;
            runs.resize(runs.size() + (extends_run ? 0 : 1));
            runs.back() = {get_sorted_entries(slot).data() - run_length, run_length + sample_count};
            columns_[slot_count++] = columns_[slot];
        }
    }
    columns_.resize(slot_count);

    thread_local UninitializedVector<ChildIndices> scratch_indices;
    scratch_indices.resize(sample_count);
    ChildIndices* child_indices = scratch_indices.data();
    const auto largest_samples = std::ranges::max_element(partition.child_samples, {}, &Samples::size);
    const auto partition_entries = [&](SortedNode& first_child, SortedNode* second_child) {
        if (partition.branches.empty()) {
            find_child_indices({&first_child, second_child}, child_indices);
        } else {
            enumerate_branch_samples(partition.branches, largest_samples - partition.child_samples.begin(),
                                     child_indices);
        }
        partition_ranked_indices(runs, child_indices,
                                 {first_child.sorted_entries_.data(),
                                  second_child != nullptr ? second_child->sorted_entries_.data() : nullptr});
    };

    const std::size_t first_child_index = children.size();
    std::size_t largest_child_index = 0;
    for (Samples& samples : partition.child_samples) {
        largest_child_index = &samples == &*largest_samples ? children.size() : largest_child_index;
        if (!samples.empty()) {
            children.push_back(SortedNode(*this, std::move(samples)));
        }
    }
    const auto new_children = std::span(children).subspan(first_child_index);
    SortedNode& largest_child = children[largest_child_index];
    SortedNode* pending_child = nullptr;
    for (SortedNode& child : new_children) {
        if (&child == &largest_child) {
            continue;
        }
        const std::size_t child_row_count = child.samples_.size();
        child.columns_ = columns_;
        child.sorted_entries_.resize(slot_count * child_row_count + sorted_kernel_padding);
        // Sorting a small child again is faster than another pass over all of the parent's entries.
        if (child_row_count * 16 < sample_count && new_children.size() > 2) {
            sort_ranked_indices(*dataset_, binned_matrix_, columns_, child.samples_, child.sorted_entries_.data());
        } else if (pending_child != nullptr) {
            partition_entries(*std::exchange(pending_child, nullptr), &child);
        } else {
            pending_child = &child;
        }
    }
    // The largest child is partitioned last and in place, which is safe because writes never overtake reads.
    largest_child.columns_ = std::move(columns_);
    largest_child.sorted_entries_ = std::move(sorted_entries_);
    partition_entries(largest_child, pending_child);
    largest_child.sorted_entries_.resize(slot_count * largest_child.samples_.size() + sorted_kernel_padding);
}

}  // namespace clearwood

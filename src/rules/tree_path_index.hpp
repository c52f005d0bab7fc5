#pragma once

// Represents the paths of a tree as rules from which conditions can be dropped.
//
// Samples are sorted in tree order, so each node's samples are contiguous and the nonzero words of a bitset are dense.
// A rule is evaluated on the samples of its *scope*: an ancestor whose path conditions cannot be dropped. The scope is
// the root, except for small nodes of a large dataset, where it bounds the work by a multiple of the node's weight.

#include "core/function_ref.hpp"
#include "core/progress.hpp"
#include "data/dataset.hpp"
#include "grow/trace.hpp"
#include "rules/sparse_bitset.hpp"

#include <clearwood/model.hpp>

#include <array>

namespace clearwood {

class RuleBuilder;

[[nodiscard]] std::vector<bool> find_tested_columns(const Tree& tree, const Schema& schema);

class TreePathIndex {
public:
    TreePathIndex(const Tree& tree, const Dataset& dataset, std::span<const Sample> samples);

    /// The samples in tree order, with the columns that the tree uses. Covers index into this dataset.
    [[nodiscard]] const Dataset& get_dataset() const { return dataset_; }

    /// The indices of the samples that satisfy every condition on the path to a node.
    struct SampleRange {
        std::size_t begin = 0;
        std::size_t end = 0;
    };
    [[nodiscard]] SampleRange get_sample_range(std::int32_t node) const { return sample_ranges_[node]; }

    /// Calls `visitor` with the path to each non-root node that `node_filter` accepts. The calls are concurrent unless
    /// `trace` is enabled.
    void for_each_path(FunctionRef<bool(const Node&)> node_filter, const ProgressTracker& progress,
                       const TraceLogger& trace, FunctionRef<void(RuleBuilder&)> visitor) const;

private:
    friend RuleBuilder;

    [[nodiscard]] Samples sort_in_tree_order(const Dataset& dataset, Samples samples);
    void find_scopes();

    const Tree& tree_;
    const Schema& schema_;
    Dataset dataset_;
    std::vector<std::int32_t> preorder_;
    // By node:
    std::vector<SampleRange> sample_ranges_;
    std::vector<std::int32_t> parents_;
    std::vector<std::int32_t> depths_;
    std::vector<Condition> conditions_;  // The condition of the incoming branch.
    std::vector<std::int32_t> scopes_;
    std::vector<std::vector<Condition>> scope_conditions_;  // Merged by column; set only for scope nodes.
};

/// A path being simplified. A `condition_index` identifies a removable condition, counting down from the scope.
class RuleBuilder {
public:
    static constexpr std::size_t max_removable_conditions = 32;

    explicit RuleBuilder(const TreePathIndex& path_index) : path_index_(path_index) {}
    void reset(std::int32_t node);

    [[nodiscard]] std::int32_t get_node() const { return node_; }
    /// The conditions on the path to the scope, which cannot be dropped.
    [[nodiscard]] std::span<const Condition> get_fixed_conditions() const {
        return path_index_.scope_conditions_[path_index_.scopes_[node_]];
    }
    /// The indices of the removable conditions that have not been dropped.
    [[nodiscard]] std::span<const std::size_t> get_retained_indices() const { return retained_indices_; }
    [[nodiscard]] const Condition& get_condition(std::size_t condition_index) const {
        return path_index_.conditions_[condition_bitsets_[condition_index]->node];
    }
    /// False if no removable condition remains, or if the rule would be left without conditions.
    [[nodiscard]] bool can_drop_condition() const {
        return retained_indices_.size() > (get_fixed_conditions().empty() ? 1 : 0);
    }

    /// Calls `visitor` with each retained condition and the rows that fail only that condition. A row is reported at
    /// most once after `reset`, so the caller can accumulate sums across calls.
    void for_each_single_condition_failure(
        FunctionRef<void(std::size_t condition_index, std::span<const BitsetWord>)> visitor);
    void drop_condition(std::size_t condition_index) { std::erase(retained_indices_, condition_index); }

    /// The fixed and retained conditions, merged to one per column.
    [[nodiscard]] std::vector<Condition> get_merged_conditions() const;
    [[nodiscard]] SparseBitset compute_cover() const;

private:
    /// The rows that satisfy a node's condition, over a range of words. It is cached, since adjacent paths share nodes.
    struct ConditionBitset {
        std::int32_t node = -1;
        std::size_t first_word = 0;
        UninitializedVector<std::uint64_t> words;
    };

    [[nodiscard]] const std::uint64_t* get_condition_words(std::size_t condition_index) const {
        return condition_bitsets_[condition_index]->words.data() +
               (first_word_ - condition_bitsets_[condition_index]->first_word);
    }

    const TreePathIndex& path_index_;
    std::array<ConditionBitset, max_removable_conditions> bitset_cache_;  // Indexed by depth modulo the array size.
    std::int32_t node_ = 0;
    std::size_t first_word_ = 0;  // The scope's first word.
    std::vector<const ConditionBitset*> condition_bitsets_;
    std::vector<std::size_t> retained_indices_;
    std::vector<std::uint64_t> scope_mask_, visited_mask_, single_failure_mask_;
    UninitializedVector<BitsetWord> single_failure_words_, condition_failure_words_;
};

}  // namespace clearwood

#pragma once

// Coverage counts for PRISM.

#include "rules/attribute_value_index.hpp"
#include "rules/covering_kernels.hpp"

#include <map>
#include <string>
#include <unordered_map>

namespace clearwood {

/// The rows that no rule for one class has covered yet, filtered by the conditions of the current rule.
///
/// Rules often start with the same conditions, in any order. The coverage counts of each set of conditions are
/// therefore cached, and updated by subtracting the rows removed since their last use instead of being recomputed.
class UncoveredRows {
public:
    /// Values in ascending order. Unlike a vector, a string has a standard hash.
    using ValueSet = std::u32string;

    UncoveredRows(const AttributeValueIndex& value_index, const CostWeightedSamples& weighted_samples,
                  std::uint32_t label);

    /// The coverage of all uncovered rows, regardless of the current rule.
    [[nodiscard]] RuleCoverage get_remaining_coverage() const { return remaining_coverage_; }
    /// The values of the current rule, in insertion order.
    [[nodiscard]] std::span<const std::uint32_t> get_rule_values() const { return rule_values_; }
    [[nodiscard]] const ValueSet& get_rule_value_set() const { return rule_value_set_; }
    /// All rows that satisfy the current rule, including the removed ones.
    [[nodiscard]] const SparseBitset& get_cover() const { return current_subset_->cover; }
    /// The indices of the covered samples, in removal order.
    [[nodiscard]] std::span<const std::uint32_t> get_removed_indices() const { return removed_indices_; }

    /// Returns, by value, the coverage of the current rule if that value were added.
    std::span<const RuleCoverage> compute_value_coverage();

    /// Calls `visitor`, at least once, with each value under the current rule whose coverage `bound` accepts, and with
    /// that coverage. `visitor` may raise `bound`.
    template <class Visitor>
    void for_each_value(const CoverageBound& bound, const Visitor& visitor) {
        const std::span value_coverage = compute_value_coverage();
        if (current_subset_ == &uncached_subset_ && !sparse_values_.empty()) {
            for (const std::uint32_t value : sparse_values_) {
                if (bound.accepts(value_coverage[value])) {
                    visitor(value, value_coverage[value]);
                }
            }
            return;
        }
        for (std::size_t value = find_next_accepted(value_coverage, 0, bound); value < value_coverage.size();
             value = find_next_accepted(value_coverage, value + 1, bound)) {
            visitor(value, value_coverage[value]);
        }
    }

    void add_condition(std::uint32_t value);
    /// Removes the rows that the current rule covers, and starts an empty rule. With `keeps_other_classes`, only the
    /// rows of the rule's class are removed.
    void finish_rule(bool keeps_other_classes);

private:
    /// The samples that satisfy a set of conditions.
    struct Subset {
        SparseBitset cover;                          ///< Includes the removed samples.
        std::vector<RuleCoverage> value_coverage{};  ///< By value, after the first `applied_removal_count` removals.
        std::size_t applied_removal_count = 0;
        std::size_t byte_count = 0;  ///< Its part of `cache_bytes_`.
        /// The samples of `cover` sorted by value, for the columns without bitsets.
        std::map<std::int32_t, std::vector<std::uint32_t>> sorted_indices_by_column{};
    };

    /// One bit for each of 64 samples. Unlike the samples, these fit in the CPU cache.
    struct SampleFlags {
        std::uint64_t has_label = 0;
        std::uint64_t is_removed = 0;
    };

    [[nodiscard]] std::span<std::uint32_t> select_samples(bool includes_removed = false);
    [[nodiscard]] std::span<const std::uint32_t> select_removed(std::size_t first_removal);
    [[nodiscard]] RuleCoverage get_sample_coverage(std::size_t sample_index, double sign) const;
    void accumulate_samples(std::span<const std::uint32_t> sample_indices, double sign);
    void filter_cover(std::uint32_t value);
    void add_cache_bytes(std::size_t byte_count);
    void evict_subsets();

    const AttributeValueIndex& value_index_;
    const CostWeightedSamples& weighted_samples_;
    RuleCoverage remaining_coverage_;
    std::vector<SampleFlags> sample_flags_;
    std::vector<std::uint32_t> removed_indices_;
    /// By value with a bitset: the positions in `removed_indices_` of its samples. Recent removals are adjacent here,
    /// so finding those that satisfy a rule reads few cache lines.
    std::vector<std::vector<std::uint64_t>> removal_bitsets_;
    std::unordered_map<ValueSet, Subset> subsets_;
    std::size_t cache_bytes_ = 0;

    std::vector<std::uint32_t> rule_values_;
    ValueSet rule_value_set_;
    Subset* current_subset_;
    Subset uncached_subset_;  // The current subset if it is too small to cache.
    /// The cells that `uncached_subset_` has counted, if there are far fewer of them than values.
    std::vector<std::uint32_t> sparse_values_;
    std::vector<std::uint32_t> index_buffer_;  // Holds the result of the latest selection.
    SparseBitset cover_buffer_;
};

}  // namespace clearwood

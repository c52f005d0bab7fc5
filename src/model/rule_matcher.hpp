#pragma once

#include "model/row_block.hpp"

#include <clearwood/model.hpp>

#include <span>
#include <vector>

namespace clearwood {

/// Matches rules against 64 rows at a time, using a bitmask of rows.
///
/// The rules are stored in a trie, each with its conditions sorted by decreasing frequency in the rule set. When no
/// row satisfies a prefix, all rules in its subtree are skipped. Frequent conditions are evaluated on all rows in
/// advance; the others only on the rows that reach their trie node.
class RuleMatcher {
public:
    static constexpr std::size_t max_rows = 64;

    struct Match {
        std::uint32_t rule_index;
        std::uint64_t row_mask;
    };

    /// `schema` must outlive the matcher.
    RuleMatcher(std::span<const Rule> rules, const Schema& schema);

    /// Returns the matches of `row_count <= max_rows` rows from `begin`, in rule order. The result is valid until the
    /// calling thread's next call on any matcher.
    [[nodiscard]] std::span<const Match> find_matches(const RowBlock& block, std::size_t begin,
                                                      std::size_t row_count) const;

private:
    /// The thresholds of the frequent conditions on one column, ascending and ending with infinity.
    /// Mask `first_mask + i` has the rows with value <= `thresholds[i]`; one more mask has the missing values.
    struct ColumnThresholds {
        std::int32_t column;
        std::vector<double> thresholds;
        std::size_t first_mask;
    };

    /// The rows in `include_mask` but not in `exclude_mask`. A condition is a union of these. Mask 0 is empty.
    struct MaskDifference {
        std::size_t condition_index;
        std::size_t include_mask;
        std::size_t exclude_mask;
    };

    /// Trie nodes are stored in depth-first preorder.
    struct TrieNode {
        std::uint32_t item_index;  ///< An index in `conditions_`, or `conditions_.size()` plus a rule index in a leaf.
        std::uint32_t depth;
        std::uint32_t subtree_end;  ///< Index of the first node after this node's subtree.
    };

    void build_trie(std::vector<std::vector<std::uint32_t>> paths);
    void compile_frequent_conditions();
    void evaluate_frequent_conditions(const RowBlock& block, std::size_t begin, std::size_t row_count,
                                      std::span<std::uint64_t> condition_masks) const;

    const Schema* schema_;
    std::size_t rule_count_;
    std::vector<Condition> conditions_;  ///< Distinct conditions, by decreasing frequency.
    std::size_t frequent_condition_count_ = 0;
    std::vector<ColumnThresholds> column_thresholds_;
    std::size_t mask_count_ = 1;
    std::vector<MaskDifference> mask_differences_;
    std::vector<TrieNode> trie_nodes_;
    std::size_t max_depth_ = 0;
};

}  // namespace clearwood

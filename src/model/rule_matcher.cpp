#include "model/rule_matcher.hpp"

#include "model/routing.hpp"

#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace clearwood {
namespace {

/// Evaluating this many conditions on every row costs about as much as traversing the trie of a large rule set.
constexpr std::size_t max_frequent_conditions = 4096;

/// Returns the non-missing values that satisfy `condition`, as intervals (low, high].
std::vector<std::pair<double, double>> to_value_intervals(const Condition& condition, const Field& field) {
    const double max_value = field.has_levels() ? static_cast<double>(field.levels.size()) - 1 : infinity;
    std::vector<std::pair<double, double>> intervals;
    if (condition.known && condition.levels.empty()) {
        intervals.emplace_back(condition.low, std::min(condition.high, max_value));
    } else if (condition.known) {
        for (const std::int32_t level : condition.levels) {
            intervals.emplace_back(level - 1, level);
        }
    }
    if (condition.unseen && field.has_levels()) {
        intervals.emplace_back(max_value, infinity);
    }
    return intervals;
}

/// Branchless `std::lower_bound`. The last of `thresholds` must be infinity.
std::size_t find_threshold_index(const std::vector<double>& thresholds, double value) {
    std::size_t index = 0;
    for (std::size_t remaining_count = thresholds.size(); remaining_count > 1; remaining_count -= remaining_count / 2) {
        index += remaining_count / 2 * static_cast<std::size_t>(thresholds[index + remaining_count / 2 - 1] < value);
    }
    return index;
}

/// Replaces `low < x <= high` by two conditions. Rules extracted from a tree share single cuts far more often than
/// pairs of cuts.
std::vector<Condition> split_two_sided_conditions(const std::vector<Condition>& conditions) {
    std::vector<Condition> one_sided_conditions;
    for (const Condition& condition : conditions) {
        one_sided_conditions.push_back(condition);
        if (condition.low > -infinity && condition.high < infinity) {
            one_sided_conditions.back().high = infinity;
            one_sided_conditions.emplace_back(condition).low = -infinity;
        }
    }
    return one_sided_conditions;
}

struct ConditionLess {
    bool operator()(const Condition& a, const Condition& b) const {
        return std::tie(a.column, a.low, a.high, a.levels, a.known, a.missing, a.unseen) <
               std::tie(b.column, b.low, b.high, b.levels, b.known, b.missing, b.unseen);
    }
};

/// Returns the subset of `row_mask` whose `values` satisfy `condition`.
std::uint64_t filter_row_mask(const Condition& condition, const Field& field, const double* values,
                              std::uint64_t row_mask) {
    std::uint64_t matching_mask = 0;
    for (; row_mask != 0; row_mask &= row_mask - 1) {
        const int row = std::countr_zero(row_mask);
        matching_mask |= static_cast<std::uint64_t>(matches_condition(condition, field, values[row])) << row;
    }
    return matching_mask;
}

}  // namespace

RuleMatcher::RuleMatcher(std::span<const Rule> rules, const Schema& schema)
    : schema_(&schema), rule_count_(rules.size()) {
    std::map<Condition, std::uint32_t, ConditionLess> id_by_condition;
    std::vector<std::pair<std::size_t, const Condition*>> use_counts;
    std::vector<std::vector<std::uint32_t>> paths(rules.size());
    for (std::size_t rule_index = 0; rule_index < rules.size(); ++rule_index) {
        for (const Condition& condition : split_two_sided_conditions(rules[rule_index].conditions)) {
            const auto [entry, is_inserted] = id_by_condition.try_emplace(condition, use_counts.size());
            if (is_inserted) {
                use_counts.emplace_back(0, &entry->first);
            }
            ++use_counts[entry->second].first;
            paths[rule_index].push_back(entry->second);
        }
    }
    std::vector<std::uint32_t> order(use_counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t id) { return use_counts[id].first; });
    std::vector<std::uint32_t> rank_by_id(use_counts.size());
    for (const std::uint32_t id : order) {
        rank_by_id[id] = static_cast<std::uint32_t>(conditions_.size());
        conditions_.push_back(*use_counts[id].second);
    }
    for (std::size_t rule_index = 0; rule_index < rules.size(); ++rule_index) {
        std::ranges::transform(paths[rule_index], paths[rule_index].begin(),
                               [&](std::uint32_t id) { return rank_by_id[id]; });
        paths[rule_index].push_back(static_cast<std::uint32_t>(conditions_.size() + rule_index));
        std::ranges::sort(paths[rule_index]);
    }
    build_trie(std::move(paths));
    compile_frequent_conditions();
}

void RuleMatcher::build_trie(std::vector<std::vector<std::uint32_t>> paths) {
    std::ranges::sort(paths);
    std::vector<std::size_t> open_nodes;  // The trie nodes on the most recently inserted path.
    const auto close_subtrees = [&](std::size_t depth) {
        for (; open_nodes.size() > depth; open_nodes.pop_back()) {
            trie_nodes_[open_nodes.back()].subtree_end = static_cast<std::uint32_t>(trie_nodes_.size());
        }
    };
    for (const std::vector<std::uint32_t>& path : paths) {
        const auto get_item_index = [&](std::size_t node_index) { return trie_nodes_[node_index].item_index; };
        close_subtrees(std::ranges::mismatch(open_nodes, path, {}, get_item_index).in1 - open_nodes.begin());
        for (auto depth = static_cast<std::uint32_t>(open_nodes.size()); depth < path.size(); ++depth) {
            open_nodes.push_back(trie_nodes_.size());
            trie_nodes_.push_back({path[depth], depth, 0});
        }
        max_depth_ = std::max(max_depth_, path.size());
    }
    close_subtrees(0);
}

void RuleMatcher::compile_frequent_conditions() {
    frequent_condition_count_ = std::min(conditions_.size(), max_frequent_conditions);
    std::map<std::int32_t, std::set<double>> thresholds_by_column;
    for (const Condition& condition : std::span(conditions_).first(frequent_condition_count_)) {
        thresholds_by_column[condition.column].insert(infinity);
        for (const auto& [low, high] : to_value_intervals(condition, schema_->inputs[condition.column])) {
            thresholds_by_column[condition.column].insert({low, high});
        }
    }
    for (const auto& [column, thresholds] : thresholds_by_column) {
        column_thresholds_.push_back({column, {thresholds.begin(), thresholds.end()}, mask_count_});
        mask_count_ += thresholds.size() + 1;
    }
    for (std::size_t condition_index = 0; condition_index < frequent_condition_count_; ++condition_index) {
        const Condition& condition = conditions_[condition_index];
        const ColumnThresholds& column_entry =
            *std::ranges::lower_bound(column_thresholds_, condition.column, {}, &ColumnThresholds::column);
        const auto get_mask_index = [&](double threshold) {
            return threshold == -infinity
                       ? 0
                       : column_entry.first_mask + find_threshold_index(column_entry.thresholds, threshold);
        };
        for (const auto& [low, high] : to_value_intervals(condition, schema_->inputs[condition.column])) {
            mask_differences_.push_back({condition_index, get_mask_index(high), get_mask_index(low)});
        }
        if (condition.missing) {
            mask_differences_.push_back({condition_index, column_entry.first_mask + column_entry.thresholds.size(), 0});
        }
    }
}

// Each value needs one binary search in its column's thresholds, regardless of the number of conditions.
void RuleMatcher::evaluate_frequent_conditions(const RowBlock& block, std::size_t begin, std::size_t row_count,
                                               std::span<std::uint64_t> condition_masks) const {
    thread_local std::vector<std::uint64_t> scratch;
    scratch.assign(mask_count_, 0);
    const std::span masks = scratch;
    for (const ColumnThresholds& column_entry : column_thresholds_) {
        std::uint64_t* const column_masks = &masks[column_entry.first_mask];
        std::array<std::size_t, max_rows> mask_indices;
        for (std::size_t row = 0; row < row_count; ++row) {
            const double value = block.columns[column_entry.column][begin + row];
            mask_indices[row] = std::isnan(value) ? column_entry.thresholds.size()
                                                  : find_threshold_index(column_entry.thresholds, value);
        }
        for (std::size_t row = 0; row < row_count; ++row) {
            column_masks[mask_indices[row]] |= std::uint64_t{1} << row;
        }
        std::partial_sum(column_masks, column_masks + column_entry.thresholds.size(), column_masks, std::bit_or{});
    }
    std::ranges::fill(condition_masks, 0);
    for (const MaskDifference& difference : mask_differences_) {
        condition_masks[difference.condition_index] |= masks[difference.include_mask] & ~masks[difference.exclude_mask];
    }
}

std::span<const RuleMatcher::Match> RuleMatcher::find_matches(const RowBlock& block, std::size_t begin,
                                                              std::size_t row_count) const {
    thread_local std::vector<std::uint64_t> scratch;
    thread_local std::vector<Match> matches;
    const std::size_t word_count = rule_count_ / 64 + 1;
    scratch.resize(std::max(scratch.size(), frequent_condition_count_ + max_depth_ + word_count + rule_count_));
    const std::span condition_masks = std::span(scratch).first(frequent_condition_count_);
    // The rows that reach each depth of the current trie path.
    const std::span depth_masks = std::span(scratch).subspan(frequent_condition_count_, max_depth_);
    // A bitset over the rules, and the matching rows of each rule whose bit is set.
    const std::span matched_rules = std::span(scratch).subspan(frequent_condition_count_ + max_depth_, word_count);
    const std::span rule_masks = std::span(scratch).subspan(frequent_condition_count_ + max_depth_ + word_count);
    evaluate_frequent_conditions(block, begin, row_count, condition_masks);
    std::ranges::fill(depth_masks, ~std::uint64_t{0} >> (max_rows - row_count));
    std::ranges::fill(matched_rules, 0);

    const std::span nodes = trie_nodes_;
    const std::span conditions = conditions_;
    for (std::size_t node_index = 0; node_index < nodes.size();) {
        const TrieNode node = nodes[node_index];
        std::uint64_t row_mask = depth_masks[node.depth];
        if (node.item_index < condition_masks.size()) {
            row_mask &= condition_masks[node.item_index];
        } else if (node.item_index < conditions.size()) {
            const Condition& condition = conditions[node.item_index];
            row_mask = filter_row_mask(condition, schema_->inputs[condition.column],
                                       block.columns[condition.column] + begin, row_mask);
        } else {
            const std::size_t rule_index = node.item_index - conditions.size();
            matched_rules[rule_index / 64] |= std::uint64_t{1} << rule_index % 64;
            rule_masks[rule_index] = std::exchange(row_mask, 0);
        }
        if (row_mask == 0) {
            node_index = node.subtree_end;
        } else {
            depth_masks[node.depth + 1] = row_mask;
            ++node_index;
        }
    }

    matches.clear();
    for (std::size_t word = 0; word < word_count; ++word) {
        for (std::uint64_t bits = matched_rules[word]; bits != 0; bits &= bits - 1) {
            const auto rule_index = static_cast<std::uint32_t>(64 * word + std::countr_zero(bits));
            matches.push_back({rule_index, rule_masks[rule_index]});
        }
    }
    return matches;
}

}  // namespace clearwood

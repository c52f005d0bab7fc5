#include "render/explain.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "model/align.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "model/routing.hpp"
#include "model/row_rule_matcher.hpp"
#include "render/explanation_keys.hpp"

#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <ranges>
#include <unordered_map>

namespace clearwood {
namespace {

constexpr ConditionFormat explanation_format{.max_levels = 30};
constexpr std::size_t max_explained_leaves = 5;  ///< A row divided among more leaves lists those of largest weight.

/// At such a test the explanation names the row's own level, because building every branch's condition is slow.
bool is_high_arity(const Split& split, const Test& test) {
    return split.arity > 64 && !test.levels.empty();
}

bool is_missing_or_unseen(const Field& field, double value) {
    return std::isnan(value) || is_unseen(field, value);
}

/// Returns the alternative of `condition` that `value` matches: "is missing", "is new", or the test of known values.
Condition narrow_condition(Condition condition, const Field& field, double value) {
    if (is_missing_or_unseen(field, value)) {
        return {.column = condition.column, .known = false, .missing = std::isnan(value), .unseen = !std::isnan(value)};
    }
    condition.missing = false;
    condition.unseen &= condition.levels.empty() && condition.low == -infinity && condition.high == infinity;
    return condition;
}

class Explainer {
public:
    Explainer(const Model& model, const std::vector<Column>& columns, std::size_t row_count)
        : model_(model), columns_(columns), row_count_(row_count) {}

    /// Returns the index of the row's explanation in the result of `release_reasons`.
    std::uint32_t explain_row(std::size_t row) {
        row_ = row;
        Reason combined;
        for (std::size_t index = 0; index < model_.members.size(); ++index) {
            const std::uint32_t reason_index =
                std::visit([&](const auto& member) { return explain_member(member); }, model_.members[index]);
            if (model_.members.size() == 1) {
                return reason_index;
            }
            append_with_separator(combined.source, " | ", reasons_[reason_index].source);
            append_with_separator(combined.conditions, " | ",
                                  format_text("member {}: {}", index + 1, reasons_[reason_index].conditions));
        }
        return add_reason(std::move(combined));
    }

    std::vector<Reason> release_reasons() && { return std::move(reasons_); }

private:
    /// A leaf or a rule, and one bit for each of its tests: whether the row's value is missing there.
    using CacheKey = std::pair<const Output*, std::uint64_t>;

    std::uint32_t add_reason(Reason reason) {
        reasons_.push_back(std::move(reason));
        return static_cast<std::uint32_t>(reasons_.size() - 1);
    }

    /// Returns the index of the reason for `output` and `missing_mask_`, calling `make_reason` unless it is cached.
    template <class MakeReason>
    std::uint32_t find_or_add_reason(const Output& output, const MakeReason& make_reason) {
        if (!missing_mask_) {
            return add_reason(make_reason());
        }
        const auto [entry, is_new] = reason_cache_.try_emplace({&output, *missing_mask_});
        if (is_new) {
            entry->second = add_reason(make_reason());
        }
        return entry->second;
    }

    /// Appends a test of `value` to `missing_mask_`, or unsets the mask if the text depends on more than the mask.
    void record_test(double value, bool is_cacheable) {
        if (missing_mask_ && is_cacheable && *missing_mask_ >> 63U == 0) {
            missing_mask_ = 2 * *missing_mask_ + (std::isnan(value) ? 1 : 0);
        } else {
            missing_mask_.reset();
        }
    }

    /// A node that the row reaches.
    struct PathEntry {
        std::int32_t node_index;
        std::ptrdiff_t parent_entry;  ///< Index into `entries_`; -1 for the root.
        double fraction;              ///< The fraction of the row that reaches the node.
    };

    /// The matching rules of each row in the block that starts at `first_row`.
    struct MatchCache {
        MatchCache(std::span<const Rule> rules, const Schema& schema, const std::vector<Column>& columns)
            : matcher(rules, schema, columns) {}

        RowRuleMatcher matcher;
        std::size_t first_row = SIZE_MAX;
        std::array<std::vector<std::uint32_t>, RuleMatcher::max_rows> rules_by_row;
    };

    [[nodiscard]] double get_value(std::int32_t column) const { return columns_[column][row_]; }
    [[nodiscard]] const Field& get_field(std::int32_t column) const { return model_.schema.inputs[column]; }

    /// Merges into `conditions` what the row satisfies at the split's test and at each surrogate that is consulted.
    void add_matched_conditions(const Split& split, std::vector<Condition>& conditions) const {
        if (is_within_soft_threshold(split, get_value(split.test.column))) {
            merge_condition(conditions,
                            {.column = split.test.column, .low = split.band->low, .high = split.band->high});
            return;
        }
        std::int32_t branch = undecided;
        for (std::size_t rank = 0; branch == undecided && rank <= split.surrogates.size(); ++rank) {
            const Test& test = get_test(split, rank);
            const Field& field = get_field(test.column);
            const double value = get_value(test.column);
            branch = find_branch(test, field, value);
            Condition condition{.column = test.column};
            if (branch != undecided && !is_high_arity(split, test)) {
                condition = std::move(make_branch_conditions(test, split.arity, field)[branch]);
            } else if (!std::isnan(value)) {
                condition.levels = {static_cast<std::int32_t>(value)};
            }
            merge_condition(conditions, narrow_condition(std::move(condition), field, value));
        }
    }

    [[nodiscard]] std::string format_decision_path(const Tree& tree, std::ptrdiff_t leaf_entry) {
        std::vector<std::int32_t> ancestors;
        for (auto entry = entries_[leaf_entry].parent_entry; entry >= 0; entry = entries_[entry].parent_entry) {
            ancestors.push_back(entries_[entry].node_index);
        }
        std::vector<Condition> conditions;
        std::for_each(ancestors.rbegin(), ancestors.rend(), [&](std::int32_t index) {
            add_matched_conditions(tree.split_of(tree.nodes[index]), conditions);
        });
        return format_path_(conditions);
    }

    /// Returns true if the row's condition at `split` depends only on the branch that it takes, and on whether `value`,
    /// the row's value in the split's column, is missing.
    [[nodiscard]] bool is_condition_cacheable(const Split& split, double value) const {
        if (std::isnan(value)) {
            return split.surrogates.empty() || split.test.missing != undecided;
        }
        // Only a test of levels can be undecided for a value that is neither missing nor unseen.
        return !is_unseen(get_field(split.test.column), value) && !is_high_arity(split, split.test) &&
               !is_within_soft_threshold(split, value) &&
               (split.test.levels.empty() || split.test.branch(value) != undecided);
    }

    /// Fills `entries_`, `leaf_entries_` and `missing_mask_`.
    void route_row(const Tree& tree) {
        entries_.assign({{0, -1, 1}});
        leaf_entries_.clear();
        missing_mask_ = 0;
        for (std::ptrdiff_t entry_index = 0; entry_index < std::ssize(entries_); ++entry_index) {
            const PathEntry entry = entries_[entry_index];
            const Node& node = tree.nodes[entry.node_index];
            if (node.is_leaf()) {
                leaf_entries_.push_back(entry_index);
                continue;
            }
            const Split& split = tree.split_of(node);
            const double value = get_value(split.test.column);
            record_test(value, is_condition_cacheable(split, value));
            const std::int32_t branch =
                is_within_soft_threshold(split, value)
                    ? undecided
                    : find_branch(split, model_.schema, [this](std::int32_t column) { return get_value(column); });
            if (branch != undecided) {
                entries_.push_back({node.first_child + branch, entry_index, entry.fraction});
                continue;
            }
            std::int32_t child = node.first_child;
            for (const double fraction : compute_branch_fractions(tree, node, value)) {
                if (fraction > 0) {
                    entries_.push_back({child, entry_index, entry.fraction * fraction});
                }
                ++child;
            }
        }
    }

    std::uint32_t explain_member(const Tree& tree) {
        route_row(tree);
        if (leaf_entries_.size() == 1) {
            const std::int32_t leaf = entries_[leaf_entries_.front()].node_index;
            return find_or_add_reason(tree.nodes[leaf].output, [&] {
                return Reason{std::to_string(leaf), format_decision_path(tree, leaf_entries_.front())};
            });
        }
        std::ranges::stable_sort(leaf_entries_, std::greater{},
                                 [&](std::ptrdiff_t leaf_entry) { return entries_[leaf_entry].fraction; });
        const std::size_t listed_count = std::min(max_explained_leaves, leaf_entries_.size());
        Reason reason;
        for (const std::ptrdiff_t leaf_entry : std::span(leaf_entries_).first(listed_count)) {
            const PathEntry& leaf = entries_[leaf_entry];
            append_with_separator(reason.source, ", ",
                                  format_text("{} ({})", leaf.node_index, format_percent(leaf.fraction)));
            append_with_separator(reason.conditions, "; ",
                                  format_text("leaf {}: {}", leaf.node_index, format_decision_path(tree, leaf_entry)));
        }
        if (leaf_entries_.size() > listed_count) {
            reason.source += format_text(" and {} more", leaf_entries_.size() - listed_count);
        }
        return add_reason(std::move(reason));
    }

    /// Explains the conditions of the rule at `index` as the row matches them.
    std::uint32_t explain_rule(const RuleSet& rule_set, std::uint32_t index) {
        const Rule& rule = rule_set.rules[index];
        missing_mask_ = 0;
        for (const Condition& condition : rule.conditions) {
            const double value = get_value(condition.column);
            record_test(value, !is_unseen(get_field(condition.column), value));
        }
        return find_or_add_reason(rule.output, [&] {
            std::vector<Condition> conditions;
            for (const Condition& condition : rule.conditions) {
                merge_condition(conditions,
                                narrow_condition(condition, get_field(condition.column), get_value(condition.column)));
            }
            return Reason{std::to_string(index + 1), format_path_(conditions)};
        });
    }

    /// Returns the indices of the rules that match the row; for an ordered list, only the first.
    const std::vector<std::uint32_t>& find_matching_rules(const RuleSet& rule_set) {
        auto& [matcher, first_row, rules_by_row] =
            match_caches_.try_emplace(&rule_set, rule_set.rules, model_.schema, columns_).first->second;
        if (const std::size_t begin = row_ - row_ % rules_by_row.size(); std::exchange(first_row, begin) != begin) {
            std::vector<std::uint32_t> rows(std::min(rules_by_row.size(), row_count_ - begin));
            std::iota(rows.begin(), rows.end(), begin);
            std::ranges::for_each(rules_by_row, [](std::vector<std::uint32_t>& rules) { rules.clear(); });
            std::uint64_t active_mask = ~std::uint64_t{0};
            for (const RuleMatcher::Match& match : matcher.match_rows(rows)) {
                for (std::uint64_t bits = match.row_mask & active_mask; bits != 0; bits &= bits - 1) {
                    rules_by_row[std::countr_zero(bits)].push_back(match.rule_index);
                }
                active_mask &= rule_set.combine == RuleSet::Combine::first ? ~match.row_mask : active_mask;
            }
        }
        return rules_by_row[row_ % rules_by_row.size()];
    }

    std::uint32_t explain_member(const RuleSet& rule_set) {
        Reason reason;
        for (const std::uint32_t index : find_matching_rules(rule_set)) {
            const std::uint32_t reason_index = explain_rule(rule_set, index);
            if (rule_set.combine == RuleSet::Combine::first) {
                return reason_index;
            }
            const auto& [number, conditions] = reasons_[reason_index];
            append_with_separator(reason.source, ", ", number);
            append_with_separator(reason.conditions, "; ", format_text("rule {}: {}", number, conditions));
        }
        return add_reason(reason.source.empty() ? Reason{"0", "no rule matches"} : std::move(reason));
    }

    const Model& model_;
    const std::vector<Column>& columns_;
    std::size_t row_count_;
    std::size_t row_ = 0;
    PathFormatter format_path_{model_.schema, explanation_format};
    std::vector<PathEntry> entries_;
    std::vector<std::ptrdiff_t> leaf_entries_;   ///< Indices into `entries_`.
    std::optional<std::uint64_t> missing_mask_;  ///< See `CacheKey`; unset if the current row cannot be cached.
    std::vector<Reason> reasons_;
    std::map<CacheKey, std::uint32_t> reason_cache_;
    std::unordered_map<const RuleSet*, MatchCache> match_caches_;
};

}  // namespace

Explanations explain_rows(const Model& model, const Table& table) {
    const std::vector<Column> columns = align_to_schema(table, model.schema, used_columns(model));
    const std::vector<std::uint64_t> keys = compute_explanation_keys(
        model, table, columns, [](const Split& split) { return is_high_arity(split, split.test); });
    const std::size_t row_count = table.rows();
    const std::size_t block_size = std::max<std::size_t>(4096, ceil_div(row_count, get_thread_count()));
    Explanations explanations{.reasons = {}, .reason_by_row = std::vector<std::uint32_t>(row_count)};
    std::vector<std::vector<Reason>> reasons_by_block(ceil_div(row_count, block_size));
    parallel_for_blocks(row_count, block_size, [&](std::size_t begin, std::size_t end) {
        Explainer explainer(model, columns, row_count);
        std::unordered_map<std::uint64_t, std::size_t> first_row_by_key;
        for (std::size_t row = begin; row < end; ++row) {
            const bool has_key = !keys.empty() && keys[row] != no_explanation_key;
            const std::size_t first_row = has_key ? first_row_by_key.try_emplace(keys[row], row).first->second : row;
            explanations.reason_by_row[row] =
                first_row == row ? explainer.explain_row(row) : explanations.reason_by_row[first_row];
        }
        reasons_by_block[begin / block_size] = std::move(explainer).release_reasons();
    });
    for (auto&& [indices, reasons] :
         std::views::zip(explanations.reason_by_row | std::views::chunk(block_size), reasons_by_block)) {
        for (std::uint32_t& index : indices) {
            index += static_cast<std::uint32_t>(explanations.reasons.size());
        }
        explanations.reasons.append_range(std::views::as_rvalue(reasons));
    }
    return explanations;
}

std::vector<Reason> explain(const Model& model, const Table& table) {
    const Explanations explanations = explain_rows(model, table);
    return explanations.reason_by_row |
           std::views::transform([&](std::uint32_t index) { return explanations.reasons[index]; }) |
           std::ranges::to<std::vector>();
}

}  // namespace clearwood

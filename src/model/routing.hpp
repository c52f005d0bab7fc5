#pragma once

// The reference implementation of row routing. `TreePredictor` and the exports are lowered from it.

#include <clearwood/model.hpp>

#include <vector>

namespace clearwood {

/// Returns true if `value` is the index of a level that was not in the training data.
[[nodiscard]] inline bool is_unseen(const Field& field, double value) {
    return field.has_levels() && value >= static_cast<double>(field.levels.size());
}

/// Like `Test::branch`, but returns `undecided` for an unseen ordinal level, which has no rank to compare with a cut.
[[nodiscard]] inline std::int32_t find_branch(const Test& test, const Field& field, double value) {
    return !test.cuts.empty() && is_unseen(field, value) ? undecided : test.branch(value);
}

/// Returns the primary test for `rank` 0, and surrogate `rank - 1` otherwise.
[[nodiscard]] inline const Test& get_test(const Split& split, std::size_t rank) {
    return rank == 0 ? split.test : split.surrogates[rank - 1].test;
}

/// Returns the branch of the first of the primary test and the surrogates that is decided, or else `split.fallback`.
/// `get_value(column)` returns the row's value. Soft thresholds are not applied.
template <class GetValue>
[[nodiscard]] std::int32_t find_branch(const Split& split, const Schema& schema, const GetValue& get_value) {
    for (std::size_t rank = 0; rank <= split.surrogates.size(); ++rank) {
        const Test& test = get_test(split, rank);
        if (const auto branch = find_branch(test, schema.inputs[test.column], get_value(test.column));
            branch != undecided) {
            return branch;
        }
    }
    return split.fallback;
}

/// The non-missing values in (previous interval's `high`, `high`].
struct Interval {
    double high = infinity;
    std::int32_t branch = undecided;
};

/// Converts `test` to intervals of values or level indices. Adjacent intervals have different branches, and the last
/// has `high == infinity`.
[[nodiscard]] std::vector<Interval> to_intervals(const Test& test, const Field& field);

/// Returns the fraction of an undecided row that goes to each branch, in proportion to the children's weights.
[[nodiscard]] std::vector<double> compute_branch_fractions(const Tree& tree, const Node& node);

/// Like the overload above, but interpolates linearly if `value` is within the split's soft threshold.
[[nodiscard]] std::vector<double> compute_branch_fractions(const Tree& tree, const Node& node, double value);

/// Returns `tree` with each row routed to one leaf, as a campaign needs: a row that a split would divide takes the
/// branch with the largest fraction.
[[nodiscard]] Tree remove_fractional_routing(Tree tree);

/// Returns true if `value` is strictly inside `split.band`, so that the row goes to both branches.
[[nodiscard]] inline bool is_within_soft_threshold(const Split& split, double value) {
    return split.band && split.band->low < value && value < split.band->high;
}

[[nodiscard]] inline bool matches_condition(const Condition& condition, const Field& field, double value) {
    if (std::isnan(value)) {
        return condition.missing;
    }
    if (is_unseen(field, value)) {
        return condition.unseen;
    }
    if (!condition.levels.empty()) {
        return condition.known && std::binary_search(condition.levels.begin(), condition.levels.end(), value);
    }
    return condition.known && (condition.low < value || condition.low == -infinity) && value <= condition.high;
}

}  // namespace clearwood

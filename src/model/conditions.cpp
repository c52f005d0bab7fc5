#include "model/conditions.hpp"

#include "model/routing.hpp"

#include <iterator>
#include <numeric>

namespace clearwood {
namespace {

auto find_column_condition(std::vector<Condition>& conditions, std::int32_t column) {
    return std::ranges::find(conditions, column, &Condition::column);
}

}  // namespace

std::vector<Condition> make_branch_conditions(const Test& test, std::int32_t arity, const Field& field) {
    std::vector<Condition> conditions(arity, {.column = test.column, .known = false});
    const auto get_condition = [&](std::size_t index) -> Condition& { return conditions[test.branch_at(index)]; };
    for (std::size_t index = 0; index < test.levels.size(); ++index) {
        get_condition(index).known = true;
        get_condition(index).levels.push_back(test.levels[index]);
    }
    for (std::size_t index = 0; test.levels.empty() && index <= test.cuts.size(); ++index) {
        Condition& condition = get_condition(index);
        if (!condition.known && index > 0) {
            condition.low = test.cuts[index - 1];
        }
        condition.known = true;
        condition.high = index < test.cuts.size() ? test.cuts[index] : infinity;
        condition.unseen = field.has_levels() && test.cuts.empty();
    }
    if (test.missing != undecided) {
        conditions[test.missing].missing = true;
    }
    return conditions;
}

std::vector<Condition> make_branch_conditions(const Split& split, const Schema& schema, ConditionMode mode) {
    const Test& test = split.test;
    const Field& field = schema.inputs[test.column];
    std::vector<Condition> conditions = make_branch_conditions(test, split.arity, field);
    const bool has_fixed_fallback = split.surrogates.empty() && split.fallback != undecided;
    if (mode == ConditionMode::test_only || (mode == ConditionMode::with_fallback && !has_fixed_fallback)) {
        return conditions;
    }
    const std::vector<std::int32_t> unlisted_levels =
        test.levels.empty() ? test.levels : get_complement_levels(test.levels, field);
    for (Condition& condition :
         has_fixed_fallback ? std::span(conditions).subspan(split.fallback, 1) : std::span(conditions)) {
        condition.missing |= test.missing == undecided;
        condition.missing_by_default = test.missing == undecided;
        condition.unseen |= field.has_levels() && !(test.cuts.empty() && test.levels.empty());
        if (!unlisted_levels.empty()) {
            std::vector<std::int32_t> levels;
            std::ranges::merge(condition.levels, unlisted_levels, std::back_inserter(levels));
            condition.levels = std::move(levels);
            condition.known = true;
        }
    }
    return conditions;
}

Condition intersect_conditions(const Condition& first, const Condition& second) {
    Condition intersection{.column = first.column,
                           .known = first.known && second.known,
                           .missing = first.missing && second.missing,
                           .unseen = first.unseen && second.unseen,
                           .missing_by_default = first.missing_by_default && second.missing_by_default};
    if (!intersection.known) {
        return intersection;
    }
    if (first.levels.empty() && second.levels.empty()) {
        const double low = std::max(first.low, second.low);
        const double high = std::min(first.high, second.high);
        intersection.known = low < high;
        intersection.low = intersection.known ? low : -infinity;
        intersection.high = intersection.known ? high : infinity;
        return intersection;
    }
    if (first.levels.empty() || second.levels.empty()) {
        const Condition& range = first.levels.empty() ? first : second;
        std::ranges::copy_if(first.levels.empty() ? second.levels : first.levels,
                             std::back_inserter(intersection.levels),
                             [&](std::int32_t level) { return range.low < level && level <= range.high; });
    } else {
        std::ranges::set_intersection(first.levels, second.levels, std::back_inserter(intersection.levels));
    }
    intersection.known = !intersection.levels.empty();
    return intersection;
}

void merge_condition(std::vector<Condition>& conditions, const Condition& condition) {
    if (const auto existing = find_column_condition(conditions, condition.column); existing != conditions.end()) {
        *existing = intersect_conditions(*existing, condition);
    } else {
        conditions.push_back(condition);
    }
}

std::pair<std::int32_t, std::int32_t> get_level_range(const Condition& condition, const Field& field) {
    const auto level_count = static_cast<double>(field.levels.size());
    return {static_cast<std::int32_t>(std::clamp(std::floor(condition.low) + 1, 0.0, level_count)),
            static_cast<std::int32_t>(std::clamp(std::floor(condition.high), -1.0, level_count - 1))};
}

std::vector<std::int32_t> get_matching_levels(const Condition& condition, const Field& field) {
    if (!condition.known || !condition.levels.empty()) {
        return condition.known ? condition.levels : std::vector<std::int32_t>{};
    }
    const auto [first, last] = get_level_range(condition, field);
    std::vector<std::int32_t> levels(std::max(0, last - first + 1));
    std::iota(levels.begin(), levels.end(), first);
    return levels;
}

std::vector<std::int32_t> get_complement_levels(const std::vector<std::int32_t>& levels, const Field& field) {
    std::vector<std::int32_t> complement;
    std::ranges::set_difference(get_matching_levels({}, field), levels, std::back_inserter(complement));
    return complement;
}

// From 2^24 up, single precision rounds integers, and a cut between two values keeps them apart in either precision.
double floor_integer_cut(double cut) {
    return std::abs(cut) < 0x1p24 ? std::floor(cut) + 0.0 : cut;  // Adding 0 turns −0 into 0.
}

std::vector<std::int32_t> compute_parent_indices(const Tree& tree) {
    std::vector<std::int32_t> parents(tree.nodes.size(), -1);
    for (std::int32_t index = 0; index < std::ssize(tree.nodes); ++index) {
        if (const Node& node = tree.nodes[index]; !node.is_leaf()) {
            std::fill_n(parents.begin() + node.first_child, tree.split_of(node).arity, index);
        }
    }
    return parents;
}

void traverse_paths(const Tree& tree, const Schema& schema, ConditionMode mode,
                    FunctionRef<bool(std::int32_t, std::span<const Condition>)> visit) {
    struct StackFrame {
        std::int32_t first_child;
        std::vector<Condition> branches;
        std::size_t path_index;                     ///< Index in `path` of the condition on the split's column.
        std::optional<Condition> parent_condition;  ///< That condition before the split, if there was one.
        std::int32_t next_branch = 0;
    };
    std::vector<Condition> path;
    std::vector<StackFrame> stack;
    const auto enter_node = [&](std::int32_t index) {
        const Node& node = tree.nodes[index];
        if (visit(index, path) && !node.is_leaf()) {
            const Split& split = tree.split_of(node);
            const std::size_t path_index = find_column_condition(path, split.test.column) - path.begin();
            stack.push_back({node.first_child, make_branch_conditions(split, schema, mode), path_index,
                             path_index < path.size() ? std::optional(path[path_index]) : std::nullopt});
            path.resize(std::max(path.size(), path_index + 1));
        }
    };
    enter_node(0);
    while (!stack.empty()) {
        StackFrame& frame = stack.back();
        if (frame.next_branch < std::ssize(frame.branches)) {
            Condition& branch = frame.branches[frame.next_branch];
            path[frame.path_index] =
                frame.parent_condition ? intersect_conditions(*frame.parent_condition, branch) : std::move(branch);
            enter_node(frame.first_child + frame.next_branch++);
            continue;
        }
        if (frame.parent_condition) {
            path[frame.path_index] = std::move(*frame.parent_condition);
        } else {
            path.pop_back();
        }
        stack.pop_back();
    }
}

}  // namespace clearwood

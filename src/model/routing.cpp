#include "model/routing.hpp"

namespace clearwood {

std::vector<Interval> to_intervals(const Test& test, const Field& field) {
    std::vector<Interval> intervals;
    // The branch of an interval is the branch of its upper bound. Adjacent intervals with equal branches are merged.
    const auto append_interval = [&](double high) {
        const std::int32_t branch = find_branch(test, field, high);
        if (!intervals.empty() && intervals.back().branch == branch) {
            intervals.pop_back();
        }
        intervals.push_back({high, branch});
    };
    for (std::size_t index = 0; index < test.levels.size(); ++index) {
        if (test.levels[index] > (index == 0 ? 0 : test.levels[index - 1] + 1)) {
            append_interval(test.levels[index] - 1);
        }
        append_interval(test.levels[index]);
    }
    const double max_value = field.has_levels() ? static_cast<double>(field.levels.size()) - 1 : infinity;
    for (const double cut : test.cuts) {
        if (cut < max_value) {
            append_interval(cut);
        }
    }
    if (field.has_levels() && !test.cuts.empty()) {
        append_interval(max_value);
    }
    append_interval(infinity);
    return intervals;
}

std::vector<double> compute_branch_fractions(const Tree& tree, const Node& node) {
    std::vector<double> fractions(tree.split_of(node).arity);
    double total_weight = 0;
    for (std::size_t branch = 0; branch < fractions.size(); ++branch) {
        fractions[branch] = tree.nodes[node.first_child + branch].output.weight;
        total_weight += fractions[branch];
    }
    for (double& fraction : fractions) {
        fraction = total_weight > 0 ? fraction / total_weight : 1 / static_cast<double>(fractions.size());
    }
    return fractions;
}

std::vector<double> compute_branch_fractions(const Tree& tree, const Node& node, double value) {
    const Split& split = tree.split_of(node);
    if (!is_within_soft_threshold(split, value)) {
        return compute_branch_fractions(tree, node);
    }
    const double cut = split.test.cuts.front();
    const double boundary = value <= cut ? split.band->low : split.band->high;
    const double opposite_fraction = (value - boundary) / (cut - boundary) / 2;
    return value <= cut ? std::vector{1 - opposite_fraction, opposite_fraction}
                        : std::vector{opposite_fraction, 1 - opposite_fraction};
}

Tree remove_fractional_routing(Tree tree) {
    for (const Node& node : tree.nodes) {
        if (node.is_leaf()) {
            continue;
        }
        Split& split = tree.splits[node.split];
        split.band.reset();
        if (split.fallback == undecided) {
            const std::vector<double> fractions = compute_branch_fractions(tree, node);
            split.fallback = static_cast<std::int32_t>(std::ranges::max_element(fractions) - fractions.begin());
        }
    }
    return tree;
}

}  // namespace clearwood

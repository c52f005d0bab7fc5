#include "prune/merge_leaves.hpp"

#include "split/bonferroni.hpp"
#include "split/independence_test.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

namespace clearwood {
namespace {

/// Tests whether the target differs between `children`, which must not be empty nodes.
Significance compute_branch_significance(Statistic statistic, const Output& parent, std::span<const Node> children) {
    const auto get_sums = [&](const Output& output) {
        const double offset = output.mean - parent.mean;
        return statistic == Statistic::f ? std::vector{output.weight, output.weight * offset,
                                                       output.deviance + output.weight * offset * offset}
                                         : output.counts;
    };
    NodeCriterion criterion;
    criterion.assign(statistic == Statistic::f ? Impurity::deviation : Impurity::gini, {.sums = get_sums(parent)}, {});
    ContingencyTable table{criterion.channel_count(), {}};
    for (const Node& child : children) {
        const std::vector<double> sums = get_sums(child.output);
        for (const std::uint32_t channel : criterion.source_channels) {
            table.sums.push_back(sums[channel]);
        }
    }
    return IndependenceTest{criterion, statistic}(table);
}

}  // namespace

void remap_branches(Split& split, std::span<const std::int32_t> new_branches) {
    const auto remap_branch = [&](std::int32_t branch) {
        return branch == undecided ? undecided : new_branches[branch];
    };
    Test& test = split.test;
    Test remapped{.column = test.column, .missing = remap_branch(test.missing)};
    for (std::size_t index = 0; index < std::max(test.levels.size(), test.cuts.size() + 1); ++index) {
        const std::int32_t branch = remap_branch(test.branch_at(index));
        if (test.levels.empty() && index > 0) {
            if (branch == remapped.branches.back()) {
                continue;
            }
            remapped.cuts.push_back(test.cuts[index - 1]);
        }
        remapped.branches.push_back(branch);
    }
    if (!test.levels.empty() && std::ranges::max(remapped.branches) > 0) {
        remapped.levels = std::move(test.levels);
    } else if (!test.levels.empty() ||
               std::ranges::equal(remapped.branches, std::views::iota(0Z, std::ssize(remapped.branches)))) {
        remapped.branches.clear();
    }
    test = std::move(remapped);
    split.fallback = remap_branch(split.fallback);
    split.arity = std::ranges::max(new_branches) + 1;
}

void add_output(Output& total, const Output& other) {
    const double fraction = other.weight / (total.weight + other.weight);
    const double mean_delta = other.mean - total.mean;
    total.deviance += other.deviance + total.weight * fraction * mean_delta * mean_delta;
    total.mean += fraction * mean_delta;
    total.weight += other.weight;
    total.counts.resize(other.counts.size());
    std::ranges::transform(total.counts, other.counts, total.counts.begin(), std::plus{});
    total.probabilities.clear();
}

void merge_sibling_leaves(Tree& tree, const Node& parent, std::span<const std::int32_t> target_branches,
                          bool is_bonferroni_adjusted) {
    Split& split = tree.splits[parent.split];
    const std::span<Node> children = std::span(tree.nodes).subspan(parent.first_child, split.arity);
    std::vector<Node> merged_children;
    std::vector<std::int32_t> new_branches(children.size());
    for (std::int32_t branch = 0; branch < split.arity; ++branch) {
        if (target_branches[branch] == branch) {
            new_branches[branch] = static_cast<std::int32_t>(merged_children.size());
            merged_children.push_back(children[branch]);
        } else {
            new_branches[branch] = new_branches[target_branches[branch]];
            add_output(merged_children[new_branches[branch]].output, children[branch].output);
        }
    }
    if (split.significance) {
        const PredictorScale ordered_scale =
            has_floating_branch(split.test) ? PredictorScale::floating : PredictorScale::ordinal;
        const PredictorScale scale = split.test.levels.empty() ? ordered_scale : PredictorScale::nominal;
        const double log_multiplier = split.significance->log_p - compute_log_p_value(*split.significance) +
                                      compute_log_grouping_count(scale, children.size(), merged_children.size());
        Significance significance =
            compute_branch_significance(split.significance->statistic, parent.output, merged_children);
        significance.log_p = std::min(significance.log_p + (is_bonferroni_adjusted ? log_multiplier : 0), 0.0);
        split.significance = significance;
    }
    remap_branches(split, new_branches);
    std::ranges::move(merged_children, children.begin());
}

}  // namespace clearwood

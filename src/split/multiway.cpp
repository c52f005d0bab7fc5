#include "split/multiway.hpp"

#include "split/entropy.hpp"

#include <numeric>

namespace clearwood {

SplitCandidate make_multiway_split(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                                   bool assign_missing) {
    const std::size_t group_count = column_statistics.group_count;
    const std::size_t channel_count = criterion.channel_count();
    const std::size_t arity = group_count + (assign_missing && column_statistics.missing_weight > 0 ? 1 : 0);
    thread_local std::vector<double> scratch;
    scratch.assign(channel_count + arity + channel_count * arity, 0);
    const auto class_totals = std::span(scratch).first(channel_count);
    const auto branch_totals = std::span(scratch).subspan(channel_count, arity);
    const auto cells = std::span(scratch).last(channel_count * arity);
    for (std::size_t channel = 0; channel < channel_count; ++channel) {
        const double scale = criterion.scales[channel];
        class_totals[channel] =
            scale * (arity > group_count ? criterion.totals[channel] : column_statistics.non_missing_sums[channel]);
        for (std::size_t branch = 0; branch < arity; ++branch) {
            const double weight = branch < group_count ? column_statistics.get_group_sum(channel, branch)
                                                       : column_statistics.missing_sums[channel];
            branch_totals[branch] += cells[channel * arity + branch] = scale * weight;
        }
    }
    // The gain is the mutual information of class and branch.
    const double gain = std::max(
        compute_total_entropy(class_totals) + compute_total_entropy(branch_totals) - compute_total_entropy(cells), 0.0);
    SplitCandidate candidate{.column = column_statistics.column,
                             .missing_branch = arity > group_count ? static_cast<std::int32_t>(group_count) : undecided,
                             .gain = gain,
                             .score = gain,
                             .branch_by_group = std::vector<std::int32_t>(group_count)};
    std::iota(candidate.branch_by_group.begin(), candidate.branch_by_group.end(), 0);
    return candidate;
}

void renumber_by_first_occurrence(std::span<std::int32_t> branches) {
    std::vector<std::int32_t> new_branches(branches.size(), undecided);
    for (std::int32_t branch_count = 0; std::int32_t& branch : branches) {
        if (new_branches[branch] == undecided) {
            new_branches[branch] = branch_count++;
        }
        branch = new_branches[branch];
    }
}

std::size_t count_values_with_min_weight(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                                         double min_weight) {
    std::size_t value_count = 0;
    for (std::size_t group = 0; group < column_statistics.group_count; ++group) {
        value_count +=
            column_statistics.get_range_weight(criterion, group, group) >= min_weight - weight_tolerance ? 1 : 0;
    }
    return value_count;
}

}  // namespace clearwood

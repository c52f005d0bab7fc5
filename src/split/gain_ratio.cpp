#include "split/gain_ratio.hpp"

#include "split/entropy.hpp"

#include <algorithm>
#include <numeric>

namespace clearwood {

double get_adjusted_weight(const NodeCriterion& criterion) {
    return std::inner_product(criterion.totals.begin(), criterion.totals.end(), criterion.scales.begin(), 0.0);
}

double compute_split_information(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                                 const SplitCandidate& candidate) {
    thread_local std::vector<double> branch_weights;
    branch_weights.assign(candidate.branch_by_group.empty() ? 3 : std::ranges::max(candidate.branch_by_group) + 2, 0);
    for (std::size_t channel = 0; channel < criterion.channel_count(); ++channel) {
        const double scale = criterion.scales[channel];
        if (candidate.branch_by_group.empty()) {
            branch_weights[0] += scale * column_statistics.prefix_sums[channel][candidate.last_left_group];
            branch_weights[1] += scale * (column_statistics.non_missing_sums[channel] -
                                          column_statistics.prefix_sums[channel][candidate.last_left_group]);
        }
        for (std::size_t group = 0; group < candidate.branch_by_group.size(); ++group) {
            branch_weights[candidate.branch_by_group[group]] += scale * column_statistics.get_group_sum(channel, group);
        }
        branch_weights.back() += scale * column_statistics.missing_sums[channel];
    }
    return compute_total_entropy(branch_weights);
}

std::size_t count_valid_cuts(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                             double min_child_weight) {
    const double min_weight = min_child_weight - weight_tolerance;
    std::size_t first_cut = 0;
    std::size_t last_cut = column_statistics.group_count - 2;
    while (first_cut < last_cut && column_statistics.get_range_weight(criterion, 0, first_cut) < min_weight) {
        ++first_cut;
    }
    while (last_cut > first_cut && column_statistics.get_range_weight(criterion, last_cut + 1,
                                                                      column_statistics.group_count - 1) < min_weight) {
        --last_cut;
    }
    return 1 + last_cut - first_cut + column_statistics.inner_cut_count;
}

}  // namespace clearwood

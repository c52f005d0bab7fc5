#include "split/small_child.hpp"

#include "split/chance_gain.hpp"
#include "split/entropy.hpp"

#include <algorithm>
#include <numbers>
#include <ranges>

namespace clearwood {
namespace {

/// Returns the sum of `channel` over `branch` of the binary `candidate`.
double sum_branch(const ColumnStatistics& column_statistics, const SplitCandidate& candidate, std::int32_t branch,
                  std::size_t channel) {
    double left_sum =
        candidate.branch_by_group.empty() ? column_statistics.prefix_sums[channel][candidate.last_left_group] : 0;
    for (std::size_t group = 0; group < candidate.branch_by_group.size(); ++group) {
        left_sum += candidate.branch_by_group[group] == 0 ? column_statistics.get_group_sum(channel, group) : 0;
    }
    return (branch == 0 ? left_sum : column_statistics.non_missing_sums[channel] - left_sum) +
           (candidate.missing_branch == branch ? column_statistics.missing_sums[channel] : 0);
}

/// Bennett's inequality (1962): returns a lower bound on −log₂ of the probability that a sum of independent terms
/// exceeds its mean by `excess`, if it has `variance` and no term exceeds its own mean by more than `max_residual`.
double compute_tail_bits(double excess, double variance, double max_residual) {
    const double expected = variance / max_residual / max_residual;
    const double observed = expected + excess / max_residual;
    return expected > 0 && observed < infinity
               ? observed * portable_log2(observed / expected) - (observed - expected) * std::numbers::log2e
               : 0;
}

}  // namespace

// The upper tail of χ² beyond x has a probability of about exp(−x/2).
double compute_min_significant_gain(const NodeCriterion& criterion, double min_bits) {
    return 2 * std::numbers::ln2 * min_bits * criterion.impurity /
           (criterion.weight * compute_class_degrees_of_freedom(criterion));
}

bool has_insignificant_child(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                             const SplitCandidate& candidate, double small_child_weight, double min_bits) {
    const std::vector<double> weights = compute_branch_weights(criterion, column_statistics, candidate);
    const std::int32_t branch = weights[1] < weights[0] ? 1 : 0;
    const double weight = weights[branch];
    if (weight >= small_child_weight - weight_tolerance) {
        return false;
    }
    if (candidate.gain < compute_min_significant_gain(criterion, min_bits)) {
        return true;
    }
    const auto is_significant = [&](std::size_t channel, double row_variance, double min_term, double max_term) {
        const double mean = criterion.totals[channel] / criterion.weight;
        const double excess = sum_branch(column_statistics, candidate, branch, channel) - weight * mean;
        return compute_tail_bits(std::abs(excess), row_variance * weight * (1 - weight / criterion.weight),
                                 excess > 0 ? max_term - mean : mean - min_term) >= min_bits;
    };
    if (!criterion.is_classification()) {
        return !is_significant(sum_channel, criterion.impurity / criterion.weight,
                               criterion.min_target - criterion.center, criterion.max_target - criterion.center);
    }
    return std::ranges::none_of(std::views::iota(0UZ, criterion.channel_count()), [&](std::size_t channel) {
        const double probability = criterion.totals[channel] / criterion.weight;
        return is_significant(channel, probability * (1 - probability), 0, 1);
    });
}

}  // namespace clearwood

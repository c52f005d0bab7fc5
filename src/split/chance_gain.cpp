#include "split/chance_gain.hpp"

#include "split/criteria.hpp"
#include "split/multiway.hpp"
#include "split/subset.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace clearwood {
namespace {

// The unit of these constants is the expected gain of a fixed binary split on noise.

/// The best subset of 5, 11 and 30 noise levels gains about 2.3, 6 and 19 more than a fixed split.
constexpr double expected_gain_per_level = 0.7;
/// The best threshold on a numeric noise column rarely gains more than this.
constexpr double max_threshold_chance_gain = 8;

/// The chance gain of three levels is negligible, so textbook examples have no penalty.
double count_excess_levels(std::size_t level_count) {
    return std::max(static_cast<double>(level_count) - 3, 0.0);
}

/// Returns `criterion` without its class weights, or nullopt if it has none.
std::optional<NodeCriterion> remove_class_weights(const NodeCriterion& criterion) {
    if (std::ranges::all_of(criterion.scales, [](double scale) { return scale == 1; })) {
        return std::nullopt;
    }
    NodeCriterion unweighted = criterion;
    std::ranges::fill(unweighted.scales, 1);
    unweighted.impurity = compute_impurity(unweighted, unweighted.totals.data());
    return unweighted;
}

double compute_class_weight_scale(double gain, double unweighted_gain, const NodeCriterion& unweighted) {
    return unweighted_gain > unweighted.get_tie_tolerance() ? gain / unweighted_gain : 1;
}

}  // namespace

double compute_class_degrees_of_freedom(const NodeCriterion& criterion) {
    if (criterion.weight_channel_count() <= 2) {
        return 1;
    }
    // Every term is non-negative, so that a nearly pure node causes no cancellation.
    double trace = 0;
    double trace_of_square = 0;
    double preceding_squares = 0;
    for (const double total : criterion.totals) {
        const double p = total / criterion.weight;
        trace += p * (1 - p);
        trace_of_square += p * p * ((1 - p) * (1 - p) + 2 * preceding_squares);
        preceding_squares += p * p;
    }
    return std::max(trace * trace / trace_of_square, 1.0);
}

double compute_unit_chance_gain(const NodeCriterion& criterion, double degrees_of_freedom) {
    return std::max(criterion.impurity / (criterion.weight * degrees_of_freedom),
                    criterion.kind == Impurity::entropy ? 1 / (2 * std::numbers::ln2) : 0);
}

SubsetPenalty compute_subset_penalty(const NodeCriterion& criterion, const ColumnStatistics& column_statistics,
                                     const SplitConstraints& constraints, double gain) {
    const double excess_levels = count_excess_levels(column_statistics.group_count);
    if (excess_levels == 0) {
        return {};
    }
    if (const std::optional<NodeCriterion> unweighted = remove_class_weights(criterion)) {
        const double unweighted_gain =
            find_best_subset(*unweighted, column_statistics, constraints).value_or(SplitCandidate{}).gain;
        SubsetPenalty penalty = compute_subset_penalty(*unweighted, column_statistics, constraints, unweighted_gain);
        penalty.gain *= compute_class_weight_scale(gain, unweighted_gain, *unweighted);
        return penalty;
    }
    const double degrees_of_freedom = compute_class_degrees_of_freedom(criterion);
    const double unit_gain = compute_unit_chance_gain(criterion, degrees_of_freedom);
    // About 99% of noise columns stay below this. The first square root is the excess from choosing the best contrast
    // between the classes, and the second is a margin for the standard deviation.
    const double max_chance_gain = unit_gain * (excess_levels + std::sqrt(excess_levels * (degrees_of_freedom - 1)) +
                                                2.5 * std::sqrt(excess_levels));
    if (gain < max_chance_gain && gain > unit_gain * max_threshold_chance_gain * std::sqrt(degrees_of_freedom)) {
        return {.gain = max_chance_gain, .is_large_chance_gain = true};
    }
    return {.gain = unit_gain * expected_gain_per_level * excess_levels};
}

double MultiwayPenalty::compute_bits(std::size_t branch_count, double min_bits) const {
    return class_weight_scale * std::max(bits_per_branch * count_excess_levels(branch_count), min_bits);
}

MultiwayPenalty make_multiway_penalty(const NodeCriterion& criterion, const ColumnStatistics& column_statistics) {
    if (count_excess_levels(column_statistics.group_count) == 0) {
        return {};
    }
    if (const std::optional<NodeCriterion> unweighted = remove_class_weights(criterion)) {
        MultiwayPenalty penalty = make_multiway_penalty(*unweighted, column_statistics);
        penalty.class_weight_scale =
            compute_class_weight_scale(make_multiway_split(criterion, column_statistics, false).gain,
                                       make_multiway_split(*unweighted, column_statistics, false).gain, *unweighted);
        return penalty;
    }
    // A branch costs at least the bits of its class label. By chance it gains nearly a bit for each degree of freedom
    // of the classes, unless it has too few rows for that.
    const double entropy_per_level = criterion.impurity / static_cast<double>(column_statistics.group_count);
    return {.bits_per_branch =
                std::max({1.0, criterion.impurity / criterion.weight,
                          std::min(compute_class_degrees_of_freedom(criterion), entropy_per_level / 2)})};
}

}  // namespace clearwood

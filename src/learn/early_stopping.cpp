#include "learn/early_stopping.hpp"

#include "data/folds.hpp"
#include "prune/bounded_growth.hpp"
#include "split/chance_gain.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

/// The sums of a row set, where w is a row's class weight, and r its residual from the node's prediction.
struct ResidualSums {
    double weight = 0;            ///< Σ w
    double squares = 0;           ///< Σ w·r²
    double weighted_squares = 0;  ///< Σ w²·r²
};

/// `get_sum` returns the row set's sum in a channel of `criterion`. In regression its moments are about `center`.
ResidualSums sum_residuals(const NodeCriterion& criterion, double center, const auto& get_sum) {
    if (!criterion.is_classification()) {
        const double offset = center - criterion.center - criterion.totals[sum_channel] / criterion.weight;
        const double squares =
            get_sum(square_channel) + offset * (2 * get_sum(sum_channel) + offset * get_sum(weight_channel));
        return {get_sum(weight_channel), squares, squares};
    }
    double total = 0;
    double sum_of_squares = 0;
    for (const auto [count, scale] : std::views::zip(criterion.totals, criterion.scales)) {
        total += count * scale;
        sum_of_squares += count * scale * count * scale;
    }
    ResidualSums sums;
    for (std::size_t channel = 0; channel < criterion.channel_count(); ++channel) {
        const double scale = criterion.scales[channel];
        const double square = 1 + (sum_of_squares / total - 2 * criterion.totals[channel] * scale) / total;
        const double weight = get_sum(channel) * scale;
        sums.weight += weight;
        sums.squares += weight * square;
        sums.weighted_squares += weight * scale * square;
    }
    return sums;
}

/// A node with a rare class is only as large as that class allows. Its few rows may be all the signal there is.
double compute_effective_size(std::span<const double> sums, bool is_classification) {
    return is_classification ? count_effective_rows(sums) : sums[weight_channel];
}

}  // namespace

bool allows_early_stopping(const Options& options, const NodeStatistics& root) {
    // CART's leaf limit bounds its growth exactly. That of M5 is applied to the pruned tree.
    const bool has_leaf_bound = options.learner == Learner::cart && options.max_leaf_nodes;
    return root.row_count >= min_rows_for_limited_growth && options.prune != Prune::none && !options.ccp_alpha &&
           !has_leaf_bound && !options.max_depth && !options.min_samples_leaf && !options.min_samples_split;
}

double compute_split_strength(EarlyStopping early_stopping, const Schema& schema, const NodeCriterion& criterion,
                              double gain) {
    // On noise, gain / (impurity per unit weight) is about χ²(df) / df. Its maximum over exp(x) independent tests is
    // below 1 + 2·√(x/df) + 2·x/df (Laurent and Massart, 2000). A column's thresholds count as a few tests.
    constexpr double rows_per_test = 200;
    const double tests_per_column =
        std::max(4.5, early_stopping == EarlyStopping::short_runs
                          ? compute_effective_size(criterion.totals, criterion.is_classification()) / rows_per_test
                          : 0);
    const double x = std::log(tests_per_column * static_cast<double>(schema.inputs.size()));
    // With hundreds of classes, a small child's counts are too sparse for χ², whose tail would be too light.
    const double df = std::min(compute_class_degrees_of_freedom(criterion), 64.0);
    // A standard deviation falls by half the fraction that the variance does.
    const double scale = criterion.kind == Impurity::deviation ? 2 : 1;
    const double statistic = criterion.impurity > 0 ? scale * gain / (df * compute_unit_chance_gain(criterion, df)) : 0;
    return std::max(statistic - 1, 0.0) / (2 * std::sqrt(x / df) + 2 * x / df);
}

double compute_gain_inflation(const NodeCriterion& criterion, const NodeStatistics& child) {
    const ResidualSums node =
        sum_residuals(criterion, criterion.center, [&](std::size_t channel) { return criterion.totals[channel]; });
    const ResidualSums part = sum_residuals(criterion, child.encoding.center, [&](std::size_t channel) {
        return child.sums[criterion.source_channels[channel]];
    });
    const double fraction = part.weight / node.weight;
    // Two estimates of the variance of the child's residual sum. The pooled one is far too low if a few rare events or
    // outliers make up that sum, and White's is then too high. Their geometric mean gives about the likelihood ratio.
    const double pooled = node.weighted_squares * fraction * (1 - fraction);
    const double robust = part.weighted_squares * (1 - fraction) * (1 - fraction) +
                          (node.weighted_squares - part.weighted_squares) * fraction * fraction;
    // An entropy gain is already a likelihood ratio.
    const double tail_factor = criterion.kind == Impurity::entropy ? 1 : std::sqrt(std::max(robust / pooled, 1.0));
    const double inflation = tail_factor * (node.weighted_squares / node.squares) * (criterion.weight / node.weight);
    return inflation > 0 ? inflation : 1;  // It is NaN if the node has no residuals with weight.
}

float update_weak_split_count(float weak_split_count, double strength) {
    return static_cast<float>(std::max(weak_split_count + 1 - strength * strength, 0.0));
}

float count_weak_splits(const GrowthParams& params, const SearchContext& context, double gain,
                        const NodeStatistics& child) {
    // In a small node, growing further costs little.
    constexpr double min_large_node_weight = 1000;
    const NodeCriterion& criterion = context.criterion;
    const double inflation = criterion.weight >= min_large_node_weight ? compute_gain_inflation(criterion, child) : 1;
    return update_weak_split_count(
        context.node.weak_split_count,
        compute_split_strength(params.early_stopping, context.schema, criterion, gain / inflation));
}

// Without interactions, a split near the noise level gains about as much in a node of any size, whereas its search
// takes time in proportion to the rows. A short run is therefore shorter in a larger node.
double get_max_weak_split_count(const GrowthParams& params, const NodeStatistics& node) {
    const double long_run = 1 + 64 * std::sqrt(node.get_weight() / params.root_weight);
    const double short_run = 0.4 + 48 / std::sqrt(compute_effective_size(node.sums, node.encoding.class_count > 0));
    return params.early_stopping == EarlyStopping::short_runs ? std::min(short_run, long_run) : long_run;
}

}  // namespace clearwood

#include "learn/small_child_test.hpp"

#include "learn/cart.hpp"
#include "local/sorted_node.hpp"
#include "prune/loss.hpp"
#include "split/entropy.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

/// Returns the weight from which a child needs no test, because no single row dominates its sum, or because the signal
/// is several times its standard error. Returns 0 if that is only a few rows.
double compute_small_child_weight(const NodeStatistics& root, double explained_fraction) {
    constexpr double min_outlier_count = 30;
    constexpr double min_signal_to_noise_ratio = 40;
    constexpr double max_weight_fraction = 0.05;
    constexpr double max_negligible_weight = 5;
    const double noise_fraction = 1 - explained_fraction;
    const double weight =
        std::floor(std::min({min_outlier_count * count_rows_per_outlier(root),
                             min_signal_to_noise_ratio * noise_fraction * noise_fraction / explained_fraction,
                             max_weight_fraction * root.get_weight()}));
    return weight > max_negligible_weight ? weight : 0;
}

}  // namespace

double count_rows_per_outlier(const NodeStatistics& root) {
    const Output output = make_node_output(root);
    if (!output.counts.empty()) {
        const double majority = std::ranges::max(output.counts);
        return majority / (output.weight - majority);
    }
    const double max_residual = std::max(root.max_target - output.mean, output.mean - root.min_target);
    return max_residual / output.deviance * max_residual * output.weight;
}

bool allows_small_child_test(const TrainingContext& context) {
    constexpr double min_root_weight = 1000;
    constexpr double min_rows_per_event = 9;
    constexpr double min_squared_z_score = 36;  // A Gaussian target stays below this.
    const Options& options = context.options;
    const NodeStatistics& root = context.root.statistics;
    const std::size_t class_count = root.encoding.class_count;
    // `prefilter_cuts` retains only the best cut of a column, so it leaves nothing to replace that cut by.
    return options.learner == Learner::cart && selects_size_by_holdout(options, root) && !options.ccp_alpha &&
           !options.min_samples_leaf && root.get_weight() >= min_root_weight && !root.is_pure() &&
           class_count <= max_classes_without_prefilter &&
           count_rows_per_outlier(root) >= (class_count > 0 ? min_rows_per_event : min_squared_z_score);
}

void configure_small_child_test(GrowthParams& params, const TrainingContext& context, double explained_fraction) {
    params.small_child_weight = compute_small_child_weight(context.root.statistics, explained_fraction);
    // A tree tries thousands of independent thresholds of a column, and a leaf of a few rare events that is due to
    // chance costs more than a real one gains. Subsets of levels have their own penalty instead.
    constexpr double threshold_bits = 14;
    const Schema& schema = context.backend.schema();
    const double column_bits = portable_log2(static_cast<double>(schema.inputs.size()));
    for (const auto [field, bin_ranges] : std::views::zip(schema.inputs, context.backend.get_bin_ranges())) {
        params.small_child_bits.push_back(bin_ranges.is_binary()            ? column_bits
                                          : field.kind == Kind::categorical ? 0
                                                                            : column_bits + threshold_bits);
    }
}

bool relax_small_child_test(const Tree& tree, const TrainingContext& context, GrowthParams& params) {
    if (params.small_child_weight == 0) {
        return false;
    }
    const PruningLoss loss(context.backend.dataset(), PruneLoss::brier);
    double leaf_risk = 0;
    for (const Node& leaf : std::views::filter(tree.nodes, &Node::is_leaf)) {
        leaf_risk += loss.compute_risk(leaf.output);
    }
    const double explained_fraction = std::max(1 - leaf_risk / loss.compute_risk(tree.nodes.front().output), 0.0);
    const double weight = compute_small_child_weight(context.root.statistics, explained_fraction);
    // The training rows overstate the signal, and another fit doubles the time.
    constexpr double min_reduction_factor = 3;
    if (min_reduction_factor * weight >= params.small_child_weight) {
        return false;
    }
    params.small_child_weight = weight;
    return true;
}

}  // namespace clearwood

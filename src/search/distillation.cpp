#include "search/distillation.hpp"

#include "prune/loss.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

/// Validation takes only one in this many synthetic rows, at that multiple of the weight.
constexpr std::size_t fold_row_stride = 2;
/// A synthetic row weighs as much as a training row up to this many of them, or proportionally more if the noise ratio
/// exceeds 2. Beyond that its weight falls, because the training rows have less variance to remove and the forest's
/// bias remains.
constexpr double full_weight_row_count = 500;
constexpr double min_synthetic_weight = 0.3;
/// Smoothing moves a prediction by at most this many standard errors, since a forest understates the extremes of a
/// target.
constexpr double max_smoothing_shift = 2;
/// With fewer rows the standard error is unreliable, and the shift has no limit.
constexpr double min_standard_error_row_count = 5;

double limit_mean_shift(double shift, const Output& output, double mean_weight) {
    const double row_count = output.weight / mean_weight;
    if (std::round(row_count) < min_standard_error_row_count) {
        return shift;
    }
    const double limit =
        max_smoothing_shift * std::sqrt(std::max(output.deviance, 0.0) / output.weight / (row_count - 1));
    return std::clamp(shift, -limit, limit);
}

/// Returns the counts of `output` plus `synthetic_counts`, which are halved until the probabilities p of the result
/// are close to the frequencies q of its n rows: n·Σ (p − q)² ≤ `max_smoothing_shift`²·(1 − Σ p²).
std::vector<double> add_synthetic_counts(const Output& output, std::span<const double> synthetic_counts,
                                         double mean_weight) {
    std::vector<double> counts(output.counts.size());
    for (double factor = 1;; factor /= 2) {
        std::ranges::transform(output.counts, synthetic_counts, counts.begin(),
                               [&](double count, double synthetic_count) { return count + factor * synthetic_count; });
        const double total = std::ranges::fold_left(counts, 0.0, std::plus());
        double squared_shift = 0;
        double variance = 0;
        for (const auto [count, true_count] : std::views::zip(counts, output.counts)) {
            const double shift = count / total - true_count / output.weight;
            squared_shift += shift * shift;
            variance += count / total * (1 - count / total);
        }
        if (factor < 0.01 ||
            output.weight / mean_weight * squared_shift <= max_smoothing_shift * max_smoothing_shift * variance) {
            return counts;
        }
    }
}

}  // namespace

DistilledRows::DistilledRows(const SearchInput& input, std::span<const TrainTestSamples> folds, const Monitor& monitor)
    : input_(input),
      rows_(input),
      teacher_(predict_with_forest(input, folds, rows_, monitor)),
      indices_(std::from_range, std::views::iota(0U, static_cast<std::uint32_t>(rows_.size()))),
      predictions_(rows_.size() * input.get_output_count()),
      indices_by_fold_(folds.size()),
      row_weight_(
          input.get_mean_weight() *
          std::clamp(full_weight_row_count * std::max(compute_noise_ratio(teacher_.unexplained_fraction) / 2, 1.0) /
                         input.effective_row_count,
                     min_synthetic_weight, 1.0)) {
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
        for (auto&& [mean, prediction] : std::views::zip(predictions_, teacher_.predictions_by_fold[fold])) {
            mean += prediction / static_cast<float>(folds.size());
        }
        for (std::uint32_t index = fold % fold_row_stride; index < rows_.size(); index += fold_row_stride) {
            if (std::ranges::binary_search(folds[fold].train, rows_.base_rows[index], {}, &Sample::row)) {
                indices_by_fold_[fold].push_back(index);
            }
        }
    }
}

SoftTargets DistilledRows::get_fold_targets(std::size_t fold) const {
    return {indices_by_fold_[fold], teacher_.predictions_by_fold[fold], fold_row_stride * row_weight_};
}

double DistilledRows::compute_training_fraction() const {
    const double training_weight = input_.root.statistics.get_weight();
    return training_weight / (training_weight + row_weight_ * static_cast<double>(rows_.size()));
}

void DistilledRows::smooth_node_values(Tree& tree) const {
    const std::size_t class_count = input_.get_class_count();
    const std::size_t stride = input_.get_output_count();
    const Model schema_model{.schema = input_.backend.schema()};
    const std::vector<std::int32_t> leaves = find_leaves(TreePredictor(tree, schema_model), rows_.values);
    std::vector<double> weights(tree.nodes.size());
    std::vector<double> sums(tree.nodes.size() * stride);
    for (std::size_t index = 0; index < leaves.size(); ++index) {
        weights[leaves[index]] += row_weight_;
        for (std::size_t output = 0; output < stride; ++output) {
            sums[leaves[index] * stride + output] += row_weight_ * predictions_[index * stride + output];
        }
    }
    for (std::size_t index = tree.nodes.size(); index-- > 0;) {
        Node& node = tree.nodes[index];
        for (std::int32_t branch = 0; !node.is_leaf() && branch < tree.split_of(node).arity; ++branch) {
            weights[index] += weights[node.first_child + branch];
            for (std::size_t output = 0; output < stride; ++output) {
                sums[index * stride + output] += sums[(node.first_child + branch) * stride + output];
            }
        }
        if (weights[index] == 0) {
            continue;
        }
        Output& output = node.output;
        if (class_count == 0) {
            const double synthetic_mean = input_.target_center + input_.target_scale * (sums[index] / weights[index]);
            const double shift = weights[index] / (weights[index] + output.weight) * (synthetic_mean - output.mean);
            output.mean += limit_mean_shift(shift, output, input_.get_mean_weight());
        } else {
            output.probabilities = compute_class_probabilities(
                add_synthetic_counts(output, std::span(sums).subspan(index * stride, stride), input_.get_mean_weight()),
                input_.get_dataset().class_weights);
        }
    }
    tree.is_smoothed = true;
}

}  // namespace clearwood

#include "prune/loss.hpp"

#include "grow/packed_counts.hpp"
#include "model/leaf_prediction.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace clearwood {

std::vector<double> compute_mean_costs(const Dataset& dataset) {
    const auto class_count = static_cast<std::ptrdiff_t>(dataset.schema.classes());
    std::vector<double> mean_costs;
    if (class_count > 1) {
        for (const auto costs : std::views::chunk(dataset.costs, class_count)) {
            mean_costs.push_back(std::ranges::fold_left(costs, 0.0, std::plus{}) /
                                 static_cast<double>(class_count - 1));
        }
    }
    return mean_costs;
}

std::vector<double> compute_altered_priors(const Dataset& dataset) {
    std::vector<double> priors = compute_mean_costs(dataset);
    if (priors.empty()) {
        return dataset.class_weights;
    }
    std::ranges::transform(priors, dataset.class_weights, priors.begin(), std::multiplies{});
    return priors;
}

PruningLoss::PruningLoss(const Dataset& dataset, PruneLoss kind)
    : kind_(kind),
      class_count_(dataset.schema.classes()),
      class_scales_(kind == PruneLoss::brier ? compute_altered_priors(dataset) : dataset.class_weights),
      loss_scales_(class_scales_),
      class_weights_(dataset.class_weights),
      costs_(dataset.costs) {}

/// A class is rare if it has fewer rows than both `min_reliable_count` and the second largest class. Its scale is
/// reduced in proportion, but not below the scale of that class. Two classes are therefore never affected.
PruningLoss PruningLoss::make_holdout_loss(std::span<const double> class_counts) const {
    constexpr double min_reliable_count = 50;
    PruningLoss holdout_loss = *this;
    if (class_scales_.size() < 3) {
        return holdout_loss;
    }
    std::vector<std::size_t> labels(class_scales_.size());
    std::iota(labels.begin(), labels.end(), 0);
    std::ranges::sort(labels, {}, [&](std::size_t label) { return std::pair(-class_counts[label], label); });
    const double reliable_count = std::min(class_counts[labels[1]], min_reliable_count);
    for (const std::size_t label : labels) {
        if (const double scale = class_scales_[label]; class_counts[label] < reliable_count) {
            holdout_loss.loss_scales_[label] =
                std::max(scale * class_counts[label] / reliable_count, std::min(scale, class_scales_[labels[1]]));
        }
    }
    return holdout_loss;
}

double PruningLoss::compute_adjusted_weight(const Output& output) const {
    return class_scales_.empty()
               ? output.weight
               : std::inner_product(class_scales_.begin(), class_scales_.end(), output.counts.begin(), 0.0);
}

double PruningLoss::compute_risk(const Output& output) const {
    if (output.counts.empty()) {
        return output.deviance;
    }
    thread_local LeafPrediction prediction;
    predict_leaf(output, prediction);
    if (output.probabilities.empty()) {
        return compute_loss(prediction, prediction.counts);
    }
    thread_local SparseSums counts;
    read_counts(output.counts, class_count_, counts);
    return compute_loss(prediction, counts);
}

void PruningLoss::predict_leaf(const Output& output, LeafPrediction& prediction) const {
    const bool has_probabilities = !output.probabilities.empty();
    read_counts(has_probabilities ? output.probabilities : output.counts, class_count_, prediction.counts);
    prediction = {std::move(prediction.counts)};
    double max_count = 0;
    for (auto& [label, count] : prediction.counts.elements) {
        count /= has_probabilities && !class_weights_.empty() && class_weights_[label] > 0 ? class_weights_[label] : 1;
        const double scaled_count = count * get_class_scale(label);
        prediction.adjusted_weight += scaled_count;
        prediction.label = scaled_count > max_count ? label : prediction.label;
        max_count = std::max(max_count, scaled_count);
    }
    for (const auto [label, count] : prediction.counts.elements) {
        const double probability = compute_probability(prediction, label, count);
        prediction.sum_of_squares += probability * probability;
    }
    double min_expected_cost = infinity;
    for (std::size_t label = 0; kind_ == PruneLoss::error && !costs_.empty() && label < class_count_; ++label) {
        double expected_cost = 0;
        for (const auto [true_label, count] : prediction.counts.elements) {
            expected_cost += count * get_class_scale(true_label) * costs_[true_label * class_count_ + label];
        }
        prediction.label = expected_cost < min_expected_cost ? label : prediction.label;
        min_expected_cost = std::min(min_expected_cost, expected_cost);
    }
}

double PruningLoss::compute_class_loss(const LeafPrediction& prediction, std::size_t true_label) const {
    if (kind_ == PruneLoss::brier) {
        const double p = compute_probability(prediction, true_label, prediction.counts[true_label]);
        return get_loss_scale(true_label) * ((1 - p) * (1 - p) + (prediction.sum_of_squares - p * p));
    }
    return get_loss_scale(true_label) *
           (costs_.empty() ? true_label != prediction.label : costs_[true_label * class_count_ + prediction.label]);
}

double PruningLoss::compute_loss(const LeafPrediction& prediction, const SparseSums& counts) const {
    double loss = 0;
    for (const auto [label, count] : counts.elements) {
        loss += compute_class_loss(prediction, label) * count;
    }
    return loss;
}

std::vector<double> compute_class_probabilities(std::span<const double> counts, std::span<const double> class_weights) {
    std::vector<double> probabilities(counts.begin(), counts.end());
    // If only classes of weight 0 are present, the unweighted counts are used.
    if (std::inner_product(class_weights.begin(), class_weights.end(), counts.begin(), 0.0) > 0) {
        std::ranges::transform(probabilities, class_weights, probabilities.begin(), std::multiplies{});
    }
    const double total = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
    std::ranges::for_each(probabilities, [total](double& probability) { probability /= total; });
    return probabilities;
}

std::int32_t choose_output_label(const Output& output, const Dataset& dataset) {
    return choose_label(compute_class_probabilities(output.counts, dataset.class_weights), dataset.costs);
}

void apply_class_weights(Tree& tree, std::span<const double> class_weights) {
    if (class_weights.empty()) {
        return;
    }
    for (Node& node : tree.nodes) {
        Output& output = node.output;
        output.probabilities =
            compute_class_probabilities(output.weight > 0 ? output.counts : output.probabilities, class_weights);
    }
}

}  // namespace clearwood

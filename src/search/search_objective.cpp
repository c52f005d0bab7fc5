#include "search/search_objective.hpp"

#include "core/parallel.hpp"
#include "split/node_criterion.hpp"

#include <algorithm>
#include <cmath>

namespace clearwood {
namespace {

/// The bound on the sum of a channel, which leaves room for rounding each row upward.
constexpr double max_channel_sum = 0x1p30;
/// The weight of the Brier score beside the error count. It makes the objective prefer purer leaves.
constexpr double brier_weight_in_errors = 0.25;
/// The shrinkage in rows is this multiple of (noise ratio)² − 1, up to `max_shrinkage_fraction` of the rows.
constexpr double shrinkage_factor = 5;
constexpr double max_shrinkage_fraction = 0.25;
/// Without noise the penalty is half of CART's, because here it also enters the loss. With only noise it must exceed
/// the chance gain, which is 2/π.
constexpr double min_penalty_per_level = 0.35;
constexpr double max_penalty_per_level = 1;

/// Returns the minimum leaf size for a heavy-tailed target, as a fraction of the rows. A smaller leaf would be built
/// around one outlier, whose gain is too large for the shrinkage to remove.
double compute_tail_leaf_fraction(const SearchInput& input, double noise_fraction) {
    constexpr double max_light_tail_kurtosis = 6;
    constexpr double row_count_factor = 8;
    constexpr double max_fraction = 0.01;
    const double excess_kurtosis = std::max(input.target_kurtosis - max_light_tail_kurtosis, 0.0);
    const double row_count = row_count_factor * noise_fraction * std::sqrt(excess_kurtosis);
    return input.options.min_samples_leaf ? 0 : std::min(row_count / input.effective_row_count, max_fraction);
}

/// Returns a power of two, so that integer weights are exact.
double choose_channel_scale(double total) {
    return total > 0 ? std::ldexp(1, std::ilogb(max_channel_sum / total)) : 1;
}

std::int32_t round_to_channel(double value) {
    return static_cast<std::int32_t>(value + std::copysign(0.5, value));
}

}  // namespace

SearchObjective::SearchObjective(const SearchInput& search_input, std::span<const Sample> samples,
                                 const SoftTargets& soft_targets, double noise_fraction)
    : input(search_input),
      output_count(input.get_class_count() > 2 ? input.get_class_count() : 1),
      minimizes_errors(input.get_class_count() > 0 && input.options.prune_loss == PruneLoss::error),
      total_sums(ceil_div(first_output_channel + output_count, 4)),
      root_bounds(input.root.context.value_bounds) {
    const std::size_t class_count = input.get_class_count();

    double total_size = 0;
    double total_weight = 0;
    double sum_of_squares = 0;
    for (const Sample& sample : samples) {
        total_size += sample.weight;
        total_weight += sample.weight * (class_count > 0 ? input.get_class_scale(sample.label) : 1);
        sum_of_squares += class_count > 0 ? 0 : sample.weight * input.targets[sample.row] * input.targets[sample.row];
    }
    for (const std::uint32_t index : soft_targets.indices) {
        for (std::size_t label = 0;
             const double prediction : soft_targets.get_predictions(index, input.get_output_count())) {
            total_weight +=
                soft_targets.row_weight * (class_count > 0 ? prediction * input.get_class_scale(label++) : 1);
            sum_of_squares += class_count > 0 ? 0 : soft_targets.row_weight * prediction * prediction;
        }
    }
    // With unit variance, Σw·|y| ≤ Σw·y² = Σw, so one scale suits all three sums.
    const double scale = choose_channel_scale(total_weight);
    target_factor_ = sum_of_squares > 0 ? std::sqrt(total_weight / sum_of_squares) : 1;
    size_scale = choose_channel_scale(total_size);
    // Sizes are rounded down and limits up, so that a valid split is also valid for the exact weights.
    const auto convert_limit = [&](double limit) {
        return static_cast<std::int32_t>(
            std::clamp(std::ceil((limit - weight_tolerance) * size_scale), 0.0, max_channel_sum + 1));
    };
    min_leaf_size = std::max(convert_limit(std::max(input.params.min_leaf_weight,
                                                    compute_tail_leaf_fraction(input, noise_fraction) * total_size)),
                             1);
    min_split_size = convert_limit(input.params.min_split_weight);
    min_leaf_events = convert_limit(input.params.min_leaf_events);
    if (class_count == 0) {
        for (double* bound : {&root_bounds.low, &root_bounds.high}) {
            *bound = (*bound - input.target_center) / input.target_scale * target_factor_;
        }
    }
    encode_rows(samples, soft_targets, scale);
    const double noise_ratio = compute_noise_ratio(noise_fraction);
    const double shrinkage_rows = shrinkage_factor * std::max(noise_ratio * noise_ratio - 1, 0.0);
    shrinkage_weight = total_sums[0][loss_weight_channel] *
                       std::min(shrinkage_rows / input.effective_row_count, max_shrinkage_fraction);
    penalty_per_level =
        std::lerp(min_penalty_per_level, max_penalty_per_level, std::clamp(2 * noise_fraction - 1, 0.0, 1.0));
}

void SearchObjective::encode_rows(std::span<const Sample> samples, const SoftTargets& soft_targets, double scale) {
    const std::size_t class_count = input.get_class_count();
    const std::size_t event_class = input.params.event_class;
    first_groups.resize(input.samples.size() + (soft_targets.indices.empty() ? 0 : soft_targets.indices.back() + 1));
    extra_offsets.resize(output_count > 1 ? first_groups.size() + 1 : 0);
    rows.reserve(samples.size() + soft_targets.indices.size());
    // Rounding before the multiplication makes an integer weight equal to repeated rows, but needs a fine scale.
    const auto encode = [&](double weight, double value) {
        const double scaled_value = value * scale;
        return round_to_channel(weight *
                                (scale >= 0x1p16 && scale <= 0x1p30 ? std::round(scaled_value) : scaled_value));
    };
    const auto add_target = [&](std::size_t row, double weight, double target) {
        const double value = target * target_factor_;
        first_groups[row] += ChannelGroup{encode(weight, 1), 0, encode(weight, value * value), encode(weight, value)};
    };
    const auto add_class = [&](std::size_t row, double weight, std::size_t label) {
        const std::int32_t amount = round_to_channel(weight * input.get_class_scale(label) * scale);
        const bool is_first_output = label == (output_count > 1 ? 0 : event_class);
        first_groups[row] += ChannelGroup{amount, 0, 0, is_first_output ? amount : 0};
        if (output_count > 1 && !is_first_output && amount > 0) {
            const std::size_t channel = first_output_channel + label;
            if (extra_offsets[row + 1] == 0 || extra_groups.back().group != channel / 4) {
                extra_groups.push_back({ChannelGroup{}, channel / 4});
                extra_offsets[row + 1] = extra_groups.size();
            }
            extra_groups.back().values[channel % 4] = amount;
        }
    };
    for (const Sample& sample : samples) {
        rows.push_back(sample.row);
        const auto size = static_cast<std::int32_t>(sample.weight * size_scale);
        first_groups[sample.row] = ChannelGroup{0, size, class_count > 0 && sample.label == event_class ? size : 0, 0};
        class_count > 0 ? add_class(sample.row, sample.weight, sample.label)
                        : add_target(sample.row, sample.weight, input.targets[sample.row]);
    }
    for (const std::uint32_t index : soft_targets.indices) {
        const std::size_t row = rows.emplace_back(input.samples.size() + index);
        for (std::size_t label = 0;
             const double prediction : soft_targets.get_predictions(index, input.get_output_count())) {
            class_count > 0 ? add_class(row, soft_targets.row_weight * prediction, label++)
                            : add_target(row, soft_targets.row_weight, prediction);
        }
    }
    for (std::size_t row = 1; row < extra_offsets.size(); ++row) {
        extra_offsets[row] = std::max(extra_offsets[row], extra_offsets[row - 1]);
    }
    for (const ChannelGroup group : first_groups) {
        total_sums[0] += group;
    }
    for (const ExtraGroup& extra : extra_groups) {
        total_sums[extra.group] += extra.values;
    }
}

double SearchObjective::compute_sum_of_squared_outputs(const ChannelSums& sums) const {
    double sum_of_squares = 0;
    for (std::size_t output = 0; output < output_count; ++output) {
        const double sum = get_output_sum(sums, output);
        sum_of_squares += sum * sum;
    }
    return sum_of_squares;
}

double SearchObjective::compute_degrees_of_freedom(const ChannelSums& sums) const {
    const double weight = sums[0][loss_weight_channel];
    return output_count > 1 ? std::max(weight * weight / std::max(compute_sum_of_squared_outputs(sums), 1.0) - 1, 1.0)
                            : 1;
}

/// The weights of the classes include their mean costs, which are removed before the cost matrix is applied.
double SearchObjective::compute_error_cost(const ChannelSums& sums, const ValueBounds& bounds) const {
    const double clipped_value = std::clamp(compute_value(sums[0]), bounds.low, bounds.high);
    const Dataset& dataset = input.get_dataset();
    const std::size_t class_count = input.get_class_count();
    const double weight = sums[0][loss_weight_channel];
    const auto compute_cost = [&](std::size_t predicted_label, double event_weight) {
        const auto get_class_weight = [&](std::size_t label) -> double {
            return output_count > 1                    ? get_output_sum(sums, label)
                   : label == input.params.event_class ? event_weight
                                                       : weight - event_weight;
        };
        double cost = dataset.costs.empty() ? weight - get_class_weight(predicted_label) : 0;
        for (std::size_t label = 0; !dataset.costs.empty() && label < class_count; ++label) {
            if (input.get_class_scale(label) > 0) {
                cost += get_class_weight(label) * (dataset.class_weights.empty() ? 1 : dataset.class_weights[label]) /
                        input.get_class_scale(label) * dataset.costs[label * class_count + predicted_label];
            }
        }
        return cost;
    };
    std::pair<double, std::size_t> best{infinity, 0};
    for (std::size_t label = 0; label < class_count; ++label) {
        best = std::min(best, {compute_cost(label, clipped_value * weight), label});
    }
    return compute_cost(best.second, sums[0][first_output_channel]);
}

SearchLoss SearchObjective::compute_leaf_loss(const ChannelSums& sums, const ValueBounds& bounds) const {
    const double weight = std::max(sums[0][loss_weight_channel], 1);
    const double value = compute_value(sums[0]);
    const double clipped_value = std::clamp(value, bounds.low, bounds.high);
    const double clipping_loss = weight * (value - clipped_value) * (value - clipped_value);
    const double squared = output_count > 1 ? weight - compute_sum_of_squared_outputs(sums) / weight
                           : input.get_class_count() > 0
                               ? 2 * (weight * value * (1 - value) + clipping_loss)
                               : sums[0][auxiliary_channel] - weight * value * value + clipping_loss;
    return {minimizes_errors ? compute_error_cost(sums, bounds) + brier_weight_in_errors * squared : squared, squared};
}

double SearchObjective::compute_sample_loss(const ChannelSums& sums, const ValueBounds& bounds,
                                            const Sample& sample) const {
    const double value = std::clamp(compute_value(sums[0]), bounds.low, bounds.high);
    if (input.get_class_count() == 0) {
        const double residual = input.targets[sample.row] - value / target_factor_;
        return sample.weight * residual * residual;
    }
    const double weight = std::max(sums[0][loss_weight_channel], 1);
    const double residual = (sample.label == input.params.event_class ? 1 : 0) - value;
    return sample.weight * input.get_class_scale(sample.label) *
           (output_count > 1 ? 1 - 2 * (get_output_sum(sums, sample.label) / weight) +
                                   compute_sum_of_squared_outputs(sums) / (weight * weight)
                             : 2 * residual * residual);
}

}  // namespace clearwood

#include "local/column_bounds.hpp"

#include "split/gain_ratio.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace clearwood {

// For variance, the best partition of the samples is a cut in the order of their targets. That is computed only for
// nodes so small that many columns reach it, and does not bound a gain that omits the missing values.
double compute_max_gain(const Splitter& splitter, const NodeCriterion& criterion,
                        const SortedNode::SampleStatistics& sample_statistics) {
    std::array<std::array<double, 3>, 8> terms;  // Each sample's mean, weight and sum.
    const std::size_t row_count = criterion.row_count;
    if (criterion.kind != Impurity::variance || row_count == 2 || row_count > terms.size() ||
        splitter.missing_policy != Missing::branch) {
        return criterion.impurity;
    }
    for (std::size_t index = 0; index < row_count; ++index) {
        const double* sums = &sample_statistics.values[2 * index];
        terms[index] = {sums[sum_channel] / sums[weight_channel], sums[weight_channel], sums[sum_channel]};
    }
    std::ranges::sort(std::span(terms).first(row_count), {}, [](const auto& term) { return term[0]; });
    double max_gain = 0;
    double left_weight = 0;
    double excess = 0;
    for (const auto& [mean, weight, sum] : std::span(terms).first(row_count - 1)) {
        left_weight += weight;
        excess += sum - weight * criterion.totals[sum_channel] / criterion.weight;
        max_gain = std::max(max_gain, excess / left_weight * excess / (criterion.weight - left_weight));
    }
    return max_gain * criterion.weight;
}

bool ColumnGainBounds::assign_binary_scanner(const Splitter& splitter, const NodeCriterion& criterion,
                                             std::span<const double> weight_pairs) {
    const double weight = weight_pairs[0];
    if (criterion.scales[0] != criterion.scales[1] || weight == 0) {
        return false;
    }
    const auto find_run_end = [&](std::size_t index, std::size_t channel) {
        while (index < criterion.row_count && weight_pairs[2 * index + channel] == weight) {
            ++index;
        }
        return index;
    };
    const std::size_t first_class_count = find_run_end(0, 0);
    if (find_run_end(first_class_count, 1) < criterion.row_count) {
        return false;
    }
    const double min_child_count = std::ceil((splitter.min_leaf_weight - 2 * weight_tolerance) / weight);
    binary_scanner_.assign(criterion.row_count, first_class_count,
                           static_cast<std::size_t>(std::clamp(min_child_count, 1.0, 1e9)));
    gain_per_score_ = 2 * get_adjusted_weight(criterion);
    return true;
}

void ColumnGainBounds::assign(const Splitter& splitter, const NodeCriterion& criterion,
                              const SortedNode::SampleStatistics& sample_statistics) {
    // In a smaller node so many columns tie that the bounds exclude few.
    constexpr std::size_t min_row_count = 5;
    terms_.clear();
    uses_binary_scanner_ = false;
    assigns_missing_ = splitter.missing_policy == Missing::branch;
    const std::size_t row_count = criterion.row_count;
    const bool is_gini = criterion.kind == Impurity::gini;
    if (splitter.needs_all_columns_searched() || row_count < min_row_count ||
        !(is_gini || criterion.kind == Impurity::variance) ||
        criterion.channel_count() > max_classes_without_prefilter) {
        return;
    }
    uses_binary_scanner_ = is_gini && criterion.channel_count() == 2 &&
                           assign_binary_scanner(splitter, criterion, sample_statistics.values);
    if (uses_binary_scanner_) {
        return;
    }
    // `excesses_` first holds each sample's sums, with class weights.
    const std::size_t channel_count = sample_statistics.channel_count;
    const auto get_channel = [&](std::size_t channel) {
        return std::span(excesses_).subspan(channel * row_count, row_count);
    };
    excesses_.assign((channel_count + 1) * row_count, 0);
    weights_.assign(row_count, 0);
    sample_statistics.for_each_value([&](std::size_t index, std::size_t channel, double value) {
        const double sum = excesses_[channel * row_count + index] = value * criterion.scales[channel];
        weights_[index] += is_gini || channel == weight_channel ? sum : 0;
    });
    const double weight = is_gini ? get_adjusted_weight(criterion) : criterion.weight;
    // The excesses of two classes differ only in sign, so one is enough.
    const std::size_t first_channel = channel_count == 2 ? 1 : 0;
    double max_total_excess = 0;
    for (std::size_t channel = first_channel; channel < channel_count; ++channel) {
        const double mean = criterion.totals[channel] * criterion.scales[channel] / weight;
        // The initial value makes a step much larger than the cancellation error of an excess.
        double total_excess = 1e-4 * std::abs(mean) * weight;
        for (const auto [excess, sample_weight] : std::views::zip(get_channel(channel), weights_)) {
            total_excess += std::abs(excess -= mean * sample_weight);
        }
        max_total_excess = std::max(max_total_excess, total_excess);
    }
    const double excess_scale = TermPair::total / max_total_excess;
    const double weight_scale = TermPair::total / weight;
    gain_per_score_ = (is_gini && channel_count == 2 ? 2 : 1) * max_total_excess / weight * max_total_excess;
    if (!std::isnormal(excess_scale) || !std::isnormal(weight_scale) || !std::isnormal(gain_per_score_)) {
        return;
    }
    // The terms are the first excess, the weight, and the other excesses. A channel of zeros completes the last pair.
    terms_.resize(((channel_count - first_channel) / 2 + 1) * row_count);
    for (std::size_t pair = 0; pair * row_count < terms_.size(); ++pair) {
        const std::span<const double> second_terms = pair == 0 ? weights_ : get_channel(2 * pair - 1);
        const double second_scale = pair == 0 ? weight_scale : excess_scale;
        std::ranges::transform(get_channel(first_channel + 2 * pair), second_terms, &terms_[pair * row_count],
                               [&](double first, double second) {
                                   return TermPair{static_cast<std::int32_t>(first * excess_scale),
                                                   static_cast<std::int32_t>(second * second_scale)};
                               });
    }
    min_child_weight_ = static_cast<float>(std::max(splitter.min_leaf_weight - weight_tolerance, 0.0) *
                                           std::ranges::min(criterion.scales) * weight_scale);
}

void ColumnGainBounds::compute_bounds(const SortedNode& node, const Schema& schema, std::size_t first_slot,
                                      std::span<double> bounds) const {
    thread_local UninitializedVector<std::int64_t> scratch;
    scratch.resize(terms_.size() + sorted_kernel_padding);
    std::int64_t* prefix_sums = scratch.data();
    for (std::size_t slot = first_slot; double& bound : bounds) {
        const std::span<const RankedIndex> entries = node.get_sorted_entries(slot);
        if (!node.has_multiple_values(slot)) {
            bound = -infinity;
        } else if (schema.inputs[node.columns()[slot]].kind == Kind::categorical ||
                   (!assigns_missing_ && get_rank(entries.back()) == missing_rank) ||
                   // With several classes, the exact search of a few distinct values is faster.
                   (terms_.size() > entries.size() &&
                    4 * (get_rank(entries.back()) - get_rank(entries.front())) < entries.size())) {
            bound = infinity;
        } else {
            bound = gain_per_score_ * (uses_binary_scanner_
                                           ? binary_scanner_.compute_max_score(entries)
                                           : compute_max_cut_score(entries, terms_, min_child_weight_, prefix_sums));
        }
        ++slot;
    }
}

}  // namespace clearwood

#include "grow/column_search.hpp"

#include "core/scatter_loop.hpp"
#include "split/small_child.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

std::vector<std::uint8_t> find_non_empty_bins(const NodeSearchState& node, std::size_t column, std::size_t bin_count) {
    const NodeCriterion& criterion = node.criterion;
    const double* sums = node.histogram.get_column_sums(column);
    std::array<double, BinRanges::max_bins> class_totals;
    StridedView<double> weights{sums, static_cast<std::ptrdiff_t>(node.histogram.bin_stride())};
    for (std::size_t channel = 0; criterion.is_classification() && channel < criterion.channel_count(); ++channel) {
        const double* class_sums = sums + criterion.source_channels[channel] * node.histogram.channel_stride();
        if (channel > 0) {
            std::transform(class_sums, class_sums + bin_count, weights.data, class_totals.begin(), std::plus{});
        }
        weights.data = channel > 0 ? class_totals.data() : class_sums;
    }
    std::vector<std::uint8_t> bins(bin_count);
    std::iota(bins.begin(), bins.end(), 0);
    bins.resize(
        copy_matches<std::uint8_t>(bins, bins.data(), [weights](std::uint8_t bin) { return weights[bin] > 0; }));
    return bins;
}

}  // namespace

const ColumnStatistics& build_column_statistics(const NodeSearchState& node, std::size_t column,
                                                const BinRanges& bin_ranges, ColumnSearchState& column_state) {
    thread_local ColumnStatistics scratch_statistics;
    thread_local std::vector<double> scratch_values;
    ColumnStatistics& column_statistics = scratch_statistics;
    std::vector<double>& values = scratch_values;
    const NodeCriterion& criterion = node.criterion;
    const double* sums = node.histogram.get_column_sums(column);
    const std::size_t channel_stride = node.histogram.channel_stride();
    const std::size_t bin_stride = node.histogram.bin_stride();

    if (column_state.non_empty_bins.empty()) {
        column_state.non_empty_bins = find_non_empty_bins(node, column, bin_ranges.size());
    }

    // The sums of a group come from the histogram or, if its bin was refined, from `refined_bins`.
    const RefinedBins* refined_bins = column_state.refined_bins ? &*column_state.refined_bins : nullptr;
    const std::size_t capacity =
        column_state.non_empty_bins.size() + (refined_bins != nullptr ? refined_bins->values.size() : 0);
    const std::size_t refined_stride = node.statistics.encoding.channel_count();
    column_statistics.prefix_sums.reset(criterion.channel_count(), capacity);
    values.resize(capacity);
    std::size_t group_count = 0;
    const auto append_group = [&](const double* source, std::size_t stride, double value) {
        double* destination = column_statistics.prefix_sums[0] + group_count;
        for (const std::uint32_t source_channel : criterion.source_channels) {
            *destination = destination[-1] + source[source_channel * stride];
            destination += column_statistics.prefix_sums.stride();
        }
        values[group_count++] = value;
    };
    if (refined_bins == nullptr) {
        group_count = column_state.non_empty_bins.size();
        // Two channels at a time hide the latency of the additions. An odd channel is summed twice.
        for (std::size_t first = 0; first < criterion.channel_count(); first += 2) {
            const std::size_t second = std::min(first + 1, criterion.channel_count() - 1);
            const double* first_source = sums + criterion.source_channels[first] * channel_stride;
            const double* second_source = sums + criterion.source_channels[second] * channel_stride;
            double* first_output = column_statistics.prefix_sums[first];
            double* second_output = column_statistics.prefix_sums[second];
            for (double first_sum = 0, second_sum = 0; const std::uint8_t bin : column_state.non_empty_bins) {
                *first_output++ = first_sum += first_source[bin * bin_stride];
                *second_output++ = second_sum += second_source[bin * bin_stride];
            }
        }
        column_statistics.get_group_value = [&](std::size_t group) {
            return bin_ranges.min_values[column_state.non_empty_bins[group]];
        };
    } else {
        std::size_t value_index = 0;
        for (const std::uint8_t bin : column_state.non_empty_bins) {
            if (!column_state.selected_bins[bin]) {
                append_group(sums + bin * bin_stride, channel_stride, bin_ranges.min_values[bin]);
            }
            for (; value_index < refined_bins->values.size() &&
                   refined_bins->values[value_index] <= bin_ranges.max_values[bin];
                 ++value_index) {
                append_group(&refined_bins->sums[value_index * refined_stride], 1, refined_bins->values[value_index]);
            }
        }
        column_statistics.get_group_value = [&values](std::size_t group) { return values[group]; };
    }
    column_statistics.inner_cut_count = column_statistics.max_cut_count_error = 0;
    if (refined_bins != nullptr && !refined_bins->distinct_counts.empty()) {
        const std::size_t max_count =
            std::reduce(refined_bins->distinct_counts.begin(), refined_bins->distinct_counts.end());
        const std::size_t min_count = std::max(max_count / refined_bins->distinct_count_factor, group_count);
        column_statistics.inner_cut_count = max_count - group_count;
        column_statistics.max_cut_count_error = max_count - min_count;
    }
    column_statistics.column = static_cast<std::int32_t>(column);
    column_statistics.compute_totals(criterion, criterion.channel_count(), group_count);
    return column_statistics;
}

void score_bin_edges(const Splitter& splitter, const SearchContext& context, const ColumnStatistics& column_statistics,
                     const BinRanges& bin_ranges, ColumnSearchState& column_state) {
    const SplitConstraints constraints = splitter.get_constraints(context, column_statistics);
    const bool tests_small_children = splitter.small_child_weight > constraints.min_child_weight;
    SplitConstraints large_child_constraints = constraints;
    large_child_constraints.min_child_weight = splitter.small_child_weight;
    const auto find_edge_gain = [&](const SplitConstraints& edge_constraints) {
        const auto best_cut = find_best_cut(context.criterion, column_statistics, edge_constraints);
        return best_cut ? best_cut->gain : -infinity;
    };
    column_state.best_edge_gain = find_edge_gain(constraints);
    column_state.accepted_edge_gain =
        tests_small_children ? find_edge_gain(large_child_constraints) : column_state.best_edge_gain;
    if (std::ranges::none_of(column_state.non_empty_bins,
                             [&](std::size_t bin) { return bin_ranges.has_multiple_values(bin); })) {
        return;
    }
    column_state.gain_bounds = compute_cut_bounds(context.criterion, column_statistics, constraints);
    if (tests_small_children) {  // Below `min_gain`, only a cut without a small child is accepted.
        const double min_gain =
            compute_min_significant_gain(context.criterion, splitter.small_child_bits[column_statistics.column]) -
            2 * context.criterion.get_tie_tolerance();
        const auto large_child_bounds =
            compute_cut_bounds(context.criterion, column_statistics, large_child_constraints);
        for (const auto [bound, large_child_bound] : std::views::zip(column_state.gain_bounds, large_child_bounds)) {
            bound = bound < min_gain ? large_child_bound : bound;
        }
    }
    if (splitter.needs_distinct_counts) {
        // Force refinement at both ends, up to the bins in which cuts begin to satisfy `min_child_weight`.
        const double boundary_weight = constraints.min_child_weight + 2 * weight_tolerance;
        const std::size_t last_group = column_statistics.group_count - 1;
        for (std::size_t offset = 0;
             offset <= last_group &&
             (offset == 0 || column_statistics.get_range_weight(context.criterion, 0, offset - 1) <= boundary_weight);
             ++offset) {
            column_state.gain_bounds[offset] = infinity;
        }
        for (std::size_t offset = 0;
             offset <= last_group &&
             (offset == 0 || column_statistics.get_range_weight(context.criterion, last_group + 1 - offset,
                                                                last_group) <= boundary_weight);
             ++offset) {
            column_state.gain_bounds[last_group - offset] = infinity;
        }
        // The upper edge of any other group is a valid cut.
        column_state.min_cut_count =
            std::max<std::size_t>(last_group + 1 - std::ranges::count(column_state.gain_bounds, infinity), 1);
    }
}

void select_bins_to_refine(ColumnSearchState& column_state, const BinRanges& bin_ranges, double min_gain) {
    for (std::size_t group = 0; group < column_state.gain_bounds.size(); ++group) {
        if (column_state.gain_bounds[group] >= std::max(min_gain, 0.0) &&
            bin_ranges.has_multiple_values(column_state.non_empty_bins[group])) {
            column_state.selected_bins.set(column_state.non_empty_bins[group]);
        }
    }
    column_state.can_be_best = column_state.selected_bins.any() || column_state.best_edge_gain >= min_gain;
}

SubBinning make_sub_binning(const ColumnSearchState& column_state, const BinRanges& bin_ranges, std::size_t row_count) {
    const int resolution_bits = static_cast<int>(std::bit_width(row_count / BinRanges::max_bins)) / 2 + 1;
    SubBinning sub_binning;
    for (std::size_t bin = 0; bin < bin_ranges.size(); ++bin) {
        if (column_state.selected_bins[bin]) {
            sub_binning.ranges.push_back(
                SubBinning::make_range(bin_ranges.min_values[bin], bin_ranges.max_values[bin], resolution_bits));
        }
    }
    return sub_binning;
}

void select_sub_bins(ColumnSearchState& column_state, const BinRanges& bin_ranges,
                     const ColumnStatistics& sub_bin_statistics, double min_gain) {
    std::vector<SubBinning::SubBinRange> ranges;
    std::bitset<BinRanges::max_bins> surviving_bins;
    auto bin = column_state.non_empty_bins.begin();
    for (std::size_t group = 0; group < sub_bin_statistics.group_count; ++group) {
        const double min_value = sub_bin_statistics.get_group_value(group);
        const bool starts_bin = group == 0 || min_value > bin_ranges.max_values[*bin];
        bin += starts_bin && group > 0 ? 1 : 0;
        const int shift_bits =
            column_state.gain_bounds[group] >= std::max(min_gain, 0.0) ? 0 : SubBinning::single_sub_bin_shift;
        if (starts_bin || ranges.back().shift_bits != shift_bits) {
            ranges.push_back({min_value, shift_bits});
        }
        surviving_bins[*bin] = surviving_bins[*bin] || shift_bits == 0;
    }
    column_state.selected_bins &= surviving_bins;
    column_state.can_be_best = std::ranges::max(column_state.gain_bounds) >= min_gain;
    column_state.sub_binning = column_state.can_be_best ? SubBinning{std::move(ranges)} : SubBinning{};
}

}  // namespace clearwood

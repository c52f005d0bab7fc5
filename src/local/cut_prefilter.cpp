#include "local/cut_prefilter.hpp"

#include "split/entropy.hpp"
#include "split/gain_ratio.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// The *purity* of one side of a cut is Σ x²/n for Gini and Σ x·log₂ x − n·log₂ n for entropy, where x is the weight of
/// a class and n = Σ x. The gain of a cut is the sum of both purities minus a constant. The buffers are reused across
/// columns.
template <class Entry>
class CutPrefilter {
public:
    void run(std::span<const Entry> entries, const SortedNode::SampleStatistics& sample_statistics,
             const NodeCriterion& criterion, const SplitConstraints& constraints, ColumnStatistics& column_statistics,
             Entry* merged_entries) {
        entries_ = entries;
        sample_statistics_ = &sample_statistics;
        criterion_ = &criterion;
        find_cuts(constraints);
        const bool tries_both_missing_sides = constraints.assign_missing && column_statistics.missing_weight > 0;
        retain_best_cuts(criterion.zero_sums.data(),
                         tries_both_missing_sides ? column_statistics.missing_sums.data() : criterion.zero_sums.data());
        if (tries_both_missing_sides) {
            retain_best_cuts(column_statistics.missing_sums.data(), criterion.zero_sums.data());
        }

        for (std::size_t cut = 1, begin = 0; cut < cuts_.size(); ++cut) {
            if (is_retained_[cut - 1] || is_retained_[cut] || is_retained_[cut + 1]) {
                for (const std::uint32_t rank = get_rank(entries[cuts_[cut] - 1]); begin < cuts_[cut]; ++begin) {
                    merged_entries[begin] = make_ranked_index<Entry>(rank, get_sample_index(entries[begin]));
                }
            } else {
                ++column_statistics.inner_cut_count;
            }
        }
    }

private:
    /// Fills `cuts_`, and retains the cuts that leave at most the minimum weight or event weight on either side.
    void find_cuts(const SplitConstraints& constraints) {
        const std::size_t entry_count = entries_.size();
        cuts_.resize(entry_count + 1);
        cuts_[0] = 0;
        std::size_t cut_count = 1;
        for (std::uint32_t index = 1; index < entry_count; ++index) {
            cuts_[cut_count] = index;
            cut_count += get_rank(entries_[index]) != get_rank(entries_[index - 1]) ? 1 : 0;
        }
        cuts_[cut_count] = static_cast<std::uint32_t>(entry_count);
        cuts_.resize(cut_count + 1);

        const double margin = 2 * weight_tolerance + 1e-15 * criterion_->weight;
        const auto count_boundary_entries = [&](const auto& entries) {
            double weight = 0;
            double event_weight = 0;
            const auto exceeds_minima = [&](Entry entry) {
                const std::uint32_t index = get_sample_index(entry);
                weight += sample_statistics_->values[index];
                if (constraints.target && sample_statistics_->channels[index] == constraints.target->event_channel) {
                    event_weight += sample_statistics_->values[index];
                }
                return weight > constraints.min_child_weight + margin &&
                       (!constraints.target || event_weight > constraints.target->min_child_events + margin);
            };
            return static_cast<std::size_t>(std::ranges::find_if(entries, exceeds_minima) - entries.begin());
        };
        interior_begin_ = std::ranges::upper_bound(cuts_, count_boundary_entries(entries_)) - cuts_.begin();
        interior_end_ =
            std::ranges::lower_bound(cuts_, entry_count - count_boundary_entries(std::views::reverse(entries_))) -
            cuts_.begin();
        is_retained_.assign(cuts_.size() + 1, 1);
        std::fill_n(&is_retained_[interior_begin_], std::max(interior_end_, interior_begin_) - interior_begin_, 0);
    }

    /// Retains the interior cuts whose gain is near the maximum, with `extra_left_sums` and `extra_right_sums` added to
    /// the two sides. The margin covers ties, and over 10 times the worst-case rounding error of the running sums.
    void retain_best_cuts(const double* extra_left_sums, const double* extra_right_sums) {
        if (interior_begin_ >= interior_end_) {
            return;
        }
        compute_prefix_purities(entries_, extra_left_sums, left_purities_);
        compute_prefix_purities(std::views::reverse(entries_), extra_right_sums, right_purities_);
        const auto get_purity = [&](std::size_t cut) {
            return left_purities_[cuts_[cut] - 1] + right_purities_[entries_.size() - cuts_[cut] - 1];
        };
        double max_purity = -infinity;
        for (std::size_t cut = interior_begin_; cut < interior_end_; ++cut) {
            max_purity = std::max(max_purity, get_purity(cut));
        }
        const double weight = get_adjusted_weight(*criterion_);
        const double magnitude = criterion_->kind == Impurity::entropy ? weight : max_purity;
        const double min_purity = max_purity - 1e-9 * weight - 1e-13 * static_cast<double>(entries_.size()) * magnitude;
        for (std::size_t cut = interior_begin_; cut < interior_end_; ++cut) {
            is_retained_[cut] |= get_purity(cut) >= min_purity ? 1 : 0;
        }
    }

    /// Sets `purities[i]` to the purity of a side that contains `initial_sums` and `entries` 0 to i.
    template <class Entries>
    void compute_prefix_purities(const Entries& entries, const double* initial_sums,
                                 UninitializedVector<double>& purities) {
        const std::size_t entry_count = entries_.size();
        const std::size_t channel_count = criterion_->channel_count();
        const double* scales = criterion_->scales.data();
        // `weights_` holds four arrays, so that one call can transform them all. Per entry: the weight of its class
        // before and after adding it, and the weight of the side. Per class: the initial weight.
        weights_.resize(3 * entry_count + channel_count);
        double* weights_before = weights_.data();
        double* weights_after = weights_before + entry_count;
        double* side_weights = weights_after + entry_count;
        double* initial_weights = side_weights + entry_count;
        std::transform(initial_sums, initial_sums + channel_count, scales, initial_weights, std::multiplies{});
        class_totals_.assign(initial_weights, initial_weights + channel_count);
        double adjusted_weight = std::accumulate(initial_weights, initial_weights + channel_count, 0.0);
        for (std::size_t index = 0; const Entry entry : entries) {
            const std::uint32_t channel = sample_statistics_->channels[get_sample_index(entry)];
            const double weight = sample_statistics_->values[get_sample_index(entry)] * scales[channel];
            const double previous_weight = weights_before[index] = class_totals_[channel];
            weights_after[index] = class_totals_[channel] = previous_weight + weight;
            side_weights[index++] = adjusted_weight += weight;
        }

        purities.resize(entry_count);
        if (criterion_->kind == Impurity::entropy) {
            apply_x_log2_x(weights_);
            double sum = std::accumulate(initial_weights, initial_weights + channel_count, 0.0);
            for (std::size_t index = 0; index < entry_count; ++index) {
                purities[index] = (sum += weights_after[index] - weights_before[index]) - side_weights[index];
            }
        } else {
            double sum = std::inner_product(initial_weights, initial_weights + channel_count, initial_weights, 0.0);
            for (std::size_t index = 0; index < entry_count; ++index) {
                purities[index] = (sum += weights_after[index] * weights_after[index] -
                                          weights_before[index] * weights_before[index]) /
                                  std::max(side_weights[index], 1e-300);
            }
        }
    }

    std::span<const Entry> entries_;
    const SortedNode::SampleStatistics* sample_statistics_ = nullptr;
    const NodeCriterion* criterion_ = nullptr;
    UninitializedVector<std::uint32_t> cuts_;  // Per cut: the number of entries on its left, from 0 to all.
    // The cuts in [interior_begin_, interior_end_) satisfy the constraints regardless of rounding.
    std::size_t interior_begin_ = 0;
    std::size_t interior_end_ = 0;
    std::vector<std::uint16_t> is_retained_;
    UninitializedVector<double> weights_;
    std::vector<double> class_totals_;
    UninitializedVector<double> left_purities_;
    UninitializedVector<double> right_purities_;
};

}  // namespace

template <class Entry>
void prefilter_cuts(std::span<const Entry> entries, const SortedNode::SampleStatistics& sample_statistics,
                    const NodeCriterion& criterion, const SplitConstraints& constraints,
                    ColumnStatistics& column_statistics, Entry* merged_entries) {
    thread_local CutPrefilter<Entry> prefilter;
    prefilter.run(entries, sample_statistics, criterion, constraints, column_statistics, merged_entries);
    if (entries.size() > sample_index_mask<RankedIndex>) {
        prefilter = {};  // A thread does not retain the buffers of a large node.
    }
}

template void prefilter_cuts(std::span<const RankedIndex>, const SortedNode::SampleStatistics&, const NodeCriterion&,
                             const SplitConstraints&, ColumnStatistics&, RankedIndex*);
template void prefilter_cuts(std::span<const WideRankedIndex>, const SortedNode::SampleStatistics&,
                             const NodeCriterion&, const SplitConstraints&, ColumnStatistics&, WideRankedIndex*);

}  // namespace clearwood

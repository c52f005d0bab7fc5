#include "split/level_grouping.hpp"

#include "split/entropy.hpp"
#include "split/gain_ratio.hpp"
#include "split/multiway.hpp"
#include "split/stirling.hpp"
#include "split/subset.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace clearwood {
namespace {

constexpr std::int32_t no_group = -1;

struct LevelGroup {
    double weight = 0;
    double adjusted_weight = 0;  ///< `weight` with class weights applied.
    double impurity = 0;
    std::int32_t previous = no_group;  ///< Links in the sorted list of remaining groups.
    std::int32_t next = no_group;
    std::size_t version = 0;  ///< The merge count when this group was last modified.
};

struct LevelPair {
    double loss;  ///< Decrease in gain if the two groups merge.
    std::int32_t first;
    std::int32_t second;
    std::size_t version;  ///< The merge count when `loss` was computed.

    /// The order is reversed, so that the top of a max-heap has the minimum loss.
    bool operator<(const LevelPair& other) const {
        return std::tie(loss, first, second) > std::tie(other.loss, other.first, other.second);
    }
};

/// Agglomerative clustering of a column's levels. A group is *large* if its weight is at least `min_weight`.
/// `reset` reuses the allocated memory.
class LevelMerger {
public:
    void reset(const NodeCriterion& criterion, const ColumnStatistics& column_statistics, double min_weight) {
        channel_count_ = criterion.channel_count();
        min_weight_ = min_weight - weight_tolerance;
        is_adjacent_only_ = channel_count_ == 2 || column_statistics.group_count > max_pairwise_merge_levels;
        class_weights_.resize((column_statistics.group_count + 1) * channel_count_);
        groups_.assign(column_statistics.group_count, {});
        order_.clear();
        pair_heap_.clear();
        merges_.clear();
        large_group_count_ = 0;
        for (std::int32_t index = 0; index < std::ssize(groups_); ++index) {
            const std::span class_weights = get_class_weights(index);
            LevelGroup& group = groups_[index];
            for (std::size_t channel = 0; channel < channel_count_; ++channel) {
                group.weight += column_statistics.get_group_sum(channel, index);
                group.adjusted_weight += class_weights[channel] =
                    column_statistics.get_group_sum(channel, index) * criterion.scales[channel];
            }
            group.impurity = compute_total_entropy(class_weights);
            large_group_count_ += is_large(index);
            const auto key_channel =
                channel_count_ == 2 ? 0 : std::ranges::max_element(class_weights) - class_weights.begin();
            // The adjusted weight is 0 if every cost of the level's classes is 0. A NaN key would break the sort.
            const double proportion =
                group.adjusted_weight > 0 ? class_weights[key_channel] / group.adjusted_weight : 0;
            order_.emplace_back(2 * static_cast<double>(key_channel) + proportion, index);
        }
        std::ranges::sort(order_);
        for (std::size_t rank = 1; rank < order_.size(); ++rank) {
            groups_[order_[rank].second].previous = order_[rank - 1].second;
            groups_[order_[rank - 1].second].next = order_[rank].second;
            push_pairs(order_[rank].second, &LevelGroup::previous);
        }
    }

    /// Pops the pair of minimum loss, skipping stale entries. The last two large groups are never merged.
    LevelPair pop_min_loss_pair() {
        std::optional<LevelPair> deferred_pair;
        for (;;) {
            std::pop_heap(pair_heap_.begin(), pair_heap_.end());
            const LevelPair pair = pair_heap_.back();
            pair_heap_.pop_back();
            if (groups_[pair.first].version > pair.version || groups_[pair.second].version > pair.version) {
                continue;
            }
            if (large_group_count_ == 2 && is_large(pair.first) && is_large(pair.second)) {
                deferred_pair = pair;
                continue;
            }
            if (deferred_pair) {
                push_pair(*deferred_pair);
            }
            return pair;
        }
    }

    /// Returns true if every class proportion differs by at most 0.001 between the two groups.
    [[nodiscard]] bool has_similar_distributions(const LevelPair& pair) {
        return std::ranges::equal(get_class_weights(pair.first), get_class_weights(pair.second),
                                  [&](double first, double second) {
                                      return std::abs(first / groups_[pair.first].adjusted_weight -
                                                      second / groups_[pair.second].adjusted_weight) <= 0.001;
                                  });
    }

    /// Merges `pair.second` into `pair.first` and returns the decrease in split information.
    double merge_pair(const LevelPair& pair) {
        LevelGroup& target = groups_[pair.first];
        LevelGroup& source = groups_[pair.second];
        const double split_information_decrease =
            compute_total_entropy(std::array{target.adjusted_weight, source.adjusted_weight});
        std::ranges::transform(get_class_weights(pair.first), get_class_weights(pair.second),
                               get_class_weights(pair.first).begin(), std::plus{});
        large_group_count_ -= is_large(pair.first) + is_large(pair.second);
        target.weight += source.weight;
        target.adjusted_weight += source.adjusted_weight;
        target.impurity += source.impurity + pair.loss;
        large_group_count_ += is_large(pair.first);
        groups_[source.previous].next = source.next;
        if (source.next != no_group) {
            groups_[source.next].previous = source.previous;
        }
        merges_.push_back(pair);
        target.version = source.version = merges_.size();
        push_pairs(pair.first, &LevelGroup::previous);
        push_pairs(pair.first, &LevelGroup::next);
        return split_information_decrease;
    }

    [[nodiscard]] int get_large_group_count() const { return large_group_count_; }

    /// Writes the branch of each level at the stage with `group_count` groups. Branches are numbered in order of their
    /// first level.
    void write_branches(std::size_t group_count, std::vector<std::int32_t>& branches) const {
        std::iota(branches.begin(), branches.end(), 0);
        for (std::size_t merge_index = groups_.size() - group_count; merge_index-- > 0;) {
            branches[merges_[merge_index].second] = branches[merges_[merge_index].first];
        }
        renumber_by_first_occurrence(branches);
    }

private:
    std::span<double> get_class_weights(std::size_t group) {
        return std::span(class_weights_).subspan(group * channel_count_, channel_count_);
    }
    [[nodiscard]] int is_large(std::int32_t group) const { return groups_[group].weight >= min_weight_ ? 1 : 0; }

    void push_pair(const LevelPair& pair) {
        pair_heap_.push_back(pair);
        std::push_heap(pair_heap_.begin(), pair_heap_.end());
    }

    /// Pushes the pairs of `group` with the groups reached through `direction`, which is `previous` or `next`.
    void push_pairs(std::int32_t group, std::int32_t LevelGroup::* direction) {
        const std::span merged_weights = get_class_weights(groups_.size());
        for (std::int32_t other = groups_[group].*direction; other != no_group;
             other = is_adjacent_only_ ? no_group : groups_[other].*direction) {
            std::ranges::transform(get_class_weights(group), get_class_weights(other), merged_weights.begin(),
                                   std::plus{});
            const double loss =
                compute_total_entropy(merged_weights) - (groups_[group].impurity + groups_[other].impurity);
            const bool is_forward = direction == &LevelGroup::next;
            push_pair({loss, is_forward ? group : other, is_forward ? other : group, merges_.size()});
        }
    }

    std::size_t channel_count_ = 0;
    double min_weight_ = 0;
    bool is_adjacent_only_ = false;
    int large_group_count_ = 0;
    std::vector<double> class_weights_;  ///< One row per group, plus a scratch row for a merged pair.
    std::vector<LevelGroup> groups_;
    std::vector<std::pair<double, std::int32_t>> order_;
    std::vector<LevelPair> pair_heap_;
    std::vector<LevelPair> merges_;
};

}  // namespace

std::optional<LevelGrouping> find_best_grouping(const NodeCriterion& criterion,
                                                const ColumnStatistics& column_statistics, double min_weight,
                                                std::size_t max_branches, const MultiwayPenalty& branch_penalty) {
    const std::size_t level_count = column_statistics.group_count;
    LevelGrouping best{make_multiway_split(criterion, column_statistics, false)};
    double gain = best.candidate.gain;
    // The penalty of every coarser stage is at least that of the next stage or of the two-group stage, so merging stops
    // once the gain exceeds neither.
    const auto can_gain_exceed_penalty = [&](std::size_t group_count) {
        return group_count > 2 &&
               gain > branch_penalty.class_weight_scale * std::min(compute_partition_bits(level_count, group_count - 1),
                                                                   compute_partition_bits(level_count, 2));
    };
    const auto compute_penalty = [&](std::size_t group_count) {
        return branch_penalty.compute_bits(group_count, compute_partition_bits(level_count, group_count));
    };
    if (!can_gain_exceed_penalty(level_count) && gain <= compute_penalty(level_count) &&
        count_values_with_min_weight(criterion, column_statistics, min_weight) >= 2) {
        return std::nullopt;
    }

    double split_information = compute_split_information(criterion, column_statistics, best.candidate);
    double best_ratio = 0;
    std::size_t best_group_count = 0;
    thread_local LevelMerger merger;
    merger.reset(criterion, column_statistics, min_weight);
    for (std::size_t group_count = level_count;; --group_count) {
        const std::optional<LevelPair> next_pair =
            can_gain_exceed_penalty(group_count) ? std::optional(merger.pop_min_loss_pair()) : std::nullopt;
        const bool is_merging_similar =
            group_count < level_count && next_pair && merger.has_similar_distributions(*next_pair);
        if (!is_merging_similar && merger.get_large_group_count() >= 2 && group_count <= max_branches) {
            const double penalty = compute_penalty(group_count);
            if (const double ratio = (gain - penalty) / split_information; ratio > 0 && ratio >= best_ratio - 1e-12) {
                best_ratio = ratio;
                best_group_count = group_count;
                best.candidate.gain = gain;
                best.penalty = penalty;
            }
        }
        if (!next_pair) {
            break;
        }
        gain -= next_pair->loss;
        split_information -= merger.merge_pair(*next_pair);
    }
    if (best_group_count == 0) {
        // Merging similar levels can miss a partition that reaches `min_weight` only by joining dissimilar levels.
        if (merger.get_large_group_count() >= 2 || level_count < 2 || max_branches < 2) {
            return std::nullopt;
        }
        auto subset = find_best_subset(criterion, column_statistics, {.min_child_weight = min_weight});
        return subset ? std::optional(LevelGrouping{std::move(*subset), compute_penalty(2)}) : std::nullopt;
    }
    merger.write_branches(best_group_count, best.candidate.branch_by_group);
    return best;
}

}  // namespace clearwood

#include "search/level_sorter.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace clearwood {

std::span<const LevelSorter::ScoredLevel> LevelSorter::sort_levels(std::span<const ChannelGroup> slots,
                                                                   std::size_t group_stride, ChannelGroup totals,
                                                                   std::span<const ActiveGroup> active_groups) {
    const auto mean = static_cast<float>(SearchObjective::compute_value(totals));
    scored_levels_.clear();
    deviations_.clear();
    for (std::uint32_t level = 0; level < slots.size(); ++level) {
        const auto weight = static_cast<float>(slots[level][loss_weight_channel]);
        if (weight <= 0) {
            continue;
        }
        deviations_.push_back(static_cast<float>(slots[level][first_output_channel]) / weight - mean);
        scored_levels_.emplace_back(deviations_.back(), level);
        for (const auto& [means, group] : active_groups) {
            const FloatGroup deviations =
                __builtin_convertvector((&slots[level])[group * group_stride], FloatGroup) / weight - means;
            deviations_.insert(deviations_.end(), {deviations[0], deviations[1], deviations[2], deviations[3]});
        }
    }
    if (!active_groups.empty() && scored_levels_.size() > 1) {
        project_levels(slots, totals);
    }
    std::ranges::sort(scored_levels_);
    return scored_levels_;
}

/// A few power iterations find the principal component, starting from the most extreme level.
void LevelSorter::project_levels(std::span<const ChannelGroup> slots, ChannelGroup totals) {
    const std::size_t dimension = deviations_.size() / scored_levels_.size();
    const auto project_level = [&](std::size_t index, const float* vector) {
        return std::inner_product(vector, vector + dimension, &deviations_[index * dimension], 0.0F);
    };
    const auto get_fraction = [&](std::size_t index) {
        return static_cast<float>(slots[scored_levels_[index].second][loss_weight_channel]) /
               static_cast<float>(totals[loss_weight_channel]);
    };
    const auto indices = std::views::iota(0UZ, scored_levels_.size());
    const std::size_t extreme_index = std::ranges::max(indices, {}, [&](std::size_t index) {
        return get_fraction(index) * project_level(index, &deviations_[index * dimension]);
    });
    direction_.assign_range(std::span(deviations_).subspan(extreme_index * dimension, dimension));
    for (int iteration = 0; iteration < 3; ++iteration) {
        for (const std::size_t index : indices) {
            scored_levels_[index].first = project_level(index, direction_.data());
        }
        std::ranges::fill(direction_, 0);
        for (const std::size_t index : indices) {
            const float factor = get_fraction(index) * scored_levels_[index].first;
            for (std::size_t axis = 0; axis < dimension; ++axis) {
                direction_[axis] += factor * deviations_[index * dimension + axis];
            }
        }
    }
}

}  // namespace clearwood

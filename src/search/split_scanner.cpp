#include "search/split_scanner.hpp"

#include "core/parallel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>

namespace clearwood {
namespace {

using Layout = SearchColumn::Layout;

template <class Group>
std::array<Group, 4> transpose_groups(Group a, Group b, Group c, Group d) {
    const Group low_ab = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const Group low_cd = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    const Group high_ab = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const Group high_cd = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    return {__builtin_shufflevector(low_ab, low_cd, 0, 1, 4, 5), __builtin_shufflevector(low_ab, low_cd, 2, 3, 6, 7),
            __builtin_shufflevector(high_ab, high_cd, 0, 1, 4, 5),
            __builtin_shufflevector(high_ab, high_cd, 2, 3, 6, 7)};
}

/// Returns the number of levels that have rows, if `column` has the layout `subsets` and over three levels; else 0.
std::size_t count_subset_levels(const SearchColumn& column, const ChannelGroup* slots, ChannelGroup totals) {
    if (column.layout != Layout::subsets || column.bin_count <= 3) {
        return 0;
    }
    // The last level has no bit, and has rows if the subset of all the others lacks some.
    std::size_t level_count = slots[column.slot_count - 1][loss_weight_channel] < totals[loss_weight_channel] ? 1 : 0;
    for (std::size_t bit = 1; bit < column.slot_count; bit *= 2) {
        level_count += slots[bit][loss_weight_channel] > 0 ? 1 : 0;
    }
    return level_count;
}

}  // namespace

SplitScanner::SplitScanner(const SearchTable& table, const SearchObjective& objective)
    : table_(table),
      objective_(objective),
      slot_gains_(table.get_slot_count()),
      column_gains_(table.get_columns().size()),
      column_penalties_(table.get_columns().size()),
      best_level_sets_(table.get_columns().size()) {}

bool SplitScanner::can_split(const SearchState& state) const {
    const ChannelGroup sums = state.sums[0];
    return state.depth < objective_.input.params.max_depth && state.losses.front().squared > 0 &&
           sums[size_channel] >= objective_.min_split_size && sums[size_channel] / 2 >= objective_.min_leaf_size &&
           sums[auxiliary_channel] / 2 >= objective_.min_leaf_events;
}

/// The gain of a split is Σ (left sum − left weight × mean)² × (1 / left weight + 1 / right weight), over the outputs.
/// Both divisors include `SearchObjective::shrinkage_weight`.
float SplitScanner::compute_slot_gains(const ChannelGroup* slots, std::size_t group_stride,
                                       std::span<float> gains) const {
    const ChannelGroup totals = state_->sums[0];
    const auto mean = static_cast<float>(SearchObjective::compute_value(totals));
    const std::int32_t min_size = objective_.min_leaf_size;
    const std::int32_t max_size = totals[size_channel] - min_size;
    const std::int32_t min_events = objective_.min_leaf_events;
    const std::int32_t max_events = totals[auxiliary_channel] - min_events;
    const std::span<const ActiveGroup> active_groups = active_groups_;
    const auto shrinkage = static_cast<float>(objective_.shrinkage_weight);
    const FloatGroup invalid_gains = FloatGroup{} - 1;
    FloatGroup max_gains = invalid_gains;
    for (std::size_t slot = 0; slot < gains.size(); slot += 4) {
        const auto [weights, sizes, events, outputs] =
            transpose_groups(slots[slot], slots[slot + 1], slots[slot + 2], slots[slot + 3]);
        const FloatGroup left_weights = __builtin_convertvector(weights, FloatGroup);
        const FloatGroup deviations = __builtin_convertvector(outputs, FloatGroup) - left_weights * mean;
        FloatGroup squares = deviations * deviations;
        if (!active_groups.empty()) {
            std::array<FloatGroup, 4> partial_squares{};
            for (const auto& [means, group] : active_groups) {
#pragma GCC unroll 4
                for (std::size_t lane = 0; lane < 4; ++lane) {
                    const FloatGroup deviation =
                        __builtin_convertvector(slots[group * group_stride + slot + lane], FloatGroup) -
                        means * left_weights[lane];
                    partial_squares[lane] += deviation * deviation;
                }
            }
            const auto [a, b, c, d] =
                transpose_groups(partial_squares[0], partial_squares[1], partial_squares[2], partial_squares[3]);
            squares += (a + b) + (c + d);
        }
        const FloatGroup right_weights = __builtin_convertvector(totals[loss_weight_channel] - weights, FloatGroup);
        const ChannelGroup is_invalid = (sizes < min_size) | (sizes > max_size) | (events < min_events) |
                                        (events > max_events) | (left_weights * right_weights <= 0);
        const FloatGroup slot_gains =
            is_invalid ? invalid_gains : squares / ((left_weights + shrinkage) * (right_weights + shrinkage));
        std::memcpy(&gains[slot], &slot_gains, sizeof(slot_gains));
        max_gains = max_gains > slot_gains ? max_gains : slot_gains;
    }
    return std::max(std::max(max_gains[0], max_gains[1]), std::max(max_gains[2], max_gains[3]));
}

/// As in CART, the children of a cut must be in order and within the bounds. Returns the maximum remaining gain.
float SplitScanner::apply_monotonic_constraint(std::uint32_t column) {
    const SearchColumn& search_column = table_.get_columns()[column];
    const int direction = objective_.input.params.monotonic_directions[column];
    float max_gain = -1;
    for (std::size_t slot = 0; slot < search_column.slot_count; ++slot) {
        float& gain = slot_gains_[search_column.first_slot + slot];
        if (gain >= 0 && slot + 1 != search_column.bin_count) {
            const ChannelGroup left_sums = histogram_[search_column.first_slot + slot];
            const double left_value = SearchObjective::compute_value(left_sums);
            const double right_value = SearchObjective::compute_value(state_->sums[0] - left_sums);
            if (direction * (right_value - left_value) < 0 || std::min(left_value, right_value) < state_->bounds.low ||
                std::max(left_value, right_value) > state_->bounds.high) {
                gain = -1;
            }
        }
        max_gain = std::max(max_gain, gain);
    }
    return max_gain;
}

/// Finds the best prefix of the levels in order of their scores, and returns its gain.
float SplitScanner::scan_levels(std::uint32_t column) {
    const SearchColumn& search_column = table_.get_columns()[column];
    const ChannelGroup* slots = histogram_ + search_column.first_slot;
    scored_levels_ = level_sorter_.sort_levels({slots, search_column.bin_count}, table_.get_slot_count(),
                                               state_->sums[0], active_groups_);
    if (scored_levels_.size() < 2) {
        return -1;
    }
    const std::size_t stride = 4 * ceil_div(scored_levels_.size(), 4);
    level_prefixes_.assign(state_->sums.size() * stride, ChannelGroup{});
    for (std::size_t index = 0; index <= active_groups_.size(); ++index) {
        const std::size_t group = index == 0 ? 0 : active_groups_[index - 1].group;
        ChannelGroup sum{};
        for (std::size_t rank = 0; rank < scored_levels_.size(); ++rank) {
            level_prefixes_[group * stride + rank] = sum +=
                slots[group * table_.get_slot_count() + scored_levels_[rank].second];
        }
    }
    const std::span gains = std::span(slot_gains_).subspan(search_column.first_slot, stride);
    const float max_gain = compute_slot_gains(level_prefixes_.data(), stride, gains);
    best_level_sets_[column].reset();
    for (std::size_t rank = 0; rank == 0 || gains[rank - 1] != max_gain; ++rank) {
        best_level_sets_[column].set(scored_levels_[rank].second);
    }
    work_count += 40 * stride;
    return max_gain;
}

void SplitScanner::scan_state(const SearchState& state, const SlotHistogram& histogram) {
    state_ = &state;
    histogram_ = histogram.data();
    const ChannelGroup totals = state.sums[0];
    active_groups_.clear();
    for (std::size_t group = 1; group < state.sums.size(); ++group) {
        if (!is_zero(state.sums[group])) {
            active_groups_.push_back({__builtin_convertvector(state.sums[group], FloatGroup) /
                                          static_cast<float>(totals[loss_weight_channel]),
                                      group});
        }
    }
    work_count += 3 * (1 + active_groups_.size()) * table_.get_slot_count();
    gain_factor_ = (objective_.input.get_class_count() == 2 ? 2.0 : 1.0) *
                   (totals[loss_weight_channel] + 2 * objective_.shrinkage_weight);
    const double row_count = std::max(totals[size_channel] / objective_.size_scale, 1.0);
    const double level_penalty = objective_.penalty_per_level * state.losses.front().squared /
                                 (row_count * objective_.compute_degrees_of_freedom(state.sums));
    const std::vector<int>& directions = objective_.input.params.monotonic_directions;

    for (std::uint32_t column = 0; const SearchColumn& search_column : table_.get_columns()) {
        const ChannelGroup* slots = histogram_ + search_column.first_slot;
        float max_gain = search_column.layout == Layout::levels
                             ? scan_levels(column)
                             : compute_slot_gains(
                                   slots, table_.get_slot_count(),
                                   std::span(slot_gains_).subspan(search_column.first_slot, search_column.slot_count));
        if (!directions.empty() && directions[column] != 0) {
            max_gain = apply_monotonic_constraint(column);
        }
        const std::size_t level_count = search_column.layout == Layout::levels
                                            ? scored_levels_.size()
                                            : count_subset_levels(search_column, slots, totals);
        column_penalties_[column] = level_penalty * static_cast<double>(std::max(level_count, 3UZ) - 3);
        column_gains_[column] = max_gain < 0 ? -infinity : max_gain * gain_factor_ - column_penalties_[column];
        ++column;
    }
}

std::span<const float> SplitScanner::get_slot_gains(std::uint32_t column) const {
    const SearchColumn& search_column = table_.get_columns()[column];
    return std::span(slot_gains_).subspan(search_column.first_slot, search_column.slot_count);
}

StateSplit SplitScanner::make_state_split(const CodeSplit& split, double gain) const {
    const SearchColumn& search_column = table_.get_columns()[split.column];
    const double penalty = column_penalties_[split.column];
    StateSplit result{split, ChannelSums(state_->sums.size()), penalty, gain - penalty};
    for (std::size_t index = 0; index <= active_groups_.size(); ++index) {
        const std::size_t group = index == 0 ? 0 : active_groups_[index - 1].group;
        const ChannelGroup* slots = histogram_ + group * table_.get_slot_count() + search_column.first_slot;
        if (search_column.layout != Layout::levels) {
            result.left_sums[group] = slots[split.slot];
            continue;
        }
        for (std::size_t level = 0; level < search_column.bin_count; ++level) {
            result.left_sums[group] += split.left_codes[level] ? slots[level] : ChannelGroup{};
        }
    }
    // The children's losses have no shrinkage, so the part of their gain that it removes is a penalty.
    const auto sum_inverse_weights = [&, left_weight = result.left_sums[0][loss_weight_channel]](double shrinkage) {
        return 1 / (left_weight + shrinkage) + 1 / (state_->sums[0][loss_weight_channel] - left_weight + shrinkage);
    };
    result.penalty += gain * (sum_inverse_weights(0) / sum_inverse_weights(objective_.shrinkage_weight) - 1);
    return result;
}

StateSplit SplitScanner::make_slot_split(std::uint32_t column, std::size_t slot) const {
    return make_state_split(
        {column, static_cast<std::uint32_t>(slot), table_.get_columns()[column].get_left_codes(slot)},
        get_slot_gains(column)[slot] * gain_factor_);
}

std::vector<std::uint32_t> SplitScanner::rank_columns() const {
    std::vector<std::uint32_t> columns;
    for (std::uint32_t column = 0; column < column_gains_.size(); ++column) {
        if (column_gains_[column] > -infinity) {
            columns.push_back(column);
        }
    }
    std::ranges::sort(columns, {}, [&](std::uint32_t column) { return std::pair(-column_gains_[column], column); });
    return columns;
}

std::optional<StateSplit> SplitScanner::find_greedy_split() const {
    const auto best = std::ranges::max_element(column_gains_);
    if (best == column_gains_.end() || *best == -infinity) {
        return std::nullopt;
    }
    return find_best_split(static_cast<std::uint32_t>(best - column_gains_.begin()));
}

StateSplit SplitScanner::find_best_split(std::uint32_t column) const {
    if (table_.get_columns()[column].layout == Layout::levels) {
        return make_state_split({column, 0, best_level_sets_[column]},
                                column_gains_[column] + column_penalties_[column]);
    }
    const std::span<const float> gains = get_slot_gains(column);
    return make_slot_split(column, std::ranges::max_element(gains) - gains.begin());
}

StateSplit SplitScanner::find_balanced_split(std::uint32_t column) const {
    const SearchColumn& search_column = table_.get_columns()[column];
    if (search_column.layout == Layout::levels) {
        return find_best_split(column);
    }
    return make_slot_split(
        column, std::ranges::min(std::views::iota(0UZ, search_column.slot_count), {}, [&](std::size_t slot) {
            const double left_weight = histogram_[search_column.first_slot + slot][loss_weight_channel];
            return get_slot_gains(column)[slot] < 0 ? infinity
                                                    : std::abs(2 * left_weight - state_->sums[0][loss_weight_channel]);
        }));
}

StateSplit SplitScanner::draw_split(std::uint32_t column, SearchRandom& random) const {
    if (table_.get_columns()[column].layout == Layout::levels) {
        return find_best_split(column);
    }
    // The better of two uniform draws. An empty bin repeats the previous slot's split, and is skipped.
    const std::span<const float> gains = get_slot_gains(column);
    const ChannelGroup* slots = histogram_ + table_.get_columns()[column].first_slot;
    std::vector<std::size_t> valid_slots;
    for (std::size_t slot = 0; slot < gains.size(); ++slot) {
        if (gains[slot] >= 0 && (valid_slots.empty() || !is_zero(slots[slot] - slots[valid_slots.back()]))) {
            valid_slots.push_back(slot);
        }
    }
    const std::size_t first_slot = valid_slots[random.draw_index(valid_slots.size())];
    const std::size_t second_slot = valid_slots[random.draw_index(valid_slots.size())];
    return make_slot_split(column, gains[second_slot] > gains[first_slot] ? second_slot : first_slot);
}

std::optional<StateSplit> SplitScanner::score_split(const CodeSplit& split) const {
    if (column_gains_[split.column] == -infinity) {
        return std::nullopt;
    }
    if (table_.get_columns()[split.column].layout == Layout::levels) {  // `split` lacks the levels of other branches.
        return find_best_split(split.column);
    }
    const float gain = get_slot_gains(split.column)[split.slot];
    return gain < 0 ? std::nullopt : std::optional(make_state_split(split, gain * gain_factor_));
}

std::optional<StateSplit> SplitScanner::shift_split(const CodeSplit& split, int offset) const {
    const SearchColumn& search_column = table_.get_columns()[split.column];
    const std::size_t slot = split.slot + static_cast<std::size_t>(offset);  // It wraps around if negative.
    if (search_column.layout == Layout::levels || slot >= search_column.slot_count ||
        get_slot_gains(split.column)[slot] < 0) {
        return std::nullopt;
    }
    return make_slot_split(split.column, slot);
}

}  // namespace clearwood

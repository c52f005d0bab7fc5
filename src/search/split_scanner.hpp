#pragma once

#include "search/level_sorter.hpp"
#include "search/slot_histogram.hpp"

namespace clearwood {

/// Scores every candidate split of a state from its histogram. Each thread needs its own.
class SplitScanner {
public:
    SplitScanner(const SearchTable& table, const SearchObjective& objective);

    /// Returns false if `state` must be a leaf.
    [[nodiscard]] bool can_split(const SearchState& state) const;
    /// Scores the splits of `state`. It and `histogram` must outlive the calls of the functions below.
    void scan_state(const SearchState& state, const SlotHistogram& histogram);

    /// Returns the columns that have a valid split, by descending gain.
    [[nodiscard]] std::vector<std::uint32_t> rank_columns() const;
    [[nodiscard]] std::optional<StateSplit> find_greedy_split() const;

    // In these three, `column` must have a valid split.
    [[nodiscard]] StateSplit find_best_split(std::uint32_t column) const;
    [[nodiscard]] StateSplit find_balanced_split(std::uint32_t column) const;
    [[nodiscard]] StateSplit draw_split(std::uint32_t column, SearchRandom& random) const;

    /// Scores a split that another state uses. Returns nullopt if it is invalid here.
    [[nodiscard]] std::optional<StateSplit> score_split(const CodeSplit& split) const;

    /// Scores the split `offset` slots from `split`: another threshold or subset. Returns nullopt if it is invalid.
    [[nodiscard]] std::optional<StateSplit> shift_split(const CodeSplit& split, int offset) const;

    std::size_t work_count = 0;  ///< The number of vector additions so far.

private:
    /// Writes a multiple of the gain of each slot to `gains`, or −1 if its split is invalid. Returns the maximum.
    float compute_slot_gains(const ChannelGroup* slots, std::size_t group_stride, std::span<float> gains) const;
    float apply_monotonic_constraint(std::uint32_t column);
    float scan_levels(std::uint32_t column);
    [[nodiscard]] std::span<const float> get_slot_gains(std::uint32_t column) const;
    [[nodiscard]] StateSplit make_slot_split(std::uint32_t column, std::size_t slot) const;
    /// `gain` includes the shrinkage, but not the penalty for many levels.
    [[nodiscard]] StateSplit make_state_split(const CodeSplit& split, double gain) const;

    const SearchTable& table_;
    const SearchObjective& objective_;

    const SearchState* state_ = nullptr;
    const ChannelGroup* histogram_ = nullptr;
    std::vector<ActiveGroup> active_groups_;
    double gain_factor_ = 0;  ///< Converts a slot's gain to a loss.
    std::vector<float> slot_gains_;
    std::vector<double> column_gains_;  ///< By column: the gain of its best split, or −∞ if it has no valid split.
    std::vector<double> column_penalties_;
    std::vector<CodeSet> best_level_sets_;  ///< By column, in the layout `levels`.

    LevelSorter level_sorter_;
    std::span<const LevelSorter::ScoredLevel> scored_levels_;  ///< Those of the last column in the layout `levels`.
    SlotHistogram level_prefixes_;
};

}  // namespace clearwood

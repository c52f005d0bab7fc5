#pragma once

#include "search/search_objective.hpp"

namespace clearwood {

using FloatGroup [[gnu::vector_size(16)]] = float;

/// A group of channels, other than the first, that is not zero in a state.
struct ActiveGroup {
    FloatGroup means;
    std::size_t group;
};

/// Orders the levels of a column by their mean or, with more than two classes, by their projection on the first
/// principal component of their class frequencies (Coppersmith, Hong and Hosking, 1999). It reuses its buffers.
class LevelSorter {
public:
    using ScoredLevel = std::pair<float, std::uint32_t>;

    /// Returns the levels that have rows, in order. `slots` is the first group of each level, whose group g is
    /// g × `group_stride` elements further, and `totals` is their sum.
    [[nodiscard]] std::span<const ScoredLevel> sort_levels(std::span<const ChannelGroup> slots,
                                                           std::size_t group_stride, ChannelGroup totals,
                                                           std::span<const ActiveGroup> active_groups);

private:
    void project_levels(std::span<const ChannelGroup> slots, ChannelGroup totals);

    std::vector<ScoredLevel> scored_levels_;
    std::vector<float> deviations_;  ///< By level and output: its mean minus the state's.
    std::vector<float> direction_;
};

}  // namespace clearwood

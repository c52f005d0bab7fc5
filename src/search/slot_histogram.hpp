#pragma once

#include "search/search_graph.hpp"

namespace clearwood {

/// The sums of one state, as `[group * slot count + slot]`. A group that is zero in the state's sums is uninitialized.
using SlotHistogram = UninitializedVector<ChannelGroup>;

/// Sums the channels of a state's rows by slot. Each thread needs its own.
class SlotHistogramBuilder {
public:
    SlotHistogramBuilder(const SearchTable& table, const SearchObjective& objective)
        : table_(table), objective_(objective) {}

    void build_histogram(SlotHistogram& histogram, const SearchState& state, std::span<const std::uint32_t> rows);
    /// Turns the histogram of `child`'s parent into that of its sibling.
    void subtract_histogram(SlotHistogram& histogram, const SlotHistogram& child_histogram,
                            const SearchState& child) const;

    std::size_t work_count = 0;  ///< The number of vector additions so far.

private:
    const SearchTable& table_;
    const SearchObjective& objective_;
};

}  // namespace clearwood

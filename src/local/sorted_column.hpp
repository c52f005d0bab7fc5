#pragma once

#include "local/sorted_node.hpp"

namespace clearwood {

/// Fills the sums of `column_statistics`, whose `column` must be set, from that column's sorted entries, of which at
/// least one has a value. Writes the last entry of each group to `last_entries`, which has room for every entry.
template <class Entry>
void accumulate_sorted_column(std::span<const Entry> all_entries, const Splitter& splitter,
                              const SearchContext& context, const SortedNode::SampleStatistics& sample_statistics,
                              Entry* last_entries, ColumnStatistics& column_statistics);

}  // namespace clearwood

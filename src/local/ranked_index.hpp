#pragma once

#include "binning/argsort.hpp"
#include "binning/binned_matrix.hpp"

#include <algorithm>
#include <span>

namespace clearwood {

/// One sample of a small node in one column: the rank of its value in the high 16 bits, and its index among the node's
/// samples in the low 16 bits. Equal values have equal ranks, and a missing value has the highest.
using RankedIndex = std::uint32_t;
/// The same with 32 bits each, for a large node. A template parameter `Entry` is one of these two types.
using WideRankedIndex = std::uint64_t;

template <class Entry>
inline constexpr Entry sample_index_mask = ~Entry{0} >> 4 * sizeof(Entry);

inline constexpr std::uint32_t missing_rank = sample_index_mask<RankedIndex>;

template <class Entry = RankedIndex>
constexpr Entry make_ranked_index(std::size_t rank, std::size_t sample_index) {
    return static_cast<Entry>(rank << 4 * sizeof(Entry) | sample_index);
}
template <class Entry>
constexpr std::uint32_t get_rank(Entry entry) {
    return entry >> 4 * sizeof(Entry);
}
template <class Entry>
constexpr std::uint32_t get_sample_index(Entry entry) {
    return entry & sample_index_mask<Entry>;
}

/// Returns the leading `entries`, which must be sorted and not empty, that have a value.
template <class Entry>
std::span<const Entry> remove_missing_entries(std::span<const Entry> entries) {
    constexpr Entry min_missing_entry = ~sample_index_mask<Entry>;
    return entries.back() >= min_missing_entry
               ? std::span(entries.begin(), std::ranges::lower_bound(entries, min_missing_entry))
               : entries;
}

/// Writes one entry for each of `values` to `entries`, in ascending order of rank.
template <class Entry>
void sort_by_value(ArgSorter& sorter, std::span<const double> values, Entry* entries);

/// For each of `columns` in turn, writes one entry per sample to `entries`, in ascending order of rank. Uses the ranks
/// of `binned_matrix`, which may be null, where it has them.
void sort_ranked_indices(const Dataset& dataset, const BinnedMatrix* binned_matrix,
                         std::span<const std::int32_t> columns, std::span<const Sample> samples, RankedIndex* entries);

}  // namespace clearwood

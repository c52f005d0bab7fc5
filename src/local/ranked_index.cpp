#include "local/ranked_index.hpp"

#include "binning/radix_sort.hpp"

#include <algorithm>

namespace clearwood {
namespace {

/// Sorts by precomputed `ranks`, in which `max_rank` denotes a missing value.
template <class Rank>
void sort_by_rank(StridedView<Rank> ranks, std::uint32_t max_rank, std::span<const Sample> samples,
                  RankedIndex* entries) {
    const std::size_t sample_count = samples.size();
    thread_local UninitializedVector<RankedIndex> scratch;
    scratch.resize(sample_count);
    const std::span unsorted(scratch);
#pragma GCC unroll 4
    for (std::size_t index = 0; index < sample_count; ++index) {
        unsorted[index] = make_ranked_index(ranks.stored(samples[index].row), index);
    }
    if (radix_sort(unsorted, {entries, sample_count}, 16, max_rank).data() != entries) {
        std::ranges::copy(unsorted, entries);
    }
    for (RankedIndex* end = entries + sample_count; end != entries && get_rank(end[-1]) == max_rank; --end) {
        end[-1] |= make_ranked_index(missing_rank, 0);
    }
}

}  // namespace

template <class Entry>
void sort_by_value(ArgSorter& sorter, std::span<const double> values, Entry* entries) {
    sorter.sort(values);
    std::size_t rank = 0;
    double previous_value = sorter.get_value(0);
#pragma GCC unroll 2
    for (std::size_t index = 0; index < sorter.non_missing_count(); ++index) {
        rank += sorter.get_value(index) > previous_value ? 1 : 0;
        previous_value = sorter.get_value(index);
        entries[index] = make_ranked_index<Entry>(rank, sorter[index]);
    }
    for (std::size_t index = sorter.non_missing_count(); index < values.size(); ++index) {
        entries[index] = make_ranked_index<Entry>(sample_index_mask<Entry>, sorter[index]);
    }
}

template void sort_by_value(ArgSorter&, std::span<const double>, WideRankedIndex*);

void sort_ranked_indices(const Dataset& dataset, const BinnedMatrix* binned_matrix,
                         std::span<const std::int32_t> columns, std::span<const Sample> samples, RankedIndex* entries) {
    const std::size_t sample_count = samples.size();
    thread_local std::vector<std::size_t> scratch_slots;
    std::vector<std::size_t>& unranked_slots = scratch_slots;
    unranked_slots.clear();
    for (std::size_t slot = 0; slot < columns.size(); ++slot) {
        const std::size_t rank_count =
            binned_matrix != nullptr ? binned_matrix->get_values_by_rank(columns[slot]).size() : 0;
        if (rank_count == 0) {
            unranked_slots.push_back(slot);
        } else {
            binned_matrix->visit_ranks(columns[slot], sample_count, [&](auto ranks) {
                sort_by_rank(ranks, rank_count, samples, entries + slot * sample_count);
            });
        }
    }
    // Several columns are gathered for a tile of rows at a time, so that a row of a row-major table misses the cache
    // and the TLB only once.
    constexpr std::size_t tile_rows = 128;
    thread_local UninitializedVector<double> scratch_values;
    UninitializedVector<double>& values = scratch_values;
    thread_local ArgSorter sorter;
    const std::ptrdiff_t columns_per_pass = std::max<std::ptrdiff_t>(65536 / std::ssize(samples), 4);
    for (const auto slots : std::views::chunk(unranked_slots, columns_per_pass)) {
        values.resize(slots.size() * sample_count);
        for (std::size_t begin = 0; begin < sample_count; begin += tile_rows) {
            for (const auto [index, slot] : std::views::enumerate(slots)) {
                gather_values(dataset.inputs[columns[slot]], samples.subspan(begin) | std::views::take(tile_rows),
                              &values[index * sample_count + begin]);
            }
        }
        for (const auto [index, slot] : std::views::enumerate(slots)) {
            sort_by_value(sorter, std::span(values).subspan(index * sample_count, sample_count),
                          entries + slot * sample_count);
        }
    }
}

}  // namespace clearwood

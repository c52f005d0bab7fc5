#include "local/sorted_column.hpp"

#include "core/double_pair.hpp"
#include "core/scatter_loop.hpp"
#include "local/cut_prefilter.hpp"

#include <cstring>
#include <numeric>

namespace clearwood {
namespace {

// `accumulate_dense` and `accumulate_sparse` write each group's prefix sums and last entry, and return the group count.

/// For two or three channels, whose sums stay in registers. The loop is branchless: it stores after every row and
/// advances `group` only at a new rank.
template <std::size_t ChannelCount, class Entry>
std::size_t accumulate_dense(std::span<const Entry> entries, const double* sample_values, ChannelMatrix& prefix_sums,
                             Entry* last_entries) {
    DoublePair pair_sum{};
    double third_sum = 0;
    double* first_output = prefix_sums[0];
    double* second_output = prefix_sums[1];
    double* third_output = prefix_sums[ChannelCount - 1];
    std::size_t group = 0;
    Entry max_group_entry = entries[0] | sample_index_mask<Entry>;
    scatter_keys(entries.data(), entries.size(), [&](std::size_t /*index*/, Entry entry) {
        group += max_group_entry < entry ? 1 : 0;
        max_group_entry = entry | sample_index_mask<Entry>;
        last_entries[group] = entry;
        const double* channel_values = sample_values + std::size_t{get_sample_index(entry)} * ChannelCount;
        DoublePair pair_values;
        std::memcpy(&pair_values, channel_values, sizeof pair_values);
        pair_sum += pair_values;
        first_output[group] = pair_sum[0];
        second_output[group] = pair_sum[1];
        if constexpr (ChannelCount == 3) {
            third_output[group] = third_sum += channel_values[2];
        }
    });
    return group + 1;
}

/// For many classes, where each sample adds to one channel. `sums` is scratch space.
template <class Entry>
std::size_t accumulate_sparse(std::span<const Entry> entries, const SortedNode::SampleStatistics& sample_statistics,
                              std::vector<double>& sums, ChannelMatrix& prefix_sums, Entry* last_entries) {
    sums.assign(sample_statistics.channel_count, 0);
    std::size_t group = 0;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const std::uint32_t sample_index = get_sample_index(entries[index]);
        sums[sample_statistics.channels[sample_index]] += sample_statistics.values[sample_index];
        if (index + 1 == entries.size() || get_rank(entries[index + 1]) != get_rank(entries[index])) {
            double* output = prefix_sums[0] + group;
            for (const double sum : sums) {
                *output = sum;
                output += prefix_sums.stride();
            }
            last_entries[group++] = entries[index];
        }
    }
    return group;
}

template <class Entry>
std::size_t count_ranks(std::span<const Entry> entries) {
    return std::transform_reduce(entries.begin() + 1, entries.end(), entries.begin(), 1UZ, std::plus{},
                                 [](Entry entry, Entry previous) { return get_rank(entry) != get_rank(previous); });
}

/// Builds statistics in which all non-missing values form one group, by subtracting `missing_entries` from the node's
/// totals.
template <class Entry>
void build_single_group_statistics(std::span<const Entry> missing_entries, const NodeCriterion& criterion,
                                   const SortedNode::SampleStatistics& sample_statistics,
                                   ColumnStatistics& column_statistics) {
    column_statistics.prefix_sums.reset(sample_statistics.channel_count, 1);
    for (std::size_t channel = 0; channel < sample_statistics.channel_count; ++channel) {
        *column_statistics.prefix_sums[channel] = criterion.totals[channel];
    }
    for (const Entry entry : missing_entries) {
        *column_statistics.prefix_sums[sample_statistics.channels[get_sample_index(entry)]] -=
            sample_statistics.values[get_sample_index(entry)];
    }
    column_statistics.compute_totals(criterion, sample_statistics.channel_count, 1);
}

}  // namespace

template <class Entry>
void accumulate_sorted_column(std::span<const Entry> all_entries, const Splitter& splitter,
                              const SearchContext& context, const SortedNode::SampleStatistics& sample_statistics,
                              Entry* last_entries, ColumnStatistics& column_statistics) {
    const NodeCriterion& criterion = context.criterion;
    std::span<const Entry> entries = remove_missing_entries(all_entries);
    column_statistics.inner_cut_count = 0;
    const bool has_many_classes = sample_statistics.channel_count > max_classes_without_prefilter;
    if (has_many_classes && !context.get_field(column_statistics.column).has_levels() &&
        (get_rank(entries.back()) - get_rank(entries.front())) * sample_statistics.channel_count >
            max_classes_without_prefilter * entries.size()) {
        build_single_group_statistics(all_entries.subspan(entries.size()), criterion, sample_statistics,
                                      column_statistics);
        prefilter_cuts(entries, sample_statistics, criterion, splitter.get_constraints(context, column_statistics),
                       column_statistics, last_entries);
        entries = {last_entries, entries.size()};  // `accumulate_sparse` overwrites only the entries that it has read.
    }
    // With many classes, room for a group per entry would take O(rows × classes) memory.
    column_statistics.prefix_sums.reset(sample_statistics.channel_count,
                                        has_many_classes ? count_ranks(entries) : entries.size());
    column_statistics.compute_totals(
        criterion, sample_statistics.channel_count,
        sample_statistics.channel_count == 2
            ? accumulate_dense<2>(entries, sample_statistics.values.data(), column_statistics.prefix_sums, last_entries)
        : sample_statistics.channel_count == 3
            ? accumulate_dense<3>(entries, sample_statistics.values.data(), column_statistics.prefix_sums, last_entries)
            : accumulate_sparse(entries, sample_statistics, column_statistics.non_missing_sums,
                                column_statistics.prefix_sums, last_entries));
}

template void accumulate_sorted_column(std::span<const RankedIndex>, const Splitter&, const SearchContext&,
                                       const SortedNode::SampleStatistics&, RankedIndex*, ColumnStatistics&);
template void accumulate_sorted_column(std::span<const WideRankedIndex>, const Splitter&, const SearchContext&,
                                       const SortedNode::SampleStatistics&, WideRankedIndex*, ColumnStatistics&);

}  // namespace clearwood

#include "local/sorted_search.hpp"

#include "core/parallel.hpp"
#include "local/sorted_column.hpp"

namespace clearwood {

void search_sorted_columns(const Dataset& dataset, const Splitter& splitter, NodeSearchState& node,
                           const ProgressTracker& progress) {
    const std::span<const Sample> samples = node.row_set->samples;
    node.criterion.assign(splitter.impurity, node.statistics, splitter.class_weights);
    SortedNode::SampleStatistics sample_statistics;
    sample_statistics.assign(node.criterion, node.statistics.encoding, samples, dataset.targets);
    const SearchContext context{dataset.schema, node.criterion, node.context, nullptr};
    const SearchContext logging_context{dataset.schema, node.criterion, node.context, node.log};

    const std::size_t column_count = dataset.inputs.size();
    std::vector<std::optional<std::pair<SplitCandidate, Split>>> results(column_count);
    // A log is written by one thread, in the order of the columns.
    const std::size_t block_size = node.log != nullptr ? column_count : ceil_div(column_count, 4 * get_thread_count());
    parallel_for_blocks(column_count, std::max(block_size, 1UZ), [&](std::size_t begin, std::size_t end) {
        ArgSorter sorter;
        UninitializedVector<double> values(samples.size());
        UninitializedVector<WideRankedIndex> entries(samples.size());
        UninitializedVector<WideRankedIndex> last_entries(samples.size());
        ColumnStatistics column_statistics;
        column_statistics.get_group_value = [&](std::size_t group) {
            return values[get_sample_index(last_entries[group])];
        };
        for (std::size_t column = begin; column < end; ++column) {
            progress.throw_if_cancelled();
            gather_values(dataset.inputs[column], samples, values.data());
            sort_by_value(sorter, values, entries.data());
            if (get_rank(entries.front()) == get_rank(entries.back())) {
                continue;
            }
            column_statistics.column = static_cast<std::int32_t>(column);
            accumulate_sorted_column<WideRankedIndex>(entries, splitter, context, sample_statistics,
                                                      last_entries.data(), column_statistics);
            if (const auto candidate = splitter.find_best_split(logging_context, column_statistics)) {
                results[column].emplace(*candidate, splitter.make_split(context, column_statistics, *candidate));
            }
        }
    });
    for (auto& result : results) {
        if (result) {
            node.candidates.push_back(std::move(result->first));
            node.splits.push_back(std::move(result->second));
        }
    }
}

}  // namespace clearwood

#include "local/sorted_node.hpp"

#include "core/parallel.hpp"
#include "local/sorted_column.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace clearwood {
namespace {

/// Calls `body(begin, end)` on blocks of the slots of `node`, in parallel if `node.is_parallel()`.
template <class Body>
void for_each_slot_block(const SortedNode& node, const Body& body) {
    const std::size_t slot_count = node.columns().size();
    parallel_for_blocks(
        slot_count,
        node.is_parallel() ? ceil_div(slot_count, 4 * get_thread_count()) : std::max<std::size_t>(slot_count, 1), body);
}

}  // namespace

void SortedNode::SampleStatistics::assign(const NodeCriterion& criterion, const StatisticsEncoding& encoding,
                                          std::span<const Sample> samples, std::span<const double> targets) {
    // The variance reduction of a cut does not depend on the sum of squares.
    channel_count = criterion.kind == Impurity::variance ? 2 : criterion.channel_count();
    values.resize(samples.size() * (is_dense() ? channel_count : 1));
    if (!criterion.is_classification()) {
        for (std::size_t sample_index = 0; sample_index < samples.size(); ++sample_index) {
            const auto moments =
                encoding.compute_moments(samples[sample_index].weight, targets[samples[sample_index].row]);
            std::copy_n(moments.begin(), 2, &values[sample_index * channel_count]);
            values[sample_index * channel_count + channel_count - 1] = moments[channel_count - 1];
        }
        return;
    }
    thread_local std::vector<std::uint32_t> scratch;
    scratch.resize(encoding.class_count);
    std::uint32_t* channel_by_class = scratch.data();
    for (std::uint32_t channel = 0; channel < channel_count; ++channel) {
        channel_by_class[criterion.source_channels[channel]] = channel;
    }
    if (is_dense()) {
        std::ranges::fill(values, 0.0);
        for (double* output = values.data(); const Sample& sample : samples) {
            output[channel_by_class[sample.label]] = sample.weight;
            output += channel_count;
        }
    } else {
        channels.resize(samples.size());
        std::ranges::transform(samples, values.begin(), &Sample::weight);
        std::ranges::transform(samples, channels.begin(),
                               [&](const Sample& sample) { return channel_by_class[sample.label]; });
    }
}

SortedNode::SortedNode(const Dataset& dataset, const BinnedMatrix* binned_matrix, Samples samples)
    : dataset_(&dataset),
      binned_matrix_(binned_matrix),
      samples_(std::move(samples)),
      columns_(dataset.inputs.size()),
      sorted_entries_(columns_.size() * samples_.size() + sorted_kernel_padding) {
    std::iota(columns_.begin(), columns_.end(), 0);
    for_each_slot_block(*this, [&](std::size_t begin, std::size_t end) {
        sort_ranked_indices(dataset, binned_matrix, std::span(columns_).subspan(begin, end - begin), samples_,
                            &sorted_entries_[begin * samples_.size()]);
    });
}

double SortedNode::get_value(std::int32_t column, RankedIndex entry) const {
    const auto values =
        binned_matrix_ != nullptr ? binned_matrix_->get_values_by_rank(column) : std::span<const double>();
    return values.empty() ? dataset_->inputs[column][samples_[get_sample_index(entry)].row] : values[get_rank(entry)];
}

void SortedNode::build_column_statistics(std::size_t slot, const Splitter& splitter, const SearchContext& context,
                                         const SampleStatistics& sample_statistics,
                                         ColumnStatistics& column_statistics) const {
    struct GroupValueLookup {
        std::vector<RankedIndex> last_entries;
        const SortedNode* node = nullptr;
        std::int32_t column = 0;
    };
    thread_local GroupValueLookup scratch_lookup;
    GroupValueLookup& lookup = scratch_lookup;
    if (lookup.last_entries.size() < samples_.size()) {
        lookup.last_entries.resize(samples_.size());
    }
    lookup.node = this;
    lookup.column = columns_[slot];
    if (!column_statistics.get_group_value) {
        column_statistics.get_group_value = [&lookup](std::size_t group) {
            return lookup.node->get_value(lookup.column, lookup.last_entries[group]);
        };
    }
    column_statistics.column = columns_[slot];
    accumulate_sorted_column(get_sorted_entries(slot), splitter, context, sample_statistics, lookup.last_entries.data(),
                             column_statistics);
}

}  // namespace clearwood

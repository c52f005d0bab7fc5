#pragma once

#include "grow/row_partitioner.hpp"
#include "grow/splitter.hpp"
#include "local/sorted_kernels.hpp"

#include <span>
#include <vector>

namespace clearwood {

/// With more classes than this, a numeric column with many distinct values goes through `prefilter_cuts`.
inline constexpr std::size_t max_classes_without_prefilter = 12;

/// A node of fewer than 65,536 rows, with its samples sorted by each column. Children inherit the sort orders, so a
/// subtree is sorted only once.
class SortedNode {
public:
    /// Each sample's contribution to a `ColumnStatistics`, by sample index. The layout is dense for up to three
    /// channels, and sparse otherwise.
    struct SampleStatistics {
        UninitializedVector<double> values;           ///< Dense: every channel. Sparse: the weight only.
        UninitializedVector<std::uint32_t> channels;  ///< Sparse only: the channel of the sample's class.
        std::size_t channel_count = 0;

        [[nodiscard]] bool is_dense() const { return channel_count <= moment_channel_count; }
        /// Calls `visit(sample_index, channel, value)` for each stored value.
        void for_each_value(const auto& visit) const {
            for (std::size_t index = 0; !is_dense() && index < values.size(); ++index) {
                visit(index, channels[index], values[index]);
            }
            for (std::size_t channel = 0; is_dense() && channel < channel_count; ++channel) {
                for (std::size_t index = 0; index * channel_count < values.size(); ++index) {
                    visit(index, channel, values[index * channel_count + channel]);
                }
            }
        }

        void assign(const NodeCriterion& criterion, const StatisticsEncoding& encoding, std::span<const Sample> samples,
                    std::span<const double> targets);
    };

    /// The samples of each branch of a split. It reuses its buffers from one node to the next.
    struct Partition {
        std::vector<Samples> child_samples;
        /// The branch of each sample if the sort order gave it; otherwise empty.
        UninitializedVector<std::uint8_t> branches;
    };

    /// `binned_matrix` may be null.
    SortedNode(const Dataset& dataset, const BinnedMatrix* binned_matrix, Samples samples);

    [[nodiscard]] const Samples& samples() const { return samples_; }
    /// The columns that are not yet known to be constant, ascending. A column's *slot* is its index in this list.
    [[nodiscard]] const std::vector<std::int32_t>& columns() const { return columns_; }
    [[nodiscard]] std::span<const RankedIndex> get_sorted_entries(std::size_t slot) const {
        return {&sorted_entries_[slot * samples_.size()], samples_.size()};
    }
    [[nodiscard]] std::size_t find_slot(std::int32_t column) const {
        return std::ranges::lower_bound(columns_, column) - columns_.begin();
    }
    [[nodiscard]] bool has_multiple_values(std::size_t slot) const {
        return get_rank(get_sorted_entries(slot).front()) != get_rank(get_sorted_entries(slot).back());
    }
    /// Whether the node is large enough to process its columns in parallel.
    [[nodiscard]] bool is_parallel() const { return sorted_entries_.size() > 65536; }

    /// Fills `column_statistics`, whose `get_group_value` is valid until the next call on this thread.
    void build_column_statistics(std::size_t slot, const Splitter& splitter, const SearchContext& context,
                                 const SampleStatistics& sample_statistics, ColumnStatistics& column_statistics) const;

    void partition_samples(const RowPartitioner& partitioner, const Split& split, Partition& partition) const;

    /// Appends to `children` one node for each element of `partition.child_samples` that is not empty. The caller
    /// clears those that become leaves.
    void split_into_children(Partition& partition, std::vector<SortedNode>& children) &&;

private:
    SortedNode(const SortedNode& parent, Samples samples);

    [[nodiscard]] double get_value(std::int32_t column, RankedIndex entry) const;
    void find_child_indices(std::array<const SortedNode*, 2> children, ChildIndices* child_indices) const;

    const Dataset* dataset_;
    const BinnedMatrix* binned_matrix_;
    Samples samples_;
    std::vector<std::int32_t> columns_;
    UninitializedVector<RankedIndex> sorted_entries_;  // Indexed by slot, then by sorted position.
};

}  // namespace clearwood

#pragma once

#include "learn/gain_ratio_splitter.hpp"

namespace clearwood {

/// Selects the maximum gain ratio over thresholds and level subsets, among the columns that reach a minimum gain.
class C50Splitter final : public GainRatioSplitter {
public:
    C50Splitter(GrowthParams params, const Schema& schema, const Options& options);

    [[nodiscard]] std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const override;
    [[nodiscard]] double get_min_cut_gain(const NodeCriterion& criterion, std::size_t min_cut_count) const override;
    [[nodiscard]] const SplitCandidate* select_candidate(const SearchContext& context,
                                                         std::span<const SplitCandidate> candidates) const override;
    [[nodiscard]] bool can_split(const NodeStatistics& statistics, const NodeContext& node,
                                 NodeLog* log) const override;

    std::vector<bool> allowed_columns;  ///< By column; false for those that winnowing removed.
    bool has_min_gain = true;           ///< If false, the minimum gain for selection is 0.
    /// Size limit for boosting: the maximum leaf count of a subtree per unit of its weight.
    double max_leaves_per_weight = infinity;

private:
    [[nodiscard]] std::optional<SplitCandidate> find_categorical_split(const SearchContext& context,
                                                                       const ColumnStatistics& column_statistics) const;
    [[nodiscard]] double compute_min_gain(std::span<const SplitCandidate> candidates) const;

    bool subsets_enabled_;
    /// Weight of the average gain in `compute_min_gain`: 1 up to 500 rows per class, and 0 from 1,000.
    double average_gain_fraction_;
};

}  // namespace clearwood

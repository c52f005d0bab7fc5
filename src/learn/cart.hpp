#pragma once

#include "learn/training_context.hpp"

namespace clearwood {

/// Below this total weight, cross-validation is too noisy to select a tree size.
inline constexpr double min_weight_for_cv_pruning = 50;

/// Selects the binary split of maximum impurity decrease. Unless pruning is disabled, a categorical column is
/// penalized for its level count.
class CartSplitter : public Splitter {
public:
    CartSplitter(GrowthParams params, const Schema& schema, const Options& options);

    [[nodiscard]] std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const override;
    [[nodiscard]] const SplitCandidate* select_candidate(const SearchContext& context,
                                                         std::span<const SplitCandidate> candidates) const override;
    [[nodiscard]] bool can_split(const NodeStatistics& statistics, const NodeContext& node,
                                 NodeLog* log) const override;
    [[nodiscard]] NodeContext make_child_context(const SearchContext& context, const SplitCandidate& candidate,
                                                 std::int32_t branch, const NodeStatistics& child) const override;
    [[nodiscard]] int estimate_remaining_depth(const NodeStatistics& statistics,
                                               const NodeContext& node) const override;

private:
    /// Returns the Brier or squared-error risk of a node as a leaf.
    [[nodiscard]] double compute_risk(const NodeStatistics& statistics) const;

    bool is_pruning_disabled_;
};

/// Returns true if held-out rows select the size of a tree with root `root`.
[[nodiscard]] bool selects_size_by_holdout(const Options& options, const NodeStatistics& root);

[[nodiscard]] GrowthParams make_cart_growth_params(const Dataset& dataset, const NodeStatistics& root,
                                                   const Options& options);

/// Notes that the table has too few rows for the default pruning by cross-validation.
void add_pruning_skipped_note(const TrainingContext& context);

[[nodiscard]] std::vector<Member> fit_cart(const TrainingContext& context);

}  // namespace clearwood

#pragma once

#include "learn/gain_ratio_splitter.hpp"

namespace clearwood {

/// Selects the maximum gain ratio among the columns with at least average gain, unless that split owes its gain
/// to chance and another is decisively better.
class C45Splitter final : public GainRatioSplitter {
public:
    using GainRatioSplitter::GainRatioSplitter;

    [[nodiscard]] std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const override;
    [[nodiscard]] double get_min_cut_gain(const NodeCriterion& criterion, std::size_t min_cut_count) const override;
    [[nodiscard]] const SplitCandidate* select_candidate(const SearchContext& context,
                                                         std::span<const SplitCandidate> candidates) const override;
    [[nodiscard]] bool is_selection_certain(const SearchContext& context,
                                            std::span<const SplitCandidate> candidates) const override;

private:
    static constexpr double min_gain = 1e-6;  ///< In bits per row.
    /// Maximum amount by which the selected split's gain may be below the average gain, in bits per row.
    static constexpr double average_gain_tolerance = 1e-3;
    static constexpr double min_gain_ratio = 1e-6;

    /// Returns the gain that C4.5 release 8 compares: net of the penalty for a threshold, but not for a multiway split.
    [[nodiscard]] static double get_release8_gain(const SplitCandidate& candidate) {
        return candidate.branch_by_group.empty() ? candidate.get_net_gain() : candidate.gain;
    }
    /// Whether `candidate` is a multiway split whose chance gain is over two thirds of its gain.
    [[nodiscard]] static bool is_mostly_chance(const SplitCandidate& candidate) {
        return !candidate.branch_by_group.empty() && 1.5 * candidate.penalty > candidate.gain;
    }
    [[nodiscard]] const SplitCandidate* select_by_gain_ratio(const SearchContext& context,
                                                             std::span<const SplitCandidate> candidates) const;

    /// Returns the MDL penalty for choosing among `cut_count` thresholds. If `cut_count` may be an overestimate, by up
    /// to `max_count_error`, the result is a lower bound and `candidate.penalty_uncertainty` is set.
    [[nodiscard]] static double compute_cut_penalty(SplitCandidate& candidate, double cut_count,
                                                    std::size_t max_count_error);
};

[[nodiscard]] std::vector<Member> fit_c45(const TrainingContext& context);

}  // namespace clearwood

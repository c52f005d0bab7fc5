// C4.5's penalty for a threshold depends on the number of distinct values. A cluster gets only an upper bound on that
// number cheaply, so the penalty is an interval, and the exact count is requested only where it could change the split.

#include "learn/c45.hpp"

#include "split/entropy.hpp"
#include "split/gain_ratio.hpp"

namespace clearwood {

double C45Splitter::compute_cut_penalty(SplitCandidate& candidate, double cut_count, std::size_t max_count_error) {
    const double penalty = portable_log2(cut_count - static_cast<double>(max_count_error));
    candidate.penalty_uncertainty = max_count_error > 0 ? portable_log2(cut_count) - penalty : 0;
    return penalty;
}

/// At its maximum penalty a candidate may fall below `min_gain`, so the average gain is also an interval. The selection
/// is certain if it holds with the maximum penalty for the selected candidate and the minimum for all the others.
bool C45Splitter::is_selection_certain(const SearchContext& context, std::span<const SplitCandidate> candidates) const {
    if (std::ranges::all_of(candidates,
                            [](const SplitCandidate& candidate) { return candidate.penalty_uncertainty == 0; })) {
        return true;
    }
    const double adjusted_weight = get_adjusted_weight(context.criterion);
    const auto get_min_net_gain = [&](const SplitCandidate& candidate) {
        return get_release8_gain(candidate) - candidate.penalty_uncertainty - 1e-9 * adjusted_weight;
    };
    const auto is_certainly_valid = [&](const SplitCandidate& candidate) {
        return candidate.penalty_uncertainty == 0 || get_min_net_gain(candidate) >= min_gain * adjusted_weight;
    };
    double min_gain_sum = 0;
    double max_gain_sum = 0;
    double min_gain_count = 0;
    double max_gain_count = 0;
    for (const SplitCandidate& candidate : candidates) {
        if (!has_high_cardinality(context.get_field(candidate.column))) {
            min_gain_sum += is_certainly_valid(candidate) ? get_min_net_gain(candidate) : 0;
            min_gain_count += is_certainly_valid(candidate) ? 1 : 0;
            max_gain_sum += get_release8_gain(candidate);
            ++max_gain_count;
        }
    }
    const SplitCandidate* selected = select_by_gain_ratio(context, candidates);
    if (selected == nullptr || is_mostly_chance(*selected) || min_gain_count == 0 || !is_certainly_valid(*selected) ||
        get_min_net_gain(*selected) < max_gain_sum / min_gain_count - average_gain_tolerance * adjusted_weight) {
        return false;
    }
    const double min_selected_ratio =
        selected->score * get_min_net_gain(*selected) / get_release8_gain(*selected) - 2 * ratio_tolerance;
    return min_selected_ratio > min_gain_ratio &&
           std::ranges::none_of(candidates, [&](const SplitCandidate& candidate) {
               return &candidate != selected && candidate.score >= min_selected_ratio &&
                      get_release8_gain(candidate) >=
                          min_gain_sum / max_gain_count - average_gain_tolerance * adjusted_weight;
           });
}

}  // namespace clearwood

#include "learn/c50_splitter.hpp"

#include "prune/error_counts.hpp"
#include "split/entropy.hpp"
#include "split/gain_ratio.hpp"
#include "split/level_grouping.hpp"

#include <numeric>

namespace clearwood {
namespace {

/// In bits per row.
constexpr double c50_min_gain = 1e-4;

std::int32_t get_arity(const SplitCandidate& candidate) {
    return candidate.branch_by_group.empty() ? 2 : std::ranges::max(candidate.branch_by_group) + 1;
}

}  // namespace

C50Splitter::C50Splitter(GrowthParams params, const Schema& schema, const Options& options)
    : GainRatioSplitter(std::move(params), schema, options),
      allowed_columns(schema.inputs.size(), true),
      subsets_enabled_(options.subsets),
      average_gain_fraction_(
          std::clamp(2 - std::floor(root_weight / static_cast<double>(schema.classes())) / 500, 0.0, 1.0)) {}

double C50Splitter::get_min_cut_gain(const NodeCriterion& criterion, std::size_t /*min_cut_count*/) const {
    return c50_min_gain * get_adjusted_weight(criterion);
}

bool C50Splitter::can_split(const NodeStatistics& statistics, const NodeContext& node, NodeLog* log) const {
    if (!Splitter::can_split(statistics, node, log)) {
        return false;
    }
    const double errors = count_errors(statistics.sums, class_weights);
    const std::size_t majority_class = find_majority_class(statistics.sums, class_weights);
    if (errors <= 0.001 * (errors + statistics.sums[majority_class] *
                                        (class_weights.empty() ? 1 : class_weights[majority_class]))) {
        log_leaf_reason(log, "one class has at least 99.9% of the rows");
    } else if (std::round(max_leaves_per_weight * statistics.get_weight()) < 2) {
        log_leaf_reason(log, "the size limit for boosted trees is reached");
    } else {
        return true;
    }
    return false;
}

std::optional<SplitCandidate> C50Splitter::find_best_split(const SearchContext& context,
                                                           const ColumnStatistics& column_statistics) const {
    const Field& field = context.get_field(column_statistics.column);
    if (!allowed_columns[column_statistics.column]) {
        return std::nullopt;
    }
    if (field.kind == Kind::categorical) {
        return find_categorical_split(context, column_statistics);
    }
    auto threshold_split = find_threshold_split(context, column_statistics);
    if (!threshold_split) {
        return std::nullopt;
    }
    auto& [candidate, cut_count] = *threshold_split;
    if (field.kind != Kind::ordinal) {
        // Any threshold in the gap at the cut gives the same split, so log2(range / gap) bits suffice to identify it.
        const auto& get_value = column_statistics.get_group_value;
        const double range = get_value(column_statistics.group_count - 1) - get_value(0);
        const double gap = get_value(candidate.last_left_group + 1) - get_value(candidate.last_left_group);
        cut_count = std::fmin(cut_count, range / gap);
    }
    return score_candidate(context, column_statistics, std::move(candidate), portable_log2(cut_count), c50_min_gain);
}

std::optional<SplitCandidate> C50Splitter::find_categorical_split(const SearchContext& context,
                                                                  const ColumnStatistics& column_statistics) const {
    const Field& field = context.get_field(column_statistics.column);
    const double max_branches = std::min(std::round(max_leaves_per_weight * context.criterion.weight) + 1, 1e9);
    if (subsets_enabled_ && field.levels.size() > 2) {
        auto grouping =
            find_best_grouping(context.criterion, column_statistics, min_leaf_weight,
                               static_cast<std::size_t>(max_branches), make_branch_penalty(context, column_statistics));
        if (!grouping) {
            return reject_candidate(context, column_statistics, "no grouping of its levels has enough rows and gain");
        }
        return score_candidate(context, column_statistics, std::move(grouping->candidate), grouping->penalty,
                               c50_min_gain);
    }
    if ((!subsets_enabled_ && has_high_cardinality(field)) ||
        static_cast<double>(column_statistics.group_count) > max_branches) {
        return reject_candidate(context, column_statistics, "too many levels for the row count");
    }
    auto candidate = find_multiway_split(context, column_statistics);
    if (!candidate) {
        return std::nullopt;
    }
    const double penalty = candidate->penalty;
    return score_candidate(context, column_statistics, std::move(*candidate), penalty, c50_min_gain);
}

/// Interpolates between the average gain, for small datasets, and the MDL cost of identifying the column.
double C50Splitter::compute_min_gain(std::span<const SplitCandidate> candidates) const {
    const auto candidate_count = static_cast<double>(candidates.size());
    const double gain_sum =
        std::transform_reduce(candidates.begin(), candidates.end(), 0.0, std::plus{},
                              [](const SplitCandidate& candidate) { return candidate.get_net_gain(); });
    return has_min_gain ? 0.999 * std::lerp(0.9 * portable_log2(candidate_count), gain_sum / candidate_count,
                                            average_gain_fraction_)
                        : 0;
}

const SplitCandidate* C50Splitter::select_candidate(const SearchContext& context,
                                                    std::span<const SplitCandidate> candidates) const {
    const double required_gain = compute_min_gain(candidates);
    append_log(context.log, "the minimum gain for selection is {:.4f}",
               required_gain / get_adjusted_weight(context.criterion));
    // For gain ratios within 0.1%, prefer fewer branches, then higher gain.
    const auto is_better = [&](const SplitCandidate& candidate, const SplitCandidate& best) {
        return candidate.score > best.score + ratio_tolerance ||
               (candidate.score > 0.999 * best.score &&
                std::pair(get_arity(candidate), best.get_net_gain() + context.criterion.get_tie_tolerance()) <
                    std::pair(get_arity(best), candidate.get_net_gain()));
    };
    const SplitCandidate* selected = nullptr;
    for (const SplitCandidate& candidate : candidates) {
        if (candidate.get_net_gain() >= required_gain && (selected == nullptr || is_better(candidate, *selected))) {
            selected = &candidate;
        }
    }
    if (selected == nullptr) {
        log_leaf_reason(context.log, "no column reaches the minimum information gain");
    } else {
        log_ties(context, candidates, *selected, ratio_tolerance);
    }
    return selected;
}

}  // namespace clearwood

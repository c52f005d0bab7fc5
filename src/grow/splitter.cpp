#include "grow/splitter.hpp"

#include "core/text.hpp"
#include "grow/trace.hpp"

namespace clearwood {

void log_ties(const SearchContext& context, std::span<const SplitCandidate> candidates,
              const SplitCandidate& best_candidate, double tolerance) {
    if (context.log == nullptr) {
        return;
    }
    for (const SplitCandidate& other : candidates) {
        if (other.column > best_candidate.column && std::abs(other.score - best_candidate.score) <= tolerance) {
            append_log(context.log, "{} ties with {}, which comes first",
                       escape_control_characters(context.get_field(other.column).name),
                       escape_control_characters(context.get_field(best_candidate.column).name));
        }
    }
}

const SplitCandidate* Splitter::select_candidate(const SearchContext& context,
                                                 std::span<const SplitCandidate> candidates) const {
    const SplitCandidate* best_candidate = select_first_best(candidates, context.criterion.get_tie_tolerance());
    log_ties(context, candidates, *best_candidate, context.criterion.get_tie_tolerance());
    return best_candidate;
}

Split Splitter::make_split(const SearchContext& context, const ColumnStatistics& column_statistics,
                           const SplitCandidate& candidate) const {
    Split split =
        convert_to_split(context.criterion, column_statistics, candidate, context.get_field(candidate.column));
    if (missing_policy == Missing::fractional) {
        split.fallback = undecided;
    }
    return split;
}

std::size_t Splitter::find_event_channel(const NodeCriterion& criterion) const {
    const auto match = std::ranges::find(criterion.source_channels, event_class);
    return match == criterion.source_channels.end() ? 0 : match - criterion.source_channels.begin();
}

std::optional<TargetConstraints> Splitter::make_target_constraints(const SearchContext& context,
                                                                   std::int32_t column) const {
    const int direction = monotonic_directions.empty() ? 0 : monotonic_directions[column];
    // The children of a split on an unconstrained column are clipped to the bounds instead.
    TargetConstraints constraints{.min_child_events = min_leaf_events,
                                  .value_bounds = direction == 0 ? ValueBounds{} : context.node.value_bounds,
                                  .direction = direction};
    if (min_leaf_events == 0 && !constraints.constrains_values()) {
        return std::nullopt;
    }
    constraints.event_channel = find_event_channel(context.criterion);
    if (context.criterion.is_classification() && constraints.constrains_values()) {
        for (std::size_t label = 0; label < 2; ++label) {
            // A class of weight 0 has probability 1 where it is alone, which is the limit of a tiny weight.
            const double weight = probability_weights.empty() ? 1 : std::max(probability_weights[label], 0x1p-500);
            constraints.numerator[label] = label == event_class ? weight : 0;
            constraints.denominator[label] = weight;
        }
    }
    return constraints;
}

SplitConstraints Splitter::get_constraints(const SearchContext& context,
                                           const ColumnStatistics& column_statistics) const {
    const double min_child_fraction = min_child_fractions.empty() ? 0 : min_child_fractions[column_statistics.column];
    const bool has_target_constraints = min_leaf_events > 0 || !monotonic_directions.empty();
    return {
        .min_child_weight = std::max(min_leaf_weight, min_child_fraction * context.criterion.weight),
        .assign_missing = missing_policy == Missing::branch,
        .target = has_target_constraints ? make_target_constraints(context, column_statistics.column) : std::nullopt};
}

NodeContext Splitter::make_child_context(const SearchContext& context, const SplitCandidate& candidate,
                                         std::int32_t branch, const NodeStatistics& /*child*/) const {
    const ValueBounds& bounds = context.node.value_bounds;
    return {.depth = context.node.depth + 1,
            .value_bounds = candidate.value_midpoint ? bounds.divide_at(*candidate.value_midpoint,
                                                                        monotonic_directions[candidate.column], branch)
                                                     : bounds};
}

bool Splitter::can_split(const NodeStatistics& statistics, const NodeContext& node, NodeLog* log) const {
    const double min_weight = std::max(min_split_weight, 2 * min_leaf_weight);
    if (statistics.row_count == 0) {
        log_leaf_reason(log, "the node has no rows");
    } else if (statistics.is_pure()) {
        log_leaf_reason(log, "all rows have the same target");
    } else if (node.depth >= max_depth) {
        log_leaf_reason(log, "the depth limit of {} is reached", max_depth);
    } else if (statistics.get_weight() < min_weight - 2 * weight_tolerance) {
        log_leaf_reason(log, "a split needs {:g} rows, and there are {:g}", min_weight, statistics.get_weight());
    } else if (min_leaf_events > 0 && statistics.sums[event_class] < 2 * (min_leaf_events - weight_tolerance)) {
        log_leaf_reason(log, "a split needs {:g} events, and there are {:g}", 2 * min_leaf_events,
                        statistics.sums[event_class]);
    } else {
        return true;
    }
    return false;
}

std::string Splitter::format_score(const Split& /*split*/, double score, double node_weight) const {
    return format_text("{} {:.4g}", get_gain_name(impurity), score / node_weight);
}

const SplitCandidate* select_best_candidate(const Splitter& splitter, const SearchContext& context,
                                            std::span<const SplitCandidate> candidates) {
    if (candidates.empty()) {
        const bool is_constrained = splitter.min_leaf_events > 0 || !splitter.monotonic_directions.empty();
        log_leaf_reason(context.log, "no column gives a usable split{}",
                        is_constrained ? " within the constraints" : "");
        return nullptr;
    }
    return splitter.select_candidate(context, candidates);
}

}  // namespace clearwood

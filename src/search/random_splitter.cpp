#include "search/random_splitter.hpp"

#include "search/search_input.hpp"
#include "split/chance_gain.hpp"
#include "split/subset.hpp"

#include <cmath>

namespace clearwood {
namespace {

// The fractions of the columns that compete at a node. A random cut already makes an ordered column's trees diverse.
constexpr double categorical_fraction = 0.4;
constexpr double ordered_fraction = 0.6;
/// The fraction of the nodes that take the best cuts, since random ones blur a step in the target.
constexpr double exact_node_fraction = 0.3;

/// Returns the decrease in Gini impurity or in the sum of squares, without class weights, of the cut after `group`.
double compute_cut_gain(const NodeCriterion& criterion, const ColumnStatistics& column_statistics, std::size_t group,
                        bool is_missing_left) {
    const double left_weight = column_statistics.get_range_weight(criterion, 0, group) +
                               (is_missing_left ? column_statistics.missing_weight : 0);
    const bool is_classification = criterion.is_classification();
    const std::size_t end_channel = is_classification ? criterion.channel_count() : std::size_t{square_channel};
    double sum_of_squares = 0;
    for (std::size_t channel = is_classification ? 0 : std::size_t{sum_channel}; channel < end_channel; ++channel) {
        const double left_sum = column_statistics.prefix_sums[channel][group] +
                                (is_missing_left ? column_statistics.missing_sums[channel] : 0);
        const double deviation = left_sum - left_weight / criterion.weight * criterion.totals[channel];
        sum_of_squares += deviation * deviation;
    }
    return sum_of_squares / left_weight * (criterion.weight / (criterion.weight - left_weight));
}

/// Returns a cut at a random rank, with the missing values on the better side.
SplitCandidate draw_random_cut(const SearchContext& context, const ColumnStatistics& column_statistics,
                               std::uint64_t seed) {
    const NodeCriterion& criterion = context.criterion;
    SearchRandom random(seed + static_cast<std::uint64_t>(column_statistics.column), criterion.row_count);
    SplitCandidate cut{.column = column_statistics.column,
                       .last_left_group = random.draw_index(column_statistics.group_count - 1)};
    cut.gain = compute_cut_gain(criterion, column_statistics, cut.last_left_group, false);
    if (column_statistics.missing_weight > 0) {
        const double missing_left_gain = compute_cut_gain(criterion, column_statistics, cut.last_left_group, true);
        cut.missing_branch = missing_left_gain > cut.gain + criterion.get_tie_tolerance() ? 0 : 1;
        cut.gain = std::max(cut.gain, missing_left_gain);
    }
    cut.score = cut.gain;
    return cut;
}

}  // namespace

RandomSplitter::RandomSplitter(GrowthParams params, std::optional<std::uint64_t> seed)
    : Splitter(std::move(params)), seed_(seed) {
    needs_all_candidates = seed.has_value();
}

std::optional<SplitCandidate> RandomSplitter::find_best_split(const SearchContext& context,
                                                              const ColumnStatistics& column_statistics) const {
    const SplitConstraints constraints = get_constraints(context, column_statistics);
    if (context.get_field(column_statistics.column).kind != Kind::categorical) {
        if (seed_ && column_statistics.group_count > 2 &&
            SearchRandom(~*seed_, context.criterion.row_count).draw_fraction() >= exact_node_fraction) {
            return draw_random_cut(context, column_statistics, *seed_);
        }
        return find_best_cut(context.criterion, column_statistics, constraints);
    }
    std::optional<SplitCandidate> candidate = find_best_subset(context.criterion, column_statistics, constraints);
    if (candidate) {
        candidate->score -=
            compute_subset_penalty(context.criterion, column_statistics, constraints, candidate->gain).gain;
    }
    return candidate;
}

const SplitCandidate* RandomSplitter::select_candidate(const SearchContext& context,
                                                       std::span<const SplitCandidate> candidates) const {
    if (!seed_) {
        return Splitter::select_candidate(context, candidates);
    }
    // The stream depends only on the node, so the choice is independent of the order in which nodes are searched.
    SearchRandom random(*seed_, context.criterion.row_count << 16U | static_cast<std::uint64_t>(context.node.depth));
    double expected_count = 0;
    for (const SplitCandidate& candidate : candidates) {
        const bool is_categorical = context.get_field(candidate.column).kind == Kind::categorical;
        expected_count += is_categorical ? categorical_fraction : ordered_fraction;
    }
    auto needed_count = static_cast<std::size_t>(std::ceil(expected_count));
    const SplitCandidate* best_candidate = nullptr;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
        if (random.draw_index(candidates.size() - index) < needed_count) {
            --needed_count;
            if (best_candidate == nullptr ||
                candidates[index].score > best_candidate->score + context.criterion.get_tie_tolerance()) {
                best_candidate = &candidates[index];
            }
        }
    }
    return best_candidate;
}

}  // namespace clearwood

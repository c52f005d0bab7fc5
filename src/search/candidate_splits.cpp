#include "search/candidate_splits.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood {
namespace {

// The numbers of candidates that are completed greedily: the best split of some columns, and of more on each later
// visit; splits from lower in the best tree; and random splits.
constexpr std::size_t best_column_count = 4;
constexpr std::size_t revisit_column_count = 2;
constexpr std::size_t lifted_split_count = 3;
constexpr std::size_t random_split_count = 2;
// The numbers of those that the best tree guides. A greedy completion rarely beats subtrees that earlier passes have
// improved, and these moves keep them.
constexpr std::size_t rotation_count = 2;  ///< A split from lower in the tree, above the whole tree.
constexpr std::size_t shift_count = 2;     ///< A nearby threshold in place of the root's, above its two subtrees.
constexpr double max_shift = 16;           ///< In bins.

}  // namespace

std::vector<RolloutCandidate> propose_candidates(std::span<const SearchTreeNode> best_tree, const SplitScanner& scanner,
                                                 SearchRandom random) {
    SearchState& state = *best_tree.front().state;
    const std::size_t budget = best_tree.front().budget;
    std::vector<RolloutCandidate> candidates;
    // Returns false if the split is invalid, or if its rollout would be a repetition.
    const auto add_candidate = [&](std::optional<StateSplit> split, std::span<const SearchTreeNode> guide_tree = {},
                                   std::array<std::size_t, 2> guide_indices = {}) {
        if (!split || std::ranges::any_of(candidates, [&](const RolloutCandidate& other) {
                return other.split == split->split && other.guide_tree.empty() == guide_tree.empty();
            })) {
            return false;
        }
        if (const SearchState::Edge* edge = state.find_edge(split->split);
            edge != nullptr && (guide_tree.empty() ? edge->rollout_budget >= budget
                                                   : edge->guide_objective == state.get_loss(budget).objective)) {
            return false;
        }
        candidates.push_back({*std::move(split), guide_tree, guide_indices});
        return true;
    };
    const auto lift_splits = [&](std::size_t count, std::span<const SearchTreeNode> guide_tree) {
        for (const SearchTreeNode& node : best_tree.subspan(1)) {
            if (count > 0 && node.split != nullptr && add_candidate(scanner.score_split(*node.split), guide_tree)) {
                --count;
            }
        }
    };
    const std::vector<std::uint32_t> ranked_columns = scanner.rank_columns();
    if (ranked_columns.empty()) {
        return candidates;
    }
    const std::size_t column_count = best_column_count + state.visit_count * revisit_column_count;
    for (const std::uint32_t column : std::views::take(ranked_columns, column_count)) {
        add_candidate(scanner.find_best_split(column));
    }
    lift_splits(lifted_split_count, {});
    for (std::size_t draw = 0; draw < random_split_count; ++draw) {
        // The cube of a uniform number favours the columns of high rank.
        const double fraction = random.draw_fraction();
        const double rank = fraction * fraction * fraction * static_cast<double>(ranked_columns.size());
        add_candidate(scanner.draw_split(ranked_columns[static_cast<std::size_t>(rank)], random));
    }
    if (best_tree.size() <= 3) {
        return candidates;
    }
    lift_splits(rotation_count, best_tree);
    // A state that is visited again is probably in the final tree, so its threshold is worth twice the draws.
    for (std::size_t draw = 0; draw < (state.visit_count > 0 ? 2 : 1) * shift_count; ++draw) {
        const double fraction = random.draw_fraction();
        const int distance = 1 + static_cast<int>(fraction * fraction * max_shift);
        add_candidate(scanner.shift_split(*best_tree.front().split, draw % 2 == 0 ? distance : -distance), best_tree,
                      {1, 2});
    }
    return candidates;
}

}  // namespace clearwood

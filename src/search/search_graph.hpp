#pragma once

#include "search/search_objective.hpp"

#include <memory>
#include <unordered_map>

namespace clearwood {

/// A valid split of one state. Its numbers are in the units of `SearchLoss::squared`.
struct StateSplit {
    CodeSplit split;
    ChannelSums left_sums;
    double penalty = 0;  ///< The gain that a column of many levels, or a small child, obtains by chance.
    double gain = 0;     ///< After the penalty.
};

/// A set of rows, which is identified by the conditions on a path to it, in any order.
struct SearchState {
    /// A split that has been tried.
    struct Edge {
        CodeSplit split;
        double penalty;
        std::array<SearchState*, 2> children;
        std::size_t rollout_budget = 0;     ///< The largest budget for which it was completed greedily.
        double guide_objective = infinity;  ///< The loss of the last subtree that guided its completion.
        bool is_visited = false;            ///< Whether a pass has descended to its children.
    };
    /// The root of the best known subtree within a leaf budget.
    struct Choice {
        Edge* edge = nullptr;  ///< Null for a leaf.
        std::array<std::size_t, 2> budgets{};
        double objective = infinity;
    };

    /// Returns the lowest known loss with at most `budget` leaves.
    [[nodiscard]] const SearchLoss& get_loss(std::size_t budget) const {
        return losses[std::min(budget, losses.size()) - 1];
    }
    [[nodiscard]] static Choice divide_budget(Edge& edge, std::size_t budget);
    [[nodiscard]] Choice choose_split(std::size_t budget);
    [[nodiscard]] Edge* find_edge(const CodeSplit& split);
    /// Lowers `losses` to those of the subtrees that start with `edge`, up to `max_budget` leaves.
    void relax_losses(const Edge& edge, std::size_t max_budget);

    std::uint64_t key = 0;  ///< The sum of the hashes of its conditions and of `bounds`.
    int depth = 0;
    ValueBounds bounds{};
    ChannelSums sums{};
    std::vector<SearchLoss> losses{};  ///< By leaf budget, from 1.
    bool is_scanned = false;           ///< Whether `greedy_split` is known.
    std::optional<StateSplit> greedy_split{};
    std::vector<Edge> edges{};
    std::size_t visit_count = 0;
};

/// A node of a tree in the graph. Its children are adjacent, and follow it.
struct SearchTreeNode {
    SearchState* state;
    std::size_t budget;
    const CodeSplit* split = nullptr;  ///< Null in a leaf. Valid until an edge is added to `state`.
    std::size_t first_child = 0;
};

/// Returns the best known tree below `root` with at most `budget` leaves, in breadth-first order.
[[nodiscard]] std::vector<SearchTreeNode> extract_best_tree(SearchState& root, std::size_t budget);

/// Every tree that has been tried, with shared subtrees, so that leaves can move freely between branches.
class SearchGraph {
public:
    explicit SearchGraph(const SearchObjective& objective);

    [[nodiscard]] SearchState& get_root() const { return *root_; }
    /// Returns null if there is no such state. Concurrent calls are safe.
    [[nodiscard]] SearchState* find_state(std::uint64_t key) const;
    /// Adds `state`, or merges it into the existing state with its key.
    SearchState* insert_state(std::unique_ptr<SearchState> state);

    /// Returns the budget that minimizes the loss, as a fraction of the root's, plus `leaf_penalty` for each leaf.
    [[nodiscard]] std::size_t select_budget(double leaf_penalty) const;

private:
    std::unordered_map<std::uint64_t, std::unique_ptr<SearchState>> states_;
    SearchState* root_;
};

}  // namespace clearwood

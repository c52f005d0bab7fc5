#pragma once

#include "search/rollout.hpp"

#include <mutex>

namespace clearwood {

/// A rollout search for the tree of lowest loss within a leaf budget. Candidates are completed concurrently against a
/// read-only graph and merged in a fixed order, so the result does not depend on the thread count.
class TreeSearch {
public:
    /// Starts with a greedy tree. `table` and `monitor` must outlive the search.
    TreeSearch(const SearchTable& table, SearchObjective objective, const Monitor& monitor);

    /// Tries a balanced split of each column at the root, and completes those with the best splits below them. This
    /// finds an interaction without main effects, like XOR.
    void screen_interactions();
    /// Tries other splits at each node of the best tree, from the root down.
    void run_pass();

    [[nodiscard]] const SearchObjective& get_objective() const { return objective_; }
    [[nodiscard]] const SearchGraph& get_graph() const { return graph_; }
    /// Returns the number of vector additions so far, which limits the search in place of a timeout.
    [[nodiscard]] std::size_t count_work() const;

private:
    /// A state at which a pass tries candidates.
    struct Visit {
        MaterializedState node;
        std::size_t budget;
        std::vector<SearchTreeNode> best_tree{};  ///< Before the rollouts, as is `best_objective`.
        double best_objective = 0;
        std::vector<RolloutCandidate> candidates{};
    };

    void use_grower(FunctionRef<void(RolloutGrower&)> task);
    /// Completes each candidate, by default to a little over its visit's budget, and adds the trees to the graph.
    void run_rollouts(std::span<const Visit> visits, std::optional<std::size_t> leaf_count = {});
    void add_child_visits(const Visit& visit, const SearchState::Choice& choice, std::vector<Visit>& visits) const;

    const SearchTable& table_;
    SearchObjective objective_;
    SearchGraph graph_;
    ProgressTracker cancellation_;
    MaterializedState root_;
    std::uint64_t pass_count_ = 0;
    std::mutex mutex_;
    std::vector<std::unique_ptr<RolloutGrower>> idle_growers_;
};

}  // namespace clearwood

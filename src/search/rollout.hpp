#pragma once

#include "search/split_scanner.hpp"

#include <forward_list>

namespace clearwood {

/// A state with its rows and their histogram.
struct MaterializedState {
    SearchState* state = nullptr;
    std::vector<std::uint32_t> rows{};
    SlotHistogram histogram{};
};

/// The first split of a rollout. Below it, a *guided* rollout repeats the splits of an existing tree, as far as they
/// are valid, before it grows greedily.
struct RolloutCandidate : StateSplit {
    std::span<const SearchTreeNode> guide_tree{};  ///< Empty if the rollout is not guided.
    std::array<std::size_t, 2> guide_indices{};    ///< By branch: the root of its subtree in `guide_tree`.
};

/// A tree that is not yet in the graph. Children are adjacent, and follow their parent.
struct Rollout {
    struct Node {
        SearchState* state;
        std::unique_ptr<SearchState> new_state{};  ///< Owns `state` unless the graph does.
        const StateSplit* split = nullptr;         ///< Null in a leaf.
        std::size_t first_child = 0;
    };

    /// Adds the states and splits to `graph`, updates their losses, and returns the edge of the first split.
    SearchState::Edge& merge_into(SearchGraph& graph, std::size_t max_budget) &&;

    std::vector<Node> nodes;
    std::forward_list<StateSplit> guided_splits;  ///< Owns the splits of `nodes` that are no state's greedy split.
};

/// Grows rollouts, with buffers that it reuses. Each thread needs its own.
class RolloutGrower {
public:
    RolloutGrower(const SearchTable& table, const SearchObjective& objective, const SearchGraph& graph)
        : histogram_builder(table, objective),
          scanner(table, objective),
          table_(table),
          objective_(objective),
          graph_(graph) {}

    /// Splits `root` by `candidate`, and then the leaf of highest gain until there are `leaf_count` leaves. It only
    /// reads the graph, and reads no rows for the states whose greedy split is known.
    [[nodiscard]] Rollout grow(const MaterializedState& root, const RolloutCandidate& candidate,
                               std::size_t leaf_count);

    SlotHistogramBuilder histogram_builder;
    SplitScanner scanner;

private:
    /// The rows and the histogram of a node, both computed on demand.
    struct NodeData {
        std::size_t parent = 0;
        std::optional<std::span<std::uint32_t>> rows{};
        SlotHistogram histogram{};
        const SearchTreeNode* guide = nullptr;  ///< The node of the guide tree whose split it repeats, if any.
        const StateSplit* guided_split = nullptr;
    };

    void add_children(std::size_t parent);
    void scan_children(std::size_t parent);
    void follow_guide(std::size_t node);
    [[nodiscard]] const SearchTreeNode* get_guide(std::size_t index) const;
    std::span<const std::uint32_t> get_rows(std::size_t node);
    SlotHistogram acquire_histogram();

    const SearchTable& table_;
    const SearchObjective& objective_;
    const SearchGraph& graph_;
    const MaterializedState* root_ = nullptr;
    std::vector<Rollout::Node> nodes_;
    std::vector<NodeData> node_data_;  ///< Parallel to `nodes_`.
    const RolloutCandidate* candidate_ = nullptr;
    std::forward_list<StateSplit> guided_splits_;
    std::vector<std::uint32_t> rows_;
    UninitializedVector<std::uint32_t> scratch_rows_;
    std::vector<SlotHistogram> free_histograms_;
};

}  // namespace clearwood

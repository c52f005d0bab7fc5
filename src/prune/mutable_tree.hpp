#pragma once

// A pointer tree whose leaves hold their training samples, so that a subtree can be raised and given other samples.

#include "grow/row_partitioner.hpp"

#include <algorithm>
#include <deque>
#include <iterator>
#include <mutex>

namespace clearwood {

struct MutableNode {
    std::vector<double> counts{};
    double weight = 0;
    Split split{};
    std::vector<MutableNode*> children{};  ///< Empty in a leaf.
    Samples samples{};                     ///< Leaves only; unordered. A row may occur as several fractional samples.
    /// Whether a sample is divided among branches at this node or, once `is_pruned` is set, at a descendant.
    bool has_fractional_samples = false;

    bool is_pruned = false;       ///< Whether the subtree has been pruned since its samples last changed.
    double estimated_errors = 0;  ///< The subtree's pessimistic error estimate; valid if `is_pruned`.
    bool is_regrown = false;      ///< Set at and below a split whose branches were regrown, to prevent a repeat.

    [[nodiscard]] bool is_leaf() const { return children.empty(); }
};

/// Returns the nodes of the subtree at `root` in breadth-first order, without the subtree at `excluded`. `NodeType` is
/// `MutableNode`, which may be const.
template <class NodeType>
[[nodiscard]] std::vector<NodeType*> list_subtree_nodes(NodeType& root, const MutableNode* excluded = nullptr) {
    std::vector<NodeType*> nodes{&root};
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        std::ranges::remove_copy(nodes[index]->children, std::back_inserter(nodes), excluded);
    }
    return nodes;
}

/// How samples are assigned to a subtree, and in what proportions one with a missing value is divided among branches.
enum class AssignMode : std::uint8_t {
    replace,  ///< They replace the subtree's samples. The proportions are those of the new non-missing samples.
    append    ///< They are added to the subtree's samples. The proportions are those of the existing branch weights.
};

/// Result of partitioning samples by a node's split: one sample list per branch.
struct PartitionResult {
    std::vector<Samples> branch_samples{};
    /// Set if the samples have levels that the node's split does not list: that split with a branch appended for each.
    std::optional<Split> extended_split{};
    bool has_fractional_samples = false;
};

/// Returns `split` with one branch appended for each of `new_levels`, which it must not list already.
[[nodiscard]] Split add_level_branches(const Split& split, std::span<const std::int32_t> new_levels);

/// Merges the samples of each row by summing their weights, in order of first occurrence. `row_count` is the number of
/// rows in the dataset.
[[nodiscard]] Samples merge_fractional_samples(Samples samples, std::size_t row_count);

/// Owns the nodes. Disjoint subtrees may be modified concurrently.
class MutableTree {
public:
    using WorkList = std::vector<std::pair<MutableNode*, Samples>>;

    explicit MutableTree(const RowPartitioner& partitioner) : partitioner_(partitioner) {}

    /// Converts `tree` to nodes that hold no samples, and returns their root.
    [[nodiscard]] MutableNode* from_tree(Tree tree);
    /// Converts the subtree at `root` to a compact tree.
    [[nodiscard]] static Tree to_tree(const MutableNode& root);
    /// Replaces the split of `node` with `extended_split`, and adds an empty leaf for each new branch.
    void extend_split(MutableNode& node, Split extended_split);

    /// Routes `samples` from `root` to the leaves, and updates the counts, weight and `is_pruned` of the nodes.
    void assign_samples(MutableNode& root, Samples samples, AssignMode mode);
    [[nodiscard]] PartitionResult partition_samples(const MutableNode& node, std::span<const Sample> samples,
                                                    AssignMode mode) const;
    /// Returns the weight of `samples` by class, plus `base_counts` if that is not empty.
    [[nodiscard]] std::vector<double> compute_class_counts(std::span<const Sample> samples,
                                                           std::span<const double> base_counts = {}) const;

    /// Returns the samples of the leaves of the subtree at `root`, except those of the subtree at `excluded`.
    [[nodiscard]] static Samples collect_samples(const MutableNode& root, const MutableNode* excluded = nullptr);
    [[nodiscard]] Samples collect_merged_samples(const MutableNode& root) const {
        return merge_fractional_samples(collect_samples(root), partitioner_.dataset.row_count);
    }

    /// Calls `visit` on `root` and `samples`, then in parallel on each item that a call adds to its `WorkList`. Returns
    /// the sum of the results, added in an order that does not depend on the thread count.
    static double traverse_parallel(MutableNode& root, Samples samples,
                                    FunctionRef<double(MutableNode&, Samples, WorkList&)> visit);

private:
    [[nodiscard]] MutableNode* allocate_node();

    RowPartitioner partitioner_;
    std::deque<MutableNode> nodes_;
    std::mutex allocation_mutex_;
};

}  // namespace clearwood

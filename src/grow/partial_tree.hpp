#pragma once

#include "grow/splitter.hpp"

#include <vector>

namespace clearwood {

/// A tree under construction. Its nodes are in no particular order, except that children follow their parent.
struct PartialTree {
    Tree tree;
    Quantizer weight_quantizer;  ///< Rounds fractional weights, so that every sum of weights in the tree is exact.
    std::vector<NodeLog> logs;   ///< By node; empty unless logging is enabled.
    bool packs_counts;           ///< As in `GrowthParams`.

    /// Continues from `initial_tree`. `quantizer` is that of the root's total weight.
    PartialTree(Tree initial_tree, Quantizer quantizer, const GrowthParams& params)
        : tree(std::move(initial_tree)),
          weight_quantizer(quantizer),
          logs(params.logging_enabled ? tree.nodes.size() : 0),
          packs_counts(params.packs_counts) {}

    [[nodiscard]] NodeLog* get_log(std::int32_t node) { return logs.empty() ? nullptr : &logs[node]; }

    /// Splits the leaf `node`, and returns the index of its first child. The children have no output yet.
    std::int32_t add_split(std::int32_t node, Split split);

    void set_node_output(std::int32_t child, std::int32_t parent, const NodeStatistics& statistics);

    /// Replaces `leaf` with a subtree that was grown separately.
    void attach_subtree(std::int32_t leaf, PartialTree subtree);
};

/// A tree of one leaf.
[[nodiscard]] Tree make_leaf_tree(const NodeStatistics& statistics);

/// The output of a node with these statistics. A node without rows predicts as its `parent` does.
[[nodiscard]] Output make_child_output(const NodeStatistics& statistics, const Output& parent);

}  // namespace clearwood

#include "grow/partial_tree.hpp"

#include "grow/packed_counts.hpp"

#include <iterator>

namespace clearwood {

std::int32_t PartialTree::add_split(std::int32_t node, Split split) {
    const auto first_child = static_cast<std::int32_t>(tree.nodes.size());
    tree.nodes[node].split = static_cast<std::int32_t>(tree.splits.size());
    tree.nodes[node].first_child = first_child;
    tree.nodes.resize(first_child + split.arity);
    tree.splits.push_back(std::move(split));
    if (!logs.empty()) {
        logs.resize(tree.nodes.size());
    }
    return first_child;
}

void PartialTree::set_node_output(std::int32_t child, std::int32_t parent, const NodeStatistics& statistics) {
    tree.nodes[child].output = make_child_output(statistics, tree.nodes[parent].output);
    if (packs_counts) {
        pack_counts(tree.nodes[child].output.counts);
    }
}

void PartialTree::attach_subtree(std::int32_t leaf, PartialTree subtree) {
    for (Node& node : subtree.tree.nodes) {
        if (!node.is_leaf()) {
            node.split += static_cast<std::int32_t>(tree.splits.size());
            node.first_child += static_cast<std::int32_t>(tree.nodes.size()) - 1;
        }
    }
    const auto append_moved = [](auto& destination, auto& source, std::ptrdiff_t offset) {
        destination.insert(destination.end(), std::move_iterator(source.begin() + offset),
                           std::move_iterator(source.end()));
    };
    tree.nodes[leaf] = std::move(subtree.tree.nodes[0]);
    append_moved(tree.nodes, subtree.tree.nodes, 1);
    append_moved(tree.splits, subtree.tree.splits, 0);
    if (!logs.empty()) {
        logs[leaf] = std::move(subtree.logs[0]);
        append_moved(logs, subtree.logs, 1);
    }
}

Tree make_leaf_tree(const NodeStatistics& statistics) {
    return {.nodes = {Node{.output = make_node_output(statistics)}}};
}

Output make_child_output(const NodeStatistics& statistics, const Output& parent) {
    Output output = make_node_output(statistics);
    if (statistics.row_count == 0) {
        output.mean = parent.mean;
        for (std::size_t label = 0; label < parent.counts.size(); ++label) {
            output.probabilities.push_back(parent.probability(label));
        }
    }
    return output;
}

}  // namespace clearwood

#include "edit/numbered_tree.hpp"

#include "core/errors.hpp"
#include "grow/partial_tree.hpp"
#include "model/compact_tree.hpp"
#include "prune/merge_leaves.hpp"

#include <numeric>
#include <ranges>

namespace clearwood {

NumberedTree::NumberedTree(Tree initial_tree)
    : tree(std::move(initial_tree)),
      numbers(tree.nodes.size()),
      next_number(static_cast<std::int32_t>(numbers.size())) {
    std::iota(numbers.begin(), numbers.end(), 0);
}

std::int32_t NumberedTree::find_index(std::int32_t number) const {
    const auto match = std::ranges::find(numbers, number);
    if (match == numbers.end()) {
        throw_usage_error("there is no node {}{}; use a number that the editor's tree prints", number,
                          number >= 0 && number < next_number ? ", since an edit removed it" : "");
    }
    return static_cast<std::int32_t>(match - numbers.begin());
}

void NumberedTree::replace_subtree(std::int32_t index, Tree subtree) {
    PartialTree partial_tree(std::move(tree), {}, {});
    partial_tree.attach_subtree(index, PartialTree(std::move(subtree), {}, {}));
    tree = std::move(partial_tree.tree);
    while (numbers.size() < tree.nodes.size()) {
        numbers.push_back(next_number++);
    }
}

void NumberedTree::merge_branch(std::int32_t index, std::int32_t source_branch, std::int32_t target_branch) {
    Node& node = tree.nodes[index];
    Split& split = tree.splits[node.split];
    std::vector<std::int32_t> new_branches(split.arity);
    for (std::int32_t branch = 0; branch < split.arity; ++branch) {
        const std::int32_t merged_branch = branch == source_branch ? target_branch : branch;
        new_branches[branch] = merged_branch > source_branch ? merged_branch - 1 : merged_branch;
    }
    // The removed child moves behind its siblings, where it is unreachable.
    const auto move_to_end = [&](auto& items) {
        const auto source = items.begin() + node.first_child + source_branch;
        std::rotate(source, source + 1, items.begin() + node.first_child + split.arity);
    };
    move_to_end(tree.nodes);
    move_to_end(numbers);
    remap_branches(split, new_branches);
    if (split.arity == 1) {
        node.split = -1;
    }
}

void NumberedTree::compact() {
    std::vector<std::int32_t> order{0};  // Breadth first, as in `compact_tree`.
    for (std::size_t position = 0; position < order.size(); ++position) {
        if (const Node& node = tree.nodes[order[position]]; !node.is_leaf()) {
            order.append_range(std::views::iota(node.first_child, node.first_child + tree.split_of(node).arity));
        }
    }
    std::ranges::transform(order, order.begin(), [&](std::int32_t index) { return numbers[index]; });
    numbers = std::move(order);
    tree = compact_tree(std::move(tree));
}

std::vector<std::int32_t> find_path_from_root(std::span<const std::int32_t> parents, std::int32_t index) {
    std::vector<std::int32_t> path;
    for (; index > 0; index = parents[index]) {
        path.push_back(index);
    }
    std::ranges::reverse(path);
    return path;
}

std::vector<bool> mark_subtree(const Tree& tree, std::int32_t index) {
    std::vector<bool> is_marked(tree.nodes.size());
    is_marked[index] = true;
    for (; index < std::ssize(tree.nodes); ++index) {
        if (const Node& node = tree.nodes[index]; is_marked[index] && !node.is_leaf()) {
            std::fill_n(is_marked.begin() + node.first_child, tree.split_of(node).arity, true);
        }
    }
    return is_marked;
}

}  // namespace clearwood

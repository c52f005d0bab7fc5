#include "model/compact_tree.hpp"

#include "core/parallel.hpp"

#include <ranges>
#include <utility>

namespace clearwood {
namespace {

/// Moves `items[order[i]]` to `items[i]` in place, by following the cycles of the permutation. Each step is a cache
/// miss that depends on the previous one, so the cycles are cut at every 61st index into chains that advance together.
template <class Item>
void permute_in_place(std::vector<Item>& items, std::vector<std::int32_t> order) {
    constexpr std::int32_t cut_spacing = 61;  // An even spacing would miss the cycles of left children.
    std::vector<Item> cut_items(std::from_range, std::views::stride(std::views::as_rvalue(items), cut_spacing));
    parallel_for_blocks(cut_items.size(), 128, [&](std::size_t begin, std::size_t end) {
        std::vector<std::int32_t> chain_ends(end - begin);
        std::ranges::generate(chain_ends, [&] { return static_cast<std::int32_t>(begin++) * cut_spacing; });
        while (!chain_ends.empty()) {
            for (const std::int32_t target : chain_ends) {
                __builtin_prefetch(&order[order[target]]);
                for (std::size_t byte = 0; byte < sizeof(Item) + 63; byte += 64) {
                    __builtin_prefetch(reinterpret_cast<const char*>(&items[order[target]]) +
                                       std::min(byte, sizeof(Item) - 1));
                }
            }
            for (std::int32_t& target : chain_ends) {
                const std::int32_t source = std::exchange(order[target], target);
                items[target] = std::move(source % cut_spacing == 0 ? cut_items[source / cut_spacing] : items[source]);
                target = source;
            }
            std::erase_if(chain_ends, [](std::int32_t target) { return target % cut_spacing == 0; });
        }
    });
    for (std::int32_t start = 0; start < std::ssize(items); ++start) {  // The cycles without a cut.
        for (std::int32_t target = start, source = 0; (source = std::exchange(order[target], target)) != start;
             target = source) {
            std::swap(items[target], items[source]);
        }
    }
}

/// Retains the items whose indices are in `order`, in that order. Unless fewer than half are retained, it works in
/// place, because a copy would double the peak memory of an unpruned tree.
template <class Item>
void permute_and_truncate(std::vector<Item>& items, std::vector<std::int32_t> order) {
    const std::size_t retained_count = order.size();
    if (2 * retained_count < items.size()) {
        std::vector<Item> retained_items;
        retained_items.reserve(retained_count);
        for (const std::int32_t source_index : order) {
            retained_items.push_back(std::move(items[source_index]));
        }
        parallel_for_blocks(items.size(), 4096, [&](std::size_t begin, std::size_t end) {
            std::generate(&items[begin], items.data() + end, [] { return Item{}; });  // Frees the items' vectors.
        });
        items = std::move(retained_items);
        return;
    }
    std::vector<bool> is_retained(items.size());
    for (const std::int32_t source_index : order) {
        is_retained[source_index] = true;
    }
    for (std::int32_t source_index = 0; source_index < std::ssize(items); ++source_index) {
        if (!is_retained[source_index]) {
            order.push_back(source_index);
        }
    }
    permute_in_place(items, std::move(order));
    items.resize(retained_count);
}

}  // namespace

Tree compact_tree(Tree tree) {
    std::vector<std::int32_t> node_order{0};
    std::vector<std::int32_t> split_order;
    std::vector<std::int32_t> equation_order;
    const auto assign_new_index = [](std::int32_t& index, std::vector<std::int32_t>& order) {
        if (index >= 0) {
            order.push_back(std::exchange(index, static_cast<std::int32_t>(order.size())));
        }
    };
    for (std::size_t position = 0; position < node_order.size(); ++position) {
        // Node accesses are random, so prefetch the node 16 iterations ahead and its split 8 iterations ahead.
        const auto peek_node = [&](std::size_t distance) {
            return &tree.nodes[node_order[std::min(position + distance, node_order.size() - 1)]];
        };
        __builtin_prefetch(&peek_node(16)->split);
        if (const Node* upcoming_node = peek_node(8); !upcoming_node->is_leaf()) {
            __builtin_prefetch(&tree.split_of(*upcoming_node).arity);
        }
        Node& node = tree.nodes[node_order[position]];
        const std::int32_t arity = node.is_leaf() ? 0 : tree.split_of(node).arity;
        const std::int32_t old_first_child =
            std::exchange(node.first_child, arity > 0 ? static_cast<std::int32_t>(node_order.size()) : -1);
        for (std::int32_t branch = 0; branch < arity; ++branch) {
            node_order.push_back(old_first_child + branch);
        }
        assign_new_index(node.split, split_order);
        assign_new_index(node.equation, equation_order);
    }
    permute_and_truncate(tree.nodes, std::move(node_order));
    permute_and_truncate(tree.splits, std::move(split_order));
    permute_and_truncate(tree.equations, std::move(equation_order));
    return tree;
}

}  // namespace clearwood

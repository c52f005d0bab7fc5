#include "prune/weakest_link.hpp"

#include "core/parallel.hpp"
#include "prune/error_counts.hpp"

#include <algorithm>
#include <utility>

namespace clearwood {
namespace {

/// A node of a skew max-heap on `alpha`: a tree node together with the descendants that are pruned at the same alpha.
struct HeapNode {
    double risk_reduction = 0;
    double added_leaves = 0;  // The leaf count minus 1.
    double alpha = 0;
    std::int32_t left = -1;
    std::int32_t right = -1;
};

/// Merges the heaps with roots `first` and `second`, and returns the new root. An empty heap is −1.
std::int32_t merge_heaps(std::vector<HeapNode>& heap_nodes, std::int32_t first, std::int32_t second) {
    std::int32_t root = -1;
    std::int32_t* parent_link = &root;
    while (first >= 0 && second >= 0) {
        if (heap_nodes[first].alpha < heap_nodes[second].alpha) {
            std::swap(first, second);
        }
        HeapNode& heap_node = heap_nodes[first];
        *parent_link = first;
        first = std::exchange(heap_node.right, heap_node.left);
        parent_link = &heap_node.left;
    }
    *parent_link = std::max(first, second);
    return root;
}

/// Returns each node's risk as a leaf, divided by the adjusted weight of the root.
std::vector<double> compute_node_risks(const Tree& tree, const PruningLoss& loss) {
    const double total_weight =
        std::max(loss.compute_adjusted_weight(tree.nodes[0].output), std::numeric_limits<double>::min());
    std::vector<double> risks(tree.nodes.size());
    parallel_for_blocks(risks.size(), 4096, [&](std::size_t begin, std::size_t end) {
        std::transform(&tree.nodes[begin], tree.nodes.data() + end, &risks[begin],
                       [&](const Node& node) { return loss.compute_risk(node.output) / total_weight; });
    });
    return risks;
}

/// Returns the risk of node `index` minus that of its children, or 0 if that is within rounding error.
double compute_risk_reduction(const Tree& tree, std::span<const double> risks, std::size_t index) {
    const double risk_reduction = risks[index] - sum_over_children(tree, tree.nodes[index], risks);
    return risk_reduction > 1e-12 * risks[index] ? risk_reduction : 0;
}

std::vector<double> compute_alphas_from_risks(const Tree& tree, std::span<const double> risks) {
    const std::size_t node_count = tree.nodes.size();
    std::vector<HeapNode> heap_nodes(node_count);

    // Bottom-up, a node absorbs the descendants whose alpha exceeds its own, largest first: they are pruned with it.
    for (auto index = static_cast<std::int32_t>(node_count); index-- > 0;) {
        const Node& node = tree.nodes[index];
        if (node.is_leaf()) {
            continue;
        }
        const std::int32_t arity = tree.split_of(node).arity;
        std::int32_t heap_root = -1;
        for (std::int32_t child = node.first_child; child < node.first_child + arity; ++child) {
            heap_root = merge_heaps(heap_nodes, heap_root, tree.nodes[child].is_leaf() ? -1 : child);
        }
        HeapNode heap_node{.risk_reduction = compute_risk_reduction(tree, risks, index), .added_leaves = arity - 1.0};
        while (heap_root >= 0 && heap_nodes[heap_root].alpha * heap_node.added_leaves > heap_node.risk_reduction) {
            heap_node.risk_reduction += heap_nodes[heap_root].risk_reduction;
            heap_node.added_leaves += heap_nodes[heap_root].added_leaves;
            heap_root = merge_heaps(heap_nodes, heap_nodes[heap_root].left, heap_nodes[heap_root].right);
        }
        heap_node.alpha = heap_node.risk_reduction / heap_node.added_leaves;
        heap_node.left = heap_root;
        heap_nodes[index] = heap_node;
    }

    std::vector<double> alphas(node_count);
    alphas[0] = heap_nodes[0].alpha;
    for (std::size_t index = 0; index < node_count; ++index) {
        const Node& node = tree.nodes[index];
        for (std::int32_t branch = 0; alphas[index] > 0 && branch < tree.split_of(node).arity; ++branch) {
            alphas[node.first_child + branch] = std::min(heap_nodes[node.first_child + branch].alpha, alphas[index]);
        }
    }
    return alphas;
}

}  // namespace

std::vector<double> compute_node_alphas(const Tree& tree, const PruningLoss& loss) {
    return compute_alphas_from_risks(tree, compute_node_risks(tree, loss));
}

PruningPath compute_pruning_path(const Tree& tree, const PruningLoss& loss) {
    const std::vector<double> risks = compute_node_risks(tree, loss);
    PruningPath pruning_path{.alphas = compute_alphas_from_risks(tree, risks),
                             .steps = {{.leaves = 1, .training_loss = risks[0]}}};
    std::vector<std::pair<double, std::size_t>> sorted_nodes;
    for (std::size_t index = 0; index < risks.size(); ++index) {
        if (pruning_path.alphas[index] > 0) {
            sorted_nodes.emplace_back(pruning_path.alphas[index], index);
        }
    }

    // Alphas that differ only by rounding error form one step.
    std::ranges::sort(sorted_nodes, std::greater{});
    double step_alpha = infinity;
    for (const auto& [alpha, index] : sorted_nodes) {
        if (alpha < step_alpha * (1 - 1e-9)) {
            pruning_path.steps.push_back(pruning_path.steps.back());
            pruning_path.steps.end()[-2].alpha = step_alpha = alpha;
        }
        pruning_path.alphas[index] = step_alpha;
        pruning_path.steps.back().leaves += tree.split_of(tree.nodes[index]).arity - 1;
        pruning_path.steps.back().training_loss =
            std::max(pruning_path.steps.back().training_loss - compute_risk_reduction(tree, risks, index), 0.0);
    }
    return pruning_path;
}

void prune_at_alpha(Tree& tree, const PruningPath& pruning_path, double alpha) {
    for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
        if (pruning_path.alphas[index] <= alpha) {
            tree.nodes[index].split = -1;
        }
    }
}

}  // namespace clearwood

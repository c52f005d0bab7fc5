#include "edit/small_nodes.hpp"

#include "model/conditions.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood {

void hide_small_means(Tree& tree, double min_weight, bool has_smoothed_equations) {
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    for (const auto& [node, parent_index] : std::views::zip(tree.nodes, parents) | std::views::drop(1)) {
        if (Output& output = node.output; output.weight < min_weight - weight_tolerance) {
            const Output& parent = tree.nodes[parent_index].output;
            output.mean = parent.mean;
            output.deviance = output.weight > 0 ? parent.deviance * (output.weight / parent.weight) : 0;
            if (node.equation >= 0 && !has_smoothed_equations) {
                tree.equations[node.equation] = {.intercept = output.mean};
            }
        }
    }
}

std::optional<Column> mask_small_node_targets(const Tree& tree, const EditContext& context) {
    struct TargetSum {
        double weight = 0;
        double sum = 0;
    };
    const double min_weight = context.get_min_mean_weight() - weight_tolerance;
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    std::vector<TargetSum> small_sums(parents.size());  // Over the children of each node, as is `large_sums`.
    std::vector<TargetSum> large_sums(parents.size());
    const auto compute_mask_value = [&](std::size_t index) {
        const auto [weight, sum] = (small_sums[index].weight < min_weight ? large_sums : small_sums)[index];
        return weight > 0 ? sum / weight : 0;
    };
    std::vector<bool> is_masked(parents.size());
    for (std::size_t index = parents.size() - 1; index > 0; --index) {
        const Output& output = tree.nodes[index].output;
        const bool is_small = output.weight < min_weight;
        is_masked[index] = is_small && output.weight > 0;
        TargetSum& sums = (is_small ? small_sums : large_sums)[parents[index]];
        sums.weight += output.weight;
        sums.sum += is_small || tree.nodes[index].is_leaf()
                        ? output.weight * output.mean
                        : large_sums[index].sum + small_sums[index].weight * compute_mask_value(index);
    }
    if (!std::ranges::contains(is_masked, true)) {
        return std::nullopt;
    }
    const RowPartitioner partitioner =
        context.get_routing_backend().make_partitioner(Quantizer(tree.nodes.front().output.weight));
    const Dataset& dataset = partitioner.dataset;
    std::vector<double> targets(dataset.row_count, blank);
    for (const Sample& sample : dataset.samples) {
        targets[sample.row] = dataset.targets[sample.row];
    }
    partitioner.traverse_tree(tree, dataset.samples, [&](std::int32_t index, std::span<const Sample> samples) {
        for (const Sample& sample : is_masked[index] ? samples : samples.first(0)) {
            // A fractional row belongs mostly to other nodes.
            if (sample.weight == std::ranges::lower_bound(dataset.samples, sample.row, {}, &Sample::row)->weight) {
                targets[sample.row] = compute_mask_value(parents[index]);
            }
        }
        return !is_masked[index];
    });
    return Column::numeric(dataset.schema.target.name, std::move(targets));
}

}  // namespace clearwood

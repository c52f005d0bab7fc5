#include "prune/reduced_error.hpp"

#include "model/leaf_prediction.hpp"
#include "prune/error_counts.hpp"

#include <algorithm>

namespace clearwood {

void prune_reduced_error(Tree& tree, const Backend& backend, const RowSetHandle& validation_rows,
                         std::span<const double> class_weights, const TraceLogger& trace) {
    const std::vector<std::string> node_paths = trace.format_node_paths(tree);
    const NodeStatistics statistics = make_root_task(backend, validation_rows).statistics;
    const std::size_t class_count = statistics.encoding.class_count;
    const std::vector<SparseSums> counts =
        backend.route_rows(tree, {validation_rows, statistics.encoding}, Quantizer(statistics.get_weight())).sums;

    // By node: the validation errors as a leaf, and after the bottom-up pass those of the pruned subtree.
    std::vector<double> errors(tree.nodes.size());
    for (std::size_t index = 0; index < errors.size(); ++index) {
        const std::size_t label = find_majority_class(compute_probabilities(tree.nodes[index].output), class_weights);
        errors[index] = count_errors(counts[index].to_dense(class_count), label, class_weights);
    }
    trace.log("Reduced-error pruning on {:g} validation rows", statistics.get_weight());
    for (std::size_t index = errors.size(); index-- > 0;) {
        if (Node& node = tree.nodes[index]; !node.is_leaf()) {
            const double subtree_errors = sum_over_children(tree, node, errors);
            node.split = errors[index] <= subtree_errors + weight_tolerance ? -1 : node.split;
            if (trace) {
                trace.log("  At {}: errors as a leaf {:.6g}, as a subtree {:.6g} → {}", node_paths[index],
                          errors[index], subtree_errors, node.is_leaf() ? "leaf" : "kept");
            }
            errors[index] = std::min(errors[index], subtree_errors);
        }
    }
}

}  // namespace clearwood

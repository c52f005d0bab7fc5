#include "prune/prune_action.hpp"

#include "prune/error_counts.hpp"

#include <ranges>

namespace clearwood {

/// The bound is computed without class weights. It is then scaled by the mean class weight of the leaf's errors or, if
/// there are none, by the harmonic mean of the other classes' weights. With balanced weights that is the mean over
/// their rows, so the large weight of a rare class does not make every pure leaf expensive.
double estimate_leaf_errors(const PessimisticPruneParams& params, std::span<const double> counts) {
    const std::span<const double> class_weights = params.class_weights;
    const std::size_t label = find_majority_class(counts, class_weights);
    const double errors = count_errors(counts, label, {});
    const double estimate = params.error_bound.estimate_errors(errors + counts[label], errors);
    if (class_weights.size() < 2) {
        return estimate;
    }
    if (errors > 0) {
        return estimate * (count_errors(counts, label, class_weights) / errors);
    }
    double reciprocal_sum = 0;
    double other_class_count = 0;
    for (std::size_t other = 0; other < class_weights.size(); ++other) {
        if (other != label && class_weights[other] > 0) {
            reciprocal_sum += 1 / class_weights[other];
            ++other_class_count;
        }
    }
    return other_class_count > 0 ? estimate * other_class_count / reciprocal_sum : 0;
}

double estimate_subtree_errors(const PessimisticPruneParams& params, const MutableNode& node) {
    ErrorEstimateSum error_sum(params);
    std::ranges::for_each(node.children, [&](const MutableNode* child) { error_sum.add(*child); });
    return error_sum.get_total();
}

void compute_error_estimates(const PessimisticPruneParams& params, MutableNode& root) {
    for (MutableNode* node : std::views::reverse(list_subtree_nodes(root))) {
        node->estimated_errors =
            node->is_leaf() ? estimate_leaf_errors(params, node->counts) : estimate_subtree_errors(params, *node);
        node->is_pruned = true;
    }
}

MutableNode* find_branch_to_raise(const PessimisticPruneParams& params, const MutableNode& node) {
    using RaisingPolicy = PessimisticPruneParams::RaisingPolicy;
    const Test& test = node.split.test;
    MutableNode* max_weight_child = nullptr;
    for (MutableNode* child : node.children) {
        const bool is_eligible = params.raising_policy == RaisingPolicy::max_weight_branch ||
                                 (!child->is_leaf() && child->weight >= 0.1 * node.weight &&
                                  (test.cuts.empty() || child->split.test.column != test.column));
        if (is_eligible &&
            (max_weight_child == nullptr || child->weight > max_weight_child->weight - weight_tolerance)) {
            max_weight_child = child;
        }
    }
    return params.raising_policy == RaisingPolicy::none || max_weight_child == nullptr || max_weight_child->is_leaf()
               ? nullptr
               : max_weight_child;
}

PruneAction choose_prune_action(const PessimisticPruneParams& params, double leaf_errors, double subtree_errors,
                                double raised_errors) {
    const double tolerance = params.error_tolerance + weight_tolerance;
    return leaf_errors < std::min(subtree_errors, raised_errors) + tolerance ? PruneAction::make_leaf
           : raised_errors < subtree_errors + tolerance                      ? PruneAction::raise_subtree
                                                                             : PruneAction::keep;
}

}  // namespace clearwood

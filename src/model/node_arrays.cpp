#include "model/node_arrays.hpp"

#include "core/errors.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "model/leaf_prediction.hpp"

namespace clearwood {
namespace {

/// Returns the index of each of `schema.inputs` in `schema.feature_names`, of which they are a subsequence.
std::vector<std::int64_t> find_feature_indices(const Schema& schema) {
    std::vector<std::int64_t> feature_indices;
    std::int64_t feature_index = 0;
    for (const Field& field : schema.inputs) {
        while (feature_index < std::ssize(schema.feature_names) && schema.feature_names[feature_index] != field.name) {
            ++feature_index;
        }
        feature_indices.push_back(feature_index++);
    }
    return feature_indices;
}

/// As in scikit-learn, a split that only separates the missing values has an infinite threshold.
double get_binary_threshold(const Split& split, const Field& field) {
    const Test& test = split.test;
    if (field.has_levels() || split.arity != 2 || test.cuts.size() > 1 || test.branch_at(0) != 0) {
        return blank;
    }
    return test.cuts.empty() || test.branch_at(1) == 0 ? infinity : test.cuts.front();
}

double compute_node_impurity(const Output& output, bool is_entropy) {
    if (output.weight == 0) {
        return 0;
    }
    double impurity = output.deviance / output.weight;
    for (std::size_t label = 0; label < output.counts.size(); ++label) {
        if (const double probability = output.probability(label); probability > 0) {
            impurity += probability * (is_entropy ? -std::log2(probability) : 1 - probability);
        }
    }
    return impurity;
}

std::vector<std::int64_t> compute_depths_from_parents(std::span<const std::int32_t> parents) {
    std::vector<std::int64_t> depths(parents.size());
    for (std::size_t index = 1; index < parents.size(); ++index) {
        depths[index] = depths[parents[index]] + 1;
    }
    return depths;
}

}  // namespace

const Tree& require_only_tree(const Model& model, std::string_view operation) {
    if (model.members.size() > 1) {
        throw_usage_error("{} requires a single tree, but the model is an ensemble of {} members", operation,
                          model.members.size());
    }
    if (!std::holds_alternative<Tree>(model.members.front())) {
        throw_usage_error("{} requires a single tree, but the model is a rule set", operation);
    }
    return std::get<Tree>(model.members.front());
}

NodeArrays make_node_arrays(const Tree& tree, const Model& model, std::span<const std::size_t> class_order,
                            bool is_entropy) {
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    const std::vector<std::int64_t> feature_indices = find_feature_indices(model.schema);
    NodeArrays arrays;
    arrays.parent.assign(parents.begin(), parents.end());
    arrays.depth = compute_depths_from_parents(parents);
    arrays.children_left.assign(parents.size(), no_node);
    arrays.children_right = arrays.missing_child = arrays.default_child = arrays.children_left;
    arrays.feature.assign(parents.size(), undefined_in_leaf);
    arrays.threshold.assign(parents.size(), undefined_in_leaf);
    for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
        const Node& node = tree.nodes[index];
        arrays.weight.push_back(node.output.weight);
        arrays.impurity.push_back(compute_node_impurity(node.output, is_entropy));
        for (const std::size_t label : class_order) {
            arrays.value.push_back(node.output.probability(label));
        }
        if (!model.schema.classifies()) {
            const Equation* equation = get_equation(tree, node);  // M5 stores a smoothed mean as an equation.
            arrays.value.push_back(equation != nullptr && equation->terms.empty()
                                       ? std::clamp(equation->intercept, equation->low, equation->high)
                                       : node.output.mean);
        }
        if (node.is_leaf()) {
            continue;
        }
        const Split& split = tree.split_of(node);
        arrays.children_left[index] = node.first_child;
        arrays.children_right[index] = node.first_child + split.arity - 1;
        arrays.default_child[index] = split.fallback == undecided ? no_node : node.first_child + split.fallback;
        arrays.missing_child[index] =
            split.test.missing == undecided ? arrays.default_child[index] : node.first_child + split.test.missing;
        arrays.feature[index] = feature_indices[split.test.column];
        arrays.threshold[index] = get_binary_threshold(split, model.schema.inputs[split.test.column]);
    }
    return arrays;
}

std::vector<IncomingBranch> list_incoming_branches(const Tree& tree, const Schema& schema) {
    std::vector<IncomingBranch> branches(tree.nodes.size());
    traverse_paths(tree, schema, ConditionMode::reachable, [&](std::int32_t index, std::span<const Condition> path) {
        const Node& node = tree.nodes[index];
        if (node.is_leaf()) {
            return false;
        }
        const Field& field = schema.inputs[tree.split_of(node).test.column];
        std::int32_t child = node.first_child;
        for (BranchLabel& label : format_branch_labels(tree.split_of(node), path, schema)) {
            IncomingBranch& branch = branches[child++];
            branch.condition = std::move(label.text);
            if (field.has_levels()) {
                for (const std::int32_t level : get_matching_levels(label.condition, field)) {
                    branch.levels.push_back(field.levels[level]);
                }
            } else if (label.condition.known) {
                branch.lower_bound = label.condition.low;
                branch.upper_bound = label.condition.high;
            }
        }
        return true;
    });
    return branches;
}

DecisionPaths make_decision_paths(const Tree& tree, std::span<const std::int32_t> terminal_nodes) {
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    const std::vector<std::int64_t> depths = compute_depths_from_parents(parents);
    DecisionPaths paths{.row_offsets = {0}};
    for (const std::int32_t node : terminal_nodes) {
        paths.row_offsets.push_back(paths.row_offsets.back() + depths.at(node) + 1);
    }
    paths.node_indices.resize(paths.row_offsets.back());
    for (std::size_t row = 0; row < terminal_nodes.size(); ++row) {
        std::int64_t offset = paths.row_offsets[row + 1];
        for (std::int32_t node = terminal_nodes[row]; node >= 0; node = parents[node]) {
            paths.node_indices[--offset] = node;
        }
    }
    return paths;
}

}  // namespace clearwood

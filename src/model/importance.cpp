#include "model/leaf_prediction.hpp"

#include <clearwood/describe.hpp>

#include <numeric>

namespace clearwood {
namespace {

/// Returns the contribution of `subset` to the between-group sum of squares of `parent`. For classification the
/// targets are one-hot vectors, so this is the Gini impurity decrease.
double compute_explained_squares(const Output& subset, const Output& parent) {
    double squared_distance = (subset.mean - parent.mean) * (subset.mean - parent.mean);
    for (std::size_t label = 0; label < subset.counts.size(); ++label) {
        squared_distance += std::pow(subset.probability(label) - parent.probability(label), 2);
    }
    return subset.weight * squared_distance;
}

void add_importance(const Equation* equation, double fraction, std::vector<double>& importances) {
    for (const Term& term : equation != nullptr ? std::span(equation->terms) : std::span<const Term>{}) {
        importances[term.column] += fraction * std::max(term.explained, 0.0);
    }
}

/// In a model tree, the gain is the explained sum of squares regardless of the split criterion, so that it is
/// comparable with `Term::explained`.
double compute_split_gain(const Tree& tree, const Node& node) {
    if (tree.equations.empty()) {
        return std::max(tree.split_of(node).gain, 0.0);
    }
    double explained_squares = 0;
    for (const Node& child : std::span(tree.nodes).subspan(node.first_child, tree.split_of(node).arity)) {
        explained_squares += compute_explained_squares(child.output, node.output);
    }
    return explained_squares;
}

void add_importance(const Tree& tree, std::vector<double>& importances) {
    for (const Node& node : tree.nodes) {
        if (node.is_leaf()) {
            add_importance(get_equation(tree, node), 1, importances);
        } else {
            const Split& split = tree.split_of(node);
            const double gain = compute_split_gain(tree, node);
            importances[split.test.column] += gain;
            for (const Surrogate& surrogate : split.surrogates) {
                importances[surrogate.test.column] += std::max(surrogate.adjusted, 0.0) * gain;
            }
        }
    }
}

/// Divides each rule's explained sum of squares equally among its conditions.
void add_importance(const RuleSet& rule_set, std::vector<double>& importances) {
    for (const Rule& rule : rule_set.rules) {
        for (const Condition& condition : rule.conditions) {
            importances[condition.column] +=
                compute_explained_squares(rule.output, rule_set.overall) / static_cast<double>(rule.conditions.size());
        }
        add_importance(get_equation(rule), 1, importances);
    }
    add_importance(get_equation(rule_set.otherwise), rule_set.otherwise.output.weight / rule_set.overall.weight,
                   importances);
}

}  // namespace

std::size_t leaf_count(const Model& model) {
    std::size_t count = 0;
    for (const Member& member : model.members) {
        if (const auto* tree = std::get_if<Tree>(&member)) {
            count += std::ranges::count_if(tree->nodes,
                                           [](const Node& node) { return node.is_leaf() && node.output.weight > 0; });
        } else {
            count += std::get<RuleSet>(member).rules.size();
        }
    }
    return count;
}

std::vector<double> importance(const Model& model) {
    std::vector<double> importances(model.schema.inputs.size());
    for (const Member& member : model.members) {
        std::visit([&](const auto& submodel) { add_importance(submodel, importances); }, member);
    }
    if (const double total = std::accumulate(importances.begin(), importances.end(), 0.0); total > 0) {
        std::ranges::for_each(importances, [&](double& value) { value /= total; });
    }
    return importances;
}

}  // namespace clearwood

#include "model/leaf_prediction.hpp"

#include <clearwood/describe.hpp>

namespace clearwood {
namespace {

void mark_used_columns(const Equation* equation, std::vector<bool>& is_used) {
    for (const Term& term : equation != nullptr ? std::span(equation->terms) : std::span<const Term>{}) {
        is_used[term.column] = true;
    }
}

void mark_used_columns(const Tree& tree, std::vector<bool>& is_used) {
    for (const Node& node : tree.nodes) {
        if (node.is_leaf()) {
            mark_used_columns(get_equation(tree, node), is_used);
            continue;
        }
        const Split& split = tree.split_of(node);
        for (std::size_t rank = 0; rank <= split.surrogates.size(); ++rank) {
            is_used[get_test(split, rank).column] = true;
        }
    }
}

void mark_used_columns(const RuleSet& rule_set, std::vector<bool>& is_used) {
    for (const Rule& rule : rule_set.rules) {
        for (const Condition& condition : rule.conditions) {
            is_used[condition.column] = true;
        }
        mark_used_columns(get_equation(rule), is_used);
    }
    mark_used_columns(get_equation(rule_set.otherwise), is_used);
}

}  // namespace

std::vector<bool> used_columns(const Model& model) {
    std::vector<bool> is_used(model.schema.inputs.size());
    for (const Member& member : model.members) {
        std::visit([&](const auto& submodel) { mark_used_columns(submodel, is_used); }, member);
    }
    return is_used;
}

}  // namespace clearwood

#include "model/leaf_prediction.hpp"

#include <utility>

namespace clearwood {
namespace {

template <class GetScore>
std::int32_t find_first_argmax(std::size_t class_count, double tolerance, const GetScore& get_score) {
    double max_score = get_score(0);
    for (std::size_t label = 1; label < class_count; ++label) {
        max_score = std::max(max_score, get_score(label));
    }
    std::int32_t label = 0;
    while (get_score(label) < max_score - tolerance) {
        ++label;
    }
    return label;
}

}  // namespace

double compute_tie_tolerance(std::span<const double> costs) {
    return costs.empty() ? tie_tolerance : tie_tolerance * std::ranges::max(costs);
}

std::int32_t choose_label(std::span<const double> probabilities, std::span<const double> costs) {
    const std::size_t class_count = probabilities.size();
    if (costs.empty()) {
        return find_first_argmax(class_count, tie_tolerance, [&](std::size_t label) { return probabilities[label]; });
    }
    return find_first_argmax(class_count, compute_tie_tolerance(costs), [&](std::size_t label) {
        double expected_cost = 0;
        for (std::size_t true_label = 0; true_label < class_count; ++true_label) {
            expected_cost += probabilities[true_label] * costs[true_label * class_count + label];
        }
        return -expected_cost;
    });
}

std::int32_t choose_label(std::span<const double> probabilities, const Model& model) {
    if (!model.threshold) {
        return choose_label(probabilities, model.costs);
    }
    const std::int32_t event_label = model.threshold->label;
    if (probabilities[event_label] >= compute_cutoff(*model.threshold)) {
        return event_label;
    }
    return find_first_argmax(probabilities.size(), tie_tolerance, [&](std::size_t label) {
        return std::cmp_equal(label, event_label) ? -1 : probabilities[label];
    });
}

std::int32_t choose_member_label(std::span<const double> probabilities, const Model& model) {
    return model.members.size() > 1 ? choose_label(probabilities, model.costs) : choose_label(probabilities, model);
}

std::vector<double> compute_probabilities(const Output& output) {
    std::vector<double> probabilities(output.counts.size());
    for (std::size_t label = 0; label < probabilities.size(); ++label) {
        probabilities[label] = output.probability(label);
    }
    return probabilities;
}

std::int32_t get_predicted_label(const Output& output, const Model& model) {
    return choose_member_label(compute_probabilities(output), model);
}

std::int32_t get_predicted_label(const Rule& rule, const Model& model) {
    return uses_rule_labels(model) ? rule.label : get_predicted_label(rule.output, model);
}

OutputView get_output_view(const Member& member, std::int32_t number, const Model& model) {
    const bool is_classification = model.schema.classifies();
    if (const auto* tree = std::get_if<Tree>(&member)) {
        const Node& node = tree->nodes[number];
        return {node.output, node.is_leaf() ? get_equation(*tree, node) : nullptr,
                is_classification ? get_predicted_label(node.output, model) : 0};
    }
    const auto& rule_set = std::get<RuleSet>(member);
    const Rule& rule = number == 0 ? rule_set.otherwise : rule_set.rules[number - 1];
    const bool is_voting = number > 0 && rule_set.combine == RuleSet::Combine::all;
    return {rule.output, get_equation(rule), is_voting ? rule.label : get_predicted_label(rule, model)};
}

}  // namespace clearwood

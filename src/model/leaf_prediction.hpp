#pragma once

// The prediction of a single leaf or rule.

#include "model/routing.hpp"

#include <span>
#include <vector>

namespace clearwood {

/// Scores within this tolerance are tied, so that floating-point summation order never decides a label.
inline constexpr double tie_tolerance = 1e-12;

/// Lower bound on a member's vote. With a cost matrix, a member can predict a class whose probability is 0.
inline constexpr double min_vote = 1e-9;

/// Returns `tie_tolerance` scaled by the maximum of `costs`, if there are any.
[[nodiscard]] double compute_tie_tolerance(std::span<const double> costs);

/// Returns the class of minimum expected cost or, if `costs` is empty, of maximum probability.
/// The lowest index wins a tie. `costs` is indexed by `true_label * class_count + predicted_label`.
[[nodiscard]] std::int32_t choose_label(std::span<const double> probabilities, std::span<const double> costs = {});

/// Returns the minimum probability that reaches `threshold`. The relative tolerance keeps floating-point summation
/// order from deciding a probability that equals the threshold.
[[nodiscard]] inline double compute_cutoff(const DecisionThreshold& threshold) {
    return threshold.probability * (1 - 1e-10);
}

/// Returns the class that `model` predicts from its final `probabilities`, by its threshold or its costs.
[[nodiscard]] std::int32_t choose_label(std::span<const double> probabilities, const Model& model);

/// Returns the class that a member of `model` predicts. In an ensemble, the threshold applies only after the vote.
[[nodiscard]] std::int32_t choose_member_label(std::span<const double> probabilities, const Model& model);

/// Returns true if each ensemble member and each voting rule divides its vote among the classes by its probabilities.
/// Priors require that, since the fraction of votes that a class wins is not a population frequency. So does
/// `min_sensitivity`, since many events win no vote, and no positive threshold would detect them.
[[nodiscard]] inline bool has_soft_voting(const Model& model) {
    return !model.options.priors.empty() || model.options.min_sensitivity;
}

[[nodiscard]] std::vector<double> compute_probabilities(const Output& output);

/// Returns the class that a leaf with `output` predicts.
[[nodiscard]] std::int32_t get_predicted_label(const Output& output, const Model& model);

/// Returns true if a rule that does not vote predicts `Rule::label`, which costs or a threshold would override.
[[nodiscard]] inline bool uses_rule_labels(const Model& model) {
    return model.costs.empty() && (!model.threshold || model.members.size() > 1);
}

/// Returns the class that `rule` predicts without voting: in an ordered list, or as the default rule.
[[nodiscard]] std::int32_t get_predicted_label(const Rule& rule, const Model& model);

/// Returns null if `node` has no equation.
[[nodiscard]] inline const Equation* get_equation(const Tree& tree, const Node& node) {
    return node.equation < 0 ? nullptr : &tree.equations[node.equation];
}

[[nodiscard]] inline const Equation* get_equation(const Rule& rule) {
    return rule.equation ? &*rule.equation : nullptr;
}

/// What a node or a rule predicts.
struct OutputView {
    const Output& output;
    const Equation* equation;  ///< Null if it has none, and for an internal node.
    std::int32_t label;        ///< The predicted class, or the class that a voting rule votes for; 0 in regression.
};

/// `number` is a node index or a rule number of `member`. The default rule is number 0.
[[nodiscard]] OutputView get_output_view(const Member& member, std::int32_t number, const Model& model);

/// Evaluates `equation` on one row. `get_value(column)` returns the row's value.
template <class GetValue>
[[nodiscard]] double evaluate_equation(const Equation& equation, const Schema& schema, const GetValue& get_value) {
    double sum = equation.intercept;
    for (const Term& term : equation.terms) {
        double value = get_value(term.column);
        if (!std::isfinite(value) || is_unseen(schema.inputs[term.column], value)) {
            value = term.fill;
        } else if (!term.levels.empty()) {
            value = std::binary_search(term.levels.begin(), term.levels.end(), value) ? 1 : 0;
        }
        sum += term.coefficient * value;
    }
    return std::clamp(sum, equation.low, equation.high);
}

}  // namespace clearwood

#pragma once

// The leaves of a tree and the rules of a rule set as uniform records, with their training statistics.

#include "core/function_ref.hpp"

#include <clearwood/describe.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace clearwood {

/// A non-owning view of a leaf or a rule.
struct RuleView {
    std::int32_t number;  ///< The node index or the 1-based rule number; 0 for the default rule.
    std::span<const Condition> conditions;
    const Output& output;
    const Output& root_output;  ///< The statistics of all training rows.
    const Equation* equation;
    std::int32_t label;
    double vote;  ///< `blank` unless the rule votes.
    bool is_default;
};

/// A numeric column of the rule table.
struct RuleMetric {
    std::string_view name;
    double RuleSummary::* value;
};

/// Visits each leaf that has training rows, or each rule and then the default rule.
void for_each_rule(const Member& member, const Model& model, FunctionRef<void(const RuleView&)> visit);

/// Computes `number` and the statistics of the summary. The other members keep their default values.
[[nodiscard]] RuleSummary compute_rule_metrics(const RuleView& rule, const Model& model);

/// Returns the metrics that apply to `model`, in output order.
[[nodiscard]] std::vector<RuleMetric> select_rule_metrics(const Model& model);

}  // namespace clearwood

#include "render/footnotes.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "model/condition_format.hpp"
#include "model/event_statistics.hpp"
#include "model/leaf_prediction.hpp"
#include "render/rule_summary.hpp"

#include <clearwood/describe.hpp>

#include <map>

namespace clearwood {
namespace {

constexpr std::string_view probability_footnote =
    "Percentages are the model's probabilities, which here differ from the class frequencies.";
constexpr std::string_view smoothing_footnote =
    "Leaf values are smoothed, so they differ from the training frequencies and means. Counts are exact.";

void add_marker_legends(std::vector<std::string_view>& legends, std::span<const Condition> conditions,
                        const Schema& schema) {
    for (const Condition& condition : conditions) {
        const DefaultMarker marker = get_default_marker(condition, schema.inputs[condition.column]);
        const std::string_view legend = marker == DefaultMarker::unseen ? "† Also matches unseen values."
                                                                        : "* Also matches missing and unseen values.";
        if (marker != DefaultMarker::none && !std::ranges::contains(legends, legend)) {
            legends.push_back(legend);
        }
    }
}

}  // namespace

std::vector<std::string_view> describe_default_markers(std::span<const Condition> conditions, const Schema& schema) {
    std::vector<std::string_view> legends;
    add_marker_legends(legends, conditions, schema);
    return legends;
}

std::vector<std::string_view> describe_default_markers(const Model& model) {
    std::vector<std::string_view> legends;
    for_each_rule(model.members.front(), model,
                  [&](const RuleView& rule) { add_marker_legends(legends, rule.conditions, model.schema); });
    return legends;
}

bool has_adjusted_probabilities(const Model& model) {
    const auto is_adjusted = [](const auto& node_or_rule) {
        return node_or_rule.output.weight > 0 && !node_or_rule.output.probabilities.empty();
    };
    return std::ranges::any_of(model.members, [&](const Member& member) {
        if (const auto* tree = std::get_if<Tree>(&member)) {
            return std::ranges::any_of(tree->nodes, is_adjusted);
        }
        const auto& rule_set = std::get<RuleSet>(member);
        return is_adjusted(rule_set.otherwise) || std::ranges::any_of(rule_set.rules, is_adjusted);
    });
}

std::string describe_leaf_values(const Model& model) {
    const auto* tree = std::get_if<Tree>(&model.members.front());
    std::string text(tree != nullptr && tree->is_smoothed ? smoothing_footnote : "");
    std::string priors;
    for (const auto& [name, prior] : model.options.priors) {
        append_with_separator(priors, ", ", format_text("{} {}", format_level(name), format_shortest(prior)));
    }
    if (!priors.empty()) {
        append_with_separator(
            text, "\n",
            format_text("Probabilities are adjusted to the priors ({}). Counts are those of training.", priors));
    }
    if (text.empty() && has_adjusted_probabilities(model)) {
        text = find_event_class(model) ? "The model predicts the probability, which here differs from the event rate."
                                       : probability_footnote;
    }
    return text;
}

std::string describe_decision_threshold(const Model& model) {
    if (!model.threshold) {
        return "";
    }
    const std::vector<std::string>& classes = model.schema.target.levels;
    const std::int32_t label = model.threshold->label;
    return format_text("Decision threshold: {} if its probability is at least {}, otherwise {}.",
                       format_level(classes[label]), format_shortest(model.threshold->probability),
                       classes.size() == 2 ? format_level(classes[1 - label]) : "the most probable other class");
}

std::string_view describe_rule_combination(const RuleSet& rule_set, const Model& model) {
    if (rule_set.combine == RuleSet::Combine::first) {
        return "The rules are ordered: the first matching rule gives the prediction.";
    }
    if (!model.schema.classifies()) {
        return "The rules are averaged: the prediction is the mean over the matching rules.";
    }
    if (has_soft_voting(model)) {
        return "The rules vote: the probabilities are the mean over the matching rules, weighted by their votes.";
    }
    return model.threshold
               ? "The rules vote: a class's probability is its fraction of the matching rules' votes."
               : "The rules vote: each matching rule adds its vote to its class, and the largest total wins.";
}

std::string_view describe_member_combination(const Model& model) {
    if (!model.schema.classifies()) {
        return "The prediction is the mean of the members' predictions.";
    }
    return has_soft_voting(model)
               ? "The members vote: the probabilities are the mean of the members' probabilities."
               : "The members vote: each votes for its predicted class, weighted by its probability of that class.";
}

std::string describe_missing_codes(const Model& model) {
    const std::vector<bool> is_used = used_columns(model);
    std::map<std::string, std::string> names_by_codes;
    for (std::size_t column = 0; column < is_used.size(); ++column) {
        const Field& field = model.schema.inputs[column];
        std::string codes;
        for (const std::string& code : field.missing_codes.strings) {
            append_with_separator(codes, ", ", format_level(code));
        }
        if (is_used[column] && !codes.empty()) {
            append_with_separator(names_by_codes[codes], ", ", escape_control_characters(field.name));
        }
    }
    std::string text;
    for (const auto& [codes, names] : names_by_codes) {
        append_with_separator(text, "; ", format_text("{} in {}", codes, names));
    }
    return text.empty() ? "" : format_text("Missing-value codes: {}.", text);
}

}  // namespace clearwood

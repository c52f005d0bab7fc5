#include "render/rule_summary.hpp"

#include "core/csv_field.hpp"
#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "model/event_statistics.hpp"
#include "model/leaf_prediction.hpp"
#include "model/output_statistics.hpp"
#include "model/write_json.hpp"
#include "render/json_members.hpp"

namespace clearwood {
namespace {

bool has_voting_rules(const Member& member, const Schema& schema) {
    const auto* rule_set = std::get_if<RuleSet>(&member);
    return rule_set != nullptr && rule_set->combine == RuleSet::Combine::all && schema.classifies();
}

bool uses_rule_probabilities(const Model& model) {
    return has_soft_voting(model) || !has_voting_rules(model.members.front(), model.schema);
}

/// Sets `matches_missing` and `matches_unseen`. A value must satisfy every condition on its column.
void add_default_matches(RuleSummary& summary, std::span<const Condition> conditions, const Schema& schema) {
    std::vector<Condition> merged_conditions;
    for (const Condition& condition : conditions) {
        merge_condition(merged_conditions,
                        {.column = condition.column, .missing = condition.missing, .unseen = condition.unseen});
    }
    for (const Condition& condition : merged_conditions) {
        const Field& field = schema.inputs[condition.column];
        if (condition.missing) {
            summary.matches_missing.push_back(field.name);
        }
        if (condition.unseen && field.has_levels()) {
            summary.matches_unseen.push_back(field.name);
        }
    }
}

void for_each_summary(const Model& model, FunctionRef<void(RuleSummary&&, const RuleView&)> visit) {
    const Schema& schema = model.schema;
    PathFormatter format_path(schema, {});
    for (std::int32_t member_index = 0; member_index < std::ssize(model.members); ++member_index) {
        for_each_rule(model.members[member_index], model, [&](const RuleView& rule) {
            RuleSummary summary = compute_rule_metrics(rule, model);
            summary.member = member_index + 1;
            summary.conditions = rule.is_default ? "otherwise" : format_path(rule.conditions);
            summary.prediction = schema.classifies()        ? schema.target.levels[rule.label]
                                 : rule.equation != nullptr ? format_equation(*rule.equation, schema)
                                                            : format_shortest(rule.output.mean);
            add_default_matches(summary, rule.conditions, schema);
            visit(std::move(summary), rule);
        });
    }
}

}  // namespace

void for_each_rule(const Member& member, const Model& model, FunctionRef<void(const RuleView&)> visit) {
    const auto visit_rule = [&](std::int32_t number, std::span<const Condition> conditions, double vote,
                                bool is_default) {
        const auto [output, equation, label] = get_output_view(member, number, model);
        visit({number, conditions, output, get_root_output(member), equation, label, vote, is_default});
    };
    if (const auto* tree = std::get_if<Tree>(&member)) {
        traverse_paths(*tree, model.schema, ConditionMode::with_fallback,
                       [&](std::int32_t index, std::span<const Condition> path) {
                           if (const Node& node = tree->nodes[index]; node.is_leaf() && node.output.weight > 0) {
                               visit_rule(index, path, blank, /*is_default=*/false);
                           }
                           return true;
                       });
        return;
    }
    for (std::int32_t number = 0; const Rule& rule : std::get<RuleSet>(member).rules) {
        visit_rule(++number, rule.conditions, has_voting_rules(member, model.schema) ? rule.vote : blank,
                   /*is_default=*/false);
    }
    visit_rule(0, {}, blank, /*is_default=*/true);
}

RuleSummary compute_rule_metrics(const RuleView& rule, const Model& model) {
    const auto divide = [](double numerator, double denominator) {
        return denominator > 0 ? numerator / denominator : blank;
    };
    const Output& output = rule.output;
    RuleSummary summary{.number = rule.number,
                        .rows = output.weight,
                        .support = divide(output.weight, rule.root_output.weight),
                        .vote = rule.vote};
    if (const std::optional<std::size_t> event_class = find_event_class(model)) {
        const EventStatistics statistics = compute_event_statistics(output, rule.root_output, *event_class);
        summary.events = statistics.events;
        summary.event_rate = statistics.event_rate;
        summary.probability = !uses_rule_probabilities(model) ? blank : output.probability(*event_class);
    }
    if (model.schema.classifies()) {
        summary.confidence = divide(output.counts[rule.label], output.weight);
        summary.lift = divide(summary.confidence, divide(rule.root_output.counts[rule.label], rule.root_output.weight));
    } else {
        summary.mean = output.mean;
        summary.deviation = compute_standard_deviation(output);
        summary.lift = divide(output.mean, rule.root_output.mean);
    }
    return summary;
}

std::vector<RuleMetric> select_rule_metrics(const Model& model) {
    std::vector<RuleMetric> metrics{{"rows", &RuleSummary::rows}, {"support", &RuleSummary::support}};
    if (model.schema.classifies()) {
        metrics.push_back({"confidence", &RuleSummary::confidence});
    } else {
        metrics.push_back({"mean", &RuleSummary::mean});
        metrics.push_back({"sd", &RuleSummary::deviation});
    }
    metrics.push_back({"lift", &RuleSummary::lift});
    if (has_voting_rules(model.members.front(), model.schema)) {
        metrics.push_back({"vote", &RuleSummary::vote});
    }
    if (find_event_class(model)) {
        metrics.insert(metrics.end(), {{"events", &RuleSummary::events}, {"event_rate", &RuleSummary::event_rate}});
        if (uses_rule_probabilities(model)) {
            metrics.push_back({"probability", &RuleSummary::probability});
        }
    }
    return metrics;
}

std::vector<RuleSummary> to_rules(const Model& model) {
    std::vector<RuleSummary> rules;
    for_each_summary(model, [&](RuleSummary&& summary, const RuleView&) { rules.push_back(std::move(summary)); });
    return rules;
}

std::string rules_to_csv(const Model& model, bool raw) {
    const bool is_ensemble = model.members.size() > 1;
    const std::vector<RuleMetric> metrics = select_rule_metrics(model);
    std::string csv = is_ensemble ? "member,rule,conditions,prediction" : "rule,conditions,prediction";
    for (const RuleMetric& metric : metrics) {
        csv.append(",").append(metric.name);
    }
    csv += ",matches_missing,matches_unseen";
    for_each_summary(model, [&](RuleSummary&& summary, const RuleView&) {
        csv += format_text("\n{}{},{},{}", is_ensemble ? format_text("{},", summary.member) : "", summary.number,
                           format_csv_field(summary.conditions, raw), format_csv_field(summary.prediction, raw));
        for (const RuleMetric& metric : metrics) {
            csv.append(",").append(std::isnan(summary.*metric.value) ? "" : format_shortest(summary.*metric.value));
        }
        for (const auto* names : {&summary.matches_missing, &summary.matches_unseen}) {
            csv.append(",").append(names->empty() ? "" : format_csv_field(join_strings(*names), raw));
        }
    });
    return csv + '\n';
}

std::string rules_to_json(const Model& model) {
    const std::vector<RuleMetric> metrics = select_rule_metrics(model);
    JsonWriter json;

    json.open('[');
    for_each_summary(model, [&](RuleSummary&& summary, const RuleView& rule) {
        write_json_members(json.start_line().open('{'), {{"member", summary.member}, {"rule", summary.number}});
        json.write_key("conditions").write_string(summary.conditions).write_key("prediction");
        if (model.schema.classifies() || rule.equation != nullptr) {
            json.write_string(summary.prediction);
        } else {
            json.write_number(summary.mean);
        }
        for (const RuleMetric& metric : metrics) {
            json.write_key(metric.name).write_number(summary.*metric.value);
        }
        write_json_members(json,
                           {{"matches_missing", summary.matches_missing}, {"matches_unseen", summary.matches_unseen}});
        json.write_key("tests").write_array(
            rule.conditions, [&](const Condition& condition) { write_json(json, condition, model.schema); });
        if (rule.equation != nullptr) {
            write_json(json.write_key("equation"), *rule.equation, model.schema);
        }
        json.close('}');
    });
    return json.start_line().close(']').finish();
}

}  // namespace clearwood

#include "model/write_json.hpp"

#include "core/file_io.hpp"
#include "model/significance_format.hpp"

#include <clearwood/model_file.hpp>
#include <clearwood/option_table.hpp>

namespace clearwood {
namespace {

void write_unless_default(JsonWriter& json, std::string_view key, double value, double default_value) {
    if (value != default_value) {
        json.write_key(key).write_number(value);
    }
}

template <class T>
void write_unless_empty(JsonWriter& json, std::string_view key, const std::vector<T>& values) {
    if (!values.empty()) {
        json.write_key(key).write_number_array(values);
    }
}

void write_unless_empty(JsonWriter& json, std::string_view key, const std::vector<std::string>& values) {
    if (!values.empty()) {
        json.write_key(key).write_array(values, [&](const std::string& value) { json.write_string(value); });
    }
}

void write_column_and_levels(JsonWriter& json, const Field& field, const std::vector<std::int32_t>& levels) {
    json.write_key("column").write_string(field.name);
    if (!levels.empty()) {
        json.write_key("levels").write_array(levels,
                                             [&](std::int32_t level) { json.write_string(field.levels[level]); });
    }
}

void write_field(JsonWriter& json, const Field& field) {
    json.open('{').write_key("name").write_string(field.name).write_key("kind").write_string(name_of(field.kind));
    if (field.has_levels()) {
        json.write_key("levels").write_array(field.levels, [&](const std::string& level) { json.write_string(level); });
    }
    if (field.notation.decimal != '.') {
        json.write_key("decimal").write_string({&field.notation.decimal, 1});
    }
    if (!field.notation.date_format.empty()) {
        json.write_key("date_format").write_string(field.notation.date_format);
    }
    if (!field.notation.unit) {
        json.write_key("unit").write_literal("null");
    } else if (!field.notation.unit->empty()) {
        json.write_key("unit").write_string(*field.notation.unit);
    }
    write_unless_empty(json, "na_values", field.missing_codes.strings);
    write_unless_empty(json, "na_numbers", field.missing_codes.numbers);
    if (!field.missing_codes.ranges.empty()) {
        json.write_key("na_ranges").write_array(field.missing_codes.ranges, [&](const auto& range) {
            write_unless_default(json.open('{'), "low", range.first, -infinity);
            write_unless_default(json, "high", range.second, infinity);
            json.close('}');
        });
    }
    json.close('}');
}

template <class Map>
void write_number_map(JsonWriter& json, const Map& numbers) {
    json.open('{');
    for (const auto& [name, number] : numbers) {
        json.write_key(name).write_number(number);
    }
    json.close('}');
}

void write_option_value(JsonWriter& json, const OptionValue& value) {
    if (const auto* choice = std::get_if<std::string>(&value)) {
        json.write_string(*choice);
    } else if (const auto* number = std::get_if<double>(&value)) {
        json.write_number(*number);
    } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        json.write_literal(std::to_string(*integer));
    } else if (const auto* boolean = std::get_if<bool>(&value)) {
        json.write_literal(*boolean ? "true" : "false");
    } else if (const auto* weights = std::get_if<ClassWeights>(&value)) {
        write_number_map(json, *weights);
    } else if (const auto* directions = std::get_if<MonotonicDirections>(&value)) {
        write_number_map(json, *directions);
    } else if (const auto* names = std::get_if<ColumnNames>(&value)) {
        json.write_array(*names, [&](const std::string& name) { json.write_string(name); });
    } else if (const auto* costs = std::get_if<Costs>(&value)) {
        json.write_array(*costs, [&](const auto& cost) {
            json.open('{')
                .write_key("true")
                .write_string(cost.first.first)
                .write_key("predicted")
                .write_string(cost.first.second);
            json.write_key("cost").write_number(cost.second).close('}');
        });
    } else {
        json.write_literal("null");
    }
}

void write_options(JsonWriter& json, const Options& options) {
    json.open('{');
    for (const OptionInfo& option : option_table()) {
        if (option.saved && (option.name == "learner" || !is_default(options, option))) {
            write_option_value(json.write_key(option.name), get_option(options, option));
        }
    }
    json.close('}');
}

void write_training_columns(JsonWriter& json, const Schema& schema) {
    if (schema.weight_column.empty() && schema.group_column.empty() && schema.time_column.empty()) {
        return;
    }
    json.start_line().write_key("training_columns").open('{');
    for (const auto& [key, name] : training_column_fields) {
        if (!(schema.*name).empty()) {
            json.write_key(key).write_string(schema.*name);
        }
    }
    json.close('}');
}

// The `write_*_fields` functions write into an object that the caller has opened.

void write_test_fields(JsonWriter& json, const Test& test, const Schema& schema) {
    write_column_and_levels(json, schema.inputs[test.column], test.levels);
    write_unless_empty(json, "cuts", test.cuts);
    write_unless_empty(json, "branches", test.branches);
    write_unless_default(json, "missing", test.missing, undecided);
}

void write_output_fields(JsonWriter& json, const Output& output, const Schema& schema) {
    json.write_key("weight").write_number(output.weight);
    write_unless_empty(json, "counts", output.counts);
    write_unless_empty(json, "probabilities", output.probabilities);
    write_unless_default(json, "mean", output.mean, schema.classifies() ? 0 : blank);
    write_unless_default(json, "deviance", output.deviance, 0);
}

void write_split(JsonWriter& json, const Split& split, const Schema& schema) {
    write_test_fields(json.open('{'), split.test, schema);
    write_unless_default(json, "arity", split.arity, 2);
    write_unless_default(json, "fallback", split.fallback, undecided);
    write_unless_default(json, "gain", split.gain, 0);
    if (const auto& significance = split.significance) {
        json.write_key("significance").open('{');
        json.write_key("statistic").write_string(statistic_names.at(static_cast<std::size_t>(significance->statistic)));
        json.write_key("value").write_number(significance->value).write_key("df").write_number(significance->df);
        write_unless_default(json, "residual_df", significance->residual_df, 0);
        json.write_key("log_p").write_number(significance->log_p).close('}');
    }
    if (split.band) {
        json.write_key("band")
            .open('{')
            .write_key("low")
            .write_number(split.band->low)
            .write_key("high")
            .write_number(split.band->high)
            .close('}');
    }
    if (!split.surrogates.empty()) {
        json.write_key("surrogates").write_array(split.surrogates, [&](const Surrogate& surrogate) {
            write_test_fields(json.open('{'), surrogate.test, schema);
            json.write_key("agreement")
                .write_number(surrogate.agreement)
                .write_key("adjusted")
                .write_number(surrogate.adjusted)
                .close('}');
        });
    }
    json.close('}');
}

void write_member_fields(JsonWriter& json, const Tree& tree, const Schema& schema) {
    if (tree.is_smoothed) {
        json.write_key("smoothed").write_literal("true");
    }
    json.write_key("nodes").write_multiline_array(tree.nodes, [&](const Node& node) {
        json.open('{').write_key("node").write_number(static_cast<double>(&node - tree.nodes.data()));
        write_output_fields(json, node.output, schema);
        if (!node.is_leaf()) {
            json.write_key("first_child").write_number(node.first_child);
            write_split(json.write_key("split"), tree.split_of(node), schema);
        }
        if (node.equation >= 0) {
            write_json(json.write_key("equation"), tree.equations[node.equation], schema);
        }
        json.close('}');
    });
}

void write_rule(JsonWriter& json, const Rule& rule, const Schema& schema) {
    json.open('{');
    if (!rule.conditions.empty()) {
        json.write_key("conditions").write_array(rule.conditions, [&](const Condition& condition) {
            write_json(json, condition, schema);
        });
    }
    if (schema.classifies()) {
        json.write_key("class").write_string(schema.target.levels[rule.label]);
    }
    write_unless_default(json, "vote", rule.vote, 0);
    write_output_fields(json, rule.output, schema);
    if (rule.equation) {
        write_json(json.write_key("equation"), *rule.equation, schema);
    }
    json.close('}');
}

void write_member_fields(JsonWriter& json, const RuleSet& rule_set, const Schema& schema) {
    json.write_key("combine").write_string(rule_set.combine == RuleSet::Combine::first ? "first" : "all");
    write_output_fields(json.write_key("overall").open('{'), rule_set.overall, schema);
    json.close('}').write_key("rules").write_multiline_array(rule_set.rules,
                                                             [&](const Rule& rule) { write_rule(json, rule, schema); });
    write_rule(json.write_key("otherwise"), rule_set.otherwise, schema);
}

}  // namespace

void write_json(JsonWriter& json, const Condition& condition, const Schema& schema) {
    write_column_and_levels(json.open('{'), schema.inputs[condition.column], condition.levels);
    write_unless_default(json, "above", condition.low, -infinity);
    write_unless_default(json, "at_most", condition.high, infinity);
    if (!condition.known) {
        json.write_key("known").write_literal("false");
    }
    if (condition.missing) {
        json.write_key("missing").write_literal("true");
    }
    if (condition.missing_by_default) {
        json.write_key("missing_by_default").write_literal("true");
    }
    if (condition.unseen) {
        json.write_key("unseen").write_literal("true");
    }
    json.close('}');
}

void write_json(JsonWriter& json, const Equation& equation, const Schema& schema) {
    json.open('{').write_key("intercept").write_number(equation.intercept);
    json.write_key("terms").write_array(equation.terms, [&](const Term& term) {
        write_column_and_levels(json.open('{'), schema.inputs[term.column], term.levels);
        json.write_key("coefficient").write_number(term.coefficient).write_key("fill").write_number(term.fill);
        write_unless_default(json, "explained", term.explained, 0);
        json.close('}');
    });
    write_unless_default(json, "low", equation.low, -infinity);
    write_unless_default(json, "high", equation.high, infinity);
    json.close('}');
}

void write_pruning_step(JsonWriter& json, const PruningStep& step) {
    json.open('{').write_key("leaves").write_number(step.leaves).write_key("ccp_alpha").write_number(step.alpha);
    json.write_key("training_loss")
        .write_number(step.training_loss)
        .write_key("held_out_loss")
        .write_number(step.held_out_loss);
    json.write_key("standard_error")
        .write_number(step.standard_error)
        .write_key("chosen")
        .write_literal(step.chosen ? "true" : "false");
    json.close('}');
}

std::string to_json(const Model& model) {
    validate(model);
    JsonWriter json;
    json.open('{')
        .start_line()
        .write_key("format")
        .write_string(model_format_name)
        .start_line()
        .write_key("version")
        .write_number(model_format_version);
    write_options(json.start_line().write_key("options"), model.options);
    write_field(json.start_line().write_key("target"), model.schema.target);
    json.start_line().write_key("inputs").write_multiline_array(model.schema.inputs,
                                                                [&](const Field& field) { write_field(json, field); });
    if (!model.schema.feature_names.empty()) {
        write_unless_empty(json.start_line(), "feature_names", model.schema.feature_names);
    }
    if (!model.schema.has_feature_names) {
        json.start_line().write_key("has_feature_names").write_literal("false");
    }
    if (!model.schema.label_type.empty()) {
        json.start_line().write_key("label_type").write_string(model.schema.label_type);
    }
    write_training_columns(json, model.schema);
    if (!model.costs.empty()) {
        json.start_line().write_key("costs").write_number_array(model.costs);
    }
    if (model.threshold) {
        json.start_line().write_key("threshold").open('{');
        json.write_key("class").write_string(model.schema.target.levels[model.threshold->label]);
        json.write_key("probability").write_number(model.threshold->probability).close('}');
    }
    json.start_line().write_key("members").write_multiline_array(model.members, [&](const Member& member) {
        std::visit([&](const auto& submodel) { write_member_fields(json.open('{'), submodel, model.schema); }, member);
        json.close('}');
    });
    if (!model.pruning.empty()) {
        json.start_line().write_key("pruning").write_multiline_array(
            model.pruning, [&](const PruningStep& step) { write_pruning_step(json, step); });
    }
    if (!model.edits.empty()) {
        json.start_line().write_key("edits").write_multiline_array(
            model.edits, [&](const std::string& edit) { json.write_string(edit); });
    }
    return json.start_line().close('}').finish();
}

void save(const Model& model, const std::string& path) {
    write_file(path, to_json(model));
}

}  // namespace clearwood

#include "export/pmml_elements.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "export/formats.hpp"
#include "export/missing_values.hpp"
#include "model/conditions.hpp"

#include <cfloat>

namespace clearwood {
namespace {

using Op = Predicate::Op;

/// Formats a numeric attribute. JPMML would truncate an integer literal to 32 bits, so a larger one gets a fraction.
std::string format_pmml_number(double value) {
    const std::string text = format_shortest(value);
    return std::abs(value) > INT32_MAX && text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// Formats the values of `field` that are missing: the empty string or NaN, and its missing-value codes.
std::vector<std::string> format_missing_values(const Field& field) {
    std::vector<std::string> values{field.has_levels() ? "" : "NaN"};
    if (field.has_levels()) {
        values.append_range(list_missing_levels(field.missing_codes));
    } else {
        for (const double code : list_missing_numbers(field.missing_codes)) {
            values.push_back(std::isfinite(code) ? format_shortest(code) : code < 0 ? "-INF" : "INF");
        }
    }
    return values;
}

/// PMML has no missing intervals, so the gaps between `missing_ranges` are valid, and an invalid value is missing.
void write_valid_intervals(XmlWriter& xml, std::vector<std::pair<double, double>> missing_ranges) {
    if (missing_ranges.empty()) {
        return;
    }
    missing_ranges.emplace_back(infinity, infinity);
    std::ranges::sort(missing_ranges);
    for (double gap_start = -infinity; const auto& [low, high] : missing_ranges) {
        if (gap_start < low) {
            xml.write_element("Interval", {{"closure", "openOpen"},
                                           {"leftMargin", format_pmml_number(gap_start), std::isfinite(gap_start)},
                                           {"rightMargin", format_pmml_number(low), std::isfinite(low)}});
        }
        gap_start = std::max(gap_start, high);
    }
}

void write_membership_predicate(XmlWriter& xml, const Predicate& predicate, const Field& field) {
    const bool is_in = predicate.op == Op::in;
    // PMML consumers disagree on how these characters are escaped in an Array.
    const bool needs_escaping = std::ranges::any_of(predicate.levels, [&](std::int32_t level) {
        return field.levels[level].find_first_of("\"\\\t\r\n") != std::string::npos;
    });
    const bool has_multiple_levels = predicate.levels.size() > 1;
    if (has_multiple_levels && !needs_escaping) {
        std::string array;
        for (const std::int32_t level : predicate.levels) {
            array += format_text("{}\"{}\"", array.empty() ? "" : " ", field.levels[level]);
        }
        xml.open_element("SimpleSetPredicate",
                         {{"field", field.name}, {"booleanOperator", is_in ? "isIn" : "isNotIn"}});
        xml.write_element("Array", {{"type", "string"}}, array).close_element();
        return;
    }
    if (has_multiple_levels) {
        xml.open_element("CompoundPredicate", {{"booleanOperator", is_in ? "or" : "and"}});
    }
    for (const std::int32_t level : predicate.levels) {
        xml.write_element(
            "SimplePredicate",
            {{"field", field.name}, {"operator", is_in ? "equal" : "notEqual"}, {"value", field.levels[level]}});
    }
    xml.close_element(has_multiple_levels ? 1 : 0);
}

std::string format_pmml_score(const IrNode& leaf, const Schema& schema) {
    return schema.classifies() ? schema.target.levels[leaf.label] : format_shortest(leaf.values.front());
}

void write_distribution(XmlWriter& xml, const IrNode& leaf, const Schema& schema) {
    for (std::size_t label = 0; label < schema.classes(); ++label) {
        const std::string probability = format_shortest(leaf.values[label]);
        xml.write_element(
            "ScoreDistribution",
            {{"value", schema.target.levels[label]}, {"recordCount", probability}, {"probability", probability}});
    }
}

/// Opens an "if" function and writes its first two arguments: the test that `field` is in `levels`, and `true_value`.
void open_membership_if(XmlWriter& xml, const Field& field, const std::vector<std::int32_t>& levels,
                        double true_value) {
    open_functions(xml, {"if", "isIn"});
    write_field_reference(xml, field.name);
    for (const std::int32_t level : levels) {
        write_constant(xml, field.levels[level]);
    }
    write_constant(xml.close_element(), true_value);
}

void write_numeric_regressor(XmlWriter& xml, const Term& term, const Field& field) {
    const auto write_value = [&] {
        xml.write_element("FieldRef", {{"field", field.name}, {"mapMissingTo", format_shortest(term.fill)}});
    };
    open_functions(xml, {"if", "lessOrEqual", "abs"});
    write_value();
    write_constant(xml.close_element(), DBL_MAX).close_element();
    write_value();
    write_constant(xml, term.fill).close_element();
}

void write_indicator_regressor(XmlWriter& xml, const Term& term, const Field& field) {
    open_functions(xml, {"if", "isMissing"});
    write_field_reference(xml, field.name).close_element();
    write_constant(xml, term.fill);
    open_membership_if(xml, field, term.levels, 1);
    const std::vector<std::int32_t> other_levels = get_complement_levels(term.levels, field);
    if (!other_levels.empty()) {
        open_membership_if(xml, field, other_levels, 0);
    }
    write_constant(xml, term.fill).close_element(other_levels.empty() ? 2 : 3);
}

}  // namespace

void open_field(XmlWriter& xml, std::string_view element, const std::string& name, PmmlType type,
                std::string_view feature, std::optional<std::string_view> value) {
    xml.open_element(element, {{"name", name},
                               {"optype", type == PmmlType::string ? "categorical" : "continuous"},
                               {"dataType", type == PmmlType::string ? "string" : "double"},
                               {"feature", feature, !feature.empty()},
                               {"value", value.value_or(""), value.has_value()}});
}

void open_functions(XmlWriter& xml, std::initializer_list<std::string_view> functions) {
    for (const std::string_view function : functions) {
        xml.open_element("Apply", {{"function", function}});
    }
}

XmlWriter& write_field_reference(XmlWriter& xml, const std::string& name) {
    return xml.write_element("FieldRef", {{"field", name}});
}

XmlWriter& write_constant(XmlWriter& xml, double value) {
    return xml.write_element("Constant", {{"dataType", "double"}}, format_shortest(value));
}

XmlWriter& write_constant(XmlWriter& xml, const std::string& value) {
    return xml.write_element("Constant", {{"dataType", "string"}}, value);
}

// Input fields list no valid levels, so that an unseen level is not treated as invalid.
void write_data_dictionary(XmlWriter& xml, const Model& model) {
    xml.open_element("DataDictionary");
    for (const std::int32_t column : get_used_input_indices(model)) {
        const Field& field = model.schema.inputs[column];
        open_field(xml, "DataField", field.name, field.has_levels() ? PmmlType::string : PmmlType::number);
        write_valid_intervals(xml, field.missing_codes.ranges);
        for (const std::string& value : format_missing_values(field)) {
            xml.write_element("Value", {{"value", value}, {"property", "missing"}});
        }
        xml.close_element();
    }
    open_field(xml, "DataField", model.schema.target.name,
               model.schema.classifies() ? PmmlType::string : PmmlType::number);
    for (const std::string& label : model.schema.target.levels) {
        xml.write_element("Value", {{"value", label}});
    }
    xml.close_element(2);
}

void write_predicate(XmlWriter& xml, const Predicate& predicate, const Schema& schema) {
    if (predicate.is_compound() && predicate.operands.empty()) {
        xml.write_element(predicate.is_always_false() ? "False" : "True");
    } else if (predicate.is_compound()) {
        xml.open_element("CompoundPredicate", {{"booleanOperator", predicate.op == Op::all ? "and" : "or"}});
        for (const Predicate& operand : predicate.operands) {
            write_predicate(xml, operand, schema);
        }
        xml.close_element();
    } else if (const Field& field = schema.inputs[predicate.column]; !predicate.levels.empty()) {
        write_membership_predicate(xml, predicate, field);
    } else if (predicate.op == Op::missing || predicate.op == Op::not_missing) {
        xml.write_element(
            "SimplePredicate",
            {{"field", field.name}, {"operator", predicate.op == Op::not_missing ? "isNotMissing" : "isMissing"}});
    } else {
        const auto [comparator, bound] = get_comparison(predicate);
        const std::string name = format_text("{}{}", comparator.starts_with('<') ? "less" : "greater",
                                             comparator.ends_with('=') ? "OrEqual" : "Than");
        xml.write_element("SimplePredicate",
                          {{"field", field.name}, {"operator", name}, {"value", format_shortest(bound)}});
    }
}

// PMML selects the first child whose predicate is true, so the subtree of the last edge is written as further siblings.
// This bounds the XML nesting and the recursion depth by `IrNode::nesting_depth`.
void write_nodes(XmlWriter& xml, const IrMember& ir_member, std::int32_t root_index, const Schema& schema) {
    const auto write_node = [&](const auto& self, const Predicate& predicate, std::int32_t index) -> void {
        const IrNode& node = ir_member.nodes[index];
        const std::string score = node.is_leaf() ? format_pmml_score(node, schema) : "";
        xml.open_element("Node", {{"id", std::to_string(index)}, {"score", score, node.is_leaf()}});
        write_predicate(xml, predicate, schema);
        if (node.is_leaf()) {
            write_distribution(xml, node, schema);
        } else {
            for (; !ir_member.nodes[index].is_leaf(); index = ir_member.nodes[index].edges.back().child_index) {
                for (const IrEdge& edge : ir_member.nodes[index].get_tested_edges()) {
                    self(self, edge.predicate, edge.child_index);
                }
            }
            self(self, {}, index);
        }
        xml.close_element();
    };
    write_node(write_node, {}, root_index);
}

void write_rule_list(XmlWriter& xml, const IrMember& ir_member, const Schema& schema) {
    xml.open_element("RuleSet").write_element("RuleSelectionMethod", {{"criterion", "firstHit"}});
    for (const IrEdge& edge : ir_member.nodes[ir_member.root_index].edges) {
        const IrNode& leaf = ir_member.nodes[edge.child_index];
        xml.open_element("SimpleRule", {{"id", std::to_string(edge.child_index)},
                                        {"score", format_pmml_score(leaf, schema)},
                                        {"confidence", format_shortest(leaf.values[leaf.label])}});
        write_predicate(xml, edge.predicate, schema);
        write_distribution(xml, leaf, schema);
        xml.close_element();
    }
    xml.close_element();
}

void write_equation(XmlWriter& xml, const Equation& equation, const Schema& schema) {
    std::vector<std::pair<std::string, double>> predictors;
    xml.open_element("LocalTransformations");
    for (const Term& term : equation.terms) {
        predictors.emplace_back(make_unique_name(format_text("term_{}", predictors.size() + 1), schema),
                                term.coefficient);
        open_field(xml, "DerivedField", predictors.back().first, PmmlType::number);
        (term.levels.empty() ? write_numeric_regressor : write_indicator_regressor)(xml, term,
                                                                                    schema.inputs[term.column]);
        xml.close_element();
    }
    // PMML consumers may ignore the bounds of a `Target` inside a segment, so a bounded equation is written as an
    // expression.
    const bool is_bounded = equation.low > -infinity || equation.high < infinity;
    if (is_bounded) {
        const std::string clipped_field = make_unique_name("clipped", schema);
        open_field(xml, "DerivedField", clipped_field, PmmlType::number);
        open_functions(xml, {"min", "max", "sum"});
        write_constant(xml, 0);  // "sum" requires at least two arguments.
        write_constant(xml, equation.intercept);
        for (const auto& [name, coefficient] : predictors) {
            open_functions(xml, {"*"});
            write_field_reference(xml, name);
            write_constant(xml, coefficient).close_element();
        }
        xml.close_element();
        write_constant(xml, std::max(equation.low, -DBL_MAX)).close_element();
        write_constant(xml, std::min(equation.high, DBL_MAX)).close_element(2);
        predictors = {{clipped_field, 1}};
    }
    xml.close_element().open_element("RegressionTable",
                                     {{"intercept", format_pmml_number(is_bounded ? 0 : equation.intercept)}});
    for (const auto& [name, coefficient] : predictors) {
        xml.write_element("NumericPredictor", {{"name", name}, {"coefficient", format_pmml_number(coefficient)}});
    }
    xml.close_element();
}

}  // namespace clearwood

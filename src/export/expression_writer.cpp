#include "export/expression_writer.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "model/conditions.hpp"

#include <ranges>

namespace clearwood {

std::string join_operands(std::vector<std::string> operands, std::string_view infix_operator) {
    constexpr std::size_t max_chain_length = 48;
    while (operands.size() > max_chain_length) {
        std::vector<std::string> groups;
        for (const auto group : std::views::chunk(operands, max_chain_length)) {
            groups.push_back('(' + join_strings({std::from_range, group}, infix_operator) + ')');
        }
        operands = std::move(groups);
    }
    return join_strings(operands, infix_operator);
}

std::string ExpressionWriter::format_number(double value) const {
    return format_shortest(value);
}

std::string ExpressionWriter::format_finite_test(const std::string& value) const {
    return format_text("isfinite({})", value);
}

std::vector<std::string> ExpressionWriter::get_level_names(const Predicate& predicate) const {
    const Field& field = schema_.inputs[predicate.column];
    return {std::from_range,
            std::views::transform(predicate.levels, [&](std::int32_t level) { return field.levels[level]; })};
}

std::string ExpressionWriter::format_predicate(const Predicate& predicate) {
    if (!predicate.is_compound()) {
        return format_comparison(predicate);
    }
    const bool is_conjunction = predicate.op == Predicate::Op::all;
    std::vector<std::string> operands;
    operands.reserve(predicate.operands.size());
    for (const Predicate& operand : predicate.operands) {
        operands.push_back(format_operand(operand));
    }
    return operands.empty()
               ? std::string(is_conjunction ? keywords_.true_literal : keywords_.false_literal)
               : join_operands(std::move(operands), is_conjunction ? keywords_.and_operator : keywords_.or_operator);
}

std::string ExpressionWriter::format_operand(const Predicate& predicate) {
    return predicate.operands.empty() ? format_predicate(predicate) : '(' + format_predicate(predicate) + ')';
}

std::string ExpressionWriter::format_edge_fraction(const IrEdge& edge) {
    std::string expression = format_number(edge.fraction);
    for (const IrRamp& ramp : edge.ramps) {
        const std::string ramp_expression = format_text("{} + ({} - {}) / {}", format_number(ramp.base_fraction),
                                                        format_numeric_column(ramp.predicate.column),
                                                        format_number(ramp.origin), format_number(ramp.width));
        expression = format_conditional(format_comparison(ramp.predicate), ramp_expression, expression);
    }
    return expression;
}

std::string ExpressionWriter::format_linear_expression(const Equation& equation) {
    using Op = Predicate::Op;
    std::vector<std::string> terms{format_number(equation.intercept)};
    for (const Term& term : equation.terms) {
        const std::string coefficient = format_number(term.coefficient);
        std::string fallback_value = format_number(term.coefficient * term.fill);
        if (term.levels.empty()) {
            const std::string value = format_numeric_column(term.column);
            terms.push_back(format_conditional(format_finite_test(value), format_text("{} * {}", coefficient, value),
                                               fallback_value));
            continue;
        }
        const auto format_membership = [&](const std::vector<std::int32_t>& levels) {
            return format_comparison({.op = Op::in, .column = term.column, .levels = levels});
        };
        if (const auto other_levels = get_complement_levels(term.levels, schema_.inputs[term.column]);
            !other_levels.empty() && term.fill != 0) {
            fallback_value = format_conditional(format_membership(other_levels), format_number(0), fallback_value);
        }
        terms.push_back(format_conditional(format_membership(term.levels), coefficient, fallback_value));
    }
    const std::string sum = join_operands(std::move(terms), " + ");
    return equation.low == -infinity && equation.high == infinity ? sum : format_clip(sum, equation.low, equation.high);
}

}  // namespace clearwood

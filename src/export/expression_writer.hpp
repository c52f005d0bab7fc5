#pragma once

#include "core/text.hpp"
#include "export/ir.hpp"

#include <string>
#include <vector>

namespace clearwood {

/// Joins `operands` with `infix_operator`, as in `a + b + c`. A long chain is parenthesized in groups, because parsers
/// limit the depth of an expression.
[[nodiscard]] std::string join_operands(std::vector<std::string> operands, std::string_view infix_operator);

/// Formats predicates and equations as infix expressions. A subclass supplies the syntax of the target language.
class ExpressionWriter {
public:
    ExpressionWriter(const ExpressionWriter&) = delete;
    ExpressionWriter& operator=(const ExpressionWriter&) = delete;
    virtual ~ExpressionWriter() = default;

    [[nodiscard]] std::string format_predicate(const Predicate& predicate);
    /// As `format_predicate`, but parenthesized if `predicate` has operands.
    [[nodiscard]] std::string format_operand(const Predicate& predicate);
    [[nodiscard]] std::string format_linear_expression(const Equation& equation);
    /// Formats the fraction of a fractionally routed row that follows `edge`.
    [[nodiscard]] std::string format_edge_fraction(const IrEdge& edge);
    [[nodiscard]] virtual std::string format_number(double value) const;

protected:
    struct Keywords {
        std::string_view and_operator, or_operator, true_literal, false_literal;
    };

    ExpressionWriter(const Schema& schema, Keywords keywords) : schema_(schema), keywords_(keywords) {}

    /// `predicate` tests one column; it is not compound.
    virtual std::string format_comparison(const Predicate& predicate) = 0;
    /// Formats the value of `column` as a number; a date becomes seconds since 1970.
    virtual std::string format_numeric_column(std::int32_t column) = 0;
    /// Formats a condition that is false if the number `value` is missing or infinite.
    [[nodiscard]] virtual std::string format_finite_test(const std::string& value) const;
    [[nodiscard]] virtual std::string format_conditional(const std::string& condition, const std::string& true_value,
                                                         const std::string& false_value) const = 0;
    /// Formats `value` clipped to [`low`, `high`]. One bound may be infinite.
    virtual std::string format_clip(const std::string& value, double low, double high) = 0;

    /// Returns the names of `predicate.levels`.
    [[nodiscard]] std::vector<std::string> get_level_names(const Predicate& predicate) const;

    const Schema& schema_;

private:
    Keywords keywords_;
};

}  // namespace clearwood

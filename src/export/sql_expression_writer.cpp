#include "export/sql_expression_writer.hpp"

#include "core/text.hpp"
#include "export/formats.hpp"

#include <ranges>
#include <utility>

namespace clearwood {
namespace {

// DuckDB plans a join for each IN list of five or more levels, and takes minutes on thousands of joins. After the first
// `max_long_list_count` long lists, each list is therefore split into short ones.
constexpr std::size_t max_short_list_size = 4;
constexpr std::size_t max_long_list_count = 64;

/// Converts `column` to seconds since 1970 by parsing its ISO 8601 string, because SQLite, DuckDB and PostgreSQL have
/// no date function in common. The formula starts each year in March, which puts the leap day last. `(y - y % n) / n`
/// is an exact floor division in all three engines.
std::string format_portable_epoch_seconds(const std::string& column) {
    const std::string date_string = format_text("CAST({} AS TEXT)", column);
    const auto format_date_field = [&](int start, int length) {
        return format_text("CAST('0' || SUBSTR({}, {}, {}) AS INTEGER)", date_string, start, length);
    };
    const std::string year =
        format_text("({} - CASE WHEN {} < 3 THEN 1 ELSE 0 END)", format_date_field(1, 4), format_date_field(6, 2));
    const std::string month_days = format_text("(153 * (({} + 9) % 12) + 2)", format_date_field(6, 2));
    const auto format_floor_division = [](const std::string& value, int divisor) {
        return format_text("({0} - {0} % {1}) / {1}", value, divisor);
    };
    return format_text(
        "CAST(365 * {} + {} - {} + {} + {} + {} - 719469 AS DOUBLE PRECISION) * 86400 + {} * 3600 + {} * 60"
        " + CAST('0' || SUBSTR({}, 18) AS DOUBLE PRECISION)",
        year, format_floor_division(year, 4), format_floor_division(year, 100), format_floor_division(year, 400),
        format_floor_division(month_days, 5), format_date_field(9, 2), format_date_field(12, 2),
        format_date_field(15, 2), date_string);
}

}  // namespace

SqlExpressionWriter::SqlExpressionWriter(const Schema& schema, const SqlDialect& dialect)
    : ExpressionWriter(schema, {" AND ", " OR ", "1 = 1", "1 = 0"}), dialect_(dialect) {}

std::string SqlExpressionWriter::format_number(double value) const {
    return format_sql_number(value);
}

std::string SqlExpressionWriter::cast_to_double(const std::string& value) const {
    return format_text("CAST({} AS {})", value, dialect_.double_type);
}

std::string SqlExpressionWriter::format_conditional(const std::string& condition, const std::string& true_value,
                                                    const std::string& false_value) const {
    return format_text("CASE WHEN {} THEN {} ELSE {} END", condition, true_value, false_value);
}

std::string SqlExpressionWriter::format_finite_test(const std::string& value) const {
    return fill_pattern(dialect_.finite_test_pattern, value);
}

std::string SqlExpressionWriter::format_clip(const std::string& value, double low, double high) {
    const auto format_bound_clause = [&](char comparator, double limit) {
        return std::isinf(limit) ? ""
                                 : format_text(" WHEN {0} {1} {2} THEN {2}", value, comparator, format_number(limit));
    };
    return format_text("CASE{}{} ELSE {} END", format_bound_clause('<', low), format_bound_clause('>', high), value);
}

std::string SqlExpressionWriter::add_input_reference(std::int32_t column) {
    inputs_.try_emplace(column, schema_.inputs[column], dialect_);
    ++input_reference_count_;
    return "t." + dialect_.quote_identifier(schema_.inputs[column].name);
}

std::string SqlExpressionWriter::format_numeric_column(std::int32_t column) {
    std::string value = add_input_reference(column);
    if (schema_.inputs[column].kind != Kind::date) {
        return value;
    }
    if (!dialect_.epoch_seconds_pattern.empty()) {
        return '(' + fill_pattern(dialect_.epoch_seconds_pattern, value) + ')';
    }
    return add_derived_column(format_portable_epoch_seconds(value));
}

std::string SqlExpressionWriter::add_derived_column(const std::string& value) {
    std::string& alias = derived_columns_[value];
    if (alias.empty()) {
        alias = make_unique_name(format_text("clearwood_value_{}", derived_columns_.size()), schema_);
    }
    return "t." + alias;
}

std::string SqlExpressionWriter::format_cached_predicate(const Predicate& predicate) {
    constexpr std::size_t max_inline_length = 60;
    constexpr std::size_t max_derived_column_count = 400;
    // Long lists are always split here, so that equal predicates have equal cache keys.
    const std::size_t saved_long_list_count = std::exchange(long_list_count_, max_long_list_count);
    const std::string expression = format_operand(predicate);
    long_list_count_ = saved_long_list_count;
    const std::string indicator = format_conditional(expression, "1", "0");
    const bool should_cache =
        expression.size() > max_inline_length &&
        (derived_columns_.size() < max_derived_column_count || derived_columns_.contains(indicator));
    return should_cache ? add_derived_column(indicator) + " = 1" : format_operand(predicate);
}

std::string SqlExpressionWriter::format_membership_test(const Predicate& predicate, const std::string& value) {
    std::vector<std::string> levels;
    for (const std::string& level : get_level_names(predicate)) {
        levels.append_range(inputs_.at(predicate.column).format_level_literals(level));
    }
    const bool is_negated = predicate.op == Predicate::Op::not_in;
    if (dialect_.plans_in_lists_as_joins && levels.size() > max_short_list_size &&
        ++long_list_count_ > max_long_list_count) {
        std::vector<std::string> groups;
        for (const auto group : std::views::chunk(levels, max_short_list_size)) {
            groups.push_back(format_text("{} IN ({})", value, join_strings({std::from_range, group})));
        }
        return format_text("{}({})", is_negated ? "NOT " : "", join_operands(std::move(groups), " OR "));
    }
    return levels.size() == 1 ? format_text("{} {} {}", value, is_negated ? "<>" : "=", levels.front())
                              : format_text("{} {}IN ({})", value, is_negated ? "NOT " : "", join_strings(levels));
}

std::string SqlExpressionWriter::format_comparison(const Predicate& predicate) {
    using enum Predicate::Op;
    const std::string value = add_input_reference(predicate.column);
    if (predicate.op == missing || predicate.op == not_missing) {
        return value + (predicate.op == not_missing ? " IS NOT NULL" : " IS NULL");
    }
    if (predicate.op == in || predicate.op == not_in) {
        return format_membership_test(predicate, value);
    }
    inputs_.at(predicate.column).add_cut(predicate.cut);
    const auto [comparator, bound] = get_comparison(predicate);
    return format_text("{} {} {}", value, comparator,
                       schema_.inputs[predicate.column].kind == Kind::date ? dialect_.format_timestamp_literal(bound)
                                                                           : format_number(bound));
}

}  // namespace clearwood

#pragma once

#include "core/format.hpp"

#include <string>
#include <string_view>

namespace clearwood {

/// The syntax that differs between SQL engines. In each pattern, {0} is a column or a literal.
struct SqlDialect {
    std::string_view name;
    std::string_view identifier_quotes = "\"\"";
    bool has_case_sensitive_identifiers = false;
    bool has_backslash_escapes = false;  ///< In string literals.
    std::string_view string_prefix{};
    std::string_view double_type = "DOUBLE PRECISION";

    std::string_view text_pattern = "CAST({0} AS TEXT)";  ///< Converts a column of any type.
    std::string_view trim_pattern = "TRIM({0}, ' ')";
    /// Also trims tabs, line breaks and the code point {1}, as the reader does. If empty, `trim_pattern` is used.
    std::string_view whitespace_trim_pattern = "TRIM({0}, CHR(9) || CHR(10) || CHR(13) || CHR(32) || CHR({1}))";
    std::string_view binary_collation_pattern = "{0} COLLATE \"C\"";
    std::string_view bit_literal_pattern{};  ///< Appends the text of the bit {0} to an IN list.
    /// The first clause of the CASE that converts a column to a double, for the numbers that need no parsing.
    std::string_view stored_number_clause_pattern{};
    /// The last clauses of that CASE. {1} is the column's text, with a decimal point, and {2} are the WHEN clauses that
    /// correct SQLite's parsing. {3} is the filled `invalid_number_pattern`.
    std::string_view number_clauses_pattern = "ELSE CAST({1} AS DOUBLE PRECISION)";
    std::string_view invalid_number_pattern = "CAST({0} AS DOUBLE PRECISION)";  ///< Raises an error for the text {0}.
    std::string_view boolean_column_pattern = "{0}";       ///< Makes a boolean valid in `stored_number_clause_pattern`.
    std::string_view finite_test_pattern = "{0} * 0 = 0";  ///< Infinity times 0 is NaN or NULL.
    std::string_view date_text_pattern{};  ///< Converts a date to ISO 8601 text, if `text_pattern` may not.
    /// Converts ISO 8601 text to a value in UTC that is comparable with a timestamp literal.
    std::string timestamp_pattern{};
    std::string_view timestamp_literal_pattern = "{0}";
    std::string_view epoch_seconds_pattern{};  ///< If empty, `format_portable_epoch_seconds` is used.

    /// A last clause that keeps every row, and stops the engine from inlining a subquery's columns at each use.
    std::string_view optimization_barrier = "LIMIT 1000000000000000000 OFFSET 0";
    bool has_materialized_cte = true;
    bool plans_in_lists_as_joins = false;  ///< True if the engine may be DuckDB.

    [[nodiscard]] std::string quote_identifier(std::string_view text) const;
    [[nodiscard]] std::string format_string_literal(std::string_view text) const;
    /// Formats `seconds` since 1970, rounded down to a microsecond.
    [[nodiscard]] std::string format_timestamp_literal(double seconds) const;
};

/// @throws Error `usage` if `name` is not one of `sql_dialects()`.
[[nodiscard]] const SqlDialect& find_sql_dialect(std::string_view name);

template <class... Args>
[[nodiscard]] std::string fill_pattern(std::string_view pattern, const Args&... arguments) {
    return vformat_text(pattern, std::make_format_args(arguments...));
}

/// Returns true if SQLite may parse the shortest decimal representation of `value` as another double.
[[nodiscard]] bool is_misparsed_by_sqlite(double value);

/// Formats a constant that every engine evaluates to `value`.
[[nodiscard]] std::string format_sql_number(double value);

}  // namespace clearwood

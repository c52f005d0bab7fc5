#include "export/sql_dialect.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"

#include <clearwood/export.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace clearwood {
namespace {

// SQLite and MySQL convert invalid text to a prefix, 0 or NULL, and neither has a function that raises an error. So
// there the text is checked, and then passed to a function that rejects it: as a JSON path, or in an exponent that
// overflows. A NULL stays NULL.

// SQLite has no timestamp type, so the result is text with six decimals, as in a literal. DATETIME drops the fraction
// of a second, requires the minutes of an offset, and would read a number as a Julian day.
constexpr std::string_view sqlite_timestamp_pattern =
    "COALESCE(CASE WHEN {0} LIKE '____-%' THEN COALESCE(DATETIME(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), "
    "'.0123456789')), DATETIME(SUBSTR({0}, 1, 19) || SUBSTR({0}, -3) || ':' || '00')) END, "
    "JSON_EXTRACT('{{}}', 'not an ISO 8601 date: ' || {0})) || SUBSTR(PRINTF('%.6f', SUBSTR({0}, 20)), -7)";

// A cast to TIMESTAMP discards an offset, and PostgreSQL would read `01/02/2024` in the session's DateStyle.
constexpr std::string_view postgresql_timestamp_pattern =
    "CASE WHEN {0} NOT LIKE '____-%' AND {0} NOT LIKE '%infinity' "
    "THEN CAST('not an ISO 8601 date: ' || {0} AS TIMESTAMP) "
    "WHEN REPLACE(SUBSTR({0}, 17), '-', '+') LIKE '%+%' THEN CAST({0} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' "
    "ELSE CAST({0} AS TIMESTAMP) END";

// PostgreSQL casts a date to text in the session's DateStyle, which may replace the offset with an ambiguous
// abbreviation. Its JSON is always ISO 8601.
constexpr std::string_view postgresql_date_text_pattern = "TO_JSON(ARRAY[{0}]) ->> 0";

// The `standard` dialect needs two constructs that SQLite has in common with neither DuckDB nor PostgreSQL: a binary
// collation and a timestamp type. SQLite alone does not nest comments, so in the line `/* /* */ A -- */ B` it reads A,
// and the others read B. A must contain no user-supplied text, which could end the comment.
//
// A number is converted through its shortest text, which gives 44.7, not 44.70000076, for a single-precision column.
// SQLite's REAL is a double, and its text has only 15 digits, so there a stored number is used directly. It sorts
// before any text, and a comparison with a cast converts text only if all of it is a number.
const std::vector<SqlDialect>& get_dialect_table() {
    static const std::vector<SqlDialect> dialect_table{
        {.name = "standard",
         .whitespace_trim_pattern = "TRIM({0},\n      /* /* */ CHAR(9, 10, 13, 32, {1}) -- */ "
                                    "CHR(9) || CHR(10) || CHR(13) || CHR(32) || CHR({1})\n    )",
         .binary_collation_pattern = "{0} /* /* */ COLLATE BINARY -- */ COLLATE \"C\"\n",
         .stored_number_clause_pattern =
             "\n      WHEN CAST(0.1 AS REAL) = 0.1e0 AND COALESCE({0}, NULL) < ' 0' AND CAST({0} AS TEXT) > '!'"
             "\n        THEN CAST({0} AS DOUBLE PRECISION)",
         .number_clauses_pattern =
             "{2}WHEN CAST(0.1 AS REAL) <> 0.1e0 OR CAST(1e308 AS DOUBLE PRECISION) > {1} /* /* */ -- */ ::FLOAT8\n"
             "        THEN CAST({1} AS DOUBLE PRECISION)\n"
             "      WHEN LTRIM(LOWER({1}), '+-') IN ('inf', 'infinity')\n"
             "        THEN CAST(REPLACE(LOWER({1}), 'inf', '9e999') AS DOUBLE PRECISION)\n"
             "      ELSE {3}",
         .invalid_number_pattern = "/* /* */ JSON_EXTRACT('{{}}', 'not a number: ' || -- */ CAST(\n"
                                   "        {0} /* /* */ -- */ AS DOUBLE PRECISION\n      )",
         .boolean_column_pattern = "{0} /* /* */ -- */ ::TEXT\n",
         .date_text_pattern = "/* /* */ CAST( -- */ TO_JSON(ARRAY[\n      {0} /* /* */ AS TEXT) -- */ ]) ->> 0\n",
         .timestamp_pattern =
             format_text("/* /* */ {} -- */ {}\n", sqlite_timestamp_pattern, postgresql_timestamp_pattern),
         .plans_in_lists_as_joins = true},
        {.name = "sqlite",
         .whitespace_trim_pattern = "TRIM({0}, CHAR(9, 10, 13, 32, {1}))",
         .binary_collation_pattern = "{0} COLLATE BINARY",
         .stored_number_clause_pattern = "\n      WHEN TYPEOF({0}) <> 'text' THEN CAST({0} AS REAL)",
         .number_clauses_pattern = "{2}WHEN CAST(1e308 AS REAL) > {1} THEN CAST({1} AS REAL)\n"
                                   "      WHEN LTRIM(LOWER({1}), '+-') IN ('inf', 'infinity')\n"
                                   "        THEN CAST(REPLACE(LOWER({1}), 'inf', '9e999') AS REAL)\n"
                                   "      ELSE {3}",
         .invalid_number_pattern = "JSON_EXTRACT('{{}}', 'not a number: ' || {0})",
         .timestamp_pattern = std::string(sqlite_timestamp_pattern)},
        {.name = "duckdb",
         .stored_number_clause_pattern =
             "\n      WHEN TYPEOF({0}) IN ('DOUBLE', 'BIGINT', 'INTEGER') THEN NULLIF(CAST({0} AS DOUBLE), 'NaN')",
         .timestamp_pattern = std::string(postgresql_timestamp_pattern),
         .epoch_seconds_pattern = "EPOCH({0})",
         .plans_in_lists_as_joins = true},
        {.name = "postgresql",
         .has_case_sensitive_identifiers = true,
         .date_text_pattern = postgresql_date_text_pattern,
         .timestamp_pattern = std::string(postgresql_timestamp_pattern),
         .epoch_seconds_pattern = "CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)"},
        {.name = "mysql",
         .identifier_quotes = "``",
         .has_backslash_escapes = true,
         .double_type = "DOUBLE",
         .text_pattern = "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
         .trim_pattern = "TRIM({0})",
         .whitespace_trim_pattern = R"(REGEXP_REPLACE({0}, '^[\\t\\n\\r \\x{1:x}]+|[\\t\\n\\r \\x{1:x}]+$', ''))",
         .binary_collation_pattern = "CAST({0} AS BINARY)",
         .bit_literal_pattern = ", x'0{0}'",
         // The text of a FLOAT has six digits, which may denote another FLOAT. MySQL has no infinity.
         .number_clauses_pattern = "WHEN CONVERT({0} USING utf8mb4) = {1} AND "
                                   "CAST({1} AS DOUBLE) <> {0} AND CAST({1} AS FLOAT) <> {0} THEN CAST({0} AS DOUBLE)\n"
                                   "      WHEN HEX({1}) = '00' OR LOWER({1}) REGEXP\n"
                                   "        '^ *[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity) *$'\n"
                                   "        THEN CAST(REGEXP_REPLACE(LOWER({1}), 'inf.*', '1e308') AS DOUBLE)\n"
                                   "      ELSE {3}",
         .invalid_number_pattern = "EXP(1000 + LENGTH(CONCAT('not a number: ', {0})))",
         .finite_test_pattern = "ABS({0}) < 1e308",
         .timestamp_pattern =
             "CASE WHEN {0} NOT LIKE '____-%' "
             "THEN CAST(EXP(1000 + LENGTH(CONCAT('not an ISO 8601 date: ', {0}))) AS DATETIME(6)) "
             "WHEN SUBSTR({0}, 17) REGEXP '[+-]..:..$' THEN CAST(LEFT({0}, CHAR_LENGTH({0}) - 6) AS DATETIME(6)) "
             "- INTERVAL RIGHT({0}, 6) HOUR_MINUTE ELSE CAST(TRIM(TRAILING 'Z' FROM {0}) AS DATETIME(6)) END",
         .timestamp_literal_pattern = "TIMESTAMP {0}",
         .epoch_seconds_pattern = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6",
         .has_materialized_cte = false},
        {.name = "sqlserver",
         .identifier_quotes = "[]",
         .string_prefix = "N",
         .text_pattern = "CONVERT(NVARCHAR(MAX), {0}, 121)",
         .trim_pattern = "LTRIM(RTRIM({0}))",
         .whitespace_trim_pattern = "",
         .binary_collation_pattern = "{0} COLLATE Latin1_General_BIN2",
         .number_clauses_pattern = "ELSE COALESCE(TRY_CAST({0} AS FLOAT), CAST({1} AS FLOAT))",
         .timestamp_pattern = "CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2)",
         .timestamp_literal_pattern = "CAST({0} AS DATETIME2)",
         .epoch_seconds_pattern = "DATEDIFF_BIG(MICROSECOND, '1970-01-01', {0}) / 1e6",
         .optimization_barrier = "",
         .has_materialized_cte = false},
    };
    return dialect_table;
}

std::string quote_sql_token(std::string_view text, char opening_quote, char closing_quote, bool has_backslash_escapes) {
    if (text.contains('\0')) {
        throw_usage_error("cannot export to SQL: the name or level {} contains a NUL character; rename it and retrain",
                          quote_string(text));
    }
    std::string quoted(1, opening_quote);
    for (const char c : text) {
        quoted.append(c == closing_quote || (has_backslash_escapes && c == '\\') ? 2 : 1, c);
    }
    return quoted + closing_quote;
}

/// Returns true if `value` is so small that SQLite parses any literal of it imprecisely.
bool is_near_underflow(double value) {
    return value != 0 && std::abs(value) < 1e-280;
}

}  // namespace

std::vector<std::string> sql_dialects() {
    std::vector<std::string> names(get_dialect_table().size());
    std::ranges::transform(get_dialect_table(), names.begin(), &SqlDialect::name);
    return names;
}

const SqlDialect& find_sql_dialect(std::string_view name) {
    const auto dialect = std::ranges::find(get_dialect_table(), fold_case(name), &SqlDialect::name);
    if (dialect == get_dialect_table().end()) {
        throw_usage_error("unknown SQL dialect {}; {}", quote_string(name), format_suggestion(name, sql_dialects()));
    }
    return *dialect;
}

std::string SqlDialect::quote_identifier(std::string_view text) const {
    return quote_sql_token(text, identifier_quotes[0], identifier_quotes[1], false);
}

std::string SqlDialect::format_string_literal(std::string_view text) const {
    return std::string(string_prefix) + quote_sql_token(text, '\'', '\'', has_backslash_escapes);
}

// The literal has all six decimals, because SQLite compares it as text.
std::string SqlDialect::format_timestamp_literal(double seconds) const {
    const double whole_seconds = std::floor(seconds);
    double microseconds = std::min(std::round((seconds - whole_seconds) * 1e6), 999999.0);
    if (whole_seconds + microseconds / 1e6 > seconds) {
        --microseconds;
    }
    const std::string text = format_date(whole_seconds);
    if (parse_double(text)) {
        throw_usage_error(
            "cannot export to SQL: the date at {} seconds since 1970 is outside the years 1 to 9999; export to another "
            "format",
            text);
    }
    return fill_pattern(timestamp_literal_pattern,
                        format_text("'{}{}.{:06.0f}'", text, text.size() == 10 ? " 00:00:00" : "", microseconds));
}

// SQLite rounds twice, so it can misparse digits that are almost halfway between `value` and an adjacent double.
bool is_misparsed_by_sqlite(double value) {
    const std::string digits = format_shortest(value);
    long double parsed = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), parsed);
    const long double neighbour = std::nextafter(value, parsed > value ? infinity : -infinity);
    return is_near_underflow(value) || (parsed - value) / (neighbour - value) > 0.49;
}

// With an exponent a literal is a double; without one it would be a decimal or an integer.
std::string format_sql_number(double value) {
    if (is_near_underflow(value)) {  // Scaling by 2^50 is exact.
        return format_text("({} / 1125899906842624e0)", format_sql_number(std::ldexp(value, 50)));
    }
    if (is_misparsed_by_sqlite(value)) {
        return format_text("{:.17e}", value);
    }
    const std::string digits = format_shortest(value);
    return digits.contains('e') ? digits : digits + "e0";
}

}  // namespace clearwood

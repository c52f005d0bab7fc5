#include "export/sql_input.hpp"

#include "core/number_format.hpp"
#include "core/text.hpp"
#include "model/level_aliases.hpp"
#include "model/printed_cut.hpp"
#include "read/null_values.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood {
namespace {

/// Matches text with a comma that cannot be a thousands separator.
constexpr std::string_view misplaced_grouping_pattern =
    "{0} LIKE '%,%' AND (RTRIM({0}) NOT LIKE '%,___' AND {0} NOT LIKE '%,___.%'\n"
    "        OR {0} LIKE '%.%,%' OR {0} LIKE '0,%')";

/// Removes the trailing zeros of a fraction. Only RTRIM of spaces is portable, so each character becomes a space first.
std::string format_fraction_zero_trim(const std::string& text) {
    const auto format_right_trim = [](const std::string& value, char character) {
        return format_text("REPLACE(RTRIM(REPLACE({0}, '{1}', ' ')), ' ', '{1}')", value, character);
    };
    return format_text("CASE WHEN {0} LIKE '%.%' THEN {1} ELSE {0} END", text,
                       format_right_trim(format_right_trim(text, '0'), '.'));
}

}  // namespace

// A normalization is disabled if it would merge two levels.
SqlInput::SqlInput(const Field& field, const SqlDialect& dialect)
    : field_(field),
      dialect_(dialect),
      trim_(field.has_levels() && !dialect.whitespace_trim_pattern.empty() ? Trim::whitespace : Trim::spaces) {
    while (trim_ != Trim::none && !has_distinct_normalized_levels()) {
        trim_ = trim_ == Trim::whitespace ? Trim::spaces : Trim::none;
    }
    trims_fraction_zeros_ = std::ranges::all_of(
        field.levels, [&](const std::string& level) { return parse_double(normalize_level(level)).has_value(); });
    trims_fraction_zeros_ = trims_fraction_zeros_ && has_distinct_normalized_levels();
    for (const std::string& level : field.levels) {
        composed_levels_.insert(normalize_nfc(normalize_level(level)));
    }
    for (const auto& [alias, index] : find_level_aliases(field.levels)) {
        if (const std::string& level = field.levels[index]; alias == "t" || alias == "f") {
            boolean_levels_[alias == "t"] = level;
        } else if (level.ends_with(alias)) {
            unpadded_levels_[level] = alias;
        }
    }
}

std::string SqlInput::normalize_level(std::string level) const {
    if (trim_ == Trim::whitespace) {
        level = std::string(trim_whitespace(level));
    } else if (trim_ == Trim::spaces) {
        level.erase(level.find_last_not_of(' ') + 1).erase(0, level.find_first_not_of(' '));
    }
    if (trims_fraction_zeros_ && level.contains('.')) {
        level.erase(level.find_last_not_of('0') + 1).erase(level.find_last_not_of('.') + 1);
    }
    return level;
}

bool SqlInput::has_distinct_normalized_levels() const {
    std::set<std::string> values{""};
    return std::ranges::all_of(field_.levels,
                               [&](const std::string& level) { return values.insert(normalize_level(level)).second; });
}

std::string SqlInput::format_level_literal(const std::string& level) const {
    return dialect_.format_string_literal(normalize_level(level));
}

std::set<std::string> SqlInput::format_level_literals(const std::string& level) const {
    const std::string composed = normalize_nfc(normalize_level(level));
    if (composed_levels_.count(composed) > 1) {
        return {format_level_literal(level)};
    }
    std::set literals{format_level_literal(level), format_level_literal(composed),
                      format_level_literal(normalize_nfd(composed))};
    if (const auto alias = unpadded_levels_.find(level); alias != unpadded_levels_.end()) {
        literals.insert(format_level_literal(alias->second));
    }
    return literals;
}

std::string SqlInput::format_text_cast(const std::string& column) const {
    const bool uses_date_pattern = field_.kind == Kind::date && !dialect_.date_text_pattern.empty();
    const std::string text =
        fill_pattern(uses_date_pattern ? dialect_.date_text_pattern : dialect_.text_pattern, column);
    if (trim_ == Trim::whitespace) {
        // In the encoding SQL_ASCII, PostgreSQL trims bytes, and `à` ends with the byte of a no-break space.
        const bool trims_no_break_space = std::ranges::none_of(
            field_.levels, [](std::string_view level) { return trim_whitespace(level).ends_with('\xa0'); });
        return fill_pattern(dialect_.whitespace_trim_pattern, text, trims_no_break_space ? 0xa0 : 0x20);
    }
    return trim_ == Trim::spaces ? fill_pattern(dialect_.trim_pattern, text) : text;
}

/// Formats the condition that `text`, of a numeric or date column, is a missing-value marker or code.
std::string SqlInput::format_missing_text_test(const std::string& text) const {
    std::set<std::string> markers;
    for (const std::string_view marker : reading::get_null_markers(/*is_numeric=*/true)) {
        markers.insert(dialect_.format_string_literal(fold_case(marker)));
    }
    std::vector<std::string> codes;
    for (const std::string& code : field_.missing_codes.strings) {
        // A number is compared by value, since an engine may round its text.
        if (!std::ranges::contains(field_.missing_codes.numbers, parse_double(code).value_or(blank))) {
            codes.push_back(dialect_.format_string_literal(trim_whitespace(code)));
        }
    }
    return format_text("LOWER({}) IN ({})", text, join_strings({markers.begin(), markers.end()})) +
           (codes.empty() ? "" : format_text(" OR {} IN ({})", text, join_strings(codes)));
}

/// Formats a WHEN clause that yields `result` if `text` is how a database stores the boolean `value`. DuckDB would plan
/// a join for a longer IN list.
std::string SqlInput::format_boolean_clause(const std::string& text, bool value, const std::string& result) const {
    std::string condition =
        format_text("{} IN ({})", text, value ? "'true', 'True', 'TRUE', 't'" : "'false', 'False', 'FALSE', 'f'");
    if (field_.has_levels()) {
        const int bit = value ? 1 : 0;
        condition += format_text(" OR {0} IN ('{1}', '{1}.0', '{2}'{3})", text, bit, value ? 'T' : 'F',
                                 fill_pattern(dialect_.bit_literal_pattern, bit));
    }
    return format_text("\n      WHEN {} THEN {}", condition, result);
}

std::string SqlInput::format_number_conversion(const std::string& column) const {
    const std::string text = format_text_cast(column);
    std::string digits = text;
    if (const std::string unit = field_.notation.unit.value_or(""); !unit.empty()) {
        digits = format_text("REPLACE({}, {}, '')", digits, dialect_.format_string_literal(unit));
    }
    // The other decimal mark would be misread: `1,5` as 15, or `1,200.5` as 1.2005.
    const std::string has_misplaced_comma =
        fill_pattern(field_.notation.decimal == ',' ? "{0} LIKE '%,%.%'" : misplaced_grouping_pattern, digits);
    const std::string error = fill_pattern(dialect_.invalid_number_pattern, text);
    // Text without a comma may come from a typed column, so its point is always a decimal mark.
    digits =
        field_.notation.decimal == ','
            ? format_text("CASE WHEN {0} LIKE '%,%' THEN REPLACE(REPLACE({0}, '.', ''), ',', '.') ELSE {0} END", digits)
            : format_text("REPLACE({}, ',', '')", digits);
    std::string corrections;
    std::set<double> constants(std::from_range,
                               std::views::transform(cuts_, [](double cut) { return to_printed_cut(cut).value; }));
    constants.insert_range(field_.missing_codes.numbers);
    for (const double constant : constants) {
        if (is_misparsed_by_sqlite(constant)) {
            corrections += format_text("WHEN {} = '{}' THEN {}\n      ", digits, format_shortest(constant),
                                       format_sql_number(constant));
        }
    }
    const bool may_be_boolean = std::ranges::all_of(cuts_, [](double cut) { return cut >= 0 && cut < 1; });
    return format_text(
        "CASE{}\n      WHEN {} THEN NULL{}\n      WHEN {}\n        THEN {}\n      {}\n    END",
        fill_pattern(dialect_.stored_number_clause_pattern,
                     may_be_boolean ? fill_pattern(dialect_.boolean_column_pattern, column) : column),
        format_missing_text_test(text),
        may_be_boolean ? format_boolean_clause(text, false, "0e0") + format_boolean_clause(text, true, "1e0") : "",
        has_misplaced_comma, error, fill_pattern(dialect_.number_clauses_pattern, column, digits, corrections, error));
}

std::string SqlInput::format_level_conversion(const std::string& text) const {
    std::set<std::string> missing_literals;
    for (const std::string_view marker : reading::get_null_markers(/*is_numeric=*/false)) {
        if (marker != "NA" || !reading::has_mostly_uppercase_codes(field_.levels)) {
            missing_literals.insert(dialect_.format_string_literal(marker));
        }
    }
    for (const std::string& level : field_.levels) {
        missing_literals.erase(format_level_literal(level));
    }
    std::string boolean_clauses;
    for (const auto& [value, level] : boolean_levels_) {
        boolean_clauses += format_boolean_clause(text, value, format_level_literal(level));
    }
    for (const std::string& code : field_.missing_codes.strings) {
        missing_literals.merge(format_level_literals(code));
    }
    return format_text("CASE\n      WHEN {0} IN ({1}) THEN NULL{2}\n      ELSE {0}\n    END", text,
                       join_strings({missing_literals.begin(), missing_literals.end()}), boolean_clauses);
}

// Column names are qualified, because SQLite treats an unknown double-quoted identifier as a string literal.
std::vector<std::string> SqlInput::format_steps(const std::string& intermediate) const {
    const std::string column = "t." + dialect_.quote_identifier(field_.name);
    std::vector<std::string> steps;
    if (field_.has_levels()) {
        steps.push_back(fill_pattern(dialect_.binary_collation_pattern, format_text_cast(column)));
        if (trims_fraction_zeros_) {
            steps.push_back(format_fraction_zero_trim(intermediate));
        }
        steps.push_back(format_level_conversion(intermediate));
        return steps;
    }
    const bool is_date = field_.kind == Kind::date;
    if (is_date) {
        steps.push_back(format_text_cast(column));
        steps.push_back(format_text("CASE\n      WHEN {} THEN NULL\n      ELSE {}\n    END",
                                    format_missing_text_test(intermediate),
                                    fill_pattern(dialect_.timestamp_pattern, intermediate)));
    } else {
        steps.push_back(format_number_conversion(column));
    }
    const auto format_code = [&](double code) {
        return is_date ? dialect_.format_timestamp_literal(code) : format_sql_number(code);
    };
    for (const auto& [low, high] : field_.missing_codes.ranges) {
        std::string is_outside = std::isinf(low) ? "" : intermediate + " < " + format_code(low);
        if (!std::isinf(high)) {
            append_with_separator(is_outside, " OR ", intermediate + " > " + format_code(high));
        }
        steps.push_back(format_text("CASE WHEN {} THEN {} END", is_outside, intermediate));
    }
    std::vector<std::string> codes(field_.missing_codes.numbers.size());
    std::ranges::transform(field_.missing_codes.numbers, codes.begin(), format_code);
    if (!codes.empty()) {
        steps.push_back(format_text("CASE WHEN {0} NOT IN ({1}) THEN {0} END", intermediate, join_strings(codes)));
    }
    return steps;
}

}  // namespace clearwood

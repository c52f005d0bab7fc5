#include "read/null_values.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "read/csv_sample.hpp"
#include "read/date.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace clearwood::reading {
namespace {

using namespace std::string_view_literals;

constexpr std::array null_markers{""sv,        "NA"sv,      "?"sv,     "NaN"sv,    "nan"sv,    "N/A"sv,    "n/a"sv,
                                  "NULL"sv,    "null"sv,    "<NA>"sv,  "NaT"sv,    "\\N"sv,    "#N/A"sv,   "#NUM!"sv,
                                  "#DIV/0!"sv, "#VALUE!"sv, "#REF!"sv, "#NAME?"sv, "#NULL!"sv, "#CALC!"sv, "#SPILL!"sv};
/// SAS and Stata write a missing number as a dot, and C may print `nan` with a sign.
constexpr std::array numeric_null_markers{"."sv, "-nan"sv, "n.a."sv};
constexpr std::array uppercase_words{"YES"sv, "NO"sv,   "TRUE"sv, "FALSE"sv, "MALE"sv,
                                     "LOW"sv, "HIGH"sv, "ON"sv,   "OFF"sv};

constexpr auto equals_letter_ignore_case = [](char x, char y) {
    return x == y || (is_letter(x) && (x ^ y) == 'a' - 'A');
};

bool equals_ignore_case(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, equals_letter_ignore_case);
}

void append_date_code(const std::string& code, const Field& field, std::vector<double>& numbers) {
    const std::string& format = field.notation.date_format;
    std::optional<double> seconds = parse_date(code, format.empty() ? year_first_format : format);
    if (!seconds) {
        const std::optional<double> day_first = parse_date(code, day_first_format);
        const std::optional<double> month_first = parse_date(code, month_first_format);
        if (day_first && month_first && day_first != month_first) {
            throw_usage_error(
                "the missing-value code {} is an ambiguous date in column {}; in {} or {}, write it as "
                "year-month-day",
                quote_string(code), quote_string(field.name), format_option("na"), format_option("na_values"));
        }
        seconds = day_first ? day_first : month_first;
    }
    if (seconds) {
        numbers.push_back(*seconds);
    }
}

/// A code is read both as a literal and as a cell of the column: with decimal commas, `9.999` is 9.999 and 9999.
/// `9,999` is only read as a cell.
void append_number_code(const std::string& code, const Field& field, std::vector<double>& numbers) {
    if (ParsedLiteral literal;
        parse_numeric_literal(code, literal) && !(literal.has_ambiguous_separator && literal.decimal_mark == ',')) {
        numbers.push_back(literal.value);
        // A fraction such as -999.9 changes when it is stored as a float, and that value may be widened again.
        if (const float single = static_cast<float>(literal.value);
            field.kind == Kind::numeric && std::isfinite(single) && single != std::floor(single)) {
            numbers.push_back(single);
        }
    }
    // `000` and `(1)` are markers, which must not make every 0 and -1 missing.
    const auto number = field.kind == Kind::numeric && !code.starts_with('0') && !code.starts_with('(')
                            ? parse_formatted_number(code, field.notation.decimal)
                            : std::nullopt;
    if (number && std::isfinite(number->value) && (number->unit.empty() || number->unit == field.notation.unit)) {
        numbers.push_back(number->value);
    }
}

std::optional<double> parse_range_bound(std::string_view text, const Field& field) {
    if (equals_ignore_case(text, "lo") || equals_ignore_case(text, "lowest")) {
        return -HUGE_VAL;
    }
    if (equals_ignore_case(text, "hi") || equals_ignore_case(text, "highest")) {
        return HUGE_VAL;
    }
    std::vector<double> numbers;
    (field.kind == Kind::date ? append_date_code : append_number_code)(std::string(text), field, numbers);
    return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

/// Exports compare levels as text, so each level from `low` to `high` becomes a code. If there are many, they are
/// identifiers, such as postal codes, which a range of `na` is not meant for.
void append_level_codes(double low, double high, const Field& field, MissingCodes& codes) {
    constexpr std::size_t max_code_count = 20;
    MissingCodes level_codes;
    for (const std::string_view level : std::views::transform(field.levels, trim_whitespace)) {
        if (ParsedLiteral literal;
            parse_numeric_literal(level, literal) && low <= literal.value && literal.value <= high) {
            level_codes.strings.emplace_back(level);
            level_codes.numbers.push_back(literal.value);
        }
    }
    if (level_codes.strings.size() <= max_code_count) {
        codes.strings.append_range(level_codes.strings);
        codes.numbers.append_range(level_codes.numbers);
    }
}

/// As in SPSS, a range is `97 thru 99`, `lo thru -1` or `990 thru highest`.
void append_range_code(std::string_view code, const Field& field, MissingCodes& codes) {
    constexpr std::string_view separator = " thru ";
    const std::size_t offset = std::ranges::search(code, separator, equals_letter_ignore_case).begin() - code.begin();
    if (offset == code.size()) {
        return;
    }
    const std::string_view low_text = trim_whitespace(code.substr(0, offset));
    const std::string_view high_text = trim_whitespace(code.substr(offset + separator.size()));
    const std::optional<double> low = parse_range_bound(low_text, field);
    const std::optional<double> high = parse_range_bound(high_text, field);
    if (field.has_levels()) {
        if (low && high) {
            append_level_codes(*low, *high, field, codes);
        }
        return;
    }
    // A code of `na` applies to every column, so it may be plain text, or an open range of another kind of value.
    if ((!low && !high) || (!high && low == -HUGE_VAL && is_number_or_date(high_text)) ||
        (!low && high == HUGE_VAL && is_number_or_date(low_text))) {
        return;
    }
    if (!low || !high || !(*low < *high) || (std::isinf(*low) && std::isinf(*high))) {
        throw_usage_error(
            "the missing-value range {} of column {} is invalid; expected ascending bounds, as in 97 thru 99 or lo "
            "thru -1",
            quote_string(code), quote_string(field.name));
    }
    codes.ranges.emplace_back(*low, *high);
}

}  // namespace

Column declare_missing_codes(const Column& column, std::span<const std::string> codes) {
    const Field& field = column.field();
    MissingCodes resolved_codes;
    for (const std::string& given_code : codes) {
        std::string code = normalize_nfc(trim_whitespace(given_code));
        if (is_utf8(code) && !std::ranges::contains(field.missing_codes.strings, code)) {
            (field.kind == Kind::date ? append_date_code : append_number_code)(code, field, resolved_codes.numbers);
            append_range_code(code, field, resolved_codes);
            resolved_codes.strings.push_back(std::move(code));
        }
    }
    return apply_missing_codes(column, resolved_codes);
}

void NullValueSet::insert(std::span<const std::string> codes) {
    for (const std::string& code : codes) {
        strings_.push_back(normalize_nfc(trim_whitespace(code)));
        if (ParsedLiteral literal;
            parse_numeric_literal(strings_.back(), literal) && !literal.has_ambiguous_separator) {
            numbers_.push_back(literal.value);
        }
    }
}

bool NullValueSet::contains(std::string_view text) const {
    // `999,000` is compared only after the column's decimal mark is known.
    ParsedLiteral literal;
    return std::ranges::contains(strings_, text) ||
           (!numbers_.empty() && parse_numeric_literal(text, literal) && !literal.has_ambiguous_separator &&
            std::ranges::contains(numbers_, literal.value));
}

bool is_numeric_null_marker(std::string_view text) {
    constexpr std::size_t max_marker_length = std::ranges::max(null_markers, {}, std::ranges::size).size();
    const auto matches = [&](std::string_view marker) { return equals_ignore_case(text, marker); };
    return text.size() <= max_marker_length &&
           (std::ranges::any_of(null_markers, matches) || std::ranges::any_of(numeric_null_markers, matches));
}

std::vector<std::string_view> get_null_markers(bool is_numeric) {
    std::vector<std::string_view> markers(null_markers.begin(), null_markers.end());
    if (is_numeric) {
        markers.append_range(numeric_null_markers);
    }
    return markers;
}

bool is_categorical_null_marker(std::string_view text) {
    return std::ranges::contains(null_markers, text);
}

bool has_mostly_uppercase_codes(std::span<const std::string> levels) {
    std::size_t code_count = 0;
    std::size_t other_count = 0;
    for (const std::string_view level : levels) {
        const bool is_code = level.size() >= 2 && level.size() <= 5 &&
                             std::ranges::all_of(level, [](char c) { return c >= 'A' && c <= 'Z'; });
        if (!is_categorical_null_marker(level)) {
            ++(is_code && !std::ranges::contains(uppercase_words, level) ? code_count : other_count);
        }
    }
    return code_count > other_count;
}

}  // namespace clearwood::reading

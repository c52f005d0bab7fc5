#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace clearwood::reading {

/// A numeric literal without grouping or a unit: `-12`, `0,5`, `1.5e-3`.
struct ParsedLiteral {
    double value = 0;
    char decimal_mark = 0;                 ///< `.` or `,`; 0 if it has neither.
    bool has_ambiguous_separator = false;  ///< The mark could be a thousands separator, as in `1.234`.
};

/// Returns false if `text` is not a literal, has leading zeros (`007`), or has more than 15 integer digits.
[[nodiscard]] bool parse_numeric_literal(std::string_view text, ParsedLiteral& literal);

/// A number that may have digit grouping, a unit or an accounting sign: `$1,200`, `(3.5)`, `12%`, `1 234,5 kg`.
struct FormattedNumber {
    double value = 0;
    std::string unit{};
    bool has_word_unit = false;  ///< The unit is neither `%` nor a currency.
    /// The word unit may instead be part of a label, a multiplier or a sign: `20s`, `3级`, `12万`, `5 CR`.
    bool has_uncertain_unit = false;
    bool may_be_code = false;    ///< The text is only a currency's letters and digits, as `CAD1` is.
    bool is_integer = false;     ///< The text has neither a decimal mark nor an exponent.
    bool is_identifier = false;  ///< An integer with leading zeros, or with more digits than a double preserves.
};

[[nodiscard]] std::optional<FormattedNumber> parse_formatted_number(std::string_view text, char decimal_mark);

/// Returns true if `text` may be a code such as `3.1` or `3.10`: two integers around a point, the second from 1 to 99
/// without a leading zero. Nearly every column of measurements has another value, such as `3`, `3.0` or `3.05`.
[[nodiscard]] bool is_dotted_code(std::string_view text);

/// Returns the index of a dotted code such as `3.10`, if `values` also has `3.1`, which is the same number.
[[nodiscard]] std::optional<std::size_t> find_colliding_code(std::span<const std::string> values);

[[nodiscard]] bool is_currency(std::string_view unit);

[[nodiscard]] constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

[[nodiscard]] constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace clearwood::reading

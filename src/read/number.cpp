#include "read/number.hpp"

#include "core/format.hpp"
#include "core/text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <unordered_set>

namespace clearwood::reading {
namespace {

using namespace std::string_view_literals;

constexpr std::ptrdiff_t max_exact_digits = 15;
constexpr std::array<double, max_exact_digits + 1> powers_of_ten{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/// An entry precedes its own prefixes, so the first match is the longest.
constexpr auto currencies = std::to_array<std::string_view>(
    {"$",   "€",   "£",   "¥",   "￥",  "₹",   "₩",   "₽",   "₺",   "₪",   "₫",   "฿",   "₦",
     "₱",   "₴",   "A$",  "AU$", "C$",  "CA$", "CN¥", "HK$", "MX$", "NT$", "NZ$", "R$",  "S$",
     "US$", "kr.", "kr",  "Rp",  "Rs.", "Kč",  "zł",  "AUD", "BRL", "CAD", "CHF", "CNY", "CZK",
     "DKK", "EUR", "GBP", "INR", "JPY", "NOK", "PLN", "SEK", "USD", "ZAR"});
constexpr std::array minus_signs{"-"sv, "\u2212"sv, "\u2013"sv};
constexpr std::array spaces{" "sv, "\u00a0"sv, "\u202f"sv, "\u2009"sv};
constexpr std::array apostrophes{"'"sv, "\u2019"sv};
/// Ordinal and time suffixes, as in `1st` and `9 pm`, are not units.
constexpr std::array non_unit_suffixes{"st"sv, "nd"sv, "rd"sv, "th"sv, "am"sv, "pm"sv};

std::string_view consume_prefix(std::string_view& text, std::span<const std::string_view> prefixes) {
    for (const std::string_view prefix : prefixes) {
        if (text.starts_with(prefix[0]) && text.starts_with(prefix)) {  // The first test avoids most memcmp calls.
            text.remove_prefix(prefix.size());
            return prefix;
        }
    }
    return {};
}

std::size_t count_digits(std::string_view text) {
    return std::ranges::find_if_not(text, is_digit) - text.begin();
}

std::size_t consume_digits(std::string_view& text, std::string& output) {
    const std::size_t count = count_digits(text);
    output += text.substr(0, count);
    text.remove_prefix(count);
    return count;
}

bool parse_finite_double(std::string_view text, char decimal_mark, double& value) {
    const char* const begin = std::to_address(text.begin());
    const char* const end = std::to_address(text.end());
    const auto result = fast_float::from_chars_advanced(
        begin, end, value, fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
    return result.ec == std::errc() && result.ptr == end && std::isfinite(value);
}

/// Consumes the digits before `decimal_mark` and appends them to `digits`. Returns false if the digit grouping is
/// invalid: groups have three digits, except that Indian grouping has two in all but the last.
bool consume_integer_part(std::string_view& text, char decimal_mark, std::string& digits) {
    const std::array opposite_mark{decimal_mark == '.' ? ","sv : "."sv};
    const std::size_t first_group_length = consume_digits(text, digits);
    std::string_view group_separator;
    std::size_t group_length = 3;
    while (first_group_length > 0) {
        std::string_view remaining = text;
        std::string_view separator = consume_prefix(remaining, opposite_mark);
        separator = separator.empty() ? consume_prefix(remaining, spaces) : separator;
        separator = separator.empty() ? consume_prefix(remaining, apostrophes) : separator;
        if (separator.empty() || count_digits(remaining) == 0) {
            break;
        }
        group_length = consume_digits(remaining, digits);
        if (first_group_length > 3 || digits[0] == '0' || (!group_separator.empty() && separator != group_separator) ||
            (group_length != 3 && (group_length != 2 || separator != ","))) {
            return false;
        }
        group_separator = separator;
        text = remaining;
    }
    return group_length == 3;
}

/// Consumes an unsigned number without a unit.
bool consume_magnitude(std::string_view& text, char decimal_mark, FormattedNumber& number) {
    std::string digits;
    if (!consume_integer_part(text, decimal_mark, digits)) {
        return false;
    }
    const std::size_t integer_digit_count = digits.size();
    if (text.starts_with(decimal_mark)) {
        text.remove_prefix(1);
        consume_digits(text, digits += '.');
    }
    if (text.starts_with('e') || text.starts_with('E')) {
        const std::size_t exponent_prefix_length =
            text.substr(1).starts_with('-') || text.substr(1).starts_with('+') ? 2 : 1;
        if (count_digits(text.substr(exponent_prefix_length)) > 0) {
            digits += text.substr(0, exponent_prefix_length);
            text.remove_prefix(exponent_prefix_length);
            consume_digits(text, digits);
        }
    }
    if (!parse_finite_double(digits, '.', number.value)) {
        return false;
    }
    number.is_integer = digits.size() == integer_digit_count;
    number.is_identifier = number.is_integer &&
                           ((integer_digit_count > 1 && digits[0] == '0') ||
                            (integer_digit_count > max_exact_digits && format_text("{:.0f}", number.value) != digits));
    return true;
}

bool is_word_unit(std::string_view text) {
    constexpr std::size_t max_unit_length = 12;
    return (is_letter(text[0]) || (text[0] & 0x80) != 0) && text.size() <= max_unit_length &&
           std::ranges::none_of(text, [](char c) { return is_digit(c) || c == ' '; }) &&
           !std::ranges::contains(non_unit_suffixes, fold_case(text));
}

bool parse_unit_suffix(std::string_view text, FormattedNumber& number) {
    const bool follows_space = !consume_prefix(text, spaces).empty();
    if (text.empty() || !number.unit.empty()) {
        return text.empty();
    }
    number.unit = text;
    number.has_word_unit = text != "%" && !is_currency(text);
    const bool is_attached_letter = !follows_space && text.size() == 1;
    number.has_uncertain_unit = is_attached_letter || text == "CR" || text == "DR" ||
                                !(is_letter(text[0]) || text.starts_with("°") || text.starts_with("µ"));
    // `500g` has a unit, but `5G` and `12b` are names.
    return !number.has_word_unit || (is_word_unit(text) && (!is_attached_letter || "ghlLms"sv.contains(text)));
}

}  // namespace

bool is_dotted_code(std::string_view text) {
    const std::string_view fraction = text.substr(count_digits(text));
    return fraction.size() < text.size() && (fraction.size() == 2 || fraction.size() == 3) && fraction[0] == '.' &&
           fraction[1] != '0' && count_digits(fraction.substr(1)) + 1 == fraction.size();
}

std::optional<std::size_t> find_colliding_code(std::span<const std::string> values) {
    std::unordered_set<std::string_view> codes;
    std::ranges::copy_if(values, std::inserter(codes, codes.end()), is_dotted_code);
    const auto match = std::ranges::find_if(values, [&](std::string_view text) {
        return text.ends_with('0') && codes.contains(text.substr(0, text.size() - 1));
    });
    return match == values.end() ? std::nullopt : std::optional<std::size_t>(match - values.begin());
}

bool is_currency(std::string_view unit) {
    return std::ranges::contains(currencies, unit);
}

bool parse_numeric_literal(std::string_view text, ParsedLiteral& literal) {
    const char* cursor = text.data();
    const char* const end = cursor + text.size();
    const bool is_negative = cursor != end && *cursor == '-';
    cursor += static_cast<int>(is_negative);
    const char* const first_digit = cursor;
    std::uint64_t significand = 0;
    const auto accumulate_digits = [&] {
        const char* const start = cursor;
        for (; cursor != end && is_digit(*cursor); ++cursor) {
            significand = significand * 10 + (*cursor - '0');
        }
        return cursor - start;
    };
    const std::ptrdiff_t integer_digit_count = accumulate_digits();
    if (integer_digit_count > max_exact_digits || (integer_digit_count > 1 && *first_digit == '0')) {
        return false;
    }
    std::ptrdiff_t fraction_digit_count = 0;
    literal.decimal_mark = 0;
    if (cursor != end && (*cursor == '.' || *cursor == ',')) {
        literal.decimal_mark = *cursor++;
        fraction_digit_count =
            integer_digit_count + (end - cursor) > max_exact_digits ? max_exact_digits + 1 : accumulate_digits();
    }
    if (integer_digit_count + fraction_digit_count == 0) {
        return false;
    }
    literal.has_ambiguous_separator = fraction_digit_count == 3 && cursor == end && integer_digit_count >= 1 &&
                                      integer_digit_count <= 3 && *first_digit != '0';
    double magnitude = 0;
    if (cursor == end && fraction_digit_count <= max_exact_digits) {
        // Both operands are exactly representable, so the quotient is correctly rounded.
        magnitude = static_cast<double>(static_cast<std::int64_t>(significand)) / powers_of_ten[fraction_digit_count];
    } else if (!parse_finite_double({first_digit, end}, literal.decimal_mark == ',' ? ',' : '.', magnitude)) {
        return false;
    }
    literal.value = magnitude * (1 - 2 * static_cast<int>(is_negative));  // Branchless: signs are unpredictable.
    return true;
}

std::optional<FormattedNumber> parse_formatted_number(std::string_view text, char decimal_mark) {
    text = trim_whitespace(text);
    FormattedNumber number;
    int minus_count = 0;
    if (text.size() > 2 && text.starts_with('(') && text.ends_with(')')) {
        text = text.substr(1, text.size() - 2);
        ++minus_count;
    } else if (text.ends_with('-')) {
        text.remove_suffix(1);
        ++minus_count;
    }
    text.remove_prefix(text.starts_with('+') && minus_count == 0 ? 1 : 0);
    minus_count += consume_prefix(text, minus_signs).empty() ? 0 : 1;
    number.unit = consume_prefix(text, currencies);
    if (!number.unit.empty()) {
        if (minus_count == 1 && trim_whitespace(text).empty()) {  // The accounting format writes 0 as `$ -`.
            return number;
        }
        number.may_be_code = minus_count == 0 && is_letter(number.unit.back()) && std::ranges::all_of(text, is_digit);
        text = trim_whitespace(text);
        if (text.starts_with('(') && text.ends_with(')')) {
            text = text.substr(1, text.size() - 2);
            ++minus_count;
        }
        minus_count += consume_prefix(text, minus_signs).empty() ? 0 : 1;
    }
    if (const std::string word = text.size() <= 8 ? fold_case(text) : ""; word == "inf" || word == "infinity") {
        number.value = HUGE_VAL;
    } else if (!consume_magnitude(text, decimal_mark, number) || !parse_unit_suffix(text, number)) {
        return std::nullopt;
    }
    number.value = minus_count == 1 ? -number.value : number.value;
    return minus_count <= 1 ? std::optional(number) : std::nullopt;
}

}  // namespace clearwood::reading

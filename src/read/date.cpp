#include "read/date.hpp"

#include "core/format.hpp"
#include "core/text.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <sstream>
#include <tuple>

namespace clearwood::reading {
namespace {

using namespace std::string_view_literals;

constexpr std::array month_names{"january"sv, "february"sv, "march"sv,     "april"sv,   "may"sv,      "june"sv,
                                 "july"sv,    "august"sv,   "september"sv, "october"sv, "november"sv, "december"sv};
constexpr std::array weekday_names{"monday"sv, "tuesday"sv,  "wednesday"sv, "thursday"sv,
                                   "friday"sv, "saturday"sv, "sunday"sv};

constexpr int posix_min_year = 1969;
constexpr int max_utc_offset_seconds = 18 * 3600;

/// A sequence of digits, or a month name.
struct DateToken {
    int value = 0;
    std::size_t digit_count = 0;
    bool is_name = false;
};

class DateScanner {
public:
    explicit DateScanner(std::string_view text) : text_(text) {}

    [[nodiscard]] bool is_at_end() const { return text_.empty(); }

    bool try_consume(std::string_view prefix) {
        const bool is_match = text_.starts_with(prefix[0]) && text_.starts_with(prefix);
        text_.remove_prefix(is_match ? prefix.size() : 0);
        return is_match;
    }

    std::string_view consume_any_of(std::string_view characters) {
        const auto is_listed = [&](char c) { return std::ranges::count(characters, c) > 0; };
        const std::string_view consumed(text_.begin(), std::ranges::find_if_not(text_, is_listed));
        text_.remove_prefix(consumed.size());
        return consumed;
    }

    DateToken read_number(std::size_t max_digits) {
        DateToken token;
        for (; token.digit_count < max_digits && !is_at_end() && is_digit(text_[0]); ++token.digit_count) {
            token.value = token.value * 10 + (text_[0] - '0');
            text_.remove_prefix(1);
        }
        return token;
    }

    /// Consumes one of `names`, in full or abbreviated to at least three letters. Returns its 1-based index, or 0.
    int read_name(std::span<const std::string_view> names) {
        if (is_at_end() || !is_letter(text_[0])) {
            return 0;
        }
        const std::string word = fold_case({text_.begin(), std::ranges::find_if_not(text_, is_letter)});
        for (std::size_t index = 0; word.size() >= 3 && index < names.size(); ++index) {
            if (names[index][0] == word[0] && names[index].starts_with(word)) {
                text_.remove_prefix(word.size());
                return static_cast<int>(index) + 1;
            }
        }
        return 0;
    }

    DateToken read_token() {
        const DateToken numeric_token = read_number(4);
        const int month = numeric_token.digit_count > 0 ? 0 : read_name(month_names);
        return month > 0 ? DateToken{.value = month, .digit_count = 0, .is_name = true} : numeric_token;
    }

private:
    std::string_view text_;
};

/// Resolves what the text of a date leaves open.
struct DateConventions {
    std::string_view order_format = year_first_format;
    bool is_order_explicit = false;  ///< The order overrides what the separators and month names suggest.
    int min_year = posix_min_year;   ///< The first of the hundred years that two digits denote.

    [[nodiscard]] std::chrono::year expand_year(int year) const {
        return std::chrono::year(min_year + (year % 100 - min_year % 100 + 100) % 100);
    }
};

std::optional<double> parse_calendar_date(DateScanner& scanner, const DateConventions& conventions) {
    const auto make_date = [&](DateToken year, DateToken month, DateToken day) -> std::optional<double> {
        if ((year.digit_count != 4 && year.digit_count != 2) || month.digit_count > 2 || day.digit_count > 2 ||
            day.is_name) {
            return std::nullopt;
        }
        const auto full_year =
            year.digit_count == 4 ? std::chrono::year(year.value) : conventions.expand_year(year.value);
        const auto date = full_year / month.value / day.value;
        return date.ok() ? std::optional(86400.0 * std::chrono::sys_days(date).time_since_epoch().count())
                         : std::nullopt;
    };
    if (scanner.read_name(weekday_names) > 0) {
        scanner.consume_any_of(", ");
    }
    const DateToken first = scanner.read_token();
    if (first.digit_count == 0 && !first.is_name) {
        return std::nullopt;
    }
    const std::string_view separator = scanner.consume_any_of("/-., ");
    const DateToken second = scanner.read_token();
    const std::string_view second_separator = scanner.consume_any_of("/-., ");
    const DateToken third = scanner.read_token();
    if (first.is_name) {
        return make_date(third, first, second);
    }
    const std::string_view order_format = conventions.order_format;
    const bool starts_with_year =
        first.digit_count == 4 || (conventions.is_order_explicit && order_format == year_first_format);
    if (second.is_name) {
        return starts_with_year ? make_date(first, second, third) : make_date(third, second, first);
    }
    if (separator != second_separator || (separator != "/" && separator != "-" && separator != ".")) {
        return std::nullopt;
    }
    if (starts_with_year) {
        return make_date(first, second, third);
    }
    const bool is_padded = first.digit_count == 2 && second.digit_count == 2;
    if (separator != "/" && third.digit_count == 2 && !is_padded) {  // 1.2.10 is a version, and 4-4-10 an identifier.
        return std::nullopt;
    }
    // No locale puts the month first with dots.
    if ((separator == "." && !conventions.is_order_explicit) || order_format == day_first_format) {
        return make_date(third, second, first);
    }
    if (order_format == month_first_format) {
        return make_date(third, first, second);
    }
    return separator == "-" ? make_date(first, second, third) : std::nullopt;
}

/// Returns the offset in seconds east of UTC, which is 0 if there is none, or nullopt if it is invalid.
std::optional<int> parse_utc_offset(DateScanner& scanner) {
    scanner.try_consume(" ");
    std::ignore = scanner.try_consume("Z") || scanner.try_consume("UTC") || scanner.try_consume("GMT");
    const int sign = scanner.try_consume("+") ? 1 : scanner.try_consume("-") ? -1 : 0;
    if (sign == 0) {
        return 0;
    }
    const DateToken hour = scanner.read_number(2);
    const bool has_minute = scanner.try_consume(":") || !scanner.is_at_end();
    const DateToken minute = scanner.read_number(2);
    const int offset = hour.value * 3600 + minute.value * 60;
    if (hour.digit_count == 0 || (has_minute && minute.digit_count != 2) || minute.value > 59 ||
        offset > max_utc_offset_seconds) {
        return std::nullopt;
    }
    return sign * offset;
}

/// Returns `day_start` plus the time that the rest of `scanner` holds, if any.
std::optional<double> add_time_of_day(DateScanner& scanner, double day_start) {
    if (scanner.is_at_end()) {
        return day_start;
    }
    const bool has_separator = !scanner.consume_any_of("T, :").empty();  // SAS writes `31JAN2024:10:30:00`.
    DateToken hour = scanner.read_number(2);
    const DateToken minute = scanner.try_consume(":") ? scanner.read_number(2) : DateToken{};
    const bool has_second = scanner.try_consume(":");
    const DateToken second = has_second ? scanner.read_number(2) : DateToken{.value = 0, .digit_count = 2};
    double fraction = 0;
    if (has_second && (scanner.try_consume(".") || scanner.try_consume(","))) {
        const DateToken fraction_token = scanner.read_number(9);
        fraction = fraction_token.value / std::pow(10.0, fraction_token.digit_count);
    }
    scanner.consume_any_of(" \u202f");
    const bool is_pm = scanner.try_consume("PM") || scanner.try_consume("pm");
    if (is_pm || scanner.try_consume("AM") || scanner.try_consume("am")) {
        hour.value = hour.value > 12 ? 99 : hour.value % 12 + (is_pm ? 12 : 0);
    }
    const std::optional<int> utc_offset = parse_utc_offset(scanner);
    const int seconds = hour.value * 3600 + minute.value * 60 + second.value;
    // 24:00 is the end of the day, and a leap second ends a quarter of an hour in every time zone.
    if (!has_separator || hour.digit_count == 0 || minute.digit_count != 2 || second.digit_count != 2 ||
        (hour.value > 23 && seconds + fraction > 86400) || minute.value > 59 ||
        second.value > (minute.value % 15 == 14 ? 60 : 59) || !utc_offset || !scanner.is_at_end()) {
        return std::nullopt;
    }
    return day_start + (seconds - *utc_offset) + fraction;
}

/// Returns the offset of the first of `specifiers` in `format`, or `npos`.
std::size_t find_specifier(std::string_view format, std::string_view specifiers) {
    for (std::size_t offset = format.find('%'); offset != std::string_view::npos && offset + 1 < format.size();
         offset = format.find('%', offset + 2)) {
        if (specifiers.contains(format[offset + 1])) {
            return offset;
        }
    }
    return std::string_view::npos;
}

std::optional<double> parse_with_format(std::string_view text, std::string_view format,
                                        const DateConventions& conventions) {
    using namespace std::chrono;
    const auto has_any_specifier = [&](std::string_view specifiers) {
        return find_specifier(format, specifiers) != std::string_view::npos;
    };
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    // `from_stream` needs a complete date, so the day and month default to 1 if `format` omits them.
    std::string full_format(format);
    if (!has_any_specifier("deFDjxc")) {
        full_format.insert(0, has_any_specifier("mbBh") ? "%d " : "%d %m ");
        stream.str((has_any_specifier("mbBh") ? "01 " : "01 01 ") + std::string(text));
    }
    sys_time<microseconds> time;
    minutes utc_offset{};
    from_stream(stream, full_format.c_str(), time, static_cast<std::string*>(nullptr), &utc_offset);
    const auto rest_length = static_cast<std::size_t>(std::max<std::streamsize>(stream.rdbuf()->in_avail(), 0));
    // `from_stream` accepts any digits in an offset.
    DateScanner offset_scanner(format.ends_with('z') && utc_offset != minutes::zero()
                                   ? text.substr(std::min(text.find_last_of("+-"), text.size()))
                                   : "");
    if (stream.fail() || !parse_utc_offset(offset_scanner) || abs(utc_offset) > seconds(max_utc_offset_seconds) ||
        (rest_length > 0 && (rest_length >= text.size() || has_any_specifier("HIRTXrc")))) {
        return std::nullopt;
    }
    time += utc_offset;  // The century belongs to the date as written.
    const sys_days day = floor<days>(time);
    year_month_day date(day);
    const int year_number = static_cast<int>(date.year());
    // `%Y` also matches two digits.
    if (year_number >= 0 && (year_number < 100 ? !text.contains(format_text("{:04}", year_number))
                                               : conventions.min_year != posix_min_year)) {
        date = conventions.expand_year(year_number) / date.month() / date.day();
    }
    if (!date.ok()) {
        return std::nullopt;
    }
    DateScanner scanner(text.substr(text.size() - rest_length));
    return add_time_of_day(scanner,
                           duration<double>((sys_days(date) + (time - day) - utc_offset).time_since_epoch()).count());
}

/// Replaces a specifier such as `%1930y` in `format` by `%y`, and returns its year.
std::optional<int> extract_min_year(std::string& format) {
    const std::size_t offset = find_specifier(format, "12");
    if (offset == std::string::npos) {
        return std::nullopt;
    }
    DateScanner scanner(std::string_view(format).substr(offset + 1));
    const DateToken year = scanner.read_number(4);
    if (year.digit_count != 4 || !scanner.try_consume("y")) {
        return std::nullopt;
    }
    format.erase(offset + 1, year.digit_count);
    return year.value;
}

}  // namespace

std::optional<double> parse_date(std::string_view text, std::string_view format) {
    text = trim_whitespace(text);
    DateConventions conventions{.order_format = format};
    if (!is_date_order_format(format)) {
        std::string chrono_format(format);
        conventions = {.min_year = extract_min_year(chrono_format).value_or(posix_min_year)};
        if (const auto seconds = parse_with_format(text, chrono_format, conventions)) {
            return seconds;
        }
        const std::size_t day_offset = find_specifier(chrono_format, "de");
        const std::size_t month_offset = find_specifier(chrono_format, "m");
        const bool has_day_and_month = std::max(day_offset, month_offset) != std::string_view::npos;
        if (find_specifier(chrono_format, "Yy") < std::min(day_offset, month_offset)) {
            if (has_day_and_month && day_offset < month_offset) {
                return std::nullopt;  // No common layout has the order year, day, month.
            }
            conventions.is_order_explicit = chrono_format.starts_with("%y");
        } else if (has_day_and_month) {
            conventions.order_format = day_offset < month_offset ? day_first_format : month_first_format;
            conventions.is_order_explicit = true;
        }
    }
    DateScanner scanner(text);
    const std::optional<double> day_start = parse_calendar_date(scanner, conventions);
    return day_start ? add_time_of_day(scanner, *day_start) : std::nullopt;
}

bool has_date_layout(std::string_view text) {
    return std::ranges::any_of(std::array{day_first_format, month_first_format}, [&](std::string_view order_format) {
        DateScanner scanner(trim_whitespace(text));
        if (!parse_calendar_date(scanner, {.order_format = order_format})) {
            return false;
        }
        const std::string_view time = scanner.consume_any_of("0123456789:+-., TZAPM");
        return scanner.is_at_end() && (time.empty() || time.contains(':'));
    });
}

bool starts_with_date(std::string_view text) {
    std::string normalized_text;
    for (const char c : trim_whitespace(text)) {
        if (is_digit(c) || is_letter(c)) {
            normalized_text += c;
        } else if (!normalized_text.ends_with('/')) {
            normalized_text += '/';
        }
    }
    return std::ranges::any_of(std::array{day_first_format, month_first_format}, [&](std::string_view order_format) {
        DateScanner scanner(normalized_text);
        const std::optional<double> seconds = parse_calendar_date(scanner, {.order_format = order_format});
        return seconds && (text.contains(std::to_string(get_year(*seconds))) || std::ranges::any_of(text, is_letter));
    });
}

bool has_two_digit_year(std::string_view format) {
    std::string chrono_format(format);
    return extract_min_year(chrono_format) || find_specifier(format, "yDx") != std::string_view::npos;
}

int get_year(double seconds) {
    const std::chrono::sys_days day(std::chrono::days(static_cast<int>(std::floor(seconds / 86400))));
    return static_cast<int>(std::chrono::year_month_day(day).year());
}

std::string convert_java_date_pattern(std::string_view pattern) {
    // A pattern precedes its own prefixes, so the first match is the longest. `%S` also parses fractional seconds.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 25> specifier_map{{
        {"yyyy", "%Y"}, {"yy", "%y"},  {"MMMM", "%B"}, {"MMM", "%b"}, {"MM", "%m"},     {"M", "%m"},  {"dd", "%d"},
        {"d", "%d"},    {"DDD", "%j"}, {"EEEE", "%A"}, {"EEE", "%a"}, {"HH", "%H"},     {"H", "%H"},  {"hh", "%I"},
        {"h", "%I"},    {"mm", "%M"},  {"m", "%M"},    {"a", "%p"},   {"ss.SSS", "%S"}, {"ss", "%S"}, {"s", "%S"},
        {"XXX", "%Ez"}, {"Z", "%z"},   {"z", "%Z"},    {"%", "%%"},
    }};
    std::string format;
    for (bool is_quoted = false; !pattern.empty();) {
        const auto* match =
            std::ranges::find_if(specifier_map, [&](const auto& pair) { return pattern.starts_with(pair.first); });
        if (!is_quoted && match != specifier_map.end()) {
            format += match->second;
            pattern.remove_prefix(match->first.size());
            continue;
        }
        is_quoted = is_quoted != (pattern[0] == '\'');
        format += pattern[0] == '\'' ? "" : pattern.substr(0, 1);
        pattern.remove_prefix(1);
    }
    return format;
}

}  // namespace clearwood::reading

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clearwood::reading {

/// These formats specify only the order of year, month and day. They match any separator and an optional time.
inline constexpr std::string_view year_first_format = "%Y-%m-%d";
inline constexpr std::string_view day_first_format = "%d/%m/%Y";
inline constexpr std::string_view month_first_format = "%m/%d/%Y";

[[nodiscard]] constexpr bool is_date_order_format(std::string_view format) {
    return format == year_first_format || format == day_first_format || format == month_first_format;
}

/// Returns seconds since the Unix epoch, in UTC if `text` has an offset. `format` uses `strptime` syntax, in which
/// `%1930y` is a two-digit year from 1930 to 2029. A time may follow a `format` that has none. If `text` does not match
/// it, the common date layouts are tried with the same order of day and month.
[[nodiscard]] std::optional<double> parse_date(std::string_view text, std::string_view format);

/// Returns whether `text` is a valid date in some common layout, with an optional time that may be invalid.
[[nodiscard]] bool has_date_layout(std::string_view text);

/// Returns whether `text` starts with a date that has a four-digit year or a month name, whatever its separators are.
[[nodiscard]] bool starts_with_date(std::string_view text);

/// Returns whether `format` has a two-digit year, and so determines its century.
[[nodiscard]] bool has_two_digit_year(std::string_view format);

/// Returns the year of the Unix time `seconds`.
[[nodiscard]] int get_year(double seconds);

/// Converts a Java `SimpleDateFormat` pattern, as used in ARFF, to `strptime` syntax.
[[nodiscard]] std::string convert_java_date_pattern(std::string_view pattern);

}  // namespace clearwood::reading

#pragma once

// Recognition of missing-value markers. Every `text` parameter must already be trimmed.

#include <clearwood/table.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood::reading {

/// Matches a column's missing-value codes in cells that are not parsed yet, so that they do not affect type inference.
/// Numeric codes are compared by value, so `-999` also matches `-999.0`.
class NullValueSet {
public:
    void insert(std::span<const std::string> codes);

    [[nodiscard]] const std::vector<std::string>& get_strings() const { return strings_; }
    [[nodiscard]] bool empty() const { return strings_.empty(); }
    [[nodiscard]] bool contains(std::string_view text) const;

private:
    std::vector<std::string> strings_;
    std::vector<double> numbers_;
};

/// Resolves `codes` to numbers, dates or ranges in the format of `column`, and applies them with `apply_missing_codes`.
/// A code that the column's field already has keeps its resolution. Throws if a date is ambiguous or a range invalid.
[[nodiscard]] Column declare_missing_codes(const Column& column, std::span<const std::string> codes);

/// Returns the markers of `is_numeric_null_marker` or, if `is_numeric` is false, of `is_categorical_null_marker`.
[[nodiscard]] std::vector<std::string_view> get_null_markers(bool is_numeric);

/// For numeric and date columns: matches the empty string, `NA`, `null`, `#DIV/0!` and similar, ignoring case.
[[nodiscard]] bool is_numeric_null_marker(std::string_view text);

/// Stands for an unquoted `NA` among quoted strings, which is never a level. No cell ends with `\r`, and trimming it
/// restores the original text.
inline constexpr std::string_view unquoted_na = "NA\r";

/// For categorical columns: matches case-sensitively, because `Na` (sodium) and `Null` (a surname) are valid levels.
[[nodiscard]] bool is_categorical_null_marker(std::string_view text);

/// Returns whether most `levels` are short uppercase codes, in which case `NA` is a level (Namibia, North America).
[[nodiscard]] bool has_mostly_uppercase_codes(std::span<const std::string> levels);

}  // namespace clearwood::reading

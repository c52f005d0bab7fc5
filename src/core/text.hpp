#pragma once

// Name matching and terminal-safe formatting of user-supplied UTF-8 strings.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace clearwood {

[[nodiscard]] bool is_utf8(std::string_view text);

/// Returns `text` in Unicode normalization form C. Invalid UTF-8 is returned unchanged.
[[nodiscard]] std::string normalize_nfc(std::string_view text);
/// The same for form D.
[[nodiscard]] std::string normalize_nfd(std::string_view text);

/// Applies NFC and Unicode case folding to `text`, for case-insensitive comparison.
[[nodiscard]] std::string fold_case(std::string_view text);

/// Returns a key for approximate matching: `text` case-folded, without diacritics, whitespace or punctuation.
[[nodiscard]] std::string make_fuzzy_key(std::string_view text);

/// Removes leading and trailing spaces, tabs, line breaks and no-break spaces.
[[nodiscard]] std::string_view trim_whitespace(std::string_view text);

/// Removes a leading UTF-8 byte-order mark.
[[nodiscard]] std::string_view remove_byte_order_mark(std::string_view text);

/// Makes `text` safe to print on one terminal line. Control characters, bidirectional overrides and invalid bytes are
/// escaped, as in `\n`, `\x1b` and `\u202e`.
[[nodiscard]] std::string escape_control_characters(std::string_view text);

/// Formats `text` for a message: escaped, truncated to 60 code points, and in double quotes.
[[nodiscard]] std::string quote_string(std::string_view text);

/// Formats the first `max_items` of `items` for a message, quoted, followed by the count of the rest.
[[nodiscard]] std::string format_list(std::span<const std::string> items, std::size_t max_items = 8);

/// Returns the width of printable `text` in terminal cells: 2 for `黏`, 0 for a combining accent.
[[nodiscard]] std::size_t compute_display_width(std::string_view text);

/// Returns the element of `names` of which `name` is most likely a misspelling, or null if none is similar.
[[nodiscard]] const std::string* find_similar_name(std::string_view name, std::span<const std::string> names);

/// Formats the hint for an unknown `name`: `did you mean "x"?` if one of `names` is similar, else `choose from "a",
/// "b"`.
[[nodiscard]] std::string format_suggestion(std::string_view name, std::span<const std::string> names);

/// Maps names to indices. Lookup is exact up to Unicode normalization, then case-insensitive if that match is unique.
class NameIndex {
public:
    explicit NameIndex(std::vector<std::string> names);

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
    /// Like `find`, but an unknown `name` throws a data error: `there is no <noun> "x"; did you mean "y"?`
    [[nodiscard]] std::size_t at(std::string_view name, std::string_view noun = "column") const;
    /// Returns the index of the first name that duplicates an earlier one.
    [[nodiscard]] std::optional<std::size_t> find_duplicate() const;

private:
    std::vector<std::string> names_;
    std::unordered_map<std::string, std::size_t> index_by_name_;
    /// The index is nullopt if several names have the same case folding.
    std::unordered_map<std::string, std::optional<std::size_t>> index_by_folded_name_;
};

/// Examples: `1 leaf`, `1,200 leaves`.
[[nodiscard]] std::string format_count_noun(double count, std::string_view singular, std::string_view plural);

/// Appends `item` to `text`, preceded by `separator` unless `text` is empty.
void append_with_separator(std::string& text, std::string_view separator, std::string_view item);

/// Joins `strings` with `separator`.
[[nodiscard]] std::string join_strings(const std::vector<std::string>& strings, std::string_view separator = ", ");

}  // namespace clearwood

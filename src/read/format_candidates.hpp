#pragma once

// Trial parsing of a string column as numbers or dates, in each applicable format.

#include "read/raw_column.hpp"

namespace clearwood::reading {

/// A column with at most this many distinct numbers may be a scale of levels.
inline constexpr std::size_t max_scale_levels = 12;

/// Returns the row count of each dictionary entry, or 0 if the entry is a null marker in a numeric or date column.
[[nodiscard]] std::vector<std::size_t> count_values(const StringDictionary& dictionary, const ColumnSpec& spec);

/// The result of parsing a dictionary in one format.
struct FormatCandidate {
    ValueFormat value_format{};
    std::vector<double> values{};  ///< Per dictionary entry; NaN if it is missing or unparsable.
    std::size_t unparsed_row_count = 0;
    std::string unit{};
};

/// The result of parsing a dictionary as one type, in each applicable format.
struct TypeCandidate {
    Kind kind = Kind::numeric;
    std::vector<FormatCandidate> format_candidates{};
    std::vector<bool> is_parsable{};  ///< Per dictionary entry: whether it parses as `kind` in isolation.
    std::optional<std::size_t> first_identifier_index{};  ///< Code of the first entry such as `007`.
    bool has_decimals = false;
};

/// `counts` is the result of `count_values`.
[[nodiscard]] TypeCandidate try_parse_as(Kind kind, const StringDictionary& dictionary,
                                         std::span<const std::size_t> counts, const ColumnSpec& spec);

}  // namespace clearwood::reading

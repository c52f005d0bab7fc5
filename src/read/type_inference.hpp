#pragma once

#include "read/format_candidates.hpp"

namespace clearwood::reading {

/// The type of a column, inferred from its values alone.
struct InferredType {
    Kind kind = Kind::categorical;
    std::vector<FormatCandidate> format_candidates{};  ///< For numbers and dates: the formats that parse every value.
    bool is_format_confirmed = false;                  ///< Exactly one of several formats parses every value.
};

/// Returns true if a string column of a typed source has only integers, apart from its `null_count` nulls, which are
/// empty entries. Such a column is categorical: no value, such as `" "` or `?`, kept the source from storing numbers.
[[nodiscard]] bool has_integer_codes(const StringDictionary& dictionary, std::size_t null_count);

/// Throws if the column is declared or evidently numeric or date, but contains a value that does not parse.
[[nodiscard]] InferredType infer_column_type(const StringDictionary& dictionary, const ColumnSpec& spec,
                                             const SourceInfo& source_info, Notes& notes);

}  // namespace clearwood::reading

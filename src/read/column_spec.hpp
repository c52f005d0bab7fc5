#pragma once

#include "read/file_format.hpp"
#include "read/null_values.hpp"

#include <clearwood/read.hpp>

namespace clearwood::reading {

/// The settings of one column that are determined before its cells are read.
struct ColumnSpec {
    std::size_t column_index = 0;  ///< Index among the file's columns.
    std::string name{};
    std::optional<Kind> kind{};
    std::vector<std::string> levels{};  ///< Declared levels. If non-empty, any other value is an error.
    std::optional<char> decimal_mark{};
    std::string date_format{};
    std::optional<Field> model_field{};  ///< Set when predicting. Its `notation` resolves ambiguous values.
    bool is_unnamed = false;
    bool is_excluded_key = false;  ///< See `ReadOptions::is_key_name`.
    NullValueSet null_values{};    ///< The missing-value codes of `ReadOptions` and of `model_field`.

    /// Takes the name, kind and missing-value codes from `field`.
    void set_model_field(const Field& field);

    /// Returns true if `model_field` is an unused ordinal input. A model omits its levels, so the table's declared
    /// order is kept, for an edit that splits on it.
    [[nodiscard]] bool needs_level_order() const {
        return model_field && model_field->kind == Kind::ordinal && model_field->levels.empty();
    }

    /// Returns `column` with `null_values` applied, and recorded in its field. Every reader calls it on every column.
    [[nodiscard]] Column apply_null_values(const Column& column) const;
};

/// Returns the header's names, with a default such as `column 3` for each empty one.
[[nodiscard]] std::vector<std::string> make_column_names(const FileHeader& header, const std::string& source_name);

/// Returns a specification for each column to read, in file order. `source_name` is used in error messages.
[[nodiscard]] std::vector<ColumnSpec> make_column_specs(const FileHeader& header, const ReadOptions& options,
                                                        const std::string& source_name, Notes& notes);

}  // namespace clearwood::reading

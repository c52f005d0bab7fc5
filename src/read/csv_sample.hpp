#pragma once

#include "read/csv_syntax.hpp"

namespace clearwood::reading {

using RowCells = std::span<const std::string_view>;

/// The first non-empty rows of a file, from which its layout is inferred.
struct CsvSample {
    CsvSample(std::string_view text, CsvSyntax sample_syntax);

    [[nodiscard]] std::size_t size() const { return block.rows.size(); }
    [[nodiscard]] RowCells operator[](std::size_t row) const { return block.get_cells(block.rows[row]); }

    /// Returns the cells of `column` from `first_row` on, without missing values.
    [[nodiscard]] std::vector<std::string_view> list_values(std::size_t column, std::size_t first_row) const;
    /// Returns whether each column has a non-empty cell in the second half of the rows, which is assumed to be data.
    [[nodiscard]] std::vector<bool> find_populated_columns() const;

    CsvSyntax syntax;
    TokenizedBlock block;
    std::size_t modal_width = 0;
    std::size_t modal_row_count = 0;  ///< Number of rows with `modal_width` fields; 0 if that width is 1.
};

[[nodiscard]] bool is_non_empty_cell(std::string_view cell);
[[nodiscard]] bool is_empty_row(RowCells cells);

/// The value of a number or a date in a sample, whose decimal mark and date order are not known yet.
struct SampleValue {
    enum class Type : std::uint8_t { integer, fraction, date };

    Type type;
    double number = 0;
};

[[nodiscard]] std::optional<SampleValue> parse_sample_value(std::string_view cell);
/// A number with a word unit does not count, since it may be a name or a typing error.
[[nodiscard]] bool is_number_or_date(std::string_view cell);

}  // namespace clearwood::reading

#include "read/csv_header.hpp"

#include "core/text.hpp"
#include "read/file_format.hpp"
#include "read/header_score.hpp"
#include "read/null_values.hpp"
#include "read/positional_names.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace clearwood::reading {
namespace {

constexpr std::size_t max_preamble_rows = 8;
/// In fewer rows, a column's values may be distinct, or all numeric, by chance.
constexpr std::size_t min_conclusive_rows = 10;

std::size_t count_non_empty_cells(RowCells cells) {
    return std::ranges::count_if(cells, is_non_empty_cell);
}

/// The first column is exempt, because pandas and R write an index column without a name.
bool covers_populated_columns(RowCells cells, const std::vector<bool>& is_populated) {
    for (std::size_t column = 1; column < is_populated.size(); ++column) {
        if (is_populated[column] && (column >= cells.size() || !is_non_empty_cell(cells[column]))) {
            return false;
        }
    }
    return !cells[0].starts_with("# ") || cells.size() == is_populated.size();
}

/// A header contains no number or date, and none of its names recurs as a value of the same column.
bool is_plausible_header(const CsvSample& sample, std::size_t row) {
    const RowCells names = sample[row];
    for (std::size_t later_row = row + 1; later_row < sample.size(); ++later_row) {
        for (std::size_t column = 0; column < std::min(names.size(), sample[later_row].size()); ++column) {
            if (is_non_empty_cell(names[column]) && names[column] == sample[later_row][column]) {
                return false;
            }
        }
    }
    return std::ranges::none_of(names, is_number_or_date);
}

/// A row of names between a blank line and a row with numbers or dates is the header, whatever the preamble's width.
bool is_header_after_blank_line(const CsvSample& sample, std::size_t row, const std::vector<bool>& is_populated) {
    const std::vector<TokenizedBlock::Row>& rows = sample.block.rows;
    return rows[row].line > rows[row - 1].line + 1 && sample[row].size() == is_populated.size() &&
           std::ranges::none_of(sample[row], is_numeric_null_marker, trim_whitespace) &&
           is_plausible_header(sample, row) && std::ranges::any_of(sample[row + 1], is_number_or_date);
}

/// Returns the first row that covers all populated columns, unless that row is data. In that case the header is
/// incomplete, and is taken to be the most populated row above it.
std::size_t find_header_row(const CsvSample& sample) {
    const std::vector<bool> is_populated = sample.find_populated_columns();
    const bool starts_with_header =
        covers_populated_columns(sample[0], is_populated) && std::ranges::none_of(sample[0], is_number_or_date);
    for (std::size_t row = 1; !starts_with_header && row + 1 < std::min(sample.size(), max_preamble_rows); ++row) {
        if (is_header_after_blank_line(sample, row, is_populated)) {
            return row;
        }
    }
    std::size_t most_populated_row = 0;
    bool has_only_titles_above = true;
    for (std::size_t row = 0; row < sample.size(); ++row) {
        const RowCells cells = sample[row];
        if (covers_populated_columns(cells, is_populated)) {
            const bool has_text_cells =
                std::ranges::count_if(cells, is_number_or_date) < std::ssize(cells) && count_non_empty_cells(cells) > 1;
            const bool is_header = is_plausible_header(sample, row) ||
                                   (has_only_titles_above && has_text_cells && is_populated.size() > 2);
            return is_header ? row : most_populated_row;
        }
        has_only_titles_above =
            has_only_titles_above && (count_non_empty_cells(cells) == 1 || cells[0].starts_with('#'));
        most_populated_row =
            count_non_empty_cells(cells) > count_non_empty_cells(sample[most_populated_row]) ? row : most_populated_row;
    }
    return most_populated_row;
}

/// Returns the first row that is not a comment, nor, if `skips_titles`, a line with a single field.
std::size_t find_first_table_row(const CsvSample& sample, bool skips_titles) {
    const std::vector<bool> is_populated = sample.find_populated_columns();
    const auto is_skipped = [&](std::size_t row) {
        const RowCells cells = sample[row];
        if (sample.syntax.delimiter == ' ' && cells[0] == "#" && compute_data_score(sample, row + 1) < 0) {
            return true;  // A comment above the header has as many words as there are columns by chance.
        }
        const bool is_comment = cells[0].starts_with('#') &&
                                (sample.syntax.delimiter == ' ' || !covers_populated_columns(cells, is_populated));
        return cells.size() != sample.modal_width && (is_comment || (skips_titles && cells.size() == 1));
    };
    std::size_t row = 0;
    while (row + 1 < sample.size() && is_skipped(row)) {
        ++row;
    }
    return row;
}

/// Detects R's `write.table`: the header in `row` is one field short, because each later row starts with a unique name.
bool has_row_names(const CsvSample& sample, std::size_t row) {
    if (row + 1 == sample.size() || sample[row].size() + 1 != sample.modal_width ||
        sample[row + 1].size() != sample.modal_width || !sample.find_populated_columns().back()) {
        return false;
    }
    const std::vector<std::string_view> names = sample.list_values(0, row + 1);
    const auto is_quoted = [&](std::string_view name) { return is_quoted_cell(sample.block, name); };
    const auto is_fraction = [](std::string_view name) {
        const std::optional<SampleValue> value = parse_sample_value(name);
        return value && value->type == SampleValue::Type::fraction;
    };
    // An unquoted comma inside the values of one column also adds a field to every row.
    const bool is_conclusive =
        is_quoted(sample[row + 1][0]) ||
        (sample[row].size() > 1 && (sample.syntax.delimiter != ',' || names.size() >= min_conclusive_rows));
    return is_conclusive && std::set(names.begin(), names.end()).size() == names.size() &&
           std::ranges::none_of(names, is_fraction) && compute_data_score(sample, row + 1) > 0 &&
           (is_quoted(sample[row][0]) || !std::ranges::all_of(sample[row], is_number_or_date));
}

}  // namespace

bool contains_known_name(RowCells cells, std::span<const Field> known_fields) {
    const NameIndex name_index(list_field_names(known_fields));
    return !known_fields.empty() &&
           std::ranges::any_of(cells, [&](std::string_view cell) { return name_index.find(cell).has_value(); });
}

TableStart find_table_start(const CsvSample& sample, const ReadOptions& options) {
    using enum TableStart::Type;
    const TableStart declared_data{options.skip ? 0 : find_first_table_row(sample, true), data};
    if (options.header == false) {
        return declared_data;
    }
    const std::size_t first_row = options.skip ? 0 : find_first_table_row(sample, false);
    const bool has_index = has_row_names(sample, first_row);
    const std::size_t header_row = options.skip || has_index ? first_row : std::max(first_row, find_header_row(sample));
    const RowCells cells = sample[header_row];
    const TableStart header_start{header_row, has_index ? header_without_index : full_header};
    const auto make_key = [](std::string_view name) { return fold_case(trim_whitespace(name)); };
    if (options.header == true ||
        (options.names.empty() ? has_index || contains_known_name(cells, options.known)
                               : std::ranges::equal(cells, options.names, {}, make_key, make_key))) {
        return header_start;
    }
    const double score = compute_data_score(sample, header_row, options.na);
    if (!options.names.empty() || has_positional_names(options.known)) {
        const bool is_header = score < header_score_threshold && sample.size() > min_conclusive_rows;
        return is_header ? TableStart{header_row, options.names.empty() ? full_header : unexpected_header}
                         : declared_data;
    }
    // A first row with an empty cell looks like a title.
    if (header_row > first_row && !is_plausible_header(sample, header_row) &&
        compute_data_score(sample, first_row, options.na) > data_score_threshold) {
        return {first_row, data};
    }
    if (score > data_score_threshold) {
        return {header_row, data};
    }
    return {header_row, score >= 0 && sample.size() > header_row + 1 ? ambiguous_header : full_header};
}

}  // namespace clearwood::reading

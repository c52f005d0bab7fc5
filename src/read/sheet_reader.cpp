#include "read/sheet_reader.hpp"

#include "core/csv_field.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "read/convert_columns.hpp"
#include "read/header_score.hpp"
#include "read/read_session.hpp"
#include "read/sheet_layout.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace clearwood::reading {
namespace {

/// Pads the rows to one length, clears the first `skip_count`, and copies each merged value down its first column.
void normalize_sheet(Sheet& sheet, std::size_t skip_count) {
    std::size_t column_count = 0;
    for (const CellRow& row : sheet.rows) {
        column_count = std::max(column_count, row.size());
    }
    for (CellRow& row : sheet.rows) {
        row.resize(column_count);
    }
    std::erase_if(sheet.merged_ranges, [&](const CellRange& range) {
        return range.first_row >= sheet.rows.size() || range.first_column >= column_count;
    });
    for (CellRange& range : sheet.merged_ranges) {
        range.last_row = std::min(range.last_row, sheet.rows.size() - 1);
        for (std::size_t row = range.first_row + 1; row <= range.last_row; ++row) {
            sheet.rows[row][range.first_column] = sheet.rows[range.first_row][range.first_column];
        }
    }
    for (CellRow& row : sheet.rows | std::views::take(skip_count)) {
        row.assign(column_count, std::string());
    }
}

class SheetReader {
public:
    SheetReader(Sheet& sheet, const std::string& name, const ReadOptions& options)
        : sheet_(sheet), name_(name), options_(options), layout_(sheet.rows) {
        std::tie(first_column_, end_column_) = layout_.select_columns();
        options_.delimiter = ',';
        options_.encoding.clear();
    }

    Batch read(std::span<const std::string> kept_column_names, NoteSink notes) {
        std::vector<std::size_t> line_offsets;
        const std::string sample_text = format_header_sample(line_offsets);
        TextWindow window(make_memory_stream(sample_text), name_, "");
        ReadSession session(window, options_);
        const FileHeader& header = session.reader.get_header();
        select_data_rows(std::ranges::lower_bound(line_offsets, header.line_count) - line_offsets.begin(), header);
        if (const auto& example = layout_.get_cleared_example()) {
            session.notes.emplace_back(
                NoteCode::cells_ignored, Severity::warning,
                format_text("Ignored the cells beside or below the table, such as {}.", *example));
        }

        Batch batch;
        const NameIndex name_index(make_column_names(header, name_));
        for (const std::string& column_name : kept_column_names) {
            const ColumnSpec spec{.column_index = name_index.at(column_name), .name = column_name};
            std::vector<std::string>& keys = batch.kept.emplace_back();
            for (const std::size_t row : data_rows_) {
                keys.push_back(format_cell(get_cell(row, spec)));
            }
        }
        std::vector<RawColumn> raw_columns(session.column_specs.size());
        for_each_column(raw_columns.size(), [&](std::size_t index) {
            raw_columns[index] = encode_column(session.column_specs[index], session.source_info);
        });
        batch.table = session.build_table(std::move(raw_columns), data_rows_.size());
        if (!data_rows_.empty()) {
            check_last_row(session, batch.table);
        }
        append_notes(session.notes, notes);
        return batch;
    }

private:
    [[nodiscard]] std::span<const Cell> get_table_cells(std::size_t row) const {
        return std::span(sheet_.rows[row]).subspan(first_column_, end_column_ - first_column_);
    }

    [[nodiscard]] const Cell& get_cell(std::size_t row, const ColumnSpec& spec) const {
        const Cell& cell = get_table_cells(row)[spec.column_index];
        if (std::holds_alternative<UncalculatedCell>(cell) && !spec.is_excluded_key) {
            throw_data_error(
                "{}, cell {}, column {}: the formula has no cached value; recalculate and save the workbook in a "
                "spreadsheet program",
                name_, format_cell_reference(row, first_column_ + spec.column_index), quote_string(spec.name));
        }
        return cell;
    }

    /// Returns the first rows as CSV, so that the header is found as in a text file. No value is read from this text.
    /// `line_offsets` receives the number of lines before each row.
    [[nodiscard]] std::string format_header_sample(std::vector<std::size_t>& line_offsets) const {
        constexpr std::size_t max_sample_rows = 100;
        std::string text;
        std::size_t line_count = 0;
        for (std::size_t row = 0, sampled_count = 0; row < sheet_.rows.size() && sampled_count < max_sample_rows;
             ++row) {
            line_offsets.push_back(line_count);
            std::size_t offset = text.size();
            if (layout_.count_row_cells(row) > 0) {
                ++sampled_count;
                for (const Cell& cell : get_table_cells(row)) {
                    text += format_csv_field(format_cell(cell), true) + ',';
                }
                text.pop_back();
            }
            for (text += '\n'; offset < text.size(); ++line_count) {
                offset = find_line_end(text, offset);
            }
        }
        return text;
    }

    void select_data_rows(std::size_t first_row, const FileHeader& header) {
        const auto last_name = std::ranges::find_if_not(header.names | std::views::reverse, &std::string::empty);
        layout_.clear_unnamed_legend(first_column_ + (last_name.base() - header.names.begin()));
        layout_.clear_footnotes(first_row);
        fill_merged_columns(first_row, header);

        const std::vector<std::string_view> names(header.names.begin(), header.names.end());
        const bool is_distinctive = names.size() > 1 && has_distinctive_name(names);
        const bool keeps_empty_rows = has_only_known_columns(header, options_);
        for (std::size_t row = first_row; row < sheet_.rows.size(); ++row) {
            const std::span<const Cell> cells = get_table_cells(row);
            if (!std::ranges::all_of(cells.subspan(names.size()), is_empty_cell)) {
                throw_data_error("{}, line {}: the row has cells in columns without a name; name them, or delete them",
                                 name_, row + 1);
            }
            const bool repeats_header =
                is_distinctive && std::ranges::equal(cells.first(names.size()), names, [](const Cell& cell, auto name) {
                    return trim_whitespace(format_cell(cell)) == name;
                });
            if (repeats_header && !data_rows_.empty()) {  // Above the data, it is part of a vertically merged header.
                throw_data_error("{}, line {}: the row repeats the header; delete it", name_, row + 1);
            }
            if (!repeats_header && (keeps_empty_rows || layout_.count_row_cells(row) > 0)) {
                data_rows_.push_back(row);
            }
        }
        while (!data_rows_.empty() && layout_.count_row_cells(data_rows_.back()) == 0) {
            data_rows_.pop_back();
        }
    }

    /// Copies each merged value into the named columns of its range. An unnamed column only widens its neighbour.
    void fill_merged_columns(std::size_t first_row, const FileHeader& header) {
        for (const CellRange& range : sheet_.merged_ranges) {
            const std::size_t end_column = std::min(range.last_column + 1, first_column_ + header.names.size());
            for (std::size_t column = std::max(range.first_column + 1, first_column_); column < end_column; ++column) {
                const bool is_named = !header.names[column - first_column_].empty();
                for (std::size_t row = std::max(range.first_row, first_row); is_named && row <= range.last_row; ++row) {
                    sheet_.rows[row][column] = sheet_.rows[row][range.first_column];
                }
            }
        }
    }

    [[nodiscard]] StringDictionary encode_column(const ColumnSpec& spec, const SourceInfo& source_info) const {
        StringDictionary dictionary;
        std::map<std::pair<Kind, double>, std::int32_t> typed_codes;
        for (const std::size_t row : data_rows_) {
            const Cell& cell = get_cell(row, spec);
            if (const auto* text = std::get_if<std::string>(&cell);
                text != nullptr || std::holds_alternative<UncalculatedCell>(cell)) {
                dictionary.codes.push_back(
                    dictionary.get_or_insert(text != nullptr ? *text : std::string_view(), row + 1));
                continue;
            }
            const auto* date = std::get_if<DateCell>(&cell);
            const Kind kind = date != nullptr ? Kind::date : Kind::numeric;
            const double value = date != nullptr ? date->seconds : std::get<double>(cell);
            const auto [entry, is_new] = typed_codes.try_emplace({kind, value});
            if (is_new) {
                entry->second = dictionary.insert_typed_value({kind, value}, format_cell(cell), row + 1);
            }
            dictionary.codes.push_back(entry->second);
        }
        dictionary.validate_entries(0, spec, source_info);
        return dictionary;
    }

    void check_last_row(const ReadSession& session, const Table& table) const {
        const std::span<const Cell> cells = get_table_cells(data_rows_.back());
        const std::string label = format_cell(*std::ranges::find_if_not(cells, is_empty_cell));
        session.reject_totals_row(table, data_rows_.back() + 1, trim_whitespace(label));
    }

    Sheet& sheet_;
    const std::string& name_;
    ReadOptions options_;
    SheetLayout layout_;
    std::size_t first_column_ = 0;
    std::size_t end_column_ = 0;
    std::vector<std::size_t> data_rows_;
};

}  // namespace

Batch read_sheet(Sheet sheet, const std::string& name, const ReadOptions& options,
                 std::span<const std::string> kept_column_names, NoteSink notes) {
    normalize_sheet(sheet, std::max(options.skip.value_or(0), 0));
    return SheetReader(sheet, name, options).read(kept_column_names, notes);
}

}  // namespace clearwood::reading

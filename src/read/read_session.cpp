#include "read/read_session.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "data/missing_values.hpp"
#include "read/convert_columns.hpp"
#include "read/totals_row.hpp"

#include <algorithm>
#include <deque>

namespace clearwood::reading {
namespace {

SourceInfo::TypeSource get_type_source(const FileHeader& header) {
    return header.declared_fields.empty() || header.has_names_file ? SourceInfo::TypeSource::inferred
                                                                   : SourceInfo::TypeSource::declared;
}

}  // namespace

std::string get_display_name(const std::string& path) {
    return path == "-" ? "standard input" : escape_control_characters(path);
}

ReadSession::ReadSession(TextWindow& window, const ReadOptions& options, const FileContext& context)
    : reader(window, options, context),
      source_info{.name = window.get_name(),
                  .type_source = get_type_source(reader.get_header()),
                  .delimiter = reader.get_header().delimiter},
      notes(reader.get_header().notes),
      column_specs(make_column_specs(reader.get_header(), options, source_info.name, notes)) {
    std::erase_if(column_specs, [&](const ColumnSpec& spec) {
        return !spec.model_field && std::ranges::binary_search(reader.get_header().ignored_columns, spec.column_index);
    });
}

std::vector<RawColumn> ReadSession::build_raw_columns(
    FunctionRef<void(std::span<ColumnBuilder* const>)> fill_builders) const {
    std::deque<ColumnBuilder> builders;
    std::vector<ColumnBuilder*> builder_pointers;
    builder_pointers.reserve(column_specs.size());
    for (const ColumnSpec& spec : column_specs) {
        builder_pointers.push_back(&builders.emplace_back(spec, source_info));
    }
    fill_builders(builder_pointers);
    std::vector<RawColumn> raw_columns;
    raw_columns.reserve(column_specs.size());
    for (ColumnBuilder& builder : builders) {
        raw_columns.push_back(std::move(builder).finish());
    }
    return raw_columns;
}

Table ReadSession::build_table(std::vector<RawColumn> raw_columns, std::size_t row_count) {
    std::vector<Column> columns;
    auto spec = column_specs.begin();
    for (Column& column : convert_columns(std::move(raw_columns), column_specs, source_info, notes)) {
        if (!(spec++)->is_unnamed || !is_all_missing(column)) {
            columns.push_back(std::move(column));
        }
    }
    return Table(std::move(columns), row_count);
}

void ReadSession::reject_totals_row(const Table& table, std::size_t line, std::string_view label) const {
    if (source_info.type_source == SourceInfo::TypeSource::inferred && has_totals_row(table, label)) {
        throw_data_error(
            "{}, line {}: the last row, starting with {}, is a totals row; delete it and any subtotal rows, or move it "
            "up if it is data",
            source_info.name, line, quote_string(label));
    }
}

}  // namespace clearwood::reading

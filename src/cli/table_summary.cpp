#include "cli/table_summary.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "model/condition_format.hpp"
#include "read/date.hpp"

#include <cmath>
#include <map>
#include <set>

namespace clearwood::cli {
namespace {

/// Returns an empty string for the default format.
std::string describe_value_format(const Field& field) {
    const std::string& format = field.notation.date_format;
    if (field.kind == Kind::numeric && field.notation.decimal == ',') {
        return "decimal commas";
    }
    if (field.kind != Kind::date || format.empty() || format == reading::year_first_format) {
        return "";
    }
    return format == reading::day_first_format     ? "day-first dates"
           : format == reading::month_first_format ? "month-first dates"
                                                   : "dates as " + escape_control_characters(format);
}

std::vector<std::string> summarize_column(const Column& column) {
    const Field& field = column.field();
    double min_value = blank;
    double max_value = blank;
    double missing_count = 0;
    for (std::size_t row = 0; row < column.size(); ++row) {
        min_value = std::fmin(min_value, column[row]);
        max_value = std::fmax(max_value, column[row]);
        missing_count += std::isnan(column[row]) ? 1 : 0;
    }
    const auto format_value = field.kind == Kind::date ? &format_date : &format_shortest;
    const std::string values = field.has_levels() ? format_list(field.levels, 3)
                               : std::isnan(min_value)
                                   ? ""
                                   : format_text("{} to {}", format_value(min_value), format_value(max_value));
    return {field.name, std::string(name_of(field.kind)), values, format_count(missing_count)};
}

}  // namespace

std::string format_table_summary(std::span<const Field> fields, std::size_t row_count, const ReadOptions& options) {
    std::map<Kind, double> count_by_kind;
    std::set<std::string> value_formats;
    for (const Field& field : fields) {
        ++count_by_kind[field.kind];
        value_formats.insert(describe_value_format(field));
    }
    value_formats.erase("");
    std::string text = format_text("Read {} and {}", format_count_noun(static_cast<double>(row_count), "row", "rows"),
                                   format_count_noun(static_cast<double>(fields.size()), "column", "columns"));
    for (const auto& [kind, count] : count_by_kind) {
        text += format_text("{} {} {}", kind == count_by_kind.begin()->first ? ":" : ",", format_count(count),
                            name_of(kind));
    }
    for (const std::string& value_format : value_formats) {
        text += (value_format == *value_formats.begin() ? "; with " : " and ") + value_format;
    }
    return text + (options.ignore.empty() ? "." : "; ignored " + format_list(options.ignore) + ".");
}

std::string format_column_summaries(std::span<const Column> columns) {
    TextTable text_table{{"column", "kind", "values", "missing"}};
    for (const Column& column : columns) {
        text_table.push_back(summarize_column(column));
    }
    return format_text_table(std::move(text_table), 3);
}

}  // namespace clearwood::cli

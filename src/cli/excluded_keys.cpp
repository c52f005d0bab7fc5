#include "cli/excluded_keys.hpp"

#include "cli/input.hpp"
#include "data/column_names.hpp"
#include "learn/dependence_detection.hpp"

#include <ranges>
#include <set>

namespace clearwood::cli {
namespace {

bool is_key_name(std::string_view name) {
    return is_identifier_name(name) || is_time_name(name);
}

std::set<std::optional<std::size_t>> find_column_indices(const Table& table, std::span<const std::string> names) {
    return {std::from_range, std::views::transform(names, [&](const std::string& name) { return table.find(name); })};
}

}  // namespace

TableWithKeys read_table_with_keys(const ParsedArguments& arguments) {
    ReadOptions options = parse_read_options(arguments);
    if (const std::string time_name = arguments.get_string("time-column");
        !arguments.contains("group") && (time_name.empty() || time_name == no_time_column)) {
        options.is_key_name = is_key_name;
    }
    TableWithKeys result{read_table(arguments, arguments.get_string("DATA"), options)};
    const auto ignored_indices = find_column_indices(result.table, options.ignore);
    const auto listed_indices = find_column_indices(result.table, options.columns);
    for (std::size_t index = 0; const Column& column : result.table.columns()) {
        const bool is_excluded =
            ignored_indices.contains(index) || (!listed_indices.empty() && !listed_indices.contains(index));
        if (is_excluded && options.is_key_name != nullptr && is_key_name(column.field().name)) {
            result.excluded_key_names.push_back(column.field().name);
        } else {
            result.selected_columns.push_back(column);
        }
        ++index;
    }
    return result;
}

}  // namespace clearwood::cli

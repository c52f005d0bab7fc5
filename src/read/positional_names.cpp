#include "read/positional_names.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/file_format.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood::reading {
namespace {

/// Returns 3 for a field named `column 3`, and 0 for any other kind of name.
std::size_t parse_column_number(const Field& field) {
    constexpr std::string_view prefix = "column ";
    const std::string_view name = field.name;
    return name.starts_with(prefix) ? std::max<std::int64_t>(parse_integer(name.substr(prefix.size())).value_or(0), 0)
                                    : 0;
}

/// Returns whether `values`, from one column of a sample, could belong to `field`.
bool matches_field(RowCells values, const Field& field) {
    if (field.kind == Kind::numeric) {
        return values.empty() || std::ranges::any_of(values, [](std::string_view value) {
                   return is_number_or_date(value) || parse_formatted_number(value, '.');
               });
    }
    return values.empty() || field.levels.empty() || std::ranges::any_of(values, [&](std::string_view value) {
               return std::ranges::contains(field.levels, trim_whitespace(value), trim_whitespace);
           });
}

/// The columns are `features` in order, with `other_field` at any index. Returns that index if only one is possible.
std::optional<std::size_t> locate_other_column(const CsvSample& sample, std::size_t first_row,
                                               std::span<const Field> features, const Field& other_field) {
    const auto matches = [&](std::size_t column, const Field& field) {
        return matches_field(sample.list_values(column, first_row), field);
    };
    std::size_t max_index = 0;
    while (max_index < features.size() && matches(max_index, features[max_index])) {
        ++max_index;
    }
    std::size_t min_index = features.size();
    while (min_index > 0 && matches(min_index, features[min_index - 1])) {
        --min_index;
    }
    std::vector<std::size_t> indices;
    for (std::size_t index = min_index; index <= max_index; ++index) {
        if (matches(index, other_field)) {
            indices.push_back(index);
        }
    }
    return indices.size() == 1 ? std::optional(indices[0]) : std::nullopt;
}

}  // namespace

std::vector<std::string> make_positional_names(const CsvSample& sample, std::size_t first_row) {
    std::vector<std::string> names;
    names.reserve(sample.modal_width);
    for (std::size_t column = 0; column < sample.modal_width; ++column) {
        names.push_back(format_text("column {}", column + 1));
    }
    if (names.size() > 1 && sample.list_values(names.size() - 1, first_row).empty()) {
        names.back().clear();
    }
    return names;
}

bool has_positional_names(std::span<const Field> fields) {
    return !fields.empty() && std::ranges::all_of(fields, parse_column_number);
}

std::vector<std::string> match_columns_by_position(const CsvSample& sample, std::size_t first_row,
                                                   const ReadOptions& options, bool is_unlabeled,
                                                   const std::string& source_name) {
    const std::span<const Field> fields = options.known;
    const std::size_t column_count = sample.modal_width;
    if (has_positional_names(fields)) {
        // Text in a numeric column shows that the columns have shifted. It would go unnoticed in one that is not read.
        const auto is_in_position = [&](const Field& field) {
            const std::size_t column = parse_column_number(field) - 1;
            return column < column_count &&
                   (field.has_levels() || matches_field(sample.list_values(column, first_row), field));
        };
        if (std::ranges::all_of(fields, is_in_position)) {
            return make_positional_names(sample, first_row);
        }
        if (column_count == fields.size()) {
            std::vector<Field> sorted_fields(fields.begin(), fields.end());
            std::ranges::sort(sorted_fields, {}, parse_column_number);
            return list_field_names(sorted_fields);
        }
    } else if (is_unlabeled && column_count == fields.size()) {
        return list_field_names(fields);
    } else if (const auto features = fields.first(fields.size() - (is_unlabeled ? 0 : 1));
               column_count == features.size() + 1) {
        // The model does not record the position of the target, which an unlabeled file may have too.
        const Field target = is_unlabeled ? Field{.kind = Kind::categorical} : fields.back();
        if (const auto index = locate_other_column(sample, first_row, features, target)) {
            std::vector<std::string> names = list_field_names(features);
            names.insert(names.begin() + static_cast<std::ptrdiff_t>(*index), target.name);
            return names;
        }
    }
    throw_data_error("{} has no header, and its {} cannot be matched by position to {}; name them with {}", source_name,
                     format_count_noun(static_cast<double>(column_count), "column", "columns"),
                     format_list(list_field_names(fields)), format_option("names"));
}

}  // namespace clearwood::reading

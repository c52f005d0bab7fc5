#include "model/align.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "data/missing_values.hpp"
#include "model/level_aliases.hpp"
#include "read/date.hpp"
#include "read/number.hpp"
#include "read/units.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace clearwood {
namespace {

/// Maps a level name to its index in a field. Without an exact match, names are compared by `make_key`, and then with
/// the aliases of the levels.
class LevelIndex {
public:
    explicit LevelIndex(const Field& field) : levels_(field.levels) {
        index_by_name_.reserve(levels_.size());
        for (std::int32_t level = 0; level < std::ssize(levels_); ++level) {
            index_by_name_.emplace(levels_[level], level);
        }
    }

    /// Returns the index of `name`, or the level count if no level matches it or several do.
    std::int32_t find(const std::string& name) {
        if (const auto entry = index_by_name_.find(name); entry != index_by_name_.end()) {
            return entry->second;
        }
        const auto unseen_index = static_cast<std::int32_t>(levels_.size());
        if (index_by_key_.empty()) {
            for (std::int32_t level = 0; level < unseen_index; ++level) {
                if (const auto [entry, is_inserted] = index_by_key_.emplace(make_key(levels_[level]), level);
                    !is_inserted) {
                    entry->second = unseen_index;
                }
            }
            index_by_key_.insert_range(find_level_aliases(levels_));
        }
        const auto entry = index_by_key_.find(make_key(name));
        return entry == index_by_key_.end() ? unseen_index : entry->second;
    }

    /// Returns a key that is equal for `3.0` and `3`, for `TRUE`, `true` and `1`, for ISO 8601 forms of one time, for
    /// different Unicode normalizations of one string, and with or without surrounding whitespace. Apart from booleans,
    /// the key is case-sensitive.
    static std::string make_key(std::string_view level) {
        const std::string_view name = trim_whitespace(level);
        if (name.size() >= 10 && name[4] == '-') {
            if (const std::optional<double> seconds = reading::parse_date(name, reading::year_first_format)) {
                return format_shortest(*seconds) + " s since the epoch";
            }
        }
        const std::size_t point_index = name.find('.');
        if (point_index != std::string::npos && name.find_first_not_of('0', point_index + 1) == std::string::npos &&
            parse_double(name)) {
            return std::string(name.substr(0, point_index));
        }
        const std::string folded_name = name.size() <= 5 ? fold_case(name) : "";
        return folded_name == "true" ? "1" : folded_name == "false" ? "0" : normalize_nfc(name);
    }

private:
    const std::vector<std::string>& levels_;
    std::unordered_map<std::string_view, std::int32_t> index_by_name_;
    std::unordered_map<std::string, std::int32_t> index_by_key_;
};

/// Converts numbers to level names. Levels such as 1, 2, 3 are often read as numeric at prediction time.
Column convert_to_categorical(const Column& column) {
    Field field{.name = column.field().name, .kind = Kind::categorical};
    std::unordered_map<double, std::int32_t> code_by_value;
    std::vector<std::int32_t> codes(column.size(), -1);
    const bool is_float32 = std::holds_alternative<StridedView<float>>(column.values());
    for (std::size_t row = 0; row < codes.size(); ++row) {
        if (const double value = column[row]; !std::isnan(value)) {
            const auto [entry, is_new_level] =
                code_by_value.emplace(value, static_cast<std::int32_t>(code_by_value.size()));
            if (is_new_level) {
                field.levels.push_back(is_float32 ? format_shortest_single(static_cast<float>(value))
                                                  : format_shortest(value));
            }
            codes[row] = entry->second;
        }
    }
    return Column::coded(std::move(field), std::move(codes));
}

Column recode_levels(const Column& column, const Field& field, std::vector<UnseenLevelCount>* unseen_counts) {
    const std::vector<std::string>& source_levels = column.field().levels;
    LevelIndex level_index(field);
    std::vector<std::int32_t> code_map(source_levels.size());
    std::ranges::transform(source_levels, code_map.begin(),
                           [&](const std::string& name) { return level_index.find(name); });

    const auto& source_codes = std::get<StridedView<std::int32_t>>(column.values());
    std::vector<std::int32_t> codes(column.size());
    UnseenLevelCount unseen_count{.column = field.name};
    for (std::size_t row = 0; row < codes.size(); ++row) {
        const std::int32_t code = source_codes.stored(row);
        codes[row] = code < 0 ? -1 : code_map[code];
        if (codes[row] == std::ssize(field.levels) && unseen_count.rows++ == 0) {
            unseen_count.example = source_levels[code];
        }
    }
    Field extended_field = field;
    if (unseen_count.rows > 0) {
        extended_field.levels.push_back(unseen_count.example);
        if (unseen_counts != nullptr) {
            unseen_counts->push_back(std::move(unseen_count));
        }
    }
    return Column::coded(std::move(extended_field), std::move(codes));
}

std::string_view get_type_name(const Field& field) {
    return field.has_levels() ? "categorical" : field.kind == Kind::date ? "date" : "numeric";
}

}  // namespace

Column align_to_schema(const Column& source, const Field& field, std::vector<UnseenLevelCount>* unseen_counts) {
    const Column column = apply_missing_codes(source, field.missing_codes);
    const Field& source_field = column.field();
    if (source_field.kind == Kind::numeric && field.kind == Kind::numeric) {
        return convert_unit(column, field);
    }
    if (get_type_name(source_field) == get_type_name(field)) {
        return source_field.levels == field.levels ? column : recode_levels(column, field, unseen_counts);
    }
    if (is_all_missing(column)) {  // The type of an all-missing column cannot be inferred, so any type is accepted.
        return make_all_missing_column(field, column.size());
    }
    // A number can match a level such as `3`, but cannot distinguish `3.10` from `3.1`.
    if (source_field.kind == Kind::numeric && !reading::find_colliding_code(field.levels) &&
        std::ranges::any_of(field.levels, [](const std::string& level) {
            return parse_double(LevelIndex::make_key(level)).has_value();
        })) {
        return recode_levels(convert_to_categorical(column), field, unseen_counts);
    }
    throw_data_error("column {} has type {}, expected {} as in the training data; convert the column",
                     quote_string(source_field.name), get_type_name(source_field), get_type_name(field));
}

std::vector<Column> align_to_schema(const Table& table, const Schema& schema, const std::vector<bool>& is_required) {
    std::vector<Column> columns;
    columns.reserve(schema.inputs.size());
    for (const Field& field : schema.inputs) {
        columns.push_back(is_required.empty() || is_required[columns.size()]
                              ? align_to_schema(table.column(field.name), field)
                              : make_all_missing_column(field, table.rows()));
    }
    return columns;
}

Note format_unseen_level_note(const UnseenLevelCount& unseen_count) {
    return {NoteCode::unseen_level, Severity::warning,
            format_text("In column {}, {} {} a level unseen in training, such as {}.",
                        quote_string(unseen_count.column), format_count(static_cast<double>(unseen_count.rows)),
                        unseen_count.rows == 1 ? "row has" : "rows have", quote_string(unseen_count.example))};
}

}  // namespace clearwood

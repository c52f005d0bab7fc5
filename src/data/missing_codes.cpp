#include "data/missing_codes.hpp"

#include "core/number_format.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace clearwood {
namespace {

template <class T>
bool matches_code(T value, const MissingCodes& codes) {
    for (const auto& [low, high] : codes.ranges) {
        if (static_cast<T>(low) <= value && value <= static_cast<T>(high)) {
            return true;
        }
    }
    if (std::isinf(value)) {  // `codes.numbers` are finite, as JSON requires.
        return std::ranges::contains(codes.strings, std::string(value > 0 ? "inf" : "-inf"), fold_case);
    }
    return std::ranges::contains(codes.numbers, value, [](double code) { return static_cast<T>(code); });
}

/// The code `-999` also matches the level `-999.0`. A level with leading zeros, or with more digits than a double
/// preserves, is an identifier and matches only as text.
bool is_missing_level(std::string_view level, const MissingCodes& codes) {
    const std::string text = normalize_nfc(trim_whitespace(level));
    const bool is_identifier =
        text.size() > std::numeric_limits<double>::digits10 || (text.size() > 1 && text[0] == '0' && text[1] != '.');
    return std::ranges::contains(codes.strings, text) ||
           (!is_identifier && matches_code(parse_double(text).value_or(blank), codes));
}

template <class T>
void append_distinct(std::vector<T>& values, const std::vector<T>& added_values) {
    for (const T& value : added_values) {
        if (!std::ranges::contains(values, value)) {
            values.push_back(value);
        }
    }
}

}  // namespace

bool is_missing_code(double value, const MissingCodes& codes) {
    return matches_code(value, codes);
}

bool is_missing_code(float value, const MissingCodes& codes) {
    return matches_code(value, codes);
}

Column apply_missing_codes(const Column& column, const MissingCodes& codes) {
    if (codes == MissingCodes{}) {
        return column;
    }
    Field field = column.field();
    append_distinct(field.missing_codes.strings, codes.strings);
    append_distinct(field.missing_codes.numbers, codes.numbers);
    append_distinct(field.missing_codes.ranges, codes.ranges);
    std::vector<std::int32_t> new_level_indices;
    for (std::string& level : std::exchange(field.levels, {})) {
        new_level_indices.push_back(is_missing_level(level, codes) ? -1
                                                                   : static_cast<std::int32_t>(field.levels.size()));
        if (new_level_indices.back() >= 0) {
            field.levels.push_back(std::move(level));
        }
    }
    const auto replace_codes = [&]<class T>(const StridedView<T>& values) -> Column {
        const auto rows = std::views::iota(0UZ, column.size());
        const auto get_new_value = [&](std::size_t row) -> T {
            const T value = values.stored(row);
            if constexpr (std::is_integral_v<T>) {
                return value < 0 ? -1 : new_level_indices[value];
            } else {
                return matches_code(value, codes) ? static_cast<T>(blank) : value;
            }
        };
        if (field.has_levels() ? field.levels.size() == new_level_indices.size()
                               : std::ranges::none_of(rows, [&](std::size_t row) {
                                     return !std::isnan(values[row]) && std::isnan(get_new_value(row));
                                 })) {
            return {std::move(field), values, column.size(), std::make_shared<const Column>(column)};
        }
        const auto owner =
            std::make_shared<const std::vector<T>>(std::from_range, std::views::transform(rows, get_new_value));
        return {std::move(field), StridedView<T>{owner->data()}, owner->size(), owner};
    };
    return std::visit(replace_codes, column.values());
}

}  // namespace clearwood

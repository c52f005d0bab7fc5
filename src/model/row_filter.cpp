#include "model/row_filter.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "model/condition_format.hpp"
#include "model/routing.hpp"
#include "read/date.hpp"
#include "read/number.hpp"
#include "read/units.hpp"

#include <array>

namespace clearwood {
namespace {

enum class FilterOperator : std::uint8_t { less_equal, greater_equal, less, greater, equal, not_equal, in, not_in, is };

/// A token precedes its prefixes, so that the longest match is found first.
constexpr auto operator_tokens = std::to_array<std::pair<std::string_view, FilterOperator>>({
    {"<=", FilterOperator::less_equal},
    {"≤", FilterOperator::less_equal},
    {">=", FilterOperator::greater_equal},
    {"≥", FilterOperator::greater_equal},
    {"!=", FilterOperator::not_equal},
    {"≠", FilterOperator::not_equal},
    {"==", FilterOperator::equal},
    {"=", FilterOperator::equal},
    {"<", FilterOperator::less},
    {">", FilterOperator::greater},
    {" not in ", FilterOperator::not_in},
    {" in ", FilterOperator::in},
    {" is ", FilterOperator::is},
});

/// If `text` has both `prefix` and `suffix`, removes them and returns true.
bool strip_affixes(std::string_view& text, std::string_view prefix, std::string_view suffix) {
    const bool has_affixes =
        text.size() >= prefix.size() + suffix.size() && text.starts_with(prefix) && text.ends_with(suffix);
    text = has_affixes ? text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()) : text;
    return has_affixes;
}

double get_previous_double(double value) {
    return std::nextafter(value, -infinity);
}

Condition make_equality_condition(double value) {
    return {.low = get_previous_double(value), .high = value};
}

/// Parses a number or a date in the format of the training file, and converts a number to that file's unit.
std::optional<double> parse_in_file_format(std::string_view text, const Field& field) {
    if (field.kind == Kind::date) {
        const std::string& format = field.notation.date_format;
        return format.empty() ? std::nullopt : reading::parse_date(text, format);
    }
    const auto number = reading::parse_formatted_number(text, field.notation.decimal);
    if (!number || !std::isfinite(number->value)) {
        return std::nullopt;
    }
    const Column column({.name = field.name, .notation = {.unit = number->unit}}, StridedView<double>{&number->value},
                        1);
    return convert_unit(column, field)[0];
}

std::vector<Condition> parse_value_list(std::string_view list, const Field& field) {
    strip_affixes(list, "{", "}");
    std::vector<Condition> ranges;
    for (list = trim_whitespace(list); !list.empty();) {
        const std::size_t end = std::min(list.find(',', list.starts_with("“") ? list.find("”") : 0), list.size());
        ranges.push_back(make_equality_condition(parse_filter_value(list.substr(0, end), field)));
        list = trim_whitespace(list.substr(std::min(end + 1, list.size())));
    }
    return ranges;
}

RowFilter make_row_filter(const Column& column, std::string_view token, FilterOperator filter_operator,
                          std::string_view operand) {
    const Field& field = column.field();
    // The operator may be part of a level, as in `age<=30` where "<=30" is a level.
    if (const std::string level = std::string(token) + std::string(operand);
        std::ranges::contains(field.levels, level)) {
        return {&column, {make_equality_condition(parse_filter_value(level, field))}};
    }
    if (filter_operator == FilterOperator::is && (operand == "missing" || operand == "known")) {
        return {&column, {}, operand == "known", operand == "missing"};
    }
    if (filter_operator == FilterOperator::in || filter_operator == FilterOperator::not_in) {
        return {&column, parse_value_list(operand, field), filter_operator == FilterOperator::not_in};
    }
    if (filter_operator >= FilterOperator::equal) {
        return {&column,
                {make_equality_condition(parse_filter_value(operand, field))},
                filter_operator == FilterOperator::not_equal};
    }
    if (field.kind == Kind::categorical) {
        throw_usage_error("column {} is categorical, so its levels have no order; use = or in, as in {}",
                          quote_string(field.name),
                          quote_string(field.name + " = " + (field.levels.empty() ? "a" : field.levels.front())));
    }
    const double value = parse_filter_value(operand, field);
    const double bound = filter_operator == FilterOperator::less || filter_operator == FilterOperator::greater_equal
                             ? get_previous_double(value)
                             : value;
    const bool is_lower_bound =
        filter_operator == FilterOperator::greater || filter_operator == FilterOperator::greater_equal;
    return {&column, {is_lower_bound ? Condition{.low = bound} : Condition{.high = bound}}};
}

/// Splits `text` at the first operator that follows a column name, since names and levels may contain operators too.
std::optional<RowFilter> parse_comparison(const Table& table, std::string_view text) {
    for (std::size_t offset = 1; offset < text.size(); ++offset) {
        for (const auto& [token, filter_operator] : operator_tokens) {
            if (const auto column = text.substr(offset).starts_with(token)
                                        ? table.find(trim_whitespace(text.substr(0, offset)))
                                        : std::nullopt) {
                return make_row_filter(table.columns()[*column], token, filter_operator,
                                       trim_whitespace(text.substr(offset + token.size())));
            }
        }
    }
    return std::nullopt;
}

RowFilter parse_comparison_or_range(const Table& table, std::string_view text) {
    if (const auto comparison = parse_comparison(table, text)) {
        return *comparison;
    }
    if (const std::size_t less_offset = std::min(text.find('<'), text.find("≤")); less_offset != text.npos) {
        std::string_view remainder = text.substr(less_offset);  // Of a range such as `30 < age ≤ 40`.
        const bool is_inclusive = strip_affixes(remainder, "<=", "") || strip_affixes(remainder, "≤", "");
        auto range = parse_comparison(table, remainder.substr(is_inclusive ? 0 : 1));
        if (range && range->ranges.size() == 1 && range->ranges[0].low == -infinity) {
            const double low = parse_filter_value(text.substr(0, less_offset), range->column->field());
            range->ranges[0].low = is_inclusive ? get_previous_double(low) : low;
            return *range;
        }
    }
    const std::string_view name = trim_whitespace(text.substr(0, find_filter_operator(text)));
    if (name != text && !parse_double(name)) {
        // The column is unknown, so this throws an error that suggests a similar name.
        std::ignore = table.column(name);
    }
    throw_usage_error(
        "invalid condition {}; expected a form such as "
        R"("age <= 30", "30 < age <= 40", "port = N", "port in {{N, S}}" or "lab is missing")",
        quote_string(text));
}

}  // namespace

bool RowFilter::matches(double value) const {
    if (std::isnan(value)) {
        return matches_missing;
    }
    return is_negated != std::ranges::any_of(ranges, [&](const Condition& range) {
               return matches_condition(range, column->field(), value);
           });
}

std::size_t find_filter_operator(std::string_view text) {
    std::size_t first_offset = text.npos;
    for (const auto& [token, filter_operator] : operator_tokens) {
        first_offset = std::min(first_offset, text.find(token));
    }
    return first_offset;
}

RowFilter parse_row_filter(const Table& table, std::string_view condition) {
    condition = trim_whitespace(condition);
    const bool includes_missing = strip_affixes(condition, "", " or missing");
    RowFilter filter = parse_comparison_or_range(table, condition);
    filter.matches_missing |= includes_missing;
    return filter;
}

double parse_filter_value(std::string_view text, const Field& field) {
    text = trim_whitespace(text);
    if (field.has_levels()) {
        const NameIndex levels(field.levels);
        if (!levels.find(text) && !strip_affixes(text, "“", "”") && !strip_affixes(text, "\"", "\"")) {
            strip_affixes(text, "'", "'");
        }
        return static_cast<double>(levels.at(text, "level"));
    }
    auto value = field.kind == Kind::date ? reading::parse_date(text, reading::year_first_format) : parse_double(text);
    // A value that a tree could print keeps its meaning, even if the training file has thousands points.
    if (!value || format_field_value(*value, field) != text) {
        value = parse_in_file_format(text, field).or_else([&] { return value; });
    }
    if (!value) {
        throw_usage_error("invalid value {} for column {}: expected {}", quote_string(text), quote_string(field.name),
                          field.kind == Kind::date ? "a date such as 2031-02-28" : "a number");
    }
    return *value;
}

void filter_samples(Samples& samples, const Table& table, std::string_view condition) {
    const RowFilter filter = parse_row_filter(table, condition);
    const bool is_float32 = std::holds_alternative<StridedView<float>>(filter.column->values());
    std::erase_if(samples, [&](const Sample& sample) {
        const double value = (*filter.column)[sample.row];  // In single precision, 0.1 would be above the double 0.1.
        return !filter.matches(
            is_float32 ? parse_double(format_shortest_single(static_cast<float>(value))).value_or(value) : value);
    });
}

}  // namespace clearwood

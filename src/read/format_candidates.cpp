#include "read/format_candidates.hpp"

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "read/date.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace clearwood::reading {
namespace {

using Counts = std::span<const std::size_t>;

constexpr std::size_t values_per_task = 4096;

/// The entries of a column that have one unit.
struct UnitCounts {
    FormattedNumber example;
    std::size_t row_count = 0;
    std::vector<std::size_t> codes{};
    double max_value = 0;
    bool may_be_codes = true;
};

/// Returns whether to strip the unit. A currency may be mixed with unitless numbers; any other unit must occur in most
/// rows. A word unit also needs several distinct values or a declared type: a column of `36 months` and `60 months`
/// stays categorical. An uncertain one needs many, and must occur in every row. `CAD1` is an amount only among many,
/// some of three digits.
bool is_column_unit(const UnitCounts& unit_counts, Counts counts, const ColumnSpec& spec) {
    const FormattedNumber& example = unit_counts.example;
    const std::size_t distinct_count = unit_counts.codes.size();
    if (unit_counts.may_be_codes) {
        return (distinct_count > max_scale_levels && unit_counts.max_value >= 100) || spec.kind;
    }
    const std::size_t total_row_count = std::reduce(counts.begin(), counts.end());
    if (example.has_word_unit && example.has_uncertain_unit &&
        !(spec.model_field && spec.model_field->notation.unit == example.unit)) {
        return unit_counts.row_count == total_row_count && (distinct_count > max_scale_levels || spec.kind);
    }
    const bool is_majority = 2 * unit_counts.row_count > total_row_count;
    return example.has_word_unit ? is_majority && (distinct_count >= 3 || spec.kind)
                                 : is_majority || example.unit != "%";
}

std::optional<FormattedNumber> parse_number_entry(const StringDictionary& dictionary, std::size_t code,
                                                  char decimal_mark) {
    if (const auto value = dictionary.find_typed_value(code, Kind::numeric)) {
        return FormattedNumber{.value = *value, .is_integer = *value == std::trunc(*value)};
    }
    return parse_formatted_number(dictionary.unique_values[code], decimal_mark);
}

FormatCandidate parse_as_numbers(char decimal_mark, const StringDictionary& dictionary, Counts counts,
                                 const ColumnSpec& spec, TypeCandidate& type_candidate) {
    FormatCandidate candidate{.value_format = {.decimal = decimal_mark}, .values = std::vector(counts.size(), blank)};
    std::map<std::string, UnitCounts> counts_by_unit;
    for (std::size_t code = 0; code < counts.size(); ++code) {
        if (const auto number = counts[code] > 0 ? parse_number_entry(dictionary, code, decimal_mark) : std::nullopt) {
            candidate.values[code] = number->value;
            type_candidate.is_parsable[code] =
                type_candidate.is_parsable[code] || (!number->has_word_unit && !number->may_be_code);
            type_candidate.first_identifier_index = !type_candidate.first_identifier_index && number->is_identifier
                                                        ? code
                                                        : type_candidate.first_identifier_index;
            type_candidate.has_decimals = type_candidate.has_decimals || !number->is_integer;
            if (!number->unit.empty()) {
                UnitCounts& unit_counts = counts_by_unit.try_emplace(number->unit, UnitCounts{*number}).first->second;
                unit_counts.row_count += counts[code];
                unit_counts.codes.push_back(code);
                unit_counts.max_value = std::max(unit_counts.max_value, number->value);
                unit_counts.may_be_codes = unit_counts.may_be_codes && number->may_be_code;
            }
        }
    }

    const auto modal_unit =
        std::ranges::max_element(counts_by_unit, {}, [](const auto& unit) { return unit.second.row_count; });
    if (modal_unit != counts_by_unit.end() && is_column_unit(modal_unit->second, counts, spec)) {
        candidate.unit = modal_unit->first;
        for (const std::size_t code : modal_unit->second.codes) {
            type_candidate.is_parsable[code] = true;
        }
        counts_by_unit.erase(modal_unit);
    }
    for (const auto& [unit, unit_counts] : counts_by_unit) {
        for (const std::size_t code : unit_counts.codes) {
            candidate.values[code] = blank;
        }
    }
    // In a column of percentages, a unitless 0.12 is ambiguous: 12% or 0.12%.
    for (std::size_t code = 0; candidate.unit == "%" && code < counts.size(); ++code) {
        if (candidate.values[code] != 0 && dictionary.unique_values[code].find('%') == std::string::npos) {
            candidate.values[code] = blank;
        }
    }
    return candidate;
}

FormatCandidate parse_as_dates(std::string_view format, const StringDictionary& dictionary, Counts counts,
                               TypeCandidate& type_candidate) {
    FormatCandidate candidate{.value_format = ValueFormat{.date_format = std::string(format)},
                              .values = std::vector(counts.size(), blank)};
    // A value that starts with a four-digit year parses identically in every date order.
    const bool can_reuse_first_candidate = is_date_order_format(format) && !type_candidate.format_candidates.empty();
    const auto parse_entry = [&](std::size_t code) {
        if (const auto seconds = dictionary.find_typed_value(code, Kind::date)) {
            return *seconds;
        }
        const std::string_view cell = dictionary.unique_values[code];
        const bool is_reusable =
            can_reuse_first_candidate && cell.size() > 4 && std::ranges::all_of(cell.substr(0, 4), is_digit);
        return is_reusable ? type_candidate.format_candidates[0].values[code]
                           : parse_date(cell, format).value_or(blank);
    };
    parallel_for_blocks(counts.size(), values_per_task, [&](std::size_t begin, std::size_t end) {
        for (std::size_t code = begin; code < end; ++code) {
            candidate.values[code] = counts[code] > 0 ? parse_entry(code) : blank;
        }
    });
    for (std::size_t code = 0; code < counts.size(); ++code) {
        type_candidate.is_parsable[code] = type_candidate.is_parsable[code] || !std::isnan(candidate.values[code]);
    }
    return candidate;
}

std::vector<std::string_view> list_date_formats(const ColumnSpec& spec) {
    if (!spec.date_format.empty()) {
        return {spec.date_format};
    }
    std::vector formats{year_first_format, day_first_format, month_first_format};
    if (spec.model_field && !spec.model_field->notation.date_format.empty() &&
        !is_date_order_format(spec.model_field->notation.date_format)) {
        formats.push_back(spec.model_field->notation.date_format);
    }
    return formats;
}

}  // namespace

std::vector<std::size_t> count_values(const StringDictionary& dictionary, const ColumnSpec& spec) {
    std::vector<std::size_t> counts(dictionary.unique_values.size());
    for (const std::int32_t code : dictionary.codes) {
        ++counts[code];
    }
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const std::string_view value = trim_whitespace(dictionary.unique_values[code]);
        counts[code] = is_numeric_null_marker(value) || spec.null_values.contains(value) ? 0 : counts[code];
    }
    return counts;
}

TypeCandidate try_parse_as(Kind kind, const StringDictionary& dictionary, Counts counts, const ColumnSpec& spec) {
    TypeCandidate type_candidate{.kind = kind, .is_parsable = std::vector<bool>(counts.size())};
    if (kind == Kind::date) {
        for (const std::string_view format : list_date_formats(spec)) {
            type_candidate.format_candidates.push_back(parse_as_dates(format, dictionary, counts, type_candidate));
        }
    } else {
        for (const char decimal_mark : {'.', ','}) {
            FormatCandidate candidate = parse_as_numbers(decimal_mark, dictionary, counts, spec, type_candidate);
            if (spec.decimal_mark.value_or(decimal_mark) == decimal_mark) {
                type_candidate.format_candidates.push_back(std::move(candidate));
            }
        }
    }
    for (FormatCandidate& candidate : type_candidate.format_candidates) {
        for (std::size_t code = 0; code < counts.size(); ++code) {
            candidate.unparsed_row_count += std::isnan(candidate.values[code]) ? counts[code] : 0;
        }
    }
    return type_candidate;
}

}  // namespace clearwood::reading

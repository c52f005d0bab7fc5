#include "read/format_ambiguity.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/date.hpp"
#include "read/number.hpp"
#include "read/units.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace clearwood::reading {
namespace {

/// Locales with a decimal comma delimit fields with semicolons or tabs, and use neither dollars nor pounds. In
/// any file, they group the digits of an amount of money with points.
bool implies_decimal_point(std::string_view cell, const FormatCandidate& candidate, const SourceInfo& source_info) {
    const bool has_comma = cell.contains(',');
    return candidate.unit == "$" || candidate.unit == "£" ||
           (has_comma ? source_info.delimiter == ',' : source_info.delimiter != ';' && !is_currency(candidate.unit));
}

/// Returns the candidate that reads `1.200` as 1200 if the column also has numbers such as `950`, or else null: a
/// format with three decimals would give `950.000`, and one without trailing zeros `1.2`.
const FormatCandidate* find_grouped_candidate(std::span<const FormatCandidate> candidates,
                                              const FileFormatHints& hints) {
    if (candidates.size() != 2) {
        return nullptr;
    }
    const FormatCandidate* grouped_candidate = nullptr;
    bool has_ungrouped_value = false;
    std::size_t three_digit_count = 0;
    for (const auto [point_value, comma_value] : std::views::zip(candidates[0].values, candidates[1].values)) {
        const double larger_value = std::max(std::abs(point_value), std::abs(comma_value));
        if (point_value == comma_value) {
            has_ungrouped_value = has_ungrouped_value || larger_value > 0;
            three_digit_count += point_value >= 100 && point_value < 990 ? 1 : 0;
        } else if (std::fmod(larger_value, 10) == 0) {
            grouped_candidate = &candidates[larger_value == std::abs(point_value) ? 0 : 1];
        }
    }
    if (grouped_candidate == nullptr || !has_ungrouped_value) {
        return nullptr;
    }
    // Unlike an amount of money, a measurement may have three decimals, and a few integer codes such as -999.
    const char group_separator = grouped_candidate->value_format.decimal == ',' ? '.' : ',';
    const bool is_conclusive =
        is_currency(grouped_candidate->unit) || (three_digit_count >= 2 && !hints.has_decimal_mark(group_separator));
    return is_conclusive ? grouped_candidate : nullptr;
}

std::set<int> collect_years(const FormatCandidate& candidate) {
    std::set<int> years;
    for (const double seconds : candidate.values) {
        if (!std::isnan(seconds)) {
            years.insert(get_year(seconds));
        }
    }
    return years;
}

}  // namespace

TypeCandidate try_parse_as_dates(const StringDictionary& dictionary, std::span<const std::size_t> counts,
                                 const ColumnSpec& spec) {
    const auto has_dots = [](const std::string& value) { return std::ranges::count(value, '.') >= 2; };
    if (spec.date_format != month_first_format || std::ranges::none_of(dictionary.unique_values, has_dots)) {
        return try_parse_as(Kind::date, dictionary, counts, spec);
    }
    // `month_first_format` also denotes the inferred order, which reads dates with dots day-first.
    ColumnSpec dotted_spec = spec;
    dotted_spec.date_format = "%m.%d.%Y";
    return try_parse_as(Kind::date, dictionary, counts, dotted_spec);
}

void FileFormatHints::add(Kind kind, const ValueFormat& value_format, const ColumnSpec& spec) {
    if (kind == Kind::numeric) {
        all_decimal_marks_.insert(value_format.decimal);
    }
    if (spec.model_field && remove_unit(spec.model_field->notation) == value_format) {
        return;
    }
    if (kind == Kind::numeric) {
        decimal_marks_.insert(value_format.decimal);
    } else {
        date_formats_.insert(value_format.date_format);
    }
}

std::optional<ValueFormat> FileFormatHints::get_expected_format(Kind kind, const ColumnSpec& spec) const {
    if (kind == Kind::numeric && (spec.decimal_mark || decimal_marks_.size() == 1)) {
        return ValueFormat{.decimal = spec.decimal_mark ? *spec.decimal_mark : *decimal_marks_.begin()};
    }
    if (kind == Kind::date && date_formats_.size() == 1) {
        return ValueFormat{.date_format = *date_formats_.begin()};
    }
    return spec.model_field ? std::optional(remove_unit(spec.model_field->notation)) : std::nullopt;
}

bool has_conventional_point(const FormatCandidate& candidate, const StringDictionary& dictionary,
                            const SourceInfo& source_info) {
    return source_info.type_source == SourceInfo::TypeSource::inferred && source_info.delimiter == ',' &&
           candidate.unit.empty() &&
           std::ranges::any_of(std::views::iota(0UZ, candidate.values.size()), [&](std::size_t code) {
               return dictionary.unique_values[code].contains('.') && !std::isnan(candidate.values[code]) &&
                      !dictionary.find_typed_value(code, Kind::numeric);
           });
}

std::optional<std::size_t> find_first_mismatch(std::span<const FormatCandidate> candidates) {
    for (std::size_t code = 0; code < candidates[0].values.size(); ++code) {
        const double value = candidates[0].values[code];
        if (!std::isnan(value) && std::ranges::any_of(candidates, [&](const FormatCandidate& other) {
                return other.values[code] != value;
            })) {
            return code;
        }
    }
    return std::nullopt;
}

const FormatCandidate& resolve_format(Kind kind, std::span<const FormatCandidate> candidates,
                                      const FileFormatHints& hints, const StringDictionary& dictionary,
                                      const ColumnSpec& spec, const SourceInfo& source_info, Notes& notes) {
    const FormatCandidate* grouped = kind == Kind::numeric ? find_grouped_candidate(candidates, hints) : nullptr;
    // The convention takes precedence over the model's decimal comma, unless this file or the training file defies it.
    if (grouped == nullptr && spec.model_field && spec.model_field->notation.unit && kind == Kind::numeric &&
        !hints.has_decimal_mark(',') && has_conventional_point(candidates[0], dictionary, source_info)) {
        return candidates[0];
    }
    const auto expected = std::ranges::find(
        candidates, grouped != nullptr ? grouped->value_format : hints.get_expected_format(kind, spec),
        &FormatCandidate::value_format);
    const FormatCandidate& selected = expected == candidates.end() ? candidates[0] : *expected;
    const auto ambiguous_code = find_first_mismatch(candidates);
    if (!ambiguous_code) {
        return selected;
    }
    const std::string_view cell = trim_whitespace(dictionary.unique_values[*ambiguous_code]);
    const std::string location = source_info.format_location(spec, dictionary.first_lines[*ambiguous_code]);
    const double first_value = candidates[0].values[*ambiguous_code];
    const auto& alternative = *std::ranges::find_if(
        candidates, [&](const FormatCandidate& candidate) { return candidate.values[*ambiguous_code] != first_value; });
    const double second_value = alternative.values[*ambiguous_code];
    if (expected == candidates.end() && kind == Kind::date) {
        throw_data_error("{}: ambiguous date {} could be {} or {}; specify {} or {}", location, quote_string(cell),
                         format_date(first_value), format_date(second_value),
                         format_option("date_format", candidates[0].value_format.date_format),
                         format_option("date_format", alternative.value_format.date_format));
    }
    if (expected == candidates.end() && !implies_decimal_point(cell, selected, source_info)) {
        throw_data_error("{}: ambiguous number {} could be {} or {}; specify {} or {}", location, quote_string(cell),
                         format_shortest(first_value), format_shortest(second_value), format_option("decimal", "."),
                         format_option("decimal", ","));
    }
    const bool is_reported = !spec.model_field || (grouped != nullptr &&
                                                   selected.value_format.decimal != spec.model_field->notation.decimal);
    if (is_reported && kind == Kind::numeric && !cell.contains(selected.value_format.decimal)) {
        notes.emplace_back(
            NoteCode::decimal_mark_inferred, Severity::warning,
            format_text("In column {}, read {} as {}; set {} to override.", quote_string(spec.name), quote_string(cell),
                        format_shortest(selected.values[*ambiguous_code]), format_option("decimal")));
    }
    return selected;
}

void append_year_first_candidate(std::vector<FormatCandidate>& candidates, const StringDictionary& dictionary,
                                 std::span<const std::size_t> counts, ColumnSpec spec) {
    constexpr std::size_t min_day_count = 20;
    if (!spec.date_format.empty() || !is_date_order_format(candidates[0].value_format.date_format)) {
        return;
    }
    const std::set<int> years = collect_years(candidates[0]);
    if (years.size() < min_day_count || *years.begin() < 2001 || *years.rbegin() < 2030 || *years.rbegin() > 2031) {
        return;
    }
    spec.date_format = "%y/%m/%d";
    FormatCandidate candidate = std::move(try_parse_as(Kind::date, dictionary, counts, spec).format_candidates[0]);
    if (candidate.unparsed_row_count == 0 && 2 * collect_years(candidate).size() < years.size()) {
        candidates.push_back(std::move(candidate));
    }
}

std::optional<std::size_t> resolve_century(std::vector<FormatCandidate>& candidates,
                                           const StringDictionary& dictionary) {
    // A given format is the only candidate, and the model's is the last.
    if (has_two_digit_year(candidates.back().value_format.date_format)) {
        candidates.erase(candidates.begin(), candidates.end() - 1);
        return std::nullopt;
    }
    constexpr int min_ambiguous_year = 2040;
    constexpr int max_ambiguous_year = 2068;
    for (std::size_t code = 0; code < candidates[0].values.size(); ++code) {
        const double seconds = candidates[0].values[code];
        const int year = std::isnan(seconds) ? 0 : get_year(seconds);
        const auto is_written = [&](int full_year) {
            return dictionary.unique_values[code].contains(std::to_string(full_year));
        };
        // Conversion to UTC may have changed the year.
        if (year >= min_ambiguous_year && year <= max_ambiguous_year && !is_written(year) && !is_written(year - 1) &&
            !is_written(year + 1)) {
            return code;
        }
    }
    return std::nullopt;
}

void throw_century_error(const StringDictionary& dictionary, std::size_t code, const ColumnSpec& spec,
                         const SourceInfo& source_info) {
    throw_data_error(
        "{}: the century of {} is ambiguous; write four-digit years, or give the earliest year in the format, as in {} "
        "for 1930 to 2029",
        source_info.format_location(spec, dictionary.first_lines[code]),
        quote_string(trim_whitespace(dictionary.unique_values[code])), format_option("date_format", "%m/%d/%1930y"));
}

}  // namespace clearwood::reading

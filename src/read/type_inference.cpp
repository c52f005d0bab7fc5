#include "read/type_inference.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/column_names.hpp"
#include "read/date.hpp"
#include "read/format_ambiguity.hpp"
#include "read/number.hpp"
#include "read/totals_row.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace clearwood::reading {
namespace {

using Counts = std::span<const std::size_t>;

/// Counts of the rows and distinct values that do and do not parse as one type.
struct ParseCounts {
    std::size_t parsed_row_count = 0;
    std::size_t parsed_value_count = 0;
    std::size_t unparsed_row_count = 0;
    std::size_t unparsed_value_count = 0;
    std::size_t min_unparsed_frequency = SIZE_MAX;
    std::size_t first_unparsed_code = 0;

    ParseCounts(const TypeCandidate& type_candidate, Counts counts) {
        for (std::size_t code = counts.size(); code-- > 0;) {
            if (type_candidate.is_parsable[code]) {
                parsed_row_count += counts[code];
                ++parsed_value_count;
            } else if (counts[code] > 0) {
                unparsed_row_count += counts[code];
                ++unparsed_value_count;
                min_unparsed_frequency = std::min(min_unparsed_frequency, counts[code]);
                first_unparsed_code = code;
            }
        }
    }

    /// Returns true if the unparsable values are probably data errors rather than levels. `2, 3, 4, 5more` is
    /// categorical; a rare word, or a few distinct words among many distinct numbers, is an error.
    [[nodiscard]] bool has_isolated_errors() const {
        const bool is_rare = parsed_row_count > unparsed_row_count &&
                             (unparsed_row_count <= 2 || 20 * unparsed_row_count <= parsed_row_count);
        return unparsed_row_count == 0 ||
               (parsed_value_count > max_scale_levels ? is_rare || unparsed_value_count <= 3
                                                      : is_rare && min_unparsed_frequency < 3);
    }
};

std::string_view describe_kind(Kind kind) {
    return kind == Kind::date ? "a date" : "a number";
}

[[noreturn]] void throw_parse_error(const TypeCandidate& type_candidate, const StringDictionary& dictionary,
                                    Counts counts, const ColumnSpec& spec, const SourceInfo& source_info) {
    const ParseCounts parse_counts(type_candidate, counts);
    const FormatCandidate& best_candidate =
        *std::ranges::min_element(type_candidate.format_candidates, {}, &FormatCandidate::unparsed_row_count);
    std::size_t invalid_code = parse_counts.first_unparsed_code;
    while (parse_counts.unparsed_row_count == 0 &&
           (counts[invalid_code] == 0 || !std::isnan(best_candidate.values[invalid_code]))) {
        ++invalid_code;
    }
    const std::string_view cell = trim_whitespace(dictionary.unique_values[invalid_code]);
    const std::string location = source_info.format_location(spec, dictionary.first_lines[invalid_code]);
    const std::string categorical_remedy =
        spec.kind ? "" : format_text(", or pass {} to {}", quote_string(spec.name), format_option("categorical"));
    if (parse_counts.unparsed_row_count == 0) {
        throw_data_error("{}: {} has a different format from the other {}; use one format for the column{}", location,
                         quote_string(cell), type_candidate.kind == Kind::date ? "dates" : "numbers",
                         categorical_remedy);
    }
    const bool may_be_unit = dictionary.codes[0] == std::int64_t(invalid_code) && std::ranges::none_of(cell, is_digit);
    const std::string_view row_remedy = is_totals_label(cell) ? "if this is a totals row, delete it; otherwise "
                                        : may_be_unit ? "if this is a row of units or names, delete it; otherwise "
                                                      : "";
    const std::string format_remedy =
        type_candidate.kind == Kind::date ? ", or set " + format_option("date_format") : "";
    throw_data_error("{}: {} is not {}, {}; {}correct it{}, or pass {} to {} to treat it as missing{}", location,
                     quote_string(cell), describe_kind(type_candidate.kind),
                     spec.model_field ? "which the model requires"
                     : spec.kind      ? "which the column's declared type requires"
                     : parse_counts.parsed_row_count > parse_counts.unparsed_row_count
                         ? "unlike most values in the column"
                         : "because of its time or its order of day and month",
                     row_remedy, format_remedy, quote_string(cell), format_option("na"), categorical_remedy);
}

/// Returns whether the unparsable values, of which there is at least one, all have the layout of a date.
bool has_only_invalid_dates(const TypeCandidate& type_candidate, const StringDictionary& dictionary, Counts counts) {
    bool has_invalid_date = false;
    for (std::size_t code = 0; code < counts.size(); ++code) {
        if (counts[code] > 0 && !type_candidate.is_parsable[code]) {
            if (!has_date_layout(dictionary.unique_values[code])) {
                return false;
            }
            has_invalid_date = true;
        }
    }
    return has_invalid_date;
}

/// Returns the code of a value such as `1.10`, if the column's name denotes codes, or it has only dotted codes that
/// include `1.1`. Codes are numbered consecutively, so `1.50` among a few distinct values is a measurement.
std::optional<std::size_t> find_significant_trailing_zero(const StringDictionary& dictionary, Counts counts,
                                                          const ColumnSpec& spec) {
    const bool has_code_name = is_code_name(spec.name);
    const auto is_plausible_code = [&](std::string_view text) {
        return is_dotted_code(text) &&
               (!text.ends_with('0') || parse_integer(text.substr(text.size() - 2)) <= std::ssize(counts) + 10);
    };
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const std::string_view text = trim_whitespace(dictionary.unique_values[code]);
        if (has_code_name && text.ends_with('0') && text.contains('.') && !text.ends_with(".0")) {
            return code;
        }
        if (!has_code_name && counts[code] > 0 && !is_plausible_code(text)) {
            return std::nullopt;
        }
    }
    return find_colliding_code(dictionary.unique_values);
}

std::vector<Kind> list_candidate_kinds(const ColumnSpec& spec) {
    if (spec.kind) {
        return {*spec.kind};
    }
    return spec.date_format.empty() ? std::vector{Kind::numeric, Kind::date} : std::vector{Kind::date, Kind::numeric};
}

}  // namespace

bool has_integer_codes(const StringDictionary& dictionary, std::size_t null_count) {
    const auto is_integer_or_empty = [](const std::string& value) {
        ParsedLiteral literal;
        return value.empty() || (parse_numeric_literal(trim_whitespace(value), literal) && literal.decimal_mark == 0);
    };
    return std::ranges::all_of(dictionary.unique_values, is_integer_or_empty) &&
           std::cmp_equal(std::ranges::count(dictionary.codes, dictionary.find("")), null_count);
}

InferredType infer_column_type(const StringDictionary& dictionary, const ColumnSpec& spec,
                               const SourceInfo& source_info, Notes& notes) {
    if (spec.kind == Kind::categorical || spec.kind == Kind::ordinal) {
        return {.kind = *spec.kind};
    }
    const std::vector<std::size_t> counts = count_values(dictionary, spec);
    const bool is_string_typed = !spec.kind && source_info.type_source == SourceInfo::TypeSource::in_memory;
    const bool is_all_null = std::ranges::count(counts, 0) == std::ssize(counts);
    const auto fall_back_to_categorical = [&](std::size_t code, std::string_view reason) {
        notes.emplace_back(NoteCode::column_read_as_categorical, Severity::warning,
                           format_text("Read column {} as categorical: {} {}.", quote_string(spec.name),
                                       quote_string(trim_whitespace(dictionary.unique_values[code])), reason));
        return InferredType{};
    };
    if (is_string_typed && is_all_null) {
        return {};
    }

    for (const Kind kind : is_all_null ? std::vector{spec.kind.value_or(Kind::numeric)} : list_candidate_kinds(spec)) {
        TypeCandidate type_candidate = kind == Kind::date ? try_parse_as_dates(dictionary, counts, spec)
                                                          : try_parse_as(kind, dictionary, counts, spec);
        const ParseCounts parse_counts(type_candidate, counts);
        const bool is_fully_parsed =
            std::ranges::any_of(type_candidate.format_candidates,
                                [](const FormatCandidate& candidate) { return candidate.unparsed_row_count == 0; });
        if (type_candidate.first_identifier_index && !type_candidate.has_decimals && !spec.kind &&
            parse_counts.parsed_row_count > parse_counts.unparsed_row_count) {
            return is_string_typed
                       ? InferredType{}
                       : fall_back_to_categorical(
                             *type_candidate.first_identifier_index,
                             format_text("is an identifier that would lose digits as a number (set {} to override)",
                                         format_option("numeric")));
        }
        if (const auto code = kind == Kind::numeric && is_fully_parsed && !spec.kind
                                  ? find_significant_trailing_zero(dictionary, counts, spec)
                                  : std::nullopt) {
            return fall_back_to_categorical(
                *code, format_text("is a version or code that would lose a digit as a number (set {} to override)",
                                   format_option("numeric")));
        }
        if (is_fully_parsed) {
            std::vector<FormatCandidate>& candidates = type_candidate.format_candidates;
            const std::size_t candidate_count = candidates.size();
            std::erase_if(candidates,
                          [](const FormatCandidate& candidate) { return candidate.unparsed_row_count > 0; });
            if (kind == Kind::date) {
                if (const auto code = resolve_century(candidates, dictionary)) {
                    if (is_string_typed) {
                        return fall_back_to_categorical(
                            *code, "has an ambiguous century; convert the column to a date type to use it as dates");
                    }
                    throw_century_error(dictionary, *code, spec, source_info);
                }
                append_year_first_candidate(candidates, dictionary, counts, spec);
                if (const auto code = is_string_typed ? find_first_mismatch(candidates) : std::nullopt) {
                    return fall_back_to_categorical(
                        *code, "is an ambiguous date; convert the column to a date type to use it as dates");
                }
            }
            const bool is_format_confirmed = candidate_count > 1 && candidates.size() == 1;
            return {
                .kind = kind, .format_candidates = std::move(candidates), .is_format_confirmed = is_format_confirmed};
        }
        if (kind == Kind::date && !is_string_typed && has_only_invalid_dates(type_candidate, dictionary, counts)) {
            throw_parse_error(type_candidate, dictionary, counts, spec, source_info);
        }
        // A format such as %Y%m%d matches some values of almost any numeric column.
        if (!spec.kind && kind == Kind::date && !spec.date_format.empty() &&
            parse_counts.parsed_row_count <= parse_counts.unparsed_row_count) {
            continue;
        }
        if (spec.kind || (parse_counts.has_isolated_errors() && !is_string_typed)) {
            throw_parse_error(type_candidate, dictionary, counts, spec, source_info);
        }
        if (parse_counts.parsed_row_count >= parse_counts.unparsed_row_count && parse_counts.unparsed_row_count > 0) {
            return fall_back_to_categorical(parse_counts.first_unparsed_code,
                                            format_text("is not {}, although most values are", describe_kind(kind)));
        }
    }
    const auto is_null_or_date = [&](std::size_t code) {
        return counts[code] == 0 || starts_with_date(dictionary.unique_values[code]);
    };
    if (!is_string_typed && std::ranges::all_of(std::views::iota(0UZ, counts.size()), is_null_or_date)) {
        return fall_back_to_categorical(
            std::ranges::max_element(counts) - counts.begin(),
            format_text("resembles a date in an unknown format (set {} to read it)", format_option("date_format")));
    }
    return {};
}

}  // namespace clearwood::reading

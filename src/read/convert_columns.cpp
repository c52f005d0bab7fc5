#include "read/convert_columns.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "read/categorical_column.hpp"
#include "read/format_ambiguity.hpp"
#include "read/type_inference.hpp"
#include "read/units.hpp"

#include <algorithm>
#include <cmath>

namespace clearwood::reading {
namespace {

Column make_value_column(const ColumnSpec& spec, Kind kind, ValueFormat value_format,
                         UninitializedVector<double> values) {
    const auto owner = std::make_shared<const UninitializedVector<double>>(std::move(values));
    return {Field{.name = spec.name, .kind = kind, .notation = std::move(value_format)},
            StridedView<double>{owner->data()}, owner->size(), owner};
}

Column convert_numeric_values(NumericValues numbers, const FileFormatHints& hints, const ColumnSpec& spec) {
    const ValueFormat value_format = numbers.decimal_mark != 0
                                         ? ValueFormat{.decimal = numbers.decimal_mark}
                                         : hints.get_expected_format(Kind::numeric, spec).value_or(ValueFormat{});
    return make_value_column(spec, Kind::numeric, value_format, std::move(numbers.values));
}

/// Throws if a model that was trained on percentages is given plain numbers that could all be fractions.
void reject_ambiguous_percentages(const Column& column, const ColumnSpec& spec, const SourceInfo& source_info) {
    if (!spec.model_field || spec.model_field->notation.unit != "%" || column.field().notation.unit == "%" ||
        source_info.type_source == SourceInfo::TypeSource::in_memory) {
        return;
    }
    double fraction = 0;
    for (std::size_t row = 0; row < column.size(); ++row) {
        if (std::abs(column[row]) > 1) {
            return;
        }
        fraction = fraction == 0 && std::abs(column[row]) < 1 ? column[row] : fraction;
    }
    if (fraction != 0) {
        throw_data_error(
            R"({0}: column {1} has no unit, expected "%" as in the training data; write {2:g} as {3:g}% or {2:g}%)",
            source_info.name, quote_string(spec.name), fraction, 100 * fraction);
    }
}

Column convert_strings(StringDictionary dictionary, const InferredType& inferred_type, const FileFormatHints& hints,
                       const ColumnSpec& spec, const SourceInfo& source_info, Notes& notes) {
    if (inferred_type.format_candidates.empty()) {
        return make_categorical_column(std::move(dictionary), spec, source_info, notes);
    }
    const FormatCandidate& candidate = resolve_format(inferred_type.kind, inferred_type.format_candidates, hints,
                                                      dictionary, spec, source_info, notes);
    if (!spec.model_field && !candidate.unit.empty()) {
        notes.emplace_back(NoteCode::unit_removed, Severity::warning,
                           format_text("Read column {} as numeric, removing the unit {}.", quote_string(spec.name),
                                       quote_string(candidate.unit)));
    }
    ValueFormat value_format = candidate.value_format;
    value_format.unit = candidate.unit;
    if (value_format.decimal == ',' && has_conventional_point(candidate, dictionary, source_info)) {
        value_format.unit.reset();  // As in a version 1 model, the decimal mark then applies to every later file.
    }
    if (spec.model_field && find_unit_factor(value_format, spec.model_field->notation).value_or(1) != 1) {
        notes.emplace_back(
            NoteCode::unit_converted, Severity::info,
            format_text("Converted column {} from {} to {}, its unit in training.", quote_string(spec.name),
                        quote_string(candidate.unit), quote_string(spec.model_field->notation.unit.value_or(""))));
    }
    UninitializedVector<double> values(dictionary.codes.size());
    std::ranges::transform(dictionary.codes, values.begin(), [&](std::int32_t code) { return candidate.values[code]; });
    return make_value_column(spec, inferred_type.kind, std::move(value_format), std::move(values));
}

/// Returns nullopt unless the values are numbers or dates in an unambiguous format.
std::optional<Column> try_parse_key(const StringDictionary& dictionary, const ColumnSpec& spec,
                                    const SourceInfo& source_info, Notes& notes) try {
    const InferredType inferred_type = infer_column_type(dictionary, spec, source_info, notes);
    if (inferred_type.format_candidates.empty()) {
        return std::nullopt;
    }
    return spec.apply_null_values(convert_strings(dictionary, inferred_type, {}, spec, source_info, notes));
} catch (const Error&) {
    return std::nullopt;
}

/// Converts the column alone, so that its format is no hint for the others.
Column convert_excluded_key(StringDictionary dictionary, const ColumnSpec& spec, const SourceInfo& source_info) {
    Notes discarded_notes;
    if (std::optional<Column> column = try_parse_key(dictionary, spec, source_info, discarded_notes)) {
        return std::move(*column);
    }
    return make_categorical_column(std::move(dictionary), {.name = spec.name, .null_values = spec.null_values},
                                   source_info, discarded_notes);
}

}  // namespace

std::vector<Column> convert_columns(std::vector<RawColumn> raw_columns, std::span<const ColumnSpec> specs,
                                    const SourceInfo& source_info, Notes& notes) {
    std::vector<InferredType> inferred_types(raw_columns.size());
    std::vector<Notes> notes_by_column(raw_columns.size());
    std::vector<std::optional<Column>> converted_columns(raw_columns.size());
    for_each_column(raw_columns.size(), [&](std::size_t index) {
        auto* dictionary = std::get_if<StringDictionary>(&raw_columns[index]);
        if (dictionary != nullptr && specs[index].is_excluded_key) {
            converted_columns[index] = convert_excluded_key(std::move(*dictionary), specs[index], source_info);
        } else if (dictionary != nullptr) {
            inferred_types[index] = infer_column_type(*dictionary, specs[index], source_info, notes_by_column[index]);
        }
    });

    FileFormatHints hints;
    for (std::size_t index = 0; index < raw_columns.size(); ++index) {
        if (const auto* numbers = std::get_if<NumericValues>(&raw_columns[index]);
            numbers != nullptr && numbers->decimal_mark != 0 && !specs[index].is_excluded_key) {
            hints.add(Kind::numeric, {.decimal = numbers->decimal_mark}, specs[index]);
        } else if (inferred_types[index].is_format_confirmed) {
            hints.add(inferred_types[index].kind, inferred_types[index].format_candidates[0].value_format,
                      specs[index]);
        }
    }

    for_each_column(raw_columns.size(), [&](std::size_t index) {
        if (converted_columns[index]) {
            return;
        }
        auto* numbers = std::get_if<NumericValues>(&raw_columns[index]);
        const Column parsed_column =
            numbers != nullptr
                ? convert_numeric_values(std::move(*numbers), hints, specs[index])
                : convert_strings(std::get<StringDictionary>(std::move(raw_columns[index])), inferred_types[index],
                                  hints, specs[index], source_info, notes_by_column[index]);
        const Column& column = converted_columns[index].emplace(specs[index].apply_null_values(parsed_column));
        reject_ambiguous_percentages(column, specs[index], source_info);
    });
    std::vector<Column> columns;
    for (std::size_t index = 0; index < raw_columns.size(); ++index) {
        columns.push_back(std::move(*converted_columns[index]));
        notes.append_range(notes_by_column[index]);
    }
    return columns;
}

void append_notes(std::span<const Note> notes, NoteSink sink) {
    constexpr std::size_t max_notes = 20;
    for (const Note& note : notes.first(std::min(max_notes, notes.size()))) {
        sink.append(note);
    }
    if (notes.size() > max_notes) {
        sink.append({NoteCode::notes_truncated, Severity::warning,
                     format_text("Only the first {} of {} notes are shown.", max_notes, notes.size())});
    }
}

}  // namespace clearwood::reading

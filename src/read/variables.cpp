#include "read/variables.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/convert_columns.hpp"
#include "read/type_inference.hpp"
#include "read/typed_columns.hpp"
#include "read/variable_format.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace clearwood::reading {
namespace {

/// Gives the meaning of one variable's stored values.
class VariableDecoder {
public:
    VariableDecoder(const Variable& source, StatisticalFormat file_format)
        : variable(source),
          encoding(source.strings ? TimeEncoding{} : parse_variable_format(file_format, source.display_format)) {}

    /// `number` is an element of `Variable::numbers` other than NaN.
    [[nodiscard]] VariableValue get_value(double number) const {
        return variable.strings ? VariableValue(variable.strings->at(static_cast<std::size_t>(number)))
                                : VariableValue(number);
    }

    [[nodiscard]] bool is_user_missing(const VariableValue& value) const {
        return std::ranges::any_of(variable.missing_ranges,
                                   [&](const auto& range) { return range.first <= value && value <= range.second; });
    }

    /// Returns the text of `value` without its label.
    [[nodiscard]] std::string format_code(const VariableValue& value) const {
        if (const auto* text = std::get_if<std::string>(&value)) {
            return *text;
        }
        const double number = encoding.decode(std::get<double>(value));
        return encoding.kind == Kind::date ? format_date(number)
               : variable.is_float32       ? format_shortest_single(static_cast<float>(number))
                                           : format_shortest(number);
    }

    /// Returns the label of `value`, or else its code.
    [[nodiscard]] std::string format_value(const VariableValue& value) const {
        const auto entry = variable.value_labels.find(value);
        return entry == variable.value_labels.end() || entry->second.empty() ? format_code(value) : entry->second;
    }

    const Variable& variable;
    TimeEncoding encoding;
};

/// Converts one variable, and completes its `ColumnSpec` with the kind and the levels that the file declares.
class VariableConverter : VariableDecoder {
public:
    VariableConverter(const Variable& source, StatisticalFormat file_format, ColumnSpec& spec)
        : VariableDecoder(source, file_format), spec_(spec) {
        link_missing_labels();
    }

    TypedColumn convert(Notes& notes) {
        const bool is_kind_inferred = !spec_.kind;
        if (encoding.kind == Kind::date) {
            reject_numeric_dates(spec_);
        }
        if (variable.strings || spec_.kind == Kind::categorical || spec_.kind == Kind::ordinal) {
            return encode_levels();
        }
        Column column = make_number_column();
        if (has_date_numbers(column, spec_)) {
            spec_.kind = Kind::date;
            return encode_values([&](const VariableValue& value) { return format_code(value); });
        }
        if (is_kind_inferred && encoding.kind != Kind::date && find_declared_kind()) {
            return encode_levels();
        }
        if (is_kind_inferred && !spec_.is_excluded_key) {
            report_ignored_labels(column, notes);
        }
        return column;
    }

private:
    /// A missing-value code names a value by its number or by its label. The model saves both, so that the code applies
    /// to a later table in either form. A label that is itself a number could name another value, so it is not added.
    void link_missing_labels() {
        if (!spec_.model_field && !spec_.null_values.empty()) {  // Adds the labelled values that are in a range.
            const std::vector<std::string> codes(
                std::from_range, std::views::transform(std::views::keys(variable.value_labels),
                                                       [&](const VariableValue& value) { return format_code(value); }));
            spec_.null_values.insert(
                spec_.apply_null_values(Column::categorical(spec_.name, codes)).field().missing_codes.strings);
        }
        std::vector<std::string> added_codes;
        for (const auto& [value, label] : variable.value_labels) {
            const std::string code = format_code(value);
            if (!label.empty() && !parse_double(label) &&
                spec_.null_values.contains(code) != spec_.null_values.contains(label)) {
                added_codes.push_back(spec_.null_values.contains(code) ? label : code);
            }
        }
        spec_.null_values.insert(added_codes);
    }

    /// Returns categorical or ordinal if the measurement level or, without one, the labels imply levels.
    [[nodiscard]] std::optional<Kind> find_declared_kind() const {
        if (variable.measure == "ordinal") {
            return Kind::ordinal;
        }
        const bool has_levels = variable.measure == "nominal" || (variable.strings && !variable.value_labels.empty()) ||
                                (variable.measure != "scale" && has_labeled_scale());
        return has_levels ? std::optional(Kind::categorical) : std::nullopt;
    }

    /// Returns true for codes that mostly have labels, and for a short scale whose ends have them. It is false for a
    /// quantity with a few special values, such as an income whose 0 has a label.
    [[nodiscard]] bool has_labeled_scale() const {
        constexpr std::size_t max_unlabeled_scale_points = 10;
        std::set<VariableValue> labeled_values(std::from_range, std::views::keys(variable.value_labels));
        std::erase_if(labeled_values, [&](const VariableValue& value) { return is_missing(value); });
        if (labeled_values.empty()) {
            return false;
        }
        std::set<double> unlabeled_values;
        bool is_within_labels = true;
        for (const double number : variable.numbers) {
            if (std::isnan(number) || variable.value_labels.contains(number) || unlabeled_values.contains(number) ||
                is_missing(number)) {
                continue;
            }
            unlabeled_values.insert(number);
            is_within_labels = is_within_labels && *labeled_values.begin() < VariableValue(number) &&
                               VariableValue(number) < *labeled_values.rbegin();
            if (unlabeled_values.size() >
                std::max(labeled_values.size(), is_within_labels ? max_unlabeled_scale_points : 0)) {
                return false;
            }
        }
        return true;
    }

    [[nodiscard]] bool is_missing(const VariableValue& value) const {
        return is_user_missing(value) || (!spec_.null_values.empty() && spec_.null_values.contains(format_code(value)));
    }

    template <class T>
    [[nodiscard]] Column decode_numbers() const {
        const auto values = std::make_shared<std::vector<T>>(variable.numbers.size());
        std::ranges::transform(variable.numbers, values->begin(), [&](double number) {
            return static_cast<T>(is_user_missing(number) ? blank : encoding.decode(number));
        });
        return {Field{.name = spec_.name, .kind = encoding.kind}, StridedView<T>{values->data()}, values->size(),
                values};
    }

    /// The column records the user-defined missing values, so that a model and its exports apply them.
    [[nodiscard]] Column make_number_column() const {
        std::vector<std::string> codes;
        for (const auto& [low, high] : variable.missing_ranges) {
            const bool has_low = low > VariableValue(-HUGE_VAL);
            const bool has_high = high < VariableValue(HUGE_VAL);
            if (low == high) {
                codes.push_back(format_code(low));
            } else if (low < high && (has_low || has_high)) {
                codes.push_back((has_low ? format_code(low) : "lo") + " thru " + (has_high ? format_code(high) : "hi"));
            }
        }
        const bool keeps_float32 = variable.is_float32 && encoding.unit == TimeEncoding::Unit::second;
        return spec_.apply_null_values(
            declare_missing_codes(keeps_float32 ? decode_numbers<float>() : decode_numbers<double>(), codes));
    }

    void report_ignored_labels(const Column& column, Notes& notes) const {
        for (std::size_t row = 0; !variable.value_labels.empty() && row < column.size(); ++row) {
            if (!std::isnan(column[row]) && variable.value_labels.contains(variable.numbers[row])) {
                notes.emplace_back(
                    NoteCode::value_labels_ignored, Severity::warning,
                    format_text("Read column {} as {}, without its value labels, such as {} for {}. Set {} to use them "
                                "as levels, or {} if they denote missing values.",
                                quote_string(spec_.name), name_of(encoding.kind),
                                quote_string(format_value(variable.numbers[row])), format_code(variable.numbers[row]),
                                format_option("categorical"), format_option("na_values")));
                return;
            }
        }
    }

    /// Encodes each row as `get_name(value)`, and inserts the values into `observed_values_`.
    StringDictionary encode_values(FunctionRef<std::string(const VariableValue&)> get_name) {
        StringDictionary dictionary;
        std::unordered_map<double, std::int32_t> code_by_number;
        for (const double number : variable.numbers) {
            const std::size_t row_number = dictionary.codes.size() + 1;
            if (std::isnan(number)) {
                dictionary.codes.push_back(dictionary.get_or_insert("", row_number));
                continue;
            }
            const auto [entry, is_new] = code_by_number.try_emplace(number);
            if (is_new) {
                const VariableValue value = get_value(number);
                observed_values_.insert(value);
                entry->second = dictionary.get_or_insert(is_missing(value) ? "" : get_name(value), row_number);
            }
            dictionary.codes.push_back(entry->second);
        }
        return dictionary;
    }

    /// Returns true if the levels of the model or of `ordinal` are this variable's codes, and none is a label.
    [[nodiscard]] bool expects_codes() const {
        const std::vector<std::string>& levels = spec_.model_field ? spec_.model_field->levels : spec_.levels;
        const std::unordered_set<std::string_view> level_set(levels.begin(), levels.end());
        const auto is_level = [&](const std::string& name) { return level_set.contains(name); };
        return std::ranges::none_of(std::views::values(variable.value_labels), is_level) &&
               std::ranges::any_of(std::views::keys(variable.value_labels),
                                   [&](const VariableValue& value) { return is_level(format_code(value)); });
    }

    /// Records the code and the label of each known user-defined missing value, unless a valid value has that name.
    void record_missing_levels(FunctionRef<std::string(const VariableValue&)> get_name) {
        std::set<VariableValue> values = observed_values_;
        values.insert_range(std::views::keys(variable.value_labels));
        for (const auto& [low, high] : variable.missing_ranges) {
            if (low == high) {
                values.insert(low);
            }
        }
        std::set<std::string> valid_names;
        std::vector<std::string> codes;
        for (const VariableValue& value : values) {
            if (is_user_missing(value)) {
                codes.append_range(std::array{format_code(value), format_value(value)});
            } else {
                valid_names.insert(get_name(value));
            }
        }
        std::erase_if(codes, [&](const std::string& code) {
            return trim_whitespace(code).empty() || valid_names.contains(code);
        });
        spec_.null_values.insert(codes);
    }

    /// Levels are in the order of their codes. An ordinal column also keeps its unobserved labels, which have a rank.
    StringDictionary encode_levels() {
        const bool uses_codes = spec_.kind == Kind::numeric || spec_.kind == Kind::date || expects_codes();
        const auto get_name = [&](const VariableValue& value) {
            return uses_codes ? format_code(value) : format_value(value);
        };
        StringDictionary dictionary = encode_values(get_name);
        if (!spec_.kind || (spec_.needs_level_order() && spec_.levels.empty() && variable.measure == "ordinal")) {
            spec_.kind = find_declared_kind();
        }
        if (!spec_.kind && spec_.date_format.empty() &&
            has_integer_codes(dictionary, std::ranges::count(dictionary.codes, dictionary.find("")))) {
            spec_.kind = Kind::categorical;
        }
        const bool is_sorted_by_text = variable.strings && variable.value_labels.empty();
        if (spec_.levels.empty() &&
            (spec_.kind == Kind::ordinal || (spec_.kind == Kind::categorical && !is_sorted_by_text))) {
            if (spec_.kind == Kind::ordinal) {
                observed_values_.insert_range(std::views::keys(variable.value_labels));
            }
            for (const VariableValue& value : observed_values_) {
                if (!is_missing(value)) {
                    spec_.levels.push_back(get_name(value));
                }
            }
        }
        if (!variable.missing_ranges.empty()) {
            record_missing_levels(get_name);
        }
        return dictionary;
    }

    ColumnSpec& spec_;
    std::set<VariableValue> observed_values_;
};

}  // namespace

Batch read_variables(std::span<const Variable> variables, StatisticalFormat file_format, const std::string& file_name,
                     const ReadOptions& options, std::span<const std::string> kept_column_names, NoteSink notes) {
    const SourceInfo source_info{.name = file_name, .type_source = SourceInfo::TypeSource::in_memory, .delimiter = ','};
    const FileHeader header = make_typed_header({std::from_range, std::views::transform(variables, &Variable::name)},
                                                options, "SPSS, Stata and SAS");
    Notes read_notes;
    std::vector<ColumnSpec> specs = make_column_specs(header, options, file_name, read_notes);
    std::vector<TypedColumn> columns(specs.size());
    std::vector<Notes> notes_by_column(specs.size());
    for_each_column(specs.size(), [&](std::size_t index) {
        ColumnSpec& spec = specs[index];
        columns[index] =
            VariableConverter(variables[spec.column_index], file_format, spec).convert(notes_by_column[index]);
        if (const auto* dictionary = std::get_if<StringDictionary>(&columns[index])) {
            dictionary->validate_entries(0, spec, source_info);
        }
    });
    read_notes.append_range(std::views::join(notes_by_column));

    Batch batch;
    batch.table = Table(convert_typed_columns(std::move(columns), std::move(specs), source_info, read_notes),
                        variables.empty() ? 0 : variables.front().numbers.size());
    const NameIndex name_index(header.names);
    for (const std::string& name : kept_column_names) {
        const VariableDecoder decoder(variables[name_index.at(name)], file_format);
        std::vector<std::string>& keys = batch.kept.emplace_back();
        for (const double number : decoder.variable.numbers) {
            keys.push_back(std::isnan(number) ? "" : decoder.format_value(decoder.get_value(number)));
        }
    }
    append_notes(read_notes, notes);
    return batch;
}

}  // namespace clearwood::reading

#include "read/arrow.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/arrow_values.hpp"
#include "read/convert_columns.hpp"
#include "read/number.hpp"
#include "read/type_inference.hpp"
#include "read/typed_columns.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <system_error>

namespace clearwood {

using namespace reading;

namespace {

/// RAII wrapper that calls the `release` callback of an Arrow C structure.
template <class T>
struct ArrowOwner : T {
    ArrowOwner() : T{} {}
    explicit ArrowOwner(T* source) : T(*source) { source->release = nullptr; }
    ArrowOwner(const ArrowOwner&) = delete;
    ArrowOwner& operator=(const ArrowOwner&) = delete;
    ~ArrowOwner() {
        if (this->release != nullptr) {
            this->release(this);
        }
    }
};

/// Owns the schema and all record batches of an Arrow stream.
class ImportedBatches {
public:
    explicit ImportedBatches(ArrowArrayStream* source) {
        if (source->release == nullptr) {
            throw_usage_error("the Arrow stream has already been consumed");
        }
        ArrowOwner<ArrowArrayStream> stream(source);
        const auto check_status = [&](int status) {
            if (status != 0) {
                const char* const message = stream.get_last_error(&stream);
                throw_data_error("cannot read the table: {}", message != nullptr
                                                                  ? escape_control_characters(message)
                                                                  : std::generic_category().message(status));
            }
        };
        check_status(stream.get_schema(&stream, &schema_));
        do {
            check_status(stream.get_next(&stream, &batches_.emplace_back()));
            row_count_ += batches_.back().release != nullptr ? batches_.back().length : 0;
        } while (batches_.back().release != nullptr);
        batches_.pop_back();
    }

    [[nodiscard]] std::size_t get_row_count() const { return row_count_; }
    [[nodiscard]] std::size_t get_column_count() const { return is_table() ? schema_.n_children : 1; }
    [[nodiscard]] const ArrowSchema& get_schema(std::size_t column) const {
        return is_table() ? *schema_.children[column] : static_cast<const ArrowSchema&>(schema_);
    }

    [[nodiscard]] std::vector<ArraySlice> get_slices(std::size_t column) const {
        std::vector<ArraySlice> slices;
        for (const ArrowArray& batch : batches_) {
            if (batch.length > 0) {
                ArraySlice& slice = slices.emplace_back(ArraySlice::from_array(batch));
                slice.array = is_table() ? batch.children[column] : &batch;
                slice.begin += is_table() ? slice.array->offset : 0;
            }
        }
        return slices;
    }

private:
    [[nodiscard]] bool is_table() const { return std::string_view(schema_.format) == "+s"; }

    ArrowOwner<ArrowSchema> schema_;
    std::deque<ArrowOwner<ArrowArray>> batches_;
    std::size_t row_count_ = 0;
};

/// Returns a zero-copy column, or `nullopt` unless the values are one aligned slice without nulls.
template <class T>
std::optional<Column> try_borrow_column(const std::shared_ptr<const ImportedBatches>& batches, const ColumnSpec& spec) {
    const std::vector<ArraySlice> slices = batches->get_slices(spec.column_index);
    if (slices.size() != 1 || slices[0].has_nulls() ||
        reinterpret_cast<std::uintptr_t>(slices[0].array->buffers[1]) % alignof(T) != 0) {
        return std::nullopt;
    }
    return Column({.name = spec.name}, StridedView<T>{slices[0].get_buffer<T>(1) + slices[0].begin}, slices[0].size,
                  batches);
}

Column import_numeric_column(const std::shared_ptr<const ImportedBatches>& batches, const ColumnSpec& spec, Kind kind) {
    const std::string_view format = batches->get_schema(spec.column_index).format;
    if (auto borrowed = format == "g"   ? try_borrow_column<double>(batches, spec)
                        : format == "f" ? try_borrow_column<float>(batches, spec)
                                        : std::nullopt) {
        return std::move(*borrowed);
    }
    std::vector<double> values;
    values.reserve(batches->get_row_count());
    for (const ArraySlice& slice : batches->get_slices(spec.column_index)) {
        append_numeric_values(format, slice, values);
    }
    return kind == Kind::date ? Column::date(spec.name, std::move(values))
                              : Column::numeric(spec.name, std::move(values));
}

/// Appends a dictionary-encoded `slice` to `dictionary`, inserting only the entries that occur. Each slice has its own
/// Arrow dictionary; `arrow_entries` accumulates their union, in order.
void append_dictionary_slice(const ArrowSchema& schema, const ArraySlice& slice, StringDictionary& dictionary,
                             StringDictionary& arrow_entries) {
    std::vector<std::int32_t> entry_codes;
    append_string_codes(schema.dictionary->format, ArraySlice::from_array(*slice.array->dictionary), 0, arrow_entries,
                        entry_codes);
    const std::size_t null_index = entry_codes.size();
    entry_codes.push_back(arrow_entries.get_or_insert("", 0));
    std::vector<std::int32_t> codes(entry_codes.size(), -1);
    std::vector<double> indices;
    constexpr std::size_t block_size = 4096;
    for (std::size_t offset = 0; offset < slice.size; offset += block_size) {
        indices.clear();
        append_numeric_values(schema.format,
                              {slice.array, slice.begin + offset, std::min(block_size, slice.size - offset)}, indices);
        for (const double index : indices) {
            const std::size_t entry_index =
                index >= 0 && index < static_cast<double>(null_index) ? static_cast<std::uint32_t>(index) : null_index;
            if (codes[entry_index] < 0) {
                codes[entry_index] = dictionary.get_or_insert(arrow_entries.unique_values[entry_codes[entry_index]],
                                                              dictionary.codes.size() + 1);
            }
            dictionary.codes.push_back(codes[entry_index]);
        }
    }
}

StringDictionary import_string_column(const ImportedBatches& batches, ColumnSpec& spec) {
    const ArrowSchema& schema = batches.get_schema(spec.column_index);
    StringDictionary dictionary;
    StringDictionary arrow_entries;
    dictionary.codes.reserve(batches.get_row_count());
    std::size_t null_count = 0;
    for (const ArraySlice& slice : batches.get_slices(spec.column_index)) {
        null_count += spec.kind ? 0 : slice.count_nulls();
        if (schema.dictionary != nullptr) {
            append_dictionary_slice(schema, slice, dictionary, arrow_entries);
        } else {
            append_string_codes(schema.format, slice, dictionary.codes.size() + 1, dictionary, dictionary.codes);
        }
    }
    if ((!spec.kind || (spec.levels.empty() && spec.needs_level_order())) && schema.dictionary != nullptr) {
        const bool is_ordered = (schema.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
        spec.kind = is_ordered ? Kind::ordinal : Kind::categorical;
        spec.levels = is_ordered ? std::move(arrow_entries.unique_values) : std::vector<std::string>{};
    } else if (!spec.kind && spec.date_format.empty() && has_integer_codes(dictionary, null_count)) {
        spec.kind = Kind::categorical;
    }
    return dictionary;
}

/// Returns an integer of the column that `converted_column`, its conversion to double, does not hold exactly.
std::optional<std::string> find_rounded_integer(const ImportedBatches& batches, ColumnSpec spec,
                                                const Column& converted_column) {
    const std::span values(std::get<StridedView<double>>(converted_column.values()).data, converted_column.size());
    if (std::ranges::none_of(values, [](double value) { return std::abs(value) >= 0x1p53; })) {
        return std::nullopt;
    }
    for (const std::string& text : import_string_column(batches, spec).unique_values) {
        if (const auto number = parse_formatted_number(text, '.'); number && number->is_identifier) {
            return text;
        }
    }
    return std::nullopt;
}

std::string_view get_value_format(const ArrowSchema& schema) {
    return schema.dictionary != nullptr ? schema.dictionary->format : schema.format;
}

FileHeader make_arrow_header(const ImportedBatches& batches, const ReadOptions& options) {
    std::vector<std::string> stored_names;
    for (std::size_t column = 0; column < batches.get_column_count(); ++column) {
        const char* const name = batches.get_schema(column).name;
        stored_names.emplace_back(name != nullptr ? name : "");
    }
    return make_typed_header(std::move(stored_names), options, "Parquet and Arrow");
}

}  // namespace

Table read_arrow(ArrowArrayStream* stream, const ReadOptions& options, NoteSink notes) {
    const auto batches = std::make_shared<const ImportedBatches>(stream);
    const SourceInfo source_info{
        .name = "the table", .type_source = SourceInfo::TypeSource::in_memory, .delimiter = ','};
    const FileHeader header = make_arrow_header(*batches, options);
    Notes read_notes;
    std::vector<ColumnSpec> specs = make_column_specs(header, options, source_info.name, read_notes);
    std::erase_if(specs, [&](const ColumnSpec& spec) {
        return spec.is_excluded_key && !get_arrow_format_kind(get_value_format(batches->get_schema(spec.column_index)));
    });

    std::vector<TypedColumn> columns(specs.size());
    std::vector<std::optional<std::string>> rounded_integers(specs.size());
    for_each_column(specs.size(), [&](std::size_t index) {
        ColumnSpec& spec = specs[index];
        const ArrowSchema& schema = batches->get_schema(spec.column_index);
        const std::string_view format = get_value_format(schema);
        const auto kind = get_arrow_format_kind(format);
        if (!kind) {
            throw_data_error(
                "column {} has unsupported Arrow type {}; convert it to a numeric, string or date type, or drop it",
                quote_string(spec.name), quote_string(format));
        }
        const bool is_levels_requested = spec.kind == Kind::categorical || spec.kind == Kind::ordinal;
        if (kind == Kind::date) {
            reject_numeric_dates(spec);
        }
        if (schema.dictionary == nullptr && !is_levels_requested &&
            (kind != Kind::categorical || (format == "b" && spec.kind))) {
            Column column = import_numeric_column(batches, spec, *kind);
            if (!spec.kind && is_wide_integer_format(format)) {
                rounded_integers[index] = find_rounded_integer(*batches, spec, column);
            }
            if (rounded_integers[index]) {
                spec.kind = Kind::categorical;
            } else if (column = spec.apply_null_values(column); !has_date_numbers(column, spec)) {
                columns[index] = std::move(column);
            }
        }
        if (auto* dictionary = std::get_if<StringDictionary>(&columns[index])) {
            *dictionary = import_string_column(*batches, spec);
            dictionary->validate_entries(0, spec, source_info);
        }
    });

    for (std::size_t index = 0; index < specs.size(); ++index) {
        if (const auto& rounded_integer = rounded_integers[index]; rounded_integer && !specs[index].is_excluded_key) {
            read_notes.emplace_back(
                NoteCode::column_read_as_categorical, Severity::warning,
                format_text("Read column {} as categorical: {} would lose digits as a number. To override, convert the "
                            "column to floating point, or read its file with {}.",
                            quote_string(specs[index].name), *rounded_integer, format_option("numeric")));
        }
    }
    Table table(convert_typed_columns(std::move(columns), std::move(specs), source_info, read_notes),
                batches->get_row_count());
    append_notes(read_notes, notes);
    return table;
}

}  // namespace clearwood

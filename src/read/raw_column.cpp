#include "read/raw_column.hpp"

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "read/text_window.hpp"

#include <bit>
#include <exception>
#include <utility>

namespace clearwood::reading {

std::string SourceInfo::format_location(const ColumnSpec& spec, std::size_t line) const {
    return format_text("{}, {} {}, column {}", name, type_source == TypeSource::in_memory ? "row" : "line", line,
                       quote_string(spec.name));
}

std::int32_t StringDictionary::insert_value(std::string_view text, std::size_t line) {
    // Each collision costs a branch misprediction, so small tables use a low load factor.
    if ((unique_values.size() < 4096 ? 8 : 2) * (unique_values.size() + 1) > slots_.size()) {
        const std::vector<Slot> old_slots =
            std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(16, 2 * slots_.size())));
        hash_shift_ = 64 - std::countr_zero(slots_.size());
        for (const Slot& entry : old_slots) {
            if (entry.code >= 0) {
                insert_slot(entry);
            }
        }
    }
    const auto code = static_cast<std::int32_t>(unique_values.size());
    insert_slot({compute_key(text), code});
    unique_values.emplace_back(text);
    first_lines.push_back(line);
    return code;
}

void StringDictionary::insert_slot(Slot entry) {
    std::size_t slot = get_initial_slot(entry.key);
    while (slots_[slot].code >= 0) {
        slot = (slot + 1) & (slots_.size() - 1);
    }
    slots_[slot] = entry;
}

void StringDictionary::validate_entries(std::size_t first_code, const ColumnSpec& spec,
                                        const SourceInfo& source_info) const {
    if (spec.is_excluded_key) {
        return;
    }
    if (unique_values.size() > limits::max_levels) {
        throw_data_error("{}: the number of distinct values exceeds the limit of {}; exclude the column with {}",
                         source_info.format_location(spec, first_lines[limits::max_levels]), limits::max_levels,
                         format_option("ignore"));
    }
    for (std::size_t code = first_code; code < unique_values.size(); ++code) {
        if (unique_values[code].size() > limits::max_field_bytes) {
            throw_data_error(
                "{}: the field size exceeds the limit of {} MB; check for an unterminated quote, or exclude the column "
                "with {}",
                source_info.format_location(spec, first_lines[code]), limits::max_field_bytes >> 20,
                format_option("ignore"));
        }
        if (!is_utf8(unique_values[code])) {
            throw_encoding_error(unique_values[code], source_info.format_location(spec, first_lines[code]));
        }
    }
}

void throw_encoding_error(std::string_view text, const std::string& location) {
    throw_data_error("{}: {} is not valid UTF-8; {}", location, quote_string(text), format_encoding_remedy());
}

void for_each_column(std::size_t column_count, FunctionRef<void(std::size_t)> body) {
    std::vector<std::exception_ptr> errors(column_count);
    parallel_for(column_count, [&](std::size_t column) {
        try {
            body(column);
        } catch (const Error&) {
            errors[column] = std::current_exception();
        }
    });
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

}  // namespace clearwood::reading

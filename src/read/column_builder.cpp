#include "read/column_builder.hpp"

#include "core/text.hpp"
#include "data/column_names.hpp"
#include "read/number.hpp"
#include "read/number_simd.hpp"

#include <algorithm>

namespace clearwood::reading {
namespace {

bool may_be_numeric(const ColumnSpec& spec) {
    if (spec.kind) {
        return spec.kind == Kind::numeric;
    }
    if (is_code_name(spec.name)) {  // Type inference needs the text, to distinguish 1.10 from 1.1.
        return false;
    }
    // Dates in a format such as %Y%m%d are also valid numeric literals.
    return spec.date_format.empty() ||
           std::ranges::any_of(spec.date_format, [](char c) { return c != '%' && c != '.' && !is_letter(c); });
}

double parse_numeric_cell(std::string_view cell, const NullValueSet& null_values, NumberFormatState& format_state) {
    ParsedLiteral literal;
    if (!null_values.empty() || !parse_numeric_literal(cell, literal)) {
        cell = trim_whitespace(cell);
        if (null_values.contains(cell)) {
            return blank;
        }
        if (!parse_numeric_literal(cell, literal)) {
            format_state.has_non_numeric = !is_numeric_null_marker(cell);
            return blank;
        }
    }
    format_state.merge({.decimal_mark = literal.decimal_mark,
                        .ambiguous = literal.has_ambiguous_separator,
                        .confirmed = literal.decimal_mark != 0 && !literal.has_ambiguous_separator,
                        .may_be_codes = format_state.may_be_codes && is_dotted_code(cell),
                        .has_trailing_zero = cell.ends_with('0')});
    return literal.value;
}

NumberFormatState parse_numeric_column(const TokenizedBlock& block, std::size_t column_index,
                                       const NullValueSet& null_values, NumberFormatState format_state,
                                       double* values) {
    // Until the decimal mark is confirmed, each cell that has one must update `format_state` on the scalar path.
    // Passing a digit as the mark makes the SIMD parser skip those cells. Every cell must do so while the column may
    // hold codes. `convert_columns` replaces the missing-value codes that the SIMD parser parses.
    if (format_state.may_be_codes) {
        std::fill_n(values, block.rows.size(), std::bit_cast<double>(unparsed_bits));
    } else if (!parse_short_numbers(block, column_index, format_state.confirmed ? format_state.decimal_mark : '9',
                                    values)) {
        return format_state;
    }
    for (std::size_t row = 0; row < block.rows.size(); ++row) {
        if (is_unparsed(values[row])) {
            const std::string_view cell = block.cells[block.rows[row].first_cell + column_index];
            values[row] = cell.empty() ? blank : parse_numeric_cell(cell, null_values, format_state);
            if (format_state.has_non_numeric) {
                break;
            }
        }
    }
    return format_state;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const ColumnSpec& spec, const SourceInfo& source_info)
    : spec_(&spec), source_info_(&source_info) {
    if (!may_be_numeric(spec)) {
        dictionary_.emplace();
    } else if (spec.decimal_mark) {
        format_state_ = {.decimal_mark = *spec.decimal_mark, .confirmed = true};
    }
    format_state_.may_be_codes = !spec.kind;
}

void ColumnBuilder::restart_as_strings() {
    dictionary_.emplace();
    values_ = UninitializedVector<double>();
    format_state_ = {};
}

void ColumnBuilder::reserve(std::size_t row_count) {
    if (dictionary_) {
        dictionary_->codes.reserve(row_count);
    } else if (!format_state_.has_non_numeric) {
        values_.reserve(row_count);
    }
}

void ColumnBuilder::parse_block(ParsedBlock& parsed_block, std::size_t column) const {
    const TokenizedBlock& block = parsed_block.block;
    double* values = parsed_block.values.data() + column * block.rows.size();
    if (!dictionary_) {
        parsed_block.column_states[column].format_state =
            format_state_.has_non_numeric
                ? format_state_
                : parse_numeric_column(block, spec_->column_index, spec_->null_values, format_state_, values);
        return;
    }
    ParsedBlock::ColumnState& state = parsed_block.column_states[column];
    state.first_new_string = static_cast<std::uint32_t>(parsed_block.new_strings.size());
    const StringDictionary& dictionary = *dictionary_;
    const std::string_view* const cells = block.cells.data();
    const std::size_t column_index = spec_->column_index;
    std::int32_t min_code = 0;
    for (double* output = values; const TokenizedBlock::Row& row : block.rows) {
        const std::int32_t code = dictionary.find(cells[row.first_cell + column_index]);
        *output++ = code;
        min_code = std::min(min_code, code);
    }
    state.has_new_strings = min_code < 0;
    for (std::size_t row = 0; state.has_new_strings && row < block.rows.size(); ++row) {
        if (values[row] < 0) {
            parsed_block.new_strings.push_back(cells[block.rows[row].first_cell + column_index]);
        }
    }
}

void ColumnBuilder::append(const ParsedBlock& parsed_block, std::size_t column) {
    const std::vector<TokenizedBlock::Row>& rows = parsed_block.block.rows;
    const std::span values = std::span(parsed_block.values).subspan(column * rows.size(), rows.size());
    if (!dictionary_) {
        format_state_.merge(parsed_block.column_states[column].format_state);
        if (!format_state_.has_non_numeric) {
            values_.resize(values_.size() + values.size());
            std::copy(values.begin(), values.end(), values_.end() - std::ssize(values));
        }
        return;
    }
    const std::size_t validated_count = dictionary_->unique_values.size();
    std::vector<std::int32_t>& codes = dictionary_->codes;
    const std::span new_codes(codes.insert(codes.end(), values.begin(), values.end()), values.size());
    if (!parsed_block.column_states[column].has_new_strings) {
        return;
    }
    auto new_string = parsed_block.new_strings.begin() + parsed_block.column_states[column].first_new_string;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (new_codes[row] < 0) {
            new_codes[row] = dictionary_->get_or_insert(*new_string++, parsed_block.first_line + rows[row].line);
        }
    }
    dictionary_->validate_entries(validated_count, *spec_, *source_info_);
}

RawColumn ColumnBuilder::finish() && {
    return dictionary_ ? RawColumn(std::move(*dictionary_))
                       : NumericValues{std::move(values_), format_state_.decimal_mark};
}

std::vector<ColumnBuilder*> restart_string_fallback_columns(std::span<ColumnBuilder* const> builders,
                                                            bool include_ambiguous) {
    std::vector<ColumnBuilder*> restarted;
    for (ColumnBuilder* builder : builders) {
        if (builder->needs_string_fallback(include_ambiguous)) {
            restarted.emplace_back(builder)->restart_as_strings();
        }
    }
    return restarted;
}

}  // namespace clearwood::reading

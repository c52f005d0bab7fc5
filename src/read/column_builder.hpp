#pragma once

// A window is converted in two parallel phases. First, each task tokenizes one block and parses it into one double per
// cell while the block is in cache. Then each task appends one column of all parsed blocks to its builder.

#include "read/raw_column.hpp"

namespace clearwood::reading {

/// State of the decimal mark inference for one column.
struct NumberFormatState {
    char decimal_mark = 0;
    bool ambiguous = false;          ///< Some value, such as `1.234`, could have a thousands separator.
    bool confirmed = false;          ///< Some value proves that `decimal_mark` is the decimal mark.
    bool has_non_numeric = false;    ///< Some cell is not a numeric literal, or the marks conflict.
    bool may_be_codes = false;       ///< The kind is inferred, and every value so far `is_dotted_code`.
    bool has_trailing_zero = false;  ///< One of those codes, such as `3.10`, would lose a digit as a number.

    void merge(const NumberFormatState& other) {
        has_non_numeric = has_non_numeric || other.has_non_numeric ||
                          (decimal_mark != 0 && other.decimal_mark != 0 && decimal_mark != other.decimal_mark);
        decimal_mark = decimal_mark == 0 ? other.decimal_mark : decimal_mark;
        ambiguous = ambiguous || other.ambiguous;
        confirmed = confirmed || other.confirmed;
        may_be_codes = may_be_codes && other.may_be_codes;
        has_trailing_zero = has_trailing_zero || other.has_trailing_zero;
    }
};

/// The parsed values of one block.
struct ParsedBlock {
    struct ColumnState {
        NumberFormatState format_state{};
        std::uint32_t first_new_string = 0;
        bool has_new_strings = false;
    };

    TokenizedBlock block{};  ///< Its `cells` are freed after parsing.
    /// Column-major. Each is a number, a dictionary code, or -1 for a string that is not yet in the dictionary.
    UninitializedVector<double> values{};
    std::vector<ColumnState> column_states{};
    std::vector<std::string_view> new_strings{};  ///< The string of each -1 code in `values`, in order.
    std::string_view last_row_label{};            ///< The first non-empty cell of the last row.
    std::size_t first_line = 0;
};

/// Accumulates one column: as numbers while every cell is a numeric literal, otherwise as dictionary-encoded strings.
class ColumnBuilder {
public:
    ColumnBuilder(const ColumnSpec& spec, const SourceInfo& source_info);

    void reserve(std::size_t row_count);
    void parse_block(ParsedBlock& parsed_block, std::size_t column) const;
    void append(const ParsedBlock& parsed_block, std::size_t column);

    /// Returns whether the column must be parsed again as strings. If `include_ambiguous`, an unconfirmed decimal mark
    /// or possible codes also require that; pass false while further cells could still decide those.
    [[nodiscard]] bool needs_string_fallback(bool include_ambiguous) const {
        return format_state_.has_non_numeric ||
               (include_ambiguous && ((format_state_.ambiguous && !format_state_.confirmed) ||
                                      (format_state_.may_be_codes && format_state_.has_trailing_zero)));
    }
    void restart_as_strings();

    [[nodiscard]] RawColumn finish() &&;

private:
    const ColumnSpec* spec_;
    const SourceInfo* source_info_;
    std::optional<StringDictionary> dictionary_;
    UninitializedVector<double> values_;
    NumberFormatState format_state_;
};

/// Restarts the `builders` for which `needs_string_fallback(include_ambiguous)` is true, and returns them.
[[nodiscard]] std::vector<ColumnBuilder*> restart_string_fallback_columns(std::span<ColumnBuilder* const> builders,
                                                                          bool include_ambiguous);

}  // namespace clearwood::reading

#include "read/csv_dialect.hpp"

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/csv_delimiter.hpp"
#include "read/csv_header.hpp"
#include "read/header_score.hpp"
#include "read/names_file.hpp"
#include "read/positional_names.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood::reading {
namespace {

constexpr std::size_t max_sample_lines = 100;
constexpr std::size_t sample_bytes = 1 << 19;  ///< Sampling stops early at this size if lines are long.

/// Consumes one line, or nothing at the end of the input.
void skip_line(TextWindow& window, FileHeader& header) {
    while (find_line_end(window.get_text(), 0) == std::string_view::npos && !window.is_at_end()) {
        window.extend(header.line_count + 1);
    }
    window.consume(std::min(find_line_end(window.get_text(), 0), window.get_text().size()));
    ++header.line_count;
}

std::string_view read_sample_lines(TextWindow& window, std::size_t line) {
    for (;; window.extend(line)) {
        std::size_t line_count = 0;
        std::size_t length = 0;
        for (; line_count < max_sample_lines && find_line_end(window.get_text(), length) != std::string_view::npos;
             ++line_count) {
            length = find_line_end(window.get_text(), length);
        }
        if (window.is_at_end() || line_count == max_sample_lines || (line_count >= 4 && length > sample_bytes) ||
            (line_count > 0 && window.get_text().size() > limits::max_row_bytes)) {
            return window.get_text().substr(0, length);
        }
    }
}

/// Parses Excel's `sep=;` directive, which may be quoted.
std::optional<char> parse_delimiter_directive(std::string_view text) {
    text.remove_prefix(text.starts_with('"') ? 1 : 0);
    return text.size() > 5 && fold_case(text.substr(0, 4)) == "sep=" &&
                   (text[5] == text[4] || find_line_end(text, 5) <= 8)
               ? std::optional(text[4])
               : std::nullopt;
}

void check_column_count(const TextWindow& window, std::size_t column_count) {
    if (column_count > limits::max_columns) {
        throw_data_error("{} has {} columns, which exceeds the limit of {}; remove unneeded columns", window.get_name(),
                         column_count, limits::max_columns);
    }
}

/// Returns the names in `cells`, without the empty ones that a delimiter at the end of each line causes.
std::vector<std::string> extract_column_names(RowCells cells, const CsvSample& sample) {
    const std::vector<bool> is_populated = sample.find_populated_columns();
    std::vector<std::string> names;
    for (const std::string_view cell : cells) {
        names.push_back(normalize_nfc(trim_whitespace(cell)));
    }
    while (names.size() > 1 && names.back().empty() &&
           !(names.size() <= is_populated.size() && is_populated[names.size() - 1])) {
        names.pop_back();
    }
    return names;
}

/// Returns `options.names`. Throws unless they cover the sample's columns, apart from the first `index_count`.
std::vector<std::string> validate_given_names(const CsvSample& sample, std::size_t index_count,
                                              const ReadOptions& options, const std::string& source_name) {
    const std::vector<bool> is_populated = sample.find_populated_columns();
    const std::size_t name_count = index_count + options.names.size();
    if (name_count > is_populated.size() || std::ranges::contains(is_populated | std::views::drop(name_count), true)) {
        throw_data_error(
            "{} lists {}, but {} has {}; give one name for each column", format_option("names"),
            format_count_noun(static_cast<double>(options.names.size()), "name", "names"), source_name,
            format_count_noun(static_cast<double>(is_populated.size() - index_count), "column", "columns"));
    }
    const std::vector<std::string_view> names(options.names.begin(), options.names.end());
    return extract_column_names(names, sample);
}

/// Returns whether `names_file` declares the columns of `sample`, which then has no header.
bool matches_names_file(const CsvSample& sample, const NamesFile& names_file, const ReadOptions& options) {
    const auto names =
        names_file.fields | std::views::transform(&Field::name) | std::ranges::to<std::vector<std::string_view>>();
    return sample.modal_width == names.size() && !std::ranges::equal(sample[0], names, {}, trim_whitespace) &&
           (options.known.empty() || contains_known_name(names, options.known)) &&
           (options.header == false || compute_data_score(sample, 0, options.na) >= header_score_threshold);
}

void apply_names_file(NamesFile names_file, FileHeader& header) {
    header.names = list_field_names(names_file.fields);
    header.declared_fields = std::move(names_file.fields);
    header.ignored_columns = std::move(names_file.ignored_columns);
    header.has_names_file = true;
    header.notes.emplace_back(NoteCode::names_inferred, Severity::info,
                              format_text("Read the column names and types from {}; the target is {}.",
                                          names_file.display_name, quote_string(names_file.target_name)));
}

/// Sets `header.names`, and adds a note if the first row of the table may have been misjudged.
void resolve_column_names(const CsvSample& sample, TableStart start, const ReadOptions& options,
                          const FileContext& context, const std::string& source_name, FileHeader& header) {
    using enum TableStart::Type;
    const std::size_t line = header.line_count + 1;
    const std::size_t index_count = start.type == header_without_index ? 1 : 0;
    const auto add_note = [&](std::string message) {
        header.notes.emplace_back(NoteCode::names_inferred, Severity::warning, std::move(message));
    };
    if (start.type == unexpected_header) {
        throw_data_error(
            "{}, line {}: the row looks like a header; set {} to replace its names by {}, or {} if it is data",
            source_name, line, format_switch("header", true), format_option("names"), format_switch("header", false));
    }
    if (!options.names.empty()) {
        header.names = validate_given_names(sample, index_count, options, source_name);
    } else if (start.type != data) {
        header.names = extract_column_names(sample[start.row], sample);
    } else if (!options.known.empty()) {
        header.names = match_columns_by_position(sample, start.row, options, context.is_unlabeled, source_name);
    } else {
        header.names = make_positional_names(sample, start.row);
    }
    header.names.insert(header.names.begin(), index_count, "");

    if (start.type == ambiguous_header) {
        add_note(format_text("Used line {} as the header, but it could be data; set {} or {}.", line,
                             format_switch("header", false), format_switch("header", true)));
    } else if (start.type == data && !options.header && options.names.empty() && !has_positional_names(options.known)) {
        add_note(format_text(
            "Line {} reads as data, so the columns are named {}; confirm with {}, name them with {}, or set {}.", line,
            format_list(header.names, 3), format_switch("header", false), format_option("names"),
            format_switch("header", true)));
    }
}

/// Returns the columns in which every value is quoted, as R writes strings. If a column has only missing values, the
/// header's quotes decide.
std::vector<std::size_t> find_quoted_columns(const CsvSample& sample, TableStart start, std::size_t column_count) {
    const auto is_quoted = [&](std::string_view cell) { return is_quoted_cell(sample.block, cell); };
    const bool has_header = start.type != TableStart::Type::data;
    const bool has_quoted_header = has_header && std::ranges::all_of(sample[start.row], is_quoted);
    const bool has_quotes = sample.block.text.contains('"');
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; has_quotes && column < column_count; ++column) {
        const std::vector<std::string_view> values = sample.list_values(column, start.row + (has_header ? 1 : 0));
        if (values.empty() ? has_quoted_header : std::ranges::all_of(values, is_quoted)) {
            columns.push_back(column);
        }
    }
    return columns;
}

}  // namespace

CsvDialect detect_csv_dialect(TextWindow& window, const ReadOptions& options, const FileContext& context) {
    FileHeader header;
    const std::optional<char> directive_delimiter = parse_delimiter_directive(window.get_text());
    const std::optional<char> explicit_delimiter = options.delimiter ? options.delimiter : directive_delimiter;
    if (explicit_delimiter && std::string_view("\"\r\n").find(*explicit_delimiter) != std::string_view::npos) {
        throw_usage_error("{} cannot be a double quote or a line terminator, got {}", format_option("delimiter"),
                          quote_string({&*explicit_delimiter, 1}));
    }
    const std::size_t skip_line_count = options.skip.value_or(directive_delimiter ? 1 : 0);
    const auto is_at_blank_line = [&] {
        return window.get_text().starts_with('\n') || window.get_text().starts_with('\r');
    };
    while ((header.line_count < skip_line_count || is_at_blank_line()) &&
           !(window.is_at_end() && window.get_text().empty())) {
        skip_line(window, header);
    }

    const std::string_view sample_text = read_sample_lines(window, header.line_count + 1);
    if (auto names_file = options.header == true || !options.names.empty()
                              ? std::nullopt
                              : read_names_file(context.path, options.encoding)) {
        const CsvSyntax syntax{.delimiter = explicit_delimiter.value_or(','), .is_c45 = true};
        if (matches_names_file(CsvSample(sample_text, syntax), *names_file, options)) {
            apply_names_file(std::move(*names_file), header);
            const std::size_t column_count = header.names.size();
            return {.header = std::move(header), .syntax = syntax, .max_field_count = column_count};
        }
        header.notes.emplace_back(NoteCode::names_inferred, Severity::info,
                                  format_text("Ignored {}: its {} columns do not match the file or the model.",
                                              names_file->display_name, names_file->fields.size()));
    }

    const CsvSample sample = detect_csv_syntax(sample_text, explicit_delimiter, options);
    if (sample.size() == 0) {
        if (const auto& error = sample.block.error) {
            throw_data_error("{}, line {}: {}", window.get_name(), header.line_count + 1 + error->line, error->message);
        }
        throw_data_error("{} is empty; expected a header line followed by data rows", window.get_name());
    }
    check_column_count(window, sample.modal_width);
    const TableStart start = find_table_start(sample, options);
    check_column_count(window, sample[start.row].size());
    const bool has_header = start.type != TableStart::Type::data;
    header.delimiter = sample.syntax.delimiter;

    // The sample's lines are all in the window, so skipping them does not invalidate its cells.
    const std::size_t preamble_line_count = has_header || start.row > 0 ? sample.block.rows[start.row].line : 0;
    for (std::size_t line = 0; line < preamble_line_count; ++line) {
        skip_line(window, header);
    }
    if (start.row > 0) {
        header.notes.emplace_back(
            NoteCode::header_inferred, Severity::warning,
            format_text("Used line {} as the {} and skipped the lines above it, starting with {}; set {} to override.",
                        header.line_count + 1, has_header ? "header" : "first row",
                        quote_string(trim_whitespace(sample[0][0])), format_option("skip")));
    }
    resolve_column_names(sample, start, options, context, window.get_name(), header);
    CsvDialect dialect{.syntax = sample.syntax,
                       .has_header = has_header,
                       .max_field_count = std::max(has_header ? sample[start.row].size() : 0, sample.modal_width),
                       .quoted_columns = find_quoted_columns(sample, start, header.names.size())};
    const std::size_t size_after_header =
        window.get_text().size() - (has_header ? sample.syntax.find_block_length(window.get_text(), 0) : 0);
    while (window.get_text().size() > size_after_header) {
        skip_line(window, header);
    }
    dialect.header = std::move(header);
    return dialect;
}

}  // namespace clearwood::reading

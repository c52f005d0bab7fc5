#include "core/format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "read/csv_dialect.hpp"
#include "read/header_score.hpp"
#include "read/null_values.hpp"

#include <algorithm>
#include <ranges>

namespace clearwood::reading {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr std::size_t block_bytes = 1 << 7;
#else
constexpr std::size_t block_bytes = 1 << 14;
#endif

class CsvFormat final : public FileFormat {
public:
    CsvFormat(CsvDialect dialect, const ReadOptions& options, const TextWindow& window)
        : dialect_(std::move(dialect)), window_(window) {
        header = std::move(dialect_.header);
        keeps_empty_rows_ = has_only_known_columns(header, options);
    }

    [[nodiscard]] std::size_t find_block_length(std::string_view text) const override {
        // Each block has a fixed cost per column, so wide tables use longer blocks.
        const std::size_t scale = std::clamp<std::size_t>(header.names.size() / 64, 1, 8);
        return dialect_.syntax.find_block_length(text, block_bytes * scale);
    }

    [[nodiscard]] TokenizedBlock tokenize(std::string_view text) const override {
        const bool is_last_block =
            window_.is_at_end() && window_.get_text().empty() && text.end() == window_.get_text().begin();
        TokenizedBlock block = dialect_.syntax.tokenize(is_last_block ? trim_trailing_blank_lines(text) : text);
        const std::size_t column_count = header.names.size();
        const bool has_multiline_rows = block.line_count > block.rows.size();
        std::erase_if(block.rows, [&](const TokenizedBlock::Row& row) {
            return is_empty_row(block.get_cells(row)) && !(keeps_empty_rows_ && row.cell_count >= column_count);
        });
        for (const TokenizedBlock::Row& row : block.rows) {
            if (row.cell_count != column_count &&
                (row.cell_count < column_count || row.cell_count > dialect_.max_field_count ||
                 !is_empty_row(block.get_cells(row).subspan(column_count)))) {
                block.error = {row.line, format_field_count_error(block.get_cells(row))};
                break;
            }
            if (has_multiline_rows && has_quoted_rows(block.get_cells(row))) {
                block.error = {row.line,
                               "a quoted field encloses whole rows; if its quotes are text, double each one and "
                               "enclose its field in quotes"};
                break;
            }
            if (column_count > 1 && block.cells[row.first_cell + 1] == header.names[1] &&
                repeats_header(block.get_cells(row))) {
                block.error = {row.line,
                               format_text("the row repeats the header; delete it, or set {} if there is none",
                                           format_switch("header", false))};
                break;
            }
            for (const std::size_t column : dialect_.quoted_columns) {
                if (std::string_view& cell = block.cells[row.first_cell + column];
                    cell == "NA" && !is_quoted_cell(block, cell)) {
                    cell = unquoted_na;
                }
            }
        }
        return block;
    }

private:
    static std::string_view trim_trailing_blank_lines(std::string_view text) {
        const std::size_t last_non_blank = text.find_last_not_of(" \r\n");
        return text.substr(0, last_non_blank == std::string_view::npos ? 0 : find_line_end(text, last_non_blank));
    }

    /// Detects the header of a concatenated file, which may start with a byte-order mark.
    [[nodiscard]] bool repeats_header(std::span<const std::string_view> cells) const {
        return cells[0].contains(header.names[0]) &&
               std::ranges::equal(cells.subspan(1, header.names.size() - 1), std::span(header.names).subspan(1), {},
                                  trim_whitespace) &&
               has_distinctive_name(cells);
    }

    /// Detects two literal quotes of a file that does not use quoting, as in `"big` and `12"`: each line of the field
    /// between them is as wide as a row. Text has commas by chance, but hardly tabs.
    [[nodiscard]] bool has_quoted_rows(std::span<const std::string_view> cells) const {
        const char delimiter = dialect_.syntax.delimiter;
        const std::ptrdiff_t min_delimiter_count = delimiter == '\t' ? 2 : 12;
        for (std::size_t column = 0; column < cells.size(); ++column) {
            if (!cells[column].contains('\n') || std::ranges::count(cells[column], delimiter) < min_delimiter_count) {
                continue;
            }
            const std::string text =
                std::string(column, delimiter).append(cells[column]).append(cells.size() - 1 - column, delimiter);
            if (std::ranges::all_of(std::views::split(text, '\n'), [&](const auto& line) {
                    return line.empty() || std::ranges::count(line, delimiter) + 1 == std::ssize(cells);
                })) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] std::string format_field_count_error(std::span<const std::string_view> cells) const {
        const std::size_t column_count = header.names.size();
        return format_text(
            "the row starting with {} has {} field{}, expected {} as in {}; {}", quote_string(cells[0]), cells.size(),
            cells.size() == 1 ? "" : "s", column_count,
            dialect_.has_header ? format_text("the header on line {}", header.line_count) : "the other rows",
            cells.size() < column_count
                ? "complete the row or delete it"
                : format_text("quote values that contain the delimiter, or set {}, {} or {}",
                              format_option("delimiter"), format_option("skip"), format_switch("header", false)));
    }

    CsvDialect dialect_;
    const TextWindow& window_;
    bool keeps_empty_rows_ = false;
};

}  // namespace

bool has_only_known_columns(const FileHeader& header, const ReadOptions& options) {
    const NameIndex input_name_index(list_field_names(options.known));
    return std::ranges::all_of(header.names, [&](const auto& name) { return input_name_index.find(name).has_value(); });
}

std::unique_ptr<FileFormat> open_csv(TextWindow& window, const ReadOptions& options, const FileContext& context) {
    return std::make_unique<CsvFormat>(detect_csv_dialect(window, options, context), options, window);
}

}  // namespace clearwood::reading

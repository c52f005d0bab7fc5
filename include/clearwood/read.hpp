#pragma once

// Reading delimited text and ARFF, documented in `docs/reading.md`.

#include <clearwood/note.hpp>
#include <clearwood/table.hpp>

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood {

/// Overrides of what the reader infers. The defaults suit nearly every file.
struct ReadOptions {
    std::vector<std::string> ignore{};       ///< Columns to drop.
    std::vector<std::string> categorical{};  ///< Columns to read as categorical.
    std::vector<std::string> numeric{};      ///< Columns to read as numeric.
    std::vector<std::string> ordinal{};      ///< Ordinal columns with their levels, each as `size=S,M,L`.
    std::vector<std::string> na{};           ///< Additional strings that denote a missing value.
    std::string encoding{};                  ///< An iconv encoding name; UTF-8 if empty.
    std::optional<char> delimiter{};         ///< Field delimiter; inferred if unset.
    std::optional<char> decimal{};           ///< Decimal mark, `.` or `,`; inferred if unset.
    std::string date_format{};               ///< Format of dates, such as `%d/%m/%Y`; inferred if empty.
    std::optional<int> skip{};               ///< Number of lines before the header; inferred if unset.
    /// Fields whose kind and format are fixed, such as a model's inputs. If not empty, only these and `columns` are
    /// read. A field that is absent from the file, or listed in `ignore`, is omitted from the table.
    std::vector<Field> known{};
    std::map<std::string, std::vector<std::string>> na_values{};  ///< Like `na`, by column name.
    std::optional<bool> header{};      ///< Whether the first row holds the column names; inferred if unset.
    std::vector<std::string> names{};  ///< Column names of a file without a header.
    /// If not empty, the only columns to read. With `known`, further columns to read if the file has them.
    std::vector<std::string> columns{};
    /// If it returns true for the name of a column that `ignore` or `columns` excludes, that column is read anyway, but
    /// causes no error and no note: it is categorical if its values are invalid. It suits `Extras::ignored`.
    bool (*is_key_name)(std::string_view name) = nullptr;
};

/// Reads a CSV, TSV or ARFF file, optionally gzipped.
/// @param path The file, or `-` for standard input.
/// @param notes Receives notes on the decisions that the reader made.
/// @throws Error `system` if `path` cannot be read; `data` if its contents are malformed, ambiguous or too large, or
///     lack a column that `options` names; `usage` if `options` is otherwise invalid.
[[nodiscard]] Table read(const std::string& path, const ReadOptions& options = {}, NoteSink notes = {});

/// Like `read`, but parses `text` from memory.
/// @param name The name of the input in messages.
[[nodiscard]] Table read_text(std::string_view text, const std::string& name, const ReadOptions& options = {},
                              NoteSink notes = {});

/// Like `read`, but takes the cells of a spreadsheet.
/// @param rows The cells by row, including the header and any rows above it.
/// @param name The name of the input in messages.
[[nodiscard]] Table read_cells(std::span<const std::vector<std::string>> rows, const std::string& name,
                               const ReadOptions& options = {}, NoteSink notes = {});

/// Consecutive rows of a file.
struct Batch {
    Table table{};                                 ///< The columns of `ReadOptions::known`.
    std::vector<std::vector<std::string>> kept{};  ///< Text of each of `kept_column_names`, as `[column][row]`.
};

/// Reads a file of any size in bounded memory.
/// @param path The file, or `-` for standard input.
/// @param options `options.known` gives the columns of each batch's table.
/// @param kept_column_names Names of the columns to pass through as text in `Batch::kept`.
/// @param on_batch Called with each batch in file order, and at least once; a batch may be empty.
/// @param notes Receives notes on the decisions that the reader made.
/// @throws Error as `read` does.
void read_batches(const std::string& path, const ReadOptions& options, std::span<const std::string> kept_column_names,
                  const std::function<void(const Batch&)>& on_batch, NoteSink notes = {});

}  // namespace clearwood

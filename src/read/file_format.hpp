#pragma once

#include "read/text_window.hpp"
#include "read/tokenized_block.hpp"

#include <clearwood/read.hpp>

#include <memory>
#include <ranges>

namespace clearwood::reading {

/// The column metadata that precedes a file's data rows.
struct FileHeader {
    std::vector<std::string> names{};      ///< An unnamed column has an empty string.
    std::vector<Field> declared_fields{};  ///< One per column if the format declares types, otherwise empty.
    /// Whether `declared_fields` are from a C4.5 names file. The cells are then cleaned up as in any delimited file.
    bool has_names_file = false;
    std::vector<std::size_t> ignored_columns{};  ///< Indices of the columns that the names file excludes.
    std::size_t line_count = 0;
    char delimiter = ',';
    Notes notes{};
};

[[nodiscard]] inline std::vector<std::string> list_field_names(std::span<const Field> fields) {
    return {std::from_range, std::views::transform(fields, &Field::name)};
}

/// Rows of empty cells are normally skipped. In a file that has only a model's input columns, such a row is a sample
/// whose values are all missing, and it is kept so that predictions stay aligned with the input rows.
[[nodiscard]] bool has_only_known_columns(const FileHeader& header, const ReadOptions& options);

/// What the caller knows of a file beyond `ReadOptions`.
struct FileContext {
    std::string path{};         ///< Empty for text in memory.
    bool is_unlabeled = false;  ///< `ReadOptions::known` lists only features. Otherwise its last field may be a target.
};

/// A text file format. The constructor of each implementation consumes the header from the window.
class FileFormat {
public:
    virtual ~FileFormat() = default;

    /// Returns the length of the next block of complete rows at the start of `text`, or `npos` if `text` is too short.
    [[nodiscard]] virtual std::size_t find_block_length(std::string_view text) const = 0;
    /// Each row of the result has a cell for each of `header.names`.
    [[nodiscard]] virtual TokenizedBlock tokenize(std::string_view text) const = 0;

    FileHeader header;
};

[[nodiscard]] std::unique_ptr<FileFormat> open_csv(TextWindow& window, const ReadOptions& options,
                                                   const FileContext& context);

[[nodiscard]] bool is_arff(TextWindow& window);
[[nodiscard]] std::unique_ptr<FileFormat> open_arff(TextWindow& window);

}  // namespace clearwood::reading

#pragma once

#include <clearwood/read.hpp>

namespace clearwood::cli {

/// Returns one sentence with the table's size, column types, non-default value formats and ignored columns.
[[nodiscard]] std::string format_table_summary(std::span<const Field> fields, std::size_t row_count,
                                               const ReadOptions& options);

/// Returns one line per column: its type, its range or first levels, and its missing value count.
[[nodiscard]] std::string format_column_summaries(std::span<const Column> columns);

}  // namespace clearwood::cli

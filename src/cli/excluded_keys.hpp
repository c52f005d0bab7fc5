#pragma once

// A column that `--ignore` or `--features` excludes may still determine the folds, if its name suggests an identifier
// or a date.

#include "cli/command.hpp"

#include <clearwood/table.hpp>

namespace clearwood::cli {

struct TableWithKeys {
    Table table;
    std::vector<Column> selected_columns{};         ///< The columns of `table` that are not excluded.
    std::vector<std::string> excluded_key_names{};  ///< The names of the others, for `Extras::ignored`.
};

/// Reads `DATA`, with its excluded keys unless `--group` or `--time-column` determines the folds.
[[nodiscard]] TableWithKeys read_table_with_keys(const ParsedArguments& arguments);

}  // namespace clearwood::cli

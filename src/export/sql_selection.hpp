#pragma once

#include "export/sql_dialect.hpp"

#include <clearwood/export.hpp>

namespace clearwood {

/// Formats a query for every column of the rows that reach `options.nodes`. In a rule set these are rule numbers, and a
/// row reaches the first rule that it matches. In a tree it reaches one leaf, by `remove_fractional_routing`.
[[nodiscard]] std::string format_row_selection(const Model& model, const ExportOptions& options,
                                               const SqlDialect& dialect);

}  // namespace clearwood

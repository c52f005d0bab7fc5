#pragma once

#include "data/communicator.hpp"
#include "data/row_dependence.hpp"

#include <clearwood/train.hpp>

namespace clearwood {

/// The value of `time_column` that disables the detection of time order, unless a column has this name.
inline constexpr std::string_view no_time_column = "none";

/// What a table declares about its rows.
struct DeclaredStructure {
    const Column* group = nullptr;   ///< The column of group labels, if any.
    std::optional<Column> entity{};  ///< An identifier with repeats, whose name suggests groups.
    bool is_count_table = false;
};

/// Throws unless `table` has the column `group_name` or, if that is empty, `time_name`. Both may be empty.
void require_fold_key(const Table& table, const std::string& group_name, const std::string& time_name);

/// Returns `groups` with a distinct number for each missing value. Only training may reject those.
[[nodiscard]] Column fill_missing_groups(const Column& groups, const Communicator& communicator = {});

/// Decides which rows of `dataset`, which was prepared from `table`, must share a fold, by the table under "Folds" in
/// docs/training.md. Returns null if the rows are independent. Explicit `options.folds` disable the detection.
[[nodiscard]] std::shared_ptr<const RowDependence> find_row_dependence(const Dataset& dataset, const Table& table,
                                                                       const DeclaredStructure& declared,
                                                                       const Options& options, Notes& notes,
                                                                       const Communicator& communicator);

}  // namespace clearwood

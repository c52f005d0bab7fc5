#pragma once

#include "data/communicator.hpp"
#include "data/dataset.hpp"

#include <clearwood/note.hpp>
#include <clearwood/options.hpp>

#include <optional>

namespace clearwood {

/// Removes the identifiers from `dataset.inputs`, a subsequence of `table`, with a note for each, unless `options`
/// keeps them. Returns the identifier with repeats whose rows should share a fold: one of those, or a column that is no
/// input. `total_row_count` is the number of samples on all shards.
[[nodiscard]] std::optional<Column> drop_identifier_columns(Dataset& dataset, const Table& table,
                                                            const Options& options, double total_row_count,
                                                            Notes& notes, const Communicator& communicator);

}  // namespace clearwood

#pragma once

// Declares the input arguments, and reads the tables and the model that they name.

#include "cli/command.hpp"

#include <clearwood/model.hpp>
#include <clearwood/read.hpp>

namespace clearwood::cli {

/// `DATA` and the file format flags.
[[nodiscard]] ArgumentSpecs make_data_arguments();
/// The flags that select columns and their types. Commands that load a model take both from its schema instead.
[[nodiscard]] ArgumentSpecs make_column_arguments();

[[nodiscard]] ArgumentSpec make_cluster_argument();
/// Returns true if `--cluster` is given. Throws if the host has no cluster support or another argument conflicts.
[[nodiscard]] bool is_distributed_run(const ParsedArguments& arguments);

[[nodiscard]] ReadOptions parse_read_options(const ParsedArguments& arguments);
/// Also takes the column types from `model`, and ignores the input columns that it does not use.
[[nodiscard]] ReadOptions parse_read_options(const ParsedArguments& arguments, const Model& model);

/// Loads `MODEL`. Throws if `MODEL` and `DATA` are both standard input.
[[nodiscard]] Model load_model(const ParsedArguments& arguments);

/// Reads a file in any format that the host supports, and prints the reader's notes.
[[nodiscard]] Table read_table(const ParsedArguments& arguments, const std::string& path, const ReadOptions& options);

/// Calls `read_batches` on `DATA`. A file that the host decodes is read as a single batch.
void read_table_in_batches(const ParsedArguments& arguments, const ReadOptions& options,
                           std::span<const std::string> kept_column_names,
                           const std::function<void(const Batch&)>& on_batch);

}  // namespace clearwood::cli

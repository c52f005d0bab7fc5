#pragma once

// The arguments and input that `evaluate`, `report`, `stability`, `edit` and `refit` share.

#include "cli/command.hpp"

#include <clearwood/evaluate.hpp>

namespace clearwood::cli {

/// `--weight`, `--positive` and `--threads`.
[[nodiscard]] ArgumentSpecs make_evaluation_arguments();
[[nodiscard]] EvaluationOptions parse_evaluation_options(const ParsedArguments& arguments);

/// Prints a note if `table` lacks the weight column of training, and `--weight` is absent.
void report_absent_weights(const ParsedArguments& arguments, const Model& model, const Table& table);

/// Reads from `DATA` the inputs that `model` uses, its target, its group column, and its weights or `--weight`.
[[nodiscard]] Table read_sample_table(const ParsedArguments& arguments, const Model& model);

/// Returns `table`. Throws if it lacks the target of `model`.
[[nodiscard]] Table require_target(Table table, const Model& model);

/// Also reads the unused inputs and the time column. `--group` or `--time-column` replaces those of `model`.
[[nodiscard]] Table read_training_table(const ParsedArguments& arguments, Model model);

}  // namespace clearwood::cli

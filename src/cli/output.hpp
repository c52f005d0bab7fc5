#pragma once

// The destination and the format that `-o` selects.

#include "cli/command.hpp"
#include "core/file_io.hpp"

namespace clearwood::cli {

/// Sets `output_path`, `output_format` and `convert_output` of `arguments`. Throws if the path is an input file or
/// cannot be written in that format. An extension implies the flag of its name, so `-o rules.csv` also sets `--csv`.
void select_output(const Command& command, ParsedArguments& arguments);

/// Throws if `input_path` is the file `arguments.output_path`.
void reject_overwritten_input(const ParsedArguments& arguments, const std::string& input_path);

/// Writes the output of `producer` atomically to `arguments.output_path`, or to standard output.
void write_output(const ParsedArguments& arguments, FunctionRef<void(OutputSink)> producer);
void write_output(const ParsedArguments& arguments, std::string_view text);

/// Writes `model` if `-o` is given, and then prints `summary` unless the model went to standard output. In this order,
/// a broken pipe does not lose the model.
void save_model_and_print(const ParsedArguments& arguments, const Model& model, std::string_view summary);

}  // namespace clearwood::cli

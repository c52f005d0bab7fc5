#pragma once

// Declarations of subcommands and their arguments, independent of the argument parser.

#include "cli/run.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clearwood::cli {

struct ArgumentSpec {
    /// `DATA` for a positional argument, or flags as in `-o,--output`. The last name, without its leading dashes, is
    /// the key in `ParsedArguments`.
    std::string names{};
    std::string metavar{};  ///< The value's placeholder in the help; empty for a switch or a positional argument.
    std::string help{};
    bool is_required = false;
    bool is_repeatable = false;
    std::string group = "Options";
};

using ArgumentSpecs = std::vector<ArgumentSpec>;

[[nodiscard]] inline ArgumentSpecs operator+(ArgumentSpecs first, const ArgumentSpecs& second) {
    first.append_range(second);
    return first;
}

[[nodiscard]] inline ArgumentSpec make_model_argument() {
    return {.names = "MODEL", .help = "A model file saved by train -o; - is standard input.", .is_required = true};
}

[[nodiscard]] inline ArgumentSpec make_output_argument() {
    return {"-o,--output", "FILE", "Write to this file instead of standard output."};
}

[[nodiscard]] inline ArgumentSpec make_weight_argument() {
    return {"--weight", "COLUMN", "The column of sample weights."};
}

[[nodiscard]] inline ArgumentSpec make_group_argument() {
    return {"--group", "COLUMN", "The column of group labels. Rows of one group share a fold; it is not an input."};
}

[[nodiscard]] inline ArgumentSpec make_unused_ordinal_argument() {
    return {.names = "--ordinal",
            .metavar = "COLUMN=LEVELS",
            .help = "The levels in order, as in size=S,M,L, of an ordinal column that the model does not use.",
            .is_repeatable = true};
}

[[nodiscard]] inline ArgumentSpec make_threads_argument() {
    return {"--n-jobs,--threads", "N", "The maximum number of threads."};
}

[[nodiscard]] inline ArgumentSpec make_raw_argument() {
    return {"--raw", "", "In CSV, do not escape text that a spreadsheet would run as a formula."};
}

/// The values on the command line, by argument name. An argument that the command does not declare counts as absent.
struct ParsedArguments {
    const HostCallbacks& host;
    std::map<std::string, std::vector<std::string>, std::less<>> values{};
    std::string output_path{};    ///< The path of `-o`; empty for standard output.
    std::string output_format{};  ///< One of `Command::output_formats`, selected by a flag or by the extension of `-o`.
    /// Converts the source of `output_format` to the file's contents. It is the identity unless `needs_converter`.
    Converter convert_output{};

    [[nodiscard]] bool contains(std::string_view name) const { return values.contains(name); }
    /// Returns the last value of `name`, or an empty string if it is absent.
    [[nodiscard]] std::string get_string(std::string_view name) const {
        return contains(name) ? get_strings(name).back() : "";
    }
    [[nodiscard]] std::vector<std::string> get_strings(std::string_view name) const;
    /// Returns the values of `name`, split at unescaped commas and trimmed.
    [[nodiscard]] std::vector<std::string> get_name_list(std::string_view name) const;
    /// Throws a usage error unless the value is a non-negative integer.
    [[nodiscard]] std::optional<int> get_count(std::string_view name) const;
    /// Throws a usage error unless the value is a finite number.
    [[nodiscard]] std::optional<double> get_number(std::string_view name) const;
    /// Returns the values of `name`, split at commas. Throws a usage error unless each is a non-negative integer.
    [[nodiscard]] std::vector<std::int32_t> get_node_numbers(std::string_view name) const;
    void check_mutually_exclusive(std::string_view first, std::string_view second) const;
    /// If `is_ignored`, prints "Ignored --NAME, which REASON." for each of `names` that is given.
    void report_ignored(bool is_ignored, std::initializer_list<std::string_view> names, std::string_view reason) const;
};

/// Splits `text` at `separator`. A backslash escapes the separator that follows it.
[[nodiscard]] std::vector<std::string> split_escaped(std::string_view text, char separator);

struct Command {
    std::string name{};
    std::string summary{};
    std::string example{};  ///< Example arguments, without the command name.
    ArgumentSpecs argument_specs{};
    void (*run)(const ParsedArguments&) = nullptr;
    /// The formats that `-o` can write; the first is the default. Most commands that have `-o` write a model file.
    std::vector<std::string> output_formats{"json"};
    bool may_replace_model = false;  ///< If true, `-o` may be `MODEL`.
};

}  // namespace clearwood::cli

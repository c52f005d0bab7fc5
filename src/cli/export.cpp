#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/labels_file.hpp"
#include "cli/output.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/output_formats.hpp"

#include <clearwood/export.hpp>
#include <clearwood/model_file.hpp>

#include <array>

namespace clearwood::cli {
namespace {

ExportOptions parse_export_options(const ParsedArguments& arguments, const std::string& format) {
    constexpr std::array format_specific_flags{
        std::pair{"table", "sql"}, std::pair{"dialect", "sql"}, std::pair{"proba", "sql"}, std::pair{"leaf", "sql"},
        std::pair{"keep", "sql"},  std::pair{"nodes", "sql"},   std::pair{"prefix", "c"}};
    for (const auto& [flag, required_format] : format_specific_flags) {
        if (arguments.contains(flag) && format != required_format) {
            throw_usage_error("--{} requires --to {}, not {}", flag, required_format, quote_string(format));
        }
    }
    for (const char* flag : {"max-leaves", "max-depth", "member", "orientation", "labels"}) {
        if (arguments.contains(flag) && !std::ranges::contains(std::array{"svg", "dot", "png", "pdf"}, format)) {
            throw_usage_error("--{} requires --to svg, dot, png or pdf, not {}", flag, quote_string(format));
        }
    }
    const auto get_string_or = [&](std::string_view name, const std::string& default_value) {
        return arguments.contains(name) ? arguments.get_string(name) : default_value;
    };
    const ExportOptions defaults;
    return {
        .table = get_string_or("table", defaults.table),
        .dialect = get_string_or("dialect", defaults.dialect),
        .probabilities = arguments.contains("proba"),
        .leaf = arguments.contains("leaf"),
        .keep = arguments.get_name_list("keep"),
        .prefix = get_string_or("prefix", defaults.prefix),
        .integer_labels = arguments.contains("integer-labels"),
        .max_leaves = arguments.get_count("max-leaves"),
        .max_depth = arguments.get_count("max-depth"),
        .member = static_cast<std::size_t>(arguments.get_count("member").value_or(1)),
        .nodes = arguments.get_node_numbers("nodes"),
        .orientation = get_string_or("orientation", defaults.orientation),
        .title = arguments.get_string("title"),
        .labels = arguments.contains("labels") ? read_labels_file(arguments.get_string("labels")) : defaults.labels};
}

void run_export(const ParsedArguments& arguments) {
    const std::string& format = arguments.output_format;
    if (choose_output_format(arguments.output_path, list_export_formats(), arguments.get_string("to")).empty()) {
        throw_usage_error("--to is required unless the extension of --output denotes a format; choose from {}",
                          join_strings(list_export_formats()));
    }
    if (arguments.output_path.empty() && is_stdout_terminal() && (format == "onnx" || needs_converter(format))) {
        throw_usage_error("cannot write the binary format {0} to a terminal; add -o model.{0}", format);
    }
    const ExportOptions options = parse_export_options(arguments, format);
    const Model model = load(arguments.get_string("MODEL"));
    arguments.report_ignored(
        !model.schema.classifies() || !std::ranges::contains(std::array{"sql", "python", "onnx"}, format),
        {"integer-labels"}, "applies only to a classifier in SQL, Python or ONNX");
    arguments.report_ignored(std::holds_alternative<RuleSet>(model.members.front()), {"max-depth"},
                             "applies only to a tree");
    write_output(arguments, arguments.convert_output(export_source(model, format, options)));
}

}  // namespace

Command make_export_command() {
    return {
        .name = "export",
        .summary = "Export a saved model for another system, with predictions identical to predict's, or draw it.",
        .example = "model.json --to sql --table customers --keep id",
        .argument_specs =
            {make_model_argument(),
             {"--to", "FORMAT", "One of " + join_strings(list_export_formats()) + ". The extension of -o implies it."},
             make_output_argument(),
             {"--integer-labels", "", "In SQL, Python and ONNX, output class labels as integers."},
             {"--prefix", "NAME", "In C, the prefix of every public name (default: model)."},
             {.names = "--orientation",
              .metavar = "NAME",
              .help = "top-down, left-right, or auto: top-down up to 16 leaves (default).",
              .group = "Diagrams"},
             {.names = "--title", .metavar = "TEXT", .help = "The heading.", .group = "Diagrams"},
             {.names = "--labels",
              .metavar = "FILE",
              .help = "Display labels: CSV lines NAME,LABEL or a JSON object. NAME is COLUMN or COLUMN=LEVEL.",
              .group = "Diagrams"},
             {.names = "--max-leaves",
              .metavar = "N",
              .help = "Show about this many leaves or rules; 0 for all (default: 48, but all in DOT).",
              .group = "Diagrams"},
             {.names = "--max-depth", .metavar = "N", .help = "Show the tree down to this depth.", .group = "Diagrams"},
             {.names = "--member",
              .metavar = "N",
              .help = "The ensemble member to show (default: 1).",
              .group = "Diagrams"},
             {.names = "--table",
              .metavar = "NAME",
              .help = "The table to select from (default: data).",
              .group = "SQL"},
             {.names = "--dialect",
              .metavar = "NAME",
              .help = "One of " + join_strings(sql_dialects()) + '.',
              .group = "SQL"},
             {.names = "--proba", .help = "Also select each class's probability.", .group = "SQL"},
             {.names = "--leaf", .help = "Also select the leaf or rule.", .group = "SQL"},
             {.names = "--nodes",
              .metavar = "NUMBERS",
              .help = "Select only the rows that reach these nodes or rules, as in 16,17.",
              .is_repeatable = true,
              .group = "SQL"},
             {.names = "--keep",
              .metavar = "COLUMNS",
              .help = "Select these columns first, as in id,name.",
              .is_repeatable = true,
              .group = "SQL"}},
        .run = run_export,
        .output_formats = list_export_formats()};
}

}  // namespace clearwood::cli

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output.hpp"
#include "cli/train_summary.hpp"

#include <clearwood/coefficients.hpp>
#include <clearwood/describe.hpp>
#include <clearwood/model_file.hpp>

namespace clearwood::cli {
namespace {

std::string format_model(const ParsedArguments& arguments, const Model& model, bool is_terminal) {
    if (arguments.contains("coefficients")) {
        return arguments.contains("json") ? coefficients_to_json(model)
                                          : coefficients_to_csv(model, arguments.contains("raw"));
    }
    if (arguments.contains("json")) {
        return rules_to_json(model);
    }
    if (arguments.contains("csv")) {
        return rules_to_csv(model, arguments.contains("raw"));
    }
    TextOptions options = make_text_options(is_terminal && !arguments.contains("all"));
    options.max_depth = arguments.get_count("max-depth");
    if (options.max_depth) {
        options.unabridged.clear();
    }
    return (arguments.contains("rules") ? rules_to_text(model, options) : to_text(model, options)) +
           (arguments.contains("importance") ? '\n' + format_importance(model) : "");
}

void run_show(const ParsedArguments& arguments) {
    arguments.check_mutually_exclusive("csv", "json");
    arguments.check_mutually_exclusive("rules", "coefficients");
    const Model model = load(arguments.get_string("MODEL"));
    const bool is_text = arguments.output_format == "text" && !arguments.contains("coefficients");
    const bool is_tree = std::holds_alternative<Tree>(model.members.front()) && !arguments.contains("rules");
    arguments.report_ignored(!is_text, {"importance"}, "applies only to text output");
    arguments.report_ignored(!is_text || !is_tree, {"max-depth"}, "applies only to a printed tree");
    write_output(arguments, format_model(arguments, model, arguments.output_path.empty() && is_stdout_terminal()));
}

}  // namespace

Command make_show_command() {
    return {
        .name = "show",
        .summary = "Print a saved model, as a tree or as rules.",
        .example = "model.json --rules",
        .argument_specs = {make_model_argument(),
                           {"--rules", "", "One rule per line, with its support, confidence and lift."},
                           {"--csv", "", "The rules as CSV."},
                           {"--json", "", "The rules as JSON."},
                           {"--coefficients", "", "M5's terms, bounds and conditions as CSV, or with --json as JSON."},
                           make_raw_argument(),
                           {"--importance", "", "Also print the feature importances."},
                           {"--max-depth", "N", "Show the tree down to this depth."},
                           {"--all", "", "Print everything, even on a terminal."},
                           make_output_argument()},
        .run = run_show,
        .output_formats = {"text", "csv", "json"}};
}

}  // namespace clearwood::cli

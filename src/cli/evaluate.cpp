#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/evaluation_input.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"

#include <clearwood/evaluate.hpp>

namespace clearwood::cli {
namespace {

ArgumentSpecs make_campaign_arguments() {
    ArgumentSpecs specs{
        {"--revenue", "X", "The revenue per event, or per unit of a numeric target. Prints the profit by leaf."},
        {"--cost", "X", "The cost per selected row; 0 by default."},
        {"--budget", "X", "The maximum total cost on these rows. Selects the best leaves within it."}};
    for (ArgumentSpec& spec : specs) {
        spec.group = "Campaign";
    }
    return specs;
}

void run_evaluate(const ParsedArguments& arguments) {
    arguments.check_mutually_exclusive("csv", "json");
    const Model model = load_model(arguments);
    EvaluationOptions options = parse_evaluation_options(arguments);
    options.campaign = {.revenue = arguments.get_number("revenue"),
                        .cost = arguments.get_number("cost"),
                        .budget = arguments.get_number("budget")};
    const Table table = require_target(read_sample_table(arguments, model), model);
    const Evaluation evaluation = evaluate(model, table, options);
    report_absent_weights(arguments, model, table);
    print_notes(evaluation.notes);
    write_output(arguments, arguments.contains("json")  ? to_json(evaluation, model)
                            : arguments.contains("csv") ? gains_to_csv(evaluation, model, arguments.contains("raw"))
                            : arguments.contains("all") ? to_text(evaluation, model, SIZE_MAX)
                                                        : to_text(evaluation, model));
}

}  // namespace

Command make_evaluate_command() {
    const ArgumentSpecs command_arguments{make_model_argument(),
                                          {"--all", "", "Print every line of the gains table."},
                                          {"--json", "", "Print everything as JSON."},
                                          {"--csv", "", "Print the gains table as CSV."},
                                          make_raw_argument(),
                                          make_output_argument()};
    return {.name = "evaluate",
            .summary = "Score a saved model on a test sample, with a confusion matrix and gains by leaf or rule.",
            .example = "model.json test.csv --positive yes",
            .argument_specs =
                command_arguments + make_evaluation_arguments() + make_campaign_arguments() + make_data_arguments(),
            .run = run_evaluate,
            .output_formats = {"text", "csv", "json"}};
}

}  // namespace clearwood::cli

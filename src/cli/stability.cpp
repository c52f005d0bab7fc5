#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/evaluation_input.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"

#include <clearwood/stability.hpp>

namespace clearwood::cli {
namespace {

StabilityOptions parse_stability_options(const ParsedArguments& arguments) {
    StabilityOptions options{.random_state = arguments.get_count("seed"),
                             .n_jobs = arguments.get_count("threads"),
                             .cv = arguments.get_count("cv"),
                             .time_column = arguments.get_string("time-column")};
    options.n_resamples = arguments.get_count("n-resamples").value_or(options.n_resamples);
    options.confidence_level = arguments.get_number("confidence-level").value_or(options.confidence_level);
    return options;
}

void run_stability(const ParsedArguments& arguments) {
    constexpr std::size_t max_printed_rows = 20;
    const StabilityOptions options = parse_stability_options(arguments);
    const Model model = load_model(arguments);
    const Table table = require_target(read_training_table(arguments, model), model);
    Notes notes;
    const Stability stability = [&] {
        ProgressBar progress_bar("Refitting");
        return assess_stability(model, table, options,
                                {.weight = arguments.get_string("weight"),
                                 .monitor = progress_bar.make_monitor(),
                                 .group = arguments.get_string("group")},
                                &notes);
    }();
    print_notes(notes);
    write_output(arguments, arguments.contains("json")
                                ? to_json(stability)
                                : to_text(stability, model, arguments.contains("all") ? SIZE_MAX : max_printed_rows));
}

}  // namespace

Command make_stability_command() {
    const ArgumentSpecs command_arguments{
        make_model_argument(),
        {"--n-resamples", "N", "The number of bootstrap samples, each of which costs one fit; by default 100."},
        {"--confidence-level", "X", "The coverage of every interval; by default 0.95."},
        {"--random-state,--seed", "N", "The seed of the resampling; by default the model's."},
        make_weight_argument(),
        {"--group", "COLUMN", "The column of group labels. Whole groups are resampled, and each shares a fold."},
        {"--time-column", "COLUMN", "As in train. Blocks of consecutive rows are then resampled."},
        {"--cv", "N", "The number of pruning folds, as in train."},
        make_unused_ordinal_argument(),
        {"--all", "", "Print every column, threshold and leaf."},
        {"--json", "", "Print everything as JSON."},
        make_output_argument(),
        make_threads_argument()};
    return {
        .name = "stability",
        .summary = "Refit a saved model on bootstrap samples, and show how its columns, thresholds and leaves vary.",
        .example = "model.json train.csv --group customer",
        .argument_specs = command_arguments + make_data_arguments(),
        .run = run_stability,
        .output_formats = {"text", "json"}};
}

}  // namespace clearwood::cli

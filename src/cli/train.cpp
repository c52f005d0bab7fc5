#include "cluster/train.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/excluded_keys.hpp"
#include "cli/input.hpp"
#include "cli/option_flags.hpp"
#include "cli/output.hpp"
#include "cli/table_summary.hpp"
#include "cli/train_json.hpp"
#include "cli/train_summary.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/option_table.hpp>

#include <cstdio>

namespace clearwood::cli {
namespace {

/// Reads `--validation` with the column types of `training_fields`.
Table read_validation_table(const ParsedArguments& arguments, std::vector<Field> training_fields) {
    ReadOptions options = parse_read_options(arguments);
    options.ignore = options.categorical = options.numeric = options.ordinal = {};
    options.na_values.clear();  // The fields hold the codes, and this table may lack some of their columns.
    options.known = std::move(training_fields);
    return read_table(arguments, arguments.get_string("validation"), options);
}

TrainResult train_locally(const ParsedArguments& arguments, const Options& options) {
    const auto [table, selected_columns, excluded_key_names] = read_table_with_keys(arguments);
    std::vector<Field> fields(selected_columns.size());
    std::ranges::transform(selected_columns, fields.begin(), &Column::field);
    print_diagnostic("note", format_table_summary(fields, table.rows(), parse_read_options(arguments)));
    if (arguments.contains("verbose")) {
        std::fputs(format_column_summaries(selected_columns).c_str(), stderr);
    }
    const Table validation = arguments.contains("validation") ? read_validation_table(arguments, fields) : Table();

    ProgressBar progress_bar("Training");
    Extras extras{.weight = arguments.get_string("weight"),
                  .validation = arguments.contains("validation") ? &validation : nullptr,
                  .group = arguments.get_string("group"),
                  .ignored = excluded_key_names};
    if (arguments.contains("trace")) {
        const bool output_is_json =
            arguments.contains("json") || (arguments.contains("output") && arguments.output_path.empty());
        extras.monitor.trace = [output_is_json](std::string_view line) {
            output_is_json ? print_diagnostic("trace", line) : print_stdout(std::string(line) + '\n');
        };
    } else {
        extras.monitor.progress = [&progress_bar, previous_fraction = 0.0](double fraction) mutable {
            if (fraction < previous_fraction) {  // Progress restarts at 0 for cross-validation.
                progress_bar.set_label("Scoring");
            }
            progress_bar.update(previous_fraction = fraction);
        };
    }
    return train_and_assess(table, arguments.get_string("target"), options, extras);
}

TrainResult train_on_cluster(const ParsedArguments& arguments, const Options& options) {
    cluster::check_options(options);
    const bool uses_cross_validation_pruning =
        options.learner == Learner::cart && !options.ccp_alpha && options.prune.value_or(Prune::cv) == Prune::cv;
    if (options.cv > 0 && !uses_cross_validation_pruning) {
        throw_usage_error(
            "with --cluster, --cv applies only to CART's pruning; remove it, and evaluate the model on a test sample");
    }
    cluster::DistributedTrainResult result;
    arguments.host.run_with_cluster(arguments, parse_read_options(arguments), [&](cluster::Transport& transport) {
        ProgressBar progress_bar("Training");
        const Extras extras{.weight = arguments.get_string("weight"),
                            .monitor = progress_bar.make_monitor(),
                            .group = arguments.get_string("group")};
        result = cluster::train(transport, arguments.get_string("target"), options, extras);
    });
    print_diagnostic("note", format_table_summary(result.fields, result.row_count, parse_read_options(arguments)));
    return std::move(result.train_result);
}

std::string format_training_summary(const ParsedArguments& arguments, const TrainResult& result) {
    const TextOptions text_options = make_text_options(!arguments.contains("all"));
    std::string text = (arguments.contains("trace") ? "\n" : "") + format_training_header(result) + '\n';
    text += to_text(result.model, text_options);
    if (arguments.contains("pruning-table")) {
        text += '\n' + format_pruning_path(result.model, result.findings.pruning,
                                           text_options.max_leaves.value_or(SIZE_MAX) / 2);
    }
    if (arguments.contains("importance")) {
        text += '\n' + format_importance(result.model);
    }
    if (result.assessment) {
        text += '\n' + format_validation_scores(result.model, *result.assessment);
    } else if (arguments.contains("cluster")) {
        text += '\n' + format_holdout_loss(result.model, result.findings.pruning);
    }
    return text + format_size_hint(result.model, result.findings.pruning);
}

void run_train(const ParsedArguments& arguments) {
    const Options options = parse_training_options(arguments);
    validate(options);  // Report invalid options before reading the data.

    const ThreadLimit thread_limit(options.n_jobs);
    const TrainResult result = (is_distributed_run(arguments) ? train_on_cluster : train_locally)(arguments, options);
    print_notes(result.findings.notes);
    save_model_and_print(
        arguments, result.model,
        arguments.contains("json") ? format_training_json(result) : format_training_summary(arguments, result));
}

}  // namespace

Command make_train_command() {
    const ArgumentSpecs command_arguments{
        {"-o,--output", "FILE", "Save the model as JSON; - prints it instead of the summary."},
        make_group_argument(),
        {"--validation", "DATA", "A validation sample for pruning."},
        {"--importance", "", "Also print the feature importances."},
        {"--pruning-table", "", "Also print the pruning path: the loss at each tree size."},
        {"--verbose", "", "List every column with its type."},
        {"--trace", "", "First print the trace: each node's candidate splits, and each pruning decision."},
        {"--all", "", "Print everything, however long it is."},
        {"--json", "", "Print the summary as JSON."},
        make_cluster_argument(),
    };
    return {.name = "train",
            .summary = "Train a model on a table, and print it with a cross-validated score.",
            .example = "penguins.csv --target species -o model.json",
            .argument_specs = make_target_arguments() + command_arguments + make_option_arguments() +
                              make_data_arguments() + make_column_arguments(),
            .run = run_train};
}

}  // namespace clearwood::cli

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/excluded_keys.hpp"
#include "cli/input.hpp"
#include "cli/option_flags.hpp"
#include "cli/output.hpp"
#include "core/parallel.hpp"

#include <clearwood/compare.hpp>
#include <clearwood/option_table.hpp>

namespace clearwood::cli {
namespace {

Comparison run_comparison(const ParsedArguments& arguments, const Options& options) {
    ComparisonOptions comparison_options{.score = arguments.get_string("score")};
    std::ranges::transform(arguments.get_name_list("learners"), std::back_inserter(comparison_options.learners),
                           learner_named);
    const TableWithKeys input = read_table_with_keys(arguments);
    ProgressBar progress_bar("Comparing");
    return compare(input.table, arguments.get_string("target"), options, comparison_options,
                   {.weight = arguments.get_string("weight"),
                    .monitor = progress_bar.make_monitor(),
                    .group = arguments.get_string("group"),
                    .ignored = input.excluded_key_names});
}

void run_compare(const ParsedArguments& arguments) {
    const Options options = parse_training_options(arguments);
    const ThreadLimit thread_limit(options.n_jobs);
    const Comparison comparison = run_comparison(arguments, options);
    print_notes(comparison.notes);
    save_model_and_print(arguments, comparison.entrants[comparison.chosen].model,
                         arguments.contains("json") ? to_json(comparison) : to_text(comparison));
}

}  // namespace

Command make_compare_command() {
    const ArgumentSpecs command_arguments{
        {"-o,--output", "FILE", "Save the selected model, trained on all rows."},
        make_group_argument(),
        {.names = "--learners",
         .metavar = "NAMES",
         .help = "Compare only these learners, as in cart,c50.",
         .is_repeatable = true},
        {"--score", "NAME",
         "The metric: accuracy, balanced_accuracy, brier, log_loss, auc, gini_coefficient, ks, sensitivity, "
         "specificity, ppv, npv or cost; rmse or mae."},
        {"--json", "", "Print the comparison as JSON."},
    };
    const ArgumentSpecs option_arguments = make_option_arguments({"task",
                                                                  "keep_ids",
                                                                  "features",
                                                                  "max_depth",
                                                                  "min_samples_leaf",
                                                                  "min_samples_split",
                                                                  "max_leaf_nodes",
                                                                  "monotonic_cst",
                                                                  "pos_label",
                                                                  "min_events_leaf",
                                                                  "rules",
                                                                  "cv",
                                                                  "time_column",
                                                                  "weight_kind",
                                                                  "class_weight",
                                                                  "costs",
                                                                  "priors",
                                                                  "threshold",
                                                                  "min_sensitivity",
                                                                  "n_jobs",
                                                                  "random_state"});
    return {.name = "compare",
            .summary = "Cross-validate every applicable learner on the same folds, and select the smallest good model.",
            .example = "penguins.csv --target species -o best.json",
            .argument_specs = make_target_arguments() + command_arguments + option_arguments + make_data_arguments() +
                              make_column_arguments(),
            .run = run_compare};
}

}  // namespace clearwood::cli

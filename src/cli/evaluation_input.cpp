#include "cli/evaluation_input.hpp"

#include "cli/console.hpp"
#include "cli/input.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace clearwood::cli {
namespace {

/// Reads the columns of `options`, and the target, weight and group columns.
Table read_labeled_table(const ParsedArguments& arguments, const Model& model, ReadOptions options) {
    options.known.push_back(model.schema.target);
    for (const Field& field :
         {Field{.name = arguments.contains("weight") ? arguments.get_string("weight") : model.schema.weight_column},
          Field{.name = model.schema.group_column, .kind = Kind::categorical}}) {
        if (!field.name.empty() && !std::ranges::contains(options.known, field.name, &Field::name)) {
            options.known.push_back(field);
        }
        std::erase(options.ignore, field.name);
    }
    const ThreadLimit thread_limit(arguments.get_count("threads"));
    return read_table(arguments, arguments.get_string("DATA"), options);
}

}  // namespace

ArgumentSpecs make_evaluation_arguments() {
    return {{"--weight", "COLUMN", "The column of sample weights; by default that of training. '' means none."},
            {"--positive", "CLASS",
             "The event class of scores, gains and curves; by default the model's, or else the rarest in training."},
            make_threads_argument()};
}

EvaluationOptions parse_evaluation_options(const ParsedArguments& arguments) {
    return {.weight = arguments.get_string("weight"),
            .positive = arguments.contains("positive") ? std::optional(arguments.get_string("positive")) : std::nullopt,
            .n_jobs = arguments.get_count("threads")};
}

void report_absent_weights(const ParsedArguments& arguments, const Model& model, const Table& table) {
    if (const std::string& name = model.schema.weight_column;
        !arguments.contains("weight") && !name.empty() && !table.find(name)) {
        print_diagnostic("note", format_text("The model was trained with the weights {}, which the table lacks, so "
                                             "every row has weight 1. Set --weight to use another column.",
                                             quote_string(name)));
    }
}

Table require_target(Table table, const Model& model) {
    if (!table.find(model.schema.target.name)) {
        throw_data_error("the table has no target column {}, which is required; use predict for unlabeled data",
                         quote_string(model.schema.target.name));
    }
    return table;
}

Table read_sample_table(const ParsedArguments& arguments, const Model& model) {
    return read_labeled_table(arguments, model, parse_read_options(arguments, model));
}

Table read_training_table(const ParsedArguments& arguments, Model model) {
    if (arguments.contains("group") || arguments.contains("time-column")) {
        model.schema.group_column = arguments.get_string("group");
        model.schema.time_column = arguments.get_string("time-column");
    }
    ReadOptions options = parse_read_options(arguments, model);
    options.ignore.clear();
    options.columns = {model.schema.time_column};  // Unless it is an input, its kind is inferred.
    return read_labeled_table(arguments, model, std::move(options));
}

}  // namespace clearwood::cli

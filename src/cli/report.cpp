#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/evaluation_input.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <clearwood/report.hpp>

#include <utility>

namespace clearwood::cli {
namespace {

/// The name of a sample, and the command's arguments with its file as `DATA`.
struct SampleArguments {
    std::string name;
    ParsedArguments arguments;
};

/// `DATA` comes first, and has no name.
std::vector<SampleArguments> parse_sample_arguments(const ParsedArguments& arguments) {
    std::vector<SampleArguments> samples;
    if (arguments.contains("DATA")) {
        samples.push_back({"", arguments});
    }
    bool is_stdin_used = arguments.get_string("MODEL") == "-" || arguments.get_string("DATA") == "-";
    for (const std::string& value : arguments.get_strings("sample")) {
        const std::size_t separator = value.find('=');
        if (separator == 0 || separator == std::string::npos || separator + 1 == value.size()) {
            throw_usage_error("--sample expects a name and a file, as in holdout=test.csv, not {}",
                              quote_string(value));
        }
        const std::string path = value.substr(separator + 1);
        if (path == "-" && std::exchange(is_stdin_used, true)) {
            throw_usage_error("--sample {}: only one file can be read from standard input", quote_string(value));
        }
        samples.push_back({value.substr(0, separator), arguments});
        samples.back().arguments.values["DATA"] = {path};
        reject_overwritten_input(arguments, path);
    }
    return samples;
}

void run_report(const ParsedArguments& arguments) {
    if (arguments.output_path.empty() && is_stdout_terminal()) {
        throw_usage_error("cannot write an HTML report to a terminal; add -o report.html");
    }
    const std::vector<SampleArguments> sample_arguments = parse_sample_arguments(arguments);
    for (const ArgumentSpec& spec : make_data_arguments() + ArgumentSpecs{make_weight_argument()}) {
        arguments.report_ignored(sample_arguments.empty(), {spec.names.substr(2)}, "requires DATA or --sample");
    }
    const EvaluationOptions evaluation_options = parse_evaluation_options(arguments);
    const std::optional<int> resample_count = arguments.get_count("n-resamples");
    const Model model = load_model(arguments);
    std::vector<NamedSample> samples;
    samples.reserve(sample_arguments.size());
    for (const SampleArguments& sample : sample_arguments) {
        samples.push_back({sample.name, read_training_table(sample.arguments, model), evaluation_options.weight});
        report_absent_weights(sample.arguments, model, samples.back().table);
    }
    std::string source;
    {
        ProgressBar progress_bar("Resampling");
        const ReportOptions options{.title = arguments.get_string("title"),
                                    .positive = evaluation_options.positive,
                                    .n_resamples = resample_count,
                                    .n_jobs = evaluation_options.n_jobs,
                                    .monitor = progress_bar.make_monitor()};
        source = arguments.output_format == "xlsx" ? report_to_json(model, samples, options)
                                                   : report(model, samples, options);
    }
    write_output(arguments, arguments.convert_output(source));
}

}  // namespace

Command make_report_command() {
    ArgumentSpecs data_arguments = make_data_arguments();
    data_arguments.front().is_required = false;
    const ArgumentSpecs command_arguments{
        make_model_argument(),
        make_output_argument(),
        {.names = "--sample",
         .metavar = "NAME=FILE",
         .help = "A named sample, shown beside the others. Without the target column, it gives the PSI.",
         .is_repeatable = true},
        {"--n-resamples", "N",
         "The number of bootstrap refits of the training sample, or else of the first; 0 for none. By default 50 if a "
         "--sample is the training data and is small."},
        {"--title", "TEXT", "The report's heading."}};
    return {.name = "report",
            .summary = "Write a model and its performance on samples, as an HTML page or an Excel workbook.",
            .example = "model.json --sample train=train.csv --sample holdout=test.csv -o report.html",
            .argument_specs = command_arguments + make_evaluation_arguments() + data_arguments,
            .run = run_report,
            .output_formats = {"html", "xlsx"}};
}

}  // namespace clearwood::cli

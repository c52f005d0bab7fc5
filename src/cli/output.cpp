#include "cli/output.hpp"

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "core/install_advice.hpp"
#include "core/output_target.hpp"
#include "core/text.hpp"
#include "export/output_formats.hpp"

#include <clearwood/model_file.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

namespace clearwood::cli {
namespace {

bool is_same_file(const std::string& input_path, const std::string& output_path) {
    struct stat input_status{};
    struct stat output_status{};
    const int input_result =
        input_path == "-" ? ::fstat(STDIN_FILENO, &input_status) : ::stat(input_path.c_str(), &input_status);
    return input_result == 0 && ::stat(output_path.c_str(), &output_status) == 0 && S_ISREG(input_status.st_mode) &&
           input_status.st_dev == output_status.st_dev && input_status.st_ino == output_status.st_ino;
}

Converter load_host_converter(const HostCallbacks& host, const std::string& format) {
    if (!needs_converter(format)) {
        return [](std::string_view source) { return std::string(source); };
    }
    if (!host.load_converter) {
        throw_data_error("this build cannot write {}; choose another format, or {}", format,
                         format_install_advice(format == "xlsx" ? "excel" : "plot"));
    }
    return host.load_converter(format);
}

}  // namespace

void select_output(const Command& command, ParsedArguments& arguments) {
    const std::vector<std::string>& formats = command.output_formats;
    std::string requested_format = arguments.get_string("to");
    for (const std::string& format : formats) {
        requested_format = arguments.contains(format) ? format : requested_format;
    }
    arguments.output_path = arguments.get_string("output") == "-" ? "" : arguments.get_string("output");
    for (const std::string_view input_argument : {"DATA", "MODEL", "validation", "edits", "labels"}) {
        if (input_argument != "MODEL" || !command.may_replace_model) {
            reject_overwritten_input(arguments, arguments.get_string(input_argument));
        }
    }
    if (!arguments.output_path.empty()) {
        std::ignore = resolve_output_target(arguments.output_path);
    }
    const std::string format = choose_output_format(arguments.output_path, formats, requested_format);
    arguments.output_format = format.empty() ? formats.front() : format;
    if (arguments.output_format != formats.front()) {
        arguments.values.try_emplace(arguments.output_format, 1);
    }
    arguments.convert_output = load_host_converter(arguments.host, arguments.output_format);
}

void reject_overwritten_input(const ParsedArguments& arguments, const std::string& input_path) {
    if (is_same_file(input_path, arguments.output_path)) {
        throw_usage_error("--output would overwrite the input file {}; choose another path",
                          quote_string(arguments.output_path));
    }
}

void write_output(const ParsedArguments& arguments, FunctionRef<void(OutputSink)> producer) {
    if (arguments.output_path.empty()) {
        producer([](std::string_view text) { print_stdout(text); });
    } else {
        write_file(arguments.output_path, producer);
    }
}

void write_output(const ParsedArguments& arguments, std::string_view text) {
    write_output(arguments, [&](OutputSink sink) { sink(text); });
}

void save_model_and_print(const ParsedArguments& arguments, const Model& model, std::string_view summary) {
    if (arguments.contains("output")) {
        write_output(arguments, to_json(model));
    }
    const bool prints_model = arguments.contains("output") && arguments.output_path.empty();
    arguments.report_ignored(prints_model, {"json", "importance", "pruning-table"}, "-o - overrides");
    if (!prints_model) {
        print_stdout(summary);
    }
}

}  // namespace clearwood::cli

#include "cli/input.hpp"

#include "cli/console.hpp"
#include "cli/option_flags.hpp"
#include "core/errors.hpp"
#include "core/install_advice.hpp"
#include "core/text.hpp"
#include "learn/dependence_detection.hpp"
#include "read/binary_format.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/model_file.hpp>

#include <filesystem>

namespace clearwood::cli {
namespace {

ArgumentSpec make_reader_argument(std::string names, std::string metavar, std::string help,
                                  bool is_repeatable = false) {
    return {std::move(names), std::move(metavar), std::move(help), false, is_repeatable, "Reading"};
}

std::optional<char> parse_character_flag(const ParsedArguments& arguments, std::string_view name) {
    const std::string text = arguments.get_string(name);
    if (text == "tab" || text == "\\t") {
        return '\t';
    }
    if (text == "space") {
        return ' ';
    }
    if (arguments.contains(name) && text.size() != 1) {
        throw_usage_error("--{} must be a single character, not {}", name, quote_string(text));
    }
    return arguments.contains(name) ? std::optional(text[0]) : std::nullopt;
}

std::optional<bool> parse_header_flags(const ParsedArguments& arguments) {
    arguments.check_mutually_exclusive("header", "no-header");
    return arguments.contains("header") || arguments.contains("no-header") ? std::optional(arguments.contains("header"))
                                                                           : std::nullopt;
}

/// Returns the columns that training needs if `--features` is given, and otherwise an empty list, which selects all.
std::vector<std::string> list_required_columns(const ParsedArguments& arguments) {
    std::vector<std::string> names = arguments.get_name_list("features");
    for (const std::string_view flag : {"target", "weight", "group", "time-column"}) {
        std::string name = arguments.get_string(flag);
        if (!names.empty() && !name.empty() && (flag != "time-column" || name != no_time_column)) {
            names.push_back(std::move(name));
        }
    }
    return names;
}

Batch read_with_host(const ParsedArguments& arguments, const std::string& path, const ReadOptions& options,
                     std::span<const std::string> kept_column_names, Notes& notes) {
    if (!arguments.host.read_typed_file && reading::detect_statistical_format(path)) {
        std::ignore = read(path);  // Throws an error that names the format and the remedy.
    }
    if (!arguments.host.read_typed_file) {
        throw_data_error("this build cannot read {}; save it as a CSV file, or {}", quote_string(path),
                         format_install_advice("parquet,excel"));
    }
    return arguments.host.read_typed_file(path, arguments.get_string("sheet"), options,
                                          {kept_column_names.begin(), kept_column_names.end()}, &notes);
}

bool has_extension(const std::string& path, std::initializer_list<std::string_view> extensions) {
    return std::ranges::any_of(extensions,
                               [name = fold_case(path)](auto extension) { return name.ends_with(extension); });
}

bool is_workbook(const std::string& path) {
    return has_extension(path, {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"});
}

/// These flags are not refused, since they may be meant for another file of the same command.
void report_ignored_reader_flags(const ParsedArguments& arguments, const std::string& path) {
    const std::string reason = "does not apply to the format of " + quote_string(path);
    const bool is_binary = needs_python_reader(path);
    arguments.report_ignored(!is_workbook(path), {"sheet"}, reason);
    arguments.report_ignored(is_binary, {"delimiter"}, reason);
    arguments.report_ignored(is_binary && !reading::detect_statistical_format(path), {"encoding"}, reason);
    arguments.report_ignored(has_extension(path, {".arff", ".arff.gz"}),
                             {"delimiter", "decimal", "skip", "no-header", "names"}, reason);
}

}  // namespace

bool needs_python_reader(const std::string& path) {
    std::error_code error;
    return is_workbook(path) || has_extension(path, {".parquet", ".pq"}) || reading::detect_statistical_format(path) ||
           (path != "-" && std::filesystem::is_directory(path, error));
}

ArgumentSpecs make_data_arguments() {
    return {
        {.names = "DATA",
         .help = "A CSV, TSV or ARFF file, gzipped or not, Parquet (a file or directory), a workbook, or an SPSS, "
                 "Stata or SAS file; - is standard input.",
         .is_required = true},
        make_reader_argument("--na", "TEXT", "An additional string that denotes a missing value.", true),
        make_reader_argument(
            "--na-values", "COLUMN=CODES",
            "Missing-value codes of one column, as in income=-999,-998. The model saves them and --na.", true),
        make_reader_argument("--encoding", "NAME", "The file's encoding, such as WINDOWS-1252, if it is not UTF-8."),
        make_reader_argument("--delimiter", "CHAR", "The field delimiter, such as ';', tab or space."),
        make_reader_argument("--decimal", "CHAR", "The decimal mark: '.' or ','."),
        make_reader_argument("--date-format", "FORMAT", "The date format, such as %d/%m/%Y."),
        make_reader_argument("--skip", "N", "The number of lines to skip before the header."),
        make_reader_argument("--no-header", "", "The first row is data; the columns are named column 1, column 2..."),
        make_reader_argument("--header", "", "The first row holds the column names, even if it looks like data."),
        make_reader_argument("--names", "NAMES", "The column names of a file without a header, as in age,sex,y.", true),
        make_reader_argument("--sheet", "NAME",
                             "The sheet of a workbook, by name or number; by default the first visible table."),
    };
}

ArgumentSpecs make_column_arguments() {
    return {
        make_reader_argument("--ignore", "COLUMNS", "Columns to exclude, as in id,name.", true),
        make_reader_argument("--categorical", "COLUMNS", "Columns to read as categorical.", true),
        make_reader_argument("--numeric", "COLUMNS", "Columns to read as numeric.", true),
        make_reader_argument("--ordinal", "COLUMN=LEVELS",
                             "An ordinal column and its levels in order, as in size=S,M,L.", true),
    };
}

ArgumentSpec make_cluster_argument() {
    return {"--cluster", "ADDRESS",
            "Run on the Dask cluster with this scheduler, or on a local one; DATA may then be a directory or a glob "
            "pattern."};
}

bool is_distributed_run(const ParsedArguments& arguments) {
    if (!arguments.contains("cluster")) {
        return false;
    }
    if (!arguments.host.run_with_cluster) {
        throw_usage_error("this build does not support --cluster; {}", format_install_advice("dask"));
    }
    if (arguments.get_string("cluster").empty() || arguments.get_string("DATA") == "-") {
        throw_usage_error(
            "--cluster requires local or a scheduler address, and DATA must be files that the workers can read");
    }
    for (const std::string_view flag : {"trace", "verbose", "validation", "sheet"}) {
        if (arguments.contains(flag)) {
            throw_usage_error("--{} is not supported with --cluster; remove it", flag);
        }
    }
    return true;
}

ReadOptions parse_read_options(const ParsedArguments& arguments) {
    std::vector<std::string> ignored_columns = arguments.get_name_list("ignore");
    for (const std::string_view flag : {"group", "weight"}) {  // These are never inputs, but they must be read.
        if (arguments.contains(flag)) {
            std::erase(ignored_columns, arguments.get_string(flag));
        }
    }
    for (const std::string_view flag : {"target", "time-column"}) {
        if (arguments.contains(flag) && std::ranges::contains(ignored_columns, arguments.get_string(flag))) {
            throw_usage_error(
                "--{} requires column {}; remove it from --ignore, or list the inputs with --features instead", flag,
                quote_string(arguments.get_string(flag)));
        }
    }
    return {.ignore = std::move(ignored_columns),
            .categorical = arguments.get_name_list("categorical"),
            .numeric = arguments.get_name_list("numeric"),
            .ordinal = arguments.get_strings("ordinal"),
            .na = arguments.get_strings("na"),
            .encoding = arguments.get_string("encoding"),
            .delimiter = parse_character_flag(arguments, "delimiter"),
            .decimal = parse_character_flag(arguments, "decimal"),
            .date_format = arguments.get_string("date-format"),
            .skip = arguments.get_count("skip"),
            .na_values = parse_na_values(arguments),
            .header = parse_header_flags(arguments),
            .names = arguments.get_name_list("names"),
            .columns = list_required_columns(arguments)};
}

ReadOptions parse_read_options(const ParsedArguments& arguments, const Model& model) {
    ReadOptions options = parse_read_options(arguments);
    const std::vector<bool> is_used = used_columns(model);
    for (std::size_t column = 0; column < is_used.size(); ++column) {
        options.known.push_back(model.schema.inputs[column]);
        if (!is_used[column]) {
            options.ignore.push_back(model.schema.inputs[column].name);
        }
    }
    return options;
}

Model load_model(const ParsedArguments& arguments) {
    if (arguments.get_string("MODEL") == "-" && arguments.get_string("DATA") == "-") {
        throw_usage_error("MODEL and DATA cannot both be read from standard input");
    }
    return load(arguments.get_string("MODEL"));
}

Table read_table(const ParsedArguments& arguments, const std::string& path, const ReadOptions& options) {
    report_ignored_reader_flags(arguments, path);
    Notes notes;
    Table table = needs_python_reader(path) ? read_with_host(arguments, path, options, {}, notes).table
                                            : read(path, options, &notes);
    print_notes(notes);
    return table;
}

void read_table_in_batches(const ParsedArguments& arguments, const ReadOptions& options,
                           std::span<const std::string> kept_column_names,
                           const std::function<void(const Batch&)>& on_batch) {
    const std::string path = arguments.get_string("DATA");
    report_ignored_reader_flags(arguments, path);
    Notes notes;
    if (needs_python_reader(path)) {
        on_batch(read_with_host(arguments, path, options, kept_column_names, notes));
    } else {
        read_batches(path, options, kept_column_names, on_batch, &notes);
    }
    print_notes(notes);
}

}  // namespace clearwood::cli

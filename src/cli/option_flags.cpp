#include "cli/option_flags.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <utility>

namespace clearwood::cli {
namespace {

/// Returns the flag names of `option` for `ArgumentSpec::names`: `--max-depth`, or `--n-jobs,--threads` with an alias.
std::string format_flag_names(const OptionInfo& option) {
    std::string names = option.alias.empty() ? "" : format_text("--{},", option.name);
    std::ranges::replace(names, '_', '-');
    return names + "--" + get_flag_name(option.name);
}

/// The command passes these options to the reader, which needs them to infer the column types.
bool is_reader_option(const OptionInfo& option) {
    return option.type == OptionType::na_values;
}

bool is_list_option(const OptionInfo& option) {
    using enum OptionType;
    return option.type == class_weights || option.type == priors || option.type == costs || option.type == directions ||
           option.type == columns;
}

std::string_view get_metavar(OptionType type) {
    switch (type) {
        case OptionType::flag:
            return "";
        case OptionType::integer:
            return "N";
        case OptionType::number:
            return "X";
        case OptionType::choice:
            return "NAME";
        case OptionType::class_weights:
        case OptionType::priors:
            return "CLASS=X";
        case OptionType::costs:
            return "TRUE:PREDICTED=X";
        case OptionType::column:
            return "COLUMN";
        case OptionType::na_values:
            return "COLUMN=CODES";
        case OptionType::directions:
            return "COLUMN=SIGN";
        case OptionType::columns:
            return "COLUMNS";
        case OptionType::label:
            return "CLASS";
    }
    return "";
}

std::string format_option_help(const OptionInfo& option) {
    std::string help(option.help);
    if (option.type == OptionType::choice) {
        help += format_text(" One of {}.", allowed_values(option));
    }
    if (const std::string default_value = to_string(get_option({}, option));
        !default_value.empty() && default_value != "false") {
        help += format_text(" Default: {}.", default_value);
    }
    if (!option.scope.learners.empty() && option.scope.learners.size() < learner_table().size() && !option.scores) {
        std::string_view separator = " For ";
        for (const Learner learner : option.scope.learners) {
            help += format_text("{}{}", std::exchange(separator, ", "), info_of(learner).name);
        }
        help += '.';
    }
    return help;
}

/// Returns `text` unchanged if it is not a number, so that `set_option` reports the error.
OptionValue parse_number_or_string(const std::string& text) {
    if (const std::optional<std::int64_t> integer = parse_integer(text)) {
        return *integer;
    }
    const std::optional<double> number = parse_double(text);
    return number ? OptionValue(*number) : OptionValue(text);
}

/// Also accepts a plus sign, as in `debt=+1`.
std::optional<double> parse_entry_number(std::string_view text) {
    return parse_double(text.starts_with('+') ? text.substr(1) : text);
}

/// Parses the flag's `KEY=X` entries. A comma ends an entry only after a number, so a name may contain commas.
ClassWeights parse_weight_entries(const ParsedArguments& arguments, const OptionInfo& option) {
    ClassWeights weights;
    for (const std::string& list : arguments.get_strings(get_flag_name(option.name))) {
        std::string entry;
        for (const std::string& token : split_escaped(list, ',')) {
            entry += (entry.empty() ? "" : ",") + token;
            const std::size_t equals_index = entry.rfind('=');
            if (const auto number = equals_index == std::string::npos
                                        ? std::nullopt
                                        : parse_entry_number(entry.substr(equals_index + 1))) {
                weights[std::string(trim_whitespace(entry.substr(0, equals_index)))] = *number;
                entry.clear();
            }
        }
        if (!entry.empty()) {
            throw_usage_error("--{} expects {}, not {}", get_flag_name(option.name), get_metavar(option.type),
                              quote_string(entry));
        }
    }
    return weights;
}

Costs parse_costs(const ClassWeights& entries) {
    Costs costs;
    for (const auto& [key, cost] : entries) {
        const std::vector<std::string> classes = split_escaped(key, ':');
        if (classes.size() != 2) {
            throw_usage_error("--costs expects two classes, as in yes:no=5, not {}; escape a colon in a name as \\:",
                              quote_string(key));
        }
        costs[{classes[0], classes[1]}] = cost;
    }
    return costs;
}

OptionValue parse_option_value(const ParsedArguments& arguments, const OptionInfo& option) {
    std::string text = arguments.get_string(get_flag_name(option.name));
    switch (option.type) {
        case OptionType::flag:
            return true;
        case OptionType::choice:
        case OptionType::column:
        case OptionType::label:
            return text;
        case OptionType::columns:
            return arguments.get_name_list(get_flag_name(option.name));
        case OptionType::directions:
        case OptionType::priors:
            return parse_weight_entries(arguments, option);
        case OptionType::class_weights:
            return text == "balanced" ? OptionValue(text) : parse_weight_entries(arguments, option);
        case OptionType::costs:
            return parse_costs(parse_weight_entries(arguments, option));
        default:
            return parse_number_or_string(text);
    }
}

/// These flags are not refused, since a saved model or a grid search may combine them in Python.
void report_inactive_options(const ParsedArguments& arguments, const Options& options) {
    const bool is_pessimistic = options.prune ? options.prune == Prune::pessimistic
                                              : options.learner != Learner::prism && !arguments.contains("validation");
    arguments.report_ignored(options.missing != Missing::surrogate, {"max-surrogates"}, "requires --missing surrogate");
    arguments.report_ignored(options.prune != Prune::validation || arguments.contains("validation"),
                             {"validation-fraction"}, "requires --prune validation without --validation");
    arguments.report_ignored(!is_pessimistic, {"confidence", "no-subtree-raising", "no-global-pruning"},
                             "requires --prune pessimistic");
    arguments.report_ignored(options.ccp_alpha && options.prune != Prune::none, {"prune"}, "--ccp-alpha overrides");
    arguments.report_ignored(!options.rules && options.learner != Learner::prism, {"rule-kind"}, "requires --rules");
    arguments.report_ignored(!options.bounded, {"extrapolation"}, "--no-bounded overrides");
    arguments.report_ignored(options.leaf_model == LeafModel::mean, {"max-terms"}, "requires --leaf-model linear");
    arguments.report_ignored(options.exhaustive, {"alpha-merge", "resplit"}, "--exhaustive overrides");
    arguments.report_ignored(!arguments.contains("weight"), {"weight-kind"}, "requires --weight");
}

}  // namespace

ArgumentSpecs make_target_arguments() {
    return {{.names = "-t,--target", .metavar = "COLUMN", .help = "The column to predict.", .is_required = true},
            make_weight_argument()};
}

ArgumentSpecs make_option_arguments(std::initializer_list<std::string_view> names) {
    ArgumentSpecs specs;
    for (const OptionInfo& option : option_table()) {
        if (is_reader_option(option) || (!std::empty(names) && !std::ranges::contains(names, option.name))) {
            continue;
        }
        const std::string flag = get_flag_name(option.name);
        specs.push_back({.names = format_flag_names(option),
                         .metavar = std::string(get_metavar(option.type)),
                         .help = format_option_help(option),
                         .is_repeatable = is_list_option(option),
                         .group = "Learning"});
        if (option.type == OptionType::flag && get_option({}, option) != OptionValue(false)) {
            specs.push_back({.names = "--no-" + flag, .help = "The opposite of --" + flag + ".", .group = "Learning"});
        }
    }
    return specs;
}

NaValues parse_na_values(const ParsedArguments& arguments) {
    NaValues na_values;
    for (const std::string& list : arguments.get_strings("na-values")) {
        std::vector<std::string>* codes = nullptr;
        for (const std::string& token : split_escaped(list, ',')) {
            const std::vector<std::string> parts = split_escaped(token, '=');
            codes = parts.size() == 2 ? &na_values[std::string(trim_whitespace(parts.front()))] : codes;
            if (codes == nullptr || parts.size() > 2) {
                throw_usage_error(
                    R"(--na-values expects a column and its codes, as in income=-999,-998, not {}; escape a comma or )"
                    R"(an equals sign in either as \, or \=)",
                    quote_string(list));
            }
            codes->push_back(parts.back());
        }
    }
    return na_values;
}

Options parse_training_options(const ParsedArguments& arguments) {
    Options options;
    for (const OptionInfo& option : option_table()) {
        const std::string flag = get_flag_name(option.name);
        arguments.check_mutually_exclusive(flag, "no-" + flag);
        if (arguments.contains("no-" + flag)) {
            set_option(options, option, false);
        } else if (arguments.contains(flag) && !is_reader_option(option)) {
            set_option(options, option, parse_option_value(arguments, option));
        }
    }
    report_inactive_options(arguments, options);
    return options;
}

}  // namespace clearwood::cli

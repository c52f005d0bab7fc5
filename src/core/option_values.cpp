#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"

#include <clearwood/option_table.hpp>

#include <algorithm>
#include <cmath>

namespace clearwood {
namespace {

/// Integer options are stored as `int`, except `random_state`.
constexpr int max_int_option = std::numeric_limits<int>::max();

bool is_in_range(const OptionRange& range, double value) {
    return std::isfinite(value) &&
           (range.open ? range.low < value && value < range.high : range.low <= value && value <= range.high);
}

/// Returns a suffix such as `, at least 0 and at most 1`, or an empty string if `range` is unbounded.
std::string format_range(const OptionRange& range) {
    std::string text;
    if (std::isfinite(range.low)) {
        text = format_text(", {} {}", range.open ? "above" : "at least", format_shortest(range.low));
    }
    if (std::isfinite(range.high)) {
        text += format_text("{} {} {}", text.empty() ? "," : " and", range.open ? "below" : "at most",
                            format_shortest(range.high));
    }
    return text;
}

std::optional<double> get_numeric_value(const OptionValue& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return static_cast<double>(*integer);
    }
    const auto* number = std::get_if<double>(&value);
    return number != nullptr ? std::optional(*number) : std::nullopt;
}

template <class Map>
bool is_map_in_range(const OptionValue& value, const OptionRange& range) {
    const auto* map = std::get_if<Map>(&value);
    return map != nullptr &&
           std::ranges::all_of(*map, [&](const auto& entry) { return is_in_range(range, entry.second); });
}

const OptionChoice* find_choice(const OptionInfo& option, const OptionValue& value) {
    const auto* name = std::get_if<std::string>(&value);
    const auto match =
        name != nullptr ? std::ranges::find(option.choices, *name, &OptionChoice::name) : option.choices.end();
    return match != option.choices.end() ? &*match : nullptr;
}

/// The command and the model file parse the directions as real numbers.
std::optional<OptionValue> to_monotonic_directions(const OptionValue& value) {
    const auto convert = [](const auto& numbers) -> std::optional<OptionValue> {
        MonotonicDirections directions;
        for (const auto& [name, number] : numbers) {
            if (number != -1 && number != 0 && number != 1) {
                return {};
            }
            directions[name] = static_cast<int>(number);
        }
        return directions;
    };
    if (const auto* numbers = std::get_if<ClassWeights>(&value)) {
        return convert(*numbers);
    }
    const auto* directions = std::get_if<MonotonicDirections>(&value);
    return directions != nullptr ? convert(*directions) : std::nullopt;
}

/// Converts `value` to the form that `OptionInfo::store` takes. Returns nullopt if it is invalid for `option`.
std::optional<OptionValue> to_stored_value(const OptionInfo& option, const OptionValue& value) {
    const auto accept_if = [&](bool is_valid) { return is_valid ? std::optional(value) : std::nullopt; };
    if (std::holds_alternative<std::monostate>(value)) {
        return accept_if(option.optional);
    }
    const double number = get_numeric_value(value).value_or(std::nan(""));
    switch (option.type) {
        case OptionType::flag:
            return accept_if(std::holds_alternative<bool>(value));
        case OptionType::integer:
            if (std::holds_alternative<std::int64_t>(value)) {
                return accept_if(is_in_range(option.range, number));
            }
            if (is_in_range(option.range, number) && number == std::floor(number) &&
                std::abs(number) <= max_int_option) {
                return static_cast<std::int64_t>(number);
            }
            return {};
        case OptionType::number:
            return is_in_range(option.range, number) ? std::optional<OptionValue>(number) : std::nullopt;
        case OptionType::choice: {
            const OptionChoice* choice = find_choice(option, value);
            return choice != nullptr ? std::optional<OptionValue>(std::int64_t{choice->value}) : std::nullopt;
        }
        case OptionType::class_weights:
            return accept_if(value == OptionValue(std::string("balanced")) ||
                             is_map_in_range<ClassWeights>(value, option.range));
        case OptionType::priors:
            return accept_if(is_map_in_range<ClassWeights>(value, option.range));
        case OptionType::costs:
            return accept_if(is_map_in_range<Costs>(value, option.range));
        case OptionType::column:
            return accept_if(std::holds_alternative<std::string>(value));
        case OptionType::na_values:
            return accept_if(std::holds_alternative<NaValues>(value));
        case OptionType::directions:
            return to_monotonic_directions(value);
        case OptionType::columns:
            return accept_if(std::holds_alternative<ColumnNames>(value));
        case OptionType::label:
            return accept_if(std::holds_alternative<std::string>(value) && !to_string(value).empty());
    }
    return {};
}

[[noreturn]] void throw_invalid_value(const OptionInfo& option, const OptionValue& value,
                                      std::optional<Learner> learner = {}, std::optional<Task> task = {}) {
    const std::string formatted_value = to_string(value);
    const bool depends_on_learner = learner && allowed_values(option, learner, task) != allowed_values(option);
    throw_usage_error("{} must be {}{}, not {}", format_option(option.name), allowed_values(option, learner, task),
                      depends_on_learner ? format_text(" for {}", info_of(*learner).title) : "",
                      formatted_value.empty() ? "empty" : escape_control_characters(formatted_value));
}

void validate_option(const Options& options, const OptionInfo& option, std::optional<Task> task) {
    if (!option.scores && !option.scope.covers(options.learner)) {
        std::string supported_learners;
        for (const Learner learner : option.scope.learners) {
            append_with_separator(supported_learners, " or ", info_of(learner).name);
        }
        throw_usage_error("{} does not support {}; remove it, or set {} to {}", info_of(options.learner).title,
                          format_option(option.name), format_option("learner"), supported_learners);
    }
    const OptionValue value = get_option(options, option);
    const OptionChoice* choice = find_choice(option, value);
    if (!to_stored_value(option, value) || (choice != nullptr && !choice->scope.covers(options.learner))) {
        throw_invalid_value(option, value, options.learner, task);
    }
    if (const OptionScope& scope = choice != nullptr && choice->scope.task ? choice->scope : option.scope;
        !scope.covers(options.learner, task) && !option.scores) {
        throw_usage_error("{} applies only to {}, but the task is {}; remove it, or set {}",
                          format_option(option.name, escape_control_characters(to_string(value))), name_of(*scope.task),
                          name_of(*task), format_option("task", name_of(*scope.task)));
    }
}

/// Throws if another option could make the model violate `monotonic_cst` or `min_events_leaf`.
void validate_constraints(const Options& options) {
    const bool is_monotonic = has_monotonic_constraint(options);
    if (options.rules && (is_monotonic || options.min_events_leaf > 0)) {
        throw_usage_error(
            "{} cannot be guaranteed with {}, because simplified rules cover other rows than the leaves do; remove one "
            "of them",
            format_option(is_monotonic ? "monotonic_cst" : "min_events_leaf"), format_option("rules"));
    }
    if (is_monotonic && options.missing.value_or(Missing::branch) != Missing::branch) {
        throw_usage_error("{} cannot be guaranteed with {}; set {}", format_option("monotonic_cst"),
                          format_option("missing", to_string(get_option(options, find_option("missing")))),
                          format_option("missing", "branch"));
    }
}

}  // namespace

bool OptionScope::covers(Learner learner, std::optional<Task> requested_task) const {
    return (learners.empty() || std::ranges::contains(learners, learner)) &&
           (!task || !requested_task || task == requested_task);
}

const LearnerInfo& info_of(Learner learner) {
    return *std::ranges::find(learner_table(), learner, &LearnerInfo::learner);
}

std::string_view name_of(Task task) {
    return task == Task::classification ? "classification" : "regression";
}

const OptionInfo& find_option(std::string_view name) {
    const auto match = std::ranges::find(option_table(), name, &OptionInfo::name);
    if (match == option_table().end()) {
        throw_usage_error("unknown option {}", quote_string(name));
    }
    return *match;
}

OptionValue get_option(const Options& options, const OptionInfo& option) {
    OptionValue value = option.load(options);
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        const auto choice = std::ranges::find(option.choices, *number, &OptionChoice::value);
        if (choice != option.choices.end()) {
            return std::string(choice->name);
        }
    }
    return value;
}

void set_option(Options& options, const OptionInfo& option, const OptionValue& value) {
    const std::optional<OptionValue> stored_value = to_stored_value(option, value);
    if (!stored_value) {
        throw_invalid_value(option, value);
    }
    option.store(options, *stored_value);
    if (option.type == OptionType::integer && option.load(options) != *stored_value) {
        throw_usage_error("{} must be at most {}, not {}", format_option(option.name), max_int_option,
                          to_string(value));
    }
}

bool is_default(const Options& options, const OptionInfo& option) {
    return option.load(options) == option.load({});
}

std::string allowed_values(const OptionInfo& option, std::optional<Learner> learner, std::optional<Task> task) {
    switch (option.type) {
        case OptionType::flag:
            return "true or false";
        case OptionType::integer:
            return "an integer" + format_range(option.range);
        case OptionType::number:
            return "a number" + format_range(option.range);
        case OptionType::class_weights:
            return "balanced, or a weight per class" + format_range(option.range);
        case OptionType::priors:
            return "a frequency per class" + format_range(option.range);
        case OptionType::costs:
            return "a cost per pair of true and predicted class" + format_range(option.range);
        case OptionType::column:
            return "a column name";
        case OptionType::na_values:
            return "a list of codes per column";
        case OptionType::directions:
            return "1, -1 or 0 per column";
        case OptionType::columns:
            return "a list of column names";
        case OptionType::label:
            return "a class";
        case OptionType::choice:
            break;
    }
    std::string text;
    for (const OptionChoice& choice : option.choices) {
        if (!learner || choice.scope.covers(*learner, task)) {
            append_with_separator(text, ", ", choice.name);
        }
    }
    const std::size_t last_separator = text.rfind(", ");
    return last_separator == std::string::npos ? text : text.replace(last_separator, 2, " or ");
}

std::string to_string(const OptionValue& value) {
    return std::visit(
        []<class T>(const T& alternative) {
            std::string text;
            if constexpr (std::is_same_v<T, ClassWeights> || std::is_same_v<T, MonotonicDirections>) {
                for (const auto& [name, number] : alternative) {
                    append_with_separator(text, " ", name + '=' + format_shortest(number));
                }
            } else if constexpr (std::is_same_v<T, Costs>) {
                for (const auto& [names, cost] : alternative) {
                    append_with_separator(text, " ", names.first + ':' + names.second + '=' + format_shortest(cost));
                }
            } else if constexpr (std::is_same_v<T, NaValues>) {
                for (const auto& [name, codes] : alternative) {
                    append_with_separator(text, " ", name + '=' + join_strings(codes, ","));
                }
            } else if constexpr (std::is_same_v<T, ColumnNames>) {
                text = join_strings(alternative, ",");
            } else if constexpr (std::is_same_v<T, double>) {
                text = format_shortest(alternative);
            } else if constexpr (!std::is_same_v<T, std::monostate>) {
                text = format_text("{}", alternative);
            }
            return text;
        },
        value);
}

bool has_monotonic_constraint(const Options& options) {
    return std::ranges::any_of(options.monotonic_cst, [](const auto& entry) { return entry.second != 0; });
}

void validate(const Options& options, std::optional<Task> task) {
    const LearnerInfo& learner = info_of(options.learner);
    task = task ? task : options.task;
    if (learner.only && task && learner.only != task) {
        throw_usage_error("{} supports only {}, but the task is {}; use another learner, such as {}", learner.title,
                          name_of(*learner.only), name_of(*task), format_option("learner", "cart"));
    }
    for (const OptionInfo& option : option_table()) {
        if (!is_default(options, option)) {
            validate_option(options, option, task);
        }
    }
    validate_constraints(options);
    if (options.cv == 1) {
        throw_usage_error("{} must be 0 or at least 2, not 1: a single fold leaves no training rows",
                          format_option("cv"));
    }
    const std::array decision_rules{std::pair{"threshold", options.threshold.has_value()},
                                    std::pair{"min_sensitivity", options.min_sensitivity.has_value()},
                                    std::pair{"costs", !options.costs.empty()}};
    const char* decision_rule = nullptr;
    for (const auto& [name, is_set] : decision_rules) {
        if (is_set && decision_rule != nullptr) {
            throw_usage_error("{} and {} each determine the predicted class; remove one of them",
                              format_option(decision_rule), format_option(name));
        }
        decision_rule = is_set ? name : decision_rule;
    }
    if (options.balanced && !options.class_weight.empty()) {
        throw_usage_error("{} must be either balanced or a weight per class, not both", format_option("class_weight"));
    }
}

}  // namespace clearwood

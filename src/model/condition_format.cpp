#include "model/condition_format.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "model/conditions.hpp"
#include "model/printed_cut.hpp"
#include "model/routing.hpp"

#include <array>

namespace clearwood {
namespace {

constexpr std::size_t max_short_list_size = 4;

/// The text for the non-missing values of a condition.
struct FormattedCondition {
    std::string text{};
    bool covers_unseen = false;                ///< Whether the text includes unseen levels.
    std::vector<std::size_t> break_offsets{};  ///< As in `BranchLabel`.
};

/// Example: `prefix{N, S}`.
FormattedCondition format_level_set(const std::string& prefix, const std::vector<std::int32_t>& levels,
                                    const Field& field, std::size_t max_levels, bool covers_unseen) {
    FormattedCondition set{prefix + '{', covers_unseen};
    for (std::size_t index = 0; index < levels.size() && index <= max_levels; ++index) {
        if (index > 0) {
            set.break_offsets.push_back(set.text.size() + 1);
            set.text += ", ";
        }
        set.text += index < max_levels
                        ? format_level(field.levels[levels[index]])
                        : format_text("… and {} more", format_count(static_cast<double>(levels.size() - index)));
    }
    set.text += '}';
    return set;
}

bool is_ordinal_range(const std::vector<std::int32_t>& levels, const Field& field) {
    return field.kind == Kind::ordinal && levels.size() > max_short_list_size &&
           levels.back() - levels.front() + 1 == std::ssize(levels);
}

std::string format_interval(const Condition& condition, const Field& field, const std::string& name) {
    const auto convert_cut = [&](double cut) {
        return to_printed_cut(field.is_integer ? floor_integer_cut(cut) : cut);
    };
    const PrintedCut low = convert_cut(condition.low);
    if (condition.high == infinity) {
        return format_text("{} {} {}", name, low.is_strict ? "≥" : ">", format_field_value(low.value, field));
    }
    const PrintedCut high = convert_cut(condition.high);
    const std::string text =
        format_text("{} {} {}", name, high.is_strict ? "<" : "≤", format_field_value(high.value, field));
    return condition.low == -infinity
               ? text
               : format_text("{} {} {}", format_field_value(low.value, field), low.is_strict ? "≤" : "<", text);
}

FormattedCondition format_level_condition(const Condition& condition, const Field& field, const std::string& name,
                                          std::size_t max_levels) {
    const std::vector<std::int32_t> levels = get_matching_levels(condition, field);
    if (levels.size() <= 1) {
        return {levels.empty() ? "" : format_text("{} = {}", name, format_level(field.levels[levels.front()]))};
    }
    if (condition.unseen && levels.size() == field.levels.size()) {
        return {name + " is known", true};
    }
    if (is_ordinal_range(levels, field)) {
        return {format_text("{} from {} to {}", name, format_level(field.levels[levels.front()]),
                            format_level(field.levels[levels.back()]))};
    }
    if (levels.size() > max_short_list_size && condition.unseen && 2 * levels.size() > field.levels.size()) {
        return format_level_set(name + " not in ", get_complement_levels(levels, field), field, max_levels, true);
    }
    return format_level_set(name + " in ", levels, field, max_levels, false);
}

FormattedCondition format_non_missing_condition(const Condition& condition, const Field& field, const std::string& name,
                                                std::size_t max_levels) {
    if (field.has_levels()) {
        return format_level_condition(condition, field, name, max_levels);
    }
    const bool is_bounded = condition.low > -infinity || condition.high < infinity;
    return {!condition.known ? "" : is_bounded ? format_interval(condition, field, name) : name + " is known"};
}

/// Returns the text of `condition`, and whether it is a disjunction that needs parentheses inside a conjunction.
std::pair<std::string, bool> format_clause(const Condition& condition, const Schema& schema,
                                           const ConditionFormat& format) {
    const Field& field = schema.inputs[condition.column];
    const std::string name = escape_control_characters(field.name);
    const FormattedCondition non_missing = format_non_missing_condition(condition, field, name, format.max_levels);
    const DefaultMarker marker = get_default_marker(condition, field);
    const bool is_missing_implied = !format.spells_out_defaults && !non_missing.text.empty() &&
                                    condition.missing_by_default && marker == DefaultMarker::missing_and_unseen;
    std::string special_values = condition.missing && !is_missing_implied ? "missing" : "";
    if (field.has_levels() && condition.unseen && !non_missing.covers_unseen &&
        (format.spells_out_defaults || (non_missing.text.empty() && !condition.missing))) {
        append_with_separator(special_values, " or ", "new");
    }
    const bool has_or = !non_missing.text.empty() && !special_values.empty();
    std::string text = has_or                      ? non_missing.text + " or " + special_values
                       : !non_missing.text.empty() ? non_missing.text
                       : special_values.empty()    ? "no value of " + name
                                                   : name + " is " + special_values;
    if (format.use_default_marker && marker != DefaultMarker::none) {
        text += marker == DefaultMarker::unseen ? " †" : " *";
    }
    return {std::move(text), has_or};
}

}  // namespace

std::string format_level(std::string_view level) {
    const bool is_unambiguous = !level.empty() && trim_whitespace(level) == level &&
                                level.find_first_of(",{}*") == level.npos &&
                                std::ranges::none_of(std::array{" or ", " and ", " to ", " then ", "†"},
                                                     [&](const char* keyword) { return level.contains(keyword); }) &&
                                level != "missing" && level != "new";
    return is_unambiguous ? escape_control_characters(level) : format_text("“{}”", escape_control_characters(level));
}

bool is_level_range(const Condition& condition, const Field& field) {
    if (field.kind != Kind::ordinal) {
        return false;
    }
    const std::vector<std::int32_t> levels = get_matching_levels(condition, field);
    return is_ordinal_range(levels, field) && !(condition.unseen && levels.size() == field.levels.size());
}

DefaultMarker get_default_marker(const Condition& condition, const Field& field) {
    if (condition.missing) {
        const bool is_marked = field.has_levels() ? condition.unseen : condition.missing_by_default;
        return is_marked ? DefaultMarker::missing_and_unseen : DefaultMarker::none;
    }
    if (!field.has_levels() || !condition.unseen) {
        return DefaultMarker::none;
    }
    // "is new" and "is known" include unseen levels.
    const std::size_t level_count = get_matching_levels(condition, field).size();
    return level_count == 0 || (level_count > 1 && level_count == field.levels.size()) ? DefaultMarker::none
                                                                                       : DefaultMarker::unseen;
}

std::string format_field_value(double value, const Field& field) {
    return field.kind == Kind::date ? format_date(value) : format_shortest(value);
}

std::string format_condition(const Condition& condition, const Schema& schema, const ConditionFormat& format) {
    return format_clause(condition, schema, format).first;
}

std::string format_conditions(std::span<const Condition> conditions, const Schema& schema,
                              const ConditionFormat& format) {
    return PathFormatter(schema, format)(conditions);
}

std::string PathFormatter::operator()(std::span<const Condition> conditions) {
    clauses_.resize(std::max(clauses_.size(), conditions.size()));
    std::size_t length = 0;
    for (std::size_t index = 0; index < conditions.size(); ++index) {
        Clause& clause = clauses_[index];
        if (clause.condition != conditions[index]) {
            clause.condition = conditions[index];
            std::tie(clause.text, clause.has_or) = format_clause(clause.condition, schema_, format_);
        }
        length += clause.text.size() + std::string_view("() and ").size();
    }
    std::string text;
    text.reserve(length);
    for (const Clause& clause : std::span(clauses_).first(conditions.size())) {
        append_with_separator(
            text, " and ",
            clause.has_or && conditions.size() > 1 ? std::string_view('(' + clause.text + ')') : clause.text);
    }
    return text.empty() ? "always" : std::move(text);
}

std::vector<std::string> format_member_conditions(const Member& member, const Schema& schema,
                                                  const ConditionFormat& format,
                                                  FunctionRef<bool(std::int32_t)> is_selected) {
    PathFormatter format_path(schema, format);
    std::vector<std::string> labels;
    if (const auto* tree = std::get_if<Tree>(&member)) {
        labels.resize(tree->nodes.size());
        const std::vector<std::int32_t> parents = compute_parent_indices(*tree);
        std::vector<bool> has_selected_descendant(labels.size());
        for (auto node = static_cast<std::int32_t>(labels.size()) - 1; node > 0; --node) {
            has_selected_descendant[parents[node]] =
                has_selected_descendant[parents[node]] || has_selected_descendant[node] || is_selected(node);
        }
        traverse_paths(*tree, schema, ConditionMode::with_fallback,
                       [&](std::int32_t node, std::span<const Condition> path) -> bool {
                           labels[node] = is_selected(node) ? format_path(path) : "";
                           return has_selected_descendant[node];
                       });
        return labels;
    }
    labels.emplace_back("otherwise");
    for (const Rule& rule : std::get<RuleSet>(member).rules) {
        labels.push_back(is_selected(static_cast<std::int32_t>(labels.size())) ? format_path(rule.conditions) : "");
    }
    return labels;
}

std::vector<BranchLabel> format_branch_labels(const Split& split, std::span<const Condition> path, const Schema& schema,
                                              std::size_t max_levels) {
    const Test& test = split.test;
    const bool tests_levels = schema.inputs[test.column].has_levels() && !(test.cuts.empty() && test.levels.empty());
    const auto path_condition = std::ranges::find(path, test.column, &Condition::column);
    const bool is_missing_reachable = path_condition == path.end() || path_condition->missing;
    const Field& field = schema.inputs[test.column];
    std::vector<BranchLabel> labels;
    for (Condition& condition : make_branch_conditions(split, schema, ConditionMode::test_only)) {
        condition.missing &= is_missing_reachable;
        if (tests_levels && path_condition != path.end()) {
            condition = intersect_conditions(*path_condition, condition);
        }
        labels.push_back(
            {condition, format_condition(condition, schema, {.max_levels = max_levels}),
             format_non_missing_condition(condition, field, escape_control_characters(field.name), max_levels)
                 .break_offsets});
    }
    if (split.band) {
        labels.front().text += format_text(" (soft from {})", format_field_value(split.band->low, field));
        labels.back().text += format_text(" (soft up to {})", format_field_value(split.band->high, field));
    }
    if (split.fallback != undecided && (tests_levels || (is_missing_reachable && test.missing == undecided))) {
        labels[split.fallback].text += " *";
        labels[split.fallback].is_default = true;
    }
    return labels;
}

double compute_standard_deviation(const Output& output) {
    return output.weight > 0 ? std::sqrt(output.deviance / output.weight) : blank;
}

std::string format_mean(double mean, const Output& root_output) {
    const double digit_count = std::ceil(std::log10(std::abs(mean) / compute_standard_deviation(root_output))) + 4;
    return digit_count > 15 ? format_shortest(mean)
                            : format_significant(mean, digit_count > 5 ? static_cast<int>(digit_count) : 5);
}

std::string format_regressor(const Term& term, const Schema& schema) {
    return term.levels.empty() ? escape_control_characters(schema.inputs[term.column].name)
                               : '[' + format_condition({.column = term.column, .levels = term.levels}, schema) + ']';
}

std::string format_term(const Term& term, const Schema& schema) {
    const std::string regressor = format_regressor(term, schema);
    return format_text("{} {} × {}", term.coefficient < 0 ? '-' : '+', format_shortest(std::abs(term.coefficient)),
                       regressor);
}

std::string format_bounds(const Equation& equation) {
    if (equation.low == -infinity) {
        return equation.high == infinity ? "" : "clipped to at most " + format_shortest(equation.high);
    }
    return equation.high == infinity
               ? "clipped to at least " + format_shortest(equation.low)
               : format_text("clipped to [{}, {}]", format_shortest(equation.low), format_shortest(equation.high));
}

std::string format_equation(const Equation& equation, const Schema& schema) {
    std::string text = format_shortest(equation.intercept);
    std::string fill_values;
    for (const Term& term : equation.terms) {
        text += ' ' + format_term(term, schema);
        append_with_separator(fill_values, ", ", format_shortest(term.fill));
    }
    const std::string bounds = format_bounds(equation);
    return text + (bounds.empty() ? "" : ", " + bounds) +
           (fill_values.empty() ? "" : "; if missing, in turn: " + fill_values);
}

}  // namespace clearwood

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

#include <clearwood/model_file.hpp>

#include <numeric>
#include <unordered_set>

namespace clearwood {
namespace {

/// Throws a data error unless `condition` is true. The message is formatted only on failure, but `arguments` are always
/// evaluated, so they must be cheap.
template <class... Args>
void require(bool condition, std::format_string<Args...> pattern, Args&&... arguments) {
    if (!condition) [[unlikely]] {
        throw_data_error(pattern, std::forward<Args>(arguments)...);
    }
}

/// Calls `check` and prefixes any error with its location, such as `node 3: `.
template <class Check>
void run_with_error_context(std::string_view item_name, std::size_t number, const Check& check) {
    try {
        check();
    } catch (const Error& error) {
        throw_data_error("{} {}: {}", item_name, number, error.what());
    }
}

bool is_finite(double value) {
    return std::isfinite(value);
}

bool is_finite_non_negative(double value) {
    return std::isfinite(value) && value >= 0;
}

bool is_valid_index(std::int64_t index, std::int64_t count) {
    return index >= 0 && index < count;
}

template <class T>
bool is_strictly_increasing(const std::vector<T>& values) {
    return std::ranges::adjacent_find(values, std::greater_equal{}) == values.end();
}

/// Returns true if `values` are non-negative and sum to `total`, within a relative tolerance of 1e-4.
bool is_distribution(const std::vector<double>& values, double total) {
    return std::ranges::all_of(values, is_finite_non_negative) &&
           std::abs(std::accumulate(values.begin(), values.end(), 0.0) - total) <= 1e-4 * total;
}

void validate_field(const Field& field) {
    require(is_utf8(field.name) && is_utf8(field.notation.date_format) && std::ranges::all_of(field.levels, is_utf8),
            "column name, date_format or level is not valid UTF-8");
    require(field.has_levels() || field.levels.empty(), "numeric or date column has {} levels, expected none",
            field.levels.size());
    require(field.notation.decimal == '.' || field.notation.decimal == ',',
            R"(invalid decimal mark, expected "." or ",")");
    const MissingCodes& codes = field.missing_codes;
    require(is_utf8(field.notation.unit.value_or("")) && std::ranges::all_of(codes.strings, is_utf8),
            "unit or na_values is not valid UTF-8");
    require(std::ranges::all_of(codes.numbers, is_finite), "na_numbers must be finite");
    require(codes.numbers.empty() || !codes.strings.empty(), "na_numbers requires na_values, the codes as given");
    for (const auto& [low, high] : codes.ranges) {
        require(low < high && (is_finite(low) || is_finite(high)) && !codes.strings.empty(),
                "na_ranges requires na_values, and a low or a high bound with low < high");
    }
    std::unordered_set<std::string_view> levels(field.levels.size());
    for (const std::string& level : field.levels) {
        if (!levels.insert(level).second) {
            throw_data_error("duplicate level {}", quote_string(level));
        }
    }
}

void validate_feature_names(const Schema& schema) {
    require(schema.feature_names.size() <= limits::max_columns, "feature_names has length {}, expected at most {}",
            schema.feature_names.size(), limits::max_columns);
    std::unordered_set<std::string_view> names;
    auto next_input = schema.inputs.begin();
    for (const std::string& name : schema.feature_names) {
        require(is_utf8(name) && names.insert(name).second, "feature_names must be distinct and valid UTF-8");
        next_input += next_input != schema.inputs.end() && next_input->name == name ? 1 : 0;
    }
    require(names.empty() || next_input == schema.inputs.end(), "feature_names must list every input, in order");
}

void validate_schema(const Schema& schema) {
    require(schema.inputs.size() <= limits::max_columns, "model has {} inputs, expected at most {}",
            schema.inputs.size(), limits::max_columns);
    require(schema.classes() <= limits::max_classes, "target has {} classes, expected at most {}", schema.classes(),
            limits::max_classes);
    std::unordered_set<std::string_view> names;
    for (const Field& field : schema.inputs) {
        run_with_error_context("input", names.size() + 1, [&] {
            validate_field(field);
            if (!names.insert(field.name).second) {
                throw_data_error("duplicate column name {}", quote_string(field.name));
            }
        });
    }
    validate_feature_names(schema);
    validate_field(schema.target);
    require(is_utf8(schema.label_type), "label_type is not valid UTF-8");
    require(is_utf8(schema.weight_column) && is_utf8(schema.group_column) && is_utf8(schema.time_column),
            "the name of the weight, group or time column is not valid UTF-8");
    require(!schema.classifies() || schema.classes() > 0, "target has no classes, expected at least 1");
}

/// Validates `column` and `levels` as indices in `schema`, and returns the column's field.
const Field& get_checked_field(std::int32_t column, const std::vector<std::int32_t>& levels, const Schema& schema) {
    require(is_valid_index(column, std::ssize(schema.inputs)), "column index {} is out of range for {} inputs", column,
            schema.inputs.size());
    const Field& field = schema.inputs[column];
    require(is_strictly_increasing(levels), "levels are duplicated or not in the column's order");
    require(levels.empty() || (levels.front() >= 0 && levels.back() < std::ssize(field.levels)),
            "a level index is out of range for a column with {} levels", field.levels.size());
    return field;
}

void validate_test(const Test& test, std::int32_t arity, const Schema& schema) {
    const Field& field = get_checked_field(test.column, test.levels, schema);
    require(std::ranges::all_of(test.cuts, is_finite) && is_strictly_increasing(test.cuts),
            "cuts must be finite and strictly ascending");
    require(test.cuts.empty() || (test.levels.empty() && field.kind != Kind::categorical),
            "a test with cuts must have no levels and must not be on a categorical column");
    const auto outcome_count = test.levels.empty() ? std::ssize(test.cuts) + 1 : std::ssize(test.levels);
    require(test.branches.empty() ? outcome_count <= arity : std::ssize(test.branches) == outcome_count,
            "test has {} branches, expected {} (one per level or interval)",
            test.branches.empty() ? arity : std::ssize(test.branches), outcome_count);
    const auto is_valid_branch = [&](std::int32_t branch) { return is_valid_index(branch, arity); };
    require(std::ranges::all_of(test.branches, is_valid_branch) &&
                (test.missing == undecided || is_valid_branch(test.missing)),
            "a branch index is out of range for arity={}", arity);
    if (test.cuts.size() > 1) {
        std::vector<std::int32_t> runs = test.branches;
        runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
        std::ranges::sort(runs);
        require(is_strictly_increasing(runs), "the intervals of a branch must be adjacent");
    }
}

void validate_split(const Split& split, const Schema& schema) {
    validate_test(split.test, split.arity, schema);
    require(split.fallback == undecided || is_valid_index(split.fallback, split.arity),
            "fallback={} is out of range for arity={}", split.fallback, split.arity);
    require(is_finite(split.gain), "gain={:g}, expected a finite value", split.gain);
    if (const auto& band = split.band) {
        const Test& test = split.test;
        require(test.cuts.size() == 1 && test.branches.empty() && split.arity == 2 &&
                    !schema.inputs[test.column].has_levels(),
                "band requires a binary split with one cut on a numeric or date column");
        require(is_finite(band->high - band->low) && band->low <= test.cuts[0] && test.cuts[0] <= band->high,
                "band has low={:g}, high={:g}; expected a finite interval that contains the cut {:g}", band->low,
                band->high, test.cuts[0]);
    }
    for (const Surrogate& surrogate : split.surrogates) {
        validate_test(surrogate.test, split.arity, schema);
        require(is_finite(surrogate.agreement) && is_finite(surrogate.adjusted),
                "surrogate has agreement={:g}, adjusted={:g}; expected finite values", surrogate.agreement,
                surrogate.adjusted);
    }
}

void validate_equation(const Equation& equation, const Schema& schema) {
    require(!schema.classifies(), "a classification model must not have an equation");
    require(is_finite(equation.intercept), "intercept={:g}, expected a finite value", equation.intercept);
    require(equation.low <= equation.high && equation.low < infinity && equation.high > -infinity,
            "equation has invalid bounds: low={:g}, high={:g}; expected low <= high, with a finite value in range",
            equation.low, equation.high);
    for (const Term& term : equation.terms) {
        require(get_checked_field(term.column, term.levels, schema).has_levels() != term.levels.empty(),
                "a term on a categorical or ordinal column must list at least one level");
        require(is_finite(term.coefficient) && is_finite(term.fill) && is_finite(term.explained),
                "term has coefficient={:g}, fill={:g}, explained={:g}; expected finite values", term.coefficient,
                term.fill, term.explained);
    }
}

void validate_output(const Output& output, const Schema& schema) {
    const std::size_t class_count = schema.classes();
    require(is_finite_non_negative(output.weight), "weight={:g}, expected a finite value >= 0", output.weight);
    // The limit keeps the difference of two means finite.
    require(std::abs(output.mean) <= 1e300, "mean={:g}, expected a value within ±1e300", output.mean);
    require(output.deviance >= 0, "deviance={:g}, expected a value >= 0", output.deviance);
    require(output.counts.size() == class_count, "counts has length {}, expected {} (one per class)",
            output.counts.size(), class_count);
    require(output.probabilities.empty() || output.probabilities.size() == class_count,
            "probabilities has length {}, expected {} (one per class)", output.probabilities.size(), class_count);
    if (schema.classifies()) {
        require(std::ranges::all_of(output.counts, is_finite_non_negative), "counts must be finite and >= 0");
        if (output.probabilities.empty()) {
            require(output.weight > 0 && is_distribution(output.counts, output.weight),
                    "weight={:g}, expected a positive value equal to the sum of counts", output.weight);
        } else {
            require(is_distribution(output.probabilities, 1), "probabilities must be >= 0 and sum to 1");
        }
    }
}

void validate_member(const Tree& tree, const Schema& schema) {
    require(!tree.nodes.empty(), "tree has no nodes, expected at least 1");
    std::vector<bool> is_reachable(tree.nodes.size());
    is_reachable.front() = true;
    for (std::int32_t index = 0; index < std::ssize(tree.nodes); ++index) {
        run_with_error_context("node", index, [&] {
            const Node& node = tree.nodes[index];
            require(is_reachable[index], "unreachable from the root");
            validate_output(node.output, schema);
            if (node.equation >= 0) {
                require(node.equation < std::ssize(tree.equations),
                        "equation index {} is out of range for {} equations", node.equation, tree.equations.size());
                validate_equation(tree.equations[node.equation], schema);
            }
            if (node.is_leaf()) {
                return;
            }
            require(node.split < std::ssize(tree.splits), "split index {} is out of range for {} splits", node.split,
                    tree.splits.size());
            const Split& split = tree.split_of(node);
            require(split.arity >= 1, "arity={}, expected at least 1", split.arity);
            require(node.first_child > index,
                    "first_child={}, expected an index greater than {} (children follow their parent)",
                    node.first_child, index);
            require(split.arity <= std::ssize(tree.nodes) - node.first_child,
                    "first_child={} with arity={} is out of range for {} nodes", node.first_child, split.arity,
                    tree.nodes.size());
            validate_split(split, schema);
            for (std::int32_t child = node.first_child; child < node.first_child + split.arity; ++child) {
                require(!is_reachable[child], "child node {} already has another parent", child);
                is_reachable[child] = true;
            }
        });
    }
}

void validate_rule(const Rule& rule, const Schema& schema) {
    for (const Condition& condition : rule.conditions) {
        const Field& field = get_checked_field(condition.column, condition.levels, schema);
        require(condition.low < condition.high,
                "condition has invalid bounds: above={:g}, at_most={:g}; expected above < at_most", condition.low,
                condition.high);
        require((condition.low == -infinity && condition.high == infinity) ||
                    (condition.levels.empty() && field.kind != Kind::categorical),
                "a condition with bounds must have no levels and must not be on a categorical column");
    }
    validate_output(rule.output, schema);
    require(!schema.classifies() || is_valid_index(rule.label, std::ssize(schema.target.levels)),
            "class index {} is out of range for {} classes", rule.label, schema.target.levels.size());
    require(rule.vote >= 0 && rule.vote <= 1, "vote={:g}, expected a value from 0 to 1", rule.vote);
    if (rule.equation) {
        validate_equation(*rule.equation, schema);
    }
}

void validate_member(const RuleSet& rule_set, const Schema& schema) {
    require(rule_set.overall.weight > 0, "overall.weight={:g}, expected a positive value", rule_set.overall.weight);
    validate_output(rule_set.overall, schema);
    require(rule_set.otherwise.conditions.empty(), "default rule has {} conditions, expected none",
            rule_set.otherwise.conditions.size());
    run_with_error_context("rule", 0, [&] { validate_rule(rule_set.otherwise, schema); });
    const bool is_voting = rule_set.combine == RuleSet::Combine::all && schema.classifies();
    for (std::size_t index = 0; index < rule_set.rules.size(); ++index) {
        run_with_error_context("rule", index + 1, [&] {
            validate_rule(rule_set.rules[index], schema);
            require(!is_voting || rule_set.rules[index].vote > 0,
                    R"(vote=0, expected a positive value when combine is "all")");
        });
    }
}

}  // namespace

void validate(const Model& model) {
    validate_schema(model.schema);
    const std::size_t class_count = model.schema.classes();
    require(model.costs.empty() || model.costs.size() == class_count * class_count,
            "costs has length {}, expected {} (one per pair of classes)", model.costs.size(),
            class_count * class_count);
    require(std::ranges::all_of(model.costs, is_finite_non_negative), "costs must be finite and >= 0");
    if (const std::optional<DecisionThreshold>& threshold = model.threshold) {
        require(model.costs.empty(), "a model has either costs or a threshold, not both");
        require(class_count >= 2 && is_valid_index(threshold->label, std::ssize(model.schema.target.levels)),
                "threshold has class index {}, expected one of at least 2 classes; the model has {}", threshold->label,
                class_count);
        require(threshold->probability >= 0 && threshold->probability <= 1,
                "threshold has probability={:g}, expected a value from 0 to 1", threshold->probability);
    }
    for (std::size_t index = 0; index < model.edits.size(); ++index) {
        const std::string& edit = model.edits[index];
        require(is_utf8(edit) && std::ranges::none_of(edit, [](unsigned char byte) { return byte < ' '; }),
                "edit {} is not one line of valid UTF-8 without control characters", index + 1);
    }
    require(!model.members.empty(), "model has no members, expected at least one tree or rule set");
    for (std::size_t index = 0; index < model.members.size(); ++index) {
        run_with_error_context("member", index + 1, [&] {
            std::visit([&](const auto& member) { validate_member(member, model.schema); }, model.members[index]);
        });
    }
}

}  // namespace clearwood

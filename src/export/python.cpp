#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "export/class_labels.hpp"
#include "export/formats.hpp"
#include "export/function_writer.hpp"
#include "export/missing_values.hpp"
#include "export/python_runtime.hpp"
#include "model/leaf_prediction.hpp"
#include "model/level_aliases.hpp"

#include <iterator>
#include <ranges>

namespace clearwood {
namespace {

std::string format_python_string(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        escaped.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    }
    return '"' + escape_control_characters(escaped) + '"';  // These escape sequences are valid in Python.
}

class PythonWriter : public FunctionWriter {
public:
    PythonWriter(const Schema& schema, const std::vector<std::string>& class_literals)
        : FunctionWriter(schema, class_literals, {" and ", " or ", "True", "False"},
                         {.begin_function = "def _{}(row):",
                          .end_function = "\n\n",
                          .begin_if = "if {}:",
                          .end_if = "",
                          .return_leaf = "return {}",
                          .tail_call = "return _{}",
                          .begin_weighted_branches = "branches = []",
                          .weighted_branch = "branches.append(({}, _{}))",
                          .begin_votes = "branches = []",
                          .vote = "branches.append(({}, {}))",
                          .end_weighted_branches = "return WeightedBranches({}, branches)",
                          .end_votes = "if branches:\n    return WeightedBranches(branches[0][1].number, branches)"}) {}

private:
    std::string format_numeric_column(std::int32_t column) override {
        return "row[" + format_python_string(schema_.inputs[column].name) + ']';
    }

    std::string format_comparison(const Predicate& predicate) override {
        using enum Predicate::Op;
        const Field& field = schema_.inputs[predicate.column];
        const std::string value = format_numeric_column(predicate.column);
        if (predicate.op == missing || predicate.op == not_missing) {
            const std::string_view negation = predicate.op == not_missing ? "not " : "";
            return field.has_levels() ? format_text("{} is {}None", value, negation)
                                      : format_text("{}isnan({})", negation, value);
        }
        if (predicate.op == less_equal || predicate.op == greater) {
            const auto [comparator, bound] = get_comparison(predicate);
            return format_text("{} {} {}", value, comparator, format_number(bound));
        }
        std::vector<std::string> levels = get_level_names(predicate);
        std::ranges::transform(levels, levels.begin(), format_python_string);
        if (predicate.op == not_in) {
            return format_text("{} not in {{{}, None}}", value, join_strings(levels));
        }
        return levels.size() == 1 ? value + " == " + levels.front()
                                  : format_text("{} in {{{}}}", value, join_strings(levels));
    }

    [[nodiscard]] std::string format_conditional(const std::string& condition, const std::string& true_value,
                                                 const std::string& false_value) const override {
        return format_text("({} if {} else {})", true_value, condition, false_value);
    }

    std::string format_clip(const std::string& value, double low, double high) override {
        return format_text("min(max({}, {}), {})", value, format_number(low), format_number(high));
    }

    std::string format_leaf(std::int32_t leaf_index, const IrNode& leaf, const std::string& values) override {
        return format_text("Leaf({}, {}, [{}])", leaf_index,
                           class_literals_.empty() ? "None" : class_literals_[leaf.label], values);
    }
};

/// Formats the function that converts a value of `field` and applies its missing-value codes.
std::string format_python_converter(const Field& field) {
    std::string converter = field.kind == Kind::date ? "_to_seconds" : "_to_number";
    std::vector<std::string> codes;
    if (field.has_levels()) {
        std::ranges::transform(list_missing_levels(field.missing_codes), std::back_inserter(codes),
                               format_python_string);
        std::vector<std::string> levels = codes;  // As a level, the code "9" also matches the value 9.0.
        std::ranges::transform(field.levels, std::back_inserter(levels), format_python_string);
        std::vector<std::string> aliases;
        for (const auto& [alias, level] : find_level_aliases(field.levels)) {
            aliases.push_back(format_python_string(alias) + ": " + format_python_string(field.levels[level]));
        }
        converter = format_text("_make_level_converter([{}], {{{}}})", join_strings(levels), join_strings(aliases));
    } else {
        std::ranges::transform(list_missing_numbers(field.missing_codes), std::back_inserter(codes), format_shortest);
        for (const auto& [low, high] : field.missing_codes.ranges) {
            converter = format_text("_mask_range({}, {}, {})", converter, format_shortest(low), format_shortest(high));
        }
    }
    return codes.empty() ? converter : format_text("_mask_codes({}, {})", converter, join_strings(codes));
}

std::string format_python_inputs(const Model& model) {
    std::string entries;
    for (const std::int32_t column : get_used_input_indices(model)) {
        const Field& field = model.schema.inputs[column];
        entries += format_text("    {}: {},\n", format_python_string(field.name), format_python_converter(field));
    }
    return entries;
}

std::string format_python_costs(const Model& model) {
    std::vector<std::string> rows;
    for (const auto costs : std::views::chunk(model.costs, std::max(std::ssize(model.schema.target.levels), 1Z))) {
        rows.push_back('[' + join_strings({std::from_range, std::views::transform(costs, format_shortest)}) + ']');
    }
    return join_strings(rows);
}

}  // namespace

std::string to_python(const Model& model, const ExportOptions& options) {
    std::vector<std::string> class_literals;
    class_literals.reserve(model.schema.target.levels.size());
    for (const std::string& label : model.schema.target.levels) {
        class_literals.push_back(options.integer_labels ? std::to_string(parse_integer_label(label))
                                                        : format_python_string(label));
    }
    std::string code(python_runtime::preamble);
    code += format_text(
        "TARGET = {}\nCLASSES = [{}]\nMODEL_CLASSES = [{}]  # The order of leaf values, COSTS and tie-breaking.\n"
        "INPUTS = {{\n{}}}\nCOSTS = [{}]  # Indexed by true class, then predicted class.\n"
        "THRESHOLD = {}  # The event class's index in MODEL_CLASSES, and the minimum probability that predicts it.\n"
        "SOFT_VOTING = {}\nTIE_TOLERANCE = {}\nMIN_VOTE = {}\n\n\n",
        format_python_string(model.schema.target.name),
        join_strings(permute_values(class_literals, compute_class_order(model.schema))), join_strings(class_literals),
        format_python_inputs(model), format_python_costs(model),
        model.threshold
            ? format_text("({}, {})", model.threshold->label, format_shortest(compute_cutoff(*model.threshold)))
            : "None",
        has_soft_voting(model) ? "True" : "False", format_shortest(compute_tie_tolerance(model.costs)),
        format_shortest(min_vote));
    PythonWriter writer(model.schema, class_literals);
    std::vector<std::string> entry_points;
    for (const Member& member : model.members) {
        code += writer.format_functions(lower_to_ir(member, model), entry_points.size());
        entry_points.push_back('_' + FunctionWriter::make_entry_point_name(entry_points.size()));
    }
    return code + format_text("MEMBERS = [{}]\n\n\n{}{}", join_strings(entry_points),
                              python_runtime::prediction_functions,
                              class_literals.empty() ? "" : python_runtime::predict_proba_function);
}

}  // namespace clearwood

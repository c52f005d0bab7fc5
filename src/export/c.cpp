#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "export/c_runtime.hpp"
#include "export/class_labels.hpp"
#include "export/formats.hpp"
#include "export/function_writer.hpp"
#include "export/missing_values.hpp"
#include "model/leaf_prediction.hpp"

#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace clearwood {
namespace {

using namespace c_runtime;

std::string format_c_string(std::string_view text) {
    if (text.contains('\0')) {
        throw_usage_error("cannot export to C: the name or level {} contains a NUL character; rename it and retrain",
                          quote_string(text));
    }
    const bool is_printable = escape_control_characters(text) == text;
    std::string escaped = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (!is_printable && (byte < 0x20 || byte >= 0x7f)) {
            escaped += format_text("\\{:03o}", byte);
        } else {  // A second question mark is escaped because `??` may start a trigraph.
            escaped.append(c == '"' || c == '\\' || (c == '?' && escaped.back() == '?') ? 1 : 0, '\\') += c;
        }
    }
    return escaped + '"';
}

/// Keeps the ASCII letters and digits of `text`, and replaces each inner run of other bytes with one underscore.
std::string make_c_identifier(std::string_view text) {
    std::string name;
    for (const char c : text) {
        if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
            name += c;
        } else if (!name.empty() && name.back() != '_') {
            name += '_';
        }
    }
    return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

class CWriter : public FunctionWriter {
public:
    CWriter(const Model& model, const std::vector<std::string>& class_literals, const std::string& prefix)
        : FunctionWriter(model.schema, class_literals, {" && ", " || ", "1", "0"},
                         make_templates(prefix, model.schema.classifies())),
          prefix_(prefix) {
        std::set<std::string> used_names;
        for (const std::int32_t column : get_used_input_indices(model)) {
            // The prefix prevents collisions with C keywords and macros.
            std::string name = "in_" + make_c_identifier(schema_.inputs[column].name);
            while (!used_names.insert(name).second) {
                name += format_text("_{}", column + 1);
            }
            field_names_[column] = name;
        }
    }

    [[nodiscard]] std::string format_row_fields() const {
        std::string declarations;
        for (const auto& [column, name] : field_names_) {
            const Field& field = schema_.inputs[column];
            declarations += format_text("    {}{};  // {}\n", field.has_levels() ? "const char *" : "double ", name,
                                        format_c_string(field.name));
        }
        return declarations.empty() ? "    char unused;\n" : declarations;
    }

    /// Formats the statements that replace the missing-value codes in `row`; an empty string if there are none.
    [[nodiscard]] std::string format_missing_code_statements() const {
        std::string statements;
        for (const auto& [column, name] : field_names_) {
            const Field& field = schema_.inputs[column];
            if (field.has_levels()) {
                for (const std::string& code : list_missing_levels(field.missing_codes)) {
                    statements += format_text("    if ({0}_IS(row->{1}, {2})) masked.{1} = NULL;\n", prefix_, name,
                                              format_c_string(code));
                }
            } else {
                for (const double code : list_missing_numbers(field.missing_codes)) {
                    statements +=
                        format_text("    if (row->{0} == {1}) masked.{0} = NAN;\n", name, format_number(code));
                }
                for (const auto& [low, high] : field.missing_codes.ranges) {
                    statements += format_text("    if (row->{0} >= {1} && row->{0} <= {2}) masked.{0} = NAN;\n", name,
                                              format_number(low), format_number(high));
                }
            }
        }
        return statements.empty() ? "" : format_text(missing_code_statements, prefix_, statements);
    }

    /// Formats the level sets and functions that earlier calls to `format_member` referenced.
    [[nodiscard]] std::string format_dependencies() const {
        return (level_set_ids_.empty() ? "" : format_text(set_membership_function, prefix_, level_set_definitions_)) +
               (uses_clip_function_ ? format_text(clip_function, prefix_) : "");
    }

    /// Formats the routing functions, the equation functions and the leaf table of `ir_member`.
    std::string format_member(const IrMember& ir_member, std::size_t member_index) {
        entry_point_name_ = prefix_ + '_' + make_entry_point_name(member_index);
        // C++ has no array designators, so the table also has a row for each internal node.
        leaf_table_rows_.assign(ir_member.nodes.size(), "{0, {0}, NULL},");
        const std::string routing_functions = format_functions(ir_member, member_index);
        return format_text("{}{}static const {}_Output {}_leaves[] = {{\n    {}\n}};\n\n", routing_functions,
                           std::exchange(equation_functions_, {}), prefix_, entry_point_name_,
                           join_strings(leaf_table_rows_, "\n    "));
    }

    [[nodiscard]] std::string format_number(double value) const override {
        return std::isinf(value) ? (value < 0 ? "-HUGE_VAL" : "HUGE_VAL") : format_shortest(value);
    }

private:
    static StatementTemplates make_templates(const std::string& prefix, bool is_classification) {
        const std::string add_leaf = prefix + "_add_leaf(row, sums, ";
        return {.begin_function = "static int " + prefix + "_{}(const " + prefix + "_row *row, " + prefix +
                                  "_Sums *sums, double weight) {{\n    (void)row, (void)sums, (void)weight;",
                .end_function = "}\n\n",
                .begin_if = "if ({}) {{",
                .end_if = "}}",
                .return_leaf = is_classification ? "return {};  // {}" : "return {};",
                .tail_call = "return " + prefix + "_{}(row, sums, weight);",
                .begin_weighted_branches = "if (sums->leaf_index < 0) sums->leaf_index = {};",
                .weighted_branch = add_leaf + "weight * {0}, " + prefix + "_{1}(row, sums, weight * {0}));",
                .begin_votes = "",
                .vote = add_leaf + (is_classification ? "{}, {});  // {}" : "{}, {});"),
                .end_weighted_branches = "return -1;",
                .end_votes = "if (sums->leaf_count > 0) return -1;"};
    }

    std::string format_numeric_column(std::int32_t column) override { return "row->" + field_names_.at(column); }

    std::string format_membership_test(const Predicate& predicate, const std::string& value) {
        std::vector<std::string> levels = get_level_names(predicate);
        std::ranges::sort(levels);
        std::ranges::transform(levels, levels.begin(), format_c_string);
        if (levels.size() == 1) {
            return format_text("{}_IS({}, {})", prefix_, value, levels.front());
        }
        const auto [level_set, is_new] = level_set_ids_.emplace(join_strings(levels), level_set_ids_.size() + 1);
        if (is_new) {
            level_set_definitions_ += format_text("static const char *const {}_set_{}[] = {{{}}};\n", prefix_,
                                                  level_set->second, level_set->first);
        }
        return format_text("{0}_IN({1}, {0}_set_{2})", prefix_, value, level_set->second);
    }

    std::string format_comparison(const Predicate& predicate) override {
        using enum Predicate::Op;
        const std::string value = format_numeric_column(predicate.column);
        if (predicate.op == missing || predicate.op == not_missing) {
            return format_text("{}{}({})", predicate.op == not_missing ? "!" : "",
                               schema_.inputs[predicate.column].has_levels() ? prefix_ + "_MISSING" : "isnan", value);
        }
        if (predicate.op == less_equal || predicate.op == greater) {
            const auto [comparator, bound] = get_comparison(predicate);
            return format_text("{} {} {}", value, comparator, format_number(bound));
        }
        return predicate.op == in
                   ? format_membership_test(predicate, value)
                   : format_text("!({}_MISSING({}) || {})", prefix_, value, format_membership_test(predicate, value));
    }

    [[nodiscard]] std::string format_conditional(const std::string& condition, const std::string& true_value,
                                                 const std::string& false_value) const override {
        return format_text("({} ? {} : {})", condition, true_value, false_value);
    }

    std::string format_clip(const std::string& value, double low, double high) override {
        uses_clip_function_ = true;
        return format_text("{}_clip({}, {}, {})", prefix_, value, format_number(low), format_number(high));
    }

    std::string format_leaf(std::int32_t leaf_index, const IrNode& leaf, const std::string& values) override {
        if (leaf.equation == nullptr) {
            leaf_table_rows_[leaf_index] = format_text("{{{}, {{{}}}, NULL}},  // {}", leaf.label, values, leaf_index);
        } else {
            const std::string name = format_text("{}_equation_{}", entry_point_name_, leaf_index);
            equation_functions_ +=
                format_text("static double {}(const {}_row *row) {{\n    (void)row;\n    return {};\n}}\n\n", name,
                            prefix_, values);
            leaf_table_rows_[leaf_index] = format_text("{{0, {{0}}, {}}},", name);
        }
        return std::to_string(leaf_index);
    }

    std::string prefix_;
    std::string entry_point_name_;
    std::string equation_functions_;
    std::vector<std::string> leaf_table_rows_;
    std::map<std::int32_t, std::string> field_names_;
    std::map<std::string, std::size_t> level_set_ids_;
    std::string level_set_definitions_;
    bool uses_clip_function_ = false;
};

/// Formats the C statements that compute `scores` from the generated variable `probabilities`.
std::string format_score_statements(const Model& model, const std::string& prefix) {
    if (model.costs.empty()) {
        return "    const double *scores = probabilities;\n";
    }
    return format_text(expected_cost_statements, prefix,
                       join_strings({std::from_range, std::views::transform(model.costs, format_shortest)}));
}

std::string format_classification_functions(const Model& model, const std::vector<std::string>& class_literals,
                                            const std::string& prefix) {
    const std::vector<std::int64_t> order = compute_class_order(model.schema);
    std::vector<std::string> class_indices(order.size());
    for (std::size_t index = 0; index < order.size(); ++index) {
        class_indices[order[index]] = std::to_string(index);
    }
    return format_text(classification_functions, prefix, join_strings(permute_values(class_literals, order)),
                       format_score_statements(model, prefix),
                       has_soft_voting(model) ? format_text(soft_vote_statement, prefix)
                                              : format_text(hard_vote_statement, format_shortest(min_vote)),
                       format_shortest(compute_tie_tolerance(model.costs)), join_strings(class_indices),
                       model.threshold ? format_text(threshold_statements, prefix, model.threshold->label,
                                                     format_shortest(compute_cutoff(*model.threshold)))
                                       : "");
}

}  // namespace

std::string to_c(const Model& model, const ExportOptions& options) {
    const std::string& prefix = options.prefix;
    if (prefix.empty() || make_c_identifier(prefix) != prefix || prefix.front() <= '9') {
        throw_usage_error(
            "{} is {}, expected a C identifier: a letter followed by letters, digits and single underscores, with no "
            "trailing underscore",
            format_option("prefix"), quote_string(prefix));
    }
    std::vector<std::string> class_literals(model.schema.classes());
    std::ranges::transform(model.schema.target.levels, class_literals.begin(), format_c_string);
    CWriter writer(model, class_literals, prefix);
    std::string functions;
    std::vector<std::string> member_entries;
    for (const Member& member : model.members) {
        functions += writer.format_member(lower_to_ir(member, model), member_entries.size());
        member_entries.push_back(format_text("{{{0}_{1}, {0}_{1}_leaves}}", prefix,
                                             FunctionWriter::make_entry_point_name(member_entries.size())));
    }
    const bool is_regression = class_literals.empty();
    const std::string declarations = is_regression ? format_text("double {0}_predict(const {0}_row *row);\n", prefix)
                                                   : format_text(class_declarations, prefix, class_literals.size());
    return format_text(preamble, prefix, writer.format_row_fields(), declarations,
                       is_regression ? 1 : class_literals.size()) +
           writer.format_dependencies() + functions +
           format_text(member_prediction_functions, prefix, join_strings(member_entries),
                       writer.format_missing_code_statements()) +
           (is_regression ? format_text(regression_functions, prefix)
                          : format_classification_functions(model, class_literals, prefix)) +
           "\n#endif\n";
}

}  // namespace clearwood

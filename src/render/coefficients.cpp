#include "core/csv_field.hpp"
#include "core/errors.hpp"
#include "core/json_writer.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "model/condition_format.hpp"
#include "model/leaf_prediction.hpp"

#include <clearwood/coefficients.hpp>
#include <clearwood/describe.hpp>

#include <array>
#include <iterator>
#include <ranges>
#include <variant>

namespace clearwood {
namespace {

constexpr std::array coefficient_column_names{"member", "equation", "term",       "coefficient", "if_missing",   "low",
                                              "high",   "combine",  "conditions", "levels",      "missing_codes"};

/// A cell is empty if it is a non-finite number or an empty string.
using CoefficientRow = std::array<std::variant<double, std::string>, coefficient_column_names.size()>;

std::vector<std::string> format_input_levels(const Field& field) {
    std::vector<std::string> levels;
    std::ranges::transform(field.levels, std::back_inserter(levels), format_level);
    return levels;
}

std::vector<std::string> format_input_missing_codes(const Field& field) {
    std::vector<std::string> codes;
    if (field.has_levels()) {
        std::ranges::transform(field.missing_codes.strings, std::back_inserter(codes), format_level);
    } else {
        std::ranges::transform(field.missing_codes.numbers, std::back_inserter(codes),
                               [&](double code) { return format_field_value(code, field); });
        for (const auto& [low, high] : field.missing_codes.ranges) {
            codes.push_back(format_field_value(low, field) + " thru " + format_field_value(high, field));
        }
    }
    return codes;
}

/// Formats `a in {1, 2}; b in {3}` from the values that `format_values` returns for each input that `model` uses.
std::string format_input_values(const Model& model, std::vector<std::string> (*format_values)(const Field&)) {
    std::string text;
    for (const auto& [field, is_used] : std::views::zip(model.schema.inputs, used_columns(model))) {
        if (const std::vector<std::string> values = format_values(field); is_used && !values.empty()) {
            append_with_separator(
                text, "; ", format_text("{} in {{{}}}", escape_control_characters(field.name), join_strings(values)));
        }
    }
    return text;
}

std::vector<CoefficientRow> make_coefficient_rows(const Model& model) {
    std::vector<CoefficientRow> rows;
    for (const Coefficient& row : coefficients(model)) {
        rows.push_back({static_cast<double>(row.member), static_cast<double>(row.equation), row.term, row.coefficient,
                        row.if_missing, row.low, row.high, row.combine == RuleSet::Combine::all ? "all" : "first",
                        row.conditions, rows.empty() ? format_input_values(model, format_input_levels) : "",
                        rows.empty() ? format_input_values(model, format_input_missing_codes) : ""});
    }
    return rows;
}

}  // namespace

std::vector<Coefficient> coefficients(const Model& model) {
    std::vector<Coefficient> table;
    bool has_equation = false;
    for (std::int32_t member_number = 1; member_number <= std::ssize(model.members); ++member_number) {
        const Member& member = model.members[member_number - 1];
        const auto* tree = std::get_if<Tree>(&member);
        const auto combine = tree != nullptr ? RuleSet::Combine::first : std::get<RuleSet>(member).combine;
        const auto has_prediction = [&](std::int32_t number) {
            return tree == nullptr || tree->nodes[number].is_leaf();
        };
        const std::vector<std::string> conditions =
            format_member_conditions(member, model.schema, {.spells_out_defaults = true}, has_prediction);
        for (std::size_t index = 0; index < conditions.size(); ++index) {
            // The default rule, number 0, comes last.
            const auto number = static_cast<std::int32_t>(tree != nullptr ? index : (index + 1) % conditions.size());
            if (!has_prediction(number)) {
                continue;
            }
            const OutputView view = get_output_view(member, number, model);
            has_equation |= view.equation != nullptr;
            const Equation equation =
                view.equation != nullptr ? *view.equation : Equation{.intercept = view.output.mean};
            // With the keyword, `-1 < x ≤ 2` needs no escape for spreadsheets.
            const std::string clause = (tree == nullptr && number == 0 ? "" : "if ") + conditions[number];
            const auto add_term = [&](std::string term, double coefficient, double fill) {
                table.push_back({member_number, number, std::move(term), coefficient, fill, equation.low, equation.high,
                                 combine, clause});
            };
            add_term("(intercept)", equation.intercept, blank);
            for (const Term& term : equation.terms) {
                add_term(format_regressor(term, model.schema), term.coefficient, term.fill);
            }
        }
    }
    if (!has_equation) {
        throw_usage_error("the model has no equations, so it has no coefficients; train with {} to fit linear models",
                          format_option("learner", "m5"));
    }
    return table;
}

std::string coefficients_to_csv(const Model& model, bool raw) {
    std::string csv = join_strings({coefficient_column_names.begin(), coefficient_column_names.end()}, ",") + '\n';
    for (const CoefficientRow& row : make_coefficient_rows(model)) {
        for (const auto& cell : row) {
            if (const auto* text = std::get_if<std::string>(&cell)) {
                csv += format_csv_field(*text, raw);
            } else if (std::isfinite(std::get<double>(cell))) {
                append_shortest(csv, std::get<double>(cell));
            }
            csv += &cell == &row.back() ? '\n' : ',';
        }
    }
    return csv;
}

std::string coefficients_to_json(const Model& model) {
    JsonWriter json;
    json.write_multiline_array(make_coefficient_rows(model), [&](const CoefficientRow& row) {
        json.open('{');
        for (const auto& [name, cell] : std::views::zip(coefficient_column_names, row)) {
            json.write_key(name);
            if (const auto* text = std::get_if<std::string>(&cell)) {
                text->empty() ? json.write_literal("null") : json.write_string(*text);
            } else {
                json.write_number(std::isfinite(std::get<double>(cell)) ? std::get<double>(cell) : blank);
            }
        }
        json.close('}');
    });
    return json.finish();
}

}  // namespace clearwood

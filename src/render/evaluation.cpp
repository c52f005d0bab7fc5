#include "core/csv_field.hpp"
#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "evaluate/metric_table.hpp"
#include "model/condition_format.hpp"
#include "model/output_statistics.hpp"
#include "render/campaign.hpp"
#include "render/footnotes.hpp"
#include "render/json_members.hpp"
#include "render/model_title.hpp"

#include <clearwood/evaluate.hpp>

#include <array>
#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t max_confusion_classes = 30;
constexpr std::size_t max_gains_levels = 6;

bool is_tree_model(const Model& model) {
    return std::holds_alternative<Tree>(model.members.front());
}

/// Returns an empty string if `value` is NaN.
template <class FormatValue>
std::string format_optional(double value, const FormatValue& format_value) {
    return std::isnan(value) ? "" : format_value(value);
}

std::string format_class_scores(const Evaluation& evaluation) {
    const std::size_t class_count = evaluation.classes.size();
    const std::size_t visible_count = class_count <= max_confusion_classes ? class_count : 0;
    TextTable table{{visible_count > 0 ? "true \\ predicted" : "class"}};
    std::copy_n(evaluation.classes.begin(), visible_count, std::back_inserter(table[0]));
    table[0].insert(table[0].end(), {"  rows", "precision", "recall", "F1", "AUC"});
    for (std::size_t label = 0; label < class_count; ++label) {
        const ClassScores& scores = evaluation.by_class[label];
        std::vector<std::string>& row = table.emplace_back(1, evaluation.classes[label]);
        std::ranges::transform(std::span(evaluation.confusion).subspan(label * class_count, visible_count),
                               std::back_inserter(row), format_count);
        const auto format_decimals = [](double value) { return format_text("{:.3f}", value); };
        row.insert(row.end(),
                   {format_count(scores.rows), format_optional(scores.precision, format_fraction_as_percent),
                    format_optional(scores.recall, format_fraction_as_percent),
                    format_optional(scores.f1, format_decimals), format_optional(scores.auc, format_decimals)});
    }
    return (visible_count > 0 ? "Confusion matrix, and scores by class:\n"
                              : "Scores by class (the JSON has the confusion matrix):\n") +
           format_text_table(std::move(table));
}

std::string format_gains(const Evaluation& evaluation, const Model& model, std::size_t max_rows) {
    const bool is_classification = model.schema.classifies();
    const auto format_rate = [&](double value) {
        return is_classification ? format_fraction_as_percent(value)
                                 : format_mean(value, get_root_output(model.members.front()));
    };
    const char* rate_title = is_classification ? "event rate" : "mean";
    const std::string_view row_kind = is_tree_model(model) ? "leaf" : "rule";
    TextTable table{{"", "", "", "", "", "", "cumulative", "", "training", ""},
                    {"  " + std::string(row_kind), "rows", "% of rows", rate_title, "95% interval", "lift", "% of rows",
                     "gain", "% of rows", rate_title, "conditions"}};
    const std::size_t visible_count = std::min(max_rows, evaluation.gains.size());
    std::vector<bool> is_visible(evaluation.outputs.size());
    for (const GainsRow& row : std::span(evaluation.gains).first(visible_count)) {
        is_visible[row.number] = true;
    }
    const std::vector<std::string> conditions = format_member_conditions(
        model.members.front(), model.schema, {.use_default_marker = true, .max_levels = max_gains_levels},
        [&](std::int32_t number) -> bool { return is_visible[number]; });
    for (const GainsRow& row : std::span(evaluation.gains).first(visible_count)) {
        table.push_back({std::to_string(row.number), format_count(row.rows), format_fraction_as_percent(row.share),
                         format_optional(row.rate, format_rate),
                         std::isnan(row.low) ? "" : format_rate(row.low) + " to " + format_rate(row.high),
                         format_optional(row.lift, [](double lift) { return format_text("{:.2f}", lift); }),
                         format_optional(row.cumulative_share, format_fraction_as_percent),
                         format_optional(row.cumulative_gain, format_fraction_as_percent),
                         format_fraction_as_percent(row.training_share),
                         format_optional(row.training_rate, format_rate), conditions[row.number]});
    }
    std::string text = format_text(
        "Gains{} by {}{}, best in training first:\n{}",
        is_classification ? " for " + quote_string(evaluation.classes[evaluation.positive]) : "", row_kind,
        model.members.size() > 1 ? " of the first member" : "", format_aligned_columns(table, "rrrrrrrrrrl"));
    if (visible_count < evaluation.gains.size()) {
        text += format_text("  … and {} more.\n",
                            format_count(static_cast<double>(evaluation.gains.size() - visible_count)));
    }
    for (const std::string_view legend : describe_default_markers(model)) {
        text += format_text("  {}\n", legend);
    }
    if (evaluation.overlap) {
        text += "  The rules overlap: a row counts in every rule that covers it, but once in the cumulative columns.\n";
    }
    return text + format_text(
                      "\nPopulation stability index: {:.4f} (by convention, under 0.1 is stable and over 0.25 a large "
                      "shift)\n",
                      evaluation.psi);
}

}  // namespace

std::string to_text(const Evaluation& evaluation, const Model& model, std::size_t max_rows) {
    return format_text("{}\n\nScores on {}{}:\n{}\n{}{}", format_model_title(model),
                       format_count_noun(static_cast<double>(evaluation.rows), "row", "rows"),
                       model.options.priors.empty() ? "" : ", not weighted to the priors",
                       format_scores(evaluation.scores, evaluation.guessing, evaluation.guess,
                                     model.schema.classifies() ? evaluation.classes[evaluation.positive] : ""),
                       model.schema.classifies() ? format_class_scores(evaluation) + '\n' : "",
                       format_gains(evaluation, model, max_rows) + format_campaign(evaluation, model, max_rows));
}

std::string to_json(const Evaluation& evaluation, const Model& model) {
    JsonWriter json;
    const auto write_string = [&](const std::string& text) { json.write_string(text); };
    const auto write_point = [&](const Point& point) { json.write_number_array(std::array{point.x, point.y}); };
    write_json_members(json.open('{').start_line(), {{"target", model.schema.target.name}, {"rows", evaluation.rows}});
    write_scores(json.start_line(), evaluation.scores);
    write_scores(json.start_line().write_key("guess").write_string(evaluation.guess).write_key("guessing").open('{'),
                 evaluation.guessing);
    json.close('}');
    if (const std::size_t class_count = evaluation.classes.size(); class_count > 0) {
        json.start_line().write_key("classes").write_array(evaluation.classes, write_string);
        json.start_line().write_key("positive").write_string(evaluation.classes[evaluation.positive]);
        json.start_line().write_key("confusion");
        json.write_multiline_array(std::views::chunk(evaluation.confusion, class_count),
                                   [&](const auto& counts) { json.write_number_array(counts); });
        json.start_line().write_key("by_class");
        json.write_multiline_array(evaluation.by_class, [&](const ClassScores& scores) {
            const std::string& name = evaluation.classes[&scores - evaluation.by_class.data()];
            write_json_members(json.open('{'),
                               {{"class", name}, {"rows", scores.rows}, {"precision", scores.precision}});
            write_json_members(json, {{"recall", scores.recall}, {"f1", scores.f1}, {"auc", scores.auc}}).close('}');
        });
        json.start_line().write_key("roc").write_array(evaluation.roc, write_point);
    }
    json.start_line().write_key("gain_curve").write_array(evaluation.gain_curve, write_point);
    write_json_members(json.start_line(), {{"psi", evaluation.psi}, {"overlap", evaluation.overlap}});
    json.start_line().write_key("gains").write_multiline_array(evaluation.gains, [&](const GainsRow& row) {
        json.open('{').write_key(is_tree_model(model) ? "leaf" : "rule").write_number(row.number);
        for (const auto& [name, field] : gains_row_fields) {
            json.write_key(name).write_number(row.*field);
        }
        json.write_key("conditions").write_string(row.conditions).close('}');
    });
    write_campaign(json, evaluation);
    json.start_line().write_key("notes").write_multiline_array(evaluation.notes, write_string);
    return json.start_line().close('}').finish();
}

std::string gains_to_csv(const Evaluation& evaluation, const Model& model, bool raw) {
    std::string text = is_tree_model(model) ? "leaf" : "rule";
    for (const auto& [name, field] : gains_row_fields) {
        append_with_separator(text, ",", name);
    }
    text += ",conditions" + format_campaign_csv_header(evaluation) + '\n';
    for (const GainsRow& row : evaluation.gains) {
        text += std::to_string(row.number);
        for (const auto& [name, field] : gains_row_fields) {
            text += ',' + format_optional(row.*field, format_shortest);
        }
        text += ',' + format_csv_field(row.conditions, raw) +
                format_campaign_csv_fields(evaluation, &row - evaluation.gains.data()) + '\n';
    }
    return text;
}

}  // namespace clearwood

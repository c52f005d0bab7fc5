#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "evaluate/metric_table.hpp"
#include "render/json_members.hpp"
#include "render/model_title.hpp"

#include <clearwood/compare.hpp>
#include <clearwood/describe.hpp>
#include <clearwood/option_table.hpp>

namespace clearwood {

std::string to_text(const Comparison& comparison) {
    const MetricInfo& metric = *std::ranges::find(get_metric_table(), comparison.score, &MetricInfo::name);
    const Schema& schema = comparison.entrants.front().model.schema;
    TextTable table{{"", std::string(metric.title), "", "size", "time", ""}};
    for (const LearnerResult& result : comparison.entrants) {
        const bool is_selected = &result == &comparison.entrants[comparison.chosen];
        table.push_back({"  " + std::string(info_of(result.model.options.learner).title),
                         metric.format_value(result.score), "± " + metric.format_value(result.standard_error),
                         format_model_size(result.model),
                         result.seconds < 1 ? format_significant(1000 * result.seconds, 2) + " ms"
                                            : format_significant(result.seconds, 2) + " s",
                         is_selected ? "← the smallest within one standard error of the best" : ""});
    }
    const bool has_costs = !comparison.entrants.front().model.costs.empty();
    const char* baseline_kind = !schema.classifies() ? "mean" : has_costs ? "minimum-cost class" : "majority class";
    table.push_back({format_text("  baseline ({}): {}", baseline_kind, escape_control_characters(comparison.guess)),
                     metric.format_value(comparison.guessing.*metric.value)});
    return format_text(
        "{} of {}, from {}, on the same {} folds for every learner\n{}{}\n{}\n"
        "Each score is the mean over the folds ± its standard error; model size was selected without the test fold.\n"
        "Size and time are those of training on all rows. The marked learner was selected by these scores,\n"
        "so its score is slightly optimistic: confirm it on a separate test sample.\n",
        schema.classifies() ? "Classification" : "Regression", quote_string(schema.target.name),
        format_count_noun(static_cast<double>(comparison.rows), "row", "rows"), comparison.folds,
        comparison.positive ? format_text("The event class is {}.\n", quote_string(*comparison.positive)) : "",
        comparison.entrants.front().model.options.priors.empty() ? "" : "The classes are weighted to the priors.\n",
        format_aligned_columns(table, "lrlrrl"));
}

std::string to_json(const Comparison& comparison) {
    const Model& selected_model = comparison.entrants[comparison.chosen].model;
    JsonWriter json;
    write_json_members(json.open('{').start_line(), {{"target", selected_model.schema.target.name},
                                                     {"task", name_of(*selected_model.options.task)}});
    write_json_members(json.start_line(), {{"rows", comparison.rows}, {"folds", comparison.folds}});
    write_json_members(json.start_line(),
                       {{"score", comparison.score}, {"chosen", info_of(selected_model.options.learner).name}});
    if (comparison.positive) {
        json.start_line().write_key("positive").write_string(*comparison.positive);
    }
    json.start_line().write_key("learners");
    json.write_multiline_array(comparison.entrants, [&](const LearnerResult& result) {
        write_json_members(json.open('{'), {{"learner", info_of(result.model.options.learner).name},
                                            {"score", result.score},
                                            {"standard_error", result.standard_error},
                                            {"leaves", leaf_count(result.model)},
                                            {"seconds", result.seconds},
                                            {"chosen", &result.model == &selected_model}});
        write_scores(json, result.scores);
        json.close('}');
    });
    write_scores(json.start_line().write_key("guess").write_string(comparison.guess).write_key("guessing").open('{'),
                 comparison.guessing);
    json.close('}').start_line().write_key("caveat").write_string(
        "The chosen learner was selected by these scores, so its score is slightly optimistic.");
    json.start_line().write_key("notes").write_multiline_array(
        comparison.notes, [&](const std::string& note) { json.write_string(note); });
    return json.start_line().close('}').finish();
}

}  // namespace clearwood

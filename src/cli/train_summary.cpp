#include "cli/train_summary.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "evaluate/metric_table.hpp"
#include "model/condition_format.hpp"
#include "prune/path_sampling.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/option_table.hpp>

#include <numeric>

namespace clearwood::cli {
namespace {

std::string format_optional_metric(double value) {
    return std::isnan(value) ? "" : format_significant(value);
}

/// Rounds `alpha` up, but not to the next of the ascending `alphas`, so that the text selects the same tree as
/// `ccp_alpha`.
std::string format_ccp_alpha(double alpha, std::span<const double> alphas) {
    const auto next_alpha = std::ranges::upper_bound(alphas, alpha);
    for (int digits = 4; alpha > 0 && digits < 15; ++digits) {
        const double unit = std::pow(10.0, std::floor(std::log10(alpha)) + 1 - digits);
        if (const double rounded = std::ceil(alpha / unit) * unit;
            next_alpha == alphas.end() || rounded < *next_alpha) {
            return format_significant(rounded, digits);
        }
    }
    return format_shortest(alpha);
}

std::string describe_validation_method(const Assessment& assessment) {
    if (assessment.skipped_folds > 0) {
        return format_text(
            "Score on {} held-out rows, {} of {} cross-validation folds{}", format_count(assessment.model.weight),
            assessment.folds, assessment.folds + assessment.skipped_folds,
            assessment.method == Assessment::Method::pruning_folds ? ", which selected the tree size" : "");
    }
    switch (assessment.method) {
        case Assessment::Method::cross_validation:
            return format_text("Score by {}-fold cross-validation, each row predicted by a model trained without it",
                               assessment.folds);
        case Assessment::Method::pruning_folds:
            return format_text("Score by {}-fold cross-validation, on the folds that selected the tree size",
                               assessment.folds);
        case Assessment::Method::pruning_rows:
            break;
    }
    return format_text("Score on the {} validation rows that selected the tree size",
                       format_count(assessment.model.weight));
}

std::string_view get_loss_name(const Model& model) {
    return !model.schema.classifies()                     ? "squared error"
           : model.options.prune_loss == PruneLoss::brier ? "Brier score"
                                                          : "error rate";
}

}  // namespace

std::string format_training_header(const TrainResult& result) {
    const Schema& schema = result.model.schema;
    return format_text("{} {} of {}, from {} and {}\n", info_of(result.model.options.learner).title,
                       name_of(*result.model.options.task), quote_string(schema.target.name),
                       format_count_noun(static_cast<double>(result.rows), "row", "rows"),
                       format_count_noun(static_cast<double>(schema.inputs.size()), "column", "columns"));
}

std::string format_validation_scores(const Model& model, const Assessment& assessment) {
    return describe_validation_method(assessment) +
           (model.options.priors.empty() ? ":\n" : ",\nwith the classes weighted to the priors:\n") +
           format_scores(assessment.model, assessment.guessing, assessment.guess, assessment.positive.value_or(""));
}

std::string format_holdout_loss(const Model& model, std::span<const PruningStep> steps) {
    const auto chosen_step = std::ranges::find_if(steps, &PruningStep::chosen);
    if (chosen_step == steps.end() || std::isnan(chosen_step->held_out_loss)) {
        return "No rows were held out for a score. To get one, evaluate the model on a test sample.\n";
    }
    return format_text("On the rows held out to select the tree size, the {} is {}; with no split it is {}.\n",
                       get_loss_name(model), format_optional_metric(chosen_step->held_out_loss),
                       format_optional_metric(steps[0].held_out_loss));
}

std::string format_size_hint(const Model& model, std::span<const PruningStep> steps) {
    constexpr std::size_t max_readable_leaf_count = 40;
    const auto chosen_step = std::ranges::find_if(steps, &PruningStep::chosen);
    if (model.options.learner != Learner::cart || model.options.max_leaf_nodes || model.options.rules ||
        chosen_step == steps.end() || chosen_step->leaves <= max_readable_leaf_count ||
        !(chosen_step->held_out_loss > 0)) {
        return "";
    }
    const auto format_increase = [&](std::size_t max_leaf_count) {
        const auto next_step = std::ranges::upper_bound(steps, max_leaf_count, {}, &PruningStep::leaves);
        const double ratio = std::prev(next_step)->held_out_loss / chosen_step->held_out_loss;
        return format_text("{:.1f}%", 100 * std::max(ratio - 1, 0.0));
    };
    return format_text(
        "At 16 leaves the held-out {} would be {} higher, and at 32 leaves {}; --learner lookahead searches for a "
        "better tree of that size.\n",
        get_loss_name(model), format_increase(16), format_increase(32));
}

std::string format_importance(const Model& model) {
    const std::vector<double> importances = importance(model);
    std::vector<std::size_t> order(importances.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t column) { return importances[column] == 0; });
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t column) { return importances[column]; });
    TextTable text_table;
    for (const std::size_t column : order) {
        text_table.push_back({model.schema.inputs[column].name, format_fraction_as_percent(importances[column])});
    }
    if (order.size() < importances.size()) {
        const auto unused_count = static_cast<double>(importances.size() - order.size());
        const std::string noun = order.empty() ? "column" : "other column";
        text_table.push_back(
            {"(" + format_count_noun(unused_count, noun, noun + 's') + ")", format_fraction_as_percent(0)});
    }
    return "Importance, as % of the total impurity decrease:\n" + format_text_table(std::move(text_table));
}

std::string format_pruning_path(const Model& model, std::span<const PruningStep> steps, std::size_t max_steps) {
    if (steps.empty()) {
        return "There is no pruning table, since no pruning path was computed.\n";
    }
    std::vector alphas(std::from_range, std::views::transform(steps, &PruningStep::alpha));
    std::ranges::sort(alphas);
    TextTable text_table{{"leaves", "ccp_alpha", "training loss", "held-out loss", "standard error"}};
    for (const PruningStep& step : sample_pruning_path(steps, max_steps)) {
        text_table.push_back({format_count(static_cast<double>(step.leaves)), format_ccp_alpha(step.alpha, alphas),
                              format_optional_metric(step.training_loss), format_optional_metric(step.held_out_loss),
                              format_optional_metric(step.standard_error), step.chosen ? "<- chosen" : ""});
    }
    std::string text = format_text("Pruning path, by {}:\n", get_loss_name(model));
    const auto hidden_count = static_cast<double>(steps.size() + 1 - text_table.size());
    text += format_text_table(std::move(text_table), 0);
    if (std::ranges::any_of(steps, [](const PruningStep& step) { return !std::isnan(step.standard_error); })) {
        text += "  A standard error is that of the difference from the lowest held-out loss.\n";
    }
    if (hidden_count > 0) {
        text += format_text("  Add --all to see {}.\n", format_count_noun(hidden_count, "more size", "more sizes"));
    }
    return text;
}

}  // namespace clearwood::cli

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "evaluate/cross_validation.hpp"
#include "evaluate/metric_table.hpp"
#include "learn/absent_levels.hpp"
#include "local/local_backend.hpp"
#include "model/leaf_prediction.hpp"

#include <clearwood/compare.hpp>
#include <clearwood/describe.hpp>
#include <clearwood/option_table.hpp>

#include <array>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

const MetricInfo& get_metric(std::string_view name) {
    return *std::ranges::find(get_metric_table(), name, &MetricInfo::name);
}

/// An empty `name` selects the default metric, which is the first of `names`.
const MetricInfo& find_ranking_metric(std::string_view name, const Schema& schema, const Options& options) {
    std::vector<std::string> names{"rmse", "mae"};
    const char* noun = "regression metric";
    if (schema.classifies()) {
        names = {"accuracy", "balanced_accuracy", "brier", "log_loss", "auc"};
        names.insert(names.begin(), options.costs.empty() ? 0 : 1, "cost");
        const bool has_event =
            schema.classes() == 2 || !options.pos_label.empty() || options.threshold || options.min_sensitivity;
        const std::vector<std::string> event_names{"gini_coefficient", "ks",  "sensitivity",
                                                   "specificity",      "ppv", "npv"};
        if (has_event) {
            names.append_range(event_names);
        } else if (std::ranges::contains(event_names, name)) {
            throw_data_error("{} is undefined for a multiclass target without an event class; set {}",
                             format_option("score", std::string(name)), format_option("pos_label"));
        }
        noun = "classification metric";
    }
    return get_metric(names[name.empty() ? 0 : NameIndex(names).at(name, noun)]);
}

/// Prepares the input of all learners, with the options of `first_learner`. One dataset lets them share its bins.
TrainingInput prepare_shared_input(const Table& table, std::string_view target, Options options, Learner first_learner,
                                   Task task, const Extras& extras, Notes& notes) {
    options.learner = first_learner;
    if (info_of(first_learner).only) {  // Otherwise it infers the same task, with a note.
        options.task = task;
    }
    const Extras columns{.weight = extras.weight, .group = extras.group, .ignored = extras.ignored};
    TrainingInput input = prepare_training_input(table, target, options, columns, notes);
    // `cv` and `folds` define the outer folds only. Explicit folds disable the detection of dependent rows, which the
    // learners' own pruning needs.
    if (!options.folds.empty()) {
        options.folds.clear();
        Notes discarded_notes;
        input = prepare_training_input(table, target, options, columns, discarded_notes);
    }
    input.options.cv.reset();
    input.options.task = task;
    return input;
}

/// Appends each learner's model of all rows to `results`, and returns its cross-validated scores. The models are fitted
/// in turn, so that their times are comparable. Unless the table is large, the learners are cross-validated
/// concurrently, which fills the threads that the last fold of one leaves idle.
std::vector<Assessment> evaluate_learners(const TrainingInput& shared_input, std::span<const Learner> learners,
                                          const Options& fold_options, const Monitor& monitor,
                                          std::vector<LearnerResult>& results) {
    const LocalBackend backend(shared_input.dataset, monitor);
    std::mutex progress_mutex;
    std::vector<double> fractions(learners.size());
    const auto report_progress = [&](std::size_t index, double fraction) {
        if (monitor.progress) {
            const std::scoped_lock lock(progress_mutex);
            fractions[index] = fraction;
            monitor.progress(std::reduce(fractions.begin(), fractions.end()) / static_cast<double>(fractions.size()));
        }
    };
    constexpr double fit_fraction = 0.25;
    std::vector<Options> options_by_learner;
    for (TrainingInput input = shared_input; const Learner learner : learners) {
        input.options = shared_input.options;
        input.options.learner = learner;
        validate(input.options);
        Findings findings;
        LearnerResult& result = results.emplace_back();
        const auto start_time = std::chrono::steady_clock::now();
        result.model = fit_model(input, backend, {.cancelled = monitor.cancelled}, &findings);
        restore_absent_classes(input, result.model, findings);
        result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
        pin_prune_method(options_by_learner.emplace_back(input.options), findings);
        report_progress(results.size() - 1, fit_fraction);
    }
    std::vector<Assessment> assessments(learners.size());
    const auto assess_learner = [&](std::size_t index) {
        TrainingInput input = shared_input;
        input.options = options_by_learner[index];
        const auto report_folds = [&](double fraction) {
            report_progress(index, std::lerp(fit_fraction, 1.0, fraction));
        };
        assessments[index] = cross_validate(input, backend, fold_options, {report_folds, monitor.cancelled});
    };
    if (shared_input.dataset.samples.size() <= max_parallel_fold_rows) {
        parallel_for(learners.size(), assess_learner);
    } else {
        std::ranges::for_each(std::views::iota(0UZ, learners.size()), assess_learner);
    }
    return assessments;
}

/// Sets each learner's score to the mean of `metric` over the folds in which it is defined.
void set_learner_scores(Comparison& comparison, std::span<const Assessment> assessments, const MetricInfo& metric) {
    comparison.score = metric.name;
    for (const auto& [result, assessment] : std::views::zip(comparison.entrants, assessments)) {
        const auto [fold_count, mean, variance] = compute_metric_moments(assessment.by_fold, metric);
        if (fold_count == 0) {
            throw_data_error("{} is undefined in all {} test folds; use another metric, or a smaller {}", metric.name,
                             assessment.folds, format_option("cv"));
        }
        // KS is a maximum over thresholds, and PPV and NPV are ratios, so their values on small folds are biased.
        const bool is_pooled = std::ranges::contains(std::array{&Scores::ks, &Scores::ppv, &Scores::npv}, metric.value);
        result.score = is_pooled ? assessment.model.*metric.value : mean;
        result.standard_error = std::sqrt(variance / fold_count);
        result.scores = assessment.model;
    }
}

/// Returns true if a learner's score, an accuracy, exceeds the frequency of the majority class by two standard errors.
bool has_accuracy_above_baseline(const Comparison& comparison) {
    return std::ranges::any_of(comparison.entrants, [&](const LearnerResult& result) {
        return std::min(result.score, result.scores.accuracy) - 2 * result.standard_error >
               comparison.guessing.accuracy + tie_tolerance;
    });
}

/// Selects the metric that replaces accuracy, and adds a note. Class weights deliberately bias the probabilities, which
/// the Brier score would penalize, but leave their order meaningful.
const MetricInfo& select_probability_metric(Comparison& comparison, const Options& options) {
    const bool uses_auc = (options.balanced || !options.class_weight.empty()) && !std::isnan(comparison.guessing.auc);
    comparison.notes.emplace_back(
        NoteCode::metric_selected, Severity::info,
        format_text("Ranked by {}: no learner's accuracy is clearly above that of the majority class. Set {} to rank "
                    "by another metric.",
                    uses_auc ? "AUC" : "the Brier score of the probabilities", format_option("score")));
    return get_metric(uses_auc ? "auc" : "brier");
}

/// Sorts the results by `metric`, and selects the model with the fewest leaves within one standard error of the best.
/// Probabilities of a rare class can be useful long before their loss improves by a standard error, so under such a
/// loss a constant model is selected only if it ranks first.
void rank_and_select(Comparison& comparison, const MetricInfo& metric) {
    const auto get_loss = [&](const LearnerResult& result) {
        return metric.is_lower_better ? result.score : -result.score;
    };
    const bool is_probability_loss = metric.value == &Scores::brier || metric.value == &Scores::log_loss;
    std::vector<LearnerResult>& results = comparison.entrants;
    std::ranges::stable_sort(results, {}, get_loss);
    for (std::size_t index = 1;
         index < results.size() && get_loss(results[index]) <= get_loss(results[0]) + results[0].standard_error;
         ++index) {
        const Model& model = results[index].model;
        if (leaf_count(model) < leaf_count(results[comparison.chosen].model) &&
            (!is_probability_loss || std::ranges::contains(used_columns(model), true))) {
            comparison.chosen = index;
        }
    }
}

std::vector<Learner> select_eligible_learners(const ComparisonOptions& comparison_options, Task task,
                                              const Options& options, Notes& notes) {
    std::vector<Learner> learners;
    std::vector<std::string> unsupported_names;
    for (const LearnerInfo& info : learner_table()) {
        const auto unsupported_option = std::ranges::find_if(option_table(), [&](const OptionInfo& option) {
            return !option.scores && !option.scope.covers(info.learner) && !is_default(options, option);
        });
        if (comparison_options.learners.empty() ? info.only.value_or(task) != task
                                                : !std::ranges::contains(comparison_options.learners, info.learner)) {
            continue;
        }
        if (unsupported_option == option_table().end()) {
            learners.push_back(info.learner);
        } else {
            const std::string option_name = format_option(unsupported_option->name);
            notes.emplace_back(NoteCode::learner_skipped, Severity::warning,
                               format_text("Skipped {}, which does not support {}.", info.title, option_name));
            if (!std::ranges::contains(unsupported_names, option_name)) {
                unsupported_names.push_back(option_name);
            }
        }
    }
    if (learners.empty()) {
        throw_usage_error("no learner supports this combination of options; omit some of {}",
                          format_list(unsupported_names));
    }
    return learners;
}

}  // namespace

Learner learner_named(const std::string& name) {
    Options options;
    set_option(options, find_option("learner"), name);
    return options.learner;
}

Comparison compare(const Table& table, std::string_view target, const Options& options,
                   const ComparisonOptions& comparison_options, const Extras& extras) {
    if (options.cv.value_or(2) < 2 && options.folds.empty()) {
        throw_usage_error("{} must be at least 2 to compare learners by cross-validation, got {}", format_option("cv"),
                          options.cv.value_or(0));
    }
    Comparison comparison;
    const ThreadLimit thread_limit(options.n_jobs);
    // The task determines the learners, so it is needed before any of them can prepare the table.
    const Task task = infer_task(table, target, options, extras.weight);
    Notes skip_notes;
    const std::vector<Learner> learners = select_eligible_learners(comparison_options, task, options, skip_notes);
    const TrainingInput input =
        prepare_shared_input(table, target, options, learners.front(), task, extras, comparison.notes);
    comparison.notes.append_range(skip_notes);
    const MetricInfo* metric = &find_ranking_metric(comparison_options.score, input.dataset.schema, options);
    comparison.rows = input.dataset.samples.size();
    Options fold_options = options;
    if (has_automatic_folds(options)) {  // A standard error needs several folds, so none is skipped.
        fold_options.cv = std::max(static_cast<int>(get_fold_count(options, static_cast<double>(comparison.rows))), 3);
    }

    const std::vector<Assessment> assessments =
        evaluate_learners(input, learners, fold_options, extras.monitor, comparison.entrants);
    comparison.folds = assessments.back().folds;
    comparison.guessing = assessments.back().guessing;
    comparison.guess = assessments.back().guess;
    comparison.positive = assessments.back().positive;
    set_learner_scores(comparison, assessments, *metric);
    if (comparison_options.score.empty() && metric->value == &Scores::accuracy &&
        !has_accuracy_above_baseline(comparison)) {
        metric = &select_probability_metric(comparison, options);
        set_learner_scores(comparison, assessments, *metric);
    }
    rank_and_select(comparison, *metric);
    return comparison;
}

}  // namespace clearwood

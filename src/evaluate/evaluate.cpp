#include "evaluate/evaluate.hpp"

#include "core/borrowed_pointer.hpp"
#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "data/row_dependence.hpp"
#include "evaluate/baseline_comparison.hpp"
#include "evaluate/campaign.hpp"
#include "evaluate/curves.hpp"
#include "evaluate/design_effect.hpp"
#include "evaluate/event_ranking.hpp"
#include "evaluate/gains.hpp"
#include "evaluate/intervals.hpp"
#include "evaluate/metric_table.hpp"
#include "learn/dependence_detection.hpp"
#include "learn/target.hpp"
#include "learn/weights.hpp"
#include "model/align.hpp"
#include "model/condition_format.hpp"
#include "model/disclosure.hpp"
#include "model/event_statistics.hpp"
#include "model/output_statistics.hpp"

#include <clearwood/describe.hpp>

#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t max_probability_count = 500'000'000;

/// Returns true if `model` defines an event class: it has a `pos_label`, or two classes with training rows.
bool has_model_event_class(const Model& model) {
    const std::vector<double>& training_counts = get_root_output(model.members.front()).counts;
    return find_event_class(model) || std::ssize(training_counts) - std::ranges::count(training_counts, 0) == 2;
}

/// Returns the training statistics that define the baseline.
Output make_baseline_output(const Model& model) {
    return reweight_to_priors(get_root_output(model.members.front()), model.schema, model.options);
}

/// Returns the factor by which the groups of `dataset` inflate the variances of the scores.
double estimate_design_effect(const Dataset& dataset, const Predictions& predictions, const ScoringParams& params) {
    if (!dataset.row_dependence || !params.event_label) {
        return 1;
    }
    const std::vector labels(std::from_range, std::views::transform(dataset.samples, [&](const Sample& sample) {
                                 return predictions.labels[sample.row];
                             }));
    DesignEffectAccumulator accumulator;
    accumulator.add(dataset.samples, labels, dataset, BootstrapSampler(dataset, 0), params);
    return accumulator.compute_value();
}

void add_scores(Evaluation& evaluation, const Model& model, const Dataset& dataset, const Predictions& predictions,
                const ScoringParams& params, double design_effect) {
    const std::size_t class_count = model.schema.classes();
    BaselineComparison comparison(make_baseline_output(model), model.costs, dataset, params);
    std::vector<double> prediction(comparison.get_prediction_size());
    for (const Sample& sample : dataset.samples) {
        if (class_count > 0) {
            std::copy_n(&predictions.probabilities[sample.row * class_count], class_count, prediction.begin());
        } else {
            prediction[0] = predictions.numbers[sample.row];
        }
        comparison.add(sample, prediction, class_count > 0 ? predictions.labels[sample.row] : 0);
    }
    evaluation.scores = comparison.compute_model_scores(design_effect);
    evaluation.guessing = comparison.compute_baseline_scores();
    evaluation.guess = comparison.format_baseline_prediction();
}

void add_confusion_matrix(Evaluation& evaluation, const Dataset& dataset, const Predictions& predictions) {
    const std::size_t class_count = dataset.schema.classes();
    evaluation.confusion.resize(class_count * class_count);
    evaluation.by_class.resize(class_count);
    std::vector<double> predicted_weights(class_count);
    for (const Sample& sample : dataset.samples) {
        evaluation.confusion[sample.label * class_count + predictions.labels[sample.row]] += sample.weight;
        evaluation.by_class[sample.label].rows += sample.weight;
        predicted_weights[predictions.labels[sample.row]] += sample.weight;
    }
    for (std::size_t label = 0; label < class_count; ++label) {
        ClassScores& scores = evaluation.by_class[label];
        const double correct_weight = evaluation.confusion[label * class_count + label];
        scores.precision = correct_weight / predicted_weights[label];
        scores.recall = correct_weight / scores.rows;
        scores.f1 = 2 * correct_weight / (predicted_weights[label] + scores.rows);
    }
}

/// If `model` has no event class, the AUC is the one-vs-rest macro average, and the Gini coefficient and KS are
/// `blank`.
void add_ranking_metrics(Evaluation& evaluation, const Model& model, const Dataset& dataset,
                         const Predictions& predictions, const ScoringParams& params, double design_effect) {
    const std::size_t class_count = model.schema.classes();
    const bool has_event = has_model_event_class(model);
    std::vector<double> auc_by_class(class_count);
    parallel_for(class_count, [&](std::size_t label) {
        const RankedPredictions ranking =
            rank_by_probability(dataset.samples, predictions.probabilities, class_count, label, params);
        evaluation.by_class[label].auc = auc_by_class[label] = ranking.compute_auc();
        if (label == evaluation.positive) {
            evaluation.roc = ranking.compute_roc_curve();
            evaluation.gain_curve = ranking.compute_gain_curve();
            if (has_event) {
                set_event_ranking_scores(evaluation.scores, std::array{&ranking}, design_effect);
            }
        }
    });
    if (!has_event) {
        evaluation.scores.auc = compute_mean_auc(auc_by_class);
    }
    set_baseline_ranking_scores(evaluation.guessing, evaluation.scores);
}

/// Adds a note if the frequency of the event class in the table differs from its prior, by more than chance and by more
/// than a quarter.
void add_prior_mismatch_note(Evaluation& evaluation, const Model& model) {
    const Output baseline_output = make_baseline_output(model);
    const double prior = baseline_output.counts[evaluation.positive] / baseline_output.weight;
    const double frequency = evaluation.by_class[evaluation.positive].rows / evaluation.scores.weight;
    const auto [low, high] = compute_wilson_interval({frequency, evaluation.scores.weight});
    if ((prior < low || prior > high) && std::abs(frequency - prior) > std::min(prior, 1 - prior) / 4) {
        evaluation.notes.emplace_back(
            NoteCode::frequencies_differ_from_priors, Severity::info,
            format_text("Class {} is {} of this table, but {} gives {}. Accuracy, PPV, NPV, Brier score and log loss "
                        "describe this table; weight its rows to get those of the population.",
                        quote_string(evaluation.classes[evaluation.positive]), format_fraction_as_percent(frequency),
                        format_option("priors"), format_fraction_as_percent(prior)));
    }
}

Evaluation compute_evaluation(const Predictor& predictor, const Table& table, const EvaluationOptions& options,
                              bool suppresses_small_means) {
    const Model& model = predictor.model();
    const std::size_t class_count = model.schema.classes();
    if (table.rows() * class_count > max_probability_count) {
        throw_data_error(
            "the row count ({}) times the class count ({}) must be at most {}; evaluate on a sample of the rows",
            format_count(static_cast<double>(table.rows())), format_count(static_cast<double>(class_count)),
            format_count(max_probability_count));
    }
    const ThreadLimit thread_limit(options.n_jobs);
    Evaluation evaluation{.positive = choose_positive_class(model, options.positive)};
    const Dataset dataset = prepare_evaluation_dataset(model, table, options.weight, evaluation.notes);
    evaluation.rows = dataset.samples.size();
    evaluation.classes = dataset.schema.target.levels;
    const Predictions predictions = predictor.predict(table, options.n_jobs);
    std::ranges::transform(predictions.unseen, std::back_inserter(evaluation.notes), format_unseen_level_note);

    ScoringParams params{.has_count_weights = dataset.weighting.are_counts};
    if (options.positive || has_model_event_class(model)) {
        params.event_label = static_cast<std::uint32_t>(evaluation.positive);
    }
    const auto add_metrics = [&] {
        const double design_effect = estimate_design_effect(dataset, predictions, params);
        add_scores(evaluation, model, dataset, predictions, params, design_effect);
        if (class_count > 0) {
            add_confusion_matrix(evaluation, dataset, predictions);
            add_ranking_metrics(evaluation, model, dataset, predictions, params, design_effect);
        } else {
            const auto get_target = [&](const Sample& sample) { return dataset.targets[sample.row]; };
            evaluation.gain_curve = RankedPredictions(dataset.samples, {predictions.numbers.data()}, get_target,
                                                      suppresses_small_means ? min_rows_per_mean : 1)
                                        .compute_gain_curve();
        }
    };
    parallel_for(2, [&](std::size_t task_index) {  // The two tasks write disjoint members of `evaluation`.
        task_index == 0 ? add_gains(evaluation, model, dataset, predictions.leaves) : add_metrics();
    });
    if (!model.options.priors.empty()) {
        add_prior_mismatch_note(evaluation, model);
    }
    evaluation.campaign = plan_campaign(model, evaluation, dataset, options.campaign);
    if (suppresses_small_means) {
        suppress_small_means(evaluation, model, dataset, predictions.leaves);
    }
    return evaluation;
}

}  // namespace

Dataset prepare_evaluation_dataset(const Model& model, const Table& table, const std::string& weight_column,
                                   Notes& notes) {
    const std::size_t class_count = model.schema.classes();
    std::vector<UnseenLevelCount> unseen_classes;
    const Column target_column =
        align_to_schema(table.column(model.schema.target.name), model.schema.target, &unseen_classes);
    Dataset dataset{.schema = model.schema,
                    .inputs = align_to_schema(table, model.schema, used_columns(model)),
                    .row_count = table.rows(),
                    .samples = select_labeled_rows(target_column, notes),
                    .targets = {},
                    .class_weights = {},
                    .costs = model.costs};
    if (const std::string& name = model.schema.group_column; !name.empty() && table.find(name)) {
        dataset.row_dependence =
            std::make_shared<RowDependence>(RowDependence::Structure::groups, fill_missing_groups(table.column(name)));
    }
    if (const std::string name = choose_weight_column(weight_column, model.schema, table); !name.empty()) {
        Notes training_notes;  // They describe options of training.
        dataset.weighting =
            apply_sample_weights(dataset.samples, table.column(name), std::nullopt, training_notes).weighting;
        // Integer survey weights keep their scale, so that counts and profits are those of the population.
        dataset.weighting.are_counts =
            dataset.weighting.are_counts &&
            (model.options.weight_kind ? model.options.weight_kind == WeightKind::counts
                                       : !are_survey_weights(dataset.samples, {dataset.inputs, &target_column}));
        const bool are_counts = dataset.weighting.are_counts;
        notes.emplace_back(are_counts ? NoteCode::weights_are_counts : NoteCode::weights_are_relative, Severity::info,
                           format_text("The weights in {} are treated as {}.", quote_string(name),
                                       are_counts ? "counts" : "relative"));
    }
    if (class_count == 0) {
        dataset.targets = get_regression_targets(target_column, dataset.samples);
    } else if (!unseen_classes.empty()) {
        const std::string example = quote_string(unseen_classes.front().example);
        if (std::ranges::all_of(dataset.samples, [&](const Sample& sample) { return sample.label == class_count; })) {
            throw_data_error(
                "target column {} contains only classes unseen in training, such as {}; expected some of {}",
                quote_string(model.schema.target.name), example, format_list(model.schema.target.levels));
        }
        notes.emplace_back(
            NoteCode::unseen_class, Severity::warning,
            format_text("Counted as misclassified: {} with a class unseen in training, such as {}.",
                        format_count_noun(static_cast<double>(unseen_classes.front().rows), "row", "rows"), example));
        dataset.schema.target.levels.emplace_back("(new classes)");
        dataset.costs.assign(model.costs.empty() ? 0 : (class_count + 1) * (class_count + 1), 1);
        for (std::size_t cell = 0; cell < model.costs.size(); ++cell) {
            dataset.costs[cell + cell / class_count] = model.costs[cell];
        }
    }
    return dataset;
}

bool is_training_sample(const Evaluation& evaluation, const Model& model) {
    const Output& root_output = get_root_output(model.members.front());
    const auto is_root_weight = [&](double weight) { return std::abs(weight / root_output.weight - 1) <= 1e-6; };
    const double rate_scale = root_output.counts.empty() ? std::sqrt(root_output.deviance / root_output.weight) : 1;
    // Training rescales survey weights to a total of the row count.
    return (is_root_weight(evaluation.scores.weight) || is_root_weight(static_cast<double>(evaluation.rows))) &&
           std::ranges::all_of(evaluation.gains, [&](const GainsRow& row) {
               const double rate_difference = std::abs(row.rate - row.training_rate);
               return std::abs(row.share - row.training_share) <= 1e-6 &&
                      (std::isnan(rate_difference) || rate_difference <= 1e-6 * rate_scale);
           });
}

Evaluation evaluate_without_conditions(const Predictor& predictor, const Table& table,
                                       const EvaluationOptions& options) {
    Evaluation evaluation = compute_evaluation(predictor, table, options, false);
    if (is_training_sample(evaluation, predictor.model())) {
        evaluation.notes.emplace_back(NoteCode::scored_on_training_rows, Severity::info,
                                      "The table has the statistics of the training rows, on which the scores are too "
                                      "optimistic. Evaluate on a test sample.");
    }
    return evaluation;
}

Evaluation evaluate(const Model& model, const Table& table, const EvaluationOptions& options) {
    Evaluation evaluation = evaluate_without_conditions(Predictor(make_borrowed_pointer(model)), table, options);
    std::vector<std::string> conditions = format_gains_conditions(model);
    for (GainsRow& row : evaluation.gains) {
        row.conditions = std::move(conditions[row.number]);
    }
    return evaluation;
}

Evaluation evaluate_without_small_means(const Model& model, const Table& table, const EvaluationOptions& options) {
    return compute_evaluation(Predictor(make_borrowed_pointer(model)), table, options, !model.schema.classifies());
}

}  // namespace clearwood

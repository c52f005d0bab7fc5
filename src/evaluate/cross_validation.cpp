#include "evaluate/cross_validation.hpp"

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "data/row_dependence.hpp"
#include "evaluate/fold_scores.hpp"
#include "evaluate/scoring_folds.hpp"
#include "grow/sample_predictions.hpp"
#include "learn/absent_levels.hpp"
#include "learn/registry.hpp"
#include "local/local_backend.hpp"
#include "model/leaf_prediction.hpp"
#include "prune/holdout_evaluation.hpp"

#include <mutex>
#include <unordered_set>

namespace clearwood {
namespace {

/// Nested cross-validation is cheap up to this product of rows and columns.
constexpr std::size_t max_nested_cell_count = 15'000;
/// The score on the rows that selected the tree size is about 50/√rows percentage points too high, which is
/// negligible from this many rows, or groups of dependent rows.
constexpr std::size_t min_pruning_holdout_rows = 3'000;
/// Up to this many rows, each fold's model is also scored on all rows, to measure how much the models vary.
constexpr std::size_t max_model_variance_rows = 10'000;

/// Removes the predefined folds that have no training row or no test row among `samples`. If none remains, pruning
/// uses the default folds.
TrainingInput remove_empty_folds(TrainingInput input, std::span<const Sample> samples) {
    const auto is_present = [&](std::uint32_t row) {
        return std::ranges::binary_search(samples, row, {}, &Sample::row);
    };
    std::erase_if(input.options.folds, [&](const Fold& fold) {
        return std::ranges::none_of(fold.train, is_present) || std::ranges::none_of(fold.test, is_present);
    });
    return input;
}

/// Returns true if nested cross-validation is expensive and would hardly change the score.
bool can_score_on_pruning_holdout(const TrainingInput& input, const Findings& findings) {
    const Dataset& dataset = input.dataset;
    if (dataset.samples.size() * dataset.inputs.size() <= max_nested_cell_count) {
        return false;
    }
    const RowDependence* dependence = input.validation ? nullptr : dataset.row_dependence.get();
    const bool has_groups = dependence != nullptr && dependence->structure == RowDependence::Structure::groups;
    std::unordered_set<double> independent_keys;
    return std::ranges::any_of(findings.held_out_rows, [&](std::uint32_t row) {
        independent_keys.insert(has_groups ? (*dependence->keys)[row] : row);
        return independent_keys.size() >= min_pruning_holdout_rows;
    });
}

/// Scores the held-out predictions that pruning recorded in `findings`, with the threshold or costs of `model`.
Assessment score_pruning_holdout(const TrainingInput& input, const Backend& backend, const Model& model,
                                 const Findings& findings) {
    const Dataset& test_dataset = input.validation ? *input.validation : input.dataset;
    const std::size_t prediction_size = std::max<std::size_t>(test_dataset.schema.classes(), 1);
    const FoldScorer scorer(input, test_dataset);
    std::vector<ScoredFold> scored_folds;
    std::size_t held_out_index = 0;
    // `held_out_rows` is ordered by fold, then by row. A row's weight may be divided among several folds.
    const auto add_fold = [&](std::span<const Sample> test_samples) {
        Samples predicted_samples;
        Predictions predictions;
        std::vector<double>& values =
            test_dataset.schema.classifies() ? predictions.probabilities : predictions.numbers;
        for (const Sample& sample : test_samples) {
            if (held_out_index < findings.held_out_rows.size() &&
                findings.held_out_rows[held_out_index] == sample.row) {
                const auto prediction =
                    std::span(findings.held_out_predictions)
                        .subspan(findings.held_out_prediction_indices[held_out_index++] * prediction_size,
                                 prediction_size);
                predicted_samples.push_back(sample);
                values.append_range(prediction);
                predictions.labels.push_back(choose_label(prediction, model));
            }
        }
        scored_folds.push_back(scorer.score_fold(predicted_samples, predictions));
    };
    const bool is_single_split = input.options.prune == Prune::validation;
    std::size_t skipped_fold_count = 0;
    if (input.validation) {
        add_fold(test_dataset.samples);
    } else {
        const FoldRowSets folds =
            backend.assign_folds(make_root_row_set(input.dataset.samples), input.options,
                                 is_single_split ? HoldoutMode::single_split : HoldoutMode::k_fold);
        for (std::size_t fold = 0; fold < folds.fold_count; ++fold) {
            add_fold(folds.get_fold(fold).test->samples);
        }
        skipped_fold_count = folds.skipped_fold_count;
    }
    return scorer.make_assessment(
        scored_folds, skipped_fold_count,
        is_single_split ? Assessment::Method::pruning_rows : Assessment::Method::pruning_folds);
}

/// Estimates the scores of `model`, which was fitted on all of `input` with `findings`.
std::optional<Assessment> assess_model(TrainingInput& input, const Backend& backend, const Model& model,
                                       const Findings& findings, const Monitor& monitor) {
    Options& options = input.options;
    const bool can_reuse_selection = can_score_on_pruning_holdout(input, findings);
    // The recorded predictions are the tree's, not its rules'. A threshold that was selected on those rows would reach
    // its sensitivity on them by construction.
    if (can_reuse_selection && !options.rules && !options.min_sensitivity) {
        return score_pruning_holdout(input, backend, model, findings);
    }
    if (input.dataset.samples.size() < 2 || (options.cv == 0 && options.folds.empty())) {
        return std::nullopt;
    }
    pin_prune_method(options, findings);
    if (!can_reuse_selection || options.prune != Prune::cv) {
        return cross_validate(input, backend, options, monitor);
    }
    // Each fold prunes at the selected alpha, without inner folds, and finds its own rules and threshold.
    const auto chosen_step = std::ranges::find_if(findings.pruning, &PruningStep::chosen) - findings.pruning.begin();
    options.ccp_alpha = compute_geometric_alphas(findings.pruning)[chosen_step];
    Assessment assessment = cross_validate(input, backend, options, monitor);
    assessment.method = Assessment::Method::pruning_folds;
    return assessment;
}

}  // namespace

void pin_prune_method(Options& options, const Findings& findings) {
    if (!options.prune && !options.ccp_alpha && get_learner_definition(options.learner).prunes_by_cv &&
        !std::ranges::contains(findings.notes, NoteCode::pruning_skipped, &Note::code)) {
        options.prune = Prune::cv;
    }
}

Assessment cross_validate(const TrainingInput& input, const Backend& backend, const Options& fold_options,
                          const Monitor& monitor) {
    const Dataset& dataset = input.dataset;
    if (dataset.samples.size() < 2) {
        throw_data_error("cross-validation requires at least 2 rows with a target and a positive weight, got {}",
                         dataset.samples.size());
    }
    const FoldRowSets folds = assign_scoring_folds(backend, fold_options);
    const Monitor cancellation_monitor{.cancelled = monitor.cancelled};
    const FoldScorer scorer(input, dataset);
    std::vector<std::optional<ScoredFold>> fold_results(folds.fold_count);
    const bool measures_model_variance = scorer.has_intervals() && dataset.samples.size() <= max_model_variance_rows;
    std::vector<Scores> scores_on_all_rows(measures_model_variance ? folds.fold_count : 0);
    std::mutex progress_mutex;
    double finished_fold_count = 0;
    parallel_for(folds.fold_count, [&](std::size_t fold) {
        const auto [train_rows, test_rows] = folds.get_fold(fold);
        const auto fit_fold = [&](const TrainingInput& fold_input) {
            return fit_model(fold_input, backend, make_root_task(backend, train_rows), cancellation_monitor, nullptr);
        };
        const Model model =
            input.options.folds.empty() ? fit_fold(input) : fit_fold(remove_empty_folds(input, train_rows->samples));
        fold_results[fold] = scorer.score_fold(test_rows->samples, predict_samples(model, dataset, test_rows->samples));
        if (measures_model_variance) {
            const ScoredFold all_rows =
                scorer.score_fold(dataset.samples, predict_samples(model, dataset, dataset.samples));
            scores_on_all_rows[fold] =
                scorer.make_assessment({&all_rows, 1}, 0, Assessment::Method::cross_validation).model;
        }
        if (monitor.progress) {
            const std::scoped_lock lock(progress_mutex);
            monitor.progress(++finished_fold_count / static_cast<double>(folds.fold_count));
        }
    });
    std::vector<ScoredFold> scored_folds;
    std::ranges::transform(fold_results, std::back_inserter(scored_folds),
                           [](std::optional<ScoredFold>& result) { return std::move(*result); });
    Assessment assessment =
        scorer.make_assessment(scored_folds, folds.skipped_fold_count, Assessment::Method::cross_validation);
    add_model_variance(assessment.model, scores_on_all_rows);
    return assessment;
}

Assessment cross_validate(const Table& table, std::string_view target, const Options& options, const Extras& extras) {
    const ThreadLimit thread_limit(options.n_jobs);
    Notes discarded_notes;
    const TrainingInput input = prepare_training_input(table, target, options, extras, discarded_notes);
    const LocalBackend backend(input.dataset, extras.monitor);
    return cross_validate(input, backend, input.options, extras.monitor);
}

TrainResult train_and_assess(const Table& table, std::string_view target, const Options& options,
                             const Extras& extras) {
    const ThreadLimit thread_limit(options.n_jobs);
    TrainResult result;
    TrainingInput input = prepare_training_input(table, target, options, extras, result.findings.notes);
    const LocalBackend backend(input.dataset, extras.monitor);
    result.rows = input.dataset.samples.size();
    result.model = fit_model(input, backend, extras.monitor, &result.findings);
    result.assessment = assess_model(input, backend, result.model, result.findings, extras.monitor);
    restore_absent_classes(input, result.model, result.findings);
    return result;
}

}  // namespace clearwood

#include "learn/threshold_selection.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "learn/constraint_options.hpp"
#include "learn/priors.hpp"
#include "learn/registry.hpp"
#include "learn/train.hpp"
#include "model/leaf_prediction.hpp"
#include "prune/holdout_evaluation.hpp"

#include <clearwood/describe.hpp>

#include <ranges>

namespace clearwood {
namespace {

/// Returns the input of each fold's model. It repeats what held-out rows decided for `model`: the penalty or
/// the leaf budget, and the smoothing. So it needs no inner folds.
TrainingInput make_threshold_fold_input(TrainingInput input, const Model& model, const Findings& findings) {
    Options& options = input.options;
    options.folds.clear();
    const auto step = std::ranges::find_if(findings.pruning, &PruningStep::chosen);
    if (step != findings.pruning.end() && !std::isnan(step->held_out_loss)) {
        options.ccp_alpha = compute_geometric_alphas(findings.pruning)[step - findings.pruning.begin()];
        options.prune.reset();
        input.validation.reset();
    }
    if (const auto* tree = std::get_if<Tree>(&model.members.front())) {
        options.distillation = tree->is_smoothed ? Distillation::always : Distillation::never;
        if (get_learner_definition(options.learner).default_leaf_budget) {
            options.prune = Prune::none;
            options.max_leaf_nodes = static_cast<int>(tree->splits.size()) + 1;
        }
    }
    return input;
}

/// Fits `fold_input` in each of the folds that `fold_options` defines on `root`.
EventWeights sum_out_of_fold_event_weights(const TrainingInput& fold_input, const Options& fold_options,
                                           const Backend& backend, const RowSetHandle& root, std::uint32_t event_label,
                                           const Monitor& monitor) {
    const Monitor cancellation_monitor{.cancelled = monitor.cancelled};
    const auto assign_folds = [&] { return backend.assign_folds(root, fold_options, HoldoutMode::k_fold); };
    const FoldRowSets folds = assign_folds();
    std::vector<EventWeights> weights_by_fold(folds.fold_count);
    const auto evaluate_fold = [&](std::size_t fold) {
        // A cluster keeps only its latest fold assignment, which the previous fold's pruning may have replaced.
        const auto [train_rows, test_rows] = (root->samples.empty() ? assign_folds() : folds).get_fold(fold);
        if (const SubtreeTask task = make_root_task(backend, train_rows); task.statistics.row_count > 0) {
            weights_by_fold[fold] = backend.sum_event_weights(
                fit_learner(fold_input, backend, task, cancellation_monitor, nullptr), event_label, test_rows);
        }
    };
    if (folds.is_parallel) {
        parallel_for(folds.fold_count, evaluate_fold);
    } else {
        std::ranges::for_each(std::views::iota(0UZ, folds.fold_count), evaluate_fold);
    }
    EventWeights event_weights;
    for (const auto& [probability, weight] : std::views::join(weights_by_fold)) {
        event_weights[probability] += weight;
    }
    return event_weights;
}

double sum_weights(const EventWeights& event_weights) {
    return std::ranges::fold_left(std::views::values(event_weights), 0.0, std::plus{});
}

/// Returns the highest probability that at least the fraction `min_sensitivity` of `event_weights` reaches.
double find_highest_threshold(const EventWeights& event_weights, double min_sensitivity) {
    double required_weight = sum_weights(event_weights) * (min_sensitivity - tie_tolerance);
    for (const auto& [probability, weight] : std::views::reverse(event_weights)) {
        if (required_weight -= weight; required_weight <= 0) {
            return probability;
        }
    }
    return 0;
}

/// Rounds down to four significant digits, so that the printed threshold is the stored one.
double round_threshold_down(double probability) {
    if (probability < 1e-15) {
        return 0;
    }
    const double scale = std::pow(10.0, 3 - std::floor(std::log10(probability)));
    return std::floor(probability * scale * (1 + tie_tolerance)) / scale;
}

/// Returns true if less than a tenth of the rows of the other classes are below the threshold of `model`.
bool predicts_nearly_only_events(const Model& model, const Backend& backend, const SubtreeTask& root) {
    const DecisionThreshold& threshold = *model.threshold;
    EventWeights non_event_weights;  // By their probability of the event class.
    if (const auto* tree = model.members.size() == 1 ? std::get_if<Tree>(&model.members.front()) : nullptr) {
        for (const Node& node : std::views::filter(tree->nodes, &Node::is_leaf)) {
            non_event_weights[node.output.probability(threshold.label)] +=
                node.output.weight - node.output.counts[threshold.label];
        }
    } else {  // Only a local backend, which has the samples, trains rules and ensembles.
        const auto event_label = static_cast<std::uint32_t>(threshold.label);
        Samples non_events(std::from_range, root.row_set->samples);
        std::erase_if(non_events, [&](const Sample& sample) { return sample.label == event_label; });
        std::ranges::for_each(non_events, [&](Sample& sample) { sample.label = event_label; });
        non_event_weights = backend.sum_event_weights(model, event_label, make_root_row_set(non_events));
    }
    return find_highest_threshold(non_event_weights, 0.9) >= compute_cutoff(threshold);
}

Model fit_and_select_threshold(const TrainingInput& input, const Backend& backend, const SubtreeTask& root,
                               const Monitor& monitor, Findings& findings) {
    Model model = fit_learner(input, backend, root, monitor, &findings);
    const Options& options = input.options;
    const auto event_label = static_cast<std::int32_t>(get_event_class(model.schema, options));
    const EventWeights held_out_weights = sum_out_of_fold_event_weights(
        make_threshold_fold_input(input, model, findings), options, backend, root.row_set, event_label, monitor);
    // A leaf's probability varies between folds. The held-out threshold may lie just above its value in `model`, which
    // would then miss the sensitivity even on its training rows.
    const double probability =
        std::min(find_sensitivity_threshold(held_out_weights, *options.min_sensitivity),
                 find_sensitivity_threshold(backend.sum_event_weights(model, event_label, root.row_set),
                                            *options.min_sensitivity));
    model.threshold = {event_label, probability};
    update_rule_labels(model);
    const std::string target = format_option("min_sensitivity", format_shortest(*options.min_sensitivity));
    if (predicts_nearly_only_events(model, backend, root)) {
        findings.notes.emplace_back(
            NoteCode::threshold_selected, Severity::warning,
            format_text(
                "Nearly every row is predicted as {}: no threshold above {} reaches {} out of fold. Lower it, or train "
                "a tree with more distinct probabilities: prune less, and set {} to avoid pure leaves.",
                quote_string(options.pos_label), format_shortest(probability), target,
                format_option("min_samples_leaf")));
    } else {
        findings.notes.emplace_back(
            NoteCode::threshold_selected, Severity::info,
            format_text("The threshold {} reaches {} on {} out-of-fold rows of class {}.", format_shortest(probability),
                        target, format_count(sum_weights(held_out_weights)), quote_string(options.pos_label)));
    }
    return model;
}

}  // namespace

double find_sensitivity_threshold(const EventWeights& event_weights, double min_sensitivity) {
    return round_threshold_down(find_highest_threshold(event_weights, min_sensitivity));
}

Model fit_to_min_sensitivity(const TrainingInput& input, const Backend& backend, const SubtreeTask& root,
                             const Monitor& monitor, Findings* findings) {
    Findings discarded_findings;
    Findings& diagnostics = findings != nullptr ? *findings : discarded_findings;
    Findings unpruned_findings{.notes = diagnostics.notes};
    Model model = fit_and_select_threshold(input, backend, root, monitor, diagnostics);
    // A pruned tree may have too few probabilities for any threshold, and pure leaves give events a probability of 0.
    // A single leaf is retained, since it means that there is no signal.
    if (!input.has_default_size || leaf_count(model) == 1 || !predicts_nearly_only_events(model, backend, root)) {
        return model;
    }
    TrainingInput unpruned_input = input;
    unpruned_input.options.prune = Prune::none;
    unpruned_input.options.ccp_alpha.reset();  // A scoring fold has the penalty of the whole table's tree.
    unpruned_input.options.min_samples_leaf = 0.1;
    unpruned_findings.notes.emplace_back(
        NoteCode::threshold_selected, Severity::info,
        format_text("At the default size, only predicting the event for nearly every row reaches {}, so the model is "
                    "unpruned, with {}.",
                    format_option("min_sensitivity"), format_option("min_samples_leaf", "0.1")));
    Model unpruned_model = fit_and_select_threshold(unpruned_input, backend, root, monitor, unpruned_findings);
    if (predicts_nearly_only_events(unpruned_model, backend, root)) {
        return model;
    }
    diagnostics = std::move(unpruned_findings);
    return unpruned_model;
}

}  // namespace clearwood

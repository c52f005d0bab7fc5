#include "learn/train.hpp"

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "learn/absent_levels.hpp"
#include "learn/constraint_options.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/priors.hpp"
#include "learn/registry.hpp"
#include "learn/small_child_test.hpp"
#include "learn/threshold_selection.hpp"
#include "local/local_backend.hpp"
#include "model/disclosure.hpp"
#include "prune/path_sampling.hpp"
#include "rules/extract_rules.hpp"

#include <clearwood/option_table.hpp>

namespace clearwood {
namespace {

/// Fits the learner, and converts its trees to rules if `options.rules` is set. A learner whose ensemble needs each
/// member's predictions does that conversion itself.
std::vector<Member> fit_members(const TrainingContext& context) {
    std::vector<Member> members = get_learner_definition(context.options.learner).fit(context);
    for (Member& member : members) {
        if (const Tree* tree = std::get_if<Tree>(&member); tree != nullptr && context.options.rules) {
            member = extract_rules(*tree, context.backend.dataset(), context.root.row_set->samples, context.options,
                                   ProgressTracker(context.monitor, 1), context.trace);
        }
    }
    return members;
}

/// Warns if one row has over half of a numeric target's variance. Every learner then fits little but that row.
void warn_about_extreme_target(const NodeStatistics& root, const Field& target, Notes& notes) {
    constexpr double min_row_count = 100;
    const double row_count = std::max(root.get_weight(), static_cast<double>(root.row_count));
    if (target.has_levels() || row_count < min_row_count || root.is_pure()) {
        return;
    }
    if (const double squared_z_score = count_rows_per_outlier(root); squared_z_score > row_count / 2) {
        notes.emplace_back(
            NoteCode::extreme_target, Severity::warning,
            format_text("One value of the target {} is {:.0f} standard deviations from its mean, and "
                        "dominates the fit. Correct it or, if it denotes a missing value, set {}.",
                        quote_string(target.name), std::sqrt(squared_z_score), format_option("na_values")));
    }
}

/// Returns only the options that affect the fitted model, so that equal models have identical files.
Options get_saved_options(const TrainingInput& input) {
    const Options& options = input.options;
    Options saved_options;
    for (const OptionInfo& option : option_table()) {
        if (option.saved && option.scope.covers(options.learner)) {
            option.store(saved_options, option.load(options));
        }
    }
    if (!options.max_leaf_nodes) {
        saved_options.max_leaf_nodes = get_learner_definition(options.learner).default_leaf_budget;
    }
    saved_options.pos_label = input.declared_pos_label;
    saved_options.monotonic_cst = input.declared_monotonic_cst;
    saved_options.task = input.dataset.schema.classifies() ? Task::classification : Task::regression;
    saved_options.cv = saved_options.cv > 0 ? saved_options.cv : std::nullopt;
    return saved_options;
}

}  // namespace

Model fit_learner(const TrainingInput& input, const Backend& backend, const SubtreeTask& root, const Monitor& monitor,
                  Findings* findings) {
    if (findings != nullptr) {
        warn_about_extreme_target(root.statistics, input.dataset.schema.target, findings->notes);
    }
    std::optional<LocalBackend> validation_backend;
    if (input.validation) {
        validation_backend.emplace(*input.validation, monitor, PerformanceParams::make_unbinned());
    }
    Model model{.schema = input.dataset.schema,
                .options = get_saved_options(input),
                .costs = input.dataset.costs,
                .members = fit_members({.backend = backend,
                                        .root = root,
                                        .validation_backend = validation_backend ? &*validation_backend : nullptr,
                                        .options = resolve_size_limits(input.options, root.statistics.get_weight()),
                                        .monitor = monitor,
                                        .diagnostics = findings})};
    drop_unused_levels(model);
    std::ranges::for_each(model.schema.inputs, [](Field& field) { field.is_integer = false; });
    for (Member& member : model.members) {
        std::visit([&](auto& alternative) { floor_integer_cuts(alternative, input.dataset.schema); }, member);
    }
    apply_priors(model, input.options, input.dataset.class_weights,
                 findings != nullptr ? std::span(findings->held_out_predictions) : std::span<double>());
    if (const std::optional<double> probability = input.options.threshold) {
        model.threshold = {static_cast<std::int32_t>(get_event_class(model.schema, input.options)), *probability};
    }
    update_rule_labels(model);
    if (findings != nullptr && !input.options.rules) {
        model.pruning = make_saved_pruning_path(findings->pruning);
    }
    return model;
}

Model fit_model(const TrainingInput& input, const Backend& backend, const SubtreeTask& root, const Monitor& monitor,
                Findings* findings) {
    return (input.options.min_sensitivity ? fit_to_min_sensitivity : fit_learner)(input, backend, root, monitor,
                                                                                  findings);
}

Model fit_model(const TrainingInput& input, const Backend& backend, const Monitor& monitor, Findings* findings) {
    return fit_model(input, backend, make_root_task(backend, make_root_row_set(input.dataset.samples)), monitor,
                     findings);
}

Model train(const Table& table, std::string_view target, const Options& options, const Extras& extras,
            Findings* findings) {
    const ThreadLimit thread_limit(options.n_jobs);
    Findings discarded_findings;
    Findings& diagnostics = findings != nullptr ? *findings : discarded_findings;
    const TrainingInput input = prepare_training_input(table, target, options, extras, diagnostics.notes);
    const LocalBackend backend(input.dataset, extras.monitor);
    Model model = fit_model(input, backend, extras.monitor, &diagnostics);
    restore_absent_classes(input, model, diagnostics);
    return model;
}

}  // namespace clearwood

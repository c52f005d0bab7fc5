#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "data/take_rows.hpp"
#include "evaluate/leaf_stability.hpp"
#include "evaluate/percentile_interval.hpp"
#include "evaluate/refit_input.hpp"
#include "evaluate/threshold_stability.hpp"
#include "learn/train.hpp"
#include "local/local_backend.hpp"
#include "model/event_statistics.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/model_file.hpp>
#include <clearwood/stability.hpp>

#include <ranges>

namespace clearwood {
namespace {

constexpr int max_resample_count = 100'000;

/// What is kept of a model. The first two members are indexed by the model's inputs.
struct ModelDigest {
    std::vector<double> importances{};
    std::vector<bool> is_used{};
    std::int32_t root_column = -1;
    double leaf_count = 0;
};

void validate_stability_options(const StabilityOptions& options) {
    if (options.n_resamples < 1 || options.n_resamples > max_resample_count) {
        throw_usage_error("{} is {}, expected 1 to {}", format_option("n_resamples"), options.n_resamples,
                          max_resample_count);
    }
    if (!(options.confidence_level > 0 && options.confidence_level < 1)) {
        throw_usage_error("{} is {}, expected a number between 0 and 1, such as 0.95",
                          format_option("confidence_level"), options.confidence_level);
    }
}

ModelDigest make_model_digest(Model model) {
    ModelDigest digest{.importances = importance(model), .leaf_count = static_cast<double>(leaf_count(model))};
    if (const auto* tree = std::get_if<Tree>(&model.members.front()); tree != nullptr && !tree->nodes[0].is_leaf()) {
        digest.root_column = tree->split_of(tree->nodes[0]).test.column;
    }
    for (Member& member : model.members) {
        if (auto* tree = std::get_if<Tree>(&member)) {
            std::ranges::for_each(tree->splits, [](Split& split) { split.surrogates.clear(); });
        }
    }
    digest.is_used = used_columns(model);
    return digest;
}

std::vector<ColumnStability> assess_columns(const Model& model, const Schema& schema,
                                            const std::vector<ModelDigest>& refits, double confidence_level) {
    const ModelDigest digest = make_model_digest(model);
    const NameIndex model_inputs(
        std::ranges::to<std::vector>(std::views::transform(model.schema.inputs, &Field::name)));
    const auto compute_frequency = [&](const auto& predicate) {
        return static_cast<double>(std::ranges::count_if(refits, predicate)) / static_cast<double>(refits.size());
    };
    std::vector<ColumnStability> columns;
    for (std::int32_t column = 0; column < std::ssize(schema.inputs); ++column) {
        const std::size_t model_column = model_inputs.at(schema.inputs[column].name);
        const auto importances =
            std::views::transform(refits, [&](const ModelDigest& refit) { return refit.importances[column]; });
        const auto [low, high] = find_percentile_interval(std::ranges::to<std::vector>(importances), confidence_level);
        columns.push_back(
            {.column = schema.inputs[column].name,
             .is_used = digest.is_used[model_column],
             .frequency = compute_frequency([&](const ModelDigest& refit) { return refit.is_used[column]; }),
             .root_frequency =
                 std::holds_alternative<Tree>(model.members.front())
                     ? compute_frequency([&](const ModelDigest& refit) { return refit.root_column == column; })
                     : blank,
             .importance = digest.importances[model_column],
             .importance_low = low,
             .importance_high = high});
    }
    std::ranges::stable_sort(columns, std::greater{}, [](const ColumnStability& column) {
        return std::pair(column.frequency, column.importance);
    });
    return columns;
}

/// Pruning divides a row of a count table among its folds, which would separate the bootstrap's copies of an
/// observation. Each observation therefore becomes a row.
void expand_counted_rows(Dataset& dataset) {
    if (dataset.row_dependence && dataset.row_dependence->structure == RowDependence::Structure::count_table) {
        dataset = take_rows(dataset, expand_count_table(dataset.samples, {}), std::vector(dataset.inputs.size(), true));
        dataset.row_dependence = nullptr;
    }
}

Stability refit_on_resamples(const Model& model, const TrainingInput& input, const BootstrapSampler& sampler,
                             const StabilityOptions& options, const Monitor& monitor) {
    const Dataset& dataset = input.dataset;
    const double level = options.confidence_level;
    const LeafGroups leaf_groups(model, dataset, sampler, level);
    const LocalBackend backend(dataset, monitor);
    std::ignore = backend.find_binned_matrix();  // Binning is parallel and holds a lock, so it precedes the fits.
    const Monitor cancellation_monitor{.cancelled = monitor.cancelled};
    ProgressTracker progress(monitor, options.n_resamples);

    std::vector<ModelDigest> digests(options.n_resamples);
    std::vector<std::vector<ModelThreshold>> thresholds(digests.size());
    std::vector<std::vector<double>> leaf_predictions(digests.size());
    parallel_for(digests.size(), [&](std::size_t index) {
        const Samples samples = sampler.draw_samples(index);
        Model refit = fit_learner(input, backend, make_root_task(backend, make_root_row_set(samples)),
                                  cancellation_monitor, nullptr);
        thresholds[index] = collect_thresholds(refit, dataset.schema);
        leaf_predictions[index] = leaf_groups.compute_mean_predictions(refit);
        digests[index] = make_model_digest(std::move(refit));
        progress.advance(1);
    });

    const std::optional<std::size_t> event_class = find_event_class(model);
    const auto [leaf_count_low, leaf_count_high] = find_percentile_interval(
        std::ranges::to<std::vector>(std::views::transform(digests, &ModelDigest::leaf_count)), level);
    Stability stability{.n_resamples = options.n_resamples,
                        .confidence_level = level,
                        .resampled = sampler.format_units(),
                        .event_class = event_class ? model.schema.target.levels[*event_class] : "",
                        .leaf_count = static_cast<double>(leaf_count(model)),
                        .leaf_count_low = leaf_count_low,
                        .leaf_count_high = leaf_count_high,
                        .columns = assess_columns(model, dataset.schema, digests, level),
                        .thresholds = assess_thresholds(model, dataset, thresholds, level),
                        .leaves = leaf_groups.get_leaves()};
    for (std::size_t index = 0; LeafStability& leaf : stability.leaves) {
        const auto predictions =
            std::views::transform(leaf_predictions, [&](const std::vector<double>& means) { return means[index]; });
        std::tie(leaf.refit_low, leaf.refit_high) =
            find_percentile_interval(std::ranges::to<std::vector>(predictions), level);
        ++index;
    }
    return stability;
}

}  // namespace

Stability assess_stability(const Model& model, const Table& table, const StabilityOptions& options,
                           const Extras& extras, NoteSink notes) {
    validate_stability_options(options);
    validate(model);
    const ThreadLimit thread_limit(options.n_jobs);
    Notes new_notes;
    TrainingInput input = prepare_refit_input(model, table, options, extras, new_notes);
    if (!model.edits.empty()) {
        new_notes.emplace_back(NoteCode::refit_differs, Severity::info,
                               "The model was edited, but the refitted models are those of its learner alone.");
    }
    std::ranges::for_each(new_notes, [&](const Note& note) { notes.append(note); });
    expand_counted_rows(input.dataset);
    const BootstrapSampler sampler(input.dataset, options.random_state.value_or(model.options.random_state));
    return refit_on_resamples(model, input, sampler, options, extras.monitor);
}

}  // namespace clearwood

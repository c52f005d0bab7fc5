#include "evaluate/validation.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "evaluate/evaluate.hpp"
#include "evaluate/gains.hpp"
#include "learn/dependence_detection.hpp"
#include "learn/registry.hpp"
#include "model/disclosure.hpp"

#include <clearwood/predict.hpp>

#include <ranges>
#include <set>

namespace clearwood {
namespace {

/// By default, a training sample is resampled only if its rows times columns times ensemble members are within this.
constexpr std::size_t max_default_bootstrap_cells = 20'000;
constexpr int default_report_resample_count = 50;

bool has_target_value(const Table& table, const Field& target) {
    if (!table.find(target.name)) {
        return false;
    }
    const Column& column = table.column(target.name);
    return std::ranges::any_of(std::views::iota(0UZ, table.rows()),
                               [&](std::size_t row) { return !std::isnan(column[row]); });
}

/// Returns `table` with a constant target, so that its rows are routed and counted as labeled rows are.
Table add_constant_target(const Table& table, const Field& target) {
    std::vector<Column> columns = table.columns();
    if (const std::optional<std::size_t> index = table.find(target.name)) {
        columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(*index));
    }
    double value = 0;
    while (std::isfinite(value) && is_missing_code(value, target.missing_codes)) {
        value = 1 - 2 * value;  // 1, -1, 3, -5...: a range may be unbounded on either side.
    }
    columns.push_back(target.has_levels() ? Column::coded(target, std::vector<std::int32_t>(table.rows()))
                                          : Column::numeric(target.name, std::vector<double>(table.rows(), value)));
    return Table(std::move(columns));
}

/// Sets the members of `result` that the other samples do not affect. Returns the table that was evaluated.
Table evaluate_named_sample(SampleValidation& result, const Model& model, const NamedSample& sample,
                            const ReportOptions& options) {
    if (sample.table.rows() == 0) {
        throw_data_error("the table has no rows");
    }
    result.has_target = has_target_value(sample.table, model.schema.target);
    Table table = result.has_target ? sample.table : add_constant_target(sample.table, model.schema.target);
    result.evaluation = evaluate_without_small_means(
        model, table, {.weight = sample.weight, .positive = options.positive, .n_jobs = options.n_jobs});
    std::erase_if(result.evaluation.notes, [&](const Note& note) {
        return !result.has_target && note.code == NoteCode::frequencies_differ_from_priors;
    });
    result.is_training = result.has_target && is_training_sample(result.evaluation, model);
    result.name = !sample.name.empty() ? sample.name : result.is_training ? "Training" : "Test";
    return table;
}

void add_sample_summaries(SampleValidation& result, const Model& model, const Table& table, const std::string& weight,
                          double residual_bin_width, std::optional<int> n_jobs) {
    Notes repeated_notes;
    const Dataset dataset = prepare_evaluation_dataset(model, table, weight, repeated_notes);
    result.columns = summarize_input_columns(model, table, dataset.samples);
    if (!result.has_target) {
        return;
    }
    const Predictions predictions = predict(model, table, n_jobs);
    if (model.schema.classifies()) {
        const std::size_t event_class = result.evaluation.positive;
        const StridedView<double> probabilities{.data = &predictions.probabilities[event_class],
                                                .stride = static_cast<std::ptrdiff_t>(model.schema.classes())};
        result.calibration = compute_calibration_bins(dataset, probabilities, event_class);
    } else {
        result.calibration = compute_calibration_bins(dataset, {.data = predictions.numbers.data()}, 0);
        if (!result.calibration.empty()) {
            result.residuals = compute_residual_histogram(dataset, predictions.numbers, residual_bin_width);
        }
    }
}

std::optional<std::size_t> find_reference_sample(std::span<const SampleValidation> samples) {
    auto sample = std::ranges::find(samples, true, &SampleValidation::is_training);
    if (sample == samples.end()) {
        sample = std::ranges::find(samples, true, &SampleValidation::has_target);
    }
    return sample == samples.end() ? std::nullopt : std::optional<std::size_t>(sample - samples.begin());
}

void add_bootstrap_stability(Validation& validation, const Model& model, std::span<const NamedSample> samples,
                             const ReportOptions& options) {
    if (!validation.reference_index) {
        if (options.n_resamples.value_or(0) != 0) {
            throw_usage_error("{} requires a sample with a target, normally the training data",
                              format_option("n_resamples", std::to_string(options.n_resamples.value_or(0))));
        }
        return;
    }
    const NamedSample& sample = samples[*validation.reference_index];
    const bool has_fold_columns = std::ranges::all_of(
        std::array{model.schema.group_column, model.schema.time_column},
        [&](const std::string& name) { return name.empty() || name == no_time_column || sample.table.find(name); });
    const bool is_resampled_by_default =
        has_fold_columns && !get_learner_definition(model.options.learner).is_expensive &&
        validation.samples[*validation.reference_index].is_training && !sample.name.empty() &&
        sample.table.rows() * model.schema.inputs.size() * model.members.size() <= max_default_bootstrap_cells;
    const int resample_count =
        options.n_resamples.value_or(is_resampled_by_default ? default_report_resample_count : 0);
    if (resample_count == 0) {
        return;
    }
    Stability stability =
        assess_stability(model, sample.table, {.n_resamples = resample_count, .n_jobs = options.n_jobs},
                         {.weight = sample.weight, .monitor = options.monitor}, &validation.stability_notes);
    if (!model.schema.classifies()) {
        const std::vector<Output>& outputs = validation.samples[*validation.reference_index].evaluation.outputs;
        std::erase_if(stability.leaves, [&](const LeafStability& leaf) {
            return leaf.rows < min_rows_per_mean || std::isnan(outputs[leaf.number].mean);
        });
    }
    validation.stability = std::move(stability);
}

}  // namespace

Validation compute_validation(const Model& model, std::span<const NamedSample> samples, const ReportOptions& options) {
    const ThreadLimit thread_limit(options.n_jobs);
    Validation validation;
    validation.training.classes = model.schema.target.levels;
    validation.training.positive = choose_positive_class(model, options.positive);
    add_training_gains(validation.training, model);
    std::vector<Table> tables;
    std::set<std::string> names;
    double max_rmse = 0;
    for (const NamedSample& sample : samples) {
        SampleValidation& result = validation.samples.emplace_back();
        try {
            tables.push_back(evaluate_named_sample(result, model, sample, options));
        } catch (const Error& error) {
            if (sample.name.empty()) {
                throw;
            }
            throw Error(error.cause(), format_text("in sample {}: {}", quote_string(sample.name), error.what()));
        }
        if (!names.insert(result.name).second) {
            throw_usage_error("two samples are called {}; give each its own name", quote_string(result.name));
        }
        max_rmse = result.has_target ? std::fmax(max_rmse, result.evaluation.scores.rmse) : max_rmse;
    }
    validation.residual_bin_width = choose_residual_bin_width(max_rmse);
    for (std::size_t index = 0; index < samples.size(); ++index) {
        add_sample_summaries(validation.samples[index], model, tables[index], samples[index].weight,
                             validation.residual_bin_width, options.n_jobs);
    }
    validation.reference_index = find_reference_sample(validation.samples);
    add_bootstrap_stability(validation, model, samples, options);
    return validation;
}

}  // namespace clearwood

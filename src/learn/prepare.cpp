#include "learn/prepare.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "learn/absent_levels.hpp"
#include "learn/class_weights.hpp"
#include "learn/dependence_detection.hpp"
#include "learn/identifiers.hpp"
#include "learn/target.hpp"
#include "learn/weights.hpp"
#include "model/align.hpp"
#include "read/null_values.hpp"
#include "split/statistics.hpp"

#include <clearwood/option_table.hpp>

#include <ranges>
#include <set>

namespace clearwood {
namespace {

void validate_folds(const std::vector<Fold>& folds, std::size_t row_count) {
    for (const Fold& fold : folds) {
        for (const auto* fold_rows : {&fold.train, &fold.test}) {
            if (!fold_rows->empty() && std::ranges::max(*fold_rows) >= row_count) {
                throw_usage_error("a fold of {} contains row index {}, expected 0 to {}", format_option("cv"),
                                  std::ranges::max(*fold_rows), row_count - 1);
            }
        }
    }
}

std::size_t get_option_column_index(const Table& table, const std::string& name, std::string_view option_name) {
    const std::optional<std::size_t> index = table.find(name);
    if (!index) {
        const auto names =
            std::views::transform(table.columns(), [](const Column& column) { return column.field().name; });
        throw_data_error("{}: the table has no column {}; {}", format_option(option_name), quote_string(name),
                         format_suggestion(name, std::ranges::to<std::vector>(names)));
    }
    return *index;
}

/// Returns the elements of `candidates`, which are columns of `table`, that `features` names, in table order.
std::vector<Column> select_features(const Table& table, std::vector<Column> candidates, const ColumnNames& features) {
    if (features.empty()) {
        return candidates;
    }
    std::set<std::string_view> unmatched_names;
    for (const std::string& name : features) {
        unmatched_names.insert(table.columns()[get_option_column_index(table, name, "features")].field().name);
    }
    std::erase_if(candidates, [&](const Column& column) { return unmatched_names.erase(column.field().name) == 0; });
    if (!unmatched_names.empty()) {
        throw_usage_error("{}: column {} is the target, the weight or the group column, so it cannot be an input",
                          format_option("features"), quote_string(*unmatched_names.begin()));
    }
    return candidates;
}

Table apply_na_values(const Table& table, const NaValues& na_values) {
    if (na_values.empty()) {
        return table;
    }
    std::vector<Column> columns = table.columns();
    for (const auto& [name, codes] : na_values) {
        Column& column = columns[get_option_column_index(table, name, "na_values")];
        column = reading::declare_missing_codes(column, codes);
    }
    return Table(std::move(columns));
}

/// Saves the name of the folds' key. Removes a detected group column from the inputs, or the time column of a
/// stationary series. Splits on the latter would fit temporary deviations, and predict the last of them for every later
/// row.
void drop_fold_key_input(Dataset& dataset, const Options& options, Notes& notes) {
    const RowDependence* dependence = dataset.row_dependence.get();
    if (dependence == nullptr || !dependence->keys) {
        return;
    }
    const std::string& name = dependence->keys->field().name;
    const bool is_group = dependence->structure == RowDependence::Structure::groups;
    const auto input = std::ranges::find(dataset.schema.inputs, name, &Field::name);
    const bool is_input = input != dataset.schema.inputs.end();
    const bool is_dropped = is_input && !name.empty() && (is_group || dependence->correlation_length) &&
                            dataset.inputs.size() > 1 && !options.keep_ids && options.features.empty() &&
                            !std::ranges::contains(std::views::keys(options.monotonic_cst), name);
    // Resampling and editing can detect a time column again only if it is an input.
    if (is_group || is_dropped || !is_input) {
        (is_group ? dataset.schema.group_column : dataset.schema.time_column) = name;
    }
    if (!is_dropped) {
        return;
    }
    dataset.inputs.erase(dataset.inputs.begin() + (input - dataset.schema.inputs.begin()));
    dataset.schema.inputs.erase(input);
    notes.emplace_back(
        is_group ? NoteCode::identifier_dropped : NoteCode::folds_by_time, Severity::warning,
        format_text("Dropped column {}: {}. Set {} to keep it.", quote_string(name),
                    is_group ? "it looks like an identifier, with one target for all rows of each of many values, "
                               "which helps only if new rows have the same values"
                             : "it orders the rows, but the target has no trend or level shift beyond its serial "
                               "correlation, so splits on it would not hold for later rows",
                    format_option("keep_ids")));
}

}  // namespace

Dataset prepare_dataset(const Table& source_table, std::string_view target_name, const Options& options,
                        const Extras& extras, Notes& notes, const Communicator& communicator,
                        std::vector<std::string>* declared_classes) {
    validate(options);
    const Table table = apply_na_values(source_table, options.na_values);
    const Column& target_column = table.column(target_name);
    const Column* weight_column = extras.weight.empty() ? nullptr : &table.column(extras.weight);
    DeclaredStructure declared{.group = extras.group.empty() ? nullptr : &table.column(extras.group)};
    if (weight_column == &target_column || declared.group == &target_column) {
        throw_usage_error("column {} cannot be both the target and the {}", quote_string(target_column.field().name),
                          weight_column == &target_column ? "weight" : "group column");
    }
    std::set<const Column*> non_inputs{&target_column, weight_column, declared.group};
    non_inputs.insert_range(std::views::transform(extras.ignored, [&](auto& name) { return &table.column(name); }));
    std::vector<Column> candidate_inputs;
    std::ranges::copy_if(table.columns(), std::back_inserter(candidate_inputs),
                         [&](const Column& column) { return !non_inputs.contains(&column); });
    const std::vector<Column> selected_inputs = select_features(table, candidate_inputs, options.features);

    Dataset dataset;
    dataset.schema.weight_column = extras.weight;
    dataset.schema.time_column = options.time_column;
    dataset.row_count = table.rows();
    dataset.samples = select_labeled_rows(target_column, notes, communicator);
    validate_folds(options.folds, dataset.row_count);
    if (weight_column != nullptr) {
        const WeightSummary weight_summary =
            apply_sample_weights(dataset.samples, *weight_column, options.weight_kind, notes, communicator,
                                 {selected_inputs, &target_column});
        round_weights(dataset.samples, Quantizer(weight_summary.total));
        dataset.weighting = weight_summary.weighting;
        declared.is_count_table = weight_summary.is_count_table;
    }
    const double total_row_count =
        communicator.all_reduce(Communicator::ReduceOp::sum, {static_cast<double>(dataset.samples.size())})[0];

    const Task task = choose_task(target_column, dataset.samples, options, notes, communicator);
    validate(options, task);
    if (task == Task::classification) {
        dataset.schema.target = encode_class_labels(target_column, dataset.samples,
                                                    static_cast<std::size_t>(total_row_count), notes, communicator);
        validate_class_names(dataset.schema.target.levels, options, notes);
        dataset.class_weights = compute_class_weights(dataset, options, communicator);
        dataset.costs = make_cost_matrix(dataset.schema, options);
    } else {
        dataset.schema.target = target_column.field();
        dataset.targets = get_regression_targets(target_column, dataset.samples);
    }

    dataset.inputs = selected_inputs;
    declared.entity = drop_identifier_columns(dataset, table, options, total_row_count, notes, communicator);
    std::ranges::transform(dataset.inputs, std::back_inserter(dataset.schema.inputs), &Column::field);
    if (declared_classes != nullptr) {
        *declared_classes = dataset.schema.target.levels;
    }
    drop_absent_levels(dataset, communicator);
    dataset.row_dependence = find_row_dependence(dataset, table, declared, options, notes, communicator);
    drop_fold_key_input(dataset, options, notes);
    if (dataset.inputs.size() < candidate_inputs.size()) {
        std::ranges::transform(candidate_inputs, std::back_inserter(dataset.schema.feature_names),
                               [](const Column& column) { return column.field().name; });
    }
    return dataset;
}

Task infer_task(const Table& source_table, std::string_view target_name, const Options& options,
                std::string_view weight_name) {
    const Table table = apply_na_values(source_table, options.na_values);
    const Column& target_column = table.column(target_name);
    Notes discarded_notes;
    Samples samples = select_labeled_rows(target_column, discarded_notes);
    if (!weight_name.empty()) {
        apply_sample_weights(samples, table.column(weight_name), WeightKind::relative, discarded_notes);
    }
    return choose_task(target_column, samples, {.task = options.task}, discarded_notes, {});
}

Dataset prepare_holdout_dataset(const Table& table, const Schema& schema, const std::vector<bool>& required_columns,
                                std::string_view weight_name, std::optional<WeightKind> weight_kind, Notes& notes) {
    const Column target_column = align_to_schema(table.column(schema.target.name), schema.target);
    Dataset dataset;
    dataset.schema = schema;
    dataset.inputs = align_to_schema(table, schema, required_columns);
    dataset.row_count = table.rows();
    dataset.samples = select_labeled_rows(target_column, notes);
    if (!schema.classifies()) {
        dataset.targets = get_regression_targets(target_column, dataset.samples);
    } else if (const auto dropped_count = std::erase_if(
                   dataset.samples, [&](const Sample& sample) { return sample.label >= schema.classes(); });
               dropped_count > 0) {
        const std::string example_class = quote_string(target_column.field().levels.back());
        if (dataset.samples.empty()) {
            throw_data_error("target column {} contains only classes unseen in training, such as {}",
                             quote_string(schema.target.name), example_class);
        }
        notes.emplace_back(
            NoteCode::unseen_class_rows_dropped, Severity::warning,
            format_text("Dropped {} with a class unseen in training, such as {}.",
                        format_count_noun(static_cast<double>(dropped_count), "row", "rows"), example_class));
    }
    if (!weight_name.empty()) {
        const WeightSummary weight_summary = apply_sample_weights(
            dataset.samples, table.column(weight_name), weight_kind, notes, {}, {dataset.inputs, &target_column});
        dataset.weighting = weight_summary.weighting;
    }
    return dataset;
}

}  // namespace clearwood

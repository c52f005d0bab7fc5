#include "evaluate/refit_input.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "learn/dependence_detection.hpp"
#include "learn/weights.hpp"
#include "model/align.hpp"
#include "model/disclosure.hpp"

#include <clearwood/describe.hpp>

#include <ranges>

namespace clearwood {
namespace {

/// Like `align_to_schema`, but a categorical column keeps its levels, since a learner can split on new ones.
Column align_for_training(const Column& source, const Field& field) {
    if (field.kind != Kind::categorical || source.field().kind != Kind::categorical) {
        return align_to_schema(source, field);
    }
    const auto column = std::make_shared<Column>(apply_missing_codes(source, field.missing_codes));
    Field renamed_field = column->field();
    renamed_field.name = field.name;
    return {std::move(renamed_field), column->values(), column->size(), column};
}

/// Returns the inputs of `model` that `table` has.
std::vector<Column> select_refit_columns(const Model& model, const Table& table, Notes& notes) {
    Schema schema = model.schema;
    const std::vector<bool> is_present = restore_unused_levels(schema, used_columns(model), table);
    std::vector<Column> columns;
    std::vector<std::string> absent_names;
    for (std::size_t index = 0; index < is_present.size(); ++index) {
        Field& field = schema.inputs[index];
        // A model does not save the levels of an unused input, so only the table can give their order.
        const Kind kind = model.schema.inputs[index].kind;
        if (is_present[index] && (kind != Kind::ordinal || field.kind == Kind::ordinal)) {
            field.kind = kind;
            columns.push_back(align_for_training(table.column(field.name), field));
        } else {
            absent_names.push_back(field.name);
        }
    }
    if (!absent_names.empty()) {
        notes.emplace_back(NoteCode::refit_differs, Severity::warning,
                           format_text("The refitted models cannot use {}: each is absent from the table, has another "
                                       "type than in training, or is ordinal and lacks the order of its levels.",
                                       format_list(absent_names)));
    }
    return columns;
}

}  // namespace

TrainingInput prepare_refit_input(const Model& model, const Table& table, const StabilityOptions& stability_options,
                                  Extras extras, Notes& notes) {
    extras.weight = choose_weight_column(extras.weight, model.schema, table);
    Options options = model.options;
    options.time_column = stability_options.time_column;
    if (extras.group.empty() && options.time_column.empty()) {
        extras.group = model.schema.group_column;
        options.time_column = extras.group.empty() ? model.schema.time_column : "";
    }
    require_fold_key(table, extras.group, options.time_column);
    std::vector<Column> columns = select_refit_columns(model, table, notes);
    if (columns.empty()) {
        throw_data_error("the table has none of the model's input columns; expected the training data");
    }
    options.task = model.schema.classifies() ? Task::classification : Task::regression;
    options.features = std::ranges::to<std::vector>(
        std::views::transform(columns, [](const Column& column) { return column.field().name; }));
    const NameIndex features(options.features);
    std::erase_if(options.monotonic_cst, [&](const auto& entry) { return !features.find(entry.first); });
    options.na_values.clear();  // The fields of the model have the codes.
    options.threshold.reset();  // It changes no split and no probability.
    options.cv = stability_options.cv;

    const Column& target = table.column(model.schema.target.name);
    columns.push_back(align_for_training(target, model.schema.target));
    std::vector<const Column*> sources{&target};
    std::ranges::transform(options.features, std::back_inserter(sources),
                           [&](const std::string& name) { return &table.column(name); });
    for (const Column& column : table.columns()) {  // The others may give the weights and the folds.
        if (!std::ranges::contains(sources, &column)) {
            const bool is_group = !extras.group.empty() && &column == &table.column(extras.group);
            columns.push_back(is_group ? fill_missing_groups(column) : column);
        }
    }
    return prepare_training_input(Table(std::move(columns)), model.schema.target.name, options, extras, notes);
}

}  // namespace clearwood

#include "learn/dependence_detection.hpp"

#include "core/errors.hpp"
#include "core/function_ref.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/cell_hash.hpp"
#include "data/column_names.hpp"
#include "data/column_totals.hpp"
#include "data/entity_key.hpp"
#include "data/key_design_effect.hpp"
#include "data/repeated_rows.hpp"
#include "data/time_order.hpp"
#include "read/number.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

using Structure = RowDependence::Structure;

/// Throws unless at least two values of `keys` differ, and none is missing. A model saves a detected column as if it
/// had been declared, so values may be missing if `is_detectable()`. `role` is "group" or "time".
void validate_fold_keys(const Column& keys, std::string_view role, FunctionRef<bool()> is_detectable,
                        const Samples& samples, const Communicator& communicator) {
    const ColumnTotals totals = reduce_column(keys, samples, communicator);
    const std::string quoted_name = quote_string(keys.field().name);
    if (totals.missing_count > 0 && !is_detectable()) {
        throw_data_error("{0} column {1} is missing in {2}; expected a {0} in every row", role, quoted_name,
                         format_count_noun(totals.missing_count, "row", "rows"));
    }
    if (totals.min == totals.max) {
        throw_data_error("{0} column {1} has a single value; expected at least 2 {0}s to divide into folds", role,
                         quoted_name);
    }
}

/// Returns true if the levels of `field` are periods such as `2024-01` or `2024Q1`, whose codes are in time order.
bool has_period_levels(const Field& field) {
    const auto is_period = [](std::string level) {
        const bool has_century = level.starts_with("19") || level.starts_with("20");
        std::ranges::replace_if(level, reading::is_digit, '0');
        return has_century &&
               std::ranges::contains(std::array{"0000-00", "0000/00", "0000Q0", "0000-Q0", "0000-W00"}, level);
    };
    return !field.levels.empty() && std::ranges::all_of(field.levels, is_period) &&
           std::ranges::is_sorted(field.levels);
}

/// Returns the column that `options.time_column` names, or null.
const Column* find_time_column(const Table& table, const Column& target, bool has_groups, const Options& options) {
    if (options.time_column.empty() || (options.time_column == no_time_column && !table.find(no_time_column))) {
        return nullptr;
    }
    const std::string option_name = format_option("time_column");
    if (has_groups || !options.folds.empty()) {
        throw_usage_error("{} and {} both determine the folds; remove one of them", option_name,
                          has_groups ? "a group column" : "the explicit splits in " + format_option("cv"));
    }
    const Column& column = table.column(options.time_column);
    if (&column == &target) {
        throw_usage_error("column {} cannot be both the target and {}", quote_string(column.field().name), option_name);
    }
    if (column.field().kind == Kind::categorical && !has_period_levels(column.field())) {
        throw_data_error("{} {} is categorical, so it has no order; expected dates, numbers or ordinal levels",
                         option_name, quote_string(column.field().name));
    }
    return &column;
}

Column make_unnamed_copy(const Column& column) {
    Field field = column.field();
    field.name.clear();
    return {std::move(field), column.values(), column.size(), std::make_shared<Column>(column)};
}

/// Returns a key for each row, which is equal in the samples of `dataset` whose inputs are equal.
Column make_copy_keys(const Dataset& dataset) {
    std::vector<double> keys(dataset.row_count);
    for (std::size_t index = 0; const double hash : hash_rows(dataset.inputs, dataset.samples)) {
        keys[dataset.samples[index++].row] = hash;
    }
    return Column::numeric("", std::move(keys));
}

/// Returns the columns of `table` that hold dates or periods, or numbers under a name that `is_accepted_name`.
std::vector<const Column*> find_date_columns(const Table& table, const Column& target,
                                             bool (*is_accepted_name)(std::string_view)) {
    std::vector<const Column*> dates;
    for (const Column& column : table.columns()) {
        if (const Field& field = column.field();
            &column != &target && (field.kind == Kind::date || has_period_levels(field) ||
                                   (field.kind == Kind::numeric && is_accepted_name(field.name)))) {
            dates.push_back(&column);
        }
    }
    return dates;
}

}  // namespace

void require_fold_key(const Table& table, const std::string& group_name, const std::string& time_name) {
    const std::string& key_name = group_name.empty() ? time_name : group_name;
    if (!key_name.empty() && key_name != no_time_column && !table.find(key_name)) {
        throw_data_error("the table lacks the {} column {}, which determines the folds",
                         group_name.empty() ? "time" : "group", quote_string(key_name));
    }
}

Column fill_missing_groups(const Column& groups, const Communicator& communicator) {
    const double first_row =
        communicator.all_reduce(Communicator::ReduceOp::exclusive_scan, {static_cast<double>(groups.size())})[0];
    if (std::ranges::none_of(std::views::iota(0UZ, groups.size()), [&](auto row) { return std::isnan(groups[row]); })) {
        return groups;
    }
    std::vector<double> keys(groups.size());
    for (std::size_t row = 0; row < keys.size(); ++row) {
        keys[row] = std::isnan(groups[row]) ? truncate_hash(combine_hash(0, first_row + static_cast<double>(row)))
                                            : groups[row];
    }
    return Column::numeric(groups.field().name, std::move(keys));
}

std::shared_ptr<const RowDependence> find_row_dependence(const Dataset& dataset, const Table& table,
                                                         const DeclaredStructure& declared, const Options& options,
                                                         Notes& notes, const Communicator& communicator) {
    const Column& target = table.column(dataset.schema.target.name);
    const Column* time = find_time_column(table, target, declared.group != nullptr, options);
    const bool is_classification = dataset.schema.classifies();
    const RowSampler sampler(dataset.samples, communicator);
    if (time != nullptr) {
        const auto is_detectable = [&] {
            return detect_sorted_dates({&time, 1}, true, target, is_classification, sampler) != nullptr ||
                   detect_time_series({&time, 1}, dataset, target, sampler) != nullptr;
        };
        validate_fold_keys(*time, "time", is_detectable, dataset.samples, communicator);
    } else if (declared.group != nullptr) {
        const auto is_detectable = [&] {
            std::vector<Column> columns{*declared.group};
            columns.append_range(dataset.inputs);
            return (declared.entity && declared.entity->field().name == declared.group->field().name) ||
                   detect_entity_key(columns, target, is_classification, false, sampler) != nullptr;
        };
        validate_fold_keys(*declared.group, "group", is_detectable, dataset.samples, communicator);
    }
    if (!options.folds.empty()) {  // Groups still apply to a single split.
        return declared.group != nullptr ? std::make_shared<RowDependence>(
                                               Structure::groups, fill_missing_groups(*declared.group, communicator))
                                         : nullptr;
    }

    const std::optional<double> rows_per_original =
        declared.is_count_table ? std::nullopt : detect_copies(dataset.inputs, target, sampler);
    const auto make_dependence = [&](Structure structure, const Column& keys, std::string message) {
        notes.emplace_back(structure == Structure::groups ? NoteCode::folds_by_group : NoteCode::folds_by_time,
                           Severity::info, std::move(message));
        return std::make_shared<RowDependence>(structure, keys, rows_per_original.value_or(1));
    };
    const auto make_groups = [&](const Column& groups, const std::string& name) {
        auto dependence = make_dependence(Structure::groups, fill_missing_groups(groups, communicator),
                                          format_text("Rows with the same {} share a fold.", quote_string(name)));
        dependence->key_design_effect = estimate_key_design_effect(dataset, target, *dependence, sampler);
        return dependence;
    };
    const auto make_periods = [&](const Column& times) {
        const std::string quoted_name = quote_string(times.field().name);
        auto dependence = make_dependence(
            Structure::periods, times,
            time != nullptr ? format_text("Folds are consecutive periods of {}.", quoted_name)
                            : format_text("With the rows sorted by {}, the target is serially correlated, so folds "
                                          "are consecutive blocks of time. Set {} for random folds.",
                                          quoted_name, format_option("time_column", no_time_column)));
        dependence->correlation_length = estimate_correlation_length(times, target, is_classification, sampler);
        if (dependence->correlation_length) {
            dependence->key_design_effect = estimate_key_design_effect(dataset, target, *dependence, sampler);
        }
        return dependence;
    };
    const auto find_candidates = [&](bool (*is_accepted_name)(std::string_view)) {
        return options.time_column.empty() ? find_date_columns(table, target, is_accepted_name)
                                           : std::vector<const Column*>();
    };
    if (declared.group != nullptr) {
        return make_groups(*declared.group, declared.group->field().name);
    }
    if (time != nullptr) {
        return make_periods(*time);
    }
    const Column* entity_key =
        options.keep_ids || declared.is_count_table
            ? nullptr
            : detect_entity_key(dataset.inputs, target, is_classification, rows_per_original.has_value(), sampler);
    if (entity_key != nullptr && is_catalog_name(entity_key->field().name)) {
        notes.emplace_back(NoteCode::folds_by_group, Severity::warning,
                           format_text("Column {} determines the target, so the model and its scores hold only for "
                                       "values seen in training. To predict for new values, make it the group column.",
                                       quote_string(entity_key->field().name)));
        entity_key = nullptr;
    }
    // In a panel, neighbouring rows belong to one entity, so their correlation is that of groups. In a sequence of
    // snapshots, every period has the same entities and so the same targets.
    const Column* dates = detect_sorted_dates(find_candidates(is_date_name), !declared.entity && entity_key == nullptr,
                                              target, is_classification, sampler);
    if (dates != nullptr && (entity_key == nullptr || are_adjacent_rows_similar(target, is_classification, sampler))) {
        return make_periods(*dates);
    }
    if (declared.is_count_table) {
        return std::make_shared<RowDependence>(Structure::count_table);
    }
    if (declared.entity) {
        return make_groups(*declared.entity, declared.entity->field().name);
    }
    if (entity_key != nullptr) {
        // A named group column is no input. A number may be an attribute, such as an income, so it remains one.
        const bool is_identifier = entity_key->field().kind == Kind::categorical && options.features.empty();
        return make_groups(is_identifier ? *entity_key : make_unnamed_copy(*entity_key), entity_key->field().name);
    }
    if (rows_per_original) {
        return make_dependence(Structure::groups, make_copy_keys(dataset),
                               "The table has more duplicate rows than chance explains, so copies of a row share a "
                               "fold.");
    }
    const Column* times = detect_time_series(find_candidates(is_time_name), dataset, target, sampler);
    return times != nullptr ? make_periods(*times) : nullptr;
}

}  // namespace clearwood

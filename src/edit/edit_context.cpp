#include "edit/edit_context.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "edit/numbered_tree.hpp"
#include "learn/absent_levels.hpp"
#include "learn/cart.hpp"
#include "learn/class_weights.hpp"
#include "learn/constraint_options.hpp"
#include "learn/dependence_detection.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/interaction_probe.hpp"
#include "learn/priors.hpp"
#include "learn/threshold_selection.hpp"
#include "learn/weights.hpp"
#include "model/align.hpp"
#include "model/conditions.hpp"
#include "model/disclosure.hpp"

#include <clearwood/describe.hpp>
#include <clearwood/model_file.hpp>

#include <ranges>

namespace clearwood {
namespace {

void require_single_tree(const Model& model) {
    validate(model);
    if (model.members.size() > 1) {
        throw_usage_error("the model is an ensemble of {} members; only a single tree can be edited or refitted",
                          model.members.size());
    }
    if (!std::holds_alternative<Tree>(model.members.front()) ||
        get_learner_definition(model.options.learner).make_splitter == nullptr) {
        throw_usage_error("the model is a rule set; only a single tree can be edited or refitted");
    }
}

/// As in training, removes from the unused inputs the levels that only excluded rows have.
void drop_absent_unused_levels(Dataset& dataset, const std::vector<bool>& is_used) {
    Dataset unused;
    unused.row_count = dataset.row_count;
    const auto columns = std::views::iota(0UZ, is_used.size());
    auto unused_columns = std::views::filter(columns, [&](std::size_t column) { return !is_used[column]; });
    for (const std::size_t column : unused_columns) {
        unused.inputs.push_back(dataset.inputs[column]);
        unused.schema.inputs.push_back(dataset.schema.inputs[column]);
    }
    unused.samples.swap(dataset.samples);
    drop_absent_levels(unused, {});
    unused.samples.swap(dataset.samples);
    for (std::size_t index = 0; const std::size_t column : unused_columns) {
        dataset.inputs[column] = unused.inputs[index];
        dataset.schema.inputs[column] = std::move(unused.schema.inputs[index++]);
    }
}

/// `align_to_schema` appends one level, which stands for all unseen levels.
bool has_unseen_levels(const Column& column, const Field& field) {
    return column.field().levels.size() > field.levels.size();
}

Column replace_unseen_levels(const Column& column, const Field& field) {
    const auto& old_codes = std::get<StridedView<std::int32_t>>(column.values());
    std::vector<std::int32_t> codes(column.size());
    for (std::size_t row = 0; row < codes.size(); ++row) {
        codes[row] = old_codes.stored(row) < std::ssize(field.levels) ? old_codes.stored(row) : -1;
    }
    return Column::coded(field, std::move(codes));
}

}  // namespace

EditContext::EditContext(const Model& model, const Table& table, const Extras& extras, NoteSink note_sink)
    : table_(table), group_name_(extras.group), monitor_{.cancelled = extras.monitor.cancelled} {
    require_single_tree(model);
    model_without_members_.options = model.options;
    model_without_members_.costs = model.costs;
    model_without_members_.threshold = model.threshold;
    model_without_members_.edits = model.edits;
    if (!group_name_.empty()) {
        std::ignore = table.column(group_name_);
    }
    const Schema& schema = model.schema;
    weight_name_ = choose_weight_column(extras.weight, schema, table);
    Notes notes;
    if (weight_name_.empty() && !schema.weight_column.empty()) {
        notes.emplace_back(
            NoteCode::refit_differs, Severity::warning,
            format_text("The model was trained with the weights {}, which the table lacks, so every row has weight 1.",
                        quote_string(schema.weight_column)));
    }
    prepare_rows(model, notes);
    routing_backend_.emplace(dataset_, monitor_, PerformanceParams::make_unbinned());
    root_ = make_root_task(*routing_backend_, make_root_row_set(dataset_.samples));

    // A default event class is that of training. It is saved if the class totals of the table imply another.
    const Output& training_root = std::get<Tree>(model.members.front()).nodes.front().output;
    options_ = resolve_constraint_options(model.options, schema, training_root.counts);
    if (options_ != resolve_constraint_options(model.options, schema, root_.statistics.sums)) {
        model_without_members_.options = options_;
    }
    // CART's default leaf size depends on the table's size, so that of training is saved if the table is too small.
    if (!schema.classifies() && options_.learner == Learner::cart && !options_.min_samples_leaf && !options_.prune &&
        !options_.ccp_alpha && training_root.weight >= min_weight_for_cv_pruning &&
        root_.statistics.get_weight() < min_weight_for_cv_pruning) {
        model_without_members_.options.min_samples_leaf = options_.min_samples_leaf = min_rows_per_mean;
    }
    options_ = resolve_size_limits(std::move(options_), root_.statistics.get_weight());
    if (group_name_.empty() && options_.time_column.empty()) {
        group_name_ = schema.group_column;
        options_.time_column = schema.time_column;
    }
    if (get_learner().reads_unused_inputs) {
        try {
            prepare_row_dependence();
        } catch (const Error& error) {
            notes.emplace_back(NoteCode::refit_differs, Severity::warning,
                               format_text("The statistics treat the rows as independent: {}.", error.what()));
        }
    }
    growth_params_ = get_learner().make_growth_params(dataset_, root_.statistics, options_);
    std::ranges::for_each(notes, [&](const Note& note) { note_sink.append(note); });
}

void EditContext::prepare_row_dependence() {
    if (is_row_dependence_known_) {
        return;
    }
    require_fold_key(table_, group_name_, options_.time_column);
    const std::optional<Column> groups =
        group_name_.empty() ? std::nullopt : std::optional(fill_missing_groups(table_.column(group_name_)));
    Notes discarded_notes;
    search_dataset_.row_dependence = dataset_.row_dependence =
        find_row_dependence(dataset_, table_, {.group = groups ? &*groups : nullptr, .is_count_table = is_count_table_},
                            options_, discarded_notes, {});
    is_row_dependence_known_ = true;
}

void EditContext::prepare_rows(const Model& model, Notes& notes) {
    const std::vector<bool> is_used = used_columns(model);
    Schema schema = model.schema;
    std::vector<bool> is_present = restore_unused_levels(schema, is_used, table_);
    for (std::size_t column = 0; column < is_used.size(); ++column) {
        const Field& field = model.schema.inputs[column];
        if (field.kind == Kind::ordinal && schema.inputs[column].kind != Kind::ordinal) {  // The order is unknown.
            schema.inputs[column] = field;
            is_present[column] = false;
        }
        schema.inputs[column].kind = field.kind;
    }
    dataset_ = prepare_holdout_dataset(table_, schema, is_present, "", std::nullopt, notes);
    for (const auto& [column, field] : std::views::zip(dataset_.inputs, schema.inputs)) {
        if (has_unseen_levels(column, field)) {
            std::vector<UnseenLevelCount> unseen_counts;
            std::ignore = align_to_schema(table_.column(field.name), field, &unseen_counts);
            notes.push_back(format_unseen_level_note(unseen_counts.front()));
        }
    }
    if (!weight_name_.empty()) {
        const WeightSummary summary =
            apply_sample_weights(dataset_.samples, table_.column(weight_name_), model.options.weight_kind, notes, {},
                                 {dataset_.inputs, &table_.column(schema.target.name)});
        round_weights(dataset_.samples, Quantizer(summary.total));
        dataset_.weighting = summary.weighting;
        is_count_table_ = summary.is_count_table;
    }
    drop_absent_unused_levels(dataset_, is_used);
    dataset_.costs = model.costs;
    if (schema.classifies()) {
        dataset_.class_weights = compute_class_weights(dataset_, model.options);
    }
}

double EditContext::get_min_mean_weight() const {
    return get_schema().classifies() ? 0 : std::min<double>(growth_params_.min_leaf_weight, min_rows_per_mean);
}

const Backend& EditContext::get_search_backend() {
    if (!search_backend_) {
        search_dataset_ = dataset_;
        for (auto&& [column, field] : std::views::zip(search_dataset_.inputs, dataset_.schema.inputs)) {
            if (has_unseen_levels(column, field)) {
                column = replace_unseen_levels(column, field);
            }
        }
        mark_integer_columns(search_dataset_);
        search_backend_.emplace(search_dataset_, monitor_);
    }
    // Binning is parallel and holds a lock, so it must precede concurrent searches.
    std::ignore = search_backend_->find_binned_matrix();
    return *search_backend_;
}

const GrowthParams& EditContext::get_probed_params() {
    if (!probed_params_) {
        GrowthParams params = growth_params_;
        params.early_stopping = EarlyStopping::none;
        adapt_to_signal(params, make_training_context(get_search_backend()));
        probed_params_ = std::move(params);
    }
    return *probed_params_;
}

const Backend& EditContext::get_growth_backend() {
    std::ignore = get_probed_params();  // Otherwise the probe's sample would depend on whether a node was grown.
    prepare_row_dependence();
    return get_search_backend();
}

const QuantileDiscretizer* EditContext::get_discretizer() {
    if (!discretizer_ && get_learner().discretizes_inputs) {
        discretizer_.emplace(get_search_backend(), root_.row_set, options_);
    }
    return discretizer_ ? &*discretizer_ : nullptr;
}

RowSetHandle EditContext::route_to_node(const Tree& tree, std::int32_t index) const {
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    const RowPartitioner partitioner = routing_backend_->make_partitioner(Quantizer(root_.statistics.get_weight()));
    RowSetHandle row_set = root_.row_set;
    for (const std::int32_t child : find_path_from_root(parents, index)) {
        const Node& parent = tree.nodes[parents[child]];
        row_set = make_row_set(
            std::move(partitioner.partition(tree.split_of(parent), row_set->samples)[child - parent.first_child]));
    }
    return row_set;
}

EditContext EditContext::replace_target(const Model& model, const Column& target) const {
    std::vector<Column> columns = table_.columns();
    columns[&table_.column(target.field().name) - table_.columns().data()] = target;
    return {model,
            Table(std::move(columns)),
            {.weight = weight_name_, .monitor = monitor_, .group = table_.find(group_name_) ? group_name_ : ""},
            nullptr};
}

Model EditContext::make_model(Tree tree) const {
    Model model = model_without_members_;
    model.schema = dataset_.schema;
    model.members = make_single_member(std::move(tree));
    drop_unused_levels(model);
    apply_priors(model, options_, dataset_.class_weights);
    if (model.threshold && options_.min_sensitivity && root_.statistics.sums[model.threshold->label] > 0) {
        const EventWeights event_weights =
            routing_backend_->sum_event_weights(model, model.threshold->label, root_.row_set);
        model.threshold->probability = std::min(model.threshold->probability,
                                                find_sensitivity_threshold(event_weights, *options_.min_sensitivity));
    }
    return model;
}

}  // namespace clearwood

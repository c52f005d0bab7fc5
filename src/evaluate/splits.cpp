#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/parallel.hpp"
#include "grow/trace.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/prepare.hpp"
#include "learn/split_inspector.hpp"
#include "local/local_backend.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "model/output_statistics.hpp"
#include "model/row_filter.hpp"
#include "split/entropy.hpp"
#include "split/independence_test.hpp"

#include <clearwood/option_table.hpp>
#include <clearwood/splits.hpp>

#include <numeric>

namespace clearwood {
namespace {

double compute_node_entropy(const Output& output) {
    return std::max(compute_total_entropy(output.counts) / output.weight, 0.0);
}

double compute_node_gini(const Output& output) {
    return 1 - std::inner_product(output.counts.begin(), output.counts.end(), output.counts.begin(), 0.0) /
                   (output.weight * output.weight);
}

/// Computes the criteria in `metrics` from its branches. `add_learner_choice` then applies CART's gain to the
/// `_binary` members, which start at the values for no split.
void compute_split_metrics(ColumnSplitMetrics& metrics, const Output& node_output) {
    const std::vector<ColumnSplitMetrics::Branch> single_branch{{.rows = node_output}};
    const auto compute_weighted_mean = [&](const auto& compute_metric) {
        double sum = 0;
        for (const ColumnSplitMetrics::Branch& branch : metrics.branches.empty() ? single_branch : metrics.branches) {
            sum += branch.rows.weight / node_output.weight * compute_metric(branch.rows);
        }
        return sum;
    };
    if (node_output.counts.empty()) {
        const auto compute_variance = [](const Output& output) { return output.deviance / output.weight; };
        metrics.variance_reduction =
            std::max(compute_variance(node_output) - compute_weighted_mean(compute_variance), 0.0);
        metrics.sd_reduction =
            std::max(compute_standard_deviation(node_output) - compute_weighted_mean(compute_standard_deviation), 0.0);
        metrics.variance_reduction_binary = 0;
        return;
    }
    for (ColumnSplitMetrics::Branch& branch : metrics.branches) {
        branch.entropy = compute_node_entropy(branch.rows);
    }
    metrics.entropy = compute_weighted_mean(compute_node_entropy);
    metrics.gain = std::max(compute_node_entropy(node_output) - metrics.entropy, 0.0);
    metrics.split_info =
        compute_weighted_mean([&](const Output& output) { return std::log2(node_output.weight / output.weight); });
    metrics.gain_ratio = metrics.split_info > 0 ? metrics.gain / metrics.split_info : 0;
    metrics.gini = compute_weighted_mean(compute_node_gini);
    metrics.gini_binary = compute_node_gini(node_output);
}

/// Records the branches and the independence test of each column's split, which is multiway on levels and binary on
/// numeric values. It never returns a candidate.
class MetricsSplitter final : public Splitter {
public:
    MetricsSplitter(const Output& node_output, std::span<ColumnSplitMetrics> column_metrics)
        : Splitter({.impurity = node_output.counts.empty() ? Impurity::deviation : Impurity::entropy,
                    .needs_all_candidates = true}),
          node_output_(node_output),
          column_metrics_(column_metrics) {}

    [[nodiscard]] SplitConstraints get_constraints(const SearchContext& /*context*/,
                                                   const ColumnStatistics& /*column_statistics*/) const override {
        return {};
    }

    [[nodiscard]] std::optional<SplitCandidate> find_best_split(
        const SearchContext& context, const ColumnStatistics& column_statistics) const override {
        const Field& field = context.get_field(column_statistics.column);
        const bool is_multiway = field.kind == Kind::categorical ||
                                 (field.kind == Kind::ordinal && field.levels.size() <= BinRanges::max_bins);
        std::optional<SplitCandidate> candidate =
            is_multiway ? std::nullopt : find_best_cut(context.criterion, column_statistics, {});
        if (!candidate) {
            candidate = {.column = column_statistics.column,
                         .branch_by_group = std::vector<std::int32_t>(column_statistics.group_count)};
            std::iota(candidate->branch_by_group.begin(), candidate->branch_by_group.end(), 0);
        }
        if (column_statistics.missing_weight > 0) {
            candidate->missing_branch =
                candidate->branch_by_group.empty() ? 2 : static_cast<std::int32_t>(column_statistics.group_count);
        }

        const ContingencyTable table = make_contingency_table(context.criterion, column_statistics, *candidate);
        ColumnSplitMetrics& metrics = column_metrics_[column_statistics.column];
        metrics.test = IndependenceTest{context.criterion, metrics.test.statistic}(table);
        Split split = convert_to_split(context.criterion, column_statistics, *candidate, field);
        floor_integer_cuts(split, context.schema);
        for (const Condition& condition : make_branch_conditions(split.test, split.arity, field)) {
            metrics.branches.push_back({format_condition(condition, context.schema),
                                        make_branch_output(context.criterion, table[metrics.branches.size()])});
        }
        return std::nullopt;
    }

private:
    [[nodiscard]] Output make_branch_output(const NodeCriterion& criterion, const double* sums) const {
        if (!criterion.is_classification()) {  // `sums` and the node's totals have the same center.
            return {.weight = sums[weight_channel],
                    .mean = node_output_.mean + (sums[sum_channel] / sums[weight_channel] -
                                                 criterion.totals[sum_channel] / criterion.weight),
                    .deviance = compute_centered_sum_of_squares(sums)};
        }
        Output output{.counts = std::vector<double>(node_output_.counts.size())};
        for (std::size_t channel = 0; channel < criterion.channel_count(); ++channel) {
            output.weight += output.counts[criterion.source_channels[channel]] = sums[channel];
        }
        return output;
    }

    const Output& node_output_;
    std::span<ColumnSplitMetrics> column_metrics_;
};

void add_learner_choice(Splits& node, const Backend& backend, std::span<const Sample> samples, Learner learner) {
    const Dataset& dataset = backend.dataset();
    const SplitInspector inspector(backend, {.learner = learner}, nullptr, true);
    NodeSplitReport node_report = inspector.inspect_node(samples);
    if (node_report.best_index) {
        NodeSplitReport::ColumnSplit best_split = node_report.column_splits[*node_report.best_index];
        floor_integer_cuts(best_split.split, dataset.schema);
        node.choices.push_back({learner, dataset.schema.inputs[best_split.split.test.column].name,
                                format_split(best_split.split, dataset.schema),
                                inspector.format_score(best_split, node.rows.weight)});
    } else if (!node_report.no_split_reason.empty()) {
        node.choices.push_back({.learner = learner, .reason = node_report.no_split_reason});
    }
    if (learner != Learner::cart) {
        return;
    }
    if (const double weight = inspector.get_small_child_weight(); weight > 0) {
        node.notes.emplace_back(NoteCode::early_stopping, Severity::info,
                                format_text("The target is skewed and noisy, so CART's binary splits have no branch of "
                                            "under {} rows, unless it differs significantly from its parent.",
                                            format_count(weight)));
    } else {  // The textbook's figures have no minimum leaf size.
        node_report = SplitInspector(backend, {.prune = Prune::none}, nullptr).inspect_node(samples);
    }
    for (const auto& [split, score] : node_report.column_splits) {
        ColumnSplitMetrics& metrics = node.columns[split.test.column];
        metrics.gini_binary = std::max(metrics.gini_binary - split.gain / node.rows.weight, 0.0);
        metrics.variance_reduction_binary += split.gain / node.rows.weight;
    }
}

}  // namespace

Splits splits(const Table& table, std::string_view target, const std::vector<std::string>& where,
              const Options& options, const Extras& extras) {
    const ThreadLimit thread_limit(options.n_jobs);
    Splits node{.where = where};
    Dataset dataset = prepare_dataset(table, target, options, extras, node.notes);
    mark_integer_columns(dataset);
    const bool is_classification = dataset.schema.classifies();
    Samples samples = dataset.samples;
    for (const std::string& condition : where) {
        filter_samples(samples, table, condition);
    }
    if (samples.empty()) {
        throw_data_error("no row matches {}; relax or remove a condition", format_list(where));
    }
    node.target = dataset.schema.target;
    node.rows = compute_output(dataset, samples);
    node.entropy = is_classification ? compute_node_entropy(node.rows) : blank;
    node.gini = is_classification ? compute_node_gini(node.rows) : blank;
    for (const Field& field : dataset.schema.inputs) {
        node.columns.push_back({.name = field.name, .test = {is_classification ? Statistic::pearson : Statistic::f}});
    }

    const LocalBackend backend(dataset, extras.monitor);
    std::ignore =
        evaluate_node_splits(backend, make_root_row_set(samples), {}, MetricsSplitter(node.rows, node.columns));
    for (ColumnSplitMetrics& metrics : node.columns) {
        compute_split_metrics(metrics, node.rows);
    }
    for (const LearnerInfo& info : learner_table()) {
        if (!info.only || (info.only == Task::classification) == is_classification) {
            add_learner_choice(node, backend, samples, info.learner);
        }
    }
    return node;
}

}  // namespace clearwood

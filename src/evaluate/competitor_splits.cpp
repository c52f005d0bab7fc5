#include "evaluate/competitor_splits.hpp"

#include "core/format.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "grow/trace.hpp"
#include "learn/absent_levels.hpp"
#include "learn/class_weights.hpp"
#include "learn/constraint_options.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/prepare.hpp"
#include "learn/split_inspector.hpp"
#include "learn/value_bounds.hpp"
#include "learn/weights.hpp"
#include "local/local_backend.hpp"
#include "model/disclosure.hpp"
#include "model/routing.hpp"

#include <clearwood/describe.hpp>

namespace clearwood {
namespace {

Dataset prepare_routing_dataset(const Table& table, Schema schema, const std::vector<bool>& is_used,
                                const std::string& weight_column) {
    const std::vector<bool> is_present = restore_unused_levels(schema, is_used, table);
    Notes discarded_notes;
    return prepare_holdout_dataset(table, schema, is_present, choose_weight_column(weight_column, schema, table),
                                   std::nullopt, discarded_notes);
}

std::string format_competitor(const Split& split, const Schema& schema, bool is_column_used) {
    const Field& field = schema.inputs[split.test.column];
    return is_column_used || !field.has_levels()
               ? format_split(split, schema)
               : format_text("{}, {} branches", escape_control_characters(field.name), split.arity);
}

/// Returns true if the primary tests of two splits divide `samples` into the same groups. Each split has its own
/// dataset, because their level codes may differ.
bool is_same_partition(const Split& first, const Dataset& first_dataset, const Split& second,
                       const Dataset& second_dataset, std::span<const Sample> samples) {
    // Group 0 holds the rows whose branch is undecided.
    const auto find_group = [](const Test& test, const Dataset& dataset, const Sample& sample) {
        return find_branch(test, dataset.schema.inputs[test.column], dataset.inputs[test.column][sample.row]) + 1;
    };
    std::vector<std::int32_t> second_by_first(first.arity + 1, -1);
    std::vector<std::int32_t> first_by_second(second.arity + 1, -1);
    for (const Sample& sample : samples) {
        const std::int32_t first_group = find_group(first.test, first_dataset, sample);
        const std::int32_t second_group = find_group(second.test, second_dataset, sample);
        if (second_by_first[first_group] < 0 && first_by_second[second_group] < 0) {
            second_by_first[first_group] = second_group;
            first_by_second[second_group] = first_group;
        } else if (second_by_first[first_group] != second_group) {
            return false;
        }
    }
    return true;
}

}  // namespace

std::vector<std::vector<CompetitorSplit>> find_competitor_splits(const Model& model, const Table& table,
                                                                 const std::string& weight_column) {
    constexpr std::size_t max_competitor_count = 5;
    const auto* tree = std::get_if<Tree>(&model.members.front());
    if (tree == nullptr) {
        return {};
    }
    const std::vector<bool> is_used = used_columns(model);
    const Dataset routing_dataset = prepare_routing_dataset(table, model.schema, is_used, weight_column);
    Dataset search_dataset = routing_dataset;  // Its schema includes the levels that the model has not seen.
    std::ranges::transform(routing_dataset.inputs, search_dataset.schema.inputs.begin(), &Column::field);
    search_dataset.costs = model.costs;
    drop_absent_levels(search_dataset, {});
    mark_integer_columns(search_dataset);
    search_dataset.class_weights =
        model.schema.classifies() ? compute_class_weights(search_dataset, model.options) : std::vector<double>();

    const LocalBackend backend(search_dataset);
    const Options options = resolve_constraint_options(model.options, model.schema, tree->nodes.front().output.counts);
    const SplitInspector inspector(backend, options, tree);
    const std::vector<ValueBounds> value_bounds = compute_growth_bounds(*tree, model.schema, options);
    std::vector<std::vector<CompetitorSplit>> competitors(tree->nodes.size());
    const auto find_node_competitors = [&](std::int32_t node, std::span<const Sample> samples) {
        std::vector<NodeSplitReport::ColumnSplit> column_splits =
            inspector.inspect_node(samples, {.value_bounds = value_bounds[node]}).column_splits;
        std::ranges::stable_sort(column_splits, std::greater(), &NodeSplitReport::ColumnSplit::score);
        const Split& own_split = tree->split_of(tree->nodes[node]);
        std::vector<CompetitorSplit>& node_competitors = competitors[node];
        node_competitors.push_back({own_split.test.column, format_split(own_split, model.schema), ""});
        const double node_weight = compute_total_weight(samples);
        for (NodeSplitReport::ColumnSplit& column_split : column_splits) {
            floor_integer_cuts(column_split.split, search_dataset.schema);
            const std::int32_t column = column_split.split.test.column;
            if (column == own_split.test.column &&
                is_same_partition(own_split, routing_dataset, column_split.split, search_dataset, samples)) {
                node_competitors.front().score = inspector.format_score(column_split, node_weight);
            } else if (node_competitors.size() < max_competitor_count) {
                node_competitors.push_back(
                    {column, format_competitor(column_split.split, search_dataset.schema, is_used[column]),
                     inspector.format_score(column_split, node_weight)});
            }
        }
    };
    // A small node is too little work to parallelize, so nodes are queued and then searched concurrently.
    std::vector<std::pair<std::int32_t, Samples>> pending_nodes;
    std::size_t pending_row_count = 0;
    const auto process_pending_nodes = [&] {
        parallel_for(pending_nodes.size(), [&](std::size_t index) {
            find_node_competitors(pending_nodes[index].first, pending_nodes[index].second);
        });
        pending_nodes.clear();
        pending_row_count = 0;
    };
    const RowPartitioner partitioner{routing_dataset, Quantizer(compute_total_weight(routing_dataset.samples))};
    partitioner.traverse_tree(*tree, search_dataset.samples, [&](std::int32_t node, std::span<const Sample> samples) {
        if (!tree->nodes[node].is_leaf() && samples.size() >= min_rows_per_mean) {
            pending_nodes.emplace_back(node, Samples(samples.begin(), samples.end()));
            pending_row_count += samples.size();
        }
        if (pending_row_count >= routing_dataset.samples.size()) {
            process_pending_nodes();
        }
        return true;
    });
    process_pending_nodes();
    return competitors;
}

}  // namespace clearwood

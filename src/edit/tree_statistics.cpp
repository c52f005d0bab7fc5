#include "edit/tree_statistics.hpp"

#include "edit/small_nodes.hpp"
#include "grow/branch_lookup.hpp"
#include "grow/histogram_split_finder.hpp"
#include "grow/refresh_statistics.hpp"
#include "grow/surrogates.hpp"
#include "learn/constraint_check.hpp"
#include "learn/integer_cuts.hpp"
#include "learn/value_bounds.hpp"
#include "model/conditions.hpp"
#include "prune/loss.hpp"
#include "split/criteria.hpp"

#include <array>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// The rows of one node, which must not be empty, and their sums under any grouping.
class NodeRows {
public:
    NodeRows(const SubtreeTask& task, const EditContext& context)
        : samples(task.row_set->samples),
          encoding_(task.statistics.encoding),
          partitioner_(context.get_routing_backend().make_partitioner({})) {
        const GrowthParams& params = context.get_growth_params();
        criterion.assign(params.impurity, task.statistics, params.class_weights);
    }

    /// Returns the branch of each sample under `test` alone.
    [[nodiscard]] UninitializedVector<std::int32_t> find_branches(const Test& test) const {
        UninitializedVector<std::int32_t> branches(samples.size());
        compute_branch_indices(partitioner_, {.test = test}, samples, samples.size(), branches.data());
        return branches;
    }

    /// Returns one row for each of `group_count` groups, followed by one for the samples whose group is -1.
    [[nodiscard]] ContingencyTable sum_by_group(std::span<const std::int32_t> groups, std::size_t group_count) const {
        const std::size_t stride = encoding_.channel_count();
        std::vector<double> sums((group_count + 1) * stride);
        for (std::size_t index = 0; index < samples.size(); ++index) {
            encoding_.add_sample(samples[index], partitioner_.dataset.targets, &sums[(groups[index] + 1) * stride]);
        }
        ContingencyTable table{criterion.channel_count()};
        for (std::size_t row = 1; row <= group_count + 1; ++row) {
            for (const std::uint32_t channel : criterion.source_channels) {
                table.sums.push_back(sums[row % (group_count + 1) * stride + channel]);
            }
        }
        return table;
    }

    [[nodiscard]] double compute_weight(const double* sums) const {
        return std::accumulate(sums, sums + criterion.weight_channel_count(), 0.0);
    }

    [[nodiscard]] ContingencyTable remove_empty_rows(const ContingencyTable& table) const {
        ContingencyTable nonempty_rows{table.channel_count};
        for (std::size_t row = 0; row < table.size(); ++row) {
            if (compute_weight(table[row]) > 0) {
                nonempty_rows.sums.append_range(std::span(table[row], table.channel_count));
            }
        }
        return nonempty_rows;
    }

    std::span<const Sample> samples;
    NodeCriterion criterion;

private:
    StatisticsEncoding encoding_;
    RowPartitioner partitioner_;
};

/// As in growth: the first branch of maximum weight among those that take non-missing values.
std::int32_t choose_default_branch(const Split& split, const Field& field, const ContingencyTable& branches,
                                   const NodeRows& rows) {
    const std::vector<Condition> conditions = make_branch_conditions(split.test, split.arity, field);
    return *std::ranges::max_element(std::views::iota(0, split.arity), {}, [&](std::int32_t branch) {
        return conditions[branch].known ? rows.compute_weight(branches[branch]) : -1;
    });
}

void find_split_surrogates(Split& split, const RowSetHandle& row_set, const Backend& backend, int max_surrogates) {
    const Backend::PartitionRequest partition_request{row_set, &split};
    const Backend::SumRequest request{backend.label_by_branch({&partition_request, 1})[0], branch_encoding};
    NodeSearchState node{.row_set = request.row_set, .statistics = backend.compute_statistics({&request, 1})[0]};
    split.surrogates.clear();
    if (node.statistics.sums[0] > 0 && node.statistics.sums[1] > 0) {
        backend.search_node(node, get_surrogate_splitter());
        add_surrogates(split, node.criterion, node.candidates, max_surrogates,
                       [&](const SplitCandidate& candidate) { return node.get_split(candidate); });
    }
}

void update_agreement(Surrogate& surrogate, std::span<const std::int32_t> primary_branches, const NodeRows& rows) {
    const UninitializedVector<std::int32_t> branches = rows.find_branches(surrogate.test);
    std::array<double, 2> weights{};  // Of the first branch, and of the others.
    double agreeing_weight = 0;
    for (std::size_t index = 0; index < branches.size(); ++index) {
        if (const std::int32_t branch = primary_branches[index]; branch != undecided) {
            weights[std::min(branch, 1)] += rows.samples[index].weight;
            agreeing_weight += branch == branches[index] ? rows.samples[index].weight : 0;
        }
    }
    const auto [minority_weight, majority_weight] = std::minmax(weights[0], weights[1]);
    surrogate.agreement = majority_weight > 0 ? agreeing_weight / (weights[0] + weights[1]) : 0;
    surrogate.adjusted = minority_weight > 0 ? (agreeing_weight - majority_weight) / minority_weight : 0;
}

double compute_split_gain(const NodeCriterion& criterion, const ContingencyTable& branches) {
    ContingencyTable totals{branches.channel_count, std::vector<double>(branches.channel_count)};
    double branch_impurity = 0;
    for (std::size_t branch = 0; branch < branches.size(); ++branch) {
        totals.add_to_row(0, branches[branch]);
        branch_impurity += compute_impurity(criterion, branches[branch]);
    }
    return std::max(compute_impurity(criterion, totals[0]) - branch_impurity, 0.0);
}

void test_discretized_split(Split& split, ContingencyTable branches, const NodeRows& rows, EditContext& context) {
    const Column& column = context.get_discretizer()->get_backend().dataset().inputs[split.test.column];
    const auto& codes = std::get<StridedView<std::int32_t>>(column.values());
    UninitializedVector<std::int32_t> levels(rows.samples.size());
    std::ranges::transform(rows.samples, levels.begin(),
                           [&](const Sample& sample) { return std::max(codes.stored(sample.row), -1); });
    const ContingencyTable categories = rows.sum_by_group(levels, column.field().levels.size());
    const SplitTables tables{rows.criterion, std::move(branches), rows.remove_empty_rows(categories),
                             rows.compute_weight(categories[categories.size() - 1]) > 0,
                             context.get_growth_params().design_effect};
    context.get_learner().test_split(split, tables, context.get_schema(), context.get_options());
}

}  // namespace

Tree remove_derived_predictions(Tree tree) {
    tree.equations.clear();
    std::ranges::for_each(tree.nodes, [](Node& node) { node.equation = -1; });
    std::ranges::for_each(tree.splits, [](Split& split) { split.band.reset(); });
    return tree;
}

void update_split(Split& split, const SubtreeTask& task, EditContext& context, RoutingMode mode) {
    split.gain = 0;
    split.significance.reset();
    if (task.statistics.row_count == 0) {
        std::ranges::for_each(split.surrogates,
                              [](Surrogate& surrogate) { surrogate.agreement = surrogate.adjusted = 0; });
        return;
    }
    const GrowthParams& params = context.get_growth_params();
    const NodeRows rows(task, context);
    const UninitializedVector<std::int32_t> primary_branches = rows.find_branches(split.test);
    ContingencyTable branches = rows.sum_by_group(primary_branches, split.arity);
    if (mode == RoutingMode::update && params.missing_policy != Missing::fractional) {
        split.fallback = choose_default_branch(split, context.get_schema().inputs[split.test.column], branches, rows);
    }
    if (mode == RoutingMode::update && params.max_surrogates > 0) {
        find_split_surrogates(split, task.row_set, context.get_search_backend(), params.max_surrogates);
        for (Surrogate& surrogate : split.surrogates) {
            floor_integer_cuts(surrogate.test, context.get_search_backend().schema());
        }
    }
    for (Surrogate& surrogate : split.surrogates) {
        update_agreement(surrogate, primary_branches, rows);
    }
    // As in growth, the undecided rows count only if they all take one branch.
    if (params.missing_policy == Missing::branch && split.fallback != undecided) {
        branches.add_to_row(split.fallback, branches[split.arity]);
    }
    branches.sums.resize(split.arity * branches.channel_count);
    branches = rows.remove_empty_rows(branches);
    if (branches.size() < 2) {
        return;
    }
    if (context.get_learner().test_split != nullptr) {
        test_discretized_split(split, std::move(branches), rows, context);
    } else {
        split.gain = compute_split_gain(rows.criterion, branches);
    }
}

void update_subtree(Tree& tree, std::int32_t index, EditContext& context, RoutingMode mode) {
    if (!tree.nodes[index].is_leaf() && context.get_learner().test_split != nullptr) {
        std::ignore = context.get_discretizer();
    }
    if (mode == RoutingMode::update && context.get_growth_params().max_surrogates > 0) {
        std::ignore = context.get_search_backend();
    }
    const std::vector<bool> is_in_subtree = mark_subtree(tree, index);
    std::vector<bool> is_entered = is_in_subtree;
    is_entered[0] = true;
    for (const std::int32_t ancestor : find_path_from_root(compute_parent_indices(tree), index)) {
        is_entered[ancestor] = true;
    }
    const ProgressTracker progress(context.get_monitor(), 1);
    refresh_statistics(tree, context.get_routing_backend(), context.get_root().row_set, [&](const SubtreeTask& task) {
        progress.throw_if_cancelled();
        if (is_in_subtree[task.node_index]) {
            update_split(tree.splits[tree.nodes[task.node_index].split], task, context, mode);
        }
        return static_cast<bool>(is_entered[task.node_index]);
    });
}

Tree derive_predictions(Tree tree, const EditContext& context) {
    const Backend& backend = context.get_routing_backend();
    if (const auto finish_tree = context.get_learner().finish_tree) {
        finish_tree(tree, context.make_training_context(backend));
    } else {
        apply_class_weights(tree, backend.dataset().class_weights);
    }
    hide_small_means(tree, context.get_min_mean_weight(), context.get_options().smoothing);
    enforce_monotonicity(tree, context.get_schema(), context.get_options());
    return tree;
}

Model finish_model(Tree tree, const EditContext& context) {
    const std::optional<Column> masked_target = mask_small_node_targets(tree, context);
    if (!masked_target) {
        return context.make_model(derive_predictions(std::move(tree), context));
    }
    // Gains, tests and equations also depend on the masked rows, so everything is computed again.
    EditContext masked_context = context.replace_target(context.make_model(tree), *masked_target);
    update_subtree(tree, 0, masked_context, RoutingMode::keep);
    return masked_context.make_model(derive_predictions(std::move(tree), masked_context));
}

std::optional<std::string> find_model_violation(const Model& model, std::span<const std::int32_t> numbers,
                                                const EditContext& context) {
    Options options = context.get_options();
    options.max_depth.reset();
    options.min_samples_leaf.reset();
    return find_constraint_violation(std::get<Tree>(model.members.front()), context.get_schema(), options, numbers);
}

}  // namespace clearwood

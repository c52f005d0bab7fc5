#include "learn/interaction_probe.hpp"

#include "grow/packed_counts.hpp"
#include "learn/cart.hpp"
#include "learn/early_stopping.hpp"
#include "learn/small_child_test.hpp"

#include <algorithm>

namespace clearwood {
namespace {

NodeStatistics to_node_statistics(const Output& output, std::size_t class_count) {
    if (class_count == 0) {
        return {.encoding = {.center = output.mean}, .sums = {output.weight, 0, output.deviance}};
    }
    SparseSums counts;
    read_counts(output.counts, class_count, counts);
    return {.sums = counts.to_dense(class_count)};
}

/// Returns the fraction of the root's impurity that the splits selected by `select_split` gain. Its last argument is a
/// state, which it updates for the node's children, and which is `root_state` at the root.
double sum_selected_gains(const Tree& tree, const Schema& schema, const GrowthParams& params, double root_state,
                          FunctionRef<bool(const Node&, const NodeCriterion&, double&)> select_split) {
    std::vector<double> states(tree.nodes.size(), root_state);
    NodeCriterion criterion;
    double root_impurity = 1;
    double gain = 0;
    for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
        if (const Node& node = tree.nodes[index]; !node.is_leaf()) {
            criterion.assign(params.impurity, to_node_statistics(node.output, schema.classes()), params.class_weights);
            root_impurity = index == 0 ? criterion.impurity : root_impurity;
            gain += select_split(node, criterion, states[index]) ? tree.split_of(node).gain : 0;
            std::fill_n(&states[node.first_child], tree.split_of(node).arity, states[index]);
        }
    }
    return gain / root_impurity;
}

/// Selects about as many rows as the automatic folds hold out.
SubtreeTask sample_probe_rows(const TrainingContext& context) {
    const Backend& backend = context.backend;
    const NodeStatistics& root = context.root.statistics;
    const double effective_fraction =
        backend.schema().classifies() ? count_effective_rows(root.sums) / root.get_weight() : 1;
    Options options{.random_state = context.options.random_state};
    options.validation_fraction =
        static_cast<double>(get_fold_count(options, effective_fraction * static_cast<double>(root.row_count))) /
        static_cast<double>(get_fold_count(options));
    if (options.validation_fraction == 1) {
        return context.root;
    }
    SubtreeTask task = make_root_task(
        backend, backend.assign_folds(context.root.row_set, options, HoldoutMode::single_split).get_fold(0).test);
    task.context = context.root.context;
    return task;
}

CartSplitter make_probe_splitter(const GrowthParams& params, const TrainingContext& context) {
    CartSplitter splitter(params, context.backend.schema(), context.options);
    // The thresholds on the probe's gains are fractions of the Brier score.
    splitter.impurity = params.impurity == Impurity::entropy ? Impurity::gini : params.impurity;
    // On noise the best split usually cuts off a few rows, which exposes nothing. Balanced splits expose much more.
    // An indicator may have none.
    for (const BinRanges& bin_ranges : context.backend.get_bin_ranges()) {
        splitter.min_child_fractions.push_back(bin_ranges.is_binary() ? 0.01 : 0.2);
    }
    splitter.max_depth = GrowthParams{}.max_depth;
    splitter.min_split_weight = 100;
    splitter.min_split_gain = 0;
    splitter.early_stopping = EarlyStopping::none;
    splitter.packs_counts = true;
    return splitter;
}

}  // namespace

void adapt_to_signal(GrowthParams& params, const TrainingContext& context) {
    const bool allows_test = allows_small_child_test(context);
    if (params.early_stopping == EarlyStopping::none && !allows_test) {
        return;
    }
    const CartSplitter splitter = make_probe_splitter(params, context);
    const Monitor monitor{.cancelled = context.monitor.cancelled};
    ProgressTracker progress(monitor, 1);
    const Tree probe = grow_tree(sample_probe_rows(context), context.backend, splitter, progress).tree;

    const Schema& schema = context.backend.schema();
    const auto compute_strength = [&](const Node& node, const NodeCriterion& criterion) {
        const double inflation = compute_gain_inflation(
            criterion, to_node_statistics(probe.nodes[node.first_child].output, schema.classes()));
        return compute_split_strength(EarlyStopping::short_runs, schema, criterion,
                                      probe.split_of(node).gain / inflation);
    };
    const double exposed_gain = sum_selected_gains(
        probe, schema, splitter, infinity, [&](const Node& node, const NodeCriterion& criterion, double& min_strength) {
            const double strength = compute_strength(node, criterion);
            // A split is exposed if it is clearly above the noise, and twice as strong as an ancestor that is not.
            constexpr double clear_strength = 1.5;
            min_strength = std::min(min_strength, strength);
            return min_strength < clear_strength && strength >= std::max(2 * min_strength, clear_strength);
        });
    context.trace.log("In a tree of balanced splits, the strong splits below weak ones gain {:.2g}% of the impurity",
                      100 * exposed_gain);
    if (params.early_stopping != EarlyStopping::none) {
        params.early_stopping = exposed_gain > 0.05    ? EarlyStopping::none
                                : exposed_gain > 0.001 ? EarlyStopping::long_runs
                                                       : EarlyStopping::short_runs;
    }
    if (allows_test && exposed_gain <= 0.003) {  // The way to a small cluster leads through insignificant children.
        const auto is_above_noise = [&](const Node& node, const NodeCriterion& criterion, double& /*state*/) {
            return compute_strength(node, criterion) >= 1;
        };
        configure_small_child_test(params, context, sum_selected_gains(probe, schema, splitter, 0, is_above_noise));
    }
}

bool revoke_early_stopping(const Tree& tree, const TrainingContext& context, GrowthParams& params) {
    constexpr double min_run_length = 2.5;
    constexpr double min_gain_fraction = 0.005;
    const Schema& schema = context.backend.schema();
    const auto is_below_run = [&](const Node& node, const NodeCriterion& criterion, double& weak_split_count) {
        if (weak_split_count >= min_run_length) {  // The count is then retained in the whole subtree.
            return true;
        }
        weak_split_count = update_weak_split_count(
            static_cast<float>(weak_split_count),
            compute_split_strength(params.early_stopping, schema, criterion, tree.split_of(node).gain));
        return false;
    };
    if (params.early_stopping != EarlyStopping::long_runs ||
        sum_selected_gains(tree, schema, params, 0, is_below_run) <= min_gain_fraction) {
        return false;
    }
    context.trace.log("Pruning retained splits below runs of weak splits, so the tree is grown again in full");
    params.early_stopping = EarlyStopping::none;
    return true;
}

}  // namespace clearwood

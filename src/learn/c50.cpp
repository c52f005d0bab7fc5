// C5.0, Quinlan's successor to C4.5. It adds subset splits on categorical columns, a lower MDL penalty for a threshold
// in a wide gap, global pruning after pessimistic pruning, winnowing (feature selection) and boosting.

#include "learn/c50.hpp"

#include "ensemble/boost.hpp"
#include "ensemble/winnow.hpp"
#include "learn/c50_splitter.hpp"
#include "model/leaf_prediction.hpp"
#include "prune/collapse.hpp"
#include "prune/global_pruning.hpp"
#include "prune/limit_leaves.hpp"
#include "prune/loss.hpp"
#include "prune/normalize_branches.hpp"
#include "prune/snap_cuts.hpp"
#include "prune/soft_thresholds.hpp"
#include "rules/extract_rules.hpp"

namespace clearwood {
namespace {

/// Above this total weight, regrowing raised subtrees takes a fifth of the training time, and makes trees larger but
/// not more accurate.
constexpr double max_weight_for_regrowth = 50'000;

/// Sets each node's class probabilities to (count + prior) / (weight + 1), where the prior is the class distribution
/// at the root. An empty node inherits its parent's probabilities.
void smooth_probabilities(Tree& tree, std::span<const double> class_weights) {
    const std::vector<double> prior = compute_probabilities(tree.nodes.front().output);
    tree.nodes.front().output.probabilities = compute_class_probabilities(prior, class_weights);
    std::vector<double> smoothed_counts(prior.size());
    for (const Node& parent : tree.nodes) {
        const std::int32_t arity = parent.is_leaf() ? 0 : tree.split_of(parent).arity;
        for (std::int32_t child = parent.first_child; child < parent.first_child + arity; ++child) {
            Output& output = tree.nodes[child].output;
            std::ranges::transform(output.counts, prior, smoothed_counts.begin(), std::plus{});
            output.probabilities = output.weight > 0 ? compute_class_probabilities(smoothed_counts, class_weights)
                                                     : parent.output.probabilities;
        }
    }
}

/// Runs winnowing, then grows and prunes one tree per boosting trial.
class C50Trainer {
public:
    explicit C50Trainer(const TrainingContext& context) : context_(context) {
        splitter_.logging_enabled = static_cast<bool>(trace_);
    }

    std::vector<Member> fit_members() && {
        Notes discarded_notes;
        Notes& notes = context_.diagnostics != nullptr ? context_.diagnostics->notes : discarded_notes;
        if (options_.winnow) {
            splitter_.allowed_columns = winnow_columns(
                dataset_, context_.root.row_set->samples,
                [&](std::span<const Sample> samples, const std::vector<bool>& allowed_columns) {
                    return grow_winnow_trees(samples, allowed_columns);
                },
                trace_, notes);
        }
        std::vector<Member> members = fit_boosted_ensemble(
            dataset_, context_.root.row_set->samples, options_.trials, splitter_.class_weights,
            [&](std::span<const Sample> samples, int trial) { return fit_trial(samples, trial == 0); }, trace_, notes);
        if (!options_.rules) {
            std::vector<Tree*> trees(members.size());
            std::ranges::transform(members, trees.begin(), [](Member& member) { return &std::get<Tree>(member); });
            snap_cuts(trees);
        }
        return members;
    }

private:
    /// Snapping does not change the branch of any training row, so it is deferred until a cut is logged or stored.
    void snap_cuts(const std::vector<Tree*>& trees) const {
        if (!options_.soft_thresholds) {
            snap_cuts_to_values(trees, backend_, context_.get_tree_root().row_set);
        }
    }

    [[nodiscard]] Tree grow_and_collapse(std::span<const Sample> samples, const C50Splitter& splitter,
                                         const TraceLogger& trace) const {
        PartialTree partial_tree =
            grow_tree(make_root_task(backend_, make_root_row_set(samples)), backend_, splitter, progress_);
        if (trace) {
            snap_cuts({&partial_tree.tree});
        }
        trace.log_growth(partial_tree);
        collapse_subtrees(partial_tree.tree, splitter.class_weights, 0, 0.001, trace);
        return std::move(partial_tree.tree);
    }

    /// Pessimistic pruning, which C5.0 calls local to distinguish it from global pruning.
    [[nodiscard]] Tree prune_locally(Tree tree, std::span<const Sample> samples, const C50Splitter& splitter,
                                     bool regrowth_enabled, const TraceLogger& trace) const {
        PessimisticPruneParams params =
            make_pessimistic_prune_params(options_, splitter, ErrorBoundEstimator::BoundFormula::tabulated,
                                          PessimisticPruneParams::RaisingPolicy::max_weight_subtree);
        params.min_branch_weight = options_.error_bound == ErrorBound::textbook ? 0 : splitter.min_leaf_weight;
        if (regrowth_enabled) {
            params.regrow_subtree = [&](std::span<const Sample> subtree_samples, int depth) {
                C50Splitter subtree_splitter = splitter;
                subtree_splitter.max_depth -= subtree_splitter.max_depth == GrowthParams{}.max_depth ? 0 : depth;
                subtree_splitter.logging_enabled = false;
                Tree unpruned = grow_tree(make_root_task(backend_, make_root_row_set(subtree_samples)), backend_,
                                          subtree_splitter, progress_)
                                    .tree;
                collapse_subtrees(unpruned, splitter.class_weights, 0, 0.001, null_trace_);
                return unpruned;
            };
        }
        return prune_pessimistically(std::move(tree), params,
                                     backend_.make_partitioner(Quantizer(compute_total_weight(samples))), samples,
                                     progress_, trace);
    }

    /// Winnowing uses half the minimum leaf weight and no minimum gain for selection.
    [[nodiscard]] WinnowTrees grow_winnow_trees(std::span<const Sample> samples,
                                                const std::vector<bool>& allowed_columns) const {
        C50Splitter splitter = splitter_;
        splitter.allowed_columns = allowed_columns;
        splitter.min_leaf_weight = std::max(splitter.min_leaf_weight / 2, 2.0);
        splitter.has_min_gain = splitter.logging_enabled = false;
        Tree unpruned = normalize_branches(grow_and_collapse(samples, splitter, null_trace_), dataset_.schema);
        Tree pruned =
            normalize_branches(prune_locally(unpruned, samples, splitter, false, null_trace_), dataset_.schema);
        apply_class_weights(pruned, dataset_.class_weights);
        return {std::move(unpruned), std::move(pruned)};
    }

    Member fit_trial(std::span<const Sample> samples, bool is_first_trial) {
        Tree tree = grow_and_collapse(samples, splitter_, trace_);
        const bool pruning_enabled = options_.prune != Prune::none;
        if (pruning_enabled) {
            tree = prune_locally(std::move(tree), samples, splitter_,
                                 is_first_trial && compute_total_weight(samples) <= max_weight_for_regrowth, trace_);
        }
        if (pruning_enabled && options_.global_pruning && dataset_.costs.empty()) {
            prune_globally(tree, splitter_.class_weights, trace_);
        }
        const std::function predict_label = [&](const Output& leaf) { return choose_output_label(leaf, dataset_); };
        tree = normalize_branches(std::move(tree), dataset_.schema,
                                  pruning_enabled && options_.subsets ? predict_label : nullptr);
        const auto leaf_count = static_cast<double>(count_nonempty_leaves(tree));
        tree = limit_leaves(std::move(tree), options_, splitter_, trace_);
        if (is_first_trial) {
            explain_single_leaf(context_, tree, backend_, splitter_, "no split reduces the estimated error");
            // The size of the first tree, before `max_leaf_nodes`, limits the growth of later trials.
            splitter_.max_leaves_per_weight = 1.1 * leaf_count / compute_total_weight(samples);
        }
        smooth_probabilities(tree, dataset_.class_weights);
        if (options_.rules) {
            snap_cuts({&tree});
            return extract_rules(tree, dataset_, samples, options_, progress_, trace_);
        }
        if (options_.soft_thresholds) {
            fit_soft_thresholds(tree, backend_.make_partitioner(Quantizer(compute_total_weight(samples))), samples);
        }
        return tree;
    }

    const TrainingContext& context_;
    const Dataset& dataset_ = context_.backend.dataset();
    const Options& options_ = context_.options;
    const Monitor null_monitor_{};
    const TraceLogger& trace_ = context_.trace;
    const TraceLogger null_trace_{null_monitor_, dataset_.schema};
    mutable ProgressTracker progress_{context_.monitor,
                                      context_.get_total_weight() * (options_.trials + (options_.winnow ? 1 : 0))};
    const Backend& backend_ = context_.backend;
    C50Splitter splitter_{make_gain_ratio_growth_params(dataset_, context_.get_tree_root().statistics, options_),
                          dataset_.schema, options_};
};

}  // namespace

void finish_c50_tree(Tree& tree, const TrainingContext& context) {
    smooth_probabilities(tree, context.backend.dataset().class_weights);
    if (context.options.soft_thresholds) {
        fit_soft_thresholds(tree, context.backend.make_partitioner(Quantizer(context.get_total_weight())),
                            context.root.row_set->samples);
    }
}

std::vector<Member> fit_c50(const TrainingContext& context) {
    return C50Trainer(context).fit_members();
}

}  // namespace clearwood

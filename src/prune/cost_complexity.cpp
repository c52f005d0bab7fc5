#include "prune/cost_complexity.hpp"

#include "core/format.hpp"
#include "core/parallel.hpp"
#include "model/condition_format.hpp"
#include "model/conditions.hpp"
#include "prune/holdout_evaluation.hpp"
#include "prune/leaf_knapsack.hpp"
#include "prune/validation_split.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace clearwood {
namespace {

void log_pruning_path(const TraceLogger& trace, const Tree& tree, const PruningPath& pruning_path) {
    const std::vector<std::string> node_paths = trace.format_node_paths(tree);
    const std::vector<std::int32_t> parents = compute_parent_indices(tree);
    const std::vector<double>& alphas = pruning_path.alphas;
    std::map<double, std::vector<std::size_t>> pruned_nodes_by_alpha;
    for (std::size_t index = 0; index < alphas.size(); ++index) {
        if (!tree.nodes[index].is_leaf() && (index == 0 || alphas[index] < alphas[parents[index]])) {
            pruned_nodes_by_alpha[alphas[index]].push_back(index);
        }
    }
    trace.log("Cost-complexity pruning: a subtree is pruned once alpha reaches its loss reduction per added leaf");
    for (const PruningStep& step : std::views::reverse(pruning_path.steps)) {
        for (const std::size_t index : pruned_nodes_by_alpha[step.alpha]) {
            trace.log("    prune at {}", node_paths[index]);
        }
        trace.log("  From alpha {:.4g}: {}, training loss {:.4g}{}{}{}", step.alpha,
                  format_count_noun(static_cast<double>(step.leaves), "leaf", "leaves"), step.training_loss,
                  std::isnan(step.held_out_loss) ? "" : format_text(", held-out loss {:.4g}", step.held_out_loss),
                  std::isnan(step.standard_error) ? "" : format_text(" ± {:.2g}", step.standard_error),
                  step.chosen ? " → chosen" : "");
    }
}

/// Returns true if `max_leaf_nodes` allows a split, but only the single leaf of `steps`, because the next step has too
/// many leaves. Returns false if held-out rows show that step to be noise.
bool skips_leaf_limit(std::span<const PruningStep> steps, const Options& options) {
    return options.max_leaf_nodes > 1 && steps.size() > 1 && steps[0].alpha > options.ccp_alpha.value_or(0) &&
           count_allowed_steps(steps, options) == 1 &&
           (std::isnan(steps[1].held_out_loss) || steps[1].held_out_loss < steps[0].held_out_loss);
}

/// Prunes the binary `tree` to its subtree of minimum risk with at most `max_leaf_count` leaves. It moves no node.
Tree prune_to_leaf_count(Tree tree, const PruningLoss& loss, std::size_t max_leaf_count) {
    const std::vector nodes(std::from_range, std::views::transform(tree.nodes, [&](const Node& node) {
                                return KnapsackNode{loss.compute_risk(node.output), node.first_child};
                            }));
    const std::vector<bool> is_split = solve_leaf_knapsack(nodes, max_leaf_count);
    for (const auto [node, is_retained] : std::views::zip(tree.nodes, is_split)) {
        node.split = is_retained ? node.split : -1;
    }
    return tree;
}

/// Grows a tree on each fold's training rows and evaluates it on the test rows. Omits a fold if either has no weight.
std::vector<HoldoutEvaluation> evaluate_folds(const Backend& backend, const FoldRowSets& folds, const PruningLoss& loss,
                                              const PruningLoss& holdout_loss,
                                              FunctionRef<Tree(const RowSetHandle&)> grow_unpruned) {
    std::vector<std::optional<HoldoutEvaluation>> fold_results(folds.fold_count);
    parallel_for_blocks(
        folds.fold_count, folds.is_parallel ? 1 : folds.fold_count, [&](std::size_t first, std::size_t last) {
            for (std::size_t fold = first; fold < last; ++fold) {
                const auto [train_rows, test_rows] = folds.get_fold(fold);
                if (const Tree tree = grow_unpruned(train_rows); tree.nodes[0].output.weight > 0) {
                    fold_results[fold].emplace(tree, compute_node_alphas(tree, loss), holdout_loss, backend, test_rows);
                }
            }
        });
    std::vector<HoldoutEvaluation> evaluations;
    for (std::optional<HoldoutEvaluation>& result : fold_results) {
        if (result && result->get_total_weight() > 0) {
            evaluations.push_back(std::move(*result));
        }
    }
    return evaluations;
}

/// Returns the index of the step that the held-out `evaluations` select, and fills in the held-out losses of `steps`.
std::size_t choose_pruning_step(std::span<PruningStep> steps, std::span<const HoldoutEvaluation> evaluations,
                                const CostComplexityParams& params, const Dataset& dataset, const FoldRowSets& folds) {
    const std::size_t allowed_step_count = count_allowed_steps(steps, params.options);
    if (evaluations.empty()) {
        return allowed_step_count - 1;
    }
    const bool uses_error_loss = dataset.schema.classifies() && params.options.prune_loss == PruneLoss::error;
    const StandardErrorRule rule = params.method != Prune::cv ? StandardErrorRule::none
                                   : uses_error_loss          ? StandardErrorRule::unpaired
                                                              : StandardErrorRule::paired;
    double variance_scale = dataset.row_dependence ? dataset.row_dependence->design_effect : 1;
    std::size_t candidate_count = allowed_step_count;
    if (folds.skipped_fold_count > 0) {
        // The standard errors are those that all folds would give, so that skipping folds does not shrink the tree.
        variance_scale *=
            static_cast<double>(folds.fold_count) / static_cast<double>(folds.fold_count + folds.skipped_fold_count);
        // With few folds, neighbouring steps often tie, so the steps beyond the limit show whether the loss still
        // falls.
        candidate_count = steps.size();
    }
    return std::min(allowed_step_count - 1,
                    select_pruning_step(steps, candidate_count, evaluations, rule, variance_scale));
}

void store_held_out_predictions(std::span<const HoldoutEvaluation> evaluations, double alpha, const Dataset& dataset,
                                Findings& findings) {
    findings.held_out_rows.clear();
    findings.held_out_predictions.clear();
    findings.held_out_prediction_indices.clear();
    for (const HoldoutEvaluation& evaluation : evaluations) {
        evaluation.append_predictions(alpha, dataset.class_weights, findings);
    }
}

}  // namespace

double CostComplexityParams::estimate_work(const NodeStatistics& root) const {
    if (method == Prune::cv) {
        const auto fold_count = static_cast<double>(get_fold_count(options, static_cast<double>(root.row_count)));
        return root.get_weight() * (has_automatic_folds(options) ? 1 + 0.9 * fold_count : fold_count);
    }
    const bool holds_out_rows = method == Prune::validation && validation_backend == nullptr;
    return root.get_weight() * (holds_out_rows ? 1 - options.validation_fraction : 1);
}

Tree grow_and_prune(const CostComplexityParams& params, const Backend& backend, const SubtreeTask& root,
                    GrowUnpruned grow_unpruned, Findings* findings) {
    const auto& [options, method, validation_backend, trace] = params;
    if (method == Prune::none && !options.ccp_alpha && !options.max_leaf_nodes) {
        return grow_unpruned(root, {}, /*is_final=*/true);
    }
    const Dataset& dataset = backend.dataset();
    const PruningLoss loss(dataset, options.prune_loss);
    const PruningLoss holdout_loss = loss.make_holdout_loss(root.statistics.sums);
    const ValidationSplit validation_split = make_validation_split(backend, root, options, method, validation_backend);
    const SubtreeTask& train_root = validation_split.train;
    const FoldRowSets folds = method == Prune::cv ? backend.assign_folds(root.row_set, options, HoldoutMode::k_fold)
                                                  : FoldRowSets{0, 0, true, {}};
    GrowthPlan plan = plan_bounded_growth(options, backend, train_root, folds, loss, grow_unpruned);
    // One tree's serial steps overlap the other's growth. A trace is written by the calling thread.
    std::vector<HoldoutEvaluation> evaluations;
    parallel_for_blocks(
        2, folds.fold_count > 0 && folds.is_parallel && !trace ? 1 : 2, [&](std::size_t begin, std::size_t end) {
            if (begin == 0) {
                evaluations = evaluate_folds(backend, folds, loss, holdout_loss, [&](const RowSetHandle& train_rows) {
                    return grow_within_bound(make_root_task(backend, train_rows), loss, plan.bound, /*is_final=*/false,
                                             grow_unpruned);
                });
            }
            if (end == 2 && !plan.final_tree) {
                plan.final_tree.emplace(train_root, loss, plan.bound.alpha, /*is_final=*/true, grow_unpruned);
            }
        });
    auto& [min_alpha, tree, pruning_path] = *plan.final_tree;
    if (validation_split.validation_rows) {
        evaluations.emplace_back(tree, pruning_path.alphas, holdout_loss, *validation_split.validation_backend,
                                 validation_split.validation_rows);
    }

    std::vector<PruningStep>& steps = pruning_path.steps;
    const std::size_t chosen_step = choose_pruning_step(steps, evaluations, params, dataset, folds);
    if (skips_leaf_limit(steps, options)) {
        const auto grow_limited = [&](const SubtreeTask& task, GrowthBound /*bound*/, bool is_final) {
            return prune_to_leaf_count(grow_unpruned(task, {}, is_final), loss, *options.max_leaf_nodes);
        };
        return grow_and_prune(params, backend, root, grow_limited, findings);
    }
    if (min_alpha > 0) {  // Below `min_alpha`, the path is not that of the whole tree.
        steps.resize(count_allowed_steps(steps, options));
        steps.back().alpha = std::max(steps.back().alpha, min_alpha);
    }
    steps[chosen_step].chosen = true;
    if (trace) {
        log_pruning_path(trace, tree, pruning_path);
    }
    prune_at_alpha(tree, pruning_path, steps[chosen_step].alpha);
    if (findings != nullptr) {
        store_held_out_predictions(evaluations, compute_geometric_alphas(steps)[chosen_step], dataset, *findings);
        findings->pruning = std::move(steps);
    }
    return std::move(tree);
}

}  // namespace clearwood

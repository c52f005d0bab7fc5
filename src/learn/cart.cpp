// CART (Breiman, Friedman, Olshen and Stone, 1984): grows a tree of binary splits of maximum impurity decrease,
// then applies cost-complexity (weakest-link) pruning, with alpha selected by cross-validation or on a validation set.

#include "learn/cart.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "grow/packed_counts.hpp"
#include "grow/trace.hpp"
#include "learn/constraint_options.hpp"
#include "learn/early_stopping.hpp"
#include "learn/interaction_probe.hpp"
#include "learn/small_child_test.hpp"
#include "learn/value_bounds.hpp"
#include "model/compact_tree.hpp"
#include "model/disclosure.hpp"
#include "prune/cost_complexity.hpp"
#include "prune/loss.hpp"
#include "split/chance_gain.hpp"
#include "split/small_child.hpp"
#include "split/subset.hpp"

#include <cmath>
#include <ranges>

namespace clearwood {
namespace {

/// As in scikit-learn, `min_impurity_decrease` is per unit of the root's weight, with class weights applied.
double compute_min_split_gain(const Dataset& dataset, const NodeStatistics& root, const Options& options) {
    return options.min_impurity_decrease *
           PruningLoss(dataset, PruneLoss::brier).compute_adjusted_weight(make_node_output(root));
}

void log_cart_candidate(const SearchContext& context, const ColumnStatistics& column_statistics,
                        const SplitCandidate& candidate) {
    const double weight = context.criterion.weight;
    const Impurity impurity = context.criterion.kind;
    append_log(context.log, "{}: {} {:.4g}{}", format_candidate(context, column_statistics, candidate),
               get_gain_name(impurity), candidate.gain / weight,
               candidate.score < candidate.gain
                   ? format_text(", minus a chance penalty of {:.4g}", (candidate.gain - candidate.score) / weight)
                   : "");
}

Prune choose_cart_prune_method(const TrainingContext& context) {
    const Options& options = context.options;
    if (options.ccp_alpha) {
        return Prune::none;
    }
    if (options.prune || selects_size_by_holdout(options, context.get_tree_root().statistics)) {
        return options.prune.value_or(Prune::cv);
    }
    add_pruning_skipped_note(context);
    return Prune::none;
}

/// Like `grow_and_prune`, but pruning sees the values clipped to the bounds of `monotonic_cst`. The result has the
/// values as grown, since a pruned tree may be monotonic without clipping.
Tree grow_and_prune_clipped(const CostComplexityParams& params, const TrainingContext& context,
                            GrowUnpruned grow_unpruned) {
    const Backend& backend = context.backend;
    std::vector<Node> grown_nodes;
    const auto grow_clipped = [&](const SubtreeTask& root, GrowthBound bound, bool is_final) {
        Tree tree = grow_unpruned(root, bound, is_final);
        if (is_final) {
            grown_nodes = tree.nodes;
        }
        apply_class_weights(tree, backend.dataset().class_weights);
        clip_node_values(tree, backend.schema(), context.options, context.root.context.value_bounds);
        return tree;
    };
    Tree tree = grow_and_prune(params, backend, context.root, grow_clipped, context.diagnostics);
    for (const auto [node, grown_node] : std::views::zip(tree.nodes, grown_nodes)) {
        node.output = std::move(grown_node.output);
    }
    return tree;
}

}  // namespace

bool selects_size_by_holdout(const Options& options, const NodeStatistics& root) {
    return options.prune ? options.prune != Prune::none
                         : !options.ccp_alpha && root.get_weight() >= min_weight_for_cv_pruning;
}

GrowthParams make_cart_growth_params(const Dataset& dataset, const NodeStatistics& root, const Options& options) {
    const Missing missing_policy = options.missing.value_or(Missing::branch);
    // Without a minimum leaf weight, fractional rows could be split almost indefinitely.
    const double default_leaf_weight = !dataset.schema.classifies() && selects_size_by_holdout(options, root)
                                           ? min_rows_per_mean
                                       : missing_policy == Missing::fractional ? 1
                                                                               : 0;
    return {.impurity = !dataset.schema.classifies()              ? Impurity::variance
                        : options.criterion == Criterion::entropy ? Impurity::entropy
                                                                  : Impurity::gini,
            .class_weights = compute_altered_priors(dataset),
            .missing_policy = missing_policy,
            .max_surrogates = missing_policy == Missing::surrogate ? options.max_surrogates : 0,
            .max_depth = options.max_depth.value_or(GrowthParams{}.max_depth),
            .min_split_weight = options.min_samples_split.value_or(0),
            .min_leaf_weight = options.min_samples_leaf.value_or(default_leaf_weight),
            .event_class = get_event_class(dataset.schema, options),
            .min_leaf_events = options.min_events_leaf.value_or(0),
            .monotonic_directions = get_monotonic_directions(dataset.schema, options),
            .probability_weights = dataset.class_weights,
            .min_split_gain = compute_min_split_gain(dataset, root, options),
            .early_stopping = selects_size_by_holdout(options, root) && has_automatic_folds(options) &&
                                      allows_early_stopping(options, root)
                                  ? EarlyStopping::long_runs
                                  : EarlyStopping::none,
            .root_weight = root.get_weight()};
}

CartSplitter::CartSplitter(GrowthParams params, const Schema& /*schema*/, const Options& options)
    : Splitter(std::move(params)), is_pruning_disabled_(options.prune == Prune::none) {}

std::optional<SplitCandidate> CartSplitter::find_best_split(const SearchContext& context,
                                                            const ColumnStatistics& column_statistics) const {
    const bool is_ordered = context.get_field(column_statistics.column).kind != Kind::categorical;
    const auto find_best = is_ordered ? find_best_cut : find_best_subset;
    SplitConstraints constraints = get_constraints(context, column_statistics);
    auto candidate = find_best(context.criterion, column_statistics, constraints);
    if (candidate && small_child_weight > constraints.min_child_weight &&
        has_insignificant_child(context.criterion, column_statistics, *candidate, small_child_weight,
                                small_child_bits[column_statistics.column])) {
        if (context.log != nullptr) {
            append_log(context.log, "{}: rejected, since its small branch does not differ significantly",
                       format_candidate(context, column_statistics, *candidate));
        }
        constraints.min_child_weight = small_child_weight;
        candidate = find_best(context.criterion, column_statistics, constraints);
    }
    if (!candidate) {
        return std::nullopt;
    }
    const SubsetPenalty penalty =
        is_ordered || is_pruning_disabled_
            ? SubsetPenalty{}
            : compute_subset_penalty(context.criterion, column_statistics, constraints, candidate->gain);
    candidate->score -= penalty.gain;
    if (context.log != nullptr) {
        log_cart_candidate(context, column_statistics, *candidate);
    }
    // A split on noise can gain so much that an informative split above it would be pruned as the weakest link. Any
    // other split without net gain is allowed, because it may expose an interaction.
    return penalty.is_large_chance_gain && context.node.depth > 0 ? std::nullopt : candidate;
}

const SplitCandidate* CartSplitter::select_candidate(const SearchContext& context,
                                                     std::span<const SplitCandidate> candidates) const {
    const SplitCandidate* best_candidate = Splitter::select_candidate(context, candidates);
    if (min_split_gain > 0 && best_candidate->gain < min_split_gain - context.criterion.get_tie_tolerance()) {
        log_leaf_reason(context.log, "the gain of the best split is {:.3g}% of the minimum that {} sets",
                        100 * best_candidate->gain / min_split_gain, format_option("min_impurity_decrease"));
        return nullptr;
    }
    return best_candidate;
}

bool CartSplitter::can_split(const NodeStatistics& statistics, const NodeContext& node, NodeLog* log) const {
    if (!Splitter::can_split(statistics, node, log)) {
        return false;
    }
    if (early_stopping != EarlyStopping::none && node.weak_split_count >= get_max_weak_split_count(*this, statistics)) {
        log_leaf_reason(log, "the last splits above it are within the noise");
        return false;
    }
    if (const auto [min_split_risk, alpha] = growth_bound;
        min_split_risk > 0 && (node.max_risk_reduction <= alpha || compute_risk(statistics) <= min_split_risk)) {
        log_leaf_reason(log, "a split could not save the penalty for its leaves, so pruning would remove it");
        return false;
    }
    return true;
}

int CartSplitter::estimate_remaining_depth(const NodeStatistics& statistics, const NodeContext& node) const {
    const int depth = Splitter::estimate_remaining_depth(statistics, node);
    // A split about halves the risk.
    const double min_split_risk = growth_bound.min_split_risk;
    return min_split_risk > 0 ? std::min(depth - 1, std::ilogb(compute_risk(statistics) / min_split_risk)) + 1 : depth;
}

double CartSplitter::compute_risk(const NodeStatistics& statistics) const {
    thread_local NodeCriterion criterion;
    criterion.assign(impurity == Impurity::entropy ? Impurity::gini : impurity, statistics, class_weights);
    return criterion.impurity;
}

NodeContext CartSplitter::make_child_context(const SearchContext& context, const SplitCandidate& candidate,
                                             std::int32_t branch, const NodeStatistics& child) const {
    NodeContext child_context = Splitter::make_child_context(context, candidate, branch, child);
    // An entropy exceeds the Brier risk, so the bound holds for every criterion.
    child_context.max_risk_reduction =
        std::min(context.node.max_risk_reduction, context.criterion.impurity) - growth_bound.alpha;
    if (early_stopping != EarlyStopping::none) {
        child_context.weak_split_count = count_weak_splits(*this, context, candidate.score, child);
    }
    return child_context;
}

void add_pruning_skipped_note(const TrainingContext& context) {
    context.add_note(NoteCode::pruning_skipped,
                     "The tree is not pruned: cross-validation needs at least 50 rows to select a tree size.");
}

std::vector<Member> fit_cart(const TrainingContext& context) {
    const Backend& backend = context.backend;
    const Options& options = context.options;
    const CostComplexityParams prune_params{options, choose_cart_prune_method(context), context.validation_backend,
                                            context.trace};
    ProgressTracker progress(context.monitor, prune_params.estimate_work(context.root.statistics));
    CartSplitter splitter(make_cart_growth_params(backend.dataset(), context.get_tree_root().statistics, options),
                          backend.schema(), options);

    const auto grow_unpruned = [&](SubtreeTask root, GrowthBound bound, bool is_final) {
        root.context = context.root.context;  // A fold has the same bounds.
        CartSplitter limited_splitter = splitter;
        limited_splitter.growth_bound = bound;
        limited_splitter.packs_counts = !context.trace;
        limited_splitter.min_split_gain = compute_min_split_gain(backend.dataset(), root.statistics, options);
        return is_final ? grow_with_trace(root, backend, limited_splitter, progress, context.trace)
                        : grow_tree(root, backend, limited_splitter, progress).tree;
    };
    const auto fit_tree = [&] {
        Tree tree =
            compact_tree(splitter.monotonic_directions.empty()
                             ? grow_and_prune(prune_params, backend, context.root, grow_unpruned, context.diagnostics)
                             : grow_and_prune_clipped(prune_params, context, grow_unpruned));
        unpack_counts(tree, backend.schema().classes());
        return tree;
    };
    adapt_to_signal(splitter, context);
    Tree tree = fit_tree();
    while (relax_small_child_test(tree, context, splitter) || revoke_early_stopping(tree, context, splitter)) {
        tree = fit_tree();
    }
    if (splitter.small_child_weight > 0) {
        context.add_note(
            NoteCode::early_stopping,
            format_text("The target is skewed and noisy, so a branch of under {} rows had to differ significantly "
                        "from its parent. Set {} to use a fixed minimum instead.",
                        format_count(splitter.small_child_weight), format_option("min_samples_leaf")));
    }
    if (splitter.early_stopping != EarlyStopping::none) {
        context.add_note(NoteCode::early_stopping,
                         format_text("Branches were grown until their splits were within the noise, then pruned on "
                                     "held-out rows. Set {} to grow them in full.",
                                     format_option("cv", "10")));
    }
    explain_single_leaf(context, tree, backend, splitter,
                        prune_params.method == Prune::none ? "pruning removed every split"
                                                           : "no larger tree has a clearly lower held-out error");
    apply_class_weights(tree, backend.dataset().class_weights);
    enforce_monotonicity(tree, backend.schema(), options);
    return make_single_member(std::move(tree));
}

}  // namespace clearwood

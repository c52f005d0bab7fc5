// The lookahead learner: a rollout search for the most accurate binary tree within a leaf budget. On a small table it
// also trains on synthetic rows that a random forest labels. The method is in `src/search`.

#include "learn/lookahead.hpp"

#include "core/number_format.hpp"
#include "core/text.hpp"
#include "learn/cart.hpp"
#include "learn/value_bounds.hpp"
#include "model/compact_tree.hpp"
#include "model/disclosure.hpp"
#include "prune/loss.hpp"
#include "search/lookahead_search.hpp"

namespace clearwood {
namespace {

SearchInput make_search_input(const TrainingContext& context) {
    return {
        context.backend, context.root,
        make_lookahead_growth_params(context.backend.dataset(), context.get_tree_root().statistics, context.options),
        context.options};
}

bool allows_distillation(const SearchInput& input) {
    const Distillation distillation = input.options.distillation;
    return distillation == Distillation::always ||
           (distillation == Distillation::automatic && is_worth_distilling(input));
}

LookaheadPlan make_lookahead_plan(const TrainingContext& context, const SearchInput& input) {
    const Options& options = context.options;
    const bool has_enough_rows = context.get_tree_root().statistics.get_weight() >= min_weight_for_cv_pruning;
    if (!has_enough_rows && !options.prune) {
        add_pruning_skipped_note(context);
    }
    return {.selects_size = options.prune ? options.prune == Prune::cv : has_enough_rows,
            .allows_plain = options.distillation != Distillation::always,
            .allows_distillation = allows_distillation(input)};
}

/// The search compares fixed-point values, so the exact values of a near tie may be in the wrong order. Without such
/// cuts, clipping makes the tree monotonic.
void remove_reversed_cuts(Tree& tree, const GrowthParams& params) {
    for (Node& node : tree.nodes) {
        if (params.monotonic_directions.empty() || node.is_leaf() || tree.split_of(node).test.cuts.empty()) {
            continue;
        }
        const double increase = get_constrained_value(tree.nodes[node.first_child + 1].output, params.event_class) -
                                get_constrained_value(tree.nodes[node.first_child].output, params.event_class);
        if (params.monotonic_directions[tree.split_of(node).test.column] * increase < 0) {
            node.split = -1;
        }
    }
}

void log_lookahead_search(const TraceLogger& trace, const LookaheadResult& result) {
    trace.log("Lookahead search. Each loss is a fraction of that of a single leaf.");
    if (result.validation && !std::isnan(result.validation->plain_loss)) {
        trace.log("  Held-out loss of a quick search on the training rows: {:.4g}", result.validation->plain_loss);
    }
    if (result.validation && !std::isnan(result.validation->distilled_loss)) {
        trace.log("  Held-out loss of a quick search with distillation: {:.4g}", result.validation->distilled_loss);
    }
    for (std::size_t pass = 0; pass < result.pass_losses.size(); ++pass) {
        trace.log("  Training loss {}: {:.4g}", pass == 0 ? "of the greedy tree" : format_text("after pass {}", pass),
                  result.pass_losses[pass]);
    }
    if (result.validation) {
        trace.log("  Cross-validation selects a penalty of {:.4g} for each leaf", result.validation->leaf_penalty);
    }
}

void add_lookahead_notes(const TrainingContext& context, const LookaheadResult& result) {
    const std::size_t leaf_count = result.tree.splits.size() + 1;
    if (result.tree.is_smoothed && !context.options.rules) {
        context.add_note(NoteCode::values_smoothed,
                         format_text("Leaf values are smoothed: the tree was also fitted to synthetic rows labelled by "
                                     "a random forest. Set {} to use the training rows alone.",
                                     format_option("distillation", "never")));
    }
    if (leaf_count > 1 && result.was_pruned) {
        context.add_note(
            NoteCode::leaf_budget_unused,
            format_text("The tree has {} of at most {} leaves, since more do not lower the held-out loss.", leaf_count,
                        context.options.max_leaf_nodes.value_or(default_lookahead_leaf_count)));
    }
}

}  // namespace

GrowthParams make_lookahead_growth_params(const Dataset& dataset, const NodeStatistics& root, const Options& options) {
    GrowthParams params = make_cart_growth_params(dataset, root, options);
    params.early_stopping = EarlyStopping::none;
    // Unlike in CART, a mean covers 5 rows on the smallest tables too. The minimum scales with weights below 1.
    if (!dataset.schema.classifies() && !options.min_samples_leaf && options.prune != Prune::none) {
        params.min_leaf_weight =
            std::max(params.min_leaf_weight,
                     min_rows_per_mean * std::min(root.get_weight() / static_cast<double>(root.row_count), 1.0));
    }
    return params;
}

std::vector<Member> fit_lookahead(const TrainingContext& context) {
    const Schema& schema = context.backend.schema();
    const SearchInput input = make_search_input(context);
    LookaheadResult result = run_lookahead_search(input, make_lookahead_plan(context, input), context.monitor);
    remove_reversed_cuts(result.tree, input.params);
    result.tree = compact_tree(std::move(result.tree));
    enforce_monotonicity(result.tree, schema, context.options);
    log_lookahead_search(context.trace, result);
    add_lookahead_notes(context, result);
    explain_single_leaf(context, result.tree, context.backend, CartSplitter(input.params, schema, context.options),
                        result.was_pruned ? "no larger tree has a clearly lower held-out error"
                                          : "no larger tree has a lower training loss");
    return make_single_member(std::move(result.tree));
}

void finish_lookahead_tree(Tree& tree, const TrainingContext& context) {
    apply_class_weights(tree, context.backend.dataset().class_weights);
    if (std::exchange(tree.is_smoothed, false)) {
        const SearchInput input = make_search_input(context);
        if (const auto folds = allows_distillation(input) ? input.make_folds() : std::vector<TrainTestSamples>();
            !folds.empty()) {
            DistilledRows(input, folds, context.monitor).smooth_node_values(tree);
        }
    }
    enforce_monotonicity(tree, context.backend.schema(), context.options);
}

}  // namespace clearwood

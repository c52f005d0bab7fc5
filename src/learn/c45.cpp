// C4.5 (Quinlan, 1993 and 1996).
//
//   Splits          One branch per level of a categorical column; a threshold on an ordered column.
//   Selection       Maximum gain ratio among the columns with at least average information gain.
//   Missing values  The row goes to every branch, with a fraction of its weight.
//   Pruning         Pessimistic (error-based) pruning with subtree raising, or reduced-error pruning.

#include "learn/c45.hpp"

#include "core/text.hpp"
#include "prune/collapse.hpp"
#include "prune/limit_leaves.hpp"
#include "prune/loss.hpp"
#include "prune/normalize_branches.hpp"
#include "prune/reduced_error.hpp"
#include "prune/snap_cuts.hpp"
#include "prune/validation_split.hpp"
#include "split/entropy.hpp"
#include "split/gain_ratio.hpp"

namespace clearwood {

std::optional<SplitCandidate> C45Splitter::find_best_split(const SearchContext& context,
                                                           const ColumnStatistics& column_statistics) const {
    if (context.get_field(column_statistics.column).kind == Kind::categorical) {
        auto candidate = find_multiway_split(context, column_statistics);
        if (!candidate) {
            return std::nullopt;
        }
        // As in J48, the gain ratio ignores the chance gain. Only `select_candidate` uses it.
        const double chance_gain = candidate->penalty;
        candidate =
            score_candidate(context, column_statistics, std::move(*candidate), /*penalty=*/0, /*min_net_gain=*/0);
        if (candidate) {
            candidate->penalty = chance_gain;
        }
        return candidate;
    }
    auto threshold_split = find_threshold_split(context, column_statistics);
    if (!threshold_split) {
        return std::nullopt;
    }
    // Release 8's MDL correction: subtract log2(cut_count), the bits that identify the threshold, from the total gain.
    auto& [candidate, cut_count] = *threshold_split;
    const double penalty = compute_cut_penalty(candidate, cut_count, column_statistics.max_cut_count_error);
    return score_candidate(context, column_statistics, std::move(candidate), penalty, min_gain);
}

double C45Splitter::get_min_cut_gain(const NodeCriterion& /*criterion*/, std::size_t min_cut_count) const {
    return portable_log2(static_cast<double>(min_cut_count));
}

const SplitCandidate* C45Splitter::select_candidate(const SearchContext& context,
                                                    std::span<const SplitCandidate> candidates) const {
    const SplitCandidate* selected = select_by_gain_ratio(context, candidates);
    if (selected == nullptr || !is_mostly_chance(*selected)) {
        return selected;
    }
    // The chance gain of many levels can raise the average gain above that of an informative column.
    const SplitCandidate& strongest = *std::ranges::max_element(candidates, {}, &SplitCandidate::get_net_gain);
    if (strongest.get_net_gain() <= selected->get_net_gain() + decisive_gain) {
        return selected;
    }
    append_log(context.log, "the gain of {} is mostly due to its number of levels, so {} is selected",
               escape_control_characters(context.get_field(selected->column).name),
               escape_control_characters(context.get_field(strongest.column).name));
    return &strongest;
}

const SplitCandidate* C45Splitter::select_by_gain_ratio(const SearchContext& context,
                                                        std::span<const SplitCandidate> candidates) const {
    // High-cardinality columns are excluded from the average gain, but can still be selected.
    double gain_sum = 0;
    double gain_count = 0;
    for (const SplitCandidate& candidate : candidates) {
        if (!has_high_cardinality(context.get_field(candidate.column))) {
            gain_sum += get_release8_gain(candidate);
            ++gain_count;
        }
    }
    if (gain_count == 0) {
        log_leaf_reason(context.log, "every candidate column has too many levels for the row count");
        return nullptr;
    }
    const double average_gain = gain_sum / gain_count;
    const double adjusted_weight = get_adjusted_weight(context.criterion);
    append_log(context.log, "the minimum gain for selection (the average gain) is {:.4f}",
               average_gain / adjusted_weight);

    // Select the maximum gain ratio among the candidates with at least average gain. A tie goes to the first column.
    const auto get_eligible_ratio = [&](const SplitCandidate& candidate) {
        const bool is_eligible =
            get_release8_gain(candidate) >= average_gain - average_gain_tolerance * adjusted_weight;
        return is_eligible ? candidate.score : 0;
    };
    const double max_ratio = get_eligible_ratio(*std::ranges::max_element(candidates, {}, get_eligible_ratio));
    if (max_ratio <= min_gain_ratio) {
        log_leaf_reason(context.log, "no column has a positive information gain");
        return nullptr;
    }
    const SplitCandidate& selected = *std::ranges::find_if(candidates, [&](const SplitCandidate& candidate) {
        return get_eligible_ratio(candidate) >= max_ratio - ratio_tolerance;
    });
    log_ties(context, candidates, selected, ratio_tolerance);
    return &selected;
}

std::vector<Member> fit_c45(const TrainingContext& context) {
    const Backend& backend = context.backend;
    const Options& options = context.options;
    const TraceLogger& trace = context.trace;
    const Prune prune_method = options.prune.value_or(Prune::pessimistic);
    const auto [root, validation_rows, validation_backend] =
        make_validation_split(backend, context.root, options, prune_method, context.validation_backend);
    const SubtreeTask& tree_root = context.tree_root != nullptr ? *context.tree_root : root;
    C45Splitter splitter(make_gain_ratio_growth_params(backend.dataset(), tree_root.statistics, options),
                         backend.schema(), options);
    splitter.logging_enabled = static_cast<bool>(trace);
    ProgressTracker progress(context.monitor, root.statistics.get_weight());

    // Grow the full tree, then move each threshold to the nearest lower training value, or just above it.
    PartialTree partial_tree = grow_tree(root, backend, splitter, progress);
    snap_cuts_to_values({&partial_tree.tree}, backend, tree_root.row_set);
    trace.log_growth(partial_tree);
    Tree tree = std::move(partial_tree.tree);

    // Prune. As in J48, subtrees that do not reduce the training error are collapsed even without pruning.
    if (validation_rows) {
        prune_reduced_error(tree, *validation_backend, validation_rows, splitter.class_weights, trace);
    } else if (prune_method == Prune::none || options.error_bound != ErrorBound::textbook) {
        collapse_subtrees(tree, splitter.class_weights, 1e-3, 0, trace);
    }
    if (prune_method == Prune::pessimistic) {
        const PessimisticPruneParams params =
            make_pessimistic_prune_params(options, splitter, ErrorBoundEstimator::BoundFormula::exact,
                                          PessimisticPruneParams::RaisingPolicy::max_weight_branch);
        tree = backend.prune_pessimistically(std::move(tree), params, root, trace);
    }

    tree = normalize_branches(std::move(tree), backend.schema());
    tree = limit_leaves(std::move(tree), options, splitter, trace);
    explain_single_leaf(context, tree, backend, splitter, "no split reduces the estimated error");
    apply_class_weights(tree, backend.dataset().class_weights);
    return make_single_member(std::move(tree));
}

}  // namespace clearwood

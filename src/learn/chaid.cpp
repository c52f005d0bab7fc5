// CHAID (Kass, 1980) and Exhaustive CHAID (Biggs, de Ville and Suen, 1991): merges the categories of each column that
// do not differ significantly, splits on the column with the smallest Bonferroni-adjusted p-value, and stops when no
// column is significant.

#include "learn/chaid.hpp"

#include "core/format.hpp"
#include "core/text.hpp"
#include "data/row_dependence.hpp"
#include "grow/trace.hpp"
#include "learn/constraint_options.hpp"
#include "learn/quantile_discretizer.hpp"
#include "model/compact_tree.hpp"
#include "model/significance_format.hpp"
#include "prune/limit_leaves.hpp"
#include "split/criteria.hpp"

namespace clearwood {
namespace {

Statistic choose_test_statistic(const Schema& schema, std::optional<Criterion> criterion) {
    if (!schema.classifies()) {
        return Statistic::f;
    }
    if (criterion) {
        return criterion == Criterion::pearson ? Statistic::pearson : Statistic::likelihood_ratio;
    }
    return schema.target.kind == Kind::ordinal ? Statistic::row_effects : Statistic::pearson;
}

PredictorScale get_predictor_scale(const Field& field, bool has_missing_values) {
    return field.kind == Kind::categorical ? PredictorScale::nominal
           : has_missing_values            ? PredictorScale::floating
                                           : PredictorScale::ordinal;
}

/// Returns the decrease in Gini impurity or in the sum of squares. It is used only for feature importance.
double compute_impurity_decrease(const NodeCriterion& criterion, const ContingencyTable& branches) {
    const auto get_impurity = [&](const double* sums) {
        return criterion.is_classification() ? compute_impurity(criterion, sums)
                                             : compute_centered_sum_of_squares(sums);
    };
    double gain = get_impurity(criterion.totals.data());
    for (std::size_t branch = 0; branch < branches.size(); ++branch) {
        gain -= get_impurity(branches[branch]);
    }
    return std::max(gain, 0.0);
}

/// Copies count only in regression: rows of a class are commonly repeated to express frequencies, whereas equal numeric
/// targets are one measurement.
double get_test_design_effect(const Dataset& dataset) {
    const bool counts_copies = dataset.row_dependence && !dataset.schema.classifies();
    return dataset.weighting.design_effect *
           std::max(get_key_design_effect(dataset), counts_copies ? dataset.row_dependence->design_effect : 1);
}

/// Converts weighted sums to those of the effective sample size, so that a test keeps its significance level under
/// unequal relative weights and dependent rows (the first-order correction of Rao and Scott, 1981).
ContingencyTable scale_to_effective_size(ContingencyTable table, double design_effect) {
    std::ranges::for_each(table.sums, [&](double& sum) { sum /= design_effect; });
    return table;
}

/// Returns `IndependenceTest::compute_sparse_log_p` of `categories`, which are scaled by `design_effect`.
double compute_scaled_sparse_log_p(const IndependenceTest& independence_test, const ContingencyTable& categories,
                                   double design_effect) {
    NodeCriterion criterion = independence_test.criterion;
    criterion.weight /= design_effect;
    std::ranges::for_each(criterion.totals, [&](double& total) { total /= design_effect; });
    return IndependenceTest{criterion, independence_test.statistic}.compute_sparse_log_p(categories);
}

/// Returns ln of the Bonferroni multiplier for `log_p`, the ln p of `categories` merged into `group_count` groups.
double compute_log_multiplier(const IndependenceTest& independence_test, const ContingencyTable& categories,
                              const MergeParams& params, std::size_t group_count, double log_p, double design_effect) {
    const double log_grouping_count = compute_log_grouping_count(params.scale, categories.size(), group_count);
    if (!params.is_exhaustive) {
        return log_grouping_count;
    }
    // IBM's multiplier is polynomial in the category count, but the merges choose among exponentially many groupings.
    // Above this count it accepts noise too often, so it is raised until the adjusted p-value is that of the unmerged
    // categories, or until it counts every grouping.
    constexpr std::size_t max_uncorrected_categories = 11;  // The default 10 bins and the missing category.
    const double log_multiplier = compute_log_exhaustive_multiplier(params.scale, categories.size());
    return categories.size() <= max_uncorrected_categories
               ? log_multiplier
               : std::max(log_multiplier,
                          std::min(compute_scaled_sparse_log_p(independence_test, categories, design_effect) - log_p,
                                   log_grouping_count));
}

std::string format_category_group(const Field& field, const ColumnStatistics& column_statistics,
                                  MergeParams::Categories categories) {
    constexpr std::size_t max_listed_categories = 6;
    std::string text;
    for (const std::uint32_t category : categories.first(std::min(max_listed_categories, categories.size()))) {
        text += text.empty() ? "{" : ", ";
        text += category < column_statistics.group_count
                    ? escape_control_characters(
                          field.levels[static_cast<std::size_t>(column_statistics.get_group_value(category))])
                    : "missing";
    }
    return text + (categories.size() > max_listed_categories
                       ? format_text(" and {} more}}", categories.size() - max_listed_categories)
                       : "}");
}

}  // namespace

/// From 1,000 rows, the defaults are those of SPSS: depth 3, 100 rows per parent and 50 per child. For fewer rows, the
/// minimum child size shrinks quadratically, down to 5.
GrowthParams make_chaid_growth_params(const Dataset& dataset, const NodeStatistics& root, const Options& options) {
    const double weight_in_thousands = (root.get_weight() + weight_tolerance) / 1000;
    const double default_min_leaf_weight =
        std::clamp(std::floor(50 * weight_in_thousands * weight_in_thousands), 5.0, 50.0);
    const double min_split_weight = options.min_samples_split.value_or(0);
    return {.impurity = dataset.schema.classifies() ? Impurity::gini : Impurity::deviation,
            .max_depth = options.max_depth.value_or(3),
            .min_split_weight = min_split_weight,
            .min_leaf_weight = options.min_samples_leaf.value_or(
                min_split_weight > 0 ? std::min(default_min_leaf_weight, std::floor(min_split_weight / 2))
                                     : default_min_leaf_weight),
            .event_class = get_event_class(dataset.schema, options),
            .min_leaf_events = options.min_events_leaf.value_or(0),
            .needs_all_candidates = true,
            .design_effect = get_test_design_effect(dataset)};
}

ChaidSplitter::ChaidSplitter(GrowthParams params, const Schema& schema, const Options& options)
    : Splitter(std::move(params)), options_(options), statistic_(choose_test_statistic(schema, options.criterion)) {}

MergeParams ChaidSplitter::make_merge_params(const SearchContext& context,
                                             const ColumnStatistics& column_statistics) const {
    const Field& field = context.get_field(column_statistics.column);
    MergeParams merge_params{.scale = get_predictor_scale(field, column_statistics.missing_weight > 0),
                             .alpha = options_.alpha_merge,
                             .is_exhaustive = options_.exhaustive,
                             .can_resplit = options_.resplit,
                             .min_size = {min_leaf_weight / design_effect, min_leaf_events / design_effect,
                                          find_event_channel(context.criterion)}};
    if (context.log != nullptr) {
        merge_params.on_step = [&](std::string_view action, MergeParams::Categories first_group,
                                   MergeParams::Categories second_group, double log_p) {
            append_log(context.log, "{}: {} {} and {}, {}", escape_control_characters(field.name), action,
                       format_category_group(field, column_statistics, first_group),
                       format_category_group(field, column_statistics, second_group), format_p_value(log_p));
        };
    }
    return merge_params;
}

std::optional<SplitCandidate> ChaidSplitter::find_best_split(const SearchContext& context,
                                                             const ColumnStatistics& column_statistics) const {
    const IndependenceTest independence_test{context.criterion, statistic_};
    const ContingencyTable categories =
        scale_to_effective_size(make_contingency_table(context.criterion, column_statistics), design_effect);
    const MergeParams merge_params = make_merge_params(context, column_statistics);
    SplitCandidate candidate{.column = column_statistics.column,
                             .branch_by_group = merge_categories(independence_test, categories, merge_params)};
    if (std::ranges::max(candidate.branch_by_group) == 0) {
        return std::nullopt;
    }
    if (categories.size() > column_statistics.group_count) {
        candidate.missing_branch = candidate.branch_by_group.back();
        candidate.branch_by_group.pop_back();
    }

    const ContingencyTable branches = make_contingency_table(context.criterion, column_statistics, candidate);
    const Significance significance = independence_test(scale_to_effective_size(branches, design_effect));
    const double log_multiplier = options_.bonferroni
                                      ? compute_log_multiplier(independence_test, categories, merge_params,
                                                               branches.size(), significance.log_p, design_effect)
                                      : 0;
    candidate.gain = compute_impurity_decrease(context.criterion, branches);
    candidate.score = -(significance.log_p + log_multiplier);
    if (context.log != nullptr) {
        append_log(context.log, "{}: {} groups of {} categories, {}, {}; Bonferroni multiplier {}, adjusted {}",
                   escape_control_characters(context.get_field(column_statistics.column).name), branches.size(),
                   categories.size(), format_test_statistic(significance), format_p_value(significance.log_p),
                   format_from_log(log_multiplier, 6), format_p_value(-candidate.score));
    }
    return candidate;
}

const SplitCandidate* ChaidSplitter::select_candidate(const SearchContext& context,
                                                      std::span<const SplitCandidate> candidates) const {
    const double max_score = std::ranges::max_element(candidates, {}, &SplitCandidate::score)->score;
    const SplitCandidate* best = select_first_best(candidates, 1e-12 * std::abs(max_score));
    const bool is_significant = std::min(-best->score, 0.0) <= std::log(options_.alpha_split);
    if (context.log != nullptr) {
        const std::string column_name = escape_control_characters(context.get_field(best->column).name);
        if (is_significant) {
            append_log(context.log, "{} is the most significant, with adjusted {}", column_name,
                       format_p_value(-best->score));
        } else {
            log_leaf_reason(context.log, "no column is significant at {:g}: the best is {}, with adjusted {}",
                            options_.alpha_split, column_name, format_p_value(-best->score));
        }
    }
    return is_significant ? best : nullptr;
}

Split ChaidSplitter::make_split(const SearchContext& context, const ColumnStatistics& column_statistics,
                                const SplitCandidate& candidate) const {
    Split split = Splitter::make_split(context, column_statistics, candidate);
    split.significance = IndependenceTest{context.criterion, statistic_}(scale_to_effective_size(
        make_contingency_table(context.criterion, column_statistics, candidate), design_effect));
    split.significance->log_p = std::min(-candidate.score, 0.0);
    return split;
}

std::string ChaidSplitter::format_score(const Split& split, double /*score*/, double /*node_weight*/) const {
    return format_significance(*split.significance);
}

void test_chaid_split(Split& split, const SplitTables& tables, const Schema& schema, const Options& options) {
    const IndependenceTest independence_test{tables.criterion, choose_test_statistic(schema, options.criterion)};
    split.gain = compute_impurity_decrease(tables.criterion, tables.branches);
    Significance& significance =
        split.significance.emplace(independence_test(scale_to_effective_size(tables.branches, tables.design_effect)));
    // A manual threshold inside a bin can give more branches than there are categories.
    const std::size_t group_count = std::min(tables.branches.size(), tables.categories.size());
    if (options.bonferroni && group_count > 1) {
        const MergeParams params{
            .scale = get_predictor_scale(schema.inputs[split.test.column], tables.has_missing_values),
            .is_exhaustive = options.exhaustive};
        significance.log_p +=
            compute_log_multiplier(independence_test, scale_to_effective_size(tables.categories, tables.design_effect),
                                   params, group_count, significance.log_p, tables.design_effect);
    }
    significance.log_p = std::min(significance.log_p, 0.0);
}

std::vector<Member> fit_chaid(const TrainingContext& context) {
    const QuantileDiscretizer discretizer(context.backend, context.get_tree_root().row_set, context.options);
    discretizer.append_note(context.diagnostics);
    const Backend& backend = discretizer.get_backend();
    const ChaidSplitter splitter(
        make_chaid_growth_params(backend.dataset(), context.get_tree_root().statistics, context.options),
        backend.schema(), context.options);
    ProgressTracker progress(context.monitor, context.get_total_weight());

    Tree tree = grow_with_trace(context.root, backend, splitter, progress, {context.monitor, backend.schema()});
    tree = compact_tree(std::move(tree));
    discretizer.restore_cuts(tree);
    tree = limit_leaves(std::move(tree), context.options, splitter, context.trace);
    explain_single_leaf(context, tree, backend, splitter);
    return make_single_member(std::move(tree));
}

}  // namespace clearwood

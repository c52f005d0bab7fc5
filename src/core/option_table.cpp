#include "core/option_member.hpp"

#include <clearwood/option_table.hpp>

#include <array>

namespace clearwood {
namespace {

using enum Learner;

constexpr std::array learner_infos{
    LearnerInfo{cart, "cart", "CART", {}},
    LearnerInfo{id3, "id3", "ID3", Task::classification},
    LearnerInfo{c45, "c45", "C4.5", Task::classification},
    LearnerInfo{c50, "c50", "C5.0", Task::classification},
    LearnerInfo{chaid, "chaid", "CHAID", {}},
    LearnerInfo{m5, "m5", "M5", Task::regression},
    LearnerInfo{prism, "prism", "PRISM", Task::classification},
    LearnerInfo{lookahead, "lookahead", "Lookahead", {}},
};

std::vector<OptionChoice> make_learner_choices() {
    std::vector<OptionChoice> choices;
    choices.reserve(learner_infos.size());
    for (const LearnerInfo& info : learner_infos) {
        choices.emplace_back(info.learner, info.name);
    }
    return choices;
}

std::vector<OptionInfo> make_option_table() {
    using enum Task;
    return {
        make_option_info<&Options::learner>(
            {.name = "learner", .help = "The learning algorithm.", .choices = make_learner_choices()}),
        make_option_info<&Options::task>({
            .name = "task",
            .help = "Classification or regression. By default a categorical or boolean target, or a numeric one with "
                    "two distinct values or up to ten consecutive integers from 0 or 1, means classification.",
            .choices = {{classification, name_of(classification)}, {regression, name_of(regression)}},
        }),
        make_option_info<&Options::criterion>({
            .name = "criterion",
            .help = "The split criterion. CART defaults to gini for classification and squared_error for regression. "
                    "CHAID defaults to pearson, but uses the row-effects test for an ordinal target and the F test "
                    "for regression.",
            .choices = {{Criterion::gini, "gini", {{cart}, classification}},
                        {Criterion::entropy, "entropy", {{cart}, classification}},
                        {Criterion::squared_error, "squared_error", {{cart}, regression}},
                        {Criterion::pearson, "pearson", {{chaid}, classification}},
                        {Criterion::likelihood_ratio, "likelihood_ratio", {{chaid}, classification}}},
            .scope = {{cart, chaid}},
        }),
        make_option_info<&Options::missing>({
            .name = "missing",
            .help = "How missing values are routed: to a learned branch (CART's default), by surrogate splits on "
                    "other columns, or to every branch with fractional weights (as in C4.5 and C5.0).",
            .choices = {{Missing::branch, "branch", {{cart}}},
                        {Missing::surrogate, "surrogate", {{cart}}},
                        {Missing::fractional, "fractional"}},
            .scope = {{cart, c45, c50}},
        }),
        make_option_info<&Options::max_surrogates>({
            .name = "max_surrogates",
            .help = "Maximum number of surrogates per split, when missing values are routed by surrogate splits.",
            .range = {0},
            .scope = {{cart}},
        }),
        make_option_info<&Options::keep_ids>({
            .name = "keep_ids",
            .help = "Keep identifier columns, which have a distinct string in nearly every row, or many values under a "
                    "name such as id, and the time column of a stationary series. By default they are dropped.",
        }),
        make_option_info<&Options::na_values>({
            .name = "na_values",
            .help = "Missing-value codes by column, such as -999 in income. They are saved in the model, and apply in "
                    "prediction and in every export.",
            .saved = false,  // The model's fields hold the codes.
        }),
        make_option_info<&Options::features>({
            .name = "features",
            .help = "The only input columns to use. A listed identifier column is kept.",
        }),

        make_option_info<&Options::max_depth>({
            .name = "max_depth",
            .help = "Maximum depth of the tree: the number of splits from the root to a leaf.",
            .range = {0},
        }),
        make_option_info<&Options::min_samples_leaf>({
            .name = "min_samples_leaf",
            .help = "Minimum weighted number of rows in a leaf. A value below 1 is a fraction of all rows.",
            .range = {0},
        }),
        make_option_info<&Options::min_samples_split>({
            .name = "min_samples_split",
            .help = "Minimum weighted number of rows required to split a node. A value below 1 is a fraction of all "
                    "rows.",
            .range = {0},
        }),
        make_option_info<&Options::max_leaf_nodes>({
            .name = "max_leaf_nodes",
            .help =
                "Maximum number of leaves in a tree. CART selects the best tree of its cost-complexity pruning path "
                "within this limit. The lookahead learner's default is 16.",
            .range = {1},
            .scope = {{cart, id3, c45, c50, chaid, m5, lookahead}},
        }),
        make_option_info<&Options::min_impurity_decrease>({
            .name = "min_impurity_decrease",
            .help = "Minimum impurity decrease of a split, weighted by the node's fraction of all rows, as in "
                    "scikit-learn.",
            .range = {0},
            .scope = {{cart}},
        }),

        make_option_info<&Options::monotonic_cst>({
            .name = "monotonic_cst",
            .help =
                "Monotonic constraints on numeric, date or ordinal columns: as the column rises, the prediction, or "
                "the probability of the event class, never falls (1) or never rises (-1). For regression or two "
                "classes.",
            .scope = {{cart, lookahead}},
        }),
        make_option_info<&Options::pos_label>({
            .name = "pos_label",
            .help = "The event class of the constraints, and the default positive class in evaluation. By default the "
                    "second class in sorted order for monotonic constraints, and otherwise the rarest class.",
            .scope = {.task = classification},
            .alias = "positive",
            .type = OptionType::label,
        }),
        make_option_info<&Options::min_events_leaf>({
            .name = "min_events_leaf",
            .help = "Minimum weighted number of rows of the event class in a leaf.",
            .range = {0},
            .scope = {{cart, chaid, lookahead}, classification},
        }),

        make_option_info<&Options::prune>({
            .name = "prune",
            .help = "The pruning method: cross-validation (CART's default with 50 rows or more), a validation set, "
                    "pessimistic error estimates (the default of C4.5, C5.0 and M5), or none.",
            .choices = {{Prune::cv, "cv", {{cart, lookahead}}},
                        {Prune::validation, "validation", {{cart, c45}}},
                        {Prune::pessimistic, "pessimistic", {{c45, c50, m5, prism}}},
                        {Prune::none, "none"}},
            .scope = {{cart, c45, c50, m5, prism, lookahead}},
        }),
        make_option_info<&Options::prune_loss>({
            .name = "prune_loss",
            .help = "The loss that pruning and the lookahead search minimize: the Brier score (brier), which keeps "
                    "splits that detect a rare event, or the misclassification rate (error).",
            .choices = {{PruneLoss::brier, "brier"}, {PruneLoss::error, "error"}},
            .scope = {{cart, lookahead}, classification},
        }),
        make_option_info<&Options::ccp_alpha>({
            .name = "ccp_alpha",
            .help = "The complexity parameter of cost-complexity pruning: a fixed penalty per leaf, instead of a "
                    "tuned one.",
            .range = {0},
            .scope = {{cart}},
        }),
        make_option_info<&Options::cv>({
            .name = "cv",
            .help = "Number of cross-validation folds. By default 10, of which a large table evaluates only enough to "
                    "hold out 30,000 rows. 0 skips cross-validated scoring, but not the folds that pruning needs.",
            .range = {0},
            .scope = {{cart, lookahead}},
            .scores = true,
        }),
        make_option_info<&Options::time_column>({
            .name = "time_column",
            .help = "The column that orders the rows in time. The folds of pruning and scoring are then consecutive "
                    "periods of it. By default a time series is detected; none disables this.",
            .saved = false,
            .scores = true,
        }),
        make_option_info<&Options::validation_fraction>({
            .name = "validation_fraction",
            .help = "Fraction of the rows held out as the validation set for pruning.",
            .range = {.low = 0, .high = 1, .open = true},
            .scope = {{cart, c45}},
        }),
        make_option_info<&Options::confidence>({
            .name = "confidence",
            .help = "The confidence factor of pessimistic pruning. Smaller values prune more.",
            .range = {.low = 0, .high = 1, .open = true},
            .scope = {{c45, c50, prism}},
        }),
        make_option_info<&Options::error_bound>({
            .name = "error_bound",
            .help = "The error estimate of pessimistic pruning: with the corrections of the reference "
                    "implementations, or the textbook formula, with no margin and no subtree raising, for checking a "
                    "hand calculation.",
            .choices = {{ErrorBound::corrected, "corrected"}, {ErrorBound::textbook, "textbook"}},
            .scope = {{c45, c50}},
        }),
        make_option_info<&Options::subtree_raising>({
            .name = "subtree_raising",
            .help = "Allow pessimistic pruning to replace a node with its largest branch.",
            .scope = {{c45, c50}},
        }),
        make_option_info<&Options::global_pruning>({
            .name = "global_pruning",
            .help = "After pessimistic pruning, prune the weakest subtrees while the training error increases by less "
                    "than one standard error. Skipped with misclassification costs.",
            .scope = {{c50}},
        }),

        make_option_info<&Options::subsets>({
            .name = "subsets",
            .help = "Allow a branch of a categorical split to take a subset of the levels instead of a single level.",
            .scope = {{c50}},
        }),
        make_option_info<&Options::winnow>({
            .name = "winnow",
            .help = "Select features before training: drop the columns that do not improve a trial tree grown on half "
                    "of the rows.",
            .scope = {{c50}},
        }),
        make_option_info<&Options::soft_thresholds>({
            .name = "soft_thresholds",
            .help = "At prediction, send a value near a threshold down both branches with fractional weights. Rules "
                    "keep hard thresholds.",
            .scope = {{c50}},
        }),
        make_option_info<&Options::trials>({
            .name = "trials",
            .help = "Maximum ensemble size: the number of boosting rounds in C5.0, or of committee members in M5.",
            .range = {1, 100},
            .scope = {{c50, m5}},
        }),

        make_option_info<&Options::rules>({
            .name = "rules",
            .help = "Convert the tree to a rule set, simplify each rule, and select a subset of the rules.",
        }),
        make_option_info<&Options::rule_kind>({
            .name = "rule_kind",
            .help = "How overlapping rules are combined: the first match in a decision list, or a vote of all matches "
                    "(their mean in regression). By default C5.0 rules and regression rules vote, and the others form "
                    "a list.",
            .choices = {{RuleKind::list, "list"}, {RuleKind::vote, "vote"}},
        }),

        make_option_info<&Options::leaf_model>({
            .name = "leaf_model",
            .help = "The model in each leaf: a linear regression or a constant.",
            .choices = {{LeafModel::linear, "linear"}, {LeafModel::mean, "mean"}},
            .scope = {{m5}},
        }),
        make_option_info<&Options::smoothing>({
            .name = "smoothing",
            .help = "Shrink each node's model toward its parent's. Nodes with fewer rows are shrunk more.",
            .scope = {{m5}},
        }),
        make_option_info<&Options::bounded>({
            .name = "bounded",
            .help = "Clip each equation's prediction to the range of its training targets, plus an extrapolation "
                    "margin.",
            .scope = {{m5}},
        }),
        make_option_info<&Options::extrapolation>({
            .name = "extrapolation",
            .help = "How far a clipped prediction may lie outside the range of the training targets, as a fraction of "
                    "that range.",
            .range = {0},
            .scope = {{m5}},
        }),
        make_option_info<&Options::max_terms>({
            .name = "max_terms",
            .help = "Maximum number of terms in an equation, besides its intercept.",
            .range = {0},
            .scope = {{m5}},
        }),

        make_option_info<&Options::distillation>({
            .name = "distillation",
            .help = "Whether the search also uses synthetic rows labelled by a random forest, which smooths the leaf "
                    "values. By default validation decides on a small table, and a large table is not distilled.",
            .choices = {{Distillation::automatic, "auto"},
                        {Distillation::always, "always"},
                        {Distillation::never, "never"}},
            .scope = {{lookahead}},
        }),

        make_option_info<&Options::bins>({
            .name = "bins",
            .help = "Number of quantile bins into which numeric and date columns are discretized before training.",
            .range = {2, 255},
            .scope = {{id3, chaid, prism}},
        }),
        make_option_info<&Options::alpha_split>({
            .name = "alpha_split",
            .help = "Significance level for splitting: a node is split only if its best column's adjusted p-value is "
                    "at most this.",
            .range = {0, 1},
            .scope = {{chaid}},
        }),
        make_option_info<&Options::alpha_merge>({
            .name = "alpha_merge",
            .help = "Significance level for merging: two categories are merged while the p-value of their difference "
                    "exceeds this. 1 disables merging.",
            .range = {0, 1},
            .scope = {{chaid}},
        }),
        make_option_info<&Options::exhaustive>({
            .name = "exhaustive",
            .help = "Use Exhaustive CHAID: merge categories until two remain, and keep the most significant grouping.",
            .scope = {{chaid}},
        }),
        make_option_info<&Options::resplit>({
            .name = "resplit",
            .help = "Split a merged category again if two subsets of it differ at the significance level for merging.",
            .scope = {{chaid}},
        }),
        make_option_info<&Options::bonferroni>({
            .name = "bonferroni",
            .help = "Apply the Bonferroni adjustment: multiply a column's p-value by the number of possible groupings "
                    "of its categories.",
            .scope = {{chaid}},
        }),

        make_option_info<&Options::weight_kind>({
            .name = "weight_kind",
            .help = "Whether row weights are frequency counts (3 means three rows) or relative (rescaled to mean 1). "
                    "By default integer weights are counts, unless they are large and the rows are not a count table.",
            .choices = {{WeightKind::counts, "counts"}, {WeightKind::relative, "relative"}},
        }),
        make_option_info<&Options::class_weight>({
            .name = "class_weight",
            .help = "The weight of each class, 1 if unspecified. balanced gives every class the same total weight.",
            .range = {.low = 0, .open = true},
            .scope = {{cart, c45, c50, lookahead}, classification},
        }),
        make_option_info<&Options::costs>({
            .name = "costs",
            .help = "Misclassification costs, 1 if unspecified. The prediction is the class of minimum expected cost.",
            .range = {0},
            .scope = {{cart, c45, c50, chaid, lookahead}, classification},
        }),

        make_option_info<&Options::priors>({
            .name = "priors",
            .help = "The frequency of each class in the population, for an oversampled table. Probabilities and scores "
                    "are adjusted to it, but splits are not. Unlisted classes share the remainder as in the table.",
            .range = {.low = 0, .high = 1, .open = true},
            .scope = {.task = classification},
        }),
        make_option_info<&Options::threshold>({
            .name = "threshold",
            .help = "Predict the event class if its probability is at least this, and otherwise the most probable "
                    "other class.",
            .range = {0, 1},
            .scope = {.task = classification},
        }),
        make_option_info<&Options::min_sensitivity>({
            .name = "min_sensitivity",
            .help = "Choose the highest threshold at which out-of-fold predictions detect at least this fraction of "
                    "the event class.",
            .range = {0, 1},
            .scope = {.task = classification},
        }),

        make_option_info<&Options::n_jobs>({
            .name = "n_jobs",
            .help = "Maximum number of threads; by default or if negative, one per core within the container's CPU "
                    "quota. The model does not depend on it.",
            .alias = "threads",
            .saved = false,
        }),
        make_option_info<&Options::random_state>({
            .name = "random_state",
            .help = "The random seed of the folds, of M5's committee and of the lookahead search.",
            .scope = {{cart, c45, m5, lookahead}},
            .alias = "seed",
            .scores = true,
        }),
    };
}

}  // namespace

std::span<const LearnerInfo> learner_table() {
    return learner_infos;
}

std::span<const OptionInfo> option_table() {
    static const std::vector<OptionInfo> table = make_option_table();
    return table;
}

}  // namespace clearwood

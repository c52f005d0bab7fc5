"""A naive implementation of CHAID that uses SciPy's tests."""

import itertools
import math

import numpy as np
from scipy import optimize, special, stats

MISSING = 99


def compute_row_effects_statistic(table, ranks):
    """Returns the deviance reduction of the row effects model over independence, using a generic optimizer."""

    def compute_loss(theta):
        logits = theta[: len(ranks)] + np.outer(theta[len(ranks) :], ranks)
        log_probabilities = special.log_softmax(logits, axis=1)
        residuals = table.sum(1, keepdims=True) * np.exp(log_probabilities) - table
        return -(table * log_probabilities).sum(), np.concatenate([residuals.sum(0), residuals @ ranks])

    initial_theta = np.concatenate([np.log(table.sum(0)), np.zeros(len(table))])
    optimum = optimize.minimize(compute_loss, initial_theta, jac=True, options={"gtol": 1e-8})
    return 2 * (compute_loss(initial_theta)[0] - optimum.fun)


def compute_significance(samples, statistic):
    """Returns the test statistic and ln p. `samples` contains the target values of each group."""
    if statistic == "f":
        value = stats.f_oneway(*samples).statistic
        return value, stats.f.logsf(value, len(samples) - 1, sum(map(len, samples)) - len(samples))
    ranks = np.unique(np.concatenate(samples))
    table = np.array([[(sample == rank).sum() for rank in ranks] for sample in samples])
    if len(ranks) < 2:
        return 0, 0
    if statistic == "row_effects":
        value, df = max(compute_row_effects_statistic(table, ranks), 0), len(table) - 1
    else:
        value, _, df, _ = stats.chi2_contingency(table, False, None if statistic == "pearson" else "log-likelihood")
    return value, stats.chi2.logsf(value, df)


def find_reference_groups(
    x, y, is_ordinal, statistic, min_samples_leaf, exhaustive=False, resplit=False, alpha_merge=0.05
):
    log_p_cache = {}

    def compute_log_p(groups):
        if (key := str(groups)) not in log_p_cache:
            log_p_cache[key] = round(compute_significance([y[np.isin(x, group)] for group in groups], statistic)[1], 9)
        return log_p_cache[key]

    def list_mergeable_pairs(groups):
        all_pairs = itertools.combinations(groups, 2)
        return [
            (a, b) for a, b in all_pairs if not is_ordinal or groups.index(b) == groups.index(a) + 1 or b == [MISSING]
        ]

    def merge_pair(groups, pair):
        return sorted([group for group in groups if group not in pair] + [sorted(pair[0] + pair[1])])

    def list_binary_splits(group):
        sizes = range(1, len(group))
        left_groups = (
            [group[:n] for n in sizes] if is_ordinal else [c for n in sizes for c in itertools.combinations(group, n)]
        )
        return [
            (list(left_group), [category for category in group if category not in left_group])
            for left_group in left_groups
        ]

    is_floating = is_ordinal and MISSING in x
    history = [[[value] for value in np.unique(x) if not (is_floating and value == MISSING)]]
    resplit_groups = []
    while len(groups := history[-1]) > 2:
        pair = max(list_mergeable_pairs(groups), key=compute_log_p)
        if not exhaustive and compute_log_p(pair) <= math.log(alpha_merge):
            break
        history.append(merge_pair(groups, pair))
        if resplit and len(merged_group := sorted(pair[0] + pair[1])) > 2 and merged_group not in resplit_groups:
            best_split = min(list_binary_splits(merged_group), key=compute_log_p)
            if compute_log_p(best_split) <= math.log(alpha_merge):
                resplit_groups.append(merged_group)
                history.append(sorted([group for group in history[-1] if group != merged_group] + list(best_split)))
    groups = min(history, key=compute_log_p) if exhaustive and len(groups) > 1 else history[-1]
    if is_floating:
        groups = [*groups, [MISSING]]
        if len(groups) > 2:
            missing_pairs = [pair for pair in list_mergeable_pairs(groups) if pair[1] == [MISSING]]
            merged_groups = merge_pair(groups, max(missing_pairs, key=compute_log_p))
            groups = min([merged_groups, groups], key=compute_log_p)
    while undersized_pairs := [
        pair for pair in list_mergeable_pairs(groups) if min(np.isin(x, g).sum() for g in pair) < min_samples_leaf
    ]:
        groups = merge_pair(groups, max(undersized_pairs, key=compute_log_p))
    return groups


def compute_bonferroni_multiplier(category_count, group_count, is_ordinal, is_floating, exhaustive):
    if exhaustive:
        return category_count * (category_count - 1) / 2 if is_ordinal else category_count * (category_count**2 - 1) / 2
    if not is_ordinal:
        return special.stirling2(category_count, group_count, exact=True)
    if is_floating:
        gap_count = category_count - 2  # Between adjacent non-missing categories.
        return math.comb(gap_count, group_count - 2) + group_count * math.comb(gap_count, group_count - 1)
    return math.comb(category_count - 1, group_count - 1)


def grow_reference_tree(columns, y, rows, depth, statistic, min_samples_leaf, options):
    """Returns (column, branch sizes, statistic, adjusted ln p) for each split, in unspecified order."""
    candidates = []
    for name, (codes, is_ordinal) in columns.items() if depth > 0 and len(rows) >= 2 * min_samples_leaf else []:
        x = codes[rows]
        if (
            len(set(x)) > 1
            and len(groups := find_reference_groups(x, y[rows], is_ordinal, statistic, min_samples_leaf, **options)) > 1
        ):
            children = [rows[np.isin(x, group)] for group in groups]
            value, log_p = compute_significance([y[child] for child in children], statistic)
            bonferroni_multiplier = compute_bonferroni_multiplier(
                len(set(x)), len(groups), is_ordinal, MISSING in x, options.get("exhaustive")
            )
            candidates.append((log_p + math.log(bonferroni_multiplier), name, value, children))
    if not candidates or (best := min(candidates, key=lambda candidate: candidate[0]))[0] > math.log(0.05):
        return []
    log_p, name, value, children = best
    subtrees = [
        grow_reference_tree(columns, y, child, depth - 1, statistic, min_samples_leaf, options) for child in children
    ]
    return [(name, sorted(map(len, children)), value, log_p), *itertools.chain(*subtrees)]


def compute_bins(values, bin_count):
    """Returns SPSS's bin for each of `values`, from its mean rank."""
    return bin_count * values.rank() // (values.count() + 1)

"""`max_leaf_nodes` for the learners other than CART, and M5's `max_terms`, against brute force."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import clearwood
from clearwood import C45Classifier, C50Classifier, CHAIDClassifier, CHAIDRegressor, ID3Classifier, M5Regressor

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")

MULTIWAY_ESTIMATORS = [ID3Classifier, C45Classifier, C50Classifier, CHAIDClassifier, CHAIDRegressor]


@pytest.fixture
def get_members(tmp_path):
    """Returns a model's members as saved. Loading the file also validates it."""

    def save_and_read_members(model):
        model.save(tmp_path / "model.json")
        clearwood.load(tmp_path / "model.json")
        return json.loads((tmp_path / "model.json").read_text())["members"]

    return save_and_read_members


def make_nine_level_dataset(estimator, row_count=1500, missing_rate=0.0):
    """Returns (X, y) with a strong categorical column of nine levels, and three classes for a classifier."""
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(-1, 1, (3, row_count))
    group = rng.integers(9, size=row_count)
    y = 0.4 * (group * 4 % 9) + 2 * np.sin(3 * a) + 2 * a * b + np.abs(c) + 0.3 * rng.standard_normal(row_count)
    X = pd.DataFrame({"a": a, "b": b, "c": c, "group": [f"g{level}" for level in group]})
    is_regressor = estimator in (CHAIDRegressor, M5Regressor)
    return X.mask(rng.random(X.shape) < missing_rate), y if is_regressor else np.digitize(y, [1, 3])


def get_children(nodes, node):
    return nodes[node["first_child"] :][: node["split"].get("arity", 2)] if "split" in node else []


def count_leaves(nodes):
    return sum("split" not in node and node.get("weight", 0) > 0 for node in nodes)


def compute_impurity(node, estimator):
    if "counts" not in node:
        return node.get("deviance", 0)
    counts = np.array([count for count in node["counts"] if count > 0])
    if len(counts) == 0:
        return 0
    if estimator is CHAIDClassifier:
        return counts.sum() - (counts**2).sum() / counts.sum()
    return -counts @ np.log2(counts / counts.sum())


def sum_leaf_impurities(nodes, estimator):
    return sum(compute_impurity(node, estimator) for node in nodes if "split" not in node)


def enumerate_subtrees(nodes, node, max_leaf_count):
    """Returns the non-empty leaves of every pruned subtree at `node` that has at most `max_leaf_count` of them."""
    subtrees = [[]] if "split" in node else []
    for child in filter(lambda child: child.get("weight", 0) > 0, get_children(nodes, node)):
        pairs = itertools.product(subtrees, enumerate_subtrees(nodes, child, max_leaf_count - 1))
        subtrees = [first + second for first, second in pairs if len(first) + len(second) <= max_leaf_count]
    return [[node], *subtrees]


def find_min_impurity(nodes, estimator, max_leaf_count):
    impurities = [compute_impurity(node, estimator) for node in nodes]
    subtrees = enumerate_subtrees(nodes, nodes[0], max_leaf_count)
    return min(sum(impurities[leaf["node"]] for leaf in leaves) for leaves in subtrees)


@pytest.mark.parametrize("estimator", [C45Classifier, C50Classifier, M5Regressor])
def test_binary_tree_is_the_subtree_of_minimum_impurity(estimator, get_members):
    X, y = make_nine_level_dataset(estimator)
    X = X.drop(columns="group")
    options = {"leaf_model": "mean", "smoothing": False} if estimator is M5Regressor else {}
    full_nodes = get_members(estimator(**options).fit(X, y))[0]["nodes"]
    for limit in range(1, 9):
        nodes = get_members(estimator(max_leaf_nodes=limit, **options).fit(X, y))[0]["nodes"]
        assert count_leaves(nodes) == limit
        assert sum_leaf_impurities(nodes, estimator) == pytest.approx(find_min_impurity(full_nodes, estimator, limit))


def test_m5_selects_the_subtree_whose_equations_have_the_minimum_error(get_members):
    X, y = make_nine_level_dataset(M5Regressor)
    X = X.drop(columns="group")
    options = {"max_depth": 4, "prune": "none", "smoothing": False, "bounded": False}
    nodes = get_members(M5Regressor(**options).fit(X, y))[0]["nodes"]
    rows_by_node, errors = {0: np.arange(len(y))}, []
    for node in nodes:
        rows = rows_by_node[node["node"]]
        single_equation = M5Regressor(**options | {"max_depth": 0}).fit(X.iloc[rows], y[rows])
        errors.append(((single_equation.predict(X.iloc[rows]) - y[rows]) ** 2).sum())
        if "split" in node:
            goes_right = X[node["split"]["column"]].to_numpy()[rows] > node["split"]["cuts"][0]
            rows_by_node |= {node["first_child"]: rows[~goes_right], node["first_child"] + 1: rows[goes_right]}
    for limit in (1, 3, 6):
        subtrees = enumerate_subtrees(nodes, nodes[0], limit)
        expected = min(sum(errors[leaf["node"]] for leaf in leaves) for leaves in subtrees)
        predictions = M5Regressor(max_leaf_nodes=limit, **options).fit(X, y).predict(X)
        assert ((predictions - y) ** 2).sum() == pytest.approx(expected)


@pytest.mark.parametrize("missing_rate", [0, 0.1])
@pytest.mark.parametrize("estimator", MULTIWAY_ESTIMATORS)
def test_multiway_tree_uses_its_limit_and_is_no_worse_than_any_pruned_subtree(estimator, missing_rate, get_members):
    X, y = make_nine_level_dataset(estimator, missing_rate=missing_rate)
    full_nodes = get_members(estimator(max_depth=2).fit(X, y))[0]["nodes"]
    for limit in (2, 3, 7, 12):
        model = estimator(max_depth=2, max_leaf_nodes=limit).fit(X, y)
        assert model.n_leaves_ == min(limit, count_leaves(full_nodes))
        impurity = sum_leaf_impurities(get_members(model)[0]["nodes"], estimator)
        assert impurity <= find_min_impurity(full_nodes, estimator, limit) * (1 + 1e-9)


@pytest.mark.parametrize("estimator", [ID3Classifier, CHAIDClassifier, CHAIDRegressor])
def test_merged_branches_have_the_statistics_of_their_rows(estimator, get_members):
    X, y = make_nine_level_dataset(estimator, missing_rate=0.1)
    for limit in (2, 5, 20):
        model = estimator(max_leaf_nodes=limit).fit(X, y)
        nodes, leaves = get_members(model)[0]["nodes"], model.apply(X)
        for leaf in np.unique(leaves):
            targets = y[leaves == leaf]
            if estimator is CHAIDRegressor:
                actual = [nodes[leaf][name] for name in ("weight", "mean", "deviance")]
                assert actual == pytest.approx([len(targets), targets.mean(), len(targets) * targets.var()])
            else:
                assert nodes[leaf]["counts"] == np.bincount(targets, minlength=3).tolist()
        total_gain = sum(node["split"]["gain"] for node in nodes if "split" in node)
        expected_gain = compute_impurity(nodes[0], estimator) - sum_leaf_impurities(nodes, estimator)
        assert total_gain == pytest.approx(expected_gain)


def test_two_leaves_are_the_best_partition_of_the_levels(get_members):
    X, y = make_nine_level_dataset(M5Regressor)
    y = (y > 2).astype(int)
    counts = pd.crosstab(X["group"], y).to_numpy()
    left_counts = np.array(list(itertools.product([0, 1], repeat=len(counts)))) @ counts
    expected = min(
        sum_leaf_impurities([{"counts": left}, {"counts": counts.sum(0) - left}], ID3Classifier) for left in left_counts
    )
    nodes = get_members(ID3Classifier(max_leaf_nodes=2).fit(X[["group"]], y))[0]["nodes"]
    assert sum_leaf_impurities(nodes, ID3Classifier) == pytest.approx(expected)


@pytest.mark.parametrize("bonferroni", [False, True])
@pytest.mark.parametrize("estimator", [CHAIDClassifier, CHAIDRegressor])
def test_chaid_tests_the_merged_branches(estimator, bonferroni, get_members):
    X, y = make_nine_level_dataset(estimator, row_count=600)
    X = X[["group"]]
    full_arity = get_members(estimator(bonferroni=bonferroni).fit(X, y))[0]["nodes"][0]["split"]["arity"]
    model = estimator(max_leaf_nodes=2, bonferroni=bonferroni).fit(X, y)
    leaves = model.apply(X)
    expected = (
        stats.f_oneway(y[leaves == 1], y[leaves == 2])
        if estimator is CHAIDRegressor
        else stats.chi2_contingency(pd.crosstab(leaves, y), correction=False)
    )
    multiplier = special.stirling2(9, full_arity) * special.stirling2(full_arity, 2) if bonferroni else 1
    significance = get_members(model)[0]["nodes"][0]["split"]["significance"]
    assert significance["value"] == pytest.approx(expected.statistic)
    assert significance["log_p"] == pytest.approx(np.log(expected.pvalue * multiplier))


@pytest.mark.parametrize("rules", [False, True])
@pytest.mark.parametrize("estimator", [C50Classifier, M5Regressor])
def test_leaf_limit_applies_to_each_ensemble_member(estimator, rules, get_members):
    members = get_members(estimator(max_leaf_nodes=6, trials=4, rules=rules).fit(*make_nine_level_dataset(estimator)))
    assert len(members) == 4
    for member in members:
        assert 1 <= (len(member["rules"]) if rules else count_leaves(member["nodes"])) <= 6


@pytest.mark.parametrize("estimator", [*MULTIWAY_ESTIMATORS, M5Regressor])
def test_leaf_limit_that_does_not_bind_changes_nothing(estimator, get_members):
    X, y = make_nine_level_dataset(estimator, row_count=6000, missing_rate=0.05)  # M5 stops early from 5,000 rows.
    model = estimator().fit(X, y)
    assert get_members(estimator(max_leaf_nodes=model.n_leaves_).fit(X, y)) == get_members(model)


def test_single_leaf_note_names_the_limit():
    model = ID3Classifier(max_leaf_nodes=1).fit(*make_nine_level_dataset(ID3Classifier))
    assert any("max_leaf_nodes=1" in str(note) for note in model.notes_)


def get_max_term_count(model):
    """Returns the number of terms of the longest equation, without its intercept."""
    return model.coefficients().groupby(["member", "equation"]).size().max() - 1


@pytest.mark.parametrize("max_terms", [0, 1, 3])
@pytest.mark.parametrize(
    "options", [{}, {"smoothing": False}, {"rules": True}, {"trials": 3}, {"max_leaf_nodes": 4}, {"prune": "none"}]
)
def test_no_equation_exceeds_max_terms(options, max_terms):
    X, y = make_nine_level_dataset(M5Regressor, missing_rate=0.02)
    model = M5Regressor(max_terms=max_terms, **options).fit(X, y)
    assert get_max_term_count(model) == max_terms
    assert model.score(X, y) > 0.4


@pytest.mark.parametrize("options", [{}, {"smoothing": False}, {"max_leaf_nodes": 4}])
def test_max_terms_that_does_not_bind_changes_nothing(options, get_members):
    X, y = make_nine_level_dataset(M5Regressor)
    model = M5Regressor(**options).fit(X, y)
    limited = M5Regressor(max_terms=int(get_max_term_count(model)), **options).fit(X, y)
    assert get_members(limited) == get_members(model)


@pytest.mark.parametrize("max_terms", [1, 2, 4])
def test_single_equation_is_the_best_subset_regression(max_terms):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 7))
    y = X @ [3, 3, 1, 0.8, 0.6, 0.4, 0] + rng.standard_normal(500)
    X[:, 6] += X[:, 0] + X[:, 1]  # Forward selection takes this column first, and must later replace it.
    expected = min(
        np.linalg.lstsq(np.c_[np.ones(500), X[:, columns]], y)[1][0]
        for columns in itertools.combinations(range(7), max_terms)
    )
    model = M5Regressor(max_depth=0, max_terms=max_terms, bounded=False).fit(X, y)
    assert ((model.predict(X) - y) ** 2).sum() == pytest.approx(expected)

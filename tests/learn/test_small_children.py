"""With a rare event or heavy tails, pruned CART makes a small child only if it differs significantly."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import clearwood
from clearwood import CARTClassifier, CARTRegressor

ROW_COUNT = 40_000
OPTIONS = [{}, {"cv": 5}, {"max_leaf_nodes": 16}, {"max_depth": 4}]


def make_linear_signal(seed, row_count=ROW_COUNT):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((row_count, 8))
    return X, X[:, :3] @ [0.6, 0.4, 0.3], rng


def has_small_child_note(model):
    return any("skewed and noisy" in note for note in model.notes_)


@pytest.mark.parametrize("options", [*OPTIONS, {"criterion": "entropy"}], ids=str)
def test_rare_event_gets_better_probabilities_than_without_the_test(options):
    X, signal, rng = make_linear_signal(0)
    probabilities = 1 / (1 + np.exp(4.2 - signal))
    y = rng.random(ROW_COUNT) < probabilities
    tested, untested = (CARTClassifier(min_samples_leaf=size, **options).fit(X, y) for size in (None, 1))
    assert has_small_child_note(tested)
    assert not has_small_child_note(untested)
    score, untested_score = (r2_score(probabilities, model.predict_proba(X)[:, 1]) for model in (tested, untested))
    assert score > untested_score + 0.05


@pytest.mark.parametrize("row_count", [4000, ROW_COUNT])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_heavy_tails_get_better_means_than_without_the_test(options, row_count):
    X, signal, rng = make_linear_signal(0, row_count)
    y = np.exp(0.5 * signal + 1.3 * rng.standard_normal(row_count))
    means = np.exp(0.5 * signal + 1.3**2 / 2)
    tested, untested = (CARTRegressor(min_samples_leaf=size, **options).fit(X, y) for size in (None, 5))
    assert r2_score(means, tested.predict(X)) > r2_score(means, untested.predict(X)) + 0.05


def test_skewed_target_with_a_moderate_signal_gets_better_means():
    X, signal, rng = make_linear_signal(0, 5000)
    means = np.exp(1.2 * signal + 0.6**2 / 2)
    y = np.exp(1.2 * signal + 0.6 * rng.standard_normal(len(X)))
    tested, untested = (CARTRegressor(min_samples_leaf=size).fit(X, y) for size in (None, 5))
    assert tested.score(X, y) > 0.3
    assert r2_score(means, tested.predict(X)) > r2_score(means, untested.predict(X)) + 0.03


@pytest.mark.filterwarnings("error::clearwood.DataWarning")
@pytest.mark.parametrize("estimator", [CARTRegressor, clearwood.M5Regressor])
def test_one_extreme_target_is_reported_until_it_is_declared_missing(estimator):
    X, signal, _ = make_linear_signal(0, 400)
    y = pd.Series(signal, name="y")
    assert estimator().fit(X, y).score(X, y) > 0.7
    y[7] = 99999
    with pytest.warns(clearwood.DataWarning, match='"y" is 20 standard deviations from its mean'):
        estimator().fit(X, y)
    with pytest.warns(clearwood.DataWarning, match="Dropped 1 row"):
        assert estimator(na_values={"y": [99999]}).fit(X, y).score(X, signal) > 0.7


def test_leaf_limit_selects_a_subtree_of_the_default_tree():
    X, signal, rng = make_linear_signal(1)
    y = rng.random(ROW_COUNT) < 1 / (1 + np.exp(4.2 - signal))
    default = CARTClassifier().fit(X, y)
    assert CARTClassifier(max_leaf_nodes=64).fit(X, y).to_text() == default.to_text()
    limited = CARTClassifier(max_leaf_nodes=4).fit(X, y)
    assert 1 < limited.n_leaves_ < default.n_leaves_
    assert pd.Series(limited.apply(X)).groupby(default.apply(X)).nunique().max() == 1


@pytest.mark.parametrize("is_indicator", [False, True])
def test_significant_small_group_gets_its_own_leaf(is_indicator):
    X, signal, rng = make_linear_signal(0)
    is_member = X[:, 7] > 3.4
    X[:, 7] = is_member if is_indicator else X[:, 7]
    y = is_member | (rng.random(ROW_COUNT) < 1 / (1 + np.exp(4.2 - signal)))
    model = CARTClassifier().fit(X, y)
    assert has_small_child_note(model)
    assert is_member.sum() < 25
    assert np.array_equal(model.predict(X), is_member)


def test_strong_signal_has_no_test():
    X, signal, rng = make_linear_signal(0)
    assert not has_small_child_note(CARTRegressor().fit(X, np.exp(signal + 0.1 * rng.standard_normal(ROW_COUNT))))


def test_frequent_event_and_gaussian_target_have_no_test():
    X, signal, rng = make_linear_signal(0)
    y = signal + 3 * rng.standard_normal(ROW_COUNT)
    assert not has_small_child_note(CARTRegressor().fit(X, y))
    assert not has_small_child_note(CARTClassifier().fit(X, y > 3))


def test_listed_splits_are_tested_as_in_training():
    X, signal, rng = make_linear_signal(0)
    y = rng.random(ROW_COUNT) < 1 / (1 + np.exp(6 - 1.2 * signal))
    X[np.flatnonzero(y)[0], 7] = 10  # The split that isolates this event has the highest gain.
    X, y = pd.DataFrame(X).add_prefix("x"), np.where(y, "yes", "no")
    model = CARTClassifier().fit(X, y)
    assert CARTClassifier(max_depth=1, prune="none").fit(X, y).tree_.n_node_samples.min() < 5
    root_condition = model.tree_.condition[1].removesuffix(" *")

    node = clearwood.splits(X, y)
    assert root_condition in node.choices.branches["cart"]
    assert node.columns.gini_binary.idxmin() == X.columns[model.tree_.feature[0]]
    assert root_condition in model.edit(X, y).list_splits(0).branches[0]

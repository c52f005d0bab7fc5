"""On a large table CART grows only what pruning can keep, and evaluates only as many folds as it needs."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from clearwood import CARTClassifier, CARTRegressor


def make_dyadic_dataset(row_count, seed=0):
    """Returns features that are exact in single precision, and a noisy numeric target."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-2000, 2000, (row_count, 5)) / 1024
    return X, np.abs(X[:, 0]) - X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + rng.standard_normal(row_count)


@pytest.mark.parametrize("alpha_fraction", [0.005, 0.02])
@pytest.mark.parametrize("is_classification", [True, False])
def test_ccp_alpha_gives_the_pruned_full_tree_of_scikit_learn(alpha_fraction, is_classification):
    X, y = make_dyadic_dataset(6000)
    y = y > 0 if is_classification else y
    types = (CARTClassifier, DecisionTreeClassifier) if is_classification else (CARTRegressor, DecisionTreeRegressor)
    model, reference = (estimator(ccp_alpha=alpha_fraction * y.var()).fit(X, y) for estimator in types)
    assert model.n_leaves_ == reference.get_n_leaves() > 4
    assert model.predict(X) == pytest.approx(reference.predict(X))


@pytest.mark.parametrize(
    ("options", "leaf_count"),
    [
        *product([{}, {"criterion": "entropy"}], [2, 7, 16, 29]),
        # These paths have no tree of 2 leaves.
        *product([{"prune_loss": "error"}, {"class_weight": {True: 5}}], [4, 7, 16, 29]),
    ],
)
def test_max_leaf_nodes_gives_a_tree_on_the_path_of_the_full_tree(options, leaf_count):
    X, y = make_dyadic_dataset(6000)
    path = CARTClassifier(ccp_alpha=0, **options).fit(X, y > 0).pruning_table_
    expected = path[path.leaves <= leaf_count].iloc[-1]
    actual = CARTClassifier(max_leaf_nodes=leaf_count, prune="none", **options).fit(X, y > 0).pruning_table_.iloc[-1]
    columns = ["leaves", "ccp_alpha", "training_loss"]
    assert actual[columns].tolist() == pytest.approx(expected[columns].tolist())


@pytest.mark.parametrize("row_count", [400, 6000])
@pytest.mark.parametrize("prune", ["cv", "validation", "none"])
def test_max_leaf_nodes_below_the_second_tree_of_the_path_still_splits(row_count, prune):
    rng = np.random.default_rng(0)
    X = (rng.random((row_count, 2)) < [0.5, 0.75]) * 1
    y = X[:, 0] ^ X[:, 1]
    assert CARTClassifier().fit(X, y).pruning_table_.leaves.tolist()[:2] in ([1, 3], [1, 4])
    model, stump = (
        CARTClassifier(prune=prune, **{limit: size}).fit(X, y)
        for limit, size in (("max_leaf_nodes", 2), ("max_depth", 1))
    )
    assert model.n_leaves_ == 2
    assert model.to_text() == stump.to_text()


@pytest.mark.parametrize(
    ("event_rate", "flags", "expected_folds"),
    [(0.5, [], (3, 7)), (0.5, ["--cv", "4"], (4, 0)), (0.01, [], (10, 0)), (0.5, ["--learner", "c45"], (3, 7))],
)
def test_evaluated_folds_follow_the_table_size(command, tmp_path, event_rate, flags, expected_folds):
    X, y = make_dyadic_dataset(110_000)
    frame = pd.DataFrame({"a": X[:, 2], "b": X[:, 3], "y": y > np.quantile(y, 1 - event_rate)})
    frame.to_csv(tmp_path / "data.csv", index=False)
    score = json.loads(command("train", "data.csv", "--target", "y", "--json", *flags).stdout)["score"]
    assert (score["folds"], score["skipped_folds"]) == expected_folds

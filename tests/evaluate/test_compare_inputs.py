"""Every learner in `compare` has the inputs of the shared binned matrix."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.model_selection import KFold

import clearwood


def test_constrained_time_column_of_a_stationary_series_stays_an_input():
    values = lfilter([0.6], [1, -0.8], np.random.default_rng(0).standard_normal((3000, 3)), axis=0)
    X = pd.DataFrame({"date": np.arange(3000).astype("datetime64[h]"), "a": values[:, 0], "b": values[:, 1]})
    y = values[:, 0] + values[:, 2]
    model = clearwood.compare(X, y, learners=["cart"], monotonic_cst={"date": 1}).model
    assert model.score(X, y) > 0.3


def test_explicit_folds_keep_the_columns_aligned_when_the_time_column_is_dropped():
    values = lfilter([0.6], [1, -0.8], np.random.default_rng(0).standard_normal((3000, 3)), axis=0)
    X = pd.DataFrame({"date": np.arange(3000).astype("datetime64[h]"), "a": values[:, 0], "b": values[:, 1]})
    y = values[:, 0] + values[:, 2]
    with pytest.warns(clearwood.DataWarning, match='Dropped column "date"'):
        comparison = clearwood.compare(X, y, learners=["cart"], cv=KFold(3))
    assert comparison.table.leaves["cart"] == comparison.model.n_leaves_


@pytest.mark.parametrize("task", [None, "classification"])
@pytest.mark.parametrize("container", [np.array, pd.Series, list])
def test_marker_among_numeric_strings_is_a_missing_target(task, container):
    X, y = np.arange(90.0)[:, None] % 3, container(["0", "1", "NA"] * 30)
    with pytest.warns(clearwood.DataWarning, match="Dropped 30 rows"):
        model = clearwood.compare(X, y, task=task, learners=["cart"]).model
    assert model.classes_.tolist() == ["0", "1"]
    assert model.score(X, y) == 1


def test_two_fractional_values_are_a_regression_target():
    X = np.arange(90.0)[:, None] % 2
    model = clearwood.compare(X, X[:, 0] + 0.5, learners=["cart"]).model
    assert model.predict([[0], [1]]).tolist() == [0.5, 1.5]

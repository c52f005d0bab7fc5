"""Significance tests and pruning allow for the design effect of dependent rows."""

import re

import numpy as np
import pandas as pd
import pytest
from data.dependent_tables import make_noise, make_stationary_series

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:Dropped column "day"')


def make_dependent_rows(structure, seed):
    """Returns 200 rows of noise with the columns of `make_stationary_series`, and the arguments of `fit` for them."""
    frame = make_stationary_series(200, seed)
    if structure == "time":
        return frame.drop(columns="y"), frame.y, {}
    rng = np.random.default_rng(seed)
    groups = np.arange(200) // 4
    values = rng.normal(size=(50, 6))[groups] + (structure == "groups") * rng.normal(size=(200, 6)) / 4
    return (
        pd.DataFrame(values[:, :5], columns=list("abcde")),
        values[:, 5],
        {"groups": groups} if structure == "groups" else {},
    )


@pytest.mark.parametrize("structure", ["copies", "groups", "time"])
def test_chaid_keeps_its_significance_level_on_dependent_rows(structure):
    tables = [make_dependent_rows(structure, seed) for seed in range(20)]
    leaf_counts = [clearwood.CHAIDRegressor().fit(X, y, **arguments).get_n_leaves() for X, y, arguments in tables]
    assert np.median(leaf_counts) == 1


@pytest.mark.parametrize("structure", ["copies", "groups", "time"])
def test_editor_regrows_the_model_on_dependent_rows(structure):
    X, y, arguments = make_dependent_rows(structure, 1)
    y = y + 2 * X.a.to_numpy()
    model = clearwood.CHAIDRegressor().fit(X, y, **arguments)
    editor = model.edit(X, y, **arguments)
    editor.prune_node(0)
    editor.grow_node(0)
    edited_model = editor.to_estimator()
    np.testing.assert_allclose(edited_model.predict(X), model.predict(X))
    assert re.findall(r"F\(.*", edited_model.to_text()) == re.findall(r"F\(.*", model.to_text())


@pytest.mark.parametrize("structure", ["groups", "time"])
def test_m5_does_not_split_on_dependent_noise(structure):
    tables = [make_dependent_rows(structure, seed) for seed in range(20)]
    models = [clearwood.M5Regressor().fit(X, y, **arguments) for X, y, arguments in tables]
    assert np.mean([model.get_n_leaves() for model in models]) < 1.2


def test_groups_of_independent_rows_leave_the_tests_unchanged():
    X = make_noise(400).drop(columns="y")
    y = X.a.to_numpy() + np.random.default_rng(0).normal(size=40).repeat(10) / 4
    model = clearwood.CHAIDRegressor().fit(X, y, groups=np.arange(400) // 10)
    assert model.to_text() == clearwood.CHAIDRegressor().fit(X, y).to_text()

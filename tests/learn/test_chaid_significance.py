"""CHAID splits noise no more often than its significance level allows."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import clearwood


def count_splits_on_noise(estimator, level_count, make_target, ordered=False, skew=0):
    """Returns how many of 100 datasets are split. The frequency of a level is proportional to its rank ** -skew."""
    rng = np.random.default_rng(level_count)
    frequencies = np.arange(1.0, level_count + 1) ** -skew
    codes = rng.choice(level_count, 2000, p=frequencies / frequencies.sum())
    X = pd.DataFrame({"x": pd.Categorical(codes, ordered=ordered)})
    estimator.set_params(max_depth=1, n_jobs=1)
    return sum(estimator.fit(X, make_target(rng, len(X))).n_leaves_ > 1 for _ in range(100))


NOISE_TARGETS = {
    "binary": lambda rng, row_count: rng.integers(2, size=row_count),
    "five_classes": lambda rng, row_count: rng.integers(5, size=row_count),
    "rare_event": lambda rng, row_count: rng.random(row_count) < 0.05,
    "normal": lambda rng, row_count: rng.normal(size=row_count),
    "lognormal": lambda rng, row_count: rng.lognormal(size=row_count),
}


@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize(
    ("target", "level_count", "column_options"),
    [
        ("binary", 30, {}),
        ("binary", 300, {}),
        ("binary", 200, {"ordered": True}),
        ("five_classes", 100, {}),
        ("rare_event", 300, {"skew": 1}),
        ("normal", 600, {}),
        ("lognormal", 150, {"skew": 1}),
    ],
    ids=str,
)
def test_noise_column_with_many_levels_is_rarely_split(target, level_count, column_options, exhaustive):
    estimator_class = clearwood.CHAIDRegressor if target.endswith("normal") else clearwood.CHAIDClassifier
    estimator = estimator_class(exhaustive=exhaustive)
    split_count = count_splits_on_noise(estimator, level_count, NOISE_TARGETS[target], **column_options)
    assert split_count <= 11  # 5 are expected at the significance level.


@pytest.mark.parametrize("estimator_class", [clearwood.CHAIDClassifier, clearwood.CHAIDRegressor])
@pytest.mark.parametrize(("level_count", "exhaustive"), [(5, False), (100, True)])
def test_unequal_relative_weights_keep_the_significance_level(estimator_class, level_count, exhaustive):
    rng = np.random.default_rng(0)
    split_count = 0
    for _ in range(40):
        X = pd.DataFrame({"x": pd.Categorical(rng.integers(level_count, size=2000).astype(str))})
        model = estimator_class(exhaustive=exhaustive, max_depth=1, n_jobs=1)
        split_count += model.fit(X, rng.integers(2, size=2000), rng.lognormal(0, 1.5, 2000)).n_leaves_ > 1
    assert split_count <= 6


def test_statistic_is_divided_by_the_design_effect_in_training_and_refitting():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.choice(["a", "b"], 500)})
    y, weights = rng.random(500) < np.where(X["x"] == "a", 0.2, 0.7), rng.lognormal(size=500)
    table = pd.crosstab(X["x"], y, weights, aggfunc="sum") * weights.sum() / (weights**2).sum()
    model = clearwood.CHAIDClassifier().fit(X, y, weights)
    for tree in (model, model.refit(X, y, weights)):
        statistic = float(re.search(r"χ².*? = ([\d.]+)", tree.to_text())[1])
        assert statistic == pytest.approx(stats.chi2_contingency(table, False).statistic, rel=0.01)

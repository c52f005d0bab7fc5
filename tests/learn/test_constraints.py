"""Growth under monotonic_cst, min_events_leaf and min_impurity_decrease."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from clearwood import CARTClassifier, CARTRegressor, CHAIDClassifier

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning", 'ignore:In column "city", .* unseen in training'
)

DIRECTIONS = {"debt": 1, "day": -1, "grade": 1}
GRADES = pd.CategoricalDtype(list("ABCDEF"), ordered=True)


def make_nonmonotonic_dataset(row_count, seed=0):
    """Returns inputs with missing values, a signal that is not monotonic in any of them, and weights."""
    rng = np.random.default_rng(seed)
    debt, free = rng.normal(size=(2, row_count))
    day, grade, city = (rng.integers(count, size=row_count) for count in (400, 6, 30))
    signal = debt + np.sin(3 * debt) + np.cos(day / 30) - day / 200 + grade % 4 / 2 + np.sin(city) + free * debt
    X = pd.DataFrame(
        {
            "debt": debt,
            "day": pd.Timestamp("2030-01-01") + pd.to_timedelta(day, unit="D"),
            "grade": pd.Categorical.from_codes(grade, dtype=GRADES),
            "city": [f"city {index}" for index in city],
            "free": free,
        }
    )
    X = X.mask(rng.random(X.shape) < np.where(signal > 1, 0.15, 0.03)[:, None])
    return X, signal + rng.normal(size=row_count), rng.lognormal(size=row_count)


def assert_monotonic_on_grid(predict):
    base_rows, _, _ = make_nonmonotonic_dataset(150, seed=1)
    base_rows.loc[:10, "city"] = "unseen"
    grids = {
        "debt": pd.Series(np.linspace(-4, 4, 81)),
        "day": pd.Series(pd.date_range("2029-12-01", periods=60, freq="8D")),
        "grade": pd.Series(GRADES.categories, dtype=GRADES),
    }
    max_step = 0
    for column, grid in grids.items():
        rows = base_rows.loc[base_rows.index.repeat(len(grid))].reset_index(drop=True)
        rows[column] = pd.concat([grid] * len(base_rows), ignore_index=True)
        steps = DIRECTIONS[column] * np.diff(predict(rows).reshape(len(base_rows), -1))
        assert steps.min() >= 0, column
        max_step = max(max_step, steps.max())
    assert max_step > 0


GROWTH_OPTIONS = [{}, {"prune": "none"}, {"prune": "validation"}, {"ccp_alpha": 1e-4}, {"max_leaf_nodes": 12}]


@pytest.mark.parametrize("options", GROWTH_OPTIONS, ids=str)
@pytest.mark.parametrize("target_kind", ["continuous", "tied"])
def test_regression_is_monotonic_on_a_grid(options, target_kind):
    X, y, weights = make_nonmonotonic_dataset(6000)
    if target_kind == "tied":  # Equal means, which rounding could put in the wrong order.
        y, weights = 1000 + 0.1 * np.round(y / 2), None
    model = CARTRegressor(monotonic_cst=DIRECTIONS, n_jobs=1, **options).fit(X, y, sample_weight=weights)
    assert_monotonic_on_grid(pickle.loads(pickle.dumps(model)).predict)


@pytest.mark.parametrize(
    "options",
    [
        *GROWTH_OPTIONS,
        {"prune": "none", "class_weight": "balanced", "criterion": "entropy"},
        {"prune": "none", "class_weight": {"bad": 3.3}, "costs": {("bad", "good"): 4}},
        {"prune": "none", "min_events_leaf": 3},
    ],
    ids=str,
)
def test_event_probability_is_monotonic_on_a_grid(options):
    X, y, _ = make_nonmonotonic_dataset(6000)
    model = CARTClassifier(monotonic_cst=DIRECTIONS, pos_label="bad", n_jobs=1, **options)
    model.fit(X, np.where(y > 1, "bad", "good"))
    assert_monotonic_on_grid(lambda rows: model.predict_proba(rows)[:, 0])


def test_missing_values_split_off_in_either_direction():
    X = pd.DataFrame({"x": [1, 2, 3, 4, np.nan, np.nan]})
    y = [5.0, 5.0, 5.0, 5.0, 0.0, 0.0]
    for direction in (1, -1):
        assert CARTRegressor(monotonic_cst={"x": direction}, prune="none").fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("is_classification", [False, True])
@pytest.mark.parametrize(
    "options",
    [{"monotonic_cst": [1, -1, 1]}, {"monotonic_cst": [1, 0, 0]}, {"min_impurity_decrease": 0.01}],
    ids=str,
)
def test_tree_matches_scikit_learn(options, is_classification):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3)).astype(np.float32)
    y = X[:, 0] + np.sin(3 * X[:, 0]) - X[:, 1] + X[:, 1] * X[:, 2] + rng.normal(size=len(X))
    weights = rng.integers(1, 50, size=len(X))
    options = {**options, "max_depth": 5}
    if is_classification:
        y, options["class_weight"] = y > 0, {False: 1, True: 2.5}
    classes = (CARTClassifier, DecisionTreeClassifier) if is_classification else (CARTRegressor, DecisionTreeRegressor)
    actual = classes[0](prune="none", n_jobs=1, **options).fit(X, y, sample_weight=weights)
    expected = classes[1](random_state=0, **options).fit(X, y, sample_weight=weights)
    assert 3 < expected.get_n_leaves() <= 32
    method = "predict_proba" if is_classification else "predict"
    np.testing.assert_allclose(getattr(actual, method)(X), getattr(expected, method)(X), atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(prune="none"),
        CARTClassifier(prune="none", missing="surrogate", class_weight="balanced"),
        CHAIDClassifier(min_samples_leaf=5, alpha_split=0.5),
        CHAIDClassifier(min_samples_leaf=5, exhaustive=True),
    ],
    ids=repr,
)
def test_every_leaf_has_the_minimum_event_weight(model):
    X, y, weights = make_nonmonotonic_dataset(4000)
    weights = np.ceil(weights)
    labels = np.select([y > 2.5, y > 0], ["bad", "fair"], "good")

    def compute_leaf_events(**options):
        leaves = model.set_params(n_jobs=1, **options).fit(X, labels, sample_weight=weights).apply(X)
        return pd.Series(weights * (labels == "bad")).groupby(leaves).sum()

    assert compute_leaf_events().min() < 30
    leaf_events = compute_leaf_events(min_events_leaf=30)
    assert leaf_events.min() >= 30
    assert len(leaf_events) > 4

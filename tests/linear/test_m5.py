"""M5: its splits against brute force, and its equations against least squares."""

import io
import itertools
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from clearwood import M5Regressor

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", "ignore:X and y both have the column")


def make_piecewise_dataset(row_count, seed=0):
    """Returns (X, y) with two linear pieces, and noise whose variance depends on columns c and group."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1, 1, (3, row_count))
    group = rng.integers(6, size=row_count)
    noise_scale = np.where(c > 0.3, 1, 0.2) * np.array([1, 4, 0.3, 1, 4, 0.3])[group]
    y = np.where(a > 0, 3 + 2 * b, -1 - 3 * b) + group / 5 + noise_scale * rng.standard_normal(row_count)
    return pd.DataFrame({"a": a, "b": b, "c": c.round(1), "group": [f"g{g}" for g in group]}), y


def compute_min_total_deviation(X, y, min_samples_leaf):
    """Returns the minimum of Σ n·sd over every cut and every subset of levels."""
    moments = np.c_[np.ones(len(y)), y - y.mean(), (y - y.mean()) ** 2]
    left_sums = []
    for name in X:
        values, groups = np.unique(X[name].to_numpy(), return_inverse=True)
        sums = np.array([np.bincount(groups, moment) for moment in moments.T]).T
        subsets = name == "group" and np.array(list(itertools.product([0, 1], repeat=len(values))))
        left_sums.append(subsets @ sums if name == "group" else sums.cumsum(0))
    left = np.concatenate(left_sums)
    left = left[(left[:, 0] >= min_samples_leaf) & (left[:, 0] <= len(y) - min_samples_leaf)]
    return sum(np.sqrt(n * q - s * s) for n, s, q in (left.T, (moments.sum(0) - left).T)).min()


@pytest.mark.parametrize(("row_count", "depth"), [(600, None), (30_000, 4)])
def test_every_split_maximizes_standard_deviation_reduction(row_count, depth, get_nodes):
    X, y = make_piecewise_dataset(row_count)
    nodes = get_nodes(M5Regressor(prune="none", max_depth=depth, min_samples_leaf=5).fit(X, y))
    rows_by_node = {0: np.arange(row_count)}
    for node in filter(lambda node: "split" in node, nodes):
        node_rows, split = rows_by_node[node["node"]], node["split"]
        values = X[split["column"]].iloc[node_rows]
        if "cuts" in split:
            goes_right = values > split["cuts"][0]
        else:
            goes_right = values.map(dict(zip(split["levels"], split.get("branches", (0, 1)), strict=True))) == 1
        child_rows = rows_by_node[node["first_child"]], rows_by_node[node["first_child"] + 1] = (
            node_rows[~goes_right],
            node_rows[goes_right],
        )
        assert sum(len(rows) * y[rows].std() for rows in child_rows) == pytest.approx(
            compute_min_total_deviation(X.iloc[node_rows], y[node_rows], 5), rel=1e-9
        )
    assert len(rows_by_node) > 25


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (3, 1e6)])
def test_tree_is_invariant_to_scale_and_shift(scale, shift):
    X, y = make_piecewise_dataset(3000)
    model = M5Regressor().fit(X, y)
    X_scaled = X.assign(a=X.a * scale + shift, b=X.b / scale)
    scaled_model = M5Regressor().fit(X_scaled, y * scale + shift)
    assert model.n_leaves_ > 1
    np.testing.assert_array_equal(scaled_model.apply(X_scaled), model.apply(X))
    np.testing.assert_allclose((scaled_model.predict(X_scaled) - shift) / scale, model.predict(X), atol=1e-3)


@pytest.mark.parametrize(("row_count", "noise"), [(12, 0), (5000, 0), (100, 1), (2000, 1), (50_000, 1)])
def test_linear_data_gives_least_squares_coefficients(row_count, noise):
    rng = np.random.default_rng(row_count)
    X = rng.standard_normal((row_count, 4)) * [1, 100, 0.01, 1] + [0, 0, 0, 1000]
    y = X @ [2, -0.03, 100, 1] + noise * rng.standard_normal(row_count)
    model = M5Regressor().fit(X, y)
    assert model.n_leaves_ == 1
    np.testing.assert_allclose(
        model.coefficients().coefficient, np.linalg.lstsq(np.c_[np.ones(row_count), X], y)[0], rtol=1e-6, atol=1e-6
    )


def test_piecewise_fit_omits_irrelevant_term():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (4000, 3)), columns=["a", "b", "c"])
    model = M5Regressor(smoothing=False).fit(X, np.where(X.a > 0, 9 + 2 * X.b, -1 - 3 * X.b))
    table = model.coefficients()
    assert list(table.term) == ["(intercept)", "b"] * 2
    np.testing.assert_allclose(table.coefficient, [-1, -3, 9, 2])


@pytest.mark.parametrize("options", [{}, {"smoothing": False}, {"rules": True, "trials": 3}])
def test_collinear_constant_and_badly_scaled_columns_do_not_affect_score(options):
    def add_degenerate_columns(X):
        return X.assign(
            duplicate=X.b,
            total=X.a + X.b,
            constant=7.0,
            empty=np.nan,
            huge=X.c * 1e200,
            tiny=X.a * 1e-200,
            infinite=np.where(X.c > 0.9, np.inf, X.c),
        )

    (X, y), (X_test, y_test) = make_piecewise_dataset(2000), make_piecewise_dataset(2000, seed=1)
    expected_score = M5Regressor(**options).fit(X, y).score(X_test, y_test)
    assert M5Regressor(**options).fit(add_degenerate_columns(X), y).score(
        add_degenerate_columns(X_test), y_test
    ) == pytest.approx(expected_score, abs=0.03)


@pytest.mark.parametrize("row_count", [1, 2, 3, 8])
def test_predictions_are_finite_with_fewer_rows_than_columns(row_count):
    X = np.random.default_rng(0).standard_normal((row_count + 5, 300))
    assert np.isfinite(M5Regressor().fit(X[:row_count], X[:row_count, 0]).predict(X)).all()


def test_extrapolated_predictions_are_clipped():
    X = pd.DataFrame({"x": np.arange(101.0)})
    outliers = pd.DataFrame({"x": [-1e9, 1e9]})
    model = M5Regressor().fit(X, 2 * X.x)
    assert list(model.predict(outliers)) == [-20, 220]
    assert "clipped to [-20, 220]" in model.to_text()
    assert list(M5Regressor(extrapolation=0).fit(X, 2 * X.x).predict(outliers)) == [0, 200]
    assert list(M5Regressor(bounded=False).fit(X, 2 * X.x).predict(outliers)) == [-2e9, 2e9]


def test_printed_equation_reproduces_predictions(command, tmp_path):
    X = pd.DataFrame({"load": np.random.default_rng(0).uniform(1e6, 9e6, 50)})
    y = 4 + 3e-6 * X.load
    X.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    command("train", "data.csv", "--target", "y", "--learner", "m5", "-o", "model.json")
    command_predictions = [float(line) for line in command("predict", "model.json", "data.csv").stdout.split()[1:]]
    model = M5Regressor().fit(X, y)
    for text, predictions in [
        (model.to_text(), model.predict(X)),
        (command("show", "model.json").stdout, command_predictions),
    ]:
        intercept, slope = map(float, re.search(r"=\s+(\S+)\s+\+ (\S+) × load", text).groups())
        assert (intercept, slope) == (4, 3e-6)
        np.testing.assert_array_equal(predictions, intercept + slope * X.load)


def test_coefficient_table_reproduces_predictions_with_missing_values(command, tmp_path):
    X, y = make_piecewise_dataset(2000)
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.05)
    model = M5Regressor(bounded=False).fit(X, y)
    model.save(tmp_path / "model.json")
    table = pd.read_csv(io.StringIO(command("show", "model.json", "--coefficients").stdout))
    pd.testing.assert_frame_equal(table, model.coefficients())
    regressors = X.assign(
        **{f"[group = g{g}]": (X.group == f"g{g}").mask(X.group.isna()).astype(float) for g in range(6)}
    )
    regressors["(intercept)"] = 1
    leaves = model.apply(X)
    contributions = (
        (leaves == row.equation) * row.coefficient * regressors[row.term].fillna(row.if_missing)
        for row in table.itertuples()
    )
    np.testing.assert_allclose(sum(contributions), model.predict(X))


def test_coefficients_of_model_without_equations_are_rejected(command, examples):
    command("train", examples / "penguins.csv", "--target", "species", "-o", "model.json")
    assert "no equations" in command("show", "model.json", "--coefficients", status=2).stderr


def test_ordinal_column_is_encoded_as_threshold_indicators():
    sizes = pd.Categorical.from_codes(np.arange(400) % 4, ["XS", "S", "M", "L"], ordered=True)
    X = pd.DataFrame({"size": sizes, "x": np.random.default_rng(0).random(400)})
    table = M5Regressor().fit(X, X.x + 5 * (sizes >= "M")).coefficients()
    assert dict(zip(table.term, table.coefficient, strict=True)) == {"(intercept)": 0, "[size in {M, L}]": 5, "x": 1}


def test_mean_leaf_model_predicts_one_constant_per_leaf():
    X, y = make_piecewise_dataset(2000)
    model = M5Regressor(leaf_model="mean", smoothing=False).fit(X, y)
    np.testing.assert_allclose(model.predict(X), pd.Series(y).groupby(model.apply(X)).transform("mean"))
    smoothed = M5Regressor(leaf_model="mean").fit(X, y)
    assert len(set(smoothed.predict(X))) == smoothed.n_leaves_ > 3


@pytest.mark.parametrize("options", [{}, {"rules": True}, {"trials": 4}])
def test_model_is_invariant_to_threads_and_frequency_weights(options):
    X, y = make_piecewise_dataset(9000)
    counts = np.random.default_rng(1).integers(4, size=len(X))
    repeats = np.repeat(np.arange(len(X)), counts)
    weighted = M5Regressor(**options, n_jobs=1).fit(X, y, sample_weight=counts)
    assert weighted.to_text() == M5Regressor(**options, n_jobs=3).fit(X, y, sample_weight=counts).to_text()
    repeated = M5Regressor(**options).fit(X.iloc[repeats], y[repeats])
    np.testing.assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-4)


def test_high_cardinality_noise_column_is_not_used():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": [f"n{n}" for n in rng.integers(1000, size=5000)], "x": rng.random(5000)})
    model = M5Regressor().fit(X, 0.4 * (X.x > 0.5) + rng.standard_normal(5000))
    assert model.n_leaves_ <= 3
    assert np.corrcoef(model.predict(X), X.x > 0.5)[0, 1] > 0.8


def test_rules_and_committees_improve_score_on_friedman1():
    X, y = make_friedman1(3000, noise=1, random_state=0)
    option_sets = [{"leaf_model": "mean"}, {}, {"rules": True}, {"rules": True, "trials": 10}]
    scores = [M5Regressor(**options).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) for options in option_sets]
    assert scores == sorted(scores)
    assert scores[-1] > 0.9


def test_trace_logs_split_and_pruning_statistics(command, examples):
    options = ("--target", "body_mass_g", "--learner", "m5", "--cv", 0, "--trace")
    process = command("train", examples / "penguins.csv", *options)
    assert "standard deviation reduction" in process.stdout + process.stderr
    assert "Prune the root: the node's model has RMSE" in process.stdout + process.stderr


@pytest.mark.parametrize("rules", [False, True])
@pytest.mark.parametrize("step", [0, 4])
def test_importance_is_fraction_of_variance_explained_by_splits_and_terms(rules, step):
    X = np.random.default_rng(0).standard_normal((4000, 5))
    y = step * (X[:, 0] > 0) + 2 * X[:, 1] - X[:, 2] + X[:, 4] / 5
    variances = np.array([step**2 / 4, 4, 1, 0])
    model = M5Regressor(rules=rules, max_depth=1).fit(X[:, :4] * [1, 1e-6, 1e6, 1], y)
    assert model.feature_importances_ == pytest.approx(variances / variances.sum(), abs=0.02)


@pytest.mark.parametrize("rules", [False, True])
def test_regressor_selection_keeps_informative_columns(rules):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1800, 400))
    y = X[:, 380:].sum(axis=1) / 2 + rng.standard_normal(1800) / 2
    model = M5Regressor(rules=rules).fit(X[:800], y[:800])
    assert model.score(X[800:], y[800:]) > 0.94
    assert np.count_nonzero(model.feature_importances_[:380]) <= 3


def test_rules_fit_nonlinearity_masked_by_linear_trend():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1300, 10))
    y = 3 * X[:, 1:].sum(axis=1) + 2 * np.abs(X[:, 0]) + rng.standard_normal(1300) / 5
    model = M5Regressor(rules=True).fit(X[:300], y[:300])
    assert np.std(model.predict(X[300:]) - y[300:]) < 0.6  # The residual sd of a linear fit is 1.2.


@pytest.mark.parametrize("options", [{}, {"rules": True}, {"trials": 3}], ids=str)
def test_infinite_input_is_missing_in_equation(options):
    X = np.random.default_rng(0).normal(size=(500, 2))
    y = X @ [2, 3]
    X[0], y[0] = [np.inf, -np.inf], 0
    estimator = M5Regressor(**options).fit(X, y)
    assert estimator.score(X[1:], y[1:]) > 0.999
    assert np.isfinite(estimator.predict([[np.inf, -np.inf], [-np.inf, np.inf]])).all()
    estimator = M5Regressor(**options).fit(X[1:], y[1:])
    assert estimator.predict([[np.inf, -np.inf], [np.inf, 1]]).tolist() == (
        estimator.predict([[np.nan, np.nan], [np.nan, 1]]).tolist()
    )


@pytest.mark.parametrize("rules", [False, True])
def test_outliers_of_a_heavy_tailed_target_get_no_leaves(rules):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20_000, 8))
    means = 1 / (1 + np.exp(2 - X[:, 0]))
    claims = (rng.random(len(X)) < means) * rng.lognormal(-0.5, 1, len(X))
    predictions = M5Regressor(rules=rules).fit(X[:10_000], claims[:10_000]).predict(X[10_000:])
    assert np.mean((predictions - means[10_000:]) ** 2) < 0.3 * means.var()

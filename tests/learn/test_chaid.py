"""CHAID against known values and a naive reference implementation."""

import math

import numpy as np
import pandas as pd
import pytest
from learn.chaid_reference import MISSING, compute_bins, grow_reference_tree
from scipy import special

import clearwood


def iterate_splits(nodes):
    for node in nodes:
        if split := node.get("split"):
            children = nodes[node["first_child"] :][: split.get("arity", 2)]
            test = split["significance"]
            yield split["column"], sorted(child["weight"] for child in children), test["value"], test["log_p"]


def make_encoded_dataset(seed, row_count):
    """Returns a data frame, its columns encoded for `grow_reference_tree`, and a numeric target."""
    rng = np.random.default_rng(seed)
    color, size, dose = rng.integers(5, size=row_count), rng.integers(4, size=row_count), rng.normal(size=row_count)
    signal = rng.normal(size=5)[color] / 2 + 0.3 * size + 0.5 * np.abs(dose) + rng.normal(size=row_count)
    dose[rng.random(row_count) < 0.1] = np.nan
    color[rng.random(row_count) < 0.1] = -1
    table = pd.DataFrame(
        {
            "color": pd.Categorical.from_codes(color, list("abcde")),
            "size": pd.Categorical.from_codes(size, ["S", "M", "L", "XL"], ordered=True),
            "dose": dose,
        }
    )
    bins = compute_bins(table["dose"], 5).fillna(MISSING).to_numpy()
    columns = {"color": (np.where(color < 0, MISSING, color), False), "size": (size, True), "dose": (bins, True)}
    return table, columns, signal


@pytest.mark.parametrize("options", [{}, {"exhaustive": True}, {"resplit": True, "alpha_merge": 0.2}], ids=str)
@pytest.mark.parametrize("statistic", ["pearson", "likelihood_ratio", "row_effects", "f"])
def test_tree_matches_reference_implementation(get_nodes, statistic, options):
    row_count = 400 if options else 3000  # Covers both the sorted and the histogram split search.
    table, columns, signal = make_encoded_dataset([row_count, len(statistic), len(options)], row_count)
    y = signal if statistic == "f" else pd.qcut(signal, 3, labels=False)
    params = {"max_depth": 2, "min_samples_leaf": row_count // 15, "bins": 5, **options}
    if statistic == "f":
        model = clearwood.CHAIDRegressor(**params).fit(table, y)
    elif statistic == "row_effects":
        model = clearwood.CHAIDClassifier(**params).fit(table, pd.Categorical(y, ordered=True))
    else:
        model = clearwood.CHAIDClassifier(criterion=statistic, **params).fit(table, y)

    expected = sorted(grow_reference_tree(columns, y, np.arange(row_count), 2, statistic, row_count // 15, options))
    actual = sorted(iterate_splits(get_nodes(model)))
    assert expected
    assert [split[:2] for split in actual] == [split[:2] for split in expected]
    np.testing.assert_allclose([split[2:] for split in actual], [split[2:] for split in expected], rtol=1e-6)


def make_weighted_dataset(counts, ordered=False):
    """Returns (X, y, weights) with one row for each cell of the contingency table `counts`."""
    level, label = np.indices(np.shape(counts)).reshape(2, -1)
    names = [f"{chr(65 + index % 26)}{index // 26 or ''}" for index in range(len(counts))]
    return pd.DataFrame({"x": pd.Categorical.from_codes(level, names, ordered=ordered)}), label, np.ravel(counts)


CONTINGENCY_TABLE = [[30, 10, 10], [28, 12, 10], [10, 20, 20], [8, 12, 30]]


@pytest.mark.parametrize(
    ("ordered", "exhaustive", "bonferroni_multiplier"),
    [(True, False, 3), (False, False, 7), (True, True, 6), (False, True, 30)],
)
def test_contingency_table_merges_into_two_groups(get_nodes, ordered, exhaustive, bonferroni_multiplier):
    model = clearwood.CHAIDClassifier(exhaustive=exhaustive, max_depth=1).fit(
        *make_weighted_dataset(CONTINGENCY_TABLE, ordered)
    )
    [(_, sizes, value, log_p)] = iterate_splits(get_nodes(model))
    assert sizes == [100, 100]
    assert (value, math.exp(log_p)) == pytest.approx((35.76163, bonferroni_multiplier * 1.715780e-8), rel=1e-6)
    assert "χ²(2) = 35.76, p = " in model.to_text()
    assert "x in {A, B}" in model.to_text()


@pytest.mark.parametrize(
    ("criterion", "value"), [("pearson", 41.34781), ("likelihood_ratio", 41.80578), (None, 37.42598)]
)
def test_unmerged_contingency_table_has_expected_statistic(get_nodes, criterion, value):
    X, y, weights = make_weighted_dataset(CONTINGENCY_TABLE)
    model = clearwood.CHAIDClassifier(criterion=criterion, alpha_merge=1)
    model.fit(X, pd.Categorical(y, ordered=True), weights)
    assert next(iterate_splits(get_nodes(model)))[1:3] == ([50] * 4, pytest.approx(value, rel=1e-6))


def test_trace_logs_category_merges(command, write):
    cells = [
        f"{'ABCD'[row]},{'uvw'[k]},{n}" for row, counts in enumerate(CONTINGENCY_TABLE) for k, n in enumerate(counts)
    ]
    process = command("train", write(["x,y,n", *cells]), "-t", "y", "--weight", "n", "--learner", "chaid", "--trace")
    for line in ["merge {A} and {B}, p = 0.882", "merge {C} and {D}, p = 0.121", "multiplier 7, adjusted p = 1.2e-7"]:
        assert line in process.stdout + process.stderr


def test_bonferroni_multiplier_of_floating_predictor(get_nodes):
    X, y, weights = make_weighted_dataset([[100 + 50 * (row // 2 % 2), 100] for row in range(11)], ordered=True)
    X["x"] = X["x"].cat.remove_categories("K")
    adjusted, unadjusted = (
        next(iterate_splits(get_nodes(clearwood.CHAIDClassifier(bonferroni=bonferroni).fit(X, y, 10 * weights))))
        for bonferroni in (True, False)
    )
    assert len(adjusted[1]) == 5
    assert math.exp(adjusted[3] - unadjusted[3]) == pytest.approx(714)


@pytest.mark.parametrize("class_count", [2, 3, 4, 9])
def test_chi_square_log_p_is_accurate_when_p_underflows(get_nodes, class_count):
    X, y, weights = make_weighted_dataset([[9000] + [1000] * (class_count - 1), [1000] * (class_count - 1) + [9000]])
    model = clearwood.CHAIDClassifier().fit(X, y, weights)
    [(_, _, value, log_p)] = iterate_splits(get_nodes(model))
    a, z = (class_count - 1) / 2, value / 2
    series = sum(special.poch(a - k, k) / z**k for k in range(6))
    assert log_p == pytest.approx((a - 1) * math.log(z) - z - special.gammaln(a) + math.log(series), rel=1e-12)
    assert f"e{math.floor(log_p / math.log(10))}" in model.to_text()


def test_f_test_log_p_is_accurate_when_p_underflows(get_nodes):
    x = np.arange(6000) % 3
    y = 5 * x + np.random.default_rng(0).normal(size=len(x))
    [(_, _, value, log_p)] = iterate_splits(get_nodes(clearwood.CHAIDRegressor().fit(x[:, None], y)))
    assert log_p == pytest.approx(-5997 / 2 * math.log1p(2 * value / 5997), rel=1e-10)  # Closed form for df1 = 2.


def test_zero_variance_groups_merge_only_if_means_are_equal(tmp_path):
    x = np.arange(600) % 4
    model = clearwood.CHAIDRegressor().fit(x[:, None], np.where(x < 2, 0.1, 0.7), np.linspace(0.5, 1.5, 600))
    assert model.n_leaves_ == 2
    model.save(tmp_path / "model.json")
    assert "= ∞, p = 0" in clearwood.load(tmp_path / "model.json").to_text()


@pytest.mark.parametrize("exhaustive", [False, True])
def test_thousands_of_levels_are_grouped_by_event_rate(exhaustive):
    rng = np.random.default_rng(0)
    rates = rng.choice([0.05, 0.95], 6000)
    x = np.repeat(np.arange(6000), 20)
    X = pd.DataFrame({"x": pd.Categorical(x)})
    model = clearwood.CHAIDClassifier(max_depth=1, exhaustive=exhaustive).fit(X, rng.random(len(x)) < rates[x])
    assert model.n_leaves_ < 30
    assert (model.predict(X) == (rates[x] > 0.5)).all()


@pytest.mark.parametrize("estimator_class", [clearwood.CHAIDClassifier, clearwood.CHAIDRegressor])
@pytest.mark.parametrize(("exhaustive", "effect"), [(False, 0.4), (True, 0.15)])
def test_signal_with_many_levels_is_selected_over_noise(get_nodes, estimator_class, exhaustive, effect):
    rng = np.random.default_rng(0)
    codes = rng.integers(300, size=(3000, 2))
    y = rng.random(3000) < 0.5 + effect * (-1) ** codes[:, 1]
    X = pd.DataFrame(codes, columns=["noise", "signal"]).astype("category")
    model = estimator_class(max_depth=1, exhaustive=exhaustive).fit(X, y.astype(int))
    assert [split[0] for split in iterate_splits(get_nodes(model))] == ["signal"]


def test_most_similar_undersized_pair_is_merged_first():
    # Starting from the smallest group would give groups of 24 and 20 rows.
    dataset = make_weighted_dataset([[24, 0], [11, 4], [0, 5]], ordered=True)
    assert clearwood.CHAIDClassifier(min_samples_leaf=20).fit(*dataset).n_leaves_ == 1


def test_dataset_of_100_rows_is_split():
    assert clearwood.CHAIDClassifier().fit(np.arange(100)[:, None], np.arange(100) < 30).n_leaves_ == 2


def test_insignificant_root_is_reported(command, examples):
    process = command("train", examples / "buys_computer.csv", "-t", "buys_computer", "--learner", "chaid")
    assert "single leaf: no column is significant at 0.05: the best is student" in process.stderr

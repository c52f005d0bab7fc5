"""The `splits` command and `clearwood.splits`."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import clearwood

METRIC_NAMES = ["entropy", "gain", "split_info", "gain_ratio", "gini", "gini_binary", "chi_square", "df", "p_value"]
TEXTBOOK_METRICS = {
    "age": [0.6935, 0.2467, 1.5774, 0.1564, 0.3429, 0.3571, 3.5467, 2, 0.1698],
    "income": [0.9111, 0.0292, 1.5567, 0.0188, 0.4405, 0.4429, 0.5704, 2, 0.7519],
    "student": [0.7885, 0.1518, 1.0000, 0.1518, 0.3673, 0.3673, 2.8000, 1, 0.0943],
    "credit_rating": [0.8922, 0.0481, 0.9852, 0.0488, 0.4286, 0.4286, 0.9333, 1, 0.3340],
}


@pytest.fixture
def run_textbook_splits(command, examples):
    return lambda *flags, **kwargs: command(
        "splits", examples / "buys_computer.csv", "-t", "buys_computer", *flags, **kwargs
    )


def test_metrics_match_textbook_example(run_textbook_splits):
    report = json.loads(run_textbook_splits("--json").stdout)
    assert (round(report["entropy"], 4), round(report["gini"], 4)) == (0.9403, 0.4592)
    assert {
        column["name"]: [round(column[name], 4) for name in METRIC_NAMES] for column in report["columns"]
    } == TEXTBOOK_METRICS
    assert sorted(branch["counts"] for branch in report["columns"][0]["branches"]) == [[0, 4], [2, 3], [3, 2]]
    selected_columns = {choice["learner"]: choice["column"] for choice in report["choices"]}
    assert [selected_columns[name] for name in ("id3", "c45", "cart", "chaid")] == ["age", "age", "age", None]
    text = run_textbook_splits().stdout
    assert all(f"{value:.4f}" in text for row in TEXTBOOK_METRICS.values() for value in row[:7] + row[8:])


@pytest.mark.parametrize(
    ("where", "column"), [("age=<=30", "student"), ("age<=30", "student"), ("age = >40", "credit_rating")]
)
def test_where_accepts_levels_containing_comparison_operators(run_textbook_splits, where, column):
    report = json.loads(run_textbook_splits("--where", where, "--json").stdout)
    assert (report["rows"], round(report["entropy"], 3)) == (5, 0.971)
    assert next(choice["column"] for choice in report["choices"] if choice["learner"] == "id3") == column


@pytest.mark.parametrize(
    ("where", "status", "message"),
    [
        (["agee=>40"], 1, 'did you mean "age"'),
        (["income=hihg"], 1, 'did you mean "high"'),
        (["income<high"], 2, "no order"),
        (["student"], 2, 'invalid condition "student"'),
        (["student=yes", "student=no"], 1, "no row matches"),
    ],
)
def test_invalid_where_condition_is_rejected(run_textbook_splits, where, status, message):
    assert message in run_textbook_splits(*(f"--where={condition}" for condition in where), status=status).stderr


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("body_mass_g < 4000", "body_mass_g < 4000"),
        ("body_mass_g>=4000", "body_mass_g >= 4000"),
        ("body_mass_g != 4000", "body_mass_g < 4000 or body_mass_g > 4000"),
        ("3500 < body_mass_g ≤ 4000 or missing", "not (body_mass_g <= 3500 or body_mass_g > 4000)"),
        ("island in {Dream, Biscoe}", "island != 'Torgersen'"),
        ("island not in {Dream}", "island != 'Dream'"),
        ("sex is missing", "sex != sex"),
        ("sex is known", "sex == sex"),
    ],
)
def test_where_selects_same_rows_as_pandas_query(command, examples, where, query):
    process = command("splits", examples / "penguins.csv", "-t", "species", "--where", where, "--json")
    assert json.loads(process.stdout)["rows"] == len(pd.read_csv(examples / "penguins.csv").query(query))


def compute_stump_gain(tree, x, y):
    nodes = tree.fit(x[:, None], y).tree_
    return nodes.impurity[0] - nodes.impurity[1:] @ nodes.n_node_samples[1:] / len(y)


@pytest.mark.parametrize("row_count", [200, 20000])
def test_metrics_match_scikit_learn_and_scipy(row_count):
    rng = np.random.default_rng(row_count)
    x, level = rng.normal(size=row_count).astype(np.float32), rng.integers(-1, 4, row_count)
    X = pd.DataFrame({"x": x, "level": pd.Categorical.from_codes(level, list("abcd")), "constant": 1})
    numeric_target = x + level / 2 + rng.normal(size=row_count)
    y = np.digitize(numeric_target, [0, 1])

    metrics = clearwood.splits(X, y, task="classification").columns
    assert metrics.gain["x"] == pytest.approx(
        compute_stump_gain(DecisionTreeClassifier(criterion="entropy", max_depth=1), x, y)
    )
    gini = compute_stump_gain(DecisionTreeClassifier(max_depth=1), x, y)
    assert metrics.gini["constant"] - metrics.gini_binary["x"] == pytest.approx(gini)
    assert metrics.gain["level"] == pytest.approx(mutual_info_score(level, y) / np.log(2))
    assert metrics.p_value["level"] == pytest.approx(
        stats.chi2_contingency(pd.crosstab(level, y)).pvalue, rel=1e-9, abs=0
    )
    assert (metrics.gain["constant"], metrics.p_value["constant"]) == (0, 1)

    metrics = clearwood.splits(X, numeric_target).columns
    variance = compute_stump_gain(DecisionTreeRegressor(max_depth=1), x, numeric_target)
    assert metrics.variance_reduction_binary["x"] == pytest.approx(variance)
    assert metrics.f["level"] == pytest.approx(
        stats.f_oneway(*(numeric_target[level == code] for code in range(-1, 4)))[0]
    )


def test_splits_takes_a_thread_limit(examples):
    table = clearwood.read(examples / "buys_computer.csv")
    X, y = table.drop(columns="buys_computer"), table["buys_computer"]
    assert clearwood.splits(X, y, n_jobs=1).text == clearwood.splits(X, y).text
    with pytest.raises(ValueError, match="n_jobs"):
        clearwood.splits(X, y, n_jobs="all")


def test_pure_node_has_an_empty_frame_of_branches():
    node = clearwood.splits(pd.DataFrame({"x": [1, 2, 3]}), ["a", "a", "b"], where=["x < 3"])
    assert node.branches[["column", "condition", "rows"]].empty

"""Rule sets extracted from trees, against a naive rule evaluator."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", "ignore:X and y both have the column")

CLASSIFIERS = ["CARTClassifier", "ID3Classifier", "C45Classifier", "C50Classifier", "CHAIDClassifier"]
REGRESSORS = ["CARTRegressor", "CHAIDRegressor", "M5Regressor"]


def make_two_target_dataset(row_count, seed=0):
    """Returns mixed-type columns with missing values, a numeric target, and that target binned into three classes."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.standard_normal((3, row_count)).round(2)
    group = rng.integers(9, size=row_count)
    numeric_target = a * b + 2 * np.sin(group * 2) + (c > 0) + rng.standard_normal(row_count) / 3
    X = pd.DataFrame({"a": a, "b": b, "c": c, "group": [f"g{g}" for g in group]})
    X = X.mask(rng.random(X.shape) < [0, 0.05, 0, 0.05])
    return X, numeric_target, np.array(["low", "mid", "top"])[np.digitize(numeric_target, [-0.5, 1.5])]


def compute_coverage(X, tests):
    covered = np.ones(len(X), bool)
    for test in tests:
        column = X[test["column"]]
        if not test.get("known", True):
            value_matches = False
        elif "levels" in test:
            value_matches = column.isin(test["levels"])
        elif column.dtype.kind == "f":
            value_matches = column.between(test.get("above", -np.inf), test.get("at_most", np.inf), inclusive="right")
        else:
            value_matches = True
        covered &= np.where(column.isna(), test.get("missing", False), value_matches)
    return covered


def predict_from_rule_table(model, X):
    rules = model.to_rules()
    coverage = np.array([compute_coverage(X, tests) for tests in rules.tests])
    if "vote" not in rules:
        return rules.prediction.to_numpy()[coverage.argmax(0)]
    votes = (1000 * rules.vote.fillna(0)).round().to_numpy()
    totals = np.array([(votes * (rules.prediction == label).to_numpy()) @ coverage for label in model.classes_])
    return np.where(totals.any(0), model.classes_[totals.argmax(0)], rules.prediction.iloc[-1])


@pytest.mark.parametrize(("kind", "expected_text"), [("list", "rules are ordered"), ("vote", "rules vote")])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_rule_table_reproduces_coverage_and_predictions(name, kind, expected_text, tmp_path):
    (X, _, y), (X_test, _, y_test) = make_two_target_dataset(1500), make_two_target_dataset(3000, seed=1)
    tree = getattr(clearwood, name)().fit(X, y)
    model = getattr(clearwood, name)(rules=True, rule_kind=kind).fit(X, y)
    assert expected_text in model.to_text()
    for rule in model.to_rules()[:-1].itertuples():
        covered = compute_coverage(X, rule.tests)
        assert (rule.rows, rule.confidence) == pytest.approx((covered.sum(), np.mean(y[covered] == rule.prediction)))
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(
        clearwood.load(tmp_path / "model.json").predict(X_test), predict_from_rule_table(model, X_test)
    )
    assert model.n_leaves_ < tree.n_leaves_
    assert model.score(X_test, y_test) > tree.score(X_test, y_test) - 0.03


@pytest.mark.parametrize("kind", ["list", "vote"])
@pytest.mark.parametrize("name", REGRESSORS)
def test_regression_rules_score_close_to_their_tree(name, kind):
    (X, y, _), (X_test, y_test, _) = make_two_target_dataset(1500), make_two_target_dataset(3000, seed=1)
    tree = getattr(clearwood, name)().fit(X, y)
    model = getattr(clearwood, name)(rules=True, rule_kind=kind).fit(X, y)
    for rule in model.to_rules()[:-1].itertuples():
        covered = compute_coverage(X, rule.tests)
        assert (rule.rows, rule.mean) == pytest.approx((covered.sum(), y[covered].mean()))
    assert model.n_leaves_ <= tree.n_leaves_
    assert model.score(X_test, y_test) > tree.score(X_test, y_test) - 0.03


def test_c50_rules_match_reference_on_iris():
    X, y = load_iris(return_X_y=True)
    model = clearwood.C50Classifier(rules=True).fit(X, y)
    rules = model.to_rules()[:-1]
    assert list(zip(rules.rows, rules.vote, strict=True)) == [(50, 0.981), (48, 0.96), (46, 0.958), (46, 0.938)]
    assert (model.predict(X) != y).sum() == 4


def test_replicated_subtree_becomes_one_rule():
    X = pd.DataFrame(np.random.default_rng(0).choice(["f", "t"], (400, 5)), columns=list("abcde"))
    is_true = X == "t"
    y = np.where(is_true.a & is_true.b | is_true.c & is_true.d, "yes", "no")
    rules = clearwood.C45Classifier(rules=True, rule_kind="vote").fit(X, y).to_rules()
    condition_sets = {frozenset(text.split(" and ")) for text in rules[:-1].query("prediction == 'yes'").conditions}
    assert condition_sets == {frozenset({"a = t", "b = t"}), frozenset({"c = t", "d = t"})}


@pytest.mark.parametrize("name", ["C45Classifier", "C50Classifier"])
def test_rules_are_invariant_to_threads_row_order_and_frequency_weights(name):
    X, _, y = make_two_target_dataset(1200)
    counts = np.random.default_rng(2).integers(4, size=len(X))
    repeats = np.random.default_rng(3).permutation(np.repeat(np.arange(len(X)), counts))
    weighted = getattr(clearwood, name)(rules=True, n_jobs=1).fit(X, y, sample_weight=counts)
    repeated = getattr(clearwood, name)(rules=True, n_jobs=3).fit(X.iloc[repeats], y[repeats])
    assert weighted.to_text() == repeated.to_text()


@pytest.mark.parametrize("kind", ["list", "vote"])
def test_cost_matrix_reduces_test_cost(kind):
    (X, _, y), (X_test, _, y_test) = make_two_target_dataset(2000), make_two_target_dataset(4000, seed=1)

    def compute_test_cost(**options):
        predictions = clearwood.C50Classifier(rules=True, rule_kind=kind, **options).fit(X, y).predict(X_test)
        return np.sum((predictions != y_test) * np.where(y_test == "top", 10, 1))

    assert compute_test_cost(costs={("top", "mid"): 10, ("top", "low"): 10}) < 0.8 * compute_test_cost()


def test_small_rules_have_exact_coverage_on_large_dataset():
    X, _, y = make_two_target_dataset(80_000)
    model = clearwood.C45Classifier(rules=True).fit(X, y)
    rules = model.to_rules()[:-1].nsmallest(25, "rows")
    assert rules.rows.min() < 100
    assert [compute_coverage(X, tests).sum() for tests in rules.tests] == list(rules.rows)


def test_rules_are_extracted_from_very_deep_tree():
    X = pd.DataFrame({"x": np.arange(6000.0)})
    y = X.x // 6 % 2
    model = clearwood.CARTClassifier(rules=True, prune="none").fit(X, y)
    assert model.score(X, y) > 0.99


def test_single_leaf_gives_only_default_rule(command, write):
    data = write(["x,y", "1,a", "2,a", "3,a"])
    command("train", data, "--target", "y", "--learner", "c45", "--rules", "-o", "model.json")
    (rule,) = json.loads(command("show", "model.json", "--json").stdout)
    assert (rule["conditions"], rule["prediction"], rule["rows"]) == ("otherwise", "a", 3)


@pytest.mark.parametrize(("target", "learner"), [("species", "c45"), ("species", "c50"), ("body_mass_g", "cart")])
def test_trace_accounts_for_final_rule_count(command, examples, target, learner):
    train_arguments = [
        "train",
        examples / "penguins.csv",
        "--target",
        target,
        "--learner",
        learner,
        "--rules",
        "--cv",
        "0",
    ]
    train_arguments += ["--prune", "none", "--max-depth", "5"]
    traced, untraced_output = command(*train_arguments, "--trace"), command(*train_arguments).stdout
    trace = (traced.stdout + traced.stderr).split("Extracting rules from the tree's paths")[1]
    assert "    drop " in trace
    initial_match = re.search(r"among (\d+) rules, starting with all", trace)
    rule_count = int(initial_match[1]) if initial_match else trace.count("  Start with ")
    rule_count += trace.count("\n  Add ") - trace.count("\n  Remove ")
    assert f": {rule_count} rules" in untraced_output
    assert traced.stdout.endswith(untraced_output)

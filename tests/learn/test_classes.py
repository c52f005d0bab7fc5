"""Task inference, classes and levels with no training rows, and class names in options."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.ensemble import BaggingClassifier

import clearwood
from clearwood import CARTClassifier, DataWarning

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning",
    "ignore:Dropped .* in which the target",
    'ignore:In column "city", .* unseen in training',
    "ignore:Ignored an entry of (class_weight|costs)",
)

ESTIMATORS = [
    *(estimator_class() for estimator_class in clearwood.all_estimators()),
    clearwood.CARTClassifier(rules=True),
    clearwood.C50Classifier(rules=True),
    clearwood.C50Classifier(trials=5),
]
CLASSIFIERS = [estimator for estimator in ESTIMATORS if is_classifier(estimator)]


def make_signal(row_count=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=row_count), "city": rng.choice(["Graz", "Oslo", "Pune"], row_count)})
    return X, np.where(X.x + 2 * (X.city == "Oslo") + rng.normal(size=row_count) > 1, "yes", "no")


@pytest.mark.parametrize(
    ("values", "flags", "task"),
    [
        ([1, 2, 3], [], "classification"),
        (range(10), [], "classification"),
        (range(1, 11), [], "classification"),
        (range(11), [], "regression"),
        (range(1, 12), [], "regression"),
        ([2, 3, 4], [], "regression"),
        ([0, 2, 3], [], "regression"),
        ([1, 2, 3, 2.5], [], "regression"),
        ([1, 2, 3], ["--learner", "m5"], "regression"),
        ([1, 2, 3], ["--task", "regression"], "regression"),
    ],
)
def test_up_to_10_consecutive_integers_are_classes(command, write, values, flags, task):
    data = write(["x,y", *(f"{value},{value}" for value in [*values] * 3)])
    summary = json.loads(command("train", data, "--target", "y", "--json", *flags).stdout)
    assert summary["task"] == task
    assert any("--task" in note for note in summary["notes"]) == (task == "classification")


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_declared_class_without_rows_does_not_change_predictions(estimator):
    X, y = make_signal()
    estimator = clone(estimator)
    if "costs" in estimator.get_params():
        estimator.set_params(costs={("yes", "no"): 5, ("no", "yes"): 3})
    expected = clone(estimator).fit(X, pd.Categorical(y, ordered=True))
    estimator.fit(X, pd.Categorical(y, ["maybe", "no", "unsure", "yes"], ordered=True))
    assert estimator.classes_.tolist() == ["maybe", "no", "unsure", "yes"]
    assert np.array_equal(estimator.predict(X), expected.predict(X))
    assert np.array_equal(estimator.predict_proba(X)[:, [1, 3]], expected.predict_proba(X))
    assert not estimator.predict_proba(X)[:, [0, 2]].any()


def test_declared_class_without_rows_does_not_change_scores(command, write):
    X, y = make_signal()
    results = []
    for classes in ("no,yes", "no,maybe,yes"):
        header = ["@relation r", "@attribute x numeric", f"@attribute y {{{classes}}}", "@data"]
        data = write([*header, *(f"{x},{label}" for x, label in zip(X.x, y, strict=True))], "data.arff")
        summary = command("train", data, "--target", "y", "--costs", "yes:no=5", "-o", "model.json", "--json").stdout
        scores = json.loads(command("evaluate", "model.json", data, "--json").stdout)
        results.append([json.loads(summary)["score"], *(scores[name] for name in ("cost", "gini_coefficient", "ks"))])
    assert results[0] == results[1]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_excluded_rows_do_not_contribute_levels(estimator, dtype):
    X, y = make_signal()
    y = pd.Series(y == "yes", dtype=float)
    weights = np.ones(len(X))
    X.loc[:9, "city"], y[:10] = "Lima", np.nan
    X.loc[10:19, "city"], y[10:20], weights[10:20] = "Bern", -1, 0
    X = X.astype({"city": dtype})
    expected = clone(estimator).fit(X[20:], y[20:])
    estimator = clone(estimator).fit(X, y, weights)
    assert np.array_equal(estimator.predict(X), expected.predict(X))
    if is_classifier(estimator):
        assert estimator.classes_.tolist() == [-1, 0, 1]
        assert np.array_equal(estimator.predict_proba(X)[:, 1:], expected.predict_proba(X))


def test_ordinal_level_of_weight_0_keeps_its_rank():
    X = pd.DataFrame({"size": pd.Categorical(["S", "M", "L", "XL"] * 20, ["S", "M", "L", "XL"], ordered=True)})
    y = np.array([0, 0, 1, 1] * 20)
    assert np.array_equal(CARTClassifier().fit(X, y, [0, 1, 1, 0] * 20).predict(X), y)


def test_bagging_scores_out_of_bag_rows_with_a_class_of_one_row():
    X, y = make_signal()
    y[0] = "odd"
    bagging = BaggingClassifier(CARTClassifier(), n_estimators=25, oob_score=True, random_state=0).fit(X[["x"]], y)
    assert bagging.oob_decision_function_.shape == (len(y), 3)
    assert bagging.oob_score_ > 0.6


@pytest.mark.parametrize("classes", [("no", "yes", "rare"), (0, 1, 2), ("grade 1", "grade 2", "grade 3")], ids=str)
def test_options_may_name_a_class_that_is_absent(classes):
    X, y = make_signal()
    first, second, absent = classes
    y = np.where(y == "yes", second, first)
    for name, entries, absent_entries in [
        ("class_weight", {first: 1, second: 4}, {absent: 9}),
        ("class_weight", {}, {absent: 9}),
        ("costs", {(second, first): 4}, {(absent, first): 9, (second, absent): 2}),
    ]:
        expected = CARTClassifier(**{name: entries or None}).fit(X, y)
        estimator = CARTClassifier(**{name: entries | absent_entries}).fit(X, y)
        assert np.array_equal(estimator.predict_proba(X), expected.predict_proba(X))
        assert np.array_equal(estimator.predict(X), expected.predict(X))


@pytest.mark.parametrize(("dtype", "keys"), [(bool, (0, 1)), (int, (False, True))])
def test_boolean_and_integer_class_keys_are_equivalent(dtype, keys):
    X, y = make_signal()
    expected = CARTClassifier(class_weight={"yes": 4}, costs={("no", "yes"): 2}).fit(X, y)
    estimator = CARTClassifier(class_weight={keys[1]: 4}, costs={keys: 2}).fit(X, (y == "yes").astype(dtype))
    assert np.array_equal(estimator.predict_proba(X), expected.predict_proba(X))
    assert np.array_equal(estimator.predict(X), expected.predict(X) == "yes")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_weight": {"yess": 2}}, 'did you mean "yes"'),
        ({"costs": {("yess", "no"): 2, ("no", "yes"): 3}}, 'did you mean "yes"'),
        ({"class_weight": {1: 2}}, 'choose from "no", "yes"'),
    ],
)
def test_mistaken_class_name_is_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier(**options).fit(*make_signal())


def test_unknown_class_name_warns_if_a_class_is_omitted():
    with pytest.warns(DataWarning, match='no class "fraud"'):
        CARTClassifier(class_weight={"fraud": 2}).fit(*make_signal())

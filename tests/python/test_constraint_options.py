"""The parsing, defaults, persistence and errors of `features`, `pos_label` and the constraints."""

import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

import clearwood
from clearwood import CARTClassifier, CARTRegressor, CHAIDClassifier, M5Regressor

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning",
    'ignore:Dropped column "Id"',
    "ignore:X and y both have the column",
    "ignore:Skipped .* min_events_leaf",
)

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "Id": range(300),
        "debt": RNG.integers(100, size=300),
        "age": RNG.integers(20, 70, size=300),
        "city": RNG.choice(["Graz", "Oslo"], 300),
    }
)
is_event = (X.debt + RNG.normal(0, 15, 300) > 75).to_numpy()
y = pd.Series(np.where(is_event, "bad", "good"), name="y")
numbers = X[["debt", "age"]]


@pytest.fixture
def reload(tmp_path):
    def save_and_load(estimator):
        estimator.save(tmp_path / "model.json")
        return clearwood.load(tmp_path / "model.json")

    return save_and_load


def fit_probabilities(labels=y, inputs=numbers, **options):
    return CARTClassifier(prune="none", max_depth=3, **options).fit(inputs, labels).predict_proba(inputs)


@pytest.mark.parametrize(
    "estimator",
    [
        CARTClassifier(features=["debt", "age"], monotonic_cst={"debt": -1, "age": 0}, min_events_leaf=5),
        CARTRegressor(monotonic_cst={"debt": 1}, min_impurity_decrease=0.001),
        CHAIDClassifier(pos_label="bad", min_events_leaf=5, max_leaf_nodes=3),
        M5Regressor(max_terms=1, max_leaf_nodes=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_options_are_loaded_as_given(estimator, reload):
    estimator = clone(estimator).fit(X, y if is_classifier(estimator) else is_event * 1.5)
    assert reload(estimator).get_params() == estimator.get_params()


@pytest.mark.parametrize("monotonic_cst", [[-1, 0], np.array([-1.0, 0.0]), {0: -1}, {"x0": np.int8(-1)}])
def test_monotonic_cst_accepts_arrays_and_indices(monotonic_cst):
    expected = fit_probabilities(monotonic_cst={"debt": -1})
    assert not np.array_equal(expected, fit_probabilities())
    assert np.array_equal(fit_probabilities(inputs=numbers.to_numpy(), monotonic_cst=monotonic_cst), expected)


def test_monotonic_cst_array_counts_the_group_column(reload):
    estimator = CARTClassifier(monotonic_cst=[0, -1, 0, 0]).fit(X, y, groups="Id")
    assert reload(estimator).monotonic_cst == {"debt": -1}


@pytest.mark.parametrize(
    "labels",
    [y, pd.Categorical(y, ["good", "absent", "bad"], ordered=True), np.where(is_event, 9, 10), ~is_event],
    ids=["strings", "declared", "integers", "booleans"],
)
@pytest.mark.parametrize("min_events_leaf", [None, 4])
def test_defaults_are_the_second_class_for_monotonic_cst_and_the_rarest_for_events(labels, min_events_leaf):
    """The rarest class sorts first, so the two defaults differ."""
    expected = fit_probabilities(pos_label="bad", monotonic_cst={"debt": 1}, min_events_leaf=min_events_leaf)
    actual = fit_probabilities(labels, monotonic_cst={"debt": -1}, min_events_leaf=min_events_leaf)
    assert np.allclose(actual[:, -2:], expected)
    assert len(np.unique(expected[:, 0])) > 2


@pytest.mark.parametrize(
    ("rare", "common", "pos_label"),
    [
        ("a", "b", "b"),
        (0, 7, 7.0),
        (False, True, 1),
        (0, 1, np.True_),
        (date(2020, 1, 1), date(2021, 1, 1), date(2021, 1, 1)),
        (np.datetime64("2020-01-01", "s"), np.datetime64("2021-01-01", "s"), pd.Timestamp("2021-01-01")),
        (Decimal("0.5"), Decimal("1.50"), Decimal("1.5")),
    ],
)
def test_pos_label_matches_by_value_and_is_the_default_of_evaluate(rare, common, pos_label, reload):
    labels = np.where(is_event, rare, common)
    estimator = reload(CARTClassifier(pos_label=pos_label, max_depth=1).fit(numbers, labels))
    assert estimator.pos_label == common
    assert str(estimator.evaluate(numbers, labels)) == str(estimator.evaluate(numbers, labels, positive=common))
    assert str(estimator.evaluate(numbers, labels)) != str(estimator.evaluate(numbers, labels, positive=rare))


def test_features_equals_dropping_the_other_columns(estimator_class):
    labels = y if is_classifier(estimator_class()) else X.debt * 1.5
    estimator = estimator_class(features=["age", 1]).fit(X, labels)
    assert estimator.to_text() == estimator_class().fit(numbers, labels).to_text()
    assert estimator.n_features_in_ == 4
    assert np.array_equal(estimator.predict(X), estimator.predict(numbers))


def test_features_keeps_a_listed_identifier():
    assert CARTClassifier(features=["Id"]).fit(X, X.Id > 100).score(X, X.Id > 100) == 1


def test_compare_and_splits_apply_the_options():
    assert clearwood.splits(X, y, features=["age"]).columns.index.tolist() == ["age"]
    comparison = clearwood.compare(X, y, cv=2, features=["debt", "city"], min_events_leaf=5)
    assert sorted(comparison.table.index) == ["cart", "chaid", "lookahead"]
    assert comparison.model.features == ["debt", "city"]


def test_pickle_without_the_added_parameters_has_their_defaults(estimator_class):
    estimator = estimator_class.__new__(estimator_class)
    added_names = {"features", "pos_label", "max_leaf_nodes", "monotonic_cst", "min_events_leaf", "max_terms"}
    state = estimator_class().__getstate__()
    estimator.__setstate__({name: state[name] for name in state.keys() - added_names - {"min_impurity_decrease"}})
    assert vars(estimator) == vars(estimator_class())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["dept"]}, 'features: .* no column "dept"; did you mean "debt"'),
        ({"features": []}, "features is empty"),
        ({"features": ["y"]}, 'features: column "y" is the target'),
        ({"monotonic_cst": {"dept": 1}}, 'monotonic_cst: "dept" is not an input column; did you mean "debt"'),
        ({"monotonic_cst": {"Id": 1}}, 'monotonic_cst: column "Id" is dropped .* keep_ids'),
        ({"monotonic_cst": {"age": 1}, "features": ["debt"]}, 'monotonic_cst: "age" is not in features'),
        ({"monotonic_cst": {"city": 1}}, 'monotonic_cst: column "city" is categorical'),
        ({"monotonic_cst": {"age": 0.5}}, "monotonic_cst must be 1, -1 or 0"),
        ({"monotonic_cst": [1, 0]}, "monotonic_cst must .* each of the 4 columns"),
        ({"monotonic_cst": {"age": 1}, "rules": True}, "monotonic_cst cannot be guaranteed with rules"),
        ({"monotonic_cst": {"age": 1}, "missing": "surrogate"}, 'monotonic_cst cannot .* missing="surrogate"'),
        ({"monotonic_cst": {"age": 1}, "missing": "fractional"}, 'monotonic_cst cannot .* missing="fractional"'),
        ({"min_events_leaf": 5, "rules": True}, "min_events_leaf cannot be guaranteed with rules"),
        ({"min_events_leaf": 200}, f'min_events_leaf is 200, .* "bad" has a total weight of only {is_event.sum()}'),
        ({"pos_label": "god"}, 'pos_label: there is no class "god"'),
        ({"pos_label": ""}, "pos_label must be a class"),
    ],
)
def test_invalid_option_is_rejected_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier(**options).fit(X, y)


@pytest.mark.parametrize(
    ("labels", "pos_label", "message"),
    [
        (X.age % 3, None, "monotonic_cst requires regression or two classes"),
        (np.where(is_event, "10", "9"), None, "monotonic_cst requires pos_label"),
        (pd.Categorical(y, ["bad", "good", "absent"], ordered=True), "absent", 'pos_label: class "absent" has no'),
    ],
)
def test_monotonic_cst_rejects_unsuitable_classes(labels, pos_label, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier(monotonic_cst={"debt": 1}, pos_label=pos_label).fit(numbers, labels)


def test_command_saves_the_same_model_as_python(command, tmp_path):
    numbers.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    flags = ["--monotonic-cst", "debt=+1,age=-1", "--positive", "bad", "--min-events-leaf", 3, "--features", "debt,age"]
    actual = command("train", "data.csv", "-t", "y", *flags, "-o", "-").stdout
    options = {"monotonic_cst": [1, -1], "pos_label": "bad", "min_events_leaf": 3, "features": numbers.columns}
    CARTClassifier(**options).fit(numbers, y).save(tmp_path / "expected.json")
    assert actual == (tmp_path / "expected.json").read_text()


@pytest.mark.parametrize(
    "flags", [["--group", "Id"], ["--time-column", "Id"], ["--time-column", "none"], ["--weight", "age"]]
)
def test_command_reads_only_the_columns_that_it_needs(command, tmp_path, flags):
    X.assign(y=y, dose=["about 3", *range(299)]).to_csv(tmp_path / "data.csv", index=False)
    assert "about 3" in command("train", "data.csv", "-t", "y", *flags, status=1).stderr
    model = json.loads(command("train", "data.csv", "-t", "y", "--features", "debt", *flags, "-o", "-").stdout)
    assert [column["name"] for column in model["inputs"]] == ["debt"]

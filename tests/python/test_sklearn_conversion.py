"""Conversions from and to scikit-learn keep the predictions, on and beside each threshold and for missing values."""

import pickle
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, export_text

import clearwood

NAMES = ["small", "count", "large", "sparse"]


@pytest.fixture
def data():
    generator = np.random.default_rng(0)
    normal = generator.normal(size=(400, 4))
    y = normal.sum(axis=1) + generator.normal(size=400)
    X = pd.DataFrame(normal * [1e-3, 3, 1e9, 1], columns=NAMES).round({"count": 0, "sparse": 1})
    X.loc[generator.random(400) < 0.2, "count"] = np.nan
    X.loc[y > 2.5, "sparse"] = np.nan  # Gives a split that only separates the missing values.
    return X, y


def make_classes(y):
    return np.array(["b", "c", "a"])[np.digitize(y, [-1, 2.5])]


def make_float32_boundary_rows(tree, X):
    """For each split: a row that reaches it, with NaN and with each value near a float32 rounding boundary."""
    paths, rows = tree.decision_path(X).tocsc(), []
    for node in np.flatnonzero(tree.tree_.feature >= 0):
        threshold = tree.tree_.threshold[node] if np.isfinite(tree.tree_.threshold[node]) else 0.0
        single = np.float32(threshold)
        singles = np.float64(
            [np.nextafter(single, np.float32(-np.inf)), single, np.nextafter(single, np.float32(np.inf))]
        )
        centers = np.array([threshold, *singles, *(singles[1:] + singles[:-1]) / 2])
        for value in [*centers, *np.nextafter(centers, -np.inf), *np.nextafter(centers, np.inf), np.nan]:
            rows.append(X.to_numpy()[paths[:, node].indices[0]].copy())
            rows[-1][tree.tree_.feature[node]] = value
    return pd.DataFrame(rows, columns=X.columns)


def predict_in_sql(model, X):
    with sqlite3.connect(":memory:") as connection:
        X.to_sql("data", connection, index=False)
        yield [row[0] for row in connection.execute(model.export("sql", dialect="sqlite"))]
    yield [
        row[0] for row in duckdb.connect().register("data", X).execute(model.export("sql", dialect="duckdb")).fetchall()
    ]


@pytest.mark.parametrize(
    "tree",
    [
        DecisionTreeClassifier(max_depth=6),
        DecisionTreeClassifier(max_leaf_nodes=20, criterion="entropy", class_weight="balanced"),
        ExtraTreeClassifier(max_depth=5),
        DecisionTreeRegressor(max_depth=5),
        DecisionTreeRegressor(min_impurity_decrease=1e9),
    ],
    ids=repr,
)
def test_converted_tree_and_its_sql_predict_as_scikit_learn(tree, data, tmp_path):
    X, y = data
    is_classifier = isinstance(tree, DecisionTreeClassifier)
    tree.set_params(random_state=0).fit(X, make_classes(y) if is_classifier else y)
    rows = pd.concat([X, make_float32_boundary_rows(tree, X)]) if tree.get_depth() else X
    clearwood.from_sklearn(tree).save(tmp_path / "model.json")
    model = clearwood.load(tmp_path / "model.json")
    for predictions in (model.predict(rows), model.to_sklearn().predict(rows), *predict_in_sql(model, rows)):
        assert_array_equal(predictions, tree.predict(rows))
    if is_classifier:
        assert_array_equal(model.predict_proba(rows), tree.predict_proba(rows))
    assert_allclose(model.feature_importances_, tree.feature_importances_, atol=1e-12)


def test_converted_tree_is_refitted_edited_and_reported(data):
    X, y = data[0], pd.Series(make_classes(data[1]))
    tree = DecisionTreeClassifier(max_depth=2, class_weight={"a": 3}, random_state=0).fit(X.to_numpy(), y)
    model = clearwood.from_sklearn(tree, feature_names=NAMES, target_name="grade")
    assert_allclose(model.refit(X, y).predict_proba(X), tree.predict_proba(X.to_numpy()))
    assert "grade" in model.report(X, y)
    editor = model.edit(X, y)
    editor.split_node(int(np.bincount(model.apply(X)).argmax()), "small")
    assert editor.to_estimator().get_depth() == 3


@pytest.mark.parametrize("labels", [[False, True], [10, 9], [2.0, -1.0], ["2", "10"]])
def test_labels_keep_their_type_and_near_ties_their_class(labels):
    y = np.sort(labels)[[0, 1, 1]]
    tree = DecisionTreeClassifier().fit([[0]] * 3, y, sample_weight=[0.3, 0.1, 0.2])
    model = pickle.loads(pickle.dumps(clearwood.from_sklearn(tree)))
    assert_array_equal(model.predict([[0]]), tree.predict([[0]]), strict=True)
    assert not hasattr(model, "feature_names_in_")


def test_unsupported_estimator_or_feature_names_are_rejected():
    with pytest.raises(TypeError, match="not RandomForestClassifier"):
        clearwood.from_sklearn(RandomForestClassifier())
    with pytest.raises(NotFittedError):
        clearwood.from_sklearn(DecisionTreeClassifier())
    with pytest.raises(ValueError, match="2 outputs, expected 1"):
        clearwood.from_sklearn(DecisionTreeRegressor().fit([[0], [1]], [[0, 1], [1, 0]]))
    with pytest.raises(ValueError, match="feature_names has length 2, expected 1"):
        clearwood.from_sklearn(DecisionTreeRegressor().fit([[0], [1]], [0, 1]), feature_names=["a", "b"])


@pytest.mark.parametrize(
    "model",
    [
        clearwood.CARTClassifier(prune="none", max_depth=5),
        clearwood.CARTRegressor(),
        clearwood.M5Regressor(leaf_model="mean"),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:scikit-learn rounds to float32")
def test_exported_tree_has_the_same_nodes_and_predictions(model, data):
    X, y = data
    X = X.assign(is_high=y > 0)
    is_classifier = hasattr(model, "predict_proba")
    model.fit(X, pd.Categorical(make_classes(y), ["c", "b", "a"], ordered=True) if is_classifier else y)
    tree = pickle.loads(pickle.dumps(model.to_sklearn()))
    assert "is_high" in export_text(tree, feature_names=tree.feature_names_in_)
    rows = [X, X.assign(small=np.nan)]
    for node in np.flatnonzero((model.tree_.feature >= 0) & np.isfinite(model.tree_.threshold)):
        threshold, name = model.tree_.threshold[node], X.columns[model.tree_.feature[node]]
        values = threshold + np.array([-1, 0, 1]) * max(abs(threshold), 1e-9) * 2**-22
        rows += [X[:20].assign(**{name: value}) for value in values]
    rows = pd.concat(rows)
    assert_array_equal(tree.apply(rows), model.apply(rows))
    assert_array_equal(tree.predict(rows), model.predict(rows))
    assert (tree.decision_path(rows) != model.decision_path(rows)).nnz == 0
    if is_classifier:
        assert_allclose(tree.predict_proba(rows), model.predict_proba(rows), rtol=1e-15)


@pytest.mark.parametrize("model", [clearwood.C45Classifier(), clearwood.CARTClassifier(missing="surrogate")], ids=repr)
def test_ignore_missing_converts_a_tree_for_complete_rows(model, penguins):
    X = penguins.select_dtypes("number")
    with pytest.raises(ValueError, match="pass ignore_missing=True"):
        model.fit(X, penguins["species"]).to_sklearn()
    assert_array_equal(model.to_sklearn(ignore_missing=True).predict(X.dropna()), model.predict(X.dropna()))


def test_value_on_a_short_threshold_goes_left():
    model = clearwood.CARTClassifier().fit([[4.7], [4.9]], [0, 1])
    assert (model.tree_.threshold[0], model.to_sklearn().predict([[4.8]])[0]) == (4.8, 0)


def test_adjacent_float32_values_stay_apart():
    X = (np.float32(1) + np.arange(8, dtype=np.float32) * np.finfo(np.float32).eps).reshape(-1, 1)
    y = np.arange(8) % 2
    assert_array_equal(clearwood.CARTClassifier().fit(X, y).to_sklearn().predict(X), y)


STEPS = np.arange(60.0)


@pytest.mark.parametrize(
    ("model", "x", "reason"),
    [
        (clearwood.ID3Classifier(), STEPS, "node 0 has 10 branches"),
        (clearwood.CARTClassifier(), np.repeat(list("abc"), 20), 'the categorical column "x"'),
        (clearwood.CARTClassifier(prune="none"), pd.to_datetime(STEPS, unit="D"), 'the date column "x"'),
        (clearwood.C45Classifier(), STEPS, "routes a missing value to both branches"),
        (clearwood.M5Regressor(), STEPS, "linear equation"),
        (clearwood.CARTClassifier(max_depth=0, costs={(1, 0): 9}), STEPS, "because of costs"),
        (clearwood.CARTClassifier(max_depth=0, threshold=0.1), STEPS, "because of threshold"),
        (clearwood.CARTClassifier(na_values={"x": [-9, 99]}), STEPS, 'in column "x" as missing'),
        (clearwood.CARTClassifier(), STEPS * 1e300, "outside the range of float32"),
        (clearwood.CARTClassifier(), 1 + STEPS * 1e-12, "equal in float32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inexpressible_tree_is_rejected_with_the_reason(model, x, reason):
    model.fit(pd.DataFrame({"x": x}), STEPS if isinstance(model, clearwood.M5Regressor) else (STEPS // 20 == 1) * 1)
    with pytest.raises(ValueError, match=f"scikit-learn cannot express this tree: .*{reason}"):
        model.to_sklearn()


def test_threshold_between_merged_integers_gives_a_warning():
    model = clearwood.CARTClassifier().fit(STEPS.reshape(-1, 1) + 2e9, STEPS > 30)
    with pytest.warns(clearwood.DataWarning, match="rounds to float32, so node 0"):
        model.to_sklearn()

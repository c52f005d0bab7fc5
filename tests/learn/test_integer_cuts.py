import json

import numpy as np
import pandas as pd
import pytest
from model.generated import iterate_json_objects
from sklearn.base import clone

import clearwood


def make_churn_dataset():
    rng = np.random.default_rng(0)
    tenure = rng.integers(-3, 6, 600)
    X = pd.DataFrame({"tenure": tenure, "calls": (tenure + rng.integers(0, 4, 600)).astype(float)})
    y = (tenure <= 1) ^ (X["calls"] > 5) ^ (rng.random(600) < 0.1)
    return X.assign(calls=X["calls"].mask(rng.random(600) < 0.1)), y.astype(int).rename("churn")


def read_cuts(model, path):
    model.save(path)
    return [
        cut
        for element in iterate_json_objects(json.loads(path.read_text())["members"])
        for cut in [*element.get("cuts", []), *(element[key] for key in ("above", "at_most") if key in element)]
    ]


@pytest.mark.parametrize(
    "estimator",
    [
        clearwood.CARTClassifier(missing="surrogate"),
        clearwood.CARTClassifier(rules=True),
        clearwood.C45Classifier(),
        clearwood.C50Classifier(trials=3),
        clearwood.ID3Classifier(),
        clearwood.CHAIDClassifier(),
        clearwood.PRISMClassifier(),
        clearwood.M5Regressor(leaf_model="mean"),
        clearwood.LookaheadTreeClassifier(max_leaf_nodes=4),
    ],
    ids=repr,
)
def test_integer_columns_have_integer_cuts_and_the_same_training_predictions(estimator, tmp_path):
    X, y = make_churn_dataset()
    model = clone(estimator).fit(X, y)
    cuts = read_cuts(model, tmp_path / "model.json")
    assert cuts and all(cut == int(cut) for cut in cuts)
    np.testing.assert_array_equal(model.predict(X), clone(estimator).fit(X + 0.25, y).predict(X + 0.25))


def test_one_fractional_training_value_keeps_the_midpoint():
    X, y = pd.DataFrame({"tenure": [0, 1, 2, 3, 7.5]}), [0, 0, 1, 1, 1]
    assert "tenure ≤ 1.5" in str(clearwood.CARTClassifier().fit(X, y).to_text())
    model = clearwood.CARTClassifier().fit(X, y, sample_weight=[1, 1, 1, 1, 0])
    assert model.predict(pd.DataFrame({"tenure": [1, 1.2]})).tolist() == [0, 1]


def test_editor_finds_integer_cuts_and_keeps_a_given_one(tmp_path):
    X, y = make_churn_dataset()
    editor = clearwood.CARTClassifier(max_depth=0, missing="surrogate").fit(X, y).edit(X, y)
    editor.split_node(0, "tenure")
    assert all(cut == int(cut) for cut in read_cuts(editor.to_estimator(), tmp_path / "model.json"))
    editor.set_threshold(0, 2.5)
    assert 2.5 in read_cuts(editor.to_estimator(), tmp_path / "model.json")

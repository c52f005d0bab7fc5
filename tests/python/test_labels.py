"""The dtype, order and names of class labels."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from clearwood import CARTClassifier, DataWarning


@pytest.mark.parametrize(
    "y",
    [
        np.array([10, -2, 3], dtype=np.int8),
        np.array([2**63 + 1, 2**63 + 2, 5], dtype=np.uint64),
        np.array([1.0, 1e20, 3.0], dtype=np.float32),
        np.array([True, False, True]),
        np.array(["b", "10", "2"]),
        np.array([b"b", b"a", b"c"]),
        np.array([10, 2, 3], dtype=object),
        pd.Series([10, 2, 3], dtype="Int32"),
        pd.Series(["low", "high", "mid"], dtype=pd.CategoricalDtype(["low", "mid", "high"], ordered=True)),
        pd.Series([10, 2, 3], dtype="category"),
        pl.Series(["b", "a", "c"]),
    ],
)
def test_predictions_preserve_label_dtype_and_classes_are_sorted(y):
    X = [[0], [1], [2]]
    estimator = CARTClassifier().fit(X, y)
    labels = np.asarray(y)
    assert estimator.predict(X).dtype == labels.dtype
    assert estimator.predict(X).tolist() == labels.tolist()
    assert estimator.classes_.tolist() == sorted(set(labels.tolist()))
    assert estimator.classes_[estimator.predict_proba(X).argmax(axis=1)].tolist() == labels.tolist()


@pytest.mark.parametrize("labels", [[0, 1, 2], [False, True], [0.0, 1.0], np.uint8([0, 1]), [1, 2], [0, 2], ["0", "1"]])
def test_predictions_of_many_rows_preserve_labels(labels):
    X = np.arange(3000).reshape(-1, 1) % len(labels)
    y = np.asarray(labels)[X[:, 0]]
    np.testing.assert_array_equal(CARTClassifier().fit(X, y).predict(X), y, strict=True)


@pytest.mark.parametrize("y", [["a", np.nan, "b"], [1, np.nan, 2], pd.array([True, None, False])])
def test_missing_label_is_not_a_class(y):
    with pytest.warns(DataWarning, match="1 row"):
        assert len(CARTClassifier().fit([[0], [1], [2]], y).classes_) == 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numeric_class_names_use_fixed_notation(python_command, dtype, tmp_path):
    y = np.array([100000, 0.0001, 2500000] * 4, dtype=dtype)
    pd.DataFrame({"x": [1, 2, 3] * 4, "y": y}).to_parquet(tmp_path / "data.parquet")
    python_command("train", "data.parquet", "-t", "y", "--task", "classification", "-o", "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["target"]["levels"] == ["0.0001", "100000", "2500000"]


def test_interval_labels_are_scored():
    x = np.arange(40)
    y = pd.Series(pd.cut(x, [-1, 9, 39]))
    assert CARTClassifier().fit(x[:, None], y).score(x[::-1, None], y) == 0.5


def test_fractional_labels_are_exported_as_strings():
    estimator = CARTClassifier().fit([[0], [1]], pd.Categorical([0.5, 2.0]))
    assert 'CLASSES = ["0.5", "2"]' in estimator.export("python")

"""A loaded or unpickled estimator must be indistinguishable from the fitted one."""

import datetime
import json
import pickle
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import is_classifier

import clearwood
from clearwood import CARTClassifier

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning",
    'ignore:Dropped column "(id|x0)"',
    "ignore:Dropped .* in which the target",
    "ignore:Ignored an entry of class_weight",
)

ROW_COUNT = 60
RNG = np.random.default_rng(0)
CLASS_INDICES = RNG.permutation(ROW_COUNT) % 3
MATRIX = RNG.normal(size=(ROW_COUNT, 3)) + np.outer(CLASS_INDICES, [3, 1, 0])
FRAME = pd.DataFrame(
    {
        "id": [f"u{row}" for row in range(ROW_COUNT)],
        "dose": np.where(RNG.random(ROW_COUNT) < 0.1, np.nan, MATRIX[:, 0]),
        "port": np.array([" N", "S", "é"])[(CLASS_INDICES + (RNG.random(ROW_COUNT) < 0.2)) % 3],
        "size": pd.Categorical.from_codes(RNG.integers(0, 3, ROW_COUNT), ["S", "M", "L"], ordered=True),
        "paid": MATRIX[:, 1] > 1,
        "day": pd.Timestamp("2031-01-01") + pd.to_timedelta(RNG.integers(0, 9, ROW_COUNT), "D"),
    }
)
INPUTS = {
    "array": MATRIX,
    "array with an identifier": FRAME[["id", "dose", "port"]].to_numpy(),
    "frame with an identifier": FRAME,
    "frame with the default names": pd.DataFrame(MATRIX).add_prefix("x"),
    "frame with integer labels": pd.DataFrame(MATRIX, columns=[10, 20, 30]),
    "polars": pl.DataFrame(MATRIX, schema=["a", "b", "c"]),
}
LABELS = {
    "digit strings": np.array(["1", "2", "10"], dtype=object),
    "wide unicode": np.array([1, 2, 10]).astype(str),
    "boolean strings": np.array(["true", "false", "true"], dtype=object),
    "bytes": np.array([b"b", b"a", b"10"]),
    "bool": np.array([True, False, True]),
    "int8": np.array([10, -2, 3], dtype=np.int8),
    "int64": np.array([2**53 + 1, 2**53, 3]),
    "uint64": np.array([2**63 + 1, 2**63 + 2, 5], dtype=np.uint64),
    "float32": np.array([1, 1e20, 3], dtype=np.float32),
    "float64": np.array([10.0, 2.0, np.nan]),
    "integer objects": np.array([10, 2, None]),
    "boolean objects": np.array([True, False, None]),
    "decimals": np.array([Decimal("1.50"), Decimal(2), Decimal(10)]),
    "dates": np.array([datetime.date(2031, 2, day) for day in (9, 1, 27)]),
    "datetime64": np.array(["2031-02-09", "2031-02-01", "2031-02-27"], dtype="M8[ns]"),
    "zoned timestamps": pd.date_range("2031-02-01", periods=3, tz="UTC").array,
    "nullable": pd.array([10, 2, None], dtype="Int32"),
    "ordinal": pd.Categorical(["2", "10", "1"], ["2", "unused", "10", "1"], ordered=True),
    "fractional categories": pd.Categorical([0.5, 10.0, 2.5]),
    "intervals": pd.cut([1, 5, 20], [0, 2.5, 10, np.inf]),
}


def describe_array(array):
    return array.dtype, array.tolist()


def describe_estimator(estimator, X, y):
    """Returns everything that a caller can observe of a fitted estimator, apart from its training diagnostics."""
    description = {
        "type": type(estimator),
        "parameters": estimator.get_params(),
        "n_features_in_": estimator.n_features_in_,
        "text": estimator.to_text(),
        "score": estimator.evaluate(X, y).text,
    }
    for name in ("classes_", "feature_names_in_", "feature_importances_"):
        if hasattr(estimator, name):
            description[name] = describe_array(getattr(estimator, name))
    for method in ("predict", "predict_proba", "apply"):
        if hasattr(estimator, method):
            description[method] = describe_array(getattr(estimator, method)(X))
    for format in ("sql", "python", "c", "pmml", "onnx", "dot"):
        with suppress(ValueError):  # A format that cannot express the model is omitted.
            description[format] = estimator.export(format)
    return description


def assert_round_trips(estimator, X, y, path):
    expected = describe_estimator(estimator.fit(X, y), X, y)
    estimator.save(path)
    content = path.read_bytes()
    for restored in (clearwood.load(path), pickle.loads(pickle.dumps(estimator))):
        assert describe_estimator(restored, X, y) == expected
        restored.save(path)
        assert path.read_bytes() == content


def test_every_learner_round_trips_for_each_input_type(estimator_class, tmp_path):
    label_names = np.random.default_rng(list(estimator_class.__name__.encode())).choice(list(LABELS), len(INPUTS))
    for X, label_name in zip(INPUTS.values(), label_names, strict=True):
        estimator = estimator_class(max_depth=3)
        y = LABELS[label_name][CLASS_INDICES] if is_classifier(estimator) else MATRIX.sum(axis=1)
        assert_round_trips(estimator, X, y, tmp_path / "model.json")
        assert estimator.n_features_in_ == X.shape[1]


@pytest.mark.parametrize("label_name", LABELS)
def test_labels_and_class_keys_round_trip(label_name, tmp_path):
    labels = LABELS[label_name]
    first, second = np.asarray(labels[:2])
    estimator = CARTClassifier(prune="none", class_weight={first: 2}, costs={(first, second): 3})
    assert_round_trips(estimator, MATRIX, labels[CLASS_INDICES], tmp_path / "model.json")
    assert estimator.classes_.dtype == np.asarray(labels[:2]).dtype


@pytest.mark.parametrize(
    ("labels", "class_weight"), [([True, False], {1: 3}), ([1, 2], {1: 3, 7: 2}), (["1", "2"], {"7": 2})]
)
def test_class_key_of_another_type_or_absent_class_round_trips(labels, class_weight, tmp_path):
    assert_round_trips(CARTClassifier(class_weight=class_weight), [[0], [1]], labels, tmp_path / "model.json")


def test_unsupported_label_type_survives_pickling_and_loads_as_strings(tmp_path):
    y = pd.Series(pd.period_range("2031-01", periods=2, freq="M"))
    estimator = CARTClassifier().fit([[0], [1]], y)
    estimator.save(tmp_path / "model.json")
    assert pickle.loads(pickle.dumps(estimator)).classes_.tolist() == y.tolist()
    assert clearwood.load(tmp_path / "model.json").classes_.tolist() == ["2031-01", "2031-02"]


def test_command_records_dropped_identifier_in_input_width(command, tmp_path):
    FRAME[["id", "dose"]].assign(y=CLASS_INDICES).to_csv(tmp_path / "data.csv", index=False)
    command("train", "data.csv", "--target", "y", "-o", "model.json")
    estimator = clearwood.load(tmp_path / "model.json")
    assert estimator.feature_names_in_.tolist() == ["id", "dose"]
    assert estimator.feature_importances_.tolist() == [0, 1]
    assert estimator.predict([["u0", 6.0]]).tolist() == [2]
    with pytest.raises(ValueError, match="expecting 2 features"):
        estimator.predict([[6.0]])


def test_version_1_pickle_moves_its_state_into_the_model(tmp_path):
    fixture = pickle.loads((Path(__file__).parents[1] / "model/version_1/cart.pickle").read_bytes())
    assert "_names" not in vars(fixture)
    names = ["id", *fixture.feature_names_in_]
    state = vars(fixture) | {"_names": names, "n_features_in_": len(names), "_labels": fixture.classes_.astype("U9")}
    estimator = CARTClassifier.__new__(CARTClassifier)
    estimator.__setstate__(state)
    estimator.save(tmp_path / "model.json")
    loaded = clearwood.load(tmp_path / "model.json")
    assert (loaded.n_features_in_, loaded.classes_.dtype) == (len(names), "U9")
    assert not hasattr(loaded, "feature_names_in_")


@pytest.mark.parametrize(
    ("key", "value"),
    [("feature_names", ["x1", "x0"]), ("feature_names", ["x0", "x1", "x0"]), ("label_type", "int8")],
)
def test_inconsistent_metadata_is_rejected(key, value, tmp_path):
    path = tmp_path / "model.json"
    CARTClassifier().fit([[0, 0], [1, 1]], ["a", "b"]).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    with pytest.raises(ValueError, match=key):
        clearwood.load(path)

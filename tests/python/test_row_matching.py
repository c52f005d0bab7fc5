"""Missing targets in `score`, pandas indexes, and class keys."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import clearwood
from clearwood import CARTClassifier, CARTRegressor

X = pd.DataFrame({"x": np.arange(8.0) // 2}, index=list("abcdefgh"))
y = pd.Series([0] * 4 + [1] * 4, X.index)
ONES = pd.Series(1, X.index)


@pytest.mark.parametrize(
    ("low", "high", "missing", "dtype"),
    [
        ("a", "b", None, "str"),
        ("a", "b", "", object),
        ("a", "b", None, "category"),
        (0, 1, np.nan, float),
        (0, 1, None, object),
        (0, 1, None, "Int64"),
        (False, True, None, object),
        (False, True, None, "boolean"),
    ],
)
@pytest.mark.filterwarnings("error::clearwood.DataWarning", "ignore:Dropped 1 row in which the target")
def test_accuracy_drops_rows_with_missing_target(low, high, missing, dtype):
    model = CARTClassifier().fit(X, pd.Series([missing] + [low] * 3 + [high] * 4, dtype=dtype))
    targets = pd.Series([missing, high, low, low, high, high, high, missing], dtype=dtype)
    assert model.score(X, targets) == model.score(X, targets.tolist()) == pytest.approx(5 / 6)
    assert model.score(X, targets, [9, 5, 1, 1, 1, 1, 1, np.nan]) == pytest.approx(0.5)


def test_r2_drops_rows_with_missing_target():
    model = CARTRegressor().fit(X, y)
    targets, weights = np.array([np.nan, 0, 0.5, 0, 1, 2, 1, 1]), np.arange(8)
    expected = r2_score(targets[1:], model.predict(X)[1:], sample_weight=weights[1:])
    assert model.score(X, targets, weights) == pytest.approx(expected)
    with pytest.raises(ValueError, match="y is missing in every row"):
        model.score(X, [np.nan] * 8)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        model.score(X, targets[1:])


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda model: model.fit(X, y[::-1]), "X and y"),
        (lambda model: model.fit(X, y, ONES[::-1]), "X and sample_weight"),
        (lambda model: model.fit(X.to_numpy(), y, ONES[::-1]), "y and sample_weight"),
        (lambda model: model.fit(X, y, groups=ONES[::-1]), "X and groups"),
        (lambda model: model.fit(X, y, X_val=X, y_val=y[::-1]), "X_val and y_val"),
        (lambda model: model.fit(X, y, X_val=X, y_val=y, sample_weight_val=ONES[::-1]), "X_val and sample_weight_val"),
        (lambda model: model.score(X, y[::-1]), "X and y"),
        (lambda model: model.evaluate(X, y, ONES[::-1]), "X and sample_weight"),
        (lambda model: model.report(X, y[::-1]), "X and y"),
        (lambda _: clearwood.compare(X, y[::-1]), "X and y"),
        (lambda _: clearwood.splits(X, y[::-1]), "X and y"),
    ],
)
def test_permuted_indexes_are_rejected(call, names):
    with pytest.raises(ValueError, match=f"indexes of {names} .* is 'a' and .* is 'h'"):
        call(CARTClassifier().fit(X, y))


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(8), pd.Index([0, 0, 1, 1, 2, 2, 3, None]), pd.MultiIndex.from_product([[1, 2], list("abcd")])],
)
def test_permutation_is_detected_for_any_index_type(index):
    with pytest.raises(ValueError, match="indexes of X and y"):
        CARTClassifier().fit(X.set_axis(index), y.set_axis(index)[::-1])


@pytest.mark.parametrize("index", [range(8), list("hgfedcbz"), pd.MultiIndex.from_product([[1, 2], list("abcd")])])
def test_unrelated_indexes_match_by_position(index):
    assert CARTClassifier().fit(X, y.set_axis(index)).score(X, y) == 1


@pytest.mark.parametrize("label_type", [bool, int, float, "boolean", "category"])
@pytest.mark.parametrize("key_type", [bool, int, float, np.bool_])
def test_class_keys_match_equal_labels(label_type, key_type):
    constant_inputs, labels = [[0]] * 4, pd.Series([False] * 3 + [True]).astype(label_type)
    common, rare = key_type(0), key_type(1)
    for options in ({"class_weight": {common: 1, rare: 4}}, {"costs": {(rare, common): 4}}):
        model = CARTClassifier(**options).fit(constant_inputs, labels)
        assert model.predict([[0]]) == [1]


@pytest.mark.parametrize(("label_type", "key"), [(bool, 0), (bool, 0.0), (int, False)])
def test_positive_class_matches_equal_label(label_type, key):
    labels = y.astype(label_type)
    model = CARTClassifier().fit(X, labels)
    assert model.evaluate(X, labels, positive=key).text == model.evaluate(X, labels, positive=label_type(0)).text

"""A training value takes the same branch as a float32 and as a float64."""

import numpy as np
import pytest
from sklearn.base import clone

import clearwood
from clearwood import C45Classifier, C50Classifier


def make_rounded_dataset(digit_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3)) * [1, 1, 30]
    y = (np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] / 30 + rng.normal(size=400) / 3 > 0).astype(int)
    return X.round(digit_count), y


@pytest.mark.parametrize("digit_count", [1, 3, 15])
@pytest.mark.parametrize("training_dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "model",
    [
        *(estimator_class() for estimator_class in clearwood.all_estimators()),
        C45Classifier(rules=True),
        C50Classifier(rules=True),
        C50Classifier(trials=3),
    ],
    ids=repr,
)
def test_precision_does_not_change_leaf_of_training_row(model, training_dtype, digit_count):
    X, y = make_rounded_dataset(digit_count)
    model = clone(model).set_params(n_jobs=1).fit(X.astype(training_dtype), y)
    for converted in (X.astype(np.float32), X.astype(np.float32).astype(np.float64)):
        np.testing.assert_array_equal(model.apply(converted), model.apply(X))
        np.testing.assert_allclose(model.predict(converted), model.predict(X), atol=1e-5)


@pytest.mark.parametrize("classifier_class", [C45Classifier, C50Classifier])
def test_precision_does_not_change_tree_on_decimal_values(classifier_class):
    X, y = make_rounded_dataset(1)
    model = classifier_class(n_jobs=1)
    assert model.fit(X.astype(np.float32), y).to_text() == model.fit(X, y).to_text()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(75, 80, "75"), (0.5, 0.9, "0.5"), (0.6, 1, "0.65"), (0.1, 0.15, "0.105"), (-0.6, 0, "-0.55"), (0.75, 1, "0.75")],
)
def test_c45_raises_only_inexact_threshold(low, high, expected, dtype):
    X = np.repeat([low, high], 10).astype(dtype)[:, None]
    assert C45Classifier().fit(X, np.repeat(["a", "b"], 10)).to_rules().conditions[0] == f"x0 ≤ {expected}"

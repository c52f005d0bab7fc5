"""On a large table CART ends a branch whose splits are within the noise, unless the table has interactions."""

import numpy as np
import pytest

from clearwood import CARTClassifier, CARTRegressor

ROW_COUNT = 20_000


def make_inputs(column_count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((ROW_COUNT, column_count)), rng


def count_grown_leaves(model):
    return model.pruning_table_.leaves.max()


@pytest.mark.parametrize(
    ("estimator", "make_target"),
    [
        (CARTClassifier, lambda x, rng: rng.random(len(x)) < 0.2 + 0.6 * (x > 0.5)),
        (CARTClassifier, lambda x, rng: rng.random(len(x)) < 0.003 + 0.05 * (x > 0.8)),
        (CARTRegressor, lambda x, rng: (x > 0.5) + rng.lognormal(size=len(x))),
    ],
    ids=["flipped", "rare event", "heavy tail"],
)
def test_noisy_table_gives_the_tree_of_full_growth_from_few_nodes(estimator, make_target):
    X, rng = make_inputs(5)
    y = make_target(X[:, 0], rng)
    default, full = estimator().fit(X, y), estimator(cv=10, min_samples_leaf=1).fit(X, y)
    assert default.n_leaves_ > 1
    assert default.to_text() == full.to_text()
    assert count_grown_leaves(default) < count_grown_leaves(full) / 5
    assert any("cv=10" in note for note in default.notes_)


def test_smooth_signal_has_the_loss_of_full_growth():
    def make_table(seed):
        X, rng = make_inputs(5, seed)
        return X, np.abs(4 * X[:, 0] - 2) - 4 * X[:, 1] + np.sin(8 * X[:, 2]) + rng.standard_normal(ROW_COUNT)

    (X, y), (X_test, y_test) = make_table(0), make_table(1)
    default, full = (np.mean((CARTRegressor(cv=cv).fit(X, y).predict(X_test) - y_test) ** 2) for cv in (None, 10))
    assert default < 1.005 * full


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("order", "cell_count", "column_count"), [(2, 2, 12), (3, 2, 8), (4, 2, 6), (2, 4, 6)])
def test_parity_without_main_effects_is_grown_in_full(order, cell_count, column_count, seed):
    X, rng = make_inputs(column_count, seed)
    y = (np.floor(cell_count * X[:, :order]).sum(axis=1) % 2 == 1) ^ (rng.random(ROW_COUNT) < 0.05)
    assert CARTClassifier().fit(X, y).to_text() == CARTClassifier(cv=10).fit(X, y).to_text()


def test_interaction_with_rare_indicators_is_grown_in_full():
    X, rng = make_inputs(6)
    levels = rng.integers(12, size=ROW_COUNT)
    y = (levels % 2 == 0) ^ (X[:, 0] > 0.5) ^ (rng.random(ROW_COUNT) < 0.05)
    X = np.column_stack([X, np.eye(12)[levels]])
    default, full = (CARTClassifier(cv=cv).fit(X, y) for cv in (None, 10))
    assert default.score(X, y) > 0.9
    assert default.to_text() == full.to_text()


@pytest.mark.parametrize("seed", range(3))
def test_rare_exceptions_to_a_noise_free_rule_give_the_tree_of_full_growth(seed):
    X, rng = make_inputs(8, seed)
    y = X[:, 0] > 0.6
    for _ in range(12):
        offsets = X[:, rng.choice(8, 3, replace=False)] - 0.9 * rng.random(3)
        y ^= ((offsets > 0) & (offsets < 0.09)).all(axis=1)
    assert CARTClassifier().fit(X, y).to_text() == CARTClassifier(cv=10).fit(X, y).to_text()


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_interaction_in_a_rare_event_is_grown_in_full(class_weight):
    X, rng = make_inputs(6)
    y = rng.random(ROW_COUNT) < 0.1 * ((X[:, 0] > 0.5) ^ (X[:, 1] > 0.5))
    default, full = (CARTClassifier(class_weight=class_weight, cv=cv).fit(X, y) for cv in (None, 10))
    assert default.n_leaves_ > 1
    assert default.to_text() == full.to_text()


@pytest.mark.parametrize(("estimator", "growth_rate"), [(CARTClassifier, 0), (CARTRegressor, 0), (CARTRegressor, 200)])
def test_alternating_targets_give_one_leaf_from_a_short_pruning_path(estimator, growth_rate):
    rows = np.arange(ROW_COUNT)
    model = estimator().fit(rows[:, None], (-1.0) ** rows * np.exp(growth_rate * rows / ROW_COUNT))
    assert model.n_leaves_ == 1
    assert count_grown_leaves(model) < 200

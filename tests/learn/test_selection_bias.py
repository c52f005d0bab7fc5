"""Split selection and pruning with many levels, a rare class, or a minimum leaf size."""

import itertools

import numpy as np
import pandas as pd
import pytest

from clearwood import C45Classifier, C50Classifier, CARTClassifier, CARTRegressor, M5Regressor

CLASSIFIERS = [CARTClassifier, C45Classifier, C50Classifier]
SEEDS = range(20)


@pytest.fixture
def fit_nodes(get_nodes):
    """`fit_nodes(estimator, inputs, y)` returns the nodes of the fitted tree."""

    def fit(estimator, inputs, y):
        return get_nodes(estimator.set_params(n_jobs=1).fit(pd.DataFrame(inputs), y))

    return fit


def get_root_column(nodes):
    return nodes[0].get("split", {}).get("column")


def format_levels(codes):
    return [f"v{code}" for code in codes]


def make_signal_and_noise(seed, row_count, flip_rate, level_count):
    rng = np.random.default_rng(seed)
    signal = rng.integers(2, size=row_count)
    y = signal ^ (rng.random(row_count) < flip_rate)
    return {"noise": format_levels(rng.integers(level_count, size=row_count)), "signal": format_levels(signal)}, y


@pytest.mark.parametrize("estimator_class", [*CLASSIFIERS, CARTRegressor])
@pytest.mark.parametrize(
    ("row_count", "flip_rate", "level_count"), [(300, 0.25, 100), *((200, 0.3, count) for count in (5, 11, 30, 34))]
)
def test_noise_levels_do_not_mask_signal(fit_nodes, estimator_class, row_count, flip_rate, level_count):
    tables = [make_signal_and_noise(seed, row_count, flip_rate, level_count) for seed in SEEDS]
    assert [get_root_column(fit_nodes(estimator_class(), *table)) for table in tables].count("signal") >= 18


def test_m5_does_not_split_on_noise_levels(fit_nodes):
    tables = [make_signal_and_noise(seed, 200, 0.3, 30) for seed in SEEDS]
    roots = [get_root_column(fit_nodes(M5Regressor(leaf_model="mean"), *table)) for table in tables]
    assert roots.count("signal") >= 18


@pytest.mark.parametrize("estimator_class", CLASSIFIERS)
def test_noise_levels_do_not_mask_signal_with_class_weights(fit_nodes, estimator_class):
    roots = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        signal = rng.integers(2, size=1000)
        inputs = {"noise": format_levels(rng.integers(60, size=1000)), "signal": format_levels(signal)}
        y = rng.random(1000) < 0.01 + 0.09 * signal
        roots.append(get_root_column(fit_nodes(estimator_class(class_weight="balanced"), inputs, y)))
    assert roots.count("signal") >= 17


@pytest.mark.parametrize("estimator_class", [*CLASSIFIERS, CARTRegressor])
def test_informative_levels_are_selected(fit_nodes, estimator_class):
    rng = np.random.default_rng(0)
    codes = rng.integers(30, size=600)
    inputs = {"noise": rng.random(600), "code": format_levels(codes)}
    assert get_root_column(fit_nodes(estimator_class(), inputs, codes % 2 ^ (rng.random(600) < 0.2))) == "code"


@pytest.mark.parametrize("level_count", [4, 8, 20])
def test_cart_finds_interaction_of_levels_without_main_effect(level_count):
    first, second = np.random.default_rng(0).integers(level_count, size=(2, 3000))
    X = pd.DataFrame({"first": format_levels(first), "second": format_levels(second)})
    y = (first + second) % 2
    assert CARTClassifier(n_jobs=1).fit(X, y).score(X, y) > 0.99


def test_unpruned_cart_has_no_penalty(fit_nodes):
    table = make_signal_and_noise(0, 200, 0.35, 80)
    assert get_root_column(fit_nodes(CARTClassifier(prune="none"), *table)) == "noise"


@pytest.mark.parametrize("estimator_class", CLASSIFIERS)
@pytest.mark.parametrize("rare_count", [1, 2, 3, 5])
def test_rare_class_with_balanced_weights_keeps_main_split(estimator_class, rare_count):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((3000, 5))
        y = (X[:, 0] > 0) ^ (rng.random(3000) < 0.2).astype(int)
        y[:rare_count] = 2
        estimator = estimator_class(class_weight="balanced", n_jobs=1).fit(X[:1000], y[:1000])
        assert estimator.score(X[1000:], y[1000:]) > 0.72


@pytest.mark.parametrize("estimator_class", [CARTClassifier, CARTRegressor])
@pytest.mark.parametrize("prune", [None, "none"])
def test_min_samples_leaf_allows_subset_that_is_not_a_prefix(fit_nodes, estimator_class, prune):
    row_counts, event_counts = [30, 60, 5, 25], [0, 6, 5, 25]
    y = np.concatenate([np.arange(count) < events for count, events in zip(row_counts, event_counts, strict=True)])
    estimator = estimator_class(min_samples_leaf=50, prune=prune)
    nodes = fit_nodes(estimator, {"x": np.repeat(list("abcd"), row_counts)}, y.astype(int))
    assert [node["weight"] for node in nodes] == [120, 60, 60]


def test_c50_joins_dissimilar_levels_to_reach_min_samples_leaf(fit_nodes):
    row_counts, event_counts = [25, 60, 10, 25], [0, 6, 10, 25]
    y = np.concatenate([np.arange(count) < events for count, events in zip(row_counts, event_counts, strict=True)])
    nodes = fit_nodes(C50Classifier(min_samples_leaf=50), {"x": np.repeat(list("abcd"), row_counts)}, y)
    assert [node["weight"] for node in nodes] == [120, 60, 60]


@pytest.mark.parametrize("level_count", [6, 13])
@pytest.mark.parametrize("estimator_class", [CARTClassifier, CARTRegressor])
def test_subset_with_min_samples_leaf_matches_brute_force(fit_nodes, estimator_class, level_count):
    subsets = np.array(list(itertools.product((0, 1), repeat=level_count)))
    for seed in range(40):
        rng = np.random.default_rng(seed)
        row_counts = np.ceil(rng.lognormal(2, 1, level_count)).astype(int)
        codes = np.repeat(np.arange(level_count), row_counts)
        y = (rng.random(len(codes)) < rng.beta(0.5, 1, level_count)[codes]).astype(int)
        min_size = int(len(y) * rng.uniform(0.25, 0.5))
        left_counts, left_sums = subsets @ row_counts, subsets @ np.bincount(codes, y - y.mean())
        is_valid = np.minimum(left_counts, len(y) - left_counts) >= min_size
        gains = left_sums[is_valid] ** 2 * len(y) / (left_counts * (len(y) - left_counts))[is_valid]
        estimator = estimator_class(min_samples_leaf=min_size, max_depth=1, prune="none")
        gain = fit_nodes(estimator, {"x": format_levels(codes)}, y)[0].get("split", {}).get("gain", 0)
        assert gain == pytest.approx(gains.max(initial=0) * (2 if estimator_class is CARTClassifier else 1))

"""C5.0 with boosting, winnowing and soft thresholds, through the command."""

import re

import numpy as np
import pandas as pd
import pytest
from learn.quinlan import get_leaves, get_split_columns, make_repeated_rows


def test_c50_grows_expected_trees_on_iris(train_members, predict, iris):
    (nodes,) = train_members(iris, "c50")
    assert get_split_columns(nodes) == ["petal_length", "petal_width", "petal_length"]
    assert predict(iris[:1]).p_setosa[0] == pytest.approx((50 + 1 / 3) / 51)
    leaf_counts = [len(get_leaves(nodes)) for nodes in train_members(iris, "c50", "--trials", 10)]
    assert leaf_counts == [4, 5, 3, 6, 4, 7, 3, 8, 4, 5]


@pytest.mark.parametrize(("level_count", "class_count"), [(12, 2), (12, 3), (600, 3)])
def test_c50_groups_levels_with_same_class_distribution(train_members, level_count, class_count):
    rng = np.random.default_rng(0)
    level = rng.integers(level_count, size=level_count * 60)
    label = np.where(rng.random(len(level)) < 0.1, rng.integers(class_count, size=len(level)), level % class_count)
    (nodes,) = train_members(pd.DataFrame({"x": [f"v{v}" for v in level], "y": [f"c{c}" for c in label]}), "c50")
    split = nodes[0]["split"]
    pairs = {
        (int(name[1:]) % class_count, branch) for name, branch in zip(split["levels"], split["branches"], strict=True)
    }
    assert len(pairs) == len(nodes) - 1 == class_count


@pytest.mark.parametrize("options", [[], ["--rules"]])
def test_boosting_reduces_test_error(train, predict, options):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((4000, 6))).add_prefix("x")
    table["y"] = np.where(table.sum(axis=1) > 0, "p", "n")
    train_frame, test_frame = table[:500], table[500:].reset_index(drop=True)
    errors = []
    for trials in (1, 10):
        train(train_frame, "c50", "--trials", trials, *options)
        errors.append((predict(test_frame).prediction != test_frame.y).mean())
    assert errors[1] < 0.8 * errors[0]


def test_boosting_with_costs_does_not_increase_test_cost(train, predict):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((5000, 5))).add_prefix("x")
    table["y"] = np.where(table.sum(axis=1) > 1, "p", "n")
    table = table.drop(columns=["x3", "x4"])
    train_frame, test_frame = table[:1000], table[1000:].reset_index(drop=True)
    costs = []
    for trials in (1, 10):
        train(train_frame, "c50", "--trials", trials, "--costs", "p:n=10")
        costs.append(((predict(test_frame).prediction != test_frame.y) * np.where(test_frame.y == "p", 10, 1)).mean())
    assert costs[1] < 1.05 * costs[0]


def test_boosting_stops_at_zero_training_error(train):
    process = train(make_repeated_rows(["x", "y"], ("a", "n", 9), ("b", "p", 9)), "c50", "--trials", 10)
    assert "Boosting kept 1 of 10 trials, because trial 1 made no training errors" in process.stderr


def test_winnowing_drops_noise_columns(train, iris):
    noise = pd.DataFrame(np.random.default_rng(0).random((150, 3)), columns=["n1", "n2", "n3"])
    process = train(noise.join(iris), "c50", "--winnow")
    assert re.search(r'Winnowing dropped \d of 7 columns: "n1", "n2", "n3"', process.stderr)
    assert "petal" in process.stdout


def test_soft_threshold_interpolates_over_printed_interval(train, predict):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 1000).round(2)
    frame = pd.DataFrame({"x": x, "y": np.where(x + rng.standard_normal(1000) > 5, "p", "n")})
    output = train(frame, "c50", "--soft-thresholds", "--max-depth", 1).stdout
    cut, low, high = map(float, re.search(r"x ≤ (\S+) \(soft from (\S+)\).*soft up to (\S+)\)", output, re.S).groups())
    assert low < cut < high
    values = [0, low, (low + cut) / 2, cut, (cut + high) / 2, high, 10]
    predictions = predict(pd.DataFrame({"x": values}), "--why")
    right_fractions = (predictions.p_p - predictions.p_p[0]) / (predictions.p_p[6] - predictions.p_p[0])
    assert list(right_fractions) == pytest.approx([0, 0, 0.25, 0.5, 0.75, 1, 1], abs=1e-5)
    assert re.fullmatch(r"1 \(75.*%\), 2 \(25.*%\)", predictions.leaf[2])

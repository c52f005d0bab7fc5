"""Properties that ID3, C4.5 and C5.0 share, through the command."""

import numpy as np
import pandas as pd
import pytest
from learn.quinlan import get_leaves, get_split_columns, make_noisy_dataset, make_repeated_rows


@pytest.mark.parametrize("options", [["id3"], ["c45"], ["c50"], ["c50", "--trials", 3, "--soft-thresholds"]])
def test_model_is_invariant_to_threads_row_order_trace_and_frequency_weights(train_members, options):
    frame = make_noisy_dataset(3000)
    counts = np.random.default_rng(1).integers(1, 4, len(frame))
    rows = frame.loc[frame.index.repeat(counts)]
    expected = train_members(rows, *options, "--threads", 1)
    assert train_members(rows[::-1], *options) == expected
    assert train_members(rows, *options, "--trace") == expected
    weighted = train_members(frame.assign(w=counts), *options, "--weight", "w")
    assert [get_split_columns(nodes) for nodes in weighted] == [get_split_columns(nodes) for nodes in expected]


@pytest.mark.parametrize("learner", ["c45", "c50"])
def test_stronger_pruning_gives_smaller_trees(train_members, learner):
    frame = make_noisy_dataset(2000)
    flag_sets = [["--prune", "none"], [], ["--confidence", 0.01], ["--max-depth", 1]]
    sizes = [len(get_leaves(train_members(frame, learner, *flags)[0])) for flags in flag_sets]
    assert sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize("learner", ["c45", "c50"])
@pytest.mark.parametrize("option", [["--costs", "p:n=10"], ["--class-weight", "p=10"]])
def test_costs_and_class_weights_retain_minority_class_split(train_members, predict, learner, option):
    frame = make_repeated_rows(["x", "y"], ("a", "n", 940), ("a", "p", 10), ("b", "n", 160), ("b", "p", 40))
    assert len(train_members(frame, learner)[0]) == 1
    train_members(frame, learner, *option)
    predictions = predict(pd.DataFrame({"x": ["a", "b"]}))
    assert list(predictions.prediction) == ["n", "p"]
    assert predictions.p_p[1] == pytest.approx(0.2 if option[0] == "--costs" else 400 / 560, abs=0.002)


@pytest.mark.parametrize("learner", ["c45", "c50"])
def test_high_cardinality_noise_column_does_not_mask_weak_signal(train_members, learner):
    rng = np.random.default_rng(0)
    x, noise = rng.standard_normal((2, 5000))
    codes = [f"v{code}" for code in rng.integers(1000, size=5000)]
    (nodes,) = train_members(pd.DataFrame({"code": codes, "x": x, "y": np.where(x / 4 + noise > 0, "p", "n")}), learner)
    assert get_split_columns(nodes)[0] == "x"

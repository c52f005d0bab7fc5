"""C4.5, through the command."""

import re

import pandas as pd
import pytest
from learn.quinlan import get_leaves, make_noisy_dataset, make_repeated_rows


def test_c45_grows_expected_tree_on_iris(train_members, iris):
    (nodes,) = train_members(iris, "c45")
    assert [node["split"]["cuts"] for node in nodes if "split" in node] == [[0.65], [1.75], [4.95], [1.5]]
    assert sorted(leaf["weight"] for leaf in get_leaves(nodes)) == [3, 3, 46, 48, 50]


def test_c45_leaf_counts_match_routing_after_subtree_raising(train, predict):
    frame = make_noisy_dataset(5000)
    assert "raised, and pruned again" in train(frame, "c45", "--trace").stdout
    # The probabilities sum to the class count only if training and prediction route the same fractional weights.
    assert predict(frame).p_p.sum() == pytest.approx((frame.y == "p").sum(), rel=1e-9)


def test_textbook_error_bound_matches_known_values(train):
    rows = [("none", "bad", 4), ("none", "good", 2), ("half", "bad", 1), ("half", "good", 1)]
    frame = make_repeated_rows(["plan", "y"], *rows, ("full", "bad", 4), ("full", "good", 2))
    process = train(frame, "c45", "--error-bound", "textbook", "--trace")
    assert re.findall(r"error rate (0\.\d+)", process.stdout) == ["0.4740", "0.7192", "0.4740", "0.4489"]
    assert "single leaf: no split reduces the estimated error" in process.stderr
    pure = make_repeated_rows(["x", "y"], ("a", "n", 6), ("b", "p", 6))
    assert "error rate 0.0735" in train(pure, "c45", "--error-bound", "textbook", "--trace").stdout


def test_reduced_error_pruning_lowers_size_and_validation_error(train_members, predict, tmp_path):
    frame, held_out = make_noisy_dataset(2000).dropna(), make_noisy_dataset(1000, seed=1).dropna()
    held_out.to_csv(tmp_path / "held_out.csv", index=False)
    results = []
    for flags in (["--prune", "none"], ["--validation", "held_out.csv"]):
        leaf_count = len(get_leaves(train_members(frame, "c45", *flags)[0]))
        results.append((leaf_count, (predict(held_out).prediction != held_out.y.to_numpy()).sum()))
    assert results[1][0] < results[0][0] / 2
    assert results[1][1] < results[0][1]
    (nodes,) = train_members(frame, "c45", "--prune", "validation")
    assert nodes[0]["weight"] == pytest.approx(0.7 * len(frame), abs=1)


@pytest.mark.parametrize("missing_count", [0, 50])
def test_high_arity_split_routes_missing_and_unseen_values_to_one_branch(train_members, predict, missing_count):
    rows = [(f"v{level}", "np"[level % 4 == 0], 20) for level in range(300)]
    (nodes,) = train_members(
        make_repeated_rows(["x", "k", "y"], *((x, 0, y, n) for x, y, n in [*rows, (None, "p", missing_count)])), "c45"
    )
    assert [node["weight"] for node in nodes[1:]] == [20] * 300 + [missing_count]
    assert list(predict(pd.DataFrame({"x": [None, "new"], "k": 0})).p_p) == [1 if missing_count else 0.25] * 2

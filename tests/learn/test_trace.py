"""The trace and the notes that explain how a tree was grown and pruned."""

import json
import re

import pandas as pd
import pytest
from learn.quinlan import get_leaves, get_split_columns, make_repeated_rows


@pytest.mark.parametrize("learner", ["id3", "c45"])
def test_tree_and_trace_match_textbook_example(learner, train_members, train, examples):
    frame = pd.read_csv(examples / "buys_computer.csv").rename(columns={"buys_computer": "y"})
    (nodes,) = train_members(frame, learner)
    assert (get_split_columns(nodes), len(get_leaves(nodes))) == (["age", "student", "credit_rating"], 5)
    output = train(frame, learner, "--trace").stdout
    assert re.findall(r"gain (0\.\d+)", output)[:4] == ["0.2467", "0.0292", "0.1518", "0.0481"]
    assert learner == "id3" or re.findall(r"ratio (0\.\d+)", output)[:4] == ["0.1564", "0.0188", "0.1518", "0.0488"]
    assert "→ leaf: all rows have the same target" in output


def test_trace_logs_ties_and_weakest_links(train, iris):
    output = train(iris, "cart", "--cv", 10, "--trace").stdout
    assert "petal_width ties with petal_length, which comes first" in output
    assert "    prune at the root\n" in output
    assert output.count("→ chosen") == 1


def test_trace_goes_to_stderr_with_json_output(train, iris):
    process = train(iris, "c45", "--trace", "--json")
    assert json.loads(process.stdout)["leaves"] == 5
    assert "trace: Growing" in process.stderr


@pytest.mark.parametrize(
    ("learner", "options", "reason"),
    [
        ("id3", [], "no column has a positive information gain"),
        ("c45", [], "no column has a positive information gain"),
        ("c50", [], "no column gives a usable split"),
        ("c45", ["--max-depth", 0], "the depth limit of 0 is reached"),
        ("cart", ["--max-depth", 1], "no larger tree has a clearly lower held-out error"),
    ],
)
def test_single_leaf_note_states_reason(train, learner, options, reason):
    xor = make_repeated_rows(
        ["a", "b", "y"], ("f", "f", "n", 20), ("f", "t", "p", 20), ("t", "f", "p", 20), ("t", "t", "n", 20)
    )
    assert f"The tree is a single leaf: {reason}." in train(xor, learner, *options).stderr

"""ID3, through the command."""

import pandas as pd
from learn.quinlan import make_repeated_rows


def test_id3_predicts_parent_distribution_for_level_absent_from_node(train, predict):
    rows = [("f", "f", "n", 1), ("f", "f", "y", 2), ("t", "f", "y", 1), ("t", "t", "n", 1), ("u", "t", "n", 1)]
    train(make_repeated_rows(["a", "b", "y"], *rows, ("f", "t", "n", 3)), "id3")
    assert predict(pd.DataFrame({"a": ["u"], "b": ["f"]})).p_y[0] == 0.75


def test_id3_bins_numeric_columns_and_treats_missing_as_level(train, predict):
    frame = pd.DataFrame({"x": [*range(100), *[None] * 10], "k": 1, "y": [*"a" * 30, *"b" * 70, *"c" * 10]})
    process = train(frame, "id3")
    assert "x is missing" in process.stdout
    assert 'Discretized into at most 10 bins each: "x", "k".' in process.stderr
    assert list(predict(frame).prediction) == list(frame.y)

"""Tables and node queries for the tests of ID3, C4.5 and C5.0."""

import numpy as np
import pandas as pd


def make_noisy_dataset(row_count, seed=0):
    """Returns numeric and categorical columns with missing values, and a noisy target that requires heavy pruning."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.standard_normal((3, row_count)).round(2)
    group, shade = rng.integers(12, size=row_count), rng.integers(4, size=row_count)
    signal = a * b + np.sin(group * 2) + (shade == 1) * c + rng.logistic(size=row_count) / 2
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "group": [f"g{g}" for g in group], "shade": [f"s{s}" for s in shade]})
    return frame.mask(rng.random(frame.shape) < [0, 0.1, 0, 0.1, 0]).assign(y=np.where(signal > 0.5, "p", "n"))


def make_repeated_rows(columns, *rows):
    """The last element of each of `rows` is its repeat count."""
    return pd.DataFrame([row[:-1] for row in rows for _ in range(row[-1])], columns=columns)


def get_leaves(nodes):
    return [node for node in nodes if "split" not in node and node["weight"] > 0]


def get_split_columns(nodes):
    return [node["split"]["column"] for node in nodes if "split" in node]

"""An unpruned tree stores only the nonzero counts of many classes, which must not affect the pruned tree."""

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    "flags",
    [[], ["--prune", "none"], ["--prune", "validation"], ["--prune-loss", "error", "--class-weight", "balanced"]],
)
def test_packed_counts_give_the_tree_of_dense_counts(command, tmp_path, flags):
    """With a trace, the counts are not packed."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((600, 2)), columns=["a", "b"])
    frame["y"] = [f"c{label}" for label in rng.normal(60 * frame.a).astype(int)]
    frame.to_csv(tmp_path / "data.csv", index=False)
    command("train", "data.csv", "--target", "y", *flags, "-o", "packed.json")
    command("train", "data.csv", "--target", "y", *flags, "--trace", "-o", "dense.json")
    assert (tmp_path / "packed.json").read_text() == (tmp_path / "dense.json").read_text()

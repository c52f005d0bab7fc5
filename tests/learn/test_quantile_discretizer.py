"""The bins that CHAID and ID3 make of a numeric or ordinal column."""

import numpy as np
import pandas as pd
import pytest
from learn.chaid_reference import compute_bins

import clearwood


@pytest.mark.parametrize("decimals", [0, 1, 2, 12])
def test_bins_follow_weighted_mean_ranks(decimals):
    rng = np.random.default_rng(1)
    x = rng.lognormal(size=20000).round(decimals)
    weights = rng.integers(0, 4, len(x))
    model = clearwood.CHAIDRegressor(max_depth=1, alpha_merge=1, bins=7).fit(x[:, None], x, weights)
    repeated = pd.Series(np.repeat(x, weights))
    assert (model.apply(repeated.to_numpy()[:, None]) == compute_bins(repeated, 7).rank(method="dense")).all()


def test_rare_values_share_a_bin_in_chaid_but_not_in_id3():
    x = np.repeat([0, 1, 2], [940, 30, 30])[:, None]
    assert clearwood.CHAIDClassifier(min_samples_leaf=5).fit(x, x[:, 0]).n_leaves_ == 2
    assert clearwood.ID3Classifier().fit(x, x[:, 0]).n_leaves_ == 3


@pytest.mark.parametrize("nonzero_values", [[1] * 60, range(1, 61)])
def test_binning_preserves_rare_nonzero_values(nonzero_values):
    x = np.array([0] * 1940 + list(nonzero_values))[:, None]
    assert clearwood.CHAIDClassifier().fit(x, x[:, 0] > 0).score(x, x[:, 0] > 0) == 1


def test_high_cardinality_ordinal_column_is_split_accurately():
    x = np.arange(3000) // 3
    X = pd.DataFrame({"x": pd.Categorical(x, ordered=True)})
    assert clearwood.CHAIDClassifier().fit(X, x >= 400).score(X, x >= 400) > 0.995

"""A child process can fit after its parent has started worker threads."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from clearwood import CARTRegressor


def fit_and_format():
    noise = np.random.default_rng(0).random((50_000, 10))
    return CARTRegressor(max_depth=4, cv=3, prune="none").fit(noise[:, 1:], noise[:, 0]).to_text()


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_forked_child_fits_same_model():
    expected = fit_and_format()
    # An executor ends its worker without SIGTERM, which the inherited handler of the export tests' JVM would ignore.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(fit_and_format).result(timeout=60) == expected

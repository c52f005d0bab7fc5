"""Cancellation of `fit` by SIGINT."""

import _thread
import threading

import numpy as np
import pytest

from clearwood import CARTRegressor


@pytest.mark.parametrize("row_count", [20_000, 200_000])
def test_keyboard_interrupt_cancels_long_fit(row_count):
    estimator = CARTRegressor(cv=5000)
    noise = np.random.default_rng(0).random((row_count, 10))
    timer = threading.Timer(0.2, _thread.interrupt_main)  # It fires only if `fit` releases the GIL.
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            estimator.fit(noise[:, 1:], noise[:, 0])
    finally:
        timer.cancel()  # If `fit` fails early, the interrupt would abort the test session.
    assert not hasattr(estimator, "n_leaves_")

"""The worker threads of `n_jobs`, and calls from several threads."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import clearwood
from clearwood import CARTClassifier, CARTRegressor


def make_uniform_noise(row_count):
    X = np.random.default_rng(0).random((row_count, 10))
    return X[:, 1:], X[:, 0]


def count_threads_started_by_one_job():
    X, y = make_uniform_noise(40_000)
    y = X[:, 0] + y > 1
    model = CARTClassifier(max_depth=2, n_jobs=1)
    initial_count = len(os.listdir("/proc/self/task"))
    calls = {
        "fit": lambda: model.fit(X, y),
        "evaluate": lambda: model.evaluate(X, y),
        "edit": lambda: model.edit(X, y).split_node(0, 1).to_estimator(),
        "refit": lambda: model.refit(X, y),
        "report": lambda: model.report(X, y, n_resamples=0),
        "compare": lambda: clearwood.compare(X, y, learners=["chaid"], n_jobs=1),
    }
    return {name: (call(), len(os.listdir("/proc/self/task")) - initial_count)[1] for name, call in calls.items()}


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="needs procfs")
def test_one_job_starts_no_worker_thread():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        thread_counts = pool.submit(count_threads_started_by_one_job).result(timeout=120)
    assert thread_counts == dict.fromkeys(thread_counts, 0)


def test_concurrent_fit_and_predict_are_thread_safe():
    def fit_and_format(_):
        return CARTRegressor(max_depth=4, cv=3, prune="none").fit(*make_uniform_noise(50_000)).to_text()

    X, y = make_uniform_noise(20_000)
    shared_model = CARTRegressor(prune="none").fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(fit_and_format, range(4)))) == 1
        assert all(np.allclose(predictions, y) for predictions in pool.map(shared_model.predict, [X] * 4))

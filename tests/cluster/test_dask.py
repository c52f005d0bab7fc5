import itertools
import os
import pickle
import signal
import threading
import time
import uuid

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.model_selection import KFold

import clearwood
from clearwood import _dask_transport
from clearwood._dask_transport import DaskTransport
from clearwood._dask_worker import MAX_MEMORY_FRACTION

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings(
        "error::clearwood.DataWarning",
        "ignore:Dropped .* in which the target",
        'ignore:Dropped column "(id|day)"',
        'ignore:Read column "day" as categorical',
    ),
]

SHALLOW_TREE = clearwood.CARTClassifier(max_depth=3, prune="none")


def partition_table(table, boundaries=(0, 1, 1, 700, 3900)):
    """Returns `table` as a Dask data frame. The default `boundaries` give empty and uneven partitions."""
    partitions = [
        dask.delayed(table.iloc[begin:end]) for begin, end in itertools.pairwise([0, *boundaries, len(table)])
    ]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(partitions, meta=table.iloc[:0], verify_meta=False)


def assert_matches_local_fit(estimator, table, target, weight=None, frame=None):
    inputs = table.drop(columns=[target, weight] if weight else target)
    local_model = clone(estimator).fit(inputs, table[target], sample_weight=table[weight] if weight else None)
    distributed_model = clearwood.dask.fit(
        clone(estimator), partition_table(table) if frame is None else frame, target, weight
    )
    assert pickle.dumps(distributed_model._model) == pickle.dumps(local_model._model)
    assert distributed_model.n_features_in_ == local_model.n_features_in_
    np.testing.assert_array_equal(distributed_model.predict(inputs), local_model.predict(inputs), strict=True)
    pd.testing.assert_frame_equal(distributed_model.pruning_table_, local_model.pruning_table_)
    return distributed_model


@pytest.mark.parametrize(
    "estimator",
    [
        clearwood.CARTClassifier(max_depth=1, cv=2, min_sensitivity=0.8, priors={"top": 0.02}),
        clearwood.CHAIDClassifier(max_depth=1, min_sensitivity=0.8),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_selected_threshold_matches_local_fit(table, estimator):
    assert assert_matches_local_fit(estimator, table[["x", "visits", "city", "grade"]], "grade").threshold_ > 0


@pytest.mark.parametrize(
    "estimator",
    [
        clearwood.CARTClassifier(cv=2),
        clearwood.CARTRegressor(max_depth=3, missing="surrogate", prune="validation"),
        clearwood.C45Classifier(),
        clearwood.ID3Classifier(),
        clearwood.CHAIDClassifier(),
        clearwood.CHAIDRegressor(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_distributed_model_matches_local_model(estimator, table):
    target, other_target = ("amount", "grade") if "Regressor" in type(estimator).__name__ else ("grade", "amount")
    distributed_model = assert_matches_local_fit(estimator, table.drop(columns=other_target), target, "weight")
    assert distributed_model.n_leaves_ > 4
    assert any('Dropped column "id"' in note for note in distributed_model.notes_)


@pytest.mark.parametrize("label_type", [int, str])
def test_groups_match_local_model(table, label_type):
    rows = table[["x", "city", "grade"]].assign(patient=(np.arange(len(table)) % 300).astype(label_type))
    estimator = clearwood.CARTClassifier(max_depth=3, cv=3)
    local_model = clone(estimator).fit(rows.drop(columns="grade"), rows["grade"], groups="patient")
    distributed_model = clearwood.dask.fit(estimator, partition_table(rows), "grade", groups="patient")
    assert list(distributed_model.feature_names_in_) == ["x", "city"]
    assert pickle.dumps(distributed_model._model) == pickle.dumps(local_model._model)


def test_time_column_index_matches_local_model(table):
    rows = table[["x", "day"]].assign(y=table["amount"] > 1.5)[["y", "x", "day"]]
    assert_matches_local_fit(clearwood.CARTClassifier(max_depth=3, cv=3, time_column=1), rows, "y")


def test_early_stopping_on_a_large_table_matches_local_model():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((40_000, 3)), columns=list("abc")).assign(flag=rng.random(40_000) < 0.1)
    table["y"] = (table.a > 0.5) ^ (rng.random(40_000) < 0.2)
    assert_matches_local_fit(clearwood.CARTClassifier(), table, "y")


@pytest.mark.parametrize("estimator", [clearwood.CARTClassifier(), clearwood.CARTRegressor()])
def test_small_child_test_on_a_large_table_matches_local_model(estimator):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((40_000, 3)), columns=list("abc")).assign(flag=(rng.random(40_000) < 0.002) * 1.0)
    table["y"] = (rng.random(40_000) < 0.03 * table.a + 0.1 * table.flag) * 1
    model = assert_matches_local_fit(estimator, table, "y")
    assert any("skewed and noisy" in note for note in model.notes_)


def test_stationary_series_matches_local_model():
    values = lfilter([0.6], [1, -0.8], np.random.default_rng(0).normal(size=(5000, 3)), axis=0)
    rows = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=5000), "a": values[:, 0], "b": values[:, 1]})
    model = assert_matches_local_fit(
        clearwood.CHAIDRegressor(max_depth=1), rows.assign(y=values[:, 0] + values[:, 2]), "y"
    )
    assert model._model.input_names == ["a", "b"]


def test_parquet_partitions_with_different_categories_match_local_model(table, tmp_path):
    rows = table[["x", "city", "late", "visits"]].assign(y=(table["amount"] > 1.5) * 7)
    for index in range(12):
        partition = rows.iloc[index * 340 : (index + 1) * 340]
        partition.astype({"city": "category"}).to_parquet(tmp_path / f"part.{index}.parquet")
    distributed_model = assert_matches_local_fit(SHALLOW_TREE, rows, "y", frame=dd.read_parquet(tmp_path))
    assert distributed_model.classes_.tolist() == [0, 7]


def test_unnamed_columns_and_boolean_target_match_local_model(table):
    rows = pd.DataFrame({0: table["x"], 1: table["late"], "y": table["amount"] > 1.5})
    assert not hasattr(assert_matches_local_fit(SHALLOW_TREE, rows, "y"), "feature_names_in_")


@pytest.mark.parametrize(("last_value", "kind"), [("25/03/2024", "date"), ("soon", "categorical")])
def test_column_type_is_inferred_across_partitions(last_value, kind):
    days = [f"0{day}/0{month}/2024" for day in range(1, 9) for month in range(1, 9)] * 2
    rows = pd.DataFrame(
        {"day": [*days, "28/02/2024", last_value], "y": [int(day[4]) > 4 for day in days] + [False] * 2}
    )
    distributed_model = assert_matches_local_fit(SHALLOW_TREE, rows, "y", frame=partition_table(rows, [50, 129]))
    assert distributed_model._model.fields[0].kind.name == kind


def test_tree_reduction_of_responses_matches_local_model(table, monkeypatch):
    monkeypatch.setattr(_dask_transport, "FAN_IN", 2)
    options = {"processes": False, "n_workers": 5, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    rows = table.drop(columns="amount")
    with Client(set_as_default=False, **options) as five_worker_client:
        distributed_model = clearwood.dask.fit(
            clone(SHALLOW_TREE), partition_table(rows, range(400, 4000, 400)), "grade", client=five_worker_client
        )
    assert distributed_model.to_text() == clone(SHALLOW_TREE).fit(rows.drop(columns="grade"), rows["grade"]).to_text()


def call_before_request(monkeypatch, request_index, callback):
    request_counter, broadcast_request = itertools.count(), DaskTransport.broadcast_request

    def broadcast_with_callback(self, request):
        if next(request_counter) == request_index:
            callback(self)
        return broadcast_request(self, request)

    monkeypatch.setattr(DaskTransport, "broadcast_request", broadcast_with_callback)
    return request_counter


def kill_worker(transport):
    os.kill(transport._client.run(os.getpid)[next(iter(transport._keys_by_worker))], signal.SIGKILL)


def replace_all_workers(transport):
    """Removes all workers and adds one after a delay, so the next request is sent to an empty cluster."""
    cluster = transport._client.cluster
    cluster.scale(0)
    while transport._client.nthreads():
        time.sleep(0.05)
    threading.Timer(0.5, cluster.scale, [1]).start()


def retire_worker(transport):
    assert transport._client.retire_workers([next(iter(transport._keys_by_worker))])


@pytest.mark.parametrize("inject_failure", [kill_worker, retire_worker, replace_all_workers])
def test_worker_loss_does_not_change_model(inject_failure, table, disposable_client, monkeypatch):
    request_counter = call_before_request(monkeypatch, 25, inject_failure)
    assert_matches_local_fit(clearwood.CARTRegressor(max_depth=5, cv=2), table.drop(columns="grade"), "amount")
    assert next(request_counter) > 50


def test_recomputed_partition_with_different_checksum_is_rejected(table, disposable_client, monkeypatch):
    frame = partition_table(table[["x", "grade"]], [1000, 2000, 3000])
    shuffled = frame.map_partitions(lambda partition: partition.sample(frac=1, random_state=uuid.uuid4().int % 2**31))
    call_before_request(monkeypatch, 8, kill_worker)
    with pytest.raises(ValueError, match="checksum changed"):
        clearwood.dask.fit(clone(SHALLOW_TREE), shuffled, "grade")


def test_partitions_above_memory_limit_are_spilled_to_disk(table, client, monkeypatch):
    def record_spill_state(transport):
        is_spilled.extend(
            client.submit(lambda partition: partition._memory_map is not None, future).result()
            for future in transport._partitions
        )

    def set_max_memory_fraction(fraction):
        from clearwood import _dask_worker

        _dask_worker.MAX_MEMORY_FRACTION = fraction

    is_spilled = []
    call_before_request(monkeypatch, 3, record_spill_state)
    client.run(set_max_memory_fraction, 0)
    try:
        assert_matches_local_fit(SHALLOW_TREE, table.drop(columns="amount"), "grade")
    finally:
        client.run(set_max_memory_fraction, MAX_MEMORY_FRACTION)
    assert is_spilled == [False, True, False, True, True, True]


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (clearwood.C50Classifier(), "C5.0"),
        (clearwood.M5Regressor(), "M5"),
        (clearwood.PRISMClassifier(), "PRISM"),
        (clearwood.C45Classifier(rules=True), "rules"),
        (clearwood.CARTClassifier(cv=KFold(3)), "cv"),
    ],
)
def test_unsupported_options_are_rejected_before_computing_partitions(estimator, name, table):
    frame = partition_table(table).map_partitions(lambda partition: 1 / 0, meta=table.iloc[:0])
    with pytest.raises(ValueError, match=f"{name}.*cluster|cluster.*{name}"):
        clearwood.dask.fit(estimator, frame, "grade")


def test_invalid_arguments_are_reported(table):
    rows = table[["x", "weight", "grade"]]
    with pytest.raises(TypeError, match="from_pandas"):
        clearwood.dask.fit(clone(SHALLOW_TREE), rows, "grade")
    with pytest.raises(ValueError, match="no column 'Grade'"):
        clearwood.dask.fit(clone(SHALLOW_TREE), partition_table(rows), "Grade")
    with pytest.raises(ValueError, match="no rows"):
        clearwood.dask.fit(clone(SHALLOW_TREE), partition_table(rows.iloc[:0]), "grade")
    with pytest.raises(ValueError, match=r"in partition 4, row 3 of weight column .* is -1"):
        invalid_rows = rows.assign(weight=np.where(rows.index == 702, -1, 1))
        clearwood.dask.fit(clone(SHALLOW_TREE), partition_table(invalid_rows), "grade", "weight")


@pytest.mark.parametrize(
    "estimator_class", clearwood.all_estimators(), ids=lambda estimator_class: estimator_class.__name__
)
def test_distributed_prediction_matches_local_prediction(estimator_class, table):
    is_regressor = "Regressor" in estimator_class.__name__
    inputs = table[["x", "city", "size", "late"]]
    model = estimator_class().fit(inputs[::10], table["amount" if is_regressor else "grade"][::10])
    predictions = clearwood.dask.predict(model, partition_table(table)).compute()
    assert predictions.index.equals(table.index)
    assert predictions.tolist() == model.predict(inputs).tolist()
    if not is_regressor:
        probabilities = clearwood.dask.predict_proba(model, partition_table(table)).compute()
        assert probabilities.columns.tolist() == model.classes_.tolist()
        np.testing.assert_array_equal(probabilities, model.predict_proba(inputs))

"""The model must not depend on the container, dtype or memory layout of the input."""

import datetime
import itertools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from clearwood import CARTClassifier, CARTRegressor, DataWarning

RNG = np.random.default_rng(0)
MATRIX = RNG.integers(0, 100, (200, 4)).astype(float)
TARGET = MATRIX @ [1, 2, -1, 0.5]


def fit_and_serialize(X, y=TARGET):
    """Fits an unpruned tree and returns the pickled model."""
    return pickle.dumps(CARTRegressor(prune="none").fit(X, y)._model)


@pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:In column "port", .* unseen in training')
def test_single_row_of_mixed_types_matches_batch():
    ports = np.random.default_rng(1).choice(["N", "S", "é", "7", None], len(TARGET))
    frame = pd.DataFrame({"port": ports, "dose": MATRIX[:, 0], "paid": MATRIX[:, 1] > 50})
    model = CARTRegressor(prune="none").fit(frame, TARGET)
    ports = ["N", "é", "e\u0301", "new", "7", "", None, np.nan]
    rows = list(itertools.product(ports, [3, 50.5, np.float32(70), None], [True, False, "true", None]))
    for row in rows:
        expected = model.predict(pd.DataFrame([row, row], columns=frame.columns))[0]
        for single_row in ([row], np.array([row], dtype=object), pd.DataFrame([row], columns=frame.columns)):
            assert model.predict(single_row) == expected, row


def make_unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


ARRAYS = {
    **{dtype: MATRIX.astype(dtype) for dtype in ["f2", "f4", ">f8", "i1", "u2", "i4", "i8", "g", "O"]},
    "fortran": np.asfortranarray(MATRIX),
    "strided": np.repeat(np.repeat(MATRIX, 2, 0), 3, 1)[::2, ::3],
    "reversed": MATRIX[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": make_unaligned(MATRIX),
    "lists": MATRIX.tolist(),
    "sparse": sparse.csr_array(MATRIX),
    "masked": np.ma.array(MATRIX),
    "unnamed frame": pd.DataFrame(MATRIX),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_array_dtype_and_layout_do_not_change_model(name):
    assert fit_and_serialize(ARRAYS[name]) == fit_and_serialize(MATRIX)
    assert np.array_equal(CARTRegressor(prune="none").fit(MATRIX, TARGET).predict(ARRAYS[name]), TARGET)


def sample_values(values):
    return [values[index] for index in RNG.integers(len(values), size=len(TARGET))]


COLUMNS = {
    "text": sample_values(["Löß", "黏土", "box, small", None]),
    "count": sample_values([1, 2, 30, None]),
    "flag": sample_values([True, False, None]),
    "day": sample_values([datetime.date(2031, 2, day) for day in (1, 9, 27)] + [None]),
    "time": sample_values(
        [datetime.datetime(1969, 12, 31, 23, 59, 58, 500_000), datetime.datetime(2031, 1, 1, 12), None]
    ),
    "wait": sample_values([datetime.timedelta(seconds=1.5), datetime.timedelta(days=2), None]),
}
OBJECT_FRAME = pd.DataFrame(COLUMNS, dtype=object)
FRAMES = {
    "pandas": pd.DataFrame(COLUMNS),
    "nullable": OBJECT_FRAME.astype({"text": "string[python]", "count": "Int64", "flag": "boolean", "day": "M8[ns]"}),
    "categories": OBJECT_FRAME.astype({"text": pd.CategoricalDtype(["黏土", "never", "box, small", "Löß"])}),
    "zoned": OBJECT_FRAME.assign(time=pd.to_datetime(OBJECT_FRAME["time"], utc=True).dt.tz_convert("Asia/Tokyo")),
    "dates as text": OBJECT_FRAME.assign(day=[day and day.isoformat() for day in COLUMNS["day"]]),
    "arrow-backed": pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": pa.table(COLUMNS),
    "chunked": pa.concat_tables([pa.table(COLUMNS)[:70], pa.table(COLUMNS)[70:]]),
    "polars": pl.DataFrame(COLUMNS),
    "polars categories": pl.DataFrame(COLUMNS).with_columns(pl.col("text").cast(pl.Categorical)),
}


@pytest.mark.parametrize("name", FRAMES)
def test_data_frame_library_does_not_change_model(name):
    reference = CARTRegressor(prune="none").fit(OBJECT_FRAME, TARGET)
    estimator = CARTRegressor(prune="none").fit(FRAMES[name], TARGET)
    assert estimator.to_text() == reference.to_text()
    assert np.array_equal(reference.predict(FRAMES[name]), reference.predict(OBJECT_FRAME))
    assert np.array_equal(estimator.predict(OBJECT_FRAME.to_numpy()), reference.predict(OBJECT_FRAME))


def test_mixed_type_lists_keep_numeric_columns():
    estimator = CARTClassifier().fit([[1, "a"], [2, "a"], [10, "a"]], [0, 0, 1])
    assert estimator.predict([[3, "a"], [9, "a"]]).tolist() == [0, 1]


def test_booleans_and_binary_numbers_are_interchangeable():
    flags = np.array([[True], [False]])
    for X_train, X_test in itertools.permutations([flags, flags.astype(float), pd.DataFrame(flags)], 2):
        assert CARTClassifier().fit(X_train, ["yes", "no"]).predict(X_test).tolist() == ["yes", "no"]


def test_periods_are_read_as_dates():
    months = pd.DataFrame({"month": pd.period_range("2031-01", periods=2, freq="M")})
    assert "2031-01-" in CARTClassifier().fit(months, [0, 1]).to_text()


def test_masked_values_are_missing():
    assert fit_and_serialize(np.ma.masked_less(MATRIX, 20)) == fit_and_serialize(np.where(MATRIX < 20, np.nan, MATRIX))


@pytest.mark.parametrize("wrap", [np.asarray, lambda array: pd.DataFrame(array, copy=False).add_prefix("c")])
def test_float_arrays_are_not_copied(wrap):
    rng = np.random.default_rng(2)
    X = wrap(rng.random((20_000, 50), dtype=np.float32))
    y = rng.random(20_000)
    tracemalloc.start()
    CARTRegressor(max_depth=1, prune="none").fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize(
    "sizes",
    [
        pd.DataFrame({"size": pd.Categorical(["XS", "S", "M", "L"], ["XS", "S", "M", "L"], ordered=True)}),
        pl.DataFrame({"size": pl.Series(["XS", "S", "M", "L"], dtype=pl.Enum(["XS", "S", "M", "L"]))}),
    ],
)
def test_ordered_categoricals_are_ordinal(sizes):
    assert CARTClassifier().fit(sizes, [0, 1, 1, 0]).n_leaves_ == 3  # An unordered column would need only one split.


def test_columns_are_matched_by_name_and_levels_by_value():
    X = pd.DataFrame({"unused": 0, "port": pd.Categorical(["N", "N", "S"])})
    estimator = CARTClassifier().fit(X, ["n", "n", "s"])
    X_test = pd.DataFrame({"port": pd.Categorical(["S", "N", "W"], ["W", "S", "N"]), "extra": [[], {}, 1]})
    with pytest.warns(DataWarning, match='1 row has a level unseen in training, such as "W"'):
        assert estimator.predict(X_test).tolist() == ["s", "n", "n"]
    with pytest.raises(ValueError, match='did you mean "ports"'):
        estimator.predict(X_test.rename(columns={"port": "ports"}))


def test_date_levels_match_in_any_resolution():
    days = pd.Series(pd.to_datetime(["2031-01-01", "2031-01-02", "2031-01-03"] * 20))
    y = days.dt.day % 2
    model = CARTClassifier().fit(pd.DataFrame({"cohort": days.astype("M8[ns]").astype("category")}), y)
    for cohorts in (days.astype("M8[s]"), days.dt.date):
        assert model.score(pd.DataFrame({"cohort": cohorts.astype("category")}), y) == 1


def test_intervals_match_the_levels_of_cut():
    X, y = pd.DataFrame({"band": pd.cut(np.arange(60), 3)}), np.arange(60) // 20
    model = CARTClassifier().fit(X, y)
    assert model.score(X.to_numpy(), y) == model.score(pd.DataFrame(X.to_dict("records")), y) == 1


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_editor_and_report_accept_a_frame_without_the_unused_columns(make_frame):
    estimator = CARTRegressor().fit(make_frame({"unused": np.zeros(200), "x": TARGET}), TARGET)
    X = make_frame({"x": TARGET})
    assert estimator.edit(X, TARGET).list_splits(0)["column"].tolist() == ["x"]
    assert "recent" in estimator.report(samples={"recent": X})


def test_dropped_identifier_warns_and_keeps_its_feature_index():
    X = pd.DataFrame({"id": [f"u{row}" for row in range(200)], "x": TARGET})
    with pytest.warns(DataWarning, match='"id"'):
        estimator = CARTRegressor().fit(X, TARGET)
    assert estimator.feature_importances_.tolist() == [0, 1]
    assert np.array_equal(estimator.predict(X.to_numpy()), estimator.predict(X))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"age": [1.5, "about 12"]}), "about 12"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), 'duplicate column name "a"'),
        (np.ones((3, 1)), "inconsistent numbers of samples"),
        (sparse.csr_array((100_000, 100_000)), "sparse"),
    ],
)
def test_invalid_tables_are_rejected(X, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier().fit(X, [0, 1])

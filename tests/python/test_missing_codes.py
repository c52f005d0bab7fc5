"""`na_values`, and the codes and units that a frame from `clearwood.read` carries."""

import pickle
import runpy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier

import clearwood
from clearwood import CARTClassifier

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning", "ignore:.*Dropped 40 rows in which the target", 'ignore:Read column "x" as numeric'
)

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "income": RNG.choice([10.0, 20.0, 30.0, -999.0], 400),
        "job": RNG.choice(["clerk", "cook", "unknown"], 400),
        "day": pd.to_datetime(RNG.choice(["2024-01-01", "2024-06-01", "1900-01-01"], 400)),
    }
)
NA_VALUES = {"income": [-999], "job": "unknown", "day": [pd.Timestamp("1900-01-01")]}
MASKED_X = X.mask(X.isin([-999, "unknown", pd.Timestamp("1900-01-01")]))
SIGNAL = MASKED_X["income"].fillna(35) / 10 + MASKED_X["job"].isna() + (MASKED_X["day"] != "2024-01-01")


@pytest.mark.parametrize("estimator_class", clearwood.all_estimators())
def test_codes_are_equivalent_to_missing_values(estimator_class, tmp_path):
    estimator = estimator_class(na_values=NA_VALUES)
    y = SIGNAL > 3 if is_classifier(estimator) else SIGNAL
    reference = estimator_class().fit(MASKED_X, y)
    expected = reference.explain(MASKED_X)
    estimator.fit(X, y).save(tmp_path / "model.json")
    for model in estimator, clearwood.load(tmp_path / "model.json"):
        assert model.explain(X).equals(expected)
    assert estimator.predict(pl.from_pandas(X)).tolist() == expected["prediction"].tolist()
    assert estimator.score(X, y) == reference.score(MASKED_X, y)


@pytest.mark.parametrize("code", [-999, -999.9, 99_999_999])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_single_row_matches_table_in_either_precision(code, dtype):
    matrix = np.array([[1], [2], [code]] * 30)
    estimator = CARTClassifier(na_values={0: code}).fit(matrix, ["a", "b", "none"] * 30)
    rows = matrix[:3].astype(dtype)
    assert estimator.predict(rows).tolist() == ["a", "b", "none"]
    assert [estimator.predict(row[None])[0] for row in rows] == ["a", "b", "none"]
    assert estimator.explain(rows)["conditions"][2] == estimator.explain([[np.nan]])["conditions"][0]
    assert rows[2, 0] == dtype(code)


@pytest.mark.parametrize(
    ("make_frame", "values"),
    [
        (pd.DataFrame, [1.5, 2.5, "never"]),
        (pd.DataFrame, ["2024-01-01", "2024-02-01", "never"]),
        (pl.DataFrame, ["2024-01-01", "2024-02-01", "never"]),
    ],
)
def test_string_code_does_not_make_a_column_categorical(make_frame, values):
    frame, y = make_frame({"x": values * 30}), ["a", "b", "none"] * 30
    estimator = CARTClassifier(na_values={"x": ["never"]}).fit(frame, y)
    assert "≤" in estimator.to_text()
    assert (
        estimator.predict(frame).tolist() == estimator.fit(frame, y, X_val=frame, y_val=y).predict(frame).tolist() == y
    )


@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame, lambda rows: pa.table({"x0": np.ravel(rows)})])
def test_string_code_does_not_make_an_array_or_an_arrow_column_categorical(convert):
    X = convert([["unknown" if row % 10 == 0 else f"{row}.5"] for row in range(60)])
    model = CARTClassifier(na_values={0: "unknown"}, max_depth=1).fit(X, np.arange(60) > 30)
    assert 29.5 <= model.tree_.threshold[0] < 31.5
    assert model.score(X, np.arange(60) > 30) > 0.95


def test_codes_apply_to_target_validation_set_and_comparison():
    y = pd.Series(np.where(np.arange(400) < 40, 9, SIGNAL > 3), name="y")
    estimator = CARTClassifier(na_values=NA_VALUES | {"y": [9]}).fit(X, y, X_val=X, y_val=y)
    assert estimator.classes_.tolist() == [0, 1]
    assert estimator.score(X, y) == 1
    comparison = clearwood.compare(X, y, learners=["cart"], cv=2, na_values=estimator.na_values)
    assert comparison.model.score(X, y) == 1


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_frame_carries_codes_from_read(tmp_path, suffix):
    path = tmp_path / f"data{suffix}"
    table = X.assign(y=np.where(SIGNAL > 3, "high", "low"))
    table.to_csv(path, index=False) if suffix == ".csv" else table.to_parquet(path)
    frame = clearwood.read(path, na_values=NA_VALUES)
    assert frame[X.columns].isna().equals(MASKED_X.isna())
    estimator = CARTClassifier().fit(frame.drop(columns="y"), frame["y"])
    expected = CARTClassifier(na_values=NA_VALUES).fit(X, table["y"])
    assert estimator.to_text() == expected.to_text()
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).apply(X), expected.apply(X))


def test_codes_from_read_do_not_apply_to_a_recomputed_column(tmp_path):
    pd.DataFrame({"income": range(100)}).to_csv(tmp_path / "incomes.csv", index=False)
    X = clearwood.read(tmp_path / "incomes.csv", na_values={"income": ["lo thru 0"]}).dropna()
    X["income"] -= 50
    y = (X["income"] > -25).astype(int).rename("is_high")
    assert CARTClassifier().fit(X, y).score(X, y) == 1
    y = (X["income"] > -25).astype(int)  # It keeps the name and the `attrs`.
    assert CARTClassifier().fit(X.to_numpy(), y).classes_.tolist() == [0, 1]


def test_frame_carries_unit_until_it_is_rescaled(tmp_path):
    def read_column(*cells):
        (tmp_path / "data.csv").write_text("\n".join(["x", *cells]))
        return clearwood.read(tmp_path / "data.csv")

    y = ["low", "low", "high"] * 20
    estimator = CARTClassifier().fit(read_column(*["1 kg", "2 kg", "8 kg"] * 20), y)
    grams = read_column("1000 g", "2000 g", "8000 g")
    assert estimator.predict(grams).tolist() == estimator.predict(grams / 1000).tolist() == y[:3]
    assert estimator.predict(grams[:1]) == ["low"]

    estimator = clone(estimator).fit(pd.DataFrame({"x": [0.01, 0.05, 0.3] * 20}), y)
    with pytest.raises(ValueError, match='column "x" has the unit "%"'):
        estimator.predict(read_column("5%"))
    assert estimator.predict(read_column("5%") / 100) == ["low"]


@pytest.mark.parametrize(
    ("na_values", "message"),
    [
        ([-999], "must map columns"),
        ({"incme": [1]}, 'did you mean "income"'),
        ({"day": ["01/02/1900"]}, 'ambiguous date in column "day"'),
    ],
)
def test_invalid_na_values_is_an_error(na_values, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier(na_values=na_values).fit(X, SIGNAL > 3)


def test_range_applies_to_the_levels_of_a_categorical_column(tmp_path):
    table = pd.DataFrame({"answer": pd.Categorical([1, 2, -8, -9, None] * 20)})
    expected = ["a", "b", "none", "none", "none"] * 20
    estimator = CARTClassifier(na_values={"answer": ["lo thru -1"]}).fit(table, expected)
    assert estimator.explain(table)["conditions"][2:5].nunique() == 1
    assert "-8" not in estimator.explain(table)["conditions"][2]
    estimator.export(tmp_path / "model.py")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    assert [predict(row) for row in table.to_dict("records")] == expected


def test_loaded_model_keeps_its_codes_for_the_next_fit(tmp_path):
    na_values = {"income": [-999], "job": ["unknown"], "y": [-1]}
    y = np.where(np.arange(400) < 40, -1, SIGNAL > 3)
    estimator = CARTClassifier(na_values=na_values).fit(X, y)
    estimator.save(tmp_path / "model.json")
    loaded = clearwood.load(tmp_path / "model.json")
    assert loaded.na_values == na_values
    assert clone(loaded).fit(X, y).to_text() == estimator.to_text()

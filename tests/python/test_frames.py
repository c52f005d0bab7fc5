"""Names, levels, numbers and targets of a data frame must mean what they mean in a file."""

import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import clearwood
from clearwood import CARTClassifier, CARTRegressor, CHAIDClassifier, DataWarning

MATRIX = np.random.default_rng(0).normal(size=(40, 3))
TARGET = MATRIX[:, 0] > 0
FRAME_CONSTRUCTORS = [pd.DataFrame, pl.DataFrame, pa.table]


def get_first_field(estimator):
    field = estimator._model.fields[0]
    return field.kind.name, field.levels


@pytest.mark.parametrize("levels", [[" Private", " State", " ?"], [" a", "a", " "], ["1 ", "2 ", "\t3"]])
def test_padded_levels_and_names_match_in_the_command(levels, command, tmp_path):
    X = pd.DataFrame({"row": 0, " work": levels * 2 + [None] * 3})
    y = ["p", "q", "r"] * 2 + ["s"] * 3
    CARTClassifier().fit(X, y).save(tmp_path / "model.json")
    X.to_csv(tmp_path / "data.csv", index=False)
    result = command("predict", "model.json", "data.csv")
    assert (result.stdout.split()[1:], result.stderr) == (y, "")


@pytest.mark.filterwarnings("error")
def test_padded_and_trimmed_frames_are_interchangeable():
    padded, trimmed = pd.DataFrame({" work": [" a", " b"]}), pd.DataFrame({"work": ["a", "b"]})
    for X_train, X_test in [(padded, trimmed), (trimmed, padded)]:
        assert CARTClassifier().fit(X_train, [0, 1]).predict(X_test).tolist() == [0, 1]


@pytest.mark.parametrize(
    "keys",
    [
        [10, 20, 30],
        [0, 1, 2],
        [2, 1, 0],
        [0.5, 1.5, 2.5],
        pd.MultiIndex.from_product([["a"], ["x", "y", "z"]]),
        pd.date_range("2031-01-01", periods=3),
    ],
)
def test_non_string_column_labels_are_matched_by_name(keys):
    X = pd.DataFrame(MATRIX, columns=keys)
    estimator = CARTClassifier().fit(X, TARGET)
    for X_test in (X.iloc[:, ::-1], X.iloc[:, [1, 2, 0]], MATRIX):
        assert estimator.predict(X_test).tolist() == TARGET.tolist()


def test_unrelated_or_duplicate_integer_labels_are_positions():
    estimator = CARTClassifier().fit(pd.DataFrame(MATRIX, columns=[1, 2, 3]), TARGET)
    for keys in ([0, 1, 2], [7, 8, 9], [1, 1, 2]):
        assert estimator.predict(pd.DataFrame(MATRIX, columns=keys)).tolist() == TARGET.tolist()
    with pytest.raises(ValueError, match='no column "1"'):
        estimator.predict(pd.DataFrame(MATRIX, columns=[2, 3, 4]))


KEYS = [2**53, 2**53 + 1, 7] * 2
KEY_TABLES = {
    "array": np.array(KEYS)[:, None],
    "lists": [[key, 0.5] for key in KEYS],
    "pandas": pd.DataFrame({"x0": KEYS, "x1": 0.5}),
    **{dtype: pd.DataFrame({"x0": KEYS}, dtype=dtype) for dtype in ("uint64", "Int64", "int64[pyarrow]", "object")},
    "decimal objects": pd.DataFrame({"x0": map(Decimal, KEYS)}),
    "polars": pl.DataFrame({"x0": KEYS}),
    "arrow decimal": pa.table({"x0": pa.array(KEYS, pa.decimal128(20))}),
}


@pytest.mark.parametrize("name", KEY_TABLES)
def test_integers_that_a_double_rounds_are_distinct_levels(name):
    y = [0, 1, 2] * 2
    with pytest.warns(DataWarning, match=f"{2**53 + 1} would lose digits"):
        estimator = CARTClassifier().fit(KEY_TABLES[name], y)
    assert get_first_field(estimator) == ("categorical", ["7", str(2**53), str(2**53 + 1)])
    assert estimator.predict(KEY_TABLES[name]).tolist() == y
    assert [estimator.predict(KEY_TABLES[name][row : row + 1])[0] for row in range(3)] == y[:3]


def test_large_integers_in_parquet_match_csv(python_command, write, tmp_path):
    pq.write_table(pa.table({"key": [*KEYS, None], "y": list("abcabcd")}), tmp_path / "data.parquet")
    write(["key,y", *(f"{key},{label}" for key, label in zip([*KEYS, ""], "abcabcd", strict=True))])
    with pytest.warns(DataWarning, match="would lose digits"):
        pd.testing.assert_frame_equal(clearwood.read(tmp_path / "data.parquet"), clearwood.read(tmp_path / "data.csv"))
    python_command("train", "data.parquet", "--target", "y", "-o", "model.json")
    for name in ("data.csv", "data.parquet"):
        rows = python_command("predict", "model.json", name, "--keep", "key").stdout.split()
        assert rows[1:4] == [f"{2**53},a", f"{2**53 + 1},b", "7,c"]


@pytest.mark.parametrize("make_frame", FRAME_CONSTRUCTORS)
def test_large_integers_stay_numeric_if_exact_or_required(make_frame):
    y = np.array([0, 2**60 + 1])
    estimator = CARTRegressor(min_samples_leaf=1, prune="none").fit(make_frame({"x": [-(2**63), 2**60]}), y)
    assert get_first_field(estimator) == ("numeric", [])
    assert estimator.predict(make_frame({"x": [2**60 + 1]})).tolist() == [2.0**60]


@pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:Read column "x1" as categorical')
def test_arrow_table_takes_column_types_from_a_model_without_names():
    estimator = CARTClassifier().fit([[0, "1.5"], [9, "b"], [9, "1.5"]], [0, 1, 2])
    assert estimator.predict(pa.table({"a": [2**53 + 1], "b": ["1.5"]})).tolist() == [2]


@pytest.mark.parametrize("make_frame", FRAME_CONSTRUCTORS)
@pytest.mark.parametrize(
    "values",
    [
        *([*map(str, range(30)), marker] for marker in (" ", "", "?", "NA")),
        ["29.85", "1889.5", "108"],
        ["$1,200", "$5"],
    ],
)
def test_numeric_strings_give_the_model_of_a_csv_file(make_frame, values, tmp_path):
    y = np.arange(len(values)) < len(values) / 2
    pd.DataFrame({"charges": values, "y": y}).to_csv(tmp_path / "data.csv", index=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        expected = CARTClassifier().fit(clearwood.read(tmp_path / "data.csv")[["charges"]], y)
    estimator = CARTClassifier().fit(X := make_frame({"charges": values}), y)
    assert get_first_field(estimator) == ("numeric", [])
    assert estimator.to_text() == expected.to_text()
    assert estimator.predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("make_frame", FRAME_CONSTRUCTORS)
@pytest.mark.parametrize("values", [["1", "2", "10"], ["1", None, "-2"], ["007", "12", " "]])
def test_integer_codes_stay_levels(make_frame, values):
    estimator = CARTClassifier().fit(make_frame({"code": values}), [0, 1, 2])
    assert get_first_field(estimator) == ("categorical", sorted(filter(None, values)))


@pytest.mark.parametrize("make_frame", FRAME_CONSTRUCTORS)
def test_word_among_numeric_strings_warns(make_frame):
    with pytest.warns(DataWarning, match='"about 12" is not a number'):
        CARTClassifier().fit(make_frame({"age": ["1.5", "2", "about 12"]}), [0, 1, 1])


SIZES = ["L", None, "S", "M"]
DICTIONARY = pa.DictionaryArray.from_arrays(pa.array([2, None, 0, 1], pa.int8()), ["S", "M", "L"], ordered=True)
ORDINAL_VECTORS = {
    "array": DICTIONARY,
    "chunked": pa.chunked_array([DICTIONARY[:1], DICTIONARY[1:]]),
    "null entry": pa.DictionaryArray.from_arrays([3, 1, 0, 2], ["S", None, "M", "L"], ordered=True),
    "table": pa.table({"y": DICTIONARY}),
    "arrow-backed": pd.Series(pd.arrays.ArrowExtensionArray(DICTIONARY)),
    "enum": pl.Series(SIZES, dtype=pl.Enum(["S", "M", "L"])),
    "polars frame": pl.DataFrame({"y": pl.Series(SIZES, dtype=pl.Enum(["S", "M", "L"]))}),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize("name", ORDINAL_VECTORS)
@pytest.mark.filterwarnings("error::clearwood.DataWarning", "ignore:Dropped 1 row in which the target")
def test_arrow_target_keeps_its_nulls_and_order(name):
    X, y = MATRIX[:4], ORDINAL_VECTORS[name]
    expected = CHAIDClassifier().fit(X, pd.Categorical(SIZES, ["S", "M", "L"], ordered=True))
    with pytest.warns(DataWarning, match="Dropped 1 row"):
        estimator = CHAIDClassifier().fit(X, y)
    assert estimator._model.__getstate__() == expected._model.__getstate__()
    assert estimator.score(X, y) == pytest.approx(1 / 3)


def test_arrow_backed_dictionary_feature_is_ordinal():
    estimator = CARTClassifier().fit(ORDINAL_VECTORS["arrow-backed"].to_frame("size"), [0, 1, 2, 3])
    assert get_first_field(estimator) == ("ordinal", ["S", "M", "L"])


@pytest.mark.parametrize(
    "make_vector", [pa.array, pl.Series, lambda labels: pa.chunked_array([labels]).dictionary_encode()]
)
def test_arrow_integer_target_with_nulls_keeps_its_labels(make_vector):
    with pytest.warns(DataWarning, match="Dropped 1 row"):
        estimator = CARTClassifier().fit(MATRIX[:3], make_vector([2**53 + 1, None, 2**53]))
    assert (estimator.classes_.dtype, estimator.classes_.tolist()) == (np.int64, [2**53, 2**53 + 1])

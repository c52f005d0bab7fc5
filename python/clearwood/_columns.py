"""Converts a one-dimensional NumPy array or a pandas series to a `_core.Column`."""

import json
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clearwood._arrow_vectors import convert_arrow_vector
from clearwood._core import Column, Field, Kind, MissingCodes, ValueFormat
from clearwood._warnings import DataWarning, emit_type_warnings

Array = NDArray[Any]

DEFAULT_FORMAT = ValueFormat()
#: Key in `DataFrame.attrs` under which `read` stores what a dtype cannot express; see `get_column_metadata`.
METADATA_KEY = "clearwood"
#: Strings that pandas' readers take for missing values, but that Clearwood's reader may keep as levels.
PANDAS_NA_STRINGS = frozenset(["NA", "None"])
#: Results of pandas' `infer_dtype` that denote numbers.
NUMERIC_INFERRED_TYPES = frozenset(["floating", "integer", "mixed-integer-float", "integer-na", "decimal", "empty"])
#: Converters for the results of `infer_dtype` that denote neither numbers nor strings.
OBJECT_CONVERTERS: dict[str, Callable[[pd.Series], pd.Series]] = {
    **dict.fromkeys(["date", "datetime", "datetime64"], partial(pd.to_datetime, utc=True)),
    "period": lambda series: series.infer_objects().dt.to_timestamp(),
    "timedelta": pd.to_timedelta,
    "boolean": lambda series: series.astype("boolean"),
}


def as_float_array(values: Array) -> Array:
    """Return `values` as aligned, native-endian float32 or float64, copying only if necessary."""
    if values.dtype.char in "df" and values.dtype.isnative and values.flags.aligned:
        return values
    return values.astype(np.float32 if np.can_cast(values.dtype, np.float32) else np.float64)


def has_large_values(values: Array) -> bool:
    """Return True if the magnitude of a value is at least 2**53, beyond which float64 rounds integers."""
    if values.dtype.itemsize < 8 or not values.size:
        return False
    return bool(np.fmax.reduce(values, axis=None) >= 2**53 or np.fmin.reduce(values, axis=None) <= -(2**53))


def format_level(value: Any) -> str:
    """Return the name of a level or class. Equal numbers of different types, such as 1 and 1.0, have the same name."""
    if type(value) is str:
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def get_column_metadata(column: Column) -> dict[str, Any]:
    """Return the non-default properties of `column`: its format, unit and missing-value codes, and declared levels."""
    field = column.field
    notation, codes = field.notation, field.missing_codes
    metadata: dict[str, Any] = {"missing_codes": [codes.strings, codes.numbers, codes.ranges]} if codes.strings else {}
    if field.kind == Kind.categorical and column.has_declared_levels():
        metadata["declared"] = True
    if (notation.decimal, notation.date_format) != (
        DEFAULT_FORMAT.decimal,
        DEFAULT_FORMAT.date_format,
    ) or notation.unit:
        metadata["notation"] = [notation.decimal, notation.date_format, notation.unit]
    if notation.unit:
        metadata["magnitudes"] = _get_magnitude_range(column.to_numpy())
    return metadata


def _get_magnitude_range(values: Array) -> tuple[float, float]:
    """Return the minimum and maximum of the non-zero, finite absolute values."""
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(magnitudes.min(initial=np.inf)), float(magnitudes.max(initial=0))


def has_units(frame: pd.DataFrame) -> bool:
    """Return True if `read` recorded a unit for some column of `frame`."""
    return '"magnitudes"' in frame.attrs.get(METADATA_KEY, "")


def find_missing_rows(column: Column) -> Array:
    """Return a mask of the rows that training treats as missing."""
    values: Array = column.to_numpy()
    return values < 0 if values.dtype.kind == "i" else np.isnan(values)


def _restore_missing_codes(column: Column, values: Any) -> Column:
    """`read` leaves no cell equal to a code. So a column that has one was recomputed, and its `attrs` are stale."""
    if not (codes := _get_series_metadata(values).get("missing_codes")):
        return column
    coded_column = column.apply_missing_codes(MissingCodes(*codes))
    return coded_column if np.array_equal(find_missing_rows(coded_column), find_missing_rows(column)) else column


@lru_cache(maxsize=8)
def _parse_metadata(json_text: str) -> Any:
    return json.loads(json_text)


def _get_series_metadata(values: Any) -> Any:
    if isinstance(values, pd.Series) and METADATA_KEY in values.attrs:
        return _parse_metadata(values.attrs[METADATA_KEY]).get(values.name, {})
    return {}


def factorize(values: Any) -> tuple[Array, Array]:
    """Return `(codes, uniques)`, where each code is an index into `uniques`, or -1 for a missing value."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return values.array.codes, np.asarray(dtype.categories.array)
    # For a series, pandas would build an index of the unique values, which takes longer than factorizing 1,000 rows.
    array = np.asarray(values) if isinstance(dtype, np.dtype) else values.array
    if isinstance(array, np.ndarray) and array.dtype.kind == "b":
        return array, np.array([False, True])
    codes, uniques = pd.factorize(array)
    return codes, np.asarray(uniques)


def make_dictionary_column(
    name: str, values: Any, codes: Array, uniques: Array, kind: Kind | None, model_field: Field | None
) -> Column:
    """Build a column from the result of `factorize(values)`. A categorical dtype overrides `kind`; None infers it."""
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    is_ordered = is_categorical and bool(values.dtype.ordered)
    column, notes = Column.from_dictionary(
        name,
        [format_level(value) for value in uniques],
        np.ascontiguousarray(codes, dtype=np.int32),
        Kind.ordinal if is_ordered else Kind.categorical if is_categorical else kind,
        is_ordered or (is_categorical and "declared" in _get_series_metadata(values)),
        model_field,
    )
    emit_type_warnings(notes)
    if model_field and not is_categorical and (codes < 0).any():
        for level in sorted(PANDAS_NA_STRINGS.intersection(model_field.levels).difference(uniques)):
            message = (
                f"Column {name!r} has missing values, but not the training level {level!r}. If pandas read that level "
                "as missing, pass it keep_default_na=False, or use clearwood.read."
            )
            warnings.warn(message, DataWarning, 2)
    return _restore_missing_codes(column, values)


def make_column(name: str, values: Any, model_field: Field | None = None) -> Column:
    """Convert a series or one-dimensional array. For prediction, `model_field` is the model's field of that name."""
    column = convert_values(name, values, model_field)
    if values.dtype.kind in "iuO" and _requires_integer_levels(values, column, model_field):
        return make_dictionary_column(name, values, *factorize(values), Kind.categorical, model_field)
    return column


def _requires_integer_levels(values: Any, column: Column, model_field: Field | None) -> bool:
    """Return True if `values` are integers that must be levels, as in a file, because `column` rounds them."""
    if (model_field and model_field.kind in (Kind.numeric, Kind.date)) or column.kind != Kind.numeric:
        return False
    numbers = column.to_numpy()
    if model_field:  # On a cluster, the large values can be in another partition.
        has_large_levels = any(len(level) > 15 and _is_integer(level) for level in model_field.levels)
        return (has_large_levels or has_large_values(numbers)) and _are_integers(values)
    if not has_large_values(numbers) or not _are_integers(values):
        return False
    large_integers = map(int, np.asarray(values[np.abs(numbers) >= 2**53]))
    if rounded_integer := next((integer for integer in large_integers if float(integer) != integer), None):
        warnings.warn(
            f"Read column {column.field.name!r} as categorical: {rounded_integer} would lose digits as a number. "
            "To override, convert the column to floating point.",
            DataWarning,
            2,
        )
    return rounded_integer is not None


def _is_integer(value: Any) -> bool:
    return str(value).removeprefix("-").isdecimal()


def _are_integers(values: Any) -> bool:
    return values.dtype.kind in "iu" or all(map(_is_integer, values[~pd.isna(values)]))


def convert_values(name: str, values: Any, model_field: Field | None = None) -> Column:
    """Like `make_column`, but integers are always numeric, and are rounded beyond 2**53."""
    if isinstance(values.dtype, pd.ArrowDtype):
        values = convert_arrow_vector(values)
    dtype_kind = values.dtype.kind
    if dtype_kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype | pd.StringDtype):
        values = _convert_objects(name, values, model_field.missing_codes.strings if model_field else [])
        dtype_kind = values.dtype.kind
    if dtype_kind in "cV":
        raise ValueError(
            f"Complex data not supported: column {name!r} has dtype {values.dtype}; convert it to real numbers"
        )
    if dtype_kind not in "fiumM" and not (
        dtype_kind == "b" and model_field is not None and model_field.kind == Kind.numeric
    ):
        return make_dictionary_column(name, values, *factorize(values), None, model_field)
    if dtype_kind in "mM":
        kind = Kind.date if dtype_kind == "M" else Kind.numeric
        return _make_value_column(name, _to_seconds(values), kind, values)
    array = values
    if isinstance(values, pd.Series):
        has_numpy_dtype = isinstance(values.dtype, np.dtype)
        array = values.to_numpy() if has_numpy_dtype else values.to_numpy(np.float64, na_value=np.nan)
    return _make_value_column(name, as_float_array(array), Kind.numeric, values)


def _make_value_column(name: str, array: Array, kind: Kind, values: Any) -> Column:
    """Return a column of the numbers in `array`, with the metadata of the series `values`."""
    metadata = _get_series_metadata(values)
    notation = metadata.get("notation")
    if "magnitudes" in metadata:
        # `attrs` survive arithmetic. A subset of the rows stays within the range, but a rescaled column leaves it.
        (low, high), (original_low, original_high) = _get_magnitude_range(array), metadata["magnitudes"]
        notation = notation if original_low <= low and high <= original_high else notation[:2]
    column = Column.from_array(name, array, kind, ValueFormat(*notation) if notation else DEFAULT_FORMAT)
    return _restore_missing_codes(column, values)


def _to_seconds(values: Any) -> Array:
    """Convert durations to seconds, and timestamps to seconds since the Unix epoch in UTC."""
    is_date = values.dtype.kind == "M"
    if not isinstance(values.dtype, np.dtype):
        values = pd.to_datetime(values, utc=True) if is_date else pd.to_timedelta(values)
        values = (pd.DatetimeIndex(values).tz_localize(None) if is_date else pd.TimedeltaIndex(values)).to_numpy()
    times = np.asarray(values)
    # The integer and fractional parts are converted separately, because a nanosecond count exceeds float64 precision.
    integer_seconds = times.astype("M8[s]" if is_date else "m8[s]")
    seconds: Array = integer_seconds.astype(np.int64) + (times - integer_seconds) / np.timedelta64(1, "s")
    return seconds


def _convert_objects(name: str, values: Any, missing_codes: list[str]) -> Any:
    """Convert an object column to the common type of its values that are neither missing nor in `missing_codes`."""
    objects = np.asarray(values, dtype=object)
    is_missing = pd.isna(objects)
    if missing_codes:
        is_missing |= pd.Index(objects, dtype=object).isin(missing_codes)
    non_missing = objects[~is_missing]
    inferred_type = pd.api.types.infer_dtype(non_missing)
    if inferred_type in ("string", "bytes", "interval"):
        return values
    if inferred_type in OBJECT_CONVERTERS:
        return OBJECT_CONVERTERS[inferred_type](pd.Series(objects, dtype=object, copy=False))
    if inferred_type not in NUMERIC_INFERRED_TYPES:
        _check_numeric(name, non_missing)
    return np.where(is_missing, np.nan, objects).astype(np.float64)


def _check_numeric(name: str, values: Array) -> None:
    invalid_value = next((value for value in values if not isinstance(value, str | Real)), None)
    if invalid_value is not None:
        # scikit-learn's estimator checks match the end of this message.
        raise TypeError(
            f"column {name!r} contains {invalid_value!r:.60}, but an argument must be a string, a number or a date"
        )
    string_value = next((value for value in values if isinstance(value, str)), None)
    if string_value is not None:
        raise ValueError(
            f"column {name!r} contains both numbers and strings, such as {string_value!r:.60}; convert it to one type"
        )

"""Converts `y` and `sample_weight` to columns, and the model's class names back to the caller's labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from clearwood._arrow_vectors import convert_arrow_vector
from clearwood._columns import (
    DEFAULT_FORMAT,
    Array,
    as_float_array,
    convert_values,
    factorize,
    find_missing_rows,
    format_level,
    has_large_values,
    make_dictionary_column,
)
from clearwood._core import Column, Kind, Table

#: Maps the model's class names to labels of the caller's dtype.
LabelDecoder = Callable[[list[str]], Array]


def _is_single_column_table(values: Any) -> bool:
    return getattr(values, "shape", ())[1:] == (1,) and hasattr(values, "columns")


def get_vector_name(values: Any) -> str:
    """Return the name of a series, an Arrow table's column or a table's only column; otherwise an empty string."""
    if _is_single_column_table(values):
        name = getattr(values, "column_names", values.columns)[0]
    else:
        name = getattr(values, "name", None) or getattr(values, "_name", None)
    return name if isinstance(name, str) else ""


def as_vector(y: Any) -> Any:
    """Return `y` as a pandas series or a one-dimensional array."""
    if isinstance(y, np.ma.MaskedArray):  # NumPy would discard the mask.
        y = pd.DataFrame(y) if y.ndim == 2 else pd.Series(y)
    if _is_single_column_table(y):
        column_or_1d(y, warn=True)  # Only for scikit-learn's warning: its result would lose the dtype.
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[0] if hasattr(y, "column_names") else y[:, 0]
    y = convert_arrow_vector(y)
    if isinstance(y, pd.Series):
        return y
    if isinstance(y, str):
        raise ValueError(f"y must be the target's values, not its name; pass table.drop(columns={y!r}), table[{y!r}]")
    if isinstance(y, pd.CategoricalIndex | pd.api.extensions.ExtensionArray):
        return pd.Series(y)
    values = np.asarray(y)
    if (
        values.dtype.kind in "US"
        and isinstance(y, list | tuple)
        and not all(isinstance(label, str | bytes) for label in y)
    ):
        values = np.asarray(y, dtype=object)  # NumPy has converted any missing label to the string "nan".
    return values if values.ndim == 1 else column_or_1d(values, warn=True)


def make_numeric_column(name: str, y: Any) -> Column:
    values = as_vector(y)
    is_boolean = values.dtype.kind in "bO" and pd.api.types.infer_dtype(values) == "boolean"
    return convert_values(name, pd.Series(values, dtype="boolean").astype("Float64") if is_boolean else values)


def make_class_column(name: str, y: Any, *, is_partition: bool = False) -> tuple[Column, LabelDecoder]:
    """A partition keeps markers such as "NA" as classes, since only the whole column shows that they are missing."""
    values = as_vector(y)
    if values.dtype.kind in "fiuc":
        column = convert_values(name, values)
        if has_fractional_values(values):  # As in scikit-learn.
            raise ValueError(
                "Unknown label type: continuous. y has fractional or infinite values; use a regressor, or discretize y"
            )
        if values.dtype.kind == "f" or not has_large_values(column.to_numpy()):
            dtype = getattr(values.dtype, "numpy_dtype", values.dtype.type)
            return column, lambda class_names: np.array([float(class_name) for class_name in class_names]).astype(dtype)
    codes, uniques = factorize(values)

    def decode_labels(class_names: list[str]) -> Array:
        index_by_name = {format_level(value): index for index, value in enumerate(uniques)}
        return uniques[[index_by_name[class_name] for class_name in class_names]]

    keeps_markers = is_partition or isinstance(values.dtype, pd.CategoricalDtype)
    levels = uniques if keeps_markers else _clear_null_markers(name, uniques)
    return make_dictionary_column(name, values, codes, levels, Kind.categorical, None), decode_labels


def _clear_null_markers(name: str, labels: Array) -> Array:
    """If the strings `labels` are numbers and markers such as "NA", replace the markers with "", which is missing."""
    if pd.api.types.infer_dtype(labels) != "string":
        return labels
    column = Column.from_dictionary(name, labels.tolist(), np.arange(len(labels), dtype=np.int32), None, False, None)[0]
    is_missing = find_missing_rows(column)
    return np.where(is_missing, "", labels) if column.kind == Kind.numeric and not is_missing.all() else labels


def has_fractional_values(values: Any) -> bool:
    """Return True if the vector `values` is floating point, and has a fractional or infinite value."""
    if values.dtype.kind != "f":
        return False
    numbers = convert_values("y", values).to_numpy()
    return bool(np.isinf(numbers).any() or (numbers > np.floor(numbers)).any())


def select_labels(labels: Any, rows: Array) -> Array:
    """Return `labels` at the positions `rows`, with numbers and booleans restored from the dtype object.

    A missing value forces that dtype, which scikit-learn's metrics and splitters reject.
    """
    return np.asarray(pd.Series(np.asarray(labels.take(rows))).infer_objects())


def as_weight_vector(sample_weight: Any, row_count: int) -> Array:
    if isinstance(sample_weight, str):
        raise ValueError(f"sample_weight must be the weights, not a column name; pass table[{sample_weight!r}]")
    is_masked = isinstance(sample_weight, np.ma.MaskedArray)
    weights = sample_weight.astype(np.float64).filled(np.nan) if is_masked else np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (row_count,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected ({row_count},): one weight per row of X")
    return np.broadcast_to(as_float_array(weights), row_count)


def _make_unique_name(name: str, table: Table) -> str:
    while table.find_column(name) is not None:
        name += "_"
    return name


def make_column_name(values: Any, default_name: str, table: Table) -> str:
    """Return the name of the series `values`, or else `default_name`, made distinct from the columns of `table`."""
    return _make_unique_name(get_vector_name(values) or default_name, table)


def make_weight_name(target_name: str, inputs: Table, sample_weight: Any) -> str:
    """Return a name for the weight column, or an empty string if `sample_weight` is None."""
    if sample_weight is None:
        return ""
    name = make_column_name(sample_weight, "sample_weight", inputs)
    return _make_unique_name(f"{name} weight", inputs) if name == target_name else name


def append_target_and_weight(inputs: Table, target: Column, weight_name: str, sample_weight: Any) -> Table:
    """Return a new table. It has a weight column unless `weight_name` is empty; `sample_weight` defaults to 1."""
    row_count = inputs.row_count
    if len(target) != row_count:
        raise ValueError(f"Found inconsistent numbers of samples: X has {row_count} rows, y has {len(target)}")
    columns = [*inputs.columns, target]
    if weight_name:
        weights = as_weight_vector(1 if sample_weight is None else sample_weight, row_count)
        columns.append(Column.from_array(weight_name, weights, Kind.numeric, DEFAULT_FORMAT))
    return Table(columns)

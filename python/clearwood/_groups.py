"""Converts the argument `groups` to a column."""

from typing import Any

import numpy as np
import pandas as pd

from clearwood._arrow_vectors import convert_arrow_vector
from clearwood._columns import convert_values, factorize, has_large_values, make_dictionary_column
from clearwood._core import Column, Kind, Table
from clearwood._tables import get_column_names
from clearwood._targets import make_column_name


def extract_group_column(X: Any, groups: Any) -> tuple[Any, Any]:
    """If `groups` is a column name, return `X` without that column, and the column; otherwise both arguments."""
    if not isinstance(groups, str):
        return X, groups
    if groups not in (column_names := get_column_names(X)):
        expected_names = f"one of {', '.join(map(repr, column_names[:20]))}, or " if column_names else ""
        raise ValueError(f"groups is {groups!r}, but X has no such column; expected {expected_names}one label per row")
    if isinstance(X, pd.DataFrame):
        return X.drop(columns=groups), X[groups]
    return X.drop([groups]), as_group_series(X[groups], len(X)).rename(groups)


def as_group_series(groups: Any, row_count: int) -> pd.Series:
    groups = convert_arrow_vector(groups)
    # NumPy would convert a list of tuples to a matrix, and a list of numbers and strings to strings.
    is_pandas_input = isinstance(groups, list | tuple | pd.Series | pd.Index | pd.api.extensions.ExtensionArray)
    values = pd.Series(list(groups) if isinstance(groups, pd.MultiIndex) else groups) if is_pandas_input else groups
    if np.shape(values) not in ((row_count,), (row_count, 1)):
        raise ValueError(f"groups has shape {np.shape(values)}, expected ({row_count},): one label per row of X")
    return values if is_pandas_input else pd.Series(np.ravel(values))


def make_group_column(name: str, groups: pd.Series) -> Column:
    """Numbers and dates keep their values, as in a file, so that the folds equal the command's."""
    if (dtype_kind := groups.dtype.kind) in "fiumM":
        column = convert_values(name, groups)
        if dtype_kind not in "iu" or not has_large_values(column.to_numpy()):
            return column
    return make_dictionary_column(name, groups, *factorize(groups), Kind.categorical, None)


def append_group_column(table: Table, groups: Any, training_name: str = "") -> tuple[Table, str]:
    """Return `table` followed by the column of `groups`, and that column's name, which is empty if `groups` is None.

    `training_name` is the name of a fitted model's group column, by which the core finds it.
    """
    if groups is None:
        return table, ""
    name = make_column_name(None if training_name else groups, training_name or "groups", table)
    return Table([*table.columns, make_group_column(name, as_group_series(groups, table.row_count))]), name

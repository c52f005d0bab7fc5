"""Reads the pandas indexes of arguments: their dates and groups, and whether they order the same rows differently."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from clearwood._columns import convert_values
from clearwood._core import Table, is_identifier_name
from clearwood._groups import append_group_column
from clearwood._targets import make_column_name


def append_index_columns(table: Table, *arguments: Any) -> Table:
    """Return `table` followed by the dates and repeated identifiers of the first index in `arguments` that has any."""
    result = table
    for index in (value.index for value in arguments if isinstance(value, pd.Series | pd.DataFrame)):
        for position, name in enumerate(index.names):
            if isinstance(getattr(index, "levels", [index])[position], pd.DatetimeIndex | pd.PeriodIndex):
                dates = index.get_level_values(position)
                dates = dates.to_timestamp() if isinstance(dates, pd.PeriodIndex) else dates
                column = convert_values(make_column_name(dates, "index", result), pd.Series(dates))
                result = Table([*result.columns, column])
            elif isinstance(name, str) and is_identifier_name(name) and result.find_column(name) is None:
                labels = index.get_level_values(position)
                result = append_group_column(result, labels if labels.has_duplicates else None)[0]
        if result is not table:
            break
    return result


def check_index_order(**arguments: Any) -> None:
    """Raise `ValueError` if one argument's index is a permutation of another's, since rows are matched by position."""
    indexes = {name: value.index for name, value in arguments.items() if isinstance(value, pd.Series | pd.DataFrame)}
    for (first_name, first), (second_name, second) in combinations(indexes.items(), 2):
        if (position := _find_first_reordered_position(first, second)) is not None:
            first_label, second_label = (index[position : position + 1].tolist()[0] for index in (first, second))
            raise ValueError(
                f"the indexes of {first_name} and {second_name} have the same labels in different orders: at position "
                f"{position}, {first_name}.index is {first_label!r} and {second_name}.index is {second_label!r}. "
                f"Pass {second_name}.loc[{first_name}.index] to match rows by label, or {second_name}.to_numpy() to "
                "match them by position"
            )


def _find_first_reordered_position(first: pd.Index, second: pd.Index) -> int | None:
    """Return None if the indexes are equal, or are not permutations of each other."""
    if len(first) != len(second) or first.equals(second):
        return None
    if first.dtype == second.dtype == np.int64 and first.to_numpy().sum() != second.to_numpy().sum():
        return None  # Avoids hashing in the common case of one reset index.
    first_codes, second_codes = np.split(first.append(second).factorize(use_na_sentinel=False)[0], 2)
    if not np.array_equal(np.bincount(first_codes), np.bincount(second_codes)):
        return None
    return next(map(int, np.flatnonzero(first_codes != second_codes)), None)

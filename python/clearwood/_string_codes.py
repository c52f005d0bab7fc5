"""Replaces the `na_values` in the string columns of `X` with missing values.

Training applies `na_values` after type inference, to which a code such as "unknown" makes numbers categorical.
"""

from typing import Any

import numpy as np
import pandas as pd

from clearwood._options import to_native_na_values
from clearwood._tables import are_column_names, make_default_names


def mask_string_codes(X: Any, na_values: Any) -> Any:
    """Return `X` or a masked copy. An array or a list with strings becomes a data frame without column names."""
    if na_values is None:
        return X
    if type(X) in (list, tuple, np.ndarray) and (array := np.asarray(X)).ndim == 2 and array.dtype.kind in "OU":
        X = pd.DataFrame(np.asarray(X, dtype=object), dtype=object)
    keys = list(X.column_names if _is_pyarrow_table(X) else getattr(X, "columns", []))
    names = list(map(str, keys)) if are_column_names(keys) else make_default_names(len(keys))
    for name, codes in to_native_na_values(na_values, names).items():
        if names.count(name) == 1:
            X = _mask_column(X, keys[names.index(name)], codes)
    return X


def _is_pyarrow_table(X: Any) -> bool:
    return hasattr(type(X), "column_names")


def _mask_column(X: Any, key: Any, codes: list[str]) -> Any:
    column = X[key]
    type_name = str(column.type if _is_pyarrow_table(X) else column.dtype).lower()
    if not type_name.startswith(("object", "str", "large_string")):
        return X
    if _is_pyarrow_table(X):
        import pyarrow as pa  # An optional dependency.
        import pyarrow.compute as pc

        column = column.cast("large_string")
        masked_column = pc.if_else(pc.is_in(column, pa.array(codes, column.type)), None, column)
        return X.set_column(X.column_names.index(key), key, masked_column)
    if hasattr(X, "with_columns"):  # Polars
        return X.with_columns(column.replace(codes, None))
    X = X.copy(deep=False)
    X[key] = column.mask(column.isin(codes))
    return X

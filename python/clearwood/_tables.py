"""Converts `X` to a `_core.Table`. `X` is array-like, a pandas data frame, or an Arrow C stream producer."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from clearwood import _core
from clearwood._columns import METADATA_KEY, Array, as_float_array, has_large_values, has_units, make_column
from clearwood._warnings import emit_type_warnings

#: A sparse matrix is converted to a dense one, at 4 or 8 bytes per cell.
MAX_SPARSE_CELLS = 1_000_000_000
#: Up to this many rows, pandas copies a column in less time than it takes to construct a series.
#: Converting the whole frame makes `predict` 1.7 to 7 times as fast, for 100 to 4,000 rows and 5 to 200 columns.
MAX_FAST_PATH_ROWS = 4096
FLOAT_DTYPES = frozenset(type(np.dtype(code)) for code in "efd")
NUMERIC_DTYPES = FLOAT_DTYPES | {type(np.dtype(code)) for code in np.typecodes["AllInteger"]}

#: Index in `X` of each column to convert, by name.
ColumnIndices = dict[str, int]
#: The model's fields by name; None in training.
ModelFields = dict[str, _core.Field] | None


def make_default_names(column_count: int) -> list[str]:
    return [f"x{index}" for index in range(column_count)]


def are_column_names(keys: list[Any]) -> bool:
    """Return True if a data frame's column labels include a string, or are distinct and not pandas' default 0, 1..."""
    if any(isinstance(key, str) for key in keys):
        return True
    return keys != list(range(len(keys))) and len(set(map(str, keys))) == len(keys)


def make_training_table(X: Any) -> tuple[_core.Table, bool]:
    """Return the table, and whether `X` has column names."""
    if keys := _get_named_column_keys(X):
        column_indices = _get_column_indices([str(key) for key in keys])
        if len(column_indices) < len(keys):
            _core.find_columns([str(key) for key in keys], [], [])  # Raises an error that names the duplicate.
        return _convert_frame(X, keys, column_indices, None), True
    if _is_arrow_table(X):
        table = _convert_arrow(X, [], [])
        if not table.column_names:
            raise ValueError("X has no columns; expected at least one")
        return table, True
    matrix = _check_2d(X)
    return _convert_matrix(matrix, _get_column_indices(make_default_names(matrix.shape[1])), None), False


def make_aligned_table(
    fields: list[_core.Field], X: Any, training_names: list[str], match_by_name: bool, estimator_name: str
) -> _core.Table:
    """Convert the columns of `X` that correspond to `fields`. `training_names` lists all the training columns."""
    model_fields = {field.name: field for field in fields}
    keys = _get_column_keys(X)
    if match_by_name and _can_match_by_name(keys, training_names):
        if keys == training_names:
            return _convert_frame(X, keys, _get_column_indices(training_names, model_fields), model_fields)
        indices = _core.find_columns([str(key) for key in keys], list(model_fields), training_names)
        return _convert_frame(X, keys, dict(zip(model_fields, indices, strict=True)), model_fields)
    if _is_arrow_table(X):
        if not match_by_name and (names := get_column_names(X)):
            _check_column_count(len(names), len(training_names), estimator_name)
        return _convert_arrow(X, fields, [] if match_by_name else training_names)
    if not match_by_name and are_column_names(keys) and set(keys) == set(range(len(keys))):
        X = X.sort_index(axis="columns")  # The default labels, reordered.
    matrix = _check_2d(X)
    _check_column_count(matrix.shape[1], len(training_names), estimator_name)
    return _convert_matrix(matrix, _get_column_indices(training_names, model_fields), model_fields)


def get_column_names(X: Any) -> list[str]:
    """Return the column names of a pandas, Polars or Arrow table; an empty list if `X` has none."""
    if _is_arrow_table(X):
        return list(X.column_names if hasattr(X, "column_names") else getattr(X, "columns", []))
    return [str(key) for key in _get_named_column_keys(X)]


def get_single_row(X: Any, model: _core.Model) -> list[Any] | None:
    """Return the cells of `X` if it is one row of the model's features. A data frame must have their exact names."""
    if isinstance(X, pd.DataFrame) and len(X) == 1 and X.columns.tolist() == model.feature_names and not has_units(X):
        X = X.to_numpy()
    if type(X) is np.ndarray and X.ndim == 2 and len(X) == 1 and X.dtype.kind in "fiuO":
        X = X.tolist()
    is_row = type(X) is list and len(X) == 1 and type(X[0]) in (list, tuple) and len(X[0]) == model.feature_count
    return list(X[0]) if is_row else None


def _get_column_indices(names: list[str], model_fields: ModelFields = None) -> ColumnIndices:
    return {name: index for index, name in enumerate(names) if model_fields is None or name in model_fields}


def _check_column_count(column_count: int, expected_count: int, estimator_name: str) -> None:
    if column_count != expected_count:
        raise ValueError(
            f"X has {column_count} features, but {estimator_name} is expecting {expected_count} features as input."
        )


def _get_column_keys(X: Any) -> list[Any]:
    return X.columns.tolist() if isinstance(X, pd.DataFrame) else []


def _get_named_column_keys(X: Any) -> list[Any]:
    """Return the column labels if `X` is a pandas data frame whose labels are names; otherwise an empty list."""
    keys = _get_column_keys(X)
    return keys if are_column_names(keys) else []


def _can_match_by_name(keys: list[Any], training_names: list[str]) -> bool:
    """Without a string label, `keys` must include one of `training_names`, or all of them if they are 0, 1..."""
    if any(isinstance(key, str) for key in keys):
        return True
    shared_count = len(set(map(str, keys)).intersection(training_names)) if keys else 0
    return shared_count > 0 and (shared_count == len(training_names) or are_column_names(keys))


def _is_arrow_table(X: Any) -> bool:
    is_table = hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", (0, 0))) == 2
    return is_table and not isinstance(X, pd.DataFrame)


def _convert_arrow(X: Any, fields: list[_core.Field], names: list[str]) -> _core.Table:
    """If `names` is not empty, it replaces the column names of `X`."""
    options = _core.ReadOptions()
    options.known, options.names = fields, names
    result = _core.read_arrow(X, options)
    emit_type_warnings(result.notes)
    return result.table


def _convert_frame(
    X: pd.DataFrame, keys: list[Any], column_indices: ColumnIndices, model_fields: ModelFields
) -> _core.Table:
    if _use_matrix_fast_path(X, column_indices, model_fields):
        dtypes = set(map(type, X.dtypes.tolist()))
        if dtypes <= NUMERIC_DTYPES:
            matrix = X.to_numpy()
            if dtypes <= FLOAT_DTYPES or _can_round(matrix, model_fields):
                return _convert_matrix(matrix, column_indices, model_fields)
    columns = [
        make_column(name, X[keys[index]], model_fields[name] if model_fields else None)
        for name, index in column_indices.items()
    ]
    return _core.Table(columns, len(X))


def _use_matrix_fast_path(X: pd.DataFrame, column_indices: ColumnIndices, model_fields: ModelFields) -> bool:
    """Return True if `X` has few rows, at least 1/8 of its columns are needed, and any model fields are numeric."""
    row_count, column_count = X.shape
    if row_count > MAX_FAST_PATH_ROWS or 8 * len(column_indices) < column_count or METADATA_KEY in X.attrs:
        return False
    return _are_all_numeric(model_fields or {})


def _are_all_numeric(model_fields: dict[str, _core.Field]) -> bool:
    return all(field.kind == _core.Kind.numeric for field in model_fields.values())


def _can_round(matrix: Array, model_fields: ModelFields) -> bool:
    """Return True if converting the integers in `matrix` to floating point cannot merge two levels."""
    return (model_fields is not None and _are_all_numeric(model_fields)) or not has_large_values(matrix)


def _check_2d(X: Any) -> Any:
    """Return `X` as a non-empty two-dimensional array or data frame. The errors use scikit-learn's wording."""
    if (type(X) is np.ndarray or isinstance(X, pd.DataFrame)) and X.ndim == 2 and X.size:
        return X
    if isinstance(X, pd.Series):
        raise ValueError(
            "Expected a 2D array or a data frame, got a Series. Reshape your data: pass X.to_frame().T if it is one "
            "row, or X.to_frame() if it is one column"
        )
    if isinstance(X, list) and X and isinstance(X[0], dict):
        raise ValueError("Expected a 2D array or a data frame, got a list of dicts; pass pd.DataFrame(X)")
    if isinstance(X, dict) and not issparse(X):  # A DOK matrix is a dict.
        raise ValueError(
            "Expected a 2D array or a data frame, got a dict; pass pd.DataFrame([X]) if it is one row, or "
            "pd.DataFrame(X) if it holds columns"
        )
    if issparse(X) and X.ndim == 2:
        if (cell_count := X.shape[0] * X.shape[1]) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"sparse X has {cell_count:,} cells, expected at most {MAX_SPARSE_CELLS:,}; "
                "pass categorical columns without one-hot encoding"
            )
        X = X.toarray(order="F")
    elif isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data if X.dtype.kind in "fiu" else X.data.astype(object))
    array: Array = np.asarray(X)
    if isinstance(X, list | tuple) and (array.dtype.kind in "US" or (array.dtype == float and has_large_values(array))):
        array = np.asarray(X, dtype=object)  # NumPy has converted any numbers to strings, or rounded any integers.
    if array.ndim == 0:
        raise ValueError(f"Expected a 2D array or a data frame, got {type(X).__name__}; convert X to one of those")
    if array.ndim != 2:
        raise ValueError(f"Expected a 2D array, got {array.ndim}D. Reshape your data to (n_samples, n_features)")
    if not array.size:
        empty_axis = "feature" if len(array) else "sample"
        raise ValueError(f"Found array with 0 {empty_axis}(s) (shape={array.shape}) while a minimum of 1 is required.")
    return array


def _convert_matrix(matrix: Any, column_indices: ColumnIndices, model_fields: ModelFields) -> _core.Table:
    dtype_kind = matrix.dtype.kind if isinstance(matrix, np.ndarray) else "O"
    if dtype_kind == "f" or (dtype_kind in "iu" and _can_round(matrix, model_fields)):
        return _core.Table.from_matrix(as_float_array(matrix), list(column_indices.values()), list(column_indices))
    indexer = matrix.iloc if isinstance(matrix, pd.DataFrame) else matrix
    columns = [
        make_column(name, indexer[:, index], model_fields[name] if model_fields else None)
        for name, index in column_indices.items()
    ]
    return _core.Table(columns, len(matrix))

"""Reads tables and models from files."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clearwood import _core
from clearwood._base import Classifier, Regressor
from clearwood._columns import METADATA_KEY, format_level, get_column_metadata
from clearwood._options import as_string_list, format_codes, to_native_na_values
from clearwood._typed_files import read_typed_file
from clearwood._warnings import emit_warnings
from clearwood.estimators import get_estimator_class

__all__ = ["load", "read"]


def read(
    path: str | os.PathLike[str],
    *,
    ignore: Iterable[str] = (),
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
    ordinal: Mapping[str, Iterable[Any]] | None = None,
    na: Iterable[Any] = (),
    na_values: Mapping[str, Any] | None = None,
    encoding: str = "",
    delimiter: str | None = None,
    decimal: str | None = None,
    date_format: str = "",
    skip: int | None = None,
    header: bool | None = None,
    names: Iterable[str] = (),
    sheet: str | int = "",
) -> pd.DataFrame:
    """Read a CSV, TSV, ARFF, Parquet, Excel, SPSS, Stata or SAS file as the command does; the keywords are its flags.

    String columns become categorical, and `ordinal={"size": ["S", "M", "L"]}` makes them ordered. `header=False` is
    `--no-header`. A `DataWarning` reports data that the reader dropped or reinterpreted.
    """
    options = _core.ReadOptions()
    options.ignore, options.categorical, options.numeric = map(as_string_list, (ignore, categorical, numeric))
    options.na, options.na_values = format_codes(na), to_native_na_values(na_values or {}, [])
    options.ordinal = [f"{name}={_format_csv_row(levels)}" for name, levels in (ordinal or {}).items()]
    options.encoding, options.date_format, options.skip = encoding, date_format, skip
    options.delimiter, options.decimal = delimiter, decimal
    if not isinstance(header, bool | None):  # In pandas, `header=0` means that there is a header.
        raise TypeError(f"header must be True, False or None, not {header!r}; use skip for the lines above it")
    options.header, options.names = header, as_string_list(names)
    encoded_path = _encode_existing_path(path)
    uses_python_reader = _core.needs_python_reader(encoded_path)
    if uses_python_reader:
        result, _ = read_typed_file(encoded_path, str(sheet), options)
    else:
        result = _core.read_file(encoded_path, options)
    emit_warnings(result.notes)

    columns = result.table.columns
    frame = pd.DataFrame(
        {column.field.name: _to_pandas_values(column, uses_python_reader) for column in columns}, copy=False
    )
    metadata = {
        column.field.name: column_metadata for column in columns if (column_metadata := get_column_metadata(column))
    }
    if metadata:  # Stored as a string, because pandas deep-copies `attrs` in every operation.
        frame.attrs[METADATA_KEY] = json.dumps(metadata)
    return frame


def load(path: str | os.PathLike[str]) -> Classifier | Regressor:
    """Load a model file written by `save`, the command or C++ as a fitted estimator."""
    model = _core.load_model(_encode_existing_path(path))
    task = "classification" if model.classes else "regression"
    return get_estimator_class(model.options["learner"], task)._from_model(model)


def _encode_existing_path(path: str | os.PathLike[str]) -> bytes:
    if os.fspath(path) != "-":
        os.stat(path)  # Raises FileNotFoundError, where C++ could only raise OSError.
    return os.fsencode(path)


def _format_csv_row(levels: Iterable[Any]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="", quoting=csv.QUOTE_ALL).writerow(map(format_level, levels))
    return buffer.getvalue()


def _to_pandas_values(column: _core.Column, is_borrowed: bool) -> Any:
    """Convert `column` for a data frame. If `is_borrowed`, Arrow may own its memory, so numeric values are copied."""
    field, values = column.field, column.to_numpy()
    if field.kind == _core.Kind.numeric:
        return values.copy() if is_borrowed else column.to_numpy(writable=True)
    if field.kind == _core.Kind.date:
        return np.round(values * 1e6).astype("M8[us]")
    return pd.Categorical.from_codes(values, field.levels, ordered=field.kind == _core.Kind.ordinal, validate=False)

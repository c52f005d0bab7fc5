"""Loads Parquet files with pyarrow."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from clearwood._data_files import DataFile, is_parquet
from clearwood._optional_imports import import_optional


def load_parquet(files: Sequence[DataFile]) -> Any:
    """Return the rows of `files` as one Arrow table. Columns are matched by name."""
    pyarrow = import_optional("pyarrow", "parquet")
    tables = [_load_file(pyarrow, file) for file in files]
    if len(tables) == 1:
        return tables[0]
    for file, table in zip(files, tables, strict=True):
        if names := set(table.column_names) ^ set(tables[0].column_names):
            raise ValueError(f"column {min(names)!r} is in only one of {files[0].path} and {file.path}; expected both")
    try:
        return pyarrow.concat_tables(tables, promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise ValueError(f"cannot combine {files[0].path} with the other files: {error}") from error


def _load_file(pyarrow: Any, file: DataFile) -> Any:
    if not is_parquet(file.path):
        raise ValueError(f"{file.path} is not a Parquet file; only --cluster reads a directory of text files")
    try:
        # The default unit, nanoseconds, overflows outside the years 1677 to 2262.
        reader = import_optional("pyarrow.parquet", "parquet").ParquetFile(file.path, coerce_int96_timestamp_unit="us")
        table = reader.read_row_groups(file.row_groups) if file.row_groups else reader.read()
    except pyarrow.ArrowInvalid as error:
        raise ValueError(f"cannot read {file.path} as Parquet: {error}") from error
    # pandas stores an unnamed index in columns with this prefix.
    table = table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    table = _convert_periods(pyarrow, table)
    for name, value in file.partition_values.items():
        if name not in table.column_names:
            table = table.append_column(name, pyarrow.repeat(value, table.num_rows))
    return table


def _convert_periods(pyarrow: Any, table: Any) -> Any:
    """Replace each of pandas' periods, which it stores as an ordinal, with its start time."""
    for column in (table.schema.pandas_metadata or {}).get("columns", []):
        name, dtype = column.get("field_name"), str(column.get("numpy_type"))
        if dtype.startswith("period[") and name in table.column_names:
            import pandas as pd  # The command needs pandas only for such a column.

            times = pyarrow.array(pd.PeriodDtype(dtype).__from_arrow__(table[name]).to_timestamp())
            table = table.set_column(table.column_names.index(name), name, times)
    return table


def format_keys(column: Any) -> list[str]:
    """Return each value of the Arrow `column` as text, without rounding. A null is the empty string."""
    pyarrow = import_optional("pyarrow", "parquet")
    if pyarrow.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pyarrow.types.is_timestamp(column.type) or pyarrow.types.is_time(column.type):
        if pyarrow.types.is_timestamp(column.type):
            column = column.cast(pyarrow.timestamp(column.type.unit))  # Converts to UTC.
        # Arrow formats these, because Python's types have no nanoseconds.
        texts = (text or "" for text in column.cast("string").to_pylist())
        return [(text.rstrip("0").rstrip(".") if "." in text else text).removesuffix(" 00:00:00") for text in texts]
    if pyarrow.types.is_float32(column.type):  # Gives 0.1 instead of 0.10000000149011612.
        column = column.cast("string").cast("float64")
    return list(map(_format_key, column.to_pylist()))


def _format_key(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0") if value == value else ""
        case Decimal():
            return f"{value:f}"
        case bytes():
            text = value.decode(errors="surrogateescape")
            return text if text.isprintable() else value.hex()
        case _:
            return str(value)

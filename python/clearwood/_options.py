"""Converts option values to the built-in types that the bindings accept."""

import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clearwood._columns import Array, format_level
from clearwood._core import Field


def _to_native(value: Any, format_class: Callable[[Any], str]) -> Any:
    if type(value) in (bool, int, float, str):  # Much faster than the tests below.
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):  # Keyed by a label or, in `costs`, by a pair of them.
        keys = (tuple(map(format_class, key)) if isinstance(key, tuple) else format_class(key) for key in value)
        return dict(zip(keys, map(float, value.values()), strict=True)) or None
    if isinstance(value, np.random.RandomState):
        return value.randint(2**31)
    return value


def as_string_list(strings: Iterable[Any]) -> list[str]:
    return [strings] if isinstance(strings, str) else list(map(str, strings))


def format_codes(codes: Any) -> list[str]:
    """Convert a missing-value code, or an iterable of them, to strings. None and NaN are always missing."""
    is_single_code = isinstance(codes, str | bytes) or not isinstance(codes, Iterable)
    return [format_level(code) for code in ([codes] if is_single_code else codes) if pd.isna(code) is not True]


def get_column_name(key: Any, column_names: list[str]) -> str:
    """Return the name of the column `key`. An integer that is not one of `column_names` indexes them."""
    is_index = isinstance(key, int | np.integer) and not isinstance(key, bool) and str(key) not in column_names
    return column_names[key] if is_index and -len(column_names) <= key < len(column_names) else str(key)


def _to_native_features(features: Any, column_names: list[str]) -> list[str]:
    keys = list(features) if pd.api.types.is_list_like(features) else [features]
    if not keys:
        raise ValueError("features is empty; expected at least one column, or None for all")
    return [get_column_name(key, column_names) for key in keys]


def _to_native_directions(monotonic_cst: Any, column_names: list[str]) -> dict[str, float]:
    """Convert a mapping or series by column, or scikit-learn's array with one direction per column."""
    if isinstance(monotonic_cst, Mapping | pd.Series):
        directions = {get_column_name(key, column_names): value for key, value in monotonic_cst.items()}
    elif np.shape(monotonic_cst) == (len(column_names),):
        directions = {name: value for name, value in zip(column_names, monotonic_cst, strict=True) if value != 0}
    else:
        raise ValueError(
            f'monotonic_cst must map columns to directions, as in {{"debt": 1}}, or have one direction for each of the '
            f"{len(column_names)} columns of X, not {monotonic_cst!r:.60}"
        )
    for name, value in directions.items():
        if not isinstance(value, Real) or value not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst must be 1, -1 or 0 for column {name!r}, not {value!r:.60}")
    return {name: float(value) for name, value in directions.items()}


def check_class_order(options: Mapping[str, Any], class_names: list[str], labels: Array) -> None:
    """Reject a `monotonic_cst` whose default class would not be the second of `classes_`.

    Training sorts the class names, as numbers if they all are numbers. Labels such as intervals may sort differently.
    """
    if options.get("monotonic_cst") and "pos_label" not in options:
        numbers = pd.to_numeric(class_names, errors="coerce")
        if not np.array_equal(np.argsort(class_names if np.isnan(numbers).any() else numbers), np.argsort(labels)):
            raise ValueError(
                f"monotonic_cst requires pos_label: the order of the classes {class_names!r:.60} is ambiguous"
            )


def to_native_na_values(na_values: Any, column_names: list[str]) -> dict[str, list[str]]:
    """Convert the keys to column names, and the codes to strings."""
    if not isinstance(na_values, Mapping):
        raise ValueError(f'na_values must map columns to codes, as in {{"income": [-999]}}, not {na_values!r:.60}')
    codes_by_name: dict[str, list[str]] = {}
    for key, codes in na_values.items():
        codes_by_name.setdefault(get_column_name(key, column_names), []).extend(format_codes(codes))
    return codes_by_name


def parse_na_values(fields: Iterable[Field]) -> dict[str, list[int | str]] | None:
    """Return the `na_values` that declare the codes of `fields`."""
    return {
        field.name: [int(code) if re.fullmatch("0|-?[1-9][0-9]*", code) else code for code in codes]
        for field in fields
        if (codes := field.missing_codes.strings)
    } or None


#: The converters of the options that refer to columns. Each receives the value and the column names.
CONVERTERS: dict[str, Callable[[Any, list[str]], Any]] = {
    "na_values": lambda value, column_names: to_native_na_values(value, column_names) or None,
    "features": _to_native_features,
    "monotonic_cst": lambda value, column_names: _to_native_directions(value, column_names) or None,
}


def to_native_options(
    options: Mapping[str, Any], column_names: list[str], format_class: Callable[[Any], str] = format_level
) -> dict[str, Any]:
    """Omit the options that are None, and convert the others. An integer `time_column` indexes `column_names`."""
    native_options = {
        name: CONVERTERS[name](value, column_names) if name in CONVERTERS else _to_native(value, format_class)
        for name, value in options.items()
        if value is not None
    }
    if "pos_label" in native_options:
        native_options["pos_label"] = format_class(options["pos_label"])
    if not isinstance(index := native_options.get("time_column", ""), str):
        if type(index) is not int or not -len(column_names) <= index < len(column_names):
            raise ValueError(
                f"time_column must be a column name or an index from 0 to {len(column_names) - 1}, not {index!r:.60}"
            )
        native_options["time_column"] = column_names[index]
    return native_options

"""Converts between labels and a model's class names, by the label type that the model records."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from clearwood._columns import Array, format_level


def _parse_interval(class_name: str) -> pd.Interval:
    """Parse a label of `pandas.cut`, such as `(0, 2.5]`."""
    left, right = map(pd.to_numeric, class_name[1:-1].split(", "))
    sides = {"(]": "right", "[)": "left", "[]": "both"}.get(class_name[0] + class_name[-1], "neither")
    return pd.Interval(left, right, sides)


#: The parser of class names, by a pattern of the label type: a NumPy dtype, or `object[T]` for objects whose
#: `infer_dtype` is T. Labels of any other type remain strings.
LABEL_PARSERS: dict[str, Callable[[str], Any]] = {
    r"bool|object\[boolean]": lambda class_name: class_name == "true",
    r"u?int(8|16|32|64)|object\[integer]": int,
    r"float(16|32|64)|object\[(floating|mixed-integer-float)]": float,
    r"<U\d{1,3}|datetime64\[\w+]": str,
    r"\|S\d{1,3}|object\[bytes]": str.encode,
    r"object\[date]": date.fromisoformat,
    r"object\[datetime]": pd.Timestamp,
    r"object\[decimal]": Decimal,
    r"object\[interval]": _parse_interval,
}


def parse_labels(class_names: list[str], label_type: str = "") -> Array:
    """Return the label of each class. Without `label_type`, only integers and booleans are converted."""
    label_type = label_type or _infer_label_type(class_names)
    for pattern, parse in LABEL_PARSERS.items():
        if re.fullmatch(pattern, label_type):
            try:
                dtype = "object" if label_type.startswith("object") else label_type
                return np.array([parse(class_name) for class_name in class_names], dtype=dtype)
            except (ValueError, TypeError, ArithmeticError) as error:
                raise ValueError(f"the classes do not have the label_type {label_type!r:.60}: {error}") from error
    return np.array(class_names, dtype=object)


def find_label_type(class_names: list[str], labels: Array) -> str:
    """Return the label type with which `parse_labels` restores `labels`, or "object" if there is none.

    It is empty if possible, so that the model file equals the command's.
    """
    # The two common cases need no parsing.
    if labels.dtype.kind == "i" and list(map(str, labels.tolist())) == class_names:
        return "" if labels.dtype == np.int64 else str(labels.dtype)
    if labels.dtype == object and labels.tolist() == class_names and _infer_label_type(class_names) == "object":
        return ""
    exact_type = f"object[{pd.api.types.infer_dtype(labels)}]" if labels.dtype == object else str(labels.dtype)
    for label_type in ("", exact_type):
        with suppress(ValueError):
            parsed_labels = parse_labels(class_names, label_type)
            if parsed_labels.dtype == labels.dtype and parsed_labels.tolist() == labels.tolist():
                return label_type
    return "object"


def make_class_formatter(labels: Iterable[Any]) -> Callable[[Any], str]:
    """Return a function that names the class of a label. Equal labels can have different names, as 1 and True do."""

    def normalize_label(label: Any) -> Any:
        if isinstance(label, date | np.datetime64):
            return pd.Timestamp(label)
        return pd.Timedelta(label) if isinstance(label, timedelta | np.timedelta64) else label

    names = {normalize_label(label): format_level(label) for label in labels}
    return lambda label: names.get(
        normalize_label(label) if pd.api.types.is_hashable(label) else None, format_level(label)
    )


def parse_class_keys(values_by_name: dict[Any, float], class_names: list[str], labels: Array) -> dict[Any, float]:
    """Convert the keys of a saved `class_weight` or `costs`, which are class names or pairs of them, to labels."""
    # `tolist` converts nanosecond timestamps to integers.
    label_by_name = dict(zip(class_names, labels if labels.dtype.kind == "M" else labels.tolist(), strict=True))

    def parse_key(key: Any) -> Any:
        if isinstance(key, tuple):
            return tuple(map(parse_key, key))
        # A key can name a class that the training rows lack, or name the class True as 1.
        return label_by_name.get(key, parse_labels([key]).item() if labels.dtype.kind in "biuf" else key)

    return {parse_key(key): value for key, value in values_by_name.items()}


def _infer_label_type(class_names: list[str]) -> str:
    if set(class_names) <= {"false", "true"}:
        return "bool"
    are_integers = all(re.fullmatch("0|-?[1-9][0-9]{0,18}", class_name) for class_name in class_names)
    return "int64" if are_integers and all(-(2**63) <= int(name) < 2**63 for name in class_names) else "object"

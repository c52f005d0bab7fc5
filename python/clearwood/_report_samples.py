"""Converts the data arguments of `report` to named tables."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from clearwood._core import Table

#: Takes `X`, `y`, `sample_weight` and `groups`, and returns their table and the name of its weight column.
TableBuilder = Callable[[Any, Any, Any, Any], tuple[Table, str]]


def make_sample_tables(
    X: Any, y: Any, sample_weight: Any, groups: Any, samples: Mapping[str, Any] | None, make_table: TableBuilder
) -> list[tuple[str, Table, str]]:
    """Return the name, table and weight column of each sample. That of `X` comes first, and has no name."""
    if isinstance(X, str | os.PathLike) or (X is None and y is not None):
        raise ValueError('pass both X and y, only X, or neither; to write a file, pass path="report.html"')
    if X is None and (sample_weight is not None or groups is not None):
        name = "groups" if sample_weight is None else "sample_weight"
        raise ValueError(f"{name} requires X; give a named sample as (X, y, sample_weight, groups)")
    if samples is not None and not isinstance(samples, Mapping):
        raise TypeError(f'samples must be a dict such as {{"holdout": (X, y)}}, not a {type(samples).__name__}')
    tables = [] if X is None else [("", *make_table(X, y, sample_weight, groups))]
    for name, sample in (samples or {}).items():
        # A list of rows is X, but a list whose first item is two-dimensional stands for a tuple.
        is_sequence = isinstance(sample, tuple) or (
            isinstance(sample, list) and len(sample) > 0 and len(getattr(sample[0], "shape", ())) == 2
        )
        items = tuple(sample) if is_sequence else (sample,)
        if not 1 <= len(items) <= 4 or items[0] is None or isinstance(items[0], str | os.PathLike):
            raise ValueError(
                f"samples[{name!r}] must be (X, y), (X, y, sample_weight), (X, y, sample_weight, groups) "
                "or, without a target, X"
            )
        try:
            tables.append((str(name), *make_table(*(*items, None, None, None)[:4])))
        except ValueError as error:
            raise ValueError(f"in samples[{name!r}]: {error}") from error
    return tables

"""Converts the data arguments of `fit`, `compare` and `splits` to one table, and their `cv` to folds."""

import warnings
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from clearwood._columns import Array, find_missing_rows
from clearwood._core import Column, Table
from clearwood._groups import append_group_column, as_group_series, extract_group_column
from clearwood._indexes import append_index_columns, check_index_order
from clearwood._labels import make_class_formatter
from clearwood._options import check_class_order, to_native_options
from clearwood._tables import get_column_names, make_training_table
from clearwood._targets import (
    LabelDecoder,
    append_target_and_weight,
    as_vector,
    get_vector_name,
    make_column_name,
    make_weight_name,
    select_labels,
)
from clearwood._warnings import DataWarning

#: The options whose meaning depends on the labels.
CLASS_OPTIONS = ("class_weight", "costs", "monotonic_cst", "pos_label", "priors")
#: The training rows and the test rows of each fold.
Folds = list[tuple[Array, Array]]


class TrainingData:
    """`table` is `inputs`, then the target, weight, group and index columns. An empty name means no such column.

    `feature_names` lists the columns of X but the groups, and so includes a copy of the target, which is not an input.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        make_target_column: Callable[[str, Any], tuple[Column, LabelDecoder | None]],
    ) -> None:
        check_index_order(X=X, y=y, sample_weight=sample_weight, groups=groups)
        self._X = X
        X, self._groups = extract_group_column(X, groups)
        self.inputs, self.has_feature_names = make_training_table(X)
        self.feature_names = self.inputs.column_names
        self._column_names = self.feature_names if X is self._X else get_column_names(self._X) or self.feature_names
        self._y = as_vector(y)
        if self.has_feature_names and (name := get_vector_name(y)) and name in self.feature_names:
            self._drop_target_from_inputs(make_target_column(name, self._y)[0])
        self.target_name = make_column_name(y, "y", self.inputs)
        self.weight_name = make_weight_name(self.target_name, self.inputs, sample_weight)
        self._target, self.label_decoder = make_target_column(self.target_name, self._y)
        table = append_target_and_weight(self.inputs, self._target, self.weight_name, sample_weight)
        table, self.group_name = append_group_column(table, self._groups)
        self.table = append_index_columns(table, X, y)
        self.index_names = [] if self.table is table else self.table.column_names[len(table.column_names) :]

    def _drop_target_from_inputs(self, target: Column) -> None:
        """Keep an input that only shares the name of `target`: `X.price.shift(-1)` is also named "price"."""
        name, columns = target.field.name, self.inputs.columns
        if np.array_equal(columns.pop(self.feature_names.index(name)).to_numpy(), target.to_numpy(), equal_nan=True):
            self.inputs = Table(columns, self.inputs.row_count)
            message = f"Dropped column {name!r} of X: it is the target."
        else:
            message = f"X and y both have the column {name!r}; if y is derived from it, drop it from X"
        warnings.warn(message, DataWarning, 4)

    def convert_options(self, options: Mapping[str, Any]) -> tuple[dict[str, Any], Folds]:
        """Return the options for the bindings, and the folds of `cv` unless it is a number or None."""
        # A numeric target has no levels, and C++ compares its values.
        class_names = self._target.field.levels if any(options.get(name) is not None for name in CLASS_OPTIONS) else []
        if self.label_decoder and class_names:
            labels = self.label_decoder(class_names)
            native_options = to_native_options(options, self._column_names, make_class_formatter(labels))
            check_class_order(native_options, class_names, labels)
        else:
            native_options = to_native_options(options, self._column_names)
        has_fold_count = isinstance(native_options.get("cv"), Integral | None)
        return native_options, [] if has_fold_count else self._make_folds(native_options.pop("cv"))

    def _make_folds(self, cv: Any) -> Folds:
        y, is_missing = self._y, find_missing_rows(self._target)
        row_indices = np.arange(len(y), dtype=np.uint32)
        if is_missing.any() and not is_missing.all():
            # Stratified splitters reject missing labels. Training drops these rows, so any label can replace them.
            y = select_labels(y, np.where(is_missing, is_missing.argmin(), row_indices))
        group_arguments = {} if self._groups is None else {"groups": as_group_series(self._groups, len(y)).to_numpy()}
        splits = check_cv(cv).split(self._X, y, **group_arguments)
        try:
            folds = [(row_indices[train], row_indices[test]) for train, test in splits]
        except IndexError as error:
            raise ValueError(f"cv must yield indices of the {len(y)} rows of X: {error}") from error
        if not folds:
            raise ValueError("cv yields no folds; if it is a generator that an earlier fit exhausted, pass a list")
        return folds

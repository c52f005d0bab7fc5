"""Converts the arguments of a fitted estimator's methods to the inputs of its model, and runs its predictions."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from clearwood import _core
from clearwood._columns import Array
from clearwood._core import PredictionKind
from clearwood._groups import append_group_column, extract_group_column
from clearwood._indexes import append_index_columns, check_index_order
from clearwood._labels import make_class_formatter
from clearwood._tables import get_column_names, get_single_row, make_aligned_table, make_training_table
from clearwood._targets import (
    LabelDecoder,
    append_target_and_weight,
    make_numeric_column,
    make_weight_name,
)
from clearwood._warnings import emit_warnings


class ModelInputMixin:
    _model: _core.Model
    n_jobs: int | None

    def _make_target_column(self, name: str, y: Any) -> tuple[_core.Column, LabelDecoder | None]:
        return make_numeric_column(name, y), None

    def _get_model(self) -> _core.Model:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.") from None

    def _format_class(self, label: Any) -> str | None:
        """Return the name of the class that equals `label`, so that 1 also names the class True."""
        return None if label is None else make_class_formatter(getattr(self, "_labels", ()))(label)

    def _make_table(self, X: Any, fields: list[_core.Field] | None = None) -> _core.Table:
        model = self._get_model()
        return make_aligned_table(
            fields or model.used_fields, X, model.feature_names, model.has_feature_names, type(self).__name__
        )

    def _get_present_fields(self, X: Any) -> list[_core.Field]:
        """Return the model's fields, except the unused ones that the data frame `X` lacks."""
        model = self._get_model()
        column_names = get_column_names(X) if model.has_feature_names else []
        absent_names = set(model.feature_names) - set(column_names) if column_names else set()
        absent_names -= {field.name for field in model.used_fields}
        return [field for field in model.fields if field.name not in absent_names]

    def _make_labeled_table(
        self, X: Any, y: Any, sample_weight: Any, fields: list[_core.Field] | None = None
    ) -> tuple[_core.Table, str]:
        """Return the inputs followed by the target and weight columns, and the name of the weight column.

        `fields` defaults to the inputs that prediction reads. If `y` is None, every target is missing.
        """
        check_index_order(X=X, y=y, sample_weight=sample_weight)
        inputs = self._make_table(X, fields)
        target_name = self._model.target_field.name
        weight_name = make_weight_name(target_name, inputs, sample_weight)
        target = self._make_target_column(target_name, np.full(inputs.row_count, np.nan) if y is None else y)[0]
        table = append_target_and_weight(inputs, target, weight_name, sample_weight)
        name = self._model.weight_column
        if name and sample_weight is None and name in get_column_names(X) and table.find_column(name) is None:
            table = _core.Table([*table.columns, make_numeric_column(name, X[name])])  # The default weights.
        name = self._model.group_column
        if name and name in get_column_names(X) and table.find_column(name) is None:
            table = append_group_column(table, X[name], name)[0]  # It widens the intervals of an evaluation.
        return append_index_columns(table, X, y), weight_name

    def _make_grouped_table(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None
    ) -> tuple[_core.Table, str, str]:
        """Return a table to train on again, and the names of its weight and group columns."""
        check_index_order(X=X, groups=groups)
        model = self._get_model()
        if groups is None and model.group_column and model.group_column in get_column_names(X):
            groups = model.group_column
        X, groups = extract_group_column(X, groups)
        table, weight_name = self._make_labeled_table(X, y, sample_weight, self._get_present_fields(X))
        column_names = get_column_names(X) or model.feature_names
        if model.time_column in column_names and table.find_column(model.time_column) is None:
            columns = make_training_table(X)[0].columns  # The time column is not an input, so it has no field.
            table = _core.Table(
                [*table.columns, *(column for column in columns if column.field.name == model.time_column)]
            )
        table, group_name = append_group_column(table, groups, model.group_column)
        return table, weight_name, group_name

    def _run_prediction(self, X: Any, kind: PredictionKind, dtype: type, row_shape: tuple[int, ...]) -> Array:
        """Return an array of shape `(row_count, *row_shape)`."""
        model = self._get_model()
        if (row := get_single_row(X, model)) is not None:
            output: Array = np.empty((1, *row_shape), dtype)
            if _core.predict_row(model, row, kind, output):
                return output
        table = self._make_table(X)
        output = np.empty((table.row_count, *row_shape), dtype)
        emit_warnings(_core.predict(model, table, kind, output, self.n_jobs), stacklevel=3)
        return output

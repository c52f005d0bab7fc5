"""Methods that explain predictions: decision paths, SHAP values and reason codes."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from clearwood import _core
from clearwood._columns import Array
from clearwood._core import PredictionKind
from clearwood._model_input import ModelInputMixin
from clearwood._tables import get_single_row
from clearwood._warnings import emit_warnings


class ExplanationMixin(ModelInputMixin):
    _labels: Array

    def explain(self, X: Any, n_reasons: int | None = None, *, positive: Any = None) -> pd.DataFrame:
        """Return each row's `prediction`, its `source` (leaf or rule numbers) and the `conditions` it satisfies.

        Parameters
        ----------
        n_reasons : int, optional
            Add up to this many reason codes, ranked by SHAP value: the columns `reason_1`, `value_1`,
            `contribution_1`, `reason_2`... They are the inputs that raise the probability of `reason_class` or,
            for a regressor, that move the prediction to its side of `expected_value_`.
        positive : optional
            The class to explain. By default `pos_label`, the rarer of two classes, or else the predicted class.
        """
        model = self._get_model()
        if n_reasons is None and positive is not None:
            raise ValueError(f"positive is {positive!r}, but it only applies to reason codes; pass n_reasons too")
        table = self._make_table(X)
        reasons = {} if n_reasons is None else self._find_reason_codes(table, n_reasons, positive)
        is_classifier = hasattr(self, "_labels")
        predictions: Array = np.empty(table.row_count, np.int32 if is_classifier else np.float64)
        kind = PredictionKind.labels if is_classifier else PredictionKind.values
        emit_warnings(_core.predict(model, table, kind, predictions, self.n_jobs))
        indices = np.empty(table.row_count, np.int32)
        sources, conditions = _core.explain(model, table, indices, self.n_jobs)
        columns = {
            "prediction": self._labels.take(predictions) if is_classifier else predictions,
            "source": _decode_strings(sources, indices),
            "conditions": _decode_strings(conditions, indices),
        }
        return pd.DataFrame(columns | reasons, index=X.index if isinstance(X, pd.DataFrame) else None, copy=False)

    def shap_values(self, X: Any) -> Array:
        """Return the exact path-dependent TreeSHAP value of each row and training column.

        The shape is `(rows, columns, classes)`, in the order of `classes_`, or `(rows, columns)` for a regressor.
        With `expected_value_`, a row's values sum to its `predict_proba` or `predict`.
        """
        model = self._get_model()
        row_shape = (model.feature_count, *(self._labels.shape if hasattr(self, "_labels") else ()))
        values = np.empty((1, *row_shape))
        if (row := get_single_row(X, model)) is None or not _core.compute_row_shap_values(model, row, values):
            table = self._make_table(X)
            values = np.empty((table.row_count, *row_shape))
            emit_warnings(_core.compute_shap_values(model, table, values, self.n_jobs))
        return self._sort_classes(values)

    @property
    def expected_value_(self) -> Any:
        """The base value of `shap_values`: each class's mean probability in training, or the mean prediction."""
        model = self._get_model()
        try:
            values = _core.get_expected_value(model)
        except ValueError as error:
            raise AttributeError(f"expected_value_ is undefined: {error}") from None
        return self._sort_classes(np.array(values)) if hasattr(self, "_labels") else values[0]

    def _sort_classes(self, values: Array) -> Array:
        order = getattr(self, "_order", None)
        return values if order is None else values[..., order]

    def _find_reason_codes(self, table: _core.Table, n_reasons: Any, positive: Any) -> dict[str, Any]:
        if isinstance(n_reasons, bool) or not isinstance(n_reasons, Integral) or not 0 <= int(n_reasons) < 2**31:
            raise ValueError(f"n_reasons is {n_reasons!r}, expected a positive integer, such as 4")
        model = self._get_model()
        labels, ranks = _core.find_reason_codes(model, table, int(n_reasons), self._format_class(positive), self.n_jobs)
        columns: dict[str, Any] = {}
        if hasattr(self, "_labels"):
            columns["reason_class"] = self._labels.take(np.frombuffer(labels, np.int32))
        for rank, (column_indices, values, contributions) in enumerate(ranks, 1):
            indices = np.frombuffer(column_indices, np.int32)
            columns[f"reason_{rank}"] = _decode_strings(model.input_names, indices)
            columns[f"value_{rank}"] = _decode_strings(values, np.where(indices < 0, -1, np.arange(len(indices))))
            columns[f"contribution_{rank}"] = np.frombuffer(contributions).copy()
        return columns


def _decode_strings(dictionary: list[str], indices: Array) -> Any:
    """Return the strings at `indices`, with a missing value for -1."""
    return pd.Series(dictionary, dtype=str).array.take(indices, allow_fill=True)

"""Methods of a fitted estimator: evaluation, editing, printing and saving."""

import copy
import json
import os
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from clearwood import _core
from clearwood._campaign import to_amounts
from clearwood._columns import Array
from clearwood._converters import load_converter
from clearwood._explain import ExplanationMixin
from clearwood._export import ExportMixin
from clearwood._notebook import MAX_NOTEBOOK_LEAVES, make_mime_bundle
from clearwood._report_samples import make_sample_tables
from clearwood._results import Evaluation, parse_result_json
from clearwood._structure import TreeStructureMixin
from clearwood._warnings import emit_warnings
from clearwood.editor import TreeEditor

MUTABLE_DATA_TYPES = (np.ndarray, pd.DataFrame, pd.Series)


class FittedModelMixin(ExplanationMixin, ExportMixin, TreeStructureMixin, BaseEstimator):
    _pruning: list[tuple[int, float, float, float, float, bool]]
    notes_: list[str]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def to_text(self, *, rules: bool = False, max_leaves: int | None = None, max_depth: int | None = None) -> str:
        """Format the model as the command does, by default in full; with `rules=True`, one rule per line."""
        return self._get_model().to_text(rules, max_leaves, max_depth)

    def to_rules(self) -> pd.DataFrame:
        """Return one row per leaf or rule, with its conditions, prediction and training statistics."""
        return pd.DataFrame(json.loads(self._get_model().rules_to_json()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `clearwood.load`, the command or C++."""
        self._get_model().save(os.fsencode(path))

    def evaluate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        positive: Any = None,
        revenue: float | None = None,
        cost: float | None = None,
        budget: float | None = None,
    ) -> Evaluation:
        """Compute the scores, confusion matrix and gains table on `X` and `y`.

        `positive` is the positive class of the gains table and curves; by default, `pos_label` or the rarest class.
        With the `revenue` per event and the `cost` per row, the result's `campaign` has the profit by leaf, and the
        best leaves whose total cost is within `budget`.
        """
        model = self._get_model()
        table, weight_name = self._make_labeled_table(X, y, sample_weight)
        text, json_text, notes, gains = _core.evaluate(
            model, table, weight_name, self._format_class(positive), self.n_jobs, *to_amounts(revenue, cost, budget)
        )
        emit_warnings(notes)
        return Evaluation(parse_result_json(json_text), gains, list(getattr(self, "_labels", [])), text=text)

    def report(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        samples: Mapping[str, Any] | None = None,
        path: str | os.PathLike[str] | None = None,
        positive: Any = None,
        title: str = "",
        n_resamples: int | None = None,
    ) -> str | bytes:
        """Return a validation report that contains no data rows: a self-contained HTML page, or a workbook's bytes.

        Parameters
        ----------
        X, y, sample_weight, groups : optional
            A test sample. The bootstrap requires `groups` if the model was trained with groups that `X` lacks.
        samples : dict, optional
            Named samples, shown side by side. Each is `(X, y[, sample_weight[, groups]])` or, without a target, `X`.
        path : optional
            If set, the report is also written to this file. The extension `.xlsx` selects a workbook.
        n_resamples : int, optional
            The number of bootstrap refits; by default 50 if one of `samples` is the training data and is small.
        """
        model = self._get_model()
        is_workbook = path is not None and _core.choose_output_format(os.fsencode(path), ["html", "xlsx"], "") == "xlsx"
        convert = load_converter("xlsx") if is_workbook else None
        tables = make_sample_tables(
            X, y, sample_weight, groups, samples, lambda *data: self._make_grouped_table(*data)[:2]
        )
        text = _core.render_report(
            model, tables, is_workbook, title, self._format_class(positive), n_resamples, self.n_jobs
        )
        content = convert(text.encode()) if convert else text.encode()
        if path is not None:
            _core.write_file(os.fsencode(path), content)
        return content if is_workbook else text

    def edit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> TreeEditor[Self]:
        """Return an editor of this tree, which computes its statistics on `X` and `y`. The estimator is unchanged.

        `groups` defines the folds on which `grow_node` prunes; by default it is the group column of training.
        """
        # The editor borrows the values, so the caller's later changes must not reach them.
        data = [
            copy.copy(item) if isinstance(item, MUTABLE_DATA_TYPES) else item for item in (X, y, sample_weight, groups)
        ]
        table, weight_name, group_name = self._make_grouped_table(*data)
        editor = _core.Editor(self._model, table, weight_name, group_name, self.n_jobs)
        emit_warnings(editor.notes)
        make_estimator = partial(copy.copy(self)._copy_with_model, notes=editor.notes)
        return TreeEditor(editor, self._model.feature_names, make_estimator, data)

    def refit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Return a fitted copy with the same splits, and with the statistics and predictions of `X` and `y`.

        CHAID, M5 and the lookahead learner use `groups`; by default it is the group column of training.
        """
        if self._get_model().refit_reads_unused_inputs:
            table, weight_name, group_name = self._make_grouped_table(X, y, sample_weight, groups)
        else:
            (table, weight_name), group_name = self._make_labeled_table(X, y, sample_weight), ""
        model, notes = _core.refit_model(self._model, table, weight_name, self.n_jobs, group_name)
        emit_warnings(notes)
        return self._copy_with_model(model, notes)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Display a fitted model as an SVG diagram in notebooks."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**kwargs)
        return make_mime_bundle(repr(self), str(self.export("svg", max_leaves=MAX_NOTEBOOK_LEAVES)))

    @property
    def n_features_in_(self) -> int:
        return self._get_model().feature_count

    @property
    def feature_names_in_(self) -> Array:
        if not self._get_model().has_feature_names:
            raise AttributeError("feature_names_in_ is undefined, because X had no column names in fit")
        return np.array(self._model.feature_names, dtype=object)

    @property
    def n_leaves_(self) -> int:
        return self._get_model().leaf_count

    @property
    def feature_importances_(self) -> Array:
        importances = dict(zip(self._get_model().input_names, self._model.importance, strict=True))
        return np.array([importances.get(name, 0.0) for name in self._model.feature_names])

    def _copy_with_model(self, model: _core.Model, notes: list[_core.Note]) -> Self:
        """Return a copy with the same hyperparameters and labels. The pruning path does not describe `model`."""
        estimator = copy.copy(self)
        estimator._model, estimator._pruning, estimator.notes_ = model, [], [note.message for note in notes]
        return estimator

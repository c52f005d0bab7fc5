"""Base classes of the estimators. The constructors are generated from the option table, and training runs in C++."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_consistent_length

from clearwood import _core
from clearwood._columns import Array, find_missing_rows, format_level
from clearwood._core import PredictionKind
from clearwood._fitted import FittedModelMixin
from clearwood._indexes import check_index_order
from clearwood._labels import find_label_type, parse_class_keys, parse_labels
from clearwood._options import parse_na_values
from clearwood._string_codes import mask_string_codes
from clearwood._tables import make_aligned_table
from clearwood._targets import (
    LabelDecoder,
    append_target_and_weight,
    as_vector,
    as_weight_vector,
    make_class_column,
    select_labels,
)
from clearwood._training_data import TrainingData
from clearwood._warnings import emit_warnings

PRUNING_COLUMNS = ["leaves", "ccp_alpha", "training_loss", "held_out_loss", "standard_error", "chosen"]


def _compute_accuracy(targets: Array, predictions: Array, sample_weight: Array | None) -> float:
    """Labels that scikit-learn rejects, such as the intervals of `pandas.cut`, are compared by name."""
    if targets.dtype.kind in "OS" and pd.api.types.infer_dtype(targets) != "string":
        targets, predictions = (np.array([*map(format_level, labels)]) for labels in (targets, predictions))
    return float(accuracy_score(targets, predictions, sample_weight=sample_weight))


class Estimator(FittedModelMixin):
    """
    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Defined only if X has column names.
    feature_importances_ : ndarray
        Each column's fraction of the total impurity decrease.
    n_leaves_ : int
        Number of leaves that contain training rows, or number of rules.
    notes_ : list of str
        Diagnostic messages from training, such as which rows were dropped.
    """

    # Requested by default, as by scikit-learn's group splitters: pruning on folds that ignore the groups overfits.
    __metadata_request__fit: ClassVar = {"groups": True}

    _task: ClassVar[str]
    if TYPE_CHECKING:  # The generated base class defines these.
        _learner: str
        _option_defaults: dict[str, Any]
        na_values: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__ == "clearwood.estimators":
            docstrings = (cls.__doc__, cls.__init__.__doc__, Estimator.__doc__)
            cls.__doc__ = "\n\n".join(inspect.cleandoc(docstring or "") for docstring in docstrings)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(self._option_defaults | state)  # An earlier release's pickle lacks newer parameters.
        if "_names" in state:  # In release 0.1.0, the model recorded neither the feature names nor the label type.
            self._model.feature_names = state["_names"]
            self._set_trained_model(self._model, "feature_names_in_" in state, lambda _: state["_labels"])
            for name in ("_names", "n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Fit the model. Strings, numbers, dates, booleans and missing values need no preprocessing.

        Parameters
        ----------
        X : array-like, sparse matrix, or pandas, Polars or Arrow table
        y : array-like
            Target values. Rows with a missing target are dropped.
        sample_weight : array-like, optional
            Row counts or relative weights; see `weight_kind`.
        groups : array-like or str, optional
            Each row's group label, or the name of the column of X that holds it, which is then not an input.
            Rows of one group share a fold. If `cv` is a splitter, its `split` receives the labels.
        X_val, y_val, sample_weight_val : optional
            Validation set for pruning, used instead of holding out `validation_fraction` of X.
        """
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if (X_val is None) != (y_val is None):
            raise ValueError("pass both X_val and y_val, or neither")
        if sample_weight is None and sample_weight_val is not None:
            sample_weight = 1  # Both tables need the weight column.
        data = TrainingData(mask_string_codes(X, self.na_values), y, sample_weight, groups, self._make_target_column)

        validation = None
        if X_val is not None:
            check_index_order(X_val=X_val, y_val=y_val, sample_weight_val=sample_weight_val)
            fields = [column.field for column in data.inputs.columns]
            X_val = mask_string_codes(X_val, self.na_values)
            inputs = make_aligned_table(fields, X_val, data.feature_names, data.has_feature_names, type(self).__name__)
            target = self._make_target_column(data.target_name, y_val)[0]
            validation = append_target_and_weight(inputs, target, data.weight_name, sample_weight_val)

        options, folds = data.convert_options(self._get_options())
        model, notes, self._pruning = _core.fit_model(
            data.table,
            data.target_name,
            data.weight_name,
            data.group_name,
            data.index_names,
            options,
            folds,
            validation,
        )
        self.notes_ = [note.message for note in notes]
        model.feature_names = data.feature_names
        self._set_trained_model(model, data.has_feature_names, data.label_decoder)
        emit_warnings(notes)
        return self

    @property
    def pruning_table_(self) -> pd.DataFrame:
        """The pruning path: one row per candidate subtree, with its losses. Empty for a model loaded from a file."""
        self._get_model()
        return pd.DataFrame(self._pruning, columns=PRUNING_COLUMNS)

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        """Wrap an already trained `model` in a fitted estimator."""
        options = model.options | {"time_column": model.time_column or None}
        options["na_values"] = parse_na_values([*model.fields, model.target_field])
        estimator = cls(**{name: options[name] for name in cls._option_defaults})
        estimator.notes_, estimator._pruning = [], []
        estimator._model = model
        return estimator

    def _set_trained_model(
        self, model: _core.Model, has_feature_names: bool, label_decoder: LabelDecoder | None
    ) -> None:
        """Record in `model` what the C++ table could not express, and make it this estimator's model."""
        model.has_feature_names = has_feature_names
        self._model = model

    def _get_options(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in self._option_defaults}
        return options | {"learner": self._learner, "task": self._task}

    def _compute_score(self, metric: Callable[..., float], X: Any, y: Any, sample_weight: Any) -> float:
        """Apply a scikit-learn `metric` to the rows that have a target."""
        check_index_order(X=X, y=y, sample_weight=sample_weight)
        predictions, targets = self.predict(X), as_vector(y)
        check_consistent_length(predictions, targets)
        target = _core.align_target(self._model, self._make_target_column("y", targets)[0])
        if target.kind == _core.Kind.numeric:  # In the unit of the predictions, such as seconds for durations.
            targets = target.to_numpy()
        rows = np.flatnonzero(~find_missing_rows(target))
        if not rows.size:
            raise ValueError("y is missing in every row; expected at least one target value to score")
        weights = None if sample_weight is None else as_weight_vector(sample_weight, len(targets))[rows]
        return metric(select_labels(targets, rows), select_labels(predictions, rows), sample_weight=weights)


class Classifier(ClassifierMixin, Estimator):
    _task = "classification"
    if TYPE_CHECKING:
        pos_label: Any

    def predict(self, X: Any) -> Array:
        """Predict the class of each row: by `threshold_` or `costs`, or else the most probable one."""
        class_indices = self._run_prediction(X, PredictionKind.labels, np.int32, ())
        labels = self._labels
        # For the labels 0, 1, 2..., a cast is ten times as fast as a lookup.
        if len(class_indices) > 1000 and labels.dtype.kind in "biuf" and labels.tolist() == list(range(len(labels))):
            return class_indices.astype(labels.dtype)
        return labels.take(class_indices)

    @property
    def threshold_(self) -> float | None:
        """The probability from which the event class is predicted. None without `threshold` or `min_sensitivity`."""
        return self._get_model().threshold

    def predict_proba(self, X: Any) -> Array:
        """Predict the class probabilities of each row, in the order of `classes_`."""
        self._get_model()
        return self._sort_classes(self._run_prediction(X, PredictionKind.probabilities, np.float64, self._labels.shape))

    def predict_log_proba(self, X: Any) -> Array:
        """Return the natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            log_probabilities: Array = np.log(self.predict_proba(X))
        return log_probabilities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. Rows with a missing target are dropped."""
        return self._compute_score(_compute_accuracy, X, y, sample_weight)

    def _make_target_column(self, name: str, y: Any) -> tuple[_core.Column, LabelDecoder | None]:
        return make_class_column(name, y)

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        estimator = super()._from_model(model)
        estimator._set_labels(parse_labels(model.classes, model.label_type))
        for name in ("class_weight", "costs", "priors"):
            if isinstance(values_by_name := getattr(estimator, name, None), dict):
                setattr(estimator, name, parse_class_keys(values_by_name, model.classes, estimator._labels))
        if estimator.pos_label is not None:
            (estimator.pos_label,) = parse_class_keys({estimator.pos_label: 1}, model.classes, estimator._labels)
        return estimator

    def _set_trained_model(
        self, model: _core.Model, has_feature_names: bool, label_decoder: LabelDecoder | None
    ) -> None:
        assert label_decoder is not None
        self._set_labels(label_decoder(model.classes))
        model.label_type = find_label_type(model.classes, self._labels)
        super()._set_trained_model(model, has_feature_names, label_decoder)

    def _set_labels(self, labels: Array) -> None:
        """`labels` is in the model's class order. The estimator holds the objects, so any type survives pickling."""
        # The model can use a declared class order, but scikit-learn's metrics assume that `classes_` is sorted.
        try:
            order = labels.argsort()
        except TypeError as error:
            raise ValueError(
                f"y has labels of types that cannot be sorted together ({error}); convert it to one type"
            ) from None
        self._labels, self.classes_ = labels, labels[order]
        self._order = None if order.tolist() == list(range(len(order))) else order


class Regressor(RegressorMixin, Estimator):
    _task = "regression"

    def predict(self, X: Any) -> Array:
        """Predict the target value of each row."""
        return self._run_prediction(X, PredictionKind.values, np.float64, ())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the coefficient of determination R². Rows with a missing target are dropped."""
        return self._compute_score(r2_score, X, y, sample_weight)

"""Compares learners and split criteria on a dataset."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from clearwood import _core
from clearwood._base import Estimator
from clearwood._columns import make_column
from clearwood._options import as_string_list
from clearwood._results import Evaluation, TextResult, parse_result_json
from clearwood._string_codes import mask_string_codes
from clearwood._targets import as_vector, has_fractional_values, make_class_column
from clearwood._training_data import TrainingData
from clearwood._warnings import emit_warnings
from clearwood.estimators import get_estimator_class

__all__ = ["Comparison", "Evaluation", "Splits", "compare", "splits"]

Task = Literal["classification", "regression"]


@dataclass(repr=False, eq=False)
class Comparison(TextResult):
    """Cross-validation results of several learners on the same folds."""

    table: pd.DataFrame  #: One row per learner, best score first.
    model: Estimator  #: The smallest model within one standard error of the best, refitted on all rows.


@dataclass(repr=False, eq=False)
class Splits(TextResult):
    """Split statistics at one node."""

    entropy: float
    gini: float
    columns: pd.DataFrame  #: Value of every criterion for each column.
    branches: pd.DataFrame  #: Statistics of each branch, from which the criteria are computed.
    choices: pd.DataFrame  #: The split that each learner would select.


def compare(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    task: Task | None = None,
    learners: Iterable[str] = (),
    score: str = "",
    cv: Any = None,
    **options: Any,
) -> Comparison:
    """Cross-validate every learner that supports the task, on the same folds.

    Parameters
    ----------
    groups : array-like or str, optional
        Each row's group label, or the name of the column of X that holds it. Rows of one group share a fold.
    task : {"classification", "regression"}, optional
        By default, classification if `y` has strings, booleans, exactly two distinct integers, or up to ten
        consecutive integers from 0 or 1.
    learners : iterable of str, optional
        The learners to compare, such as `["cart", "c50"]`. By default, all.
    score : str, optional
        For classification "accuracy", "balanced_accuracy", "brier", "log_loss", "auc" or "cost"; with two classes or a
        `pos_label`, also "gini_coefficient", "ks", "sensitivity", "specificity", "ppv" or "npv". For regression "rmse"
        or "mae".
    cv : int, scikit-learn splitter or iterable of (train, test) indices, optional
        By default 10 folds, decreasing to 3 between 30,000 and 100,000 rows.
    **options
        Options for every learner, such as `max_depth` or `time_column`. Learners that lack one are skipped.
    """
    if "learner" in options:
        raise TypeError(f"compare has no parameter learner; pass learners={options['learner']!r}")
    if task is None and has_fractional_values(as_vector(y)):
        task = "regression"  # The classifiers reject such labels, even if there are only two.
    data = _make_training_data(mask_string_codes(X, options.get("na_values")), y, sample_weight, groups, task)
    option_values, folds = data.convert_options({**options, "task": task, "cv": cv})
    text, json_text, notes = _core.compare_learners(
        data.table,
        data.target_name,
        data.weight_name,
        data.group_name,
        data.index_names,
        option_values,
        folds,
        as_string_list(learners),
        score,
    )
    emit_warnings(notes)
    result = parse_result_json(json_text)
    estimator = get_estimator_class(result["chosen"], result["task"])()
    estimator.set_params(**{name: value for name, value in options.items() if name in estimator.get_params()})
    table = pd.DataFrame(result["learners"]).set_index("learner")
    return Comparison(table, estimator.fit(X, y, sample_weight, groups=groups), text=text)


def splits(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    where: Iterable[str] = (),
    task: Task | None = None,
    features: Iterable[str | int] | None = None,
    n_jobs: int | None = None,
) -> Splits:
    """Compute every split criterion for every column, on the rows that satisfy `where`.

    `where` is a list of conditions, such as `["age <= 30", "student = no"]`. `features` lists the columns to
    examine; by default, all. `n_jobs` is the maximum number of threads.
    """
    data = _make_training_data(X, y, sample_weight, None, task)
    options, _ = data.convert_options({"task": task, "features": features, "n_jobs": n_jobs})
    text, json_text, notes = _core.compute_splits(
        data.table, data.target_name, data.weight_name, data.index_names, options, as_string_list(where)
    )
    emit_warnings(notes)
    result = parse_result_json(json_text)
    columns = result["columns"]
    branches = [{"column": column["name"], **branch} for column in columns for branch in column.pop("branches")]
    column_names = [column.pop("name") for column in columns]
    return Splits(
        result["entropy"],
        result["gini"],
        pd.DataFrame(columns, column_names),
        pd.DataFrame(branches, columns=None if branches else ["column", "condition", "rows"]),
        pd.DataFrame(result["choices"]).set_index("learner"),
        text=text,
    )


def _make_training_data(X: Any, y: Any, sample_weight: Any, groups: Any, task: Task | None) -> TrainingData:
    def make_untyped_target(name: str, y: Any) -> tuple[_core.Column, None]:
        return make_column(name, as_vector(y)), None

    return TrainingData(
        X, y, sample_weight, groups, make_class_column if task == "classification" else make_untyped_target
    )

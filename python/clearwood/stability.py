"""Bootstrap stability of a model's columns, thresholds and leaves."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import pandas as pd
from sklearn.base import clone

from clearwood import _core
from clearwood._base import Estimator
from clearwood._results import TextResult, parse_result_json
from clearwood._warnings import emit_warnings

__all__ = ["Stability", "assess_stability"]

THRESHOLD_COLUMNS = ["column", "threshold", "frequency", "low", "high", "condition", "interval"]
LEAF_COLUMNS = ["label", "rows", "observed", "low", "high", "predicted", "refit_low", "refit_high", "conditions"]


@dataclass(repr=False, eq=False)
class Stability(TextResult):
    """How a model varies when its learner is refitted on bootstrap samples."""

    columns: pd.DataFrame  #: By column: the fraction of refits that use it, and an interval of its importance.
    thresholds: pd.DataFrame  #: By threshold: the fraction of refits with a similar one, and an interval.
    leaves: pd.DataFrame  #: By leaf or rule: a confidence interval, and the range of the refits' predictions.
    leaf_count_interval: tuple[int, int]  #: Of the refitted models.


def assess_stability(
    estimator: Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    n_resamples: int = 100,
    confidence_level: float = 0.95,
    random_state: int | None = None,
) -> Stability:
    """Refit `estimator` on bootstrap samples of `X` and `y`, and compare the refitted models with it.

    Parameters
    ----------
    estimator : Clearwood estimator
        It is not modified, and its `cv` and `time_column` define the pruning folds.
        If it is not fitted, a clone is first fitted on `X` and `y`.
    groups : array-like or str, optional
        Each row's group label, or the name of the column of X that holds it. Whole groups are resampled.
        By default, the group column of training.
    n_resamples : int
        The number of bootstrap samples, each of which costs one fit.
    confidence_level : float
        The coverage of every interval.
    random_state : int, optional
        The seed of the resampling; by default the model's.
    """
    if not isinstance(estimator, Estimator):
        raise TypeError(f"estimator is a {type(estimator).__name__}, expected a Clearwood estimator")
    if not isinstance(n_resamples, Integral) or abs(int(n_resamples)) >= 2**31:
        raise ValueError(f"n_resamples is {n_resamples!r}, expected a positive integer, such as 100")
    if not isinstance(confidence_level, Real):
        raise ValueError(f"confidence_level is {confidence_level!r}, expected a number between 0 and 1")
    if not isinstance(random_state, Integral | None):
        raise ValueError(f"random_state is {random_state!r}, expected an integer or None")
    if not isinstance(cv := getattr(estimator, "cv", None), Integral | None):
        raise ValueError(
            f"cv is a {type(cv).__name__}, whose splits do not apply to a bootstrap sample; "
            "set cv to a number, and pass groups or set time_column"
        )
    if not estimator.__sklearn_is_fitted__():
        estimator = clone(estimator).fit(X, y, sample_weight, groups=groups)
    table, weight_name, group_name = estimator._make_grouped_table(X, y, sample_weight, groups)
    text, json_text, notes = _core.assess_stability(
        estimator._model,
        table,
        weight_name,
        group_name,
        n_resamples,
        confidence_level,
        random_state,
        estimator.n_jobs,
        cv,
    )
    emit_warnings(notes)
    result = parse_result_json(json_text)
    leaves = pd.DataFrame(result["leaves"], columns=["number", *LEAF_COLUMNS]).set_index("number").rename_axis("leaf")
    if hasattr(estimator, "_labels"):
        leaves["label"] = leaves["label"].map(dict(zip(estimator._model.classes, estimator._labels, strict=True)))
    else:
        del leaves["label"]
    return Stability(
        pd.DataFrame(result["columns"]).set_index("column"),
        pd.DataFrame(result["thresholds"], columns=THRESHOLD_COLUMNS),
        leaves,
        (result["leaf_count_low"], result["leaf_count_high"]),
        text=text,
    )

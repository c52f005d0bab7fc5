"""Result of `evaluate`, and the base class of all results that print as the command's output."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearwood import _core
from clearwood._campaign import Campaign

SCORE_NAMES = [
    *["accuracy", "balanced_accuracy", "brier", "cost", "log_loss", "auc", "gini_coefficient", "ks"],
    *["sensitivity", "specificity", "ppv", "npv", "rmse", "mae", "r2", "psi"],
]


def parse_result_json(json_text: str) -> Any:
    """Parse a result's JSON, converting null (an undefined metric) to NaN."""
    return json.loads(
        json_text,
        object_hook=lambda members: {key: math.nan if value is None else value for key, value in members.items()},
    )


@dataclass(repr=False, eq=False)
class TextResult:
    text: str = field(kw_only=True)

    def __repr__(self) -> str:
        return self.text


@dataclass(repr=False, eq=False)
class Evaluation(TextResult):
    """Metrics of a model on a dataset. For a regressor, `confusion`, `by_class` and `roc` are empty."""

    # Constructing the data frames takes longer than computing the metrics, so they are constructed lazily.
    _metrics: dict[str, Any]
    _gains: dict[str, Any]
    _labels: list[Any]

    @cached_property
    def scores(self) -> dict[str, float]:
        return {name: self._metrics[name] for name in SCORE_NAMES if name in self._metrics}

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """The `estimate` and the 95% confidence limits `low` and `high` of each score that has an interval."""
        names = [name for name in SCORE_NAMES if f"{name}_low" in self._metrics]
        values = [[self._metrics[name + suffix] for suffix in ("", "_low", "_high")] for name in names]
        return pd.DataFrame(values, pd.Index(names, name="score"), ["estimate", "low", "high"], float)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Confusion matrix, with true classes as rows and predicted classes as columns."""
        return pd.DataFrame(
            self._metrics.get("confusion"), self._make_class_index("true"), self._make_class_index("predicted")
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        metric_names = ["rows", "precision", "recall", "f1", "auc"]
        return pd.DataFrame(self._metrics.get("by_class"), self._make_class_index("class"), metric_names)

    @cached_property
    def gains(self) -> pd.DataFrame:
        """Gains table with one row per leaf or rule, ranked on the training data."""
        index_name, *metric_names, _ = self._gains
        index = pd.Index(np.frombuffer(self._gains[index_name], np.int32), np.int64, name=index_name)
        metrics = {name: np.frombuffer(self._gains[name]) for name in metric_names}
        conditions = _core.format_gains_conditions(self._gains["model"])
        return pd.DataFrame(metrics | {"conditions": [conditions[number] for number in index]}, index)

    @cached_property
    def roc(self) -> pd.DataFrame:
        return pd.DataFrame(self._metrics.get("roc"), columns=["false_positive_rate", "true_positive_rate"])

    @cached_property
    def gain_curve(self) -> pd.DataFrame:
        return pd.DataFrame(self._metrics["gain_curve"], columns=["share", "gain"])

    @cached_property
    def campaign(self) -> Campaign | None:
        """Profit by leaf and the best leaves, if `evaluate` was given a `revenue`."""
        return Campaign._from_json(self._metrics["campaign"]) if "campaign" in self._metrics else None

    def _make_class_index(self, name: str) -> pd.Index:
        """Return the estimator's labels, followed by the names of any classes unseen in training."""
        return pd.Index(self._labels + self._metrics.get("classes", [])[len(self._labels) :], name=name)

"""The estimators. Each combines a constructor generated from the option table with `Classifier` or `Regressor`."""

import pandas as pd

from clearwood import _parameters
from clearwood._base import Classifier, Regressor
from clearwood._results import parse_result_json
from clearwood._warnings import DataWarning

__all__ = [
    "C45Classifier",
    "C50Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CHAIDClassifier",
    "CHAIDRegressor",
    "DataWarning",
    "ID3Classifier",
    "LookaheadTreeClassifier",
    "LookaheadTreeRegressor",
    "M5Regressor",
    "PRISMClassifier",
    "all_estimators",
]


class CARTClassifier(_parameters.CARTClassification, Classifier):
    """A binary classification tree, pruned by cross-validation to a size that needs no tuning."""


class CARTRegressor(_parameters.CARTRegression, Regressor):
    """A binary regression tree, pruned by cross-validation to a size that needs no tuning."""


class LookaheadTreeClassifier(_parameters.LOOKAHEADClassification, Classifier):
    """The most accurate binary classification tree that a search finds within `max_leaf_nodes` leaves."""


class LookaheadTreeRegressor(_parameters.LOOKAHEADRegression, Regressor):
    """The most accurate binary regression tree that a search finds within `max_leaf_nodes` leaves."""


class CHAIDClassifier(_parameters.CHAIDClassification, Classifier):
    """A tree whose branches are groups of values that differ significantly, by a chi-square test."""


class CHAIDRegressor(_parameters.CHAIDRegression, Regressor):
    """A tree whose branches are groups of values whose means differ significantly, by an F test."""


class ID3Classifier(_parameters.ID3Classification, Classifier):
    """An unpruned tree with a branch for each value, chosen by information gain. Numeric columns are discretized."""


class C45Classifier(_parameters.C45Classification, Classifier):
    """A tree chosen by gain ratio and pruned by a pessimistic estimate of its errors."""


class C50Classifier(_parameters.C50Classification, Classifier):
    """C4.5's successor: smaller trees with groups of levels, and optional winnowing, rules and boosting."""


class M5Regressor(_parameters.M5Regression, Regressor):
    """A binary tree with a linear equation in each leaf. It also fits rule models and committees."""

    def coefficients(self) -> pd.DataFrame:
        """Return one row per `term` of each `equation`, with its `coefficient`, clipping bounds and `conditions`."""
        return pd.DataFrame(parse_result_json(self._get_model().coefficients_to_json()))


class PRISMClassifier(_parameters.PRISMClassification, Classifier):
    """A list of rules that cover one class at a time, with no tree."""


def all_estimators() -> list[type[Classifier | Regressor]]:
    """Return every estimator class of the package."""
    return [globals()[name] for name in __all__ if name.endswith(("Classifier", "Regressor"))]


def get_estimator_class(learner: str, task: str) -> type[Classifier | Regressor]:
    return next(cls for cls in all_estimators() if (cls._learner, cls._task) == (learner, task))

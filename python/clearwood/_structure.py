"""The nodes of a fitted tree as arrays, and scikit-learn's methods that inspect them."""

import warnings
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.utils import Bunch

from clearwood import _core
from clearwood._columns import Array
from clearwood._core import PredictionKind
from clearwood._model_input import ModelInputMixin
from clearwood._warnings import DataWarning

#: The fields of scikit-learn's node record that have the name of an array.
SKLEARN_NODE_FIELDS = (
    "feature",
    "threshold",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "missing_go_to_left",
)
#: The structure of each estimator's model. It is not an attribute, which copies and pickles would include.
_STRUCTURE_CACHE: WeakKeyDictionary[object, "TreeStructure"] = WeakKeyDictionary()


def _make_read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


class TreeStructure:
    """Read-only arrays indexed by the node numbers that `to_text` prints, with scikit-learn's names where they apply.

    The children of a node are `children_left` to `children_right`, inclusive. docs/ecosystem.md describes each array.
    """

    def __init__(self, model: _core.Model, arrays: dict[str, Array]) -> None:
        self._model = model
        arrays = {name: _make_read_only(array) for name, array in arrays.items()}
        self.parent, self.depth = arrays["parent"], arrays["depth"]
        self.children_left, self.children_right = arrays["children_left"], arrays["children_right"]
        self.missing_child, self.default_child = arrays["missing_child"], arrays["default_child"]
        self.feature, self.threshold = arrays["feature"], arrays["threshold"]
        self.impurity, self.weighted_n_node_samples = arrays["impurity"], arrays["weight"]
        self.node_count = len(self.parent)
        self.value = arrays["value"].reshape(self.node_count, 1, -1)
        self.n_node_samples = _make_read_only(np.rint(self.weighted_n_node_samples).astype(np.intp))
        is_split = self.children_left >= 0
        self.n_children = _make_read_only(np.where(is_split, abs(self.children_right - self.children_left) + 1, 0))
        self.missing_go_to_left = _make_read_only(
            (is_split & (self.missing_child == self.children_left)).astype(np.uint8)
        )
        self.max_depth, self.n_leaves = int(self.depth.max()), int(np.count_nonzero(~is_split))
        self.n_features, self.n_outputs = model.feature_count, 1
        self.n_classes = _make_read_only(np.array([self.value.shape[2]], dtype=np.intp))

    def __repr__(self) -> str:
        return f"<TreeStructure: node_count={self.node_count}, n_leaves={self.n_leaves}, max_depth={self.max_depth}>"

    @cached_property
    def children(self) -> tuple[range, ...]:
        """The node numbers of each node's children."""
        pairs = zip(self.children_left.tolist(), self.n_children.tolist(), strict=True)
        return tuple(range(first, first + count) for first, count in pairs)

    @cached_property
    def condition(self) -> Array:
        """The condition of the branch into each node, as printed."""
        return self._get_branch_column("condition")

    @cached_property
    def levels(self) -> Array:
        """The list of the levels that each `condition` selects."""
        return self._get_branch_column("levels")

    @cached_property
    def lower_bound(self) -> Array:
        """The exclusive lower bound of each `condition`; NaN unless it is an interval of numbers or dates."""
        return self._get_branch_column("lower_bound")

    @cached_property
    def upper_bound(self) -> Array:
        """The inclusive upper bound of each `condition`; NaN unless it is an interval of numbers or dates."""
        return self._get_branch_column("upper_bound")

    @cached_property
    def _branches(self) -> pd.DataFrame:
        columns = ["condition", "lower_bound", "upper_bound", "levels"]
        return pd.DataFrame(_core.get_incoming_branches(self._model), columns=columns)

    def _get_branch_column(self, name: str) -> Array:
        return _make_read_only(self._branches[name].to_numpy())


class TreeStructureMixin(ModelInputMixin):
    def apply(self, X: Any) -> Array:
        """Return the number of each row's leaf, or of its first rule, as `to_text` prints it."""
        return self._run_prediction(X, PredictionKind.leaves, np.int32, ())

    @property
    def tree_(self) -> TreeStructure:
        """The nodes as arrays. Undefined for a rule set or an ensemble."""
        try:
            return self._get_structure("tree_")
        except ValueError as error:
            if isinstance(error, AttributeError):  # The estimator is not fitted.
                raise
            raise AttributeError(str(error)) from None

    def get_depth(self) -> int:
        """Return the number of splits on the longest path from the root to a leaf."""
        return self._get_structure("get_depth").max_depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves. Unlike `n_leaves_`, it includes those without training rows."""
        return self._get_structure("get_n_leaves").n_leaves

    def decision_path(self, X: Any) -> csr_matrix:
        """Return a sparse indicator matrix, rows by nodes, of the path from the root to the node that `apply` gives."""
        node_count = self._get_structure("decision_path").node_count
        paths = _core.get_decision_paths(self._get_model(), self.apply(X))
        node_indices, row_offsets = np.array(paths[0]), np.array(paths[1])  # SciPy needs writable arrays.
        indicators = np.ones(len(node_indices), dtype=np.intp)
        return csr_matrix((indicators, node_indices, row_offsets), (len(row_offsets) - 1, node_count))

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow an unpruned tree on `X` and `y`, and return its weakest-link subtrees. The estimator is unchanged.

        Returns
        -------
        Bunch
            From the largest subtree to the root alone: `ccp_alphas`, the minimum penalty that gives each;
            `impurities`, its training loss; and `n_leaves`.
        """
        estimator = clone(self)
        parameters = estimator.get_params()
        has_ccp_alpha = "ccp_alpha" in parameters
        # The tree grows as it does with any other `ccp_alpha`, so that each alpha gives its subtree in a later fit.
        prune = None if has_ccp_alpha and parameters["prune"] != "none" else "none"
        overrides = {"ccp_alpha": 0.0, "prune": prune, "min_sensitivity": None}
        estimator.set_params(**{name: value for name, value in overrides.items() if name in parameters})
        estimator.fit(X, y, sample_weight)._get_structure("cost_complexity_pruning_path")
        if has_ccp_alpha:
            chosen_index = next(index for index, step in enumerate(estimator._pruning) if step[-1])
            steps = [step[:3] for step in estimator._pruning[: chosen_index + 1]]
        else:
            steps = _core.get_tree_pruning_path(estimator._model)
        leaf_counts, alphas, losses = map(np.array, zip(*reversed(steps), strict=True))
        alphas[0] = 0  # The largest subtree within `max_leaf_nodes` needs no penalty.
        return Bunch(ccp_alphas=alphas, impurities=losses, n_leaves=leaf_counts)

    def to_sklearn(self, *, ignore_missing: bool = False) -> Any:
        """Return a fitted `DecisionTreeClassifier` or `DecisionTreeRegressor` with the same nodes and predictions.

        Raises ValueError, with the node and the reason, if scikit-learn cannot express the model. With
        `ignore_missing`, only rows without missing values must get the same predictions, which admits C4.5's trees.
        """
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, _tree  # Few callers need this import.

        model = self._get_model()
        arrays, uses_entropy, warning = _core.export_sklearn_model(model, self._get_class_order(), bool(ignore_missing))
        if warning:
            warnings.warn(warning, DataWarning, 2)
        structure = TreeStructure(model, arrays)
        nodes = np.zeros(structure.node_count, _tree.NODE_DTYPE)
        nodes["left_child"], nodes["right_child"] = structure.children_left, structure.children_right
        for name in SKLEARN_NODE_FIELDS:
            nodes[name] = getattr(structure, name)
        if hasattr(self, "classes_"):
            estimator = DecisionTreeClassifier(criterion="entropy" if uses_entropy else "gini")
            estimator.classes_, estimator.n_classes_ = self.classes_.copy(), structure.n_classes[0]
        else:
            estimator = DecisionTreeRegressor()
        if model.has_feature_names:
            estimator.feature_names_in_ = np.array(model.feature_names, dtype=object)
        estimator.n_features_in_ = estimator.max_features_ = structure.n_features
        estimator.n_outputs_ = 1
        estimator.tree_ = _tree.Tree(structure.n_features, structure.n_classes.copy(), 1)
        estimator.tree_.__setstate__(
            {"max_depth": structure.max_depth, "node_count": len(nodes), "nodes": nodes, "values": structure.value}
        )
        return estimator

    def _get_class_order(self) -> list[int]:
        """Return the model's index of each of `classes_`."""
        order = getattr(self, "_order", None)
        return list(range(len(getattr(self, "classes_", ()))) if order is None else order.tolist())

    def _get_structure(self, operation: str) -> TreeStructure:
        model = self._get_model()
        structure = _STRUCTURE_CACHE.get(self)
        if structure is None or structure._model is not model:
            structure = TreeStructure(model, _core.get_node_arrays(model, self._get_class_order(), operation))
            _STRUCTURE_CACHE[self] = structure
        return structure

"""`tree_` and the inspection methods, against the printed tree, `apply` and scikit-learn."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:Dropped column "id"')

TREE_CLASSIFIERS = [
    clearwood.CARTClassifier,
    clearwood.CHAIDClassifier,
    clearwood.ID3Classifier,
    clearwood.C45Classifier,
]


def find_child(tree, node, value):
    """Routes `value` with the arrays alone. Returns -1 if it takes every branch."""
    if pd.isna(value):
        return tree.missing_child[node]
    for child in tree.children[node]:
        if (
            value in tree.levels[child]
            if isinstance(value, str)
            else tree.lower_bound[child] < value <= tree.upper_bound[child]
        ):
            return child
    return tree.default_child[node]


@pytest.mark.parametrize("tree_class", TREE_CLASSIFIERS)
def test_following_the_arrays_gives_decision_path_and_apply(tree_class, species_dataset):
    X, y = species_dataset
    X.insert(0, "id", [f"row {row}" for row in range(len(X))])  # Training drops it, which must not shift `feature`.
    model = tree_class().fit(X, y.cat.reorder_categories(["Gentoo", "Adelie", "Chinstrap"], ordered=True))
    tree, paths, terminal_nodes, probabilities = (
        model.tree_,
        model.decision_path(X),
        model.apply(X),
        model.predict_proba(X),
    )
    assert paths.shape == (len(X), tree.node_count)
    for row, values in enumerate(X.itertuples(index=False)):
        path = [0]
        while tree.children[path[-1]] and (child := find_child(tree, path[-1], values[tree.feature[path[-1]]])) >= 0:
            path.append(child)
        assert paths[row].indices.tolist() == path
        assert (terminal_nodes[row], tree.depth[path[-1]]) == (path[-1], len(path) - 1)
        if not tree.children[path[-1]]:
            np.testing.assert_array_equal(tree.value[path[-1], 0], probabilities[row])
    assert (model.get_depth(), model.get_n_leaves()) == (tree.depth.max(), np.sum(tree.children_left == -1))
    lines = model.to_text().splitlines()
    for node in np.flatnonzero(tree.n_node_samples):
        assert any(tree.condition[node] in line and re.search(rf"\b{node}\b", line) for line in lines)


@pytest.mark.parametrize("is_classifier", [True, False])
def test_arrays_and_pruning_path_equal_scikit_learn(is_classifier):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(500, 3)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] + generator.normal(size=500)
    y, weights = (y > 0 if is_classifier else y), generator.integers(1, 4, 500)
    model = (clearwood.CARTClassifier if is_classifier else clearwood.CARTRegressor)(max_depth=3, prune="none")
    expected = (DecisionTreeClassifier if is_classifier else DecisionTreeRegressor)(max_depth=3, random_state=0)
    path, expected_path = (estimator.cost_complexity_pruning_path(X, y, weights) for estimator in (model, expected))
    np.testing.assert_allclose(path.ccp_alphas, expected_path.ccp_alphas)
    np.testing.assert_allclose(path.impurities, expected_path.impurities)
    assert not hasattr(model, "tree_")

    nodes, expected_nodes = (estimator.fit(X, y, weights).decision_path(X).indices for estimator in (model, expected))
    for name in ("feature", "value", "impurity", "weighted_n_node_samples"):
        np.testing.assert_allclose(
            getattr(model.tree_, name)[nodes], getattr(expected.tree_, name)[expected_nodes], atol=1e-9
        )
    assert (model.get_depth(), model.get_n_leaves()) == (expected.get_depth(), expected.get_n_leaves())


@pytest.mark.parametrize(
    "options",
    [{}, {"class_weight": "balanced", "criterion": "entropy"}, {"max_leaf_nodes": 4}, {"prune": "cv", "cv": 3}],
)
def test_each_alpha_gives_its_subtree(options, species_dataset):
    model = clearwood.CARTClassifier(**options)
    path = model.cost_complexity_pruning_path(*species_dataset)
    leaf_counts = [
        clone(model).set_params(ccp_alpha=alpha, prune=None).fit(*species_dataset).get_n_leaves()
        for alpha in path.ccp_alphas
    ]
    assert leaf_counts == path.n_leaves.tolist()


def test_multiway_pruning_path_minimizes_the_penalized_loss(species_dataset):
    X, y = species_dataset
    model = clearwood.ID3Classifier().fit(X, y)
    path, tree = model.cost_complexity_pruning_path(X, y), model.tree_
    for alpha, loss, leaf_count in zip(path.ccp_alphas, path.impurities, path.n_leaves, strict=True):
        costs = (1 - np.sum(tree.value[:, 0] ** 2, axis=1)) * tree.weighted_n_node_samples / len(y) + alpha
        for node in np.flatnonzero(tree.n_children)[::-1]:
            costs[node] = min(costs[node], costs[tree.children[node]].sum())
        assert loss + alpha * leaf_count == pytest.approx(costs[0])
    assert path.n_leaves[-1] == 1 and np.all(np.diff(path.ccp_alphas) > 0)


def test_structure_is_read_only_and_follows_the_model(species_dataset):
    model = clearwood.CARTClassifier(max_depth=1).fit(*species_dataset)
    pickled_model = pickle.dumps(model)
    assert model.tree_ is model.tree_ and pickle.dumps(model) == pickled_model
    with pytest.raises(ValueError, match="read-only"):
        model.tree_.threshold[0] = 0
    assert model.set_params(max_depth=0).fit(*species_dataset).tree_.node_count == 1
    assert model.decision_path(species_dataset[0][:2]).toarray().tolist() == [[1], [1]]


def test_rule_sets_ensembles_and_unfitted_models_are_rejected(species_dataset):
    for model, reason in [
        (clearwood.PRISMClassifier(), "a rule set"),
        (clearwood.C50Classifier(trials=3), "an ensemble"),
    ]:
        with pytest.raises(NotFittedError):
            model.get_depth()
        assert not hasattr(model.fit(*species_dataset), "tree_")
        for name, arguments in {
            "get_depth": (),
            "to_sklearn": (),
            "decision_path": species_dataset[:1],
            "cost_complexity_pruning_path": species_dataset,
        }.items():
            with pytest.raises(ValueError, match=f"{name} requires a single tree, but the model is {reason}"):
                getattr(model, name)(*arguments)

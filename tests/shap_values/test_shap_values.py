import itertools
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from model.generated import build_tree_model, make_boundary_rows, make_chain_tree, make_field, make_random_model
from model.reference import Reference, compute_weighted_mean
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import clearwood


def load_document(document, directory):
    (directory / "model.json").write_text(json.dumps(document))
    return clearwood.load(directory / "model.json")


def predict_with_known_columns(reference, nodes, index, row, known_names):
    """The value of a coalition: a split on any other column averages its children by their training weights."""
    node = nodes[index]
    if "split" not in node:
        return reference.predict_output(node, row)
    split = node["split"]
    children = nodes[node["first_child"] :][: split.get("arity", 2)]
    weights = [child["weight"] for child in children]
    if split["column"] in known_names:
        # The prediction of a stump with one-hot leaves is the fraction of the row in each branch.
        stump = [node | {"first_child": 1}] + [
            {"node": branch + 1, "weight": weight, "probabilities": np.eye(len(weights))[branch].tolist()}
            for branch, weight in enumerate(weights)
        ]
        router = Reference(reference.model | {"target": {"levels": ["any"]}})
        weights = router.traverse_tree(stump, 0, row)[1]
    weights = weights if any(weights) else [1] * len(weights)
    vectors = [
        predict_with_known_columns(reference, nodes, child["node"], row, known_names)
        for child, weight in zip(children, weights, strict=True)
        if weight
    ]
    return compute_weighted_mean(vectors, [weight for weight in weights if weight])


def compute_shapley_values(document, row):
    """Returns the Shapley values, by enumeration of the coalitions, and the value of the empty coalition."""
    reference, nodes = Reference(document), document["members"][0]["nodes"]
    names = [column["name"] for column in document["inputs"]]
    values = {
        frozenset(known): np.array(predict_with_known_columns(reference, nodes, 0, row, known))
        for size in range(len(names) + 1)
        for known in itertools.combinations(names, size)
    }
    shapley_values = [
        sum(
            (values[known | {name}] - value) / (len(names) * math.comb(len(names) - 1, len(known)))
            for known, value in values.items()
            if name not in known
        )
        for name in names
    ]
    return np.array(shapley_values), values[frozenset()]


def make_numeric_data(row_count=600, column_count=8, class_count=0, missing_rate=0.0):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((row_count, column_count)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.standard_normal(row_count)
    X[rng.random(X.shape) < missing_rate] = np.nan
    return X, y.argsort().argsort() * class_count // row_count if class_count else y


@pytest.mark.parametrize(
    "config",
    [{}, {"regression": True}, {"missing": "fractional"}, {"missing": "fractional", "soft": True, "regression": True}],
    ids=["default branches", "regression", "fractional", "soft thresholds"],
)
@pytest.mark.parametrize("seed", range(2))
def test_multiway_tree_matches_brute_force(tmp_path, config, seed):
    document = make_random_model(seed, plain=True, depth=4, **config)
    rows = make_boundary_rows(document, 12, missing_rate=0.2)
    model = load_document(document, tmp_path)
    with pytest.warns(clearwood.DataWarning, match="unseen"):
        values = model.shap_values(pd.DataFrame([*rows, rows[0] | {"port": "new", "size": "new"}]))
    for row, row_values in zip(rows, values, strict=False):
        expected, expected_base = compute_shapley_values(document, row)
        assert_allclose(row_values.reshape(expected.shape), expected, atol=1e-12)
        assert_allclose(model.expected_value_, expected_base.squeeze(), atol=1e-12)


@pytest.mark.parametrize(("class_count", "class_weight"), [(0, None), (2, {0: 1, 1: 3}), (3, None), (20, None)])
def test_converted_tree_matches_tree_explainer(class_count, class_weight):
    shap = pytest.importorskip("shap")
    X, y = make_numeric_data(class_count=class_count, missing_rate=0.1)
    tree = DecisionTreeClassifier(class_weight=class_weight) if class_count else DecisionTreeRegressor()
    tree.set_params(max_depth=12, random_state=0).fit(X, y, np.random.default_rng(1).uniform(0.5, 2, len(y)))
    explainer, model = shap.TreeExplainer(tree), clearwood.from_sklearn(tree)
    assert_allclose(model.shap_values(X[:50]), explainer.shap_values(X[:50]), atol=1e-10)
    assert_allclose(model.expected_value_, np.squeeze(explainer.expected_value), atol=1e-12)


def test_tree_explainer_agrees_on_a_tree_converted_to_sklearn():
    shap = pytest.importorskip("shap")
    X, y = make_numeric_data(class_count=2)
    model = clearwood.CARTClassifier(max_depth=6, prune="none", class_weight="balanced").fit(X, y)
    assert_allclose(model.shap_values(X), shap.TreeExplainer(model.to_sklearn()).shap_values(X), atol=1e-10)


def test_shap_plots_accept_the_values(species_dataset):
    shap = pytest.importorskip("shap")
    pytest.importorskip("matplotlib").use("Agg")
    from matplotlib import pyplot

    X, y = species_dataset
    model = clearwood.C45Classifier().fit(X, y)
    base_values = np.tile(model.expected_value_, (len(X), 1))
    explanation = shap.Explanation(model.shap_values(X), base_values, X.to_numpy(), feature_names=list(X))[..., 0]
    for plot, argument in [(shap.plots.waterfall, explanation[0]), (shap.plots.beeswarm, explanation)]:
        plot(argument, show=False)
        labels = [label.get_text() for axes in pyplot.gcf().axes for label in axes.get_yticklabels()]
        pyplot.close("all")
        assert any("flipper_length_mm" in label for label in labels)


@pytest.mark.parametrize(
    "estimator",
    [
        clearwood.CARTClassifier(class_weight="balanced"),
        clearwood.CARTClassifier(missing="fractional"),
        clearwood.C45Classifier(),
        clearwood.C50Classifier(soft_thresholds=True),
        clearwood.CHAIDClassifier(),
        clearwood.ID3Classifier(),
        clearwood.CARTClassifier(max_leaf_nodes=1),
    ],
    ids=repr,
)
def test_values_sum_to_the_probabilities(species_dataset, estimator):
    X, y = species_dataset
    model = estimator.fit(X, pd.Categorical(y, ["Gentoo", "Adelie", "Chinstrap"], ordered=True))
    values = model.shap_values(X)
    assert values.shape == (*X.shape, 3)
    assert_allclose(values.sum(axis=1) + model.expected_value_, model.predict_proba(X), atol=1e-13)


@pytest.mark.parametrize("estimator", [clearwood.CARTRegressor(), clearwood.M5Regressor(leaf_model="mean")], ids=repr)
def test_values_sum_to_the_prediction_and_ignore_its_offset(estimator):
    X, y = make_numeric_data()
    model = estimator.fit(X, y + 1e9)
    values = model.shap_values(X)
    assert values.shape == X.shape
    assert_allclose(values.sum(axis=1), model.predict(X) - model.expected_value_, atol=1e-6)


def test_dropped_and_unused_columns_keep_their_positions(species_dataset):
    X, y = species_dataset
    X.insert(0, "id", [f"penguin {index}" for index in range(len(X))])
    model = clearwood.CARTClassifier(features=["flipper_length_mm", "island"]).fit(X, y)
    values = model.shap_values(X[["flipper_length_mm", "island"]])
    assert list(X.columns[values.any(axis=(0, 2))]) == ["island", "flipper_length_mm"]


def test_fractionally_routed_missing_value_contributes_nothing():
    X, y = make_numeric_data(class_count=2, missing_rate=0.2)
    values = clearwood.C45Classifier().fit(X, y).shap_values(X)
    assert values.any()
    assert not values[np.isnan(X)].any()


def test_values_do_not_depend_on_threads_batches_or_pickling():
    X, y = make_numeric_data(3_000, class_count=3)
    model = clearwood.CARTClassifier(max_depth=7, prune="none", n_jobs=1).fit(X, y)
    values = model.shap_values(X)
    assert_array_equal(pickle.loads(pickle.dumps(model)).set_params(n_jobs=2).shap_values(X), values)
    assert_array_equal(model.shap_values(X[5:12]), values[5:12])
    assert_array_equal(model.shap_values(X[5:6]), values[5:6])


def test_one_row_applies_missing_value_codes():
    X, y = make_numeric_data(missing_rate=0.2)
    model = clearwood.CARTRegressor(na_values={"x2": [-999]}).fit(X, y)
    rows = np.array([[1, 1, value, 0, 0, 0, 0, 0] for value in (-999, np.nan)])
    assert_array_equal(model.shap_values(rows[:1]), model.shap_values(rows)[1:])


def test_path_of_200_columns_matches_the_closed_form(tmp_path):
    """Only the deepest leaf is not 0, and every split halves the weight, so the columns share its value equally."""
    depth = 200
    document = build_tree_model(
        [make_field(f"x{level}") for level in range(depth)],
        lambda level: ({"column": f"x{level}", "cuts": [0]}, [None, level + 1 if level + 1 < depth else None]),
    )
    for node in (nodes := document["members"][0]["nodes"]):
        node["mean"] = int(node is nodes[-1])
    assert_allclose(load_document(document, tmp_path).shap_values(np.ones((1, depth))), 1 / depth, rtol=1e-11)


def test_very_deep_tree_is_explained(tmp_path):
    model = load_document(make_chain_tree(10_000, fallback=0), tmp_path)
    X = np.array([[9_998.5], [0.0]])
    assert_allclose(model.shap_values(X)[:, 0] + model.expected_value_, model.predict(X), rtol=1e-10)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (clearwood.C50Classifier(trials=3), "an ensemble of 3 members"),
        (clearwood.C50Classifier(rules=True), "a rule set"),
        (clearwood.CARTClassifier(missing="surrogate", prune="none"), 'surrogate splits.*missing="branch"'),
        (clearwood.M5Regressor(), 'linear models.*leaf_model="mean"'),
    ],
    ids=["ensemble", "rules", "surrogates", "linear models"],
)
def test_inexact_model_is_rejected_by_name(estimator, message):
    X, y = make_numeric_data(class_count=2)
    model = estimator.fit(X, y)
    for explain in (model.shap_values, lambda X: model.shap_values(X[:1]), lambda X: model.explain(X, n_reasons=2)):
        with pytest.raises(ValueError, match=message):
            explain(X)
    with pytest.raises(AttributeError, match=message):
        _ = model.expected_value_
    assert len(model.explain(X)) == len(X)

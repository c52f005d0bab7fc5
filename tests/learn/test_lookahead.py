"""The lookahead learner, against a brute-force oracle and through its invariances."""

import functools
import json

import numpy as np
import pandas as pd
import pytest

from clearwood import CARTClassifier, LookaheadTreeClassifier, LookaheadTreeRegressor

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")

DISTILLATION_MODES = ["never", "always"]


def make_mixed_dataset(row_count, seed=0):
    """Returns inputs of every kind, with missing values, and a noisy numeric target."""
    rng = np.random.default_rng(seed)
    debt, age = rng.normal(size=(2, row_count))
    grade, product, city = (rng.integers(count, size=row_count) for count in (5, 4, 12))
    X = pd.DataFrame(
        {
            "debt": debt,
            "age": age,
            "grade": pd.Categorical.from_codes(grade, list("ABCDE"), ordered=True),
            "product": [f"product {index}" for index in product],
            "city": [f"city {index}" for index in city],
        }
    )
    signal = debt + np.sin(3 * debt) + age * (product % 2) + grade / 3 + np.sin(city)
    return X.mask(rng.random(X.shape) < 0.06), signal + 0.7 * rng.normal(size=row_count)


def compute_brier_score(model, X, y):
    return ((model.predict_proba(X) - (np.asarray(y)[:, None] == model.classes_)) ** 2).sum(axis=1).mean()


def find_optimal_loss(X, targets, leaf_count):
    """Returns the least sum of squares of any tree of threshold splits, by exhaustive search."""

    @functools.cache
    def find_loss(rows, budget):
        indices = np.array(rows)
        loss = ((targets[indices] - targets[indices].mean(axis=0)) ** 2).sum()
        for column in X[indices].T if budget > 1 else ():
            for threshold in np.unique(column)[:-1]:
                left, right = tuple(indices[column <= threshold]), tuple(indices[column > threshold])
                for left_budget in range(1, budget):
                    loss = min(loss, find_loss(left, left_budget) + find_loss(right, budget - left_budget))
        return loss

    return find_loss(tuple(range(len(X))), leaf_count)


@pytest.mark.parametrize("class_count", [0, 2, 7])
@pytest.mark.parametrize("seed", range(3))
def test_small_search_is_near_the_exhaustive_optimum(class_count, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(80, 3)).astype(float)
    options = {"max_leaf_nodes": 4, "prune": "none", "distillation": "never"}
    if class_count:
        y = rng.integers(class_count, size=80)
        loss = 80 * compute_brier_score(LookaheadTreeClassifier(**options).fit(X, y), X, y)
    else:
        y = rng.normal(size=80)
        loss = ((LookaheadTreeRegressor(**options).fit(X, y).predict(X) - y) ** 2).sum()
    optimal_loss = find_optimal_loss(X, np.eye(class_count)[y] if class_count else y, 4)
    assert optimal_loss * (1 - 1e-9) <= loss <= optimal_loss * 1.006


@pytest.mark.parametrize("column", ["debt", "grade", "product", "city"])
def test_single_split_matches_cart(column):
    X, target = make_mixed_dataset(60)
    y = target > 1
    model = LookaheadTreeClassifier(max_leaf_nodes=2, prune="none", distillation="never").fit(X[[column]], y)
    cart = CARTClassifier(max_depth=1, prune="none").fit(X[[column]], y)
    np.testing.assert_allclose(model.predict_proba(X[[column]]), cart.predict_proba(X[[column]]))


def test_held_out_loss_is_below_carts():
    (X, target), (test_X, test_target) = make_mixed_dataset(400), make_mixed_dataset(4000, seed=1)
    model, cart = (estimator.fit(X, target > 1) for estimator in (LookaheadTreeClassifier(), CARTClassifier()))
    assert model.n_leaves_ <= 16
    assert compute_brier_score(model, test_X, test_target > 1) < compute_brier_score(cart, test_X, test_target > 1)


@pytest.mark.parametrize("row_count", [3000, 8000, 20_000])
@pytest.mark.parametrize("is_classification", [True, False])
def test_rare_event_with_a_weak_signal_is_predicted_better_than_by_a_constant(is_classification, row_count):
    rng = np.random.default_rng(row_count)
    X = pd.DataFrame(rng.standard_normal((2 * row_count, 6))).add_prefix("x")
    X["branch"] = pd.Categorical(rng.integers(200, size=len(X)))
    probabilities = 1 / (1 + np.exp(3 - X.x0 - 0.5 * X.x1))
    is_event = rng.random(len(X)) < probabilities
    train, test = X[:row_count], X[row_count:]
    if is_classification:
        predictions = LookaheadTreeClassifier().fit(train, is_event[:row_count]).predict_proba(test)[:, 1]
    else:
        claims = is_event * rng.lognormal(-0.5, 1, len(X))  # The mean of a claim is 1.
        predictions = LookaheadTreeRegressor().fit(train, claims[:row_count]).predict(test)
    assert np.mean((predictions - probabilities[row_count:]) ** 2) < 0.7 * probabilities.var()


@pytest.mark.parametrize("row_count", [3000, 8000])
def test_heavy_tailed_target_gets_no_leaves_for_its_outliers(row_count):
    rng = np.random.default_rng(row_count)
    X = rng.standard_normal((row_count, 8))
    log_medians = X[:, :3] @ [0.9, 0.5, 0.4]
    y = np.exp(log_medians + 0.8 * rng.standard_normal(row_count))
    test_X = rng.standard_normal((20_000, 8))
    test_means = np.exp(test_X[:, :3] @ [0.9, 0.5, 0.4] + 0.8**2 / 2)
    default, fixed = (LookaheadTreeRegressor(min_samples_leaf=size).fit(X, y) for size in (None, 5))
    assert default.tree_.n_node_samples.min() >= 20
    assert default.score(test_X, test_means) > fixed.score(test_X, test_means)


@pytest.mark.parametrize("row_count", [200, 6000])
@pytest.mark.parametrize("seed", range(2))
def test_pure_noise_gives_one_leaf(row_count, seed):
    X, _ = make_mixed_dataset(row_count, seed)
    noise = np.random.default_rng(seed + 100).normal(size=row_count)
    assert LookaheadTreeRegressor().fit(X, noise).n_leaves_ == 1
    assert LookaheadTreeClassifier().fit(X, noise > 0).n_leaves_ == 1
    assert LookaheadTreeClassifier(prune_loss="error").fit(X, noise > 1).n_leaves_ == 1


@pytest.mark.parametrize("row_count", [600, 6000])
def test_xor_is_found_among_twenty_noise_columns(row_count):
    X, test_X = np.random.default_rng(0).normal(size=(2, row_count, 22))
    model = LookaheadTreeClassifier().fit(X, X[:, 7] * X[:, 15] > 0)
    assert model.score(test_X, test_X[:, 7] * test_X[:, 15] > 0) > 0.97
    assert model.feature_importances_[[7, 15]].sum() > 0.99


def test_noise_free_rule_is_neither_smoothed_nor_padded():
    X = np.random.default_rng(0).integers(4, size=(500, 6))
    model = LookaheadTreeClassifier().fit(X, (X[:, 1] > 1) & (X[:, 4] > 0))
    assert model.n_leaves_ == 3
    assert "smoothed" not in model.to_text()


@pytest.mark.parametrize("distillation", ["never", "auto"])
def test_single_mislabelled_rows_get_no_leaves(distillation):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8)).round(1)
    y = (X[:, 0] > 0) & (X[:, 1] > 0)
    y[:6] ^= True
    assert LookaheadTreeClassifier(distillation=distillation).fit(X, y).n_leaves_ == 3


def test_scoring_folds_are_distilled_if_the_saved_model_is(command, tmp_path):
    """The table has 30 distinct rows, the minimum for distillation, so each fold has fewer."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 3))).add_prefix("x")
    X.assign(y=X.sum(axis=1)).to_csv(tmp_path / "table.csv", index=False)
    arguments = ("train", "table.csv", "--target", "y", "--learner", "lookahead")
    assert "smoothed" in command(*arguments).stdout
    auto_score, plain_score = (
        json.loads(command(*arguments, "--json", "--distillation", mode).stdout)["score"] for mode in ("auto", "never")
    )
    assert auto_score != plain_score


def test_smoothed_probability_is_within_two_standard_errors_of_the_event_rate():
    X = np.random.default_rng(0).integers(2, size=(600, 12))
    y = (X[:, :3].all(axis=1) | X[:, 3:6].all(axis=1)).astype(int)
    model = LookaheadTreeClassifier(distillation="always").fit(X, y)
    leaves = pd.DataFrame({"rate": y, "p": model.predict_proba(X)[:, 1]}).groupby(model.apply(X))
    means = leaves.mean()
    assert (means.p != means.rate).any()
    assert (leaves.size() * (means.p - means.rate) ** 2 <= 4 * means.p * (1 - means.p)).all()


def test_smoothing_preserves_a_step_in_the_target():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 12))
    is_outlier = np.arange(400) < 15
    X[is_outlier, :2] += 10
    model = LookaheadTreeRegressor(distillation="always").fit(X, np.where(is_outlier, 100, 3 * X[:, 2]))
    np.testing.assert_allclose(model.predict(X[is_outlier]), 100)


@pytest.mark.parametrize("distillation", DISTILLATION_MODES)
def test_model_is_independent_of_thread_count(distillation, tmp_path):
    X, target = make_mixed_dataset(1500)
    for n_jobs in (1, 2):
        model = LookaheadTreeClassifier(distillation=distillation, n_jobs=n_jobs).fit(X, np.digitize(target, [0, 1, 2]))
        model.save(tmp_path / f"{n_jobs}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "2.json").read_bytes()


def test_integer_weights_equal_repeated_rows():
    X, y = make_mixed_dataset(50)
    weights = np.random.default_rng(0).integers(1, 4, size=50)
    estimator = LookaheadTreeRegressor(max_leaf_nodes=6, prune="none", distillation="never")
    expected = estimator.fit(X.loc[X.index.repeat(weights)], y.repeat(weights)).predict(X)
    np.testing.assert_allclose(estimator.fit(X, y, sample_weight=weights).predict(X), expected)


@pytest.mark.parametrize("scale", [2.0**-300, 2.0**300])
def test_tree_is_invariant_to_target_scale(scale):
    X, y = make_mixed_dataset(200)
    expected = LookaheadTreeRegressor().fit(X, y).predict(X)
    np.testing.assert_allclose(LookaheadTreeRegressor().fit(X, y * scale).predict(X), expected * scale)


@pytest.mark.parametrize("distillation", DISTILLATION_MODES)
def test_size_limits_apply_to_training_rows(distillation):
    X, target = make_mixed_dataset(400)
    y = target > 1.5
    limits = {"max_depth": 3, "min_samples_leaf": 25, "min_events_leaf": 6, "pos_label": True}
    model = LookaheadTreeClassifier(distillation=distillation, prune="none", **limits).fit(X, y)
    leaves = pd.Series(y).groupby(model.apply(X)).agg(["size", "sum"])
    assert 3 < len(leaves) == model.n_leaves_ <= 8
    assert leaves["size"].min() >= 25
    assert leaves["sum"].min() >= 6


@pytest.mark.parametrize(("row_count", "is_smoothed"), [(20, False), (150, True)])
def test_default_regression_leaf_has_at_least_5_rows(row_count, is_smoothed):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 2))
    model = LookaheadTreeRegressor().fit(X, np.exp(X.sum(axis=1) / 2) + rng.normal(scale=0.3, size=row_count))
    leaf_sizes = pd.Series(model.apply(X)).value_counts()
    assert ("smoothed" in model.to_text()) == is_smoothed
    assert len(leaf_sizes) > 1
    assert leaf_sizes.min() >= 5


def test_constant_columns_do_not_change_the_tree():
    X, y = make_mixed_dataset(200)
    estimator = LookaheadTreeRegressor(max_leaf_nodes=2, prune="none", distillation="never")
    padded_X = pd.concat([pd.DataFrame({"zero": 0.0, "country": "Peru"}, X.index), X], axis=1)
    np.testing.assert_allclose(estimator.fit(padded_X, y).predict(padded_X), estimator.fit(X, y).predict(X))


@pytest.mark.parametrize("distillation", DISTILLATION_MODES)
@pytest.mark.parametrize("is_classification", [False, True])
def test_predictions_are_monotonic(distillation, is_classification):
    X, y = make_mixed_dataset(500)
    options = {"monotonic_cst": {"debt": 1, "age": -1}, "distillation": distillation, "prune": "none"}
    if is_classification:
        model = LookaheadTreeClassifier(class_weight={True: 3}, **options).fit(X, y > 1)
    else:
        model = LookaheadTreeRegressor(**options).fit(X, y)
    assert model.n_leaves_ > 8
    for column, direction in options["monotonic_cst"].items():
        grid = X.loc[X.index[:100].repeat(60)].assign(**{column: np.tile(np.linspace(-3, 3, 60), 100)})
        values = model.predict_proba(grid)[:, 1] if is_classification else model.predict(grid)
        assert (direction * np.diff(values.reshape(100, 60))).min() >= 0


@pytest.mark.parametrize("prune_loss", ["brier", "error"])
def test_costs_lower_the_expected_cost(prune_loss):
    (X, target), (test_X, test_target) = make_mixed_dataset(600), make_mixed_dataset(3000, seed=1)

    def compute_cost(costs):
        predictions = LookaheadTreeClassifier(costs=costs, prune_loss=prune_loss).fit(X, target > 2).predict(test_X)
        return np.where(test_target > 2, 10 * ~predictions, predictions).mean()

    assert compute_cost({(True, False): 10}) < 0.8 * compute_cost(None)


def test_more_levels_than_codes_are_routed_as_trained():
    rng = np.random.default_rng(0)
    levels = rng.integers(400, size=8000)
    X = pd.DataFrame({"shop": [f"shop {level}" for level in levels]})
    model = LookaheadTreeClassifier().fit(X, levels % 2)
    assert model.score(X, levels % 2) > 0.8


def test_smoothed_tree_has_true_counts_and_says_so(command, examples, tmp_path):
    arguments = ("train", examples / "penguins.csv", "--target", "species", "--learner", "lookahead", "--cv", 0)
    assert "smoothed" not in command(*arguments, "--distillation", "never").stdout
    assert "smoothed" in command(*arguments, "--distillation", "always", "-o", "model.json").stdout
    assert "smoothed" in command("show", "model.json").stdout
    assert json.loads((tmp_path / "model.json").read_text())["options"]["distillation"] == "always"
    assert "344" in command("show", "model.json").stdout


@pytest.mark.parametrize("distillation", DISTILLATION_MODES)
def test_edits_keep_the_values_of_other_leaves(distillation):
    X, y = make_mixed_dataset(300)
    model = LookaheadTreeRegressor(distillation=distillation, prune="none").fit(X, y)
    np.testing.assert_allclose(model.refit(X, y).predict(X), model.predict(X))
    editor = model.edit(X, y)
    editor.prune_node(1)
    pruned = editor.to_estimator()
    is_outside = pruned.apply(X) != 1
    np.testing.assert_allclose(pruned.predict(X)[is_outside], model.predict(X)[is_outside])
    editor.grow_node(1)
    assert pruned.n_leaves_ <= editor.to_estimator().n_leaves_ <= 16


def test_manual_split_may_exceed_the_leaf_budget():
    X, y = make_mixed_dataset(300)
    editor = LookaheadTreeRegressor(max_leaf_nodes=2).fit(X, y).edit(X, y)
    editor.split_node(1, "age")
    assert editor.to_estimator().n_leaves_ == 3


def test_train_names_the_learner_only_for_a_large_tree(command, examples, tmp_path):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    pd.DataFrame(X).add_prefix("x").assign(y=X.sum(axis=1)).to_csv(tmp_path / "data.csv", index=False)
    (hint,) = (
        line for line in command("train", "data.csv", "--target", "y").stdout.splitlines() if "lookahead" in line
    )
    assert "16 leaves" in hint
    assert "32 leaves" in hint
    assert "lookahead" not in command("train", examples / "penguins.csv", "--target", "species").stdout

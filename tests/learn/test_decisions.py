"""`threshold`, `min_sensitivity` and `priors`."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.model_selection import KFold, cross_val_predict

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", "ignore:Nearly every row")

CLASSIFIERS = {
    "cart": clearwood.CARTClassifier(),
    "cart_rules": clearwood.CARTClassifier(rules=True),
    "id3": clearwood.ID3Classifier(max_depth=2),
    "c45": clearwood.C45Classifier(min_samples_leaf=20),
    "c50_voting_rules": clearwood.C50Classifier(rules=True),
    "c50_boosted": clearwood.C50Classifier(trials=4, min_samples_leaf=20),
    "chaid": clearwood.CHAIDClassifier(),
    "prism": clearwood.PRISMClassifier(),
    "lookahead": clearwood.LookaheadTreeClassifier(max_leaf_nodes=4, distillation="never"),
}
every_classifier = pytest.mark.parametrize("estimator", CLASSIFIERS.values(), ids=CLASSIFIERS)


def make_loans(row_count, seed=0, intercept=-1.5):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.normal(size=row_count), "age": rng.normal(size=row_count)})
    X["region"] = rng.choice(list("abc"), row_count)
    logits = intercept + 1.3 * X["debt"] - 0.7 * X["age"] + (X["region"] == "a")
    y = pd.Series(np.where(rng.random(row_count) < 1 / (1 + np.exp(-logits)), "bad", "good"), name="status")
    return X.assign(age=X["age"].mask(rng.random(row_count) < 0.05)), y


def adjust_by_bayes(probabilities, frequencies, priors):
    adjusted = probabilities * np.asarray(priors) / np.asarray(frequencies)
    return adjusted / adjusted.sum(axis=1, keepdims=True)


@every_classifier
def test_threshold_is_inclusive_and_changes_only_the_class(estimator, tmp_path):
    X, y = make_loans(800)
    probabilities = clone(estimator).fit(X, y).predict_proba(X)
    for threshold in [0, 0.2, np.sort(probabilities[:, 0])[600], 1]:
        clone(estimator).set_params(threshold=threshold).fit(X, y).save(tmp_path / "model.json")
        model = clearwood.load(tmp_path / "model.json")
        assert model.threshold == model.threshold_ == threshold
        np.testing.assert_array_equal(model.predict_proba(X), probabilities)
        np.testing.assert_array_equal(model.predict(X) == "bad", probabilities[:, 0] >= threshold - 1e-14)


def test_below_the_threshold_the_most_probable_other_class_is_predicted():
    X = pd.DataFrame({"x": [0] * 10 + [1] * 10})
    y = pd.Categorical(list("bbbbbbccca" + "bbbbbbbbac"), categories=["_", "a", "b", "c"])
    model = clearwood.CARTClassifier(threshold=0.8, pos_label="b").fit(X, y)
    assert model.predict(pd.DataFrame({"x": [0, 1]})).tolist() == ["c", "b"]


def test_default_event_class_keeps_the_direction_of_a_monotonic_constraint():
    X, y = make_loans(500)
    constrained = clearwood.CARTClassifier(monotonic_cst={"debt": -1})
    model = clone(constrained).set_params(threshold=0.2).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), constrained.fit(X, y).predict_proba(X), atol=1e-12)
    np.testing.assert_array_equal(model.predict(X) == "bad", model.predict_proba(X)[:, 0] >= 0.2)


@pytest.mark.parametrize("min_sensitivity", [0.5, 0.8, 0.95])
def test_min_sensitivity_matches_scikit_learns_out_of_fold_predictions(min_sensitivity):
    X, y = make_loans(900)
    weights = np.random.default_rng(1).integers(1, 4, len(y))
    folds = list(KFold(5).split(X))
    estimator = clearwood.CARTClassifier(prune="none", min_samples_leaf=60, cv=folds)
    held_out = cross_val_predict(
        clone(estimator).set_params(cv=None), X, y, cv=folds, method="predict_proba", params={"sample_weight": weights}
    )[:, 0]
    model = estimator.set_params(min_sensitivity=min_sensitivity).fit(X, y, sample_weight=weights)

    def find_highest_threshold(scores):
        return max(
            score
            for score in np.unique(scores)
            if np.average(scores[y == "bad"] >= score, weights=weights[y == "bad"]) >= min_sensitivity
        )

    expected = min(find_highest_threshold(held_out), find_highest_threshold(model.predict_proba(X)[:, 0]))
    assert expected * (1 - 1e-3) <= model.threshold_ <= expected


@every_classifier
def test_min_sensitivity_holds_on_new_rows_for_any_thread_count(estimator):
    X, y = make_loans(1200)
    models = [clone(estimator).set_params(min_sensitivity=0.8, n_jobs=count).fit(X, y) for count in (1, 2)]
    assert models[0].threshold_ == models[1].threshold_
    X_new, y_new = make_loans(5000, seed=1)
    assert recall_score(y_new, models[0].predict(X_new), pos_label="bad") > 0.72  # Three standard errors.


def test_min_sensitivity_holds_out_whole_groups():
    """Each patient has four near-identical rows and a random class, so only a leak can predict it."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 4)
    X = rng.normal(size=(100, 3))[groups] + rng.normal(0, 1e-4, (400, 3))
    y = (rng.random(100) < 0.3)[groups]
    estimator = clearwood.CARTClassifier(prune="none", min_sensitivity=0.8)
    assert clone(estimator).fit(X, y).threshold_ == 1
    with pytest.warns(clearwood.DataWarning, match="Nearly every row is predicted"):
        assert estimator.fit(X, y, groups=groups).threshold_ == 0


def test_threshold_below_every_leaf_is_a_warning():
    with pytest.warns(clearwood.DataWarning, match="Nearly every row is predicted"):
        assert clearwood.CARTClassifier(max_depth=1, min_sensitivity=0.95).fit(*make_loans(500)).threshold_ > 0


def test_threshold_above_only_a_small_leaf_is_a_warning():
    x = np.repeat([0, 1, 2], [20, 500, 480])
    y = np.concatenate([np.zeros(20), np.arange(500) % 5 == 0, np.arange(480) % 5 > 0]).astype(int)
    with pytest.warns(clearwood.DataWarning, match="Nearly every row is predicted"):
        clearwood.CARTClassifier(prune="none", pos_label=1, min_sensitivity=0.95).fit(x[:, None], y)


def test_tree_too_small_for_min_sensitivity_is_replaced_unless_its_size_is_explicit():
    X, y = make_loans(300)
    X_new, y_new = make_loans(5000, seed=1)
    default, explicit = (
        clearwood.CARTClassifier(min_sensitivity=0.9, prune=prune).fit(X, y).evaluate(X_new, y_new).scores
        for prune in (None, "cv")
    )
    assert explicit["specificity"] == 0
    assert default["specificity"] > 0.15
    assert default["sensitivity"] > 0.85


def test_train_scores_the_tree_that_replaces_one_too_small_for_min_sensitivity(command, tmp_path):
    X, y = make_loans(300)
    X.assign(status=y).to_csv(tmp_path / "data.csv", index=False)
    scores = json.loads(command("train", "data.csv", "--target", "status", "--min-sensitivity", 0.9, "--json").stdout)
    assert scores["score"]["model"]["specificity"] > 0.1


def test_train_scores_a_selected_threshold_as_nested_cross_validation_does(command, tmp_path):
    X, y = make_loans(400)
    X.assign(status=y, fold=np.arange(400) // 100).to_csv(tmp_path / "data.csv", index=False)
    flags = ["--group", "fold", "--prune", "none", "--min-samples-leaf", 15, "--min-sensitivity", 0.8]
    scores = json.loads(command("train", "data.csv", "--target", "status", *flags, "--json").stdout)
    groups = np.arange(400) // 100
    estimator = clearwood.CARTClassifier(prune="none", min_samples_leaf=15, min_sensitivity=0.8)
    predictions = cross_val_predict(estimator, X, y, cv=KFold(4), params={"groups": groups})
    assert scores["score"]["model"]["sensitivity"] == pytest.approx(recall_score(y, predictions, pos_label="bad"))


@pytest.mark.parametrize("name", ["cart", "chaid", "lookahead"])
def test_priors_apply_bayes_rule_to_the_same_tree(name):
    X, y = make_loans(800, intercept=0)
    plain = clone(CLASSIFIERS[name]).fit(X, y)
    model = clone(CLASSIFIERS[name]).set_params(priors={"bad": 0.05}).fit(X, y)
    frequencies = y.value_counts(normalize=True).sort_index()
    expected = adjust_by_bayes(plain.predict_proba(X), frequencies, [0.05, 0.95])
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), model.classes_[expected.argmax(axis=1)])


@every_classifier
def test_priors_give_the_population_event_rate(estimator):
    X, y = make_loans(30_000, intercept=-4.3)
    event_rate = (y == "bad").mean()
    rows = (y == "bad") | (np.arange(len(y)) % 20 == 0)
    model = clone(estimator).set_params(priors={"bad": event_rate}).fit(X[rows], y[rows])
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(event_rate, rel=0.3)


@pytest.mark.parametrize(
    "estimator",
    [clearwood.CARTClassifier(), clearwood.CARTClassifier(prune="none"), CLASSIFIERS["c45"], clearwood.ID3Classifier()],
    ids=repr,
)
def test_small_leaves_do_not_overstate_the_oversampled_class(estimator):
    X, y = make_loans(12_000, intercept=-4.3)
    event_rate = (y == "bad").mean()
    rows = (y == "bad") | (np.arange(len(y)) % 20 == 0)
    model = clone(estimator).set_params(priors={"bad": event_rate}).fit(X[rows], y[rows])
    X_new = make_loans(12_000, seed=1)[0]
    assert model.predict_proba(X_new)[:, 0].mean() == pytest.approx(event_rate, rel=0.3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("monotonic_cst", [{"debt": 1}, {"debt": 1, "age": -1}])
def test_unpruned_tree_with_priors_is_smoothed_and_monotonic(monotonic_cst, seed):
    X, y = make_loans(40_000, seed, intercept=-5.5)
    sample = y.groupby(y).head(300).index
    model = clearwood.CARTClassifier(prune="none", priors={"bad": (y == "bad").mean()}, pos_label="bad")
    unconstrained_mean = model.fit(X.loc[sample], y[sample]).predict_proba(X)[:, 0].mean()
    probabilities = model.set_params(monotonic_cst=monotonic_cst).fit(X.loc[sample], y[sample]).predict_proba(X)[:, 0]
    assert probabilities.mean() == pytest.approx(unconstrained_mean, rel=0.2)
    for column, direction in monotonic_cst.items():
        assert (model.predict_proba(X.assign(**{column: X[column] + 0.2 * direction}))[:, 0] >= probabilities).all()


@pytest.mark.parametrize("rules", [False, True])
def test_boosted_model_reaches_min_sensitivity_with_a_positive_threshold(rules):
    model = clearwood.C50Classifier(trials=5, rules=rules, min_sensitivity=0.9).fit(*make_loans(1500))
    X, y = make_loans(5000, seed=1)
    is_flagged = model.predict(X) == "bad"
    assert is_flagged[y == "bad"].mean() > 0.85
    assert is_flagged[y == "good"].mean() < 0.7


def test_rules_that_flag_nearly_every_row_are_a_warning():
    X = pd.DataFrame({"x": [0] * 20 + [1] * 380})
    with pytest.warns(clearwood.DataWarning, match="Nearly every row"):
        clearwood.C50Classifier(rules=True, min_sensitivity=0.9).fit(X, [1] * 20 + [0, 0, 0, 1] * 95)


def test_small_node_is_completed_by_its_parent():
    X, y = [["a"]] * 3 + [["b"]] * 17, ["bad"] * 10 + ["good"] * 10
    model = clearwood.ID3Classifier(priors={"bad": 0.1}).fit(X, y)
    # A good row weighs as much as 9 bad ones, so the 3 bad rows of "a" are a third of one.
    expected = [1 / 3 + 2 / 3 * 0.1, 7 / (7 + 9 * 10)]
    for estimator in (model, model.refit(X, y)):
        assert estimator.predict_proba([["a"], ["b"]])[:, 0] == pytest.approx(expected)


def test_printed_class_of_a_voting_rule_follows_the_priors_and_the_threshold():
    X, y = make_loans(600, intercept=0)
    estimator = clearwood.C50Classifier(rules=True, priors={"bad": 0.02})
    assert "then status = bad" not in estimator.fit(X, y).to_text()
    assert "then status = bad" in estimator.set_params(threshold=0.02).fit(X, y).to_text()


def test_class_of_a_voting_rule_follows_the_threshold_of_min_sensitivity():
    model = clearwood.C50Classifier(rules=True, min_sensitivity=0.6).fit(*make_loans(1200))
    rules = model.to_rules()
    assert ((rules.prediction == "bad") == (rules.probability >= model.threshold_)).all()


def test_priors_undo_class_weights_and_omitted_classes_share_the_remainder():
    X, y = np.zeros((10, 1)), list("aaaaabbbbc")
    model = clearwood.CARTClassifier(priors={"a": 0.1}, class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.1, 0.72, 0.18]])


def test_edits_and_refit_keep_the_priors_and_never_raise_the_threshold():
    X, y = make_loans(800, intercept=0)
    model = clearwood.CARTClassifier(priors={"bad": 0.1}, min_sensitivity=0.7).fit(X, y)
    editor = model.edit(X, y)
    editor.prune_node(0)
    editor.grow_node(0)
    X_new, y_new = make_loans(600, seed=1)
    for changed, rows, labels in [(editor.to_estimator(), X, y), (model.refit(X_new, y_new), X_new, y_new)]:
        assert changed.threshold_ <= model.threshold_
        probabilities = changed.predict_proba(rows)[:, 0]
        population_weights = np.where(labels == "bad", 0.1 / (labels == "bad").sum(), 0.9 / (labels == "good").sum())
        assert probabilities @ population_weights == pytest.approx(0.1)
        np.testing.assert_array_equal(changed.predict(rows) == "bad", probabilities >= changed.threshold_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "threshold must be .* not 1.5"),
        ({"min_sensitivity": 90}, "min_sensitivity must be .* not 90"),
        ({"threshold": 0.2, "min_sensitivity": 0.9}, "threshold and min_sensitivity"),
        ({"threshold": 0.2, "costs": {("bad", "good"): 5}}, "threshold and costs"),
        ({"priors": "balanced"}, "priors must be"),
        ({"priors": {"bad": 5}}, "priors must be .*bad=5"),
        ({"priors": {"baad": 0.1}}, "priors: there is no class .baad"),
        ({"priors": {"bad": 0.1, "good": 0.5}}, "sums to 0.6"),
    ],
)
def test_invalid_options_are_rejected_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        clearwood.CARTClassifier(**options).fit(*make_loans(40))


def test_threshold_requires_two_classes():
    with pytest.raises(ValueError, match="threshold requires at least 2 classes"):
        clearwood.CARTClassifier(threshold=0.2).fit([[0], [1]], ["a", "a"])

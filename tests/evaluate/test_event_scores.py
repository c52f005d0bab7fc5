"""The metrics of the event class and their intervals, against scikit-learn, SciPy and statsmodels."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import KFold
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import clearwood

RATE_NAMES = ["sensitivity", "specificity", "ppv", "npv"]
Z = stats.norm.ppf(0.975)


def make_tied_dataset(seed, row_count=600, class_count=2):
    """Return inputs with many ties, and a target whose last class is the rarest."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(row_count, 3)).round(2), columns=["a", "b", "c"])
    return X, np.digitize(X["a"] + X["b"] / 2 + rng.normal(size=row_count), [-0.5, 1][3 - class_count :])


def make_weights(kind, row_count):
    return {"none": np.ones(row_count), "counts": 1.0 + np.arange(row_count) % 4}.get(
        kind, np.linspace(0.1, 3, row_count)
    )


def compute_rate_table(is_event, is_predicted, weights, is_relative):
    """Return the estimate and Wilson's limits of each rate."""
    rows = []
    for subset in (is_event, ~is_event, is_predicted, ~is_predicted):
        rate = np.average((is_event == is_predicted)[subset], weights=weights[subset])
        size = weights[subset].sum() ** 2 / (weights[subset] ** (2 if is_relative else 1)).sum()
        rows.append([rate, *proportion_confint(rate * size, size, method="wilson")])
    return np.array(rows)


def compute_delong_error(is_event, scores, weights):
    """Return DeLong's standard error from the matrix of all pairs. Each row is one observation."""
    pairs = (1 + np.sign(scores[is_event, None] - scores[~is_event])) / 2
    variance = 0
    for side, axis in [(is_event, 1), (~is_event, 0)]:
        placements = np.average(pairs, axis, weights[~side])
        shares = weights[side] / weights[side].sum()
        variance += np.sum(shares**2 * (placements - shares @ placements) ** 2) / (1 - np.sum(shares**2))
    return np.sqrt(variance)


@pytest.fixture
def get_printed_score(run_json):
    return lambda X, y, *flags: run_json("train", X.assign(y=y), *flags)["score"]


@pytest.mark.parametrize("weight_kind", ["none", "counts", "relative"])
@pytest.mark.parametrize(("class_count", "options"), [(2, {}), (2, {"threshold": 0.2}), (3, {"pos_label": 2})])
def test_event_metrics_and_intervals_match_references(class_count, options, weight_kind):
    model = clearwood.CARTClassifier(max_leaf_nodes=8, **options).fit(*make_tied_dataset(0, class_count=class_count))
    X, y = make_tied_dataset(1, class_count=class_count)
    weights = make_weights(weight_kind, len(y))
    evaluation = model.evaluate(X, y, weights)
    is_event, is_predicted = y == class_count - 1, model.predict(X) == class_count - 1
    probabilities = model.predict_proba(X)[:, -1]

    expected_rates = compute_rate_table(is_event, is_predicted, weights, weight_kind == "relative")
    np.testing.assert_allclose(evaluation.intervals.loc[RATE_NAMES], expected_rates)
    precision, recall, *_ = metrics.precision_recall_fscore_support(is_event, is_predicted, sample_weight=weights)
    assert [evaluation.scores[name] for name in RATE_NAMES] == pytest.approx([*recall[::-1], *precision[::-1]])

    auc = metrics.roc_auc_score(is_event, probabilities, sample_weight=weights)
    if weight_kind == "counts":
        rows = np.repeat(np.arange(len(y)), weights.astype(int))
        error = compute_delong_error(is_event[rows], probabilities[rows], np.ones(len(rows)))
    else:
        error = compute_delong_error(is_event, probabilities, weights)
    expected_auc = auc + Z * error * np.array([0, -1, 1])
    np.testing.assert_allclose(
        evaluation.intervals.loc[["auc", "gini_coefficient"]], [expected_auc, 2 * expected_auc - 1]
    )
    false_positive_rates, true_positive_rates, _ = metrics.roc_curve(is_event, probabilities, sample_weight=weights)
    assert evaluation.scores["ks"] == pytest.approx((true_positive_rates - false_positive_rates).max())


def test_auc_interval_agrees_with_the_bootstrap_under_relative_weights():
    model = clearwood.CARTClassifier(max_leaf_nodes=8).fit(*make_tied_dataset(0))
    X, y = make_tied_dataset(1)
    weights = np.random.default_rng(0).lognormal(0, 0.7, len(y))
    bootstrap = stats.bootstrap(
        (y, model.predict_proba(X)[:, 1], weights),
        lambda y, scores, weights: metrics.roc_auc_score(y, scores, sample_weight=weights),
        paired=True,
        n_resamples=200,
        method="percentile",
        rng=0,
    )
    auc = model.evaluate(X, y, weights).intervals.loc["auc"]
    assert (auc["high"] - auc["low"]) / (2 * Z) == pytest.approx(bootstrap.standard_error, rel=0.15)


def test_perfect_separation_does_not_give_a_zero_width_interval():
    X, y = pd.DataFrame({"x": range(30)}), np.arange(30) >= 20
    auc = clearwood.CARTClassifier().fit(X, y).evaluate(X, y).intervals.loc["auc"]
    assert auc.tolist() == pytest.approx([1, *proportion_confint(10, 10, method="wilson")])


def test_undefined_metrics_have_no_interval():
    X, y = pd.DataFrame({"x": np.zeros(30)}), np.arange(30) == 0
    evaluation = clearwood.CARTClassifier().fit(X, y).evaluate(X, y)
    assert evaluation.intervals.index.tolist() == ["sensitivity", "specificity", "npv"]
    assert np.isnan(evaluation.scores["ppv"])
    assert re.search(r"PPV.* undefined", str(evaluation))
    assert clearwood.CARTRegressor().fit(X, y * 1.5).evaluate(X, y * 1.5).intervals.empty


def test_multiclass_model_without_pos_label_keeps_the_mean_auc():
    X, y = make_tied_dataset(0, class_count=3)
    model = clearwood.CARTClassifier().fit(X, y)
    default_scores, event_scores = model.evaluate(X, y).scores, model.evaluate(X, y, positive=1).scores
    assert not {"gini_coefficient", "ks", *RATE_NAMES} & default_scores.keys()
    assert event_scores["auc"] == default_scores["auc"]
    assert event_scores["sensitivity"] == pytest.approx(metrics.recall_score(y == 1, model.predict(X) == 1))


def predict_out_of_fold(X, y, weights, folds, **options):
    """Return the held-out probabilities and classes, and the model of each fold."""
    probabilities, predictions, models = np.empty(len(y)), np.empty_like(y), []
    for train, test in folds:
        model = clearwood.C45Classifier(n_jobs=1, **options).fit(X.iloc[train], y[train], weights[train])
        probabilities[test], predictions[test] = model.predict_proba(X.iloc[test])[:, -1], model.predict(X.iloc[test])
        models.append(model)
    return probabilities, predictions, models


def widen_limits(estimate, limits, models, X, y, weights, name):
    """Add the variance of the metric `name` between `models` to the interval `limits`."""
    margin = Z * np.std([model.evaluate(X, y, weights).scores[name] for model in models], ddof=1)
    return np.clip(estimate + np.array([-1, 1]) * np.hypot(np.asarray(limits) - estimate, margin), 0, 1)


@pytest.mark.parametrize("weight_kind", ["none", "counts"])
@pytest.mark.parametrize(("class_count", "options"), [(2, {"threshold": 0.2}), (3, {"pos_label": 2})])
def test_cross_validated_metrics_match_refitted_folds(class_count, options, weight_kind):
    X, y = make_tied_dataset(0, class_count=class_count)
    weights, folds = make_weights(weight_kind, len(y)), list(KFold(4).split(X))
    options = options | {"min_samples_leaf": 20}
    scores = clearwood.compare(X, y, weights, learners=["c45"], cv=folds, score="auc", **options).table.loc["c45"]
    probabilities, predictions, models = predict_out_of_fold(X, y, weights, folds, **options)
    is_event = y == class_count - 1

    rate_table = compute_rate_table(is_event, predictions == class_count - 1, weights, False)
    for name, (rate, *limits) in zip(RATE_NAMES, rate_table, strict=True):
        expected = [rate, *widen_limits(rate, limits, models, X, y, weights, name)]
        assert [scores[name + suffix] for suffix in ("", "_low", "_high")] == pytest.approx(expected)
    aucs, fold_weights = [], []
    for _, test in folds:
        aucs.append(metrics.roc_auc_score(is_event[test], probabilities[test], sample_weight=weights[test]))
        fold_weights.append(1 / (1 / (weights[test] @ is_event[test]) + 1 / (weights[test] @ ~is_event[test])))
    assert scores["auc"] == pytest.approx(np.average(aucs, weights=fold_weights))
    assert scores["score"] == pytest.approx(np.mean(aucs))
    rows = np.repeat(np.arange(len(y)), weights.astype(int))
    pooled_error = compute_delong_error(is_event[rows], probabilities[rows], np.ones(len(rows)))
    limits = widen_limits(scores["auc"], scores["auc"] + Z * pooled_error, models, X, y, weights, "auc")
    assert scores["auc_high"] - scores["auc_low"] == pytest.approx(np.ptp(limits), rel=0.15)


def test_cross_validated_metrics_are_weighted_to_the_priors():
    X, y = make_tied_dataset(0)
    folds, options = list(KFold(4).split(X)), {"min_samples_leaf": 20, "priors": {1: 0.02}, "threshold": 0.03}
    scores = clearwood.compare(X, y, learners=["c45"], cv=folds, **options).table.loc["c45"]
    probabilities, predictions, models = predict_out_of_fold(X, y, np.ones(len(y)), folds, **options)
    weights = np.where(y == 1, 0.02 / y.mean(), 0.98 / (1 - y.mean()))
    expected = {
        "accuracy": metrics.accuracy_score(y, predictions, sample_weight=weights),
        "ppv": metrics.precision_score(y, predictions, sample_weight=weights),
        "brier": 2 * metrics.brier_score_loss(y, probabilities, sample_weight=weights),
    }
    (true_negatives, false_positives), (false_negatives, true_positives) = metrics.confusion_matrix(y, predictions)
    event_count, other_count = y.sum(), len(y) - y.sum()
    limits = {"sensitivity": proportion_confint(true_positives, event_count, method="wilson")}
    for name, prior_odds, counts in [
        ("ppv", 1 / 49, (true_positives, event_count, false_positives, other_count)),
        ("npv", 49, (true_negatives, other_count, false_negatives, event_count)),
    ]:
        odds = prior_odds * np.array(confint_proportions_2indep(*counts, method="log-adjusted", compare="ratio"))
        limits[name] = odds / (1 + odds)
    for name, row_limits in limits.items():
        low, high = widen_limits(scores[name], row_limits, models, X, y, weights, name)
        expected |= {f"{name}_low": low, f"{name}_high": high}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_intervals_count_a_group_of_equal_rows_once(get_printed_score):
    X, y = make_tied_dataset(0, 200)
    rows = np.repeat(np.arange(200), 4)
    flags = ["--group", "site", "--max-depth", 1, "--prune", "none"]
    single = get_printed_score(X.assign(site=range(200)), y, *flags)["model"]
    # Distinct values of `c` keep the rows of a group from being detected as copies.
    grouped = get_printed_score(X.iloc[rows].assign(c=np.arange(800) % 4, site=rows), y[rows], *flags)["model"]
    for name in ["auc", *RATE_NAMES]:
        single_width, grouped_width = (scores[f"{name}_high"] - scores[f"{name}_low"] for scores in (single, grouped))
        assert grouped_width == pytest.approx(single_width, rel=0.2)


def test_evaluate_notes_a_table_that_differs_from_the_priors(command, get_printed_score):
    X, y = make_tied_dataset(0)
    for prior, has_note in [(0.02, True), (0.25, False)]:
        get_printed_score(X, y, "--priors", f"1={prior}", "-o", "model.json")
        result = command("evaluate", "model.json", "table.csv")
        assert "not weighted to the priors" in result.stdout
        assert ("describe this table" in result.stderr) == has_note


def test_printed_event_metrics_match_new_rows(get_printed_score, tmp_path):
    test_sample = make_tied_dataset(1000, 5000)
    gaps = []
    for seed in range(30):
        flags = ["--min-sensitivity", 0.8, "--learner", "c45", "--min-samples-leaf", 20, "--cv", 5, "-o", "model.json"]
        printed = get_printed_score(*make_tied_dataset(seed, 400), *flags)["model"]
        actual = clearwood.load(tmp_path / "model.json").evaluate(*test_sample).scores
        gaps.append([printed[name] - actual[name] for name in ("auc", "ks", "sensitivity", "specificity")])
    assert np.abs(np.mean(gaps, axis=0)).max() < 0.05


@pytest.mark.parametrize("flags", [["--threshold", 0.1], ["--min-sensitivity", 0.9]])
def test_large_table_is_scored_at_the_threshold(get_printed_score, tmp_path, flags):
    score = get_printed_score(*make_tied_dataset(0, 8000), "--max-depth", 4, "-o", "model.json", *flags)
    actual = clearwood.load(tmp_path / "model.json").evaluate(*make_tied_dataset(1, 20_000)).scores
    assert (score["method"], score["positive"]) == ("pruning_folds", "1")
    assert score["model"]["sensitivity"] > 0.85
    assert score["model"]["sensitivity"] == pytest.approx(actual["sensitivity"], abs=0.04)


def test_train_prints_the_event_metrics_on_one_screen(command, get_printed_score):
    score = get_printed_score(*make_tied_dataset(0), "--max-leaf-nodes", 4)["model"]
    text = command("train", "table.csv", "-t", "y", "--max-leaf-nodes", 4).stdout
    assert re.search(rf"AUC +{score['auc']:.4f} +{score['auc_low']:.4f} to {score['auc_high']:.4f} +0.5000\n", text)
    assert re.search(rf"NPV +{score['npv']:.1%} +{score['npv_low']:.1%} to {score['npv_high']:.1%}", text)
    for label in ["event class: 1", "Gini", "KS", "log loss", "sensitivity", "specificity", "PPV", "0 best, 2 worst"]:
        assert label in text
    assert len(text.splitlines()) <= 32


def test_ks_of_a_reversed_ranking_is_zero():
    X, y = np.arange(20.0)[:, None], np.arange(20) < 8
    model = clearwood.CARTClassifier().fit(X, y)
    assert model.evaluate(X, y).scores["ks"] == 1
    scores = model.evaluate(X, ~y).scores
    assert (scores["auc"], scores["ks"]) == (0, 0)

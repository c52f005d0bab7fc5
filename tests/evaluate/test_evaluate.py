"""Every metric against scikit-learn's or SciPy's, with ties and weights."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import clearwood

WEIGHTS = {
    "none": lambda row_count: None,
    "counts": lambda row_count: np.arange(row_count) % 4,
    "relative": lambda row_count: np.linspace(0.1, 2, row_count),
}
CLASSIFIERS = {
    "cart": clearwood.CARTClassifier(max_leaf_nodes=8, costs={(1, 0): 2}),
    "c45": clearwood.C45Classifier(min_samples_leaf=20),
    "list": clearwood.CARTClassifier(rules=True),
    "vote": clearwood.C50Classifier(rules=True),
    "boosted": clearwood.C50Classifier(trials=3),
}


def make_dataset(seed, class_count=0, row_count=800):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=row_count), "b": rng.choice(list("pqrs"), row_count)})
    y = (5 + X["a"] + (X["b"] < "r") + rng.normal(size=row_count)).to_numpy()
    X.loc[rng.random(row_count) < 0.1, "a"] = np.nan
    return X, np.digitize(y, [6, 7][: class_count - 1]) if class_count else y


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classification_metrics_match_scikit_learn(name, class_count, weights):
    model = CLASSIFIERS[name].fit(*make_dataset(0, class_count))
    X, y = make_dataset(1, class_count)
    weight_kwargs = {"sample_weight": WEIGHTS[weights](len(y))}
    evaluation = model.evaluate(X, y, **weight_kwargs)
    predictions, proba = model.predict(X), model.predict_proba(X)
    aucs = [metrics.roc_auc_score(y == label, proba[:, label], **weight_kwargs) for label in range(class_count)]
    expected = {
        "accuracy": metrics.accuracy_score(y, predictions, **weight_kwargs),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predictions, **weight_kwargs),
        "log_loss": metrics.log_loss(y, proba, **weight_kwargs),
        "brier": sum(
            metrics.brier_score_loss(y == label, proba[:, label], **weight_kwargs) for label in range(class_count)
        ),
        "auc": aucs[1] if class_count == 2 else metrics.roc_auc_score(y, proba, multi_class="ovr", **weight_kwargs),
    }
    if class_count == 2:
        fpr, tpr, _ = metrics.roc_curve(y, proba[:, 1], **weight_kwargs)
        expected |= {"gini_coefficient": 2 * aucs[1] - 1, "ks": (tpr - fpr).max()}
    if class_count == 2 and weights == "none":
        ks_test = stats.ks_2samp(proba[y == 0, 1], proba[y == 1, 1], alternative="greater", method="asymp")
        assert evaluation.scores["ks"] == pytest.approx(ks_test.statistic)
    assert {name: evaluation.scores[name] for name in expected} == pytest.approx(expected, rel=1e-9)
    by_class = metrics.precision_recall_fscore_support(y, predictions, zero_division=np.nan, **weight_kwargs)[:3]
    np.testing.assert_allclose(evaluation.by_class[["precision", "recall", "f1", "auc"]].T, [*by_class, aucs])
    confusion = metrics.confusion_matrix(y, predictions, **weight_kwargs)
    np.testing.assert_allclose(evaluation.confusion / evaluation.confusion.sum().sum(), confusion / confusion.sum())
    assert evaluation.gains[["cumulative_share", "cumulative_gain"]].iloc[-1].tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("weights", WEIGHTS)
def test_regression_metrics_match_scikit_learn(weights):
    model = clearwood.CARTRegressor().fit(*make_dataset(0))
    X, y = make_dataset(1)
    weight_kwargs = {"sample_weight": WEIGHTS[weights](len(y))}
    scores = model.evaluate(X, y, **weight_kwargs).scores
    functions = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    for name, function in functions.items():
        assert scores[name] == pytest.approx(function(y, model.predict(X), **weight_kwargs), rel=1e-9)


@pytest.mark.parametrize("class_count", [0, 2])
def test_gains_table_matches_group_by_leaf(class_count):
    training, (X, y) = make_dataset(0, class_count), make_dataset(1, class_count)
    model = (clearwood.CARTClassifier if class_count else clearwood.CARTRegressor)(max_leaf_nodes=6).fit(*training)
    evaluation = model.evaluate(X, y)
    gains = evaluation.gains
    test_stats, training_stats = (
        pd.Series(targets).groupby(model.apply(table)).agg(["size", "sum", "mean", "sem"]).loc[gains.index]
        for table, targets in [(X, y), training]
    )
    if class_count:
        tests = [
            stats.binomtest(event_count, size)
            for event_count, size in zip(test_stats["sum"], test_stats["size"], strict=True)
        ]
        low, high = np.transpose([test.proportion_ci(method="wilson") for test in tests])
    else:
        low, high = stats.t.interval(0.95, test_stats["size"] - 1, test_stats["mean"], test_stats["sem"])
    expected = {
        "rows": test_stats["size"],
        "rate": test_stats["mean"],
        "low": low,
        "high": high,
        "lift": test_stats["mean"] / y.mean(),
        "cumulative_share": test_stats["size"].cumsum() / len(y),
        "cumulative_gain": test_stats["sum"].cumsum() / y.sum(),
        "training_rows": training_stats["size"],
        "training_rate": training_stats["mean"],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(gains[name], values, atol=1e-12, err_msg=name)
    assert gains["training_rate"].is_monotonic_decreasing
    psi = stats.entropy(test_stats["size"], training_stats["size"]) + stats.entropy(
        training_stats["size"], test_stats["size"]
    )
    assert evaluation.scores["psi"] == pytest.approx(psi)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_training_data_has_zero_psi(name):
    X, y = make_dataset(0, 2)
    evaluation = CLASSIFIERS[name].fit(X, y).evaluate(X, y)
    np.testing.assert_allclose(evaluation.gains["rows"], evaluation.gains["training_rows"])
    assert evaluation.scores["psi"] == pytest.approx(0, abs=1e-9)


def test_overlapping_rules_count_each_row_once_in_cumulative_gains():
    X = pd.DataFrame({name: np.arange(400) >> bit & 1 for bit, name in enumerate("ab")})
    model = clearwood.C50Classifier(rules=True).fit(X, X["a"] | X["b"])
    gains = model.evaluate(X[:40], (X["a"] | X["b"])[:40], positive=1).gains
    assert gains["rows"].tolist()[:2] == [20, 20]
    assert gains["cumulative_share"].tolist()[:2] == [0.5, 0.75]


def test_unseen_class_counts_as_misclassified():
    model = clearwood.CARTClassifier().fit(*make_dataset(0, 2))
    X, y = make_dataset(1, 3)
    with pytest.warns(clearwood.DataWarning, match="Counted as misclassified"):
        assert model.evaluate(X, y).scores["accuracy"] == pytest.approx(model.score(X, y))


def test_single_class_has_no_auc_and_empty_leaf_has_no_event_rate():
    X, y = make_dataset(0, 2)
    evaluation = clearwood.CARTClassifier().fit(X, y).evaluate(X[:1], y[:1])
    assert "auc" not in evaluation.scores
    assert evaluation.gains["rate"].notna().sum() == 1
    assert np.isfinite(evaluation.scores["psi"])


def test_evaluate_command_matches_python_and_validates_input(command, write, tmp_path):
    data = write(["=x,y,w", *(f"{i % 10},{int(i % 10 > 6 or i % 17 == 0)},{i % 3}" for i in range(200))])
    command("train", data, "-t", "y", "--ignore", "w", "-o", "model.json")
    scores = json.loads(command("evaluate", "model.json", data, "--weight", "w", "--positive", "0", "--json").stdout)
    table = pd.read_csv(tmp_path / data)
    expected = clearwood.load(tmp_path / "model.json").evaluate(table, table["y"], table["w"], positive=0)
    assert {name: scores[name] for name in expected.scores} == expected.scores
    assert command("evaluate", "model.json", data, "--weight", "w", "--positive", "0").stdout == repr(expected)
    gains = pd.read_csv(io.StringIO(command("evaluate", "model.json", data, "--csv").stdout))
    assert gains["rows"].sum() == 200
    assert gains["conditions"].str.startswith("'=x").all()
    assert 'no target column "y"' in command("evaluate", "model.json", write(["=x", 1], "new.csv"), status=1).stderr
    assert "no class" in command("evaluate", "model.json", data, "--positive", "2", status=1).stderr


@pytest.mark.parametrize("class_count", [0, 2])
@pytest.mark.parametrize("scale", [1, 1000])
def test_gains_intervals_use_the_effective_size_of_relative_and_survey_weights(class_count, scale):
    estimator = (clearwood.CARTClassifier if class_count else clearwood.CARTRegressor)(max_leaf_nodes=6)
    model = estimator.fit(*make_dataset(0, class_count))
    X, y = make_dataset(1, class_count)
    weights = np.random.default_rng(0).integers(100, 3001, len(y)) / 1000
    gains = model.evaluate(X, y, (weights * scale).round(3)).gains
    for leaf, (rate, low, high) in gains[["rate", "low", "high"]].iterrows():
        leaf_weights, targets = weights[model.apply(X) == leaf], y[model.apply(X) == leaf]
        size = leaf_weights.sum() ** 2 / (leaf_weights**2).sum()
        if class_count:
            expected = proportion_confint(rate * size, size, method="wilson")
        else:
            variance = np.average((targets - rate) ** 2, weights=leaf_weights)
            expected = stats.t.interval(0.95, size - 1, rate, np.sqrt(variance / (size - 1)))
        assert (low, high) == pytest.approx(expected)


def test_training_rows_get_a_note(command, tmp_path):
    for seed in range(2):
        X, y = make_dataset(seed, 2)
        X.assign(y=y, weight=np.arange(len(y)) + 100).to_csv(tmp_path / f"{seed}.csv", index=False)
    command("train", "0.csv", "-t", "y", "--weight", "weight", "--cv", 0, "-o", "model.json")
    for seed in range(2):
        notes = command("evaluate", "model.json", f"{seed}.csv", "--weight", "weight").stderr
        assert ("training rows" in notes) == (seed == 0)


def test_evaluation_uses_the_weight_column_of_training(command, tmp_path):
    x, noise = np.random.default_rng(0).random((2, 500))
    frame = pd.DataFrame({"x": x, "y": np.where(x > noise, "yes", "no"), "w": np.where(x > noise, 5, 1)})
    frame.to_csv(tmp_path / "data.csv", index=False)
    frame.drop(columns="w").to_csv(tmp_path / "unweighted.csv", index=False)
    command("train", "data.csv", "--target", "y", "--weight", "w", "--max-depth", 2, "-o", "model.json")
    for name in ("evaluate", "report"):
        default, weighted, unweighted = (
            command(name, "model.json", "data.csv", *flags).stdout
            for flags in ([], ["--weight", "w"], ["--weight", ""])
        )
        absent = command(name, "model.json", "unweighted.csv")
        assert default == weighted != unweighted == absent.stdout
        assert "which the table lacks" in absent.stderr
    assert "--weight-kind" not in command("evaluate", "model.json", "data.csv").stderr
    model = clearwood.load(tmp_path / "model.json")
    assert model.evaluate(frame, frame.y).scores == model.evaluate(frame, frame.y, frame.w).scores

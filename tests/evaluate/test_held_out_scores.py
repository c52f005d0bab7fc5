"""The printed score estimates the saved model's score on new rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.metrics import log_loss, roc_auc_score

import clearwood


def make_event_table(rng, row_count, get_event_rate, column_count=5):
    table = pd.DataFrame(rng.random((row_count, column_count)).round(4)).add_prefix("x")
    return table.assign(y=np.where(rng.random(row_count) < get_event_rate(table), "yes", "no"))


def get_rare_event_rate(table):
    return np.where((table.x0 > 0.8) & (table.x1 > 0.75), 0.2, np.where(table.x2 > 0.85, 0.1, 0.004))


def get_weak_signal_rate(table):
    return np.where(table.x0 > 0.5, 0.7, 0.3)


@pytest.mark.parametrize("flags", [[], ["--prune", "validation"]])
def test_weak_signal_score_matches_new_rows(run_json, tmp_path, flags):
    rng = np.random.default_rng(0)
    test_sample = make_event_table(rng, 5000, get_weak_signal_rate)
    gaps = []
    for _ in range(60):
        score = run_json("train", make_event_table(rng, 100, get_weak_signal_rate), "-o", "model.json", *flags)["score"]
        assert score["method"] == "cross_validation"
        predictions = clearwood.load(tmp_path / "model.json").predict(test_sample.drop(columns="y"))
        gaps.append(score["model"]["accuracy"] - np.mean(predictions == test_sample.y))
    assert abs(np.mean(gaps)) < 0.02


def test_single_leaf_scores_at_chance_on_random_labels(run_json):
    rng = np.random.default_rng(0)
    event_counts = np.arange(38, 63)
    accuracies = []
    for event_count in event_counts:
        labels = np.where(rng.permutation(100) < event_count, "yes", "no")
        score = run_json("train", pd.DataFrame({"x": 0, "y": labels}))["score"]
        assert score["model"]["accuracy"] <= score["guessing"]["accuracy"] == max(event_count, 100 - event_count) / 100
        assert score["model"]["auc"] == pytest.approx(0.5)
        accuracies.append(score["model"]["accuracy"])
    assert np.average(accuracies, weights=binom.pmf(event_counts, 100, 0.5)) == pytest.approx(0.5, abs=0.02)


def test_equal_classes_stay_stratified(run_json):
    score = run_json("train", pd.DataFrame({"x": 0, "y": 50 * ["a", "b", "c"]}))["score"]
    assert score["guessing"]["accuracy"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("row_count", "is_shuffled", "is_stratified"), [(60, False, True), (60, True, False), (200, True, True)]
)
def test_two_equal_classes_are_stratified_unless_chance_explains_them(run_json, row_count, is_shuffled, is_stratified):
    table = pd.DataFrame({"x": 0, "y": np.repeat(["a", "b"], row_count // 2)})
    score = run_json("train", table.sample(frac=1, random_state=0) if is_shuffled else table)["score"]
    assert (score["model"]["accuracy"] == pytest.approx(0.5)) == is_stratified


@pytest.mark.parametrize("learner", ["cart", "lookahead"])
def test_folds_are_pruned_if_the_saved_model_is(run_json, learner):
    table, flags = make_event_table(np.random.default_rng(0), 52, lambda table: 0.5), ["--learner", learner]
    assert run_json("train", table, *flags)["score"] == run_json("train", table, *flags, "--prune", "cv")["score"]


@pytest.mark.parametrize(
    ("flags", "method"),
    [([], "pruning_folds"), (["--rules"], "pruning_folds"), (["--prune", "validation"], "pruning_rows")],
)
def test_large_table_is_scored_on_the_pruning_holdout(run_json, tmp_path, flags, method):
    rng = np.random.default_rng(0)
    table, test_sample = (
        make_event_table(rng, 12_000, get_weak_signal_rate),
        make_event_table(rng, 20_000, get_weak_signal_rate),
    )
    score = run_json("train", table, "--max-depth", 4, "-o", "model.json", *flags)["score"]
    probabilities = clearwood.load(tmp_path / "model.json").predict_proba(test_sample.drop(columns="y"))[:, 1]
    auc = roc_auc_score(test_sample.y, probabilities)
    expected = {
        "auc": auc,
        "gini_coefficient": 2 * auc - 1,
        "ks": 0.4,
        "log_loss": log_loss(test_sample.y, probabilities),
    }
    assert score["method"] == method
    assert {name: score["model"][name] for name in expected} == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("row_count", [1000, 8000])
def test_rule_set_is_scored_instead_of_its_tree(run_json, row_count):
    # Each row matches one voting rule, which predicts with probability 1. The tree's Brier score is 2 · 0.3 · 0.7.
    table = make_event_table(np.random.default_rng(0), row_count, get_weak_signal_rate)
    score = run_json("train", table, "--max-depth", 1, "--rules", "--rule-kind", "vote")["score"]
    assert score["model"]["brier"] == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize("name", ["CARTClassifier", "CHAIDClassifier"])
def test_rules_retain_rare_event_segments(name):
    rng = np.random.default_rng(0)
    table, test_sample = (
        make_event_table(rng, 10_000, get_rare_event_rate),
        make_event_table(rng, 30_000, get_rare_event_rate),
    )
    tree, rules = (
        getattr(clearwood, name)(rules=rules, n_jobs=1).fit(table.drop(columns="y"), table.y) for rules in (False, True)
    )
    tree_auc, rules_auc = (
        roc_auc_score(test_sample.y, model.predict_proba(test_sample.drop(columns="y"))[:, 1])
        for model in (tree, rules)
    )
    assert rules_auc > max(tree_auc - 0.01, 0.75)
    assert rules.n_leaves_ < tree.n_leaves_


@pytest.mark.parametrize(("flags", "metric"), [([], "brier"), (["--class-weight", "balanced"], "auc")])
def test_compare_ranks_a_rare_event_by_its_probabilities(run_json, flags, metric):
    table = make_event_table(np.random.default_rng(0), 2000, lambda table: np.where(table.x0 > 0.9, 0.25, 0.028), 3)
    comparison = run_json("compare", table, "--cv", 5, *flags)
    (chosen,) = [result for result in comparison["learners"] if result["chosen"]]
    assert comparison["score"] == metric
    assert chosen["leaves"] > 1
    assert chosen["auc"] > 0.65
    assert any("Ranked by" in note for note in comparison["notes"])


@pytest.mark.parametrize("metric", ["accuracy", "auc", "gini_coefficient", "ks", "log_loss"])
def test_compare_ranks_by_the_requested_metric(run_json, metric):
    table = make_event_table(np.random.default_rng(0), 500, lambda table: np.where(table.x0 > 0.7, 0.3, 0.02), 2)
    comparison = run_json("compare", table, "--cv", 3, "--learners", "c45,chaid", "--score", metric)
    scores = [result["score"] for result in comparison["learners"]]
    assert comparison["score"] == metric
    assert scores == sorted(scores, reverse=metric != "log_loss")
    assert scores == pytest.approx([result[metric] for result in comparison["learners"]], abs=0.03)


def test_compare_rejects_an_undefined_metric(command, write):
    data = write(["x,y", *(f"{row},{'abc'[row % 3]}" for row in range(9))])
    assert "multiclass" in command("compare", data, "-t", "y", "--score", "ks", status=1).stderr
    assert "undefined in all 9" in command("compare", data, "-t", "y", "--score", "auc", status=1).stderr


@pytest.mark.parametrize("name", ["train", "compare"])
def test_outer_and_inner_folds_follow_groups(run_json, name):
    rng = np.random.default_rng(0)
    table = make_event_table(rng, 100, lambda table: 0.5).reset_index(names="site").loc[np.repeat(range(100), 4)]
    table.iloc[:, 1:-1] += rng.normal(0, 0.001, (400, 5))
    result = run_json(name, table, "--group", "site", *(["--learners", "cart"] if name == "compare" else []))
    scores = result["learners"][0] if name == "compare" else result["score"]["model"] | {"leaves": result["leaves"]}
    assert scores["accuracy"] < 0.65
    assert scores["leaves"] < 10


def test_compare_follows_the_time_column(run_json):
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(300, 2)).cumsum(0)
    table = pd.DataFrame({"day": range(300), "x": walks[:, 0], "y": walks[:, 1]}).sample(frac=1, random_state=0)
    random_r2, blocked_r2 = (
        run_json("compare", table, "--learners", "cart", "--cv", 5, *flags)["learners"][0]["r2"]
        for flags in (["--time-column", "none"], ["--time-column", "day"])
    )
    assert blocked_r2 < random_r2 - 0.2

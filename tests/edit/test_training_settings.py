"""Edits and `refit` keep the weights, the folds and the minimum sensitivity of training."""

import json

import numpy as np
import pandas as pd
import pytest
from edit.loans import make_loans

import clearwood


@pytest.mark.parametrize(("flag", "column"), [("--group", "patient"), ("--time-column", "visit")])
def test_growth_prunes_on_the_folds_of_training(command, tmp_path, flag, column):
    """The target is random, but constant for a patient. `x` identifies the patient, whose visits are consecutive."""
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 8)
    table = pd.DataFrame({"patient": patients, "visit": range(480), "y": rng.choice(["a", "b"], 60)[patients]})
    table["x"] = rng.random(60)[patients] + rng.normal(0, 1e-5, 480)
    table.to_csv(tmp_path / "data.csv", index=False)
    table[["x", "y"]].to_csv(tmp_path / "inputs.csv", index=False)
    train_arguments = ["train", "data.csv", "-t", "y", "--features", "x"]
    command("train", "inputs.csv", "-t", "y", "-o", "random.json")
    command(*train_arguments, flag, column, "-o", "model.json")

    def run_and_read_nodes(*arguments):
        return json.loads(command(*arguments, "-o", "-").stdout)["members"][0]["nodes"]

    expected = run_and_read_nodes(*train_arguments, flag, column)
    grow_flags = ["--node", 0, "--grow"]
    assert run_and_read_nodes("edit", "model.json", "data.csv", *grow_flags) == expected
    assert run_and_read_nodes("edit", "random.json", "data.csv", *grow_flags, flag, column) == expected
    assert len(run_and_read_nodes("edit", "random.json", "data.csv", *grow_flags)) > 5 * len(expected)
    assert f'"{column}"' in command("edit", "model.json", "inputs.csv", *grow_flags, status=2).stderr
    command(*train_arguments, flag, column, "--prune", "none", "-o", "unpruned.json")
    assert len(run_and_read_nodes("edit", "unpruned.json", "inputs.csv", "--node", 0, "--prune")) == 1


@pytest.mark.parametrize("learner", ["chaid", "m5"])
@pytest.mark.parametrize(("flag", "column"), [("--group", "patient"), ("--time-column", "visit")])
def test_refit_uses_the_effective_sample_size_of_training(command, tmp_path, learner, flag, column):
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(80), 6)
    table = pd.DataFrame(rng.normal(size=(80, 4))[patients] + rng.normal(0, 0.1, (480, 4)), columns=list("abcy"))
    table["y"] += 3 * (table["a"] > 0) + 0.15 * table["b"]
    table.to_csv(tmp_path / "inputs.csv", index=False)
    table.assign(patient=patients, visit=range(480)).to_csv(tmp_path / "data.csv", index=False)
    options = ["--learner", learner, "--features", "a,b,c", flag, column, "--cv", 0]
    command("train", "data.csv", "-t", "y", *options, "-o", "model.json")
    with_column, without_column = (command("refit", "model.json", path) for path in ("data.csv", "inputs.csv"))
    assert with_column.stdout != without_column.stdout
    if learner == "chaid":
        assert with_column.stdout == command("show", "model.json").stdout
    model = clearwood.load(tmp_path / "model.json")
    if flag == "--group":
        assert model.refit(table[list("abc")], table["y"], groups=patients).to_text() == with_column.stdout
    assert "independent" not in with_column.stderr
    assert "independent" in without_column.stderr


@pytest.mark.parametrize("arguments", [["refit"], ["edit", "--node", 0, "--prune"]], ids=["refit", "edit"])
def test_weight_column_of_training_applies_if_present(command, write, arguments):
    command("train", write(["x,y,w", "1,a,3", "2,b,4"]), "-t", "y", "--weight", "w", "-o", "model.json")
    for data_path, expected_weight in [("data.csv", 7), (write(["x,y", "1,a", "2,b"], "unweighted.csv"), 2)]:
        result = command(*arguments, "model.json", data_path, "-o", "-")
        assert json.loads(result.stdout)["members"][0]["nodes"][0]["weight"] == expected_weight
        assert ("every row has weight 1" in result.stderr) == (expected_weight == 2)


def test_weight_column_of_training_applies_if_x_has_it():
    table = pd.DataFrame({"x": [0, 0, 1, 1], "y": list("abab"), "count": [70, 5, 10, 60]})
    model = clearwood.CARTClassifier().fit(table[["x"]], table["y"], table["count"])
    for updated in (model.refit(table, table["y"]), model.edit(table, table["y"]).to_estimator()):
        assert updated.tree_.weighted_n_node_samples.tolist() == [145, 75, 70]


def test_threshold_is_lowered_to_reach_min_sensitivity():
    X, status, _, _ = make_loans(0, 1000)
    model = clearwood.CARTClassifier(max_depth=3, prune="none", pos_label="default", min_sensitivity=0.7).fit(X, status)
    is_event = status == "default"
    is_kept = ~is_event | (X.index % 8 == 0)
    assert model.refit(X, status).threshold_ == model.refit(X[~is_event], status[~is_event]).threshold_
    assert model.refit(X, status).threshold_ == model.threshold_
    for changed_model, rows in [
        (model.refit(X[is_kept], status[is_kept]), X[is_kept & is_event]),
        (model.edit(X, status).split_node(0, "opened").to_estimator(), X[is_event]),
    ]:
        assert changed_model.threshold_ < model.threshold_
        assert (changed_model.predict(rows) == "default").mean() >= 0.7

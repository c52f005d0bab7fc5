"""`--group` and `--time-column`."""

import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def patients_path(tmp_path):
    """The target is random, but constant for a patient, and `x` identifies the patient."""
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.repeat(np.arange(60), 8))
    x = rng.random(60)[patients] + rng.normal(0, 1e-5, len(patients))
    table = pd.DataFrame({"patient": patients, "x": x, "y": rng.choice(["a", "b"], 60)[patients]})
    table.to_csv(tmp_path / "patients.csv", index=False)
    table[["x", "y"]].to_csv(tmp_path / "new.csv", index=False)
    return "patients.csv"


@pytest.mark.parametrize("flags", [[], ["--learner", "c45"], ["--ignore", "patient"]])
def test_train_scores_on_unseen_groups(command, patients_path, flags):
    arguments = [patients_path, "-t", "y", "--group", "patient", *flags, "--json", "-o", "model.json"]
    summary = json.loads(command("train", *arguments).stdout)
    assert [column["name"] for column in summary["columns"]] == ["x"]
    assert summary["score"]["model"]["accuracy"] < 0.7
    command("predict", "model.json", "new.csv")


def test_validation_table_needs_no_group_column(command, patients_path):
    result = command("train", patients_path, "-t", "y", "--group", "patient", "--validation", "new.csv", "--json")
    summary = json.loads(result.stdout)
    assert [column["name"] for column in summary["columns"]] == ["x"]
    assert sum(step["chosen"] for step in summary["pruning"]) == 1


def test_compare_scores_on_unseen_groups(command, patients_path):
    flags = ["--group", "patient", "--learners", "cart,c45", "--score", "accuracy", "--json", "-o", "model.json"]
    comparison = json.loads(command("compare", patients_path, "-t", "y", *flags).stdout)
    assert max(learner["score"] for learner in comparison["learners"]) < 0.7
    assert "patient" not in command("show", "model.json", "--importance").stdout


@pytest.mark.parametrize("name", ["train", "compare"])
@pytest.mark.parametrize("flag", ["--group", "--time-column"])
def test_unknown_column_is_rejected(command, patients_path, name, flag):
    assert '"visit"' in command(name, patients_path, "-t", "y", flag, "visit", status=1).stderr


@pytest.mark.parametrize("learner", ["cart", "m5"])
def test_time_column_changes_the_score_and_is_saved(command, tmp_path, learner):
    rng = np.random.default_rng(1)
    walks = pd.DataFrame({"x": rng.normal(size=400).cumsum(), "2024": range(400), "y": rng.normal(size=400).cumsum()})
    walks.sample(frac=1, random_state=0).to_csv(tmp_path / "walks.csv", index=False)

    def get_rmse(*flags):
        result = command("train", "walks.csv", "-t", "y", "--learner", learner, *flags, "--json", "-o", "model.json")
        return json.loads(result.stdout)["score"]["model"]["rmse"]

    assert 1.4 * get_rmse() < get_rmse("--time-column", "2024")
    assert json.loads((tmp_path / "model.json").read_text())["training_columns"] == {"time": "2024"}


def test_report_resamples_the_groups_of_training(command, patients_path):
    command("train", patients_path, "-t", "y", "--group", "patient", "-o", "model.json")
    report = command("report", "model.json", "--sample", f"train={patients_path}", "--n-resamples", 2).stdout
    assert "2 bootstrap resamples of the 60 groups" in report
    command("report", "model.json", "new.csv")


def test_ignored_column_may_be_the_weight_but_not_the_target_or_time(command, write):
    write(["x,w,y", *(f"{index},{1 + index % 3},{'ab'[index > 30]}" for index in range(60))])
    arguments = ["train", "data.csv", "-t", "y", "--weight", "w"]
    assert command(*arguments, "--ignore", "w").stdout == command(*arguments).stdout
    assert '--target requires column "y"' in command(*arguments, "--ignore", "y", status=2).stderr
    assert "--features" in command(*arguments, "--time-column", "x", "--ignore", "x", status=2).stderr


@pytest.mark.parametrize("flags", [["--ignore", "patient,visit_date"], ["--features", "x"]])
def test_excluded_key_of_a_pipe_groups_the_folds(command, tmp_path, patients_path, flags):
    """The ambiguous dates cause no error and no note."""
    text = pd.read_csv(tmp_path / patients_path).assign(visit_date="01/02/2024").to_csv(index=False)
    result = command("train", "-", "-t", "y", *flags, "--json", input=text)
    assert "480 rows and 2 columns" in result.stderr
    assert result.stderr.count("visit_date") == flags.count("--ignore")
    expected = command("train", patients_path, "-t", "y", "--group", "patient", "--json")
    assert json.loads(result.stdout)["score"] == json.loads(expected.stdout)["score"]


def test_excluded_date_is_no_hint_for_an_ambiguous_input(command, write):
    write(["order_date,shipped,y", "31/01/2024,01/02/2024,a", "30/01/2024,03/02/2024,b"])
    assert "ambiguous date" in command("train", "data.csv", "-t", "y", "--ignore", "order_date", status=1).stderr


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx"])
def test_unreadable_excluded_key_of_a_typed_file_is_no_error(python_command, tmp_path, patients_path, name):
    table = pd.read_csv(tmp_path / patients_path)
    if name.endswith(".xlsx"):
        table.assign(row_id="=ROW()").to_excel(tmp_path / name, index=False, engine="openpyxl")
    else:
        table.assign(row_id=[[1]] * len(table)).to_parquet(tmp_path / name)
    assert '"patient" share a fold' in python_command("train", name, "-t", "y", "--features", "x").stderr


def test_time_column_that_is_no_input_is_read_from_a_pipe(command, tmp_path, patients_path):
    table = pd.read_csv(tmp_path / patients_path).assign(day=pd.date_range("2024-01-01", periods=480))
    text = table.to_csv(index=False)
    command("train", "-", "-t", "y", "--features", "x", "--time-column", "day", "-o", "model.json", input=text)
    assert "consecutive rows" in command("stability", "model.json", "-", "--n-resamples", 2, input=text).stdout

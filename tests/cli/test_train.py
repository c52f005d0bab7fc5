"""The `train` command."""

import re

import pytest


@pytest.fixture
def penguins_path(examples):
    return examples / "penguins.csv"


def test_prints_task_tree_score_and_baseline(command, penguins_path):
    output = command("train", penguins_path, "--target", "species").stdout
    assert output.startswith('CART classification of "species", from 344 rows and 7 columns\n')
    assert "flipper_length_mm" in output
    assert "10-fold cross-validation" in output
    assert "baseline (majority class): Adelie" in output
    assert "44.2%" in output


def test_json_has_schema_score_and_pruning_path(run_json, penguins_path):
    summary = run_json(
        "train", penguins_path, "--target", "species", "--ordinal", "year=2007,2008,2009", "--ignore", "sex,island"
    )
    assert (summary["task"], summary["rows"]) == ("classification", 344)
    assert [column["kind"] for column in summary["columns"]] == 4 * ["numeric"] + ["ordinal"]
    assert summary["score"]["method"] == "cross_validation"
    assert summary["score"]["model"]["accuracy"] > 0.9
    assert summary["score"]["guessing"]["accuracy"] == pytest.approx(152 / 344)
    assert [step["leaves"] for step in summary["pruning"] if step["chosen"]] == [summary["leaves"]]


def test_pruning_folds_score_equals_held_out_loss_of_chosen_subtree(run_json, write):
    data = write(["x,z,y", *(f"{row},{row % 7},{row % 7 + row * row % 101 / 50}" for row in range(16_000))])
    summary = run_json("train", data, "--target", "y", "--max-depth", 4)
    (chosen,) = [step for step in summary["pruning"] if step["chosen"]]
    assert summary["score"]["model"]["rmse"] ** 2 == pytest.approx(chosen["held_out_loss"])


def test_score_is_cross_validated_without_pruning(run_json, write):
    noise_data = write(["x,y", *(f"{row},{'ab'[row * row % 101 % 2]}" for row in range(100))])
    score = run_json("train", noise_data, "--target", "y", "--prune", "none")["score"]
    assert score["method"] == "cross_validation"
    assert score["model"]["accuracy"] < 0.7


def test_leave_one_out_scores_match_closed_form(run_json, write):
    # Each held-out row is predicted by the mean of the other two: 4, 3.5 and 1.5.
    data = write(["x,y", "0,1", "0,2", "0,6"])
    score = run_json("train", data, "--target", "y")["score"]
    assert score["model"] == pytest.approx({"rmse": 10.5**0.5, "mae": 3, "r2": 1 - 31.5 / 14})
    assert score["guessing"] == pytest.approx({"rmse": (14 / 3) ** 0.5, "mae": 2, "r2": 0})


def test_cv_0_skips_scoring_but_not_pruning(run_json, penguins_path):
    assert run_json("train", penguins_path, "--target", "species", "--cv", 0, "--prune", "none")["score"] is None
    summary = run_json("train", penguins_path, "--target", "species")
    assert run_json("train", penguins_path, "--target", "species", "--cv", 0) == summary | {"score": None}


@pytest.mark.parametrize(
    ("values", "flags", "task", "classes"),
    [
        ("10,2,10", [], "classification", ["2", "10"]),
        ("1,2,4", [], "regression", []),
        ("1,2,2", ["--task", "regression"], "regression", []),
        ("10,2,3", ["--task", "classification"], "classification", ["2", "3", "10"]),
        ("true,false,true", [], "classification", ["false", "true"]),
    ],
)
def test_task_is_inferred_from_target(run_json, write, values, flags, task, classes):
    summary = run_json("train", write(["x,y", *(f"1,{value}" for value in values.split(","))]), "--target", "y", *flags)
    assert (summary["task"], summary["classes"]) == (task, classes)


def test_identifier_column_is_dropped_from_10_rows(command, run_json, write):
    def get_input_names(row_count, *flags):
        data = write(["id,x,n,y", *(f"u{row},{row % 3},50,{'ab'[row % 2]}" for row in range(row_count))])
        return [column["name"] for column in run_json("train", data, "--target", "y", *flags)["columns"]]

    assert get_input_names(9) == ["id", "x", "n"]
    assert get_input_names(20, "--keep-ids") == ["id", "x", "n"]
    assert get_input_names(20, "--weight", "n") == ["id", "x"]  # Each level of `id` has a weight of 50 rows.
    assert get_input_names(10) == ["x", "n"]
    assert "--keep-ids" in command("train", "data.csv", "--target", "y").stderr


def test_identifier_as_only_input_gives_single_leaf(run_json, write):
    data = write(["id,y", *(f"u{row},{'ab'[row % 2]}" for row in range(60))])
    assert run_json("train", data, "--target", "y")["leaves"] == 1


def test_relative_weights_are_scale_invariant(command, write):
    def train_model(scale):
        data = write(["x,y,w", *(f"{row},{'ab'[row > 3]},{scale * (1 + row % 2)!r}" for row in range(8))])
        return command("train", data, "--target", "y", "--weight", "w", "--min-samples-leaf", 2, "-o", "-").stdout

    assert train_model(1 / 12) == train_model(2**-900) == train_model(0.5)
    assert '"cuts": [3]' in train_model(1 / 12)


def test_class_weights_and_costs_are_keyed_by_class_name(command, write):
    data = write(["x,y", *3 * ['0,"box, small"'], "0,bag: 2"])

    def predict_first_row(*flags):
        command("train", data, "--target", "y", "-o", "model.json", *flags)
        return command("predict", "model.json", data, "--proba").stdout.splitlines()[1]

    assert predict_first_row() == '"box, small",0.25,0.75'
    assert predict_first_row("--class-weight", "balanced") == "bag: 2,0.5,0.5"
    assert predict_first_row("--class-weight", "box, small=1,bag: 2=9") == "bag: 2,0.75,0.25"
    assert predict_first_row("--costs", r"bag\: 2:box, small=4") == "bag: 2,0.25,0.75"


def test_validation_table_selects_tree_size(run_json, write):
    rows = [(row, "ab"[row >= 30]) for row in range(60)]
    data = write(["x,y", *(f"{x},{y}" for x, y in rows)])
    consistent = write(["y,x", *(f"{y},{x}" for x, y in rows), "c,1"], "consistent.csv")
    reversed_labels = write(["y,x", *(f"{y},{59 - x}" for x, y in rows)], "reversed.csv")
    summary = run_json("train", data, "--target", "y", "--validation", consistent)
    assert (summary["leaves"], summary["score"]["method"]) == (2, "cross_validation")
    assert summary["score"]["model"]["accuracy"] > 0.95
    assert any("unseen in training" in note for note in summary["notes"])
    assert run_json("train", data, "--target", "y", "--validation", reversed_labels)["leaves"] == 1


def test_large_tree_is_truncated_without_all_flag(command, penguins_path):
    arguments = ["train", penguins_path, "--target", "body_mass_g", "--prune", "none", "--cv", 0]
    truncated_output, full_output = command(*arguments).stdout, command(*arguments, "--all").stdout
    assert "--all" in truncated_output
    assert len(truncated_output) < len(full_output) / 2


def test_importance_and_pruning_table_flags_print_their_tables(command, penguins_path):
    output = command("train", penguins_path, "--target", "species", "--importance", "--pruning-table").stdout
    assert output.count("<- chosen") == 1
    assert "Importance" in output


def test_each_printed_ccp_alpha_selects_the_tree_of_its_row(command, run_json, penguins_path):
    arguments = ["train", penguins_path, "--target", "sex"]
    rows = re.findall(r"(?m)^ +(\d+) +([\d.]+) +[\d.]+ +[\d.]+", command(*arguments, "--pruning-table").stdout)
    assert len(rows) > 5
    for leaf_count, alpha in rows:
        summary = run_json(*arguments, "--cv", 0, "--ccp-alpha", alpha)
        assert summary["leaves"] == int(leaf_count)


@pytest.mark.parametrize(
    ("lines", "flags", "status", "message"),
    [
        (["x,y"], [], 1, "no rows"),
        (["x,y", "1,"], [], 1, "missing in every row"),
        (["x,y", "1,a"], ["--task", "regression"], 1, 'column "y" is categorical'),
        (["x,y", "1,2031-01-02"], [], 1, "has type date"),
        (["x,y", "1,1", "2,2", "3,1e300"], [], 1, "row 3"),
        (["w,y", "1,a", "-1,b"], ["--weight", "w"], 1, 'row 2 of weight column "w" is -1'),
        (["w,y", "1,a", ",b"], ["--weight", "w"], 1, 'row 2 of weight column "w" is missing'),
        (["w,y", "1,a", "NA,b"], ["--weight", "w"], 1, 'row 2 of weight column "w" is missing'),
        (["x,y", *(f"0,{row}" for row in range(1500))], ["--task", "classification"], 1, "regression"),
        (["x,y", "1,yes"], ["--class-weight", "yess=2"], 1, 'did you mean "yes"'),
        (["x,y", "1,a"], ["--max-depth", "-1"], 2, "--max-depth must be an integer, at least 0"),
        (["x,y", "1,a"], ["--max-depth", "99999999999"], 2, "--max-depth must be at most 2147483647"),
        (["x,y", "1,a"], ["--max-dept", "1"], 2, 'did you mean "--max-depth"'),
        (["x,y", "1,a"], ["--depth", "1"], 2, 'did you mean "--max-depth"'),
        (["x,y", "1,a"], ["--learner", "forest"], 2, "cart"),
        (["x,y", "1,a"], ["--trials", "3"], 2, "set --learner to c50 or m5"),
        (["x,y", "1,a"], ["--learner", "c45", "--missing", "branch"], 2, "must be fractional for C4.5"),
        (["x,y", "1,a"], ["--learner", "m5"], 1, "a classifier such as --learner cart"),
        (["x,y", "1,a"], ["--cv", "1"], 2, "at least 2"),
        (["x,y", "1,a"], ["--costs", "a=2"], 2, "two classes"),
        (["x,y", "1,1", "2,2", "3,4"], ["--criterion", "gini"], 2, "applies only to classification"),
        (["x,y", "1,a"], ["--weight", "y"], 2, "both"),
        (["x,y", "1,a"], ["-o", "absent/model.json"], 1, "cannot write"),
    ],
)
def test_data_errors_exit_with_1_and_usage_errors_with_2(command, write, lines, flags, status, message):
    result = command("train", write(lines), "--target", "y", *flags, status=status)
    assert message in result.stderr
    assert result.stdout == ""

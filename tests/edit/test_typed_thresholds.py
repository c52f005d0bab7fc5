"""A threshold is printed and exported with the operator that was typed, and may be typed as in the training file."""

import json

import numpy as np
import pandas as pd
import pytest

import clearwood

pytestmark = pytest.mark.filterwarnings("ignore::clearwood.DataWarning")


def make_editor(X):
    y = np.arange(len(X)) % 2
    return clearwood.CARTClassifier(max_depth=0, n_jobs=1).fit(X, y).edit(X, y)


def get_conditions(editor):
    return list(editor.to_estimator().to_rules().conditions)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("age >= 65", ["age < 65", "age ≥ 65"]),
        ("age < 0", ["age < 0", "age ≥ 0"]),
        ("age ≥ -0.1", ["age < -0.1", "age ≥ -0.1"]),
        ("age <= 65", ["age ≤ 65", "age > 65"]),
        ("18 ≤ age < 65.3", ["age < 18", "18 ≤ age < 65.3", "age ≥ 65.3"]),
    ],
)
def test_condition_is_printed_with_its_operator(condition, expected):
    editor = make_editor(pd.DataFrame({"age": np.arange(-20, 200) / 2}))
    assert get_conditions(editor.split_node(0, condition)) == expected


def test_moved_threshold_keeps_its_operator():
    editor = make_editor(pd.DataFrame({"age": np.arange(200) / 2}))
    assert get_conditions(editor.split_node(0, "age >= 65").set_threshold(0, 70)) == ["age < 70", "age ≥ 70"]


def test_date_before_midnight_is_below_a_strict_threshold():
    X = pd.DataFrame({"day": pd.to_datetime(["2031-02-27 23:59:59.5", "2031-02-28 00:00:00.0"])})
    editor = make_editor(X).split_node(0, "day >= 2031-02-28")
    assert get_conditions(editor) == ["day < 2031-02-28", "day ≥ 2031-02-28"]
    assert list(editor.to_estimator().apply(X)) == [1, 2]


@pytest.mark.parametrize(
    ("cells", "typed", "printed"),
    [
        (["5%", "95%"], "50%", "50"),
        (["950", "2,000.5"], "1,000", "1000"),
        (["$950", "$2,000"], "$1,200", "1200"),
        (["950", "2000"], "$1,200", "1200"),
        (["1.5", "(9.5)"], "(3.5)", "-3.5"),
        (["0.5 kg", "9.5 kg"], "1500 g", "1.5"),
        (["0,5", "2.000,5"], "1.200", "1200"),
        (["0,5", "2.000,5"], "1,25", "1.25"),
        (["0,5", "2.000,5"], "1.255", "1.255"),
        (["13/01/2031", "13/05/2031"], "01/02/2031", "2031-02-01"),
        (["01/13/2031", "05/13/2031"], "02/01/2031", "2031-02-01"),
    ],
)
def test_threshold_in_the_format_of_the_file(command, tmp_path, cells, typed, printed):
    (tmp_path / "data.csv").write_text(f"x;y\n{cells[0]};a\n{cells[1]};b\n")
    command(
        "train", "data.csv", "--target", "y", "--header", *["--numeric", "x"] * ("kg" in cells[0]), "-o", "model.json"
    )
    for edit in (["--threshold", typed], ["--split", f"x <= {typed}"]):
        result = command("edit", "model.json", "data.csv", "--node", 0, *edit, "-o", "edited.json")
        assert f"x ≤ {printed} " in result.stdout
        edited_text = (tmp_path / "edited.json").read_text()
        (line,) = json.loads(edited_text)["edits"]
        assert command("edit", "model.json", "data.csv", "--edits", "-", "-o", "-", input=line).stdout == edited_text


@pytest.mark.parametrize(("typed", "message"), [("50%", "has the unit"), ("1,5", "a number"), ("inf", "a number")])
def test_threshold_of_uncertain_value_is_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        make_editor(pd.DataFrame({"rate": np.arange(100.0)})).split_node(0, f"rate <= {typed}")


@pytest.mark.parametrize("operator", ["<=", "<"])
@pytest.mark.parametrize("threshold", [-0.7, -0.1, 0.1, 0.5, 0.7, 65.1])
def test_float32_value_on_a_threshold_takes_the_typed_branch(operator, threshold):
    X = pd.DataFrame({"x": [-100, threshold, 0.3, 100]})
    X_float32, condition = X.astype(np.float32), f"x {operator} {threshold}"
    expected = list(np.where(X.eval(condition), 1, 2))
    for editor in (
        make_editor(X_float32).split_node(0, condition),
        make_editor(X_float32).split_node(0, f"x {operator} 1").set_threshold(0, threshold),
    ):
        assert list(editor.to_estimator().apply(X_float32)) == list(editor.to_estimator().apply(X)) == expected
    node = clearwood.splits(X_float32, list("abcd"), where=[condition])
    assert node.entropy == pytest.approx(np.log2(expected.count(1)))


def test_reversed_condition_is_refused_with_the_valid_forms():
    with pytest.raises(ValueError, match="invalid condition"):
        make_editor(pd.DataFrame({"age": np.arange(100.0)})).split_node(0, "50 > age > 30")

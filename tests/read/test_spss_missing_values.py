"""A model applies the user-defined missing values of its SPSS training file to tables of other formats."""

import pickle

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import clearwood


def fit_spss_file(tmp_path, values, is_missing, **metadata):
    """Returns a regression tree that predicts 1 only for a missing value of `x`."""
    pyreadstat.write_sav(pd.DataFrame({"x": values * 4, "y": is_missing * 4}), tmp_path / "data.sav", **metadata)
    table = clearwood.read(tmp_path / "data.sav")
    return clearwood.CARTRegressor(prune="none").fit(table[["x"]], table["y"])


def assert_predicts(command, tmp_path, model, values, expected):
    table = pd.DataFrame({"x": values})
    assert pickle.loads(pickle.dumps(model)).predict(table).tolist() == expected
    assert [model.predict(table[row : row + 1])[0] for row in table.index] == expected
    model.save(tmp_path / "model.json")
    output = command("predict", "model.json", "-", "--header", input=table.to_csv(index=False)).stdout
    assert list(map(int, output.split()[1:])) == expected


@pytest.mark.parametrize(
    ("low", "high", "code", "expected"),
    [
        (97, 99, "97 thru 99", [0, 0, 1, 1, 0]),
        (-np.inf, 99, "lo thru 99", [1, 1, 1, 1, 0]),
        (97, np.inf, "97 thru hi", [0, 0, 1, 1, 1]),
    ],
)
def test_range_applies_to_values_that_training_lacked(command, tmp_path, low, high, code, expected):
    values = [50.0, 98.0, 150.0]
    is_missing = [float(low <= value <= high) for value in values]
    model = fit_spss_file(tmp_path, values, is_missing, missing_ranges={"x": [{"lo": low, "hi": high}]})
    assert code in model.to_text()
    assert_predicts(command, tmp_path, model, [-5, 96.5, 97, 99, 99.5], expected)


def test_codes_and_labels_of_missing_levels_apply(command, tmp_path):
    """The missing code 0 is also the label of a valid value."""
    model = fit_spss_file(
        tmp_path,
        [1.0, 2.0, 0.0, 97.0],
        [0, 0, 1, 1],
        missing_ranges={"x": [{"lo": 97, "hi": 99}, 0]},
        variable_value_labels={"x": {1: "0", 2: "some", 99: "refused"}},
        variable_measure={"x": "nominal"},
    )
    assert_predicts(command, tmp_path, model, ["0", "some", "97", "99", "refused"], [0, 0, 1, 1, 1])


def test_declared_range_applies_to_labelled_values(tmp_path):
    labels = {"x": {1: "yes", 2: "no", 8: "unsure", 9: "refused"}}
    pyreadstat.write_sav(pd.DataFrame({"x": [1.0, 2, 8, 9]}), tmp_path / "data.sav", variable_value_labels=labels)
    column = clearwood.read(tmp_path / "data.sav", na_values={"x": ["8 thru 9"]})["x"]
    assert column.isna().tolist() == [False, False, True, True]

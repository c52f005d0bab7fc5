"""The spelling of options in messages, and the conversion of notes to warnings."""

import warnings
from types import SimpleNamespace

import pandas as pd
import pytest

from clearwood import CARTClassifier, DataWarning, _core
from clearwood._warnings import emit_warnings


def make_table_with_identifier(identifier_name):
    return pd.DataFrame({identifier_name: [f"u{row}" for row in range(40)], "x": [0, 1] * 20, "y": ["a", "b"] * 20})


def test_command_error_spells_option_as_flag(command, write):
    error = command("train", write(["x,y", "1,a"]), "--target", "y", "--min-samples-leaf", -1, status=2).stderr
    assert "--min-samples-leaf must be" in error
    assert "min_samples_leaf" not in error


def test_python_error_spells_option_as_parameter():
    with pytest.raises(ValueError, match=r"^min_samples_leaf must be") as error:
        CARTClassifier(min_samples_leaf=-1).fit([[1]], ["a"])
    assert "--" not in str(error.value)


@pytest.mark.parametrize("column_name", ["min_samples_leaf", "--min-samples-leaf", "keep_ids", "--keep-ids"])
def test_column_named_like_an_option_is_not_respelled(command, tmp_path, column_name):
    """The note on a dropped identifier contains both the column's name and the option `keep_ids`."""
    table = make_table_with_identifier(column_name)
    table.to_csv(tmp_path / "data.csv", index=False)
    command_notes = " ".join(command("train", "data.csv", "--target", "y").stderr.split())
    assert f'column "{column_name}"' in command_notes
    assert "Set --keep-ids " in command_notes

    with pytest.warns(DataWarning, match=f'column "{column_name}".*Set keep_ids '):
        CARTClassifier().fit(table.drop(columns="y"), table["y"])


def test_fit_records_every_note_and_warns_only_for_warning_severity():
    table = make_table_with_identifier("id")
    with pytest.warns(DataWarning) as caught_warnings:
        estimator = CARTClassifier().fit(table.drop(columns="y"), table["y"], sample_weight=[0.25, 0.5] * 20)
    (identifier_note,) = [note for note in estimator.notes_ if '"id"' in note]
    assert any("weights" in note for note in estimator.notes_)
    assert [str(warning.message) for warning in caught_warnings] == [identifier_note]
    assert caught_warnings[0].filename == __file__


@pytest.mark.parametrize("message", ['Dropped column "id".', "The tree is a single leaf."])
@pytest.mark.parametrize(("severity", "expected"), [(_core.Severity.info, []), (_core.Severity.warning, [DataWarning])])
def test_data_warning_depends_on_severity_not_on_message(message, severity, expected):
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always")
        emit_warnings([SimpleNamespace(severity=severity, message=message)])
    assert [warning.category for warning in caught_warnings] == expected


def test_error_for_a_series_or_a_dict_says_how_to_convert_it():
    X = pd.DataFrame({"dose": [1.5, 2.5, 3.5, 4.5], "site": list("abab")})
    model = CARTClassifier().fit(X, list("xxyy"))
    series, record = X.iloc[3], X.iloc[3].to_dict()
    for row, advice, table in [
        (series, r"X\.to_frame\(\)\.T", series.to_frame().T),
        (record, r"pd\.DataFrame\(\[X\]\)", pd.DataFrame([record])),
    ]:
        with pytest.raises(ValueError, match=advice):
            model.predict(row)
        assert model.predict(table).tolist() == ["y"]

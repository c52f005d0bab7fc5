"""SPSS, Stata and SAS files. pyreadstat cannot write SAS files, so those in `sas/` were written by ReadStat 1.1.8."""

import datetime
import io
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

import clearwood

SAS_PATH = Path(__file__).parent / "sas/visits.sas7bdat"
GRADE_LABELS = {1: "low", 2: "medium", 3: "high", 4: "top", 9: "refused"}
REGION_LABELS = {1: "south", 2: "north", 3: "east", 4: "unused"}


def make_survey(row_count, seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(row_count) + 2.0**52,
            "region": generator.choice([1.0, 2.0, 3.0], row_count),
            "grade": generator.choice([1.0, 2.0, 3.0, 9.0], row_count),
            "income": np.where(generator.random(row_count) < 0.2, -999, generator.normal(50, 10, row_count)),
            "joined": [
                datetime.date(2020, 1, 1) + datetime.timedelta(int(n)) for n in generator.integers(0, 900, row_count)
            ],
        }
    )
    score = (
        (frame.region == 2) * 1 + (frame.grade == 3) + (frame.income > 50) + (frame.joined > datetime.date(2021, 3, 1))
    )
    return frame.assign(y=(score >= 2) * 1.0)


def write_survey(path, frame, **overrides):
    metadata = {
        "variable_value_labels": {"region": REGION_LABELS, "grade": GRADE_LABELS, "y": {0: "no", 1: "yes"}},
        "variable_measure": {"region": "nominal", "grade": "ordinal", "income": "scale", "y": "nominal"},
        "missing_ranges": {"grade": [9], "income": [-999]},
    }
    pyreadstat.write_sav(frame, path, **(metadata | overrides))
    return path


@pytest.fixture
def survey_path(tmp_path):
    return write_survey(tmp_path / "survey.sav", make_survey(400, 0))


def list_values(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize("compress", [False, True])
def test_spss_metadata_gives_kinds_levels_and_missing_values(tmp_path, compress):
    source = make_survey(100, 0)
    table = clearwood.read(write_survey(tmp_path / "no_extension", source, compress=compress))
    assert table.region.dtype == pd.CategoricalDtype(["south", "north", "east"])
    assert table.grade.dtype == pd.CategoricalDtype(["low", "medium", "high", "top"], ordered=True)
    assert list_values(table.grade) == [None if code == 9 else GRADE_LABELS[code] for code in source.grade]
    np.testing.assert_array_equal(table.income, source.income.replace(-999, np.nan))
    np.testing.assert_array_equal(table.id, source.id)
    assert table.joined.dt.date.tolist() == source.joined.tolist()


def test_spss_ranges_strings_and_unlabeled_codes(tmp_path):
    source = pd.DataFrame(
        {
            "range": [1.234, 97, 99, 100],
            "rank": [10.0, 9, 2, np.nan],
            "text": ["m", "f", "x", ""],
            "zip": ["007", "1.5", "007", "NA"],
            "scale": [1.0, 2, 1, 2],
            "time": [datetime.time(1, 0, 30)] * 4,
            "moment": pd.to_datetime(["1950-02-03 04:05:06.5"] * 4),
        }
    )
    pyreadstat.write_sav(
        source,
        tmp_path / "data.sav",
        missing_ranges={"range": [{"lo": 97, "hi": 99}], "text": ["x"]},
        variable_measure={"rank": "ordinal", "zip": "nominal", "scale": "scale", "moment": "nominal"},
        variable_value_labels={"text": {"m": "male", "f": "female"}, "scale": {1: "one"}},
    )
    with pytest.warns(clearwood.DataWarning, match='"scale" as numeric, without its value labels, such as "one" for 1'):
        table = clearwood.read(tmp_path / "data.sav")
    assert list_values(table["range"]) == [1.234, None, None, 100]
    assert table["rank"].dtype == pd.CategoricalDtype(["2", "9", "10"], ordered=True)
    assert list_values(table.text) == ["male", "female", None, None]
    assert table.zip.tolist() == source.zip.tolist()
    assert (table.scale.tolist(), table.time[0], table.moment[0]) == ([1, 2, 1, 2], 3630, source.moment[0])


@pytest.mark.parametrize("version", [10, 15])
def test_stata_labels_and_tagged_missing_values(tmp_path, version):
    source = pd.DataFrame({"answer": [1, 2, "a", 1] * 4, "likert": [1, 2, 3, 4, 5, 6, 7, 7] * 2, "kids": range(16)})
    pyreadstat.write_dta(
        source,
        tmp_path / "data.dta",
        version=version,
        variable_value_labels={
            "answer": {1: "yes", 2: "no", "a": "refused"},
            "likert": {1: "never", 7: "always"},
            "kids": {0: "none"},
        },
        missing_user_values={"answer": ["a"]},
    )
    with pytest.warns(clearwood.DataWarning, match='"kids" as numeric'):
        table = clearwood.read(tmp_path / "data.dta")
    assert list_values(table.answer[:4]) == ["yes", "no", None, "yes"]
    assert table.likert.cat.categories.tolist() == ["never", "2", "3", "4", "5", "6", "always"]
    assert table.kids.tolist() == list(range(16))


def test_stata_dates_and_floats_equal_those_of_pandas(tmp_path):
    units = ["tc", "td", "tw", "tm", "tq", "th"]
    source = pd.DataFrame(dict.fromkeys(units, pd.to_datetime(["1955-11-30 10:11:12", "2024-12-31 00:00:00", None])))
    source["single"] = np.float32([0.1, 2.5, np.nan])
    source.to_stata(tmp_path / "data.dta", convert_dates={unit: unit for unit in units}, write_index=False)
    expected = pd.read_stata(tmp_path / "data.dta").astype(dict.fromkeys(units, "M8[us]"))
    assert_frame_equal(clearwood.read(tmp_path / "data.dta"), expected, check_exact=True)


def test_sas_file_takes_labels_from_its_catalog(tmp_path):
    table = clearwood.read(SAS_PATH)
    assert table.arm.tolist() == ["placebo", "drug", "placebo"]
    assert list_values(table.dose) == [0.1 + 0.2, 1.25, None]
    assert (table.visit[1], table.recorded[1]) == (pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-01 01:00:00.5"))
    assert list_values(table.site) == ["north", None, "south"]
    assert clearwood.read(shutil.copy(SAS_PATH, tmp_path)).arm.tolist() == [1, 2, 1]


def test_reader_options_override_the_file_metadata(survey_path, tmp_path):
    source = make_survey(400, 0)
    table = clearwood.read(survey_path, ignore=["id"], numeric=["grade"], decimal=",", na_values={"region": ["east"]})
    assert table.columns.tolist() == ["region", "grade", "income", "joined", "y"]
    np.testing.assert_array_equal(table.grade, source.grade.replace(9, np.nan))
    np.testing.assert_array_equal(table.income, source.income.replace(-999, np.nan))
    assert table.region.isna().equals(source.region == 3)
    assert clearwood.read(survey_path, na=[3]).region.equals(table.region)
    for levels in (["east", "north", "south"], ["3", "2", "1"]):
        assert (
            clearwood.read(survey_path, ordinal={"region": levels}).region.cat.codes.tolist()
            == (3 - source.region).tolist()
        )
    assert clearwood.read(survey_path, names=list("abcdef")).columns.tolist() == list("abcdef")
    for options, message in [
        ({"skip": 1}, "skip counts the lines"),
        ({"numeric": ["joined"]}, "has dates, not numbers"),
        ({"ordinal": {"region": ["north", "south"]}}, '"east" is not a declared level'),
        ({"ignore": ["regoin"]}, 'no column "regoin"'),
    ]:
        with pytest.raises(ValueError, match=message):
            clearwood.read(survey_path, **options)

    pyreadstat.write_sav(pd.DataFrame({"day": [20310226.0, np.nan], "code": [10.0, 9.0]}), tmp_path / "days.sav")
    table = clearwood.read(tmp_path / "days.sav", date_format="%Y%m%d", categorical=["code"])
    assert (list_values(table.day), table.code.tolist()) == ([pd.Timestamp("2031-02-26"), None], ["10", "9"])


def test_model_predicts_later_files_by_label(python_command, survey_path, tmp_path):
    python_command("train", survey_path, "--target", "y", "--ignore", "id", "--cv", "0", "-o", "model.json")
    model = clearwood.load(tmp_path / "model.json")
    source = make_survey(60, 1)
    expected = model.predict(clearwood.read(write_survey(tmp_path / "same.sav", source))).tolist()
    assert np.mean(np.array(expected) == source.y.map({0: "no", 1: "yes"})) > 0.9

    # Other codes for the same labels, and neither measurement levels nor a declaration of -999.
    labels = {"region": {10 - code: label for code, label in REGION_LABELS.items()}, "grade": GRADE_LABELS}
    recoded = source.assign(region=10 - source.region)
    write_survey(
        tmp_path / "later.sav",
        recoded,
        variable_value_labels=labels,
        variable_measure={},
        missing_ranges={"grade": [9]},
    )
    output = python_command("predict", "model.json", "later.sav", "--keep", "id,region").stdout
    predictions = pd.read_csv(io.StringIO(output))
    assert predictions.iloc[:, 2].tolist() == expected == model.predict(clearwood.read(tmp_path / "later.sav")).tolist()
    assert predictions.id.tolist() == source.id.tolist()
    assert predictions.region.tolist() == source.region.map(REGION_LABELS).tolist()


def test_model_of_codes_predicts_a_labeled_file(command, python_command, survey_path, tmp_path):
    make_survey(400, 0).to_csv(tmp_path / "codes.csv", index=False, float_format="%.17g")
    flags = ["--ignore", "id", "--categorical", "region", "--na-values", "grade=9", "--na", "-999", "--cv", "0"]
    command("train", "codes.csv", "--target", "y", *flags, "-o", "model.json")
    assert (
        python_command("predict", "model.json", survey_path).stdout
        == command("predict", "model.json", "codes.csv").stdout
    )


def test_native_command_names_the_format(command, survey_path, tmp_path):
    pd.DataFrame({"y": [1]}).to_stata(tmp_path / "stata.csv")
    for path, name in [(survey_path, "an SPSS"), ("stata.csv", "a Stata"), (SAS_PATH, "a SAS")]:
        error = command("train", path, "--target", "y", status=1).stderr
        assert f"is {name} file" in error and ".[statistics]" in error


def test_text_file_with_a_statistical_extension_is_text(write, tmp_path):
    assert clearwood.read(tmp_path / write(["a,b", "1,x"], "data.dta")).columns.tolist() == ["a", "b"]


def test_errors_name_the_file_or_the_extra(survey_path, monkeypatch):
    survey_path.write_bytes(survey_path.read_bytes()[:2000])
    with pytest.raises(ValueError, match=r"cannot read .*survey\.sav"):
        clearwood.read(survey_path)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ImportError, match=r"clearwood\[statistics]"):
        clearwood.read(survey_path)

"""Checks that Parquet files, workbooks and data frames give the results of the same table as CSV."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from sklearn.base import is_classifier

import clearwood

READER_OPTIONS = {
    "ignore": ["member"],
    "categorical": ["branch"],
    "numeric": ["income"],
    "ordinal": {"size": ["S", "M", "L"]},
    "na": ["unknown"],
    "na_values": {"income": [-999]},
    "date_format": "%Y%m%d",
    "decimal": ",",
}


def write_workbook(frame, path):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, frame.columns)
        for index, row in enumerate(frame.astype(object).to_numpy(), 1):
            sheet.write_row(index, 0, [None if pd.isna(value) else value for value in row])


def make_frame():
    rng = np.random.default_rng(0)
    row_count = 120
    frame = pd.DataFrame(
        {
            "dose": np.where(rng.random(row_count) < 0.1, np.nan, rng.integers(1000, 9999, row_count) / 1000),
            "income": rng.choice([-999, 10, 20, 30, 40], row_count),
            "branch": rng.choice([2, 10, 31], row_count),
            "size": rng.choice(["S", "M", "L"], row_count),
            "city": rng.choice(np.array(["Rome", "Oslo, N", "黏土", "unknown", None]), row_count),
            "member": rng.random(row_count) < 0.5,
            "opened": pd.Timestamp("2031-02-20") + pd.to_timedelta(rng.integers(0, 20, row_count), "D"),
            "closed": 20310301 + rng.integers(0, 28, row_count),
        }
    )
    signals = [frame["dose"] > 5, frame["income"] > 15, frame["size"] == "M", frame["closed"] > 20310315]
    frame["amount"] = (sum(signals) + rng.normal(0, 0.2, row_count)).round(4)
    frame["label"] = np.where(frame["amount"] > 1.6, "high", "low")
    return frame


@pytest.fixture(scope="module", params=[{}, READER_OPTIONS], ids=["defaults", "options"])
def tables(request, tmp_path_factory):
    """The same table from CSV, Parquet, a workbook and a data frame."""
    options, directory, frame = request.param, tmp_path_factory.mktemp("sources"), make_frame()
    csv_frame = frame.assign(member=frame["member"].map({False: "false", True: "true"}))
    csv_frame.to_csv(directory / "data.csv", index=False, sep=";", decimal=options.get("decimal", "."))
    frame.to_parquet(directory / "data.parquet")
    write_workbook(frame, directory / "data.xlsx")
    if options:
        frame = frame.drop(columns="member").assign(
            income=frame["income"].replace(-999, np.nan),
            branch=frame["branch"].astype(str).astype("category"),
            size=pd.Categorical(frame["size"], ["S", "M", "L"], ordered=True),
            city=frame["city"].mask(frame["city"] == "unknown"),
            closed=pd.to_datetime(frame["closed"].astype(str), format="%Y%m%d"),
        )
    return [*(clearwood.read(directory / f"data.{suffix}", **options) for suffix in ("csv", "parquet", "xlsx")), frame]


def test_every_format_gives_the_same_model_and_predictions(estimator_class, tables):
    target = "label" if is_classifier(estimator_class()) else "amount"
    inputs = [table.drop(columns=["label", "amount"]) for table in tables]
    models = [estimator_class().fit(X, table[target]) for X, table in zip(inputs, tables, strict=True)]
    expected = models[0].predict(inputs[0]).tolist()
    assert len(set(expected)) > 1
    for model in models:
        # A data frame has no missing-value codes, which the text lists after the model.
        assert models[0].to_text().startswith(model.to_text().rstrip())
        assert all(model.predict(X).tolist() == expected for X in inputs)
    assert len({model.to_text() for model in models[:3]}) == 1


def test_names_header_and_skip_apply_to_parquet(tmp_path):
    path = tmp_path / "data.parquet"
    pq.write_table(pa.table({"a": [1, 2], "b": [3, 4]}), path)
    assert clearwood.read(path, names=["x", "y"], ignore="x").to_dict("list") == {"y": [3, 4]}
    assert clearwood.read(path, header=False).columns.tolist() == ["column 1", "column 2"]
    with pytest.raises(ValueError, match="skip"):
        clearwood.read(path, skip=1)


def test_int96_timestamps_cover_all_years(tmp_path):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1), datetime.datetime(2031, 2, 3, 4, 5, 6)]
    pq.write_table(pa.table({"until": times}), tmp_path / "data.parquet", use_deprecated_int96_timestamps=True)
    assert clearwood.read(tmp_path / "data.parquet")["until"].tolist() == times


def test_periods_in_parquet_are_dates(tmp_path):
    periods = pd.PeriodIndex(["2024-03", None], freq="M")
    pd.DataFrame({"month": periods}, index=periods.asfreq("Q").rename("quarter")).to_parquet(tmp_path / "data.parquet")
    table = clearwood.read(tmp_path / "data.parquet")
    assert table.iloc[0].tolist() == [pd.Timestamp("2024-03-01"), pd.Timestamp("2024-01-01")]
    assert table.iloc[1].isna().all()


def test_partitioned_directory_is_one_table(tmp_path):
    names = [
        "year=9/zip=007/part-2.parquet",
        "year=9/zip=007/part-10.parquet",
        "year=10/zip=a%2Fb/000000_0",
        "year=__HIVE_DEFAULT_PARTITION__/zip=12/part.parquet",
        "_temporary/part.parquet",
    ]
    for index, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"x": [index]}), tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    expected = {"x": [0, 1, 2, 3], "year": [9, 9, 10, -1], "zip": ["007", "007", "a/b", "12"]}
    assert clearwood.read(tmp_path).fillna({"year": -1}).to_dict("list") == expected
    pq.write_table(pa.table({"z": [0]}), tmp_path / "year=9/zip=007/other.parquet")
    with pytest.raises(ValueError, match="column 'x' is in only one of"):
        clearwood.read(tmp_path)


@pytest.mark.parametrize("name", ["keys.parquet", "keys.xlsx"])
def test_keep_copies_keys_exactly(python_command, tmp_path, name):
    clearwood.CARTRegressor().fit(pd.DataFrame({"x": [0, 1]}), [5, 5]).save(tmp_path / "model.json")
    keys = {"007": "007", "NA": "NA", "-999": -999, "1.234": 1.234, "123456789012345": 123456789012345.0}
    keys |= {"2031-02-03": datetime.datetime(2031, 2, 3), "9007199254740993": "9007199254740993"}
    if name.endswith("xlsx"):
        write_workbook(pd.DataFrame([[0, *keys.values()]], columns=["x", *"abcdefg"]), tmp_path / name)
    else:
        keys |= {"9007199254740993": 2**53 + 1, "0.1": np.float32(0.1), "11:00:00": datetime.time(11)}
        keys |= {text: Decimal(text) for text in ("12345678901234567890.10", "0.00000001")}
        keys |= {"ff00": b"\xff\x00", str(uuid.UUID(int=7)): uuid.UUID(int=7)}
        columns = {letter: [value] for letter, value in zip("abcdefghijklm", keys.values(), strict=True)}
        pq.write_table(pa.table({"x": [0], **columns}), tmp_path / name)
    kept_names = ",".join("abcdefghijklm"[: len(keys)])
    output = python_command("predict", "model.json", name, "--keep", kept_names, "--na=-999").stdout
    assert output.splitlines()[1].split(",") == [*keys, "5"]

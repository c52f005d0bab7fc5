"""Missing-value codes in the Python, C, ONNX and PMML exports."""

import json
import math
import random
import runpy
import sqlite3
from contextlib import closing
from datetime import datetime

import pandas as pd
import pytest
from model.generated import (
    MODEL_CONFIGS,
    make_boundary_rows,
    make_field,
    make_model_document,
    make_random_model,
    run_predict,
)
from model.reference import are_close

import clearwood

# The values that denote a missing value in each column, and the saved codes. "B" is also a level of its column.
CODES = {
    "age": ([-999.0, 0.25], {"na_values": ["-999", "0.25"], "na_numbers": [-999, 0.25]}),
    "dose": ([math.inf, -math.inf], {"na_values": ["Inf", "-Inf"]}),
    "opened": ([datetime(1900, 1, 1)], {"na_values": ["1900-01-01"], "na_numbers": [-2208988800]}),
    "port": (["B", 'n/a "?"'], {"na_values": ["B", 'n/a "?"']}),
    "size": (["9", "9.0"], {"na_values": ["9"], "na_numbers": [9]}),
}


@pytest.mark.parametrize("consumer", ["python", "c", "onnxruntime", "jpmml"], indirect=True)
@pytest.mark.parametrize("config", ["surrogates", "voting rules", "equations"])
def test_missing_value_code_predicts_as_empty_cell(command, tmp_path, consumer, config):
    _, export_format, run = consumer
    model = make_random_model(7, plain=True, depth=3, **MODEL_CONFIGS[config])
    emptied_rows = [
        {name: None if value in CODES[name][0] else value for name, value in row.items()}
        for row in make_boundary_rows(model, 40, missing_rate=0.4)
    ]
    expected = run_predict(command, tmp_path, model, emptied_rows)
    choose = random.Random(0).choice
    rows = [
        {name: choose(CODES[name][0]) if value is None else value for name, value in row.items()}
        for row in emptied_rows
    ]
    inputs = [column | CODES[column["name"]][1] for column in model["inputs"]]
    (tmp_path / "model.json").write_text(json.dumps(model | {"version": 2, "inputs": inputs}))
    command("export", "model.json", "--to", export_format, "-o", "out")
    results = run(tmp_path / "out", model, rows)
    for row, expected_row, (prediction, probabilities, _) in zip(rows, expected, results, strict=True):
        assert are_close([prediction, *probabilities], [expected_row[0], *expected_row[1]], 1e-9), row


@pytest.mark.parametrize("consumer", ["sqlite", "duckdb", "python", "c", "onnxruntime", "jpmml"], indirect=True)
def test_value_in_missing_range_predicts_as_empty_cell(command, tmp_path, consumer):
    _, export_format, run = consumer
    ranges = {
        "age": [{"low": 970, "high": 990}, {"high": -900}, {"low": 975, "high": 980}],
        "dose": [{"low": 999.5}],
        "opened": [{"low": -2208988800, "high": -2208902400}],
    }
    codes = {"age": [970, 985.5, 990, -900, -1e9], "dose": [999.5, 1e9], "opened": [datetime(1900, 1, 1, 12)]}
    model = make_random_model(7, plain=True, depth=3, **MODEL_CONFIGS["surrogates"])
    rows = make_boundary_rows(model, 60, missing_rate=0.4)
    for row in rows:
        row.update({name: None for name in ("age", "dose") if abs(row[name] or 0) > 800})
    expected = run_predict(command, tmp_path, model, rows)
    choose = random.Random(0).choice
    for row in rows:
        row.update({name: choose(values) for name, values in codes.items() if row[name] is None})
    for column in model["inputs"]:
        if column["name"] in ranges:
            column |= {"na_values": ["a range"], "na_ranges": ranges[column["name"]]}
    (tmp_path / "model.json").write_text(json.dumps(model | {"version": 2}))
    flags = ["--keep", "id", "--leaf", "--proba"] if export_format == "sql" else []
    command("export", "model.json", "--to", export_format, "-o", "out", *flags)
    results = run(tmp_path / "out", model, rows)
    for row, expected_row, (prediction, probabilities, _) in zip(rows, expected, results, strict=True):
        assert are_close([prediction, *probabilities], [expected_row[0], *expected_row[1]], 1e-9), row


def test_python_export_matches_level_code_given_as_number(command, tmp_path):
    split = {"column": "zone", "levels": ["1", "2"], "missing": 1, "fallback": 0}
    nodes = [{"node": index, "weight": 1, "mean": index} for index in range(3)]
    nodes[0] |= {"first_child": 1, "split": split}
    model = make_model_document(
        [make_field("zone", "categorical", "1", "2") | {"na_values": ["9"]}], make_field("y"), [{"nodes": nodes}]
    )
    (tmp_path / "model.json").write_text(json.dumps(model | {"version": 2}))
    command("export", "model.json", "--to", "python", "-o", "model.py")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    assert [predict({"zone": zone}) for zone in ("9", 9, 9.0, 8.0)] == [2, 2, 2, 1]


@pytest.mark.parametrize(
    ("levels", "values", "expected"),
    [
        (["false", "true"], [False, 1, 0.0, "TRUE", 2], [1, 2, 1, 2, 3]),
        (["0", "1"], [False, True, "1.00", " 0 ", "01"], [1, 2, 2, 1, 3]),
        (["a", "\u00e9"], ["a\u00a0", "e\u0301", "A"], [1, 2, 3]),
        (["1", "true"], ["1", "true", "TRUE"], [1, 2, 3]),
        (["no", "yes"], ["f", "T", True, 0, "n"], [1, 2, 2, 1, 3]),
        (["00000", "02139"], [0, "2139", 2139.0, "002139"], [1, 2, 2, 3]),
        (["001", "02"], ["1", "2"], [3, 3]),
    ],
)
def test_python_export_matches_levels_as_predict_does(command, tmp_path, levels, values, expected):
    nodes = [{"node": index, "weight": 1, "mean": index} for index in range(4)]
    nodes[0] |= {"first_child": 1, "split": {"column": "x", "levels": levels, "arity": 3, "fallback": 2}}
    model = make_model_document([make_field("x", "categorical", *levels)], make_field("y"), [{"nodes": nodes}])
    rows = [{"x": value} for value in values]
    assert [result[0] for result in run_predict(command, tmp_path, model, rows)] == expected
    command("export", "model.json", "--to", "python", "-o", "model.py")
    assert list(map(runpy.run_path(str(tmp_path / "model.py"))["predict"], rows)) == expected


@pytest.mark.parametrize(("flags", "expected"), [([], "frequent"), (["--na", "NA"], "missing")])
def test_python_export_takes_marker_as_missing_only_if_declared(command, tmp_path, flags, expected):
    (tmp_path / "train.csv").write_text("x,y\n" + "a,frequent\n" * 30 + "b,rare\n" * 20 + "NA,missing\n" * 10)
    command("train", "train.csv", "--target", "y", "--prune", "none", "--missing", "branch", "-o", "model.json", *flags)
    command("export", "model.json", "-o", "model.py")
    predict = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    assert [predict({"x": value}) for value in ("NA", None)] == [expected, "missing"]


@pytest.mark.parametrize("codes", [["00501", "02139", "10001"], ["00", "01", "02"]])
def test_integers_match_codes_with_leading_zeros(codes):
    model = clearwood.CARTClassifier().fit(pd.DataFrame({"zip": codes}), ["a", "b", "c"])
    integers = pd.DataFrame({"zip": map(int, codes)})
    assert model.predict(integers).tolist() == ["a", "b", "c"]
    with closing(sqlite3.connect(":memory:")) as database:
        integers.to_sql("data", database)
        assert database.execute(model.export("sql", table="data")).fetchall() == [("a",), ("b",), ("c",)]

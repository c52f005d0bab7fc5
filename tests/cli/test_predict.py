"""The `predict` command."""

import csv
import io

import pytest


def parse_csv_output(result):
    return list(csv.reader(io.StringIO(result.stdout)))


@pytest.fixture
def model_path(command, write):
    data = write(["port,unused,y", "N,1,=1+1", "N,1,=1+1", 'S,1,"a, ""b"""'], "training.csv")
    command("train", data, "--target", "y", "-o", "model.json")
    return "model.json"


def test_output_has_kept_columns_prediction_probabilities_and_explanation(command, write, model_path):
    data = write(["id,PORT", "007,S"])
    header, row = parse_csv_output(command("predict", model_path, data, "--keep", "id", "--proba", "--why"))
    assert header == ["id", "prediction", "p_=1+1", 'p_a, "b"', "leaf", "conditions"]
    assert row[:4] == ["007", 'a, "b"', "0", "1"]
    assert "port" in row[5]


def test_spreadsheet_formulas_are_escaped_unless_raw(command, write, model_path):
    data = write(["id,port", "@x,N", "-1.5,N"])
    assert parse_csv_output(command("predict", model_path, data, "--keep", "id"))[1:] == [
        ["'@x", "'=1+1"],
        ["-1.5", "'=1+1"],
    ]
    assert parse_csv_output(command("predict", model_path, data, "--keep", "id", "--raw"))[1] == ["@x", "=1+1"]


def test_streaming_preserves_row_order_and_counts_unseen_levels(command, model_path):
    ports = ["NSW"[row * row % 7 % 3] for row in range(200_000)]
    text = "id,port\n" + "".join(f"{row},{port}\n" for row, port in enumerate(ports))
    result = command("predict", model_path, "-", "--keep", "id", "--raw", input=text)
    expected = [[str(row), 'a, "b"' if port == "S" else "=1+1"] for row, port in enumerate(ports)]
    assert parse_csv_output(result)[1:] == expected
    assert f'{ports.count("W"):,} rows have a level unseen in training, such as "W"' in result.stderr


def test_regression_predictions_have_full_precision(command, write):
    data = write(["x,y", "1,0.1234567890123", "2,-3e-20", "3,5"])
    command("train", data, "--target", "y", "-o", "model.json")
    assert [float(row[0]) for row in parse_csv_output(command("predict", "model.json", data))[1:]] == [
        0.1234567890123,
        -3e-20,
        5,
    ]
    error = command("predict", "model.json", data, "--proba", status=2).stderr
    assert "--proba requires a classification model" in error


def test_empty_input_prints_header_and_single_leaf_model_requires_no_columns(command, write, model_path):
    assert command("predict", model_path, write(["port"])).stdout == "prediction\n"
    command("train", write(["x,y", "1,a"]), "--target", "y", "-o", "leaf.json")
    assert command("predict", "leaf.json", write(["z", "1", "about 2"])).stdout == "prediction\na\na\n"


def test_parse_error_leaves_output_file_unchanged(command, write, model_path, tmp_path):
    write(["old"], "out.csv")
    data = write(["port,id", *300_000 * ["N,1"], "N,1,2,3", "N,1"])
    files_before = set(tmp_path.iterdir())
    command("predict", model_path, data, "-o", "out.csv", status=1)
    assert (tmp_path / "out.csv").read_text() == "old\n"
    assert set(tmp_path.iterdir()) == files_before


def test_missing_column_is_reported_and_stdout_is_empty(command, write, model_path):
    result = command("predict", model_path, write(["harbour", "N"]), status=1)
    assert '"port"' in result.stderr
    assert result.stdout == ""

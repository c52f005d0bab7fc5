"""An output's extension selects its format."""

import json
import sys
import zipfile

import pytest

import clearwood


@pytest.fixture
def model(examples, tmp_path):
    table = clearwood.read(examples / "penguins.csv")
    model = clearwood.CARTClassifier(max_depth=1).fit(table.drop(columns="species"), table["species"])
    model.save(tmp_path / "model.json")
    return model


def test_extension_selects_export_format(model, command, tmp_path):
    formats = {"sql": "sql", "py": "python", "h": "c", "xml": "pmml", "onnx": "onnx", "SVG": "svg", "gv": "dot"}
    for extension, format in formats.items():
        command("export", "model.json", "-o", f"command.{extension}")
        assert model.export(path=tmp_path / f"python.{extension}") == model.export(format)
        assert (tmp_path / f"command.{extension}").read_bytes() == (tmp_path / f"python.{extension}").read_bytes()
    assert model.export("sql", tmp_path / "query.txt") == model.export(str(tmp_path / "query.sql"))


def test_extension_implies_csv_or_json_flag(model, command, examples, tmp_path):
    for arguments in [("show", "model.json"), ("evaluate", "model.json", examples / "penguins.csv")]:
        for name, flags in [("out.csv", ["--csv"]), ("out.json", ["--json"]), ("out.txt", [])]:
            command(*arguments, "-o", name)
            assert (tmp_path / name).read_text() == command(*arguments, *flags).stdout
    summary = command("train", examples / "penguins.csv", "-t", "species", "-o", "model.json").stdout
    with pytest.raises(json.JSONDecodeError):
        json.loads(summary)


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("predict absent.json absent.csv -o x.xlsx", 'cannot write "x.xlsx" as xlsx; this output supports only csv'),
        ("predict absent.json absent.csv -o x.csv.gz", "supports only csv"),
        ("train absent.csv -t y -o x.png", "supports only json"),
        ("compare absent.csv -t y -o x.csv", "supports only json"),
        ("refit absent.json absent.csv -o x.sql", "supports only json"),
        ("evaluate absent.json absent.csv -o x.xlsx", "supports only text, csv, json"),
        ("report absent.json -o x.pdf", "supports only html, xlsx"),
        ("show absent.json --json -o x.csv", 'cannot write json to "x.csv"'),
        ("export absent.json --to sql -o x.py", 'cannot write sql to "x.py"'),
        ("export absent.json -o x.jpg", "as jpg"),
        ("export absent.json -o x.txt", "--to is required"),
    ],
)
def test_unsupported_format_is_rejected_before_input_is_read(command, tmp_path, command_line, message):
    assert message in command(*command_line.split(), status=2).stderr
    assert not list(tmp_path.glob("x.*"))


def test_python_rejects_unsupported_extension(model, tmp_path):
    for write in [model.save, model.export, lambda path: model.report(path=path)]:
        with pytest.raises(ValueError, match="as pkl"):
            write(tmp_path / "model.pkl")
    assert not (tmp_path / "model.pkl").exists()


def test_native_command_names_extra(command):
    assert 'pip install ".[plot]"' in command("export", "absent.json", "-o", "x.png", status=1).stderr
    assert 'pip install ".[excel]"' in command("report", "absent.json", "-o", "x.xlsx", status=1).stderr


def test_python_command_writes_converted_formats(model, python_command, tmp_path):
    for name in ["tree.pdf", "pack.xlsx"]:
        python_command("export", "model.json", "-o", name)
    assert (tmp_path / "tree.pdf").read_bytes() == model.export("pdf")
    assert "xl/workbook.xml" in zipfile.ZipFile(tmp_path / "pack.xlsx").namelist()


def test_missing_library_error_names_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"clearwood\[plot\]"):
        model.export("png")

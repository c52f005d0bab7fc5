"""The fixtures list every learner and export format, so new ones are tested automatically."""

import csv
import io
import json
import re
import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest

import clearwood


def list_learners(task):
    return [estimator._learner for estimator in clearwood.all_estimators() if estimator._task == task]


@pytest.fixture(params=list_learners("classification"))
def classifier(request):
    return request.param


@pytest.fixture(params=list_learners("regression"))
def regressor(request):
    return request.param


@pytest.fixture
def formats(command):
    """The export formats of the native command."""
    help_text = " ".join(command("export", "--help").stdout.split())
    names = re.search(r"--to .*?One of (.*?)\.", help_text)[1].split(", ")
    return [name for name in names if name not in ("png", "pdf", "xlsx")]


@pytest.fixture
def write_columns(tmp_path):
    """Writes `columns`, a dict from column name to values, to the CSV file `name`, and returns `name`."""

    def write_csv(columns, name="data.csv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return name

    return write_csv


class TrainedModel:
    """A model trained by the command and saved as model.json. `document` is the parsed file."""

    def __init__(self, command, write_columns, directory, columns, flags):
        self.command, self.write_columns = command, write_columns
        self.last_result = command(
            "train", write_columns(columns), "--target", list(columns)[-1], "-o", "model.json", *flags
        )
        self.document = json.loads((directory / "model.json").read_text(encoding="utf-8"))
        self.text = command("show", "model.json").stdout

    def predict(self, columns, *flags):
        self.last_result = self.command("predict", "model.json", self.write_columns(columns, "new.csv"), *flags)
        return [row["prediction"] for row in csv.DictReader(io.StringIO(self.last_result.stdout))]

    def export(self, export_format):
        return self.command("export", "model.json", "--to", export_format).stdout

    def predict_in_python(self, columns):
        module = {}
        exec(self.export("python"), module)
        return [module["predict"](dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]

    def predict_in_sql(self, columns):
        names = ", ".join('"' + name.replace('"', '""') + '"' for name in columns)
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE data ({names})")
            rows = zip(*columns.values(), strict=True)
            database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(columns))})", rows)
            return [prediction for (prediction,) in database.execute(self.export("sql"))]

    def assert_predictions(self, columns, expected):
        assert self.predict(columns, "--raw") == expected
        assert self.predict_in_python(columns) == expected
        assert self.predict_in_sql(columns) == expected


@pytest.fixture
def train(command, write_columns, tmp_path):
    """Trains on `columns`, the last of which is the target. `repeat_count` repeats rows to meet node size limits."""

    def train_model(columns, *flags, learner="cart", repeat_count=1):
        repeated = {name: list(values) * repeat_count for name, values in columns.items()}
        return TrainedModel(command, write_columns, tmp_path, repeated, ["--learner", learner, *flags])

    return train_model


@pytest.fixture
def model_path(train):
    train({"x": [1, 2], "y": "ab"})
    return "model.json"


@pytest.fixture
def run_with_limit(command_path, tmp_path):
    """Runs the command with the rlimit `resource_id` set to `limit`."""

    def run_command(resource_id, limit, *arguments):
        def set_limit():
            resource.setrlimit(resource_id, (limit, limit))

        command_line = [command_path, *map(str, arguments), "--threads", "2"]
        return subprocess.run(command_line, preexec_fn=set_limit, capture_output=True, encoding="utf-8", cwd=tmp_path)

    return run_command

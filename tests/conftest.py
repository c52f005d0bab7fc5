"""Fixtures shared by the tests of the command and of the Python package."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import clearwood

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def restore_sigint_handler():
    """A shell starts background jobs with SIGINT ignored, which the tests and their children would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def penguins(examples):
    return clearwood.read(examples / "penguins.csv")


@pytest.fixture
def species_dataset(penguins):
    """Returns `penguins` as (X, y), with the species as y."""
    return penguins.drop(columns="species"), penguins["species"]


@pytest.fixture(scope="session")
def shared():
    """The directory of public data sets and of reference results from other implementations."""
    directory = ROOT.parent / "shared"
    if not (directory / "data").is_dir():
        pytest.skip("the conformance data is absent")
    return directory


@pytest.fixture(scope="session")
def command_path():
    return Path(os.environ.get("CLEARWOOD_COMMAND", ROOT / "build/release/clearwood")).resolve()


def run_checked(command_line, status, **options):
    """Asserts that the process exits with `status`, and returns the `CompletedProcess`."""
    result = subprocess.run(list(map(str, command_line)), capture_output=True, encoding="utf-8", **options)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture
def command(command_path, tmp_path):
    """Runs the native command in `tmp_path`, with `run_checked`."""

    def run_command(*arguments, status=0, input=""):
        return run_checked([command_path, *arguments], status, input=input, cwd=tmp_path)

    return run_command


@pytest.fixture
def run_json(command, tmp_path):
    """Runs `subcommand` with `--json` and parses its output. `table` is a path, or a data frame with the target y."""

    def run_and_parse(subcommand, table, *flags):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "table.csv", index=False)
            table, flags = "table.csv", ("--target", "y", "--threads", 1, *flags)
        return json.loads(command(subcommand, table, "--json", *flags).stdout)

    return run_and_parse


@pytest.fixture
def python_command(tmp_path):
    """Runs `python -m clearwood`, the command that pip installs, in `tmp_path`, with `run_checked`."""

    def run_command(*arguments, status=0, python_flags=()):
        environment = os.environ | {"PYTHONPATH": str(Path(clearwood.__file__).parent.parent)}
        command_line = [sys.executable, *python_flags, "-m", "clearwood", *arguments]
        return run_checked(command_line, status, cwd=tmp_path, env=environment)

    return run_command


@pytest.fixture
def write(tmp_path):
    """Writes `lines` to the file `name` in `tmp_path`, and returns `name`."""

    def write_lines(lines, name="data.csv"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    return write_lines


@pytest.fixture
def get_nodes(tmp_path):
    """Returns the nodes of an estimator's tree, as in its model file."""

    def save_and_read_nodes(model):
        model.save(tmp_path / "model.json")
        return json.loads((tmp_path / "model.json").read_text())["members"][0]["nodes"]

    return save_and_read_nodes

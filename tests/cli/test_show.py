"""The `show` command."""

import csv
import io
import json

import pytest


@pytest.fixture
def train_output(command, examples):
    """Saves model.json, and returns the text that `train` printed."""
    return command("train", examples / "buys_computer.csv", "--target", "buys_computer", "-o", "model.json").stdout


def test_tree_is_printed_as_in_training(command, train_output):
    tree_text = command("show", "model.json").stdout
    assert "student" in tree_text
    assert tree_text in train_output


@pytest.mark.usefixtures("train_output")
def test_json_csv_and_text_have_the_same_rule_count(command):
    rules = json.loads(command("show", "model.json", "--rules", "--json").stdout)
    assert sum(rule["rows"] for rule in rules) == 14
    csv_text = command("show", "model.json", "--rules", "--csv").stdout
    assert len(list(csv.DictReader(io.StringIO(csv_text)))) == len(rules)
    assert command("show", "model.json", "--rules").stdout.count(" then ") == len(rules)

"""Fixtures that train and predict through the command."""

import io
import json

import pandas as pd
import pytest
from sklearn.datasets import load_iris


@pytest.fixture
def train(command, tmp_path):
    """`train(frame, learner, *options)` fits column y, writes model.json and returns the completed process."""

    def run(frame, learner, *options, status=0):
        frame.to_csv(tmp_path / "data.csv", index=False)
        common_flags = ("--target", "y", "--learner", learner, "--cv", 0, "-o", "model.json")
        return command("train", "data.csv", *common_flags, *options, status=status)

    return run


@pytest.fixture
def train_members(train, tmp_path):
    """Takes the arguments of `train` and returns the node list of each ensemble member."""

    def run(*arguments):
        train(*arguments)
        return [member["nodes"] for member in json.loads((tmp_path / "model.json").read_text())["members"]]

    return run


@pytest.fixture
def predict(command):
    def run(frame, *options):
        output = command("predict", "model.json", "-", "--proba", *options, input=frame.to_csv(index=False)).stdout
        return pd.read_csv(io.StringIO(output))

    return run


@pytest.fixture(scope="module")
def iris():
    bunch = load_iris()
    frame = pd.DataFrame(bunch.data, columns=["sepal_length", "sepal_width", "petal_length", "petal_width"])
    return frame.assign(y=bunch.target_names[bunch.target])

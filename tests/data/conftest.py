import json

import pytest


@pytest.fixture
def train(command, tmp_path):
    """Trains on a frame with the target `y`, and returns the JSON summary, or the error message if `status` is set."""

    def train_frame(frame, *flags, status=0):
        frame.to_csv(tmp_path / "data.csv", index=False)
        result = command("train", "data.csv", "--target", "y", "--json", "--threads", 1, *flags, status=status)
        return result.stderr if status else json.loads(result.stdout)

    return train_frame

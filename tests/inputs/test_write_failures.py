"""Write errors, signals and broken pipes during output."""

import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest


def test_write_failure_leaves_output_file_unchanged(run_with_limit, model_path, write_columns, tmp_path):
    write_columns({"x": range(5000)}, "new.csv")
    (tmp_path / "out.csv").write_text("good")
    files_before = set(tmp_path.iterdir())
    result = run_with_limit(resource.RLIMIT_FSIZE, 1000, "predict", model_path, "new.csv", "-o", "out.csv")
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert (tmp_path / "out.csv").read_text() == "good"
    assert set(tmp_path.iterdir()) == files_before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="/dev/full does not exist")
def test_stdout_write_failure_is_an_error(command_path, model_path, tmp_path):
    with open("/dev/full", "w") as full_device:
        result = subprocess.run(
            [command_path, "show", model_path], stdout=full_device, stderr=subprocess.PIPE, cwd=tmp_path
        )
    assert result.returncode == 1 and b"No space left" in result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_leaves_output_unchanged_and_removes_temp_file(command_path, model_path, tmp_path, signal_number):
    (tmp_path / "out.csv").write_text("good")
    files_before = set(tmp_path.iterdir())
    with subprocess.Popen(
        [command_path, "predict", model_path, "-", "-o", "out.csv"],
        stdin=subprocess.PIPE,
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"x\n" + b"1\n" * 2_000_000)
        process.stdin.flush()
        while set(tmp_path.iterdir()) == files_before and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert process.wait() == -signal_number
    assert (tmp_path / "out.csv").read_text() == "good"
    assert set(tmp_path.iterdir()) == files_before


def test_broken_pipe_exits_silently_and_saves_model(command_path, command, write_columns, tmp_path):
    command_line = [command_path, "train", write_columns({"x": [1, 2], "y": "ab"}), "--target", "y", "-o", "model.json"]
    with subprocess.Popen(command_line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path) as process:
        process.stdout.close()
        assert b"error" not in process.stderr.read()
    assert "2 leaves" in command("show", "model.json").stdout

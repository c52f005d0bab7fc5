"""Output that is specific to a terminal."""

import os
import pty
import subprocess

import pytest


@pytest.mark.parametrize(
    "command_line", ["predict model.json data.csv", "show model.json --csv", "show model.json --json"]
)
def test_control_characters_are_escaped_on_a_terminal(command, command_path, write, tmp_path, command_line):
    command("train", write(["x,y", "1,\x1b[2J\u202ea", "2,b"]), "--target", "y", "-o", "model.json")
    master_fd, slave_fd = pty.openpty()
    subprocess.run([command_path, *command_line.split()], stdout=slave_fd, cwd=tmp_path, check=True)
    os.close(slave_fd)
    with open(master_fd, "rb", buffering=0) as terminal:
        output = terminal.read(4096).decode()
    assert "[2J\\u202ea" in output and "\x1b" not in output


def test_progress_bar_is_shown_on_a_terminal(command_path, write, tmp_path):
    data = write(["x,y", *(f"{row},{row * row % 1009}" for row in range(20_000))])
    master_fd, slave_fd = pty.openpty()
    arguments = [command_path, "train", data, "--target", "y", "--cv", "2000", "--threads", "1"]
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=slave_fd) as process:
        os.close(slave_fd)
        output = b""
        while b"%" not in output:  # `os.read` raises if training finishes first.
            output += os.read(master_fd, 1000)
        process.kill()
    os.close(master_fd)
    assert b"Training [" in output

"""Runs the code blocks of each page in order, and checks the documented output. See docs/developing.md."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TIMING = re.compile(r"[\d.,]+ (µs|ms|s)\b")

# The project is already built, so `./dev run` and `./dev python` only need to execute the binaries.
DEV_SCRIPT_STUB = """#!/bin/sh
task=$1
shift
case $task in
    run) exec clearwood "$@" ;;
    python) exec python "$@" ;;
    *) echo "./dev $task cannot be run from a test; tag the block not-run" && exit 2 ;;
esac
"""


class CommandError(Exception):
    """A process exited with a nonzero status. `args[0]` is its output."""


def run_process(*arguments):
    """Returns the interleaved stdout and stderr of the process."""
    result = subprocess.run(
        arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    if result.returncode != 0:
        raise CommandError(result.stdout)
    return result.stdout


class ExampleRunner:
    """Runs one page's blocks in the working directory. Each `run_<language>` method returns the block's output."""

    def __init__(self, root, build_directory):
        self.root, self.build_directory = root, build_directory
        self.namespace = {"__name__": "__main__"}

    def run_sh(self, text):
        return run_process("bash", "-euo", "pipefail", "-c", text)

    def run_python(self, text):
        with contextlib.redirect_stdout(io.StringIO()) as stdout:
            exec(text, self.namespace)
        return stdout.getvalue()

    def run_c(self, text):
        Path("example.c").write_text(text, encoding="utf-8")
        run_process("cc", "-std=c99", "-Wall", "-Werror", "example.c", "-o", "example", "-lm")
        return run_process("./example")

    def run_cpp(self, text):
        Path("example.cpp").write_text(text, encoding="utf-8")
        run_process("cmake", "--build", self.build_directory, "--target", "clearwood_shared")
        library_flags = [
            f"-I{self.root / 'include'}",
            f"-L{self.build_directory}",
            f"-Wl,-rpath,{self.build_directory}",
            "-lclearwood",
        ]
        compiler = os.environ.get("CXX", "c++")
        run_process(compiler, "-std=c++23", "-Wall", "-Werror", "example.cpp", "-o", "example", *library_flags)
        return run_process("./example")


@pytest.fixture
def runner(root, command_path, tmp_path, monkeypatch):
    shutil.copytree(root / "examples", tmp_path / "examples")
    (tmp_path / "dev").write_text(DEV_SCRIPT_STUB)
    (tmp_path / "dev").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{command_path.parent}:{Path(sys.executable).parent}", prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(command_path.parent / "python"), prepend=":")
    return ExampleRunner(root, command_path.parent)


def matches_output(expected, actual):
    """A `...` line in `expected` matches any number of lines. Timings and the padding around them are ignored."""
    if TIMING.search(expected):
        expected, actual = (re.sub(" +", " ", TIMING.sub("TIME", text)) for text in (expected, actual))
    pattern = "".join("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in expected.splitlines())
    return re.fullmatch(pattern, actual.rstrip("\n") + "\n") is not None


def is_output_block(block):
    return block.language == "text" or block.tag == "output"


def test_examples_print_the_documented_output(page, runner):
    blocks = [block for block in page.blocks if block.tag != "not-run"]
    actual = None
    for block, next_block in zip(blocks, [*blocks[1:], None], strict=False):
        assert block.tag in ("", "output"), f"{block.location}: a block's tag must be `output` or `not-run`"
        if is_output_block(block):
            assert actual is not None, f"{block.location}: output block has no preceding code block"
            assert matches_output(block.text, actual), f"{block.location}: the actual output is\n{actual}"
        if hasattr(ExampleRunner, f"run_{block.language}"):
            try:
                actual = getattr(runner, f"run_{block.language}")(block.text)
            except CommandError as error:
                actual = error.args[0]
                expects_error = next_block and is_output_block(next_block) and "error: " in next_block.text
                assert expects_error, f"{block.location} fails:\n{actual}"
        else:
            assert is_output_block(block), (
                f"{block.location}: a block that is neither code nor output must be tagged `not-run`"
            )


@pytest.mark.parametrize(
    ("expected", "actual", "is_match"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\nb\n", "a\nb\nc\n", False),
        ("...\nb\n", "a\nab\n", False),
        ("a  96.5%\n", "a 96.5%\n", False),
        ("a  96.5%  0.3 ms\n", "a  96.5%   14 ms\n", True),
        ("a  96.5%  0.3 ms\n", "a  96.4%  0.3 ms\n", False),
    ],
)
def test_output_matching_ignores_only_ellipses_and_timings(expected, actual, is_match):
    assert matches_output(expected, actual) == is_match

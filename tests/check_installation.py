"""Installs Clearwood outside the checkout, and checks that the command, Python and C++ save the same model.

Usage: check_installation.py REQUIREMENT BUILD_DIRECTORY

REQUIREMENT is a pip requirement: a wheel, an sdist or a git URL.
"""

import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
PENGUINS = EXAMPLES / "penguins.csv"

PYTHON_SMOKE_TEST = """
import signal, sys, threading, clearwood, numpy
signal.signal(signal.SIGINT, signal.default_int_handler)
assert clearwood.__file__.startswith(sys.prefix), clearwood.__file__
table = clearwood.read(sys.argv[1])
X, y = table.drop(columns="species"), table["species"]
clearwood.CARTClassifier(max_depth=3).fit(X, y).save("python.json")
assert clearwood.load("cpp.json").score(X, y) > 0.95

# An exception must propagate through oneTBB (system libstdc++) back to the extension module (its own libstdc++).
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
try:
    noise = numpy.random.default_rng(0).random((400_000, 21))
    clearwood.CARTRegressor().fit(noise[:, 1:], noise[:, 0])
    sys.exit("the fit was not interrupted")
except KeyboardInterrupt:
    pass
"""


def check_installation(requirement, build_directory, work_directory):
    def run_process(*arguments, status=0):
        result = subprocess.run(arguments, cwd=work_directory, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    run_process("cmake", "--install", build_directory, "--prefix", work_directory / "prefix")
    run_process(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        EXAMPLES / "cpp",
        "-B",
        "example",
        f"-DCMAKE_PREFIX_PATH={work_directory / 'prefix'}",
    )
    run_process("cmake", "--build", "example")
    assert "The first penguin: Adelie" in run_process(work_directory / "example/penguins", PENGUINS, "cpp.json")

    venv.create(work_directory / "venv", with_pip=True)
    python = work_directory / "venv/bin/python"
    run_process(python, "-m", "pip", "install", "--no-compile", requirement)
    # The distribution's own libraries take precedence over those of a newer compiler.
    system_libraries = f"LD_LIBRARY_PATH=/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
    run_process("env", system_libraries, python, "-c", PYTHON_SMOKE_TEST, PENGUINS)

    for installation in ("prefix", "venv"):
        command = work_directory / installation / "bin/clearwood"
        run_process(command, "train", PENGUINS, "--target", "species", "--max-depth", "3", "-o", f"{installation}.json")
        assert run_process(command, "predict", "python.json", PENGUINS).startswith("prediction\nAdelie\n")
        (work_directory / "empty.parquet").touch()
        advice = 'pip install ".[parquet' if installation == "prefix" else 'pip install "clearwood[parquet'
        assert advice in run_process(command, "train", "empty.parquet", "--target", "y", status=1)

    models = {(work_directory / f"{name}.json").read_bytes() for name in ("cpp", "python", "prefix", "venv")}
    assert len(models) == 1, "the model files differ"
    assert list(work_directory.glob("venv/lib/*/site-packages/clearwood/notices/TBB/*")), "the notices are missing"


if __name__ == "__main__":
    source = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as temp_directory:
        check_installation(
            source.resolve() if source.exists() else sys.argv[1], Path(sys.argv[2]).resolve(), Path(temp_directory)
        )
    print("The installed command, Python package and C++ library work, and save the same model.")

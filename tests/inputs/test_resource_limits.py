"""Input size limits and memory limits."""

import gzip
import resource

import numpy as np
import pytest

MEGABYTE = 1 << 20


OVERSIZED_INPUTS = {
    "long line": (lambda: b"x,y\n1,a\n2,b\n3,a\n" + b"7" * 40 * MEGABYTE, "limit of 16 MB"),
    "long header": (lambda: b"," * 40 * MEGABYTE, "limit of 16 MB"),
    "too many fields": (
        lambda: b"x,y\n1,a\n2,b\n3" + b"," * 15 * MEGABYTE + b"\n",
        "expected 2 as in the header on line 1",
    ),
    "long field": (lambda: b"x,y\n" + b"a" * 2 * MEGABYTE + b",b\n", "limit of 1 MB"),
    "too many columns": (lambda: b"x," * 300_000 + b"y\n", "limit of 200000"),
    "compression ratio": (lambda: b"x,y\n" + b"1234.5,b\n" * 8 * MEGABYTE, "ratio limit of 250"),
    "too many classes": (
        lambda: b"x,y\n" + b"".join(b"1,%d\n" % row for row in range(1_000_000)),
        "too many distinct values",
    ),
}


@pytest.mark.parametrize("case", OVERSIZED_INPUTS)
def test_oversized_input_is_rejected_within_memory_limit(run_with_limit, tmp_path, case):
    make_content, message = OVERSIZED_INPUTS[case]
    (tmp_path / "data.gz").write_bytes(gzip.compress(make_content(), 4))
    result = run_with_limit(
        resource.RLIMIT_DATA, 1000 * MEGABYTE, "train", "data.gz", "-t", "y", "--task", "classification"
    )
    assert result.returncode == 1 and message in result.stderr


def test_table_larger_than_memory_is_reported(run_with_limit, tmp_path):
    attributes = "".join(f"@attribute a{column} real\n" for column in range(2000))
    (tmp_path / "data.arff").write_text(f"@relation r\n{attributes}@data\n" + "{}\n" * 100_000)
    result = run_with_limit(resource.RLIMIT_DATA, 100 * MEGABYTE, "train", "data.arff", "--target", "a0")
    assert result.returncode == 1 and "does not fit in memory" in result.stderr


def test_model_larger_than_memory_is_reported(run_with_limit, tmp_path):
    (tmp_path / "large.json").write_text("{}" + " " * 20 * MEGABYTE)
    result = run_with_limit(resource.RLIMIT_DATA, 100 * MEGABYTE, "predict", "large.json", "new.csv")
    assert result.returncode == 1 and "out of memory" in result.stderr


def test_predict_streams_input_larger_than_memory_limit(run_with_limit, model_path, tmp_path):
    row_count = 1_000_000
    with (tmp_path / "new.csv").open("w") as file:
        file.write("id,x,remark\n")
        file.writelines(f"k{row},{1 + row % 2},{'r' * 100}\n" for row in range(row_count))
    result = run_with_limit(resource.RLIMIT_DATA, 64 * MEGABYTE, "predict", model_path, "new.csv", "--keep", "id")
    assert result.stdout.splitlines() == ["id,prediction", *(f"k{row},{'ab'[row % 2]}" for row in range(row_count))]


@pytest.mark.parametrize(
    ("row_count", "flags"), [(5000, ""), (30_000, "--learner chaid"), (100_000, "--max-depth 2 --prune none --cv 0")]
)
def test_working_memory_is_not_proportional_to_rows_times_classes(run_with_limit, write, row_count, flags):
    rng = np.random.default_rng(0)
    x = 2000 * rng.random(row_count)
    write(["x,y", *(f"{value},c{label}" for value, label in zip(x, rng.normal(x, 3).astype(int) % 2000, strict=True))])
    result = run_with_limit(resource.RLIMIT_DATA, 300 * MEGABYTE, "train", "data.csv", "--target", "y", *flags.split())
    assert result.returncode == 0, result.stderr

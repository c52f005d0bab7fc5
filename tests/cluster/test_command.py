import json

import pandas as pd
import pytest

from clearwood import _cluster_command


@pytest.fixture
def cluster_command(client, python_command):
    """Runs `python -m clearwood`, by default with `--cluster` set to the scheduler of `client`."""

    def run_command(*arguments, status=0, cluster=client.scheduler.address):
        return python_command(*arguments, *(["--cluster", cluster] if cluster else []), status=status)

    return run_command


@pytest.fixture
def training_table(table, tmp_path):
    (tmp_path / "parts").mkdir()
    return table.drop(columns="amount")


def test_csv_directory_matches_concatenated_file(cluster_command, training_table, tmp_path):
    csv_options = {"sep": ";", "decimal": ",", "index": False}
    training_table.to_csv(tmp_path / "combined.csv", **csv_options)
    for index in range(12):  # The last file has only a header, and part10 must sort after part9.
        partition = training_table.iloc[index * 364 : (index + 1) * 364]
        partition[partition.columns[:: -1 if index == 5 else 1]].to_csv(
            tmp_path / f"parts/part{index}.csv", **csv_options
        )
    (tmp_path / "parts/_SUCCESS").touch()
    flags = ["--target", "grade", "--weight", "weight", "--ordinal", "size=S,M,L", "--max-depth", "3", "--cv", "2"]

    cluster_command("train", "combined.csv", *flags, "-o", "local.json", cluster=None)
    result = cluster_command("train", "parts", *flags, "-o", "distributed.json")
    assert (tmp_path / "distributed.json").read_text() == (tmp_path / "local.json").read_text()
    assert "Read 4,000 rows" in result.stderr
    assert "the Brier score is 0." in result.stdout

    flags = ["--keep", "id", "--proba", "--why"]
    expected = cluster_command("predict", "local.json", "combined.csv", *flags, cluster=None).stdout
    assert cluster_command("predict", "local.json", "parts/*.csv", *flags).stdout == expected
    assert (
        "one of the input files"
        in cluster_command("predict", "local.json", "parts", "-o", "parts/part3.csv", status=1).stderr
    )


def test_parquet_files_on_local_cluster_match_single_file(cluster_command, training_table, tmp_path):
    training_table.to_parquet(tmp_path / "combined.parquet")
    training_table.iloc[:900].to_parquet(tmp_path / "parts/a.parquet", row_group_size=200)
    training_table.iloc[900:].to_parquet(tmp_path / "parts/b.parquet")
    flags = ["--target", "grade", "--learner", "chaid", "--ignore", "id", "--cv", "0", "-o", "-"]
    result = cluster_command("train", "parts/*.parquet", *flags, cluster="local")
    assert result.stdout == cluster_command("train", "combined.parquet", *flags, cluster=None).stdout
    assert all(command_line.startswith("note: ") for command_line in result.stderr.splitlines())


def test_codes_and_units_match_single_file(cluster_command, tmp_path):
    header, first, second = "price,x,y\n", '"1,5 €",-9,a\n"2,5 €",12,b\n' * 30, "999,1.250,c\n3,12,b\n" * 30
    for name, rows in {"combined": first + second, "parts/a": first, "parts/b": second}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").write_text(header + rows, encoding="utf-8")
    flags = ["--target", "y", "--na", "999", "--na-values", "x=-9", "--decimal", ",", "--prune", "none", "-o", "-"]
    expected = cluster_command("train", "combined.csv", *flags, cluster=None).stdout
    assert cluster_command("train", "parts", *flags).stdout == expected
    assert '"unit": "€"' in expected and '"na_numbers": [999, -9]' in expected


def test_partitioned_parquet_directory_matches_local_run(cluster_command, training_table, tmp_path):
    training_table[["x", "city", "grade"]].to_parquet(tmp_path / "parts", partition_cols=["city"], index=False)
    flags = ["--target", "grade", "--max-depth", "3", "--cv", "0", "-o"]
    cluster_command("train", "parts", *flags, "local.json", cluster=None)
    assert cluster_command("train", "parts", *flags, "-").stdout == (tmp_path / "local.json").read_text()
    arguments = ["predict", "local.json", "parts", "--keep", "city"]
    assert cluster_command(*arguments).stdout == cluster_command(*arguments, cluster=None).stdout


def test_group_column_matches_single_file(cluster_command, training_table, tmp_path):
    rows = training_table[["x", "city", "grade"]].assign(patient=[f"p{row % 300}" for row in training_table.index])
    rows.to_csv(tmp_path / "combined.csv", index=False)
    rows.iloc[:900].to_csv(tmp_path / "parts/a.csv", index=False)
    rows.iloc[900:].to_csv(tmp_path / "parts/b.csv", index=False)
    flags = ["--target", "grade", "--group", "patient", "--max-depth", "3", "--cv", "3", "-o", "-"]
    model_text = cluster_command("train", "parts", *flags).stdout
    assert model_text == cluster_command("train", "combined.csv", *flags, cluster=None).stdout
    assert [column["name"] for column in json.loads(model_text)["inputs"]] == ["x", "city"]


def test_large_parquet_file_is_partitioned_by_row_group(training_table, tmp_path, monkeypatch):
    training_table.to_parquet(tmp_path / "combined.parquet", row_group_size=600)
    monkeypatch.setattr(_cluster_command, "PARTITION_CELLS", 1500 * training_table.shape[1])
    sources = _cluster_command._find_sources(bytes(tmp_path / "combined.parquet"), b"")
    assert [_cluster_command._load_partition({}, source, []).table.row_count for source in sources.values()] == [
        1800,
        1800,
        400,
    ]


@pytest.mark.parametrize(
    ("second_file", "status", "message"),
    [
        ({"a": ["x", "y"], "y": ["p", "q"]}, 1, 'column "a" is numeric in some partitions'),
        ({"b": [1, 2], "y": ["p", "q"]}, 1, 'column "a" is in some partitions but not in others'),
    ],
)
def test_partitions_with_different_schemas_are_rejected(cluster_command, tmp_path, second_file, status, message):
    pd.DataFrame({"a": [1, 2], "y": ["p", "q"]}).to_csv(tmp_path / "1.csv", index=False)
    pd.DataFrame(second_file).to_csv(tmp_path / "2.csv", index=False)
    assert message in cluster_command("train", ".", "--target", "y", status=status).stderr


@pytest.mark.parametrize("flags", [["--learner", "c50"], ["--rules"], ["--trace"], ["--cv", "5", "--learner", "id3"]])
def test_unsupported_options_are_rejected_by_name(cluster_command, flags):
    message = cluster_command("train", "absent", "--target", "y", *flags, status=2).stderr
    assert flags[0].lstrip("-") in message
    assert "cluster" in message


def test_native_command_suggests_the_dask_extra(command):
    assert ".[dask]" in command("train", "parts", "--target", "y", "--cluster", "local", status=2).stderr

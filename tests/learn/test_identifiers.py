import json
import warnings

import numpy as np
import pandas as pd
import pytest

from clearwood import CARTClassifier, DataWarning


def is_dropped(columns, sample_weight=None, **options):
    """Returns whether a fit drops the first of `columns`, whose last is the target."""
    table = pd.DataFrame(columns)
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always", DataWarning)
        estimator = CARTClassifier(max_depth=1, prune="none", n_jobs=1, **options)
        estimator.fit(table.iloc[:, :-1], table.iloc[:, -1], sample_weight)
    return any(f'"{table.columns[0]}": it looks like an identifier' in str(record.message) for record in records)


def make_sorted_noise(name, values):
    row_count = len(values)
    noise = np.random.default_rng(0).random(row_count)
    return pd.DataFrame({name: values, "x": noise, "y": np.arange(row_count) < row_count / 2})


@pytest.mark.parametrize(
    "name",
    [
        *("id", "Id", "ID", "customer_id", "PassengerId", "CUSTOMERID", "id_client", "Id.1", "row", "RowNumber"),
        *(
            "index",
            "no",
            "Serial No.",
            "serial",
            "key",
            "Unnamed: 0",
            "level_0",
            "#",
            "编号",
            "序号",
            "客户编号",
            "用户ID",
        ),
    ],
)
def test_distinct_integers_under_identifier_name_are_dropped(name):
    assert is_dropped(make_sorted_noise(name, np.arange(1, 201)))


@pytest.mark.parametrize(
    "name", ["dose", "paid", "humid", "COVID", "price_index", "mach_number", "no_of_visits", "NO2", "loan", "7", "信号"]
)
def test_distinct_integers_under_other_name_are_kept(name):
    assert not is_dropped(make_sorted_noise(name, np.arange(1, 201)))


@pytest.mark.parametrize("row_count", [10, 200, 70_000])
@pytest.mark.parametrize("dtype", [int, object])
def test_identifier_is_dropped_with_gaps_shuffling_and_copied_rows(row_count, dtype):
    values = 7 * np.random.default_rng(1).permutation(row_count)
    table = make_sorted_noise("Id", values if dtype is int else [f"k{value}" for value in values])
    assert is_dropped(table)
    assert not is_dropped(table, keep_ids=True)
    copied_table = pd.concat([table, table])
    copied_table.insert(1, "index", range(2 * row_count))
    assert is_dropped(copied_table)


def test_integer_identifier_is_dropped_with_count_weights():
    assert is_dropped(make_sorted_noise("Id", np.arange(200)), np.full(200, 30), weight_kind="counts")


@pytest.mark.parametrize(
    "values",
    [np.arange(9), np.arange(200) / 2, np.arange(200) % 12, np.arange(2000) % 100],
    ids=["9 rows", "fractions", "12 values", "20 rows per value"],
)
def test_identifier_name_alone_does_not_drop_column(values):
    assert not is_dropped(make_sorted_noise("id", values))


@pytest.mark.parametrize(
    ("name", "rows_per_value", "is_expected"),
    [
        ("id", 2, True),
        ("name", 2, True),
        ("email", 50, True),
        ("PatientNo", 50, True),
        ("store_id", 50, False),
        ("city", 2, False),
    ],
)
def test_repeated_values_are_dropped_under_identifier_name(name, rows_per_value, is_expected):
    values = [f"k{index % 100}" for index in range(100 * rows_per_value)]
    assert is_dropped(make_sorted_noise(name, values)) == is_expected


@pytest.mark.parametrize("name", ["week_no", "time_idx", "DateKey", "month_id"])
def test_repeated_period_numbers_are_kept(name):
    assert not is_dropped(make_sorted_noise(name, np.arange(400) % 52))


@pytest.mark.parametrize("name", ["employee_num", "order_num", "PassengerNumber"])
def test_skewed_counts_are_kept_but_serial_numbers_are_dropped(name):
    counts = np.random.default_rng(0).lognormal(3, 1, 400).astype(int)
    assert not is_dropped(make_sorted_noise(name, counts))
    assert is_dropped(make_sorted_noise(name, np.arange(400) % 80))
    assert is_dropped(make_sorted_noise(name, counts + 1000))


def test_sorted_noise_with_identifier_scores_near_baseline(command, tmp_path):
    make_sorted_noise("Id", np.arange(1, 201)).to_csv(tmp_path / "data.csv", index=False)
    assert (
        json.loads(command("train", "data.csv", "--target", "y", "--json").stdout)["score"]["model"]["accuracy"] < 0.62
    )


@pytest.mark.parametrize("name", ["index", "Line", "row"])
def test_repeated_integers_under_an_ambiguous_name_are_dropped_only_if_they_number_rows(name):
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(80, 140, 300), "x": rng.random(300), "y": rng.integers(2, size=300)}
    assert not is_dropped(columns)
    assert is_dropped(columns | {name: np.arange(300) % 100})

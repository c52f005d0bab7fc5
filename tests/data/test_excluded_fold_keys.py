"""An identifier or date determines the folds, even if it is not an input."""

import pandas as pd
import pytest
from data.dependent_tables import make_customers, make_random_walks

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


@pytest.mark.parametrize("flags", [("--ignore", "customer_id"), ("--features", "a,b,amount")])
def test_excluded_identifier_groups_the_folds(train, command, flags):
    frame = make_customers(5)
    assert train(frame, *flags)["score"] == train(frame, "--group", "customer_id")["score"]
    assert (
        '"customer_id" share a fold'
        in command("compare", "data.csv", "--target", "y", "--learners", "cart", *flags).stderr
    )


@pytest.mark.parametrize("flags", [("--ignore", "sale_date"), ("--features", "x")])
def test_excluded_date_orders_the_folds(train, flags):
    frame = make_random_walks().rename(columns={"day": "sale_date"})
    assert train(frame, *flags)["score"] == train(frame, "--features", "x", "--time-column", "sale_date")["score"]


def test_stability_resamples_blocks_of_an_ignored_date(command, tmp_path):
    frame = make_random_walks().rename(columns={"day": "sale_date"})
    frame.to_csv(tmp_path / "data.csv", index=False)
    command("train", "data.csv", "--target", "y", "--ignore", "sale_date", "-o", "model.json")
    assert "blocks of consecutive rows" in command("stability", "model.json", "data.csv", "--n-resamples", 2).stdout
    model = clearwood.load(tmp_path / "model.json")
    assert "blocks of" in str(clearwood.assess_stability(model, frame.drop(columns="y"), frame.y, n_resamples=2))


def test_excluded_identifier_groups_the_folds_of_a_parquet_file(python_command, tmp_path):
    make_customers(5).to_parquet(tmp_path / "data.parquet")
    assert "share a fold" in python_command("train", "data.parquet", "--target", "y", "--features", "a,amount").stderr


def test_invalid_excluded_columns_are_no_error(train, command, tmp_path):
    frame = make_customers(5)
    expected = train(frame, "--group", "customer_id")["score"]
    assert (
        train(frame.assign(invoice_no=["C1", *range(len(frame) - 1)]), "--ignore", "customer_id,invoice_no")["score"]
        == expected
    )
    frame.assign(name="Zoë").to_csv(tmp_path / "latin.csv", index=False, encoding="latin-1")
    assert "share a fold" in command("train", "latin.csv", "--target", "y", "--ignore", "name,customer_id").stderr


@pytest.mark.parametrize("is_index", [False, True])
def test_unlisted_or_index_identifier_groups_the_folds_of_an_estimator(is_index):
    X = make_customers(5)
    y = X.pop("y").to_numpy()
    expected = clearwood.CARTClassifier().fit(X, y, groups="customer_id")
    expected_stability = clearwood.assess_stability(expected, X, y, n_resamples=3)
    X = X.set_index("customer_id") if is_index else X
    model = clearwood.CARTClassifier(features=None if is_index else ["a", "b", "amount"]).fit(X, y)
    pd.testing.assert_frame_equal(model.pruning_table_, expected.pruning_table_)
    stability = clearwood.assess_stability(model, X, y, n_resamples=3)
    pd.testing.assert_frame_equal(stability.leaves, expected_stability.leaves)

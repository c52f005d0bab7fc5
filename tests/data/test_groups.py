"""The rows of a declared group or a named identifier share a fold."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from data.dependent_tables import LEARNERS, get_accuracy_gain, has_note, make_customers, make_noise

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:Dropped column "customer_id"')


def make_grouped_noise():
    """Returns 100 patients with 6 similar rows each, and one random class per patient."""
    frame = make_noise(100).loc[np.arange(600) % 100].rename_axis("patient").reset_index()
    frame[list("abcde")] += np.random.default_rng(0).normal(scale=1e-3, size=(600, 5))
    return frame


@pytest.mark.parametrize("flags", [["--learner", learner] for learner in LEARNERS] + [["--prune", "validation"]])
def test_groups_share_a_fold_and_are_not_an_input(train, flags):
    summary = train(make_grouped_noise(), "--group", "patient", *flags)
    assert get_accuracy_gain(summary) < 0.12
    assert [column["name"] for column in summary["columns"]] == list("abcde")


@pytest.mark.parametrize("rows_per_customer", [2, 30])
@pytest.mark.parametrize("pattern", ["{}", "C{}"])
def test_repeated_identifier_acts_as_the_group_column(train, pattern, rows_per_customer):
    frame = make_customers(rows_per_customer).sample(frac=1, random_state=0)
    frame["customer_id"] = frame.customer_id.map(pattern.format)
    summary = train(frame)
    assert get_accuracy_gain(summary) < 0.07
    assert summary["score"] == train(frame, "--group", "customer_id")["score"]
    assert get_accuracy_gain(train(frame, "--keep-ids")) > 0.1


def test_repeated_identifier_may_have_missing_values(train):
    frame = make_customers(5)
    guests = make_noise(2000)[["a", "b", "y"]].assign(amount=0.5)
    summary = train(pd.concat([frame, guests]))
    assert has_note(summary, 'Rows with the same "customer_id" share a fold')
    assert get_accuracy_gain(summary) < 0.04


@pytest.mark.parametrize("name", ["MRN", "USUBJID", "household"])
def test_identifier_without_a_suffix_groups_the_folds(train, name):
    frame = make_customers(5).rename(columns={"customer_id": name})
    assert train(frame)["score"] == train(frame, "--group", name)["score"]


def test_model_with_an_inferred_group_predicts_and_refits_from_its_training_frame():
    frame = make_customers(5)
    X, y = frame.drop(columns="y"), frame.a + frame.amount > 1
    with pytest.warns(clearwood.DataWarning, match="customer_id"):
        model = clearwood.CARTClassifier().fit(X, y)
    declared = clearwood.CARTClassifier().fit(X, y, groups="customer_id")
    assert (model.predict(X) == declared.predict(X)).all()
    assert model.refit(X, y).to_text() == declared.refit(X, y).to_text()
    assess = clearwood.assess_stability
    pd.testing.assert_frame_equal(
        assess(model, X, y, n_resamples=5).leaves, assess(declared, X, y, n_resamples=5).leaves
    )


def test_rows_without_a_group_are_independent_in_evaluation_and_resampling():
    frame = make_customers(5).assign(y=lambda rows: (rows.a > 0.5) ^ (rows.b > 0.8))
    X, y = frame[["customer_id", "a", "amount"]], frame.y
    is_guest = np.arange(len(X)) >= len(X) // 2
    missing = X.assign(customer_id=np.where(is_guest, np.nan, X.customer_id.factorize()[0]))
    distinct = missing.assign(customer_id=missing.customer_id.mask(is_guest, -1.0 - np.arange(len(X))))
    model = clearwood.CARTClassifier(max_depth=1).fit(missing, y)
    declared = clearwood.CARTClassifier(max_depth=1).fit(distinct, y, groups="customer_id")
    pd.testing.assert_frame_equal(model.evaluate(missing, y).intervals, declared.evaluate(distinct, y).intervals)
    assess = clearwood.assess_stability
    pd.testing.assert_frame_equal(
        assess(model, missing, y, n_resamples=5).leaves, assess(declared, distinct, y, n_resamples=5).leaves
    )


def test_evaluation_intervals_count_the_equal_rows_of_a_group_once(command, tmp_path):
    frame = make_customers(5).assign(y=lambda rows: (rows.a > 0.5) ^ (rows.b > 0.8))
    X, y = frame[["customer_id", "a"]], frame.y
    model = clearwood.CARTClassifier(max_depth=1).fit(X, y, groups="customer_id")
    expected = model.evaluate(X[::5], y[::5]).intervals.loc["sensitivity", ["low", "high"]].tolist()
    assert model.evaluate(X, y).intervals.loc["sensitivity", ["low", "high"]].tolist() == pytest.approx(expected)
    model.save(tmp_path / "model.json")
    frame.to_csv(tmp_path / "data.csv", index=False)
    evaluation = json.loads(command("evaluate", "model.json", "data.csv", "--json").stdout)
    assert [evaluation["sensitivity_low"], evaluation["sensitivity_high"]] == pytest.approx(expected)


def test_folds_do_not_depend_on_group_labels(train):
    frame = make_grouped_noise()
    renamed = frame.assign(patient=frame.patient.map("p{}".format))
    assert train(frame, "--group", "patient")["score"] == train(renamed, "--group", "patient")["score"]


def test_fold_count_is_at_most_the_group_count(train):
    assert train(make_noise(90).assign(site=[1, 2, 3] * 30), "--group", "site")["score"]["folds"] == 3


@pytest.mark.parametrize("flag", ["--group", "--time-column"])
def test_missing_and_constant_keys_are_rejected(train, flag):
    assert "missing in 30 rows" in train(make_noise(90).assign(key=[1, 2, None] * 30), flag, "key", status=1)
    assert "single value" in train(make_noise(90).assign(key=1), flag, "key", status=1)


def test_winnowing_holds_out_whole_groups(command, tmp_path):
    make_grouped_noise().rename(columns={"patient": "site"}).to_csv(tmp_path / "data.csv", index=False)

    def count_holdout_errors(flag):
        result = command("train", "data.csv", "--target", "y", flag, "site", "--learner", "c50", "--winnow", "--trace")
        return float(re.search(r"makes (\S+) errors on the other half", result.stdout)[1])

    assert count_holdout_errors("--ignore") < 100 < count_holdout_errors("--group")  # Of 300 rows of noise.

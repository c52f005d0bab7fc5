"""An entity key is recognized by its values, whatever its name, and a category is not taken for one."""

import numpy as np
import pandas as pd
import pytest
from data.dependent_tables import get_accuracy_gain, has_note, make_customers, make_noise

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:Dropped column "Konto"')


def make_accounts(rows_per_account=5, pattern="K{}"):
    frame = make_customers(rows_per_account)
    return frame.assign(Konto=frame.pop("customer_id").map(pattern.format))


@pytest.mark.parametrize("rows_per_account", [2, 12])
@pytest.mark.parametrize("is_regression", [False, True])
def test_string_key_scores_as_a_group_column(train, is_regression, rows_per_account):
    frame = make_accounts(rows_per_account).sample(frac=1, random_state=0)
    frame = frame.assign(y=np.sin(1000 * frame.a)) if is_regression else frame
    summary = train(frame, "--max-depth", 8)
    assert has_note(summary, 'Dropped column "Konto"')
    assert summary["score"] == train(frame, "--max-depth", 8, "--group", "Konto")["score"]


@pytest.mark.parametrize("flags", [[], ["--ignore", "Konto"], ["--features", "a,b,Konto"]])
def test_numeric_key_or_attribute_groups_the_folds_and_remains_an_input(train, flags):
    summary = train(make_accounts(pattern="{}"), *flags)
    assert get_accuracy_gain(summary) < 0.07
    assert not has_note(summary, "Dropped")


def test_key_takes_precedence_over_copies(train):
    frame = make_accounts()
    assert get_accuracy_gain(train(pd.concat([frame, frame[::3]]))) < 0.07


@pytest.mark.parametrize("key", ["customer_id", "Konto"])
@pytest.mark.parametrize("is_sorted_by_date", [False, True])
def test_monthly_snapshots_with_one_class_per_entity_get_group_folds(train, is_sorted_by_date, key):
    frame = make_accounts(12).rename(columns={"Konto": key})
    frame["date"] = np.tile(pd.date_range("2020-01", periods=12, freq="MS"), 300)
    summary = train(frame.sort_values("date", kind="stable") if is_sorted_by_date else frame, "--learner", "c50")
    assert has_note(summary, f'"{key}" share a fold')
    assert get_accuracy_gain(summary) < 0.07


@pytest.mark.parametrize("name", ["Account", "pid", "Kundennummer", "patnr", "cliente", "patient_nbr"])
def test_key_without_attributes_is_recognized_by_its_name(train, name):
    frame = make_accounts().rename(columns={"Konto": name}).drop(columns=["a", "b"])
    assert get_accuracy_gain(train(frame)) < 0.07


@pytest.mark.parametrize("level_count", [30, 400])
@pytest.mark.parametrize("is_exact", [False, True])
def test_category_with_a_noisy_effect_or_without_attributes_remains_an_input(train, is_exact, level_count):
    rng = np.random.default_rng(0)
    codes = rng.integers(level_count, size=2000)
    frame = make_noise(2000).assign(product=[f"p{code}" for code in codes], y=codes % 2 == 0)
    if not is_exact:
        frame = frame.assign(price=rng.random(level_count)[codes], y=frame.y ^ (rng.random(2000) < 0.1))
    summary = train(frame)
    assert not has_note(summary, "fold")
    assert get_accuracy_gain(summary) > 0.2


def test_number_that_determines_the_target_by_thresholds_is_no_key(train):
    age = np.random.default_rng(0).integers(18, 90, size=1000)
    frame = make_noise(1000).assign(age=age, birth_year=2025 - age, y=(age > 40) & (age < 60))
    assert not has_note(train(frame), "fold")


@pytest.mark.parametrize("pattern", ["K{}", "{}"])
def test_editor_regrows_the_model_with_the_detected_folds(pattern):
    X = make_accounts(pattern=pattern)
    X["Konto"] = X.Konto if pattern == "K{}" else X.Konto.astype(int)
    y = (X.a > 0.5) ^ ((X.pop("y") == "yes") & (X.b < 0.4))
    model = clearwood.CARTClassifier().fit(X, y)
    assert 1 < model.n_leaves_ < 10
    np.testing.assert_allclose(model.edit(X, y).grow_node(0).to_estimator().predict_proba(X), model.predict_proba(X))


def test_category_with_many_rows_per_value_remains_an_input():
    rng = np.random.default_rng(0)
    codes = rng.integers(40, size=4000)
    frame = pd.DataFrame({"product": np.char.add("p", codes.astype(str)), "price": rng.random(40)[codes]})
    model = clearwood.CARTClassifier().fit(frame.assign(amount=rng.random(len(frame))), codes % 2)
    assert model.n_leaves_ == 2
    assert model.score(frame.assign(amount=0.5), codes % 2) == 1


@pytest.mark.parametrize("name", ["product_code", "SKU"])
def test_catalog_code_that_determines_the_target_remains_an_input(name):
    rng = np.random.default_rng(0)
    codes = rng.integers(100, size=2000)
    X = make_noise(2000).assign(price=rng.random(100)[codes], **{name: np.char.add("p", codes.astype(str))})
    y = rng.integers(3, size=100)[codes]
    with pytest.warns(clearwood.DataWarning, match="only for values seen in training"):
        model = clearwood.CARTClassifier().fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) == 1

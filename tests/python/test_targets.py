"""The types of `y` and `sample_weight`, and the options that name classes."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import r2_score

import clearwood
from clearwood import CARTClassifier, CARTRegressor, DataWarning

X = pd.DataFrame({"x": np.arange(60.0)})
IS_HIGH = np.arange(60) >= 30


def test_duration_target_is_scored_in_seconds():
    y = pd.to_timedelta(X["x"], unit="h").rename("wait")
    model = CARTRegressor().fit(X, y)
    assert model.score(X, y) == pytest.approx(r2_score(3600 * X["x"], model.predict(X)))


@pytest.mark.filterwarnings("ignore:Read column")
def test_target_is_scored_in_the_training_unit(tmp_path):
    def read_masses(unit, factor):
        X.assign(mass=[f"{factor * row} {unit}" for row in range(60)]).to_csv(tmp_path / "masses.csv", index=False)
        return clearwood.read(tmp_path / "masses.csv")["mass"]

    model = CARTRegressor().fit(X, read_masses("kg", 1))
    assert model.score(X, read_masses("g", 1000)) == pytest.approx(r2_score(X["x"], model.predict(X)))


def test_masked_target_and_weight_are_missing():
    is_masked = np.arange(60) % 10 == 0
    with pytest.warns(DataWarning, match="Dropped 6 rows"):
        model = CARTRegressor().fit(X, np.ma.masked_equal(np.where(is_masked, -9999, 5), -9999))
    assert (model.predict(X) == 5).all()
    with pytest.raises(ValueError, match=r"row 1 of weight column .* is missing"):
        CARTClassifier().fit(X, IS_HIGH, np.ma.masked_array(np.ones(60, int), is_masked))


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize(
    ("make_table", "select_target"),
    [
        (pd.DataFrame, lambda table: table[["label"]]),
        (pl.DataFrame, lambda table: table.select("label")),
        (pa.table, lambda table: table.select(["label"])),
        (pa.table, lambda table: table["label"]),
    ],
)
def test_target_in_x_is_dropped_for_every_type_of_named_column(make_table, select_target):
    table = make_table({"constant": np.zeros(60), "label": IS_HIGH.astype(int)})
    with pytest.warns(DataWarning, match="it is the target"):
        assert CARTClassifier().fit(table, select_target(table)).n_leaves_ == 1


def test_target_name_as_y_is_rejected():
    with pytest.raises(ValueError, match=r"table\['late'\]"):
        CARTClassifier().fit(pd.DataFrame({"x": [1, 2], "late": ["no", "yes"]}), "late")


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("estimator_class", "y"), [(CARTRegressor, 2.5 * np.arange(60)), (CARTClassifier, np.where(IS_HIGH, "a", "b"))]
)
def test_copy_of_target_in_x_is_not_an_input(make_frame, estimator_class, y):
    table = make_frame({"late": y, "x": X["x"].to_numpy()})
    with pytest.warns(DataWarning, match="Dropped column 'late'"):
        estimator = estimator_class().fit(table, table["late"], X_val=table, y_val=y)
    expected = estimator_class().fit(table[["x"]], table["late"], X_val=table, y_val=y)
    assert estimator.to_text() == expected.to_text()
    assert estimator.feature_importances_.tolist() == [0, 1]
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).predict(table.to_numpy()), expected.predict(table))


def test_lagged_target_stays_an_input():
    table = pd.DataFrame({"price": np.arange(100.0)})
    with pytest.warns(DataWarning, match="both have the column 'price'"):
        assert CARTRegressor().fit(table, table["price"].shift(-1).ffill()).n_leaves_ > 1


@pytest.mark.parametrize("make_vector", [pl.Series, pd.Series, list])
def test_regressor_accepts_booleans_with_missing_values(make_vector):
    with pytest.warns(DataWarning, match="Dropped 15 rows"):
        model = CARTRegressor(max_depth=0).fit(X, make_vector([True, False, None, True] * 15))
    assert model.predict(X) == pytest.approx(2 / 3)


def test_sparse_target_gives_dense_labels():
    assert CARTClassifier().fit(X, pd.arrays.SparseArray(IS_HIGH.astype(int))).classes_.tolist() == [0, 1]


@pytest.mark.parametrize("convert", [pd.Timestamp, np.datetime64, lambda text: pd.Timestamp(text).date()])
def test_options_match_date_labels_by_value(convert):
    y = pd.Series(pd.to_datetime(np.where(IS_HIGH, "2031-02-01", "2031-01-01")))
    first, second = convert("2031-01-01"), convert("2031-02-01")
    for options in ({"class_weight": {second: 3}}, {"priors": {second: 0.75}}):
        assert CARTClassifier(max_depth=0, **options).fit(X, y).predict_proba(X)[0] == pytest.approx([0.25, 0.75])
    assert CARTClassifier(max_depth=0, costs={(second, first): 3}).fit(X, y).predict(X)[0] == y.iloc[-1]


def test_errors_name_the_argument():
    with pytest.raises(ValueError, match="y has labels of types that cannot be sorted"):
        CARTClassifier().fit(X, [1, "a"] * 30)
    with pytest.raises(ValueError, match="sample_weight must be the weights, not a column name"):
        CARTClassifier().fit(X, IS_HIGH, "x")
    with pytest.raises(ValueError, match="cv must yield indices of the 60 rows"):
        CARTClassifier(cv=[([0, 1], [60])]).fit(X, IS_HIGH)
    with pytest.raises(TypeError, match="pass learners='c45'"):
        clearwood.compare(X, IS_HIGH, learner="c45")
    with pytest.raises(ValueError, match="CARTClassifier"):
        clearwood.compare(X, IS_HIGH, learners=[CARTClassifier()])

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import clearwood

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings("error::clearwood.DataWarning", 'ignore:Dropped column "Id"'),
]


def test_copied_identifier_and_excluded_levels_match_local_fit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Id": range(200), "x": rng.normal(size=200), "city": rng.choice(["Graz", "Oslo"], 200)})
    table = table.assign(y=(table.x + (table.city == "Oslo") > 0.5).astype(int), weight=1)
    table.loc[:4, ["city", "y", "weight"]] = "Bern", -1, 0
    table = pd.concat([table, table], ignore_index=True)
    estimator = clearwood.C45Classifier(costs={(1, 0): 3})
    expected = clone(estimator).fit(table[["Id", "x", "city"]], table.y, table.weight)
    estimator = clearwood.dask.fit(estimator, dd.from_pandas(table, npartitions=3), "y", "weight")
    assert pickle.dumps(estimator._model) == pickle.dumps(expected._model)
    assert estimator._model.input_names == ["x", "city"]
    assert estimator.classes_.tolist() == [-1, 0, 1]


def test_na_values_match_local_fit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.sort(rng.choice([1, 2, 999], 300)), "job": rng.choice(["clerk", "cook", "?"], 300)})
    table["y"] = (table.x == 2) ^ (table.job == "?")
    estimator = clearwood.CARTClassifier(na_values={"x": [999], "job": ["?"]}, prune="none")
    expected = clone(estimator).fit(table[["x", "job"]], table.y)
    estimator = clearwood.dask.fit(estimator, dd.from_pandas(table, npartitions=3), "y")
    assert pickle.dumps(estimator._model) == pickle.dumps(expected._model)


def test_default_event_class_is_the_rarest_of_all_partitions():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.sort(rng.normal(size=600)), "age": rng.normal(size=600), "unused": 1})
    table["y"] = np.where(table.x + rng.normal(0, 0.5, 600) > 0.6, "bad", "good")  # The last partition's majority.
    estimator = clearwood.CARTClassifier(features=["x", "age"], monotonic_cst=[-1, 0, 0], min_events_leaf=5, cv=2)
    expected = clone(estimator).fit(table.drop(columns="y"), table.y)
    estimator = clearwood.dask.fit(estimator, dd.from_pandas(table, npartitions=3), "y")
    assert pickle.dumps(estimator._model) == pickle.dumps(expected._model)
    assert estimator.n_leaves_ > 1

"""A column's type must be inferred from all partitions together."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import clearwood

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings(
        "error::clearwood.DataWarning",
        "ignore:Read column '30' as categorical",
        'ignore:Dropped column "20"',
        "ignore:Dropped .* in which the target",
    ),
]


def test_types_names_and_labels_match_local_fit():
    charges = [*map(str, range(39)), " "]
    X = pd.DataFrame({30: [1, 2] * 18 + [2**53, 2**53 + 1] * 2, 10: charges, 20: [f"u{row}" for row in range(40)]})
    y = pd.Series(np.repeat(["1", "10"], 20), name="y")
    expected = clearwood.C45Classifier().fit(X, y)
    estimator = clearwood.dask.fit(clearwood.C45Classifier(), dd.from_pandas(X.assign(y=y), npartitions=2), "y")
    assert pickle.dumps(estimator._model) == pickle.dumps(expected._model)
    assert [field.kind.name for field in estimator._model.fields] == ["categorical", "numeric"]
    assert estimator.feature_names_in_.tolist() == ["30", "10", "20"]


@pytest.mark.parametrize(("last_label", "classes"), [("2", ["1", "2"]), ("high", ["1", "NA", "high"])])
def test_target_markers_are_inferred_from_all_partitions(last_label, classes):
    frame = pd.DataFrame({"x": np.arange(40.0), "y": np.repeat(["1", "NA", "1", last_label], 10)})
    expected = clearwood.C45Classifier().fit(frame[["x"]], frame.y)
    estimator = clearwood.dask.fit(clearwood.C45Classifier(), dd.from_pandas(frame, npartitions=2), "y")
    assert estimator.classes_.tolist() == classes
    assert pickle.dumps(estimator._model) == pickle.dumps(expected._model)

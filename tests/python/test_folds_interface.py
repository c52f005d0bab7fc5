"""`groups`, `time_column`, scikit-learn's splitters and metadata routing."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline

import clearwood
from clearwood import CARTClassifier, CARTRegressor

# The target is random, but constant within a group, and the inputs identify the group.
RNG = np.random.default_rng(0)
GROUPS = RNG.permutation(np.repeat(np.arange(60), 8))
X = pd.DataFrame(RNG.random((60, 2))[GROUPS] + RNG.normal(0, 1e-4, (480, 2)), columns=["a", "b"])
y = pd.Series(RNG.integers(2, size=60)[GROUPS], name="y")
#: The Brier score of the unpruned tree is near 0 if folds divide groups, and near 1 if they do not.
MIN_GROUPED_LOSS = 0.5


def get_unpruned_loss(model):
    return model.pruning_table_["held_out_loss"].iloc[-1]


@pytest.mark.parametrize(
    "groups",
    [
        GROUPS,
        GROUPS / 7,
        GROUPS + 2**60,
        GROUPS.astype("M8[D]"),
        GROUPS[:, None],
        [f"patient {group}" for group in GROUPS],
        [divmod(group, 7) for group in GROUPS.tolist()],
        [group if group % 2 else f"g{group}" for group in GROUPS.tolist()],
        pd.Categorical(GROUPS),
        pl.Series(GROUPS),
    ],
    ids=["int", "float", "large_int", "date", "column", "str", "tuple", "mixed", "category", "polars"],
)
def test_rows_of_one_group_share_a_fold(groups):
    model = CARTClassifier().fit(X, y, groups=groups)
    assert get_unpruned_loss(model) > MIN_GROUPED_LOSS
    assert model.n_features_in_ == 2


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_named_group_column_is_not_an_input(convert):
    model = CARTClassifier().fit(convert(X.assign(patient=GROUPS)), y, groups="patient")
    expected = CARTClassifier().fit(X, y, groups=GROUPS)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert model.pruning_table_.equals(expected.pruning_table_)
    np.testing.assert_array_equal(model.predict(X), model.predict(convert(X.assign(patient=0))))


def test_model_with_groups_matches_command(command, tmp_path):
    table = X.assign(patient=[f"p{group}" for group in GROUPS], y=y)
    table.to_csv(tmp_path / "data.csv", index=False)
    CARTClassifier().fit(X, y, groups=table["patient"]).save(tmp_path / "python.json")
    model_text = command("train", "data.csv", "-t", "y", "--group", "patient", "-o", "-").stdout
    assert model_text == (tmp_path / "python.json").read_text()


@pytest.mark.parametrize(
    ("groups", "message"), [("patient", "groups is 'patient', but X has no such column"), (GROUPS[1:], r"\(479,\)")]
)
def test_invalid_groups_are_rejected(groups, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier().fit(X, y, groups=groups)


def test_every_estimator_accepts_groups_and_time_column(estimator_class, tmp_path):
    estimator_class().fit(X, y, groups=GROUPS)
    estimator_class(time_column="a", keep_ids=True).fit(X, y).save(tmp_path / "model.json")
    assert clearwood.load(tmp_path / "model.json").time_column == "a"


@pytest.mark.parametrize("groups", ["patient", GROUPS, None], ids=["name", "array", "default"])
def test_editor_prunes_on_grouped_folds(groups):
    expected = CARTClassifier().fit(X.assign(patient=GROUPS), y, groups="patient")
    editor = expected.edit(X.assign(patient=GROUPS), y, groups=groups)
    assert editor.grow_node(0).to_estimator().n_leaves_ == expected.n_leaves_ < CARTClassifier().fit(X, y).n_leaves_


def test_splitter_receives_groups():
    model = CARTClassifier(cv=GroupKFold(3)).fit(X.assign(patient=GROUPS), y, groups="patient")
    expected = CARTClassifier(cv=list(GroupKFold(3).split(X, y, GROUPS))).fit(X, y)
    assert model.pruning_table_.equals(expected.pruning_table_)


@pytest.mark.filterwarnings('ignore:Dropped 2 rows in which the target "y" is missing')
@pytest.mark.parametrize("splitter", [StratifiedKFold(3), TimeSeriesSplit(3)])
@pytest.mark.parametrize("dtype", [float, object, "str"])
def test_splitter_accepts_missing_targets(splitter, dtype):
    assert CARTClassifier(cv=splitter).fit(X, y.astype(dtype).mask(y.index < 2)).n_leaves_ > 1


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_compare_scores_on_unseen_groups(cv):
    options = {"cv": cv, "learners": ["cart"], "score": "accuracy"}
    comparison = clearwood.compare(X.assign(patient=GROUPS), y, groups="patient", **options)
    assert comparison.table["score"].max() < 0.7
    assert list(comparison.model.feature_names_in_) == ["a", "b"]
    assert get_unpruned_loss(comparison.model) > MIN_GROUPED_LOSS


@pytest.mark.parametrize("is_requested_explicitly", [False, True])
def test_metadata_routing_passes_groups_to_fit(is_requested_explicitly):
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = CARTClassifier().set_fit_request(groups=True) if is_requested_explicitly else CARTClassifier()
        pipeline = make_pipeline(estimator)
        search = GridSearchCV(pipeline, {"cartclassifier__cv": [5]}, cv=GroupKFold(2)).fit(X, y, groups=GROUPS)
        results = cross_validate(pipeline, X, y, cv=GroupKFold(2), params={"groups": GROUPS}, return_estimator=True)
    for fitted_pipeline in (search.best_estimator_, *results["estimator"]):
        assert get_unpruned_loss(fitted_pipeline[-1]) > MIN_GROUPED_LOSS


def test_time_column_is_a_name_or_an_index():
    rng = np.random.default_rng(1)
    walks = pd.DataFrame({"x": rng.normal(size=400).cumsum(), "day": range(400), "y": rng.normal(size=400).cumsum()})
    walks = walks.sample(frac=1, random_state=0)
    inputs, target = walks[["x", "day"]], walks["y"]
    expected = get_unpruned_loss(CARTRegressor(time_column="day").fit(inputs, target))
    assert expected > 2 * get_unpruned_loss(CARTRegressor(time_column="none").fit(inputs, target))
    for index, values in [(1, inputs), (np.int64(-1), inputs.to_numpy())]:
        assert get_unpruned_loss(CARTRegressor(time_column=index).fit(values, target)) == expected
    by_time, at_random = (
        clearwood.compare(inputs, target, learners=["m5"], time_column=index) for index in (1, "none")
    )
    assert by_time.table["score"].item() > 1.5 * at_random.table["score"].item()
    assert by_time.model.time_column == 1


@pytest.mark.parametrize("time_column", [2, True, 0.5, "day"])
def test_invalid_time_column_is_rejected(time_column):
    with pytest.raises(ValueError, match=str(time_column)):
        CARTClassifier(time_column=time_column).fit(X, y)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("model/version_1/*.pickle")), ids=lambda path: path.stem
)
def test_version_1_pickle_gets_added_parameters(path):
    model = pickle.loads(path.read_bytes())
    assert model.get_params()["time_column"] is None
    assert repr(clone(model)) == repr(model)
    assert pickle.loads(pickle.dumps(model.set_params(time_column="year"))).time_column == "year"

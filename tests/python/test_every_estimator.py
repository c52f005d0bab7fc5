import inspect
import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import clearwood

pytestmark = pytest.mark.filterwarnings(
    "error::clearwood.DataWarning", 'ignore:Dropped 2 rows in which the target "body_mass_g"'
)


@pytest.fixture
def estimator_and_data(estimator_class, penguins):
    """An unfitted estimator, `X`, and a `y` for its task (classification or regression)."""
    estimator = estimator_class()
    target = "species" if is_classifier(estimator) else "body_mass_g"
    return estimator, penguins.drop(columns=target), penguins[target]


@pytest.mark.filterwarnings("ignore:Skipping check check_array_api_input")
def test_passes_scikit_learn_estimator_checks(estimator_class):
    check_estimator(estimator_class())


def test_pickle_and_model_file_round_trip(estimator_and_data, tmp_path):
    estimator, X, y = estimator_and_data
    estimator.fit(X, y).save(tmp_path / "model.json")
    for restored in (pickle.loads(pickle.dumps(estimator)), clearwood.load(tmp_path / "model.json")):
        assert type(restored) is type(estimator)
        assert restored.get_params() == estimator.get_params()
        assert restored.to_text() == estimator.to_text()
        np.testing.assert_array_equal(restored.predict(X), estimator.predict(X))
        np.testing.assert_array_equal(restored.feature_names_in_, X.columns)


def test_model_and_predictions_match_command(estimator_and_data, command, examples, tmp_path):
    estimator, X, y = estimator_and_data
    estimator.fit(X, y).save(tmp_path / "python.json")
    data = examples / "penguins.csv"
    command("train", data, "--target", y.name, "--learner", estimator._learner, "--cv", 0, "-o", "command.json")
    assert (tmp_path / "python.json").read_bytes() == (tmp_path / "command.json").read_bytes()
    command("predict", "python.json", data, "-o", "out.csv")
    command_predictions = clearwood.read(tmp_path / "out.csv")["prediction"]
    np.testing.assert_array_equal(command_predictions, estimator.predict(X))


def test_inspection_methods_are_consistent(estimator_and_data):
    estimator, X, y = estimator_and_data
    if isinstance(estimator, clearwood.M5Regressor):
        estimator.set_params(prune="none")  # Pruning would leave one leaf, and importance counts only splits.
    estimator.fit(X, y)
    assert 0 < estimator.n_leaves_ <= len(estimator.to_rules())
    assert estimator.n_leaves_ == 1 or estimator.feature_importances_.sum() == pytest.approx(1)
    assert estimator.apply(X).shape == (len(X),)
    assert estimator.explain(X)["conditions"].str.len().min() > 0


def test_grid_search_in_pipeline_needs_no_preprocessing(estimator_and_data):
    estimator, X, y = estimator_and_data
    pipeline = make_pipeline(estimator)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[0][0]}__keep_ids": [False, True]}, cv=3, error_score="raise")
    order = np.random.default_rng(0).permutation(np.flatnonzero(y.notna()))
    assert search.fit(X.iloc[order], y.iloc[order]).best_score_ > 0.7


def test_single_row_prediction_matches_batch(estimator_and_data):
    estimator, X, y = estimator_and_data
    matrix = X.select_dtypes("number").to_numpy()
    estimator.fit(matrix, y)
    for method in ("predict", "apply", "predict_proba"):
        if hasattr(estimator, method):
            row_predictions = [getattr(estimator, method)(matrix[row : row + 1]) for row in range(0, len(X), 3)]
            np.testing.assert_array_equal(np.concatenate(row_predictions), getattr(estimator, method)(matrix[::3]))
    frame = X.select_dtypes("number")
    estimator.fit(frame, y)
    assert estimator.predict(frame[:1]) == estimator.predict(frame.iloc[:1, ::-1]) == estimator.predict(frame)[0]


def test_thread_count_does_not_change_model(estimator_and_data):
    estimator, X, y = estimator_and_data
    assert clone(estimator).set_params(n_jobs=1).fit(X, y).to_text() == estimator.fit(X, y).to_text()


@pytest.mark.parametrize("row_count", [1, 5])
def test_constant_target_predicts_constant(estimator_and_data, row_count):
    estimator, X, y = estimator_and_data
    estimator.fit(X[:row_count], [y[0]] * row_count)
    assert set(estimator.predict(X)) == {y[0]}
    assert estimator.to_text()


def test_docstring_lists_every_parameter(estimator_class):
    parameters = inspect.signature(estimator_class).parameters
    assert "n_jobs" in parameters
    assert all(f"\n{name} : " in estimator_class.__doc__ for name in parameters)
    assert getattr(clearwood, estimator_class.__name__) is estimator_class

"""The time column of a stationary series is not an input."""

import numpy as np
import pytest
from data.dependent_tables import has_note, make_random_walks, make_stationary_series
from scipy.signal import lfilter

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


@pytest.mark.parametrize("slope", [0, 0.01])
def test_m5_uses_a_sorted_date_only_for_a_trend_beyond_serial_correlation(slope):
    rng = np.random.default_rng(0)
    X = make_random_walks().assign(x=rng.normal(size=1000)).drop(columns="y")
    y = X.x.to_numpy() / 4 + slope * np.arange(1000) + lfilter([0.4], [1, -0.9], rng.normal(size=1000))
    assert ("day" in set(clearwood.M5Regressor(keep_ids=True).fit(X, y).coefficients()["term"])) == (slope > 0)


@pytest.mark.parametrize("row_count", [100, 10_000])
@pytest.mark.parametrize("is_classification", [False, True])
def test_date_of_a_stationary_series_is_dropped(train, row_count, is_classification):
    frame = make_stationary_series(row_count)
    frame = frame.assign(y=frame.y > 0) if is_classification else frame
    for flags in ([], ["--time-column", "day"]):
        assert has_note(train(frame, "--learner", "chaid", *flags), 'Dropped column "day"')
    for flags in (["--keep-ids"], ["--features", "a,day"], ["--time-column", "none"]):
        assert not has_note(train(frame, "--learner", "chaid", *flags), "Dropped")
    assert not has_note(train(frame[["day", "y"]], "--learner", "chaid"), "Dropped")


@pytest.mark.parametrize(
    ("row_count", "noise_scale", "get_level"),
    [
        (60, 0, lambda time: time > 0.5),
        (60, 0, lambda time: np.sin(6 * time)),
        (300, 1, lambda time: 3 * (time > 0.7)),
        (1000, 1, lambda time: 2 * time),
        (20_000, 1, lambda time: 2 * (time > 0.98)),
    ],
)
def test_date_is_kept_for_a_level_shift_or_trend(train, row_count, noise_scale, get_level):
    frame = make_stationary_series(row_count)
    summary = train(frame.assign(y=noise_scale * frame.y + get_level(frame.index / row_count)), "--learner", "chaid")
    assert has_note(summary, "consecutive blocks")
    assert not has_note(summary, "Dropped")


def test_model_without_its_date_predicts_and_grows_by_period(tmp_path):
    X = make_stationary_series(300)
    y = X.pop("y") + X.a
    with pytest.warns(clearwood.DataWarning, match='Dropped column "day"'):
        model = clearwood.CARTRegressor().fit(X, y)
    model.save(tmp_path / "model.json")
    model = clearwood.load(tmp_path / "model.json")
    assert model.time_column == "day"
    editor = model.edit(X, y)
    editor.prune_node(0)
    editor.grow_node(0)
    np.testing.assert_allclose(editor.to_estimator().predict(X.drop(columns="day")), model.predict(X))

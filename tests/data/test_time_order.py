"""A serially correlated target gets folds of consecutive periods, and a cross-section does not."""

import numpy as np
import pandas as pd
import pytest
from data.dependent_tables import has_note, make_noise, make_random_walks, make_stationary_series

import clearwood

pytestmark = pytest.mark.filterwarnings("error::clearwood.DataWarning")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("is_classification", [False, True])
def test_sorted_dates_and_a_correlated_target_give_consecutive_folds(train, is_classification, step):
    frame = make_random_walks()[::step]
    if is_classification:
        frame = frame.assign(y=frame.y > frame.y.median())
    summary = train(frame)
    assert has_note(summary, "consecutive blocks")
    assert summary["score"] == train(frame, "--time-column", "day")["score"]
    random_summary = train(frame, "--time-column", "none")
    assert not has_note(random_summary, "consecutive")
    metric = "accuracy" if is_classification else "r2"
    assert summary["score"]["model"][metric] < 0.85 < 0.9 < random_summary["score"]["model"][metric]


@pytest.mark.parametrize(("order", "note"), [("day", "sorted by"), ("customer_id", "Rows with the same")])
def test_sort_order_decides_between_periods_and_an_identifier(train, order, note):
    frame = make_random_walks().assign(customer_id=np.arange(1000) // 10)
    if order == "customer_id":
        frame["day"] = np.tile(frame.day[:10], 100)
    assert has_note(train(frame), note)


@pytest.mark.parametrize("layout", ["panel", "late entries", "numeric dates"])
def test_time_order_is_detected_in_other_layouts(train, layout):
    frame = make_random_walks()
    if layout == "panel":
        frame = pd.concat([make_random_walks(seed).assign(store=f"s{seed}") for seed in range(3)])
    elif layout == "late entries":
        frame = frame.iloc[np.argsort(np.arange(1000) + 5 * (np.arange(1000) % 20 == 0))]
    else:
        frame["day"] = frame.day.dt.strftime("%Y%m%d")
    frame = frame.rename(columns={"day": "sale_date"})
    assert train(frame)["score"] == train(frame, "--time-column", "sale_date")["score"]


@pytest.mark.parametrize("frequency", ["M", "Q"])
def test_period_strings_order_the_folds(train, frequency):
    frame = make_random_walks()[:300][["x", "y"]]
    expected = train(frame.assign(step=range(300)), "--features", "x", "--time-column", "step")["score"]
    frame["period"] = pd.period_range("1950", periods=300, freq=frequency).astype(str)
    assert train(frame)["score"] == train(frame, "--time-column", "period")["score"] == expected


@pytest.mark.parametrize("layout", ["dates", "zone", "periods", "levels", "target"])
def test_time_index_gives_the_folds_of_a_time_column(layout):
    frame = make_random_walks()
    expected = clearwood.CARTRegressor(time_column="day", features=["x"]).fit(frame[["day", "x"]], frame.y)
    dates = pd.DatetimeIndex(frame.day)
    indexes = {
        "zone": dates.tz_localize("UTC"),
        "periods": dates.to_period("D"),
        "levels": pd.MultiIndex.from_product([["store"], dates]),
    }
    indexed = frame.set_index(indexes.get(layout, dates))
    X, y = (frame if layout == "target" else indexed)[["x"]], indexed.y
    model = clearwood.CARTRegressor().fit(X, y)
    pd.testing.assert_frame_equal(model.pruning_table_, expected.pruning_table_)
    assert model.feature_names_in_.tolist() == ["x"]


def test_time_index_applies_to_comparison_editing_and_resampling():
    frame = make_random_walks().set_index("day")
    X, y = frame[["x"]], frame.y
    by_time, at_random = (clearwood.compare(X, y, learners=["cart"], time_column=name) for name in (None, "none"))
    assert by_time.table.score["cart"] > y.std() > at_random.table.score["cart"]
    editor = by_time.model.edit(X, y)
    editor.grow_node(np.flatnonzero(by_time.model.tree_.children_left < 0)[0])
    assert editor.to_estimator().n_leaves_ < at_random.model.n_leaves_
    assert "blocks of consecutive rows" in str(clearwood.assess_stability(by_time.model, X, y, n_resamples=3))


def test_moderate_serial_correlation_is_detected_in_a_short_series(train):
    labels = np.resize(list("aaabbb"), 60)  # Cohen's kappa is 0.36.
    assert has_note(train(make_noise(60).assign(day=make_random_walks().day, y=labels)), "consecutive blocks")


def test_interleaved_series_give_consecutive_folds(train):
    frame = pd.concat([make_random_walks(1), make_random_walks(1).eval("y = -y")]).sort_values("day", kind="stable")
    assert has_note(train(frame), "consecutive blocks")


def test_independent_target_and_class_order_give_random_folds(train):
    frame = make_noise(1000).assign(day=make_random_walks().day)
    assert not has_note(train(frame), "fold")
    assert not has_note(train(frame.sort_values(["y", "day"])), "fold")


@pytest.mark.parametrize("row_count", [300, 10_000])
@pytest.mark.parametrize("is_evenly_spaced", [False, True])
def test_shuffled_series_scores_as_with_a_time_column(train, is_evenly_spaced, row_count):
    frame = make_stationary_series(row_count)
    frame = frame.sample(frac=1 if is_evenly_spaced else 0.5, random_state=0)
    summary = train(frame, "--max-depth", 3)
    assert has_note(summary, "consecutive blocks")
    assert summary["score"] == train(frame, "--max-depth", 3, "--time-column", "day")["score"]


@pytest.mark.parametrize("name", ["t", "time", "day", "week_no", "Month", "year"])
def test_series_with_a_numeric_time_gets_consecutive_folds(train, name):
    times = np.arange(1000) // (12 if name == "year" else 1)
    summary = train(make_random_walks().drop(columns="day").assign(**{name: times}))
    assert has_note(summary, f'sorted by "{name}"')
    assert summary["score"]["model"]["r2"] < 0.6  # It is 0.99 with random folds.


def make_cross_section(kind):
    rng = np.random.default_rng(0)
    frame, days, noise = make_noise(1000), rng.integers(1100, size=1000), rng.normal(size=1000)
    if kind == "survival":
        event_times, censoring_times = rng.exponential(300 * np.exp(-frame.a)), np.minimum(days, 600)
        times = np.ceil(np.minimum(event_times, censoring_times))
        return frame.assign(time=times, y=event_times < censoring_times).sort_values(["time", "y"])
    if kind == "trend":
        return frame.assign(t=range(1000), y=np.arange(1000) + noise)
    season = np.sin(2 * np.pi * days / 365)
    frame = frame.assign(a=frame.a + season, y=days > 500 if kind == "birth date" else 3 * season + noise)
    if kind == "month":
        return frame.assign(month=days % 365 // 31).sort_values("month")
    return frame.assign(date=pd.Timestamp("2000") + pd.to_timedelta(days, "D"), age=days // 30)


@pytest.mark.parametrize("kind", ["survival", "trend", "season", "month", "birth date"])
def test_smooth_effect_of_a_time_gives_random_folds(train, kind):
    assert not has_note(train(make_cross_section(kind), "--max-depth", 1), "fold")

"""Integer weights are counts, unless they are survey weights."""

import itertools

import numpy as np
import pandas as pd
import pytest
from data.dependent_tables import (
    LEARNERS,
    get_accuracy_gain,
    has_note,
    make_categorical_table,
    make_noise,
)


def test_large_weights_with_levels_and_a_continuous_target_are_survey_weights(train):
    rng = np.random.default_rng(0)
    frame = make_categorical_table(500, [4, 5], 0).assign(y=rng.normal(size=500), w=rng.integers(100, 3001, 500))
    summary = train(frame, "--weight", "w")
    assert has_note(summary, "treated as relative")
    assert summary["leaves"] == 1


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("row_count", [49, 2000])
def test_large_integer_weights_on_noise_are_relative(train, row_count, learner):
    frame = make_noise(row_count).assign(w=np.random.default_rng(0).integers(100, 3001, size=row_count))
    summary = train(frame, "--weight", "w", "--learner", learner)
    assert has_note(summary, "treated as relative")
    assert get_accuracy_gain(summary) < 1 / np.sqrt(row_count)
    assert summary["score"] == train(frame.assign(w=frame.w / 4096), "--weight", "w", "--learner", learner)["score"]
    assert has_note(train(frame, "--weight", "w", "--weight-kind", "counts"), "treated as counts")


def test_large_integer_weights_on_repeated_rows_are_relative(train):
    frame = make_categorical_table(1000, (3, 4, 5), 0.5).assign(w=np.arange(1000) + 100)
    assert has_note(train(frame, "--weight", "w"), "treated as relative")


def test_small_integer_weights_are_counts_whose_rows_stay_whole(train):
    summary = train(make_noise(49).assign(w=np.arange(49) % 5 + 3), "--weight", "w")
    assert has_note(summary, "treated as counts")
    assert get_accuracy_gain(summary) < 0.15


@pytest.mark.parametrize("level_counts", [(2, 2, 4), (4, 5, 6)])
def test_count_table_scores_as_its_repeated_rows(train, level_counts):
    rng = np.random.default_rng(0)
    cells = itertools.product(*map(range, level_counts), ["no", "yes"])
    table = pd.DataFrame(cells, columns=["a", "b", "c", "y"])
    table["w"] = rng.integers(30, 300, size=len(table))
    summary = train(table, "--weight", "w")
    repeated_summary = train(table.loc[table.index.repeat(table.w)].drop(columns="w"))
    assert has_note(summary, "treated as counts")
    assert get_accuracy_gain(summary) == pytest.approx(get_accuracy_gain(repeated_summary), abs=0.01)

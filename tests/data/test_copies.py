"""Copies of a row share a fold, and rows that repeat by chance do not."""

import numpy as np
import pandas as pd
import pytest
from data.dependent_tables import LEARNERS, get_accuracy_gain, has_note, make_categorical_table, make_noise


def make_copies(kind):
    noise = make_noise(300, 0.1 if kind == "events" else 0.5)
    if kind == "events":
        return pd.concat([noise, *[noise[noise.y == "yes"]] * 9])
    if kind == "resampled":
        return (
            (noise.drop(columns="y") * [40, 2, 4, 50, 150])
            .round()
            .assign(y=noise.y)
            .sample(1025, replace=True, random_state=0)
        )
    return pd.concat([noise, noise]).sample(frac=1, random_state=0) if kind == "shuffled" else pd.concat([noise, noise])


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("kind", ["twice", "shuffled", "events", "resampled"])
def test_copies_of_noise_score_no_more_than_the_baseline(train, kind, learner):
    summary = train(make_copies(kind), "--learner", learner)
    assert has_note(summary, "copies of a row share a fold")
    assert get_accuracy_gain(summary) < 0.07
    assert learner != "cart" or summary["leaves"] == 1


def test_copies_are_detected_in_a_sample_of_a_large_table(train):
    noise = make_noise(20_000)
    assert has_note(train(pd.concat([noise, noise[:2000]]), "--max-depth", 1), "copies")


@pytest.mark.parametrize("flip_rate", [0, 0.2])
@pytest.mark.parametrize("level_counts", [(3, 4, 5), (10, 10, 10), (30, 20, 20)])
@pytest.mark.parametrize("encoding", ["plain", "one_hot", "derived"])
def test_chance_repeats_are_independent(train, encoding, level_counts, flip_rate):
    frame = make_categorical_table(2000, level_counts, flip_rate)
    if encoding == "one_hot":
        frame = pd.get_dummies(frame, columns=["x0", "x1", "x2"])
    elif encoding == "derived":
        frame = frame.assign(name=frame.x0 + "_name", code=frame.x1.str[1:], pair=frame.x0 + frame.x2)
    assert not has_note(train(frame, "--max-depth", 2), "fold")


@pytest.mark.parametrize("name", ["breast.w", "vote"])
def test_repeats_of_typical_rows_in_public_tables_are_independent(command, shared, name):
    assert (
        "share a fold" not in command("train", shared / f"data/classification/{name}.arff", "--target", "Class").stderr
    )


@pytest.mark.parametrize("max_weight", [5, 3000])
def test_weighted_copies_are_not_a_count_table(train, max_weight):
    noise = make_noise(300).assign(w=np.random.default_rng(0).integers(1, max_weight, size=300))
    summary = train(pd.concat([noise, noise]), "--weight", "w")
    assert has_note(summary, "copies of a row share a fold")
    assert get_accuracy_gain(summary) < 0.07


def test_copies_that_differ_in_one_column_share_a_fold(train):
    noise = make_noise(300)
    assert get_accuracy_gain(train(pd.concat([noise.assign(source="old"), noise.assign(source="new")]))) < 0.07

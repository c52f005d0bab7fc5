"""Generators of tables, and accessors of the summary that the `train` fixture returns."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

LEARNERS = ["cart", "c45", "c50", "chaid"]


def make_noise(row_count, event_rate=0.5):
    rng = np.random.default_rng(row_count)
    frame = pd.DataFrame(rng.random((row_count, 5)), columns=list("abcde"))
    return frame.assign(y=np.where(rng.random(row_count) < event_rate, "yes", "no"))


def make_categorical_table(row_count, level_counts, flip_rate):
    rng = np.random.default_rng(row_count)
    frame = pd.DataFrame({f"x{index}": rng.integers(count, size=row_count) for index, count in enumerate(level_counts)})
    is_event = (frame.x0 + frame.x1 > level_counts[0]) ^ (rng.random(row_count) < flip_rate)
    return frame.map("v{}".format).assign(y=np.where(is_event, "yes", "no"))


def make_customers(rows_per_customer):
    """Each customer has a random class and two features that identify it."""
    customers = make_noise(300).rename_axis("customer_id").reset_index()[["customer_id", "a", "b", "y"]]
    frame = customers.loc[customers.index.repeat(rows_per_customer)]
    return frame.assign(amount=np.random.default_rng(0).random(len(frame)))


def make_random_walks(seed=0):
    x, y = np.random.default_rng(seed).normal(size=(2, 1000)).cumsum(axis=1)
    return pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1000), "x": x, "y": y})


def make_stationary_series(row_count, seed=1):
    """Returns days, five inputs and a target `y`: independent series with variance 1 and autocorrelation 0.8."""
    values = lfilter([0.6], [1, -0.8], np.random.default_rng(seed).normal(size=(row_count, 6)), axis=0)
    return pd.DataFrame(values, columns=list("abcdey")).assign(day=pd.date_range("2020-01-01", periods=row_count))


def has_note(summary, text):
    return any(text in note for note in summary["notes"])


def get_accuracy_gain(summary):
    return summary["score"]["model"]["accuracy"] - summary["score"]["guessing"]["accuracy"]

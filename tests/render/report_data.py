"""The data that an HTML report embeds, and samples to report on."""

import json
import re

import numpy as np
import pandas as pd
from scipy import stats


class Report:
    """The tables, charts and listings that a page embeds."""

    def __init__(self, html):
        self.data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', html, re.S)[1])
        sections = self.data["sections"]
        self.blocks = {block["id"]: block for section in sections for block in section["tables"] + section["listings"]}
        self.charts = {chart["title"]: chart for section in sections for chart in section["charts"]}

    def get_column(self, table_id, title, group="", key="cells"):
        (column,) = (c for c in self.blocks[table_id]["columns"] if (c["title"], c["group"]) == (title, group))
        return column[key] if column["format"] == "text" else np.array(column[key], float)

    def get_points(self, chart_title, series_index=-1):
        return np.array(self.charts[chart_title]["series"][series_index]["points"]).T


def make_loan_sample(seed, row_count=1000, shift=0):
    """Returns X, a rare event, a numeric target and integer weights."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.normal(shift, 1, row_count).round(2),
            "age": rng.integers(20, 70, row_count).astype(float),
            "region": rng.choice(list("NSEW"), row_count),
        }
    )
    signal = 1.2 * X.debt - X.age / 30 + (X.region == "N")
    X.loc[rng.random(row_count) < 0.05, "age"] = np.nan
    y = pd.Series(np.where(rng.random(row_count) < stats.logistic.cdf(signal - 1), "bad", "good"), name="status")
    return X, y, (100 * signal + rng.normal(0, 30, row_count)).rename("loss"), rng.integers(1, 4, row_count)

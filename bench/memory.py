"""Prints the peak memory that a fit adds to a new process (Linux only), and the table's size as float64."""

import re
import sys
from pathlib import Path
from typing import Any

import tables

import clearwood

#: By job: the prefix of the estimator's name, and its options.
JOBS: dict[str, tuple[str, dict[str, Any]]] = {
    **{f"Default {learner}": (learner, {}) for learner in ("CART", "C45", "C50", "CHAID", "M5", "LookaheadTree")},
    "CART to depth 8": ("CART", {"max_depth": 8, "prune": "none"}),
    "CART in full": ("CART", {"prune": "none"}),
}
CASES = [
    *((job, "dense") for job in JOBS if job != "Default M5"),
    *((job, "dense, regression") for job in ("Default CART", "CART to depth 8", "Default M5")),
    ("CART in full", "wide"),
]


def read_memory_mib(field: str) -> float:
    return int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main(job: str, table_name: str, seed: str) -> None:
    table = tables.load_table(table_name, int(seed))
    learner, options = JOBS[job]
    model = getattr(clearwood, learner + ("Classifier" if table.is_classification else "Regressor"))(**options)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    initial_mib = read_memory_mib("VmRSS")
    model.fit(table.x, table.y)
    added_mib = read_memory_mib("VmHWM") - initial_mib
    print(f"| {job} | {table_name} | {added_mib:.0f} | {table.x.size * 8 / 2**20:.0f} | {model.n_leaves_:,} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

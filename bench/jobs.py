"""The benchmark jobs, each with its baseline and target speedup."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cluster
import pandas as pd
from baseline_jobs import (
    time_c50,
    time_chaid,
    time_cubist,
    time_lightgbm,
    time_polars_read,
    time_rpart,
    time_shap,
    time_sklearn_fit,
    time_sklearn_predict,
    time_weka,
    time_xgboost,
    time_xgboost_predict,
    time_ydf,
)
from clearwood_jobs import (
    Timer,
    get_fitted_model,
    make_command_timer,
    make_cpp_timer,
    make_fit_timer,
    make_model_timer,
    make_predict_timer,
)
from tables import Table, decompress_file
from timing import time_function

import clearwood

FLIGHTS_PATH = "large/flights.csv.gz"


@dataclass
class Job:
    name: str
    table_name: str
    timer: Timer
    baseline_name: str = ""
    baseline_timer: Timer | None = None
    target_ratio: float | None = None


def make_read_timer(reader: Callable[[Path], object]) -> Timer:
    return lambda _: time_function(partial(reader, decompress_file(FLIGHTS_PATH)))


def make_cart_predict_timer(depth: int | None, row_count: int | None = None) -> Timer:
    return make_predict_timer("CART", row_count, max_depth=depth, prune="none")


def time_lightgbm_of_default_size(table: Table) -> float:
    return time_lightgbm(table, leaf_count=get_fitted_model(table, "CART").n_leaves_)


fit_depth_8 = make_fit_timer("CART", max_depth=8, prune="none")
fit_unpruned = make_fit_timer("CART", prune="none")
fit_default = make_fit_timer("CART")
read_flights = make_read_timer(clearwood.read)
sklearn_depth_8 = partial(time_sklearn_fit, depth=8)
lightgbm_depth_8 = partial(time_lightgbm, depth=8)
ydf_depth_8 = partial(time_ydf, depth=8)
weka_j48 = partial(time_weka, learner="trees.J48")
fit_chaid = make_fit_timer("CHAID", max_depth=3)
FLIGHTS_THIRD = "flights, a third"
DENSE_200K = "dense, 200,000 rows"

fit_16_leaves = make_fit_timer("CART", max_leaf_nodes=16)
lightgbm_16_leaves = partial(time_lightgbm, leaf_count=16)

DEFAULT_CALL_JOBS = [
    *(
        Job("Default CART", table_name, fit_default, "LightGBM, as many leaves", time_lightgbm_of_default_size, 1)
        for table_name in ("dense", "dense, regression", "weak signal", "flights")
    ),
    Job("Default CART", "flights", fit_default, "rpart", time_rpart, 40),
    *(
        Job("Default CART, 16 leaves", table_name, fit_16_leaves, "LightGBM, 16 leaves", lightgbm_16_leaves, 3)
        for table_name in ("dense", "flights")
    ),
    *(
        Job(
            f"Default `train` with its score, {learner}",
            "flights",
            make_command_timer(f"train DATA --target y --learner {learner.lower()}"),
            "our fit from Python",
            make_fit_timer(learner),
            0.33,
        )
        for learner in ("CART", "C45", "C50", "CHAID", "ID3")
    ),
    Job("Default `compare`", "flights", make_command_timer("compare DATA --target y"), "rpart", time_rpart, 2),
    Job(
        "Default `explain`",
        "flights",
        make_model_timer(lambda model, table: model.explain(table.x), "CART"),
        "our `predict`",
        make_predict_timer("CART"),
        0.1,
    ),
]


def make_edit_timer(edit: Callable[[Any], Any]) -> Timer:
    """Time `edit(editor)` and its `undo`, in an open editor of the tree of depth 8."""

    def measure_seconds(table: Table) -> float:
        editor = get_fitted_model(table, "CART", max_depth=8, prune="none").edit(table.x, table.y)
        return time_function(lambda: edit(editor).undo())

    return measure_seconds


def time_root_threshold(table: Table) -> float:
    """Time the edit that routes every row through the whole tree."""
    model = get_fitted_model(table, "CART", max_depth=8, prune="none")
    model.save(table.directory / "edited.json")
    root = json.loads((table.directory / "edited.json").read_bytes())["members"][0]["nodes"][0]
    return make_edit_timer(lambda editor: editor.set_threshold(0, root["split"]["cuts"][0]))(table)


def make_depth_8_timer(function: Callable[[Any, Table], object]) -> Timer:
    return make_model_timer(function, "CART", max_depth=8, prune="none")


EDIT_TIMERS = {
    "move the root's threshold": time_root_threshold,
    "split the root": make_edit_timer(lambda editor: editor.split_node(0, 0)),
    "open an editor and split the root": make_depth_8_timer(
        lambda model, table: model.edit(table.x, table.y).split_node(0, 0).to_estimator()
    ),
    "`refit`": make_depth_8_timer(lambda model, table: model.refit(table.x, table.y)),
}
CONSTRAINTS: dict[str, dict[str, Any]] = {
    "`monotonic_cst`": {"monotonic_cst": {"x3": 1, "x7": 1}},
    "`min_events_leaf`": {"min_events_leaf": 30},
}

EDIT_AND_CONSTRAINT_JOBS = [
    *(
        Job(f"Edit: {name}", "flights", timer, "our CART to depth 8", fit_depth_8, 1)
        for name, timer in EDIT_TIMERS.items()
    ),
    *(
        Job(
            f"CART to depth 8 with {name}",
            "dense",
            make_fit_timer("CART", max_depth=8, prune="none", **options),
            "ours without constraints",
            fit_depth_8,
            0.7,
        )
        for name, options in CONSTRAINTS.items()
    ),
]

JOBS = [
    *DEFAULT_CALL_JOBS,
    *EDIT_AND_CONSTRAINT_JOBS,
    Job("CART to depth 8", "dense", fit_depth_8, "scikit-learn", sklearn_depth_8, 50),
    Job("CART to depth 8", "dense", fit_depth_8, "XGBoost exact", partial(time_xgboost, depth=8), 10),
    Job("CART to depth 8", "dense", fit_depth_8, "LightGBM", lightgbm_depth_8, 8),
    Job("CART to depth 8", "dense", fit_depth_8, "YDF", ydf_depth_8, 10),
    Job(
        "CART to depth 8",
        "dense",
        fit_depth_8,
        "ours on one thread",
        make_fit_timer("CART", max_depth=8, prune="none", n_jobs=1),
        1.6,
    ),
    Job("CART in full", "dense", fit_unpruned, "scikit-learn", time_sklearn_fit, 75),
    Job("CART in full", "dense, regression", fit_unpruned, "scikit-learn", time_sklearn_fit, 50),
    Job("Predict, depth 8", "dense", make_cart_predict_timer(8), "XGBoost", partial(time_xgboost_predict, depth=8), 4),
    Job(
        "Predict, depth 8",
        "dense",
        make_cart_predict_timer(8),
        "scikit-learn",
        partial(time_sklearn_predict, depth=8),
        4,
    ),
    Job("Predict, full tree", "dense", make_cart_predict_timer(None), "scikit-learn", time_sklearn_predict, 4),
    Job(
        "Predict one row",
        "dense",
        make_cart_predict_timer(8, 1),
        "scikit-learn",
        partial(time_sklearn_predict, depth=8, row_count=1),
        10,
    ),
    Job(
        "`shap_values` of 100,000 rows, depth 8",
        "dense",
        make_depth_8_timer(lambda model, table: model.shap_values(table.x[:100_000])),
        "shap",
        partial(time_shap, depth=8, row_count=100_000),
        4,
    ),
    Job("CART to depth 8", "dense, 7 classes", fit_depth_8, "scikit-learn", sklearn_depth_8, 50),
    Job("CART to depth 8", "dense, regression", fit_depth_8, "scikit-learn", sklearn_depth_8, 50),
    Job("CART in full", "wide", fit_unpruned, "scikit-learn", time_sklearn_fit, 15),
    Job("CART in full", "irregular", fit_unpruned, "scikit-learn", time_sklearn_fit, 15),
    Job("CART in full", "letter", fit_unpruned, "scikit-learn", time_sklearn_fit, 4),
    Job("CART in full", "diabetes", fit_unpruned, "scikit-learn", time_sklearn_fit, 4),
    Job("Read a CSV", "flights", read_flights, "pandas", make_read_timer(pd.read_csv), 2),
    Job("CART to depth 8", "flights", fit_depth_8, "LightGBM", lightgbm_depth_8, 4),
    Job("CART to depth 8", "flights", fit_depth_8, "YDF", ydf_depth_8, 10),
    Job("CART in full", "flights", fit_unpruned, "scikit-learn", time_sklearn_fit, 15),
    Job(
        "CART in full, from C++",
        "flights",
        make_cpp_timer("train", "prune", "none"),
        "scikit-learn",
        time_sklearn_fit,
        15,
    ),
    Job("C4.5", "flights", make_fit_timer("C45"), "Weka J48", weka_j48, 50),
    Job("C5.0", "flights", make_fit_timer("C50"), "C5.0", time_c50, 25),
    Job("C4.5", DENSE_200K, make_fit_timer("C45"), "Weka J48", weka_j48, 100),
    Job("C5.0", DENSE_200K, make_fit_timer("C50"), "C5.0", time_c50, 25),
    Job(
        "C5.0 rules",
        FLIGHTS_THIRD,
        make_fit_timer("C50", rules=True),
        "C5.0",
        partial(time_c50, arguments="rules = TRUE"),
        10,
    ),
    Job(
        "C5.0, ten trials",
        FLIGHTS_THIRD,
        make_fit_timer("C50", trials=10),
        "C5.0",
        partial(time_c50, arguments="trials = 10"),
        10,
    ),
    Job("ID3", "nominal", make_fit_timer("ID3"), "Weka Id3", partial(time_weka, learner="trees.Id3"), 30),
    Job("CHAID to depth 3", "nominal", fit_chaid, "PyPI's CHAID", partial(time_chaid, depth=3), 50),
    Job("CHAID to depth 3", "nominal", fit_chaid, "our CART to depth 8", fit_depth_8, 1),
    Job("PRISM", "nursery", make_fit_timer("PRISM"), "Weka Prism", partial(time_weka, learner="rules.Prism"), 50),
    Job("M5", "diamonds", make_fit_timer("M5"), "Weka M5P", partial(time_weka, learner="trees.M5P"), 100),
    Job("M5 rules", "diamonds", make_fit_timer("M5", rules=True), "Cubist", time_cubist, 10),
    Job(
        "CART to depth 8, two Dask workers",
        "dense, 10,000,000 rows",
        cluster.time_clearwood,
        "lightgbm.dask",
        cluster.time_lightgbm,
        2,
    ),
    # This job runs last: after Polars' threads have run, glibc's per-thread heaps cause more page faults in a fit.
    Job(
        "Read a CSV", "flights", read_flights, "Polars", lambda _: time_polars_read(decompress_file(FLIGHTS_PATH)), 0.6
    ),
]

"""Times every learner and operation on small synthetic tables of many shapes, to find slow cases."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from baseline_jobs import (
    compute_sklearn_scores,
    export_sklearn_dot,
    export_sklearn_text,
    make_sklearn_timer,
    time_c50,
    time_chaid,
    time_cubist,
    time_lightgbm,
    time_rpart,
    time_sklearn_fit,
    time_sklearn_load,
    time_sklearn_predict,
    time_weka,
)
from clearwood_jobs import (
    PYTHON_COMMAND,
    Timer,
    make_command_timer,
    make_cpp_timer,
    make_fit_timer,
    make_load_timer,
    make_model_timer,
    make_predict_timer,
)
from jobs import Job, fit_default, fit_depth_8, fit_unpruned
from tables import SIZES, VARIANTS, Table
from timing import time_function

import clearwood

#: Target speedup over the baseline. Reading has a separate target in `jobs.py`.
TARGET_RATIO = 2
#: Job name, Clearwood's timer, and optionally the baseline's name and timer.
Case = tuple[str, Timer] | tuple[str, Timer, str, Timer]

SKLEARN = "scikit-learn"
#: Pickle copies memory without formatting or validation, so this baseline has no target ratio.
PICKLE = "pickle of scikit-learn's tree"
rpart_full_depth = partial(time_rpart, arguments="minsplit = 2, minbucket = 1")
make_tree_timer = partial(make_model_timer, learner="CART", prune="none")


def make_export_timer(export_format: str) -> Timer:
    return make_tree_timer(lambda model, _: model.export(export_format))


def predict_array(model: Any, table: Table) -> object:
    return model.predict(table.numeric_matrix)


CART_CASES: list[Case] = [
    ("CART to depth 8", fit_depth_8, "LightGBM", partial(time_lightgbm, depth=8)),
    ("CART to depth 8", fit_depth_8, SKLEARN, partial(time_sklearn_fit, depth=8)),
    ("CART in full", fit_unpruned, SKLEARN, time_sklearn_fit),
    ("Default CART", fit_default, "rpart", rpart_full_depth),
    ("Predict, full tree", make_predict_timer("CART", prune="none"), SKLEARN, time_sklearn_predict),
]
CLASSIFICATION_CASES: list[Case] = [
    ("C4.5", make_fit_timer("C45"), "C5.0", time_c50),
    ("C5.0", make_fit_timer("C50"), "C5.0", time_c50),
    ("C5.0 rules", make_fit_timer("C50", rules=True), "C5.0", partial(time_c50, arguments="rules = TRUE")),
    ("C5.0, three trials", make_fit_timer("C50", trials=3), "C5.0", partial(time_c50, arguments="trials = 3")),
    ("CART with surrogates", make_fit_timer("CART", missing="surrogate", prune="none")),
    ("CART rules", make_fit_timer("CART", rules=True)),
    ("ID3", make_fit_timer("ID3")),
    ("PRISM", make_fit_timer("PRISM")),
    ("CHAID", make_fit_timer("CHAID")),
    ("Predict, C4.5", make_predict_timer("C45")),
    ("Predict, C5.0 rules", make_predict_timer("C50", rules=True)),
    ("Predict, three trials", make_predict_timer("C50", trials=3)),
    ("Predict, PRISM", make_predict_timer("PRISM")),
    (
        "Evaluate",
        make_tree_timer(lambda model, table: model.evaluate(table.x, table.y)),
        SKLEARN,
        make_sklearn_timer(compute_sklearn_scores),
    ),
    (
        "Read",
        lambda table: time_function(partial(clearwood.read, table.csv_path)),
        "pandas",
        lambda table: time_function(partial(pd.read_csv, table.csv_path)),
    ),
]
REGRESSION_CASES: list[Case] = [
    ("M5", make_fit_timer("M5"), "Cubist", time_cubist),
    ("M5 rules", make_fit_timer("M5", rules=True), "Cubist", time_cubist),
    ("CHAID", make_fit_timer("CHAID")),
    ("Predict, M5", make_predict_timer("M5")),
]
#: These baselines accept only categorical columns.
NOMINAL_CASES: list[Case] = [
    ("ID3", make_fit_timer("ID3"), "Weka Id3", partial(time_weka, learner="trees.Id3")),
    ("PRISM", make_fit_timer("PRISM"), "Weka Prism", partial(time_weka, learner="rules.Prism")),
    ("CHAID to depth 3", make_fit_timer("CHAID", max_depth=3), "PyPI's CHAID", partial(time_chaid, depth=3)),
]
#: These cases depend on the size of the table or tree more than on the distribution of values.
SIZE_CASES: list[Case] = [
    (
        "Predict one row",
        make_predict_timer("CART", 1, prune="none"),
        SKLEARN,
        partial(time_sklearn_predict, row_count=1),
    ),
    ("Explain", make_tree_timer(lambda model, table: model.explain(table.x))),
    (
        "Save",
        make_tree_timer(lambda model, table: model.save(table.directory / "saved.json")),
        PICKLE,
        make_sklearn_timer(lambda model, table: (table.directory / "saved.pickle").write_bytes(pickle.dumps(model))),
    ),
    ("Load", make_load_timer("CART", prune="none"), PICKLE, time_sklearn_load),
    ("Print", make_tree_timer(lambda model, _: model.to_text()), SKLEARN, make_sklearn_timer(export_sklearn_text)),
    ("Table of rules", make_tree_timer(lambda model, _: model.to_rules())),
    ("Export dot", make_export_timer("dot"), SKLEARN, make_sklearn_timer(export_sklearn_dot)),
    *(
        (f"Export {export_format}", make_export_timer(export_format))
        for export_format in ["sql", "python", "c", "pmml", "onnx", "svg"]
    ),
    ("Report", make_tree_timer(lambda model, table: model.report(table.x, table.y))),
    ("Splits", lambda table: time_function(lambda: clearwood.splits(table.x, table.y))),
    ("Compare, three folds", lambda table: time_function(lambda: clearwood.compare(table.x, table.y, cv=3))),
    ("C++ read", make_cpp_timer("read")),
    ("C++ train in full", make_cpp_timer("train", "prune", "none"), SKLEARN, time_sklearn_fit),
    ("C++ predict", make_cpp_timer("predict", "prune", "none"), SKLEARN, make_sklearn_timer(predict_array)),
    ("Command train", make_command_timer("train DATA --target y")),
    ("Command predict", make_command_timer("predict MODEL DATA --proba")),
    ("Command predict, from pip", make_command_timer("predict MODEL DATA --proba", PYTHON_COMMAND)),
    ("Command evaluate", make_command_timer("evaluate MODEL DATA")),
    ("Command show", make_command_timer("show MODEL")),
]


def should_skip_baseline(job_name: str, table_name: str, baseline_name: str) -> bool:
    """Return True if the baseline would take minutes, or for LightGBM with many classes (it needs one tree each)."""
    if baseline_name == "rpart" and table_name.endswith("regression"):
        return table_name != "tiny, regression"
    if table_name in ("tall", "classes") and (baseline_name == "rpart" or job_name == "C5.0 rules"):
        return True
    return (table_name, baseline_name) == ("classes", "LightGBM")


def generate_jobs() -> Iterator[Job]:
    cases_by_table = [(size, CART_CASES + CLASSIFICATION_CASES + SIZE_CASES) for size in SIZES]
    cases_by_table += [(variant, CART_CASES + CLASSIFICATION_CASES) for variant in VARIANTS]
    cases_by_table += [
        (f"{name}, regression", CART_CASES + REGRESSION_CASES) for name in [*SIZES, "heavy tails", "missing values"]
    ]
    cases_by_table += [("nominal, 2,000 rows", NOMINAL_CASES)]
    for table_name, cases in cases_by_table:
        for case in cases:
            if len(case) == 2 or should_skip_baseline(case[0], table_name, case[2]):
                yield Job(case[0], table_name, case[1])
            else:
                yield Job(case[0], table_name, *case[1:], None if case[2] in (PICKLE, "pandas") else TARGET_RATIO)

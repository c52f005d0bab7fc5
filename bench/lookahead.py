"""Measures the lookahead learner against CART, C5.0, CHAID, ConTree, STreeD and scikit-learn.

    python bench/lookahead.py [--quick] [--cache FILE] [loss] [c50] [chaid] [solvers] [speed] [synthetic] [weak]

With no section, all are run. `solvers` needs the packages pycontree and pystreed, and takes about six minutes.
"""

import argparse
import functools
import importlib
import json
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from tables import DATA_DIRECTORY, load_table, make_weak_signal_table
from timing import time_function

import clearwood
from clearwood import LookaheadTreeClassifier, LookaheadTreeRegressor

LARGE_SETS = [
    *("car", "segment", "abalone", "kin8nm", "letter", "nursery", "kr.vs.kp", "waveform5000", "flights"),
    *("cal.housing", "elevators", "pol", "cpu.act", "bank8FM", "diamonds"),
]
SMALL_SETS = [
    *("diabetes", "glass", "heart.c", "autompg", "autos", "balance.scale", "breast.cancer", "breast.w", "colic"),
    *("credit.a", "credit.g", "hepatitis", "ionosphere", "soybean", "anneal", "tic-tac-toe", "vote", "autoprice"),
    *("cholesterol", "machine.cpu", "stock"),
]
TWO_CLASS_SETS = [
    *("diabetes", "heart.c", "credit.a", "vote", "breast.cancer", "breast.w", "colic", "credit.g", "hepatitis"),
    *("ionosphere", "kr.vs.kp", "labor", "mushroom", "tic-tac-toe", "flights"),
]
SOLVER_SETS = ["diabetes", "ionosphere", "segment", "waveform5000", "letter", "flights"]
SOLVER_TIMEOUT_SECONDS = 20
QUICK_SET_COUNT = 4


def hash_rows(row_count: int) -> Any:
    """Return the first output of SplitMix64, seeded with each row index."""
    bits = np.arange(row_count, dtype=np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@functools.cache
def read_set(name: str) -> tuple[pd.DataFrame, pd.Series, Any]:
    """Return the inputs, the target and each row's fold of five. Of flights, it keeps the 60,000 rows of least hash."""
    frame = clearwood.read(next(DATA_DIRECTORY.glob(f"*/{name}.*")))
    hashes = hash_rows(len(frame))
    rows = np.sort(np.argsort(hashes)[:60_000])
    frame = frame.iloc[rows].reset_index(drop=True)
    target = frame.pop("price" if name == "diamonds" else frame.columns[-1])
    return frame, target, hashes[rows] % np.uint64(5)


def is_classification(name: str) -> bool:
    return bool(read_set(name)[1].dtype == "category")


def cross_validate(name: str, make_estimator: Callable[[int], Any], folds: Any = None) -> tuple[Any, list[int]]:
    """Return the out-of-fold values or probabilities, in the order of the categories, and each fold's size."""
    x, y, default_folds = read_set(name)
    folds = default_folds if folds is None else folds
    predictions = np.zeros((len(y), len(y.cat.categories)) if is_classification(name) else len(y))
    leaf_counts = []
    for fold in range(int(folds.max()) + 1):
        is_test = folds == fold
        model = make_estimator(fold).fit(x[~is_test], y[~is_test])
        leaf_counts.append(model.n_leaves_)
        if is_classification(name):
            columns = y.cat.categories.get_indexer(model.classes_)
            predictions[np.ix_(is_test, columns)] = model.predict_proba(x[is_test])
        else:
            predictions[is_test] = model.predict(x[is_test])
    return predictions, leaf_counts


def compute_loss(name: str, estimator: Any) -> float:
    """Return the Brier score, summed over the classes, or the mean squared error."""
    y = read_set(name)[1]
    truth = np.eye(len(y.cat.categories))[y.cat.codes] if is_classification(name) else y.to_numpy()
    return float(((cross_validate(name, lambda _: estimator)[0] - truth) ** 2).sum() / len(y))


def measure_loss(arguments: argparse.Namespace) -> None:
    print("Held-out loss below CART's at the same max_leaf_nodes, in %: 8, 16 and 32 leaves")
    for title, names, prune in (("larger", LARGE_SETS, "none"), ("small", SMALL_SETS, "cv")):
        ratios = []
        for name in names[: arguments.set_count]:
            cart: Any = clearwood.CARTClassifier if is_classification(name) else clearwood.CARTRegressor
            lookahead = LookaheadTreeClassifier if is_classification(name) else LookaheadTreeRegressor
            ratios.append(
                [
                    compute_loss(name, lookahead(max_leaf_nodes=leaf_count))
                    / compute_loss(name, cart(max_leaf_nodes=leaf_count, prune=prune))
                    for leaf_count in (8, 16, 32)
                ]
            )
            print(f"  {name:28}", *(f"{100 * (1 - ratio):6.1f}" for ratio in ratios[-1]), flush=True)
        means = np.exp(np.log(ratios).mean(axis=0))
        print(f"  {title + ' sets, geometric mean':28}", *(f"{100 * (1 - mean):6.1f}" for mean in means))


def measure_c50(arguments: argparse.Namespace) -> None:
    print("Accuracy at 32 leaves with prune_loss='error', and that of C5.0's trees of at most 64 leaves; ten folds")
    reference = pd.read_csv(DATA_DIRECTORY.parent / "expected" / "accuracy.tsv", sep="\t")
    reference = reference[(reference["program"] == "c50-tree") & (reference["size"] <= 64)][: arguments.set_count]
    estimator = LookaheadTreeClassifier(max_leaf_nodes=32, prune_loss="error")
    accuracies = []
    for name, c50_accuracy in zip(reference["set"], reference["score"], strict=True):
        y = read_set(name)[1]
        probabilities, _ = cross_validate(name, lambda _: estimator, np.arange(len(y)) % 10)
        accuracies.append(np.mean(probabilities.argmax(axis=1) == y.cat.codes))
        print(f"  {name:16} {100 * accuracies[-1]:6.2f} {100 * c50_accuracy:6.2f}", flush=True)
    print(f"  {'mean':16} {100 * np.mean(accuracies):6.2f} {100 * reference['score'].mean():6.2f}")


def measure_chaid_set(name: str) -> list[float]:
    """Return the AUC and the mean size of the lookahead trees, then of CHAID's, whose size limits each fold's."""
    _, y, folds = read_set(name)
    chaid_result = cross_validate(name, lambda _: clearwood.CHAIDClassifier())
    result = cross_validate(name, lambda fold: LookaheadTreeClassifier(max_leaf_nodes=chaid_result[1][fold]))
    event = y.cat.codes.max()
    row = []
    for probabilities, leaf_counts in (result, chaid_result):
        aucs = [
            roc_auc_score(y.cat.codes[folds == fold] == event, probabilities[folds == fold, event]) for fold in range(5)
        ]
        row += [statistics.mean(aucs), statistics.mean(leaf_counts)]
    return row


def measure_chaid(arguments: argparse.Namespace) -> None:
    print("AUC and leaves: the lookahead learner with no more leaves than default CHAID, then CHAID")
    rows = []
    for name in TWO_CLASS_SETS[: arguments.set_count]:
        rows.append(measure_chaid_set(name))
        print("  {:16} {:.3f} {:6.1f}   {:.3f} {:6.1f}".format(name, *rows[-1]), flush=True)
    print("  {:16} {:.3f} {:6.1f}   {:.3f} {:6.1f}".format("mean", *np.mean(rows, axis=0)))


def fit_solver(solver_name: str, depth: int, name: str) -> list[float]:
    """Return the test accuracy and the seconds. The solvers take category codes, and medians for missing values."""
    x, y, folds = read_set(name)
    x = x.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    matrix, labels = x.fillna(x.median()).to_numpy(dtype=float), y.cat.codes.to_numpy(dtype=np.int32)
    if solver_name == "ConTree":
        solver = importlib.import_module("pycontree").ConTree(max_depth=depth, time_limit=SOLVER_TIMEOUT_SECONDS)
    else:
        solver = importlib.import_module("pystreed").STreeDClassifier(
            max_depth=depth, time_limit=SOLVER_TIMEOUT_SECONDS, n_thresholds=10
        )
    start = time.perf_counter()
    solver.fit(matrix[folds != 0], labels[folds != 0])
    seconds = time.perf_counter() - start
    return [float(np.mean(solver.predict(matrix[folds == 0]) == labels[folds == 0])), seconds]


def measure_solvers(arguments: argparse.Namespace) -> None:
    print("Test accuracy and seconds on fold 0: the lookahead learner with 2^depth leaves, ConTree, STreeD")
    cache = json.loads(arguments.cache.read_text()) if arguments.cache and arguments.cache.exists() else {}
    all_rows = []
    for depth in (3,) if arguments.quick else (3, 4):
        rows = []
        for name in SOLVER_SETS[: 2 if arguments.quick else None]:
            x, y, folds = read_set(name)
            estimator = LookaheadTreeClassifier(max_leaf_nodes=2**depth, prune_loss="error")
            seconds = time_function(functools.partial(estimator.fit, x[folds != 0], y[folds != 0]))
            rows.append([estimator.score(x[folds == 0], y[folds == 0]), seconds])
            for solver_name in ("ConTree", "STreeD"):
                key = f"{solver_name} {depth} {name}"
                rows[-1] += cache[key] if key in cache else cache.setdefault(key, fit_solver(solver_name, depth, name))
            if arguments.cache:
                arguments.cache.write_text(json.dumps(cache))
            print(f"  depth {depth} {name:14}", ("   {:.3f} {:7.3f}" * 3).format(*rows[-1]), flush=True)
        print(f"  depth {depth} {'mean':14}", ("   {:.3f} {:7.3f}" * 3).format(*np.mean(rows, axis=0)))
        all_rows += rows
    for solver_name, column in (("ConTree", 3), ("STreeD", 5)):
        print(
            f"  median speed-up over {solver_name}: {statistics.median(row[column] / row[1] for row in all_rows):.0f}"
        )


def measure_speed(arguments: argparse.Namespace) -> None:
    table = load_table("flights, a third" if arguments.quick else "flights", 0)
    matrix = table.numeric_matrix
    seconds = time_function(lambda: LookaheadTreeClassifier().fit(table.x, table.y))
    peer_seconds = time_function(lambda: DecisionTreeClassifier(max_leaf_nodes=16).fit(matrix, table.y))
    print(
        f"16 leaves on flights: {seconds:.2f} s; scikit-learn {peer_seconds:.2f} s; ratio {peer_seconds / seconds:.2f}"
    )


def measure_synthetic(arguments: argparse.Namespace) -> None:
    print("22 columns: tables of pure noise that give one leaf, and of XOR that give 95% test accuracy")
    seed_count = 3 if arguments.quick else 20
    for row_count in (300, 2_000, 10_000):
        single_leaf_count = found_count = 0
        for seed in range(seed_count):
            rng = np.random.default_rng(seed)
            x, test_x = rng.standard_normal((2, row_count, 22))
            single_leaf_count += LookaheadTreeClassifier().fit(x, rng.integers(2, size=row_count)).n_leaves_ == 1
            model = LookaheadTreeClassifier().fit(x, x[:, 7] * x[:, 15] > 0)
            found_count += bool(model.score(test_x, test_x[:, 7] * test_x[:, 15] > 0) > 0.95)
        print(f"  {row_count:6} rows: {single_leaf_count} and {found_count} of {seed_count}", flush=True)


def measure_weak_signal(arguments: argparse.Namespace) -> None:
    print("Test AUC and Brier skill in % on tables with a weak signal, at 16 leaves: lookahead, CART, CHAID")
    test = make_weak_signal_table(0, 100_000)
    for row_count in (3_000, 20_000, 100_000):
        scores = []
        for seed in range(1, 3 if arguments.quick else 11):
            table = make_weak_signal_table(seed, row_count)
            for estimator in (LookaheadTreeClassifier, clearwood.CARTClassifier, clearwood.CHAIDClassifier):
                probabilities = estimator(max_leaf_nodes=16).fit(table.x, table.y).predict_proba(test.x)[:, 1]
                scores.append([roc_auc_score(test.y, probabilities), 100 * r2_score(test.y, probabilities)])
        means = np.reshape(scores, (-1, 6)).mean(axis=0)
        print(f"  {row_count:6} rows:", ("   {:.3f} {:5.2f}" * 3).format(*means), flush=True)


SECTIONS = {
    "loss": measure_loss,
    "c50": measure_c50,
    "chaid": measure_chaid,
    "solvers": measure_solvers,
    "speed": measure_speed,
    "synthetic": measure_synthetic,
    "weak": measure_weak_signal,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--quick", action="store_true", help="use only a few data sets")
    parser.add_argument("--cache", type=Path, help="a JSON file that stores the results of ConTree and STreeD")
    arguments = parser.parse_args()
    if unknown_sections := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(sorted(unknown_sections))}")
    arguments.set_count = QUICK_SET_COUNT if arguments.quick else None
    warnings.simplefilter("ignore", clearwood.DataWarning)
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments)


if __name__ == "__main__":
    main()

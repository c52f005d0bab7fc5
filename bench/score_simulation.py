"""Compares the score that `clearwood train` prints with the saved model's expected score on fresh rows.

A gap is in percentage points, and is positive if the printed score is too good. For classification it is the
difference in accuracy; for regression, the difference in RMSE as a percentage of the target's standard deviation.
"""

import contextlib
import functools
import itertools
import json
import math
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import ndtri, stdtrit

import clearwood
from clearwood import _core
from clearwood.__main__ import read_typed_file

Array = NDArray[np.float64]

#: By row count: the minimum number of replicates of most learners, and of a learner that has a `reference`.
MIN_REPLICATE_COUNTS = {60: (120, 24), 300: (32, 8), 1_000: (12, 4), 10_000: (4, 3), 100_000: (3, 3)}
QUICK_REPLICATE_COUNTS = {300: (16, 3)}
#: In multiples of the minimum: the replicate count from which one standard error decides a cell, and the maximum.
RELAXED_RULE_FACTOR, MAX_REPLICATE_FACTOR = 4, 32
REPLICATES_PER_CONTROL_VARIATE = 8
REFERENCE_REPLICATE_FACTOR = 6
TASKS = ("classification", "regression")
STRUCTURES = ("plain", "copies", "groups", "weights", "time")
STRUCTURE_FLAGS = {"groups": ["--group", "site"], "weights": ["--weight", "weight"]}
INPUT_NAMES = ["a", "b", "c", "d", "e"]
FRESH_ROW_COUNT = 5_000
FRESH_TABLE_COUNT = 64
MAX_GAP = 2
GROUP_SIZE = 5
AUTOCORRELATION = 0.8


@dataclass(frozen=True)
class Learner:
    task: str
    flags: str
    #: For an expensive learner: a cheap one with correlated gaps, whose further replicates reduce the standard error.
    reference: "Learner | None" = None

    def __str__(self) -> str:
        return f"{self.flags}, {self.task}"


LEARNERS = [
    *(Learner("classification", flags) for flags in ("cart", "cart --rules", "id3", "c45", "c50", "chaid", "prism")),
    *(Learner("regression", flags) for flags in ("cart", "chaid", "m5")),
    *(Learner(task, "lookahead", Learner(task, "cart")) for task in TASKS),
]


@dataclass(frozen=True)
class Population:
    """The class is the sign of input `a`, flipped at random. The numeric target is linear in `a`, with variance 1."""

    name: str
    flip_probability: float
    slope: float

    @property
    def error_variance(self) -> float:
        return 1 - self.slope**2


POPULATIONS = (Population("noise", 0.5, 0), Population("signal", 0.3, 0.6))


class Estimate(NamedTuple):
    mean: float
    standard_error: float
    replicate_count: int

    def is_decided(self, confidence: float) -> bool:
        """Return whether the two-sided interval at `confidence` lies wholly inside or outside the limit."""
        half_width = stdtrit(self.replicate_count - 1, (1 + confidence) / 2) * self.standard_error
        return bool(abs(abs(self.mean) - MAX_GAP) > half_width)


class Tables(NamedTuple):
    """Training tables. The last axis is the row, and the one before it is the table."""

    inputs: Array
    targets: dict[str, Array]  #: By task. The classes are 0 and 1.
    weights: Array


def draw_tables(rng: np.random.Generator, shape: tuple[int, int], structure: str, population: Population) -> Tables:
    """The inputs and the error are standard normal, with the dependence of `structure`."""
    row_count = shape[1]
    values: Array = rng.standard_normal((len(INPUT_NAMES) + 1, *shape))
    if structure == "copies":
        values = values[..., rng.permutation(row_count) // 2]
    elif structure == "groups":
        values = 0.96 * values[..., np.arange(row_count) // GROUP_SIZE] + 0.28 * rng.standard_normal(values.shape)
    elif structure == "time":
        scale = math.sqrt(1 - AUTOCORRELATION**2)
        values[..., 0] /= scale
        values = np.asarray(lfilter([scale], [1, -AUTOCORRELATION], values))
    first_input, error = values[0], values[-1]
    is_flipped = error < ndtri(population.flip_probability)
    targets = {
        "classification": ((first_input > 0) ^ is_flipped if population.slope else is_flipped).astype(float),
        "regression": population.slope * first_input + math.sqrt(population.error_variance) * error,
    }
    weights = rng.integers(100, 3001, shape).astype(float) if structure == "weights" else np.ones(shape)
    return Tables(values[:-1], targets, weights)


def format_csv(tables: Tables, structure: str) -> str:
    """Return the first of `tables`, with one target column per task."""
    rows = np.arange(tables.weights.shape[1])
    columns: dict[str, NDArray[Any]] = dict(zip(INPUT_NAMES, tables.inputs[:, 0].round(6), strict=True))
    columns["classification"] = np.where(tables.targets["classification"][0], "yes", "no")
    columns["regression"] = tables.targets["regression"][0].round(6)
    if structure == "groups":
        columns["site"] = rows // GROUP_SIZE
    elif structure == "weights":
        columns["weight"] = tables.weights[0].astype(int)
    elif structure == "time":
        columns["date"] = np.datetime_as_string(rows.astype("datetime64[h]"), unit="s")
    fields = ([name, *map(str, values.tolist())] for name, values in columns.items())
    return "\n".join(map(",".join, zip(*fields, strict=True)))


@functools.lru_cache(FRESH_TABLE_COUNT)
def make_fresh_inputs(seed: int, training_row_count: int, index: int) -> pd.DataFrame:
    """Return independent rows. Their dates cycle through the next period of one fold's length."""
    rng = np.random.default_rng([seed, training_row_count, index])
    table = pd.DataFrame(rng.standard_normal((FRESH_ROW_COUNT, len(INPUT_NAMES))), columns=INPUT_NAMES)
    hours = training_row_count + np.arange(FRESH_ROW_COUNT) % (training_row_count // 10)
    return table.assign(date=hours.astype("datetime64[h]"))


def compute_table_statistics(tables: Tables, population: Population, task: str) -> Array:
    """Return a row for each table, with statistics that predict its gap and do not depend on Clearwood.

    The first is how much better than expected the true rule scores on the table, in points. It has mean zero.
    """
    weights = tables.weights / tables.weights.sum(axis=-1, keepdims=True)

    def compute_mean(values: Array) -> Array:
        return np.asarray(np.einsum("...tr,tr->...t", values, weights))

    target = tables.targets[task]
    target_mean = compute_mean(target)
    centered_target = target - target_mean[:, None]
    deviation = np.sqrt(compute_mean(centered_target**2))
    squared_covariances = compute_mean(tables.inputs * centered_target) ** 2
    if task == "classification":
        rule_error = compute_mean(np.abs(target - (tables.inputs[0] > 0)))
        # On noise every rule is a true rule, so this one is uncorrelated with the printed score.
        excess = (population.flip_probability - rule_error) * bool(population.slope)
        imbalance = np.abs(target_mean - 0.5)
        task_statistics = [imbalance, imbalance < 1e-9]
    else:
        rule_error = compute_mean((target - population.slope * tables.inputs[0]) ** 2)
        # The RMSE is linearized, since its own mean is not known exactly.
        excess = (population.error_variance - rule_error) / (2 * math.sqrt(population.error_variance))
        task_statistics = [target_mean**2, np.sqrt(rule_error)]
    return np.column_stack(
        [100 * excess, *task_statistics, deviation, squared_covariances[0], squared_covariances[1:].sum(axis=0)]
    )


@contextlib.contextmanager
def redirect_descriptor(descriptor: int, file: IO[bytes]) -> Iterator[None]:
    """Redirect `descriptor` to `file`, which is rewound afterwards."""
    saved_descriptor = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(saved_descriptor, descriptor)
        os.close(saved_descriptor)
        file.seek(0)


def run_json_command(arguments: list[str | Path]) -> Any:
    """Run the command in this process, since starting another takes longer than training on a small table."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with redirect_descriptor(1, stdout), redirect_descriptor(2, stderr):
            status = _core.run_command([os.fsencode(argument) for argument in [*arguments, "--json"]], read_typed_file)
        if status != 0:
            raise RuntimeError(stderr.read().decode())
        return json.load(stdout)


def measure_gap(
    learner: Learner, structure: str, population: Population, training_path: Path, fresh_inputs: pd.DataFrame
) -> float:
    """Return the gap as a fraction. The fresh rows' errors are integrated out, so those rows need no target."""
    model_path = training_path.with_name("model.json")
    other_target = "regression" if learner.task == "classification" else "classification"
    flags = ["--target", learner.task, "--ignore", other_target, "--learner", *learner.flags.split(), "--threads", "1"]
    result = run_json_command(["train", training_path, *flags, *STRUCTURE_FLAGS.get(structure, []), "-o", model_path])
    printed_scores = result["score"]["model"]
    predictions = clearwood.load(model_path).set_params(n_jobs=1).predict(fresh_inputs)
    first_input = fresh_inputs["a"].to_numpy()
    if learner.task == "classification":
        agrees_with_rule = (predictions == "yes") == (first_input > 0)
        return float(printed_scores["accuracy"] - np.mean(np.abs(agrees_with_rule - population.flip_probability)))
    squared_error = np.mean((predictions - population.slope * first_input) ** 2) + population.error_variance
    return float(math.sqrt(squared_error) - printed_scores["rmse"])


@dataclass
class Simulation:
    """The cells of one kind of table. Every learner gets the same sequence of tables."""

    structure: str
    population: Population
    row_count: int
    seed: int
    directory: Path
    gaps: dict[Learner, list[float]] = field(default_factory=dict)
    statistics: dict[str, list[Array]] = field(default_factory=lambda: {task: [] for task in TASKS})

    def __str__(self) -> str:
        return f"{self.structure} | {self.population.name} | {self.row_count}"

    def draw_statistics(self, stream: int, table_count: int) -> tuple[Tables, dict[str, Array]]:
        rng = np.random.default_rng([self.seed, stream, *str(self).encode()])
        tables = draw_tables(rng, (table_count, self.row_count), self.structure, self.population)
        return tables, {task: compute_table_statistics(tables, self.population, task) for task in TASKS}

    @functools.cached_property
    def population_statistics(self) -> dict[str, Array]:
        """By task: the statistics of many tables that are not trained on, which give the control variates' means."""
        table_count = math.ceil(60_000 / self.row_count)
        batches = [self.draw_statistics(2 * batch + 1, table_count)[1] for batch in range(25)]
        return {task: np.vstack([batch[task] for batch in batches]) for task in TASKS}

    def measure_gaps(self, learner: Learner, replicate_count: int) -> Array:
        """Return the first `replicate_count` gaps in points, measuring those that are new."""
        gaps = self.gaps.setdefault(learner, [])
        for replicate in range(len(gaps), replicate_count):
            path = self.directory / f"{replicate}.csv"
            if not path.exists():
                tables, statistics = self.draw_statistics(2 * replicate, 1)
                path.write_text(format_csv(tables, self.structure))
                for task in TASKS:
                    self.statistics[task].append(statistics[task][0])
            fresh_inputs = make_fresh_inputs(self.seed, self.row_count, replicate % FRESH_TABLE_COUNT)
            gaps.append(100 * measure_gap(learner, self.structure, self.population, path, fresh_inputs))
        return np.array(gaps[:replicate_count])

    def estimate_gap(self, learner: Learner, replicate_count: int) -> Estimate:
        """Return the regression estimator of the mean gap. Its error includes that of the control variates' means."""
        gaps = self.measure_gaps(learner, replicate_count)
        variates = np.array(self.statistics[learner.task][:replicate_count])
        gaps -= variates[:, 0]
        variate_count = replicate_count // REPLICATES_PER_CONTROL_VARIATE - 1
        if variate_count < 1:
            return Estimate(gaps.mean(), gaps.std(ddof=1) / math.sqrt(replicate_count), replicate_count)

        population_variates = self.population_statistics[learner.task]
        means = population_variates.mean(axis=0)
        mean_covariance = np.cov(population_variates.T) / len(population_variates)
        if learner.reference:
            reference = self.estimate_gap(learner.reference, REFERENCE_REPLICATE_FACTOR * replicate_count)
            reference_gaps = self.measure_gaps(learner.reference, replicate_count) - variates[:, 0]
            variates = np.column_stack([reference_gaps, variates])
            means = np.insert(means, 0, reference.mean)
            mean_covariance = np.pad(mean_covariance, (1, 0))
            mean_covariance[0, 0] = reference.standard_error**2
        variates = variates[:, :variate_count]
        centered_variates = variates - variates.mean(axis=0)
        inverse = np.linalg.pinv(centered_variates, rcond=1e-9)
        slopes = inverse @ (gaps - gaps.mean())
        residuals = gaps - gaps.mean() - centered_variates @ slopes
        gap_weights = 1 / replicate_count + (means[:variate_count] - variates.mean(axis=0)) @ inverse
        variance = residuals @ residuals / (replicate_count - len(slopes) - 1) * (gap_weights @ gap_weights)
        variance += slopes @ mean_covariance[:variate_count, :variate_count] @ slopes
        return Estimate(gap_weights @ gaps, math.sqrt(variance), replicate_count)

    def run_cell(self, learner: Learner, min_count: int, max_count: int) -> Estimate:
        """Add replicates until a confidence interval excludes the limit.

        Inside the limit it is the 95% interval at first, and then the 68% one. Outside it is the 99.9% interval, since
        some of the hundreds of cells would otherwise stop there by chance.
        """
        replicate_count = min_count
        while True:
            estimate = self.estimate_gap(learner, replicate_count)
            confidence = 0.95 if replicate_count < RELAXED_RULE_FACTOR * min_count else 0.68
            if (
                estimate.is_decided(0.999 if abs(estimate.mean) > MAX_GAP else confidence)
                or replicate_count == max_count
            ):
                return estimate
            replicate_count = min(math.ceil(1.25 * replicate_count), max_count)


def format_estimate(estimate: Estimate) -> str:
    verdict = "over" if abs(estimate.mean) > MAX_GAP else "within"
    verdict = verdict if estimate.is_decided(0.95) else f"probably {verdict}"
    return f"{estimate.replicate_count} | {estimate.mean:+.2f} | {estimate.standard_error:.2f} | {verdict}"


def print_gaps(matches_filter: Callable[[str], object], seed: int, is_quick: bool) -> None:
    """Print a row for each cell whose first four columns satisfy `matches_filter`."""
    min_counts = QUICK_REPLICATE_COUNTS if is_quick else MIN_REPLICATE_COUNTS
    print(f'The limit is {MAX_GAP} points. "Probably" marks a mean gap whose 95% interval contains it.\n')
    print("| Structure | Target | Rows | Learner | Replicates | Mean gap | Standard error | Verdict |")
    print("|---|---|--:|---|--:|--:|--:|---|", flush=True)
    for row_count, structure, population in itertools.product(min_counts, STRUCTURES, POPULATIONS):
        with tempfile.TemporaryDirectory() as directory:
            simulation = Simulation(structure, population, row_count, seed, Path(directory))
            for learner in LEARNERS:
                if matches_filter(f"{simulation} | {learner}"):
                    min_count = min_counts[row_count][learner.reference is not None]
                    estimate = simulation.run_cell(
                        learner, min_count, min_count * (1 if is_quick else MAX_REPLICATE_FACTOR)
                    )
                    print(f"| {simulation} | {learner} | {format_estimate(estimate)} |", flush=True)

"""Benchmark datasets: synthetic tables generated from a seed, and public tables from `../shared/data`."""

import functools
import gzip
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import clearwood

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"
TEMP_DIRECTORY = tempfile.TemporaryDirectory(prefix="clearwood-bench-")


@dataclass(eq=False)
class Table:
    x: Any  # An array or a frame.
    y: Any
    is_classification: bool = True
    weights: Any = None
    directory: Path = field(default_factory=lambda: Path(tempfile.mkdtemp(dir=TEMP_DIRECTORY.name)))

    @functools.cached_property
    def numeric_matrix(self) -> Any:
        """`x` for baselines that accept only numbers. A data frame becomes float32, with categories as codes."""
        if isinstance(self.x, np.ndarray):
            return self.x
        encoded = self.x.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
        return encoded.to_numpy(dtype=np.float32)

    @functools.cached_property
    def labels(self) -> Any:
        return pd.factorize(self.y, sort=True)[0] if self.is_classification else np.asarray(self.y, dtype=float)

    @functools.cached_property
    def frame(self) -> Any:
        """The inputs as columns `x0`, `x1`, ..., followed by the target as `y`."""
        frame = pd.DataFrame(self.x).set_axis([f"x{j}" for j in range(self.x.shape[1])], axis=1)
        target = (
            pd.Categorical.from_codes(self.labels, [f"c{k}" for k in range(int(self.labels.max()) + 1)])
            if self.is_classification
            else self.labels
        )
        return frame.assign(y=target)

    @functools.cached_property
    def csv_path(self) -> Path:
        self.frame.to_csv(self.directory / "table.csv", index=False)
        return self.directory / "table.csv"

    @functools.cached_property
    def weights_path(self) -> Path:
        np.savetxt(self.directory / "weights.txt", [] if self.weights is None else self.weights)
        return self.directory / "weights.txt"

    @functools.cached_property
    def arff_path(self) -> Path:
        with open(self.directory / "table.arff", "w", encoding="utf-8") as file:
            print("@relation table", file=file)
            columns = {}
            for name, column in self.frame.items():
                is_nominal = column.dtype == "category"
                levels = [f"v{k}" for k in range(len(column.cat.categories))] if is_nominal else []
                print("@attribute", name, "{" + ",".join(levels) + "}" if is_nominal else "numeric", file=file)
                columns[name] = column.cat.rename_categories(levels) if is_nominal else column
            print("@data", file=file)
            pd.DataFrame(columns).to_csv(file, header=False, index=False, na_rep="?")
        return self.directory / "table.arff"


def discretize_target(target: Any, class_count: int) -> Any:
    return np.searchsorted(np.quantile(target, np.arange(1, class_count) / class_count), target)


def make_dense_table(seed: int, row_count: int = 1_000_000, column_count: int = 20, class_count: int = 2) -> Table:
    """Generate continuous columns, of which eight are informative. `class_count=0` gives a regression target."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((row_count, column_count)).astype(np.float32)
    features = x.T
    signal = (
        features[0] * features[1]
        + np.sin(2 * features[2])
        + 0.7 * features[3]
        + np.abs(features[4])
        - 0.8
        + 0.5 * (features[5] > 0.5) * features[6]
        + 0.3 * features[7]
    )
    label = (signal + 0.5 * rng.logistic(size=row_count) > 0).astype(np.uint8)
    numeric_target = signal + 0.5 * rng.standard_normal(row_count)
    if class_count == 0:
        return Table(x, numeric_target, is_classification=False)
    return Table(x, label if class_count == 2 else discretize_target(numeric_target, class_count))


def make_weak_signal_table(seed: int, row_count: int = 1_000_000) -> Table:
    """Generate 20 continuous columns, of which four are informative, and an event of 6% with a best AUC of 0.73."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((row_count, 20)).astype(np.float32)
    features = x.T
    log_odds = 0.8 * features[0] + 0.5 * features[1] * (features[2] > 0) + 0.3 * np.abs(features[3]) - 3.3
    return Table(x, (log_odds + rng.logistic(size=row_count) > 0).astype(np.uint8))


def make_nominal_table(seed: int, row_count: int = 200_000) -> Table:
    """Generate 20 columns of 2 to 21 levels, of which five are informative, and a target with three classes."""
    rng = np.random.default_rng(seed)
    codes = [rng.integers(2 + j, size=row_count) for j in range(20)]
    effects = [rng.standard_normal(2 + j)[code] for j, code in enumerate(codes)]
    signal = (
        effects[1] + effects[3] * effects[5] + effects[9] + 0.5 * effects[18] + 0.5 * rng.standard_normal(row_count)
    )
    x = pd.DataFrame({f"c{j}": pd.Categorical(np.char.add("v", code.astype(str))) for j, code in enumerate(codes)})
    return Table(x, discretize_target(signal, 3))


def make_irregular_table(seed: int, row_count: int = 300_000) -> Table:
    """Generate columns with heavy tails, sorted values, many ties and many missing values."""
    rng = np.random.default_rng(seed)
    size = (row_count, 4)
    x = np.column_stack(
        [
            rng.standard_cauchy(size),
            np.sort(rng.lognormal(0, 4, size), axis=0),
            rng.poisson(3, size),
            np.where(rng.random(size) < 0.8, 0, rng.exponential(size=size)),
            np.where(rng.random(size) < 0.4, np.nan, rng.normal(size=size)),
        ]
    )
    signal = np.arctan(x[:, 0]) * (x[:, 8] - 3) + np.log(x[:, 4]) / 4 + x[:, 12] + np.nan_to_num(x[:, 16], nan=1)
    return Table(x, signal + rng.logistic(size=row_count) > 0)


#: Samplers for the sweep's tables. Each takes a random generator and `(row_count, column_count)`.
DISTRIBUTIONS: dict[str, Callable[[Any, tuple[int, int]], Any]] = {
    "heavy tails": lambda rng, size: rng.standard_cauchy(size) ** 3,
    "sorted": lambda rng, size: np.sort(rng.lognormal(0, 4, size), axis=0),
    "ties": lambda rng, size: rng.poisson(2, size),
    "missing values": lambda rng, size: np.where(rng.random(size) < 0.5, np.nan, rng.standard_normal(size)),
}
SIZES = {"tiny": (150, 6), "ordinary": (10_000, 15), "tall": (100_000, 4), "broad": (300, 2_000)}
VARIANTS = [*DISTRIBUTIONS, "levels", "classes", "weights"]


def make_sweep_table(seed: int, variant: str, is_classification: bool) -> Table:
    """Generate a table whose first four columns are informative. "ordinary" and "levels" add categorical columns."""
    rng = np.random.default_rng(seed)
    size = SIZES.get(variant, (20_000, 8))
    x = pd.DataFrame(DISTRIBUTIONS.get(variant, np.random.Generator.standard_normal)(rng, size)).add_prefix("x")
    features = (2 * x.iloc[:, :4].rank(pct=True).fillna(0.8) - 1).to_numpy().T
    signal = 3 * features[0] * features[1] + np.sin(4 * features[2]) + features[3] + 0.5 * rng.standard_normal(len(x))
    for name, level_count in zip(
        x.columns[4:], {"ordinary": (2, 3, 5, 12, 40), "levels": (100, 1_000)}.get(variant, ()), strict=False
    ):
        codes = rng.integers(level_count, size=len(x))
        x[name] = pd.Categorical(np.char.add("v", codes.astype(str)))
        signal += 0.4 * rng.standard_normal(level_count)[codes]
    y = discretize_target(signal, 50 if variant == "classes" else 2) if is_classification else signal
    return Table(x, y, is_classification, rng.uniform(0.1, 2, len(x)) if variant == "weights" else None)


def read_public_table(path: str, target: str | None = None, step: int = 1) -> Table:
    frame = clearwood.read(DATA_DIRECTORY / path).iloc[::step].reset_index(drop=True)
    y = frame.pop(target or frame.columns[-1])
    is_classification = y.dtype == "category"
    is_all_numeric = not any(frame.dtypes == "category")
    return Table(
        frame.to_numpy() if is_all_numeric else frame,
        y.cat.codes.to_numpy() if is_classification else y,
        is_classification,
    )


@functools.cache
def decompress_file(path: str) -> Path:
    output_path = Path(TEMP_DIRECTORY.name) / Path(path).stem
    output_path.write_bytes(gzip.decompress((DATA_DIRECTORY / path).read_bytes()))
    return output_path


@functools.lru_cache(maxsize=3)
def load_table(name: str, seed: int) -> Table:
    factories = {
        "dense": lambda: make_dense_table(seed),
        "dense, 7 classes": lambda: make_dense_table(seed, class_count=7),
        "dense, regression": lambda: make_dense_table(seed, class_count=0),
        "dense, 200,000 rows": lambda: make_dense_table(seed, 200_000),
        "dense, 10,000,000 rows": lambda: make_dense_table(seed, 10_000_000),
        "weak signal": lambda: make_weak_signal_table(seed),
        "wide": lambda: make_dense_table(seed, 5_000, 2_000),
        "nominal": lambda: make_nominal_table(seed),
        "nominal, 2,000 rows": lambda: make_nominal_table(seed, 2_000),
        "irregular": lambda: make_irregular_table(seed),
        "flights": lambda: read_public_table("large/flights.csv.gz"),
        "flights, a third": lambda: read_public_table("large/flights.csv.gz", step=3),
        "diamonds": lambda: read_public_table("large/diamonds.csv.gz", "price"),
    }
    variant = name.removesuffix(", regression")
    if name not in factories and variant in [*SIZES, *VARIANTS]:
        return make_sweep_table(seed, variant, is_classification=variant == name)
    return factories[name]() if name in factories else read_public_table(f"classification/{name}.arff")

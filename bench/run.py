"""Times Clearwood and its baselines, and prints the tables of docs/benchmarks.md. Run it with `./dev bench`."""

import argparse
import functools
import math
import re
import subprocess
import sys
import warnings

import cluster
import memory
import score_simulation
import sweep
import tables
import timing
from clearwood_jobs import BUILD_DIRECTORY, Timer
from jobs import JOBS, Job

TABLE_HEADER = "| Job | Table | Our seconds | Peer | Its seconds | Ratio | Target |\n|---|---|--:|---|--:|--:|---|"
MAX_REPEATED_BASELINE_SECONDS = 2


def run_timer(timer: Timer, table_name: str, seed: int) -> float:
    return timer(tables.load_table(table_name, seed))


#: A baseline can take minutes, so rows share its first measurement.
run_baseline_timer = functools.cache(run_timer)


def measure_pair(timer: Timer, baseline_timer: Timer, table_name: str, seed: int) -> tuple[float, float | None]:
    """Return Clearwood's seconds and the baseline's, which are None if the baseline is unavailable.

    The speed of a shared machine drifts, so Clearwood is timed before and after the baseline. A fast baseline is timed
    three times, and the round of the median ratio is returned.
    """
    rounds: list[tuple[float, float]] = []
    seconds_after = run_timer(timer, table_name, seed)
    while not rounds or (len(rounds) < 3 and rounds[0][1] < MAX_REPEATED_BASELINE_SECONDS):
        try:
            baseline_seconds = (run_timer if rounds else run_baseline_timer)(baseline_timer, table_name, seed)
        except (ImportError, FileNotFoundError, subprocess.CalledProcessError):
            return seconds_after, None
        seconds_before, seconds_after = seconds_after, run_timer(timer, table_name, seed)
        rounds.append(((seconds_before + seconds_after) / 2, baseline_seconds))
    return sorted(rounds, key=lambda pair: pair[1] / pair[0])[len(rounds) // 2]


def measure_job(job: Job, seed: int, skip_baseline: bool) -> tuple[float, str]:
    """Return the speedup (infinite without a baseline), and the Markdown cells after the job and table names."""
    try:
        if skip_baseline or job.baseline_timer is None:
            return math.inf, f"{run_timer(job.timer, job.table_name, seed):.3g} | | | |"
        clearwood_seconds, baseline_seconds = measure_pair(job.timer, job.baseline_timer, job.table_name, seed)
    except FileNotFoundError:
        return math.inf, "skipped: table not found | | | |"
    if baseline_seconds is None:
        return math.inf, f"{clearwood_seconds:.3g} | {job.baseline_name} | skipped: baseline unavailable | |"
    prefix = "over " if baseline_seconds == timing.TIMEOUT_SECONDS else ""
    ratio = baseline_seconds / clearwood_seconds
    baseline_cells = f"{job.baseline_name} | {prefix}{baseline_seconds:.3g}"
    ratio_cell = f"{prefix}{float(f'{ratio:.3g}'):g}×"
    target_cell = ""
    if job.target_ratio is not None:
        target_cell = f"{job.target_ratio:g}×" + ("" if ratio >= job.target_ratio else ", **missed**")
    return ratio, f"{clearwood_seconds:.3g} | {baseline_cells} | {ratio_cell} | {target_cell}"


def print_memory(seed: int) -> None:
    print("\n| Job | Table | MiB added | The table as doubles | Leaves |\n|---|---|--:|--:|--:|", flush=True)
    for case in memory.CASES:
        subprocess.run([sys.executable, memory.__file__, *case, str(seed)], check=True)


def print_serial_shares(seed: int) -> None:
    print("\n| CART on dense | Seconds on one thread | Outside parallel loops |\n|---|--:|--:|", flush=True)
    subprocess.run([BUILD_DIRECTORY / "clearwood_serial_share", tables.load_table("dense", seed).csv_path], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "pattern",
        nargs="?",
        default="",
        help="regular expression for the job, table or baseline, or 'memory' or 'serial'",
    )
    parser.add_argument("--cluster", action="store_true", help="measure a cluster's messages and memory instead")
    parser.add_argument("--sweep", action="store_true", help="time every operation briefly, and rank by ratio")
    parser.add_argument("--scores", action="store_true", help="compare printed scores with fresh rows instead")
    parser.add_argument("--quick", action="store_true", help="with --scores: one table size and few replicates")
    parser.add_argument("--seed", type=int, default=1, help="random seed of the synthetic tables")
    parser.add_argument("--alone", action="store_true", help="skip the baselines")
    arguments = parser.parse_args()
    matches_filter = re.compile(arguments.pattern, re.IGNORECASE).search

    if arguments.scores:
        score_simulation.print_gaps(matches_filter, arguments.seed, arguments.quick)
        return
    if arguments.cluster:
        for row_count in (1_000_000, 10_000_000, 30_000_000):
            cluster.print_messages(row_count, arguments.seed)
        cluster.print_memory(arguments.seed)
        return
    if arguments.sweep:
        timing.min_total_seconds = 0.05
        warnings.simplefilter("ignore")
    print(TABLE_HEADER)
    rows = []
    for job in sweep.generate_jobs() if arguments.sweep else JOBS:
        if matches_filter(f"{job.name} | {job.table_name} | {job.baseline_name}"):
            ratio, cells = measure_job(job, arguments.seed, arguments.alone)
            rows.append((ratio, f"| {job.name} | {job.table_name} | {cells} |"))
            print(rows[-1][1], flush=True)

    if arguments.sweep:
        print(
            "\nSorted by ratio, ascending:\n",
            TABLE_HEADER,
            *(row for ratio, row in sorted(rows) if ratio < math.inf),
            sep="\n",
        )
    elif sys.platform == "linux":
        if matches_filter("memory"):
            print_memory(arguments.seed)
        if matches_filter("serial"):
            print_serial_shares(arguments.seed)


if __name__ == "__main__":
    main()

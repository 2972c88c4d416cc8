"""Run the benchmarks and print their figures as Markdown. Leave the machine alone meanwhile.

uv run --group benchmark python benchmarks/run.py [TOPIC ...] [--seed N] [--cases CASES.csv]
"""

import argparse
import importlib
import os
import platform
import secrets
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rows import COLUMNS, Row

TOPICS = (
    "commands",
    "features",
    "follow_ups",
    "bandit_fit",
    "response_times",
    "bandit_verdicts",
    "bandit_contrasts",
    "timed_reveal",
    "power_search",
    "saccade_fit",
    "saccade_verdicts",
    "agents",
    "observer",
    "large_study",
    "recordings",
    "pupil",
    "eye_speed",
    "trigger_scores",
    "runner",
    "markers",
    "console",
)


def print_table(title: str, rows: Iterable[Row]) -> int:
    """Returns how many targets were missed."""
    print(f"\n## {title}\n\n| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    missed = 0
    for row in rows:
        cells = (row.get(column, "") for column in COLUMNS)
        texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(texts)} |", flush=True)
        missed += not row.get("met", True)
    return missed


def run_topic(topic: str, seed: int) -> int:
    return print_table(topic, importlib.import_module(topic).measure(seed))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("topics", nargs="*", help=f"Any of {', '.join(TOPICS)}. Default: all.")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="Default: fresh."
    )
    parser.add_argument("--cases", type=Path, help="Recorded saccades to play through the runner.")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(TOPICS)}")
    print(f"Seed {options.seed}; {os.cpu_count()} cores; {platform.platform()}", flush=True)
    # A child process starts with its parent's peak memory, so each topic gets a fresh one.
    missed = 0
    for topic in options.topics or TOPICS:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            missed += pool.submit(run_topic, topic, options.seed).result()
    if options.cases:
        rows = importlib.import_module("runner").measure_recorded(options.cases, options.seed)
        print_table("recorded saccades", rows)
    sys.exit(f"\n{missed} targets were missed." if missed else 0)


if __name__ == "__main__":
    main()

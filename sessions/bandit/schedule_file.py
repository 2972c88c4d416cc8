"""Read a lab's own table of the bandit's main trials, which bandit.schedule_file names.

It has a row for each trial, and docs/designs.md lists its columns. sessions/spreadsheets/ reads the
file as people really save it. `Places` knows each row's line in the file, so that an error can name
it. plans.py turns the rows into each person's trials.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from gazebias.sessions.bandit.columns import OUTCOME, RATES, REWARDS
from gazebias.sessions.bandit.settings import (
    INTERVALS,
    MAX_TRIALS,
    BanditSettings,
    Feedback,
    ScheduledTrial,
)
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets import cells
from gazebias.sessions.spreadsheets.grid import Sought
from gazebias.sessions.spreadsheets.names import (
    check_letter_case,
    check_stray_na,
    refuse_repeats,
    spelling,
)
from gazebias.sessions.spreadsheets.places import Places, listed, quoted
from gazebias.sessions.spreadsheets.read import read_text_table
from gazebias.sessions.trials.kinds import SHARE, WHOLE, Number

SIDES = ("left", "right")
COLUMNS = (
    "trial",
    "block",
    "condition",
    *SIDES,
    *RATES,
    *REWARDS,
    "forced",
    "feedback",
    *INTERVALS,
)
# Each column by the simplified spelling under which a heading is recognised.
NAMES = {spelling(name): name for name in COLUMNS}
# What the reader looks for, to find the header row and to say what it has missed.
SCHEDULE = Sought(
    frozenset(NAMES), "trials", "such as left, right, left_p, right_p", 4, takes_options=False
)
# The ways in which the column `forced` can say that a choice is free.
FREE = (*cells.MISSING, "no", "free", "0", "false")
LENGTH_MS = Number("a time from 20 to 600000 ms", 20, 600_000, whole=False)


def read_schedule(path: Path, settings: BanditSettings) -> tuple[ScheduledTrial, ...]:
    """Return the file's trials. `settings` give the conditions and outcomes that it may name."""
    table, places, grid = read_text_table(path, SCHEDULE, "utf-8")
    table.columns = [NAMES.get(spelling(name), name) for name in table]
    _check_columns(list(table), grid.origin)
    if len(table) > MAX_TRIALS:
        raise GazebiasError(f"{grid.origin}: it has over {MAX_TRIALS:,} trials. Shorten it.")
    numeric = [table[name] for name in (*RATES, *REWARDS, *INTERVALS) if name in table]
    mark = cells.decimal_mark(numeric, grid.usual_mark)

    def numbers(names: tuple[str, ...], kind: Number) -> np.ndarray:
        """Return columns that must be filled in, with the axes (row, column)."""
        values = pd.DataFrame(
            {name: cells.numbers(table[name], kind, places, mark) for name in names}
        )
        places.require(values, "Fill it in on every row, or delete the column.")
        return values.to_numpy()

    # By the name of its field in ScheduledTrial, each column that the file has.
    columns: dict[str, Sequence[object]] = {"arms": _arms(table, places)}
    if "trial" in table:
        is_back = np.diff(numbers(("trial",), WHOLE)[:, 0], prepend=-np.inf) <= 0
        places.refuse(is_back, lambda _: "trial does not rise. Put the rows in the order of play.")
    if "block" in table:
        steps = np.diff(numbers(("block",), WHOLE)[:, 0], prepend=-np.inf)
        places.refuse(steps < 0, lambda _: "block falls. Put the rows in the order of play.")
        # Blocks are numbered from 1, whatever their numbers in the file.
        columns["block"] = np.cumsum(steps > 0).tolist()
    conditions: Sequence[str | None] = [None] * len(table)
    if "condition" in table:
        if not settings.conditions or settings.conditions_by != "block":
            raise GazebiasError(
                f"{grid.origin}: its column condition needs the same names under bandit.conditions "
                "in study.yaml, with conditions_by: block."
            )
        conditions = _words(table["condition"], tuple(settings.conditions), places)
        columns["condition"] = conditions
    if RATES[0] in table:
        columns["reward_rates"] = numbers(RATES, SHARE).tolist()
    if REWARDS[0] in table:
        columns["rewards"] = _rewards(numbers(REWARDS, OUTCOME), conditions, settings, places)
    if "forced" in table:
        is_free = table["forced"].map(cells.name).str.lower().isin(FREE)
        columns["forced"] = _words(table["forced"].mask(is_free, "no"), (*SIDES, "no"), places)
    if "feedback" in table:
        columns["feedback"] = _words(table["feedback"], get_args(Feedback), places)
    if timed := tuple(name for name in INTERVALS if name in table):
        lengths_ms = pd.DataFrame(numbers(timed, LENGTH_MS), columns=list(timed))
        _check_intervals(lengths_ms, conditions, settings, places)
        columns["intervals_ms"] = lengths_ms.to_dict("records")
    return tuple(
        ScheduledTrial.model_validate({name: column[row] for name, column in columns.items()})
        for row in range(len(table))
    )


def _check_columns(names: list[str], origin: str) -> None:
    refuse_repeats(names, origin)
    if unknown := [name for name in names if name not in COLUMNS]:
        raise GazebiasError(
            f"{origin}: a schedule has no column {quoted(unknown[0])}. Remove it, or rename it to "
            f"one of {', '.join(COLUMNS)}."
        )
    outcome_columns = set(names) & {*RATES, *REWARDS}
    has_whole_pairs = outcome_columns in ({*RATES}, {*REWARDS}, {*RATES, *REWARDS})
    if not (set(SIDES) <= set(names) and has_whole_pairs):
        raise GazebiasError(
            f"{origin}: a schedule needs the columns left and right, with left_p and right_p, or "
            f"left_reward and right_reward, or all four. It has {listed(names, len(COLUMNS))}."
        )


def _check_intervals(
    lengths_ms: pd.DataFrame,
    conditions: Sequence[str | None],
    settings: BanditSettings,
    places: Places,
) -> None:
    """Hold each row's lengths to the limits that the settings of the same names have."""
    if "fixation_hold_ms" in lengths_ms:
        places.refuse(
            lengths_ms["fixation_hold_ms"].to_numpy() >= settings.fixation_timeout_ms,
            lambda _: "fixation_hold_ms must be shorter than bandit.fixation_timeout_ms.",
        )
    if "feedback_ms" in lengths_ms:
        turns_ms = {
            name: sum(variant.reveal_ms) if variant.reveal.startswith("timed") else 0
            for name, variant in settings.variants().items()
        }
        # A row that names no condition may be played in any.
        needed_ms = [turns_ms.get(name, max(turns_ms.values())) for name in conditions]
        places.refuse(
            lengths_ms["feedback_ms"].to_numpy() < needed_ms,
            lambda _: "feedback_ms must be at least the sum of the two bandit.reveal_ms.",
        )


def _arms(table: pd.DataFrame, places: Places) -> list[list[int]]:
    """Return each row's left and right symbol, numbered from 0 as they first appear."""
    symbols = pd.DataFrame({side: cells.names(table[side], places) for side in SIDES})
    check_letter_case(symbols, places)
    check_stray_na(symbols, places)
    places.refuse(
        symbols["left"] == symbols["right"], lambda _: "left and right are one symbol. Change one."
    )
    arms, _names = pd.factorize(symbols.to_numpy().ravel())
    return arms.reshape(-1, 2).tolist()


def _words(column: pd.Series, allowed: tuple[str, ...], places: Places) -> list[str]:
    """Return a column in lower case, and refuse any word that is not allowed."""
    words = column.map(cells.name).str.lower()
    places.refuse(
        ~words.isin(allowed),
        lambda row: f"{column.name} is {quoted(column[row])}. Write one of {', '.join(allowed)}.",
    )
    return words.tolist()


def _rewards(
    points: np.ndarray, conditions: Sequence[str | None], settings: BanditSettings, places: Places
) -> list[list[bool]]:
    """Return whether each of the `points`, with the axes (row, side), is the better outcome."""
    by_condition = {name: settings.under(name).outcomes for name in set(conditions)}
    outcomes = np.array([by_condition[name] for name in conditions])
    is_worse, is_better = points == outcomes[:, :1], points == outcomes[:, 1:]
    is_stray = ~(is_worse | is_better)

    def complaint(row: int) -> str:
        side = is_stray[row].argmax()
        worse, better = outcomes[row]
        return (
            f"{REWARDS[side]} is {points[row, side]:g}, but the outcomes are {worse} and {better}. "
            "Correct it, or set bandit.outcomes."
        )

    places.refuse(is_stray.any(axis=1), complaint)
    return is_better.tolist()

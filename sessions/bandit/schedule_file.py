"""A lab's own table of the bandit's main trials, read as people save it."""

from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from gazebias.sessions.bandit.columns import OUTCOME, RATES, REWARDS
from gazebias.sessions.bandit.settings import MAX_TRIALS, BanditSettings, Feedback, ScheduledTrial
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
COLUMNS = ("trial", "block", "condition", *SIDES, *RATES, *REWARDS, "forced", "feedback")
NAMES = {spelling(name): name for name in COLUMNS}
SCHEDULE = Sought(
    frozenset(NAMES), "trials", "such as left, right, left_p, right_p", 4, takes_options=False
)
FREE = (*cells.MISSING, "no", "free", "0", "false")


def read_schedule(path: Path, settings: BanditSettings) -> tuple[ScheduledTrial, ...]:
    """`settings` give the conditions and outcomes that the file may name."""
    table, places, grid = read_text_table(path, SCHEDULE, "utf-8")
    table.columns = [NAMES.get(spelling(name), name) for name in table]
    _check_columns(list(table), grid.origin)
    if len(table) > MAX_TRIALS:
        raise GazebiasError(f"{grid.origin}: it has over {MAX_TRIALS:,} trials. Shorten it.")
    numeric = [table[name] for name in (*RATES, *REWARDS) if name in table]
    mark = cells.decimal_mark(numeric, grid.usual_mark)

    def numbers(names: tuple[str, ...], kind: Number) -> np.ndarray:
        found = pd.DataFrame({n: cells.numbers(table[n], kind, places, mark) for n in names})
        places.require(found, "Fill it in on every row, or delete the column.")
        return found.to_numpy()

    columns: dict[str, Any] = {"arms": _arms(table, places)}
    if "trial" in table:
        is_back = np.diff(numbers(("trial",), WHOLE)[:, 0], prepend=-np.inf) <= 0
        places.refuse(is_back, lambda _: "trial does not rise. Put the rows in the order of play.")
    if "block" in table:
        steps = np.diff(numbers(("block",), WHOLE)[:, 0], prepend=-np.inf)
        places.refuse(steps < 0, lambda _: "block falls. Put the rows in the order of play.")
        columns["block"] = np.cumsum(steps > 0).tolist()
    if "condition" in table:
        if not settings.conditions or settings.conditions_by != "block":
            raise GazebiasError(
                f"{grid.origin}: its column condition needs the same names under bandit.conditions "
                "in study.yaml, with conditions_by: block."
            )
        columns["condition"] = _words(table["condition"], tuple(settings.conditions), places)
    if RATES[0] in table:
        columns["reward_rates"] = numbers(RATES, SHARE).tolist()
    if REWARDS[0] in table:
        conditions = columns.get("condition", [None] * len(table))
        columns["rewards"] = _rewards(numbers(REWARDS, OUTCOME), conditions, settings, places)
    if "forced" in table:
        sides = table["forced"].mask(table["forced"].map(cells.name).str.lower().isin(FREE), "no")
        columns["forced"] = _words(sides, (*SIDES, "no"), places)
    if "feedback" in table:
        columns["feedback"] = _words(table["feedback"], get_args(Feedback), places)
    rows = zip(*columns.values(), strict=True)
    return tuple(ScheduledTrial(**dict(zip(columns, row, strict=True))) for row in rows)


def _check_columns(names: list[str], origin: str) -> None:
    refuse_repeats(names, origin)
    if unknown := [name for name in names if name not in COLUMNS]:
        raise GazebiasError(
            f"{origin}: a schedule has no column {quoted(unknown[0])}. Remove it, or rename it to "
            f"one of {', '.join(COLUMNS)}."
        )
    sides, *pairs = (len(set(pair) & set(names)) for pair in (SIDES, RATES, REWARDS))
    if sides < 2 or 1 in pairs or 2 not in pairs:
        raise GazebiasError(
            f"{origin}: a schedule needs the columns left and right, with left_p and right_p, or "
            f"left_reward and right_reward, or all four. It has {listed(names, len(COLUMNS))}."
        )


def _arms(table: pd.DataFrame, places: Places) -> list[list[int]]:
    symbols = pd.DataFrame({side: cells.names(table[side], places) for side in SIDES})
    check_letter_case(symbols, places)
    check_stray_na(symbols, places)
    places.refuse(
        symbols["left"] == symbols["right"], lambda _: "left and right are one symbol. Change one."
    )
    return pd.factorize(symbols.to_numpy().ravel())[0].reshape(-1, 2).tolist()


def _words(column: pd.Series, allowed: tuple[str, ...], places: Places) -> list[str]:
    words = column.map(cells.name).str.lower()
    places.refuse(
        ~words.isin(allowed),
        lambda at: f"{column.name} is {quoted(column[at])}. Write one of {', '.join(allowed)}.",
    )
    return words.tolist()


def _rewards(
    points: np.ndarray, conditions: list[str | None], settings: BanditSettings, places: Places
) -> list[list[bool]]:
    by_name = {name: settings.under(name).outcomes for name in set(conditions)}
    worse, better = np.array([by_name[name] for name in conditions]).T[..., None]
    is_stray = (points != worse) & (points != better)
    places.refuse(
        is_stray.any(axis=1),
        lambda at: (
            f"{REWARDS[is_stray[at].argmax()]} is {points[at][is_stray[at]][0]:g}, but the "
            f"outcomes are {worse[at, 0]} and {better[at, 0]}. Correct it, or set bandit.outcomes."
        ),
    )
    return (points == better).tolist()

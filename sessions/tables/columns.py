"""The columns that a trial table may have, and what each may hold."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from gazebias.sessions.errors import GazebiasError

Task = Literal["bandit", "saccade"]


class Number(NamedTuple):
    """What a numeric column may hold. `expected` completes "it must be ..."."""

    expected: str
    low: float
    high: float
    whole: bool = True
    zero: bool = True


BINARY = Number("0 or 1", 0, 1)
COUNT = Number("a whole number, 0 or more", 0, 1e12)
ORIENTATION = Number("+1 (clockwise) or -1", -1, 1, zero=False)
SHARE = Number("a share from 0 to 1", 0, 1, whole=False)
POSITIVE = Number("a number, 0 or more", 0, math.inf, whole=False)
DIRECTION = Number("an angle from -360 to 360", -360, 360, whole=False)
OF_THREE = Number("0, 1, 2 or 3", 0, 3)

KEY = ["participant", "visit", "trial"]
FLAGS = ("practice", "aborted")
NAMES = ("participant", "left", "right")
LABELS = ("source", "protocol", "abort_reason")
REWARDS = ("left_reward", "right_reward")
DWELLS = ("left_dwell", "right_dwell")
RATES = ("left_p", "right_p")
ORIENTATIONS = (
    "category",
    "choice",
    *(f"fovea_{k}" for k in (1, 2, 3, 4)),
    *(f"skipped_{k}" for k in (1, 2, 3)),
    "last_a",
    "last_b",
)
REQUIRED: dict[Task, tuple[str, ...]] = {
    "bandit": ("participant", "trial", "left", "right", "choice", *REWARDS),
    "saccade": ("participant", "trial", *ORIENTATIONS),
}
_SHARED_NUMBERS = {
    "visit": COUNT,
    "trial": Number("a whole number", -COUNT.high, COUNT.high),
    "block": COUNT,
    "rt_ms": POSITIVE,
    "format_version": COUNT,
    **dict.fromkeys(FLAGS, BINARY),
}
NUMBERS: dict[Task, dict[str, Number]] = {
    "bandit": {
        **_SHARED_NUMBERS,
        **dict.fromkeys((*REWARDS, "forced"), BINARY),
        **dict.fromkeys(DWELLS + RATES, SHARE),
    },
    "saccade": {
        **_SHARED_NUMBERS,
        **dict.fromkeys((*ORIENTATIONS, "pending_a", "pending_b"), ORIENTATION),
        **{f"{to}_direction_deg_{k}": DIRECTION for to in ("chosen", "skipped") for k in (1, 2, 3)},
        "saccades_made": OF_THREE,
        "late_changes": OF_THREE,
        "orientation_kappa": POSITIVE,
    },
}


def spelling(name: object) -> str:
    """A column name without the case, spaces and punctuation that programs change."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", str(name)).casefold()


def known_columns(task: Task) -> set[str]:
    return {*REQUIRED[task], *NUMBERS[task], *LABELS}


OURS = {spelling(name): name for task in REQUIRED for name in known_columns(task)}


def our_names(header: Sequence[object], mapping: Mapping[str, str], where: str) -> list[str]:
    """The header in our spelling, after `mapping` (ours to theirs). Other names are kept."""
    names = [OURS.get(spelling(name), str(name).strip()) for name in header]
    _refuse_repeats(names, where)
    mapped: dict[int, str] = {}
    for ours, theirs in mapping.items():
        position = _mapped_position(header, ours, theirs, where)
        if mapped.setdefault(position, OURS[spelling(ours)]) != OURS[spelling(ours)]:
            raise GazebiasError(f"{where}: --column uses {theirs!r} twice. Give it one meaning.")
    names = [f"unmapped_{name}" if name in mapped.values() else name for name in names]
    names = [mapped.get(position, name) for position, name in enumerate(names)]
    _refuse_repeats(names, where)
    return names


def task_with(names: Sequence[str], where: str) -> Task:
    """The one task whose required columns are all there."""
    lacking = {task: [name for name in REQUIRED[task] if name not in names] for task in REQUIRED}
    if not any(lacking.values()):
        raise GazebiasError(f"{where}: it has the columns of both tasks. Give each its own table.")
    task = min(lacking, key=lambda task: len(lacking[task]) / len(REQUIRED[task]))
    if lacking[task]:
        raise GazebiasError(
            f"{where}: a {task} table needs the column {listed(lacking[task])}, but this one has "
            f"{listed(names)}. Add it, or name the column that holds it with "
            f"--column {lacking[task][0]}=THEIR_NAME."
        )
    return task


def listed(names: Iterable[object], at_most: int = 30) -> str:
    shown = [str(name)[:40] for name in names]
    return ", ".join(shown[:at_most]) + (", ..." if len(shown) > at_most else "") or "none"


def _mapped_position(header: Sequence[object], ours: str, theirs: str, where: str) -> int:
    if spelling(ours) not in OURS:
        close = get_close_matches(ours, OURS.values()) or REQUIRED["bandit"]
        raise GazebiasError(
            f"--column {ours}={theirs}: gazebias has no column {ours!r}. "
            f"Our name comes first, such as {listed(close)}."
        )
    if theirs in header:
        return header.index(theirs)
    alike = [at for at, name in enumerate(header) if spelling(name) == spelling(theirs)]
    if len(alike) != 1:
        raise GazebiasError(
            f"{where}: --column {ours}={theirs} does not name one of its columns. "
            f"Choose from {listed(header)}."
        )
    return alike[0]


def _refuse_repeats(names: Sequence[str], where: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise GazebiasError(
                f"{where}: {count} columns are called {name!r}. Delete or rename all but one."
            )

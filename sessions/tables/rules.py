"""What no real trial can look like, given cells that are each valid alone."""

import re
from collections import defaultdict

import pandas as pd

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.spreadsheets.cells import ROUNDING_ERROR, is_missing
from gazebias.sessions.spreadsheets.names import (
    check_letter_case,
    check_stray_na,
    id_key,
    refuse_name,
    spelling,
)
from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.tables import outcomes
from gazebias.sessions.tables.columns import DWELLS, RATES, REQUIRED, REWARDS, has_outcomes
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import KEY, LEVELS

# Two shares that were each rounded to two decimals can add up to this.
MAX_DWELL_SUM = 1.01 + ROUNDING_ERROR
# What each task's analysis assumes, and the columns, as `spelling` gives them, of a larger design.
DESIGNS: dict[Task, tuple[str, str]] = {
    "bandit": (
        "two symbols in each trial",
        r"(middle|mid|cent(er|re)|top|bottom|up|down|third)(reward|p)|middle",
    ),
    "saccade": (
        "four fixated patches, three skipped ones and a last pair",
        r"fovea\d+|skipped\d+[a-z]?|last[c-h]",
    ),
}


def check_design(table: pd.DataFrame, task: Task, places: Places) -> None:
    """Refuse a table whose trials held more than the analysis knows of."""
    assumed, beyond = DESIGNS[task]
    for name in (name for name in table if name not in schema(task)):
        if re.fullmatch(beyond, spelling(name)) and not is_missing(table[name]).all():
            raise GazebiasError(
                f"{places.origin}: the column {name} shows another design than the one that "
                f"gazebias can analyse, which has {assumed}. If the column means something else, "
                "rename it."
            )


def check_trials(trials: pd.DataFrame, task: Task, places: Places) -> None:
    """Every rule for the analysed rows of one table."""
    require(trials[KEY[1:]], places, "Fill it in on every row, or delete the row.")
    check_names(trials, places)
    check_stray_na(trials[["participant"]], places)
    if has_outcomes(task):
        _check_bandit(trials, places)
    else:
        remedy = "Fill it in, or mark an unfinished trial with 1 in a column called aborted."
        require(trials[list(REQUIRED[task])], places, remedy)


def require(cells: pd.DataFrame, places: Places, remedy: str) -> None:
    """Refuse a missing value among `cells`."""
    empty = cells.isna()
    places.refuse(empty.any(axis=1), lambda at: f"{empty.loc[at].idxmax()} has no value. {remedy}")


def check_names(trials: pd.DataFrame, places: Places) -> None:
    """Refuse two spellings of one person or level. 7 and 007 are two if they did a trial each."""
    for column in ("participant", *LEVELS):
        if column in trials:
            check_letter_case(trials[[column]], places)
    spellings = defaultdict(list)
    for name in trials["participant"].unique():
        spellings[id_key(name)].append(name)
    for ids in (sorted(ids, key=len) for ids in spellings.values() if len(ids) > 1):
        if reason := _why_one_person(trials[trials["participant"].isin(ids)]):
            refuse_name(
                trials[["participant"]],
                ids[0],
                f"may be {quoted(ids[-1])} without its zeros, since {reason}. Leave out a copy, "
                "spell them alike if they are the same, or rename one.",
                places,
            )


def _why_one_person(trials: pd.DataFrame) -> str:
    trials = trials.drop_duplicates(KEY)
    shared = trials[trials.duplicated(KEY[1:], keep=False)]
    if shared.empty:
        return "they share no trial"
    played = shared.filter({"visit", "rt_ms"}.union(*(names[1:] for names in REQUIRED.values())))
    # A spreadsheet saves numbers as it shows them.
    are_copies = played.round().duplicated(keep=False).groupby(shared["visit"]).all()
    return "they have the very same trials" if are_copies.any() else ""


def _check_bandit(trials: pd.DataFrame, places: Places) -> None:
    places.refuse(
        trials["left"] == trials["right"],
        lambda at: f"symbol {quoted(trials['left'][at])} is on both sides. Correct one of them.",
    )
    check_letter_case(trials[["left", "right"]], places)
    check_stray_na(trials[["left", "right"]], places)
    outcomes.check_two_values(trials, places)
    outcomes.check_unseen_are_empty(trials, places)
    for left, right in (DWELLS, RATES):
        if (left in trials) != (right in trials):
            raise GazebiasError(
                f"{places.origin}: it has only one of the columns {left} and {right}. "
                "Give both, or neither."
            )
    if RATES[0] in trials:
        outcomes.check_rates_are_of_the_better_outcome(trials, places)
    if DWELLS[0] in trials:
        _check_dwell(trials, places)


def _check_dwell(trials: pd.DataFrame, places: Places) -> None:
    dwell = trials[list(DWELLS)]
    # An outcome that was not shown needs no dwell.
    needed = dwell.notna().any(axis=1).to_numpy()[:, None] & (
        trials[list(REWARDS)].notna().to_numpy()
    )
    require(
        dwell.where(needed, 0),
        places,
        "The other dwell has one. Write 0 if the box was not looked at, or leave both empty if "
        "gaze was lost.",
    )
    total = dwell[DWELLS[0]] + dwell[DWELLS[1]]
    places.refuse(
        total > MAX_DWELL_SUM,
        lambda at: (
            f"left_dwell and right_dwell add up to {total[at]:.4g}. Give each as its share of "
            "the same feedback period."
        ),
    )

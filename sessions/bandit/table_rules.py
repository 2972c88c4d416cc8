"""What the table reader must know of bandit trial tables, and the rows that it refuses in them.

`BANDIT_TABLE` gathers it all. Other labs' layouts are in table_layout.py, and the faults that only
statistics can find are in outcome_checks.py and carry_over.py.
"""

import numpy as np
import pandas as pd

from gazebias.sessions.bandit import columns
from gazebias.sessions.bandit.carry_over import check_learning_carries_over
from gazebias.sessions.bandit.outcome_checks import check_outcomes
from gazebias.sessions.bandit.outcomes import (
    SIDES,
    both_sides,
    game_numbers,
    has_counted_outcome,
    outcome_ranges,
)
from gazebias.sessions.bandit.reveal import is_revealed_by, kinds_of_reveal
from gazebias.sessions.bandit.table_layout import kinds_of_feedback, lacking_columns, to_our_layout
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets.cells import ROUNDING_ERROR
from gazebias.sessions.spreadsheets.names import check_letter_case, check_stray_na
from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.trials.common import TaskTable

# Two shares that were each rounded to two decimals can add up to this.
MAX_DWELL_SUM = 1.01 + ROUNDING_ERROR
PAIRED_COLUMNS = (
    columns.DWELLS,
    columns.CHOICE_DWELLS,
    columns.RATES,
    columns.MEANS,
    columns.LIMITS,
)
# A median below this, of times with decimals, is a number of seconds.
FASTEST_USUAL_RESPONSE_MS = 20
FEWEST_TIMES_TO_JUDGE = 20
# With fewer trials in the average game, nothing could be learned.
SHORTEST_USUAL_GAME = 3


def _check_rows(trials: pd.DataFrame, places: Places) -> None:
    """Refuse analysed rows whose cells are each valid, but cannot all be true."""
    places.refuse(
        trials["left"] == trials["right"],
        lambda row: f"symbol {quoted(trials['left'][row])} is on both sides. Correct one of them.",
    )
    check_letter_case(trials[list(SIDES)], places)
    check_stray_na(trials[list(SIDES)], places)
    for first, second in PAIRED_COLUMNS:
        if (first in trials) != (second in trials):
            raise GazebiasError(
                f"{places.origin}: it has only one of the columns {first} and {second}. "
                "Give both, or neither."
            )
    if "left_dwell" in trials:
        _check_feedback_dwells(trials, places)
    if "left_choice_dwell" in trials:
        _check_sum_of_shares(trials, columns.CHOICE_DWELLS, "time until the response", places)
    if "lowest_reward" in trials:
        _check_stated_range(trials, places)
    if "game" in trials:
        _check_games(trials, places)
    if "rt_ms" in trials:
        _check_times_are_not_seconds(trials["rt_ms"].dropna(), places)


def _check_feedback_dwells(trials: pd.DataFrame, places: Places) -> None:
    dwells = trials[list(columns.DWELLS)]
    has_gaze = dwells.notna().any(axis=1).to_numpy()
    # An outcome that was not shown needs no dwell.
    is_needed = has_gaze[:, None] & ~np.isnan(both_sides(trials, "_reward"))
    places.require(
        dwells.where(is_needed, 0),
        "The other dwell has one. Write 0 if the box was not looked at, or leave both empty if "
        "gaze was lost.",
    )
    _check_sum_of_shares(trials, columns.DWELLS, "feedback period", places)


def _check_sum_of_shares(
    trials: pd.DataFrame, names: tuple[str, str], period: str, places: Places
) -> None:
    left, right = names
    total = trials[left] + trials[right]
    places.refuse(
        total > MAX_DWELL_SUM,
        lambda row: (
            f"{left} and {right} add up to {total[row]:.4g}. Give each as its share of the same "
            f"{period}."
        ),
    )


def _check_stated_range(trials: pd.DataFrame, places: Places) -> None:
    lowest, highest = outcome_ranges(trials)
    points = both_sides(trials, "_reward")
    is_outside = ((points < lowest[:, None]) | (points > highest[:, None])).any(axis=1)
    places.refuse(
        (lowest >= highest) | (is_outside & has_counted_outcome(trials)),
        lambda _: (
            "lowest_reward must be below highest_reward, and the row's outcomes between the two. "
            "Correct them."
        ),
    )


def _check_games(trials: pd.DataFrame, places: Places) -> None:
    """Refuse a `game` with gaps or slips, or one that names interleaved pairs."""
    has_games = trials.groupby(["participant", "visit"])["game"].transform("count") > 0
    places.require(trials[["game"]].where(has_games, ""), "Fill it in on every row.")
    check_letter_case(trials[["game"]], places)
    game = pd.Series(game_numbers(trials))
    games = game.nunique()
    # The last game of a visit may have been cut short.
    is_last = ~trials.duplicated(["participant", "visit"], keep="last")
    if game.value_counts().median() >= SHORTEST_USUAL_GAME:
        places.refuse(
            ~trials["game"].duplicated(keep=False) & trials["game"].notna() & ~is_last,
            lambda row: (
                f"game is {quoted(trials['game'][row])} in this trial alone, which would restart "
                "learning. Correct the cell, or delete the row."
            ),
        )
    named_games = len(trials.drop_duplicates(["participant", "visit", "game"]))
    if games > named_games and len(trials) < SHORTEST_USUAL_GAME * games:
        raise GazebiasError(
            f"{places.origin}: game changes back and forth from trial to trial, and learning "
            "starts afresh at every change. If it tells interleaved pairs of symbols apart, give "
            "those symbols different names, or use it as pair in a table without symbols."
        )


def _check_times_are_not_seconds(times_ms: pd.Series, places: Places) -> None:
    if len(times_ms) < FEWEST_TIMES_TO_JUDGE or (times_ms % 1 == 0).all():
        return
    if times_ms.median() < FASTEST_USUAL_RESPONSE_MS:
        raise GazebiasError(
            f"{places.origin}: the median of rt_ms is {times_ms.median():.3g}, which is no time in "
            "milliseconds. Call a column of seconds rt_s, as with --column rt_s=THEIR_NAME."
        )


def _check_whole(trials: pd.DataFrame, places: Places) -> None:
    check_outcomes(trials, places)
    check_learning_carries_over(trials, places)


def _rows_needing_feedback_ms(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the rows whose dwells that setting turns into times, or dealt times into shares."""
    has_gaze = ~np.isnan(both_sides(trials, "_dwell")).all(axis=1)
    return trials[(has_gaze | is_revealed_by(trials, "timed")) & trials["choice"].notna()]


def _unread(trials: pd.DataFrame) -> list[str]:
    """Name our columns that only a model could read, or that hold something else in this table."""
    unread = ["pair"]
    if "confidence" in trials and trials["confidence"].dtype.kind not in "iuf":
        unread.append("confidence")
    if kinds_of_feedback(trials) is None:
        unread.append("feedback")
    if kinds_of_reveal(trials) is None:
        unread.append("reveal")
    return unread


BANDIT_TABLE = TaskTable(
    columns=columns.COLUMNS,
    content=(*SIDES, "choice", "chosen_symbol", *columns.REWARDS, *columns.BY_CHOICE),
    lacking=lacking_columns,
    design="two symbols in each trial, not three or more arms",
    other_design=(
        r"(middle|mid|cent(er|re)|top|bottom|up|down|third)(reward|p|mean)|middle|(option|arm)3"
    ),
    check_rows=_check_rows,
    rows_needing_settings=_rows_needing_feedback_ms,
    columns_hint="Outcomes may also be given as chosen_reward and unchosen_reward.",
    column_groups={"reward": (*columns.REWARDS, *columns.BY_CHOICE)},
    copied=("game", "pair"),
    kept=("feedback", "reveal"),
    stretches=("block", "game"),
    to_our_layout=to_our_layout,
    check_whole=_check_whole,
    unread=_unread,
)

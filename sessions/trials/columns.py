"""The columns of a trial table. Writing, reading, BIDS and the manual all follow this."""

import re
from functools import cache
from typing import NamedTuple

from gazebias.sessions.settings.study import Task
from gazebias.sessions.trials.kinds import (
    ABOVE_CHANCE,
    BINARY,
    COUNT,
    DIRECTION,
    FORCED,
    OF_THREE,
    ORIENTATION,
    OUTCOME,
    POSITIVE,
    SHARE,
    WHOLE,
    Number,
    Text,
)

SACCADE_NUMBERS = (1, 2, 3)
FIXATION_NUMBERS = (1, 2, 3, 4)
ID_PREFIX = "id:"


class Column(NamedTuple):
    description: str
    units: str = ""
    holds: Number | Text | None = None  # None: a record that no analysis of a table reads
    required: bool = False
    written: bool = True  # by every session
    is_setting: bool = False  # it repeats the task's setting of this name in each row


def _required(description: str, holds: Number | Text) -> Column:
    return Column(description, holds=holds, required=True)


def _read_only(description: str, holds: Number | Text) -> Column:
    return Column(description, holds=holds, written=False)


_LEADING = {
    "participant": _required("The participant's code, as text: 007 keeps its zeros", Text.NAME),
    "visit": Column("The visit at this task, from 1. Learning starts afresh at each", holds=COUNT),
    "block": Column("The block of trials; in a session, 0 is practice", holds=COUNT),
    "trial": _required("A number that rises through the visit; it may have gaps", WHOLE),
    "practice": Column("1 for a practice trial, which is not analysed", holds=BINARY),
    "aborted": Column("1 for an aborted trial, which is not analysed", holds=BINARY),
}
_TRAILING = {
    "condition": Column("The trial's condition", holds=Text.LABEL),
    "group": Column("The participant's group", holds=Text.LABEL),
    "excluded": _read_only("1 on every row of a participant who is left out of cohorts", BINARY),
    "episode": Column("The number of the stretch of recording that holds the trial's gaze"),
    "source": Column("What gave the data: real, pilot, mouse or synthetic", holds=Text.LABEL),
    "protocol": Column("A hash of the settings that make sessions comparable", holds=Text.LABEL),
    "participant_text": Column(
        f"The code again, after '{ID_PREFIX}', where a spreadsheet leaves it alone",
        holds=Text.LABEL,
    ),
    "format_version": Column("The version of this table's format", holds=COUNT),
}
SHARED = _LEADING | _TRAILING
BANDIT = {
    "left": _required("The symbol on the left", Text.NAME),
    "right": _required("The symbol on the right", Text.NAME),
    "choice": _required("The side chosen: left or right; missing for a missed trial", Text.SIDE),
    "left_reward": _required("The left symbol's outcome as shown; missing if not shown", OUTCOME),
    "right_reward": _required("The right symbol's outcome as shown; missing if not shown", OUTCOME),
    "chosen_reward": _read_only("The chosen symbol's outcome, in place of the two above", OUTCOME),
    "unchosen_reward": _read_only("The other symbol's outcome, beside chosen_reward", OUTCOME),
    "forced": Column("1 if the participant was told which symbol to choose", holds=FORCED),
    "confidence": Column(
        "A rating of the choice, on any scale; in a session, from 1", holds=Text.ANY
    ),
    "rt_ms": Column("From the symbols' onset to the key press", "ms", POSITIVE),
    "left_p": Column("The left symbol's true chance of the better outcome", holds=SHARE),
    "right_p": Column("The right symbol's true chance of the better outcome", holds=SHARE),
    "left_dwell": Column(
        "The share of the feedback period fixating the left outcome; missing if gaze was lost",
        holds=SHARE,
    ),
    "right_dwell": Column(
        "The share of the feedback period fixating the right outcome; missing if gaze was lost",
        holds=SHARE,
    ),
    "left_shown_ms": Column("How long the left outcome showed, if that was limited", "ms"),
    "right_shown_ms": Column("How long the right outcome showed, if that was limited", "ms"),
    "feedback_ms": Column("The length of the feedback period", "ms", POSITIVE, is_setting=True),
    "gaze_lost_share": Column("The share of the feedback period without valid gaze"),
    "gaze_gated": Column("1 if the outcomes waited for central fixation; 0 if that was waived"),
    "interrupted": Column("1 if the run ended after the choice, so that gaze is missing; else 0"),
}
# A name that ends in _k stands for the columns that end in a number.
SACCADE = {
    "category": _required(
        "The trial's true orientation: 1 clockwise, -1 anticlockwise", ORIENTATION
    ),
    "choice": _required("The answer: 1 clockwise, -1 anticlockwise", ORIENTATION),
    "rt_ms": Column("From the question's onset to the key press", "ms", POSITIVE),
    "fovea_k": _required("The orientation (1 or -1) of the patch at fixation k", ORIENTATION),
    "skipped_k": _required("The orientation of the patch that saccade k passed over", ORIENTATION),
    "last_a": _required(
        "The orientation of one patch of the last pair, which is never fixated", ORIENTATION
    ),
    "last_b": _required("The orientation of the other patch of the last pair", ORIENTATION),
    "abort_reason": Column(
        "Why the trial was aborted: blink, early_saccade, broke_fixation, late_saccade, "
        "missed_landing, contradicted_trigger or no_answer",
        holds=Text.LABEL,
    ),
    "saccades_made": Column("How many of the three saccades landed on a patch", holds=OF_THREE),
    "pending_a": Column(
        "The orientation of one patch on offer when the trial was aborted", holds=ORIENTATION
    ),
    "pending_b": Column("The orientation of the other patch on offer then", holds=ORIENTATION),
    "late_changes": Column(
        "How many display changes came after the eye had landed; missing with the mouse, or if a "
        "landing could not be measured",
        holds=OF_THREE,
    ),
    "match_probability": Column(
        "The chance that a patch has the trial's category", holds=ABOVE_CHANCE, is_setting=True
    ),
    "orientation_kappa": Column(
        "The patches' concentration around their tilt; more is easier", holds=POSITIVE
    ),
    "contrast_levels": Column(
        "The patches' peak deviation from the mean, on a linear scale of 0 to 255", holds=POSITIVE
    ),
    "chosen_direction_deg_k": Column(
        "Where the target of saccade k lay: 0 right, 90 up", "deg", DIRECTION
    ),
    "skipped_direction_deg_k": Column(
        "Where the patch that saccade k passed over lay", "deg", DIRECTION
    ),
    "cue_ms_k": Column("When the fixated patch vanished to cue saccade k (task clock)", "ms"),
    "onset_ms_k": Column("When saccade k began (task clock)", "ms"),
    "trigger_ms_k": Column("When the target of saccade k was decided (task clock)", "ms"),
    "flip_ms_k": Column("When the display changed for saccade k (task clock)", "ms"),
    "landing_ms_k": Column(
        "When the main movement of saccade k ended, before any wobble (task clock); missing with "
        "the mouse",
        "ms",
    ),
    "rest_ms_k": Column("When the eye came to rest after saccade k (task clock)", "ms"),
    "in_flight_k": Column("1 if the change reached mid-screen before saccade k landed; else 0"),
}
OF_TASK: dict[Task, dict[str, Column]] = {"bandit": BANDIT, "saccade": SACCADE}


@cache
def schema(task: Task) -> dict[str, Column]:
    """Every column that a task's table may have, in order, with each k spelt out."""
    columns = {}
    for name, column in (_LEADING | OF_TASK[task] | _TRAILING).items():
        if not name.endswith("_k"):
            columns[name] = column
            continue
        for k in map(str, FIXATION_NUMBERS if name == "fovea_k" else SACCADE_NUMBERS):
            description = re.sub(r"\bk\b", k, column.description)
            columns[name[:-1] + k] = column._replace(description=description)
    return columns


def setting_columns(task: Task) -> list[str]:
    """The task's settings that its analysis depends on, and that each row therefore carries."""
    return [name for name, column in schema(task).items() if column.is_setting]

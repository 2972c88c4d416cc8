"""The columns that a saccade trial table has beside those of every task (trials/columns.py).

A trial has n saccades, each to one of two patches, and n + 1 fixations. A name that ends in _k
stands for one column for each of them: with the paper's three saccades, `fovea_k` is `fovea_1` to
`fovea_4`, and `skipped_k` is `skipped_1` to `skipped_3`. All trials of a table have the same n.
"""

import re
from typing import TYPE_CHECKING

from gazebias.sessions.trials.kinds import BINARY, POSITIVE, Column, Number, Text, required

if TYPE_CHECKING:
    import pandas as pd

PAPER_SACCADES = 3
MAX_SACCADES = 5
LAST_PAIR = ("last_a", "last_b")

ORIENTATION = Number("+1 (clockwise) or -1", -1, 1, zero=False)
ABOVE_CHANCE = Number("a chance above 0.5 and below 1", 0.5 + 1e-6, 1 - 1e-6, whole=False)
DIRECTION = Number("an angle from -360 to 360", -360, 360, whole=False)
VALIDITY = Number("a chance of 0.5 or more, and below 1", 0.5, 1 - 1e-6, whole=False)
OF_SACCADES = Number(f"a whole number from 0 to {MAX_SACCADES}", 0, MAX_SACCADES)

COLUMNS = {
    "category": required(
        "The trial's true orientation: 1 clockwise, -1 anticlockwise", ORIENTATION
    ),
    "choice": required("The answer: 1 clockwise, -1 anticlockwise", ORIENTATION),
    "rt_ms": Column("From the question's onset to the key press", "ms", POSITIVE),
    "fovea_k": required("The orientation (1 or -1) of the patch at fixation k", ORIENTATION),
    "skipped_k": required("The orientation of the patch that saccade k passed over", ORIENTATION),
    "last_a": required(
        "The orientation of one patch of the last pair, which is never fixated", ORIENTATION
    ),
    "last_b": required("The orientation of the other patch of the last pair", ORIENTATION),
    "prior": Column(
        "The category that a cue named before the trial (1 or -1); missing without a cue",
        holds=ORIENTATION,
    ),
    "prior_validity": Column("The stated chance that this cue is right", holds=VALIDITY),
    "confidence": Column(
        "A rating of the answer, on any scale; in a session, from 1", holds=Text.ANY
    ),
    "abort_reason": Column(
        "Why the trial was aborted: blink, early_saccade, broke_fixation, late_saccade, "
        "missed_landing, contradicted_trigger or no_answer",
        holds=Text.LABEL,
    ),
    "saccades_made": Column("How many of the saccades landed on a patch", holds=OF_SACCADES),
    "pending_a": Column(
        "The orientation of one patch on offer when the trial was aborted", holds=ORIENTATION
    ),
    "pending_b": Column("The orientation of the other patch on offer then", holds=ORIENTATION),
    "late_changes": Column(
        "How many display changes came after the eye had landed; missing with the mouse, or if a "
        "landing could not be measured",
        holds=OF_SACCADES,
    ),
    "match_probability": Column(
        "The chance that a patch has the trial's category", holds=ABOVE_CHANCE, is_setting=True
    ),
    "match_stated": Column("1 if the participant was told that chance; else 0", holds=BINARY),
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


def foveated_columns(saccades: int) -> list[str]:
    """Name the patches that are looked at in a trial of so many saccades, in their order."""
    return [f"fovea_{number}" for number in range(1, saccades + 2)]


def skipped_columns(saccades: int) -> list[str]:
    """Name the patches that are passed over. `skipped_k` was offered beside `fovea_(k+1)`."""
    return [f"skipped_{number}" for number in range(1, saccades + 1)]


def patch_columns(saccades: int) -> list[str]:
    """Name all patches of a trial of so many saccades."""
    return [*foveated_columns(saccades), *skipped_columns(saccades), *LAST_PAIR]


def saccades_in(trials: "pd.DataFrame") -> int:
    """Return the number of saccades in a table's trials: the last for which any row has a patch.

    Empty columns do not count, since a table may have been cut from a wider one.
    """
    for number in range(MAX_SACCADES, 1, -1):
        pair = (f"fovea_{number + 1}", f"skipped_{number}")
        if any(name in trials and trials[name].notna().any() for name in pair):
            return number
    return 1


def numbered_columns(saccades: int) -> dict[str, Column]:
    """Return the columns for trials of so many saccades, with each _k replaced by its numbers."""
    numbered = {}
    for name, column in COLUMNS.items():
        if not name.endswith("_k"):
            numbered[name] = column
            continue
        last = saccades + 1 if name == "fovea_k" else saccades
        for k in range(1, last + 1):
            numbered_name = f"{name.removesuffix('k')}{k}"
            numbered[numbered_name] = column._replace(
                description=re.sub(r"\bk\b", str(k), column.description),
                # Only the patches of the shortest trial are in every table.
                required=numbered_name in patch_columns(1),
            )
    return numbered

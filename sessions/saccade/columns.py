"""The columns that a saccade trial table has beside those of every task (trials/columns.py).

A trial has four fixations and three saccades, each to one of two patches. A name that ends in _k
stands for one column for each of them: `fovea_k` is `fovea_1` to `fovea_4`.
"""

import re

from gazebias.sessions.trials.kinds import POSITIVE, Column, Number, Text, required

SACCADE_NUMBERS = (1, 2, 3)
FIXATION_NUMBERS = (1, 2, 3, 4)

ORIENTATION = Number("+1 (clockwise) or -1", -1, 1, zero=False)
ABOVE_CHANCE = Number("a chance above 0.5 and below 1", 0.5 + 1e-6, 1 - 1e-6, whole=False)
DIRECTION = Number("an angle from -360 to 360", -360, 360, whole=False)
OF_THREE = Number("0, 1, 2 or 3", 0, 3)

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


def _with_numbers(columns: dict[str, Column]) -> dict[str, Column]:
    """Replace each column that ends in _k by one for each of its numbers."""
    numbered = {}
    for name, column in columns.items():
        if not name.endswith("_k"):
            numbered[name] = column
            continue
        for k in FIXATION_NUMBERS if name == "fovea_k" else SACCADE_NUMBERS:
            description = re.sub(r"\bk\b", str(k), column.description)
            numbered[f"{name.removesuffix('k')}{k}"] = column._replace(description=description)
    return numbered


NUMBERED_COLUMNS = _with_numbers(COLUMNS)
# The orientations of the nine patches of a trial.
PATCHES = tuple(
    name for name in NUMBERED_COLUMNS if re.fullmatch(r"fovea_\d|skipped_\d|last_[ab]", name)
)

"""What the table reader must know of saccade trial tables, and what it refuses in them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.columns import (
    MAX_SACCADES,
    numbered_columns,
    patch_columns,
    saccades_in,
)
from gazebias.sessions.spreadsheets.places import Places, listed
from gazebias.sessions.trials.common import IMPLAUSIBLE, TaskTable

COLUMNS = numbered_columns(MAX_SACCADES)
REQUIRED = [name for name, column in COLUMNS.items() if column.required]
# Aborts can favour some stimuli, which moves the share of matching patches or cues a little.
SHARE_TOLERANCE = 0.03


def _lacking(names: Collection[str]) -> list[str]:
    return [name for name in REQUIRED if name not in names]


def _check_rows(trials: pd.DataFrame, places: Places) -> None:
    places.require(
        trials[REQUIRED],
        "Fill it in, or mark an unfinished trial with 1 in a column called aborted.",
    )
    cues = trials.reindex(columns=["prior", "prior_validity"])
    is_cued = cues["prior"].notna().to_numpy()
    places.only(is_cued).require(
        cues[is_cued],
        "Give the stated chance that the cue in prior is right, such as 0.8. If the column prior "
        "means something else, rename it.",
    )
    for validity, cued in trials[is_cued].groupby(cues["prior_validity"][is_cued]):
        _check_cues(cued, float(str(validity)), places)


def _check_cues(cued: pd.DataFrame, validity: float, places: Places) -> None:
    """Compare how often the cues of one stated validity were right with what they stated.

    A lab may have misstated it on purpose, which gets a note. Cues that are mostly wrong are
    refused, since they must have been coded the other way round.
    """
    is_right = (cued["prior"] == cued["category"]).to_numpy()
    finding = f"{is_right.mean():.1%} of the cues in prior name their trial's category"
    if is_right.mean() < 0.5 and _contradicts(is_right, 0.5):
        raise GazebiasError(
            f"{places.origin}: only {finding}. Code prior as category is, with 1 for clockwise."
        )
    if _contradicts(is_right, validity):
        places.note(
            f"{finding} where prior_validity is {validity:g}. Participants are taken to have "
            "believed the stated value."
        )


def _check_same_saccades(trials: pd.DataFrame, places: Places) -> None:
    """Refuse trials that lack a patch which the table's longest trials have."""
    saccades = saccades_in(trials)
    patches = patch_columns(saccades)
    if lacking := [name for name in patches if name not in trials]:
        raise GazebiasError(
            f"{places.origin}: a table with {saccades} saccades in a trial needs the column "
            f"{listed(lacking)}. Add it, or name the column that holds it with "
            f"--column {lacking[0]}=THEIR_NAME."
        )
    places.require(
        trials[patches],
        "Fill it in, or mark an unfinished trial with 1 in a column called aborted. Other trials "
        f"have {saccades} saccades, and those with fewer must be analysed apart.",
    )


def _contradicts(outcomes: NDArray[np.bool_], chance: float) -> bool:
    """Say whether far more or fewer are true than this chance allows, by a binomial test."""
    if abs(outcomes.mean() - chance) < SHARE_TOLERANCE:
        return False
    chance_of_so_few = bdtr(outcomes.sum(), outcomes.size, chance)
    chance_of_so_many = bdtr(outcomes.size - outcomes.sum(), outcomes.size, 1 - chance)
    return bool(min(chance_of_so_few, chance_of_so_many) < IMPLAUSIBLE)


def _check_assumed_match_probability(trials: pd.DataFrame) -> None:
    """Refuse patches that have their trial's category far more or less often than was assumed."""
    if trials.empty:
        return
    assumed = trials["match_probability"].iloc[0]
    matches = trials[patch_columns(saccades_in(trials))].eq(trials["category"], axis=0).to_numpy()
    if _contradicts(matches, assumed):
        raise GazebiasError(
            f"{matches.mean():.1%} of the table's patches have their trial's category, where "
            f"{assumed:.0%} were assumed. Give the true chance in a column match_probability or "
            "with --set saccade.match_probability=VALUE, and check that orientations and category "
            "are coded alike."
        )


def _unread(trials: pd.DataFrame) -> list[str]:
    """Name our columns that hold something else in this table, or that nothing goes with."""
    unread = []
    if "confidence" in trials and trials["confidence"].dtype.kind not in "iuf":
        unread.append("confidence")
    if "prior" not in trials:
        unread.append("prior_validity")
    return [name for name in unread if name in trials and trials[name].notna().any()]


SACCADE_TABLE = TaskTable(
    columns=COLUMNS,
    content=("category", "choice", *patch_columns(MAX_SACCADES)),
    lacking=_lacking,
    design=f"1 to {MAX_SACCADES} saccades, each to one of two patches, and then a last pair",
    other_design=r"fovea\d+|skipped\d+[a-z]?|last[c-h]",
    check_rows=_check_rows,
    check_whole=_check_same_saccades,
    check_assumed_settings=_check_assumed_match_probability,
    unread=_unread,
)

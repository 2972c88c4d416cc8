"""What the table reader must know of saccade trial tables, and what it refuses in them."""

from collections.abc import Collection

import pandas as pd
from scipy.special import bdtr

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.saccade.columns import NUMBERED_COLUMNS, PATCHES
from gazebias.sessions.spreadsheets.places import Places
from gazebias.sessions.trials.common import IMPLAUSIBLE, TaskTable

REQUIRED = [name for name, column in NUMBERED_COLUMNS.items() if column.required]
# Aborts can favour some stimuli, which moves the share of matching patches a little.
MATCH_TOLERANCE = 0.03


def _lacking(names: Collection[str]) -> list[str]:
    return [name for name in REQUIRED if name not in names]


def _check_rows(trials: pd.DataFrame, places: Places) -> None:
    places.require(
        trials[REQUIRED],
        "Fill it in, or mark an unfinished trial with 1 in a column called aborted.",
    )


def _check_assumed_match_probability(trials: pd.DataFrame) -> None:
    """Refuse patches that have their trial's category far more or less often than was assumed.

    The test is binomial, over all patches of these rows.
    """
    if trials.empty:
        return
    assumed = trials["match_probability"].iloc[0]
    matches = trials[list(PATCHES)].eq(trials["category"], axis=0).to_numpy()
    if abs(matches.mean() - assumed) < MATCH_TOLERANCE:
        return
    chance_of_so_few = bdtr(matches.sum(), matches.size, assumed)
    chance_of_so_many = bdtr(matches.size - matches.sum(), matches.size, 1 - assumed)
    if min(chance_of_so_few, chance_of_so_many) < IMPLAUSIBLE:
        raise GazebiasError(
            f"{matches.mean():.1%} of the table's patches have their trial's category, where "
            f"{assumed:.0%} were assumed. Give the true chance in a column match_probability or "
            "with --set saccade.match_probability=VALUE, and check that orientations and category "
            "are coded alike."
        )


SACCADE_TABLE = TaskTable(
    columns=NUMBERED_COLUMNS,
    content=tuple(REQUIRED),
    lacking=_lacking,
    design="four fixated patches, three skipped ones and a last pair",
    other_design=r"fovea\d+|skipped\d+[a-z]?|last[c-h]",
    check_rows=_check_rows,
    check_assumed_settings=_check_assumed_match_probability,
)

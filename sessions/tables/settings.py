"""The task's settings that each row carries, and what is assumed where a table lacks them."""

import pandas as pd
from scipy.special import bdtr

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study
from gazebias.sessions.spreadsheets.places import listed
from gazebias.sessions.tables.check import analysed_rows, task_of
from gazebias.sessions.tables.columns import DWELLS, PATCHES
from gazebias.sessions.trials.columns import setting_columns

IMPLAUSIBLE = 1e-9
# Aborts can favour some stimuli, which moves the share of matching patches a little.
MATCH_TOLERANCE = 0.03


def with_settings(trials: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, list[str]]:
    """A checked table with its settings in every row, and notes on what was assumed or differs.

    A row without a setting takes it from rows of the same protocol, or else from `study`.
    """
    task, notes = task_of(trials), []
    for name in setting_columns(task):
        stated = trials.reindex(columns=[name])[name].astype(float)
        if "protocol" in trials and trials["protocol"].notna().any():
            stated = stated.fillna(stated.groupby(trials["protocol"]).transform("first"))
        usual = getattr(getattr(study, task), name)
        trials = trials.assign(**{name: stated.fillna(usual)})
        depending = _depending_on(name, trials)
        assumed = _depending_on(name, trials[stated.isna()])
        if name == "match_probability":
            _check_match_probability(assumed, usual)
        if len(assumed):
            notes.append(
                f"{task}.{name} was assumed to be {usual:g} in {len(assumed):,} of "
                f"{len(depending):,} trials, whose table does not give it. If it was not, add a "
                f"column {name} or use --set {task}.{name}=VALUE."
            )
        if depending[name].nunique() > 1:
            values = listed((f"{value:g}" for value in sorted(depending[name].unique())), 6)
            notes.append(f"Trials differ in {task}.{name} ({values}); each is analysed by its own.")
    return trials, notes


def _depending_on(setting: str, trials: pd.DataFrame) -> pd.DataFrame:
    rows = analysed_rows(trials)
    if setting == "feedback_ms":
        return rows[rows.reindex(columns=DWELLS).notna().any(axis=1) & rows["choice"].notna()]
    return rows


def _check_match_probability(trials: pd.DataFrame, assumed: float) -> None:
    matches = trials[list(PATCHES)].eq(trials["category"], axis=0).to_numpy()
    if not matches.size or abs(matches.mean() - assumed) < MATCH_TOLERANCE:
        return
    below = bdtr(matches.sum(), matches.size, assumed)
    above = bdtr(matches.size - matches.sum(), matches.size, 1 - assumed)
    if min(below, above) < IMPLAUSIBLE:
        raise GazebiasError(
            f"{matches.mean():.1%} of the table's patches have their trial's category, where "
            f"{assumed:.0%} were assumed. Give the true chance in a column match_probability or "
            "with --set saccade.match_probability=VALUE, and check that orientations and category "
            "are coded alike."
        )

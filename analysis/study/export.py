"""Export a study as BIDS, with the measures and gaze events that the analyses would find.

This is `gazebias export bids`. The files themselves are written by `sessions/bids/`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.measures import events_in_pixels, find_events
from gazebias.analysis.study.measured import recorded_trials, with_measures
from gazebias.analysis.study.sources import choose_source
from gazebias.analysis.tasks import ANALYSED_TASKS
from gazebias.sessions.bids.derivatives import DerivedTable
from gazebias.sessions.bids.events import Regressors
from gazebias.sessions.bids.root import Credits
from gazebias.sessions.bids.write import GazeAnalysis, write_bids
from gazebias.sessions.cohort.inventory import take_inventory
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.session import Session
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import SessionInfo, Source
from gazebias.sessions.storage.samples import Samples
from gazebias.sessions.tables import analysed_rows

if TYPE_CHECKING:
    from gazebias.analysis.modelling.language.model import Model


def export_bids(
    study_folder: Path,
    out: Path,
    *,
    source: Source | None = None,
    authors: Sequence[str] = (),
    licence: str | None = None,
    model: "Model | None" = None,
    progress: Progress = silent,
) -> list[str]:
    """Write the export into a new folder, and return what the user should know of it.

    With a `model`, its values in each trial join the events of the task that has models.
    """
    study, _ = load_settings(study_folder)
    inventory = take_inventory(study_folder)
    present = {entry.source for entry in inventory.sessions if entry.source}
    if not present:
        raise GazebiasError(f"{study_folder} has no session to export. Run or simulate one first.")
    chosen, left_out = choose_source(present, source)
    credits = Credits(study.title, authors, licence)
    regressors = _regressors(study_folder, study, chosen, model) if model else {}
    gaze = GazeAnalysis(with_measures, _events_px, _derived_tables, regressors)
    notes = write_bids(inventory, chosen, out, credits, study.fields, gaze, progress)
    if chosen != "real":
        notes.append(f"These are {chosen} data, and the export says so.")
    notes += left_out
    if not authors or not licence:
        notes.append("Before sharing, give Authors and License in dataset_description.json.")
    return notes


def _derived_tables(session: Session) -> list[DerivedTable]:
    trials = list(recorded_trials(session))
    return [
        DerivedTable(name, kind.make(trials), kind.columns)
        for name, kind in ANALYSED_TASKS[session.info.task].measures.tables.items()
        if kind.in_bids
    ]


def _regressors(
    study_folder: Path, study: Study, source: Source, model: "Model"
) -> dict[str, Regressors]:
    from gazebias.analysis.study.dataset import Selection, gather

    regressors: dict[str, Regressors] = {}
    for task, trials in gather([study_folder], Selection(source=source)).trials.items():
        if fit_regressors := ANALYSED_TASKS[task].regressors:
            regressors[task] = fit_regressors(analysed_rows(trials), model, study)
    if not regressors:
        raise GazebiasError(
            f"Model {model.name} fits none of this study's {source} trials. Leave out --model."
        )
    return regressors


def _events_px(info: SessionInfo, samples: Samples) -> dict[str, NDArray[np.generic]]:
    return events_in_pixels(find_events(samples, info), info)

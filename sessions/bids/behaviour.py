"""Write the behaviour of a session for a BIDS export: its trial table, and the events of each run.

runs.py says what a *run* is, and events.py makes the table of its *events*. Each table has a JSON
file beside it, which describes its columns. A `stem` is the path of such files up to their last
word.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gazebias.sessions.bids.events import Regressors, event_columns, event_table
from gazebias.sessions.bids.runs import BidsRun
from gazebias.sessions.bids.tsv import dictionary, write_tsv
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import write_json
from gazebias.sessions.storage.records import Comprehension
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.kinds import Column
from gazebias.sessions.trials.rows import columns_of, trial_table

ADDED_TRIAL_COLUMNS = {
    "run": Column("The run that holds the trial's events and gaze, and whose clock it uses"),
    "excluded": Column("1 if the lab excluded this participant from its analyses; otherwise 0"),
}


def write_trials(stem: Path, session: Session, runs: Sequence[BidsRun], is_excluded: bool) -> None:
    """Write the session's trial table, unless it has no trials."""
    table = trial_table(session)
    if table.empty:
        return
    columns = columns_of(session.info) | ADDED_TRIAL_COLUMNS
    run_by_episode = {episode.number: run.number for run in runs for episode in run.episodes}
    run_numbers = pd.array([run_by_episode.get(number) for number in table["episode"]], "Int64")
    write_tsv(Path(f"{stem}_beh.tsv"), table.assign(run=run_numbers, excluded=int(is_excluded)))
    write_json(Path(f"{stem}_beh.json"), _task_fields(session) | dictionary(columns))


def write_events(stem: Path, run: BidsRun, start_ms: float, regressors: Regressors) -> None:
    """Write a run's events. Without a scanner, their onsets count from `start_ms`."""
    write_tsv(Path(f"{stem}_events.tsv"), event_table(run, run.zero_ms(start_ms), regressors))
    fields = _task_fields(run.part) | {"StimulusPresentation": _presentation(run)}
    write_json(Path(f"{stem}_events.json"), fields | dictionary(event_columns(run, regressors)))


def _task_fields(session: Session) -> dict[str, object]:
    """Describe the task, with the instructions as they were shown."""
    info = session.info
    recorded = (check.pages for check in session.all(Comprehension) if check.pages)
    # Releases before 0.4.0 showed the pages of their settings, and kept no record of that.
    in_settings = [page.text for page in getattr(info.study.instructions, info.task).pages]
    return {
        "TaskName": info.task,
        "TaskDescription": STORED_TASKS[info.task].summary,
        "Instructions": "\n\n".join(next(recorded, in_settings)),
    }


def _presentation(run: BidsRun) -> dict[str, object]:
    """Describe the screen and the software. BIDS wants lengths in metres."""
    rig, versions = run.part.info.rig, run.segment.versions
    fields = {
        "ScreenDistance": round(rig.screen.distance_cm / 100, 5),
        "ScreenSize": [round(cm / 100, 5) for cm in (rig.screen.width_cm, rig.screen.height_cm)],
        "ScreenResolution": [rig.screen.width_px, rig.screen.height_px],
        "ScreenOrigin": ["top", "left"],
        "ScreenRefreshRate": round(run.segment.display["refresh_hz"], 3),
        "OperatingSystem": versions.get("system"),
        "SoftwareName": "gazebias",
        "SoftwareVersion": versions.get("gazebias"),
        "HeadStabilization": rig.room.head_restraint,
    }
    return {name: value for name, value in fields.items() if value}

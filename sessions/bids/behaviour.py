"""Write the behaviour of a session for a BIDS export: its trial table, and the events of each run.

A *run* is the part of a session between a start or resume and the next stop. Its *events* are the
changes of the display and the presses of a response key. Each table has a JSON file beside it,
which describes its columns. A `stem` is the path of such files up to their last word.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from gazebias.sessions.bids.runs import BidsRun
from gazebias.sessions.bids.tsv import dictionary, write_tsv
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Task
from gazebias.sessions.storage.files import write_json
from gazebias.sessions.storage.records import Comprehension, Drawn, Episode, SessionInfo
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.cells import Row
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
    columns = columns_of(session.info.task) | ADDED_TRIAL_COLUMNS
    run_by_episode = {episode.number: run.number for run in runs for episode in run.episodes}
    run_numbers = pd.array([run_by_episode.get(number) for number in table["episode"]], "Int64")
    write_tsv(Path(f"{stem}_beh.tsv"), table.assign(run=run_numbers, excluded=int(is_excluded)))
    write_json(Path(f"{stem}_beh.json"), _task_fields(session) | dictionary(columns))


def write_events(stem: Path, run: BidsRun, start_ms: float) -> None:
    """Write a run's events, in seconds from `start_ms` on the task's clock."""
    info = run.part.info
    columns = _event_columns(info.task)
    rows = [row for episode in run.episodes for row in _event_rows(info, episode, start_ms)]
    table = pd.DataFrame(rows, columns=list(columns))
    table = table.astype({"onset": float, "duration": float, "trial": "Int64"}).round(5)
    write_tsv(Path(f"{stem}_events.tsv"), table.sort_values("onset", kind="stable"))
    fields = _task_fields(run.part) | {"StimulusPresentation": _presentation(run)}
    write_json(Path(f"{stem}_events.json"), fields | dictionary(columns))


def _event_columns(task: Task) -> dict[str, Column]:
    export = STORED_TASKS[task].export
    return {
        "onset": Column("From the first row of the run's samples", "s"),
        "duration": Column("Until the next change; n/a for the last display of an episode", "s"),
        "trial_type": Column(
            "A press of a response key (key_left, key_right), or what the display changed to: "
            f"blank; target in a gaze check; {export.phases} in a trial"
        ),
        "episode": Column("The number of the stretch of recording, as in the trial table"),
        "episode_kind": Column(f"{export.episode_kinds} or gaze_check"),
        "trial": Column("The trial's number, as in the trial table"),
        "completed": Column(
            "0 if the episode was interrupted, and perhaps played again; otherwise 1"
        ),
        "drawn": Column(
            "What was on the screen, as items separated by semicolons. Each has its kind, its "
            f"centre's x and y, its width and height in pixels, and then {export.drawn_values}"
        ),
    }


def _event_rows(info: SessionInfo, episode: Episode, start_ms: float) -> Iterator[Row]:
    place = {
        "episode": episode.number,
        "episode_kind": episode.kind,
        "trial": episode.plan.get("trial"),
        "completed": int(episode.result is not None),
    }
    for flip, following in zip_longest(episode.flips, episode.flips[1:]):
        drawn = STORED_TASKS[info.task].export.named(info, list(flip.drawn))
        yield place | {
            "onset": (flip.flip_ms - start_ms) / 1000,
            "duration": (following.flip_ms - flip.flip_ms) / 1000 if following else None,
            "trial_type": flip.phase,
            "drawn": "; ".join(map(_item_in_words, drawn)) or None,
        }
    # Other keys are left out, since they could be the operator's typing.
    responses = {info.study.keys.left: "key_left", info.study.keys.right: "key_right"}
    for key in episode.keys:
        if key.name in responses:
            onset_s = (key.time_ms - start_ms) / 1000
            yield place | {"onset": onset_s, "duration": 0, "trial_type": responses[key.name]}


def _item_in_words(item: Drawn) -> str:
    place = f"{item.x_px:g} {item.y_px:g} {item.width_px:g} {item.height_px:g}"
    value = "" if item.kind == "text" else item.value
    return f"{item.kind} {place} {value}".strip()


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

"""A session's trial table, and each run's display changes and key presses."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gazebias.sessions.bids.runs import Run
from gazebias.sessions.bids.tsv import dictionary, write_tsv
from gazebias.sessions.session import Session
from gazebias.sessions.storage.files import write_json
from gazebias.sessions.storage.records import Comprehension, Drawn, Episode, SessionInfo
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.kinds import Column
from gazebias.sessions.trials.rows import columns_of, trial_table

ADDED_TRIAL_COLUMNS = {
    "run": Column("The run that holds the trial's events and gaze, and whose clock it uses"),
    "excluded": Column("1 if the lab excluded this participant from its analyses; otherwise 0"),
}
EVENT_COLUMNS = {
    "onset": Column("From the first row of the run's samples", "s"),
    "duration": Column("Until the next change; n/a for the last display of an episode", "s"),
    "trial_type": Column(
        "A press of a response key (key_left, key_right), or what the display changed to: blank; "
        "target in a gaze check; choice, rating, hold, outcomes, reveal (a change of which outcome "
        "shows) or hint (too slow) in the bandit task; fixation, patches, cue, answer, feedback "
        "or hint in the saccade task"
    ),
    "episode": Column("The number of the stretch of recording, as in the trial table"),
    "episode_kind": Column(
        "bandit, saccade, strength (a staircase trial), fovea_test or gaze_check"
    ),
    "trial": Column("The trial's number, as in the trial table"),
    "completed": Column("0 if the episode was interrupted, and perhaps played again; otherwise 1"),
    "drawn": Column(
        "What was on the screen, as items separated by semicolons. Each has its kind, its centre's "
        "x and y, its width and height in pixels, and then a patch's orientation, a symbol's name "
        "or a box's colour. A cover stands in the place of an outcome that does not show"
    ),
}


def write_trials(stem: Path, session: Session, runs: Sequence[Run], is_excluded: bool) -> None:
    table = trial_table(session)
    if table.empty:
        return
    columns = columns_of(session.info.task) | ADDED_TRIAL_COLUMNS
    run_of = {episode.number: run.number for run in runs for episode in run.episodes}
    run = pd.array([run_of.get(episode) for episode in table["episode"]], "Int64")
    write_tsv(Path(f"{stem}_beh.tsv"), table.assign(run=run, excluded=int(is_excluded)))
    write_json(Path(f"{stem}_beh.json"), _task_fields(session) | dictionary(columns))


def write_events(stem: Path, run: Run, start_ms: float) -> None:
    rows = [row for episode in run.episodes for row in _event_rows(run.part.info, episode)]
    table = pd.DataFrame(rows, columns=list(EVENT_COLUMNS)).astype(
        {"onset": float, "duration": float, "trial": "Int64"}
    )
    table["onset"] = ((table["onset"] - start_ms) / 1000).round(5)
    table["duration"] = (table["duration"] / 1000).round(5)
    write_tsv(Path(f"{stem}_events.tsv"), table.sort_values("onset", kind="stable"))
    fields = _task_fields(run.part) | {"StimulusPresentation": _presentation(run)}
    write_json(Path(f"{stem}_events.json"), fields | dictionary(EVENT_COLUMNS))


def _event_rows(info: SessionInfo, episode: Episode) -> Iterator[tuple[Any, ...]]:
    """In ms. Other keys are left out: they could be the operator's typing."""
    where = episode.number, episode.kind, episode.plan.get("trial"), int(episode.result is not None)
    for flip, following in zip(episode.flips, [*episode.flips[1:], None], strict=False):
        duration_ms = following and following.flip_ms - flip.flip_ms
        drawn = "; ".join(map(_in_words, flip.drawn)) or None
        yield flip.flip_ms, duration_ms, flip.phase, *where, drawn
    responses = {info.study.keys.left: "key_left", info.study.keys.right: "key_right"}
    for key in episode.keys:
        if key.name in responses:
            yield key.time_ms, 0, responses[key.name], *where, None


def _in_words(item: Drawn) -> str:
    place = f"{item.x_px:g} {item.y_px:g} {item.width_px:g} {item.height_px:g}"
    return f"{item.kind} {place} {'' if item.kind == 'text' else item.value}".strip()


def _task_fields(session: Session) -> dict[str, Any]:
    """Sessions from before 0.4.0 showed their settings' pages, and kept no record of that."""
    info = session.info
    pages = getattr(info.study.instructions, info.task).pages
    shown = next((check.pages for check in session.all(Comprehension) if check.pages), None)
    return {
        "TaskName": info.task,
        "TaskDescription": STORED_TASKS[info.task].summary,
        "Instructions": "\n\n".join(shown or [page.text for page in pages]),
    }


def _presentation(run: Run) -> dict[str, Any]:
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

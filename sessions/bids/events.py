"""The table of a run's events in a BIDS export: changes of the display, responses and volumes.

Each row has the time at which it really happened, and what it meant in its trial. *Regressors* are
a fitted model's values for each trial, which an analysis of EEG or fMRI can take from these rows.
"""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

import pandas as pd

from gazebias.sessions.bids.runs import BidsRun
from gazebias.sessions.storage.records import Drawn, Episode, Markers, SentMarker
from gazebias.sessions.tasks import STORED_TASKS
from gazebias.sessions.trials.cells import Row
from gazebias.sessions.trials.kinds import Column

MARKER_COLUMNS = {
    "value": Column("The marker that was sent to the amplifier for this event"),
    "marker": Column("That marker's name in the code book"),
}


class EventKey(NamedTuple):
    """The event of one trial that regressors belong to."""

    participant: str
    visit: int
    trial: int
    phase: str


class Regressors(NamedTuple):
    """Further columns for one task's events, and their cells."""

    columns: Mapping[str, Column] = {}
    cells: Mapping[EventKey, Row] = {}


def event_columns(run: BidsRun, regressors: Regressors) -> dict[str, Column]:
    export = STORED_TASKS[run.part.info.task].export
    zero, volumes = "the first row of the run's samples", ""
    if run.scan is not None:
        zero, volumes = "the scan's first volume", "the scanner's key (volume), "
    elif not run.part.info.has_gaze:
        zero = "the start of the run's first trial"
    columns = {
        "onset": Column(f"The time of the flip or the key press, from {zero}", "s"),
        "duration": Column("Until the next change; n/a for the last display of an episode", "s"),
        "trial_type": Column(
            f"A press of a response key (key_left, key_right), {volumes}or what the display "
            f"changed to: blank; target in a gaze check; {export.phases} in a trial"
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
        "practice": Column("1 in a practice trial, and 0 in a main trial"),
        "condition": Column("The trial's condition, if the study has any"),
        **export.event_columns,
    }
    if run.part.all(Markers):
        columns |= MARKER_COLUMNS
    return columns | dict(regressors.columns)


def event_table(run: BidsRun, zero_ms: float, regressors: Regressors) -> pd.DataFrame:
    """Return the run's events in order, with onsets in seconds from `zero_ms`."""
    markers = {sent.event_ms: sent for record in run.part.all(Markers) for sent in record.sent}
    rows: list[dict[str, Any]] = []
    for episode in run.episodes:
        rows += _episode_rows(run, episode, regressors)
    for row in rows:
        row |= _marker_cells(markers.get(row["time_ms"]))
    for volume_ms in () if run.scan is None else run.scan:
        rows.append({"time_ms": volume_ms, "duration": 0.0, "trial_type": "volume"})
    for row in rows:
        row["onset"] = (row["time_ms"] - zero_ms) / 1000
    # As objects, whole numbers stay whole beside missing cells.
    table = pd.DataFrame(rows, columns=list(event_columns(run, regressors)), dtype=object)
    table = table.astype({"onset": float, "duration": float}).round({"onset": 5, "duration": 5})
    return table.sort_values("onset", kind="stable")


def _episode_rows(run: BidsRun, episode: Episode, regressors: Regressors) -> Iterator[Row]:
    """Yield an episode's events, each with its `time_ms` on the task's clock."""
    info, plan = run.part.info, episode.plan
    export = STORED_TASKS[info.task].export
    is_trial = episode.kind == info.task
    place = {
        "episode": episode.number,
        "episode_kind": episode.kind,
        "trial": plan.get("trial"),
        "completed": int(episode.result is not None),
        "practice": int(plan["practice"]) if is_trial else None,
        "condition": plan.get("condition"),
    }
    for flip, following in zip_longest(episode.flips, episode.flips[1:]):
        row = place | {
            "time_ms": flip.flip_ms,
            "duration": (following.flip_ms - flip.flip_ms) / 1000 if following else None,
            "trial_type": flip.phase,
            "drawn": "; ".join(map(_item_in_words, export.named(info, list(flip.drawn)))) or None,
        }
        if is_trial:
            row |= export.event_cells(info, episode, flip)
            key = EventKey(info.participant, info.visit, plan["trial"], flip.phase)
            row |= regressors.cells.get(key, {})
        yield row
    # Other keys are left out, since they could be the operator's typing.
    responses = {info.study.keys.left: "key_left", info.study.keys.right: "key_right"}
    for press in episode.keys:
        if press.name in responses:
            name = responses[press.name]
            yield place | {"time_ms": press.time_ms, "duration": 0.0, "trial_type": name}


def _marker_cells(marker: SentMarker | None) -> Row:
    return {"value": marker.code, "marker": marker.name} if marker else {}


def _item_in_words(item: Drawn) -> str:
    place = f"{item.x_px:g} {item.y_px:g} {item.width_px:g} {item.height_px:g}"
    value = "" if item.kind == "text" else item.value
    return f"{item.kind} {place} {value}".strip()

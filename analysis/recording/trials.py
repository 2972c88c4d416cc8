"""The trials that a recording's messages mark, and the dwell in their interest areas."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.dwell import clipped, dwell_share
from gazebias.analysis.gaze.sampling import Period
from gazebias.analysis.recording.areas import Area, areas_of
from gazebias.analysis.recording.tracks import Track
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.settings.gaze import GazeSettings

MARKER = re.compile(r"(TRIALID|TRIAL_RESULT|!V\s+IAREA|!V\s+TRIAL_VAR)(?![A-Z_])[\s:=]*(.*)", re.S)
DWELL_COLUMNS = [
    *("trial", "trial_id", "eye", "area_id", "area", "fixations", "dwell_ms", "dwell_share"),
    *("first_look_ms", "recorded_ms", "lost_share"),
]
ANYWHERE = "(anywhere)"


@dataclass
class Trial:
    name: str
    start_ms: float
    end_ms: float = math.nan
    result: str | None = None
    areas: list[Area] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


def find_trials(recording: Recording, folder: Path | None = None) -> tuple[list[Trial], list[str]]:
    """The trials and notes on them. Without TRIALID messages, each recording block is one."""
    messages = recording.messages
    markers = [
        (time_ms, match[1].split()[-1], match[2])
        for time_ms, text in zip(messages["event_ms"], messages["event_text"].tolist(), strict=True)
        if (match := MARKER.match(text))
    ]
    trials = [Trial(text, time_ms) for time_ms, kind, text in markers if kind == "TRIALID"]
    if trials:
        owners = np.cumsum([kind == "TRIALID" for _, kind, _ in markers]) - 1
        notes = []
    else:
        blocks = recording.blocks.dropna(subset="start_ms")
        trials = [Trial(f"block {b.block}", b.start_ms, b.end_ms) for b in blocks.itertuples()]
        if not trials:
            return [], []
        pauses_ms = (blocks["end_ms"].to_numpy()[:-1] + blocks["start_ms"].to_numpy()[1:]) / 2
        owners = np.searchsorted(pauses_ms, [time_ms for time_ms, _, _ in markers])
        notes = ["The file has no TRIALID messages, so each recording block counts as a trial."]

    problems = []
    for owner, (time_ms, kind, text) in zip(owners, markers, strict=True):
        try:
            _apply(trials[owner] if owner >= 0 else None, time_ms, kind, text, folder)
        except ValueError as error:
            problems.append(str(error))
    if problems:
        notes.append(
            f"Interest area messages left out: {len(problems)}. In the first, {problems[0]}."
        )
    data_end_ms = np.fmax(recording.blocks["end_ms"].max(), recording.events["end_ms"].max())
    next_starts_ms = [*(trial.start_ms for trial in trials[1:]), data_end_ms]
    for trial, next_ms in zip(trials, next_starts_ms, strict=True):
        if math.isnan(trial.end_ms):
            trial.end_ms = float(np.fmax(trial.start_ms, next_ms))
    return trials, notes


def _apply(trial: Trial | None, time_ms: float, kind: str, text: str, folder: Path | None) -> None:
    if kind == "IAREA":
        if trial is None:
            raise ValueError("the area comes before the first TRIALID")
        trial.areas += areas_of(text, folder)
    elif trial and kind == "TRIAL_VAR" and text:
        name, *value = text.split(None, 1)
        trial.variables[name] = "".join(value)
    elif trial and kind == "TRIAL_RESULT":
        trial.result = text
        if math.isnan(trial.end_ms):
            trial.end_ms = time_ms


def trial_table(trials: list[Trial]) -> pd.DataFrame:
    columns = ["trial", "trial_id", "start_ms", "end_ms", "result"]
    rows = [(n, t.name, t.start_ms, t.end_ms, t.result) for n, t in enumerate(trials, start=1)]
    variables = pd.DataFrame([trial.variables for trial in trials]).add_prefix("var_")
    return pd.DataFrame(rows, columns=columns).join(variables)


def dwell_table(trials: list[Trial], tracks: list[Track], settings: GazeSettings) -> pd.DataFrame:
    """A row for each trial, recorded eye and area. A trial without areas has one, anywhere."""
    starts_ms, ends_ms = np.reshape([track.period for track in tracks], (-1, 2)).T
    rows = []
    for number, trial in enumerate(trials, start=1):
        overlaps = np.minimum(ends_ms, trial.end_ms) > np.maximum(starts_ms, trial.start_ms)
        during = [tracks[index] for index in np.flatnonzero(overlaps)]
        for eye in dict.fromkeys(track.eye for track in during):
            of_eye = [track for track in during if track.eye == eye]
            rows += [(number, trial.name, eye, *row) for row in _dwell(trial, of_eye, settings)]
    return pd.DataFrame(rows, columns=DWELL_COLUMNS)


def _dwell(trial: Trial, tracks: list[Track], settings: GazeSettings) -> list[tuple[object, ...]]:
    parts = [
        (track, (max(track.period[0], trial.start_ms), min(track.period[1], trial.end_ms)))
        for track in tracks
    ]
    recorded_ms = sum(end_ms - start_ms for _, (start_ms, end_ms) in parts)
    lost_ms = sum(track.lost_share(period) * (period[1] - period[0]) for track, period in parts)
    lost = lost_ms / recorded_ms
    rows: list[tuple[object, ...]] = []
    areas: list[Area | None] = [*dict.fromkeys(trial.areas)] or [None]
    for area in areas:
        names = (area.number, area.label) if area else (None, ANYWHERE)
        if lost == 1 or not all(track.has_fixations for track in tracks):
            rows.append((*names, *[math.nan] * 4, recorded_ms, lost))
            continue
        looks = [look for track, period in parts for look in _looks(track, area, period)]
        dwell_ms = sum(end_ms - start_ms for start_ms, end_ms in looks)
        share = dwell_share(looks, (0, recorded_ms), lost, settings)
        first_ms = looks[0][0] - trial.start_ms if looks else math.nan
        rows.append((*names, len(looks), dwell_ms, share, first_ms, recorded_ms, lost))
    return rows


def _looks(track: Track, area: Area | None, period: Period) -> list[Period]:
    starts_ms, ends_ms, x_px, y_px = track.fixations.during(period).T
    inside = area.contains(x_px, y_px) if area else slice(None)
    return clipped(starts_ms[inside], ends_ms[inside], period)

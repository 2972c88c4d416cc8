"""What the report's trial viewer shows, and how that is packed into the page.

A source of gaze, which is one of our sessions or another lab's recording, describes its trials
with the records below. `pack_session` does the rest for both: it thins out the gaze, stores each
drawn thing only once, and compresses the result, so that one page can hold every trial of a study.
viewer.js unpacks and draws it. Times are milliseconds from the trial's start, and positions are
pixels from the screen's top left corner.
"""

import base64
import gzip
import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gazebias.analysis.gaze.areas import Area
from gazebias.analysis.gaze.events import Fixations
from gazebias.analysis.gaze.sampling import Floats
from gazebias.analysis.gaze.trace import simplified_trace
from gazebias.sessions.storage.records import Drawn, Episode, Flip, KeyPress, SessionInfo

# Anything that the viewer can sketch: what was on the screen, or an interest area.
Thing = Drawn | Area


class ViewedDisplay(NamedTuple):
    """What stays on the screen from `time_ms` until the next display."""

    time_ms: int
    phase: str
    things: Sequence[Thing]


class GazePath(NamedTuple):
    """A stretch of samples. Movements smaller than `tolerance_px` are not drawn."""

    time_ms: Floats
    x_px: Floats
    y_px: Floats
    tolerance_px: float


class ViewedTrial(NamedTuple):
    label: str
    note: str
    is_flagged: bool
    """Whether it was lost or cut short. Such trials are listed first."""
    displays: Sequence[ViewedDisplay]
    gaze: Sequence[GazePath]
    keys: Sequence[KeyPress] = ()
    fixations: Fixations | None = None
    duration_ms: int | None = None
    """By default, the time of its last display or sample."""
    opens_at_ms: int | None = None
    """The moment that is shown when the trial is picked. By default, its end."""
    fades_at_ms: int | None = None
    """From this moment on, the path before it is drawn faintly."""


class ViewedSession(NamedTuple):
    label: str
    width_px: int
    height_px: int
    trials: Iterable[ViewedTrial]


class TrialCaption(NamedTuple):
    """What a task tells the viewer about one of its trials that ran to an answer."""

    note: str
    fault: str = ""
    """A few words on what is wrong with the trial's data, if anything is."""


def _no_labels(_info: SessionInfo, _episode: Episode, _flip: Flip) -> list[Drawn]:
    return []


class TrialView(NamedTuple):
    """How one of our tasks wants its trials shown. It is part of the task's registry entry."""

    measured_phases: tuple[str, ...]
    """The phases in which gaze is measured. The path before them is drawn faintly."""
    caption: Callable[[SessionInfo, Episode], TrialCaption]
    labels: Callable[[SessionInfo, Episode, Flip], list[Drawn]] = _no_labels
    """Gives the words to add to a display, which the participant did not see."""


class PackedSession(NamedTuple):
    label: str
    trials: int
    data: str
    """JSON, gzipped and then in base 64. The top of viewer.js describes the JSON."""


def pack_session(session: ViewedSession) -> PackedSession:
    thing_indices: dict[Thing, int] = {}
    trials = [_trial_json(trial, thing_indices) for trial in session.trials]
    content = {
        "label": session.label,
        "size": [session.width_px, session.height_px],
        "things": [_thing_json(thing) for thing in thing_indices],
        "trials": trials,
    }
    return PackedSession(session.label, len(trials), compressed(content))


def compressed(content: object) -> str:
    """Return the content in the form of `PackedSession.data`."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def _trial_json(trial: ViewedTrial, thing_indices: dict[Thing, int]) -> dict[str, object]:
    """Describe the trial for viewer.js, adding its new things to `thing_indices`."""
    flips = []
    for time_ms, phase, things in trial.displays:
        indices = [thing_indices.setdefault(thing, len(thing_indices)) for thing in things]
        flips.append([time_ms, phase, indices])
    content: dict[str, object] = {
        "label": trial.label,
        "note": trial.note,
        "flagged": trial.is_flagged,
        "flips": flips,
        "keys": [[round(press.time_ms), press.name] for press in trial.keys],
        "gaze": [value for path in trial.gaze for value in simplified_trace(*path)],
        "duration": trial.duration_ms,
        "opening": trial.opens_at_ms,
        "fading": trial.fades_at_ms,
    }
    if trial.fixations is not None:
        rows = trial.fixations.as_rows()
        content["fixations"] = rows[np.isfinite(rows).all(axis=1)].round().astype(int).tolist()
    return {name: value for name, value in content.items() if value is not None}


def _thing_json(thing: Thing) -> Sequence[object]:
    """Return [kind, x, y, width, height, value], where x and y are the centre."""
    if isinstance(thing, Drawn):
        return thing
    left, top, right, bottom = thing.bounds_px
    corners = np.ravel(thing.points_px).tolist() if thing.shape == "freehand" else []
    centre_and_size = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return ["area", *centre_and_size, [thing.label, thing.shape, corners]]

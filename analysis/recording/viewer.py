"""One recording's trials, in the form that the report's trial viewer takes."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gazebias.analysis.gaze.sampling import Floats
from gazebias.analysis.gaze.trace import simplified_trace, trace_tolerance_px
from gazebias.analysis.recording.areas import Area, screen_area
from gazebias.analysis.recording.dwell import ANYWHERE, TrialGaze
from gazebias.analysis.recording.measures import Measures

# A longer pause in a trial's recording is shortened to this, or the slider would be all pause.
MAX_PAUSE_MS = 2000
MAX_NAMED_AREAS = 4
# Only for how finely a trace is drawn, where the file gives no resolution.
USUAL_PX_PER_DEG = 35.0

Clock = Callable[[ArrayLike], Floats]


def viewed_sessions(measures: Measures) -> list[dict[str, Any]]:
    """One for each eye, with every trial in which it was recorded."""
    sessions = []
    size_px, summaries = _screen_size_px(measures), _summaries(measures)
    noises_deg = measures.quality_by_eye.set_index("eye")["sd_deg"]
    for eye in sorted({gaze.eye for gaze in measures.gazes}):
        areas: dict[Area, int] = {}
        trials = [
            _trial(gaze, areas, noises_deg.get(eye, math.nan), *summaries[gaze.number, eye])
            for gaze in measures.gazes
            if gaze.eye == eye
        ]
        things = list(map(_thing, areas))
        sessions.append(
            {"label": f"{eye} eye", "size": size_px, "things": things, "trials": trials}
        )
    return sessions


def _screen_size_px(measures: Measures) -> list[int]:
    """For a file that does not say, enough to hold its areas and nearly all of its fixations."""
    if screen := screen_area(measures.recording):
        return [round(edge) + 1 for edge in screen.bounds_px[2:]]
    corners = [timed.area.bounds_px[2:] for trial in measures.trials for timed in trial.areas]
    usual = measures.fixations[["x_px", "y_px"]].quantile(0.99).fillna(0)
    return np.max([(800, 600), 1.1 * usual, *corners], axis=0).round().astype(int).tolist()


def _summaries(measures: Measures) -> dict[tuple[int, str], tuple[str, bool]]:
    """By trial and eye: a note, and whether too much gaze was lost."""
    rows = defaultdict(list)
    for row in measures.dwell.sort_values("dwell_ms", ascending=False, kind="stable").itertuples():
        rows[row.trial, row.eye].append(row)
    summaries = {}
    for trial in measures.accuracy.by_trial.itertuples():
        first, *_ = areas = rows[trial.trial, trial.eye]
        note = f"Recorded for {first.recorded_ms:,.0f} ms, with {first.lost_share:.0%} lost."
        if trial.mean_error_deg >= 0:
            note += f" Mean error at its validation: {trial.mean_error_deg:.2f}°."
        fixated = [f"{row.area} {row.dwell_ms:,.0f} ms" for row in areas if row.dwell_ms > 0]
        if fixated and first.area != ANYWHERE:
            longest = "Longest dwell" if len(fixated) > MAX_NAMED_AREAS else "Dwell"
            note += f" {longest}: {'; '.join(fixated[:MAX_NAMED_AREAS])}."
        is_lost = bool(first.lost_share > measures.settings.max_lost_share)
        summaries[trial.trial, trial.eye] = note, is_lost
    return summaries


def _trial(
    gaze: TrialGaze, areas: dict[Area, int], noise_sd_deg: float, note: str, is_lost: bool
) -> dict[str, Any]:
    clock, is_shortened = _clock(gaze)
    trace: list[int | None] = []
    fixations = np.empty((0, 4))
    for track, period in gaze.parts:
        if track.position_unit == "px":
            rows = slice(*np.searchsorted(track.time_ms, period))
            px_per_deg = track.px_per_deg if track.px_per_deg > 0 else USUAL_PX_PER_DEG
            tolerance_px = trace_tolerance_px(noise_sd_deg, px_per_deg)
            time_ms = clock(track.time_ms[rows])
            trace += simplified_trace(time_ms, track.x[rows], track.y[rows], tolerance_px)
    if all(track.has_fixations for track, _ in gaze.parts):
        fixations = gaze.fixations()
        fixations[:, :2] = clock(fixations[:, :2])
    last_ms = gaze.parts[-1][1][1]
    duration_ms = math.ceil(clock([last_ms])[0])
    name = "" if gaze.trial.name == str(gaze.number) else f", ID {gaze.trial.name}"
    return {
        "label": f"{gaze.number}{name}{' (gaze lost)' * is_lost}",
        "note": note + " Pauses in its recording are shortened here." * is_shortened,
        "flagged": is_lost,
        "duration": duration_ms,
        "opening": duration_ms,
        "flips": _flips(gaze, areas, clock, duration_ms),
        "keys": [],
        "gaze": trace,
        "fixations": fixations[np.isfinite(fixations).all(axis=1)].round().astype(int).tolist(),
    }


def _clock(gaze: TrialGaze) -> tuple[Clock, bool]:
    """From the tracker's time to the viewer's, and whether that shortens a pause."""
    edges_ms = np.array([gaze.trial.start_ms, *(ms for _, period in gaze.parts for ms in period)])
    steps_ms = np.diff(edges_ms).clip(0)
    is_shortened = bool((steps_ms[::2] > MAX_PAUSE_MS).any())
    steps_ms[::2] = steps_ms[::2].clip(0, MAX_PAUSE_MS)
    shown_ms = np.append(0, np.cumsum(steps_ms))
    return lambda time_ms: np.interp(np.asarray(time_ms, float), edges_ms, shown_ms), is_shortened


def _flips(gaze: TrialGaze, areas: dict[Area, int], clock: Clock, end_ms: int) -> list[list[Any]]:
    """A display for each set of areas that held together."""
    timed = gaze.trial.areas
    indices = np.array([areas.setdefault(each.area, len(areas)) for each in timed], dtype=int)
    spans_ms = np.reshape([(each.start_ms, each.end_ms) for each in timed], (-1, 2))
    starts_ms, ends_ms = clock(spans_ms).round().T
    changes_ms = np.unique([0, *starts_ms, *ends_ms[ends_ms < end_ms - 1]])
    flips = []
    for time_ms in changes_ms[changes_ms < end_ms].tolist():
        held = np.unique(indices[(starts_ms <= time_ms) & (time_ms < ends_ms)]).tolist()
        flips.append([int(time_ms), f"{len(held)} area{'s' * (len(held) != 1)} active", held])
    return flips


def _thing(area: Area) -> list[Any]:
    left, top, right, bottom = area.bounds_px
    corners = np.ravel(area.points_px).tolist() if area.shape == "freehand" else []
    box = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return ["area", *box, [area.label, area.shape, corners]]

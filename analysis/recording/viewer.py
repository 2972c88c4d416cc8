"""Describe one recording's trials for the report's trial viewer (analysis/report/viewer.py).

A recording does not say what was on the screen, so its interest areas stand in for the displays.
Each eye becomes one session of the viewer.
"""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from gazebias.analysis.gaze.events import Fixations
from gazebias.analysis.gaze.sampling import Floats
from gazebias.analysis.gaze.trace import trace_tolerance_px
from gazebias.analysis.recording.areas import screen_area
from gazebias.analysis.recording.measures import ANYWHERE, DwellRow, RecordingMeasures
from gazebias.analysis.recording.tracks import TrialGaze
from gazebias.analysis.report.viewer import (
    GazePath,
    TrialCaption,
    ViewedDisplay,
    ViewedSession,
    ViewedTrial,
)

# A longer pause in a trial's recording is shortened to this, or the slider would be all pause.
MAX_PAUSE_MS = 2000
MAX_NAMED_AREAS = 4
SMALLEST_SCREEN_PX = (800, 600)
# This only sets how finely a trace is drawn, where the file gives no resolution.
USUAL_PX_PER_DEG = 35.0


class _ViewerClock:
    """Turns the tracker's time into the viewer's, which starts with the trial and skips pauses."""

    def __init__(self, gaze: TrialGaze) -> None:
        recorded_edges_ms = [time_ms for part in gaze.parts for time_ms in part.period]
        self._tracker_ms = np.array([gaze.trial.start_ms, *recorded_edges_ms])
        # The steps between these edges alternate: a pause, a recorded part, a pause, and so on.
        steps_ms = np.diff(self._tracker_ms).clip(0)
        self.shortens_a_pause = bool((steps_ms[::2] > MAX_PAUSE_MS).any())
        steps_ms[::2] = steps_ms[::2].clip(0, MAX_PAUSE_MS)
        self._viewer_ms = np.append(0, np.cumsum(steps_ms))

    def __call__(self, tracker_ms: ArrayLike) -> Floats:
        return np.interp(np.asarray(tracker_ms, float), self._tracker_ms, self._viewer_ms)


def viewed_sessions(measures: RecordingMeasures) -> list[ViewedSession]:
    """Return a session for each eye, with every trial in which that eye was recorded."""
    width_px, height_px = _screen_size_px(measures)
    noises_deg = measures.quality_by_eye.set_index("eye")["sd_deg"]
    errors_deg = measures.accuracy.by_trial.set_index(["trial", "eye"])["mean_error_deg"].to_dict()
    dwell_rows = defaultdict(list)
    longest_first = measures.dwell.sort_values("dwell_ms", ascending=False, kind="stable")
    for row in map(DwellRow._make, longest_first.itertuples(index=False)):
        dwell_rows[row.trial, row.eye].append(row)

    trials_by_eye = defaultdict(list)
    for gaze in measures.gazes:
        key = gaze.number, gaze.eye
        caption = _caption(dwell_rows[key], errors_deg[key], measures.settings.max_lost_share)
        noise_sd_deg = noises_deg.get(gaze.eye, math.nan)
        trials_by_eye[gaze.eye].append(_viewed_trial(gaze, caption, noise_sd_deg))
    return [
        ViewedSession(f"{eye} eye", width_px, height_px, trials_by_eye[eye])
        for eye in sorted(trials_by_eye)
    ]


def _screen_size_px(measures: RecordingMeasures) -> list[int]:
    """Return the width and height. If the file is silent, they hold its areas and most gaze."""
    if screen := screen_area(measures.recording):
        # The file gives the index of the last pixel.
        return [round(screen.bounds_px.right) + 1, round(screen.bounds_px.bottom) + 1]
    bounds = [timed.area.bounds_px for trial in measures.trials for timed in trial.areas]
    far_corners = [(bound.right, bound.bottom) for bound in bounds]
    gaze_corner = 1.1 * measures.fixations[["x_px", "y_px"]].quantile(0.99).fillna(0)
    size_px = np.max([SMALLEST_SCREEN_PX, gaze_corner, *far_corners], axis=0)
    return size_px.round().astype(int).tolist()


def _caption(rows: list[DwellRow], mean_error_deg: float, max_lost_share: float) -> TrialCaption:
    """Sum up one eye's trial from its rows of dwell, which have the longest dwell first."""
    if not rows:
        return TrialCaption("Nothing was recorded after a --from message, so there is no dwell.")
    first = rows[0]
    note = f"Recorded for {first.recorded_ms:,.0f} ms, with {first.lost_share:.0%} lost."
    if not math.isnan(mean_error_deg):
        note += f" Mean error at its validation: {mean_error_deg:.2f}°."
    fixated = [f"{row.area} {row.dwell_ms:,.0f} ms" for row in rows if row.dwell_ms > 0]
    if fixated and first.area != ANYWHERE:
        heading = "Longest dwell" if len(fixated) > MAX_NAMED_AREAS else "Dwell"
        note += f" {heading}: {'; '.join(fixated[:MAX_NAMED_AREAS])}."
    return TrialCaption(note, fault="gaze lost" if first.lost_share > max_lost_share else "")


def _viewed_trial(gaze: TrialGaze, caption: TrialCaption, noise_sd_deg: float) -> ViewedTrial:
    clock = _ViewerClock(gaze)
    paths = []
    for track, period in gaze.parts:
        if track.position_unit == "px":
            rows = slice(*np.searchsorted(track.time_ms, period))
            px_per_deg = track.px_per_deg if track.px_per_deg > 0 else USUAL_PX_PER_DEG
            tolerance_px = trace_tolerance_px(noise_sd_deg, px_per_deg)
            time_ms = clock(track.time_ms[rows])
            paths.append(GazePath(time_ms, track.x[rows], track.y[rows], tolerance_px))
    timed = gaze.fixations() if gaze.has_fixations else Fixations.joined([])
    fixations = Fixations(clock(timed.start_ms), clock(timed.end_ms), timed.x_px, timed.y_px)

    label, note = str(gaze.number), caption.note
    if gaze.trial.name != label:
        label += f", ID {gaze.trial.name}"
    if caption.fault:
        label += f" ({caption.fault})"
    if clock.shortens_a_pause:
        note += " Pauses in its recording are shortened here."
    duration_ms = math.ceil(clock(gaze.span.end_ms))
    return ViewedTrial(
        label=label,
        note=note,
        is_flagged=bool(caption.fault),
        displays=_displays(gaze, clock, duration_ms),
        gaze=paths,
        fixations=fixations,
        duration_ms=duration_ms,
    )


def _displays(gaze: TrialGaze, clock: _ViewerClock, duration_ms: int) -> list[ViewedDisplay]:
    """Return a display for each moment at which an area starts or stops counting."""
    areas = gaze.trial.areas
    starts_ms = clock([timed.start_ms for timed in areas]).round()
    ends_ms = clock([timed.end_ms for timed in areas]).round()
    changes_ms = np.unique([0, *starts_ms, *ends_ms[ends_ms < duration_ms - 1]])
    displays = []
    for time_ms in changes_ms[changes_ms < duration_ms].tolist():
        indices = np.flatnonzero((starts_ms <= time_ms) & (time_ms < ends_ms)).tolist()
        # An area that was sent twice is drawn once.
        active = list(dict.fromkeys(areas[index].area for index in indices))
        phase = f"{len(active)} {'area' if len(active) == 1 else 'areas'} active"
        displays.append(ViewedDisplay(int(time_ms), phase, active))
    return displays

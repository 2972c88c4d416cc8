"""A recording as tracks, each of one eye in one block, and their quality."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.dwell import clipped
from gazebias.analysis.gaze.events import BLINK, FIXATION, SACCADE, detect_events
from gazebias.analysis.gaze.quality import (
    Loss,
    loss,
    pooled_loss,
    pooled_precision,
    window_noise_deg,
)
from gazebias.analysis.gaze.sampling import Floats, Period, sampling_of
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.settings.gaze import GazeSettings

# HREF positions lie on a plane this many of their own units from the eye.
HREF_DISTANCE = 15_000
# Amplitudes are written to 0.01 degrees, too coarse a divisor below this.
MIN_SCALE_DEG = 0.3
MIN_STRETCH_MS, MAX_STRETCHES = 2000, 30
# A block can last hours, and measuring its noise copies its samples several times.
FIXATIONS_AT_ONCE = 500
QUALITY_COLUMNS = [
    *("recorded_s", "real_rate_hz", "invalid_share", "missing_share"),
    *("rms_deg", "sd_deg", "steady_windows"),
]


class Spans:
    """Events as rows of start_ms, end_ms, x_px and y_px, to be looked up by time."""

    def __init__(self, rows: Floats) -> None:
        rows = rows[np.isfinite(rows[:, :2]).all(axis=1)]
        self.rows = rows[np.argsort(rows[:, 0], kind="stable")]
        self._starts_ms = self.rows[:, 0].copy()
        self._latest_ends_ms = np.maximum.accumulate(self.rows[:, 1])

    def __len__(self) -> int:
        return len(self.rows)

    def during(self, period: Period) -> Floats:
        first = self._latest_ends_ms.searchsorted(period[0], "right")
        near = self.rows[first : self._starts_ms.searchsorted(period[1])]
        return near[near[:, 1] > period[0]]


NO_SPANS = Spans(np.empty((0, 4)))


@dataclass(frozen=True)
class Track:
    block: int
    eye: str
    period: Period
    rate_hz: float
    position_unit: str
    px_per_deg: float
    time_ms: Floats
    x: Floats
    y: Floats
    fixations: Spans
    has_fixations: bool
    """False when the file has no events and none could be detected in screen pixels."""
    blinks: Spans
    noise_deg: Floats

    @property
    def has_samples(self) -> bool:
        return len(self.time_ms) > 1 and self.period[1] > self.period[0]

    def loss(self, period: Period) -> Loss:
        return loss(self.time_ms, self.x, [period], self.rate_hz)

    def lost_share(self, period: Period) -> float:
        """In a file of events alone, blinks are the only loss that shows."""
        if len(self.time_ms):
            lost = self.loss(period)
            return lost.invalid_share + lost.missing_share
        if not len(self.fixations):
            return 1.0
        starts_ms, ends_ms, _, _ = self.blinks.during(period).T
        blinks = clipped(starts_ms, ends_ms, period)
        return sum(end_ms - start_ms for start_ms, end_ms in blinks) / (period[1] - period[0])


def find_tracks(
    recording: Recording, settings: GazeSettings, px_per_deg: float | None = None
) -> tuple[list[Track], list[str]]:
    """The tracks and notes on them. Fixations are the tracker's own where the file has any."""
    scales, notes = _scales_px_per_deg(recording, px_per_deg)
    samples = {name: values.to_numpy() for name, values in recording.samples.items()}
    events = {key: _spans(rows) for key, rows in recording.events.groupby(["kind", "eye"])}
    tracks, stop = [], 0
    for block, scale in zip(recording.blocks.itertuples(), scales, strict=True):
        rows = slice(stop, stop := stop + block.samples)
        for eye in block.eyes.split():
            names = ("time_ms", f"{eye}_x", f"{eye}_y")
            gaze = [samples[name][rows] if block.samples else np.empty(0) for name in names]
            of_eye = events.get((FIXATION, eye)), events.get((BLINK, eye), NO_SPANS)
            tracks.append(_track(block, eye, gaze, scale, *of_eye, settings))
    if any(track.has_fixations and (FIXATION, track.eye) not in events for track in tracks):
        notes.append("The file lacks the tracker's fixations, so they were found in the samples.")
    return tracks, notes


def _spans(events: pd.DataFrame) -> Spans:
    ends_ms = (events["start_ms"] + events["duration_ms"]).fillna(events["end_ms"])
    return Spans(np.column_stack([events["start_ms"], ends_ms, events["x_px"], events["y_px"]]))


def _track(
    block: Any,
    eye: str,
    gaze: list[Floats],
    scale: Floats,
    fixations: Spans | None,
    blinks: Spans,
    settings: GazeSettings,
) -> Track:
    time_ms, x, y = gaze
    interval_ms = 1000 / block.rate_hz if block.rate_hz > 0 else sampling_of(time_ms).interval_ms
    # The last sample stands for a whole interval, which END does not wait for.
    period = block.start_ms, max([block.end_ms, *(time_ms[-1:] + interval_ms)])

    def in_degrees(rows: slice) -> tuple[Floats, Floats, Floats]:
        unit = block.position_unit
        return time_ms[rows], _degrees(x[rows], scale[0], unit), _degrees(y[rows], scale[1], unit)

    has_fixations = fixations is not None
    if fixations is None:
        found = detect_events(*in_degrees(slice(None)), settings)
        columns = found.start_ms, found.end_ms, found.x_deg * scale[0], found.y_deg * scale[1]
        fixations = Spans(np.column_stack(columns)[found.kind == FIXATION])
        has_fixations = block.position_unit == "px" and len(fixations) > 0
    fixations = Spans(fixations.during(period))
    noises_deg = [np.empty((0, 3))]
    for first in range(0, len(fixations), FIXATIONS_AT_ONCE):
        periods = fixations.rows[first : first + FIXATIONS_AT_ONCE, :2]
        rows = slice(*np.searchsorted(time_ms, [periods.min(), periods.max()]))
        noises_deg.append(window_noise_deg(*in_degrees(rows), periods.tolist()))
    return Track(
        block=block.block,
        eye=eye,
        period=period,
        rate_hz=1000 / interval_ms,
        position_unit=block.position_unit,
        px_per_deg=scale[0],
        time_ms=time_ms,
        x=x,
        y=y,
        fixations=fixations,
        has_fixations=has_fixations,
        blinks=blinks,
        noise_deg=np.concatenate(noises_deg),
    )


def _degrees(position: Floats, px_per_deg: float, unit: str) -> Floats:
    if unit == "href":
        return np.degrees(np.arctan(position / HREF_DISTANCE))
    return position / (px_per_deg if unit == "px" else math.nan)


def _scales_px_per_deg(recording: Recording, given: float | None) -> tuple[Floats, list[str]]:
    """Each block's x and y resolution. One that states none takes the best that the file offers."""
    scales = recording.blocks[["x_px_per_deg", "y_px_per_deg"]]
    scales = scales.where(scales > 0)
    scales = scales.fillna(given or scales.median())
    if scales.notna().all(axis=None) or recording.samples.empty:
        return scales.to_numpy(), []
    saccades = recording.events[recording.events["kind"] == SACCADE]
    points = recording.validation_points
    sizes_px = np.hypot(
        np.append(saccades["end_x_px"] - saccades["start_x_px"], points["offset_x_px"]),
        np.append(saccades["end_y_px"] - saccades["start_y_px"], points["offset_y_px"]),
    )
    sizes_deg = np.append(saccades["amplitude_deg"], points["offset_deg"])
    usable = (sizes_deg >= MIN_SCALE_DEG) & (sizes_px > 0)
    if not usable.any():
        return scales.to_numpy(), [
            "The file does not say how many pixels make a degree, so precision cannot be "
            "measured, nor fixations found. Give the number with --px-per-deg."
        ]
    estimate = float(np.median(sizes_px[usable] / sizes_deg[usable]))
    return scales.fillna(estimate).to_numpy(), [
        f"The file states no resolution; its saccades and validations imply {estimate:.1f} "
        "pixels per degree, which is used for precision."
    ]


def quality_table(tracks: list[Track], by: list[str]) -> pd.DataFrame:
    """Quality for each group of tracks that share the fields named in `by`."""
    parts = [
        (tuple(getattr(track, name) for name in by), track, track.period)
        for track in tracks
        if track.has_samples
    ]
    return _pooled(parts, by)


def quality_course(tracks: list[Track]) -> pd.DataFrame:
    """Quality in equal stretches of the recorded time, whatever the length of the blocks."""
    tracks = [track for track in tracks if track.has_samples]
    durations_ms = {track.block: track.period[1] - track.period[0] for track in tracks}
    *before_ms, total_ms = accumulate(durations_ms.values(), initial=0.0)
    elapsed_ms = dict(zip(durations_ms, before_ms, strict=True))
    count = int(np.clip(total_ms // MIN_STRETCH_MS, 1, MAX_STRETCHES))
    edges_ms = np.linspace(0, total_ms, count + 1)
    parts = []
    for track in tracks:
        on_clock_ms = edges_ms + track.period[0] - elapsed_ms[track.block]
        for period in clipped(on_clock_ms[:-1], on_clock_ms[1:], track.period):
            index = np.searchsorted(on_clock_ms, period[0], "right")
            middle_s = round((index - 0.5) * total_ms / count / 1000, 3)
            parts.append(((track.eye, middle_s), track, period))
    return _pooled(parts, ["eye", "at_s"])


def _pooled(parts: Sequence[tuple[tuple[Any, ...], Track, Period]], by: list[str]) -> pd.DataFrame:
    groups = defaultdict(list)
    for key, track, period in parts:
        starts_ms = track.noise_deg[:, 2]
        noise_deg = track.noise_deg[(period[0] <= starts_ms) & (starts_ms < period[1])]
        groups[key].append((track.loss(period), noise_deg))
    rows = []
    for key, group in groups.items():
        invalid, missing, rate_hz, duration_ms = pooled_loss(lost for lost, _ in group)
        noise = pooled_precision(noise_deg for _, noise_deg in group)
        rows.append((*key, duration_ms / 1000, rate_hz, invalid, missing, *noise))
    return pd.DataFrame(rows, columns=by + QUALITY_COLUMNS)

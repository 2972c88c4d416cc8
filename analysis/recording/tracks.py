"""Split a recording into tracks, and find the parts of them that lie in each trial.

A recording block runs from the tracker's START to its END. A track is one eye during one block.
The eye, the sampling rate and the unit of position can all change between blocks, so a track is
the largest piece that can be measured in one way.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.gaze.events import BLINK, FIXATION, SACCADE, Fixations, detect_events
from gazebias.analysis.gaze.quality import Loss, NoiseWindows, loss, window_noise_deg
from gazebias.analysis.gaze.sampling import Floats, Period, clipped, sampling_of
from gazebias.analysis.recording.trials import RecordedTrial
from gazebias.hardware.recordings.recording import Recording
from gazebias.sessions.settings.gaze import GazeSettings

# Head-referenced (HREF) positions lie on a plane this many of their own units from the eye.
HREF_DISTANCE = 15_000
# Amplitudes are written to 0.01 degrees, which is too coarse a divisor below this.
MIN_SCALE_DEG = 0.3
# A block can last hours, and measuring its noise copies its samples several times.
FIXATIONS_AT_ONCE = 500


@dataclass(frozen=True)
class Track:
    """One eye's samples and events in one recording block."""

    block: int
    eye: str
    period: Period
    rate_hz: float
    position_unit: str
    """The unit of x and y: "px" on the screen, or the tracker's "href" or "raw"."""
    px_per_deg: float
    time_ms: Floats
    x: Floats
    y: Floats
    fixations: Fixations
    has_fixations: bool
    """False when the file has no events, and none could be detected in screen pixels."""
    blinks: Fixations
    """The tracker's blinks, of which only the times are used."""
    noise: NoiseWindows

    @property
    def has_samples(self) -> bool:
        return len(self.time_ms) > 1 and self.period.duration_ms > 0

    def loss(self, period: Period) -> Loss:
        return loss(self.time_ms, self.x, [period], self.rate_hz)

    def lost_share(self, period: Period) -> float:
        """Return the share of the period without gaze. In a file of events, that is its blinks."""
        if len(self.time_ms):
            return self.loss(period).lost_share
        if not len(self.fixations):
            return 1.0
        blinks = self.blinks.during(period)
        lost = clipped(blinks.start_ms, blinks.end_ms, period)
        return sum(blink.duration_ms for blink in lost) / period.duration_ms


class FoundTracks(NamedTuple):
    tracks: list[Track]
    notes: list[str]


class TrackPart(NamedTuple):
    """The period of a track that lies within one trial."""

    track: Track
    period: Period


class TrialGaze(NamedTuple):
    """What was recorded of one eye in one trial. It has several parts if recording paused."""

    number: int
    trial: RecordedTrial
    eye: str
    parts: list[TrackPart]

    @property
    def span(self) -> Period:
        """From the first recorded moment of the trial to the last."""
        return Period(self.parts[0].period.start_ms, self.parts[-1].period.end_ms)

    @property
    def recorded_ms(self) -> float:
        return sum(part.period.duration_ms for part in self.parts)

    @property
    def has_fixations(self) -> bool:
        return all(part.track.has_fixations for part in self.parts)

    def lost_share(self) -> float:
        lost_ms = sum(track.lost_share(period) * period.duration_ms for track, period in self.parts)
        return lost_ms / self.recorded_ms

    def fixations(self) -> Fixations:
        """Return its fixations, clipped to the recorded part of the trial."""
        return Fixations.joined(
            [track.fixations.clipped_to(period) for track, period in self.parts]
        )


class _Scales(NamedTuple):
    px_per_deg: Floats
    """An array of (blocks, 2), for x and y. It is NaN where the resolution is unknown."""
    notes: list[str]


class _EyeInBlock(NamedTuple):
    """One eye's samples in one block, with what is needed to turn them into degrees."""

    time_ms: Floats
    x: Floats
    y: Floats
    position_unit: str
    x_px_per_deg: float
    y_px_per_deg: float

    def in_degrees(self, rows: slice) -> "_GazeInDegrees":
        return _GazeInDegrees(
            self.time_ms[rows],
            self._degrees(self.x[rows], self.x_px_per_deg),
            self._degrees(self.y[rows], self.y_px_per_deg),
        )

    def _degrees(self, position: Floats, px_per_deg: float) -> Floats:
        if self.position_unit == "href":
            return np.degrees(np.arctan(position / HREF_DISTANCE))
        if self.position_unit == "px":
            return position / px_per_deg
        # Raw positions are those in the camera's image, which no angle corresponds to.
        return np.full(len(position), np.nan)


class _GazeInDegrees(NamedTuple):
    time_ms: Floats
    x_deg: Floats
    y_deg: Floats


def find_tracks(
    recording: Recording, settings: GazeSettings, px_per_deg: float | None = None
) -> FoundTracks:
    """Make the tracks. An eye's fixations are the tracker's own, if the file has any for it."""
    scales, notes = _scales(recording, px_per_deg)
    columns = {name: values.to_numpy() for name, values in recording.samples.items()}
    events = {key: _sorted_events(rows) for key, rows in recording.events.groupby(["kind", "eye"])}
    tracks, stop = [], 0
    for block, scale in zip(recording.blocks.itertuples(), scales, strict=True):
        start, stop = stop, stop + block.samples
        for eye in block.eyes.split():
            time_ms, x, y = (
                columns[name][start:stop] if block.samples else np.empty(0)
                for name in ("time_ms", f"{eye}_x", f"{eye}_y")
            )
            gaze = _EyeInBlock(time_ms, x, y, block.position_unit, *scale)
            interval_ms = (
                1000 / block.rate_hz if block.rate_hz > 0 else sampling_of(time_ms).interval_ms
            )
            # The last sample stands for a whole interval, which END does not wait for.
            period = Period(block.start_ms, max([block.end_ms, *(time_ms[-1:] + interval_ms)]))
            if (FIXATION, eye) in events:
                fixations, has_fixations = events[FIXATION, eye], True
            else:
                fixations = detect_events(*gaze.in_degrees(slice(None)), settings).fixations(*scale)
                has_fixations = block.position_unit == "px" and len(fixations) > 0
            fixations = fixations.during(period)
            track = Track(
                block=block.block,
                eye=eye,
                period=period,
                rate_hz=1000 / interval_ms,
                position_unit=block.position_unit,
                px_per_deg=gaze.x_px_per_deg,
                time_ms=time_ms,
                x=x,
                y=y,
                fixations=fixations,
                has_fixations=has_fixations,
                blinks=events.get((BLINK, eye), Fixations.joined([])),
                noise=_noise(gaze, fixations),
            )
            tracks.append(track)
    if any(track.has_fixations and (FIXATION, track.eye) not in events for track in tracks):
        notes.append("The file lacks the tracker's fixations, so they were found in the samples.")
    return FoundTracks(tracks, notes)


def _sorted_events(events: pd.DataFrame) -> Fixations:
    """Put the tracker's events of one kind and eye in order, without those of unknown time."""
    # The tracker's `end_ms` is the time of the last sample, so the duration gives the true end.
    ends_ms = (events["start_ms"] + events["duration_ms"]).fillna(events["end_ms"])
    table = events.assign(end_ms=ends_ms).dropna(subset=["start_ms", "end_ms"])
    table = table.sort_values("start_ms", kind="stable")
    return Fixations(*(table[name].to_numpy() for name in ("start_ms", "end_ms", "x_px", "y_px")))


def _noise(gaze: _EyeInBlock, fixations: Fixations) -> NoiseWindows:
    parts = []
    for first in range(0, len(fixations), FIXATIONS_AT_ONCE):
        batch = fixations[first : first + FIXATIONS_AT_ONCE]
        start, stop = np.searchsorted(gaze.time_ms, [batch.start_ms.min(), batch.end_ms.max()])
        parts.append(window_noise_deg(*gaze.in_degrees(slice(start, stop)), batch.periods()))
    return NoiseWindows.joined(parts)


def _scales(recording: Recording, given_px_per_deg: float | None) -> _Scales:
    """Find how many pixels make a degree in each block.

    A block that does not say takes the user's number, or else the median of the other blocks.
    Failing both, it is estimated from distances that the file gives in both units.
    """
    scales = recording.blocks[["x_px_per_deg", "y_px_per_deg"]]
    scales = scales.where(scales > 0)
    scales = scales.fillna(given_px_per_deg or scales.median())
    if scales.notna().all(axis=None) or recording.samples.empty:
        return _Scales(scales.to_numpy(), [])
    saccades = recording.events[recording.events["kind"] == SACCADE]
    points = recording.validation_points
    sizes_px = np.hypot(
        np.append(saccades["end_x_px"] - saccades["start_x_px"], points["offset_x_px"]),
        np.append(saccades["end_y_px"] - saccades["start_y_px"], points["offset_y_px"]),
    )
    sizes_deg = np.append(saccades["amplitude_deg"], points["offset_deg"])
    is_usable = (sizes_deg >= MIN_SCALE_DEG) & (sizes_px > 0)
    if not is_usable.any():
        note = (
            "The file does not say how many pixels make a degree, so precision cannot be "
            "measured, nor fixations found. Give the number with --px-per-deg."
        )
        return _Scales(scales.to_numpy(), [note])
    estimate = float(np.median(sizes_px[is_usable] / sizes_deg[is_usable]))
    note = (
        f"The file states no resolution; its saccades and validations imply {estimate:.1f} "
        "pixels per degree, which is used for precision."
    )
    return _Scales(scales.fillna(estimate).to_numpy(), [note])


def gaze_by_trial(trials: list[RecordedTrial], tracks: list[Track]) -> list[TrialGaze]:
    """Return an entry for each trial and each eye that was recorded in it."""
    track_starts_ms, track_ends_ms = np.reshape([track.period for track in tracks], (-1, 2)).T
    gazes = []
    for number, trial in enumerate(trials, start=1):
        starts_ms = np.fmax(track_starts_ms, trial.start_ms)
        ends_ms = np.minimum(track_ends_ms, trial.end_ms)
        parts_by_eye: dict[str, list[TrackPart]] = {}
        for index in np.flatnonzero(starts_ms < ends_ms):
            part = TrackPart(tracks[index], Period(float(starts_ms[index]), float(ends_ms[index])))
            parts_by_eye.setdefault(part.track.eye, []).append(part)
        gazes += [TrialGaze(number, trial, eye, parts) for eye, parts in parts_by_eye.items()]
    return gazes

"""Find fixations, saccades and blinks in gaze samples, by the speed of the eye.

This is a velocity-threshold method. A sample is moving when its speed exceeds a threshold, which
rises in noisy data. A stretch of movement is a blink if it holds invalid samples, and otherwise
a saccade. What is left is fixation. The thresholds are the study's `gaze` settings.

Within this file a position is a complex number, x + iy, so that a distance is one abs().
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.gaze.sampling import (
    Flags,
    Floats,
    Indices,
    Period,
    RowRanges,
    Sampling,
    rough_median,
    runs,
    sampling_of,
)
from gazebias.sessions.settings.gaze import GazeSettings

Points = NDArray[np.complex128]

FIXATION, SACCADE, BLINK = "fixation", "saccade", "blink"
# Speed is measured between the samples this long before and after each one.
SPEED_REACH_MS = 3.0
# Samples farther apart than this stretch that reach, and would take time from every fixation.
COARSE_INTERVAL_MS = 2 * SPEED_REACH_MS
# Gaussian noise is this many times faster than its own median about once in 65,000 samples.
NOISE_MEDIANS = 4.0
DRIFT_SMOOTHING_MS = 10.0


@dataclass(frozen=True)
class Fixations:
    """Fixations with their mean positions on the screen. Each array has an entry for each."""

    start_ms: Floats
    end_ms: Floats
    x_px: Floats
    y_px: Floats

    @classmethod
    def joined(cls, parts: list["Fixations"]) -> "Fixations":
        """Put several sets one after the other. An empty list gives no fixations."""
        rows = np.concatenate([np.empty((0, 4)), *(part.as_rows() for part in parts)])
        return cls(*rows.T)

    def __len__(self) -> int:
        return len(self.start_ms)

    def __getitem__(self, which: Flags | Indices | slice) -> "Fixations":
        return Fixations(
            self.start_ms[which], self.end_ms[which], self.x_px[which], self.y_px[which]
        )

    def as_rows(self) -> Floats:
        """Return an array of (fixations, 4), with the fields as its columns."""
        return np.column_stack([self.start_ms, self.end_ms, self.x_px, self.y_px])

    def periods(self) -> list[Period]:
        return list(map(Period, self.start_ms.tolist(), self.end_ms.tolist()))

    def during(self, period: Period) -> "Fixations":
        """Return those that touch the period, whole. They must be in the order of their starts."""
        first = self._latest_ends_ms.searchsorted(period.start_ms, "right")
        near = self[first : self.start_ms.searchsorted(period.end_ms)]
        return near[near.end_ms > period.start_ms]

    def clipped_to(self, period: Period) -> "Fixations":
        """Return those that touch the period, each cut to its part within it."""
        near = self.during(period)
        starts_ms, ends_ms = near.start_ms.clip(*period), near.end_ms.clip(*period)
        return Fixations(starts_ms, ends_ms, near.x_px, near.y_px)

    @cached_property
    def _latest_ends_ms(self) -> Floats:
        # A tracker's fixations can overlap, so their ends are not sorted. This running maximum is.
        return np.maximum.accumulate(self.end_ms)


class Events(NamedTuple):
    """Fixations, saccades and blinks in order of time. Each array has an entry for each."""

    kind: NDArray[np.str_]
    start_ms: Floats
    end_ms: Floats
    """An event ends where the sample after its last one begins."""
    x_deg: Floats
    """The mean position. It is NaN for a blink."""
    y_deg: Floats
    start_x_deg: Floats
    start_y_deg: Floats
    end_x_deg: Floats
    end_y_deg: Floats

    def fixations(self, x_px_per_deg: float, y_px_per_deg: float) -> Fixations:
        """Return the fixations alone, with their positions turned back into pixels."""
        x_px, y_px = self.x_deg * x_px_per_deg, self.y_deg * y_px_per_deg
        return Fixations(self.start_ms, self.end_ms, x_px, y_px)[self.kind == FIXATION]


def detect_events(
    time_ms: ArrayLike,
    x_deg: ArrayLike,
    y_deg: ArrayLike,
    settings: GazeSettings,
    *,
    bridges_brief_gaps: bool = False,
) -> Events:
    """Find the events in one eye's samples, whose position is NaN where they are invalid.

    No event spans a gap in time. A loss of the eye that is too long for a blink is no event.
    With `bridges_brief_gaps`, a gap too brief for a blink is passed over, as invalid samples are.
    """
    times_ms = np.asarray(time_ms, dtype=float)
    sampling = sampling_of(times_ms)
    if np.isnan(sampling.interval_ms):
        return Events(np.array([], dtype=str), *np.empty((8, 0)))
    points = np.empty(len(times_ms), dtype=complex)
    points.real, points.imag = x_deg, y_deg
    if bridges_brief_gaps:
        times_ms, points = _with_brief_gaps_filled(times_ms, points, sampling, settings)
        sampling = sampling_of(times_ms)
    is_invalid = _bridge_dropouts(points, sampling, settings)
    is_moving = _is_moving(points, is_invalid, sampling, settings)

    still_or_moving = runs(is_moving, sampling.after_gap)
    cuts = _drift_cuts(points, still_or_moving, is_moving, sampling, settings)
    starts = np.union1d(still_or_moving.starts, cuts)
    stops = np.append(starts[1:], len(points))

    # `reduceat` sums the samples of each event.
    invalid_ms = np.add.reduceat(is_invalid, starts, dtype=np.intp) * sampling.interval_ms
    means = np.add.reduceat(points, starts) / (stops - starts)
    kinds = np.select([invalid_ms > 0, is_moving[starts]], [BLINK, SACCADE], default=FIXATION)
    starts_ms = times_ms[starts]
    if sampling.interval_ms > COARSE_INTERVAL_MS:
        # A saccade's last sample is fast only for the step before it. The eye has landed by then.
        follows_saccade = np.append(False, ((kinds == SACCADE) & (stops - starts > 1))[:-1])
        follows_saccade &= ~sampling.after_gap[starts]
        starts_ms[follows_saccade] = times_ms[starts[follows_saccade] - 1]
    # An event ends as the next begins. Before a gap it ends one interval after its last sample.
    ends_ms = times_ms[stops - 1] + sampling.interval_ms
    ends_ms[:-1] = np.where(sampling.after_gap[starts[1:]], ends_ms[:-1], starts_ms[1:])

    events = Events(
        kind=kinds,
        start_ms=starts_ms,
        end_ms=ends_ms,
        x_deg=means.real,
        y_deg=means.imag,
        start_x_deg=points[starts].real,
        start_y_deg=points[starts].imag,
        end_x_deg=points[stops - 1].real,
        end_y_deg=points[stops - 1].imag,
    )
    is_kept = invalid_ms <= settings.max_blink_ms
    return Events(*(values[is_kept] for values in events))


def _with_brief_gaps_filled(
    times_ms: Floats, points: Points, sampling: Sampling, settings: GazeSettings
) -> tuple[Floats, Points]:
    """Return the times and the points, with invalid samples where a few are missing."""
    missing = np.rint(np.diff(times_ms) / sampling.interval_ms).astype(np.intp) - 1
    is_brief = (missing > 0) & (missing * sampling.interval_ms < settings.min_blink_ms)
    # The row that each sample moves to, once room has been made before it.
    rows = np.cumsum(np.append(0, 1 + np.where(is_brief, missing, 0)))
    filled = np.full(rows[-1] + 1, complex(np.nan, np.nan))
    filled[rows] = points
    return np.interp(np.arange(len(filled)), rows, times_ms), filled


def _bridge_dropouts(points: Points, sampling: Sampling, settings: GazeSettings) -> Flags:
    """Interpolate `points`, in place, over losses of the eye that are too brief to be blinks.

    Returns which samples are still invalid.
    """
    is_invalid = ~np.isfinite(points)
    if not is_invalid.any():
        return is_invalid
    points[is_invalid] = complex(np.nan, np.nan)
    starts, stops = runs(is_invalid, sampling.after_gap)
    is_brief = (stops - starts) * sampling.interval_ms < settings.min_blink_ms
    is_dropout = is_invalid[starts] & is_brief & _is_enclosed(starts, sampling)
    if is_dropout.any():
        bridged = np.flatnonzero(np.repeat(is_dropout, stops - starts))
        valid_neighbours = np.union1d(starts[is_dropout] - 1, stops[is_dropout])
        points[bridged] = np.interp(bridged, valid_neighbours, points[valid_neighbours])
        is_invalid[bridged] = False
    return is_invalid


def _is_moving(
    points: Points, is_invalid: Flags, sampling: Sampling, settings: GazeSettings
) -> Flags:
    """Say which samples are part of a saccade, or of a blink with the lid's movements around it."""
    if is_invalid.all():
        return is_invalid
    speed_deg_s = _speed_deg_s(points, is_invalid, sampling)
    noise_deg_s = NOISE_MEDIANS * rough_median(speed_deg_s[~is_invalid])
    is_moving = is_invalid | (speed_deg_s > max(settings.saccade_speed_deg_s, noise_deg_s))

    # A movement that gets nowhere is noise or a microsaccade, and belongs to its fixation.
    starts, stops = runs(is_moving, sampling.after_gap)
    has_blink = np.isnan(np.add.reduceat(speed_deg_s, starts))
    is_small = np.abs(points[stops - 1] - points[starts]) < settings.min_saccade_deg
    is_moving &= np.repeat(has_blink | ~is_small, stops - starts)

    # A rest too brief for a fixation joins the movements on both sides of it. One that a gap has
    # cut short may have lasted any time, so it stays a fixation.
    starts, stops = runs(is_moving, sampling.after_gap)
    is_brief = (stops - starts) * sampling.interval_ms < settings.min_fixation_ms
    return is_moving | np.repeat(is_brief & _is_enclosed(starts, sampling), stops - starts)


def _is_enclosed(starts: Indices, sampling: Sampling) -> Flags:
    """Say for each run of samples whether it has another run, and no gap, at both its ends."""
    follows_gap = sampling.after_gap[starts]
    precedes_gap = np.append(follows_gap[1:], True)
    return ~(follows_gap | precedes_gap)


def _speed_deg_s(points: Points, is_invalid: Flags, sampling: Sampling) -> Floats:
    """Return each sample's speed, |p(t + d) - p(t - d)| / 2d with d = SPEED_REACH_MS.

    The reach is shortened wherever it would cross into a gap or a blink.
    """
    reach = max(1, round(SPEED_REACH_MS / sampling.interval_ms))
    starts, stops = runs(is_invalid, sampling.after_gap)
    index = np.arange(len(points))
    before = np.maximum(index - reach, np.repeat(starts, stops - starts))
    after = np.minimum(index + reach, np.repeat(stops - 1, stops - starts))
    span_s = np.maximum(after - before, 1) * (sampling.interval_ms / 1000)
    return np.abs(points[after] - points[before]) / span_s


def _drift_cuts(
    points: Points,
    still_or_moving: RowRanges,
    is_moving: Flags,
    sampling: Sampling,
    settings: GazeSettings,
) -> Indices:
    """Find the samples at which gaze has crept too far from where its fixation began.

    A slow movement, of a mouse or in pursuit, never reaches the speed of a saccade. Without these
    cuts it would be one fixation, placed where the eye never rested.
    """
    starts, stops = still_or_moving
    width_deg, height_deg = (
        np.maximum.reduceat(axis, starts) - np.minimum.reduceat(axis, starts)
        for axis in (points.real, points.imag)
    )
    is_wide = ~is_moving[starts] & (np.hypot(width_deg, height_deg) > settings.max_drift_deg)
    # Positions are averaged in bins, so that noise alone cuts nothing.
    bin_samples = max(1, round(DRIFT_SMOOTHING_MS / sampling.interval_ms))
    min_fixation_samples = settings.min_fixation_ms / sampling.interval_ms
    cuts = []
    for start, stop in zip(starts[is_wide].tolist(), stops[is_wide].tolist(), strict=True):
        whole_bins = points[start : stop - (stop - start) % bin_samples]
        bin_means = whole_bins.reshape(-1, bin_samples).mean(axis=1).tolist()
        first_bin = 0
        for this_bin, mean in enumerate(bin_means):
            if abs(mean - bin_means[first_bin]) > settings.max_drift_deg:
                cut = start + this_bin * bin_samples
                samples_before = (this_bin - first_bin) * bin_samples
                if min(samples_before, stop - cut) >= min_fixation_samples:
                    cuts.append(cut)
                    first_bin = this_bin
    return np.array(cuts, dtype=np.intp)

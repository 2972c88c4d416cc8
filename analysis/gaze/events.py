"""Fixations, saccades and blinks from gaze samples. It runs between trials, so NumPy only."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.gaze.sampling import (
    Flags,
    Floats,
    Indices,
    Sampling,
    rough_median,
    runs,
    sampling_of,
)
from gazebias.sessions.settings.gaze import GazeSettings

# Positions are complex numbers here, x + iy, so that a distance is one abs().
Points = NDArray[np.complex128]

FIXATION, SACCADE, BLINK = KINDS = ("fixation", "saccade", "blink")
SPEED_REACH_MS = 3.0
# Gaussian noise is this many times faster than its own median about once in 65,000 samples.
NOISE_MEDIANS = 4.0
DRIFT_SMOOTHING_MS = 10.0


class Events(NamedTuple):
    """One entry per event, in order of time. An event ends where the next sample begins."""

    kind: NDArray[np.str_]
    start_ms: Floats
    end_ms: Floats
    x_deg: Floats
    """The mean position; NaN for a blink."""
    y_deg: Floats
    start_x_deg: Floats
    start_y_deg: Floats
    end_x_deg: Floats
    end_y_deg: Floats


def detect_events(
    time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, settings: GazeSettings
) -> Events:
    """Invalid samples are NaN. No event spans a gap in time, and lost tracking is no event."""
    times_ms = np.asarray(time_ms, dtype=float)
    sampling = sampling_of(times_ms)
    if np.isnan(sampling.interval_ms):
        return Events(np.array([], dtype=str), *np.empty((8, 0)))
    points = np.empty(len(times_ms), dtype=complex)
    points.real, points.imag = x_deg, y_deg
    invalid = _bridge_dropouts(points, sampling, settings)
    moving = _is_moving(points, invalid, sampling, settings)

    starts, stops = runs(moving, sampling.after_gap)
    starts = np.union1d(starts, _drift_cuts(points, starts, stops, moving, sampling, settings))
    stops = np.append(starts[1:], len(points))
    invalid_ms = np.add.reduceat(invalid, starts, dtype=np.intp) * sampling.interval_ms
    kinds = np.array(KINDS)[moving[starts].astype(int) + (invalid_ms > 0)]
    means = np.add.reduceat(points, starts) / (stops - starts)
    first, last = points[starts], points[stops - 1]
    ends_ms = times_ms[stops - 1] + sampling.interval_ms
    ends_ms[:-1] = np.where(sampling.after_gap[starts[1:]], ends_ms[:-1], times_ms[starts[1:]])

    positions = (part for point in (means, first, last) for part in (point.real, point.imag))
    kept = invalid_ms <= settings.max_blink_ms
    return Events(kinds[kept], *(row[kept] for row in (times_ms[starts], ends_ms, *positions)))


def _bridge_dropouts(points: Points, sampling: Sampling, settings: GazeSettings) -> Flags:
    """Interpolate in place over losses too brief to be blinks, and flag what stays invalid."""
    invalid = ~np.isfinite(points)
    if not invalid.any():
        return invalid
    points[invalid] = complex(np.nan, np.nan)
    starts, stops = runs(invalid, sampling.after_gap)
    is_brief = (stops - starts) * sampling.interval_ms < settings.min_blink_ms
    is_dropout = invalid[starts] & is_brief & _is_enclosed(starts, sampling)
    if is_dropout.any():
        bridged = np.flatnonzero(np.repeat(is_dropout, stops - starts))
        edges = np.union1d(starts[is_dropout] - 1, stops[is_dropout])
        points[bridged] = np.interp(bridged, edges, points[edges])
        invalid[bridged] = False
    return invalid


def _is_moving(points: Points, invalid: Flags, sampling: Sampling, settings: GazeSettings) -> Flags:
    """Per sample: part of a saccade, or of a blink with the lid's movements around it."""
    if invalid.all():
        return invalid
    speed_deg_s = _speed_deg_s(points, invalid, sampling)
    noise_deg_s = NOISE_MEDIANS * rough_median(speed_deg_s[~invalid])
    moving = invalid | (speed_deg_s > max(settings.saccade_speed_deg_s, noise_deg_s))

    starts, stops = runs(moving, sampling.after_gap)
    # A run with a blink in it has a NaN sum.
    has_blink = np.isnan(np.add.reduceat(speed_deg_s, starts))
    is_small = np.abs(points[stops - 1] - points[starts]) < settings.min_saccade_deg
    moving &= np.repeat(has_blink | ~is_small, stops - starts)

    starts, stops = runs(moving, sampling.after_gap)
    is_brief = (stops - starts) * sampling.interval_ms < settings.min_fixation_ms
    # A fixation that a gap has cut short may have lasted any time, so it stays one.
    return moving | np.repeat(is_brief & _is_enclosed(starts, sampling), stops - starts)


def _is_enclosed(starts: Indices, sampling: Sampling) -> Flags:
    """Per run: it touches another run at both ends."""
    follows_gap = sampling.after_gap[starts]
    return ~(follows_gap | np.append(follows_gap[1:], True))


def _speed_deg_s(points: Points, invalid: Flags, sampling: Sampling) -> Floats:
    """A central difference, shortened wherever it would reach into a gap or a blink."""
    reach = max(1, round(SPEED_REACH_MS / sampling.interval_ms))
    starts, stops = runs(invalid, sampling.after_gap)
    index = np.arange(len(points))
    before = np.maximum(index - reach, np.repeat(starts, stops - starts))
    after = np.minimum(index + reach, np.repeat(stops - 1, stops - starts))
    span_s = np.maximum(after - before, 1) * (sampling.interval_ms / 1000)
    return np.abs(points[after] - points[before]) / span_s


def _drift_cuts(
    points: Points,
    starts: Indices,
    stops: Indices,
    moving: Flags,
    sampling: Sampling,
    settings: GazeSettings,
) -> Indices:
    """Where gaze has crept too far from the start of its fixation without making a saccade."""
    width, height = (
        np.maximum.reduceat(axis, starts) - np.minimum.reduceat(axis, starts)
        for axis in (points.real, points.imag)
    )
    is_wide = ~moving[starts] & (np.hypot(width, height) > settings.max_drift_deg)
    size = max(1, round(DRIFT_SMOOTHING_MS / sampling.interval_ms))
    shortest = settings.min_fixation_ms / sampling.interval_ms
    cuts = []
    for start, stop in zip(starts[is_wide].tolist(), stops[is_wide].tolist(), strict=True):
        whole = points[start : stop - (stop - start) % size]
        means = whole.reshape(-1, size).mean(axis=1).tolist()
        anchor = 0
        for block, mean in enumerate(means):
            if abs(mean - means[anchor]) > settings.max_drift_deg:
                cut = start + block * size
                if min((block - anchor) * size, stop - cut) >= shortest:
                    cuts.append(cut)
                    anchor = block
    return np.array(cuts, dtype=np.intp)

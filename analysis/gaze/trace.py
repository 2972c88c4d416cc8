"""Thin out a gaze trace, so that a report can hold every trial of a study for its viewer.

A position is kept only when gaze has moved further than a tolerance from the last one kept. A
fixation of hundreds of samples thus becomes one point.
"""

import math

import numpy as np

from gazebias.analysis.gaze.sampling import Floats, sampling_of

# The trace is looked at this often.
STEP_MS = 4
TOLERANCE_DEG = 0.15
# In a noisy recording the tolerance grows to this many SDs, or every sample would be kept.
TOLERANCE_SDS = 4
# Unknown gaze is put at this far-off place, so that losing or finding the eye is a large move.
NOWHERE_PX = 1e9


def trace_tolerance_px(noise_sd_deg: float, px_per_deg: float) -> float:
    """Return how far gaze must move to be drawn anew. The noise is NaN if it is unknown."""
    return float(np.fmax(TOLERANCE_DEG, TOLERANCE_SDS * noise_sd_deg) * px_per_deg)


def simplified_trace(
    time_ms: Floats, x_px: Floats, y_px: Floats, tolerance_px: float
) -> list[int | None]:
    """Return the kept points as one flat list of whole numbers: time, x, y, time, x, y, ...

    Each position holds until the next. Its x and y are None while gaze is unknown, which is
    during invalid samples, in gaps and after the last sample.
    """
    interval_ms, after_gap = sampling_of(time_ms)
    if math.isnan(interval_ms):
        return []
    is_before_gap = np.append(after_gap[1:], True)
    is_looked_at = is_before_gap.copy()
    is_looked_at[:: max(1, round(STEP_MS / interval_ms))] = True
    rows = np.flatnonzero(is_looked_at)
    # As complex numbers, x + iy, a distance is one abs().
    places = x_px[rows] + 1j * y_px[rows]
    places[is_before_gap[rows] | ~np.isfinite(places)] = NOWHERE_PX

    last_kept, kept = complex(NOWHERE_PX), []
    for index, place in enumerate(places.tolist()):
        if abs(place - last_kept) > tolerance_px:
            last_kept = place
            kept.append(index)
    points = np.column_stack([time_ms[rows][kept], places.real[kept], places.imag[kept]])
    trace = np.rint(points).astype(int).astype(object)
    trace[places[kept] == NOWHERE_PX, 1:] = None
    return trace.ravel().tolist()

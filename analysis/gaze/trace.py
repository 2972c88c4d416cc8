"""A gaze trace thinned out for drawing."""

import math

import numpy as np

from gazebias.analysis.gaze.sampling import Floats, sampling_of

STEP_MS = 4
TOLERANCE_DEG = 0.15
# In a noisy recording the tolerance grows, or every sample would be kept.
TOLERANCE_SDS = 4


def trace_tolerance_px(noise_sd_deg: float, px_per_deg: float) -> float:
    """How far gaze must move to be drawn anew. The noise may be NaN."""
    return float(np.fmax(TOLERANCE_DEG, TOLERANCE_SDS * noise_sd_deg) * px_per_deg)


def simplified_trace(
    time_ms: Floats, x_px: Floats, y_px: Floats, tolerance_px: float
) -> list[int | None]:
    """Time, x and y in turn. Each place holds until the next, and is None while gaze is unknown."""
    interval_ms, after_gap = sampling_of(time_ms)
    if math.isnan(interval_ms):
        return []
    stride = max(1, round(STEP_MS / interval_ms))
    is_last = np.append(after_gap[1:], True)
    is_taken = is_last.copy()
    is_taken[::stride] = True
    rows = np.flatnonzero(is_taken)
    places = x_px[rows] + 1j * y_px[rows]
    # A lost eye and the start of a gap are both a jump to one far-off place.
    far = 1e9
    places[is_last[rows] | ~np.isfinite(places)] = far
    # Most samples are close to the one held, so this loop does as little as it can for them.
    held, kept = complex(far), []
    for index, place in enumerate(places.tolist()):
        if abs(place - held) > tolerance_px:
            held = place
            kept.append(index)
    points = np.column_stack([time_ms[rows][kept], places.real[kept], places.imag[kept]])
    trace = np.rint(points).astype(int).astype(object)
    trace[places[kept] == far, 1:] = None
    return trace.ravel().tolist()

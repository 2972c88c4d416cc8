"""Estimate how the measured pupil depends on where the eye points.

A camera sees the pupil at an angle, so the area that it measures is the true one times the cosine
of the angle between gaze and camera (Hayes and Petrov, 2016). Over a screen that is close to

    log measured diameter = log true diameter + a x + b y + c x^2 + d x y + e y^2

for gaze at (x, y) degrees. The five coefficients depend on where the camera stands, which labs
seldom measure. Regressing size on gaze will not give them, since where people look goes with what
they see, and so with their real pupil. But a saccade moves the eye in a few hundredths of a second,
which is too short for the pupil to respond. So the *step* that the measured size takes across a
saccade, beyond the trend on either side, is the effect of position alone. The coefficients come
from regressing the steps in size on the steps in the five terms.
"""

from typing import NamedTuple

import numpy as np

from gazebias.analysis.gaze.sampling import Flags, Floats, Indices

# Everything in this folder works on means of samples over this long.
BIN_MS = 10
# Gaze is moving if it shifts from one bin to the next by more than both of these. The first is 10
# degrees a second, which lets microsaccades count: where gaze is held, they are how it leans, and
# may be the only movements up or down. The second is a multiple of the median shift, for noise.
MOVING_DEG, NOISE_MEDIANS = 0.1, 4
LONGEST_SACCADE_BINS = 12
# The pupil wobbles in the iris after a saccade, so these bins are passed over.
SETTLING_BINS = 3
# A step is measured from two windows of this length before the saccade, and two after it.
WINDOW_BINS = 4
FEWEST_SACCADES = 20
# A step further than this many robust SDs from the first fit is left out of the second.
OUTLIER_SDS = 4
# The SD of a normal distribution is this many times its median absolute deviation.
SD_PER_MAD = 1.4826
SMALLEST_STEP_SD = 1e-4
# How large each coefficient can plausibly be: a camera 30 degrees off gives a slope of 0.005 a
# degree, and the cosine's curvature is about 0.0001. These priors hold a coefficient near 0 when
# no saccade bears on it, as when all are horizontal.
PRIOR_SDS = np.array([5e-3, 5e-3, 1e-4, 1e-4, 1e-4])


class PositionEffect(NamedTuple):
    """The fitted coefficients a to e, for gaze that counts from an origin, which is its median."""

    coefficients: Floats
    origin_x_deg: float
    origin_y_deg: float
    saccades: int

    @property
    def is_known(self) -> bool:
        return self.saccades >= FEWEST_SACCADES

    def at(self, x_deg: Floats, y_deg: Floats) -> Floats:
        """Return what gaze at these places adds to the log diameter, which is 0 if not known."""
        if not self.is_known:
            return np.zeros(len(x_deg))
        return self.coefficients @ _terms(x_deg - self.origin_x_deg, y_deg - self.origin_y_deg)


class _Saccades(NamedTuple):
    """For each saccade, the bins of its four windows and the time of each window's middle."""

    bins: Indices  # (saccade, window, bin)
    middles: Floats  # (saccade, window), counted in bins

    def steps(self, values: Floats) -> Floats:
        """Return the step across each saccade, of values with the axes (..., saccade, window, bin).

        It is the change between the two windows next to the saccade, less what the mean of the
        trends before and after would have made of that time.
        """
        early, before, after, late = np.moveaxis(values.mean(axis=-1), -1, 0)
        trend_per_bin = (before - early + late - after) / (2 * WINDOW_BINS)
        return after - before - trend_per_bin * (self.middles[:, 2] - self.middles[:, 1])


def fit_position_effect(
    log_diameter: Floats, x_deg: Floats, y_deg: Floats, is_measured: Flags
) -> PositionEffect:
    """Fit the effect to the saccades in one eye's bins, before those are filtered."""
    saccades = _find_saccades(x_deg, y_deg, is_measured)
    count = len(saccades.bins)
    if count < FEWEST_SACCADES:
        return PositionEffect(np.full(len(PRIOR_SDS), np.nan), np.nan, np.nan, count)
    x_deg, y_deg = x_deg[saccades.bins], y_deg[saccades.bins]
    origin_x_deg, origin_y_deg = float(np.median(x_deg)), float(np.median(y_deg))
    term_steps = saccades.steps(_terms(x_deg - origin_x_deg, y_deg - origin_y_deg)).T
    size_steps = saccades.steps(log_diameter[saccades.bins])

    residuals = size_steps - term_steps @ _ridge(term_steps, size_steps, _robust_sd(size_steps))
    noise_sd = _robust_sd(residuals)
    is_kept = np.abs(residuals - np.median(residuals)) <= OUTLIER_SDS * noise_sd
    coefficients = _ridge(term_steps[is_kept], size_steps[is_kept], noise_sd)
    return PositionEffect(coefficients, origin_x_deg, origin_y_deg, count)


def _terms(x_deg: Floats, y_deg: Floats) -> Floats:
    """Return the five terms of the equation, along a new first axis."""
    return np.stack([x_deg, y_deg, x_deg**2, x_deg * y_deg, y_deg**2])


def _find_saccades(x_deg: Floats, y_deg: Floats, is_measured: Flags) -> _Saccades:
    """Find the short movements that have steady, measured gaze for two windows on either side."""
    shifts_deg = np.hypot(np.diff(x_deg, prepend=np.nan), np.diff(y_deg, prepend=np.nan))
    known_shifts_deg = shifts_deg[is_measured & np.isfinite(shifts_deg)]
    noise_deg = np.median(known_shifts_deg) if len(known_shifts_deg) else 0
    is_steady = is_measured & (shifts_deg <= max(MOVING_DEG, NOISE_MEDIANS * noise_deg))
    # The runs of steady bins. A movement, or a blink, lies between each run and the next.
    bounds = np.flatnonzero(np.diff(is_steady, prepend=False, append=False))
    starts, stops = bounds[::2], bounds[1::2]
    # The last steady bin may hold the very start of the movement.
    departures, arrivals = stops[:-1] - 1, starts[1:] + SETTLING_BINS
    unmeasured_so_far = np.cumsum(~is_measured)
    is_usable = (
        (departures - starts[:-1] >= 2 * WINDOW_BINS)
        & (stops[1:] - arrivals >= 2 * WINDOW_BINS)
        & (starts[1:] - stops[:-1] <= LONGEST_SACCADE_BINS)
        & (unmeasured_so_far[departures] == unmeasured_so_far[starts[1:]])
    )
    first_bins = np.column_stack(
        [departures - 2 * WINDOW_BINS, departures - WINDOW_BINS, arrivals, arrivals + WINDOW_BINS]
    )
    bins = first_bins[is_usable, :, None] + np.arange(WINDOW_BINS)
    return _Saccades(bins, bins.mean(axis=-1))


def _ridge(term_steps: Floats, size_steps: Floats, noise_sd: float) -> Floats:
    """Solve (X'X + diag(noise_sd / PRIOR_SDS)^2) b = X'y, with X as (saccade, term)."""
    penalty = np.diag((noise_sd / PRIOR_SDS) ** 2)
    return np.linalg.solve(term_steps.T @ term_steps + penalty, term_steps.T @ size_steps)


def _robust_sd(values: Floats) -> float:
    return max(SD_PER_MAD * float(np.median(np.abs(values - np.median(values)))), SMALLEST_STEP_SD)

"""Band-pass noise in a soft annulus, the same from the same seed."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.saccade.settings import PatchSettings
from gazebias.stimuli.scene import Patch

# How fast the annulus fades outwards, and how sharp its inner edge is, in units of the radius.
OUTER_DECAY = 4
INNER_SHARPNESS = 10
# The spectrum must have died away, this many spreads above its centre, below the Nyquist limit.
SPECTRUM_REACH_SPREADS = 4


def patch_levels(patch: Patch, settings: PatchSettings) -> NDArray[np.float64]:
    """Linear luminance from 0 to 255. Row 0 is the top."""
    # The legacy generator is the one whose stream NumPy promises never to change.
    white = np.random.RandomState(patch.seed).standard_normal((patch.width_px, patch.width_px))
    band = _filter(patch.width_px, patch.orientation, patch.orientation_kappa, settings)
    noise = np.fft.ifft2(np.fft.fft2(white) * band).real * _annulus(patch.width_px, settings)
    peak_levels = patch.contrast_levels or settings.contrast_levels
    deviations = peak_levels * patch.gain * noise / np.abs(noise).max()
    return settings.mean_level + deviations.clip(-peak_levels, peak_levels)


def least_px_per_deg(settings: PatchSettings) -> float:
    """The coarsest screen on which the patches do not alias."""
    reach = SPECTRUM_REACH_SPREADS * settings.frequency_spread_cycles_per_deg
    return 2 * (settings.frequency_cycles_per_deg + reach)


def radii(size_px: int) -> NDArray[np.float64]:
    """Each pixel's distance from a square's centre, with 1 at the middle of its edge."""
    axis = (np.arange(size_px) + 0.5) / size_px * 2 - 1
    return np.hypot(*np.meshgrid(axis, axis))


def _filter(
    size_px: int, orientation: int, kappa: float, settings: PatchSettings
) -> NDArray[np.float64]:
    """A Rice density over spatial frequency times a von Mises density over twice the angle."""
    from scipy.special import i0e

    axis = np.fft.fftfreq(size_px, d=settings.diameter_deg / size_px)
    across, down = np.meshgrid(axis, axis)
    spreads = np.hypot(across, down) / settings.frequency_spread_cycles_per_deg
    centre = settings.frequency_cycles_per_deg / settings.frequency_spread_cycles_per_deg
    rice = spreads * np.exp(-((spreads - centre) ** 2) / 2) * i0e(spreads * centre)
    # Vertical stripes vary across. With y downward, a positive angle turns them clockwise.
    off_tilt = np.arctan2(down, across) - np.radians(orientation * settings.tilt_deg)
    return rice * np.exp(kappa * (np.cos(2 * off_tilt) - 1))


@cache
def _annulus(size_px: int, settings: PatchSettings) -> NDArray[np.float64]:
    from scipy.special import erf

    radius = radii(size_px)
    hole = settings.hole_diameter_deg / settings.diameter_deg
    return np.exp(-OUTER_DECAY * radius**2) * (1 + erf(INNER_SHARPNESS * (radius - hole)))

"""The saccade task's patches: band-pass noise in a soft annulus, as in Chattoraj et al. (2021).

A patch is white Gaussian noise, filtered to one band of spatial frequencies and towards one tilt,
and faded by a ring-shaped window. The same seed always gives the same patch, so a session stores
only seeds.
"""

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
    """Return a patch's linear luminance from 0 to 255, with the axes (row from the top, column).

    The noise is scaled so that its largest deviation from the mean level is the patch's contrast.
    """
    # The legacy generator is the one whose stream NumPy promises never to change.
    white = np.random.RandomState(patch.seed).standard_normal((patch.width_px, patch.width_px))
    band = _filter(patch.width_px, patch.orientation, patch.orientation_kappa, settings)
    noise = np.fft.ifft2(np.fft.fft2(white) * band).real * _annulus(patch.width_px, settings)
    peak_levels = patch.contrast_levels or settings.contrast_levels
    deviations = peak_levels * patch.gain * noise / np.abs(noise).max()
    return settings.mean_level + deviations.clip(-peak_levels, peak_levels)


def least_px_per_deg(settings: PatchSettings) -> float:
    """Return the coarsest resolution at which patches do not alias: two pixels for each cycle."""
    reach = SPECTRUM_REACH_SPREADS * settings.frequency_spread_cycles_per_deg
    return 2 * (settings.frequency_cycles_per_deg + reach)


def radii(size_px: int) -> NDArray[np.float64]:
    """Return each pixel's distance from a square's centre, with 1 at the middle of its edge."""
    axis = (np.arange(size_px) + 0.5) / size_px * 2 - 1
    return np.hypot(*np.meshgrid(axis, axis))


def _filter(
    size_px: int, orientation: int, kappa: float, settings: PatchSettings
) -> NDArray[np.float64]:
    """Return the gain of each two-dimensional frequency, in the layout of `np.fft.fft2`.

    Up to a constant, it is a Rice density over the spatial frequency f, times a von Mises density
    over twice its angle a from the tilt:

        (f / s) exp(-(f² + c²) / 2s²) I0(f c / s²)  *  exp(kappa cos 2a)

    Here c and s are the band's centre and spread in cycles per degree. SciPy's i0e(x) is
    exp(-x) I0(x), which keeps the product from overflowing.
    """
    from scipy.special import i0e

    axis = np.fft.fftfreq(size_px, d=settings.diameter_deg / size_px)
    across, down = np.meshgrid(axis, axis)
    # Both frequencies are in units of the spread.
    frequency = np.hypot(across, down) / settings.frequency_spread_cycles_per_deg
    centre = settings.frequency_cycles_per_deg / settings.frequency_spread_cycles_per_deg
    rice = frequency * np.exp(-((frequency - centre) ** 2) / 2) * i0e(frequency * centre)
    # Vertical stripes vary across. With y downward, a positive angle turns them clockwise.
    off_tilt = np.arctan2(down, across) - np.radians(orientation * settings.tilt_deg)
    return rice * np.exp(kappa * (np.cos(2 * off_tilt) - 1))


@cache
def _annulus(size_px: int, settings: PatchSettings) -> NDArray[np.float64]:
    """Return the window exp(-4 r²) (1 + erf(10 (r - h))), where the hole's radius is h.

    Both r and h are shares of the patch's radius.
    """
    from scipy.special import erf

    radius = radii(size_px)
    hole = settings.hole_diameter_deg / settings.diameter_deg
    return np.exp(-OUTER_DECAY * radius**2) * (1 + erf(INNER_SHARPNESS * (radius - hole)))

"""Measure a patch from its pixels, with row 0 at the top."""

import numpy as np


def lean(levels):
    """+1 if the streaks run like a slash, -1 if like a backslash."""
    levels = np.asarray(levels, dtype=float)
    change_along_slash = np.square(levels[:-1, 1:] - levels[1:, :-1]).sum()
    change_along_backslash = np.square(levels[1:, 1:] - levels[:-1, :-1]).sum()
    return 1 if change_along_slash < change_along_backslash else -1


def peak_cycles_per_deg(patches, px_per_deg):
    """Where the mean power, averaged over orientation, peaks: the vertex of a fit to its top."""
    power = np.mean([np.abs(np.fft.fft2(p - np.mean(p))) ** 2 for p in patches], axis=0)
    axis = np.fft.fftfreq(len(power), 1 / px_per_deg)
    ring = np.rint(np.hypot(*np.meshgrid(axis, axis)) / axis[1]).astype(int).ravel()
    profile = np.bincount(ring, power.ravel()) / np.bincount(ring)
    top = np.flatnonzero(profile > 0.4 * profile.max())
    curvature, slope, _ = np.polyfit(top * axis[1], np.log(profile[top]), 2)
    return -slope / (2 * curvature)


def rice_mode(nu, sigma):
    from scipy.stats import rice

    grid = np.linspace(0, 4 * nu, 4000)
    return grid[rice.pdf(grid, nu / sigma, scale=sigma).argmax()]

"""The draws of a run of the sampler, and small tools for arrays of draws."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Floats

# People's numbers take far more memory than the group's, so only this many draws a chain are kept.
THINNED_LENGTH = 250


class Draws(NamedTuple):
    """A run's draws, in the model's own units. design.py defines coefficient, effect and row.

    Attributes:
        coefficients: (chain, draw, coefficient). The group means and their differences.
        scales: (chain, draw, effect). The SDs between people.
        diverging: (chain, draw). Whether the path to that draw broke down numerically.
        people: (chain, thinned draw, row, person). Each person's numbers.
        thinned_coefficients: `coefficients` at the same draws as `people`.
        energy: (chain, draw). The Hamiltonian at each draw, if they come from the sampler.
        steps: How often the gradient was computed to make them, tuning included.
    """

    coefficients: Floats
    scales: Floats
    diverging: NDArray[np.bool_]
    people: Floats
    thinned_coefficients: Floats
    energy: Floats | None = None
    steps: int = 0

    @property
    def length(self) -> int:
        """The number of draws in each chain."""
        return self.diverging.shape[1]

    def followed_by(self, later: "Draws") -> "Draws":
        """Continue each chain by an independent one, thinning both runs by the same factor."""
        runs = self, later

        def joined(name: str) -> NDArray:
            return np.concatenate([getattr(run, name) for run in runs], axis=1)

        def joined_and_thinned(name: str) -> NDArray:
            parts = []
            for run in runs:
                count = THINNED_LENGTH * run.length // (self.length + later.length)
                parts.append(evenly_spaced(getattr(run, name), count, axis=1))
            return np.concatenate(parts, axis=1)

        # Energy is known only up to a constant, which changes with the coordinates. Left in, that
        # would pass for a slow drift, so the later run is moved to the level of the earlier one.
        energy = None
        if self.energy is not None and later.energy is not None:
            levelled = later.energy - later.energy.mean() + self.energy.mean()
            energy = np.concatenate([self.energy, levelled], axis=1)
        return Draws(
            coefficients=joined("coefficients"),
            scales=joined("scales"),
            diverging=joined("diverging"),
            people=joined_and_thinned("people"),
            thinned_coefficients=joined_and_thinned("thinned_coefficients"),
            energy=energy,
            steps=self.steps + later.steps,
        )


def pooled(draws: NDArray) -> NDArray:
    """Turn (chain, draw, ...) into (draw, ...), with one chain after another."""
    chains, length, *rest = draws.shape
    return draws.reshape(chains * length, *rest)


def evenly_spaced(draws: NDArray, count: int, axis: int = 0) -> NDArray:
    """Pick at most `count` of the draws along an axis, from the first to the last."""
    length = draws.shape[axis]
    return draws.take(np.linspace(0, length - 1, min(count, length), dtype=int), axis)


def summarise(draws: Floats) -> dict[str, Floats]:
    """Return the columns mean, sd, low and high (central 95%) of a table of (draw, ...).

    The other axes are flattened into the table's rows.
    """
    flat = draws.reshape(len(draws), -1)
    low, high = np.quantile(flat, [0.025, 0.975], axis=0)
    return {"mean": flat.mean(axis=0), "sd": flat.std(axis=0, ddof=1), "low": low, "high": high}

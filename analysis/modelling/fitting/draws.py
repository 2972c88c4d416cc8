"""The draws of a run of the sampler."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import Floats

THINNED_LENGTH = 250


class Draws(NamedTuple):
    """Arrays start with (chain, draw). `people` is then (row, person), and is thinned.

    `thinned_coefficients` are those of the same draws as `people`.
    """

    coefficients: Floats
    scales: Floats
    diverging: NDArray[np.bool_]
    people: Floats
    thinned_coefficients: Floats

    @property
    def length(self) -> int:
        return self.diverging.shape[1]

    def followed_by(self, later: "Draws") -> "Draws":
        """Each chain continued by an independent one."""
        parts = []
        for run in (self, later):
            count = THINNED_LENGTH * run.length // (self.length + later.length)
            parts.append([*run[:3], *(evenly_spaced(each, count, 1) for each in run[3:])])
        return Draws._make(np.concatenate(pair, axis=1) for pair in zip(*parts, strict=True))


def pooled(draws: NDArray) -> NDArray:
    """All chains as one."""
    return draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])


def evenly_spaced(draws: NDArray, count: int, axis: int = 0) -> NDArray:
    """At most `count` of the draws."""
    length = draws.shape[axis]
    return draws.take(np.linspace(0, length - 1, min(count, length), dtype=int), axis)


def summarise(draws: Floats) -> dict[str, Floats]:
    """Mean, SD and central 95% interval over the first axis, with the other axes flattened."""
    flat = draws.reshape(len(draws), -1)
    low, high = np.quantile(flat, [0.025, 0.975], axis=0)
    return {"mean": flat.mean(axis=0), "sd": flat.std(axis=0, ddof=1), "low": low, "high": high}

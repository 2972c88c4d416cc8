"""Where the saccade task's patches may appear: a lattice of equilateral triangles."""

import cmath
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from gazebias.stimuli.geometry import Point, Rectangle, Screen

PAIRS_PER_TRIAL = 4
# Directions are sixths of a turn, anticlockwise from the right. Steps are in lattice units.
DIRECTION_STEP_DEG = 60
STEPS = ((1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1))

Spot = tuple[int, int]
Pair = tuple[int, int]


class LatticePosition(NamedTuple):
    """The fixated spot, the two spots that the next pair must avoid, and the pairs to come."""

    spot: Spot = (0, 0)
    barred: tuple[Spot, ...] = ()
    pairs_left: int = PAIRS_PER_TRIAL

    def neighbour(self, direction: int) -> Spot:
        return self.spot[0] + STEPS[direction][0], self.spot[1] + STEPS[direction][1]

    def after(self, pair: Pair, chosen: int) -> "LatticePosition":
        """The position after a saccade to the first (0) or second (1) of a pair."""
        barred = (self.spot, self.neighbour(pair[1 - chosen]))
        return LatticePosition(self.neighbour(pair[chosen]), barred, self.pairs_left - 1)


@dataclass(frozen=True)
class Lattice:
    screen: Screen
    spacing_deg: float
    patch_px: int

    def point(self, spot: Spot) -> Point:
        offset = (spot[0] + spot[1] * cmath.exp(1j * cmath.pi / 3)) * self.spacing_deg
        offset_px = offset * self.screen.px_per_deg
        return self.screen.centre.moved(round(offset_px.real), -round(offset_px.imag))

    def pairs(self, position: LatticePosition) -> tuple[Pair, ...]:
        """Adjacent directions from which the trial can go on whichever of the two is chosen."""
        return _pairs(self, position)

    @property
    def fits(self) -> bool:
        """A trial can start in every direction."""
        return len(self.pairs(LatticePosition())) == len(STEPS)


@cache
def _pairs(lattice: Lattice, position: LatticePosition) -> tuple[Pair, ...]:
    def is_open(pair: Pair, chosen: int) -> bool:
        spot = position.neighbour(pair[chosen])
        area = Rectangle.around(lattice.point(spot), lattice.patch_px, lattice.patch_px)
        return (
            spot not in position.barred
            and lattice.screen.holds(area)
            and (position.pairs_left == 1 or bool(_pairs(lattice, position.after(pair, chosen))))
        )

    adjacent = [(direction, (direction + 1) % len(STEPS)) for direction in range(len(STEPS))]
    return tuple(pair for pair in adjacent if is_open(pair, 0) and is_open(pair, 1))

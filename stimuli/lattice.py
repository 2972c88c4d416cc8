"""Where the saccade task's patches may appear: on a lattice of equilateral triangles.

A trial starts on the *spot* at the screen's centre. Each *pair* of targets stands on two adjacent
neighbours of the fixated spot. A pair must be on the screen, must avoid the spot that the eye has
just left and the one that it skipped, and must never lead to a spot that has no such pair.
"""

import cmath
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from gazebias.stimuli.geometry import Point, Rectangle, Screen

# A direction is a number of sixths of a turn, anticlockwise from the right.
DIRECTION_STEP_DEG = 60


class Spot(NamedTuple):
    """A point of the lattice, in steps from the centre: to the right, and up at 60 degrees."""

    right: int
    up_right: int


# The step to the neighbour in each direction.
STEPS = (Spot(1, 0), Spot(0, 1), Spot(-1, 1), Spot(-1, 0), Spot(0, -1), Spot(1, -1))
# The directions of two targets from the fixated spot.
Pair = tuple[int, int]


class LatticePosition(NamedTuple):
    """The fixated spot, the two spots that the next pair must avoid, and the pairs to come."""

    spot: Spot
    barred: tuple[Spot, ...]
    pairs_left: int

    def neighbour(self, direction: int) -> Spot:
        step = STEPS[direction]
        return Spot(self.spot.right + step.right, self.spot.up_right + step.up_right)

    def after(self, pair: Pair, chosen: int) -> "LatticePosition":
        """Return the position after a saccade to the first (0) or second (1) target of a pair."""
        barred = (self.spot, self.neighbour(pair[1 - chosen]))
        return LatticePosition(self.neighbour(pair[chosen]), barred, self.pairs_left - 1)


@dataclass(frozen=True)
class Lattice:
    """The lattice on one screen, for square patches `patch_px` wide.

    `spacing_deg` is the distance between neighbouring spots, in degrees of visual angle, and
    `saccades` the number of steps that a trial takes on it.
    """

    screen: Screen
    spacing_deg: float
    patch_px: int
    saccades: int

    @property
    def start(self) -> LatticePosition:
        """The position at a trial's first fixation.

        One pair is offered for each saccade, and a last one is seen but not chosen from. That keeps
        the last fixation's display like the others, as in Chattoraj et al. (2021).
        """
        return LatticePosition(Spot(0, 0), barred=(), pairs_left=self.saccades + 1)

    def point(self, spot: Spot) -> Point:
        """Return the centre of a spot on the screen, a whole number of pixels from its middle."""
        # As complex numbers, whose imaginary axis points up.
        offset_deg = (spot.right + spot.up_right * cmath.exp(1j * cmath.pi / 3)) * self.spacing_deg
        offset_px = offset_deg * self.screen.px_per_deg
        return self.screen.centre.moved(round(offset_px.real), -round(offset_px.imag))

    def pairs(self, position: LatticePosition) -> tuple[Pair, ...]:
        """Return the pairs from which the trial can go on, whichever target is chosen."""
        return _pairs(self, position)

    @property
    def fits(self) -> bool:
        """Whether the screen is large enough for a trial to start in every direction."""
        return len(self.pairs(self.start)) == len(STEPS)


@cache
def _pairs(lattice: Lattice, position: LatticePosition) -> tuple[Pair, ...]:
    """Search all paths to the trial's end. The cache keeps that search out of a trial's timing."""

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

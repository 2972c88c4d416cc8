"""Read the guide's tables that depend on a trace rate, between the knots at which they are known.

A table that is read has two layers: its entries, and their derivatives along the knots.
"""

import math
from typing import Any

import numpy as np

from gazebias.analysis.bandit.kernels.compiling import inner
from gazebias.analysis.bandit.kernels.lanes import LANES, lane_of, lanes_from

ENTRY, CHANGE, LAYERS = range(3)
# The group's knots are this far apart in the inverse sinh of the last group mean's position.
GROUP_KNOT_STEP = 0.3
GROUP_KNOTS = np.sinh(GROUP_KNOT_STEP * np.arange(-8, 9))
# A person's knots lie along their own trace rate, in logits.
FIRST_PERSON_KNOT, PERSON_KNOT_STEP = -9.0, 0.25
PERSON_KNOTS = np.arange(FIRST_PERSON_KNOT, 5, PERSON_KNOT_STEP, dtype=float)


@inner
def _blend(knots: Any, at: float, pace: float, table: Any) -> None:
    """A quadratic B-spline that levels off outside. `at` counts knots, and grows at `pace`."""
    at, last = at if abs(at) < 1e9 else 0.0, len(knots) - 1
    nearest = math.floor(at + 0.5)
    past = at - nearest
    before, middle = min(max(nearest - 1, 0), last), min(max(nearest, 0), last)
    after = min(max(nearest + 1, 0), last)
    for j in range(knots.shape[1]):
        for i in range(knots.shape[2]):
            entry = knots[middle, j, i]
            behind = (knots[before, j, i] - entry) * (0.5 - past)
            ahead = (knots[after, j, i] - entry) * (0.5 + past)
            table[ENTRY, j, i] = entry + 0.5 * (behind * (0.5 - past) + ahead * (0.5 + past))
            table[CHANGE, j, i] = pace * (ahead - behind)


@inner
def read_group_table(knots: Any, place: float, table: Any) -> None:
    at = math.asinh(place) / GROUP_KNOT_STEP + (len(knots) - 1) / 2
    _blend(knots, at, 1.0 / (GROUP_KNOT_STEP * math.sqrt(1.0 + place * place)), table)


@inner
def read_stickiness(knots: Any, trace_rates: Any, table: Any, rows: Any) -> None:
    """Fill in stickiness's row and column of a batch's table, at each person's own trace rate.

    `knots` starts at the batch's first person. `rows` is scratch, with a table for each lane.
    """
    stickiness, people = table.shape[2] - 2, min(LANES, len(knots))
    for lane in range(people):
        at = (lane_of(trace_rates, lane) - FIRST_PERSON_KNOT) / PERSON_KNOT_STEP
        _blend(knots[lane], at, 1.0 / PERSON_KNOT_STEP, rows[lane])
    for layer in range(LAYERS):
        for j in range(table.shape[2]):
            table[layer, j, stickiness] = entries = lanes_from(rows[:people, layer, 0], 0, j)
            if j < stickiness:
                table[layer, stickiness, j] = entries

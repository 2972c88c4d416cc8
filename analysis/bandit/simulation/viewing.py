"""Which outcomes synthetic participants see, and for how long, under each way of revealing them.

Arrays have the chosen outcome first, then the other.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.bandit.simulation.looks import (
    DWELL_SHAPE,
    LONGEST_TOTAL_DWELL,
    SHORTEST_DWELL,
    draw_dwells,
)

# An assumption, as no paper gives it. A hidden outcome cannot draw the eye by what it is.
REVEALING_CHANCES = (0.95, 0.7)
# Of a timed outcome's period. The rest goes on getting there.
TIMED_LOOK_SHARE = 0.7


def draw_viewing(
    rng: np.random.Generator,
    rewards: NDArray,
    feedback: ArrayLike,
    reveal: ArrayLike,
    timed_shares: NDArray,
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Dwell, and whether each outcome was shown. `timed_shares` are NaN unless it is timed."""
    shown = np.stack([np.not_equal(feedback, "none"), np.equal(feedback, "complete")])
    dwell = draw_dwells(rng, rewards * shown)
    if (is_by_gaze := np.equal(reveal, "gaze")).any():
        looks = (rng.random(dwell.shape).T < REVEALING_CHANCES).T
        longest = LONGEST_TOTAL_DWELL / 2 - SHORTEST_DWELL
        lengths = SHORTEST_DWELL + longest * rng.beta(*DWELL_SHAPE, dwell.shape)
        dwell, shown = np.where(is_by_gaze, looks * lengths, dwell), shown & (looks | ~is_by_gaze)
    return shown * np.where(np.isnan(timed_shares), dwell, TIMED_LOOK_SHARE * timed_shares), shown

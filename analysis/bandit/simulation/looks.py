"""How long synthetic participants look at outcomes. Shaped after the paper's Figure 5."""

import numpy as np
from numpy.typing import NDArray

SHORTEST_DWELL = 0.04
LONGEST_TOTAL_DWELL = 0.85
# By chosen rewarded, then unchosen rewarded: the chance of any look and, given one, the chances
# that the chosen and the unchosen outcome get a look.
LOOK_CHANCES = np.array(
    [[(0.46, 0.72, 0.72), (0.78, 0.62, 0.92)], [(0.48, 0.85, 0.55), (0.46, 0.72, 0.72)]]
)
# A beta distribution of the share that one look takes: its mean is about a second in three.
DWELL_SHAPE = (2.2, 4.0)


def draw_dwells(rng: np.random.Generator, rewards: NDArray) -> NDArray[np.float64]:
    """Shares of the feedback period. Both arrays have the chosen outcome first, then the other."""
    p_any, p_chosen, p_unchosen = np.moveaxis(LOOK_CHANCES[tuple(np.asarray(rewards, int))], -1, 0)
    looks_at_all, draw = rng.random((2, *np.shape(p_any)))
    # The two looks overlap as little as they can, so that there is always at least one.
    looked = np.array([draw < p_chosen, draw >= 1 - p_unchosen])
    extras = rng.beta(*DWELL_SHAPE, looked.shape) * LONGEST_TOTAL_DWELL * looked
    room = LONGEST_TOTAL_DWELL - SHORTEST_DWELL * looked.sum(axis=0)
    shrink = np.minimum(1.0, 0.999 * room / extras.sum(axis=0))
    return (looks_at_all < p_any) * (looked * SHORTEST_DWELL + shrink * extras)

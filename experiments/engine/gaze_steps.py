"""Wait until the participant looks at a place. Both tasks begin their timed parts that way.

These are steps in the sense of steps.py. They decide from the samples' time stamps, which trail the
task's clock by a few ms. The steps that follow a saccade are in `saccade/eye_steps.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.experiments.engine.steps import Inputs, NoFixation, Steps, Wait
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Point

# Gaze may be lost or outside its window this long, as in a dropout or the wobble after a landing.
LAPSE_TOLERANCE_MS = 20
# A slow tracker's samples are too far apart for that, so it is allowed to lose two in a row.
LAPSE_TOLERANCE_INTERVALS = 3.5
# How long past a deadline to wait for the samples from before it.
LINK_PATIENCE_MS = 50


def lapse_tolerance_ms(sample_rate_hz: float) -> float:
    """Return the longest time between two samples in a window that does not end a stay there."""
    return max(LAPSE_TOLERANCE_MS, LAPSE_TOLERANCE_INTERVALS * 1000 / sample_rate_hz)


class GazeWindow(NamedTuple):
    """A circle on the screen within which gaze counts as being on its centre."""

    centre: Point
    radius_px: float
    # The longest lapse that `await_fixation` passes over.
    lapse_ms: float = LAPSE_TOLERANCE_MS

    def holds(self, samples: Samples) -> NDArray[np.bool_]:
        """Say for each sample whether it is inside. A lost sample is not."""
        x_px, y_px = self.centre
        return np.hypot(samples["x_px"] - x_px, samples["y_px"] - y_px) <= self.radius_px


def await_fixation(
    inputs: Inputs, window: GazeWindow, from_ms: float, hold_ms: float, timeout_ms: float
) -> Steps[None]:
    """Return once gaze has stayed in the window for `hold_ms`, counting from `from_ms` on.

    A lapse of more than the window allows starts the count again. Raises NoFixation if the hold
    is not complete within `timeout_ms`.
    """
    give_up_ms = from_ms + timeout_ms
    while True:
        samples = inputs.samples_from(from_ms)
        inside_ms = samples["time_ms"][window.holds(samples) & (samples["time_ms"] <= give_up_ms)]
        # The soonest that the hold could be complete, and so the next time worth looking.
        earliest_ms = inputs.now_ms + hold_ms - LINK_PATIENCE_MS
        if len(inside_ms):
            # For each sample inside the window, when the unbroken stay that it is part of began.
            starts_a_stay = np.diff(inside_ms, prepend=-np.inf) > window.lapse_ms
            stay_began_ms = np.maximum.accumulate(np.where(starts_a_stay, inside_ms, -np.inf))
            if (inside_ms - stay_began_ms >= hold_ms).any():
                return
            # Earlier stays have failed, and need not be gone through again.
            from_ms = float(stay_began_ms[-1])
            is_still_inside = samples["time_ms"][-1] - inside_ms[-1] <= window.lapse_ms
            if is_still_inside:
                earliest_ms = from_ms + hold_ms
        if inputs.now_ms >= give_up_ms + LINK_PATIENCE_MS:
            raise NoFixation
        yield Wait(min(max(earliest_ms, inputs.now_ms + 1), give_up_ms + LINK_PATIENCE_MS))

"""`gaze` in study.yaml: the thresholds by which samples become fixations, blinks and dwell.

The code that applies them is in analysis/gaze/. Dwell is the share of a period that is spent in
fixations inside an area.
"""

from typing import Annotated

from pydantic import Field

from gazebias.sessions.settings.base import Degrees, Milliseconds, Probability, Settings


class GazeSettings(Settings):
    """The thresholds. Distances are in degrees of visual angle."""

    saccade_speed_deg_s: Annotated[float, Field(gt=0, le=500)] = 30
    """Gaze faster than this is a saccade. The threshold rises by itself in a noisy recording."""
    min_saccade_deg: Degrees = 0.2
    """A smaller movement does not end a fixation."""
    min_fixation_ms: Milliseconds = 40
    """A shorter pause between two movements belongs to the movement."""
    max_drift_deg: Degrees = 1.0
    """Gaze that creeps farther than this, as a slowly moved mouse does, starts a new fixation."""
    min_blink_ms: Milliseconds = 20
    """A shorter run of invalid samples is bridged, and does not end a fixation."""
    max_blink_ms: Milliseconds = 700
    """A longer run of invalid samples is lost tracking, not a blink."""
    max_lost_share: Probability = 0.3
    """Dwell is missing when more than this share of the period had no valid gaze."""

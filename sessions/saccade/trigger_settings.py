"""`trigger` in study.yaml: when the saccade task decides that the eye is on its way to a target.

The trigger reads gaze samples as they come, so that the display can change while the eye is still
in flight. docs/trigger.md describes its rule.
"""

from pydantic import Field

from gazebias.sessions.settings.base import Degrees, Milliseconds, Settings


class TriggerSettings(Settings):
    """What counts as a saccade to a target: `trigger` in study.yaml."""

    min_speed_deg_s: float = Field(50, gt=0, le=1000)
    """Speed, above noise, that counts as a saccade. Lower fires on more microsaccades."""
    noise_multiple: float = Field(2, ge=0, le=50)
    """The margin on speed and direction, in multiples of the current fixation's noise."""
    max_angle_deg: float = Field(30, gt=0, le=90)
    """How far a movement's direction may be from its target's."""
    settle_ms: Milliseconds = 50
    """How long after a landing or a blink the eye still wobbles, and nothing is decided."""
    arrival_radius_deg: Degrees = 1.0
    """Gaze that stays this near a target counts however slowly it came, as with a mouse."""

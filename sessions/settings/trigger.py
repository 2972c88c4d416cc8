"""When the saccade task decides that the eye is on its way to a target."""

from pydantic import Field

from gazebias.sessions.settings.base import Degrees, Settings


class TriggerSettings(Settings):
    min_speed_deg_s: float = Field(60, gt=0, le=1000)
    """How fast gaze must move to count as a saccade in flight."""
    min_travel_deg: Degrees = 0.35
    """How far it must have moved from where it rested. Lower is earlier, but less sure."""
    noise_multiple: float = Field(5, ge=0, le=50)
    """Speed and travel must also exceed this multiple of the noise in the same fixation."""
    max_angle_deg: float = Field(25, gt=0, le=90)
    """How far the movement's direction may be from a target's."""
    arrival_radius_deg: Degrees = 1.0
    """Gaze that stays this near a target counts however slowly it came, as with a mouse."""

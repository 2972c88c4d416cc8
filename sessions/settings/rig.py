"""rig.yaml: the settings of a rig, which is one room's screen, tracker and sound.

They are kept apart from study.yaml, so that one study can run in several rooms. Each session stores
a copy of both.
"""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gazebias.sessions.settings.base import (
    AnyCase,
    PathText,
    Pixels,
    Probability,
    Settings,
    WholeNumber,
)
from gazebias.sessions.settings.markers import MarkerSettings
from gazebias.sessions.trackers.eyelink import EyeLinkSettings
from gazebias.sessions.trackers.lsl import GazeStreamSettings

Eye = Literal["left", "right"]
# By how much a pixel's width may differ from its height, which allows for a tape measure's error.
MAX_PIXEL_ASPECT_ERROR = 0.03


class ScreenSettings(Settings):
    """The participant's screen, from which degrees of visual angle are worked out."""

    width_px: Pixels = 1920
    """Horizontal resolution."""
    height_px: Pixels = 1080
    """Vertical resolution."""
    width_cm: float = Field(61.0, ge=10, le=500)
    """Width of the picture, without the frame. Measure it."""
    height_cm: float = Field(34.3, ge=5, le=500)
    """Height of the picture. Measure it."""
    distance_cm: float = Field(105, ge=20, le=500)
    """From the eye to the screen's centre. Measure it."""
    refresh_hz: float = Field(120, ge=30, le=1000)
    """Refresh rate. A real run checks it."""
    gamma: float = Field(2.2, ge=1, le=3.5)
    """The screen's measured gamma, which gazebias undoes. 1 if the system already does."""
    lag_ms: Annotated[float, Field(ge=0, le=200)] | None = None
    """From a flip to light at the top of the screen, by photodiode. Empty: not measured."""
    number: int = Field(0, ge=0, le=15)
    """Which screen the participant sees, counting from 0."""

    @property
    def px_per_deg(self) -> float:
        """The pixels in one degree at the screen's centre, which spans 2 d tan(0.5°) cm."""
        cm_per_deg = 2 * self.distance_cm * math.tan(math.radians(0.5))
        return cm_per_deg * self.width_px / self.width_cm

    @model_validator(mode="after")
    def _check_square_pixels(self) -> Self:
        aspect = (self.width_cm / self.width_px) / (self.height_cm / self.height_px)
        if abs(aspect - 1) > MAX_PIXEL_ASPECT_ERROR:
            raise ValueError(
                f"{self.width_cm:g} x {self.height_cm:g} cm and {self.width_px} x {self.height_px} "
                "px have different shapes, which would distort the stimuli. Measure width_cm and "
                "height_cm again, and use the screen's native resolution"
            )
        return self


class SharedTrackerSettings(Settings):
    """The settings that every kind of tracker has."""

    kind: Annotated[str, AnyCase] = "eyelink"
    """What is used when --tracker is not given. `gazebias run --help` lists the names."""
    sample_rate_hz: int = Field(1000, ge=30, le=2000)
    """Samples a second. An EyeLink takes 250, 500, 1000 or 2000; a stream must have this rate."""
    eye: Annotated[Eye, AnyCase] = "right"
    """The eye that the tasks follow."""
    binocular: bool = False
    """Record the other eye as well."""
    delay_ms: Annotated[float, Field(ge=0, le=500)] | None = None
    """How old a sample is when it is read, as `gazebias check` measures it. Empty: not measured."""


class TrackerSettings(EyeLinkSettings, SharedTrackerSettings):
    """The eye tracker: the shared settings, then those that each kind owns (sessions/trackers/)."""

    stream: GazeStreamSettings = GazeStreamSettings()
    """A tracker that streams over LSL, whose kind is lsl."""


class LslSettings(Settings):
    """How far Lab Streaming Layer reaches, for markers and for a tracker that streams."""

    network: bool = False
    """Seek and announce streams on the local network. When false, only on this computer."""


class RoomSettings(Settings):
    """The sound and the surroundings."""

    sound: bool = True
    """Play the feedback tone. When false, feedback is a word on the screen."""
    lighting: str = ""
    """For the methods paragraph, as in "dim ceiling light"."""
    head_restraint: str = ""
    """For the methods paragraph, as in "a chin rest"."""


class Rig(Settings):
    """The whole of rig.yaml."""

    format_version: Annotated[Literal[1], WholeNumber] = 1
    """Leave as it is."""
    screen: ScreenSettings = ScreenSettings()
    """The defaults are the screen of Chattoraj et al. Replace them with your own."""
    tracker: TrackerSettings = TrackerSettings()
    """An EyeLink 1000 or 1000 Plus, any tracker that streams over LSL, or none."""
    markers: MarkerSettings = MarkerSettings()
    """Markers for an EEG amplifier or another recorder."""
    lsl: LslSettings = LslSettings()
    """Lab Streaming Layer, if the markers or the tracker use it."""
    room: RoomSettings = RoomSettings()
    """Sound and surroundings."""
    min_in_flight_share: Probability = 0.5
    """The saccade task refuses a rig that is expected to make fewer of its changes in flight."""
    backup_folder: PathText | None = None
    """Each session is copied here and verified. It must be outside the study's folder."""

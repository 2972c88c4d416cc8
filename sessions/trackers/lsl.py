"""The settings of a tracker that streams over LSL, and its sentence in the methods.

Lab Streaming Layer (LSL) carries *streams* from one program to another. Each sample of a stream has
a time stamp and a number for each *channel*. Makers agree on neither the channels nor their units,
so `tracker.stream` in rig.yaml says what they are.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gazebias.sessions.settings.base import AnyCase, Settings

METHODS = (
    "Gaze of {gaze_source} was recorded at {sample_rate_hz} Hz by an eye tracker "
    "({make_and_model}), calibrated in its own software ({calibration_procedure}), and received "
    "over Lab Streaming Layer. Its time stamps were smoothed to a regular rate, and corrected for "
    "a latency of {latency_ms} ms. Each calibration was tested on five dots."
)


class EyeChannels(Settings):
    """Where a stream has one eye. Each channel is given by its label, or by its number from 1."""

    x: str | None = None
    """The channel of horizontal gaze: its label, or its number counting from 1."""
    y: str | None = None
    """The channel of vertical gaze."""
    pupil: str | None = None
    """The channel of the pupil's size, if there is one."""
    validity: str | None = None
    """The channel that says whether the eye was seen, if there is one."""


class GazeStreamSettings(Settings):
    """`tracker.stream` in rig.yaml."""

    name: str | None = None
    """The stream's name. There is no default; `gazebias check` lists the streams that it finds."""
    make_and_model: str = ""
    """For the methods paragraph, as in "Tobii Pro Spectrum"."""
    channels: EyeChannels = EyeChannels()
    """The eye that the tasks follow."""
    other_eye_channels: EyeChannels = EyeChannels()
    """The other eye, if tracker.binocular is true."""
    combines_eyes: bool = False
    """Whether `channels` hold one position for both eyes, and not that of tracker.eye."""
    units: Annotated[Literal["share", "px", "cm", "mm"], AnyCase] = "share"
    """Of gaze: share (the screen's width and height are each 1), px, cm or mm."""
    origin: Annotated[Literal["top_left", "bottom_left", "centre"], AnyCase] = "top_left"
    """Where gaze is 0, 0: top_left (y grows downward), or bottom_left or centre (upward)."""
    pupil_measure: Annotated[Literal["diameter", "area"], AnyCase] = "diameter"
    """What the pupil's channel holds: diameter or area. A diameter is stored as an area."""
    valid_range: tuple[float, float] = (0.5, 1)
    """The eye was seen if its validity is within these two values."""
    lost_values: tuple[float, ...] = (0, -1)
    """The eye was not seen if x and y both equal one of these, or if either is not a number."""
    latency_ms: float = Field(0, ge=0, le=200)
    """How long after the camera's picture a sample is stamped. It is taken off each stamp."""
    stall_ms: float = Field(1000, ge=200, le=10_000)
    """A stream that is silent for this long pauses the session. Some are silent in a blink."""

    @model_validator(mode="after")
    def _check_valid_range(self) -> Self:
        if self.valid_range[0] > self.valid_range[1]:
            raise ValueError("valid_range must give the lower value first")
        return self

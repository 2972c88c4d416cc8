"""The settings for recording EEG, fMRI or other physiology beside the tasks.

`markers` in rig.yaml says how a room's amplifier is reached. `physiology` in study.yaml says what
a study needs in any room. Neither changes what a participant is asked to do, so neither is part of
the protocol.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gazebias.sessions.settings.base import AnyCase, PathText, Settings

MarkerKind = Literal["none", "serial", "parallel", "lsl"]
Corner = Literal["none", "top_left", "top_right", "bottom_left", "bottom_right"]


class MarkerSettings(Settings):
    """Where markers go. A marker is a number from 1 to 255 that says what just happened."""

    kind: Annotated[MarkerKind, AnyCase] = "none"
    """none, serial (which most USB trigger boxes are), parallel or lsl."""
    port: PathText = ""
    """Serial: as in COM3 or /dev/ttyUSB0. Parallel: as in 0x378 or /dev/parport0."""
    baud_rate: int = Field(115_200, ge=1200, le=12_000_000)
    """The serial port's speed, from the trigger box's manual."""
    pulse_ms: float = Field(10, ge=1, le=40)
    """How long a code stays on the port. Allow at least two of the amplifier's samples."""
    gap_ms: float = Field(10, ge=1, le=40)
    """The least time at 0 between two codes. Allow at least two samples here too."""
    resets_itself: bool = False
    """The serial box ends each pulse by itself, as BioSemi's cable does, and is sent no 0."""
    stream_name: str = Field("gazebias-markers", pattern=r"^[A-Za-z0-9][A-Za-z0-9_ .-]{0,63}$")
    """The name of the LSL stream. Rigs on one network need different names."""
    photodiode: Annotated[Corner, AnyCase] = "none"
    """A square that turns black or white at each change of the display: none, top_left, top_right,
    bottom_left or bottom_right."""
    photodiode_size_px: int = Field(60, ge=4, le=400)
    """Width and height of that square."""

    @model_validator(mode="after")
    def _check_port(self) -> Self:
        if self.kind in ("serial", "parallel") and not self.port:
            raise ValueError(f"{self.kind} markers need a port, such as COM3 or 0x378")
        if self.kind == "parallel" and not re.fullmatch(r"0x[0-9a-fA-F]{3,4}|/.+", self.port):
            raise ValueError(
                "a parallel port is an address such as 0x378, or a device such as /dev/parport0"
            )
        return self


class PhysiologySettings(Settings):
    """What a study that records EEG or fMRI asks of any rig."""

    needs_markers: bool = False
    """Refuse to start a real session on a rig that sends no markers."""
    continuous_recording: bool = False
    """The EyeLink records on between trials, so that its file can be merged with another."""
    scanner_key: Annotated[str, Field(pattern=r"^[a-z0-9_]{1,20}$"), AnyCase] = "5"
    """The key that the scanner sends at each volume, if bandit.paced_by is scanner."""

"""The EyeLink's own settings, and its sentence in the methods."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import Field

from gazebias.sessions.settings.base import Settings, WholeNumber

SAMPLE_RATES_HZ = (250, 500, 1000, 2000)
METHODS = (
    "The {eye} eye was followed at {sample_rate_hz} Hz by an {model} (SR Research; host software "
    "{host_software}; {mount_and_pupil_tracking_mode}), with the link's filter at level "
    "{link_filter_level}. The calibration was set to {calibration_points} points."
)


class EyeLinkSettings(Settings):
    """These stand directly under `tracker`, where stored rigs have them."""

    address: IPv4Address | None = None
    """The EyeLink Host PC's address, as its own network settings show it. There is no default."""
    link_filter_level: int = Field(1, ge=0, le=2)
    """The EyeLink's noise filter for live samples. Each level adds a sample of delay."""
    file_filter_level: int = Field(2, ge=0, le=2)
    """Its filter for the EDF file."""
    calibration_points: Annotated[Literal[5, 9, 13], WholeNumber] = 9
    """Targets in its calibration."""

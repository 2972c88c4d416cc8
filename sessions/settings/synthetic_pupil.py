"""`synthetic.pupil` in study.yaml: the pupil of simulated participants."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gazebias.sessions.settings.base import Settings

Percent = Annotated[float, Field(ge=-20, le=20)]
Centimetres = Annotated[float, Field(ge=-200, le=200)]


class SyntheticPupilSettings(Settings):
    """A response is a dilation that peaks after 930 ms. Its size is in percent of the diameter."""

    outcome_percent: Percent = 2
    """The response to the bandit's outcomes, whatever they are."""
    reward_percent: Percent = 0
    """What is added when the chosen symbol is seen to give the better outcome."""
    unchosen_reward_percent: Percent = 0
    """What is added when the other symbol is."""
    surprise_percent: Percent = 0
    """What is added for each unit of the chosen outcome's unsigned prediction error."""
    light_reflex_percent: float = Field(15, ge=0, le=50)
    """How far the diameter would shrink if the whole display became twice as bright."""
    camera_cm: tuple[Centimetres, Centimetres, Centimetres] = (9, 31, 50)
    """Where the camera is from the eye: to the right, below, and towards the screen."""

    @model_validator(mode="after")
    def _check_camera(self) -> Self:
        right_cm, below_cm, ahead_cm = self.camera_cm
        if ahead_cm <= 0 or max(abs(right_cm), abs(below_cm)) > ahead_cm:
            raise ValueError(
                "the camera could not see the pupil. The last number of camera_cm must be above "
                "0, and at least as large as the other two"
            )
        return self

"""The bandit task's protocol. Defaults are those of Tarantola et al. (2021)."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gazebias.sessions.settings.base import (
    Degrees,
    PathText,
    PhaseMilliseconds,
    Pixels,
    Probability,
    Settings,
)

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class BanditSettings(Settings):
    practice_trials: int = Field(20, ge=0, le=1000)
    """Unpaid trials with two symbols of their own."""
    practice_reward_rates: tuple[Probability, Probability] = (0.75, 0.25)
    """Fixed chances of a reward for the two practice symbols."""
    main_trials: int = Field(240, ge=1, le=5000)
    """Paid trials. Each block of 12 shows every pair of four symbols once on each side."""
    start_reward_rates: tuple[Probability, Probability, Probability, Probability] = (
        0.2,
        0.4,
        0.6,
        0.8,
    )
    """Chances of a reward at the start, one for each main symbol."""
    walk_step_probability: float = Field(0.03, ge=0, le=0.5)
    """How far a symbol's chance moves, up or down, after each showing."""
    fixation_hold_ms: PhaseMilliseconds = 1000
    """How long gaze must rest on the circle before the outcomes show."""
    feedback_ms: PhaseMilliseconds = 3000
    """How long the outcome boxes show."""
    box_width_px: Pixels = 400
    """Width of an outcome box, which is also its interest area."""
    box_height_px: Pixels = 329
    """Height of an outcome box."""
    box_offset_px: Pixels = 440
    """From the screen's centre to a box's centre (not in the paper)."""
    box_line_px: Pixels = 16
    """Thickness of a box's frame, drawn inside its edge (not in the paper)."""
    orange: Colour = "#d55e00"
    """One outcome colour. Which colour means a reward is counterbalanced."""
    purple: Colour = "#9b4dff"
    """The other outcome colour."""
    symbol_size_px: Pixels = 200
    """Width and height of a symbol (not in the paper)."""
    symbol_images: tuple[PathText, ...] = ()
    """Six image files (four main, then two practice), relative to the study. Empty: built-in."""
    fixation_radius_px: Pixels = 100
    """How near the circle's centre gaze must stay (not in the paper)."""
    fixation_timeout_ms: PhaseMilliseconds = 10_000
    """How long to wait for that fixation before calling the operator."""
    between_trials_ms: PhaseMilliseconds = 500
    """Blank screen before each trial (not in the paper)."""
    break_every_trials: int = Field(60, ge=1, le=5000)
    """Main trials between breaks (not in the paper)."""
    gaze_error_limit_deg: Degrees = 1.0
    """Largest mean error of a validation or drift check before a new calibration is offered."""
    worst_gaze_error_limit_deg: Degrees = 1.5
    """Largest error at any one validation point."""

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if len(self.symbol_images) not in (0, 6):
            raise ValueError("symbol_images must list six files, or none")
        if self.box_offset_px - self.box_width_px / 2 < self.fixation_radius_px:
            raise ValueError(
                "the boxes would overlap the fixation window: box_offset_px must be at least "
                "fixation_radius_px plus half of box_width_px"
            )
        if self.symbol_size_px + 2 * self.box_line_px > min(self.box_width_px, self.box_height_px):
            raise ValueError("symbol_size_px must fit inside the frame of a box")
        if self.fixation_timeout_ms <= self.fixation_hold_ms:
            raise ValueError("fixation_timeout_ms must be longer than fixation_hold_ms")
        if self.orange.lower() == self.purple.lower():
            raise ValueError("orange and purple must be different colours")
        return self

"""`saccade` in study.yaml: the saccade task's protocol. Defaults are Chattoraj et al.'s (2021).

On each trial a participant makes a few saccades, each to one of two noise *patches*, and then says
which way the patches leaned. The way that they tend to lean is the trial's *category*. A *prior
cue* may name the likelier category beforehand, and its *validity* is how often it is right.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gazebias.sessions.saccade.columns import MAX_SACCADES, PAPER_SACCADES
from gazebias.sessions.settings.base import (
    MAX_CONFIDENCE_LEVELS,
    AnyCase,
    Degrees,
    PhaseMilliseconds,
    Settings,
)
from gazebias.sessions.settings.conditions import Conditions, ConditionsByOrTrial, TaskSettings
from gazebias.sessions.settings.intervals import Interval, longest_ms

# The settings that decide how easy a patch's tilt is to see.
STRENGTH_SETTINGS = ("patch.orientation_kappa", "patch.contrast_levels")
# The settings that may be a range.
INTERVALS = ("fixation_hold_ms", "viewing_ms", "between_trials_ms", "prior_ms")
# What a dry run with the mouse changes, and what a rehearsal adds to that to have a break.
SACCADE_MOUSE_CHANGES = {
    "saccade.training_trials": "2",
    "saccade.blocks": "1",
    "saccade.trials_per_block": "6",
    "saccade.viewing_ms": "800",
    "saccade.saccade_deadline_ms": "2500",
    "saccade.landing_deadline_ms": "2000",
    "saccade.answer_deadline_ms": "5000",
    "saccade.fixation_timeout_ms": "30000",
    "saccade.strength_calibration.trials": "10",
    "saccade.fovea_test.trials": "4",
}
SACCADE_REHEARSAL_CHANGES = {"saccade.blocks": "2", "saccade.trials_per_block": "3"}


class PatchSettings(Settings):
    """How a patch looks. stimuli/noise.py has the equations."""

    diameter_deg: Degrees = 2.08
    """Diameter of a patch."""
    hole_diameter_deg: Degrees = 0.43
    """Diameter of the annulus's central cut-out, which holds the cross."""
    frequency_cycles_per_deg: float = Field(6.90, gt=0, le=60)
    """Centre of the spatial frequency band (the nu of a Rice density)."""
    frequency_spread_cycles_per_deg: float = Field(3.45, gt=0, le=60)
    """Spread of that band (its sigma)."""
    tilt_deg: float = Field(45, gt=0, lt=90)
    """The two categories lean this far clockwise and anticlockwise of vertical."""
    orientation_kappa: float = Field(0.8, gt=0, le=50)
    """Concentration of energy around the tilt. More is easier to see."""
    mean_level: int = Field(127, ge=1, le=254)
    """Luminance of the background and a patch's mean, on a linear scale of 0 to 255."""
    contrast_levels: float = Field(22, gt=0, le=127)
    """A patch's peak deviation from that mean (how we read the paper's 127 +- 22)."""
    cross_size_deg: Degrees = 0.2
    """Width of the white cross (not in the paper)."""

    @property
    def max_contrast_levels(self) -> int:
        """The greatest deviation from the mean that the screen can show both ways."""
        return min(self.mean_level, 255 - self.mean_level)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.hole_diameter_deg >= self.diameter_deg:
            raise ValueError("hole_diameter_deg must be less than diameter_deg")
        if self.contrast_levels > self.max_contrast_levels:
            raise ValueError("mean_level plus or minus contrast_levels must stay within 0 to 255")
        return self


class StrengthCalibrationSettings(Settings):
    """An optional block that fits the patches to each person's peripheral vision."""

    enabled: bool = False
    """Set the patches for each person by QUEST+ at their first visit. The paper did not."""
    varies: Annotated[Literal["kappa", "contrast", "both"], AnyCase] = "kappa"
    """What it sets: kappa (patch.orientation_kappa), contrast (patch.contrast_levels) or both."""
    trials: int = Field(60, ge=10, le=500)
    """Completed trials in that block."""
    target_accuracy: float = Field(0.75, ge=0.55, le=0.95)
    """Share of single peripheral patches that the person should judge correctly."""


class FoveaTestSettings(Settings):
    """The test that a person can tell the tilt of a patch that they look straight at."""

    trials: int = Field(20, ge=0, le=200)
    """Single patches that the person judges while looking at them. 0 leaves the test out."""
    min_accuracy: float = Field(0.9, gt=0.5, le=1)
    """Share that must be right. The paper needs a fixated patch to be unambiguous."""


class SaccadeSettings(TaskSettings):
    """The task's trials, timing and layout."""

    VARIABLE = (
        *("match_probability", "spacing_deg", *STRENGTH_SETTINGS, "fixation_hold_ms"),
        *("viewing_ms", "saccade_deadline_ms", "answer_deadline_ms", "between_trials_ms"),
        *("prior_validity", "prior_ms", "confidence_levels"),
    )

    visits: int = Field(3, ge=1, le=20)
    """Sessions for each participant."""
    training_trials: int = Field(20, ge=0, le=1000)
    """Trials that are not analysed, at the first visit only."""
    blocks: int = Field(4, ge=1, le=40)
    """Blocks in a visit (not in the paper)."""
    trials_per_block: int = Field(50, ge=1, le=1000)
    """Completed trials that end a block."""
    max_replacements_per_block: int = Field(25, ge=0, le=1000)
    """How many aborted trials in a block get a fresh one in their place (not in the paper)."""
    saccades: int = Field(PAPER_SACCADES, ge=1, le=MAX_SACCADES)
    """Saccades in a trial. It shows three patches at first, and two more with each saccade."""
    match_probability: float = Field(0.7, gt=0.5, lt=1)
    """Chance that each patch has the trial's category."""
    states_match_probability: bool = False
    """Tell participants that chance, so that they need not guess it. The paper did not."""
    prior_validity: float | None = Field(None, ge=0.5, le=0.99)
    """Chance that a cue before the trial names its category, which the cue states. Empty: no cue,
    as in the paper."""
    prior_ms: Interval = 1000
    """How long that cue shows, or what is said of a trial's own condition. May be a range."""
    confidence_levels: int | None = Field(None, ge=2, le=MAX_CONFIDENCE_LEVELS)
    """Steps of a confidence rating between the answer and its feedback. Empty: no rating."""
    spacing_deg: Degrees = 2.88
    """From the fixated patch to each target, and between the two targets."""
    fixation_hold_ms: Interval = 200
    """Fixation on the cross that starts a trial. May be a range."""
    viewing_ms: Interval = 250
    """How long a fixated patch stays. After a saccade it counts from the eye's rest. May be a
    range, from which a trial draws one length for all of its patches."""
    saccade_deadline_ms: PhaseMilliseconds = 200
    """A saccade must start this soon after the fixated patch vanishes."""
    landing_deadline_ms: PhaseMilliseconds = 100
    """The eye must come to rest on its target this soon after the trigger (not in the paper)."""
    answer_deadline_ms: PhaseMilliseconds = 2000
    """Time to answer."""
    window_radius_deg: Degrees = 1.0
    """Gaze must hold, and land, this near a patch's centre (not in the paper)."""
    fixation_timeout_ms: PhaseMilliseconds = 5000
    """How long to wait for the first fixation before calling the operator."""
    hint_ms: PhaseMilliseconds = 1200
    """How long the hint shows after an aborted trial."""
    between_trials_ms: Interval = 700
    """Blank screen before each trial (not in the paper). A range, as in [500, 900], jitters it."""
    correct_tone_hz: float = Field(880, ge=100, le=8000)
    """Pitch of the feedback after a right answer (not in the paper)."""
    wrong_tone_hz: float = Field(220, ge=100, le=8000)
    """Pitch after a wrong one."""
    tone_ms: PhaseMilliseconds = 150
    """Length of the feedback tone."""
    gaze_error_limit_deg: Degrees = 0.5
    """Largest mean error of a validation or drift check before a new calibration is offered."""
    worst_gaze_error_limit_deg: Degrees = 1.0
    """Largest error at any one validation point."""
    patch: PatchSettings = PatchSettings()
    """Band-pass noise in a soft annulus."""
    strength_calibration: StrengthCalibrationSettings = StrengthCalibrationSettings()
    """An optional block that matches the patches to each person's peripheral vision."""
    fovea_test: FoveaTestSettings = FoveaTestSettings()
    """A test, before training, that the person can see the patches (not in the paper)."""
    conditions: Conditions = Field(default_factory=dict)
    """Names, each with the settings that it overrides, as in {a: {}, b: {viewing_ms: 400}}."""
    conditions_by: ConditionsByOrTrial = "block"
    """What a condition is given to: a trial, a block, a visit or a participant."""

    @property
    def block_count(self) -> int:
        return self.blocks

    @property
    def planned_trials(self) -> int:
        return self.blocks * self.trials_per_block

    @property
    def mixed_conditions(self) -> tuple[str, ...]:
        """The conditions that change from trial to trial, if any do."""
        return tuple(self.conditions) if self.conditions_by == "trial" else ()

    def fitted_size(self, name: str, wanted: int) -> int:
        if (name, self.conditions_by) in (("blocks", "block"), ("trials_per_block", "trial")):
            return max(wanted, len(self.conditions))
        return wanted

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.strength_calibration.enabled and self.overridden() & set(STRENGTH_SETTINGS):
            raise ValueError(
                "strength_calibration sets the patches for each person, so no condition may"
            )
        if len(self.mixed_conditions) > self.trials_per_block:
            raise ValueError(
                f"{len(self.conditions)} conditions by trial need as many trials in a block. "
                "Raise trials_per_block, or change conditions_by"
            )
        if self.spacing_deg < self.patch.diameter_deg:
            raise ValueError(
                "patches would overlap: spacing_deg must be patch.diameter_deg or more"
            )
        if 2 * self.window_radius_deg > self.spacing_deg:
            raise ValueError("window_radius_deg must be at most half of spacing_deg")
        if self.fixation_timeout_ms <= longest_ms(self.fixation_hold_ms):
            raise ValueError("fixation_timeout_ms must be longer than fixation_hold_ms")
        return self

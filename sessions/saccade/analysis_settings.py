"""How the saccade task is analysed, and who plays it in a simulation.

Both use the *observer* of Chattoraj et al. (2021). It reads peripheral patches with noise, and
chooses each saccade from samples of what it might see there (the sensory term) and of its belief
about the trial's category (the cognitive term). docs/saccade-analysis.md describes it.
"""

from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

from gazebias.sessions.settings.base import Level, Probability, Settings

# The periphery is never sharper than the fovea, and past the upper bound it is blind.
MIN_SIGMA_PERIPHERY = 0.1
MAX_SIGMA_PERIPHERY = 100.0
MAX_SAMPLES = 1000

# The traits in which synthetic groups or conditions can differ.
Shifted = Literal["confirming", "sigma_periphery", "n_cognitive", "lapse"]


class SaccadeAnalysisSettings(Settings):
    """The choices of the saccade task's analysis: `analysis.saccade` in study.yaml."""

    exclude_late_changes: bool = False
    """Leave out trials in which the display changed after the eye had landed."""
    alpha: float = Field(0.05, gt=0, le=0.2)
    """The significance level of each person's tests."""
    weight_prior_sd: float = Field(2.5, ge=0.1, le=10)
    """Prior SD of a choice weight, in log odds. It keeps weights finite when choices separate."""
    n_sensory: int = Field(100, ge=1, le=200)
    """Sensory samples of the observer that is fitted to each person, as fixed in the paper."""


class SaccadeCohort(Settings):
    """The population of synthetic observers: `synthetic.saccade` in study.yaml."""

    sigma_periphery: float = Field(0.7, ge=MIN_SIGMA_PERIPHERY, le=MAX_SIGMA_PERIPHERY)
    """Median SD of a peripheral reading. The two orientations lie at -1 and +1."""
    sigma_periphery_log_sd: float = Field(0.3, ge=0, le=2)
    """Spread between people, as the SD of its logarithm."""
    n_sensory: int = Field(100, ge=1, le=MAX_SAMPLES)
    """Samples behind the sensory term, for everybody."""
    n_cognitive: int = Field(1, ge=1, le=MAX_SAMPLES)
    """Median samples behind the cognitive term. Fewer than n_sensory give a confirmation bias."""
    n_cognitive_log_sd: float = Field(0.45, ge=0, le=2)
    """Spread between people, as the SD of its logarithm before rounding."""
    lapse: Probability = 0.06
    """Mean chance that a saccade or an answer is made at random."""
    lapse_half_range: float = Field(0.04, ge=0, le=0.5)
    """People's lapses spread evenly this far to either side, or as far as 0 and 1 allow."""
    confirming: float = Field(0, ge=-1, le=1)
    """Chance of a saccade straight to the target most like the belief (least, if negative)."""
    shifts: dict[str, Annotated[dict[Level, dict[Shifted, FiniteFloat]], Field(min_length=1)]] = (
        Field(default_factory=dict)
    )
    """What is added at a column's levels, as in {group: {patient: {confirming: 0.2}, control: {}}}.
    For a score, the one level is per_sd."""
    shift_scale: float = Field(0.05, ge=0, le=1)
    """Standard deviation of a person's own departure in confirming, at each of those levels."""

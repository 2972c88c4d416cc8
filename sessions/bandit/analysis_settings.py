"""How bandit choices are analysed, and how synthetic participants learn.

Both concern hierarchical learning models, in which each person's value of a parameter is drawn from
a normal distribution. Its centre is the *group mean*, and its standard deviation is the *scale*.
analysis/bandit/models/ defines the models and their parameters.
"""

from typing import Annotated

from pydantic import Field

from gazebias.sessions.settings.base import Level, Probability, Settings

Value = Annotated[float, Field(ge=-10, le=10)]
PriorWidth = Annotated[float, Field(ge=0.01, le=10)]
Scale = Annotated[float, Field(ge=0, le=5)]

# Synthetic people by default. With typical looks, these give the paper's learning rates (0.14,
# 0.05, 0.05 and 0.16) and its inverse temperature of 8.07.
PAPERS_MEANS = {
    "intercept": -1.8,
    "rewarded": -1.45,
    "chosen": -1.35,
    "interaction": 2.55,
    "fixation": 1.86,
    "log_tau": 2.09,
    "stickiness": 0.0,
    "trace_rate": -1.0,
}
# How much people differ is not in the paper.
PAPERS_SCALES = dict.fromkeys(PAPERS_MEANS, 0.4) | {"log_tau": 0.3, "stickiness": 0.0}


class BanditPriors(Settings):
    """A lab's changes to the priors of the built-in models."""

    mean: dict[str, Value] = Field(default_factory=dict)
    """Centres of the normal priors on group means, by parameter, as in {log_tau: 1}."""
    sd: dict[str, PriorWidth] = Field(default_factory=dict)
    """Standard deviations of those priors. A parameter that is not named keeps its model's."""
    scale_sd: PriorWidth = 1
    """Multiplies the width of the half-normal priors on how much people differ."""


class BanditAnalysisSettings(Settings):
    """Inclusion, priors and sampling checks: `analysis.bandit` in study.yaml."""

    initial_value: Probability = 0
    """A symbol's first value in the paper's models. The paper uses 0; many other labs use 0.5."""
    exclude_non_learners: bool = True
    """Leave out people whose choices do not follow the true reward rates, as the paper does."""
    inclusion_alpha: float = Field(0.05, gt=0, lt=1)
    """Significance level of that inclusion test."""
    bootstrap_draws: int = Field(2000, ge=100, le=100_000)
    """Resamples of participants behind each bootstrapped standard error."""
    min_ess: int = Field(400, ge=100, le=10_000)
    """Effective sample size that every group mean and scale must reach."""
    max_rhat: float = Field(1.01, gt=1, le=1.1)
    """Highest R-hat that a group mean or scale may have."""
    colours_were_matched: bool = False
    """A photometer showed the two outcome colours to be equally bright. The analysis of the pupil
    then takes that for true, in place of the luminances that it works out."""
    priors: BanditPriors = Field(default_factory=BanditPriors)
    """Changes to the built-in models' priors, other than the verdict's. The paper gives none."""


class BanditCohort(Settings):
    """The population of synthetic learners: `synthetic.bandit` in study.yaml."""

    model: str = "m6p"
    """The model that they follow. At a stickiness of 0, m6p is the paper's own."""
    mean: dict[str, Value] = Field(default_factory=dict)
    """Group means by parameter, as in {interaction: 0}. Unless named here, built-in models have
    those of the paper's people: intercept -1.8, rewarded -1.45, chosen -1.35, interaction 2.55,
    fixation 1.86, log_tau 2.09 and stickiness 0. Any other is at the centre of its prior."""
    scale: dict[str, Scale] = Field(default_factory=dict)
    """Standard deviations between people, by parameter. Unless named here each is 0.4, but in
    built-in models 0.3 for log_tau and 0 for stickiness."""
    shifts: dict[str, dict[Level, dict[str, Value]]] = Field(default_factory=dict)
    """What is added at a column's levels, as in {group: {patient: {interaction: -1}, control: {}}}.
    For a score, the one level is per_sd."""
    shift_scale: Scale = 0.2
    """Standard deviation of a person's own departure from each of those shifts."""
    first_look_bias: float = Field(0, ge=-0.2, le=0.2)
    """Where only one of two open outcomes confirms the choice, the share of first looks that go to
    it, minus 0.5. It changes the order of looks, and neither dwell nor choices."""

    @property
    def given_means(self) -> dict[str, float]:
        """The means that someone asked for."""
        return _without_listed_defaults(self.mean, PAPERS_MEANS)

    @property
    def given_scales(self) -> dict[str, float]:
        """The scales that someone asked for."""
        return _without_listed_defaults(self.scale, PAPERS_SCALES)


def _without_listed_defaults(
    listed: dict[str, float], papers: dict[str, float]
) -> dict[str, float]:
    """Studies made up to 0.4.0 list all of the paper's numbers. There, only changes were meant."""
    if not papers.keys() <= listed.keys():
        return listed
    return {name: value for name, value in listed.items() if value != papers.get(name)}

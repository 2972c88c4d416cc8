"""How bandit choices are analysed, and how synthetic participants learn."""

from typing import Annotated

from pydantic import Field

from gazebias.sessions.settings.base import Probability, Settings

Term = Annotated[float, Field(ge=-10, le=10)]
PriorWidth = Annotated[float, Field(ge=0.01, le=10)]
Scale = Annotated[float, Field(ge=0, le=5)]


class PriorMeans(Settings):
    intercept: Term = -2
    """Logit of the learning rate for an unchosen, unrewarded symbol."""
    rewarded: Term = 0
    """What a reward adds to that logit."""
    chosen: Term = 0
    """What being chosen adds."""
    interaction: Term = 0
    """What being both chosen and rewarded adds on top. Above 0 is confirmation bias."""
    fixation: Term = 0
    """What a look lasting the whole feedback period adds."""
    log_tau: Term = 1.5
    """Natural log of the inverse temperature."""
    stickiness: Term = 0
    """Weight of the choice trace in a choice."""
    trace_rate: Term = -1
    """Logit of the rate at which the choice trace follows choices."""


class PriorWidths(Settings):
    intercept: PriorWidth = 1.5
    """In logits of the learning rate."""
    rewarded: PriorWidth = 2
    """In logits of the learning rate."""
    chosen: PriorWidth = 2
    """In logits of the learning rate."""
    interaction: PriorWidth = 2
    """In logits of the learning rate."""
    fixation: PriorWidth = 2
    """In logits of the learning rate."""
    log_tau: PriorWidth = 1
    """In natural log units."""
    stickiness: PriorWidth = 2
    """In logits of the choice."""
    trace_rate: PriorWidth = 1.5
    """In logits of the trace's rate."""


class BanditPriors(Settings):
    mean: PriorMeans = Field(default_factory=PriorMeans)
    """Centre of the normal prior on each term's group mean."""
    sd: PriorWidths = Field(default_factory=PriorWidths)
    """Standard deviation of that prior."""
    scale_sd: PriorWidth = 1
    """Width of the half-normal prior on how much people differ in a term."""


class BanditAnalysisSettings(Settings):
    initial_value: Probability = 0
    """A symbol's value before its first showing. The paper uses 0; many other labs use 0.5."""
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
    priors: BanditPriors = Field(default_factory=BanditPriors)
    """Priors of the learning models (not in the paper)."""


class CohortMeans(Settings):
    """With typical looks these give the paper's learning rates: 0.14, 0.05, 0.05 and 0.16."""

    intercept: Term = -1.8
    """Logit of the learning rate for an unchosen, unrewarded symbol."""
    rewarded: Term = -1.45
    """What a reward adds to that logit."""
    chosen: Term = -1.35
    """What being chosen adds."""
    interaction: Term = 2.55
    """What being both chosen and rewarded adds on top. Above 0 is confirmation bias."""
    fixation: Term = 1.86
    """What a look lasting the whole feedback period adds."""
    log_tau: Term = 2.09
    """Natural log of the inverse temperature, which is 8.07 in the paper."""
    stickiness: Term = 0
    """Weight of the choice trace in a choice. At 0 there is no perseveration."""
    trace_rate: Term = -1
    """Logit of the rate at which the choice trace follows choices."""


class CohortScales(Settings):
    intercept: Scale = 0.4
    """In logits of the learning rate."""
    rewarded: Scale = 0.4
    """In logits of the learning rate."""
    chosen: Scale = 0.4
    """In logits of the learning rate."""
    interaction: Scale = 0.4
    """In logits of the learning rate."""
    fixation: Scale = 0.4
    """In logits of the learning rate."""
    log_tau: Scale = 0.3
    """In natural log units."""
    stickiness: Scale = 0
    """In logits of the choice."""
    trace_rate: Scale = 0.4
    """In logits of the trace's rate."""


class BanditCohort(Settings):
    mean: CohortMeans = Field(default_factory=CohortMeans)
    """Group mean of each term among synthetic participants."""
    scale: CohortScales = Field(default_factory=CohortScales)
    """Standard deviation of each term between them (not in the paper)."""

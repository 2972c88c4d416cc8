"""What each round of sampling does, given how the one before it went."""

import math
from typing import NamedTuple

from gazebias.analysis.modelling.fitting.diagnostics import Diagnostics
from gazebias.analysis.modelling.fitting.sampler import FULL_DEPTH, Plan
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

# The pilot only has to come near the posterior. Its draws set the coordinates, and are dropped.
PILOT = Plan(chains=2, tune=60, draws=30, target_accept=0.8, maxdepth=5)
CHAINS = 4
TUNE = 80
# Draws a chain. A round's draws of every person are held at once, so a round is kept short.
FIRST_ROUND = 400
LONGEST_ROUND = 1200
# With fewer effective draws than this a draw, the coordinates and the short paths are in doubt.
SLUGGISH = 0.03
# Give up after this many draws a chain for each effective draw that is asked for.
PATIENCE = 25
# At the smallest steps, further draws may yet show up to this many divergences to be rare.
HOPELESS_DIVERGENCES = 6
# Chains that disagree this much are replaced, because more draws would only dilute the sign.
HOPELESS_RHAT = 1.2


class Start(NamedTuple):
    """How a group of at least this size starts. Each divergent round takes the next target."""

    least_people: int
    target_accepts: tuple[float, ...]
    maxdepth: int


# In a larger group the posterior is so near a normal that 15 steps cross it. Small errors that add
# up over people hold the step size down long before any step diverges, so less acceptance is asked.
STARTS = (
    Start(1, (0.8, 0.95, 0.99), FULL_DEPTH),
    Start(12, (0.65, 0.85, 0.95, 0.99), maxdepth=4),
    Start(100, (0.5, 0.8, 0.95, 0.99), maxdepth=4),
)


class Round(NamedTuple):
    """`spent` counts a chain's draws in all rounds before, kept or not."""

    plan: Plan
    target_accepts: tuple[float, ...]
    spent: int = 0
    adds_to_run: bool = False
    reparameterises: bool = True


def first_round(people: int) -> Round:
    _, accepts, maxdepth = max(start for start in STARTS if start.least_people <= people)
    return Round(Plan(CHAINS, TUNE, FIRST_ROUND, accepts[0], maxdepth), accepts)


def next_round(last: Round, found: Diagnostics, settings: BanditAnalysisSettings) -> Round | None:
    """From the diagnostics of the run so far. None if that is sound, or beyond help."""
    accepts, spent = last.target_accepts, last.spent + last.plan.draws
    caution, in_hand = accepts.index(last.plan.target_accept), found.draws // CHAINS

    def afresh(draws: int, caution: int, *, adds_to_run: bool = False) -> Round:
        plan = Plan(CHAINS, TUNE * (1 + caution), min(draws, LONGEST_ROUND), accepts[caution])
        return Round(plan, accepts, spent, adds_to_run)

    if spent >= PATIENCE * settings.min_ess:
        return None
    if found.often_diverged:
        if caution + 1 < len(accepts):
            return afresh(in_hand, caution + 1)
        if found.divergences > HOPELESS_DIVERGENCES:
            return None
    if not found.problems(settings):
        return None
    if not found.max_rhat < HOPELESS_RHAT:
        return afresh(2 * in_hand, caution)
    further = _further_draws(in_hand, found, settings)
    if found.min_ess < SLUGGISH * found.draws:
        return afresh(further, caution, adds_to_run=True)
    plan = last.plan._replace(draws=min(further, LONGEST_ROUND))
    return Round(plan, accepts, spent, adds_to_run=True, reparameterises=False)


def _further_draws(in_hand: int, found: Diagnostics, settings: BanditAnalysisSettings) -> int:
    """For each chain, from a third as many again to as many again: a short run's ESS is rough.

    R-hat is too noisy to plan by. Its excess over 1 is about CHAINS / ESS, so the aim is an ESS
    that leaves it some room.
    """
    aim = max(1.3 * settings.min_ess, 1.5 * CHAINS / (settings.max_rhat - 1))
    growth = max(1 / 3, aim / min(found.min_ess, found.min_tail_ess) - 1)
    return math.ceil(min(growth, 1) * in_hand)

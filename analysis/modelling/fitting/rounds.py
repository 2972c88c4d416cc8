"""Decide what each round of sampling does, given how the run has gone so far.

A fit is sampled in rounds until its diagnostics pass. A round either adds draws to the run, or
starts it afresh with smaller steps or more draws. This module holds only those rules, and
convergence.py carries them out. ESS is the effective sample size, and R-hat measures how far the
chains disagree (see diagnostics.py).
"""

import math
from dataclasses import replace
from typing import NamedTuple

from gazebias.analysis.modelling.fitting.diagnostics import Diagnostics
from gazebias.analysis.modelling.fitting.sampler import FULL_DEPTH, SamplingPlan
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

# The pilot only has to come near the posterior. Its draws set the coordinates, and are dropped.
PILOT = SamplingPlan(chains=2, tune=60, draws=30, target_accept=0.8, maxdepth=5)
CHAINS = 4
TUNE = 80
# Draws in each chain. A round's draws of every person are held at once, so a round is kept short.
FIRST_ROUND = 400
LONGEST_ROUND = 1200
# With a lower ESS than this for each draw, the coordinates and the short paths are in doubt.
SLUGGISH = 0.03
# Give up after this many draws in each chain, for each effective draw that is asked for.
PATIENCE = 25
# Slow chains can have their ESS long before the group's R-hat, which is noisy, is under its limit.
# Such a run is nearly there, so it gets this many times the patience.
GRACE_FOR_RHAT = 3
# Also give up after this many gradients, or in proportion more if a higher ESS is asked for.
MOST_STEPS, USUAL_ESS = 2_000_000, 400
# At the smallest steps, further draws may yet show up to this many divergences to be rare.
HOPELESS_DIVERGENCES = 6


class Opening(NamedTuple):
    """How a group of at least this size starts. Each divergent round takes the next target."""

    least_people: int
    target_accepts: tuple[float, ...]
    maxdepth: int


# In a larger group the posterior is so near a normal that 15 steps cross it. Small errors that add
# up over people hold the step size down long before any step diverges, so less acceptance is asked.
OPENINGS = (
    Opening(1, (0.8, 0.95, 0.99), FULL_DEPTH),
    Opening(12, (0.65, 0.85, 0.95, 0.99), maxdepth=4),
    Opening(100, (0.5, 0.8, 0.95, 0.99), maxdepth=4),
)


class Round(NamedTuple):
    """One run of the sampler, and its place in the fit.

    Attributes:
        plan: What the sampler is to do.
        target_accepts: The acceptance rates that this fit may use, from the boldest.
        spent: The draws of each chain in all rounds before, whether kept or not.
        adds_to_run: Whether its draws join those so far, or else replace them.
        reparameterises: Whether it first learns new coordinates from the draws so far.
    """

    plan: SamplingPlan
    target_accepts: tuple[float, ...]
    spent: int = 0
    adds_to_run: bool = False
    reparameterises: bool = True


def first_round(people: int) -> Round:
    """Return the round that follows the pilot, for a group of this size."""
    opening = max(opening for opening in OPENINGS if opening.least_people <= people)
    plan = SamplingPlan(CHAINS, TUNE, FIRST_ROUND, opening.target_accepts[0], opening.maxdepth)
    return Round(plan, opening.target_accepts)


def step_budget(settings: BanditAnalysisSettings) -> float:
    """Return how many gradients a fit may compute before it is given up."""
    return MOST_STEPS * max(1, settings.min_ess / USUAL_ESS)


def next_round(
    last: Round, diagnostics: Diagnostics, settings: BanditAnalysisSettings
) -> Round | None:
    """Return the next round, or None if the run so far is sound or is beyond help."""
    accepts, spent = last.target_accepts, last.spent + last.plan.draws
    caution = accepts.index(last.plan.target_accept)
    draws_in_hand = diagnostics.draws // CHAINS

    def retuned(draws: int, caution: int, *, adds_to_run: bool = False) -> Round:
        """A round in new coordinates and with long paths, tuned longer the more cautious it is."""
        tune = TUNE * (1 + caution)
        plan = SamplingPlan(CHAINS, tune, min(draws, LONGEST_ROUND), accepts[caution])
        return Round(plan, accepts, spent, adds_to_run)

    if spent >= _patience(diagnostics, settings) * settings.min_ess:
        return None
    if diagnostics.often_diverged:
        if caution + 1 < len(accepts):
            return retuned(draws_in_hand, caution + 1)
        if diagnostics.divergences > HOPELESS_DIVERGENCES:
            return None
    if not diagnostics.problems(settings):
        return None
    if diagnostics.chains_disagree:
        return retuned(2 * draws_in_hand, caution)
    # In a large group, the short first tuning often leaves one chain with one person still far
    # from their posterior. Dropping those draws is sounder than outnumbering them, and quicker.
    if diagnostics.chains_disagree_on_a_person and last.spent == 0:
        return retuned(draws_in_hand, caution + 1)
    further = _further_draws(draws_in_hand, diagnostics, settings)
    if diagnostics.min_ess < SLUGGISH * diagnostics.draws:
        return retuned(further, caution, adds_to_run=True)
    plan = last.plan._replace(draws=min(further, LONGEST_ROUND))
    return Round(plan, accepts, spent, adds_to_run=True, reparameterises=False)


def _patience(diagnostics: Diagnostics, settings: BanditAnalysisSettings) -> int:
    """Return how many draws a chain may spend for each effective draw that is asked for."""
    apart_from_rhat = replace(diagnostics, max_rhat=1.0)
    return PATIENCE if apart_from_rhat.problems(settings) else GRACE_FOR_RHAT * PATIENCE


def _further_draws(
    draws_in_hand: int, diagnostics: Diagnostics, settings: BanditAnalysisSettings
) -> int:
    """Return how many draws to add to each chain: from a third of those in hand, to as many.

    Those bounds are there because a short run's ESS is rough. R-hat is too noisy to plan by. Its
    excess over 1 is about CHAINS / ESS, so the aim is an ESS that leaves it some room.
    """
    aim = max(1.3 * settings.min_ess, 1.5 * CHAINS / (settings.max_rhat - 1))
    growth = max(1 / 3, aim / min(diagnostics.min_ess, diagnostics.min_tail_ess) - 1)
    return math.ceil(min(growth, 1) * draws_in_hand)

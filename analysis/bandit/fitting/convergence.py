"""Sample until the diagnostics pass: re-tune after divergences, and go on when draws are few."""

import itertools
import math

from gazebias.analysis.bandit.fitting.choices import Choices
from gazebias.analysis.bandit.fitting.diagnostics import Diagnostics, diagnose
from gazebias.analysis.bandit.fitting.guide import first_guide, guide_from
from gazebias.analysis.bandit.fitting.sampler import Plan, Posterior, Run, pooled, sample
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings

# The pilot only has to come near the posterior. Its draws shape the guide and are then dropped.
PILOT = Plan(chains=2, tune=60, draws=30, target_accept=0.8, maxdepth=5)
CHAINS = 4
TUNE = 80
# Draws a chain. A round's draws of every person are held at once, so a round is kept short.
FIRST_ROUND = 400
LONGEST_ROUND = 1200
# By the least size of a group. Each divergent round moves one along. In a large group, small errors
# that add up over people hold the step size down long before any step diverges, so less is asked.
TARGET_ACCEPTS = {1: (0.8, 0.95, 0.99), 12: (0.65, 0.85, 0.95, 0.99), 100: (0.5, 0.8, 0.95, 0.99)}
# From this size, the posterior is so near a normal that 15 steps cross it, even while tuning.
LARGE_GROUP, SHORT_DEPTH = 12, 4
# With fewer effective draws than this for each draw, the guide and the short paths are in doubt.
SLUGGISH = 0.03
# Give up after this many draws a chain for each effective draw that is asked for.
PATIENCE = 25
# At the smallest steps, further draws may yet show up to this many divergences to be rare.
HOPELESS_DIVERGENCES = 6
# Chains that disagree this much are replaced, because more draws would only dilute the sign.
HOPELESS_RHAT = 1.2


def converge(
    choices: Choices, model: Model, settings: BanditAnalysisSettings, seed: int
) -> tuple[Run, Diagnostics]:
    """The first sound run, or the last attempt."""
    seeds = (derive_seed(seed, model.name, attempt) for attempt in itertools.count())
    priors, size = settings.priors, len(choices.people)
    accepts = TARGET_ACCEPTS[max(least for least in TARGET_ACCEPTS if least <= size)]

    def guided_by(run: Run) -> Posterior:
        guide = guide_from(pooled(run.thinned), choices, model, priors)
        return Posterior(choices, model, priors, guide)

    unguided = Posterior(choices, model, priors, first_guide(choices, model, priors))
    run = sample(unguided, PILOT, next(seeds))
    posterior, plan = guided_by(run), Plan(CHAINS, TUNE, FIRST_ROUND, accepts[0])
    if size >= LARGE_GROUP:
        plan = plan._replace(maxdepth=SHORT_DEPTH)
    caution, spent, continues = 0, 0, False
    while True:
        latest = sample(posterior, plan, next(seeds))
        run = run.followed_by(latest) if continues else latest
        diagnostics, spent = diagnose(run), spent + plan.draws
        # One divergence is enough to give up the boldest steps.
        diverged = diagnostics.often_diverged if caution else run.divergences > 0
        retunes = diverged and caution + 1 < len(accepts)
        gives_up = spent >= PATIENCE * settings.min_ess or (
            diverged and not retunes and run.divergences > HOPELESS_DIVERGENCES
        )
        if gives_up or not (retunes or diagnostics.problems(settings)):
            return run, diagnostics
        caution += retunes
        continues = not retunes and diagnostics.max_rhat < HOPELESS_RHAT
        if not continues or diagnostics.min_ess < SLUGGISH * diagnostics.draws:
            posterior = guided_by(run)
            plan = Plan(CHAINS, TUNE * (1 + caution), plan.draws, accepts[caution])
        afresh = run.length if retunes else 2 * run.length
        draws = _further_draws(run.length, diagnostics, settings) if continues else afresh
        plan = plan._replace(draws=min(draws, LONGEST_ROUND))


def _further_draws(in_hand: int, diagnostics: Diagnostics, settings: BanditAnalysisSettings) -> int:
    """For each chain, from a third as many again to as many again: a short run's ESS is rough.

    R-hat is too noisy to plan by. Its excess over 1 is about CHAINS / ESS, so the aim is an ESS
    that leaves it some room.
    """
    aim = max(1.3 * settings.min_ess, 1.5 * CHAINS / (settings.max_rhat - 1))
    growth = max(1 / 3, aim / min(diagnostics.min_ess, diagnostics.min_tail_ess) - 1)
    return math.ceil(min(growth, 1) * in_hand)

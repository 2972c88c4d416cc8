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
# Each divergent round moves one along.
TARGET_ACCEPTS = (0.8, 0.95, 0.99)
# In a large group, small errors that add up over people hold the step size down long before any
# step diverges, and 0.65 is then the most efficient. Its posterior is so near a normal that 15
# steps cross it, so the first round spends no more on a path, even while it tunes.
LARGE_GROUP = 12
LARGE_GROUP_TARGET_ACCEPTS = (0.65, 0.85, 0.95, 0.99)
SHORT_DEPTH = 4
# Give up after this many draws a chain for each effective draw that is asked for.
PATIENCE = 25
# Chains that disagree this much are replaced, because more draws would only dilute the sign.
HOPELESS_RHAT = 1.2


def converge(
    choices: Choices, model: Model, settings: BanditAnalysisSettings, seed: int
) -> tuple[Run, Diagnostics]:
    """The first sound run, or the last attempt."""
    seeds = (derive_seed(seed, model.name, attempt) for attempt in itertools.count())
    priors = settings.priors
    posterior = Posterior(choices, model, priors, first_guide(choices, model, priors))
    run = sample(posterior, PILOT, next(seeds))
    is_large = len(choices.people) >= LARGE_GROUP
    accepts = LARGE_GROUP_TARGET_ACCEPTS if is_large else TARGET_ACCEPTS
    caution, spent, draws, continues = 0, 0, FIRST_ROUND, False
    while True:
        guide = guide_from(pooled(run.thinned), choices, model, priors)
        plan = Plan(CHAINS, TUNE * (1 + caution), draws, accepts[caution])
        if is_large and not spent:
            plan = plan._replace(maxdepth=SHORT_DEPTH)
        latest = sample(Posterior(choices, model, priors, guide), plan, next(seeds))
        run = run.followed_by(latest) if continues else latest
        diagnostics, spent = diagnose(run), spent + draws
        # One divergence is enough to give up the boldest steps.
        diverged = diagnostics.often_diverged if caution else run.divergences > 0
        retunes = diverged and caution + 1 < len(accepts)
        if spent >= PATIENCE * settings.min_ess or not (retunes or diagnostics.problems(settings)):
            return run, diagnostics
        caution += retunes
        continues = not retunes and diagnostics.max_rhat < HOPELESS_RHAT
        if not retunes:
            draws = min(math.ceil(_growth(diagnostics, settings) * run.length), LONGEST_ROUND)


def _growth(diagnostics: Diagnostics, settings: BanditAnalysisSettings) -> float:
    """Further draws as a share of those in hand.

    R-hat is too noisy to plan by. Its excess over 1 is about CHAINS / ESS, so the aim is an ESS
    that leaves it some room.
    """
    aim = max(1.3 * settings.min_ess, 1.5 * CHAINS / (settings.max_rhat - 1))
    return max(0.5, aim / min(diagnostics.min_ess, diagnostics.min_tail_ess) - 1)

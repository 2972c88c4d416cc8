"""Sample in rounds until the diagnostics pass."""

import itertools

from gazebias.analysis.bandit.fitting.choices import Choices
from gazebias.analysis.bandit.fitting.diagnostics import Diagnostics, diagnose
from gazebias.analysis.bandit.fitting.guide import first_guide, guide_from
from gazebias.analysis.bandit.fitting.rounds import PILOT, Round, first_round, next_round
from gazebias.analysis.bandit.fitting.sampler import Posterior, Run, pooled, sample
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings


def converge(
    choices: Choices, model: Model, settings: BanditAnalysisSettings, seed: int
) -> tuple[Run, Diagnostics]:
    """The first sound run, or the last attempt."""
    seeds = (derive_seed(seed, model.name, attempt) for attempt in itertools.count())
    priors = settings.priors
    posterior = Posterior(choices, model, priors, first_guide(choices, model, priors))
    run = sample(posterior, PILOT, next(seeds))
    coming: Round | None = first_round(len(choices.people))
    while coming:
        if coming.learns_guide:
            guide = guide_from(pooled(run.thinned), choices, model, priors)
            posterior = Posterior(choices, model, priors, guide)
        latest = sample(posterior, coming.plan, next(seeds))
        run = run.followed_by(latest) if coming.adds_to_run else latest
        diagnostics = diagnose(run)
        coming = next_round(coming, diagnostics, settings)
    return run, diagnostics

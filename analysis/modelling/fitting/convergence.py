"""Sample in rounds until the diagnostics pass."""

import itertools

from gazebias.analysis.modelling.fitting.diagnostics import Diagnostics, diagnose
from gazebias.analysis.modelling.fitting.draws import Draws
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.analysis.modelling.fitting.reparameterisation import around_priors, learned_from
from gazebias.analysis.modelling.fitting.rounds import PILOT, Round, first_round, next_round
from gazebias.analysis.modelling.fitting.sampler import sample
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.seeds import derive_seed


def converge(
    posterior: Posterior, settings: BanditAnalysisSettings, seed: int
) -> tuple[Draws, Diagnostics]:
    """The first sound run, or the last attempt."""
    design = posterior.design
    seeds = (derive_seed(seed, design.model.name, attempt) for attempt in itertools.count())
    tables = around_priors(design)
    run = sample(posterior, tables, PILOT, next(seeds))
    coming: Round | None = first_round(len(design.choices.people))
    while coming:
        if coming.reparameterises:
            tables = learned_from(posterior, run)
        latest = sample(posterior, tables, coming.plan, next(seeds))
        run = run.followed_by(latest) if coming.adds_to_run else latest
        diagnostics = diagnose(run)
        coming = next_round(coming, diagnostics, settings)
    return run, diagnostics

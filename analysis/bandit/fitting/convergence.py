"""Sample until the diagnostics pass: re-tune after divergences, and go on when draws are few."""

import math

import numpy as np

from gazebias.analysis.bandit.fitting.choices import Choices
from gazebias.analysis.bandit.fitting.diagnostics import Diagnostics, diagnose
from gazebias.analysis.bandit.fitting.guide import first_guide, guide_from
from gazebias.analysis.bandit.fitting.sampler import Plan, Posterior, Run, sample
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.seeds import derive_seed
from gazebias.sessions.settings.bandit_analysis import BanditAnalysisSettings

# The pilot only has to come near the posterior. Its draws shape the guide and are then dropped.
PILOT = Plan(chains=2, tune=60, draws=30, target_accept=0.8, maxdepth=5)
CHAINS = 4
TUNE = 120
FEWEST_DRAWS = 400
TARGET_ACCEPTS = (0.8, 0.95, 0.99)
MAX_ROUNDS = 7
# Chains that disagree this much are replaced, because more draws would only dilute the sign.
HOPELESS_RHAT = 1.1


def converge(
    choices: Choices, model: Model, settings: BanditAnalysisSettings, seed: int
) -> tuple[Run, Diagnostics]:
    """The first sound run, or the last attempt."""
    priors = settings.priors
    posterior = Posterior(choices, model, priors, first_guide(choices, model, priors))
    run = sample(posterior, PILOT, derive_seed(seed, model.name, "pilot"))
    kept: Run | None = None
    caution, draws = 0, max(FEWEST_DRAWS, settings.min_ess)
    for attempt in range(MAX_ROUNDS):
        posterior = Posterior(
            choices, model, priors, guide_from(run.pooled, choices, model, priors)
        )
        plan = Plan(CHAINS, TUNE * (1 + caution), draws, TARGET_ACCEPTS[caution])
        run = _joined(kept, sample(posterior, plan, derive_seed(seed, model.name, attempt)))
        diagnostics = diagnose(run)
        if run.divergences and caution + 1 < len(TARGET_ACCEPTS):
            kept, caution = None, caution + 1
        elif not diagnostics.problems(settings):
            break
        elif diagnostics.max_rhat > HOPELESS_RHAT:
            kept, draws = None, math.ceil(1.5 * draws)
        else:
            kept, draws = run, _further_draws(diagnostics, settings)
    return run, diagnostics


def _further_draws(diagnostics: Diagnostics, settings: BanditAnalysisSettings) -> int:
    """ESS grows with the draws, and R-hat's excess over 1 shrinks with them."""
    shortfall = max(
        settings.min_ess / min(diagnostics.min_ess, diagnostics.min_tail_ess),
        (diagnostics.max_rhat - 1) / (settings.max_rhat - 1),
    )
    growth = min(1.0, max(0.5, 1.3 * shortfall - 1))
    return math.ceil(growth * diagnostics.draws / CHAINS)


def _joined(earlier: Run | None, later: Run) -> Run:
    if earlier is None:
        return later
    draws = np.concatenate([earlier.draws, later.draws], axis=1)
    return Run(draws, earlier.divergences + later.divergences)

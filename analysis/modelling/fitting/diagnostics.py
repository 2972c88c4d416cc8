"""Judge whether a run of the sampler can be trusted, by the usual measures from arviz-stats.

The effective sample size (ESS) says how many independent draws a run is worth, for the bulk of a
posterior or for its 5% tails. R-hat compares the chains, and is 1 if they agree. A divergence is a
path that broke down numerically, which hints at a region that the sampler cannot enter.
"""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from gazebias.analysis.modelling.fitting.draws import Draws
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings

# There are hundreds of personal parameters, so by chance alone one would miss the group's limit.
MAX_PERSON_RHAT = 1.05
MAX_DIVERGENT_SHARE = 0.001
# Chains with this R-hat are in different places. More draws would only dilute the sign of that.
HOPELESS_RHAT = 1.2


@dataclass(frozen=True)
class Diagnostics:
    """The worst value of each measure in a run of `draws` draws, counted over all chains.

    `min_ess` and `max_rhat` cover the group's means and scales, `min_tail_ess` its means, and
    `max_person_rhat` every person's parameters.
    """

    min_ess: float
    min_tail_ess: float
    max_rhat: float
    max_person_rhat: float
    divergences: int
    draws: int

    @property
    def often_diverged(self) -> bool:
        return self.divergences > MAX_DIVERGENT_SHARE * self.draws

    @property
    def chains_disagree(self) -> bool:
        """Whether R-hat is far too high, or is NaN because no chain moved."""
        return not self.max_rhat < HOPELESS_RHAT

    @property
    def chains_disagree_on_a_person(self) -> bool:
        """Whether the chains are in different places for some person's own parameter."""
        return not self.max_person_rhat < HOPELESS_RHAT

    def problems(self, settings: BanditAnalysisSettings) -> tuple[str, ...]:
        """Name each measure that misses its limit, with its value."""
        # Each comparison is written so that NaN fails it.
        checks = {
            f"effective sample size {self.min_ess:.0f}": self.min_ess >= settings.min_ess,
            f"tail effective sample size {self.min_tail_ess:.0f}": (
                self.min_tail_ess >= settings.min_ess
            ),
            f"R-hat {self.max_rhat:.3f}": self.max_rhat <= settings.max_rhat,
            f"R-hat {self.max_person_rhat:.2f} for one person's parameter": (
                self.max_person_rhat <= MAX_PERSON_RHAT
            ),
            f"{self.divergences} divergences": not self.often_diverged,
        }
        return tuple(problem for problem, passed in checks.items() if not passed)


def diagnose(run: Draws) -> Diagnostics:
    """Measure a run. If every group mean is fixed, the scales' tails stand in for theirs."""
    group = np.concatenate([run.coefficients, run.scales], axis=2)
    means = run.coefficients if run.coefficients.size else run.scales
    axes = {"chain_axis": 0, "draw_axis": 1}
    return Diagnostics(
        min_ess=float(np.min(array_stats.ess(group, **axes))),
        min_tail_ess=float(np.min(array_stats.ess(means, method="tail", prob=0.05, **axes))),
        max_rhat=float(np.max(array_stats.rhat(group, **axes))),
        max_person_rhat=float(np.max(array_stats.rhat(run.people, method="split", **axes))),
        divergences=int(run.diverging.sum()),
        draws=run.diverging.size,
    )

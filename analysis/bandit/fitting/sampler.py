"""Run nutpie's NUTS on the compiled density, with no Python in the loop."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gazebias.analysis.bandit.fitting.batches import batch_of, in_lanes, spread_over_lanes
from gazebias.analysis.bandit.fitting.choices import Choices
from gazebias.analysis.bandit.fitting.guide import Guide, evenly_spaced, prior_of_means
from gazebias.analysis.bandit.fitting.likelihood import term_places
from gazebias.analysis.bandit.kernels import density
from gazebias.analysis.bandit.kernels.lanes import LANES
from gazebias.analysis.bandit.models import Model
from gazebias.sessions.settings.bandit_analysis import BanditPriors

with warnings.catch_warnings():
    # nutpie imports ArviZ, which announces its next release once a day.
    warnings.simplefilter("ignore", FutureWarning)
    import nutpie
    from nutpie.compile_pymc import CompiledPyMCModel


THINNED_LENGTH = 500
FULL_DEPTH = 10


class Plan(NamedTuple):
    """`tune` and `draws` count iterations in each chain."""

    chains: int
    tune: int
    draws: int
    target_accept: float
    maxdepth: int = FULL_DEPTH


class Run(NamedTuple):
    """Arrays are (chain, draw, row, term), with rows for group means, group scales and each person.

    `group` has the first two rows of every draw. `thinned` has all rows of a bounded number.
    """

    group: NDArray[np.float64]
    thinned: NDArray[np.float64]
    divergences: int

    @property
    def length(self) -> int:
        return self.group.shape[1]

    def followed_by(self, later: "Run") -> "Run":
        """Each chain continued by an independent one."""
        length = self.length + later.length
        thinned = [
            evenly_spaced(run.thinned, THINNED_LENGTH * run.length // length, axis=1)
            for run in (self, later)
        ]
        group = np.concatenate([self.group, later.group], axis=1)
        return Run(group, np.concatenate(thinned, axis=1), self.divergences + later.divergences)


def pooled(draws: NDArray[np.float64]) -> NDArray[np.float64]:
    """All chains as one."""
    return draws.reshape(-1, *draws.shape[2:])


class Posterior:
    """The records that the kernels read. They hold addresses, so this keeps their owners alive."""

    def __init__(self, choices: Choices, model: Model, priors: BanditPriors, guide: Guide) -> None:
        self.guide = guide = Guide._make(map(np.ascontiguousarray, guide))
        self.shape = (len(choices.people) + 2, len(model.terms))
        people = list(choices.people.values())
        groups = (people[first : first + LANES] for first in range(0, len(people), LANES))
        self._batches = (
            [spread_over_lanes(*people)] if len(people) == 1 else [*map(batch_of, groups)]
        )
        self._tables = in_lanes(guide.people)
        pairs = zip(self._batches, self._tables, strict=True)
        records = [(*batch.record, tables.ctypes.data) for batch, tables in pairs]
        self._records = np.array(records, density.BATCH)
        prior_mean, prior_sd = prior_of_means(model, priors)
        study: dict[str, Any] = {
            "batches": self._records.ctypes.data,
            "person_count": len(people),
            "most_trials": self._records["trial_count"].max(),
            "free_count": len(model.terms),
            "free": term_places(model),
            "initial_value": choices.initial_value,
            "scale_sd": priors.scale_sd,
            "prior_mean": prior_mean,
            "prior_sd": prior_sd,
            "group_guide": guide.group.ctypes.data,
            "group_knot_count": len(guide.group),
            "stickiness_guide": guide.stickiness.ctypes.data,
            "person_knot_count": guide.stickiness.shape[1],
        }
        self.study = np.zeros(1, density.STUDY)
        for name, value in study.items():
            # A vector is filled from its start.
            self.study[name].reshape(-1)[: np.size(value)] = value

    def starting_point(self, seed: int) -> NDArray[np.float64]:
        position = np.random.default_rng(seed).uniform(-2, 2, self.shape)
        position[1] += self.guide.scale_position
        return position.ravel()


def sample(posterior: Posterior, plan: Plan, seed: int) -> Run:
    # The blocking call would answer Ctrl+C by returning half a trace.
    sampler = nutpie.sample(
        _nutpie_model(posterior),
        **plan._asdict(),
        seed=seed,
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,
    )
    draws, statistics = sampler.wait().get_arrow_trace()
    kept = np.array([_column(chain, "terms", plan).flatten() for chain in draws])
    kept = kept.reshape(plan.chains, plan.draws, *posterior.shape)
    return Run(
        kept[:, :, :2].copy(),
        evenly_spaced(kept, THINNED_LENGTH, axis=1),
        sum(_column(chain, "diverging", plan).true_count for chain in statistics),
    )


def _column(chain: Any, name: str, plan: Plan) -> Any:
    return pa.array(chain.column(name))[plan.tune :]


def _nutpie_model(posterior: Posterior) -> Any:
    """nutpie's class for C callbacks is named after PyMC, but needs nothing from it."""
    size = posterior.shape[0] * posterior.shape[1]
    return CompiledPyMCModel(
        dims={},
        compiled_logp_func=density.density_callback(),
        compiled_expand_func=density.expand_callback(),
        initial_point_func=posterior.starting_point,
        shared_data={},
        user_data=posterior.study,
        n_expanded=size,
        shape_info=(["terms"], [slice(0, size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=size,
        _shapes={"terms": (size,)},
        _coords={},
    )

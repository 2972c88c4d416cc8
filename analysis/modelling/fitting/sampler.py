"""One run of the No-U-Turn Sampler (NUTS), by the library nutpie, on the compiled density.

nutpie calls the machine code directly, so no Python runs in the loop and chains run in parallel.
Its public interface takes only a Python function, which is too slow here (docs/modelling.md has the
measurement). So `_nutpie_model` fills in a private class, and pyproject.toml holds nutpie to one
minor version. This is the only module that knows nutpie.
"""

import math
import time
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gazebias.analysis.modelling.compiler.density import copying_address
from gazebias.analysis.modelling.fitting.draws import Draws
from gazebias.analysis.modelling.fitting.faults import refusal
from gazebias.analysis.modelling.fitting.hierarchy import Coordinates
from gazebias.analysis.modelling.fitting.posterior import Posterior
from gazebias.sessions.seeds import derive_seed

with warnings.catch_warnings():
    # nutpie imports ArviZ, which announces its next release once a day.
    warnings.simplefilter("ignore", FutureWarning)
    try:
        import_module("arviz")
    except OSError:
        # It notes that in a file, which workers that start together fight over. One of them won.
        time.sleep(0.5)
    import nutpie
    from nutpie.compile_pymc import CompiledPyMCModel

FULL_DEPTH = 10
SECONDS_BETWEEN_COUNTS = 2.0
# nutpie's handle on a chain that runs in the background. It has no public type.
RunningChain = Any


class SamplingPlan(NamedTuple):
    """How to make one run.

    `tune` and `draws` count iterations in each chain. The step size is tuned until proposals are
    accepted at the rate `target_accept`. An iteration takes fewer than 2**maxdepth steps, each of
    which computes the gradient once. `most_steps` limits those over the whole run.
    """

    chains: int
    tune: int
    draws: int
    target_accept: float
    maxdepth: int = FULL_DEPTH
    most_steps: float = math.inf


class OutOfStepsError(Exception):
    """A run needs more steps than its plan allows."""


class ChainTrace(NamedTuple):
    """Two Arrow tables with a row for each iteration so far, tuning included."""

    draws: Any
    statistics: Any

    @classmethod
    def of(cls, results: Any) -> "ChainTrace":
        [draws], [statistics] = results.get_arrow_trace()
        return cls(draws, statistics)

    def statistic(self, name: str) -> np.ndarray:
        return pa.array(self.statistics.column(name)).to_numpy(zero_copy_only=False)

    @property
    def positions(self) -> np.ndarray:
        """The positions as (iteration, position)."""
        column = pa.array(self.draws.column("position"))
        return column.flatten().to_numpy().reshape(len(column), -1)

    @property
    def steps(self) -> int:
        return int(self.statistic("n_steps").sum())


def sample(posterior: Posterior, coordinates: Coordinates, plan: SamplingPlan, seed: int) -> Draws:
    """Run the chains, and return their draws after tuning.

    Raises `OutOfStepsError`, or a `GazebiasError` if no chain can start.
    """
    try:
        traces = _run_chains(posterior, coordinates, plan, seed)
    except RuntimeError as error:
        # nutpie says only that no starting point was finite, and adds a Rust backtrace.
        if "initialization" not in str(error).lower():
            raise
        starts = [posterior.starting_point(coordinates, start) for start in range(plan.chains)]
        people = posterior.placed(coordinates, np.array(starts)).people
        raise refusal(posterior.design, people) from None
    kept = slice(plan.tune, None)
    positions = np.array([trace.positions[kept] for trace in traces])
    diverging = np.array([trace.statistic("diverging")[kept] for trace in traces])
    return posterior.draws_at(coordinates, positions, diverging)._replace(
        energy=np.array([trace.statistic("energy")[kept] for trace in traces]),
        steps=sum(trace.steps for trace in traces),
    )


def _run_chains(
    posterior: Posterior, coordinates: Coordinates, plan: SamplingPlan, seed: int
) -> list[ChainTrace]:
    """Each chain is a sampler of its own, as each needs its own scratch memory."""
    with ExitStack() as on_failure:
        chains = []
        for number in range(plan.chains):
            # The blocking call would answer Ctrl+C by returning half a trace.
            chain = nutpie.sample(
                _nutpie_model(posterior, coordinates),
                chains=1,
                tune=plan.tune,
                draws=plan.draws,
                target_accept=plan.target_accept,
                maxdepth=plan.maxdepth,
                seed=derive_seed(seed, number),
                progress_bar=False,
                return_raw_trace=True,
                blocking=False,
            )
            on_failure.callback(_cancel, chain)
            chains.append(chain)
        traces = _wait_for(chains, plan.most_steps)
        on_failure.pop_all()
    return traces


def _wait_for(chains: Sequence[RunningChain], most_steps: float) -> list[ChainTrace]:
    """Wait for the chains, unless they take too many steps.

    A run fails exactly if it would take too many in all, so the result never depends on the clock.
    """
    finished: list[ChainTrace] = []
    while len(finished) < len(chains):
        try:
            results = chains[len(finished)].wait(timeout=SECONDS_BETWEEN_COUNTS)
            finished.append(ChainTrace.of(results))
            running = []
        except TimeoutError:
            running = [ChainTrace.of(chain.inspect()) for chain in chains[len(finished) :]]
        if sum(trace.steps for trace in (*finished, *running)) > most_steps:
            raise OutOfStepsError
    return finished


def _cancel(chain: RunningChain) -> None:
    # A chain that has failed too raises its error here, which would hide the first one.
    with suppress(RuntimeError, ValueError):
        chain.cancel()


def _nutpie_model(posterior: Posterior, coordinates: Coordinates) -> CompiledPyMCModel:
    """nutpie's class for C callbacks is named after PyMC, but needs nothing from it."""
    size, workspace = posterior.density.size, posterior.workspace(coordinates)
    return CompiledPyMCModel(
        dims={},
        compiled_logp_func=SimpleNamespace(address=posterior.density.address),
        compiled_expand_func=SimpleNamespace(address=copying_address()),
        initial_point_func=partial(posterior.starting_point, coordinates),
        # The records hold only addresses, so this keeps their memory alive while a chain runs.
        shared_data={"workspace": workspace},
        user_data=workspace.records,
        n_expanded=size,
        shape_info=(["position"], [slice(0, size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=size,
        _shapes={"position": (size,)},
        _coords={},
    )

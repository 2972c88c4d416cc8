"""Run nutpie's NUTS on the compiled density, with no Python in the loop."""

import time
import warnings
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gazebias.analysis.modelling.compiler.density import copying_address
from gazebias.analysis.modelling.fitting.draws import Draws
from gazebias.analysis.modelling.fitting.posterior import Posterior, Tables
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


class Plan(NamedTuple):
    """`tune` and `draws` count iterations in each chain."""

    chains: int
    tune: int
    draws: int
    target_accept: float
    maxdepth: int = FULL_DEPTH


def sample(posterior: Posterior, tables: Tables, plan: Plan, seed: int) -> Draws:
    """Each chain is a sampler of its own, as each needs its own scratch memory."""
    with ExitStack() as on_interrupt:
        samplers = []
        for chain in range(plan.chains):
            # The blocking call would answer Ctrl+C by returning half a trace.
            sampler = nutpie.sample(
                _nutpie_model(posterior, tables),
                **plan._replace(chains=1)._asdict(),
                seed=derive_seed(seed, chain),
                progress_bar=False,
                return_raw_trace=True,
                blocking=False,
            )
            on_interrupt.callback(sampler.cancel)
            samplers.append(sampler)
        traces = [sampler.wait().get_arrow_trace() for sampler in samplers]
        on_interrupt.pop_all()
    positions = np.array([_column(draws, "position", plan).flatten() for [draws], _ in traces])
    diverging = np.array([_column(facts, "diverging", plan).to_pylist() for _, [facts] in traces])
    return posterior.draws_at(tables, positions.reshape(plan.chains, plan.draws, -1), diverging)


def _column(chain: Any, name: str, plan: Plan) -> Any:
    return pa.array(chain.column(name))[plan.tune :]


def _nutpie_model(posterior: Posterior, tables: Tables) -> Any:
    """nutpie's class for C callbacks is named after PyMC, but needs nothing from it."""
    size, workspace = posterior.density.size, posterior.workspace(tables)
    return CompiledPyMCModel(
        dims={},
        compiled_logp_func=SimpleNamespace(address=posterior.density.address),
        compiled_expand_func=SimpleNamespace(address=copying_address()),
        initial_point_func=partial(posterior.starting_point, tables),
        # The records hold only addresses, so this keeps their memory alive while a chain runs.
        shared_data={"workspace": workspace},
        user_data=workspace[0],
        n_expanded=size,
        shape_info=(["position"], [slice(0, size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=size,
        _shapes={"position": (size,)},
        _coords={},
    )

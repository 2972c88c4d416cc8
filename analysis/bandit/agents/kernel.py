"""The compiled loop in which all agents play the same experiments, one agent to a lane."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit
from numpy.typing import NDArray

from gazebias.analysis.bandit.agents.strategies import AGENT, STRATEGIES
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.simulation.play import by_fact
from gazebias.analysis.modelling.compiler.batches import aligned_zeros
from gazebias.analysis.modelling.compiler.machine_code import address_of
from gazebias.analysis.modelling.compiler.program import MOST_LANES as LANES
from gazebias.analysis.modelling.compiler.vectors import ADDRESS, FLOAT, INT32, INT64, Vectors
from gazebias.analysis.modelling.language.expression import placeholder, where
from gazebias.analysis.modelling.language.tracing import SIDES, State, fact
from gazebias.sessions.bandit.schedule import walk_rates

# Agents are padded to a multiple of this: the first vector, and a loop over at least one more.
AGENT_MULTIPLE = 2 * LANES
BYTE = ir.IntType(8)
# The first agents' rewards are kept trial by trial.
TRACED = len(STRATEGIES)

compiled_walk = njit(cache=True, nogil=True, error_model="numpy")(walk_rates)


class Experiments(NamedTuple):
    """`arms` and `rewards` are (experiment, trial, side), and `thresholds` (experiment, trial).

    An agent goes left when its left value exceeds its right by more than the threshold.
    """

    arms: NDArray[np.int8]
    rewards: NDArray[np.bool_]
    thresholds: NDArray[np.float32]
    late_from: int


class Agents(NamedTuple):
    """`rates` is (rewarded, chosen, agent). The STRATEGIES come first."""

    rates: NDArray[np.float32]
    initial_value: float


def play(experiments: Experiments, agents: Agents) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Late rewards as (experiment, agent), and all rewards as (traced agent, experiment, trial)."""
    (count, trials), agent_count = experiments.thresholds.shape, agents.rates.shape[2]
    values = aligned_zeros(int(experiments.arms.max()) + 1, agent_count)
    late, traced = aligned_zeros(count, agent_count), np.empty((count, trials, TRACED), np.int8)
    arrays = [*map(np.ascontiguousarray, experiments[:3]), agents.rates, values, late, traced]
    sizes = count, trials, experiments.late_from, agent_count // LANES, values.size // LANES
    _compiled()(*(array.ctypes.data for array in arrays), *sizes, agents.initial_value)
    return late, np.ascontiguousarray(np.moveaxis(traced, -1, 0))


@functools.cache
def _compiled() -> Callable[..., None]:
    def module() -> ir.Module:
        kind = ir.FunctionType(ir.VoidType(), [*[ADDRESS] * 7, *[INT64] * 5, FLOAT])
        function = ir.Function(ir.Module(), kind, "agents")
        _write(Vectors(function, LANES), *function.args)
        return function.module

    signature = ctypes.CFUNCTYPE(
        None, *[ctypes.c_void_p] * 7, *[ctypes.c_int64] * 5, ctypes.c_float
    )
    return signature(
        address_of("agents", AGENT.content + Path(__file__).read_text("utf-8"), module)
    )


def _write(code: Vectors, *arguments: Any) -> None:
    """Within a trial all agents share arms and outcomes, so a symbol's values are whole rows."""
    arms, rewards, thresholds, rates, values, late, traced, *sizes = arguments
    count, trials, late_from, vectors, value_rows, initial_value = sizes
    went_left = AGENT.step.logit > fact("threshold")
    feedback = by_fact({"chosen": (went_left, 1 - went_left), "seen": (1, 1)})
    step = AGENT.step.substituted({fact(name): value for name, value in feedback.items()})
    states = [State("symbol", "value", side) for side in (0, 1)]
    earned, total = (
        where(went_left, fact("left_reward"), fact("right_reward")),
        placeholder("total"),
    )
    results = [earned, total + fact("is_late") * earned, *(step.updates[state] for state in states)]

    with code.loop(count) as experiment:
        with code.loop(value_rows) as row:
            code.store(code.repeated(initial_value), code.at(values, row.index))
        with code.loop(trials) as trial:
            now = code.add(code.mul(experiment.index, trials), trial.index)
            symbols, paid = (
                [code.load(code.at(pairs, (now, 2), side, kind=BYTE)) for side in (0, 1)]
                for pairs in (arms, rewards)
            )
            facts = {
                f"{side}_reward": code.uitofp(own, FLOAT)
                for side, own in zip(SIDES, paid, strict=True)
            }
            facts["threshold"] = code.load(code.at(thresholds, now, kind=FLOAT))
            facts["is_late"] = code.uitofp(code.icmp_signed(">=", trial.index, late_from), FLOAT)
            shared = {fact(name): code.repeated(value) for name, value in facts.items()}
            rows = [code.at(values, (code.zext(symbol, INT64), vectors)) for symbol in symbols]

            def play_vector(index: Any) -> Any:
                places = {total: code.at(late, (experiment.index, vectors), index)}
                places |= {s.old: code.at(row, index) for s, row in zip(states, rows, strict=True)}
                changed = list(places.values())
                for name, (chosen, rewarded) in CELLS.items():
                    places[placeholder("parameter", name)] = code.at(
                        rates, (2 * rewarded + chosen, vectors), index
                    )
                known = shared | {node: code.load(place) for node, place in places.items()}
                own, *new = code.compute(results, known, known.__getitem__)
                for value, place in zip(new, changed, strict=True):
                    code.store(value, place)
                return own

            first = play_vector(INT64(0))
            for lane in range(TRACED):
                reward = code.fptoui(code.extract_element(first, INT32(lane)), BYTE)
                code.store(reward, code.at(traced, (now, TRACED), lane, kind=BYTE))
            with code.loop(code.sub(vectors, INT64(1))) as vector:
                play_vector(code.add(vector.index, INT64(1)))
    code.ret_void()

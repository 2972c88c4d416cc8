"""Which learning rates the agents play: three strategies, and three grids of rate pairs."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.bandit.models.paper import update
from gazebias.analysis.modelling.language.expression import Value, where
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.sessions.errors import GazebiasError

STRATEGIES = ("observed", "highest", "average")
# Each grid's two rates, and which of the CELLS take the first.
GRIDS = {
    "confirmation": (("confirming", "disconfirming"), (True, False, False, True)),
    "reward": (("rewarded", "unrewarded"), (True, False, True, False)),
    "choice": (("chosen", "unchosen"), (True, True, False, False)),
}
GRID_STEPS = 10


@dataclass(frozen=True)
class Population:
    """The learners whom the agents imitate. `rates` has a learning rate for each of the CELLS."""

    rates: Mapping[str, float]
    average_rate: float
    tau: float
    initial_value: float = 0.0
    source: str = "a fitted study"


PAPER = Population(
    dict(zip(CELLS, (0.14, 0.05, 0.05, 0.16), strict=True)), 0.11, 8.07, 0.0, "the paper"
)


def choose(_p: Any, left: Any, right: Any) -> Value:
    """Before the inverse temperature, which the simulation applies to its noise instead."""
    return left.value - right.value


def learn(p: Any, left: Any, right: Any) -> None:
    for arm in (left, right):
        if_chosen = where(arm.reward, p.chosen_rewarded, p.chosen_unrewarded)
        otherwise = where(arm.reward, p.unchosen_rewarded, p.unchosen_unrewarded)
        update(arm, where(arm.chosen, if_chosen, otherwise))


# Its rates are given, never fitted.
AGENT = Model(
    "agent", choose, learn, state={"value": 0}, parameters=dict.fromkeys(CELLS, Parameter(0, 0))
)


def fitted_population(path: Path) -> Population:
    """The learners of an analysis, from its folder or its results.json."""
    file = path / "results.json" if path.is_dir() else path
    remedy = "Give the --out folder of gazebias analyze, in which m6 (m5 without gaze) was fitted."
    try:
        results = json.loads(file.read_bytes())["bandit"]
        rates = {cell: float(results["learning_rates"][cell]) for cell in CELLS}
        model = results["models"][results["learning_rates_model"]]
        population = Population(
            rates,
            sum(rates[cell] * results["outcome_shares"][cell] for cell in CELLS),
            math.exp(model["mean"]["log_tau"]),
            float(results["initial_value"]),
        )
    except OSError as error:
        raise GazebiasError(f"Cannot read {file}: {error.strerror}. {remedy}") from error
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise GazebiasError(f"{file} holds no fitted learning rates. {remedy}") from error
    shares = (*rates.values(), population.average_rate, population.initial_value)
    if not all(0 <= share <= 1 for share in shares) or not 0 < population.tau < math.inf:
        raise GazebiasError(f"{file} has a learning rate or value that is out of range. {remedy}")
    return population


def strategy_rates(population: Population) -> pd.DataFrame:
    """A row for each of the STRATEGIES, with its rate in each of the CELLS."""
    observed = [population.rates[cell] for cell in CELLS]
    rates = [observed, [max(observed)] * len(CELLS), [population.average_rate] * len(CELLS)]
    return pd.DataFrame(rates, pd.Index(STRATEGIES, name="strategy"), list(CELLS)).reset_index()


def grid_rates(population: Population) -> pd.DataFrame:
    """A row for each cell of the GRIDS. They reach 0.5, or 1 if an observed rate is higher."""
    top = 0.5 if max(population.rates.values()) <= 0.5 else 1.0
    steps = np.linspace(0, top, GRID_STEPS + 1).round(6)
    rows = [
        (grid, first, second, *np.where(takes_first, first, second))
        for grid, (_, takes_first) in GRIDS.items()
        for first, second in product(steps, steps)
    ]
    return pd.DataFrame(rows, columns=["grid", "first_rate", "second_rate", *CELLS])

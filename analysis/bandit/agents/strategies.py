"""Choose the learning rates with which the artificial agents play the bandit task.

An agent has a rate for each of the CELLS, the four kinds of outcome: chosen and rewarded, chosen
and unrewarded, unchosen and rewarded, unchosen and unrewarded. As in the paper (Tarantola et al.,
2021) there are three STRATEGIES: people's observed rates, the highest of those throughout, and
their average throughout. Three GRIDS then try every pair of rates for one way of splitting the
outcomes in two.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazebias.analysis.bandit.models import CELLS
from gazebias.sessions.errors import GazebiasError


class RateGrid(NamedTuple):
    """A split of outcomes into two named kinds. `takes_first` has a truth value for each cell."""

    first: str
    second: str
    takes_first: tuple[bool, bool, bool, bool]


STRATEGIES = ("observed", "highest", "average")
GRIDS = {
    "confirmation": RateGrid("confirming", "disconfirming", (True, False, False, True)),
    "reward": RateGrid("rewarded", "unrewarded", (True, False, True, False)),
    "choice": RateGrid("chosen", "unchosen", (True, True, False, False)),
}
GRID_STEPS = 10


@dataclass(frozen=True)
class ImitatedPeople:
    """The people whom the agents imitate.

    `rates` has their learning rate for each of the CELLS, and `average_rate` is its mean over the
    outcomes that they met. `tau` is their inverse temperature. `source` names them in the report.
    """

    rates: Mapping[str, float]
    average_rate: float
    tau: float
    initial_value: float = 0.0
    source: str = "a fitted study"


PAPER = ImitatedPeople(
    rates=dict(zip(CELLS, (0.14, 0.05, 0.05, 0.16), strict=True)),
    average_rate=0.11,
    tau=8.07,
    source="the paper",
)


def fitted_population(path: Path) -> ImitatedPeople:
    """Read the people of an analysis, from its folder or its results.json."""
    file = path / "results.json" if path.is_dir() else path
    remedy = "Give the --out folder of gazebias analyze, in which m6 (m5 without gaze) was fitted."
    try:
        results = json.loads(file.read_bytes())["bandit"]
        rates = {cell: float(results["learning_rates"][cell]) for cell in CELLS}
        model = results["models"][results["learning_rates_model"]]
        population = ImitatedPeople(
            rates=rates,
            average_rate=sum(rates[cell] * results["outcome_shares"][cell] for cell in CELLS),
            tau=math.exp(model["mean"]["log_tau"]),
            initial_value=float(results["initial_value"]),
        )
    except OSError as error:
        raise GazebiasError(f"Cannot read {file}: {error.strerror}. {remedy}") from error
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise GazebiasError(f"{file} holds no fitted learning rates. {remedy}") from error
    shares = (*rates.values(), population.average_rate, population.initial_value)
    if not all(0 <= share <= 1 for share in shares) or not 0 < population.tau < math.inf:
        raise GazebiasError(f"{file} has a learning rate or value that is out of range. {remedy}")
    return population


def strategy_rates(population: ImitatedPeople) -> pd.DataFrame:
    """Give a row for each of the STRATEGIES, with its rate in each of the CELLS."""
    observed = [population.rates[cell] for cell in CELLS]
    rates = [observed, [max(observed)] * len(CELLS), [population.average_rate] * len(CELLS)]
    return pd.DataFrame(rates, pd.Index(STRATEGIES, name="strategy"), list(CELLS)).reset_index()


def grid_rates(population: ImitatedPeople) -> pd.DataFrame:
    """Give a row for each pair of rates in the GRIDS, up to 0.5, or 1 if people's are higher."""
    top = 0.5 if max(population.rates.values()) <= 0.5 else 1.0
    steps = np.linspace(0, top, GRID_STEPS + 1).round(6)
    rows = [
        (name, first, second, *np.where(grid.takes_first, first, second))
        for name, grid in GRIDS.items()
        for first, second in product(steps, steps)
    ]
    return pd.DataFrame(rows, columns=["grid", "first_rate", "second_rate", *CELLS])

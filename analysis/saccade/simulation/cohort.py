"""Trial tables from simulated observers, without the screen or the eye."""

from collections.abc import Callable, Collection, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, PATCHES, SKIPPED
from gazebias.analysis.saccade.simulation.observer import Observer, ObserverParameters
from gazebias.analysis.saccade.simulation.population import draw_observer, shifted_observer
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.settings.saccade_analysis import SaccadeCohort

MakeObserver = Callable[[ObserverParameters, float, np.random.Generator], Observer]
WITHIN_PEOPLE = ("condition", "visit")


def play_trials(
    observer: Observer, trials: int, match_probability: float, rng: np.random.Generator
) -> pd.DataFrame:
    """One person's completed trials, with no `participant` column."""
    category = rng.choice([-1, 1], trials)
    matches = rng.random((len(PATCHES), trials)) < match_probability
    patches = iter(np.where(matches, category, -category))
    shown = {FOVEATED[0]: next(patches)}
    observer.start_trial(shown[FOVEATED[0]])
    for foveated, skipped in zip(FOVEATED[1:], SKIPPED, strict=True):
        pair = next(patches), next(patches)
        chosen = observer.choose(*pair)
        observer.foveate()
        shown[foveated], shown[skipped] = np.choose(chosen, pair), np.choose(1 - chosen, pair)
    shown |= dict(zip(LAST_PAIR, patches, strict=True))
    choice = observer.answer(*(shown[name] for name in LAST_PAIR))
    head = {"visit": 1, "trial": np.arange(1, trials + 1), "practice": 0, "aborted": 0}
    return pd.DataFrame(head | {"category": category, "choice": choice} | shown)


def simulate_person(
    parameters: ObserverParameters, trials: int, match_probability: float, rng: np.random.Generator
) -> pd.DataFrame:
    return play_trials(Observer(parameters, match_probability, rng), trials, match_probability, rng)


def simulate_cohort(
    cohort: SaccadeCohort,
    participants: int,
    trials: int,
    match_probability: float | Mapping[str, float],
    rng: np.random.Generator,
    make_observer: MakeObserver = Observer,
    *,
    within: Collection[str] = WITHIN_PEOPLE,
) -> pd.DataFrame:
    """With a column for each that the cohort's shifts name. A match rate may be by condition.

    A person's trials are spread evenly over the levels of the columns `within` people. The other
    columns' levels are dealt to people in turn, and a score is standard normal.
    """
    people = []
    for number in range(participants):
        usual = draw_observer(cohort, rng)
        seed = int(rng.integers(2**48)) if cohort.shifts else 0
        situations = _situations(cohort, number, within, rng)
        parts = np.array_split(np.arange(1, trials + 1), len(situations))
        for situation, numbers in zip(situations, parts, strict=True):
            chance = match_probability
            if isinstance(chance, Mapping):
                chance = chance[situation["condition"]]
            observer = make_observer(shifted_observer(usual, cohort, situation, seed), chance, rng)
            facts = {"participant": f"{number + 1:03d}", "match_probability": chance}
            played = play_trials(observer, len(numbers), chance, rng)
            people.append(played.assign(trial=numbers, **facts | situation))
    return pd.concat(people, ignore_index=True)


def planned_trials(task: SaccadeSettings) -> int:
    """The completed trials of a person who finishes every visit."""
    return task.visits * task.blocks * task.trials_per_block


def _situations(
    cohort: SaccadeCohort, person: int, within: Collection[str], rng: np.random.Generator
) -> list[dict[str, Any]]:
    values: dict[str, list[Any]] = {}
    for column, shifts in cohort.shifts.items():
        levels = list(shifts)
        if PER_SD in shifts:
            values[column] = [rng.standard_normal()]
        elif column in within:
            values[column] = levels
        else:
            person, place = divmod(person, len(levels))
            values[column] = [levels[place]]
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]

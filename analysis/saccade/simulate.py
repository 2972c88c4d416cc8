"""Trial tables from simulated observers, without the screen or the eye."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, PATCHES, SKIPPED
from gazebias.analysis.saccade.observer import Observer, ObserverParameters, draw_observer
from gazebias.sessions.settings.saccade import SaccadeSettings
from gazebias.sessions.settings.saccade_analysis import SaccadeCohort

MakeObserver = Callable[[ObserverParameters, float, np.random.Generator], Observer]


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
    match_probability: float,
    rng: np.random.Generator,
    make_observer: MakeObserver = Observer,
) -> pd.DataFrame:
    people = []
    for number in range(1, participants + 1):
        observer = make_observer(draw_observer(cohort, rng), match_probability, rng)
        person = play_trials(observer, trials, match_probability, rng)
        people.append(person.assign(participant=f"{number:03d}"))
    return pd.concat(people, ignore_index=True)


def planned_trials(task: SaccadeSettings) -> int:
    """The completed trials of a person who finishes every visit."""
    return task.visits * task.blocks * task.trials_per_block

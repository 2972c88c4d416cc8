"""Make trial tables from simulated observers, without a screen, an eye or a clock.

This is the quick way to data whose truth is known, for power, recovery and tests. `gazebias
simulate` instead plays whole sessions. The observer is in observer.py, people's parameters come
from population.py, and the table's columns are explained in columns.py.
"""

from collections.abc import Callable, Collection, Mapping
from itertools import product

import numpy as np
import pandas as pd

from gazebias.analysis.contrasts.factors import Level
from gazebias.analysis.contrasts.shifts import shifted_levels
from gazebias.analysis.saccade.columns import FOVEATED, LAST_PAIR, PATCHES, SKIPPED
from gazebias.analysis.saccade.simulation.observer import Observer, ObserverParameters
from gazebias.analysis.saccade.simulation.population import draw_observer, shifted_observer
from gazebias.sessions.saccade.analysis_settings import SaccadeCohort
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.settings.base import PER_SD

# Makes a player from its parameters, the match probability and a source of randomness.
MakeObserver = Callable[[ObserverParameters, float, np.random.Generator], Observer]
# By default, everyone meets every level of these columns, and one level of any other.
WITHIN_PEOPLE = ("condition", "visit")


def play_trials(
    observer: Observer, trials: int, match_probability: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Let an observer play so many trials at once, and tabulate them without `participant`."""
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
    bookkeeping = {"visit": 1, "trial": np.arange(1, trials + 1), "practice": 0, "aborted": 0}
    return pd.DataFrame(bookkeeping | {"category": category, "choice": choice} | shown)


def simulate_person(
    parameters: ObserverParameters, trials: int, match_probability: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Tabulate the trials of the paper's observer with these parameters."""
    return play_trials(Observer(parameters, match_probability, rng), trials, match_probability, rng)


def simulate_cohort(
    cohort: SaccadeCohort,
    participants: int,
    trials: int,
    match_probability: float | Mapping[str, float],
    rng: np.random.Generator,
    make_observer:
    # Makes a player from its parameters, the match probability and a source of randomness.
    MakeObserver = Observer,
    *,
    within: Collection[str] = WITHIN_PEOPLE,
) -> pd.DataFrame:
    """Tabulate a study of so many participants, each of whom completes so many trials in all.

    The table has each column that the cohort's shifts name. `match_probability` may be given by
    condition, and `make_observer` may put a look-alike in the place of the paper's observer.

    A person's trials are spread evenly over the levels of the columns `within` people. The other
    columns' levels are dealt to people in turn, and a score is standard normal.
    """
    tables = []
    for person in range(participants):
        usual = draw_observer(cohort, rng)
        persons_seed = int(rng.integers(2**48)) if cohort.shifts else 0
        situations = _situations(cohort, person, within, rng)
        parts = np.array_split(np.arange(1, trials + 1), len(situations))
        for situation, trial_numbers in zip(situations, parts, strict=True):
            if isinstance(match_probability, Mapping):
                probability = match_probability[str(situation["condition"])]
            else:
                probability = match_probability
            parameters = shifted_observer(usual, cohort, situation, persons_seed)
            observer = make_observer(parameters, probability, rng)
            played = play_trials(observer, len(trial_numbers), probability, rng)
            labels = {"participant": f"{person + 1:03d}", "match_probability": probability}
            tables.append(played.assign(trial=trial_numbers, **(labels | situation)))
    return pd.concat(tables, ignore_index=True)


def planned_trials(task: SaccadeSettings) -> int:
    """Count the completed trials of a person who finishes every visit."""
    return task.visits * task.blocks * task.trials_per_block


def _situations(
    cohort: SaccadeCohort, person: int, within: Collection[str], rng: np.random.Generator
) -> list[dict[str, Level]]:
    """List the combinations of the design's columns that the person of this number plays under."""
    values: dict[str, list[Level]] = {}
    # Reading the number digit by digit deals out every combination of levels in turn.
    remaining_digits = person
    for column, named_levels in shifted_levels(cohort.shifts).items():
        levels: list[Level] = list(named_levels)
        if PER_SD in named_levels:
            values[column] = [rng.standard_normal()]
        elif column in within:
            values[column] = levels
        else:
            remaining_digits, place = divmod(remaining_digits, len(levels))
            values[column] = [levels[place]]
    return [dict(zip(values, levels, strict=True)) for levels in product(*values.values())]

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
from gazebias.analysis.saccade.columns import TrialDesign
from gazebias.analysis.saccade.simulation.observer import Observer, ObserverParameters
from gazebias.analysis.saccade.simulation.population import draw_observer, shifted_observer
from gazebias.sessions.saccade.analysis_settings import SaccadeCohort
from gazebias.sessions.saccade.columns import (
    LAST_PAIR,
    foveated_columns,
    patch_columns,
    skipped_columns,
)
from gazebias.sessions.saccade.settings import SaccadeSettings
from gazebias.sessions.settings.base import PER_SD

# Makes a player from its parameters, the match probability and a source of randomness.
MakeObserver = Callable[[ObserverParameters, float, np.random.Generator], Observer]
# A trial's design. A number alone is a match probability, with all else as in the paper.
Design = TrialDesign | float
# The design of a study's trials, or that of each of its conditions.
Designs = Design | Mapping[str, Design]
# By default, everyone meets every level of these columns, and one level of any other.
WITHIN_PEOPLE = ("condition", "visit")


def play_trials(
    observer: Observer, trials: int, design: Design, rng: np.random.Generator
) -> pd.DataFrame:
    """Let an observer play so many trials at once, and tabulate them without `participant`."""
    design = _in_full(design)
    first, *later = foveated_columns(design.saccades)
    category = rng.choice([-1, 1], trials)
    matches = rng.random((len(patch_columns(design.saccades)), trials)) < design.match_probability
    patches = iter(np.where(matches, category, -category))
    shown = {first: next(patches)}
    optional: dict[str, np.ndarray | float] = {"match_probability": design.match_probability}
    if design.is_cued:
        cue = np.where(rng.random(trials) < design.prior_validity, category, -category)
        optional |= {"prior": cue, "prior_validity": design.prior_validity}
        observer.start_trial(shown[first], cue, design.prior_validity)
    else:
        observer.start_trial(shown[first])
    for foveated, skipped in zip(later, skipped_columns(design.saccades), strict=True):
        pair = next(patches), next(patches)
        chosen = observer.choose(*pair)
        observer.foveate()
        shown[foveated], shown[skipped] = np.choose(chosen, pair), np.choose(1 - chosen, pair)
    shown |= dict(zip(LAST_PAIR, patches, strict=True))
    choice = observer.answer(*(shown[name] for name in LAST_PAIR))
    if design.confidence_levels:
        optional["confidence"] = observer.confidence(design.confidence_levels)
    bookkeeping = {"visit": 1, "trial": np.arange(1, trials + 1), "practice": 0, "aborted": 0}
    return pd.DataFrame(bookkeeping | {"category": category, "choice": choice} | shown | optional)


def simulate_person(
    parameters: ObserverParameters, trials: int, design: Design, rng: np.random.Generator
) -> pd.DataFrame:
    """Tabulate the trials of the paper's observer with these parameters."""
    observer = Observer(parameters, _in_full(design).match_probability, rng)
    return play_trials(observer, trials, design, rng)


def simulate_cohort(
    cohort: SaccadeCohort,
    participants: int,
    trials: int,
    designs: Designs,
    rng: np.random.Generator,
    make_observer: MakeObserver = Observer,
    *,
    within: Collection[str] = WITHIN_PEOPLE,
) -> pd.DataFrame:
    """Tabulate a study of so many participants, each of whom completes so many trials in all.

    The table has each column that the cohort's shifts name, which must include `condition` if
    `designs` are by condition. `make_observer` may put a look-alike in the place of the paper's
    observer. Its trials are independent, so it does not matter whether conditions come in blocks.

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
            condition = str(situation["condition"]) if isinstance(designs, Mapping) else ""
            design = by_condition(designs)[condition]
            parameters = shifted_observer(usual, cohort, situation, persons_seed)
            observer = make_observer(parameters, design.match_probability, rng)
            played = play_trials(observer, len(trial_numbers), design, rng)
            labels = {"participant": f"{person + 1:03d}"}
            tables.append(played.assign(trial=trial_numbers, **(labels | situation)))
    return pd.concat(tables, ignore_index=True)


def planned_trials(task: SaccadeSettings) -> int:
    """Count the completed trials of a person who finishes every visit."""
    return task.visits * task.blocks * task.trials_per_block


def within_people(task: SaccadeSettings) -> list[str]:
    """Name the columns of which everyone in this study meets every level."""
    return ["visit"] if task.conditions_by == "participant" else list(WITHIN_PEOPLE)


def designs_of(task: SaccadeSettings) -> TrialDesign | dict[str, TrialDesign]:
    """Give the one design of a study's trials, or that of each condition if they differ."""
    designs = {str(name): TrialDesign.of(variant) for name, variant in task.variants().items()}
    return designs if len(set(designs.values())) > 1 else next(iter(designs.values()))


def by_condition(designs: Designs) -> Mapping[str, TrialDesign]:
    """Give each condition's design. A study's only one stands under ""."""
    named = designs if isinstance(designs, Mapping) else {"": designs}
    return {condition: _in_full(design) for condition, design in named.items()}


def _in_full(design: Design) -> TrialDesign:
    return design if isinstance(design, TrialDesign) else TrialDesign(design)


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

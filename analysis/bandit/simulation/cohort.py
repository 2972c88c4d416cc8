"""A synthetic cohort's trial table, without the task's display and gaze samples."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.language.tracing import SIDES
from gazebias.analysis.bandit.simulation.looks import draw_dwells
from gazebias.analysis.bandit.simulation.play import play
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.sessions.design.bandit_schedule import main_schedules
from gazebias.sessions.settings.bandit_analysis import PER_SD
from gazebias.sessions.settings.study import Study


def simulate_cohort(
    population: Population, study: Study, participants: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A checked trial table, and a row for each person with their true parameters."""
    return play_plans(population, planned_trials(study, participants, rng), rng)


def planned_trials(study: Study, participants: int, rng: np.random.Generator) -> pd.DataFrame:
    """The main trials that these people would meet, as `play_plans` takes them."""
    task = study.bandit
    arms, rates, rewards = (each.reshape(-1, 2) for each in main_schedules(task, participants, rng))
    names = [f"sim{n + 1:0{max(3, len(str(participants)))}}" for n in range(participants)]
    paired = {
        "": np.array([*map(chr, range(65, 91))])[arms.astype(int)],
        "_reward": rewards * 1.0,
        "_p": rates,
    }
    return pd.DataFrame(
        {
            "participant": np.repeat(names, task.main_trials),
            "visit": 1,
            "trial": np.tile(np.arange(1, task.main_trials + 1), participants),
            **{
                side + end: both[:, i]
                for end, both in paired.items()
                for i, side in enumerate(SIDES)
            },
            "forced": 0,
            "choice": "left",
            "feedback": "complete",
        }
    )


def play_plans(
    population: Population, plans: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`plans` is a trial table with both outcomes, a `choice` that counts where it is forced, and
    `feedback`: complete, partial or none."""
    choices = population.situations(arrange(_with_peoples_columns(plans, population, rng)))
    table, rows = choices.table, choices.rows
    feedback = table["feedback"].to_numpy()[rows]
    shown = np.stack([feedback != "none", feedback == "complete"], axis=1)[..., None]

    def looks(trial: int, rewards: NDArray) -> tuple[NDArray, NDArray]:
        return draw_dwells(rng, rewards), shown[trial]

    truth = population.draw(rng, len(choices.people), choices.symbol_count)
    played = play(population.step, truth, choices, rng, looks=looks)
    chosen, seen, dwell = (
        choices.by_row(played[name][..., 0]) for name in ("chosen", "seen", "dwell")
    )
    trials = table.drop(columns="feedback").assign(
        choice=np.where(chosen[:, 0], *SIDES), practice=0, aborted=0
    )
    for index, side in enumerate(SIDES):
        trials[f"{side}_reward"] = trials[f"{side}_reward"].where(seen[:, index] > 0)
        trials[f"{side}_dwell"] = dwell[:, index].astype(float).round(6)
    own = {name: values[:, 0] for name, values in truth.items() if values.ndim == 2}
    return trials, pd.DataFrame(own, choices.people).reset_index()


def _with_peoples_columns(
    plans: pd.DataFrame, population: Population, rng: np.random.Generator
) -> pd.DataFrame:
    """A shifted column that the task does not set is about people: a score, or groups in turn."""
    person, people = pd.factorize(plans["participant"])
    for column, levels in population.cohort.shifts.items():
        if column not in plans:
            is_score = PER_SD in levels
            values = rng.normal(size=len(people)) if is_score else np.resize([*levels], len(people))
            plans = plans.assign(**{column: values[person]})
    return plans

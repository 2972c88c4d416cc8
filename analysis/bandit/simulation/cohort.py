"""A synthetic cohort's trial table, without the task's display and gaze samples."""

from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.simulation.play import play
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.simulation.viewing import draw_viewing
from gazebias.analysis.modelling.language.tracing import SIDES
from gazebias.sessions.bandit.analysis_settings import PER_SD
from gazebias.sessions.bandit.plans import Trials, main_trials, symbols_of_visit
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.design.allocation import block_conditions, cell_for_place
from gazebias.sessions.settings.study import Study

# The share of the feedback period for which each outcome shows, where that is set.
TIMED_SHARES = ["chosen_timed_share", "unchosen_timed_share"]


def simulate_cohort(
    population: Population, study: Study, participants: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A checked trial table, and a row for each person with their true parameters."""
    return play_plans(population, planned_trials(study, participants, rng), rng)


def planned_trials(study: Study, participants: int, rng: np.random.Generator) -> pd.DataFrame:
    """The main trials that these people would meet at all visits, as `play_plans` takes them.

    They join the study's groups in turn, and take the places of its allocation.
    """
    task, groups = study.bandit, study.groups or (None,)
    study = study.model_copy(update={"tasks": (*study.tasks, "bandit")})
    turns = (divmod(number, len(groups)) for number in range(participants))
    cells = [cell_for_place(study, place, groups[group]) for place, group in turns]
    names = np.array([f"sim{n + 1:0{max(3, len(str(participants)))}}" for n in range(participants)])
    alike = defaultdict(list)
    for number, cell in enumerate(cells):
        for visit in range(1, task.visits + 1):
            order = cell.conditions.get("bandit", ())
            alike[visit, block_conditions(task, order, visit)].append(number)
    parts = []
    for (visit, conditions), people in alike.items():
        symbols = np.array([symbols_of_visit(task, cells[n], visit, study.seed) for n in people])
        part = _table(task, main_trials(task, conditions, len(people), rng), symbols)
        part.insert(0, "visit", visit)
        part.insert(0, "participant", names[people].repeat(task.main_trials))
        parts.append(
            part.assign(group=np.repeat([cells[n].group for n in people], task.main_trials))
        )
    plans = pd.concat(parts).sort_values(["participant", "visit"], kind="stable", ignore_index=True)
    return plans.dropna(axis="columns", how="all")


def _table(task: BanditSettings, trials: Trials, symbols: NDArray) -> pd.DataFrame:
    """From people whose trials have the same conditions, and each one's symbols."""
    count, length = trials.block.shape
    settings = task.variants()
    in_force = [settings[name] for name in trials.condition[0]]
    outcomes = np.array([own.outcomes for own in in_force], float)
    feedback_ms = np.array([own.feedback_ms for own in in_force], float)
    paired = {
        "": symbols[np.arange(count)[:, None, None], trials.arms],
        "_reward": np.where(trials.rewards, outcomes[:, 1:], outcomes[:, :1]),
        "_p": trials.reward_rates,
    }
    columns = {
        "block": trials.block,
        "trial": np.arange(1, length + 1),
        **{
            side + end: both[..., i] for end, both in paired.items() for i, side in enumerate(SIDES)
        },
        "forced": trials.forced.astype(bool) * 1,
        "choice": np.where(trials.forced == "right", "right", "left"),
        "condition": trials.condition,
        "feedback_ms": feedback_ms,
        "feedback": trials.feedback,
        "reveal": [own.reveal for own in in_force],
        **{name: trials.reveal_ms[..., i] / feedback_ms for i, name in enumerate(TIMED_SHARES)},
    }
    return pd.DataFrame(
        {n: np.broadcast_to(v, (count, length)).ravel() for n, v in columns.items()}
    )


def play_plans(
    population: Population, plans: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`plans` is a trial table with both outcomes, a `choice` that counts where it is forced, and
    `feedback`: complete, partial or none. It may have `reveal` and TIMED_SHARES."""
    choices = population.situations(arrange(_with_peoples_columns(plans, population, rng)))
    table, rows = choices.table, choices.rows
    rules = table.reindex(columns=["feedback", "reveal", *TIMED_SHARES])
    feedback, reveal = (rules[name].to_numpy()[rows][..., None] for name in ("feedback", "reveal"))
    timed_shares = rules[TIMED_SHARES].to_numpy(float)[rows].mT[..., None]

    def looks(trial: int, rewards: NDArray) -> tuple[NDArray, NDArray]:
        return draw_viewing(rng, rewards, feedback[trial], reveal[trial], timed_shares[trial])

    truth = population.draw(rng, len(choices.people), choices.symbol_count)
    played = play(population.step, truth, choices, rng, looks=looks)
    chosen, seen, dwell = (
        choices.by_row(played[name][..., 0]) for name in ("chosen", "seen", "dwell")
    )
    trials = table.drop(columns=rules.columns, errors="ignore").assign(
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

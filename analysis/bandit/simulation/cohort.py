"""A synthetic cohort's trial table, made without the task's display or any gaze samples.

`planned_trials` draws the trials that people would meet, just as a study allocates them, and
`play_plans` lets a population of learners choose in them. This is the quick kind of simulation,
behind `gb.simulate`, power and recovery. The `simulate` command runs the real task instead.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazebias.analysis.bandit.choices import CHOICE_DWELLS, Choices, arrange
from gazebias.analysis.bandit.simulation.play import play
from gazebias.analysis.bandit.simulation.population import Population
from gazebias.analysis.bandit.simulation.viewing import draw_viewing
from gazebias.analysis.contrasts.shifts import shifted_levels
from gazebias.analysis.modelling.language.recording import SIDES
from gazebias.analysis.modelling.language.tracing import Step
from gazebias.sessions.bandit.outcomes import both_sides, chosen_first
from gazebias.sessions.bandit.plans import Trials, main_trials, symbols_of_visit
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.design.allocation import block_conditions, cell_for_place
from gazebias.sessions.settings.base import PER_SD
from gazebias.sessions.settings.intervals import mean_ms
from gazebias.sessions.settings.study import Study

# The share of the feedback period for which each outcome shows, where that is set.
TIMED_SHARES = ["chosen_timed_share", "unchosen_timed_share"]


class Simulated(NamedTuple):
    """A checked trial table, and a table with each person's true parameters."""

    trials: pd.DataFrame
    truth: pd.DataFrame


def simulate_cohort(
    population: Population, study: Study, participants: int, rng: np.random.Generator
) -> Simulated:
    """Let this many people of the population do the study's bandit task."""
    return play_plans(population, planned_trials(study, participants, rng), rng)


def planned_trials(study: Study, participants: int, rng: np.random.Generator) -> pd.DataFrame:
    """Draw the main trials that these people would meet at all visits, as `play_plans` takes them.

    They join the study's groups in turn, and take the places of its allocation.
    """
    task, groups = study.bandit, study.groups or (None,)
    study = study.model_copy(update={"tasks": (*study.tasks, "bandit")})
    turns = (divmod(person, len(groups)) for person in range(participants))
    cells = [cell_for_place(study, place, groups[group]) for place, group in turns]
    digits = max(3, len(str(participants)))
    names = np.array([f"sim{person + 1:0{digits}}" for person in range(participants)])

    # People who meet the same conditions in the same order have their trials drawn together.
    alike = defaultdict(list)
    for person, cell in enumerate(cells):
        order = cell.conditions.get("bandit", ())
        for visit in range(1, task.visits + 1):
            alike[visit, block_conditions(task, order, visit)].append(person)
    parts = []
    for (visit, conditions), people in alike.items():
        symbols = [symbols_of_visit(task, cells[person], visit, study.seed) for person in people]
        part = _table(task, main_trials(task, conditions, len(people), rng), np.array(symbols))
        part.insert(0, "visit", visit)
        part.insert(0, "participant", names[people].repeat(task.main_trials))
        part["group"] = np.repeat([cells[person].group for person in people], task.main_trials)
        parts.append(part)
    plans = pd.concat(parts).sort_values(["participant", "visit"], kind="stable", ignore_index=True)
    return plans.dropna(axis="columns", how="all")


def _table(task: BanditSettings, trials: Trials, symbols: NDArray) -> pd.DataFrame:
    """Tabulate the trials of people who share their conditions. `symbols` is (person, symbol)."""
    people, length = trials.block.shape
    settings_by_condition = task.variants()
    in_force = [settings_by_condition[condition] for condition in trials.condition[0]]
    worse, better = np.array([settings.outcomes for settings in in_force], float).T[..., None]
    # Looks are drawn as shares of the period, so a jittered one can be taken at its mean.
    feedback_ms = np.array([mean_ms(settings.feedback_ms) for settings in in_force])
    if task.schedule and "feedback_ms" in task.schedule[0].intervals_ms:
        feedback_ms[:] = [row.intervals_ms["feedback_ms"] for row in task.schedule[:length]]

    # Each column is (person, trial), or broadcasts to that.
    columns: dict[str, ArrayLike] = {"block": trials.block, "trial": np.arange(1, length + 1)}
    both_sides = {
        "": symbols[np.arange(people)[:, None, None], trials.arms],
        "_reward": np.where(trials.rewards, better, worse),
        "_p": trials.reward_rates,
    }
    for suffix, values in both_sides.items():
        columns |= {side + suffix: values[..., index] for index, side in enumerate(SIDES)}
    columns |= {
        "forced": trials.forced.astype(bool).astype(int),
        "choice": np.where(trials.forced == "right", "right", "left"),
        "condition": trials.condition,
        "feedback_ms": feedback_ms,
        "feedback": trials.feedback,
        "reveal": [settings.reveal for settings in in_force],
        "feedback_gaze": task.feedback_gaze,
    }
    for index, name in enumerate(TIMED_SHARES):
        columns[name] = trials.reveal_ms[..., index] / feedback_ms
    shape = people, length
    return pd.DataFrame(
        {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    )


def play_plans(population: Population, plans: pd.DataFrame, rng: np.random.Generator) -> Simulated:
    """Draw people from the population, and let them choose and look in these trials.

    `plans` is a trial table with both outcomes, a `choice` that counts only where it is forced, and
    `feedback`: complete, partial or none. It may have `reveal`, `feedback_gaze` and the
    `TIMED_SHARES`.
    """
    choices = population.situations(arrange(_with_peoples_columns(plans, population, rng)), rng)
    table, rows = choices.table, choices.rows
    rules = table.reindex(columns=["feedback", "reveal", "feedback_gaze", *TIMED_SHARES])
    # These are (trial, person, 1), and the shares (trial, chosen then unchosen, person, 1).
    feedback = rules["feedback"].to_numpy()[rows][..., None]
    reveal = rules["reveal"].to_numpy()[rows][..., None]
    timed_shares = rules[TIMED_SHARES].to_numpy(float)[rows].mT[..., None]
    # As in a session, people who must keep to the centre look at no outcome, and have no dwell.
    is_gaze_held = (rules["feedback_gaze"] == "centre").all()

    def looks(trial: int, rewards: NDArray) -> tuple[NDArray, NDArray]:
        dwells, shown = draw_viewing(
            rng, rewards, feedback[trial], reveal[trial], timed_shares[trial]
        )
        return np.zeros_like(dwells) if is_gaze_held else dwells, shown

    parameters = population.draw(rng, len(choices.people), choices.symbol_count)
    played = play(population.step, parameters, choices, rng, looks=looks)
    # These are (row of the table, side).
    chosen, seen, dwell = (
        choices.by_row(played[name][..., 0]) for name in ("chosen", "seen", "dwell")
    )
    trials = table.drop(columns=rules.columns, errors="ignore").assign(
        choice=np.where(chosen[:, 0], "left", "right"), practice=0, aborted=0
    )
    for index, side in enumerate(SIDES):
        trials[f"{side}_reward"] = trials[f"{side}_reward"].where(seen[:, index] > 0)
        trials[f"{side}_dwell"] = np.nan if is_gaze_held else dwell[:, index].astype(float).round(6)
    if rules["reveal"].isin(["gaze", "timed", "timed_by_choice"]).any():
        trials = trials.assign(**_reveal_columns(rules, trials))
    trials = trials.assign(**_further_columns(population.step, choices, played))
    # A parameter for each symbol has a further axis, and no place in a row for each person.
    personal = {name: values[:, 0] for name, values in parameters.items() if values.ndim == 2}
    return Simulated(trials, pd.DataFrame(personal, choices.people).reset_index())


def _reveal_columns(rules: pd.DataFrame, trials: pd.DataFrame) -> dict[str, ArrayLike]:
    """Give the columns in which a session would say when, and for how long, outcomes showed."""
    # These are (row, side). A look uncovers an outcome for just as long as it lasts.
    shares = chosen_first(rules[TIMED_SHARES].to_numpy(float), trials)
    reveal = rules[["reveal"]].to_numpy()
    shares = np.where(reveal == "gaze", both_sides(trials, "_dwell"), shares)
    is_hidden = np.isnan(both_sides(trials, "_reward")) & (reveal != "always")
    shown_ms = (np.where(is_hidden, 0, shares) * trials[["feedback_ms"]].to_numpy()).round(1)
    times = {f"{side}_shown_ms": shown_ms[:, index] for index, side in enumerate(SIDES)}
    return {"feedback": rules["feedback"], "reveal": rules["reveal"], **times}


def _further_columns(
    step: Step, choices: Choices, played: dict[str, NDArray]
) -> dict[str, NDArray]:
    """Return the columns that only some models make: times, looks during the choice, and others."""
    columns = {
        name: choices.by_row(choices.facts[name]).round(6)
        for name in CHOICE_DWELLS
        if name in choices.facts
    }
    for name, values in played.items():
        if name.startswith("column "):
            columns[name.removeprefix("column ")] = choices.by_row(values[..., 0]).astype(float)
    if "first_look" in step.columns:
        columns["first_look"] = np.where(columns["first_look"], "left", "right")
    return columns


def _with_peoples_columns(
    plans: pd.DataFrame, population: Population, rng: np.random.Generator
) -> pd.DataFrame:
    """Add each shifted column that the task does not set, which must then be about people.

    A score is drawn from a standard normal. Levels are dealt out in turn among people who are alike
    so far, so that no column follows from another.
    """
    person, people = pd.factorize(plans["participant"])
    categories = [
        column
        for column in ("group", "condition")
        if column in plans and plans.groupby(person)[column].nunique().max() == 1
    ]
    for column, levels in shifted_levels(population.cohort.shifts).items():
        if column in plans:
            continue
        if PER_SD in levels:
            values = rng.normal(size=len(people))
        else:
            first_trials = plans.drop_duplicates("participant")
            turn = np.arange(len(people))
            if categories:
                turn = first_trials.groupby(categories, dropna=False).cumcount().to_numpy()
            values = np.array(levels)[turn % len(levels)]
            categories.append(column)
        plans = plans.assign(**{column: values[person]})
    return plans

"""Draw a visit's bandit trials under the study's whole design, for a session or a simulation.

A *plan* is all that is fixed about one trial before it is played, and a visit's plans are its
*schedule*. schedule.py draws which symbols meet and what they pay. This module joins such draws
into blocks, or takes the trials from a lab's own file, and then deals out which trials are forced,
show no outcome, or show their outcomes for a set time.

An *arm* is a symbol's number among the visit's symbols. The person's allocation says which shape
stands for each arm. A seed must go on giving the same trials, so the draws may not be reordered.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.bandit.records import BanditPlan
from gazebias.sessions.bandit.schedule import (
    Schedules,
    main_schedules,
    pairs_of,
    practice_schedule,
)
from gazebias.sessions.bandit.settings import INTERVALS, BanditSettings
from gazebias.sessions.bandit.symbols import PRACTICE_SYMBOLS, main_symbols
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.intervals import draw_intervals
from gazebias.sessions.storage.records import Cell

PRACTICE_BLOCK = 0


class Trials(NamedTuple):
    """The plans of several people, as arrays. `BanditPlan` says what each field means."""

    # These three have the axes (person, trial, side), with the left side first.
    arms: NDArray[np.int8]
    reward_rates: NDArray[np.float64]  # NaN where a lab's file gives only the outcomes
    rewards: NDArray[np.bool_]
    # These four have the axes (person, trial).
    block: NDArray[np.intp]
    condition: NDArray[np.object_]
    forced: NDArray[np.object_]
    feedback: NDArray[np.object_]
    # The axes are (person, trial, chosen then other), and it is NaN unless outcomes are timed.
    reveal_ms: NDArray[np.float64]
    # The axes are (person, trial), and it is None unless outcomes are timed.
    reveals_chosen_first: NDArray[np.object_]


def draw_schedule(
    settings: BanditSettings, cell: Cell, seed: int, visit: int = 1, conditions: Sequence[str] = ()
) -> tuple[BanditPlan, ...]:
    """Draw one person's visit: the practice trials and then the main ones, numbered from 1.

    `conditions` has the condition of each main block, if the allocation gives any.
    """
    main = main_trials(settings, conditions, 1, random_stream(seed, "main"))
    practice_rng = random_stream(seed, "practice")
    practice_symbols = practice_rng.permutation(PRACTICE_SYMBOLS).tolist()
    conditions_to_come = list(dict.fromkeys(main.condition.ravel()))
    practice = _practice_trials(settings, conditions_to_come, practice_rng)
    symbols = symbols_of_visit(settings, cell, visit, seed)
    plans = (
        *_as_plans(practice, practice_symbols, first_number=1),
        *_as_plans(main, symbols, first_number=settings.practice_trials + 1),
    )
    return tuple(_with_intervals(plans, settings, seed))


def _with_intervals(
    plans: Sequence[BanditPlan], settings: BanditSettings, seed: int
) -> Iterator[BanditPlan]:
    """Give each trial the lengths that a lab's file sets, and draw those of any other range."""
    by_condition = {None: settings} | settings.variants()
    for plan in plans:
        lengths_ms = draw_intervals(by_condition[plan.condition], INTERVALS, seed, plan.trial)
        if settings.schedule and not plan.practice:
            lengths_ms |= settings.schedule[plan.trial - settings.practice_trials - 1].intervals_ms
        yield plan.model_copy(update={"intervals_ms": lengths_ms}) if lengths_ms else plan


def symbols_of_visit(settings: BanditSettings, cell: Cell, visit: int, seed: int) -> list[str]:
    """Return the name of the symbol that stands for each arm.

    The cell orders the first visit's symbols. Each later visit has new ones, in the same order.
    """
    count, names = settings.symbols_per_visit, main_symbols(settings)
    if set(cell.symbols) == set(names[:count]):
        order = [names.index(name) for name in cell.symbols]
    else:  # The design has changed since the person was enrolled.
        order = random_stream(seed, "symbols").permutation(count).tolist()
    return [names[(visit - 1) * count + place] for place in order]


def main_trials(
    settings: BanditSettings, conditions: Sequence[str], count: int, rng: np.random.Generator
) -> Trials:
    """Draw the main trials of `count` people, whose blocks all have these conditions."""
    by_block: list[str | None] = list(conditions) or [None] * settings.block_count
    if settings.schedule:
        return _from_file(settings, by_block, count, rng)
    if settings.main_trials < settings.blocks:
        raise GazebiasError(f"bandit.blocks is {settings.blocks}, which needs as many trials.")
    trial_indices = np.arange(settings.main_trials)
    block_indices = trial_indices * settings.blocks // settings.main_trials

    # A set of symbols lasts for one block, or else for the whole visit.
    lengths = np.bincount(block_indices) if settings.fresh_symbols else [settings.main_trials]
    sets = []
    for number, length in enumerate(lengths):
        variant = settings.under(by_block[number]).model_copy(update={"main_trials": int(length)})
        drawn = main_schedules(variant, count, rng)
        first_arm = np.int8(number * settings.symbols_per_set)
        sets.append(drawn._replace(arms=drawn.arms + first_arm))
    schedules = Schedules(*(np.concatenate(arrays, axis=1) for arrays in zip(*sets, strict=True)))

    by_trial = [by_block[index] for index in block_indices]
    trials = _with_rules(settings, schedules, block_indices + 1, by_trial, rng)
    if settings.blocks == 1:
        # As in the paper, a block is then one round of all pairs.
        trials.block[:] = trial_indices // len(pairs_of(settings.under(by_block[0]))) + 1
    return trials


def _as_plans(trials: Trials, symbols: Sequence[str], first_number: int) -> list[BanditPlan]:
    """Turn the arrays of a single person into the records that a session stores."""
    columns = {name: array[0].tolist() for name, array in trials._asdict().items()}
    plans = []
    for index, arms in enumerate(columns.pop("arms")):
        values = {name: column[index] for name, column in columns.items()}
        for name in ("reward_rates", "reveal_ms"):
            if np.isnan(values[name][0]):
                values[name] = None
        values["symbols"] = [symbols[arm] for arm in arms]
        is_practice = values["block"] == PRACTICE_BLOCK
        plans.append(BanditPlan(trial=first_number + index, practice=is_practice, **values))
    return plans


def _practice_trials(
    settings: BanditSettings, conditions: list[str | None], rng: np.random.Generator
) -> Trials:
    """Share the practice among the visit's conditions, so that each is met before it counts."""
    length = settings.practice_trials
    by_trial = [conditions[trial * len(conditions) // length] for trial in range(length)]
    schedules = practice_schedule(settings, rng)
    return _with_rules(settings, schedules, np.full(length, PRACTICE_BLOCK), by_trial, rng)


def _from_file(
    settings: BanditSettings, by_block: list[str | None], count: int, rng: np.random.Generator
) -> Trials:
    """Give everyone the trials of the lab's file, and draw whatever it leaves open."""
    rows = settings.schedule[: settings.main_trials]
    if len(rows) < settings.main_trials:
        raise GazebiasError(f"bandit.schedule_file has only {len(rows)} trials. Ask for no more.")

    def for_everyone(values: list) -> NDArray:
        return np.repeat([values], count, axis=0)

    # A column is filled in on every row or on none, so the first row tells which the file has.
    first = rows[0]
    rates = for_everyone([row.reward_rates or (np.nan, np.nan) for row in rows])
    if first.rewards:
        rewards = for_everyone([row.rewards for row in rows])
    else:
        rewards = rng.random(rates.shape) < rates
    trials = _with_rules(
        settings,
        Schedules(for_everyone([row.arms for row in rows]), rates, rewards),
        np.array([row.block for row in rows]),
        [row.condition or by_block[row.block - 1] for row in rows],
        rng,
    )
    if first.forced:
        trials.forced[:] = [None if row.forced == "no" else row.forced for row in rows]
    if first.feedback:
        trials.feedback[:] = [row.feedback for row in rows]
    return trials


def _with_rules(
    settings: BanditSettings,
    schedules: Schedules,
    blocks: NDArray[np.intp],
    conditions: list[str | None],
    rng: np.random.Generator,
) -> Trials:
    """Deal out what is forced, hidden or timed, in exact shares of each block and condition.

    `blocks` and `conditions` have one entry for each trial.
    """
    people, trial_count, _ = schedules.arms.shape
    shape = people, trial_count
    condition, forced, feedback, chosen_first = (np.full(shape, None) for _ in range(4))
    condition[:] = conditions
    reveal_ms = np.full((*shape, 2), np.nan)

    for block, name in dict.fromkeys(zip(blocks.tolist(), conditions, strict=True)):
        variant = settings.under(name)
        is_here = (blocks == block) & (condition[0] == name)
        size = people, int(is_here.sum())
        forced[:, is_here] = _deal(rng, size, variant.forced_share, ("left", "right"), None)
        feedback[:, is_here] = _deal(
            rng, size, variant.no_feedback_share, ("none", "none"), variant.feedback
        )
        if variant.reveal.startswith("timed"):
            chosen_first[:, is_here] = _deal(rng, size, 1, (True, False), None)
            # With timed_by_choice, the chosen outcome always gets the first of the two times.
            share_at_random = 1 if variant.reveal == "timed" else 0
            is_swapped = _deal(rng, size, share_at_random, (True, False), False).astype(bool)
            reveal_ms[:, is_here] = np.where(
                is_swapped[..., None], variant.reveal_ms[::-1], variant.reveal_ms
            )
    block_numbers = np.tile(blocks, (people, 1))
    return Trials(*schedules, block_numbers, condition, forced, feedback, reveal_ms, chosen_first)


def _deal(
    rng: np.random.Generator,
    size: tuple[int, int],
    share: float,
    marks: tuple[object, object],
    unmarked: object,
) -> NDArray[np.object_]:
    """Return a shuffled deck for each person, with the axes (person, trial).

    A `share` of the trials, rounded half up, has one of the two `marks`, each equally often. An odd
    one out has either by chance.
    """
    people, length = size
    marked_count = int(share * length + 0.5)
    which_mark = (np.arange(marked_count) + rng.integers(2, size=(people, 1))) % 2
    decks = np.full(size, unmarked, object)
    decks[:, :marked_count] = np.array(marks, object)[which_mark]
    return rng.permuted(decks, axis=1)

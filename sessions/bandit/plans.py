"""A visit's bandit trials under the study's whole design, for a session and for simulations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.sessions.bandit.schedule import (
    Schedules,
    main_schedules,
    pairs_of,
    practice_schedule,
)
from gazebias.sessions.bandit.settings import BanditSettings
from gazebias.sessions.bandit.symbols import PRACTICE_SYMBOLS, main_symbols
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.storage.records import BanditPlan, Cell


class Trials(NamedTuple):
    """Arrays of (person, trial), or (person, trial, side), for what BanditPlan holds."""

    arms: NDArray[np.int8]  # places in the person's symbols
    reward_rates: NDArray[np.float64]  # NaN if unknown
    rewards: NDArray[np.bool_]
    block: NDArray[np.intp]
    condition: NDArray[np.object_]
    forced: NDArray[np.object_]
    feedback: NDArray[np.object_]
    reveal_ms: NDArray[np.float64]  # NaN unless timed
    reveals_chosen_first: NDArray[np.object_]


def draw_schedule(
    settings: BanditSettings, cell: Cell, seed: int, visit: int = 1, conditions: Sequence[str] = ()
) -> tuple[BanditPlan, ...]:
    """Trials are numbered through practice and main together. Practice is block 0."""
    main = main_trials(settings, conditions, 1, random_stream(seed, "main"))
    practice_rng = random_stream(seed, "practice")
    practice_symbols = practice_rng.permutation(PRACTICE_SYMBOLS).tolist()
    practice = _practice_trials(settings, list(dict.fromkeys(main.condition[0])), practice_rng)
    plans: list[BanditPlan] = []
    for trials, names in (
        (practice, practice_symbols),
        (main, symbols_of_visit(settings, cell, visit, seed)),
    ):
        for row in zip(*(array[0].tolist() for array in trials), strict=True):
            values = dict(zip(Trials._fields, row, strict=True))
            values["symbols"] = [names[arm] for arm in values.pop("arms")]
            values |= {n: None for n in ("reward_rates", "reveal_ms") if np.isnan(values[n][0])}
            plans.append(BanditPlan(trial=len(plans) + 1, practice=trials is practice, **values))
    return tuple(plans)


def symbols_of_visit(settings: BanditSettings, cell: Cell, visit: int, seed: int) -> list[str]:
    """Each visit has its own symbols, in the order that the person's cell gives to the first's."""
    count, names = settings.symbols_per_visit, main_symbols(settings)
    if set(cell.symbols) == set(names[:count]):
        order = [names.index(name) for name in cell.symbols]
    else:  # The design has changed since they were enrolled.
        order = random_stream(seed, "symbols").permutation(count).tolist()
    return [names[(visit - 1) * count + place] for place in order]


def main_trials(
    settings: BanditSettings, conditions: Sequence[str], count: int, rng: np.random.Generator
) -> Trials:
    """For `count` people whose blocks have these conditions."""
    by_block: list[str | None] = list(conditions) or [None] * settings.block_count
    if settings.schedule:
        return _from_file(settings, by_block, count, rng)
    if settings.main_trials < settings.blocks:
        raise GazebiasError(f"bandit.blocks is {settings.blocks}, which needs as many trials.")
    blocks = np.arange(settings.main_trials) * settings.blocks // settings.main_trials
    lengths = np.bincount(blocks).tolist() if settings.fresh_symbols else [len(blocks)]
    sets = []
    for number, (length, condition) in enumerate(zip(lengths, by_block, strict=False)):
        own = settings.under(condition).model_copy(update={"main_trials": length})
        drawn = main_schedules(own, count, rng)
        sets.append(drawn._replace(arms=drawn.arms + np.int8(number * settings.symbols_per_set)))
    schedules = Schedules(*(np.concatenate(arrays, axis=1) for arrays in zip(*sets, strict=True)))
    trials = _with_rules(settings, schedules, blocks + 1, [by_block[at] for at in blocks], rng)
    if settings.blocks == 1:
        # As in the paper, a block is then one round of all pairs.
        trials.block[:] = np.arange(len(blocks)) // len(pairs_of(settings.under(by_block[0]))) + 1
    return trials


def _practice_trials(
    settings: BanditSettings, conditions: list[str | None], rng: np.random.Generator
) -> Trials:
    """They are shared among the visit's conditions, so that each is met before it counts."""
    length = settings.practice_trials
    in_turn = [conditions[trial * len(conditions) // length] for trial in range(length)]
    schedules = practice_schedule(settings, rng)
    return _with_rules(settings, schedules, np.zeros(length, int), in_turn, rng)


def _from_file(
    settings: BanditSettings, by_block: list[str | None], count: int, rng: np.random.Generator
) -> Trials:
    rows = settings.schedule[: settings.main_trials]
    if len(rows) < settings.main_trials:
        raise GazebiasError(f"bandit.schedule_file has only {len(rows)} trials. Ask for no more.")

    def for_everyone(values: list) -> NDArray:
        return np.repeat([values], count, axis=0)

    rates = for_everyone([row.reward_rates or (np.nan, np.nan) for row in rows])
    rewards = (
        for_everyone([row.rewards for row in rows])
        if rows[0].rewards
        else rng.random(rates.shape) < rates
    )
    trials = _with_rules(
        settings,
        Schedules(for_everyone([row.arms for row in rows]), rates, rewards),
        np.array([row.block for row in rows]),
        [row.condition or by_block[row.block - 1] for row in rows],
        rng,
    )
    if rows[0].forced:
        trials.forced[:] = [None if row.forced == "no" else row.forced for row in rows]
    if rows[0].feedback:
        trials.feedback[:] = [row.feedback for row in rows]
    return trials


def _with_rules(
    settings: BanditSettings,
    schedules: Schedules,
    blocks: NDArray[np.intp],
    conditions: list[str | None],
    rng: np.random.Generator,
) -> Trials:
    """Deal out what is forced, hidden or timed, in exact shares of each block and condition."""
    shape = count, _ = schedules.arms.shape[:2]
    condition, forced, feedback, chosen_first = (np.full(shape, None) for _ in range(4))
    condition[:] = conditions
    reveal_ms = np.full((*shape, 2), np.nan)

    def dealt(length: int, share: float, kinds: tuple[object, object], other: object) -> NDArray:
        """An odd one out is of either kind by chance."""
        deck, marked = np.full((count, length), other, object), int(share * length + 0.5)
        kind = (np.arange(marked) + rng.integers(2, size=(count, 1))) % 2
        deck[:, :marked] = np.array(kinds, object)[kind]
        return rng.permuted(deck, axis=1)

    for block, name in dict.fromkeys(zip(blocks.tolist(), conditions, strict=True)):
        at, own = np.flatnonzero((blocks == block) & (condition[0] == name)), settings.under(name)
        forced[:, at] = dealt(len(at), own.forced_share, ("left", "right"), None)
        feedback[:, at] = dealt(len(at), own.no_feedback_share, ("none", "none"), own.feedback)
        if own.reveal.startswith("timed"):
            chosen_first[:, at] = dealt(len(at), 1, (True, False), None)
            swaps = dealt(len(at), own.reveal == "timed", (True, False), False).astype(bool)
            reveal_ms[:, at] = np.where(swaps[..., None], own.reveal_ms[::-1], own.reveal_ms)
    numbers = np.tile(blocks, (count, 1))
    return Trials(*schedules, numbers, condition, forced, feedback, reveal_ms, chosen_first)

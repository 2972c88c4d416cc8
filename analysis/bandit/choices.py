"""A bandit trial table as the learning models read it: arrays with the axes (trial, person).

`arrange` takes the analysed rows of a checked table and gives a `Choices`, from which every model
is fitted and simulated. The words *points*, *reward*, *graded* and *game* are those of
sessions/bandit/outcomes.py. A *fact* is one number of each trial that a model may read, such as
`left_reward`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.sessions.bandit import outcomes
from gazebias.sessions.bandit.outcomes import SIDES
from gazebias.sessions.errors import GazebiasError

Floats = NDArray[np.float64]
DWELLS = ["left_dwell", "right_dwell"]
CHOICE_DWELLS = ["left_choice_dwell", "right_choice_dwell"]
GRADED_REASON = (
    "No verdict is given, because the outcomes take more than two values in a condition. The "
    "verdict and the paper's four learning rates compare rewarded with unrewarded outcomes, and "
    "these outcomes are neither. If they are two-valued gains and losses, tell the two apart in a "
    "column called condition."
)


@dataclass(frozen=True, repr=False)
class Choices:
    """Everyone's answered trials side by side, so that a model steps through all people at once.

    People differ in their number of trials. Whoever has fewer than the others is padded with
    repeats of their last trial, which count for nothing.

    Attributes:
        table: The answered trials, person by person, in the order of play.
        people: The participants, in the order of the arrays' last axis.
        rows: (trial, person). The trial's position in `table`.
        present: (trial, person). False for padding.
        keys: For each scope of a model's state ("symbol", "pair" or "person"), the slot of memory
            that an arm uses, as (trial, side, person). Slots count from 0 within each person, and
            each game has new ones, so that learning starts afresh. The empty side of a trial that
            offered one symbol has a slot too, and is never seen or chosen.
        facts: Arrays of (trial, person), by name. With `left_` or `right_` before them, they are
            `chosen` and `seen` (0 or 1), `reward`, `points` and `dwell` (all 0 if the outcome was
            not seen), `reward_of_zero` (the reward that 0 points would be) and `choice_dwell` (the
            share of the time until the response that was spent on it). Of the whole trial, they are
            `fastest_s` (the person's fastest free choice), `predicted` (1 for a free choice that is
            present), `time` (a count of trials, missed ones too), `lowest_points` and
            `highest_points`.
    """

    table: pd.DataFrame
    people: pd.Index
    rows: NDArray[np.intp]
    present: NDArray[np.bool_]
    keys: Mapping[str, NDArray[np.intp]]
    facts: Mapping[str, Floats]

    @property
    def symbol_count(self) -> int:
        """The largest number of symbols that any one person met."""
        return int(self.keys["symbol"].max()) + 1

    @property
    def is_graded(self) -> bool:
        """Whether some outcomes lie between the lowest and the highest of their condition."""
        return outcomes.are_graded(self.sides("reward"))

    @property
    def times_s(self) -> Floats:
        """The response time of each free choice, as (trial, person). It is NaN for any other."""
        times_ms = self.table.reindex(columns=["rt_ms"])["rt_ms"].to_numpy(float, na_value=np.nan)
        return np.where(self.facts["predicted"] > 0, times_ms[self.rows] / 1000, np.nan)

    def sides(self, name: str) -> Floats:
        """Return a fact of both arms, such as "reward", as (trial, side, person)."""
        return np.stack([self.facts[f"{side}_{name}"] for side in SIDES], axis=1)

    def by_row(self, values: NDArray) -> NDArray:
        """Turn an array of (trial, ..., person) into (row of `table`, ...), without the padding."""
        return np.moveaxis(values, -1, 0)[self.present.T]

    def with_facts(self, facts: Mapping[str, Floats]) -> "Choices":
        """Return a copy with these facts added or replaced."""
        return replace(self, facts={**self.facts, **facts})

    def with_columns(self, facts: Iterable[str]) -> "Choices":
        """Return a copy that also has these facts, of those that only some models read.

        They are `fastest_s`, the dwells during the choice, and any "column NAME" of the table.
        """
        added = {}
        for name in (name for name in facts if name not in self.facts):
            if name == "fastest_s":
                added[name] = np.broadcast_to(_fastest_s(self.times_s), self.rows.shape)
            elif name in CHOICE_DWELLS:
                added[name] = _filled_choice_dwells(self.table)[
                    self.rows, CHOICE_DWELLS.index(name)
                ]
            else:
                added[name] = _numbers(self.table, name.removeprefix("column "))[self.rows]
        return self.with_facts(added)

    def of_people(self, part: slice) -> "Choices":
        """Return the arrays of a few people, without padding that they all share.

        The table stays whole, so that `rows` still points into it.
        """
        length = self.present[:, part].sum(axis=0).max()
        return Choices(
            self.table,
            self.people[part],
            self.rows[:length, part],
            self.present[:length, part],
            {scope: keys[:length, :, part] for scope, keys in self.keys.items()},
            {name: values[:length, part] for name, values in self.facts.items()},
        )

    def points_of(self, rewards: NDArray) -> Floats:
        """Turn rewards of (trial, side, person, ...) back into points."""
        further_axes = (1, *range(3, rewards.ndim))
        lowest = np.expand_dims(self.facts["lowest_points"], further_axes)
        highest = np.expand_dims(self.facts["highest_points"], further_axes)
        # Rounding keeps an outcome of 0 from coming back as 4e-16, which would count as a gain.
        return (lowest + rewards * (highest - lowest)).round(9)

    def rewards_with_unseen_drawn(self, rng: np.random.Generator, replicates: int) -> Floats:
        """Return rewards as (trial, side, person, replicate), with a draw for each unseen one.

        A simulated learner may choose what the person did not, so it needs outcomes that were
        never shown. If all were shown, the last axis has length 1.
        """
        rewards, seen = self.sides("reward"), self.sides("seen") > 0
        if seen.all():
            return rewards[..., None]
        symbols = self.keys["symbol"] + self.symbol_count * np.arange(len(self.people))
        observed = seen & self.present[:, None]
        uniform = rng.random((*rewards.shape, replicates))
        if self.is_graded:
            drawn = _resampled(rewards, symbols, observed, uniform)
        else:
            # The true rate if the table has it, or else Laplace's rule of succession.
            won = np.bincount(symbols.ravel(), (observed * rewards).ravel())
            shown = np.bincount(symbols.ravel(), observed.ravel())
            true_rates = outcomes.both_sides(self.table, "_p")[self.rows].mT
            rates = np.where(np.isnan(true_rates), ((won + 1) / (shown + 2))[symbols], true_rates)
            drawn = (uniform < rates[..., None]).astype(float)
        return np.where(seen[..., None], rewards[..., None], drawn)


def answered(trials: pd.DataFrame) -> pd.DataFrame:
    """Leave out missed trials, which have no choice to predict and no feedback to learn from."""
    return trials[trials["choice"].notna()]


def has_gaze(trials: pd.DataFrame) -> bool:
    """Say whether anyone was seen to look at an outcome."""
    return bool((answered(trials).reindex(columns=DWELLS) > 0).any(axis=None))


def seen_by_role(choices: Choices) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Say for each row whether the chosen outcome was seen, and whether the unchosen one was."""
    chosen = choices.by_row(choices.sides("chosen")) > 0
    seen = choices.by_row(choices.sides("seen")) > 0
    return seen[chosen], seen[~chosen]


def by_side(table: pd.DataFrame, suffix: str = "") -> NDArray:
    """Return a pair of columns of any type as (row, side). Without a suffix, the symbols."""
    return table.reindex(columns=[side + suffix for side in SIDES]).to_numpy()


def arrange(trials: pd.DataFrame) -> Choices:
    """Lay out the analysed rows of a checked table, which has each visit in the order of play."""
    trials = trials.sort_values(["participant", "visit"], kind="stable", ignore_index=True)
    is_answered = trials["choice"].notna().to_numpy()
    table = trials[is_answered].reset_index(drop=True)
    if table.empty:
        raise GazebiasError("No trial has a choice, so no model can be fitted. Check the table.")
    person, people = pd.factorize(table["participant"])
    trial_counts = np.bincount(person)
    first_rows, last_trials = trial_counts.cumsum() - trial_counts, trial_counts - 1
    trial = np.arange(trial_counts.max())[:, None]
    rows = first_rows + np.minimum(trial, last_trials)
    present = trial <= last_trials

    facts = {name: values[rows].astype(float) for name, values in _facts_by_row(table).items()}
    # Missed trials count as time that passes, and so does the padding.
    facts["time"] = np.flatnonzero(is_answered)[rows] + np.maximum(trial - last_trials, 0.0)
    facts["predicted"] = np.where(present, 1.0 - table["forced"].to_numpy(float)[rows], 0.0)
    game = outcomes.game_numbers(trials)[is_answered]
    keys = {scope: slots[rows].mT for scope, slots in _memory_slots(table, person, game).items()}
    return Choices(table, pd.Index(people, name="participant"), rows, present, keys, facts)


def outcome_notes(trials: pd.DataFrame) -> Iterator[str]:
    """Tell the reader of a report how the models took these trials' outcomes and games."""
    table = answered(trials)
    if outcomes.has_graded_outcomes(table):
        yield (
            "Outcomes take more than two values. The built-in models learn from each as a share of "
            "its condition's range, from 0 for the lowest outcome to 1 for the highest, so their "
            "inverse temperature is per whole range."
        )
    lowest, highest = outcomes.symbol_ranges(table)
    is_crossed = (np.ptp(lowest, axis=1) > 0) | (np.ptp(highest, axis=1) > 0)
    if is_crossed.any():
        yield (
            f"{is_crossed.sum():,} trials pair symbols that were learned in conditions with "
            "different outcomes. The built-in models compare each symbol's standing within its own "
            "condition; a model that reads arm.points compares the outcomes themselves."
        )
    games = len(np.unique(outcomes.game_numbers(table)))
    if games > table.groupby(["participant", "visit"]).ngroups:
        yield f"Learning starts afresh in each of the {games:,} games."


def _facts_by_row(table: pd.DataFrame) -> dict[str, NDArray]:
    """Return the facts that follow from a trial's own row, each as (row,)."""
    rewards = outcomes.scaled_rewards(table)
    chosen = table["choice"].to_numpy()[:, None] == np.array(SIDES)
    of_arms = {
        "chosen": chosen,
        "seen": ~np.isnan(rewards),
        "reward": np.nan_to_num(rewards),
        "points": np.nan_to_num(outcomes.both_sides(table, "_reward")),
        "dwell": _filled_dwells(table, chosen, rewards),
        "reward_of_zero": outcomes.rewards_of_zero(table),
    }
    facts = {
        f"{side}_{name}": values[:, index]
        for name, values in of_arms.items()
        for index, side in enumerate(SIDES)
    }
    ranges = outcomes.outcome_ranges(table)
    facts["lowest_points"] = np.nan_to_num(ranges.lowest)
    facts["highest_points"] = np.nan_to_num(ranges.highest)
    return facts


def _memory_slots(
    table: pd.DataFrame, person: NDArray[np.intp], game: NDArray[np.intp]
) -> dict[str, NDArray[np.intp]]:
    """Return `Choices.keys` as (row, side). `person` and `game` number the rows' own."""
    person_of_arm, game_of_arm = person.repeat(2), game.repeat(2)
    symbols = pd.factorize(by_side(table).ravel())[0].reshape(-1, 2)

    def slots(*labels: NDArray[np.intp]) -> NDArray[np.intp]:
        """Give each combination of labels in a game the next free slot of its person."""
        numbers = pd.Series(game_of_arm).groupby([game_of_arm, *labels], sort=False).ngroup()
        persons_first = numbers.groupby(person_of_arm).transform("min")
        return (numbers - persons_first).to_numpy().reshape(-1, 2)

    return {
        "symbol": slots(symbols.ravel()),
        "pair": slots(symbols.ravel(), symbols[:, ::-1].ravel()),
        "person": slots(np.tile([0, 1], len(table))),
    }


def _filled_dwells(table: pd.DataFrame, chosen: NDArray[np.bool_], rewards: Floats) -> Floats:
    """Return dwells as (row, side), as shares of the feedback period, with no gaps.

    Lost gaze becomes the person's mean for that kind of outcome (chosen or not, and in the upper or
    the lower half of the range), or else the group's. An outcome that was not seen has 0.
    """
    is_seen = ~np.isnan(rewards.ravel())
    dwell = pd.Series(outcomes.both_sides(table, "_dwell").ravel()).where(is_seen)
    kind = [chosen.ravel(), rewards.ravel().round()]
    person = pd.factorize(table["participant"])[0].repeat(2)
    filled = (
        dwell.fillna(dwell.groupby([person, *kind]).transform("mean"))
        .fillna(dwell.groupby(kind).transform("mean"))
        .fillna(dwell.mean())
    )
    return filled.where(is_seen).fillna(0).to_numpy().reshape(-1, 2)


def _fastest_s(times_s: Floats) -> Floats:
    """Return each person's fastest time. Someone with no times is given everyone's fastest."""
    if np.isnan(times_s).all():
        raise GazebiasError(
            "trial.fastest_s needs response times, and no free choice has one. Name their column, "
            "as with --column rt_ms=THEIR_NAME."
        )
    fastest_s = np.fmin.reduce(times_s, axis=0)
    return np.where(np.isnan(fastest_s), np.nanmin(fastest_s), fastest_s)


def _filled_choice_dwells(table: pd.DataFrame) -> Floats:
    """Return the dwells during the choice as (row, side).

    Where gaze was lost, both sides get the person's mean dwell, so that it favours neither.
    """
    dwells = outcomes.both_sides(table, "_choice_dwell")
    mean_of_sides = pd.Series(dwells.mean(axis=1))
    if not (mean_of_sides > 0).any():
        raise GazebiasError(
            "These trials have no look at a symbol during the choice. Add left_choice_dwell and "
            "right_choice_dwell, as with --column, or fit a model that does not use them."
        )
    usual = mean_of_sides.groupby(table["participant"].to_numpy()).transform("mean")
    usual = usual.fillna(mean_of_sides.mean()).to_numpy()
    return np.where(mean_of_sides.isna().to_numpy()[:, None], usual[:, None], dwells)


def _resampled(
    rewards: Floats, symbols: NDArray[np.intp], observed: NDArray[np.bool_], uniform: Floats
) -> Floats:
    """Draw for each arm one of the rewards that its symbol was seen to pay.

    A symbol that was never seen to pay draws from everyone's. The arrays are (trial, side, person),
    and `uniform`, which holds numbers from 0 to 1, also has the replicates as its last axis.
    """
    pool = rewards[observed][np.argsort(symbols[observed], kind="stable")]
    counts = np.bincount(symbols[observed], minlength=symbols.max() + 1)
    starts = np.where(counts > 0, counts.cumsum() - counts, 0)[symbols]
    lengths = np.where(counts > 0, counts, len(pool))[symbols]
    return pool[starts[..., None] + (uniform * lengths[..., None]).astype(np.intp)]


def _numbers(table: pd.DataFrame, column: str) -> Floats:
    """Return a column that a model reads, as (row,), or refuse it if it is absent or has gaps."""
    if column not in table:
        raise GazebiasError(
            f"The trials have no column {column!r}. They have: {', '.join(table.columns)}. If one "
            f"of these is meant, name it with --column {column}=THEIR_NAME."
        )
    numbers = pd.to_numeric(table[column], errors="coerce").to_numpy(float, na_value=np.nan)
    side = column.partition("_")[0]
    if side in SIDES:
        # Nothing can be known of the empty side of a trial that offered one symbol.
        numbers = np.where(table[side].isna() & np.isnan(numbers), 0.0, numbers)
    faulty = table[~np.isfinite(numbers)]
    if len(faulty):
        raise GazebiasError(
            f"The column {column!r} needs a number in every answered trial, and lacks one in "
            f"{len(faulty)}, first in trial {faulty['trial'].iloc[0]} of participant "
            f"{faulty['participant'].iloc[0]}. Fill those cells in."
        )
    return numbers

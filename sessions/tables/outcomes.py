"""The bandit's outcomes, in whichever two values a condition codes them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln, log_ndtr

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.spreadsheets.cells import ROUNDING_ERROR, text
from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.tables.columns import BY_CHOICE, RATES, REWARDS
from gazebias.sessions.trials.columns import schema
from gazebias.sessions.trials.common import is_analysed

# Outcomes this improbable were not drawn. It allows for the hundreds of parts that are tested.
LOG_IMPLAUSIBLE = np.log(1e-9)
# A column with more levels than this is unlikely to name the kind of feedback.
MOST_FEEDBACK_LEVELS = 6


def scaled_rewards(trials: pd.DataFrame) -> NDArray[np.float64]:
    """(row, side): 1 for the better outcome of the row's condition, 0 for the worse, NaN if unseen.

    A condition that shows one value only follows the table's two values, or if it has more or
    fewer, counts a value above 0 as the better one.
    """
    shown = trials[list(REWARDS)].to_numpy(float)
    scaled = np.full(shown.shape, np.nan)
    conditions = list(_outcomes_by_condition(trials))
    in_table = {value for _, values, _ in conditions for value in values}
    usual_worse = min(in_table) if len(in_table) == 2 else 0
    for rows, values, _ in conditions:
        worse = values[0] if len(values) > 1 else usual_worse
        for value in values:
            scaled[rows[:, None] & (shown == value)] = value > worse
    return scaled


def chosen_first(pairs: NDArray, trials: pd.DataFrame) -> NDArray:
    """Turn (left, right) into (chosen, unchosen), or back."""
    return np.where((trials["choice"] == "right").to_numpy(bool)[:, None], pairs[:, ::-1], pairs)


def symbol_numbers(trials: pd.DataFrame) -> NDArray[np.intp]:
    """(row, side): the same name is another symbol for another person or visit."""
    visits = trials.groupby(["participant", "visit"]).ngroup().to_numpy()
    codes, names = pd.factorize(pd.concat([trials["left"], trials["right"]]), use_na_sentinel=False)
    return codes.reshape(2, -1).T + len(names) * visits[:, None]


def by_side(table: pd.DataFrame, places: Places) -> pd.DataFrame:
    """The table with chosen_reward and unchosen_reward turned into the two sides' outcomes."""
    given = [name for name in BY_CHOICE if name in table]
    if not given:
        return table
    answered = table["choice"].notna().to_numpy()[:, None]
    stated = np.where(answered, table.reindex(columns=BY_CHOICE).to_numpy(float), np.nan)
    if not set(REWARDS) <= set(table):
        if beside := [name for name in REWARDS if name in table]:
            raise GazebiasError(
                f"{places.origin}: it has {beside[0]} beside {given[0]}. Give the outcomes either "
                "by side or by choice."
            )
        sides = dict(zip(REWARDS, chosen_first(stated, table).T, strict=True))
        return table.drop(columns=given).assign(**sides)
    implied = chosen_first(table[list(REWARDS)].to_numpy(float), table)
    differs = answered & ~np.isclose(stated, implied, equal_nan=True) & np.isin(BY_CHOICE, given)
    places.refuse(
        differs.any(axis=1),
        lambda at: (
            f"{BY_CHOICE[differs[at].argmax()]} disagrees with left_reward and right_reward. Keep "
            "only the columns that hold the outcomes as they were shown."
        ),
    )
    return table.drop(columns=given)


def check_two_values(trials: pd.DataFrame, places: Places) -> None:
    """Refuse a third outcome value in a condition, at the first row of the rarest one."""
    stray = next((found for found in _outcomes_by_condition(trials) if len(found[1]) > 2), None)
    if stray is None:
        return
    rows, values, counts = stray
    rarest = np.lexsort((-np.abs(values), counts))[0]
    value, others = values[rarest], np.delete(values, rarest)
    found = (trials[list(REWARDS)] == value).to_numpy() & (rows & _counted(trials))[:, None]
    listing = ", ".join(f"{other:g}" for other in others[:6]) + (", ..." if others[6:].size else "")
    places.refuse(
        found.any(axis=1),
        lambda at: (
            f"{REWARDS[found[at].argmax()]} is '{value:g}', but a condition has two outcome "
            f"values, and this one also has {listing}. Correct the cell. If a value stands for an "
            "outcome that was not shown, empty those cells or add --value reward:=THAT_VALUE. If "
            "trials differ in their outcomes, as gains and losses do, tell them apart in a column "
            "called condition."
        ),
    )


def check_unseen_are_empty(trials: pd.DataFrame, places: Places) -> None:
    """Refuse unchosen outcomes that were filled in, with a constant or with the chosen outcome."""
    outcomes = chosen_first(scaled_rewards(trials), trials)
    complete = _counted(trials) & ~np.isnan(outcomes).any(axis=1)
    if not complete.any():
        return
    trials, outcomes, places = trials[complete], outcomes[complete], places.only(complete)
    symbols = chosen_first(symbol_numbers(trials), trials)
    for columns in _partitions(trials):
        parts = trials.groupby(columns, dropna=False).ngroup().to_numpy() if columns else None
        parts = np.zeros(len(trials), np.intp) if parts is None else parts
        sizes = np.bincount(parts)
        paid, unchosen_paid, alike = (
            np.bincount(parts, each) for each in (*outcomes.T, outcomes[:, 0] == outcomes[:, 1])
        )
        varies = (paid > 0) & (paid < sizes)
        constant = (unchosen_paid == 0) | (unchosen_paid == sizes)
        for part in np.flatnonzero(varies & (constant | (alike == sizes))):
            rows = parts == part
            log_chance = _log_chance_constant if constant[part] else _log_chance_alike
            if log_chance(outcomes[rows], symbols[rows]) < LOG_IMPLAUSIBLE:
                how = f"paid in {unchosen_paid[part]:,.0f} of"
                how = how if constant[part] else "had the chosen one's outcome in all"
                at = int(rows.argmax())
                where = " and ".join(f"{c} is {quoted(text(trials[c].iloc[at]))}" for c in columns)
                places.fail(
                    at,
                    f"the unchosen symbol {how} {sizes[part]:,} trials"
                    f"{where and ' where ' + where}, which chance cannot explain. If its outcome "
                    "was not shown, leave those cells empty.",
                )


def check_rates_are_of_the_better_outcome(trials: pd.DataFrame, places: Places) -> None:
    """A chance of losing, given as a reward rate, would make the worse symbol the better one."""
    scaled, rates = scaled_rewards(trials), trials[list(RATES)].to_numpy(float)
    for rows, *_ in _outcomes_by_condition(trials):
        known = rows[:, None] & ~np.isnan(scaled + rates)
        paid, chance = scaled[known], rates[known]
        if len(np.unique(paid)) > 1 and np.ptp(chance) > ROUNDING_ERROR:
            z = np.corrcoef(paid, chance)[0, 1] * np.sqrt(len(paid))
            if log_ndtr(z) < LOG_IMPLAUSIBLE:
                places.fail(
                    int(rows.argmax()),
                    "in this row's condition, the higher left_p and right_p are, the rarer the "
                    "better outcome. Give the chance of the higher outcome value, which for "
                    "losses is the chance of not losing.",
                )


def _counted(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """A missed trial may have an outcome of its own, such as a penalty."""
    return is_analysed(trials) & trials["choice"].notna().to_numpy()


def _outcomes_by_condition(trials: pd.DataFrame) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """Each condition's rows, its outcome values in rising order, and how often each occurs."""
    shown, counted = trials[list(REWARDS)].to_numpy(float), _counted(trials)
    labels = trials.get("condition", np.zeros(len(trials)))
    conditions, names = pd.factorize(labels, use_na_sentinel=False)
    for condition in range(len(names)):
        rows = conditions == condition
        values = shown[rows & counted]
        yield rows, *np.unique(values[~np.isnan(values)], return_counts=True)


def _partitions(trials: pd.DataFrame) -> Iterator[list[str]]:
    """The ways in which trials with partial feedback may be set apart from the others."""
    yield []
    for name in trials:
        may_tell = name in ("condition", "group", "forced") or name not in schema("bandit")
        if may_tell and 1 < trials[name].astype("str").nunique() <= MOST_FEEDBACK_LEVELS:
            yield [name]
    yield ["participant", "visit"]
    if "block" in trials:
        yield ["block"]
        yield ["participant", "visit", "block"]


def _log_chance_constant(outcomes: NDArray, symbols: NDArray) -> float:
    """That each symbol gave the other outcome only while it was chosen (Fisher's exact test)."""
    codes = pd.factorize(symbols.ravel())[0].reshape(-1, 2)
    shown = np.bincount(codes.ravel())
    chosen = np.bincount(codes[:, 0], minlength=len(shown))
    other = np.bincount(codes[:, 0], outcomes[:, 0] != outcomes[0, 1], len(shown))
    ways = [gammaln(count + 1) - gammaln(count - other + 1) for count in (chosen, shown)]
    return float((ways[0] - ways[1]).sum())


def _log_chance_alike(outcomes: NDArray, symbols: NDArray) -> float:
    """That two symbols agreed every time, if each paid independently at its own rate."""
    rates = pd.Series(outcomes.ravel()).groupby(symbols.ravel()).transform("mean")
    first, second = rates.to_numpy().reshape(-1, 2).T
    return float(np.log(first * second + (1 - first) * (1 - second)).sum())

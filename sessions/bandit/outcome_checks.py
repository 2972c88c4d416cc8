"""Refusing a bandit table whose outcomes cannot be what people saw.

Outcomes may be any numbers, so no single cell is wrong in itself. The faults here show only in the
table as a whole, and each would silently change what a model learns from:

- a slip or a missing-value code among the outcomes, which stretches the condition's range;
- two codings of the same outcomes, as when one file has 0 and 1, and another -1 and 1;
- outcomes that were not shown, but were filled in;
- chances of the worse outcome, given as chances of the better.

Stating the range in `lowest_reward` and `highest_reward` vouches for unusual outcome values. The
words *points*, *reward* and *graded* are those of outcomes.py.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln, log_ndtr

from gazebias.sessions.bandit.columns import COLUMNS, REWARDS
from gazebias.sessions.bandit.outcomes import (
    ConditionOutcomes,
    Floats,
    both_sides,
    chosen_first,
    has_counted_outcome,
    outcomes_by_condition,
    scaled_rewards,
    symbol_numbers,
)
from gazebias.sessions.spreadsheets.cells import ROUNDING_ERROR, text
from gazebias.sessions.spreadsheets.places import Places, quoted
from gazebias.sessions.trials.common import IMPLAUSIBLE, KEY

LOG_IMPLAUSIBLE = np.log(IMPLAUSIBLE)
# Where two values make up all but this share of a condition's outcomes, the others are slips.
STRAY_SHARE = 0.01
MISSING_VALUE_CODES = (-9999, -999, -99, 99, 999, 9999)
# Among this many outcomes, a lone one that is far from all the others is a slip.
FEWEST_TO_JUDGE_OUTLIER = 50
# A visit with this many outcomes would have shown a third value, had there been one.
FEWEST_TO_JUDGE_CODING = 20
# A column with more levels than this is unlikely to name the kind of feedback.
MOST_FEEDBACK_LEVELS = 6


class Suspect(NamedTuple):
    """An outcome value that was probably never shown, and words that follow "but" to say why."""

    points: float
    reason: str


class ShownPairs(NamedTuple):
    """Trials that showed both outcomes. Both arrays are (trial, 2), with the chosen arm first."""

    outcomes: Floats
    symbols: NDArray[np.intp]

    def only(self, kept: NDArray[np.bool_]) -> "ShownPairs":
        return ShownPairs(self.outcomes[kept], self.symbols[kept])


def check_outcomes(trials: pd.DataFrame, places: Places) -> None:
    """Run every check of this module on the analysed rows of a table in our layout."""
    is_vouched_for = trials.reindex(columns=["lowest_reward"])["lowest_reward"].notna().to_numpy()
    for condition in outcomes_by_condition(trials):
        if len(condition.points) == 2:
            _check_chances_are_of_the_better_outcome(trials, condition, places)
        elif len(condition.points) > 2 and not is_vouched_for[condition.rows].all():
            _check_for_suspects(trials, condition, places)
            _check_one_coding(trials, condition, places)
    _check_unseen_are_empty(trials, places)


def _check_for_suspects(trials: pd.DataFrame, condition: ConditionOutcomes, places: Places) -> None:
    """Refuse the first row with a value that does not belong among the condition's outcomes."""
    suspect = _stray(condition) or _outlier(condition) or _filler(trials, condition)
    if suspect is None:
        return
    is_counted = condition.rows & has_counted_outcome(trials)
    holds_it = (both_sides(trials, "_reward") == suspect.points) & is_counted[:, None]
    places.refuse(
        holds_it.any(axis=1),
        lambda row: (
            f"{REWARDS[holds_it[row].argmax()]} is '{suspect.points:g}', but {suspect.reason}. "
            "Correct the cell. If it stands for an outcome that was not shown, empty those cells "
            f"or add --value reward:={suspect.points:g}. If it is a true outcome, state the "
            "range of outcomes in the columns lowest_reward and highest_reward."
        ),
    )


def _stray(condition: ConditionOutcomes) -> Suspect | None:
    """Find a rare third value in a condition that otherwise has two."""
    # Of equally rare values, the one furthest from 0 comes first.
    rarest_first = np.lexsort((-np.abs(condition.points), condition.counts))
    points, counts = condition.points[rarest_first], condition.counts[rarest_first]
    if counts[:-2].sum() > max(1, STRAY_SHARE * counts.sum()):
        return None
    lower, higher = sorted(points[-2:])
    return Suspect(points[0], f"nearly all outcomes of its condition are {lower:g} or {higher:g}")


def _outlier(condition: ConditionOutcomes) -> Suspect | None:
    """Find a highest or lowest value that is far from the rest, and is a code or stands alone."""
    for end in (0, -1):
        points, others = condition.points[end], np.delete(condition.points, end)
        gap_in_ranges = np.abs(others - points).min() / np.ptp(others)
        is_alone = condition.counts[end] == 1 and condition.counts.sum() >= FEWEST_TO_JUDGE_OUTLIER
        if (points in MISSING_VALUE_CODES and gap_in_ranges > 1) or (
            is_alone and gap_in_ranges > 2
        ):
            return Suspect(
                points, f"its condition's other outcomes run from {others[0]:g} to {others[-1]:g}"
            )
    return None


def _filler(trials: pd.DataFrame, condition: ConditionOutcomes) -> Suspect | None:
    """Find a value that is common, but is never the chosen outcome beside a different one.

    Such a value was written for unchosen outcomes, or for both in trials without feedback. If a
    share q of a symbol's outcomes has the value, the chance that it is missed in n choices of that
    symbol is (1 - q) ** n. The test multiplies these over the symbols.
    """
    pairs, is_complete = _shown_pairs(trials, both_sides(trials, "_reward"))
    outcomes, symbols = pairs.only(
        _independent_rows(trials, condition.rows & is_complete, pairs.outcomes)
    )
    chosen, unchosen = outcomes.T
    candidates = unchosen[~np.isin(unchosen, chosen[chosen != unchosen])]
    if not len(candidates):
        return None
    points = pd.Series(candidates).mode()[0]
    shares = _share_by_symbol(outcomes == points, symbols)
    if np.log1p(-shares[unchosen != points, 0]).sum() > LOG_IMPLAUSIBLE:
        return None
    return Suspect(points, "no chosen symbol ever paid that while the other paid something else")


def _check_one_coding(trials: pd.DataFrame, condition: ConditionOutcomes, places: Places) -> None:
    """Refuse a condition in which every visit has two outcome values, but not the same two."""
    rows = np.flatnonzero(condition.rows & has_counted_outcome(trials))
    visit = trials.groupby(KEY[:2]).ngroup().to_numpy()[rows]
    by_visit = pd.Series(both_sides(trials, "_reward")[rows].ravel()).groupby(visit.repeat(2))
    visits = by_visit.agg(["nunique", "count", "min", "max"])
    codings = visits.loc[visits["nunique"] == 2, ["min", "max"]].drop_duplicates()
    is_clear = visits["nunique"].max() == 2 and visits["count"].median() >= FEWEST_TO_JUDGE_CODING
    if is_clear and len(codings) > 1:
        first, second = (f"{low:g} and {high:g}" for low, high in codings.to_numpy()[:2])
        places.fail(
            rows[visit == codings.index[1]][0],
            f"this participant's outcomes are {second}, where others in the same condition have "
            f"{first}. If these are two codings of the same outcomes, use one. If the outcomes "
            "truly differed, tell them apart in a column called condition.",
        )


def _check_chances_are_of_the_better_outcome(
    trials: pd.DataFrame, condition: ConditionOutcomes, places: Places
) -> None:
    """Refuse chances of losing, which would make the worse symbol the better one.

    The test is of the correlation r between chance and outcome, with z = r * sqrt(n).
    """
    points, chances = both_sides(trials, "_reward"), both_sides(trials, "_p")
    # Our own sessions, which have a protocol, write the chances that they drew from.
    is_theirs = trials.reindex(columns=["protocol"])["protocol"].isna().to_numpy()
    rows = condition.rows & has_counted_outcome(trials) & is_theirs
    is_known = _independent_rows(trials, rows, points)[:, None] & ~np.isnan(points + chances)
    points, chances = points[is_known], chances[is_known]
    if len(np.unique(points)) < 2 or np.ptp(chances) < ROUNDING_ERROR:
        return
    z = np.corrcoef(points, chances)[0, 1] * np.sqrt(len(points))
    if log_ndtr(z) < LOG_IMPLAUSIBLE:
        places.fail(
            int(condition.rows.argmax()),
            "in this row's condition, the higher left_p and right_p are, the rarer the better "
            "outcome. Give the chance of the higher outcome value, which for losses is the chance "
            "of not losing.",
        )


def _check_unseen_are_empty(trials: pd.DataFrame, places: Places) -> None:
    """Refuse unchosen outcomes that were filled in, with a constant or with the chosen outcome.

    That may be so in only a part of the table, so each plausible way of dividing it is tried.
    """
    pairs, is_complete = _shown_pairs(trials, scaled_rewards(trials))
    if not is_complete.any():
        return
    trials, pairs, places = trials[is_complete], pairs.only(is_complete), places.only(is_complete)
    for columns in _divisions(trials):
        part_of_row = np.zeros(len(trials), np.intp)
        if columns:
            part_of_row = trials.groupby(columns, dropna=False).ngroup().to_numpy()
        for part in _suspicious_parts(pairs.outcomes, part_of_row):
            rows = part_of_row == part
            independent = _independent_rows(trials, rows, pairs.outcomes)
            if finding := _sign_of_filling(pairs.only(independent)):
                first = int(rows.argmax())
                levels = [f"{name} is {quoted(text(trials[name].iloc[first]))}" for name in columns]
                where = f" where {' and '.join(levels)}" if levels else ""
                places.fail(
                    first,
                    f"the unchosen symbol {finding} {rows.sum():,} trials{where}, which chance "
                    "cannot explain. If its outcome was not shown, leave those cells empty, or "
                    "say partial in a column called feedback.",
                )


def _independent_rows(
    trials: pd.DataFrame, rows: NDArray[np.bool_], outcomes: Floats
) -> NDArray[np.bool_]:
    """Narrow `rows` to one for each trial number, if everyone met the same outcomes in them.

    People who play one fixed schedule are no further evidence about how its outcomes were drawn.
    `outcomes` has two columns, in either order, and a row for each row of `trials`.
    """
    lower, higher = np.sort(outcomes[rows], axis=1).T
    met = trials.loc[rows, ["visit", "trial"]].assign(lower=lower, higher=higher)
    is_repeat = met.duplicated(["visit", "trial"]).to_numpy()
    if (is_repeat & ~met.duplicated().to_numpy()).any():
        return rows
    independent = rows.copy()
    independent[rows] = ~is_repeat
    return independent


def _shown_pairs(trials: pd.DataFrame, outcomes: Floats) -> tuple[ShownPairs, NDArray[np.bool_]]:
    """Order (row, side) outcomes by choice. The second result marks the rows that showed both."""
    pairs = ShownPairs(chosen_first(outcomes, trials), chosen_first(symbol_numbers(trials), trials))
    return pairs, has_counted_outcome(trials) & ~np.isnan(outcomes).any(axis=1)


def _divisions(trials: pd.DataFrame) -> Iterator[list[str]]:
    """List the sets of columns by which trials with partial feedback may differ from the others."""
    yield []
    ours = {*COLUMNS, *KEY, "block"} - {"forced", "feedback", "reveal"}
    for name in trials:
        if name not in ours and 1 < trials[name].astype("str").nunique() <= MOST_FEEDBACK_LEVELS:
            yield [name]
    yield ["participant", "visit"]
    for name in trials.filter(["block", "game"]):
        yield [name]
        yield ["participant", "visit", name]


def _suspicious_parts(outcomes: Floats, part_of_row: NDArray[np.intp]) -> NDArray[np.intp]:
    """List the parts where the chosen outcome varies, and the other is constant or equal to it."""
    chosen, unchosen = outcomes.T
    first_row = np.unique(part_of_row, return_index=True)[1][part_of_row]

    def ever(happens: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(part_of_row, happens) > 0

    is_filled = ~ever(unchosen != unchosen[first_row]) | ~ever(unchosen != chosen)
    return np.flatnonzero(ever(chosen != chosen[first_row]) & is_filled)


def _sign_of_filling(pairs: ShownPairs) -> str | None:
    """Say what the unchosen symbol did in a suspicious part, if chance cannot explain it."""
    unchosen = pairs.outcomes[:, 1]
    if np.ptp(unchosen) > 0:
        if _log_chance_always_alike(pairs) < LOG_IMPLAUSIBLE:
            return "had the chosen one's outcome in all"
    elif _log_chance_constant(pairs) < LOG_IMPLAUSIBLE:
        is_extreme = unchosen[0] in (0, 1)
        return f"paid in {unchosen.sum():,.0f} of" if is_extreme else "had the same outcome in all"
    return None


def _log_chance_constant(pairs: ShownPairs) -> float:
    """Return the log chance that symbols departed from the constant only while they were chosen.

    This is Fisher's exact test. If a symbol was shown n times, chosen c times, and paid something
    else than the constant k times, the chance is C(c, k) / C(n, k). Symbols multiply.
    """
    symbols = pd.factorize(pairs.symbols.ravel())[0].reshape(-1, 2)
    chosen_symbol = symbols[:, 0]
    is_departure = pairs.outcomes[:, 0] != pairs.outcomes[0, 1]
    shown = np.bincount(symbols.ravel())
    chosen = np.bincount(chosen_symbol, minlength=len(shown))
    departures = np.bincount(chosen_symbol, is_departure, minlength=len(shown))
    among_chosen = gammaln(chosen + 1) - gammaln(chosen - departures + 1)
    among_shown = gammaln(shown + 1) - gammaln(shown - departures + 1)
    return float((among_chosen - among_shown).sum())


def _log_chance_always_alike(pairs: ShownPairs) -> float:
    """Return the log chance that the unchosen symbol matched the chosen one's outcome every time.

    In each trial, that chance is the share of this outcome among all that the symbol paid.
    """
    arms = pd.DataFrame({"symbol": pairs.symbols.ravel(), "outcome": pairs.outcomes.ravel()})
    same_outcome = arms.groupby(["symbol", "outcome"])["symbol"].transform("size")
    same_symbol = arms.groupby("symbol")["symbol"].transform("size")
    shares = (same_outcome / same_symbol).to_numpy().reshape(-1, 2)
    return float(np.log(shares[:, 1]).sum())


def _share_by_symbol(happened: NDArray[np.bool_], symbols: NDArray[np.intp]) -> Floats:
    """Return for each arm the share of its symbol's showings in which something happened."""
    shares = pd.Series(happened.ravel()).groupby(symbols.ravel()).transform("mean")
    return shares.to_numpy(float).reshape(symbols.shape)

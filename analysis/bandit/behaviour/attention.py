"""Which outcome draws the eye first, and when gaze favours outcomes that confirm the choice.

An outcome is *confirmatory* if the chosen symbol was rewarded or the other was not, and otherwise
*disconfirmatory*. An outcome's *cell* says whether it was chosen and whether it was rewarded, and a
trial's *pair* which of its two symbols were rewarded.

People mostly choose the symbol that pays. So a taste for the chosen symbol, or for rewards, would
pass for a taste for confirmation in a plain average. Each measure here is therefore made of a
*couple* of pairs that mirror each other, in which those tastes cancel: the two pairs with *unlike*
outcomes, or the two with *like* ones. A couple counts only if the person met both its pairs.

The measures are worked out for each person, and at each value of the columns `by`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.behaviour import looking
from gazebias.analysis.bandit.behaviour.looking import OUTCOME, PAIRS, TRIAL
from gazebias.analysis.bandit.models import CELLS
from gazebias.sessions.bandit.outcomes import SIDES, both_sides
from gazebias.sessions.bandit.reveal import is_revealed_by

# A look that lands sooner than this was under way before the outcomes could guide it.
EARLIEST_GUIDED_LOOK_MS = 80
UNLIKE_PAIRS = ("only_chosen_rewarded", "missed_opportunity")
LIKE_PAIRS = ("both_rewarded", "neither_rewarded")
CONFIRMATORY_CELLS = [cell for cell, (chosen, rewarded) in CELLS.items() if chosen == rewarded]


def shows_both_openly(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """Say in which trials both outcomes were in view throughout, and so competed for the eye."""
    is_limited = np.any(
        [is_revealed_by(trials, kind) for kind in ("gaze", "timed", "timed_by_choice")], axis=0
    )
    has_both = ~np.isnan(both_sides(trials, "_reward")).any(axis=1)
    return has_both & ~is_limited & trials["choice"].notna().to_numpy()


def is_too_early(trials: pd.DataFrame) -> pd.Series:
    """Say which first looks cannot have been drawn by the outcomes. One without a time can."""
    return trials.reindex(columns=["first_look_ms"])["first_look_ms"] < EARLIEST_GUIDED_LOOK_MS


def share_of_chosen(rows: pd.DataFrame, looked_at: str, key: Sequence[str]) -> pd.Series:
    """Return, for each value of `key`, how often the side in the column `looked_at` was chosen.

    Left and right choices count equally, and both must occur. Otherwise a person who tends both to
    look left and to choose left would seem to look at what they choose.
    """
    rows = rows.dropna(subset=looked_at)
    is_chosen = (rows[looked_at] == rows["choice"]).astype(float)
    by_side = is_chosen.groupby([rows[name] for name in [*key, "choice"]], observed=True).mean()
    return by_side.unstack("choice").reindex(columns=list(SIDES)).mean(axis=1, skipna=False)


def first_looks(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Measure the first look in the trials that show both outcomes openly.

    With P(pair) the share of first looks that went to the chosen outcome, the columns are:

        one for each of PAIRS      P(pair)
        rewarded_first             (P(only chosen rewarded) + 1 - P(missed opportunity)) / 2
        confirmatory_first         (P(both rewarded) + 1 - P(neither rewarded)) / 2
        chosen_first               the mean P, over the couples that count
        one for each of CELLS      the mean latency of first looks at such outcomes, in ms
        confirmatory_latency_ms    the mean of the two confirmatory cells minus that of the others

    Only with like outcomes is one of the two confirmatory and the other not.
    """
    key = ["participant", *by]
    is_usable = shows_both_openly(trials) & ~is_too_early(trials)
    looks = trials.reindex(columns=[*TRIAL, "choice", "first_look", "first_look_ms"])[is_usable]
    looks = looks.assign(side=looks["first_look"].astype("str"))
    # The outcomes are wanted for their cells and pairs, whether or not the table has dwells.
    outcomes = looking.seen_outcomes(trials.assign(left_dwell=0.0, right_dwell=0.0), 0, by)
    looked_at = outcomes.merge(looks, on=OUTCOME)

    shares = share_of_chosen(looked_at, "first_look", [*key, "pair"]).unstack("pair")
    shares = shares.reindex(columns=list(PAIRS))
    only_chosen, only_unchosen = (shares[pair] for pair in UNLIKE_PAIRS)
    both, neither = (shares[pair] for pair in LIKE_PAIRS)
    couples = pd.concat([(only_chosen + only_unchosen) / 2, (both + neither) / 2], axis=1)

    latencies = looked_at.groupby([*key, "cell"], observed=True)["first_look_ms"].mean()
    latencies = latencies.unstack("cell").reindex(columns=list(CELLS))
    confirming_ms = latencies[CONFIRMATORY_CELLS].mean(axis=1, skipna=False)
    disconfirming_ms = latencies.drop(columns=CONFIRMATORY_CELLS).mean(axis=1, skipna=False)
    people = pd.concat([shares, latencies], axis=1).assign(
        chosen_first=couples.mean(axis=1),
        rewarded_first=(only_chosen + 1 - only_unchosen) / 2,
        confirmatory_first=(both + 1 - neither) / 2,
        confirmatory_latency_ms=confirming_ms - disconfirming_ms,
    )
    return people.rename_axis(columns=None).reset_index()


def first_uncovered(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return `chosen_uncovered_first`, where either outcome could be uncovered by looking at it.

    A covered outcome cannot draw the eye by what it is, so only the choice can matter there.
    """
    offers_one = trials.reindex(columns=["feedback"])["feedback"].isin(["partial", "none"])
    rows = trials[is_revealed_by(trials, "gaze") & ~offers_one]
    shares = share_of_chosen(rows, "first_look", ["participant", *by])
    return shares.rename("chosen_uncovered_first").reset_index()


def confirmatory_time_course(
    outcomes: pd.DataFrame, looks: pd.DataFrame, by: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the chance of fixating a `confirmatory` and a `disconfirmatory` outcome, by `time_ms`.

    `outcomes` are from `looking.seen_outcomes`, for trials that show both openly. A couple has four
    curves of `looking.time_course`: chosen and unchosen in each pair. Two are confirmatory, and two
    are not. Each kind is averaged within the couple, and then over the couples that count. The
    `difference` is confirmatory minus disconfirmatory.
    """
    key = ["participant", *by, "time_ms"]
    curves = looking.time_course(outcomes, looks, by)
    pair = curves["pair"].astype("str")
    is_rewarded = np.where(
        curves["chosen"],
        pair.map({name: chosen for name, (chosen, _) in PAIRS.items()}),
        pair.map({name: unchosen for name, (_, unchosen) in PAIRS.items()}),
    )
    curves["is_confirmatory"] = curves["chosen"] == is_rewarded
    curves["is_like"] = pair.isin(LIKE_PAIRS)
    by_kind = curves.groupby([*key, "is_like", "is_confirmatory"], observed=True)["fixating"]
    couples = by_kind.mean().where(by_kind.count() == 2).unstack("is_confirmatory")
    couples = couples.reindex(columns=[True, False]).dropna()
    people = couples.groupby(level=key, observed=True).mean()
    people.columns = ["confirmatory", "disconfirmatory"]
    people["difference"] = people["confirmatory"] - people["disconfirmatory"]
    return people.reset_index()

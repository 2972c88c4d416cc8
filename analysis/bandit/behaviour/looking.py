"""Where people looked during feedback: dwell, its time course, and what draws a look.

These are the gaze analyses of Tarantola et al. (2021). They all start from `seen_outcomes`, a table
with a row for each outcome that was shown. Its words:

- *Dwell* is the time spent fixating an outcome, as a share of the feedback period or in ms.
- An outcome's *cell* is one of four: its symbol was chosen or not, and rewarded or not.
- A trial's *pair* is one of four: which of its two symbols were rewarded.
- *Looks* is a table of single fixations on outcomes, which only sessions have. It has the columns
  of OUTCOME, and `start_ms` and `end_ms` from the onset of feedback.

Cells and pairs exist only where outcomes take two values. In *look-to-reveal* trials an outcome
shows only while it is looked at, so every one that showed was looked at. What people chose there is
which outcomes to uncover, and uncovering.py measures that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from gazebias.analysis.bandit.behaviour.performance import is_forced
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.logistic import fit_random_intercept
from gazebias.sessions.bandit.outcomes import SIDES, both_sides, scaled_rewards
from gazebias.sessions.bandit.reveal import is_revealed_by

# The columns that identify a trial, and one of its outcomes.
TRIAL = ["participant", "visit", "trial"]
OUTCOME = [*TRIAL, "side"]
# The paper's four panels, by whether the chosen and the unchosen symbol were rewarded.
PAIRS = {
    "only_chosen_rewarded": (True, False),
    "missed_opportunity": (False, True),
    "both_rewarded": (True, True),
    "neither_rewarded": (False, False),
}
# By whether the choice was forced and whether only one outcome was shown. The paper's is first.
TRIAL_KINDS = {
    "free choice, both outcomes": (False, False),
    "free choice, one outcome": (False, True),
    "forced choice, both outcomes": (True, False),
    "forced choice, one outcome": (True, True),
}
# These come last, and are not divided by how many outcomes showed, as that was up to the person.
LOOK_TO_REVEAL_KINDS = ("free choice, look to reveal", "forced choice, look to reveal")
TIME_BINS = 60


class LookRegression(NamedTuple):
    """The terms (term, estimate, se, z, p_value) and the SD of people's intercepts, in log odds."""

    terms: pd.DataFrame
    intercept_sd: float


def seen_outcomes(trials: pd.DataFrame, feedback_ms: float, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return a row for each outcome that was shown in an answered trial whose gaze is known.

    Beside OUTCOME and `by`, the columns are trial_kind, feedback_ms, looked_at_either, chosen,
    cell, pair, reward_difference (this reward minus the other) and dwell (a share). Lost gaze is
    left out, never counted as not looking. `feedback_ms` is for trials that do not give their own.
    An outcome that was shown alone has no pair, and nor has one that had to be uncovered.
    """
    rewards = scaled_rewards(trials)
    is_shown = ~np.isnan(rewards)
    dwell = np.where(is_shown, both_sides(trials, "_dwell"), 0)
    has_gaze = trials["choice"].notna().to_numpy() & ~np.isnan(dwell).any(axis=1)
    of_trial = trials.filter(dict.fromkeys([*TRIAL, *by])).assign(
        trial_kind=trial_kinds(trials),
        feedback_ms=trials.reindex(columns=["feedback_ms"])["feedback_ms"].fillna(feedback_ms),
        looked_at_either=dwell.sum(axis=1) > 0,
    )
    is_by_gaze = is_revealed_by(trials, "gaze")
    sides = []
    for index, side in enumerate(SIDES):
        is_chosen = (trials["choice"] == side).to_numpy(bool)
        reward, other_reward = rewards[:, index], rewards[:, 1 - index]
        chosen_reward = np.where(is_chosen, reward, other_reward)
        unchosen_reward = np.where(is_chosen, other_reward, reward)
        outcomes = of_trial.assign(
            side=side,
            chosen=is_chosen,
            cell=_named(CELLS, is_chosen, reward),
            pair=_named(PAIRS, chosen_reward, np.where(is_by_gaze, np.nan, unchosen_reward)),
            reward_difference=reward - other_reward,
            dwell=dwell[:, index],
        )
        sides.append(outcomes[has_gaze & is_shown[:, index]])
    return pd.concat(sides, ignore_index=True)


def trial_kinds(trials: pd.DataFrame) -> pd.Categorical:
    """Give each trial one of TRIAL_KINDS or LOOK_TO_REVEAL_KINDS."""
    forced = is_forced(trials).to_numpy()
    lacks_an_outcome = np.isnan(both_sides(trials, "_reward")).any(axis=1)
    kinds = _named(TRIAL_KINDS, forced, lacks_an_outcome).add_categories(LOOK_TO_REVEAL_KINDS)
    is_by_gaze = is_revealed_by(trials, "gaze")
    kinds[is_by_gaze & ~forced], kinds[is_by_gaze & forced] = LOOK_TO_REVEAL_KINDS
    return kinds


def comparable(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Keep the outcomes of one kind of trial: the first of `trial_kinds` that occurs.

    An outcome that is shown alone has no rival for gaze, and a forced choice is not one's own.
    """
    codes = outcomes["trial_kind"].cat.codes
    return outcomes[codes == codes.min()]


def count_trials(outcomes: pd.DataFrame) -> int:
    """Count the trials that these outcomes come from."""
    return len(outcomes.drop_duplicates(TRIAL))


def dwell_times(outcomes: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return each person's mean dwell in each cell, and at each level of `by`.

    `dwell_ms` averages over all trials. `dwell_given_look_ms`, the paper's measure, averages over
    those in which either outcome was looked at. `look_length_ms` counts only the outcomes that were
    themselves looked at, and `looked` is their share. That is missing for look-to-reveal trials,
    where it would be 1 by construction.
    """
    dwell_ms = outcomes["dwell"] * outcomes["feedback_ms"]
    key = ["participant", *by, "cell"]
    measures = outcomes[key].assign(
        dwell_ms=dwell_ms,
        dwell_given_look_ms=dwell_ms.where(outcomes["looked_at_either"]),
        look_length_ms=dwell_ms.where(dwell_ms > 0),
        looked=(dwell_ms > 0).astype(float).mask(outcomes["trial_kind"].isin(LOOK_TO_REVEAL_KINDS)),
    )
    return measures.groupby(key, observed=True).mean().reset_index()


def with_timed_looks(outcomes: pd.DataFrame, looks: pd.DataFrame) -> pd.DataFrame:
    """Leave out visits that have dwell but no looks: they came from a table, not a session."""
    visit = ["participant", "visit"]
    visits_with_looks = pd.MultiIndex.from_frame(looks[visit])
    has_looks = pd.MultiIndex.from_frame(outcomes[visit]).isin(visits_with_looks)
    never_looked = outcomes.groupby(visit)["dwell"].transform("max") == 0
    return outcomes[has_looks | never_looked]


def time_course(
    outcomes: pd.DataFrame, looks: pd.DataFrame, by: Sequence[str] = ()
) -> pd.DataFrame:
    """Return each person's chance of `fixating` an outcome, by pair, chosen and `time_ms`.

    In each time bin, whose middle is `time_ms`, the chance is the time spent fixating such outcomes
    divided by the time for which they were shown. Each level of `by` has curves of its own.
    """
    key = ["participant", *by, "pair", "chosen"]
    edges_ms = np.linspace(0, outcomes["feedback_ms"].max(), TIME_BINS + 1)
    times_ms = pd.Index((edges_ms[:-1] + edges_ms[1:]) / 2, name="time_ms")

    def ms_in_bins(spans: pd.DataFrame) -> pd.DataFrame:
        """Add up how much of each bin these spans of time cover, with a column for each bin."""
        start_ms = spans[["start_ms"]].to_numpy(float)
        end_ms = spans[["end_ms", "feedback_ms"]].to_numpy(float).min(axis=1, keepdims=True)
        # Clipped to a span, the edges of a bin are as far apart as the span covers of it.
        covered = pd.DataFrame(np.diff(edges_ms.clip(start_ms, end_ms)), spans.index, times_ms)
        return covered.groupby([spans[name] for name in key]).sum()

    fixated = ms_in_bins(looks[[*OUTCOME, "start_ms", "end_ms"]].merge(outcomes, on=OUTCOME))
    shown = ms_in_bins(outcomes.assign(start_ms=0.0, end_ms=np.inf))
    chances = fixated.reindex(shown.index, fill_value=0.0) / shown
    return chances.stack().dropna().rename("fixating").reset_index()


def look_regression(
    outcomes: pd.DataFrame, trialwise: pd.DataFrame | None
) -> LookRegression | None:
    """Fit the paper's logistic regression of whether each outcome was looked at:

        logit P(look) = intercept + person's own intercept + b1 * reward difference
                        + b2 * missed opportunity + b3 * |prediction error|

    `trialwise` is a fitted model's table, which gives the prediction errors. Without it, the last
    term is left out. None means that the data cannot determine the regression, as when some kind
    of outcome was always or never looked at.
    """
    if trialwise is not None:
        outcomes = outcomes.merge(trialwise[[*OUTCOME, "prediction_error"]], on=OUTCOME)
    design = pd.DataFrame(
        {
            "intercept": 1.0,
            "reward_difference": outcomes["reward_difference"],
            "missed_opportunity": outcomes["pair"] == "missed_opportunity",
        }
    )
    if trialwise is not None:
        design["absolute_prediction_error"] = outcomes["prediction_error"].abs()
    fit = fit_random_intercept(
        design.to_numpy(float),
        (outcomes["dwell"] > 0).to_numpy(float),
        pd.factorize(outcomes["participant"])[0],
    )
    if np.isnan(fit.se).any():
        return None
    z = fit.coefficients / fit.se
    columns = {"estimate": fit.coefficients, "se": fit.se, "z": z, "p_value": 2 * ndtr(-abs(z))}
    return LookRegression(pd.DataFrame({"term": design.columns, **columns}), fit.intercept_sd)


def _named(
    kinds: dict[str, tuple[bool, bool]], first: ArrayLike, second: ArrayLike
) -> pd.Categorical:
    """Name each row by the kind that its two values match. It is missing if they match none."""
    matches = [
        np.equal(first, kinds_first) & np.equal(second, kinds_second)
        for kinds_first, kinds_second in kinds.values()
    ]
    return pd.Categorical.from_codes(np.select(matches, list(range(len(kinds))), -1), list(kinds))

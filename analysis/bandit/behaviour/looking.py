"""Where people looked during feedback: dwell, its time course, and what draws a look."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from gazebias.analysis.bandit.behaviour.performance import is_forced
from gazebias.analysis.bandit.models import CELLS
from gazebias.analysis.logistic import fit_random_intercept
from gazebias.sessions.tables import scaled_rewards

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
TIME_BINS = 60


def seen_outcomes(trials: pd.DataFrame, feedback_ms: float, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each outcome that was shown in an answered trial whose gaze is known.

    Lost gaze is left out, never counted as not looking. `feedback_ms` is for trials that do not
    give their own. An outcome that was shown alone has no `pair`.
    """
    scaled = scaled_rewards(trials)
    shown = ~np.isnan(scaled)
    dwell = np.where(shown, trials.reindex(columns=["left_dwell", "right_dwell"]).astype(float), 0)
    known = trials["choice"].notna().to_numpy() & ~np.isnan(dwell).any(axis=1)
    both = trials.filter(dict.fromkeys([*TRIAL, *by])).assign(
        trial_kind=_named(TRIAL_KINDS, is_forced(trials).to_numpy(), ~shown.all(axis=1)),
        feedback_ms=trials.reindex(columns=["feedback_ms"])["feedback_ms"].fillna(feedback_ms),
        looked_at_either=dwell.sum(axis=1) > 0,
    )
    sides = []
    for at, side in enumerate(("left", "right")):
        chosen = (trials["choice"] == side).to_numpy(bool)
        own, rival = scaled[:, at], scaled[:, 1 - at]
        outcomes = both.assign(
            side=side,
            chosen=chosen,
            cell=_named(CELLS, chosen, own),
            pair=_named(PAIRS, np.where(chosen, own, rival), np.where(chosen, rival, own)),
            reward_difference=own - rival,
            dwell=dwell[:, at],
        )
        sides.append(outcomes[known & shown[:, at]])
    return pd.concat(sides, ignore_index=True)


def comparable(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The outcomes of one kind of trial: the paper's, or else the nearest to it.

    An outcome that is shown alone has no rival for gaze, and a forced choice is not one's own.
    """
    codes = outcomes["trial_kind"].cat.codes
    return outcomes[codes == codes.min()]


def count_trials(outcomes: pd.DataFrame) -> int:
    """How many trials these outcomes come from."""
    return len(outcomes.drop_duplicates(TRIAL))


def dwell_times(outcomes: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Each person's mean dwell for each kind of outcome, in all trials and in those with a look.

    `dwell_given_look_ms` is the paper's: trials in which either outcome was looked at.
    `look_length_ms` counts only the outcomes that were themselves looked at.
    """
    dwell_ms = outcomes["dwell"] * outcomes["feedback_ms"]
    key = ["participant", *by, "cell"]
    measures = outcomes[key].assign(
        dwell_ms=dwell_ms,
        dwell_given_look_ms=dwell_ms.where(outcomes["looked_at_either"]),
        look_length_ms=dwell_ms.where(dwell_ms > 0),
        looked=dwell_ms > 0,
    )
    return measures.groupby(key, observed=True).mean().reset_index()


def with_timed_looks(outcomes: pd.DataFrame, looks: pd.DataFrame) -> pd.DataFrame:
    """Leave out visits that have dwell but no looks: they came from a table, not a session."""
    visit = ["participant", "visit"]
    timed = pd.MultiIndex.from_frame(outcomes[visit]).isin(pd.MultiIndex.from_frame(looks[visit]))
    return outcomes[timed | (outcomes.groupby(visit)["dwell"].transform("max") == 0)]


def time_course(outcomes: pd.DataFrame, looks: pd.DataFrame) -> pd.DataFrame:
    """Each person's chance of `fixating` an outcome, by pair, chosen and a time bin's middle.

    A trial counts in a bin only for as long as its outcomes were still shown.
    """
    key = ["participant", "pair", "chosen"]
    edges_ms = np.linspace(0, outcomes["feedback_ms"].max(), TIME_BINS + 1)
    times_ms = pd.Index((edges_ms[:-1] + edges_ms[1:]) / 2, name="time_ms")

    def ms_in_bins(spans: pd.DataFrame) -> pd.DataFrame:
        start_ms, end_ms = (spans[[name]].to_numpy(float) for name in ("start_ms", "end_ms"))
        end_ms = np.minimum(end_ms, spans[["feedback_ms"]].to_numpy(float))
        covered = pd.DataFrame(np.diff(edges_ms.clip(start_ms, end_ms)), spans.index, times_ms)
        return covered.groupby([spans[name] for name in key]).sum()

    fixated = ms_in_bins(looks[[*OUTCOME, "start_ms", "end_ms"]].merge(outcomes, on=OUTCOME))
    shown = ms_in_bins(outcomes.assign(start_ms=0.0, end_ms=np.inf))
    chances = fixated.reindex(shown.index, fill_value=0.0) / shown
    return chances.stack().dropna().rename("fixating").reset_index()


def look_regression(
    outcomes: pd.DataFrame, trialwise: pd.DataFrame | None
) -> tuple[pd.DataFrame, float] | None:
    """The paper's multilevel regression of looking, and the SD of people's intercepts.

    Without a model's trial-wise values it lacks the prediction error. None means that the data
    cannot determine it, as when some kind of outcome was always or never looked at.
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
    return pd.DataFrame({"term": design.columns, **columns}), fit.intercept_sd


def _named(
    kinds: dict[str, tuple[bool, bool]], first: ArrayLike, second: ArrayLike
) -> pd.Categorical:
    matches = [np.equal(first, a) & np.equal(second, b) for a, b in kinds.values()]
    return pd.Categorical.from_codes(np.select(matches, list(range(len(kinds))), -1), list(kinds))

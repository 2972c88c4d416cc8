"""Where people looked during feedback: dwell, its time course, and what draws a look."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gazebias.analysis.bandit.behaviour.logistic import fit_random_intercept
from gazebias.analysis.bandit.models import CELLS

TRIAL = ["participant", "visit", "trial"]
OUTCOME = [*TRIAL, "side"]
# The paper's four panels, by whether the chosen and the unchosen symbol were rewarded.
PAIRS = {
    "only_chosen_rewarded": (True, False),
    "missed_opportunity": (False, True),
    "both_rewarded": (True, True),
    "neither_rewarded": (False, False),
}
TIME_BINS = 60


def seen_outcomes(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each side of each answered trial whose gaze is known.

    Lost gaze is left out, never counted as not looking.
    """
    dwell = trials.reindex(columns=["left_dwell", "right_dwell"]).astype(float)
    known = trials["choice"].notna() & dwell.notna().all(axis=1)
    trials, dwell = trials[known], dwell[known]
    sides = []
    for side, other in (("left", "right"), ("right", "left")):
        chosen = (trials["choice"] == side).to_numpy(bool)
        rewarded, rival = (trials[f"{name}_reward"].to_numpy() == 1 for name in (side, other))
        pair = np.where(chosen, rewarded, rival), np.where(chosen, rival, rewarded)
        sides.append(
            trials[TRIAL].assign(
                side=side,
                chosen=chosen,
                cell=_named(CELLS, chosen, rewarded),
                pair=_named(PAIRS, *pair),
                reward_difference=rewarded.astype(float) - rival,
                dwell=dwell[f"{side}_dwell"],
                looked_at_either=dwell.sum(axis=1) > 0,
            )
        )
    return pd.concat(sides, ignore_index=True)


def dwell_times(outcomes: pd.DataFrame, feedback_ms: float) -> pd.DataFrame:
    """Each person's mean dwell for each kind of outcome, in all trials and in those with a look.

    `dwell_given_look_ms` is the paper's: trials in which either outcome was looked at.
    `look_length_ms` counts only the outcomes that were themselves looked at.
    """
    dwell_ms = outcomes["dwell"] * feedback_ms
    measures = outcomes[["participant", "cell"]].assign(
        dwell_ms=dwell_ms,
        dwell_given_look_ms=dwell_ms.where(outcomes["looked_at_either"]),
        look_length_ms=dwell_ms.where(dwell_ms > 0),
        looked=dwell_ms > 0,
    )
    return measures.groupby(["participant", "cell"], observed=True).mean().reset_index()


def with_timed_looks(outcomes: pd.DataFrame, looks: pd.DataFrame) -> pd.DataFrame:
    """Leave out visits that have dwell but no looks: they came from a table, not a session."""
    visit = ["participant", "visit"]
    timed = pd.MultiIndex.from_frame(outcomes[visit]).isin(pd.MultiIndex.from_frame(looks[visit]))
    return outcomes[timed | (outcomes.groupby(visit)["dwell"].transform("max") == 0)]


def time_course(outcomes: pd.DataFrame, looks: pd.DataFrame, feedback_ms: float) -> pd.DataFrame:
    """Each person's chance of `fixating` an outcome, by pair, chosen and a time bin's middle."""
    condition = ["participant", "pair", "chosen"]
    edges_ms = np.linspace(0, feedback_ms, TIME_BINS + 1)
    matched = looks[[*OUTCOME, "start_ms", "end_ms"]].merge(outcomes, on=OUTCOME)
    start_ms, end_ms = (matched[[name]].to_numpy(float) for name in ("start_ms", "end_ms"))
    covered = np.diff(edges_ms.clip(start_ms, end_ms), axis=1) / np.diff(edges_ms)
    times_ms = pd.Index((edges_ms[:-1] + edges_ms[1:]) / 2, name="time_ms")
    totals = pd.DataFrame(covered, columns=times_ms).groupby([matched[key] for key in condition])
    counts = outcomes.groupby(condition).size()
    chances = totals.sum().reindex(counts.index, fill_value=0.0).div(counts, axis=0)
    return chances.stack().rename("fixating").reset_index()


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
    kinds: dict[str, tuple[bool, bool]], first: np.ndarray, second: np.ndarray
) -> pd.Categorical:
    matches = [(first == a) & (second == b) for a, b in kinds.values()]
    return pd.Categorical.from_codes(np.argmax(matches, axis=0), list(kinds))

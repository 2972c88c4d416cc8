"""The paper's inclusion test: do a person's choices follow the true reward rates?"""

import math

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from gazebias.analysis.bandit.behaviour.performance import is_free_choice, rate_differences
from gazebias.analysis.logistic import fit_logistic
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.tables import symbol_numbers

PASSED, FAILED, UNTESTED = "passed", "failed", "not tested"


def inclusion_log(trials: pd.DataFrame, settings: BanditAnalysisSettings) -> pd.DataFrame:
    """A row for each person: the test's values, its result and reason, and `included`.

    Only free choices are tested. Only those who fail are left out, and not even they if nobody
    with a choice would remain.
    """
    table = trials[["participant"]].assign(
        choice=trials["choice"].where(is_free_choice(trials)),
        difference=rate_differences(trials),
        can_be_learned=_can_be_learned(trials),
    )
    log = pd.DataFrame(
        {"participant": name, **_test(rows.dropna(subset="choice"), settings.inclusion_alpha)}
        for name, rows in table.groupby("participant", sort=False)
    )
    remain = (log["result"] != FAILED) & (log["choices"] > 0)
    applies = settings.exclude_non_learners and remain.any()
    return log.assign(included=remain if applies else log["choices"] > 0)


def included_rows(trials: pd.DataFrame, log: pd.DataFrame) -> pd.DataFrame:
    """The trials of the people whom the inclusion log keeps."""
    return trials[trials["participant"].isin(log.loc[log["included"], "participant"])]


def _can_be_learned(trials: pd.DataFrame) -> np.ndarray:
    """Whether the visit ever shows an outcome of one of the trial's symbols."""
    shown = trials[["left_reward", "right_reward"]].notna().to_numpy()
    if shown.all():
        return shown[:, 0]
    symbols = symbol_numbers(trials)
    return np.logical_or(*np.isin(symbols, symbols[shown]).T)


def _test(rows: pd.DataFrame, alpha: float) -> dict[str, object]:
    """A likelihood-ratio test of the rate difference against an intercept alone."""
    known = rows[rows["can_be_learned"] & rows["difference"].notna()]
    difference = known["difference"].to_numpy()
    slope = statistic = p_value = math.nan
    if rows.empty:
        result, reason = UNTESTED, "made no free choice"
    elif not rows["can_be_learned"].any():
        result, reason = UNTESTED, "saw no outcome"
    elif known.empty:
        result, reason = UNTESTED, "no true reward rates"
    elif np.ptp(difference) == 0:
        result, reason = UNTESTED, "the rate difference never varies"
    elif known["choice"].nunique() == 1:
        statistic, p_value = 0.0, 1.0
        result, reason = FAILED, "always chose the same side"
    else:
        slope, statistic = _likelihood_ratio(
            difference, (known["choice"] == "left").to_numpy(float)
        )
        p_value = chdtrc(1, statistic)
        result, reason = _decide(slope, p_value, alpha)
    return {
        "choices": len(rows),
        "slope": slope,
        "chi_square": statistic,
        "p_value": p_value,
        "result": result,
        "reason": reason,
    }


def _likelihood_ratio(difference: np.ndarray, chose_left: np.ndarray) -> tuple[float, float]:
    spread = difference.std()
    standard = (difference - difference.mean()) / spread
    fit = fit_logistic(np.column_stack([np.ones(len(standard)), standard]), chose_left)
    counts = np.array([chose_left.sum(), (1 - chose_left).sum()])
    intercept_only = xlogy(counts, counts / counts.sum()).sum()
    return fit.coefficients[1] / spread, max(0.0, 2 * (fit.log_likelihood - intercept_only))


def _decide(slope: float, p_value: float, alpha: float) -> tuple[str, str]:
    if p_value >= alpha:
        return FAILED, f"p is not below {alpha:g}"
    # Someone who mixed up the outcome colours is well predicted, yet has not learned the task.
    if slope < 0:
        return FAILED, "prefers the worse symbol"
    return PASSED, f"p is below {alpha:g}"

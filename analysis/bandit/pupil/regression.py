"""Regress the pupil's time course on the bandit's outcomes and prediction errors.

For each person and each time t after the outcomes, by least squares over their trials,

    change(t) = intercept + the sum, over the chosen and the unchosen symbol, of
                a(t) reward + b(t) surprise + c(t) value + d(t) seen

`reward` is 1 for the better outcome and else 0, and `value` is what the learning model expected.
The prediction error is reward - value, so these two hold it between them, and *surprise* is its
size without its sign. An outcome that was not `seen` has a reward and a surprise of 0. The curves
of a and b are the four *terms*, which a cluster test compares with 0 over people.

A pupil also follows light and the eye's position, and both go with the outcomes unless the design
prevents it. So a term is tested only if `obstacles` finds nothing.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazebias.analysis.bandit.pupil.tables import STEP_MS
from gazebias.analysis.clusters import ALPHA, FEWEST_PEOPLE, ClusterTest, clusters_against_zero
from gazebias.analysis.gaze.sampling import Floats
from gazebias.sessions.trials.common import KEY as TRIAL_KEY

TERMS = ("chosen_reward", "unchosen_reward", "chosen_surprise", "unchosen_surprise")
# A person has a coefficient at a time at which this many of their trials have a value.
FEWEST_TRIALS = 20
# Two colours count as equally bright if their luminances differ by no more than this share.
LUMINANCE_TOLERANCE = 0.03
# A regressor can be told from the others if no more than this share of it is lost to rounding.
ROUNDING = 1e-6


class Coefficients(NamedTuple):
    """People's curves of each term that could be estimated, in percent of the diameter."""

    times_ms: Floats
    # The colour that meant a reward, by participant. The curves' rows are in this order.
    reward_colours: pd.Series
    # By term, with the axes (participant, time). It is NaN where a person had too few trials.
    curves: dict[str, Floats]

    def balanced(self, term: str) -> Floats:
        """Return a term's curves, weighted so that the two colours of reward count equally.

        The pupil also responds to hue, and no two colours are equally bright to everyone. Any such
        response enters a person's curve with the sign of their allocation, so with these weights
        it cancels in the mean even if more people were left out of one half than of the other.
        """
        is_known = np.isfinite(self.curves[term])
        counts = pd.DataFrame(is_known).groupby(self.reward_colours.to_numpy()).transform("sum")
        weights = np.where(is_known, 1 / counts.to_numpy().clip(1), np.nan)
        scale = is_known.sum(axis=0) / np.nansum(weights, axis=0).clip(ROUNDING)
        return self.curves[term] * weights * scale


class PupilTests(NamedTuple):
    """The cluster test of each term."""

    by_term: dict[str, ClusterTest]

    def p_value(self, term: str) -> float:
        """Return a term's p value, multiplied by the number of terms that were tested."""
        return min(1.0, self.by_term[term].p_value * len(self.by_term))

    @property
    def alpha(self) -> float:
        """The level for a single cluster, at which 5% of studies without an effect find any."""
        return ALPHA / len(self.by_term)

    @property
    def effects(self) -> list[str]:
        """The terms that differ from 0."""
        return [term for term in self.by_term if self.p_value(term) < ALPHA]


def with_regressors(
    epochs: pd.DataFrame, trials: pd.DataFrame, trialwise: pd.DataFrame | None
) -> pd.DataFrame:
    """Return the epochs of those of these trials that showed an outcome, with their regressors.

    `trialwise` has the model's value for each trial and side. Without it, there is no surprise.
    """
    trials = trials.dropna(subset="choice")
    regressors = trials[TRIAL_KEY].copy()
    rewards = trials[["left_reward", "right_reward"]].astype(float)
    # Conditions can differ in their points, and each has two outcomes.
    conditions = trials.reindex(columns=["condition"])["condition"]
    worse = rewards.min(axis=1).groupby(conditions, dropna=False).transform("min")
    for role, is_left in (
        ("chosen", trials["choice"] == "left"),
        ("unchosen", trials["choice"] != "left"),
    ):
        points = rewards["left_reward"].where(is_left, rewards["right_reward"])
        regressors[f"{role}_seen"] = points.notna().astype(float)
        regressors[f"{role}_reward"] = (points > worse).astype(float)
        if trialwise is not None:
            of_role = trialwise[trialwise["chosen"] == int(role == "chosen")]
            model = trials[TRIAL_KEY].merge(of_role, on=TRIAL_KEY, how="left")
            regressors[f"{role}_value"] = model["value"].to_numpy()
            regressors[f"{role}_surprise"] = model["prediction_error"].abs().fillna(0).to_numpy()
    has_outcome = (regressors["chosen_seen"] > 0) | (regressors["unchosen_seen"] > 0)
    return epochs.merge(regressors[has_outcome], on=TRIAL_KEY)


def stacked_epochs(cells: Iterable[NDArray[np.float32]], length: int) -> Floats:
    """Return epochs of any lengths as one array of (trial, time), padded with NaN."""
    epochs = list(cells)
    values = np.full((len(epochs), length), np.nan)
    for row, epoch in zip(values, epochs, strict=True):
        row[: len(epoch)] = epoch[:length]
    return values


def common_times_ms(epochs: pd.DataFrame) -> Floats:
    """Return the times that at least half of the epochs reach."""
    return STEP_MS * np.arange(int(epochs["change_percent"].map(len).median()), dtype=float)


def regress(epochs: pd.DataFrame, column: str = "change_percent") -> Coefficients:
    """Fit each person's kept epochs, as `with_regressors` gives them."""
    times_ms = common_times_ms(epochs)
    names = list(epochs.filter(regex=r"^(un)?chosen_(reward|surprise|value|seen)$"))
    people = epochs.groupby("participant")
    fits = np.array(
        [
            _least_squares(rows[names].to_numpy(float), stacked_epochs(rows[column], len(times_ms)))
            for _, rows in people
        ]
    )
    curves = {term: fits[:, :, names.index(term)] for term in TERMS if term in names}
    estimated = {term: values for term, values in curves.items() if np.isfinite(values).any()}
    return Coefficients(times_ms, people["reward_colour"].first(), estimated)


def _least_squares(regressors: Floats, changes: Floats) -> Floats:
    """Return (time, regressor), from regressors as (trial, regressor) and changes as (trial, time).

    At each time b = (X'X)+ X'y over the trials that have a value then, where + is the
    pseudo-inverse. A coefficient is NaN if its regressor is constant, or a sum of the others.
    """
    design = np.column_stack([regressors, np.ones(len(regressors))])
    has_value = np.isfinite(changes) & np.isfinite(design).all(axis=1, keepdims=True)
    design = np.nan_to_num(design)
    products = np.einsum("nt,ni,nj->tij", has_value.astype(float), design, design, optimize=True)
    inverse = np.linalg.pinv(products, rcond=ROUNDING**2 * len(design), hermitian=True)
    coefficients = np.einsum("tij,jt->ti", inverse, design.T @ np.where(has_value, changes, 0))
    is_distinct = np.einsum("tij,tji->ti", inverse, products) > 1 - ROUNDING**0.5
    has_trials = has_value.sum(axis=0)[:, None] >= FEWEST_TRIALS
    return np.where(is_distinct & has_trials, coefficients, np.nan)[:, :-1]


def obstacles(epochs: pd.DataFrame, fitted: Coefficients, colours_were_matched: bool) -> list[str]:
    """Return each reason why these data cannot show that the pupil responds to outcomes as such.

    `colours_were_matched` says that a photometer has shown the two colours to be equally bright.
    """
    reasons = []
    if not epochs["is_gaze_held"].all():
        reasons.append(
            "gaze was free, and where it went both follows the outcomes and changes the pupil"
        )
    luminances = epochs[["orange_luminance", "purple_luminance"]]
    differences = 1 - luminances.min(axis=1) / luminances.max(axis=1)
    if differences.max() > LUMINANCE_TOLERANCE and not colours_were_matched:
        reasons.append(f"the two outcome colours differ in luminance by {differences.max():.0%}")
    if epochs["has_points"].any():
        reasons.append("the outcomes differ in their written points, and so in luminance")
    has_curve = np.zeros(len(fitted.reward_colours), dtype=bool)
    for curves in fitted.curves.values():
        has_curve |= np.isfinite(curves).any(axis=1)
    if has_curve.sum() < FEWEST_PEOPLE:
        reasons.append(
            f"fewer than {FEWEST_PEOPLE} people have {FEWEST_TRIALS} epochs with varied outcomes"
        )
    elif fitted.reward_colours[has_curve].nunique() < 2:
        reasons.append("a reward had the same colour for everyone")
    return reasons


def compare_with_zero(fitted: Coefficients, rng: np.random.Generator) -> PupilTests:
    """Test each term over people. The first value is the baseline itself, and is left out."""
    return PupilTests(
        {
            term: clusters_against_zero(fitted.balanced(term)[:, 1:], fitted.times_ms[1:], rng)
            for term in fitted.curves
        }
    )

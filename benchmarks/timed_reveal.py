"""False effects and power of the design timed-reveal, with people written in plain NumPy.

gazebias deals the trials and analyses them with its default settings. The people come from nothing
of gazebias, so they do not share the assumptions of its models. All of them have the paper's
confirmation bias. A study has 29 people, and takes about 5 CPU seconds.

To run some studies of one kind: python benchmarks/timed_reveal.py KIND STUDIES SEED
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from rows import Row, judged
from scipy.special import expit, logit

from gazebias.analysis.bandit.behaviour.inclusion import included_rows, inclusion_log
from gazebias.analysis.bandit.choices import arrange
from gazebias.analysis.bandit.simulation.cohort import TIMED_SHARES, planned_trials
from gazebias.analysis.bandit.verdict.judgement import judge
from gazebias.analysis.estimate import Estimate
from gazebias.sessions.seeds import derive_seed, random_stream
from gazebias.sessions.settings.files import load_settings
from gazebias.sessions.settings.template import design_file
from gazebias.sessions.tables import check_trials

Floats = NDArray[np.float64]
SIDES = ("left", "right")
PEOPLE = 29
STUDIES = 40
# The mean share of an outcome's showing that is spent looking at it.
USUAL_LOOKED_SHARE = 0.6
# The correlation of a liking from one trial to the next. A fixed one the wide model would absorb.
LIKING_PERSISTENCE = 0.97


class Viewers(NamedTuple):
    """What links gaze to learning in a cohort. Every number is in log odds."""

    # For each SD of a passing attention to an outcome: added to the rate, and to the share looked.
    attention_to_learning: float = 0.0
    attention_to_gaze: float = 0.0
    # The SD of a drifting liking for a symbol, which draws choices, and what each unit adds to the
    # share looked if the symbol pays, or takes off if it does not.
    liking_sd: float = 0.0
    liking_to_gaze: float = 0.0
    # The only true effect of looking: added to the rate by a look for the whole feedback period.
    looking: float = 0.0


KINDS = {
    "attention": Viewers(attention_to_learning=0.8, attention_to_gaze=1.2),
    "liked_news": Viewers(liking_sd=1, liking_to_gaze=1.5),
    # The group mean in Tarantola et al. (2021).
    "papers_effect": Viewers(looking=1.86),
}


def play(plans: pd.DataFrame, who: Viewers, rng: np.random.Generator) -> pd.DataFrame:
    """Let people play the planned trials, and return the trial table that a lab would have."""
    people = plans["participant"].nunique()
    # These are (person, trial, side). The planned shares are (chosen, unchosen).
    pairs = pd.factorize(plans[list(SIDES)].to_numpy().ravel())[0].reshape(people, -1, 2)
    rewards = plans[["left_reward", "right_reward"]].to_numpy(float).reshape(pairs.shape)
    planned_shares = plans[TIMED_SHARES].to_numpy(float).reshape(pairs.shape)
    chosen, shown, dwell = (np.zeros(pairs.shape) for _ in range(3))

    def trait(mean: float, sd: float) -> Floats:
        return rng.normal(mean, sd, (people, 1))

    baseline, bias, tau = trait(-2.4, 0.4), trait(2.55, 0.4), np.exp(trait(2.09, 0.3))
    looking = trait(who.looking, 0.4 if who.looking else 0)
    values = np.zeros((people, pairs.max() + 1))
    likings = rng.normal(0, who.liking_sd, values.shape)
    for trial in range(pairs.shape[1]):
        on_offer, reward = (np.arange(people)[:, None], pairs[:, trial]), rewards[:, trial]
        pull = tau * values[on_offer] + likings[on_offer]
        chose_left = rng.random((people, 1)) < expit(pull[:, :1] - pull[:, 1:])
        chosen[:, trial] = np.hstack([chose_left, ~chose_left])
        shares = planned_shares[:, trial]
        shown[:, trial] = np.where(chose_left, shares, shares[:, ::-1])

        attention = rng.normal(size=reward.shape)
        interest = who.attention_to_gaze * attention + rng.normal(0, 0.5, reward.shape)
        interest += who.liking_to_gaze * likings[on_offer] * (2 * reward - 1)
        dwell[:, trial] = shown[:, trial] * expit(logit(USUAL_LOOKED_SHARE) + interest)
        rate_logit = baseline + bias * (chosen[:, trial] - 0.5) * (reward - 0.5)
        rate_logit += who.attention_to_learning * attention + looking * (dwell[:, trial] - 0.3)
        values[on_offer] += expit(rate_logit) * (reward - values[on_offer])
        step_sd = who.liking_sd * np.sqrt(1 - LIKING_PERSISTENCE**2)
        likings = rng.normal(LIKING_PERSISTENCE * likings, step_sd)

    table = plans.drop(columns=TIMED_SHARES)
    table["choice"] = np.where(chosen[..., 0].ravel() == 1, "left", "right")
    for index, side in enumerate(SIDES):
        table[f"{side}_dwell"] = dwell[..., index].ravel().round(3)
        table[f"{side}_shown_ms"] = (shown[..., index].ravel() * table["feedback_ms"]).round()
    return check_trials(table)


def looking_estimate(kind: str, seed: int, *, hides_durations: bool = False) -> Estimate:
    """Run one study. With its durations hidden, the analysis falls back on people's own dwell."""
    study, _ = load_settings(
        Path(__file__).parent, required=False, design=design_file("timed-reveal")
    )
    rng, settings = random_stream(seed, "timed reveal"), study.analysis.bandit
    trials = play(planned_trials(study, PEOPLE, rng), KINDS[kind], rng)
    if hides_durations:
        trials = trials.drop(columns="reveal")
    included = included_rows(trials, inclusion_log(trials, settings))
    judgement = judge(arrange(included), settings, seed, claims=["looking"])
    if judgement.looking is None or not judgement.fit.is_reliable:
        return Estimate.unknown()
    return judgement.looking


def measure(seed: int) -> Iterator[Row]:
    for kind, who in KINDS.items():
        seeds = [derive_seed(seed, kind, study) for study in range(STUDIES)]
        estimates = Parallel(-1)(delayed(looking_estimate)(kind, each) for each in seeds)
        if who.looking:
            found = sum(estimate.sign > 0 for estimate in estimates)
            yield judged(kind, f"found, of {STUDIES}", found, ">= 80%", found >= 0.8 * STUDIES)
        else:
            # With a true rate of 5%, over five of 40 would happen in 1 run of 70.
            claimed = sum(estimate.sign != 0 for estimate in estimates)
            yield judged(kind, f"false effects, of {STUDIES}", claimed, "<= 5", claimed <= 5)
            # This shows that these people would fool an analysis of their dwell.
            from_dwell = looking_estimate(kind, seeds[0], hides_durations=True).mean
            yield {"case": kind, "measure": "association with dwell, one study", "ours": from_dwell}
        unreliable = sum(not estimate.is_known for estimate in estimates)
        yield {"case": kind, "measure": "unreliable fits", "ours": unreliable}


if __name__ == "__main__":
    kind_name, study_count, first_seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    for number in range(study_count):
        estimate = looking_estimate(kind_name, derive_seed(first_seed, kind_name, number))
        print(kind_name, number, estimate.sign, estimate.in_words(2), flush=True)

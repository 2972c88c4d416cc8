"""The verdict's model: confirmation bias beside everything that is known to look like it."""

from dataclasses import replace
from typing import Any

from gazebias.analysis.bandit.models.paper import EFFECT, INTERCEPT, LOG_TAU, update
from gazebias.analysis.bandit.models.rivals import with_lapses
from gazebias.analysis.modelling.language.expression import Value, exp, logistic
from gazebias.analysis.modelling.language.model import Model, Parameter

NAME = "wide"
# Traces of earlier choices, from the last choice alone to a slow habit.
TRACE_RATES = {"last_choice": 1.0, "fast_habit": 0.4, "slow_habit": 0.12, "slowest_habit": 0.03}
EARLY_OUTCOMES = 10
SURPRISE_RATE = 0.4
# Each predictor of the learning rate is centred near its usual value, so that the intercept is
# the logit of a usual rate.
USUAL_DWELL, USUAL_SURPRISE = 0.1, 0.25
# Centred, these are small. On short designs a wider prior lets them pass for an interaction.
MAIN_EFFECT = Parameter(0, 1)
HABIT = Parameter(0, 1, scale=0.5)


def starting_value(p: Any) -> Value:
    """From a little below the worse outcome to a little above the better, so that 0 is in reach."""
    return 1.2 * logistic(p.start) - 0.1


def follow(arm: Any, name: str, target: Value, rate: Value) -> None:
    setattr(arm, name, getattr(arm, name) + rate * (target - getattr(arm, name)))


def wide_model(
    *, has_gaze: bool = True, sees_unchosen: bool = True, has_forced: bool = False
) -> Model:
    """Without the unchosen outcome, only the effect of reward can be estimated: positivity."""
    effects = {
        "rewarded": lambda arm: arm.reward - 0.5,
        "chosen": lambda arm: arm.chosen - 0.5,
        "interaction": lambda arm: (arm.chosen - 0.5) * (arm.reward - 0.5),
        "fixation": lambda arm: arm.dwell - USUAL_DWELL,
        "early": lambda arm: exp(-arm.outcomes / EARLY_OUTCOMES),
        "surprise": lambda arm: arm.surprise - USUAL_SURPRISE,
    }
    for name in ["fixation"] * (not has_gaze) + ["chosen", "interaction"] * (not sees_unchosen):
        del effects[name]

    # A choice that was forced may leave another habit than one that was free.
    forced_traces = {f"forced_{name}": rate for name, rate in TRACE_RATES.items() if has_forced}
    traces, habits = [*TRACE_RATES, *forced_traces], ["pair_habit", "last_outcome", "win_stay"]

    def choose(p: Any, left: Any, right: Any, person: Any) -> Value:
        habit = sum(
            getattr(p, n) * (getattr(left, n) - getattr(right, n)) for n in [*traces, *habits]
        )
        learned = exp(p.log_tau) * (left.value - right.value)
        return (
            learned + habit + left.liking - right.liking + p.side + p.side_habit * person.last_side
        )

    def learn(p: Any, left: Any, right: Any, person: Any, trial: Any) -> None:
        free = 1 - trial.forced
        person.last_side = left.chosen - right.chosen
        for arm in (left, right):
            logit = p.intercept + sum(getattr(p, name) * of(arm) for name, of in effects.items())
            update(arm, logistic(logit))
            follow(arm, "surprise", arm.prediction_error**2, arm.seen * SURPRISE_RATE)
            arm.outcomes += arm.seen
            arm.last_outcome = arm.seen * (arm.reward - 0.5)
            follow(arm, "pair_habit", arm.chosen, free)
            follow(arm, "win_stay", arm.chosen * arm.last_outcome, free)
            for name, rate in TRACE_RATES.items():
                follow(arm, name, arm.chosen, rate)
            for name, rate in forced_traces.items():
                follow(arm, name, trial.forced * arm.chosen, rate)

    model = Model(
        NAME,
        choose,
        learn,
        state={
            "value": starting_value,
            "surprise": USUAL_SURPRISE,
            **dict.fromkeys(["outcomes", "last_outcome", "win_stay", *traces], 0),
        },
        pair_state={"pair_habit": 0},
        person_state={"last_side": 0},
        parameters={
            "intercept": INTERCEPT,
            **dict.fromkeys(effects, EFFECT),
            **dict.fromkeys(["rewarded", "chosen"] * sees_unchosen, MAIN_EFFECT),
            "start": Parameter(-0.4, 1.6),
            "log_tau": LOG_TAU,
            **dict.fromkeys(traces, Parameter(0, 2)),
            **dict.fromkeys([*habits, "side", "side_habit"], HABIT),
            "liking": Parameter(0, 0, per_symbol=True),
        },
    )
    return replace(with_lapses(model), name=NAME, description="confirmation beside its look-alikes")

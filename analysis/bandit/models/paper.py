"""The six models of Tarantola et al. (2021), and three of them again with a choice trace."""

from collections.abc import Sequence
from typing import Any

from gazebias.analysis.modelling.language.expression import Value, exp, logistic
from gazebias.analysis.modelling.language.model import Model, Parameter

# What each effect multiplies, in the logit of the learning rate.
EFFECTS = {
    "rewarded": lambda arm: arm.reward,
    "chosen": lambda arm: arm.chosen,
    "interaction": lambda arm: arm.chosen * arm.reward,
    "fixation": lambda arm: arm.dwell,
}
CONFIRMATION = ("rewarded", "chosen", "interaction")
INTERCEPT, EFFECT, LOG_TAU = Parameter(-2, 1.5), Parameter(0, 2), Parameter(1.5, 1)


def delta_rule(name: str, description: str, effects: Sequence[str] = ()) -> Model:
    def choose(p: Any, left: Any, right: Any) -> Value:
        return exp(p.log_tau) * (left.value - right.value)

    def learn(p: Any, left: Any, right: Any) -> None:
        for arm in (left, right):
            logit = p.intercept + sum(getattr(p, each) * EFFECTS[each](arm) for each in effects)
            update(arm, logistic(logit))

    parameters = {"intercept": INTERCEPT, **dict.fromkeys(effects, EFFECT), "log_tau": LOG_TAU}
    return Model(
        name, choose, learn, state={"value": 0}, parameters=parameters, description=description
    )


def update(arm: Any, learning_rate: Value, context: Value = 0) -> None:
    """Move a value towards the outcome, if that was seen."""
    arm.learning_rate = learning_rate
    arm.prediction_error = arm.reward - context - arm.value
    arm.value += arm.seen * learning_rate * arm.prediction_error


def with_choice_trace(model: Model) -> Model:
    """A habit of repeating choices, which otherwise looks like confirmation bias."""

    def choose(p: Any, left: Any, right: Any) -> Value:
        return model.choose(p, left, right) + p.stickiness * (left.trace - right.trace)

    def learn(p: Any, left: Any, right: Any) -> None:
        model.learn(p, left, right)
        for arm in (left, right):
            arm.trace += logistic(p.trace_rate) * (arm.chosen - arm.trace)

    habit = {"stickiness": Parameter(0, 2), "trace_rate": Parameter(-1, 1.5)}
    return Model(
        f"{model.name}p",
        choose,
        learn,
        state={**model.state, "trace": 0},
        parameters={**model.parameters, **habit},
        description=f"{model.description}, choice trace",
    )


m1 = delta_rule("m1", "one learning rate")
m2 = delta_rule("m2", "reward", ["rewarded"])
m3 = delta_rule("m3", "choice", ["chosen"])
m4 = delta_rule("m4", "reward and choice", ["rewarded", "chosen"])
m5 = delta_rule("m5", "confirmation", CONFIRMATION)
m6 = delta_rule("m6", "confirmation and gaze", [*CONFIRMATION, "fixation"])
PAPER = (m1, m2, m3, m4, m5, m6)
WITH_TRACE = tuple(map(with_choice_trace, (m1, m5, m6)))

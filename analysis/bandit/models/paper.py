"""The six models of Tarantola et al. (2021), and three of them again with a choice trace.

Each learns a value for each symbol by the delta rule, and chooses by the difference of values:

    value += rate * (reward - value)
    rate = logistic(intercept + the sum of the model's effects)
    logit of choosing left = exp(log_tau) * (left value - right value)

They differ in what the rate may depend on. Confirmation bias is the `interaction` of choice and
reward: people learn more from rewards for what they chose, and from no reward for what they did
not. In these functions `p` holds a person's parameters, and an arm is one of the symbols on offer.
"""

from collections.abc import Sequence

from gazebias.analysis.modelling.language.expression import Value, exp, logistic
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.recording import Namespace

# What each effect multiplies, in the logit of the learning rate.
EFFECTS = {
    "rewarded": lambda arm: arm.reward,
    "chosen": lambda arm: arm.chosen,
    "interaction": lambda arm: arm.chosen * arm.reward,
    "fixation": lambda arm: arm.dwell,
}
CONFIRMATION = ("rewarded", "chosen", "interaction")
# The priors of the group means. The paper gives none.
INTERCEPT = Parameter(-2, 1.5)
EFFECT = Parameter(0, 2)
LOG_TAU = Parameter(1.5, 1)


class BuiltInModel(Model):
    """A model that comes with gazebias. It behaves like any other; the class only marks it."""


def delta_rule(name: str, description: str, effects: Sequence[str] = ()) -> Model:
    """Make the model whose learning rate has these of the `EFFECTS`."""

    def choose(p: Namespace, left: Namespace, right: Namespace) -> Value:
        return exp(p.log_tau) * (left.value - right.value)

    def learn(p: Namespace, left: Namespace, right: Namespace) -> None:
        for arm in (left, right):
            shift = sum(getattr(p, effect) * EFFECTS[effect](arm) for effect in effects)
            update(arm, logistic(p.intercept + shift))

    parameters = {"intercept": INTERCEPT, **dict.fromkeys(effects, EFFECT), "log_tau": LOG_TAU}
    state = {"value": at_zero_points}
    return BuiltInModel(
        name, choose, learn, state=state, parameters=parameters, description=description
    )


def at_zero_points(_p: Namespace, arm: Namespace) -> Value:
    """A new symbol is expected to pay nothing: a reward of 0 among gains, and of 1 among losses."""
    return arm.reward_of_zero


def update(arm: Namespace, learning_rate: Value, context: Value = 0) -> None:
    """Move an arm's value towards its reward less the `context`, if the outcome was seen."""
    arm.learning_rate = learning_rate
    arm.prediction_error = arm.reward - context - arm.value
    arm.value += arm.seen * learning_rate * arm.prediction_error


def with_choice_trace(model: Model) -> Model:
    """Add a habit of repeating choices, which otherwise looks like confirmation bias.

    A symbol's trace is a running mean of whether it was chosen, and `stickiness` is its weight.
    """

    def choose(p: Namespace, left: Namespace, right: Namespace) -> Value:
        return model.choose(p, left, right) + p.stickiness * (left.trace - right.trace)

    def learn(p: Namespace, left: Namespace, right: Namespace) -> None:
        model.learn(p, left, right)
        for arm in (left, right):
            arm.trace += logistic(p.trace_rate) * (arm.chosen - arm.trace)

    habit = {"stickiness": Parameter(0, 2), "trace_rate": Parameter(-1, 1.5)}
    return BuiltInModel(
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

"""Accounts of learning that have no confirmation bias.

A study can fit these beside the paper's models, to see whether something else explains its choices
as well. In these functions `p` holds a person's parameters, an arm is one of the two symbols on
offer, and `update` is the delta rule: value += rate * (reward - context - value).
"""

from gazebias.analysis.bandit.models.paper import LOG_TAU, BuiltInModel, m1, update
from gazebias.analysis.modelling.language.expression import Value, exp, logistic
from gazebias.analysis.modelling.language.model import Parameter
from gazebias.analysis.modelling.language.recording import Namespace

# Halfway between the worse and the better outcome, where these models' values start.
MIDPOINT = 0.5


def learn_relative(p: Namespace, left: Namespace, right: Namespace) -> None:
    """Outcomes are judged against the value of the pair in which they came."""
    context = logistic(p.context_weight) * (left.context - MIDPOINT)
    # The pair's mean outcome, with a symbol's value standing in for an outcome that was not seen.
    outcome = sum(arm.seen * arm.reward + (1 - arm.seen) * arm.value for arm in (left, right)) / 2
    for arm in (left, right):
        update(arm, logistic(p.intercept), context)
        arm.context += logistic(p.intercept) * (outcome - arm.context)


def remembered(p: Namespace, arm: Namespace) -> Value:
    """A value fades towards the midpoint in each trial that passes without its symbol."""
    trials_without_it = arm.trials_since_shown - (arm.showings > 0)
    kept = (1 - logistic(p.forgetting)) ** trials_without_it
    return MIDPOINT + kept * (arm.value - MIDPOINT)


def choose_forgetting(p: Namespace, left: Namespace, right: Namespace) -> Value:
    return exp(p.log_tau) * (remembered(p, left) - remembered(p, right))


def learn_forgetting(p: Namespace, left: Namespace, right: Namespace) -> None:
    for arm in (left, right):
        arm.value = remembered(p, arm)
        update(arm, logistic(p.intercept))


def learn_decaying(p: Namespace, left: Namespace, right: Namespace) -> None:
    """The rate falls with the number of a symbol's outcomes that have been seen."""
    for arm in (left, right):
        update(arm, logistic(p.first_rate) / (1 + exp(p.log_decay) * arm.outcomes))
        arm.outcomes += arm.seen


def learn_pearce_hall(p: Namespace, left: Namespace, right: Namespace) -> None:
    """The rate follows the size of a symbol's recent prediction errors."""
    for arm in (left, right):
        update(arm, logistic(p.first_rate) * arm.associability)
        change = abs(arm.prediction_error) - arm.associability
        arm.associability += arm.seen * logistic(p.associability_rate) * change


def learn_kalman(p: Namespace, left: Namespace, right: Namespace) -> None:
    """The rate is the Kalman gain. Variances are in units of the outcome's own variance."""
    for arm in (left, right):
        update(arm, arm.variance / (arm.variance + 1))
        arm.variance = (1 - arm.seen * arm.learning_rate) * arm.variance + exp(p.log_drift)


def choose_win_stay(p: Namespace, left: Namespace, right: Namespace) -> Value:
    return p.win_stay * (left.won - right.won) - p.lose_shift * (left.lost - right.lost)


def learn_win_stay(_p: Namespace, left: Namespace, right: Namespace) -> None:
    """Only what came of a symbol's last showing counts, and only if it was chosen then."""
    for arm in (left, right):
        arm.won = arm.chosen * arm.seen * arm.reward
        arm.lost = arm.chosen * arm.seen * (1 - arm.reward)


RIVALS = (
    BuiltInModel(
        "relative_value",
        m1.choose,
        learn_relative,
        state={"value": MIDPOINT},
        pair_state={"context": MIDPOINT},
        parameters={**m1.parameters, "context_weight": Parameter(0, 1.5)},
        description="outcomes relative to their pair",
    ),
    BuiltInModel(
        "forgetting",
        choose_forgetting,
        learn_forgetting,
        state={"value": MIDPOINT},
        parameters={**m1.parameters, "forgetting": Parameter(-2.5, 1.5)},
        description="values fade while not shown",
    ),
    BuiltInModel(
        "decaying_rate",
        m1.choose,
        learn_decaying,
        state={"value": MIDPOINT, "outcomes": 0},
        parameters={
            "first_rate": Parameter(-1, 1.5),
            "log_tau": LOG_TAU,
            "log_decay": Parameter(-2.5, 1.5),
        },
        description="a rate that falls with experience",
    ),
    BuiltInModel(
        "pearce_hall",
        m1.choose,
        learn_pearce_hall,
        state={"value": MIDPOINT, "associability": 1},
        parameters={
            "first_rate": Parameter(-1, 1.5),
            "log_tau": LOG_TAU,
            "associability_rate": Parameter(-1, 1.5),
        },
        description="a rate that follows surprise",
    ),
    BuiltInModel(
        "kalman",
        m1.choose,
        learn_kalman,
        state={"value": MIDPOINT, "variance": lambda p: exp(p.log_variance)},
        parameters={
            "log_variance": Parameter(-1, 1.5),
            "log_drift": Parameter(-4, 1.5),
            "log_tau": LOG_TAU,
        },
        description="a Kalman filter",
    ),
    BuiltInModel(
        "win_stay_lose_shift",
        choose_win_stay,
        learn_win_stay,
        state={"won": 0, "lost": 0},
        parameters={"win_stay": Parameter(1, 2), "lose_shift": Parameter(1, 2)},
        description="win-stay, lose-shift",
    ),
)

"""The verdict's model: confirmation bias beside everything that is known to look like it.

It is the paper's model 6 (see paper.py) made "wide" by these look-alikes:

- In learning: a fitted starting value, and a rate that is higher `early`, after a `surprise`, or
  when the two outcomes differ.
- In choosing: habits of repeating a choice on four time scales, a habit within each pair, the pull
  of the last outcome, staying after a win, a fixed `liking` for each symbol, a side bias, a habit
  of side, and lapses.
- Where the design has such trials: uncertainty about a symbol whose outcomes were seldom seen,
  habits of their own for forced choices, and habits that grow more slowly without feedback.

So what is left for the `interaction` of choice and reward is hard to explain in another way.
docs/bandit-models.md has the equations.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from gazebias.analysis.bandit.models.paper import EFFECT, INTERCEPT, BuiltInModel, update
from gazebias.analysis.modelling.language.expression import Value, exp, log, logistic, sqrt
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.recording import Namespace, TrialColumns

NAME = "wide"
# Traces of earlier choices, from the last choice alone to a slow habit.
TRACE_RATES = {"last_choice": 1.0, "fast_habit": 0.4, "slow_habit": 0.12, "slowest_habit": 0.03}
# The effect `early` falls to 1/e over this many of a symbol's outcomes.
EARLY_OUTCOMES = 10
# Surprise is a running mean of squared prediction errors, with this rate.
SURPRISE_RATE = 0.4
# A symbol's `variance` is that of a Kalman filter, in units of an outcome's variance. It falls with
# each outcome that is seen, and grows by a fixed step at each showing.
FIRST_VARIANCE, VARIANCE_GROWTH = 1.0, 0.015
# In a trial without feedback, a slowed trace loses this share of its rate.
SLOWING = 0.5
# Each predictor of the learning rate is centred near its usual value, so that the intercept is
# the logit of a usual rate.
USUAL_DWELL, USUAL_SURPRISE, USUAL_VARIANCE = 0.1, 0.25, 0.15
# At most this share of a person's choices are lapses. Without a limit, someone who chooses almost
# at random has two explanations, all lapses or a tau near 0, and a sampler sticks in one of them.
MOST_LAPSES = 0.25
LAPSE = Parameter(-1.5, 1)
# Some real people nearly always take the higher value. Without a limit on tau, the likelihood of
# their choices becomes a staircase in the other parameters, and a sampler sticks on its edges.
MOST_TAU = 50
# Centred, these are small. On short designs a wider prior lets them pass for an interaction.
MAIN_EFFECT = Parameter(0, 1)
HABIT = Parameter(0, 1, scale=0.5)
TRACE = Parameter(0, 2)
SLOWED_TRACE = Parameter(0, 2, scale=0.5)
# Two symbols seldom differ by over 0.3 in these SDs, so their weights can be large.
UNCERTAINTY = Parameter(0, 4)


class TrialKinds(NamedTuple):
    """What a study's trials have, which decides the terms that they can tell anything about.

    The defaults are the paper's design.
    """

    has_gaze: bool = True
    # Whether the unchosen outcome was ever seen.
    sees_unchosen: bool = True
    # Whether some trials showed the chosen outcome alone.
    has_partial_feedback: bool = False
    # Whether some trials showed no outcome.
    has_no_feedback: bool = False
    has_forced: bool = False
    # Whether the outcomes of forced choices get learning rates of their own in the model.
    learns_apart_when_forced: bool = False


PAPERS_TRIALS = TrialKinds()


class RateEffect(NamedTuple):
    """A term in the logit of the learning rate, which is a parameter times its predictor.

    The predictor is given the arm that learns, the other arm, and 1 if the choice was forced.
    """

    predictor: Callable[[Namespace, Namespace, Value], Value]
    prior: Parameter = EFFECT


class Pull(NamedTuple):
    """A term in the logit of the choice, which is a weight times (left's predictor - right's)."""

    predictor: Callable[[Namespace], Value]
    prior: Parameter


def starting_value(p: Namespace) -> Value:
    """Give a new symbol's value, between the worse outcome and the better.

    A low start makes rewards surprising, much as a higher rate for them would. On this scale that
    trade-off is a straight line between `start` and `rewarded`, which a sampler can follow.
    """
    return logistic(p.start)


def inverse_temperature(p: Namespace) -> Value:
    """Give tau, which is about exp(log_tau) while it is small, and levels off at MOST_TAU."""
    return 1 / (exp(-p.log_tau) + 1 / MOST_TAU)


def follow(arm: Namespace, name: str, target: Value, rate: Value) -> None:
    """Move an arm's state of this name a share `rate` of the way to the target."""
    setattr(arm, name, getattr(arm, name) + rate * (target - getattr(arm, name)))


def matching(arm: Namespace, other: Namespace) -> Value:
    """Give 0.5 if the two outcomes are the same, -0.5 if they differ, and 0 if one is hidden."""
    return other.seen * (0.5 - (arm.reward - other.reward) ** 2)


def rate_effects(kinds: TrialKinds) -> dict[str, RateEffect]:
    """Give the terms of the learning rate, by the names of their parameters.

    Without the unchosen outcome, confirming is the same as being rewarded, so only the effect of
    reward remains. The verdict then calls a bias positivity.
    """
    of_outcome = {"rewarded": RateEffect(lambda arm, *_: arm.reward - 0.5)}
    if kinds.sees_unchosen:
        of_outcome = {
            "rewarded": RateEffect(lambda arm, *_: arm.reward - 0.5, MAIN_EFFECT),
            "chosen": RateEffect(lambda arm, *_: arm.chosen - 0.5, MAIN_EFFECT),
            "interaction": RateEffect(lambda arm, *_: (arm.chosen - 0.5) * (arm.reward - 0.5)),
        }
    effects = dict(of_outcome)
    if kinds.learns_apart_when_forced:
        for name, effect in of_outcome.items():
            effects[name] = _only_when(effect, is_forced=False)
            effects[f"forced_{name}"] = _only_when(effect, is_forced=True)
        effects["forced_rate"] = RateEffect(lambda _arm, _other, forced: forced, MAIN_EFFECT)
    if kinds.has_gaze:
        effects["fixation"] = RateEffect(lambda arm, *_: arm.dwell - USUAL_DWELL)
    effects["early"] = RateEffect(lambda arm, *_: exp(-arm.outcomes / EARLY_OUTCOMES))
    effects["surprise"] = RateEffect(lambda arm, *_: arm.surprise - USUAL_SURPRISE)
    if kinds.sees_unchosen:
        effects["matching"] = RateEffect(lambda arm, other, _: matching(arm, other))
    if kinds.has_partial_feedback:
        effects["uncertain_rate"] = RateEffect(lambda arm, *_: log(arm.variance / USUAL_VARIANCE))
    return effects


def choice_pulls(kinds: TrialKinds) -> dict[str, Pull]:
    """Give what draws a person to a symbol beside its value, by the names of the weights."""
    pulls = {name: Pull(attrgetter(name), TRACE) for name in TRACE_RATES}
    if kinds.has_forced:
        # A choice that was forced may leave another habit than one that was free.
        for name in TRACE_RATES:
            pulls[f"forced_{name}"] = Pull(attrgetter(f"forced_{name}"), TRACE)
    if kinds.has_no_feedback:
        for name in TRACE_RATES:
            pulls[f"slowed_{name}"] = Pull(partial(_change_by_slowing, name), SLOWED_TRACE)
    for name in ("pair_habit", "last_outcome", "win_stay"):
        pulls[name] = Pull(attrgetter(name), HABIT)
    if kinds.has_partial_feedback:
        # Both are an SD of the symbol's value: if its chance drifts, and if it stays the same.
        pulls["uncertainty"] = Pull(lambda arm: sqrt(arm.variance), UNCERTAINTY)
        pulls["novelty"] = Pull(lambda arm: 1 / sqrt(1 + arm.outcomes), UNCERTAINTY)
    return pulls


def _change_by_slowing(trace: str, arm: Namespace) -> Value:
    """Give how a trace would differ if it moved more slowly in trials without feedback.

    With the trace's own weight on this, the habit is the slowed one. Other weights stand for other
    speeds, and a negative one for a habit that grows faster without feedback.
    """
    return getattr(arm, f"slowed_{trace}") - getattr(arm, trace)


def _only_when(effect: RateEffect, *, is_forced: bool) -> RateEffect:
    """Restrict an effect to the outcomes of forced choices, or to those of free ones."""

    def predictor(arm: Namespace, other: Namespace, forced: Value) -> Value:
        return (forced if is_forced else 1 - forced) * effect.predictor(arm, other, forced)

    return effect._replace(predictor=predictor)


def wide_model(kinds: TrialKinds = PAPERS_TRIALS) -> Model:
    """Make the model with those of its terms that such trials can tell anything about."""
    effects, pulls = rate_effects(kinds), choice_pulls(kinds)

    def choose(p: Namespace, left: Namespace, right: Namespace, person: Namespace) -> Value:
        logit = inverse_temperature(p) * (left.value - right.value)
        for name, pull in pulls.items():
            logit += getattr(p, name) * (pull.predictor(left) - pull.predictor(right))
        logit += left.liking - right.liking + p.side + p.side_habit * person.last_side
        lapse = MOST_LAPSES * logistic(p.lapse)
        to_left = lapse / 2 + (1 - lapse) * logistic(logit)
        to_right = lapse / 2 + (1 - lapse) * logistic(-logit)
        return log(to_left / to_right)

    def learn(
        p: Namespace, left: Namespace, right: Namespace, person: Namespace, trial: TrialColumns
    ) -> None:
        person.last_side = left.chosen - right.chosen
        for arm, other in ((left, right), (right, left)):
            shift = sum(
                getattr(p, name) * effect.predictor(arm, other, trial.forced)
                for name, effect in effects.items()
            )
            update(arm, logistic(p.intercept + shift))
            _remember_outcome(arm)
            _remember_choice(arm, other, trial.forced, kinds)

    traces = list(TRACE_RATES)
    if kinds.has_forced:
        traces += [f"forced_{name}" for name in TRACE_RATES]
    if kinds.has_no_feedback:
        traces += [f"slowed_{name}" for name in TRACE_RATES]
    return BuiltInModel(
        NAME,
        choose,
        learn,
        state={
            "value": starting_value,
            "surprise": USUAL_SURPRISE,
            "variance": FIRST_VARIANCE,
            **dict.fromkeys(["outcomes", "last_outcome", "win_stay", *traces], 0),
        },
        pair_state={"pair_habit": 0},
        person_state={"last_side": 0},
        parameters={
            "intercept": INTERCEPT,
            **{name: effect.prior for name, effect in effects.items()},
            "start": Parameter(-0.5, 2),
            "log_tau": Parameter(1.5, 1, scale=0.5),
            **{name: pull.prior for name, pull in pulls.items()},
            "side": HABIT,
            "side_habit": HABIT,
            "lapse": LAPSE,
            "liking": Parameter(0, 0, per_symbol=True),
        },
        description="confirmation beside its look-alikes",
    )


def _remember_outcome(arm: Namespace) -> None:
    """Update what the rate and the choice know of a symbol's outcomes, beside its value."""
    follow(arm, "surprise", arm.prediction_error**2, arm.seen * SURPRISE_RATE)
    arm.variance = arm.variance / (1 + arm.seen * arm.variance) + VARIANCE_GROWTH
    arm.outcomes += arm.seen
    arm.last_outcome = arm.seen * (arm.reward - 0.5)


def _remember_choice(arm: Namespace, other: Namespace, forced: Value, kinds: TrialKinds) -> None:
    """Update a symbol's habits. `forced` is 1 if the choice was forced."""
    follow(arm, "pair_habit", arm.chosen, 1 - forced)
    follow(arm, "win_stay", arm.chosen * arm.last_outcome, 1 - forced)
    no_feedback = (1 - arm.seen) * (1 - other.seen)
    for name, rate in TRACE_RATES.items():
        follow(arm, name, arm.chosen, rate)
        if kinds.has_forced:
            follow(arm, f"forced_{name}", forced * arm.chosen, rate)
        if kinds.has_no_feedback:
            follow(arm, f"slowed_{name}", arm.chosen, rate * (1 - SLOWING * no_feedback))

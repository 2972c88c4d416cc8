"""The verdict's model: confirmation bias beside everything that is known to look like it.

It is the paper's model 6 (see paper.py) made "wide" by these look-alikes:

- In learning: a fitted starting value, and a rate that is higher `early` or after a `surprise`.
- In choosing: habits of repeating a choice on four time scales, a habit within each pair, the pull
  of the last outcome, staying after a win, a fixed `liking` for each symbol, a side bias, a habit
  of side, and lapses.

So what is left for the `interaction` of choice and reward is hard to explain in another way.
"""

from dataclasses import replace

from gazebias.analysis.bandit.models.paper import EFFECT, INTERCEPT, LOG_TAU, BuiltInModel, update
from gazebias.analysis.bandit.models.rivals import with_lapses
from gazebias.analysis.modelling.language.expression import Value, exp, logistic
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.recording import Namespace, TrialColumns

NAME = "wide"
# Traces of earlier choices, from the last choice alone to a slow habit.
TRACE_RATES = {"last_choice": 1.0, "fast_habit": 0.4, "slow_habit": 0.12, "slowest_habit": 0.03}
# The effect `early` falls to 1/e over this many of a symbol's outcomes.
EARLY_OUTCOMES = 10
# Surprise is a running mean of squared prediction errors, with this rate.
SURPRISE_RATE = 0.4
# Each predictor of the learning rate is centred near its usual value, so that the intercept is
# the logit of a usual rate.
USUAL_DWELL, USUAL_SURPRISE = 0.1, 0.25
# Centred, these are small. On short designs a wider prior lets them pass for an interaction.
MAIN_EFFECT = Parameter(0, 1)
HABIT = Parameter(0, 1, scale=0.5)


def starting_value(p: Namespace) -> Value:
    """It runs from just below the worse outcome to just above the better, so 0 is in reach."""
    return 1.2 * logistic(p.start) - 0.1


def follow(arm: Namespace, name: str, target: Value, rate: Value) -> None:
    """Move an arm's state of this name a share `rate` of the way to the target."""
    setattr(arm, name, getattr(arm, name) + rate * (target - getattr(arm, name)))


def wide_model(
    *, has_gaze: bool = True, sees_unchosen: bool = True, has_forced: bool = False
) -> Model:
    """Make the model with those of its effects that such trials can tell anything about.

    Without the unchosen outcome, confirming is the same as being rewarded, so only the effect of
    reward remains. The verdict then calls a bias positivity.
    """
    effects = {
        "rewarded": lambda arm: arm.reward - 0.5,
        "chosen": lambda arm: arm.chosen - 0.5,
        "interaction": lambda arm: (arm.chosen - 0.5) * (arm.reward - 0.5),
        "fixation": lambda arm: arm.dwell - USUAL_DWELL,
        "early": lambda arm: exp(-arm.outcomes / EARLY_OUTCOMES),
        "surprise": lambda arm: arm.surprise - USUAL_SURPRISE,
    }
    if not has_gaze:
        del effects["fixation"]
    if not sees_unchosen:
        del effects["chosen"], effects["interaction"]
    main_effects = ["rewarded", "chosen"] if sees_unchosen else []

    # A choice that was forced may leave another habit than one that was free.
    forced_traces = {f"forced_{name}": rate for name, rate in TRACE_RATES.items() if has_forced}
    traces = [*TRACE_RATES, *forced_traces]
    habits = ["pair_habit", "last_outcome", "win_stay"]

    def choose(p: Namespace, left: Namespace, right: Namespace, person: Namespace) -> Value:
        # Each of these states is weighted by the parameter of the same name.
        habit = sum(
            getattr(p, name) * (getattr(left, name) - getattr(right, name))
            for name in [*traces, *habits]
        )
        learned = exp(p.log_tau) * (left.value - right.value)
        return (
            learned + habit + left.liking - right.liking + p.side + p.side_habit * person.last_side
        )

    def learn(
        p: Namespace, left: Namespace, right: Namespace, person: Namespace, trial: TrialColumns
    ) -> None:
        free = 1 - trial.forced
        person.last_side = left.chosen - right.chosen
        for arm in (left, right):
            shift = sum(getattr(p, name) * predictor(arm) for name, predictor in effects.items())
            update(arm, logistic(p.intercept + shift))
            follow(arm, "surprise", arm.prediction_error**2, arm.seen * SURPRISE_RATE)
            arm.outcomes += arm.seen
            arm.last_outcome = arm.seen * (arm.reward - 0.5)
            follow(arm, "pair_habit", arm.chosen, free)
            follow(arm, "win_stay", arm.chosen * arm.last_outcome, free)
            for name, rate in TRACE_RATES.items():
                follow(arm, name, arm.chosen, rate)
            for name, rate in forced_traces.items():
                follow(arm, name, trial.forced * arm.chosen, rate)

    model = BuiltInModel(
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
            **dict.fromkeys(main_effects, MAIN_EFFECT),
            "start": Parameter(-0.4, 1.6),
            "log_tau": LOG_TAU,
            **dict.fromkeys(traces, Parameter(0, 2)),
            **dict.fromkeys([*habits, "side", "side_habit"], HABIT),
            "liking": Parameter(0, 0, per_symbol=True),
        },
    )
    return replace(with_lapses(model), name=NAME, description="confirmation beside its look-alikes")

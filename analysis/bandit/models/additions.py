"""Additions to any learning model, which its name can ask for, as in "m5+gaze+diffusion".

Each takes a model whose `choose` returns the logit of choosing left, and returns a new model with
further parameters. `p` holds a person's parameters, and an arm is one of the two symbols on offer.

    +side        a liking for the left
    +gaze        the symbol that is looked at longer during the choice is more likely to be chosen
    +lapse       some choices are made at random
    +diffusion   the choice and its time come from a diffusion process
    +ballistic   they come from a linear ballistic accumulator
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from gazebias.analysis.modelling.language.accumulators import Ballistic, Diffusion, WithStrays
from gazebias.analysis.modelling.language.distributions import ResponseDistribution
from gazebias.analysis.modelling.language.expression import Value, exp, log, logistic
from gazebias.analysis.modelling.language.model import Model, Parameter
from gazebias.analysis.modelling.language.recording import Namespace, TrialColumns
from gazebias.sessions.errors import GazebiasError

# Given the parameters, the two arms and the model's own logit, it returns what `choose` now does.
Change = Callable[[Namespace, Namespace, Namespace, Value], Value]

# These priors centre on a non-decision time of 0.33 s, and on 1% of further strays.
TIMING = {"log_non_decision": Parameter(-1.1, 0.5, 0.5), "stray": Parameter(-4.5, 1)}
# Everyone is allowed this share of strays, and logistic(stray) of the rest as well. With hardly
# any, each very fast response would split the posterior of the non-decision time in two: below
# that response, or well above it. The sampler could seldom cross between them.
LEAST_STRAY_SHARE = 0.02


def with_side_bias(model: Model) -> Model:
    """Return the model with a liking for the left, `side`, added to its logit."""

    def change(p: Namespace, _left: Namespace, _right: Namespace, logit: Value) -> Value:
        return logit + p.side

    return _extended(model, "side", "side bias", change, {"side": Parameter(0, 0.5)})


def with_choice_gaze(model: Model) -> Model:
    """Return the model with `choice_gaze` times the difference in dwell added to its logit.

    Dwell is here the share of the time until the response that was spent on a symbol.
    """

    def change(p: Namespace, left: Namespace, right: Namespace, logit: Value) -> Value:
        return logit + p.choice_gaze * (left.choice_dwell - right.choice_dwell)

    parameters = {"choice_gaze": Parameter(0, 3)}
    return _extended(model, "gaze", "gaze during the choice", change, parameters)


def with_lapses(model: Model) -> Model:
    """Return the model with a share of its choices, logistic(lapse), made at random."""

    def change(p: Namespace, _left: Namespace, _right: Namespace, logit: Value) -> Value:
        lapse = logistic(p.lapse)
        to_left = lapse / 2 + (1 - lapse) * logistic(logit)
        to_right = lapse / 2 + (1 - lapse) * logistic(-logit)
        return log(to_left / to_right)

    return _extended(model, "lapse", "lapses", change, {"lapse": Parameter(-3, 1)})


def with_diffusion(model: Model) -> Model:
    """Return the model with its choices and their times made by a diffusion, with some strays.

    A diffusion from the middle chooses left with the chance logistic(drift * separation). So the
    drift is the logit divided by the separation, and the model's own parameters keep their meaning.
    """

    def change(p: Namespace, _left: Namespace, _right: Namespace, logit: Value) -> Value:
        drift = logit * exp(-p.log_separation)
        response = Diffusion(drift, exp(p.log_separation), exp(p.log_non_decision))
        return _with_strays(p, response)

    parameters = {"log_separation": Parameter(0.5, 0.5, 0.5), **TIMING}
    return _extended(model, "diffusion", "times by diffusion", change, parameters)


def with_ballistic(model: Model) -> Model:
    """Return the model with its choices and their times made by a ballistic race, with some strays.

    The two drifts have the mean exp(log_drift_mean), differ by the logit, and vary with an SD of 1.
    From the middle start, the mean drift takes exp(log_rise_time) seconds to reach the threshold.
    The starts range over the share logistic(start_share) of the threshold. Data pin these numbers
    down far more separately than they do the threshold and the range, so the fit is much quicker.
    """

    def change(p: Namespace, _left: Namespace, _right: Namespace, logit: Value) -> Value:
        drift, start_share = exp(p.log_drift_mean), logistic(p.start_share)
        threshold = drift * exp(p.log_rise_time) / (1 - start_share / 2)
        response = Ballistic(
            left_drift=drift + logit / 2,
            right_drift=drift - logit / 2,
            start_range=start_share * threshold,
            threshold=threshold,
            non_decision_s=exp(p.log_non_decision),
        )
        return _with_strays(p, response)

    parameters = {
        "log_drift_mean": Parameter(1.1, 0.4, 0.3),
        "log_rise_time": Parameter(-0.5, 0.7, 0.5),
        "start_share": Parameter(0, 1, 0.7),
        **TIMING,
    }
    return _extended(model, "ballistic", "times by a ballistic race", change, parameters)


def _with_strays(p: Namespace, response: ResponseDistribution) -> WithStrays:
    return WithStrays(response, LEAST_STRAY_SHARE + (1 - LEAST_STRAY_SHARE) * logistic(p.stray))


def _extended(
    model: Model, name: str, description: str, change: Change, parameters: Mapping[str, Parameter]
) -> Model:
    """Return the model with its logit passed through `change`, which reads these new parameters."""
    if not isinstance(model, Model):
        raise GazebiasError(f'Give a Model to add {description} to, such as gb.MODELS["m1"].')
    if model.step.response.has_time:
        raise GazebiasError(
            f"Model {model.name} predicts response times, so it has no logit to add {description} "
            "to. Add that first, or write it into the model's drift."
        )
    for parameter in parameters:
        if parameter in model.parameters:
            raise GazebiasError(
                f"Model {model.name} has a parameter called {parameter!r} already, so it cannot be "
                f"given {description} as well. Use it as it is, or rename its parameter."
            )

    def choose(
        p: Namespace, left: Namespace, right: Namespace, person: Namespace, trial: TrialColumns
    ) -> Value:
        return change(p, left, right, model.choose(p, left, right, person, trial))

    return replace(
        model,
        name=f"{model.name}+{name}",
        choose=choose,
        parameters={**model.parameters, **parameters},
        description=f"{model.description}, {description}" if model.description else description,
    )


# These are in the order in which they wrap a model, so that a lapse follows neither side nor gaze.
ADDITIONS = {
    "side": with_side_bias,
    "gaze": with_choice_gaze,
    "lapse": with_lapses,
    "diffusion": with_diffusion,
    "ballistic": with_ballistic,
}

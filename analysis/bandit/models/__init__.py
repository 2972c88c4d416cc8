"""The built-in learning models, and how models are found by name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gazebias.analysis.bandit.models.paper import PAPER, WITH_TRACE
from gazebias.analysis.bandit.models.rivals import ADDITIONS, RIVALS
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.models.wide import wide_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError

DEFAULT_MODELS = (*PAPER, *WITH_TRACE, wide_model())
MODELS = {model.name: model for model in (*DEFAULT_MODELS, *RIVALS)}

# The four kinds of outcome, as (chosen, rewarded).
CELLS = {
    "chosen_rewarded": (True, True),
    "chosen_unrewarded": (True, False),
    "unchosen_rewarded": (False, True),
    "unchosen_unrewarded": (False, False),
}


def find_model(
    wanted: str | Model, settings: BanditAnalysisSettings | None = None, own: Sequence[Model] = ()
) -> Model:
    """By its name, which may end in +side and +lapse. The settings shape only built-in models."""
    if isinstance(wanted, Model):
        return wanted
    name, *additions = (part.strip() for part in wanted.lower().split("+"))
    users = {model.name.lower(): model for model in own}
    if name not in users | MODELS or not set(additions) <= set(ADDITIONS):
        raise GazebiasError(
            f"There is no model named {wanted!r}. Choose from {', '.join([*MODELS, *users])}, "
            "each with +side or +lapse if you like, or give your own with --model-file."
        )
    model = (MODELS | users)[name]
    for addition, add in ADDITIONS.items():
        model = add(model) if addition in additions else model
    # No setting may change the verdict's model.
    return model if name in (*users, WIDE) or settings is None else _configured(model, settings)


def find_models(
    wanted: Iterable[str | Model] | None,
    settings: BanditAnalysisSettings | None = None,
    own: Sequence[Model] = (),
) -> list[Model]:
    """Each model once, the built-in ones first. None means the default ones and all of `own`."""
    if wanted is None:
        wanted = [*(model.name for model in DEFAULT_MODELS), *own]
    found = {model.name: model for model in (find_model(each, settings, own) for each in wanted)}
    return [*(found.pop(name) for name in MODELS if name in found), *found.values()]


def paper_model(has_gaze: bool) -> str:
    """The paper's own model, from which learning rates and trial-wise values come."""
    return "m6" if has_gaze else "m5"


def require_known(names: Iterable[str], setting: str, models: Iterable[Model] = ()) -> None:
    """Refuse a setting for a parameter that no model has."""
    known = [name for model in (*MODELS.values(), *models) for name in model.parameters]
    if unknown := [name for name in names if name not in (*known, *ADDITIONS)]:
        raise GazebiasError(
            f"{setting} names {unknown[0]!r}, which is no model's parameter. Choose from "
            f"{', '.join(dict.fromkeys(known))}."
        )


def _configured(model: Model, settings: BanditAnalysisSettings) -> Model:
    """A built-in model with the priors and the starting value of these settings."""
    priors = settings.priors
    require_known([*priors.mean, *priors.sd], "analysis.bandit.priors")
    parameters = {
        name: replace(
            each,
            mean=priors.mean.get(name, each.mean),
            sd=priors.sd.get(name, each.sd),
            scale=each.scale * priors.scale_sd,
        )
        for name, each in model.parameters.items()
    }
    # Only the paper's models start at 0, which is a choice that a lab may not share.
    start = {"value": settings.initial_value} if model.state.get("value") == 0 else {}
    return replace(model, parameters=parameters, state={**model.state, **start})

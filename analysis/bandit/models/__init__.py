"""The bandit's built-in learning models, and how a model is found by its name.

paper.py has the models of Tarantola et al. (2021), rivals.py other accounts of learning, and
wide.py the model behind the verdict. additions.py extends any of them, and files.py loads a user's
own. All are written in the language of analysis/modelling/language/.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gazebias.analysis.bandit.models.additions import ADDITIONS
from gazebias.analysis.bandit.models.paper import PAPER, WITH_TRACE, BuiltInModel
from gazebias.analysis.bandit.models.rivals import RIVALS
from gazebias.analysis.bandit.models.wide import NAME as WIDE
from gazebias.analysis.bandit.models.wide import wide_model
from gazebias.analysis.modelling.language.model import Model
from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
from gazebias.sessions.errors import GazebiasError

DEFAULT_MODELS = (*PAPER, *WITH_TRACE, wide_model())
MODELS: dict[str, Model] = {model.name: model for model in (*DEFAULT_MODELS, *RIVALS)}

# The four kinds of outcome, each as (whether its symbol was chosen, whether it was rewarded).
CELLS = {
    "chosen_rewarded": (True, True),
    "chosen_unrewarded": (True, False),
    "unchosen_rewarded": (False, True),
    "unchosen_unrewarded": (False, False),
}


class ModelName(NamedTuple):
    """A name such as "m1+side+lapse" in lower case, split into its model and its additions."""

    base: str
    additions: list[str]

    @classmethod
    def of(cls, name: str) -> "ModelName":
        base, *additions = (part.strip() for part in name.lower().split("+"))
        return cls(base, additions)

    @property
    def has_known_additions(self) -> bool:
        return set(self.additions) <= set(ADDITIONS)

    @property
    def is_built_in(self) -> bool:
        return self.base in MODELS and self.has_known_additions


def is_built_in(model: Model) -> bool:
    """Say whether this is one of ours, perhaps with additions or with the settings' priors."""
    return isinstance(model, BuiltInModel) and ModelName.of(model.name).is_built_in


def find_model(
    wanted: str | Model, settings: BanditAnalysisSettings | None = None, own: Sequence[Model] = ()
) -> Model:
    """Return the model of this name, which may end in additions such as +lapse, or a Model as is.

    `own` are the user's models. The settings shape only built-in models.
    """
    if isinstance(wanted, Model):
        return wanted
    if not isinstance(wanted, str):
        raise GazebiasError(
            f'Give one model, as a name such as "m6" or as a Model, and not a '
            f"{type(wanted).__name__}. To fit several, write "
            'gb.compare(gb.fit(trials, model) for model in ["m1", "m6"]).'
        )
    users = {model.name.lower(): model for model in own}
    if wanted.lower() in users:
        return users[wanted.lower()]
    name = ModelName.of(wanted)
    if name.base not in users | MODELS or not name.has_known_additions:
        raise GazebiasError(
            f"There is no model named {wanted!r}. Choose from {', '.join([*MODELS, *users])}, "
            f"each with any of +{', +'.join(ADDITIONS)}, or give your own with --model-file."
        )
    if {"diffusion", "ballistic"} <= set(name.additions):
        raise GazebiasError(f"{wanted} has two accounts of time. Keep +diffusion or +ballistic.")
    model = (MODELS | users)[name.base]
    for addition, add in ADDITIONS.items():
        if addition in name.additions:
            model = add(model)
    # No setting may change the verdict's model.
    if settings is None or name.base in users or name.base == WIDE:
        return model
    return _configured(model, settings)


def find_models(
    wanted: Iterable[str | Model] | None,
    settings: BanditAnalysisSettings | None = None,
    own: Sequence[Model] = (),
) -> list[Model]:
    """Return each wanted model once, the built-in ones first.

    None means the default models and all of `own`.
    """
    if wanted is None:
        wanted = [*(model.name for model in DEFAULT_MODELS), *own]
    models = distinct([find_model(model, settings, own) for model in wanted])
    place = {name: index for index, name in enumerate(MODELS)}
    return sorted(models, key=lambda model: place.get(model.name, len(place)))


def distinct(models: Iterable[Model]) -> list[Model]:
    """Drop repeats of a model, and refuse different models under one name.

    Results and files go by a model's name, and some systems ignore its case. A built-in name is
    always taken, because the report reads those models in a way of its own.
    """
    by_name: dict[str, Model] = {}
    for model in models:
        first = by_name.setdefault(model.name.lower(), model)
        is_impostor = ModelName.of(model.name).is_built_in and not is_built_in(model)
        if model.name.lower() == WIDE:
            is_impostor = model.content != MODELS[WIDE].content
        if is_impostor or first.content != model.content:
            raise GazebiasError(
                f"{model.line}Another model is named {model.name!r} already. Rename this one."
            )
    return list(by_name.values())


def paper_model(has_gaze: bool) -> str:
    """Name the paper's own model, from which learning rates and trial-wise values come."""
    return "m6" if has_gaze else "m5"


def _configured(model: Model, settings: BanditAnalysisSettings) -> Model:
    """Return a built-in model with the priors and the starting value of these settings."""
    priors = settings.priors
    known = [name for built_in in MODELS.values() for name in built_in.parameters]
    if priors.mean or priors.sd:
        known += [name for add in ADDITIONS.values() for name in add(MODELS["m1"]).parameters]
    for name in (*priors.mean, *priors.sd):
        if name not in known:
            raise GazebiasError(
                f"analysis.bandit.priors names {name!r}, which is no model's parameter. Choose "
                f"from {', '.join(dict.fromkeys(known))}."
            )
    parameters = {
        name: replace(
            prior,
            mean=priors.mean.get(name, prior.mean),
            sd=priors.sd.get(name, prior.sd),
            scale=prior.scale * priors.scale_sd,
        )
        for name, prior in model.parameters.items()
    }
    state = dict(model.state)
    # Only the paper's models start at 0 points, which is a choice that a lab may not share.
    is_papers = ModelName.of(model.name).base in [paper.name for paper in (*PAPER, *WITH_TRACE)]
    if is_papers and settings.initial_value != 0:
        state["value"] = settings.initial_value
    if (parameters, state) == (model.parameters, model.state):
        return model
    return replace(model, parameters=parameters, state=state)

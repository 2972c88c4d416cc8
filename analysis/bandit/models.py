"""The learning models. Each is one row here, and one likelihood serves them all."""

from collections.abc import Iterable
from dataclasses import dataclass

from gazebias.sessions.errors import GazebiasError

RATE_TERMS = ("intercept", "rewarded", "chosen", "interaction", "fixation")
TRACE_TERMS = ("stickiness", "trace_rate")
TERMS = (*RATE_TERMS, "log_tau", *TRACE_TERMS)

# The four kinds of outcome, as (chosen, rewarded).
CELLS = {
    "chosen_rewarded": (True, True),
    "chosen_unrewarded": (True, False),
    "unchosen_rewarded": (False, True),
    "unchosen_unrewarded": (False, False),
}


@dataclass(frozen=True)
class Model:
    """`effects` are the terms that join the intercept in the logit of the learning rate."""

    name: str
    description: str
    effects: tuple[str, ...]
    has_trace: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        """The free terms, in the order of TERMS. All others are 0."""
        free = {"intercept", "log_tau", *self.effects, *(TRACE_TERMS if self.has_trace else ())}
        return tuple(sorted(free, key=TERMS.index))

    @property
    def needs_gaze(self) -> bool:
        return "fixation" in self.effects


_CONFIRMATION = ("rewarded", "chosen", "interaction")

MODELS = {
    model.name: model
    for model in (
        Model("m1", "one learning rate", ()),
        Model("m2", "reward", ("rewarded",)),
        Model("m3", "choice", ("chosen",)),
        Model("m4", "reward and choice", ("rewarded", "chosen")),
        Model("m5", "confirmation", _CONFIRMATION),
        Model("m6", "confirmation and gaze", (*_CONFIRMATION, "fixation")),
        Model("m1p", "one learning rate, choice trace", (), has_trace=True),
        Model("m5p", "confirmation, choice trace", _CONFIRMATION, has_trace=True),
        Model("m6p", "confirmation and gaze, choice trace", (*_CONFIRMATION, "fixation"), True),
    )
}


def find_model(name: str) -> Model:
    if name not in MODELS:
        raise GazebiasError(f"There is no model named {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]


def find_models(names: Iterable[str] | None) -> list[Model]:
    """The named models once each, in the table's order. None means all of them."""
    wanted = {find_model(name) for name in (MODELS if names is None else names)}
    return [model for model in MODELS.values() if model in wanted]


def verdict_model(has_gaze: bool) -> str:
    """The model whose interaction decides the verdict. Its trace absorbs perseveration."""
    return "m6p" if has_gaze else "m5p"


def paper_model(has_gaze: bool) -> str:
    """The paper's own model, from which learning rates and trial-wise values come."""
    return "m6" if has_gaze else "m5"

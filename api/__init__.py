"""Run and analyse eye-tracking studies of confirmation bias.

    import gazebias as gb

    trials = gb.read_trials("my-study", task="bandit")
    fit = gb.fit(trials, "m6", by="group")

Each name is imported when it is first used, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazebias.analysis.bandit.models import MODELS
    from gazebias.analysis.bandit.models.rivals import with_lapses, with_side_bias
    from gazebias.analysis.interface import analyze, compare, fit, read_trials, simulate
    from gazebias.analysis.modelling.fitting.fit import Fit
    from gazebias.analysis.modelling.language.expression import (
        exp,
        log,
        logistic,
        maximum,
        minimum,
        sqrt,
        tanh,
        where,
    )
    from gazebias.analysis.modelling.language.model import Model, Parameter
    from gazebias.sessions.errors import GazebiasError

__all__ = [
    "MODELS",
    "Fit",
    "GazebiasError",
    "Model",
    "Parameter",
    "analyze",
    "compare",
    "exp",
    "fit",
    "log",
    "logistic",
    "maximum",
    "minimum",
    "read_trials",
    "simulate",
    "sqrt",
    "tanh",
    "where",
    "with_lapses",
    "with_side_bias",
]
# From the quickest to import to the slowest.
_HOMES = (
    "sessions.errors",
    "analysis.modelling.language.expression",
    "analysis.modelling.language.model",
    "analysis.bandit.models",
    "analysis.bandit.models.rivals",
    "analysis.interface",
    "analysis.modelling.fitting.fit",
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in __all__:
        raise AttributeError(f"gazebias has no {name!r}. It has: {', '.join(__all__)}.")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

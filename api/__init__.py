"""Run and analyse eye-tracking studies of confirmation bias.

    import gazebias as gb

    trials = gb.read_trials("my-study", task="bandit")
    fit = gb.fit(trials, "m6", by="group")

This folder is installed as the top of the package, and offers every name that the manual uses. A
name is imported when it is first used, so that commands start quickly. To add one, list it in
`_HOMES`, and import it under `TYPE_CHECKING` so that editors can see it.
"""

# ruff: noqa: F401

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazebias.analysis.bandit import behaviour as bandit_behaviour
    from gazebias.analysis.bandit.models import MODELS
    from gazebias.analysis.bandit.models.additions import (
        with_ballistic,
        with_choice_gaze,
        with_diffusion,
        with_lapses,
        with_side_bias,
    )
    from gazebias.analysis.bandit.section import bandit_section
    from gazebias.analysis.gaze.merge import compare_with_file, fill_from_file
    from gazebias.analysis.interface import (
        analyze,
        compare,
        fit,
        log_likelihood,
        read_fixations,
        read_pupil,
        read_trials,
        simulate,
    )
    from gazebias.analysis.modelling.fitting.fit import Fit
    from gazebias.analysis.modelling.language.accumulators import Ballistic, Diffusion, WithStrays
    from gazebias.analysis.modelling.language.distributions import Bernoulli, Normal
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
    from gazebias.analysis.saccade.findings import analyse_trials as analyse_saccade_trials
    from gazebias.experiments.trigger import SaccadeTrigger
    from gazebias.hardware.recordings.read import read_recording
    from gazebias.sessions.bandit.analysis_settings import BanditAnalysisSettings
    from gazebias.sessions.errors import GazebiasError
    from gazebias.sessions.saccade.analysis_settings import SaccadeAnalysisSettings
    from gazebias.sessions.saccade.trigger_settings import TriggerSettings
    from gazebias.sessions.session import read_session
    from gazebias.sessions.tables import analysed_rows, check_trials, pool_trials, task_of
    from gazebias.sessions.tables import read_trials as read_table

# Each name's module. After a colon comes its name there, if that differs.
_HOMES = {
    "Ballistic": "gazebias.analysis.modelling.language.accumulators",
    "BanditAnalysisSettings": "gazebias.sessions.bandit.analysis_settings",
    "Bernoulli": "gazebias.analysis.modelling.language.distributions",
    "Diffusion": "gazebias.analysis.modelling.language.accumulators",
    "Fit": "gazebias.analysis.modelling.fitting.fit",
    "GazebiasError": "gazebias.sessions.errors",
    "MODELS": "gazebias.analysis.bandit.models",
    "Model": "gazebias.analysis.modelling.language.model",
    "Normal": "gazebias.analysis.modelling.language.distributions",
    "Parameter": "gazebias.analysis.modelling.language.model",
    "SaccadeAnalysisSettings": "gazebias.sessions.saccade.analysis_settings",
    "SaccadeTrigger": "gazebias.experiments.trigger",
    "TriggerSettings": "gazebias.sessions.saccade.trigger_settings",
    "WithStrays": "gazebias.analysis.modelling.language.accumulators",
    "analyse_saccade_trials": "gazebias.analysis.saccade.findings:analyse_trials",
    "analysed_rows": "gazebias.sessions.tables",
    "analyze": "gazebias.analysis.interface",
    "bandit_behaviour": "gazebias.analysis.bandit.behaviour",
    "bandit_section": "gazebias.analysis.bandit.section",
    "check_trials": "gazebias.sessions.tables",
    "compare": "gazebias.analysis.interface",
    "compare_with_file": "gazebias.analysis.gaze.merge",
    "exp": "gazebias.analysis.modelling.language.expression",
    "fill_from_file": "gazebias.analysis.gaze.merge",
    "fit": "gazebias.analysis.interface",
    "log": "gazebias.analysis.modelling.language.expression",
    "log_likelihood": "gazebias.analysis.interface",
    "logistic": "gazebias.analysis.modelling.language.expression",
    "maximum": "gazebias.analysis.modelling.language.expression",
    "minimum": "gazebias.analysis.modelling.language.expression",
    "pool_trials": "gazebias.sessions.tables",
    "read_fixations": "gazebias.analysis.interface",
    "read_pupil": "gazebias.analysis.interface",
    "read_recording": "gazebias.hardware.recordings.read",
    "read_session": "gazebias.sessions.session",
    "read_table": "gazebias.sessions.tables:read_trials",
    "read_trials": "gazebias.analysis.interface",
    "simulate": "gazebias.analysis.interface",
    "sqrt": "gazebias.analysis.modelling.language.expression",
    "tanh": "gazebias.analysis.modelling.language.expression",
    "task_of": "gazebias.sessions.tables",
    "where": "gazebias.analysis.modelling.language.expression",
    "with_ballistic": "gazebias.analysis.bandit.models.additions",
    "with_choice_gaze": "gazebias.analysis.bandit.models.additions",
    "with_diffusion": "gazebias.analysis.bandit.models.additions",
    "with_lapses": "gazebias.analysis.bandit.models.additions",
    "with_side_bias": "gazebias.analysis.bandit.models.additions",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"gazebias has no {name!r}. It has: {', '.join(__all__)}.")
    if name == "bandit_behaviour":
        return _with_its_modules(_HOMES[name])
    module, _, name_there = _HOMES[name].partition(":")
    return getattr(import_module(module), name_there or name)


def _with_its_modules(package_name: str) -> Any:
    """Import a package and each module in it, so that those can be reached as its attributes."""
    from pkgutil import iter_modules

    package = import_module(package_name)
    for module in iter_modules(package.__path__):
        import_module(f"{package_name}.{module.name}")
    return package


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""Load a user's own learning models from the Python files that `--model-file` names.

This is the only place where gazebias runs a user's Python.
"""

import runpy
from collections.abc import Iterable
from pathlib import Path

from gazebias.analysis.bandit.models import MODELS, distinct
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.source_lines import failing_line
from gazebias.sessions.errors import GazebiasError


def load_models(paths: Iterable[Path]) -> list[Model]:
    """Run each file, and return the models that its variables hold, alone or in a list or dict."""
    return distinct(model for path in paths for model in _models_in(path))


def _models_in(path: Path) -> list[Model]:
    if not path.is_file():
        raise GazebiasError(f"There is no model file {path}. Check the path after --model-file.")
    try:
        variables = runpy.run_path(str(path))
    except GazebiasError:
        raise
    except SyntaxError as error:
        raise GazebiasError(f"{path.name}, line {error.lineno}: {error.msg}. Mend it.") from error
    except Exception as error:
        raise GazebiasError(f"{failing_line(error)}{type(error).__name__}: {error}.") from error
    held = [member for value in variables.values() for member in _members(value)]
    # A built-in model that the file only builds on is not one of its own.
    models = [m for m in held if isinstance(m, Model) and MODELS.get(m.name) is not m]
    if not models:
        raise GazebiasError(f'{path} defines no model. End it with mine = Model("mine", ...).')
    return models


def _members(value: object) -> Iterable[object]:
    """Models that are made in a loop end up in a list or a dict."""
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple) else [value]

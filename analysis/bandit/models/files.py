"""A user's own models, from the Python file that a command names."""

import runpy
from collections.abc import Iterable
from pathlib import Path

from gazebias.analysis.bandit.models import MODELS
from gazebias.analysis.modelling.language.model import Model
from gazebias.analysis.modelling.language.source_lines import failing_line
from gazebias.sessions.errors import GazebiasError


def load_models(paths: Iterable[Path]) -> list[Model]:
    """Run each file, and return the models that it gives a variable to."""
    models: dict[str, Model] = {}
    for path in paths:
        for model in _models_in(path):
            name = model.name.lower()
            if name in MODELS or models.setdefault(name, model) is not model:
                raise GazebiasError(
                    f"{model.line}Another model is named {model.name!r} already. Rename this one."
                )
    return list(models.values())


def _models_in(path: Path) -> list[Model]:
    if not path.is_file():
        raise GazebiasError(f"There is no model file {path}. Check the path after --model-file.")
    try:
        names = runpy.run_path(str(path))
    except GazebiasError:
        raise
    except SyntaxError as error:
        raise GazebiasError(f"{path.name}, line {error.lineno}: {error.msg}. Mend it.") from error
    except Exception as error:
        raise GazebiasError(f"{failing_line(error)}{type(error).__name__}: {error}.") from error
    found = [each for each in names.values() if isinstance(each, Model)]
    if not (own := [model for model in found if MODELS.get(model.name) is not model]):
        raise GazebiasError(f'{path} defines no model. End it with mine = Model("mine", ...).')
    return own

"""Read a study's two settings files, with changes from the command line on top."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import Settings
from gazebias.sessions.settings.conditions import dotted
from gazebias.sessions.settings.explain import explain
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import TASK_NAMES, Study
from gazebias.sessions.settings.yaml_text import Document, KeyPath, parse_yaml, read_yaml

STUDY_FILE = "study.yaml"
RIG_FILE = "rig.yaml"
MAX_PROBLEMS_SHOWN = 8

Group = TypeVar("Group", bound=Settings)
# Where a change came from, the setting that it names, and the new value.
Change = tuple[str, KeyPath, Any]


def load_settings(
    study_folder: Path,
    overrides: Sequence[str] | None = None,
    seed: int | None = None,
    *,
    required: bool = True,
    for_mouse: bool = False,
    design: Path | None = None,
) -> tuple[Study, Rig]:
    """`overrides` are KEY=VALUE texts. Unless `required`, a missing file stands for defaults.

    A `design` is a file that is read in place of study.yaml.
    """
    changes = [_change("--set", text) for text in overrides or []]
    if seed is not None:
        changes.append(("--seed", ("seed",), seed))
    to_rig = [change for change in changes if change[1][0] in Rig.model_fields]
    to_study = [change for change in changes if change not in to_rig]
    study_file = design or study_folder / STUDY_FILE
    study = _load(Study, study_file, to_study, required)
    if study.bandit.schedule_file:
        is_shortened = any(key == ("bandit", "main_trials") for _, key, _ in to_study)
        to_study.append(_schedule(study, study_folder, is_shortened))
        study = _load(Study, study_file, to_study, required)
    if for_mouse:
        by_mouse = list(_mouse_changes(study, f"{study_file}, mouse.changes"))
        study = _load(Study, study_file, by_mouse + to_study, required)
    study = study.model_copy(update={"instructions": study.instructions.with_signs_for_english()})
    return study, _load(Rig, study_folder / RIG_FILE, to_rig, required)


def _schedule(study: Study, study_folder: Path, is_shortened: bool) -> Change:
    """The trials of bandit.schedule_file. Only a command may ask for fewer than it has."""
    from gazebias.sessions.bandit.schedule_file import read_schedule

    path = study_folder / study.bandit.schedule_file
    trials = read_schedule(path, study.bandit)
    if len(trials) != study.bandit.main_trials and not is_shortened:
        raise GazebiasError(
            f"{path} has {len(trials)} trials, and bandit.main_trials is "
            f"{study.bandit.main_trials}. If the file is right, set main_trials to {len(trials)}."
        )
    return str(path), ("bandit", "schedule"), trials


def _mouse_changes(study: Study, origin: str) -> Iterator[Change]:
    """They hold in every condition too, and leave room for each condition."""
    for key, text in study.mouse.all_changes.items():
        _, (task, *path), value = change = _change(origin, f"{key}={text}")
        if task not in TASK_NAMES:
            yield change
            continue
        settings, name = study.of_task(task), ".".join(map(str, path))
        if str(value).isdecimal():
            value = str(settings.fitted_size(name, int(value)))
        yield origin, (task, *path), value
        for condition, changes in settings.conditions.items():
            if name in dict(dotted(changes)):
                yield origin, (task, "conditions", condition, *path), value


def enclosing_study(path: Path) -> Path | None:
    """The study folder that a path is, or lies in."""
    folders = (path.resolve(), *path.resolve().parents)
    return next((folder for folder in folders if (folder / STUDY_FILE).is_file()), None)


def _change(origin: str, text: str) -> Change:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise GazebiasError(f"{origin} {text}: write KEY=VALUE, as in bandit.main_trials=24.")
    value = value.strip()
    # Only a list or a group needs YAML. Anything else stays as typed, colons and # included.
    is_yaml = value.startswith(("[", "{")) or value in ("", "null")
    parsed = parse_yaml(value, f"{origin} {key}").values if is_yaml else value
    return origin, tuple(key.strip().lower().split(".")), parsed


def _load(model: type[Group], path: Path, changes: list[Change], required: bool) -> Group:
    if required and not path.is_file():
        raise GazebiasError(
            f"There is no {path.name} in {path.parent.resolve()}. Name the study's folder with "
            "--study, or make one with `gazebias init DIR`."
        )
    document = read_yaml(path) if path.is_file() else Document({}, {})
    values = {} if document.values is None else copy.deepcopy(document.values)
    for origin, key_path, value in changes:
        _put(values, key_path, value, origin)
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        problems = []
        for error in failure.errors()[:MAX_PROBLEMS_SHOWN]:
            origin = _origin(error["loc"], path, document, changes)
            other_keys = list(Rig.model_fields) if origin == "--set" else []
            problems.append(f"{origin}: {explain(model, error, other_keys)}")
        raise GazebiasError("\n".join(dict.fromkeys(problems))) from None


def _put(values: Any, key_path: KeyPath, value: Any, origin: str) -> None:
    for depth, key in enumerate(key_path, start=1):
        if not isinstance(values, dict):
            name = ".".join(map(str, key_path))
            raise GazebiasError(f"{origin}: {name} is not a setting. See study.yaml for the names.")
        if depth == len(key_path):
            values[key] = value
        else:
            # A name with nothing under it, such as a condition that changes nothing, reads as None.
            if values.get(key) is None:
                values[key] = {}
            values = values[key]


def _origin(location: KeyPath, path: Path, document: Document, changes: list[Change]) -> str:
    for origin, key_path, _ in reversed(changes):
        shared = min(len(key_path), len(location))
        if key_path[:shared] == location[:shared]:
            return origin
    while location and location not in document.lines:
        location = location[:-1]
    return f"{path}, line {document.lines.get(location, 1)}"

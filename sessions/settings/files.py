"""Read a study's two settings files, study.yaml and rig.yaml, with a command's changes on top.

Every command gets its settings from `load_settings`. yaml_text.py parses a file, the models in
study.py and rig.py validate it, and explain.py puts any mistake into words. This module adds where
the mistake came from: a line of a file, or an option on the command line.
"""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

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


class Change(NamedTuple):
    """A value that takes the place of a file's."""

    origin: str  # where it came from, such as "--set", for an error message
    key_path: KeyPath
    value: object

    @property
    def top_key(self) -> str | int:
        return self.key_path[0]

    @property
    def name_in_group(self) -> str:
        """The setting's dotted name under its top key, such as patch.tilt_deg."""
        return ".".join(map(str, self.key_path[1:]))


def load_settings(
    study_folder: Path,
    overrides: Sequence[str] | None = None,
    seed: int | None = None,
    *,
    required: bool = True,
    for_mouse: bool = False,
    design: Path | None = None,
) -> tuple[Study, Rig]:
    """Return the settings of a study and of its rig, or raise an error that names the mistake.

    `overrides` are the KEY=VALUE texts of --set. Unless the files are `required`, a missing one
    stands for the defaults. `for_mouse` applies mouse.changes, which shorten a dry run. A `design`
    is a file that is read in place of study.yaml.
    """
    changes = [_parse_change("--set", text) for text in overrides or []]
    if seed is not None:
        changes.append(Change("--seed", ("seed",), seed))
    to_rig = [change for change in changes if change.top_key in Rig.model_fields]
    to_study = [change for change in changes if change.top_key not in Rig.model_fields]

    # Each further step needs sound settings to start from, and its result is validated again.
    study_file = design or study_folder / STUDY_FILE
    study = _load(Study, study_file, to_study, required)
    if from_files := list(_changes_from_files(study, study_folder, to_study)):
        to_study += from_files
        study = _load(Study, study_file, to_study, required)
    if for_mouse:
        for_dry_run = list(_changes_for_mouse(study, f"{study_file}, mouse.changes"))
        study = _load(Study, study_file, for_dry_run + to_study, required)
    study = study.model_copy(update={"instructions": study.instructions.with_signs_for_english()})
    return study, _load(Rig, study_folder / RIG_FILE, to_rig, required)


def enclosing_study(path: Path) -> Path | None:
    """Return the study folder that a path is, or lies in."""
    folders = (path.resolve(), *path.resolve().parents)
    return next((folder for folder in folders if (folder / STUDY_FILE).is_file()), None)


def _changes_from_files(
    study: Study, study_folder: Path, by_command: Sequence[Change]
) -> Iterator[Change]:
    """Yield what each task reads from further files that its settings name."""
    for task in TASK_NAMES:
        names_set = {change.name_in_group for change in by_command if change.top_key == task}
        for read in study.of_task(task).read_files(study_folder, names_set):
            yield Change(str(read.file), (task, read.setting), read.value)


def _changes_for_mouse(study: Study, origin: str) -> Iterator[Change]:
    """Yield a dry run's changes, so that they hold in every condition and leave room for each."""
    for key, text in study.mouse.all_changes.items():
        change = _parse_change(origin, f"{key}={text}")
        task = change.top_key
        if task not in TASK_NAMES:
            yield change
            continue
        settings = study.of_task(task)
        if str(change.value).isdecimal():
            size = settings.fitted_size(change.name_in_group, int(str(change.value)))
            change = change._replace(value=str(size))
        yield change
        for condition, overrides in settings.conditions.items():
            if change.name_in_group in dict(dotted(overrides)):
                in_condition = (task, "conditions", condition, *change.key_path[1:])
                yield change._replace(key_path=in_condition)


def _parse_change(origin: str, text: str) -> Change:
    key, equals, typed = text.partition("=")
    if not equals or not key.strip():
        raise GazebiasError(f"{origin} {text}: write KEY=VALUE, as in bandit.main_trials=24.")
    typed = typed.strip()
    # Only a list or a group needs YAML. Anything else stays as typed, colons and # included.
    is_yaml = typed.startswith(("[", "{")) or typed in ("", "null")
    value = parse_yaml(typed, f"{origin} {key}").values if is_yaml else typed
    return Change(origin, tuple(key.strip().lower().split(".")), value)


def _load(model: type[Group], path: Path, changes: Sequence[Change], required: bool) -> Group:
    """Read one file, apply the changes in their order, and validate the result."""
    if required and not path.is_file():
        raise GazebiasError(
            f"There is no {path.name} in {path.parent.resolve()}. Name the study's folder with "
            "--study, or make one with `gazebias init DIR`."
        )
    document = read_yaml(path) if path.is_file() else Document({}, {})
    values = {} if document.values is None else copy.deepcopy(document.values)
    for change in changes:
        _apply(change, values)
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        problems = []
        errors = failure.errors()
        for error in errors[:MAX_PROBLEMS_SHOWN]:
            origin = _origin_of(error["loc"], path, document, changes)
            # --set reaches both files, so a misspelt key may have been meant for either.
            other_keys = list(Rig.model_fields) if origin == "--set" else []
            problems.append(f"{origin}: {explain(model, error, other_keys)}")
        if len(errors) > MAX_PROBLEMS_SHOWN:
            problems.append("There are more problems, which will be named once these are mended.")
        raise GazebiasError("\n".join(dict.fromkeys(problems))) from None


def _apply(change: Change, values: object) -> None:
    """Put a change's value into a file's nested values, and make any groups on the way to it."""
    group = values
    for depth, key in enumerate(change.key_path, start=1):
        if not isinstance(group, dict):
            name = ".".join(map(str, change.key_path))
            raise GazebiasError(
                f"{change.origin}: {name} is not a setting. See study.yaml for the names."
            )
        if depth == len(change.key_path):
            group[key] = change.value
        elif group.get(key) is None:
            # A name with nothing under it, such as a condition that changes nothing, reads as None.
            group[key] = {}
        group = group[key]


def _origin_of(location: KeyPath, path: Path, document: Document, changes: Sequence[Change]) -> str:
    """Return the last change that touched a faulty setting, or else its line in the file."""
    if not location:
        # Settings of different groups contradict each other, and either may be the one to change.
        return " with ".join(dict.fromkeys([str(path), *(change.origin for change in changes)]))
    for change in reversed(changes):
        shared_depth = min(len(change.key_path), len(location))
        if change.key_path[:shared_depth] == location[:shared_depth]:
            return change.origin
    while location and location not in document.lines:
        location = location[:-1]
    return f"{path}, line {document.lines.get(location, 1)}"

"""Write settings as commented YAML, and make a new study folder."""

import json
import math
import textwrap
from pathlib import Path
from typing import Any

import yaml

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import DERIVED, Settings
from gazebias.sessions.settings.files import RIG_FILE, STUDY_FILE
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.files import write_text

LINE_WIDTH = 96
PAPERS_DESIGN = "paper"
DESIGNS = {path.stem: path for path in sorted(Path(__file__).with_name("designs").glob("*.yaml"))}
DESIGN_HEADING = "This study began with the design below. The settings after it are what counts."


def design_file(design: str) -> Path | None:
    """From a ready design's name, or the path of a lab's own. The papers' design needs none."""
    name = design.strip().lower().replace("_", "-")
    if name == PAPERS_DESIGN or name in DESIGNS:
        return DESIGNS.get(name)
    if not Path(design).is_file():
        raise GazebiasError(
            f"There is no design {design}. Choose one of {', '.join([PAPERS_DESIGN, *DESIGNS])}, "
            "or give the path of a settings file."
        )
    return Path(design)


def create_study(
    folder: Path, study: Study | None = None, rig: Rig | None = None, design: Path | None = None
) -> None:
    """Write study.yaml and rig.yaml, with the papers' values unless others are given.

    The text of a `design` heads study.yaml as a comment, to show what sets the study apart.
    """
    for name in (STUDY_FILE, RIG_FILE):
        if (folder / name).exists():
            raise GazebiasError(
                f"{folder / name} exists already and was left as it is. Choose a new folder."
            )
    quoted = design.read_text(encoding="utf-8-sig").splitlines() if design else []
    heading = [f"# {DESIGN_HEADING}", *(f"#   {line}".rstrip() for line in quoted), "", ""]
    write_text(
        folder / STUDY_FILE, "\n".join(heading if quoted else []) + to_yaml(study or Study())
    )
    write_text(folder / RIG_FILE, to_yaml(rig or Rig()))
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "# Participants' data stays out of git.\n/data/\n")


def to_yaml(settings: Settings) -> str:
    return "\n".join(_group_lines(settings, "")).strip() + "\n"


def _group_lines(group: Settings, indent: str) -> list[str]:
    values = group.model_dump(mode="json")
    lines = []
    for name, field in type(group).model_fields.items():
        if DERIVED in field.metadata:
            continue
        member = getattr(group, name)
        if not indent:
            lines.append("")
        prefix = f"{indent}# "
        lines += textwrap.wrap(
            field.description or "", LINE_WIDTH, initial_indent=prefix, subsequent_indent=prefix
        )
        if isinstance(member, Settings):
            lines += [f"{indent}{name}:", *_group_lines(member, indent + "  ")]
        else:
            lines += _value_lines(name, values[name], indent)
    return lines


def _value_lines(name: str, value: Any, indent: str) -> list[str]:
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [line for key, item in value.items() for line in _value_lines(key, item, inner)]
        return [f"{indent}{name}:", *lines]
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = [f"{indent}{name}:"]
        for item in value:
            first, *rest = _value_lines("", item, inner)[1:]
            lines += [f"{inner}- {first.lstrip()}", *rest]
        return lines
    if isinstance(value, str) and not _can_fold(value):
        quoted = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf)
        return [f"{indent}{name}: {quoted.rstrip()}"]
    if isinstance(value, str):
        # In a folded block, one empty line stands for one line break.
        lines = [f"{indent}{name}: >-"]
        for paragraph in value.split("\n"):
            wrapped = textwrap.wrap(
                paragraph, LINE_WIDTH - len(inner), break_long_words=False, break_on_hyphens=False
            )
            lines += [*(inner + line for line in wrapped), ""]
        return lines[:-1]
    number = int(value) if isinstance(value, float) and value.is_integer() else value
    return [f"{indent}{name}:" + ("" if value is None else f" {json.dumps(number)}")]


def _can_fold(text: str) -> bool:
    """Long, plain prose, which wrapping will not change."""
    paragraphs = text.split("\n")
    is_plain = all(p.isprintable() and p == " ".join(p.split()) for p in paragraphs)
    return len(text) >= 70 and is_plain and text == text.strip()

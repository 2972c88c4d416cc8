"""Make a new study folder, by writing settings as YAML with a comment above each.

The comments are the texts under the fields of the settings' models. A *design* is a short settings
file that `init` starts from: one of those in designs/, or a lab's own.
"""

import json
import math
import textwrap
from pathlib import Path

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
    """Return the file of a design, given by name or by path. The papers' design needs none."""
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
    heading = ""
    if design and (lines := design.read_text(encoding="utf-8-sig").splitlines()):
        quoted = "\n".join(f"#   {line}".rstrip() for line in lines)
        heading = f"# {DESIGN_HEADING}\n{quoted}\n\n"
    write_text(folder / STUDY_FILE, heading + to_yaml(study or Study()))
    write_text(folder / RIG_FILE, to_yaml(rig or Rig()))
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "# Participants' data stays out of git.\n/data/\n")


def to_yaml(settings: Settings) -> str:
    """Return the text of a settings file, which reads back as the same settings."""
    return "\n".join(_group_lines(settings, "")).strip() + "\n"


def _group_lines(group: Settings, indent: str) -> list[str]:
    """Return the lines of a group: each setting under its comment."""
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


def _value_lines(name: str, value: object, indent: str) -> list[str]:
    """Return the lines of one setting, whose value is given in its JSON form."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [line for key, item in value.items() for line in _value_lines(key, item, inner)]
        return [f"{indent}{name}:", *lines]
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = [f"{indent}{name}:"]
        for item in value:
            # An item has no name, and a dash takes the place of its first line's indent.
            _, first, *rest = _value_lines("", item, inner)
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
    if value is None:
        return [f"{indent}{name}:"]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return [f"{indent}{name}: {json.dumps(value)}"]


def _can_fold(text: str) -> bool:
    """Tell whether a text is long, plain prose, which wrapping over several lines won't change."""
    is_plain = all(
        paragraph.isprintable() and paragraph == " ".join(paragraph.split())
        for paragraph in text.split("\n")
    )
    return len(text) >= 70 and is_plain and text == text.strip()

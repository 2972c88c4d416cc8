"""Read YAML as nested text, and keep the line of every key for error messages.

YAML's own typing is left out: it reads 010 as eight, 1:30 as ninety and "no" as false. Each
setting converts its own text instead. Keys are read in any letter case.
"""

from pathlib import Path
from typing import NamedTuple

import yaml

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.base import BACKSLASH_HINT

MAX_FILE_BYTES = 1_000_000
MAX_VALUES = 20_000
MAX_DEPTH = 12
EMPTY = ("", "~", "null", "Null", "NULL")
LAYOUT_HINT = "Indent with spaces, not tabs, and put text that holds a colon or a # in quotes."

# The way to a value: the keys of the groups around it, and its position in any list.
KeyPath = tuple[str | int, ...]


class Document(NamedTuple):
    """A parsed file. Its `values` are dicts, lists, text and None, nested to any depth."""

    values: object
    lines: dict[KeyPath, int]


def read_yaml(path: Path) -> Document:
    """Read a settings file, or raise an error that says how to mend it."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise GazebiasError(
            f"{path} is over {MAX_FILE_BYTES:,} bytes, far more than settings need. "
            "Check that it is the right file."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise GazebiasError(
            f"{path} is not UTF-8 text. In your editor, save it again with the encoding UTF-8."
        ) from None
    return parse_yaml(text, str(path))


def parse_yaml(text: str, origin: str) -> Document:
    """Parse YAML text. `origin` names the file or the option that it came from, for errors."""
    lines: dict[KeyPath, int] = {}
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = str(getattr(error, "problem", error))
        hint = BACKSLASH_HINT if "escape" in problem else LAYOUT_HINT
        raise GazebiasError(f"{origin}{place}: not valid YAML ({problem}). {hint}") from None
    return Document(None if root is None else _values(root, (), lines, origin), lines)


def _values(node: yaml.Node, path: KeyPath, lines: dict[KeyPath, int], origin: str) -> object:
    """Return the values under a node, and note in `lines` where each of them stands."""
    lines.setdefault(path, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES or len(path) > MAX_DEPTH:
        raise GazebiasError(f"{origin} holds too many or too deeply nested values. Start afresh.")
    if isinstance(node, yaml.ScalarNode):
        is_quoted = bool(node.style)
        return None if node.value in EMPTY and not is_quoted else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_values(item, (*path, i), lines, origin) for i, item in enumerate(node.value)]
    mapping = {}
    for key_node, value_node in node.value:
        key, line = str(key_node.value).strip().lower(), key_node.start_mark.line + 1
        if key in mapping:
            raise GazebiasError(
                f"{origin}, line {line}: {key} is already set on line {lines[(*path, key)]}. "
                "Remove one of the two."
            )
        lines[(*path, key)] = line
        mapping[key] = _values(value_node, (*path, key), lines, origin)
    return mapping

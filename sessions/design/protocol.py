"""The settings that make sessions comparable, and a short hash that names them.

A hash must stay the same in every release, so it covers only the values that differ from the
default with which their setting was first released. A new setting, at any depth, therefore needs
nothing. A changed default needs a `FirstDefault`.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from pydantic.fields import FieldInfo

from gazebias.sessions.settings.base import FirstDefault, Settings
from gazebias.sessions.storage.records import SessionInfo
from gazebias.sessions.tasks import STORED_TASKS

# Released hashes cover a page's picture even when it has none.
ALWAYS_IN_ITEMS = ("picture",)


def protocol_of(info: SessionInfo) -> dict[str, Any]:
    """The values that the hash covers, by their settings' dotted names."""
    study = info.study
    groups: dict[str, Settings] = {
        info.task: getattr(study, info.task),
        f"instructions.{info.task}": getattr(study.instructions, info.task),
    }
    task = STORED_TASKS[info.task]
    groups |= {name: getattr(study, name) for name in task.protocol_groups}
    left_out = {f"{info.task}.{name}" for name in (*task.not_protocol, *task.path_settings)}
    values = {
        name: value
        for prefix, group in groups.items()
        for name, value in _changed_values(prefix, group)
        if name not in left_out
    }
    return values | ({"symbol images": info.symbol_checksums} if info.symbol_checksums else {})


def protocol_hash(info: SessionInfo) -> str:
    text = json.dumps([info.task, protocol_of(info)], sort_keys=True)
    # The letter keeps a spreadsheet from reading a hash such as 12e45678 as a number.
    return "p" + hashlib.sha256(text.encode()).hexdigest()[:8]


def protocol_differences(first: SessionInfo, second: SessionInfo) -> list[str]:
    one, other = protocol_of(first), protocol_of(second)
    names = sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))
    return [
        f"{name}: " + " against ".join(str(v.get(name, "the default"))[:60] for v in (one, other))
        for name in names
    ]


def _changed_values(prefix: str, group: Settings) -> Iterator[tuple[str, Any]]:
    for name, field in type(group).model_fields.items():
        value = getattr(group, name)
        if isinstance(value, Settings):
            yield from _changed_values(f"{prefix}.{name}", value)
        elif value != _first_default(field):
            dumped = group.model_dump(mode="json", include={name})[name]
            yield f"{prefix}.{name}", _without_defaults(value, dumped)


def _without_defaults(value: Any, dumped: Any) -> Any:
    """The JSON form of a value, less the defaults of any groups that it holds as items."""
    if isinstance(value, Settings):
        return {
            name: _without_defaults(getattr(value, name), dumped[name])
            for name, field in type(value).model_fields.items()
            if name in ALWAYS_IN_ITEMS or getattr(value, name) != _first_default(field)
        }
    if isinstance(value, dict):
        return dict(
            zip(dumped, map(_without_defaults, value.values(), dumped.values()), strict=True)
        )
    if isinstance(value, tuple | list):
        return list(map(_without_defaults, value, dumped))
    return dumped


def _first_default(field: FieldInfo) -> Any:
    marked = (mark.value for mark in field.metadata if isinstance(mark, FirstDefault))
    return next(marked, field.get_default(call_default_factory=True))

"""A session's *protocol*, the settings that make sessions comparable, and a short hash of it.

`run` refuses a change of protocol that the operator has not accepted, and `analyze` does not pool
two protocols unasked. Each task's entry in sessions/tasks.py says which settings belong to its own.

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
MAX_VALUE_CHARACTERS = 60


def protocol_of(info: SessionInfo) -> dict[str, object]:
    """Return the values that the hash covers, by their settings' dotted names."""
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
    if info.symbol_checksums:
        values["symbol images"] = info.symbol_checksums
    if not info.has_gaze:
        # Nothing waits for a fixation then, and pooling would fill in dwell from other people.
        values["tracker"] = info.tracker
    return values


def protocol_hash(info: SessionInfo) -> str:
    """Return the protocol's name in tables and reports, such as p1a2b3c4d."""
    text = json.dumps([info.task, protocol_of(info)], sort_keys=True)
    # The letter keeps a spreadsheet from reading a hash such as 12e45678 as a number.
    return "p" + hashlib.sha256(text.encode()).hexdigest()[:8]


def protocol_differences(first: SessionInfo, second: SessionInfo) -> list[str]:
    """Return a line for each setting in which two sessions' protocols differ."""
    before, after = protocol_of(first), protocol_of(second)

    def in_words(protocol: dict[str, object], name: str) -> str:
        return str(protocol.get(name, "the default"))[:MAX_VALUE_CHARACTERS]

    return [
        f"{name}: {in_words(before, name)} against {in_words(after, name)}"
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    ]


def _changed_values(prefix: str, group: Settings) -> Iterator[tuple[str, object]]:
    """Yield each value that is not its setting's first default, after the setting's name."""
    for name, field in type(group).model_fields.items():
        value = getattr(group, name)
        if isinstance(value, Settings):
            yield from _changed_values(f"{prefix}.{name}", value)
        elif value != _first_default(field):
            dumped = group.model_dump(mode="json", include={name})[name]
            yield f"{prefix}.{name}", _without_defaults(value, dumped)


def _without_defaults(value: object, dumped: Any) -> object:
    """Return a value's JSON form, `dumped`, less the defaults of any groups that it holds.

    Such groups are items of a list or a mapping, as pages are.
    """
    if isinstance(value, Settings):
        return {
            name: _without_defaults(getattr(value, name), dumped[name])
            for name, field in type(value).model_fields.items()
            if name in ALWAYS_IN_ITEMS or getattr(value, name) != _first_default(field)
        }
    if isinstance(value, dict):
        items = zip(dumped, value.values(), strict=True)
        return {key: _without_defaults(item, dumped[key]) for key, item in items}
    if isinstance(value, tuple | list):
        return list(map(_without_defaults, value, dumped))
    return dumped


def _first_default(field: FieldInfo) -> object:
    """Return the default with which a setting was first released."""
    marked = (mark.value for mark in field.metadata if isinstance(mark, FirstDefault))
    return next(marked, field.get_default(call_default_factory=True))

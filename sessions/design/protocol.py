"""The settings that make sessions comparable, and a short hash that names them."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from gazebias.sessions.settings.base import Settings
from gazebias.sessions.storage.records import SessionInfo

# Taking more or fewer visits does not change what any one of them measures.
NOT_PROTOCOL = ("saccade.visits", "bandit.symbol_images")


def protocol_of(info: SessionInfo) -> dict[str, Any]:
    """Only values that differ from their defaults, so a new setting leaves old hashes valid."""
    study = info.study
    groups: dict[str, Settings] = {
        info.task: getattr(study, info.task),
        f"instructions.{info.task}": getattr(study.instructions, info.task),
    }
    if info.task == "bandit":
        groups |= {"gaze": study.gaze, "payment": study.payment}
    else:
        groups |= {"trigger": study.trigger}
    values = {
        name: value
        for prefix, group in groups.items()
        for name, value in _changed_values(prefix, group)
        if name not in NOT_PROTOCOL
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
        elif value != field.default:
            yield f"{prefix}.{name}", group.model_dump(mode="json", include={name})[name]

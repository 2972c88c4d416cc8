"""What one check comes to."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    UNKNOWN = "could not check"


class Finding(NamedTuple):
    name: str
    status: Status
    # What was found and, unless it passed, the remedy.
    text: str


def graded(name: str, found: str, remedy: str, *, warns: bool, fails: bool = False) -> Finding:
    if not (warns or fails):
        return Finding(name, Status.PASS, found)
    return Finding(name, Status.FAIL if fails else Status.WARN, f"{found} {remedy}")


def unchecked(reason: str, *names: str) -> list[Finding]:
    return [Finding(name, Status.UNKNOWN, reason) for name in names]

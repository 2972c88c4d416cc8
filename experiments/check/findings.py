"""The result of one check of the rig.

Every check returns `Finding`s, and `gazebias check` prints them.
"""

from enum import StrEnum
from typing import NamedTuple


class Grade(StrEnum):
    """Only FAIL makes the command fail. UNKNOWN keeps a skipped check from passing."""

    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    UNKNOWN = "could not check"


class Finding(NamedTuple):
    """One line of the rig check's output."""

    name: str  # of the check, such as "refresh rate"
    status: Grade
    # What was found and, unless it passed, the remedy.
    text: str


def graded(name: str, measured: str, remedy: str, *, warns: bool, fails: bool = False) -> Finding:
    """Make the finding for a measurement. Its remedy is added only if it warns or fails."""
    if not (warns or fails):
        return Finding(name, Grade.PASS, measured)
    return Finding(name, Grade.FAIL if fails else Grade.WARN, f"{measured} {remedy}")


def unchecked(reason: str, *names: str) -> list[Finding]:
    """Make a finding for each named check, which says why it could not be run."""
    return [Finding(name, Grade.UNKNOWN, reason) for name in names]

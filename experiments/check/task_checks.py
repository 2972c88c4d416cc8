"""What a task is given for a check of its own, which it names in its entry in `tasks.py`."""

from collections.abc import Callable
from typing import NamedTuple

from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.findings import Finding
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study


class LiveRig(NamedTuple):
    """A real tracker that is connected and calibrated, and whose link has been measured."""

    tracker: Tracker
    # The median age of a sample when it is read.
    link_delay_ms: float
    # The display with the operator at it. None if nobody can look at it.
    context: CheckContext | None


class TaskCheck(NamedTuple):
    """A check of whether the rig suits one task."""

    name: str
    # Without a live rig, it judges from the settings alone.
    run: Callable[[Study, Rig, LiveRig | None], Finding]

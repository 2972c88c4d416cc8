"""The cells that every task fills in the same way, when it makes the rows of its trial table."""

from collections.abc import Mapping
from typing import Any

from gazebias.sessions.storage.records import Episode

# One trial's cells, by the names of their columns. A cell that is left out is empty.
Row = dict[str, object]


def position_cells(plan: Mapping[str, Any]) -> Row:
    """Return where a trial lies in its session, from the plan by which it was played."""
    return {
        "block": int(plan["block"]),
        "trial": int(plan["trial"]),
        "practice": int(plan["practice"]),
        "condition": plan.get("condition"),
    }


def recorded_cells(episode: Episode) -> Row:
    """Return what the task decided in a trial's recording, and what was measured in its gaze."""
    return {**(episode.result or {}), **episode.measures, "episode": episode.number}

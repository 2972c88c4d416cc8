"""Each task as the stores see it. What it takes to play one is in experiments/tasks.py."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gazebias.sessions.bandit.points import bandit_points
from gazebias.sessions.session import Session
from gazebias.sessions.settings.study import Task
from gazebias.sessions.trials.task_rows import bandit_rows, saccade_rows


class StoredTask(NamedTuple):
    """Its settings, instructions and cohort are the study's groups of its name."""

    summary: str
    rows: Callable[[Session], Iterator[dict[str, Any]]]
    # The study's groups, beside its own, that decide what it measures.
    protocol_groups: tuple[str, ...]
    # Its settings that name files. Their content is in the protocol, and their paths are private.
    path_settings: tuple[str, ...] = ()
    # Its settings that do not change what any one visit measures.
    not_protocol: tuple[str, ...] = ("visits",)
    # What a session's bonus is paid for.
    points: Callable[[Session], int] = lambda _: 0


STORED_TASKS: dict[Task, StoredTask] = {
    "bandit": StoredTask(
        summary="A two-armed bandit (after Tarantola et al., 2021). Each choice between two "
        "symbols is followed by a feedback period in which gaze is free.",
        rows=bandit_rows,
        protocol_groups=("gaze", "payment"),
        path_settings=("symbol_images", "schedule_file"),
        points=bandit_points,
    ),
    "saccade": StoredTask(
        summary="A gaze-contingent orientation judgement (Chattoraj et al., 2021). Each of three "
        "saccades chooses one of two peripheral patches, and the display changes as the eye moves.",
        rows=saccade_rows,
        protocol_groups=("trigger",),
        not_protocol=("visits", "fovea_test.trials", "fovea_test.min_accuracy"),
    ),
}

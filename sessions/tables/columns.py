"""Finding our columns in a header, and which task they make."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Task
from gazebias.sessions.spreadsheets.names import refuse_repeats, spelling
from gazebias.sessions.spreadsheets.places import listed
from gazebias.sessions.trials.columns import OF_TASK, schema

KEY = ["participant", "visit", "trial"]
FLAGS = ("practice", "aborted")
LEVELS = ("condition", "group")
REWARDS = ("left_reward", "right_reward")
BY_CHOICE = ("chosen_reward", "unchosen_reward")
DWELLS = ("left_dwell", "right_dwell")
RATES = ("left_p", "right_p")
REQUIRED = {
    task: tuple(name for name, column in schema(task).items() if column.required)
    for task in OF_TASK
}
PATCHES = tuple(n for n in REQUIRED["saccade"] if n.startswith(("fovea", "skipped", "last")))
BY_CHOICE_HINT = " Outcomes may also be given as chosen_reward and unchosen_reward."


def has_outcomes(task: Task) -> bool:
    """Whether its trials are choices between symbols that pay."""
    return REWARDS[0] in schema(task)


OURS = {
    spelling(name): name
    for task in OF_TASK
    for name, column in schema(task).items()
    if column.holds
}


def our_names(header: Sequence[object], mapping: Mapping[str, str], where: str) -> list[str]:
    """The header in our spelling, after `mapping` (ours to theirs). Other names are kept."""
    names = [OURS.get(spelling(name), str(name).strip()) for name in header]
    refuse_repeats(names, where)
    mapped: dict[int, str] = {}
    for ours, theirs in mapping.items():
        position = _mapped_position(header, ours, theirs, where)
        if mapped.setdefault(position, OURS[spelling(ours)]) != OURS[spelling(ours)]:
            raise GazebiasError(f"{where}: --column uses {theirs!r} twice. Give it one meaning.")
    names = [f"unmapped_{name}" if name in mapped.values() else name for name in names]
    names = [mapped.get(position, name) for position, name in enumerate(names)]
    refuse_repeats(names, where)
    return names


def task_with(names: Sequence[str], where: str) -> Task:
    """The one task whose required columns are all there."""
    given = {*names, *(REWARDS if BY_CHOICE[0] in names else ())}
    lacking = {task: [name for name in REQUIRED[task] if name not in given] for task in REQUIRED}
    if not any(lacking.values()):
        raise GazebiasError(f"{where}: it has the columns of both tasks. Give each its own table.")
    task = min(lacking, key=lambda task: len(lacking[task]) / len(REQUIRED[task]))
    if lacking[task]:
        raise GazebiasError(
            f"{where}: a {task} table needs the column {listed(lacking[task])}, but this one has "
            f"{listed(names)}. Add it, or name the column that holds it with "
            f"--column {lacking[task][0]}=THEIR_NAME."
            + (BY_CHOICE_HINT if REWARDS[0] in lacking[task] else "")
        )
    return task


def _mapped_position(header: Sequence[object], ours: str, theirs: str, where: str) -> int:
    if spelling(ours) not in OURS:
        close = get_close_matches(ours, OURS.values()) or REQUIRED["bandit"]
        raise GazebiasError(
            f"--column {ours}={theirs}: gazebias has no column {ours!r}. "
            f"Our name comes first, such as {listed(close)}."
        )
    if theirs in header:
        return header.index(theirs)
    alike = [at for at, name in enumerate(header) if spelling(name) == spelling(theirs)]
    if len(alike) != 1:
        raise GazebiasError(
            f"{where}: --column {ours}={theirs} does not name one of its columns. "
            f"Choose from {listed(header)}."
        )
    return alike[0]

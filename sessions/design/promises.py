"""Refuse a study whose design would tell participants something that is not true.

Each task finds its own false promises. They stop a study from being made and a new session from
being started. They do not stop settings from being read, so stored sessions still open and resume.
"""

from collections.abc import Iterable

from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.study import Study, Task
from gazebias.sessions.tasks import STORED_TASKS

WAY_ON = (
    "If this study has participants already, their sessions stay as they are, and an unfinished "
    "one can be resumed. Correct study.yaml, and add --accept-protocol-change to the next run. "
    "`analyze` then says how to pool the sessions from before and after."
)


def require_true_promises(study: Study, tasks: Iterable[Task], *, may_have_begun: bool) -> None:
    """Raise an error that names each false promise of these tasks, with its remedy."""
    problems = [problem for task in tasks for problem in STORED_TASKS[task].false_promises(study)]
    if not problems:
        return
    if may_have_begun:
        problems.append(WAY_ON)
    raise GazebiasError("\n".join(problems))

"""Refuse a new session that its tracker or screen could not serve, before anything is stored."""

from gazebias.experiments.engine.operator_console import Tell
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.planning import VisitPlan
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.trackers.kinds import NO_TRACKER


def require_suitable_rig(plan: VisitPlan, tell: Tell) -> None:
    """Raise GazebiasError, with the reason, if the task needs what this rig cannot give.

    A rig that is too slow stops only a real session. A pilot is how a lab finds out for itself.
    """
    task = TASKS[plan.task]
    if plan.tracker == NO_TRACKER:
        if reason := task.needs_gaze(plan.study):
            raise GazebiasError(f"This session cannot run without a tracker. {reason}")
    elif problem := task.speed_problem(plan.study, plan.rig):
        if plan.source == "real":
            raise GazebiasError(f"{problem} To try it all the same, add --pilot.")
        tell(f"A real run would refuse this rig. {problem}")

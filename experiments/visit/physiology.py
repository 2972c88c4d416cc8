"""What a visit adds to its equipment for an amplifier or a scanner."""

from gazebias.experiments.engine.listeners import Listener
from gazebias.experiments.engine.markers import MarkerSender
from gazebias.experiments.engine.operator_console import Tell
from gazebias.experiments.engine.scanner import VolumeLog
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.planning import VisitPlan
from gazebias.hardware.display import Display
from gazebias.hardware.markers.ports import MarkerPort, marker_port
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study


def missing_markers(study: Study, rig: Rig) -> str | None:
    """Say so if the study needs markers and the rig sends none."""
    if study.physiology.needs_markers and rig.markers.kind == "none":
        return (
            "This study needs markers, and rig.yaml sends none, so its EEG could not be matched to "
            "the trials. Set markers.kind in rig.yaml, or physiology.needs_markers: false in "
            "study.yaml."
        )
    return None


def unused_port(rig: Rig) -> str | None:
    """Say so if rig.yaml names a port and yet sends nothing, which is most likely a slip."""
    if rig.markers.port and rig.markers.kind == "none":
        return (
            f"No markers are sent to {rig.markers.port}, because markers.kind in rig.yaml is "
            "none. Set it to serial or parallel, or empty markers.port."
        )
    return None


def marker_port_for(plan: VisitPlan, tell: Tell) -> MarkerPort | None:
    """Return the visit's marker port, not yet opened. Refuse what no pause could mend.

    A session that has begun may be finished without markers, as its amplifier may have broken.
    """
    problem = None if plan.is_dry_run else missing_markers(plan.study, plan.rig)
    if problem and plan.stored is None:
        raise GazebiasError(problem)
    if notice := problem or unused_port(plan.rig):
        tell(notice)
    return marker_port(plan.rig)


def physiology_listeners(
    plan: VisitPlan, port: MarkerPort | None, display: Display, tracker: Tracker
) -> list[Listener]:
    """Make the listeners that the rig and the study ask for, which in most studies is none."""
    listeners: list[Listener] = []
    if port:
        task_markers = TASKS[plan.task].markers
        listeners.append(
            MarkerSender(port, plan.rig.markers, task_markers, tracker, display.now_ms)
        )
    if scanner_key := plan.study.scanner_key_in(plan.task):
        listeners.append(VolumeLog(scanner_key))
    return listeners

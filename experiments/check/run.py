"""The rig check, `gazebias check`: run every check of the lab's equipment that can be run.

The *rig* is the computer, screen, keyboard, loudspeaker and tracker that rig.yaml describes. It is
judged for a real session, even if the mouse stands in for the tracker. A check that cannot be run
says so, and why, so that nothing passes by being left out. The checks are in this folder's other
modules, and this one opens the devices and sets the order.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gazebias.experiments.check import by_hand, look_here, photodiode
from gazebias.experiments.check.context import CheckContext, CheckPainter, NoAnswer
from gazebias.experiments.check.findings import Finding, Grade, graded, unchecked
from gazebias.experiments.check.gaze import GazeChecks
from gazebias.experiments.check.link import LINK_CHECKS
from gazebias.experiments.check.markers import check_markers
from gazebias.experiments.check.screen import (
    FRAME_CHECKS,
    check_geometry,
    check_screen,
    check_timing,
)
from gazebias.experiments.check.storage import check_backup, check_disk
from gazebias.experiments.check.task_checks import TaskCheck
from gazebias.experiments.engine.steps import Interrupted
from gazebias.experiments.synthetic.devices import SyntheticTracker
from gazebias.experiments.synthetic.eye import SyntheticEye
from gazebias.experiments.tasks import TASKS
from gazebias.hardware.mouse import MouseTracker
from gazebias.hardware.open_window import open_window
from gazebias.hardware.speaker import Speaker
from gazebias.hardware.tracker import wall_clock_ms
from gazebias.hardware.trackers import STAND_INS, real_tracker, require_visible
from gazebias.hardware.virtual_display import VirtualDisplay
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress, silent
from gazebias.sessions.seeds import random_stream
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.trackers.kinds import NO_TRACKER

if TYPE_CHECKING:
    from gazebias.hardware.window import Window

WINDOW_CHECKS = ("refresh rate", *FRAME_CHECKS, "screen", "keys", "sound", "gamma")


@dataclass(frozen=True)
class CheckRequest:
    """What the command line asked to have checked."""

    study_folder: Path
    study: Study
    rig: Rig
    tracker: str
    headless: bool = False
    with_photodiode: bool = False
    progress: Progress = silent


def check_rig(request: CheckRequest) -> Iterator[Finding]:
    """Yield each finding as it is made. Every check is named, even if it could not be run."""
    require_visible(request.tracker, request.headless)
    yield check_disk(request.study_folder)
    yield check_backup(request.study_folder, request.rig.backup_folder)
    yield from check_markers(request.study, request.rig, request.progress)
    named = set()
    for finding in _check_devices(request):
        named.add(finding.name)
        yield finding
    if request.tracker != NO_TRACKER:
        missed = [name for name in (*LINK_CHECKS, look_here.NAME) if name not in named]
        yield from unchecked("It needs a tracker that works.", *missed)
        for check in _task_checks(request.study):
            if check.name not in named:
                yield check.run(request.study, request.rig, None)
    if photodiode.NAME not in named:
        yield photodiode.stated_delay(request.rig.screen.lag_ms, request.study_folder)


def _check_devices(request: CheckRequest) -> Iterator[Finding]:
    """Check the screen, the keys, the sound and the tracker, as far as a window allows."""
    study, rig = request.study, request.rig
    if request.headless:
        yield from _without_window(request, "The display is virtual. Leave out --headless.")
        context = CheckContext(study, rig, VirtualDisplay(rig.screen.refresh_hz))
        yield from _check_gaze(request, context)
        return
    speaker, sound_finding = _open_speaker(study, rig)
    try:
        window = open_window(
            rig.screen,
            CheckPainter(rig.screen.gamma, study.saccade.patch),
            study.instructions,
            speaker=speaker,
            shows_cursor=request.tracker == "mouse",
        )
    except GazebiasError as error:
        yield Finding("window", Grade.FAIL, str(error))
        for finding in _without_window(request, "There is no window."):
            yield sound_finding if sound_finding and finding.name == "sound" else finding
        yield from _check_gaze(request, context=None)
        return
    with contextlib.closing(window):
        context = CheckContext(study, rig, window)
        yield check_geometry(study, rig, window.size_problems())
        yield from check_timing(
            context, window.refresh_problems(), window.is_synced, request.progress
        )
        operator = Operator(context)
        yield operator.attempt("screen", partial(check_screen, sizes_px=window.screen_sizes_px))
        yield operator.attempt("keys", by_hand.check_keys)
        yield sound_finding or operator.attempt("sound", by_hand.check_sound)
        if window.scale == 1:
            yield operator.attempt("gamma", by_hand.check_gamma)
        else:
            yield from unchecked("A scaled window blurs the stripes. See geometry.", "gamma")
        yield from _check_gaze(request, context, window, operator.absence)


def _task_checks(study: Study) -> list[TaskCheck]:
    return [check for task in study.tasks if (check := TASKS[task].rig_check)]


def _without_tracker(study: Study) -> Finding:
    """Say whether the study can do without gaze."""
    reasons = [reason for task in study.tasks if (reason := TASKS[task].needs_gaze(study))]
    return graded(
        "tracker", "No tracker is used.", " ".join(reasons), warns=False, fails=bool(reasons)
    )


def _without_window(request: CheckRequest, reason: str) -> list[Finding]:
    return [check_geometry(request.study, request.rig, ()), *unchecked(reason, *WINDOW_CHECKS)]


class Sound(NamedTuple):
    """A loudspeaker to listen to, or else the finding that says why there is none."""

    speaker: Speaker | None = None
    finding: Finding | None = None


def _open_speaker(study: Study, rig: Rig) -> Sound:
    if not (rig.room.sound and by_hand.tones_of(study)):
        return Sound(finding=Finding("sound", Grade.PASS, "These settings play no sound."))
    try:
        return Sound(speaker=Speaker())
    except GazebiasError as error:
        return Sound(finding=Finding("sound", Grade.FAIL, str(error)))


class Operator:
    """Whoever is at the screen. Once a prompt has gone unanswered, no other is shown."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        # Why nobody is taken to be there. None for as long as someone answers.
        self.absence: str | None = None
        try:
            by_hand.greet(context)
        except Interrupted as interruption:
            self.absence = str(interruption)

    def attempt(self, name: str, check: Callable[[CheckContext], Finding]) -> Finding:
        """Run a check that asks the operator something, and turn any failure into its finding."""
        if self.absence:
            return Finding(name, Grade.UNKNOWN, self.absence)
        try:
            return check(self._context)
        except Interrupted as interruption:
            self.absence = str(interruption) if isinstance(interruption, NoAnswer) else None
            return Finding(name, Grade.UNKNOWN, str(interruption))
        except GazebiasError as error:
            return Finding(name, Grade.FAIL, str(error))


def _check_gaze(
    request: CheckRequest,
    context: CheckContext | None,
    window: "Window | None" = None,
    absence: str | None = None,
) -> Iterator[Finding]:
    """Make the tracker that was asked for, and check it. `absence` is as in `Operator`."""
    now_ms = context.display.now_ms if context else wall_clock_ms
    checks = partial(
        GazeChecks,
        context=context,
        with_photodiode=request.with_photodiode,
        progress=request.progress,
    )
    if request.tracker == NO_TRACKER:
        yield _without_tracker(request.study)
    elif request.tracker not in STAND_INS:
        try:
            tracker = real_tracker(request.tracker, request.rig, now_ms, window)
        except GazebiasError as error:
            yield Finding("tracker", Grade.FAIL, str(error))
            return
        of_tasks = [
            partial(check.run, request.study, request.rig) for check in _task_checks(request.study)
        ]
        yield from checks(tracker, no_eye=absence, task_checks=of_tasks).run()
    elif request.tracker == "mouse" and window:
        yield from checks(MouseTracker(now_ms, window.pointer), no_eye=absence).run()
    elif request.tracker == "synthetic" and context:
        rng = random_stream(request.study.seed, "rig check")
        eye = SyntheticEye(context.screen, request.study.synthetic.gaze_noise_deg, rng)
        tracker = SyntheticTracker(eye, now_ms, {})
        yield from checks(tracker, no_eye=None, on_dot=lambda dot: eye.look_at(dot, now_ms())).run()

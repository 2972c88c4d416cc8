"""The rig check's part on the screen: whether it is the right one, its geometry and its timing.

A *flip* is a change of the display. With vertical sync it waits for the screen's next refresh, so
flips in a row come one frame apart. One that comes later has *dropped* a frame.
"""

from collections.abc import Sequence

import numpy as np

from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.findings import Finding, Grade, graded, unchecked
from gazebias.experiments.tasks import TASKS, screen_problems
from gazebias.experiments.visit.proofreading import page_problems
from gazebias.hardware.display import screens_in_words
from gazebias.sessions.progress import Progress, tracked
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Phase, Scene

FRAME_CHECKS = ("dropped frames", "first flip")
# Progress is reported between bursts, because printing could cost a frame.
BURSTS, FLIPS_IN_A_BURST = 4, 90
FLIPS = BURSTS * FLIPS_IN_A_BURST
MAX_DROPPED_SHARE = 0.01
STILL_MS = 500
RESTS = 8
# How far a flip's time stamp may stray before it counts as another refresh.
SLACK_FRAMES = 0.5


def check_screen(context: CheckContext, sizes_px: Sequence[tuple[int, int]]) -> Finding:
    """Ask whether the window is on the participant's screen.

    Two monitors may have one size and refresh rate, so only a person can tell them apart.
    `sizes_px` has the width and height of each screen.
    """
    number, keys = context.rig.screen.number, context.study.keys
    if len(sizes_px) == 1:
        text = (
            "This computer has one screen. If a second monitor shows the same picture, extend the "
            "desktop instead: mirroring can upset the timing."
        )
        return Finding("screen", Grade.PASS, text)
    question = f"This is screen {number}.\n\nIs it the one that the participant will face?"
    answers = f"{keys.left.upper()}: no        {keys.right.upper()}: yes"
    if context.ask([keys.left, keys.right], context.text(f"{question}\n\n{answers}")) == keys.left:
        others = " or ".join(str(other) for other in range(len(sizes_px)) if other != number)
        text = (
            f"Screen {number} is not the participant's. {screens_in_words(sizes_px)} Set "
            f"screen.number to {others} in rig.yaml, and check again."
        )
        return Finding("screen", Grade.FAIL, text)
    return graded(
        "screen",
        f"Screen {number} is the participant's.",
        "Its window did not have the focus, so the timing above may not be a session's. Check "
        "again, and leave the mouse alone.",
        warns=not context.display.has_focus,
    )


def check_geometry(study: Study, rig: Rig, window_problems: Sequence[str]) -> Finding:
    """Check that every task's stimuli fit the screen, and add what the window found wrong."""
    screen = Screen.of(rig.screen)
    problems = [problem for task in study.tasks for problem in screen_problems(study, task, screen)]
    problems += [*page_problems(study, rig), *window_problems]
    if problems:
        return Finding("geometry", Grade.FAIL, " ".join(problems))
    text = (
        f"By rig.yaml's measurements, {screen.width_px} x {screen.height_px} px give "
        f"{screen.px_per_deg:.1f} px per degree, and the stimuli and pages fit."
    )
    return Finding("geometry", Grade.PASS, text)


def check_timing(
    context: CheckContext, window_problems: Sequence[str], is_synced: bool, progress: Progress
) -> list[Finding]:
    """Judge the refresh rate and, if flips wait for a refresh, time them."""
    problem = " ".join(window_problems)
    if not is_synced:
        problem = problem or "Flips come unevenly. Turn vertical sync on in the graphics driver."
        reason = "Flips do not wait for a refresh. Put the refresh rate right first."
        return [Finding("refresh rate", Grade.FAIL, problem), *unchecked(reason, *FRAME_CHECKS)]
    measured = f"{1000 / context.display.frame_ms:.2f} Hz, as in rig.yaml."
    refresh = Finding("refresh rate", Grade.FAIL if problem else Grade.PASS, problem or measured)
    scene = _heaviest_scene(context)
    context.display.prepare([item.stimulus for item in scene.items])
    return [
        refresh,
        _dropped_frames(context, scene, progress),
        _first_flip(context, scene, progress),
    ]


def _heaviest_scene(context: CheckContext) -> Scene:
    """Make a scene that is as much work to draw as any whose timing matters in a task."""
    drawings = [task.timed_drawing(context.study, context.screen) for task in TASKS.values()]
    return Scene(Phase.PATCHES, max(drawings, key=len))


def _dropped_frames(context: CheckContext, scene: Scene, progress: Progress) -> Finding:
    """Flip at every refresh for a few seconds, and count the flips that came late."""
    display = context.display
    late = 0
    for _ in tracked(range(BURSTS), "Counting dropped frames", progress):
        flips_ms = []
        for _ in range(FLIPS_IN_A_BURST + 1):
            flips_ms.append(display.show(scene))
            display.idle(display.now_ms(), True)
        late += int((np.diff(flips_ms) > (1 + SLACK_FRAMES) * display.frame_ms).sum())
    return graded(
        "dropped frames",
        f"{late} of {FLIPS} flips missed their refresh.",
        "Close other programs, turn off mirroring and power saving, or update the graphics driver.",
        warns=late > 0,
        fails=late > MAX_DROPPED_SHARE * FLIPS,
    )


def _first_flip(context: CheckContext, scene: Scene, progress: Progress) -> Finding:
    """Time the first flip after the screen has stood still, as it does in the tasks.

    A resting graphics card may be slow to wake. Or it may return at once, with a time that is not a
    refresh's, and then the next flip is out of step.
    """
    display = context.display
    wrong = 0
    for rest in tracked(range(RESTS), "Timing flips after a rest", progress):
        # Each rest ends at another point of the refresh cycle.
        end_ms = display.now_ms() + STILL_MS + rest / RESTS * display.frame_ms
        while display.now_ms() < end_ms:
            display.idle(end_ms, False)
        asked_ms = display.now_ms()
        first_ms = display.show(scene)
        second_ms = display.show(scene)
        is_late = (first_ms - asked_ms) / display.frame_ms > 1 + SLACK_FRAMES
        is_out_of_step = abs((second_ms - first_ms) / display.frame_ms - 1) > SLACK_FRAMES / 2
        if is_late or is_out_of_step:
            wrong += 1
    return graded(
        "first flip",
        f"After {STILL_MS} ms of a still screen, {wrong} of {RESTS} flips were late or mistimed.",
        "In the graphics driver, choose maximum performance, and turn off adaptive sync, triple "
        "buffering and panel self-refresh.",
        warns=wrong > 0,
        fails=wrong > 1,
    )

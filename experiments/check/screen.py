"""Which screen is the participant's, and its geometry and timing."""

from collections.abc import Sequence

import numpy as np

from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.findings import Finding, Status, graded, unchecked
from gazebias.experiments.tasks import screen_problems
from gazebias.hardware.display import screens_in_words
from gazebias.sessions.progress import Progress, tracked
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Patch, Phase, Placed, Scene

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
    """Two monitors may have one size and refresh rate, so only a person can tell them apart."""
    number, keys = context.rig.screen.number, context.study.keys
    if len(sizes_px) == 1:
        text = (
            "This computer has one screen. If a second monitor shows the same picture, extend the "
            "desktop instead: mirroring can upset the timing."
        )
        return Finding("screen", Status.PASS, text)
    question = f"This is screen {number}.\n\nIs it the one that the participant will face?"
    answers = f"{keys.left.upper()}: no        {keys.right.upper()}: yes"
    if context.ask([keys.left, keys.right], context.text(f"{question}\n\n{answers}")) == keys.left:
        others = " or ".join(str(other) for other in range(len(sizes_px)) if other != number)
        text = (
            f"Screen {number} is not the participant's. {screens_in_words(sizes_px)} Set "
            f"screen.number to {others} in rig.yaml, and check again."
        )
        return Finding("screen", Status.FAIL, text)
    return graded(
        "screen",
        f"Screen {number} is the participant's.",
        "Its window did not have the focus, so the timing above may not be a session's. Check "
        "again, and leave the mouse alone.",
        warns=not context.display.has_focus,
    )


def check_geometry(study: Study, rig: Rig, window_problems: Sequence[str]) -> Finding:
    screen = Screen.of(rig.screen)
    problems = [problem for task in study.tasks for problem in screen_problems(study, task, screen)]
    problems += window_problems
    if problems:
        return Finding("geometry", Status.FAIL, " ".join(problems))
    text = (
        f"By rig.yaml's measurements, {screen.width_px} x {screen.height_px} px give "
        f"{screen.px_per_deg:.1f} px per degree, and the stimuli fit."
    )
    return Finding("geometry", Status.PASS, text)


def check_timing(
    context: CheckContext, window_problems: Sequence[str], is_synced: bool, progress: Progress
) -> list[Finding]:
    problem = " ".join(window_problems)
    if not is_synced:
        problem = problem or "Flips come unevenly. Turn vertical sync on in the graphics driver."
        reason = "Flips do not wait for a refresh. Put the refresh rate right first."
        return [Finding("refresh rate", Status.FAIL, problem), *unchecked(reason, *FRAME_CHECKS)]
    found = f"{1000 / context.display.frame_ms:.2f} Hz, as in rig.yaml."
    refresh = Finding("refresh rate", Status.FAIL if problem else Status.PASS, problem or found)
    scene = _patches(context)
    context.display.prepare([item.stimulus for item in scene.items])
    return [
        refresh,
        _dropped_frames(context, scene, progress),
        _first_flip(context, scene, progress),
    ]


def _patches(context: CheckContext) -> Scene:
    """As much as the saccade task draws at once."""
    settings = context.study.saccade.patch
    size_px = context.screen.whole_px(settings.diameter_deg)
    patches = (
        Placed(
            Patch(size_px, size_px, 1, settings.orientation_kappa, seed),
            context.screen.place(x, 0.5),
        )
        for seed, x in enumerate((0.4, 0.5, 0.6))
    )
    return Scene(Phase.PATCHES, tuple(patches))


def _dropped_frames(context: CheckContext, scene: Scene, progress: Progress) -> Finding:
    display, late = context.display, 0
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
    """The tasks flip only when the scene changes, and a resting graphics card may be slow to wake.

    Or it returns at once, with a time that is not a refresh's: then the next flip is out of step.
    """
    display, wrong = context.display, 0
    for rest in tracked(range(RESTS), "Timing flips after a rest", progress):
        # Each rest ends at another point of the refresh cycle.
        end_ms = display.now_ms() + STILL_MS + rest / RESTS * display.frame_ms
        while display.now_ms() < end_ms:
            display.idle(end_ms, False)
        asked_ms, first_ms, second_ms = display.now_ms(), display.show(scene), display.show(scene)
        is_late = (first_ms - asked_ms) / display.frame_ms > 1 + SLACK_FRAMES
        is_out_of_step = abs((second_ms - first_ms) / display.frame_ms - 1) > SLACK_FRAMES / 2
        wrong += is_late or is_out_of_step
    return graded(
        "first flip",
        f"After {STILL_MS} ms of a still screen, {wrong} of {RESTS} flips were late or mistimed.",
        "In the graphics driver, choose maximum performance, and turn off adaptive sync, triple "
        "buffering and panel self-refresh.",
        warns=wrong > 0,
        fails=wrong > 1,
    )

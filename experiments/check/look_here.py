"""Look at dots away from the centre, which shows mirrored, swapped, scaled or shifted axes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gazebias.experiments.check.context import CheckContext, show
from gazebias.experiments.check.findings import Finding, Status, graded
from gazebias.experiments.engine.gaze_check import DOT_DEG, MEASURING_MS, TARGETS
from gazebias.experiments.engine.steps import Inputs, Steps, wait_until
from gazebias.hardware.tracker import Tracker
from gazebias.stimuli.geometry import Point, Rectangle
from gazebias.stimuli.scene import Disc, Phase, Placed, Scene

NAME = "look here"
# Long enough for a hand on a mouse.
DOT_MS = 2500
# Gaze follows the dots if a linear map explains it this well, and it moves this much as they do.
MAX_UNEXPLAINED_SHARE = 0.2
LEAST_GAIN = 0.25
MAX_GAIN_ERROR = 0.15
FAIL_ERROR_DEG = 2.0
Points = NDArray[np.float64]


def check_look_here(
    context: CheckContext, tracker: Tracker, on_dot: Callable[[Point], object]
) -> Finding:
    targets = [context.screen.place(*shares) for shares in TARGETS]
    size_px = context.screen.whole_px(2 * DOT_DEG)
    tracker.preview("Look here", [Rectangle.around(dot, size_px, size_px) for dot in targets])
    tracker.start_recording(1)
    run = context.new_run(tracker)
    try:
        gaze_px = context.play(_follow(context, run.inputs, targets, on_dot), run)
    finally:
        run.use_tracker(lambda tracker: tracker.stop_recording({"kind": "look_here"}))
    limit_deg = min(
        getattr(context.study, task).gaze_error_limit_deg for task in context.study.tasks
    )
    return judge(np.array(targets), np.array(gaze_px), context.screen.px_per_deg, limit_deg)


def _follow(
    context: CheckContext, inputs: Inputs, targets: list[Point], on_dot: Callable[[Point], object]
) -> Steps[list[Point]]:
    dot, gaze_px = Disc(*[context.screen.whole_px(DOT_DEG)] * 2), []
    for target in targets:
        end_ms = DOT_MS + (yield from show(Scene(Phase.TARGET, (Placed(dot, target),))))
        on_dot(target)
        yield from wait_until(inputs, end_ms)
        last = inputs.samples_from(end_ms - MEASURING_MS)
        seen = last[np.isfinite(last["x_px"])]
        middle = (np.median(seen[axis]) if len(seen) else np.nan for axis in ("x_px", "y_px"))
        gaze_px.append(Point(*map(float, middle)))
    return gaze_px


def judge(targets_px: Points, gaze_px: Points, px_per_deg: float, limit_deg: float) -> Finding:
    """Fits gaze = targets @ gains + shift. Rows are dots, and columns are x and y."""
    if lost := int(np.isnan(gaze_px).any(axis=1).sum()):
        text = f"No gaze was seen at {lost} of {len(gaze_px)} dots. Set the camera up and repeat."
        return Finding(NAME, Status.UNKNOWN, text)
    targets, gaze = targets_px - targets_px.mean(axis=0), gaze_px - gaze_px.mean(axis=0)
    gains = np.linalg.lstsq(targets, gaze)[0]
    is_linear = np.linalg.norm(gaze - targets @ gains) <= MAX_UNEXPLAINED_SHARE * np.linalg.norm(
        gaze
    )
    if not is_linear or np.abs(gains).max() < LEAST_GAIN:
        text = (
            "Gaze did not follow the dots. Calibrate, repeat, and stay on each dot while it shows."
        )
        return Finding(NAME, Status.UNKNOWN, text)
    if fault := _axis_fault(gains):
        remedy = (
            "Check that the screen is not mirrored, rotated or scaled by the system, that rig.yaml "
            "gives its real size in pixels, and calibrate again."
        )
        return Finding(NAME, Status.FAIL, f"{fault} {remedy}")
    error_deg = float(np.linalg.norm(gaze_px - targets_px, axis=1).mean()) / px_per_deg
    right_px, down_px = (gaze_px - targets_px).mean(axis=0).round().astype(int)
    return graded(
        NAME,
        f"The axes are right, and gaze is {error_deg:.2f} degrees from the dots on average.",
        f"It lies {right_px} px to the right and {down_px} px down; the tasks allow {limit_deg:g} "
        "degrees. Steady the head and calibrate again.",
        warns=error_deg > limit_deg,
        fails=error_deg > max(FAIL_ERROR_DEG, limit_deg),
    )


def _axis_fault(gains: Points) -> str | None:
    straight, crossed = np.diag(gains), np.diag(gains[::-1])
    if np.abs(crossed).sum() > np.abs(straight).sum():
        return "The x and y axes are swapped."
    ways = ("left to right (x)", "top to bottom (y)")
    if mirrored := [way for way, gain in zip(ways, straight, strict=True) if gain < -LEAST_GAIN]:
        return f"Gaze is mirrored {' and '.join(mirrored)}."
    if np.abs(straight - 1).max() > MAX_GAIN_ERROR:
        return f"Gaze is scaled: by {straight[0]:.2f} across and {straight[1]:.2f} down."
    return None

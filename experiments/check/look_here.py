"""The rig check's test of where gaze is reported: the operator looks at five dots in turn.

Dots away from the centre show axes that are mirrored, swapped, scaled or shifted. A session's own
gaze check only measures the error, whereas this says what kind of fault it is.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gazebias.experiments.check.context import CheckContext
from gazebias.experiments.check.findings import Finding, Grade, graded
from gazebias.experiments.engine.gaze_check import DOT_DEG, MEASURING_MS, TARGETS
from gazebias.experiments.engine.steps import Inputs, Steps, prepare_and_show, wait_until
from gazebias.experiments.engine.validation import error_limits
from gazebias.hardware.tracker import Tracker
from gazebias.stimuli.geometry import Point, Rectangle
from gazebias.stimuli.scene import Disc, Phase, Placed, Scene

NAME = "look here"
# Long enough for a hand on a mouse.
DOT_MS = 2500
# Gaze is taken to have followed the dots if a linear map leaves no more than this share of its
# movement unexplained, and if it moved at least this share as far as they did.
MAX_UNEXPLAINED_SHARE = 0.2
LEAST_GAIN = 0.25
MAX_GAIN_ERROR = 0.15
FAIL_ERROR_DEG = 2.0
Points = NDArray[np.float64]


def check_look_here(
    context: CheckContext, tracker: Tracker, on_dot: Callable[[Point], object]
) -> Finding:
    """Record gaze at the dots, and judge it. `on_dot` tells a synthetic eye where to look."""
    targets = [context.screen.place(*shares) for shares in TARGETS]
    size_px = context.screen.whole_px(2 * DOT_DEG)
    tracker.preview("Look here", [Rectangle.around(dot, size_px, size_px) for dot in targets])
    tracker.start_recording(1)
    run = context.new_run(tracker)
    try:
        gaze_px = context.play(_follow(context, run.inputs, targets, on_dot), run)
    finally:
        run.use_tracker(lambda tracker: tracker.stop_recording({"kind": "look_here"}))
    study = context.study
    limit_deg = min(error_limits(study, task).mean_deg for task in study.tasks)
    return judge(np.array(targets), np.array(gaze_px), context.screen.px_per_deg, limit_deg)


def _follow(
    context: CheckContext, inputs: Inputs, targets: list[Point], on_dot: Callable[[Point], object]
) -> Steps[list[Point]]:
    """Show each dot, and return the median gaze as its time ends, or NaN if none was seen."""
    size_px = context.screen.whole_px(DOT_DEG)
    gaze_px = []
    for target in targets:
        scene = Scene(Phase.TARGET, (Placed(Disc(size_px, size_px), target),))
        end_ms = DOT_MS + (yield from prepare_and_show(scene))
        on_dot(target)
        yield from wait_until(inputs, end_ms)
        last = inputs.samples_from(end_ms - MEASURING_MS)
        seen = last[np.isfinite(last["x_px"])]
        if len(seen):
            gaze_px.append(Point(float(np.median(seen["x_px"])), float(np.median(seen["y_px"]))))
        else:
            gaze_px.append(Point(np.nan, np.nan))
    return gaze_px


def judge(targets_px: Points, gaze_px: Points, px_per_deg: float, limit_deg: float) -> Finding:
    """Judge gaze against the dots. Both arrays have a row for each dot, and columns x and y.

    It fits gaze = targets @ gains + shift by least squares. `gains` is 2 x 2, and is the identity
    for a sound tracker. `limit_deg` is the mean error that the tasks allow.
    """
    if lost := int(np.isnan(gaze_px).any(axis=1).sum()):
        text = f"No gaze was seen at {lost} of {len(gaze_px)} dots. Set the camera up and repeat."
        return Finding(NAME, Grade.UNKNOWN, text)
    targets, gaze = targets_px - targets_px.mean(axis=0), gaze_px - gaze_px.mean(axis=0)
    gains, *_ = np.linalg.lstsq(targets, gaze)
    unexplained_px = np.linalg.norm(gaze - targets @ gains)
    is_linear = unexplained_px <= MAX_UNEXPLAINED_SHARE * np.linalg.norm(gaze)
    if not is_linear or np.abs(gains).max() < LEAST_GAIN:
        text = (
            "Gaze did not follow the dots. Calibrate, repeat, and stay on each dot while it shows."
        )
        return Finding(NAME, Grade.UNKNOWN, text)
    if fault := _axis_fault(gains):
        remedy = (
            "Check that the screen is not mirrored, rotated or scaled by the system, that rig.yaml "
            "gives its real size in pixels, and calibrate again."
        )
        return Finding(NAME, Grade.FAIL, f"{fault} {remedy}")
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
    """Say how the gains differ from the identity, or return None if they hardly do."""
    straight, crossed = np.diag(gains), np.diag(gains[::-1])
    if np.abs(crossed).sum() > np.abs(straight).sum():
        return "The x and y axes are swapped."
    ways = ("left to right (x)", "top to bottom (y)")
    if mirrored := [way for way, gain in zip(ways, straight, strict=True) if gain < -LEAST_GAIN]:
        return f"Gaze is mirrored {' and '.join(mirrored)}."
    if np.abs(straight - 1).max() > MAX_GAIN_ERROR:
        return f"Gaze is scaled: by {straight[0]:.2f} across and {straight[1]:.2f} down."
    return None

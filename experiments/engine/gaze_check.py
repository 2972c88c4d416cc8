"""The gaze check: the participant looks at dots, and the tracker's error at each is measured.

A session plays one on five dots *before* its trials and *after* them, and one on the central dot
between blocks to catch *drift*. It is recorded and stored like a trial. The EyeLink has a drift
check of its own, but that passes errors of up to 2 degrees, which is more than these tasks can
bear.
"""

from statistics import fmean
from typing import Any, Literal

from gazebias.analysis.measures import gaze_error_deg
from gazebias.experiments.engine.context import Context, Script, square_around
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS, GazeWindow
from gazebias.experiments.engine.operator_console import Request
from gazebias.experiments.engine.pages import show_page
from gazebias.experiments.engine.steps import Inputs, Prepare, Show, Steps, stimuli_of, wait_until
from gazebias.experiments.engine.validation import error_limits, excess_error
from gazebias.stimuli.geometry import Point, Rectangle
from gazebias.stimuli.scene import BLANK, Disc, Phase, Placed, Scene

Purpose = Literal["before", "drift", "after"]
# Shares of the screen. No two are mirror images, so a flipped axis cannot pass.
TARGETS = ((0.5, 0.5), (0.27, 0.3), (0.7, 0.22), (0.75, 0.68), (0.33, 0.77))
DOT_DEG = 0.5
# The eye is given this long to reach each dot, and is then measured for MEASURING_MS.
SETTLING_MS = 700
# A hand on a mouse is slower than an eye.
MOUSE_SETTLING_MS = 2000
MEASURING_MS = 500
CHOICES = "Repeat the check, calibrate again, or continue to accept it."


def dot_scene(context: Context, point: Point) -> Scene:
    size_px = context.screen.whole_px(DOT_DEG)
    return Scene(Phase.TARGET, (Placed(Disc(size_px, size_px), point),))


class GazeCheck(Script):
    """One gaze check.

    Its result lists each dot with the distance from it to the median gaze, in degrees, or None if
    gaze was not seen there. It also has their mean, unless gaze was missed at half the dots.
    """

    kind = "gaze_check"

    purpose: Purpose

    def steps(self, context: Context, inputs: Inputs) -> Steps[dict[str, Any]]:
        yield Prepare(stimuli_of(dot_scene(context, context.screen.centre)))
        targets = []
        settling_ms = MOUSE_SETTLING_MS if context.info.tracker == "mouse" else SETTLING_MS
        for point in self._points(context):
            shown_ms = yield Show(dot_scene(context, point))
            start_ms = shown_ms + settling_ms
            end_ms = start_ms + MEASURING_MS
            yield from wait_until(inputs, end_ms + LINK_PATIENCE_MS)
            error_deg = gaze_error_deg(inputs.samples, point, (start_ms, end_ms), context.screen)
            period = {"start_ms": start_ms, "end_ms": end_ms}
            targets.append({**point._asdict(), **period, "error_deg": error_deg})
        yield Show(BLANK)
        errors_deg = [target["error_deg"] for target in targets if target["error_deg"] is not None]
        seen_most = 2 * len(errors_deg) > len(targets)
        return {"targets": targets, "mean_error_deg": fmean(errors_deg) if seen_most else None}

    def gaze_areas(self, context: Context) -> list[Rectangle]:
        limit_deg = error_limits(context.study, context.info.task).mean_deg
        radius_px = limit_deg * context.screen.px_per_deg
        return [square_around(GazeWindow(point, radius_px)) for point in self._points(context)]

    def _points(self, context: Context) -> list[Point]:
        targets = TARGETS[:1] if self.purpose == "drift" else TARGETS
        return [context.screen.place(*shares) for shares in targets]


def check_gaze(controller: SessionController, purpose: Purpose) -> None:
    """Play a gaze check. If it fails and trials are still to come, let the operator decide.

    They may accept the result, repeat the check, or calibrate again. A new calibration is
    followed by a check on all the dots.
    """
    if not controller.tracker.needs_calibration:
        return
    while True:
        result = _play_check(controller, purpose)
        if purpose == "after":
            return
        problem = _problem(result, controller.context)
        if problem is None:
            return
        controller.pause(f"{problem} {CHOICES}", Request.REPEAT_CHECK)
        if controller.last_request == Request.CALIBRATE:
            purpose = "before"
        elif controller.last_request != Request.REPEAT_CHECK:
            return


def _play_check(controller: SessionController, purpose: Purpose) -> dict[str, Any]:
    """Play the check until it runs to its end without a pause, and return its result."""
    controller.get_ready()
    if purpose != "drift":
        show_page(controller, controller.context.study.instructions.look_at_dot)
    result = None
    while result is None:
        result = controller.record(GazeCheck(purpose=purpose)).result
    if purpose != "drift":
        controller.is_calibration_measured = True
    return result


def _problem(result: dict[str, Any], context: Context) -> str | None:
    """Say how a check's result is over the task's limits. Return None if it is within them."""
    if result["mean_error_deg"] is None:
        return "Gaze was not seen at the dots."
    worst_deg = max(target["error_deg"] or 0 for target in result["targets"])
    return excess_error("Gaze", result["mean_error_deg"], worst_deg, context.info)

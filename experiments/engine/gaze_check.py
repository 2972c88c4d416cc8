"""Measure gaze against known targets: accuracy before and after a task, and drift in between.

The EyeLink's own drift check passes errors of up to 2 degrees, more than these tasks can bear.
"""

from statistics import fmean
from typing import Any, Literal

from gazebias.experiments.engine.conductor import Conductor
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS
from gazebias.experiments.engine.pages import show_page
from gazebias.experiments.engine.stage import Script, Stage
from gazebias.experiments.engine.steps import Inputs, Prepare, Show, Steps, wait_until
from gazebias.experiments.engine.validation import REDO
from gazebias.stimuli.scene import BLANK, Disc, Phase, Placed, Scene

Purpose = Literal["before", "drift", "after"]
# Shares of the screen. No two are mirror images, so a flipped axis cannot pass.
TARGETS = ((0.5, 0.5), (0.27, 0.3), (0.7, 0.22), (0.75, 0.68), (0.33, 0.77))
DOT_DEG = 0.5
SETTLING_MS = 700
MEASURING_MS = 500


class GazeCheck(Script):
    kind = "gaze_check"

    purpose: Purpose

    def steps(self, stage: Stage, inputs: Inputs) -> Steps[dict[str, Any]]:
        dot = Disc(*[stage.screen.whole_px(DOT_DEG)] * 2)
        yield Prepare([dot])
        targets = []
        for shares in TARGETS[:1] if self.purpose == "drift" else TARGETS:
            point = stage.screen.place(*shares)
            start_ms = (yield Show(Scene(Phase.TARGET, (Placed(dot, point),)))) + SETTLING_MS
            end_ms = start_ms + MEASURING_MS
            yield from wait_until(inputs, end_ms + LINK_PATIENCE_MS)
            error_deg = stage.gaze_error_deg(inputs.samples, point, (start_ms, end_ms))
            period = {"start_ms": start_ms, "end_ms": end_ms}
            targets.append({**point._asdict(), **period, "error_deg": error_deg})
        yield Show(BLANK)
        errors_deg = [target["error_deg"] for target in targets if target["error_deg"] is not None]
        seen_most = 2 * len(errors_deg) > len(targets)
        return {"targets": targets, "mean_error_deg": fmean(errors_deg) if seen_most else None}


def check_gaze(conductor: Conductor, purpose: Purpose) -> None:
    """Offers a new calibration when gaze is off and trials are still to come."""
    if not conductor.tracker.needs_calibration:
        return
    stage = conductor.stage
    conductor.get_ready()
    if purpose != "drift":
        show_page(conductor, stage.study.instructions.look_at_dot)
    while (result := conductor.record(GazeCheck(purpose=purpose)).result) is None:
        pass
    error_deg = result["mean_error_deg"]
    limit_deg = getattr(stage.study, stage.info.task).gaze_error_limit_deg
    if purpose == "after" or (error_deg is not None and error_deg <= limit_deg):
        return
    found = "was not seen" if error_deg is None else f"is off by {error_deg:.2f} degrees"
    conductor.pause(f"Gaze {found}; this task allows {limit_deg:g}. {REDO}")

"""What every trial of a session knows, and what a kind of episode must provide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from gazebias.experiments.engine.gaze_steps import GazeWindow
from gazebias.experiments.engine.steps import Inputs, Steps
from gazebias.sessions.settings.study import Study
from gazebias.sessions.storage.records import Flip, SessionInfo, Stored
from gazebias.sessions.storage.samples import Samples
from gazebias.stimuli.geometry import Point, Rectangle, Screen
from gazebias.stimuli.scene import Placed, Ring, Text

# Text is laid out in shares of the screen, so that it suits any resolution.
LETTER_HEIGHT_SHARE = 0.032
LINE_WIDTH_SHARE = 0.7
DRIFT_SPAN_MS = 150


@dataclass(frozen=True)
class Context:
    info: SessionInfo
    frame_ms: float
    has_sound: bool
    condition: str | None = None

    @cached_property
    def study(self) -> Study:
        """With the task's settings as they are in the condition."""
        return self.info.study.under(self.info.task, self.condition)

    def under(self, condition: str | None) -> Self:
        return replace(self, condition=condition)

    @cached_property
    def screen(self) -> Screen:
        return Screen.of(self.info.rig.screen)

    def text(
        self,
        words: str,
        across: float = 0.5,
        down: float = 0.5,
        *,
        width: float = LINE_WIDTH_SHARE,
        size: float = 1.0,
        for_operator: bool = False,
    ) -> Placed:
        width_px, height_px = self.screen.place(width, size * LETTER_HEIGHT_SHARE)
        stimulus = Text(round(width_px), round(height_px), words, for_operator)
        return Placed(stimulus, self.screen.place(across, down))

    def outlines(self, *windows: GazeWindow) -> tuple[Placed, ...]:
        """Rings that show where gaze must be, in a mouse run that asks for them."""
        if self.info.tracker != "mouse" or not self.study.mouse.show_gaze_windows:
            return ()
        sizes_px = [round(2 * window.radius_px) for window in windows]
        return tuple(
            Placed(Ring(size_px, size_px), window.centre)
            for size_px, window in zip(sizes_px, windows, strict=True)
        )

    def gaze_error_deg(
        self, samples: Samples, target: Point, period_ms: tuple[float, float]
    ) -> float | None:
        """From a target to the median gaze in a period; None if most of it was lost."""
        during = samples[(samples["time_ms"] >= period_ms[0]) & (samples["time_ms"] < period_ms[1])]
        valid = during[np.isfinite(during["x_px"])]
        if 2 * len(valid) <= len(during):
            return None
        gaze = Point(float(np.median(valid["x_px"])), float(np.median(valid["y_px"])))
        return round(abs(complex(*gaze) - complex(*target)) / self.screen.px_per_deg, 4)

    def drift_deg(self, samples: Samples, fixation_end_ms: float) -> float | None:
        """How far gaze was from the screen's centre at the end of a fixation on it."""
        period_ms = fixation_end_ms - DRIFT_SPAN_MS, fixation_end_ms
        return self.gaze_error_deg(samples, self.screen.centre, period_ms)


def square_around(window: GazeWindow) -> Rectangle:
    return Rectangle.around(window.centre, *[round(2 * window.radius_px)] * 2)


class Script(Stored):
    """All that one episode needs. It is stored as the episode's plan, and replayed from that."""

    kind: ClassVar[str]
    # For episodes whose timing a late frame would spoil.
    needs_focus: ClassVar[bool] = False
    # Whether the operator may let it go on without the fixation that it waits for.
    may_waive_fixation: ClassVar[bool] = False

    # Each method is given the context as it is in this condition.
    condition: str | None = None

    def steps(self, context: Context, inputs: Inputs, /) -> Steps[dict[str, Any]]:
        raise NotImplementedError

    def title(self) -> str:
        """For the tracker's own screen."""
        numbers = self.model_dump(include={"block", "trial"})
        places = (f"{name} {numbers[name]}" for name in ("block", "trial") if name in numbers)
        return ", ".join((self.kind.replace("_", " ").capitalize(), *places))

    def gaze_areas(self, _context: Context, /) -> Sequence[Rectangle]:
        """Where gaze may have to go, for the tracker's own screen."""
        return ()

    def measure(
        self,
        _context: Context,
        _result: dict[str, Any],
        _flips: Sequence[Flip],
        _samples: Samples,
        /,
    ) -> dict[str, Any]:
        """What can be worked out after a whole episode, and decides nothing in it."""
        return {}

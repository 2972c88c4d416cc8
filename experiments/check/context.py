"""What the checks share: a display, the tasks' own runner, and prompts that give up."""

import sys
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from PIL import Image

from gazebias.experiments.engine.context import LETTER_HEIGHT_SHARE, LINE_WIDTH_SHARE
from gazebias.experiments.engine.operator_console import OperatorConsole
from gazebias.experiments.engine.runner import Run, Runner
from gazebias.experiments.engine.steps import (
    Inputs,
    Interrupted,
    Prepare,
    Result,
    Show,
    Steps,
    await_key,
    stimuli_of,
)
from gazebias.hardware.display import Display
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.painter import Painter
from gazebias.stimuli.scene import Box, Phase, Placed, Scene, Stimulus, Text

PATIENCE_MS = 15_000
# Single rows would be blurred, or would beat with a panel's inversion pattern.
STRIPE_PX = 2


class NoAnswer(Interrupted):
    def __init__(self) -> None:
        remedy = ": allow input monitoring" if sys.platform == "darwin" else ""
        super().__init__(
            f"No key came within {PATIENCE_MS // 1000} s. Run the check again with someone at the "
            f"screen. If someone was, the keyboard is not read{remedy}."
        )


@dataclass(frozen=True)
class Stripes(Stimulus):
    """Black and white rows, which give half of white's light whatever the gamma."""


class CheckPainter(Painter):
    def paint(self, stimulus: Stimulus) -> Image.Image:
        if not isinstance(stimulus, Stripes):
            return super().paint(stimulus)
        rows = (np.arange(stimulus.height_px) // STRIPE_PX % 2 * 255).astype(np.uint8)
        return Image.fromarray(np.tile(rows[:, None], stimulus.width_px)).convert("RGBA")


def square(size_px: int, level: int) -> Box:
    """Filled with this level as it is, with no gamma undone."""
    return Box(size_px, size_px, f"#{level:02x}{level:02x}{level:02x}", size_px)


@dataclass
class CheckContext:
    study: Study
    rig: Rig
    display: Display

    @property
    def screen(self) -> Screen:
        return Screen.of(self.rig.screen)

    def text(self, words: str, down: float = 0.5) -> Placed:
        width_px, height_px = self.screen.place(LINE_WIDTH_SHARE, LETTER_HEIGHT_SHARE)
        return Placed(
            Text(round(width_px), round(height_px), words, True), self.screen.place(0.5, down)
        )

    def new_run(self, tracker: Tracker | None = None) -> Run:
        return self._runner().new_run(tracker)

    def play(self, steps: Steps[Result], run: Run) -> Result:
        """Raises Interrupted on Escape, and the tracker's or the speaker's error if one failed."""
        try:
            return self._runner().play(steps, run)
        except NoAnswer:
            raise
        except Interrupted:
            if self.display.is_closed:
                raise Interrupted("The window was closed. Run the check again.") from None
            raise Interrupted("It was skipped with Escape. Run the check again.") from None
        finally:
            if fault := run.tracker_fault or run.sound_fault:
                raise fault

    def ask(self, keys: Collection[str], *items: Placed, run: Run | None = None) -> str:
        run = run or self.new_run()
        return self.play(_prompt(run.inputs, Scene(Phase.PAGE, items), keys), run)

    def _runner(self) -> Runner:
        return Runner(self.display, OperatorConsole(), save=lambda _record: None)


def show(scene: Scene) -> Steps[float]:
    yield Prepare(stimuli_of(scene))
    return (yield Show(scene))


def _prompt(inputs: Inputs, scene: Scene, keys: Collection[str]) -> Steps[str]:
    # From before the flip, so that a key that is tapped again and again is never missed.
    asked_ms = inputs.now_ms
    shown_ms = yield from show(scene)
    press = yield from await_key(inputs, keys, asked_ms, shown_ms + PATIENCE_MS)
    if press is None:
        raise NoAnswer
    return press.name

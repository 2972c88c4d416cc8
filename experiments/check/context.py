"""What the checks of the rig share: a display, a way to play steps on it, and test patterns.

Checks are played by the same `Runner` as trials, so that they test what a session will use. But
they belong to no session, so nothing is saved and nothing pauses. A prompt gives up after a while,
so that a check that nobody attends still ends.
"""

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
    Result,
    Steps,
    await_key,
    prepare_and_show,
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
    """Nobody answered a prompt in time."""

    def __init__(self) -> None:
        super().__init__(
            f"No key came within {PATIENCE_MS // 1000} s. Run the check again with someone at the "
            "screen. If someone was, the keyboard is not read."
        )


@dataclass(frozen=True)
class Stripes(Stimulus):
    """Black and white rows, which give half of white's light whatever the gamma."""


class CheckPainter(Painter):
    """Paints the stripes of the gamma check, besides all that the tasks draw."""

    def paint(self, stimulus: Stimulus) -> Image.Image:
        if not isinstance(stimulus, Stripes):
            return super().paint(stimulus)
        is_white_row = np.arange(stimulus.height_px) // STRIPE_PX % 2 == 1
        levels = np.zeros((stimulus.height_px, stimulus.width_px), np.uint8)
        levels[is_white_row] = 255
        return Image.fromarray(levels).convert("RGBA")


def square(size_px: int, level: int) -> Box:
    """Make a square that is filled with this grey level, from 0 to 255, with no gamma undone."""
    return Box(size_px, size_px, f"#{level:02x}{level:02x}{level:02x}", size_px)


@dataclass
class CheckContext:
    """The settings that are being checked, and the display to check them on."""

    study: Study
    rig: Rig
    display: Display

    @property
    def screen(self) -> Screen:
        return Screen.of(self.rig.screen)

    def text(self, words: str, down: float = 0.5) -> Placed:
        """Place text for the operator, `down` being a share of the screen's height."""
        width_px, height_px = self.screen.place(LINE_WIDTH_SHARE, LETTER_HEIGHT_SHARE)
        text = Text(round(width_px), round(height_px), words, is_for_operator=True)
        return Placed(text, self.screen.place(0.5, down))

    def new_run(self, tracker: Tracker | None = None) -> Run:
        return self._runner().new_run(tracker)

    def play(self, steps: Steps[Result], run: Run) -> Result:
        """Play steps, and return their result.

        Raises Interrupted on Escape, and the tracker's or the loudspeaker's error if one failed.
        """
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
        """Show these items, and return the first of the keys to be pressed, or raise NoAnswer."""
        run = run or self.new_run()
        return self.play(_prompt(run.inputs, Scene(Phase.PAGE, items), keys), run)

    def _runner(self) -> Runner:
        return Runner(self.display, OperatorConsole(), save=lambda _record: None)


def _prompt(inputs: Inputs, scene: Scene, keys: Collection[str]) -> Steps[str]:
    # From before the flip, so that a key that is tapped again and again is never missed.
    asked_ms = inputs.now_ms
    shown_ms = yield from prepare_and_show(scene)
    press = yield from await_key(inputs, keys, asked_ms, shown_ms + PATIENCE_MS)
    if press is None:
        raise NoAnswer
    return press.name

"""The mouse as a tracker that must be calibrated, so that an operator can practise a visit.

An ordinary dry run skips calibration and the gaze checks. With `mouse.rehearsal`, this tracker
takes the mouse's place. It imitates the EyeLink's set-up screen and its keys, so a new operator
meets every screen and pause of a real session. The calibration changes nothing about the pointer.
"""

import contextlib
from collections.abc import Callable, Collection
from statistics import fmean
from typing import Literal

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.gaze_check import GazeCheck, dot_scene
from gazebias.experiments.engine.operator_console import OperatorConsole
from gazebias.experiments.engine.runner import Runner
from gazebias.experiments.engine.steps import (
    Inputs,
    Interrupted,
    Steps,
    Wait,
    prepare_and_show,
)
from gazebias.hardware.display import Display
from gazebias.hardware.eyelink.tracker import EyeLinkTracker
from gazebias.hardware.mouse import MouseTracker
from gazebias.sessions.storage.records import Calibration
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import Phase, Placed, Scene

Kind = Literal["calibration", "validation"]
KIND_OF_KEY: dict[str, Kind] = {"c": "calibration", "v": "validation"}
STAND_IN = "A stand-in for the EyeLink's set-up"
VERDICT_KEYS = "Enter accepts it, and Escape rejects it."
POLL_MS = 100


class RehearsalTracker(MouseTracker):
    """Its set-up takes the EyeLink's keys, and measures the pointer's distance from the dots."""

    needs_calibration = True
    setup_help = EyeLinkTracker.setup_help

    def __init__(
        self, context: Context, display: Display, pointer: Callable[[], Point | None]
    ) -> None:
        super().__init__(display.now_ms, pointer)
        self._context = context
        # With a console of its own, because here Escape asks for no pause.
        self._console = OperatorConsole()
        self._runner = Runner(display, self._console, save=lambda _record: None)

    def calibrate(self) -> list[Calibration]:
        attempts: list[Calibration] = []
        menu = self._text(f"{STAND_IN}, where you would aim the camera.\n\n{self.setup_help}")
        with contextlib.suppress(Interrupted):
            while (key := self._ask((*KIND_OF_KEY, "escape"), menu)) != "escape":
                attempts.append(self._attempt(KIND_OF_KEY[key]))
        return attempts

    def _attempt(self, kind: Kind) -> Calibration:
        """Play one calibration or validation, which the operator may break off or reject."""
        rejected = Calibration(kind=kind, succeeded=False, message=STAND_IN)
        prompt = self._text("Point at the dot, press Space, and follow the dots.", down=0.9)
        dot = dot_scene(self._context, self._context.screen.centre)
        if self._ask(("space", "return", "escape"), *dot.items, prompt) == "escape":
            return rejected
        if not (errors_deg := self._follow_dots()):
            return rejected
        attempt = rejected.model_copy(update={"succeeded": True})
        outcome = "Calibrated."
        if kind == "validation":
            mean_deg, max_deg = round(fmean(errors_deg), 2), round(max(errors_deg), 2)
            errors = {"mean_error_deg": mean_deg, "max_error_deg": max_deg}
            attempt = attempt.model_copy(update=errors)
            outcome = f"The error is {mean_deg:.2f} degrees on average and {max_deg:.2f} at worst."
        verdict = self._text(f"{outcome}\nAn EyeLink says so on its Host PC.\n\n{VERDICT_KEYS}")
        return attempt if self._ask(("return", "escape"), verdict) == "return" else rejected

    def _follow_dots(self) -> list[float]:
        """Return the error in degrees at each dot where the pointer was seen. Escape gives none."""
        self.start_recording(0)
        self._console.take_request()
        run = self._runner.new_run(self)
        try:
            steps = GazeCheck(purpose="before").steps(self._context, run.inputs)
            targets = self._runner.play(steps, run)["targets"]
        except Interrupted:
            return []
        return [target["error_deg"] for target in targets if target["error_deg"] is not None]

    def _text(self, words: str, down: float = 0.5) -> Placed:
        return self._context.text(words, down=down, for_operator=True)

    def _ask(self, keys: Collection[str], *items: Placed) -> str:
        """Show these items, and return the first of the keys to be pressed."""
        run = self._runner.new_run()
        return self._runner.play(self._prompt(run.inputs, Scene(Phase.PAGE, items), keys), run)

    def _prompt(self, inputs: Inputs, scene: Scene, keys: Collection[str]) -> Steps[str]:
        """Wait for a key. Escape is an answer, so only a stop or a closed window interrupts."""
        shown_ms = yield from prepare_and_show(scene)
        while not (self.must_leave_setup() or self._runner.display.is_closed):
            yield Wait(inputs.now_ms + POLL_MS, may_interrupt=False)
            for press in inputs.keys:
                if press.name in keys and press.time_ms >= shown_ms:
                    return press.name
        raise Interrupted

"""Start with an MRI scanner, and log each of its volumes.

A scanner acquires one image of the brain, a *volume*, every second or two, and sends a key press
with each, as a keyboard would. A *run* is a stretch of trials whose times all count from one such
press. The runner keeps that key from being taken for the operator's typing.
"""

from gazebias.experiments.engine.context import Context
from gazebias.experiments.engine.controller import SessionController
from gazebias.experiments.engine.listeners import Listener
from gazebias.experiments.engine.steps import Inputs, Steps, await_any_of, prepare_and_show
from gazebias.sessions.storage.record_base import Record
from gazebias.sessions.storage.records import KeyPress, ScannerRun, Volumes
from gazebias.stimuli.scene import Phase, Scene


class VolumeLog(Listener):
    """Keeps the time of each volume for the journal, in trials, pages and pauses alike."""

    def __init__(self, scanner_key: str) -> None:
        self._key = scanner_key
        self._unsaved_ms: list[float] = []

    def on_key(self, press: KeyPress, /) -> None:
        if press.name == self._key:
            self._unsaved_ms.append(press.time_ms)

    def take_records(self) -> list[Record]:
        times_ms, self._unsaved_ms = self._unsaved_ms, []
        return [Volumes(times_ms=tuple(times_ms))] if times_ms else []


def waiting_scene(context: Context) -> Scene:
    return Scene(Phase.SCANNER, (context.text(context.study.instructions.bandit.scanner_wait),))


def start_run(controller: SessionController) -> float:
    """Wait for the scanner's next volume, save it as the start of a run, and return its time."""
    key = controller.context.study.physiology.scanner_key

    def await_volume(inputs: Inputs) -> Steps[KeyPress]:
        controller.console.tell(f"Waiting for the scanner's key, {key}. Start the scan.")
        shown_ms = yield from prepare_and_show(waiting_scene(controller.context))
        return (yield from await_any_of(inputs, [key], shown_ms))

    volume_ms = controller.play_unrecorded(await_volume).time_ms
    controller.save(ScannerRun(volume_ms=volume_ms))
    return volume_ms

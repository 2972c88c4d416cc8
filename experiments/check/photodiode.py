"""Measure the screen's delay, from a flip to its light, for `gazebias check --photodiode`.

A square in the corner flashes under a photodiode that is wired to the EyeLink's input port. The
tracker writes each change of that port into its file. The delay is the time from a flip to the next
such change. It goes into rig.yaml as `screen.lag_ms`, and decides whether a change of the display
counts as made while the eye was in flight.
"""

from pathlib import Path

import numpy as np

from gazebias.experiments.check.context import CheckContext, square
from gazebias.experiments.check.findings import Finding, Grade, graded
from gazebias.experiments.engine.steps import Inputs, Prepare, Show, Steps, show_at, stimuli_of
from gazebias.hardware.recordings.recording import Recording
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.commands import suggest
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import Phase, Placed, Scene

NAME = "display delay"
FLASHES = 20
# Under two flashes a second, and far longer than any screen's delay.
STEP_MS = 300
PATCH_SHARE = 0.12
LAG_TOLERANCE_MS = 2


def stated_delay(lag_ms: float | None, study_folder: Path) -> Finding:
    """Report what rig.yaml says of the delay, when it is not being measured."""
    if lag_ms is None:
        text = (
            "screen.lag_ms is not measured, so changes count as in flight as if the screen had no "
            f"delay. Measure it with {suggest('check', '--photodiode', study=study_folder)}."
        )
        return Finding(NAME, Grade.WARN, text)
    return Finding(NAME, Grade.UNKNOWN, f"rig.yaml says {lag_ms:g} ms. --photodiode measures it.")


def flash(context: CheckContext, tracker: Tracker) -> list[float]:
    """Flash the square, and return the time of each flip to white on the tracker's clock."""
    tracker.preview("Measuring the screen", ())
    offset_ms = tracker.start_recording(4).clock.offset_ms
    run = context.new_run(tracker)
    try:
        return [flip_ms - offset_ms for flip_ms in context.play(_flashes(context, run.inputs), run)]
    finally:
        run.use_tracker(lambda tracker: tracker.stop_recording({"kind": "photodiode"}))


def _flashes(context: CheckContext, inputs: Inputs) -> Steps[list[float]]:
    size_px = round(PATCH_SHARE * context.screen.height_px)
    corner = Point(size_px / 2, size_px / 2)
    words = context.text("Keep the photodiode on the top edge of the square in the corner.")
    dark = Scene(Phase.BLANK, (Placed(square(size_px, 0), corner), words))
    light = Scene(Phase.TARGET, (Placed(square(size_px, 255), corner), words))
    yield Prepare(stimuli_of(dark, light))
    dark_ms = yield Show(dark)
    flips_ms = []
    for _ in range(FLASHES):
        light_ms = yield from show_at(inputs, light, dark_ms + STEP_MS)
        flips_ms.append(light_ms)
        dark_ms = yield from show_at(inputs, dark, light_ms + STEP_MS)
    return flips_ms


def measured_delay(recording: Recording, flips_ms: list[float], lag_ms: float | None) -> Finding:
    """Find each flash in the tracker's file, and compare their median delay with `lag_ms`."""
    # The host also logs the port's unchanged state as each recording starts.
    port = recording.inputs[recording.inputs["source"] == "port"]
    changes_ms = np.append(port["time_ms"][port["value"].diff() != 0].to_numpy(), np.inf)
    # The port is read once a sample, and stamped in whole milliseconds.
    delays_ms = changes_ms[np.searchsorted(changes_ms, np.floor(flips_ms))] - flips_ms
    delays_ms = delays_ms[delays_ms < STEP_MS]
    if len(delays_ms) < 0.9 * len(flips_ms):
        text = (
            f"The Host PC's input port changed after {len(delays_ms)} of {len(flips_ms)} flashes. "
            "Wire the photodiode's TTL output to that port, and check its threshold."
        )
        return Finding(NAME, Grade.UNKNOWN, text)
    least_ms, usual_ms, most_ms = np.percentile(delays_ms, [0, 50, 100])
    return graded(
        NAME,
        f"Light follows a flip by {usual_ms:.1f} ms ({least_ms:.1f} to {most_ms:.1f}).",
        f"Set screen.lag_ms to {max(usual_ms, 0):.1f} in rig.yaml.",
        warns=lag_ms is None or abs(usual_ms - lag_ms) > LAG_TOLERANCE_MS,
    )

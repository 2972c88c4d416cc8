"""The rig check's test of the markers: send every code that the study's tasks can send.

Nothing comes back from an amplifier, so the operator must compare its recording with the list.
"""

import time
from collections.abc import Iterator
from contextlib import closing

from gazebias.experiments.check.findings import Finding, Grade
from gazebias.experiments.tasks import TASKS
from gazebias.experiments.visit.physiology import missing_markers, unused_port
from gazebias.hardware.markers.ports import MarkerPort, marker_port
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study

NAME = "markers"
# Each try waits two seconds, in which the operator can find a new LSL stream in the recorder.
LSL_TRIES = 15


def check_markers(study: Study, rig: Rig, progress: Progress) -> Iterator[Finding]:
    """Yield the finding, unless the study needs no markers and the rig sends none."""
    if problem := missing_markers(study, rig):
        yield Finding(NAME, Grade.FAIL, problem)
        return
    if notice := unused_port(rig):
        yield Finding(NAME, Grade.WARN, notice)
        return
    codes = sorted({entry.code for task in study.tasks for entry in TASKS[task].markers.code_book})
    try:
        if (port := marker_port(rig)) is None:
            return
        with closing(port):
            _open(port, rig, progress)
            for code in codes:
                time.sleep(rig.markers.gap_ms / 1000)
                port.send(code, 0)
                time.sleep(rig.markers.pulse_ms / 1000)
                if port.has_pulses:
                    port.end_pulse()
    except GazebiasError as error:
        yield Finding(NAME, Grade.FAIL, str(error))
        return
    text = (
        f"Sent {len(codes)} codes: {_as_ranges(codes)}. Confirm that the recording has each of "
        "them once, in this order."
    )
    yield Finding(NAME, Grade.PASS, text)


def _open(port: MarkerPort, rig: Rig, progress: Progress) -> None:
    """Open the port. A recorder cannot select an LSL stream before it exists, so it gets time."""
    if rig.markers.kind == "lsl":
        label = f"Start recording the stream {rig.markers.stream_name}"
        for done in range(LSL_TRIES):
            progress(label, done, LSL_TRIES)
            try:
                port.open()
                break
            except GazebiasError:
                continue
        progress(label, LSL_TRIES, LSL_TRIES)
    port.open()


def _as_ranges(codes: list[int]) -> str:
    """Write rising numbers as in "1 to 9, 20, 30 to 41"."""
    firsts = [code for code in codes if code - 1 not in codes]
    lasts = [code for code in codes if code + 1 not in codes]
    spans = zip(firsts, lasts, strict=True)
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in spans)

"""How soon a marker leaves after its flip, and the work in a frame while markers are sent.

Both tasks are played by a synthetic participant to a pseudo-terminal, which Windows does not have.
The display is virtual, and the times are the real clock's. A real port's driver adds its own delay.
"""

import os
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from unittest import mock

import numpy as np
from rows import Row, judged
from runner import play, work_per_frame_ms

from gazebias.experiments.synthetic.devices import WatchedDisplay
from gazebias.hardware.markers.ports import SerialPort
from gazebias.stimuli.scene import Scene

SIZES = {"bandit": "bandit.main_trials=120", "saccade": "saccade.blocks=2"}


@contextmanager
def serial_settings() -> Iterator[tuple[str, ...]]:
    """Yield the settings for a port whose far end reads all that it is sent."""
    far_end, port = os.openpty()
    tty.setraw(port)

    def drain() -> None:
        # Seldom, since an amplifier would take no turns at Python's lock.
        with suppress(OSError):
            while os.read(far_end, 4096):
                time.sleep(0.2)

    reader = threading.Thread(target=drain)
    reader.start()
    try:
        yield "markers.kind=serial", f"markers.port={os.ttyname(port)}"
    finally:
        os.close(port)
        reader.join()
        os.close(far_end)


def marker_delays_ms(task: str, seed: int, *settings: str) -> list[float]:
    """Time each flip from its return until its marker has been written.

    A marker that had to wait for an earlier pulse also counts its wait on the virtual clock.
    """
    delays_ms: list[float] = []
    unmarked_flips_s: list[float] = []
    real_show, real_send = WatchedDisplay.show, SerialPort.send

    def show(display: WatchedDisplay, scene: Scene) -> float:
        flip_ms = real_show(display, scene)
        unmarked_flips_s.append(time.perf_counter())
        return flip_ms

    def send(port: SerialPort, code: int, age_ms: float) -> None:
        real_send(port, code, age_ms)
        if code and unmarked_flips_s:
            delays_ms.append((time.perf_counter() - unmarked_flips_s.pop(0)) * 1000 + age_ms)

    with (
        mock.patch.object(WatchedDisplay, "show", show),
        mock.patch.object(SerialPort, "send", send),
    ):
        play(task, seed, *settings)
    return delays_ms


def measure(seed: int) -> list[Row]:
    rows = []
    for task, size in SIZES.items():
        with serial_settings() as settings:
            delays_ms = marker_delays_ms(task, seed, size, *settings)
            work_ms = work_per_frame_ms(task, seed, size, *settings)
        delay_ms, frame_ms = (float(np.percentile(times, 99)) for times in (delays_ms, work_ms))
        what = f"flip to marker, 99th percentile of {len(delays_ms)} (ms)"
        rows.append(judged(task, what, delay_ms, "< 0.5", delay_ms < 0.5))
        what = f"work per frame with markers, 99th percentile of {len(work_ms)} (ms)"
        rows.append(judged(task, what, frame_ms, "< 1", frame_ms < 1))
    return rows

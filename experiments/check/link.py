"""The rig check's part on the *link*, over which a tracker sends its samples to this computer.

It records for some seconds, and finds whether samples come at the right rate, how old they are when
they are read, and whether the tracker's clock keeps pace with the task's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazebias.experiments.check.findings import Finding, Grade, graded
from gazebias.experiments.engine.gaze_steps import LINK_PATIENCE_MS
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.progress import Progress

LINK_CHECKS = ("link rate", "link delay", "clock drift")
RECORDING_MS = 8000
WARN_MISSING_SHARE, FAIL_MISSING_SHARE = 0.002, 0.05
# An EyeLink's samples trail by up to 2 ms and 3 sample intervals; a saccade lasts about 25 ms.
SPARE_DELAY_MS = 5
DELAY_INTERVALS = 3
# A slow tracker may take those intervals instead, up to the time that a trial waits for samples.
FAIL_DELAY_MS = 20
# The clocks are aligned at each trial, and 200 parts per million come to 1 ms in 5 s.
WARN_DRIFT_PPM, FAIL_DRIFT_PPM = 200, 1000


class Arrivals(NamedTuple):
    """What came over the link in one recording."""

    times_ms: list[float]  # when each sample was taken
    ages_ms: list[float]  # how old each was when it was read


class LinkReport(NamedTuple):
    findings: list[Finding]
    # The median age of a sample when it is read. None if no samples came.
    delay_ms: float | None = None


def check_link(
    tracker: Tracker,
    rate_hz: float,
    now_ms: Callable[[], float],
    idle: Callable[[float], None],
    progress: Progress,
) -> LinkReport:
    """Return the findings on the rate, the delay and the clocks' drift.

    Each recording begins by measuring the offset between the clocks. Their drift is the change in
    that offset from one recording to the next, over the time between the two. `idle` lets time
    pass, to the given time at most.
    """
    first = tracker.start_recording(2).clock
    first_ms = now_ms()
    times_ms, ages_ms = _watch(tracker, now_ms, idle, progress)
    tracker.stop_recording({"kind": "link_check"})
    second = tracker.start_recording(3).clock
    span_ms = now_ms() - first_ms
    tracker.stop_recording({"kind": "link_check"})
    drift_ppm = 1e6 * (first.offset_ms - second.offset_ms) / span_ms
    doubt_ppm = 1e6 * (first.uncertainty_ms + second.uncertainty_ms) / span_ms
    drift = graded(
        "clock drift",
        f"The tracker's clock gains {drift_ppm:.0f} +/- {doubt_ppm:.0f} parts per million on ours.",
        "Restart both computers, and turn off power saving on this one.",
        warns=abs(drift_ppm) - doubt_ppm > WARN_DRIFT_PPM,
        fails=abs(drift_ppm) - doubt_ppm > FAIL_DRIFT_PPM,
    )
    if len(times_ms) < 2:
        silence = Finding("link rate", Grade.FAIL, "No samples came. Restart the tracker.")
        return LinkReport([silence, drift])
    rate = _rate(times_ms, rate_hz, tracker.missing_samples_help)
    delay = _delay(ages_ms, rate_hz, tracker.late_samples_help)
    return LinkReport([rate, delay, drift], float(np.median(ages_ms)))


def _watch(
    tracker: Tracker, now_ms: Callable[[], float], idle: Callable[[float], None], progress: Progress
) -> Arrivals:
    """Poll the tracker every millisecond for the length of the recording."""
    times_ms: list[float] = []
    ages_ms = []
    end_ms = now_ms() + RECORDING_MS
    while (polled_ms := now_ms()) < end_ms:
        # Every sample of a batch counts, since any of them could be the one that a task waits for.
        for time_ms in tracker.read()["time_ms"].tolist():
            times_ms.append(time_ms)
            ages_ms.append(polled_ms - time_ms)
        done_s = int(RECORDING_MS + polled_ms - end_ms) // 1000
        progress("Seconds of the link measured", done_s, RECORDING_MS // 1000)
        idle(polled_ms + 1)
    return Arrivals(times_ms, ages_ms)


def _rate(times_ms: list[float], rate_hz: float, remedy: str) -> Finding:
    measured_hz = 1000 * (len(times_ms) - 1) / (times_ms[-1] - times_ms[0])
    missing_share = 1 - measured_hz / rate_hz
    return graded(
        "link rate",
        f"{measured_hz:.1f} samples a second arrive, of {rate_hz:g}.",
        remedy,
        warns=missing_share > WARN_MISSING_SHARE,
        fails=missing_share > FAIL_MISSING_SHARE,
    )


def _delay(ages_ms: list[float], rate_hz: float, remedy: str) -> Finding:
    usual_ms, worst_ms = np.percentile(ages_ms, [50, 99])
    expected_ms = SPARE_DELAY_MS + DELAY_INTERVALS * 1000 / rate_hz
    return graded(
        "link delay",
        f"A sample is {usual_ms:.1f} ms old when read ({worst_ms:.1f} at the 99th percentile).",
        remedy,
        warns=worst_ms > expected_ms,
        fails=usual_ms > max(FAIL_DELAY_MS, min(expected_ms, LINK_PATIENCE_MS)),
    )

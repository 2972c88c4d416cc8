"""The samples of one recording, taken from the link's queue and put on the task's clock."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazebias.hardware.eyelink.link import CHECK_CABLE, Link
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.settings.rig import Eye, TrackerSettings
from gazebias.sessions.storage.records import ClockSync, RecordingStart
from gazebias.sessions.storage.samples import SAMPLE, Samples

# The first samples of a recording are unreliable, so they only show that all is well.
RUN_IN_MS = 100
# The host needs this long to finish the last event of a recording.
RUN_OUT_MS = 100
POLL_MS = 5
CLOCK_READINGS = 5
# pylink reads an estimate of its own, so a quick reading says nothing of the link's delay.
LEAST_UNCERTAINTY_MS = 0.5
# Samples normally trail by under 10 ms. After the first span we ask why; the second is a fault.
SUSPICIOUS_SILENCE_MS = 30
MAX_SILENCE_MS = 200
EYES_OF_CODE: dict[int, tuple[Eye, ...]] = {0: ("left",), 1: ("right",), 2: ("left", "right")}
# At 2000 Hz this flag marks the second sample of a millisecond. pylink has no name for it.
HALF_MS_LATER = 0x0002
# Missing gaze is -32768 on the link, and 1e8 in some versions.
MISSING_MAGNITUDE = 32768
NO_EYE = (math.nan,) * 3


class Stream:
    """Creating one starts the recording."""

    def __init__(self, link: Link, now_ms: Callable[[], float], settings: TrackerSettings) -> None:
        self._link, self._now_ms = link, now_ms
        self._has_half_ms = settings.sample_rate_hz > 1000
        self._follows_left = False
        self._fault: TrackerError | None = None
        # How often the link said that it had lost data.
        self.losses = 0

        self._offset_ms, self._newest_ms, self._is_in_episode = 0.0, -math.inf, False
        while link.call("getNextData"):
            pass  # An earlier recording left this in the queue.
        link.require("startRecording", 1, 1, 1, 1)
        link.wait(RUN_IN_MS)
        asked_ms, run_in_ms = now_ms(), self._drain()["tracker_ms"]
        if len(run_in_ms) < 2:
            self._explain_silence(math.inf)
        # Only while samples flow is pylink's estimate of the host's clock any good.
        clock = align_clocks(link, now_ms)
        self._offset_ms = clock.offset_ms
        self._check_run_in(run_in_ms + clock.offset_ms, asked_ms, settings.sample_rate_hz)
        self._is_in_episode, self.losses = True, 0

        # The operator may have changed eyes on the host, if one could not be tracked.
        eyes = EYES_OF_CODE.get(link.call("eyeAvailable"))
        if eyes is None:
            raise TrackerError("The EyeLink tracks no eye. Select one in its camera set-up.")
        eye = settings.eye if settings.eye in eyes else eyes[0]
        self._follows_left = eye == "left"
        self.start = RecordingStart(eye=eye, binocular=len(eyes) == 2, clock=clock)

    def read(self) -> Samples:
        """Samples that came before a fault are given first; the next call raises it."""
        self.raise_fault()
        return self._poll()

    def stop(self) -> None:
        """Samples must flow to the end, because stopping a silent host would block for seconds."""
        losses, self._is_in_episode = self.losses, False
        end_ms = self._now_ms() - self._offset_ms + RUN_OUT_MS
        self._link.wait(RUN_OUT_MS)
        while self._newest_ms < end_ms:
            self._link.wait(POLL_MS)
            self._poll()
        self.losses = losses
        self._link.require("stopRecording")

    def raise_fault(self) -> None:
        if self._fault:
            raise self._fault

    def _poll(self) -> Samples:
        # The clock comes first, so that a hiccup of this process is not blamed on the tracker.
        asked_ms = self._now_ms() - self._offset_ms
        samples = self._drain()
        if not len(samples) and (silence_ms := asked_ms - self._newest_ms) > SUSPICIOUS_SILENCE_MS:
            self._explain_silence(silence_ms)
        return samples

    def _drain(self) -> Samples:
        rows, pylink = [], self._link.pylink
        for kind, item in self._link.items(pylink.SAMPLE_TYPE, pylink.LOSTDATAEVENT):
            if kind == pylink.LOSTDATAEVENT or item is None:
                self.losses += 1
            elif (time_ms := self._fresh_time_ms(item)) is not None:
                left, right = _gaze(item.getLeftEye()), _gaze(item.getRightEye())
                eyes = left + right if self._follows_left else right + left
                rows.append((time_ms + self._offset_ms, time_ms, *eyes))
        return np.array(rows, dtype=SAMPLE)

    def _fresh_time_ms(self, sample: Any) -> float | None:
        """None for a sample that is no newer than the last."""
        time_ms = float(sample.getTime())
        is_second = self._has_half_ms and (
            sample.getFlags() & HALF_MS_LATER or time_ms == self._newest_ms
        )
        if is_second:
            time_ms = math.floor(time_ms) + 0.5
        gap_ms = time_ms - self._newest_ms
        if gap_ms <= 0:
            return None
        if gap_ms > MAX_SILENCE_MS and self._is_in_episode:
            self._fault = TrackerError(
                f"The link lost {gap_ms:.0f} ms of gaze. Check the cable, and close other programs."
            )
        self._newest_ms = time_ms
        return time_ms

    def _check_run_in(self, times_ms: NDArray[np.float64], asked_ms: float, rate_hz: int) -> None:
        newest_ms = times_ms[-1]
        if not asked_ms - MAX_SILENCE_MS < newest_ms < self._now_ms() + SUSPICIOUS_SILENCE_MS:
            raise TrackerError(
                f"The EyeLink's samples are {abs(newest_ms - asked_ms):.0f} ms away from its own "
                "clock. Restart the tracker's program on the Host PC."
            )
        measured_hz = 1000 / np.median(np.diff(times_ms))
        if not math.isclose(measured_hz, rate_hz, rel_tol=0.1):
            raise TrackerError(
                f"The EyeLink samples at {measured_hz:.0f} Hz, and rig.yaml says {rate_hz}. Leave "
                "the rate alone on the host, or set tracker.sample_rate_hz to one that it offers."
            )

    def _explain_silence(self, silence_ms: float) -> None:
        self._link.require_live()
        # isRecording() is 0 while it records.
        if code := self._link.call("isRecording"):
            raise TrackerError(f"The recording was stopped on the Host PC (code {code}).")
        if silence_ms > MAX_SILENCE_MS:
            raise self._link.give_up(f"The EyeLink has stalled: no samples come. {CHECK_CABLE}")


def align_clocks(link: Link, now_ms: Callable[[], float]) -> ClockSync:
    """Read the host's clock between two readings of ours, and keep the tightest bracket."""
    brackets = []
    for _ in range(CLOCK_READINGS):
        before_ms, host_us, after_ms = now_ms(), link.call("trackerTimeUsec"), now_ms()
        if host_us < 0:
            raise TrackerError(f"The EyeLink's clock cannot be read. {CHECK_CABLE}")
        brackets.append(((after_ms - before_ms) / 2, (before_ms + after_ms) / 2 - host_us / 1000))
    uncertainty_ms, offset_ms = min(brackets)
    return ClockSync(offset_ms=offset_ms, uncertainty_ms=max(uncertainty_ms, LEAST_UNCERTAINTY_MS))


def _gaze(eye: Any) -> tuple[float, float, float]:
    if eye is None:
        return NO_EYE
    (x_px, y_px), pupil = eye.getGaze(), eye.getPupilSize()
    is_seen = pupil > 0 and abs(x_px) < MISSING_MAGNITUDE and abs(y_px) < MISSING_MAGNITUDE
    return (x_px, y_px, pupil) if is_seen else NO_EYE

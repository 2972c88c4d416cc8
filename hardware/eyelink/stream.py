"""The gaze samples of one EyeLink recording, taken from pylink's queue and put on the task's clock.

The tracker's computer, the *host*, stamps samples with its own clock. The offset between the two
clocks is measured at the start of each recording. A recording begins with a *run-in* and ends with
a *run-out*, whose samples are not passed on. Pylink does not notice a pulled cable, so a silence in
the samples is what shows that the link is lost. `EyeLinkTracker` makes a `Stream` for each trial.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebias.hardware.eyelink.link import CHECK_CABLE, HostLink
from gazebias.hardware.tracker import TrackerError
from gazebias.sessions.settings.rig import Eye, TrackerSettings
from gazebias.sessions.storage.records import ClockSync, RecordingStart
from gazebias.sessions.storage.samples import SAMPLE, Samples

if TYPE_CHECKING:
    from pylink import Sample, SampleData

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


class EyeReading(NamedTuple):
    """One eye's part of a sample. The pupil's area is in the tracker's own units."""

    x_px: float
    y_px: float
    pupil: float


NO_EYE = EyeReading(math.nan, math.nan, math.nan)


class Stream:
    """One episode's samples. Creating it starts the recording, and checks its first samples.

    With `runs_on`, the host is still recording from the last episode, and is not started again.
    """

    def __init__(
        self,
        link: HostLink,
        now_ms: Callable[[], float],
        settings: TrackerSettings,
        *,
        runs_on: bool = False,
    ) -> None:
        self._link, self._now_ms = link, now_ms
        self._has_half_ms = settings.sample_rate_hz > 1000
        self._follows_left = False
        self._fault: TrackerError | None = None
        # How often the link said that it had lost data.
        self.losses = 0
        # The task's clock minus the host's.
        self._offset_ms = 0.0
        # The time of the newest sample, on the host's clock.
        self._newest_ms = -math.inf
        # False in the run-in and the run-out, where a gap in the samples does no harm.
        self._is_in_episode = False

        while link.call("getNextData"):
            pass  # This is from before the episode.
        if not runs_on:
            link.require("startRecording", 1, 1, 1, 1)
        link.wait(RUN_IN_MS)
        asked_ms = now_ms()
        run_in_ms = self._drain()["tracker_ms"]
        if len(run_in_ms) < 2:
            self._explain_silence(math.inf)
        # Only while samples flow is pylink's estimate of the host's clock any good.
        clock = align_clocks(link, now_ms)
        self._offset_ms = clock.offset_ms
        self._check_run_in(run_in_ms + clock.offset_ms, asked_ms, settings.sample_rate_hz)
        self._is_in_episode = True
        self.losses = 0

        # The operator may have changed eyes on the host, if one could not be tracked.
        eyes = EYES_OF_CODE.get(link.call("eyeAvailable"))
        if eyes is None:
            raise TrackerError("The EyeLink tracks no eye. Select one in its camera set-up.")
        eye = settings.eye if settings.eye in eyes else eyes[0]
        self._follows_left = eye == "left"
        self.start = RecordingStart(eye=eye, binocular=len(eyes) == 2, clock=clock)

    def read(self) -> Samples:
        """Return the new samples. After a long gap in them, the next call raises TrackerError."""
        self.raise_fault()
        return self._poll()

    def run_out(self) -> None:
        """Wait for the run-out, after which the recording may be stopped.

        Samples must flow to the end, because stopping a silent host would block for seconds.
        """
        self._is_in_episode = False
        losses_in_episode = self.losses
        end_ms = self._now_ms() - self._offset_ms + RUN_OUT_MS
        self._link.wait(RUN_OUT_MS)
        while self._newest_ms < end_ms:
            self._link.wait(POLL_MS)
            self._poll()
        self.losses = losses_in_episode

    def raise_fault(self) -> None:
        """Raise the error for a long gap in the episode's samples, if there was one."""
        if self._fault:
            raise self._fault

    def _poll(self) -> Samples:
        """Take the new samples, and find out why if there have been none for too long."""
        # The clock comes first, so that a hiccup of this process is not blamed on the tracker.
        asked_ms = self._now_ms() - self._offset_ms
        samples = self._drain()
        if not len(samples) and (silence_ms := asked_ms - self._newest_ms) > SUSPICIOUS_SILENCE_MS:
            self._explain_silence(silence_ms)
        return samples

    def _drain(self) -> Samples:
        """Empty pylink's queue into an array of samples, counting its reports of lost data."""
        pylink = self._link.pylink
        rows = []
        for kind, item in self._link.items(pylink.SAMPLE_TYPE, pylink.LOSTDATAEVENT):
            if kind == pylink.LOSTDATAEVENT or item is None:
                self.losses += 1
            elif (time_ms := self._fresh_time_ms(item)) is not None:
                left, right = _gaze(item.getLeftEye()), _gaze(item.getRightEye())
                followed, other = (left, right) if self._follows_left else (right, left)
                rows.append((time_ms + self._offset_ms, time_ms, *followed, *other))
        return np.array(rows, dtype=SAMPLE)

    def _fresh_time_ms(self, sample: "Sample") -> float | None:
        """Return a sample's time on the host's clock, or None if it is no newer than the last.

        Pylink may repeat a sample. It also gives only whole ms, so two share one at 2000 Hz.
        """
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
        """Refuse a host whose samples are not of the present, or not at the rate in rig.yaml."""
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
        """Raise TrackerError if the link is lost, the host has stopped, or the silence is long."""
        self._link.require_live()
        # isRecording() is 0 while it records.
        if code := self._link.call("isRecording"):
            raise TrackerError(f"The recording was stopped on the Host PC (code {code}).")
        if silence_ms > MAX_SILENCE_MS:
            raise self._link.give_up(f"The EyeLink has stalled: no samples come. {CHECK_CABLE}")


def align_clocks(link: HostLink, now_ms: Callable[[], float]) -> ClockSync:
    """Measure the task's clock minus the host's.

    The host's clock is read between two readings of ours, and is taken to belong to their middle.
    Half their distance is the uncertainty. Of several tries, the least uncertain is kept.
    """
    tries = []
    for _ in range(CLOCK_READINGS):
        before_ms = now_ms()
        host_us = link.call("trackerTimeUsec")
        after_ms = now_ms()
        if host_us < 0:
            raise TrackerError(f"The EyeLink's clock cannot be read. {CHECK_CABLE}")
        offset_ms = (before_ms + after_ms) / 2 - host_us / 1000
        tries.append(ClockSync(offset_ms=offset_ms, uncertainty_ms=(after_ms - before_ms) / 2))
    best = min(tries, key=lambda sync: (sync.uncertainty_ms, sync.offset_ms))
    uncertainty_ms = max(best.uncertainty_ms, LEAST_UNCERTAINTY_MS)
    return ClockSync(offset_ms=best.offset_ms, uncertainty_ms=uncertainty_ms)


def _gaze(eye: "SampleData | None") -> EyeReading:
    """Read one eye of a sample. An eye that is not tracked, or was not seen, gives NaN."""
    if eye is None:
        return NO_EYE
    x_px, y_px = eye.getGaze()
    pupil = eye.getPupilSize()
    is_seen = pupil > 0 and abs(x_px) < MISSING_MAGNITUDE and abs(y_px) < MISSING_MAGNITUDE
    return EyeReading(x_px, y_px, pupil) if is_seen else NO_EYE

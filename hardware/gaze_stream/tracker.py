"""A `Tracker` that reads gaze from an LSL stream, which the tracker's own program sends.

That program also calibrates, and tells us nothing of the result, so every calibration is followed
by our own gaze check. The stream runs all the time. An *inlet* is LSL's receiving end, and a
recording is the part of its samples that we keep. A sample's `tracker_ms` is its stamp as it came,
and its `time_ms` is that stamp smoothed (stamps.py) and moved to the task's clock.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from gazebias.hardware.gaze_stream.channels import ChannelReader
from gazebias.hardware.gaze_stream.stamps import StampSmoother
from gazebias.hardware.lsl import load_lsl
from gazebias.hardware.tracker import Tracker, TrackerError
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.storage.records import Calibration, ClockSync, RecordingStart
from gazebias.sessions.storage.samples import Samples, lost_samples
from gazebias.stimuli.geometry import Screen
from gazebias.stimuli.scene import Phase, Placed, Scene, Text

if TYPE_CHECKING:
    from pylsl import StreamInfo, StreamInlet

    from gazebias.hardware.window import Window

SEARCH_S = 1.0
ANSWER_TIMEOUT_S = 5.0
# LSL keeps the newest samples of this long while nobody reads them, as during a page.
BUFFER_S = 10
CHUNK_SAMPLES = 256
# The stream is watched for this long on connecting, which also lets the smoothing settle.
RUN_IN_MS = 1000
RUN_IN_WAIT_S = 0.05
# The rate in that time may be this far from rig.yaml's, as a multiple. A blink can halve it.
LEAST_RATE_RATIO, GREATEST_RATE_RATIO = 0.5, 1.1
DECLARED_RATE_TOLERANCE = 0.02
# No jitter puts a stamp further than this into the future.
MAX_FUTURE_MS = 50
CLOCK_READINGS = 3
SETUP_KEYS = ("return", "space", "escape")
SETUP_POLL_MS = 20


class StreamTracker(Tracker):
    """Without a window it cannot wait for a calibration, but can do all else."""

    needs_calibration = True
    setup_help = "Calibrate in the tracker's own program, if you have not. Then press Enter here."
    missing_samples_help = (
        "Check tracker.sample_rate_hz, keep the eyes in the tracker's view, and use a cable if the "
        "stream comes from another computer."
    )
    late_samples_help = "Have the tracker's program send each sample at once, and not in chunks."
    misplaced_gaze_help = "Check the channels, units and origin under tracker.stream in rig.yaml."

    def __init__(self, rig: Rig, now_ms: Callable[[], float], window: "Window | None") -> None:
        self._lsl = load_lsl(rig.lsl)
        self._rig, self._now_ms, self._window = rig, now_ms, window
        self._stream: _OpenStream | None = None
        self._start_ms = 0.0
        # Samples that have come, but whose smoothed time is still a moment ahead.
        self._held = lost_samples(0)

    def probe(self) -> None:
        with closing(self):
            self.connect(None, "")

    def connect(self, _host_name: str | None, _session_id: str, /) -> dict[str, Any]:
        """Find the stream, and make sure that it is sending what rig.yaml describes."""
        self.close()
        tracker, stream = self._rig.tracker, self._rig.tracker.stream
        with _as_tracker_error():
            inlet = self._lsl.StreamInlet(self._find_stream(), max_buflen=BUFFER_S, recover=False)
            self._stream = _OpenStream(inlet, self._rig, self._now_ms, self._lsl.local_clock)
            self._stream.run_in()
        source = "both eyes combined" if stream.combines_eyes else f"the {tracker.eye} eye"
        return {
            "model": stream.make_and_model or "LSL",
            "make_and_model": stream.make_and_model,
            "sample_rate_hz": tracker.sample_rate_hz,
            "gaze_source": source,
            "latency_ms": stream.latency_ms,
        }

    def calibrate(self) -> list[Calibration]:
        """Wait while the operator calibrates in the tracker's own program."""
        window = self._window
        if window is None:
            raise TrackerError("A calibration cannot be waited for without a window.")
        screen = Screen.of(self._rig.screen)
        width_px, letter_px = screen.place(0.7, 0.032)
        text = Text(round(width_px), round(letter_px), self.setup_help, is_for_operator=True)
        window.prepare([text])
        shown_ms = window.show(Scene(Phase.PAGE, (Placed(text, screen.centre),)))
        while not (self.must_leave_setup() or window.is_closed):
            window.idle(window.now_ms() + SETUP_POLL_MS, eager=False)
            keys = [press.name for press in window.presses() if press.time_ms >= shown_ms]
            # Keys come from every window, and the tracker's program has its own use for these.
            if window.has_focus and any(key in SETUP_KEYS for key in keys):
                break
        return []

    def start_recording(self, _episode_number: int, /) -> RecordingStart:
        stream, tracker = self._connected(), self._rig.tracker
        self._start_ms = self._now_ms()
        with _as_tracker_error():
            clock = stream.align_clocks()
            self._held = stream.pull()
        return RecordingStart(
            eye=None if tracker.stream.combines_eyes else tracker.eye,
            binocular=tracker.binocular,
            clock=clock,
        )

    def read(self) -> Samples:
        with _as_tracker_error():
            samples = self._connected().pull()
        if len(self._held):
            samples = np.concatenate([self._held, samples])
        if not len(samples):
            return samples
        first, stop = samples["time_ms"].searchsorted([self._start_ms, self._now_ms()], "right")
        self._held = samples[stop:]
        return samples[first:stop]

    def close(self) -> None:
        # LSL disconnects an inlet when nothing refers to it any more.
        self._stream = None

    def _connected(self) -> "_OpenStream":
        if self._stream is None:
            raise TrackerError("The gaze stream is not connected.")
        return self._stream

    def _find_stream(self) -> "StreamInfo":
        name = self._rig.tracker.stream.name
        streams = self._lsl.resolve_streams(SEARCH_S)
        matches = [stream for stream in streams if stream.name() == name]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise TrackerError(
                f"{len(matches)} LSL streams are named {name!r}, and the wrong one could be "
                "another person's gaze. Close or rename all but one."
            )
        problem = f"No LSL stream is named {name!r}." if name else "No LSL stream has been chosen."
        names = ", ".join(sorted({repr(stream.name()) for stream in streams})) or "none"
        reach = "" if self._rig.lsl.network else " If it is on another computer, set lsl.network."
        raise TrackerError(
            f"{problem} Streams found: {names}. Start the tracker's LSL program, and give its "
            f"stream as tracker.stream.name in rig.yaml.{reach}"
        )


class _OpenStream:
    """One connection. `lsl_clock_s` reads LSL's clock on this computer, and `now_ms` the task's."""

    def __init__(
        self,
        inlet: "StreamInlet",
        rig: Rig,
        now_ms: Callable[[], float],
        lsl_clock_s: Callable[[], float],
    ) -> None:
        self._inlet, self._tracker = inlet, rig.tracker
        self._now_ms, self._lsl_clock_s = now_ms, lsl_clock_s
        description = inlet.info(ANSWER_TIMEOUT_S)
        # A stream that calls itself irregular declares a rate of 0.
        if declared_hz := description.nominal_srate():
            tolerance = DECLARED_RATE_TOLERANCE
            self._require_rate(declared_hz, 1 - tolerance, 1 + tolerance)
        count = description.channel_count()
        labels = [*(description.get_channel_labels() or ()), *[None] * count]
        self._channels = ChannelReader(rig, labels[:count])
        self._smoother = StampSmoother(rig.tracker.sample_rate_hz)
        # The samples to which the smoother has yet to give a time.
        self._untimed = lost_samples(0)
        self._offset_ms = 0.0
        # The newest sample's stamp, on the task's clock.
        self._newest_ms = now_ms()

    def run_in(self) -> None:
        """Start the samples coming, and test their rate."""
        self.align_clocks()
        self._inlet.open_stream(ANSWER_TIMEOUT_S)
        self._newest_ms = self._now_ms()
        end_ms = self._now_ms() + RUN_IN_MS
        stamps_ms: list[float] = []
        while self._now_ms() < end_ms:
            stamps_ms += self.pull(RUN_IN_WAIT_S)["tracker_ms"].tolist()
        if not stamps_ms or stamps_ms[-1] <= stamps_ms[0]:
            raise self._stalled()
        rate_hz = 1000 * (len(stamps_ms) - 1) / (stamps_ms[-1] - stamps_ms[0])
        self._require_rate(rate_hz, LEAST_RATE_RATIO, GREATEST_RATE_RATIO)

    def align_clocks(self) -> ClockSync:
        """Measure what must be added to a stamp to give its picture's time on the task's clock."""
        to_this_computer_s, _, round_trip_s = self._inlet.time_correction_ex(ANSWER_TIMEOUT_S)
        readings = []
        for _ in range(CLOCK_READINGS):
            before_ms, lsl_ms, after_ms = self._now_ms(), 1000 * self._lsl_clock_s(), self._now_ms()
            middle_ms, half_ms = (before_ms + after_ms) / 2, (after_ms - before_ms) / 2
            readings.append(ClockSync(offset_ms=middle_ms - lsl_ms, uncertainty_ms=half_ms))
        best = min(readings, key=lambda reading: reading.uncertainty_ms)
        latency_ms = self._tracker.stream.latency_ms
        self._offset_ms = best.offset_ms + 1000 * to_this_computer_s - latency_ms
        uncertainty_ms = best.uncertainty_ms + 1000 * round_trip_s / 2
        return ClockSync(offset_ms=self._offset_ms, uncertainty_ms=uncertainty_ms)

    def pull(self, wait_s: float = 0.0) -> Samples:
        """Return the samples that have come, or raise TrackerError if the stream has stalled."""
        chunks = [self._pull_chunk(wait_s)]
        while len(chunks[-1]) == CHUNK_SAMPLES:
            chunks.append(self._pull_chunk(0.0))
        arrived = chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
        if len(arrived):
            self._newest_ms = float(arrived["tracker_ms"][-1]) + self._offset_ms
        silence_ms = self._now_ms() - self._newest_ms
        is_stale = silence_ms > self._tracker.stream.stall_ms
        # Samples that we waited for are fresh. Others may be the last from before a stall.
        has_fresh_samples = wait_s > 0 and len(arrived) > 0
        if silence_ms < -MAX_FUTURE_MS or (is_stale and has_fresh_samples):
            raise TrackerError(
                f"The gaze stream's time stamps are {abs(silence_ms) / 1000:.3g} s from LSL's "
                "clock. Have the tracker's program stamp its samples with that clock."
            )
        if is_stale:
            raise self._stalled()
        return self._timed(arrived) if len(arrived) else arrived

    def _timed(self, arrived: Samples) -> Samples:
        """Add these samples to the untimed ones, and return those that now have a time."""
        times_ms = self._smoother.feed(arrived["tracker_ms"].tolist())
        waiting = np.concatenate([self._untimed, arrived]) if len(self._untimed) else arrived
        timed, self._untimed = waiting[: len(times_ms)], waiting[len(times_ms) :]
        timed["time_ms"] = np.add(times_ms, self._offset_ms)
        return timed

    def _pull_chunk(self, wait_s: float) -> Samples:
        values, stamps_s = self._inlet.pull_chunk(wait_s, CHUNK_SAMPLES, as_numpy=True)
        if not len(stamps_s):
            return lost_samples(0)
        if values.dtype == object:
            raise TrackerError("The stream holds text. Name one of numbers as tracker.stream.name.")
        samples = self._channels.samples(values.astype(float))
        samples["tracker_ms"] = 1000 * stamps_s
        return samples

    def _require_rate(self, rate_hz: float, least_ratio: float, greatest_ratio: float) -> None:
        stated_hz = self._tracker.sample_rate_hz
        if not least_ratio <= rate_hz / stated_hz <= greatest_ratio:
            raise TrackerError(
                f"The gaze stream has {rate_hz:.0f} samples a second, and tracker.sample_rate_hz "
                f"in rig.yaml is {stated_hz}. Correct that, or the rate in the tracker's program."
            )

    def _stalled(self) -> TrackerError:
        return TrackerError(
            "The gaze stream has stalled. See that the tracker's program is running, and that it "
            "sees the eyes."
        )


@contextmanager
def _as_tracker_error() -> Iterator[None]:
    try:
        yield
    # All of pylsl's errors are of this kind.
    except RuntimeError as error:
        raise TrackerError(
            f"The gaze stream was lost ({str(error).rstrip('.')}). Start the tracker's LSL program "
            "again."
        ) from None

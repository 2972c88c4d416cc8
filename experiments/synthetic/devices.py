"""Connect a synthetic participant to the runner, which takes them for a person at a real rig.

`WatchedDisplay` shows them each scene and passes on their key presses. `SyntheticTracker` samples
their simulated eye.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gazebias.experiments.synthetic.eye import PUPIL_AREA, SyntheticEye
from gazebias.experiments.synthetic.participant import SyntheticParticipant
from gazebias.experiments.synthetic.pupil import SyntheticPupil
from gazebias.experiments.synthetic.scanner import SyntheticScanner
from gazebias.hardware.display import Display
from gazebias.hardware.tracker import Tracker
from gazebias.sessions.storage.records import Calibration, KeyPress, RecordingStart
from gazebias.sessions.storage.samples import Samples, lost_samples
from gazebias.stimuli.scene import Scene

LINK_DELAY_MS = 3
CALIBRATION_POINTS = 9


class WatchedDisplay:
    """Any display, with the participant seeing its scenes and adding to its key presses."""

    # Their presses reach no other window.
    has_focus = True

    def __init__(self, display: Display, participant: SyntheticParticipant) -> None:
        self._display, self._participant = display, participant
        self.frame_ms, self.lead_ms = display.frame_ms, display.lead_ms
        self.has_sound = display.has_sound
        self._scanner = SyntheticScanner(participant.study.physiology.scanner_key)
        self._has_real_clock = display.describe()["kind"] != "virtual"
        # The scene that the participant has yet to take in, and the time of its flip.
        self._unseen: tuple[Scene, float] | None = None

    def __getattr__(self, name: str) -> Any:
        """Leave everything else to the display itself."""
        return getattr(self._display, name)

    def now_ms(self) -> float:
        return self._display.now_ms()

    def show(self, scene: Scene) -> float:
        self._let_see()
        flip_ms = self._display.show(scene)
        self._unseen = scene, flip_ms
        # Simulating a person takes up to a millisecond. On a real clock that would hold up the
        # flip's marker, so there it is left until the next wait.
        if not self._has_real_clock:
            self._let_see()
        return flip_ms

    def _let_see(self) -> None:
        if self._unseen:
            scene, flip_ms = self._unseen
            self._unseen = None
            self._participant.pupil.see(scene, flip_ms)
            self._participant.see(scene, flip_ms)
            self._scanner.see(scene, flip_ms)

    def idle(self, until_ms: float, eager: bool) -> None:
        """Let time pass. A virtual clock may jump only as far as the participant's next act."""
        self._let_see()
        until_ms = min(until_ms, self._scanner.next_volume_ms)
        for press in self._participant.presses:
            until_ms = min(until_ms, press.time_ms)
        if eager:
            # Jump to the next sample that could show a saccade, and from there 1 ms at a time.
            now_ms = self.now_ms()
            moves_ms = self._participant.eye.still_until_ms(now_ms - LINK_DELAY_MS) + LINK_DELAY_MS
            until_ms = min(until_ms, float(np.floor(max(moves_ms, now_ms))) + 1)
        self._display.idle(until_ms, eager)

    def presses(self) -> list[KeyPress]:
        presses = self._display.presses() + self._scanner.presses(self.now_ms())
        planned = self._participant.presses
        while planned and planned[0].time_ms <= self.now_ms():
            presses.append(planned.popleft())
        return presses


class SyntheticTracker(Tracker):
    """Gives 1000 samples a second, each arriving as late as it would from an EyeLink.

    `traits` are the participant's true parameters. They go into the journal with the tracker's
    facts, so that an analysis can be checked against them. Without a `pupil`, its size is constant.
    """

    needs_calibration = True

    def __init__(
        self,
        eye: SyntheticEye,
        now_ms: Callable[[], float],
        traits: dict[str, Any],
        pupil: SyntheticPupil | None = None,
    ) -> None:
        self._pupil = pupil
        self._eye, self._now_ms, self._traits = eye, now_ms, traits
        self._next_ms = 0

    def connect(self, _host_name: str | None, _session_id: str, /) -> dict[str, Any]:
        return {"model": "synthetic", "sample_rate_hz": 1000, "true_parameters": self._traits}

    def calibrate(self) -> list[Calibration]:
        errors_deg = self._eye.errors_deg(CALIBRATION_POINTS)
        return [
            Calibration(
                kind="validation",
                succeeded=True,
                mean_error_deg=round(float(errors_deg.mean()), 2),
                max_error_deg=round(float(errors_deg.max()), 2),
            )
        ]

    def start_recording(self, _episode_number: int, /) -> RecordingStart:
        self._next_ms = math.ceil(self._now_ms())
        return RecordingStart(eye="right")

    def read(self) -> Samples:
        newest_ms = math.floor(self._now_ms()) - LINK_DELAY_MS
        times_ms = np.arange(self._next_ms, newest_ms + 1, dtype=float)
        self._next_ms += len(times_ms)
        gaze_px = self._eye.gaze_px(times_ms)
        samples = lost_samples(len(times_ms))
        samples["time_ms"] = samples["tracker_ms"] = times_ms
        samples["x_px"], samples["y_px"] = gaze_px.real, gaze_px.imag
        if self._pupil:
            samples["pupil"] = self._pupil.area(times_ms, gaze_px)
        else:
            samples["pupil"] = np.where(np.isnan(gaze_px), np.nan, PUPIL_AREA)
        return samples

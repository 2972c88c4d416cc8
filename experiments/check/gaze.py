"""Take a tracker through all that a session asks of it."""

import contextlib
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gazebias.experiments.check import look_here, photodiode
from gazebias.experiments.check.bench import Bench
from gazebias.experiments.check.findings import Finding, Status, graded, unchecked
from gazebias.experiments.check.link import LINK_CHECKS, check_link
from gazebias.experiments.engine.steps import Interrupted
from gazebias.experiments.engine.validation import last_attempt
from gazebias.hardware.recordings.read import read_recording
from gazebias.hardware.tracker import Tracker, TrackerError, fresh_host_name, wall_clock_ms
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import Phase, Scene

TRANSFER = "file transfer"


@dataclass
class GazeChecks:
    tracker: Tracker
    # None when there is no display.
    bench: Bench | None
    # Why nobody can look at dots, if that is so.
    no_eye: str | None
    with_photodiode: bool
    progress: Progress
    # How a synthetic eye learns of each dot.
    on_dot: Callable[[Point], object] | None = None

    def run(self) -> Iterator[Finding]:
        """It ends at the tracker's first fault, with that as its last finding."""
        try:
            with contextlib.closing(self.tracker):
                yield from self._session()
        except TrackerError as fault:
            yield Finding("tracker", Status.FAIL, str(fault))

    def _session(self) -> Iterator[Finding]:
        tracker, session_id = self.tracker, f"check-{uuid.uuid4().hex}"
        host_name = fresh_host_name() if tracker.has_host_file else None
        facts = tracker.connect(host_name, session_id)
        refused = ", ".join(facts.get("refused_settings", ()))
        yield graded(
            "tracker",
            f"Connected to the {facts['model']} tracker.",
            f"It refused {refused}: choose the eyes on the host, and see the calibration check.",
            warns=bool(refused),
        )
        yield from self._link(facts["sample_rate_hz"])
        yield from self._eye()
        flips_ms: list[float] = []
        if self.with_photodiode and self.bench:
            with contextlib.suppress(Interrupted):
                flips_ms = photodiode.flash(self.bench, tracker)
        if host_name:
            yield from self._file(host_name, session_id, flips_ms)
        elif flips_ms:
            reason = "The patch has flashed, but only an EyeLink's input port can time its light."
            yield from unchecked(reason, photodiode.NAME)

    def _link(self, rate_hz: float) -> list[Finding]:
        if not self.tracker.needs_calibration:
            return unchecked("The mouse has no link. Use --tracker eyelink.", *LINK_CHECKS)
        if self.bench is None:
            return check_link(
                self.tracker, rate_hz, wall_clock_ms, lambda _: time.sleep(0.001), self.progress
            )
        display, words = self.bench.display, self.bench.text("Measuring the tracker's link.")
        display.prepare([words.look])
        display.show(Scene(Phase.PAGE, (words,)))
        return check_link(
            self.tracker, rate_hz, display.now_ms, lambda ms: display.idle(ms, True), self.progress
        )

    def _eye(self) -> Iterator[Finding]:
        calibrates = self.tracker.needs_calibration and not self.on_dot
        names = ["calibration"] * calibrates + [look_here.NAME]
        if self.no_eye or self.bench is None:
            yield from unchecked(self.no_eye or "There is no window.", *names)
            return
        try:
            if calibrates:
                self._ask(self.bench, "Next, calibrate (C), validate (V) and leave (Escape).")
                yield self._calibration(self.bench)
                names.remove("calibration")
            if not self.on_dot:
                verb = "Look" if self.tracker.needs_calibration else "Point the mouse"
                self._ask(self.bench, f"{verb} at each dot for as long as it shows.")
            yield look_here.check_look_here(
                self.bench, self.tracker, self.on_dot or (lambda _: None)
            )
        except Interrupted as interruption:
            yield from unchecked(str(interruption), *names)

    @staticmethod
    def _ask(bench: Bench, words: str) -> None:
        key = bench.study.keys.go_on
        bench.ask([key], bench.text(f"{words}\n\nPress {key.upper()} to begin."))

    def _calibration(self, bench: Bench) -> Finding:
        last = last_attempt(self.tracker.calibrate(), bench.rig.tracker)
        # The Escape that left the set-up must not skip the next step.
        bench.display.presses()
        if last is None or last.kind != "validation" or not last.succeeded:
            text = "It did not end with a validation. Repeat it, and press V after calibrating."
            return Finding("calibration", Status.UNKNOWN, text)
        if last.mean_error_deg is None:
            text = (
                f"The host passes on no errors, only {last.message!r}. In a session, read them on "
                "its screen; they are in the EDF too."
            )
            return Finding("calibration", Status.WARN, text)
        text = f"Its errors reach gazebias: {last.mean_error_deg:.2f} degrees on average."
        return Finding("calibration", Status.PASS, text)

    def _file(self, host_name: str, session_id: str, flips_ms: list[float]) -> Iterator[Finding]:
        with TemporaryDirectory() as folder:
            copy = Path(folder, f"{host_name}.edf")
            try:
                self.tracker.fetch(host_name, session_id, copy)
                recording = read_recording(copy)
            except GazebiasError as error:
                yield Finding(TRANSFER, Status.FAIL, str(error))
                return
        yield graded(
            TRANSFER,
            f"{host_name}.EDF was copied, verified and read: {len(recording.samples):,} samples.",
            f"{' '.join(recording.notes)} Check the free space on the Host PC.",
            warns=bool(recording.notes),
            fails=recording.samples.empty,
        )
        if flips_ms and self.bench:
            yield photodiode.measured_delay(recording, flips_ms, self.bench.rig.screen.lag_ms)

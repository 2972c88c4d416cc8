"""The rig check's part on the tracker: take it through all that a session asks of it, in order.

That is connecting, calibrating, recording gaze at known dots (look_here.py), measuring the flow of
samples (link.py), each task's own check, timing the screen if asked (photodiode.py), and copying
the tracker's own file.
"""

import contextlib
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gazebias.experiments.check import look_here, photodiode
from gazebias.experiments.check.context import CheckContext, NoAnswer
from gazebias.experiments.check.findings import Finding, Grade, graded, unchecked
from gazebias.experiments.check.link import LINK_CHECKS, LinkReport, check_link
from gazebias.experiments.check.task_checks import LiveRig
from gazebias.experiments.engine.steps import Interrupted
from gazebias.experiments.engine.validation import last_attempt
from gazebias.hardware.recordings.read import read_recording
from gazebias.hardware.tracker import Tracker, TrackerError, fresh_host_name, wall_clock_ms
from gazebias.sessions.errors import GazebiasError
from gazebias.sessions.progress import Progress
from gazebias.stimuli.geometry import Point
from gazebias.stimuli.scene import Phase, Scene

TRANSFER = "file transfer"
CALIBRATION = "calibration"
SETUP_PATIENCE_MS = 600_000


@dataclass
class GazeChecks:
    """The checks of one tracker, which is not yet connected."""

    tracker: Tracker
    # None when there is no display.
    context: CheckContext | None
    # Why nobody can look at dots. None if someone can.
    no_eye: str | None
    with_photodiode: bool
    progress: Progress
    # How a synthetic eye learns of each dot.
    on_dot: Callable[[Point], object] | None = None
    # The tasks' own checks, which only a real tracker is put through.
    task_checks: Sequence[Callable[[LiveRig], Finding]] = ()

    def run(self) -> Iterator[Finding]:
        """Yield each finding as it is made. The tracker's first fault is the last of them."""
        try:
            with contextlib.closing(self.tracker):
                yield from self._session()
        except TrackerError as fault:
            yield Finding("tracker", Grade.FAIL, str(fault))

    def _session(self) -> Iterator[Finding]:
        tracker = self.tracker
        session_id = f"check-{uuid.uuid4().hex}"
        host_name = fresh_host_name() if tracker.has_host_file else None
        facts = tracker.connect(host_name, session_id)
        refused = ", ".join(facts.get("refused_settings", ()))
        yield graded(
            "tracker",
            f"Connected to the {facts['model']} tracker.",
            f"It refused {refused}. Sessions run without, and with the host's own values for them.",
            warns=bool(refused),
        )
        if tracker.needs_calibration and not self.on_dot:
            yield self._with_an_eye(CALIBRATION, self._calibration)
        yield self._with_an_eye(look_here.NAME, self._look_here)
        link = self._link(facts["sample_rate_hz"])
        yield from link.findings
        if link.delay_ms is not None:
            live = LiveRig(tracker, link.delay_ms, None if self.no_eye else self.context)
            yield from (check(live) for check in self.task_checks)
        flips_ms: list[float] = []
        if self.with_photodiode and self.context:
            with contextlib.suppress(Interrupted):
                flips_ms = photodiode.flash(self.context, tracker)
        if host_name:
            yield from self._file(host_name, session_id, flips_ms)
        elif flips_ms:
            reason = "The patch has flashed, but only an EyeLink's input port can time its light."
            yield from unchecked(reason, photodiode.NAME)

    def _link(self, rate_hz: float) -> LinkReport:
        if not self.tracker.needs_calibration:
            return LinkReport(unchecked("The mouse has no link. Use a real tracker.", *LINK_CHECKS))
        self.tracker.preview("Measuring the link", ())
        if self.context is None:
            return check_link(
                self.tracker, rate_hz, wall_clock_ms, lambda _: time.sleep(0.001), self.progress
            )
        display = self.context.display
        words = self.context.text("Measuring the tracker's link.")
        display.prepare([words.stimulus])
        display.show(Scene(Phase.PAGE, (words,)))
        return check_link(
            self.tracker, rate_hz, display.now_ms, lambda ms: display.idle(ms, True), self.progress
        )

    def _with_an_eye(self, name: str, check: Callable[[CheckContext], Finding]) -> Finding:
        """Run a check that needs someone at the screen, or say why it cannot be run."""
        if self.no_eye or self.context is None:
            return Finding(name, Grade.UNKNOWN, self.no_eye or "There is no window.")
        try:
            return check(self.context)
        except Interrupted as interruption:
            self.no_eye = str(interruption) if isinstance(interruption, NoAnswer) else None
            return Finding(name, Grade.UNKNOWN, str(interruption))

    def _look_here(self, context: CheckContext) -> Finding:
        if not self.on_dot:
            verb = "Look" if self.tracker.needs_calibration else "Point the mouse"
            self._ask(context, f"{verb} at each dot for as long as it shows.")
        finding = look_here.check_look_here(context, self.tracker, self.on_dot or (lambda _: None))
        if finding.status == Grade.PASS:
            return finding
        return finding._replace(text=f"{finding.text} {self.tracker.misplaced_gaze_help}".strip())

    @staticmethod
    def _ask(context: CheckContext, words: str) -> None:
        key = context.study.keys.go_on
        context.ask([key], context.text(f"{words}\n\nPress {key.upper()} to begin."))

    def _calibration(self, context: CheckContext) -> Finding:
        """Let the operator calibrate, and say whether the tracker passes its errors on."""
        key_help = self.tracker.setup_help
        self._ask(context, f"Next comes the tracker's set-up.\n\n{key_help}")
        until_ms = context.display.now_ms() + SETUP_PATIENCE_MS
        self.tracker.must_leave_setup = lambda: context.display.now_ms() > until_ms
        last = last_attempt(self.tracker.calibrate(), context.rig.tracker)
        # The Escape that left the set-up must not skip the next step.
        context.display.presses()
        if self.tracker.must_leave_setup():
            text = f"It was not left within {SETUP_PATIENCE_MS // 60_000} minutes. {key_help}"
            return Finding(CALIBRATION, Grade.UNKNOWN, text)
        if last and not last.succeeded:
            text = f"The last {last.kind} failed or was broken off. Repeat it. {key_help}"
            return Finding(CALIBRATION, Grade.UNKNOWN, text)
        if last is None or last.mean_error_deg is None:
            text = (
                "No errors came: either nobody validated, or the tracker passes none on. Sessions "
                "then judge each calibration by their own gaze check, as the next step does."
            )
        else:
            text = f"Its errors reach gazebias: {last.mean_error_deg:.2f} degrees on average."
        return Finding(CALIBRATION, Grade.PASS, text)

    def _file(self, host_name: str, session_id: str, flips_ms: list[float]) -> Iterator[Finding]:
        """Copy and read the tracker's file. If a patch was flashed, find its light in there."""
        with TemporaryDirectory() as folder:
            copy = Path(folder, f"{host_name}.edf")
            try:
                self.tracker.fetch(host_name, session_id, copy)
                recording = read_recording(copy)
            except GazebiasError as error:
                yield Finding(TRANSFER, Grade.FAIL, str(error))
                return
        yield graded(
            TRANSFER,
            f"{host_name}.EDF was copied, verified and read: {len(recording.samples):,} samples.",
            f"{' '.join(recording.notes)} Check the free space on the Host PC.",
            warns=bool(recording.notes),
            fails=recording.samples.empty,
        )
        if flips_ms and self.context:
            yield photodiode.measured_delay(recording, flips_ms, self.context.rig.screen.lag_ms)
